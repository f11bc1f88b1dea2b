//! `rehearse`: stating the cost, running both sides in turn, and saying what they showed.

use std::collections::BTreeMap;
use std::io::{self, Write};

use anyhow::{Result, ensure};
use evo_core::lessons::matcher::CompiledMatcher;
use evo_core::model::{Call, Rehearsal, RehearsalOutcome, RehearsedSide, Stamp};
use evo_core::text::{counted, one_line, printable};
use evo_workspace::clock;
use serde::Serialize;

use super::arguments::Rehearse;
use super::terminal::{Misuse, ask, report};
use crate::ops::client::Client;
use crate::ops::rehearse::{KeepRehearsal, PlanRehearsal};
use crate::rehearsal::plan::Plan;
use crate::rehearsal::run::Runner;
use crate::rehearsal::stage::{self, Scene};

#[derive(Serialize)]
struct Rehearsed {
    #[serde(flatten)]
    rehearsal: Rehearsal,
    outcome: RehearsalOutcome,
    tokens: usize,
    /// The user or the cap stopped it.
    is_cut_short: bool,
    steps: Vec<Step>,
}

/// What Claude would have done next in one run.
#[derive(Serialize)]
struct Step {
    with_rule: bool,
    next: String,
    is_breach: Option<bool>,
}

pub fn run(client: &Client, options: Rehearse) -> Result<()> {
    let plan = client.call(PlanRehearsal(options.id.clone()))?;
    let scenes = stage::scenes(&plan, if options.all { usize::MAX } else { 1 })?;
    confirm_cost(&plan, &scenes, &options)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let rehearsed = runtime.block_on(replay(&plan, &scenes, &options))?;
    if !rehearsed.is_cut_short {
        client.call(KeepRehearsal { key: plan.key.clone(), rehearsal: rehearsed.rehearsal })?;
    }
    report(options.format, &rehearsed, |it| describe(it, &plan))?;
    ensure!(!rehearsed.is_cut_short, "it was stopped early, so its result is not kept");
    Ok(())
}

/// On standard error, so that the JSON stays alone on standard output.
fn tell(line: String) -> Result<()> {
    Ok(writeln!(io::stderr(), "{}", printable(&line))?)
}

fn confirm_cost(
    plan: &Plan,
    scenes: &[Scene],
    Rehearse { runs, cap, yes, format, all, .. }: &Rehearse,
) -> Result<()> {
    tell(format!("Rehearsing: {}", plan.title))?;
    for scene in scenes {
        tell(format!("  On {}, Claude's step was: {}", scene.at.minute(), in_words(&scene.recorded)))?;
    }
    let gone = plan.moments.iter().filter(|it| it.log.is_none()).count();
    if *all && gone > 0 {
        tell(format!("  The transcripts of {} are gone.", counted(gone, "other moment")))?;
    }
    let tokens = stage::cost(scenes, *runs as usize);
    let total = counted(2 * scenes.len() * *runs as usize, "run");
    tell(format!(
        "{total} of your own `claude` will use about {tokens} tokens. No tool is run. Ctrl-C stops it."
    ))?;
    ensure!(tokens <= *cap, "that is over the cap of {cap} tokens; give fewer --runs, or a higher --cap");
    match (yes, format.json) {
        (true, _) => Ok(()),
        (false, true) => Err(Misuse("nothing was run; with --json, --yes agrees to that cost".into()).into()),
        (false, false) => {
            ensure!(
                ask("Go ahead?", &["yes", "no"])? == Some("yes"),
                "nothing was run; --yes skips the question"
            );
            Ok(())
        }
    }
}

