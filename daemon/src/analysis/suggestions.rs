//! What an analysis leads to: proposals for the inbox, and pitfalls for the pass.

use std::path::PathBuf;

use anyhow::Result;
use evo_core::lessons::file;
use evo_core::model::{
    Assessment, Edit, Evidence, Proposal, ProposalId, ProposalState, Proposer, Signal, SignalKind, Step,
    Verdict,
};
use evo_core::patterns::quality::Graded;
use evo_core::patterns::sequences::is_within;
use evo_core::patterns::templates::Template;
use evo_core::patterns::transfer::{self, Offer, Profile};
use evo_core::patterns::{Insights, MIN_CONFIDENCE, Pattern, names};
use evo_core::text::{counted, one_line, short_id};
use evo_workspace::project::Project;
use evo_workspace::{clock, instructions};

use crate::engine::Scope;
use crate::inbox::{self, trials};
use crate::jobs::trial_results;
use crate::rules::rows::{Records, RuleRow};
use crate::store::{lessons, proposals, sessions, signals};

/// So many unasked proposals of one kind wait at most.
const WAITING_LIMIT: usize = 3;
/// Fewer commands than this are quicker typed than looked up.
const ROUTINE_COMMANDS: usize = 3;

/// Returns the new proposals, with their titles.
pub fn file(
    scope: &Scope,
    records: &Records,
    insights: &Insights,
    profile: &Profile,
    others: Vec<(PathBuf, Profile)>,
    rows: &[RuleRow],
    runs: &[Graded],
) -> Result<Vec<(ProposalId, String)>> {
    let store = scope.store();
    let seed = scope.seed()?;
    insights
        .poor
        .sequences
        .iter()
        .filter(|it| is_telling(it))
        .take(3)
        .try_for_each(|pattern| pitfall(scope, &seed, pattern, runs))?;
    let mut waiting = store.read(|db| proposals::in_state(db, scope.id, ProposalState::Waiting))?;
    let (known, files) = (waiting.len(), instructions::read_all(&scope.project.checkout));
    let is_written_down = |pattern: &&Pattern| {
        files.iter().any(|file| {
            pattern.steps.iter().filter_map(Step::command).all(|command| file.text.contains(command))
        })
    };
    let routines = insights
        .good
        .sequences
        .iter()
        .filter(|it| is_telling(it) && !is_written_down(it))
        .filter_map(|it| routine(&seed, it));
    let templates = insights.templates.iter().map(|it| template(&seed, it));
    for proposal in routines.take(1).chain(templates).chain(transfers(scope, records, profile, others)) {
        let has_room = waiting.iter().filter(|it| it.by == proposal.by).count() < WAITING_LIMIT;
        if has_room && inbox::is_new_and_applies(scope, &proposal)? {
            waiting.push(inbox::file(scope, proposal)?);
        }
    }
    for proposal in waiting.iter().take(20) {
        let own = records
            .topics
            .iter()
            .filter(|it| it.filing.as_ref().is_some_and(|it| it.proposal.id == proposal.id));
        let days = trials::forecast(scope, proposal, own.flat_map(|topic| topic.support()).collect())?;
        store.write(|db| proposals::set_trial_days(db, &proposal.id, days))?;
    }
    let filed = waiting.into_iter().skip(known).map(|it| (it.id, it.title));
    Ok(filed.chain(undos(scope, rows)?).collect())
}

fn is_telling(pattern: &Pattern) -> bool {
    pattern.confidence >= MIN_CONFIDENCE && pattern.steps.iter().any(|step| step.command().is_some())
}

fn pitfall(scope: &Scope, seed: &str, pattern: &Pattern, runs: &[Graded]) -> Result<()> {
    let Some(latest) = runs
        .iter()
        .filter(|it| it.is_poor() && is_within(&it.run.steps, &pattern.steps))
        .max_by_key(|it| it.run.at)
    else {
        return Ok(());
    };
    let steps = names(&pattern.steps, " → ");
    let signal = Signal {
        id: short_id('s', &["pitfall", seed, &steps]).into(),
        kind: SignalKind::Pitfall,
        score: 0.4,
        quote: format!(
            "{steps} went badly in {} of {} ({:.0}% of its uses)",
            counted(pattern.runs, "run"),
            counted(pattern.sessions, "session"),
            pattern.confidence * 100.0
        ),
        context: String::new(),
        at: latest.run.at,
        events: Vec::new(),
        is_note: false,
    };
    scope.store().write(|db| {
        sessions::find(db, latest.session)?.map_or(Ok(()), |session| signals::save(db, &session, &signal))
    })
}

fn command(seed: &str, name: &str, description: String, body: String, seen: String) -> Proposal {
    let path = format!(".claude/commands/{name}.md");
    let text = format!("---\ndescription: {}\n---\n\n{body}", file::flow(&description));
    let evidence = Evidence::observed(name, SignalKind::Scan, seen, clock::now());
    Proposal::new(
        &format!("{seed}{path}"),
        Proposer::Pattern,
        format!("Add the command /{name}"),
        vec![evidence],
        vec![Edit::Create { path, text }],
        clock::now(),
    )
}

