//! A check that the user keeps waiving is too wide, and proposes to leave out what they let through.

use anyhow::Result;
use evo_core::lessons::examples;
use evo_core::lessons::set::{LessonSet, LoadedLesson};
use evo_core::model::{
    Encode, Enforcement, Event, Evidence, Happening, Lesson, Matcher, Proposal, Proposer, Reflection,
    SignalKind, Words,
};
use evo_core::text::path::relative;
use evo_core::text::shell::simple_commands;
use evo_core::text::{counted, one_line};
use evo_workspace::clock;
use evo_workspace::edit::lesson_draft;

use crate::engine::Scope;
use crate::store::{Db, events};

/// Since the lesson's file last changed.
const WAIVERS: usize = 3;

pub fn proposals(db: &Db, scope: &Scope, seed: &str, lesson_set: &LessonSet) -> Result<Vec<Proposal>> {
    let waived = events::waived(db, scope.id)?;
    let checkout = scope.project.checkout.to_string_lossy();
    let of_lesson = |loaded: &LoadedLesson| {
        let target = |Event { at, what, .. }: &Event| match what {
            Happening::Waived { lesson, target, .. } if *lesson == loaded.id && *at >= loaded.modified => {
                Some(relative(target, &checkout).to_owned())
            }
            _ => None,
        };
        let targets: Vec<String> = waived.iter().filter_map(target).collect();
        (targets.len() >= WAIVERS).then(|| proposal(scope, seed, loaded, &targets))?
    };
    Ok(lesson_set.all.iter().filter_map(of_lesson).collect())
}

fn proposal(scope: &Scope, seed: &str, loaded: &LoadedLesson, targets: &[String]) -> Option<Proposal> {
    let (old, name) = (&loaded.lesson, &loaded.lesson.id.name);
    let (new, title) = match narrowed(old, targets) {
        Some(new) => (new, format!("Narrow the check of the rule {name}")),
        None => (
            Lesson { enforce: Enforcement::Remind, ..old.clone() },
            format!("Lower the check of the rule {name} to remind"),
        ),
    };
    let edit = lesson_draft::revise(old, &new, &scope.checkout()).ok()??;
    let quote = format!(
        "You waived it {}, last for `{}`",
        counted(targets.len(), "time"),
        one_line(targets.last()?, 80)
    );
    let evidence = Evidence::observed(&loaded.id, SignalKind::Scan, quote, clock::now());
    let key = format!("{seed}{}", edit.encoded());
    let proposal = Proposal::new(&key, Proposer::Escalation, title, vec![evidence], vec![edit], clock::now());
    Some(Proposal { reflection: Reflection::Optimization, ..proposal })
}

/// With just those commands or files excepted. Nothing, where that would leave nothing of the check.
fn narrowed(lesson: &Lesson, targets: &[String]) -> Option<Lesson> {
    let breach = lesson.breach.as_ref()?;
    let mut exceptions: Vec<String> =
        targets.iter().map(|it| exception(breach, it)).collect::<Option<_>>()?;
    exceptions.sort();
    exceptions.dedup();
    let narrow =
        breach.map(&|keys| Matcher { except: Words([&keys.except[..], &exceptions].concat()), ..keys });
    let is_lost = |own: &String| examples::fits(breach, own) && !examples::fits(&narrow, own);
    let is_sound = !breach.alternatives().iter().flat_map(|it| it.command.iter()).any(is_lost)
        && examples::failures(&narrow, &lesson.examples).is_empty();
    is_sound.then(|| Lesson { breach: Some(narrow), ..lesson.clone() })
}

fn exception(breach: &Matcher, target: &str) -> Option<String> {
    if ["Read", "Edit"].iter().any(|tool| examples::fits(breach, &format!("{tool}({target})")))
        && !target.contains(' ')
    {
        return Some(target.into());
    }
    let commands = simple_commands(target);
    let mut lines =
        commands.iter().filter_map(|it| shlex::try_join(it.words().iter().map(String::as_str)).ok());
    lines.find(|line| examples::fits(breach, line) && !line.contains(['…', '[']))
}