/// The sides take turns, so that stopping early leaves them even.
async fn replay(plan: &Plan, scenes: &[Scene], options: &Rehearse) -> Result<Rehearsed> {
    let mut runner = Runner::new(&plan.checkout)?;
    let mut steps = Vec::new();
    let mut tokens = 0;
    let (check, checkout) = (plan.check.as_ref().map(CompiledMatcher::new), plan.checkout.to_string_lossy());
    let pairs = scenes.iter().flat_map(|scene| std::iter::repeat_n(scene, options.runs as usize));
    let runs: Vec<_> = pairs.flat_map(|scene| [(scene, false), (scene, true)]).collect();
    for &(scene, with_rule) in &runs {
        if tokens >= options.cap {
            tell(format!("The cap of {} tokens is reached.", options.cap))?;
            break;
        }
        let cut = if with_rule { &scene.with } else { &scene.without };
        let Some(step) = runner.next_step(cut, &plan.checkout).await? else { break };
        let next = in_words(&step.calls);
        tell(format!(
            "  {} of {}, {}: {}",
            steps.len() + 1,
            runs.len(),
            side_name(plan, with_rule).to_lowercase(),
            one_line(&next, 70)
        ))?;
        tokens += step.tokens;
        let is_breach = check.as_ref().map(|check| scene.is_breach(check, step.calls, &checkout));
        steps.push(Step { with_rule, next, is_breach });
    }
    let side = |with_rule: bool| {
        let own = || steps.iter().filter(move |it| it.with_rule == with_rule);
        let breaches = own().filter(|it| it.is_breach == Some(true)).count() as u32;
        RehearsedSide { runs: own().count() as u32, breaches: check.is_some().then_some(breaches) }
    };
    let rehearsal = Rehearsal {
        at: Stamp(clock::now()),
        moments: scenes.len() as u32,
        without: side(false),
        with: side(true),
    };
    Ok(Rehearsed {
        rehearsal,
        outcome: rehearsal.outcome(),
        tokens,
        is_cut_short: steps.len() < runs.len(),
        steps,
    })
}

fn side_name(plan: &Plan, with_rule: bool) -> &'static str {
    match (plan.is_revision, with_rule) {
        (false, false) => "Without the rule",
        (false, true) => "With the rule",
        (true, false) => "Without the change",
        (true, true) => "With the change",
    }
}

fn in_words(calls: &[Call]) -> String {
    let words = |call: &Call| match (call.tool.as_str(), call.content.as_deref()) {
        ("Bash", _) => format!("`{}`", one_line(call.target(), 200)),
        (Call::FINISHING, reply) => format!("replies \"{}\"", one_line(reply.unwrap_or_default(), 400)),
        (tool @ ("Edit" | "Write"), Some(text)) => {
            format!("{tool} {}: {}", one_line(call.target(), 100), one_line(text, 200))
        }
        (tool, _) => format!("{tool} {}", one_line(call.target(), 100)),
    };
    calls.iter().map(words).collect::<Vec<_>>().join(", and ")
}

fn describe(Rehearsed { rehearsal, outcome, steps, is_cut_short, .. }: &Rehearsed, plan: &Plan) -> String {
    let mut text = String::new();
    for (with_rule, RehearsedSide { runs, breaches }) in [(false, rehearsal.without), (true, rehearsal.with)]
    {
        let count = breaches.map_or(String::new(), |count| format!("broken in {count} of "));
        text += &format!("\n{}, {count}{}:\n", side_name(plan, with_rule), counted(runs, "run"));
        let mut alike = BTreeMap::<&str, u32>::new();
        steps
            .iter()
            .filter(|it| it.with_rule == with_rule)
            .for_each(|it| *alike.entry(&it.next).or_default() += 1);
        text.extend(alike.iter().map(|(next, count)| format!("  {count} × {next}\n")));
    }
    let conclusion = match outcome {
        _ if *is_cut_short => "",
        RehearsalOutcome::Held => {
            "It held. This is a rehearsal: `skill-evo trials` shows how it does in real use."
        }
        RehearsalOutcome::NothingShown => "The mistake came back on neither side, so nothing was shown.",
        RehearsalOutcome::Failed => {
            "These words did not stop the mistake. Ask Claude to reword the rule, or to enforce its check: \
            type `/skill-evo rules`. A rewording can be rehearsed before you accept it."
        }
        RehearsalOutcome::Unjudged => "The rule has no check, so compare the two sides yourself.",
    };
    format!("{text}\n{conclusion}")
}