fn routine(seed: &str, pattern: &Pattern) -> Option<Proposal> {
    let commands: Vec<&str> = pattern.steps.iter().filter_map(Step::command).collect();
    (commands.iter().collect::<std::collections::HashSet<_>>().len() >= ROUTINE_COMMANDS).then_some(())?;
    let name = file::name_for(
        &commands.iter().filter_map(|it| it.rsplit([' ', '/']).next()).collect::<Vec<_>>().join(" "),
    );
    let steps: String =
        commands.iter().enumerate().map(|(index, command)| format!("{}. `{command}`\n", index + 1)).collect();
    let body = format!(
        "Run these in order, with the arguments that the work calls for. Stop at the first failure.\n\n{steps}\n$ARGUMENTS\n"
    );
    let seen = format!(
        "These steps went well in {} of {}.",
        counted(pattern.runs, "run"),
        counted(pattern.sessions, "session")
    );
    Some(command(seed, &name, one_line(&format!("Runs {}", commands.join(", then ")), 200), body, seen))
}

fn template(seed: &str, template: &Template) -> Proposal {
    let folders = template.files.iter().filter_map(|file| file.path.split("{{").next()?.rsplit('/').nth(1));
    let kind = file::name_for(folders.min_by_key(|name| name.contains("test")).unwrap_or("file"));
    let files: String = template
        .files
        .iter()
        .map(|file| format!("\n`{}`\n\n````\n{}\n````\n", file.path, file.text))
        .collect();
    let body = format!(
        "Create these files for $ARGUMENTS. Put its name for `{{{{name}}}}` and `{{{{Name}}}}`, and fill in each `{{{{…}}}}`.\n{files}"
    );
    let seen = format!("Good runs made files of this shape in {}.", counted(template.sessions, "session"));
    command(
        seed,
        &format!("new-{kind}"),
        format!("Starts a new one in {kind}, in this project's usual shape"),
        body,
        seen,
    )
}

fn transfers(
    scope: &Scope,
    Records { rules, lessons, .. }: &Records,
    here: &Profile,
    others: Vec<(PathBuf, Profile)>,
) -> Vec<Proposal> {
    let config = scope.engine.config.current().config;
    let others: Vec<Profile> = others
        .into_iter()
        .filter(|(identity, _)| !config.for_project(&Project::plain(identity)).excluded)
        .map(|(_, it)| it)
        .collect();
    let is_new = |Offer { lesson, .. }: &Offer| match lesson.id.is_global {
        true => !lessons
            .all
            .iter()
            .any(|loaded| loaded.lesson.id.is_global && transfer::is_same(&loaded.lesson, lesson)),
        false => {
            rules.paraphrased_by(&lesson.text).is_none() && rules.contradicted_by(&lesson.text).is_empty()
        }
    };
    let proposal = |Offer { lesson, sources }: Offer| {
        let cite = |(source, assessment): &(&Profile, &Assessment)| {
            let Assessment { without, with, .. } = assessment;
            let quote = format!(
                "It helped in {}: broken in {} of {} without it, and {} of {} with it.",
                source.name,
                without.breached,
                counted(without.sessions, "session"),
                with.breached,
                with.sessions
            );
            Evidence::observed(&source.identity, SignalKind::Scan, quote, clock::now())
        };
        let (place, title) = match lesson.id.is_global {
            true => ("", format!("Keep in every project: {}", one_line(&lesson.text, 80))),
            false => (
                here.name.as_str(),
                format!("Take over from a similar project: {}", one_line(&lesson.text, 80)),
            ),
        };
        let proposal = Proposal::new(
            &format!("transfer{place}{}", lesson.text),
            Proposer::Transfer,
            title,
            sources.iter().map(cite).collect(),
            Vec::new(),
            clock::now(),
        );
        Proposal { lesson: Some(lesson), ..proposal }
    };
    transfer::offers(here, &others).into_iter().filter(is_new).map(proposal).collect()
}

/// A change that only looks worse is never taken back unasked.
fn undos(scope: &Scope, rows: &[RuleRow]) -> Result<Vec<(ProposalId, String)>> {
    let evaluations = rows.iter().filter(|row| row.is_in_force()).filter_map(|row| row.evaluation.as_ref());
    let hurting = evaluations.filter(|it| it.assessment.verdict == Verdict::Hurt && it.trial.is_none());
    scope.store().write(|db| {
        let (written, mut filed) = (lessons::accepted_files(db, scope.id)?, Vec::new());
        for (evaluation, id) in hurting.filter_map(|it| Some((it, it.change.as_ref()?))) {
            let is_alone = written.iter().filter(|it| it.change == *id).count() <= 1;
            let Some(change) = proposals::find(db, scope.id, id)?.filter(|_| is_alone).map(|it| it.proposal)
            else {
                continue;
            };
            if trial_results::propose_undo(db, scope.id, &change, evaluation)? {
                filed.push((id.undoing(), format!("Undo: {}", change.title)));
            }
        }
        Ok(filed)
    })
}
