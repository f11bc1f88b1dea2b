//! Cuts a session into runs, each with what the user made of it.

use crate::model::{Ending, Event, Happening, Invoker, Made, Outcome, Run, Signal, SignalKind, Step, Time};
use crate::signals::structure;
use crate::signals::words::blames_claude;
use crate::text::shell::{SimpleCommand, simple_commands};
use crate::text::{head, pattern};

const STEPS_KEPT: usize = 24;
const FILES_KEPT: usize = 4;

/// `spent` has the time and the tokens of each of the model's messages.
pub fn of_session(events: &[Event], signals: &[Signal], spent: &[(Time, u32)], checkout: &str) -> Vec<Run> {
    let turns: Vec<&[Event]> = events.chunk_by(|last, next| !opens_turn(&last.what, &next.what)).collect();
    let mut runs = Vec::new();
    for (index, turn) in turns.iter().enumerate() {
        let next_turn = turns.get(index + 1).map_or(&[][..], |next| next);
        let answer = next_turn.iter().find(|it| it.what.typed_prompt().is_some());
        let until = answer.or(turn.last()).map(|it| it.at).unwrap_or_default();
        let asked = turn.iter().find(|it| it.what.typed_prompt().is_some()).unwrap_or(&turn[0]).at;
        let parts: Vec<&[Event]> = turn.chunk_by(|_, next| loaded_skill(&next.what).is_none()).collect();
        for (place, part) in parts.iter().enumerate() {
            let end = parts
                .get(place + 1)
                .map_or(next_turn, |next| next)
                .first()
                .map_or(Time(i64::MAX), |it| it.at);
            let tokens = spent
                .iter()
                .filter(|(at, _)| (part[0].at..end).contains(at))
                .map(|(_, tokens)| *tokens)
                .reduce(u32::saturating_add);
            // What the user says afterwards is about the turn's last run.
            let heard =
                || signals.iter().filter(|it| place + 1 == parts.len() && it.at > asked && it.at <= until);
            let run = Run {
                tokens,
                corrected: heard().any(blames_claude),
                praised: heard().any(|it| it.kind == SignalKind::Praise),
                ..deeds(part, checkout)
            };
            runs.extend((run.calls > 0 || run.skill.is_some()).then_some(run));
        }
    }
    runs
}

/// A typed skill and its prompt come in either order, and are one turn.
fn opens_turn(last: &Happening, next: &Happening) -> bool {
    let is_typed = |what: &Happening| matches!(what, Happening::Skill { by: Invoker::User, .. });
    (next.typed_prompt().is_some() && !is_typed(last)) || (is_typed(next) && last.typed_prompt().is_none())
}

fn loaded_skill(what: &Happening) -> Option<&String> {
    match what {
        Happening::Skill { name, outcome: Outcome::Ok, .. } => Some(name),
        _ => None,
    }
}

fn deeds(events: &[Event], checkout: &str) -> Run {
    let skill = loaded_skill(&events[0].what).or_else(|| events.iter().find_map(|it| it.skill.as_ref()));
    let mut run = Run { at: events[0].at, skill: skill.cloned(), ..Run::default() };
    let mut is_failing = false;
    for Event { what, .. } in events {
        run.steps.extend(steps(what));
        if what.outcome().is_some() && loaded_skill(what).is_none() {
            (run.calls, run.failures, run.ending) =
                (run.calls + 1, run.failures + u32::from(what.has_failed()), None);
        }
        match what {
            Happening::Command { .. } => is_failing = what.has_failed(),
            Happening::Reply { .. } if run.ending.is_none() => {
                run.ending = Some(if is_failing { Ending::LeftFailing } else { Ending::Finished })
            }
            Happening::Interrupt | Happening::Rejection { .. } => run.ending = Some(Ending::Stopped),
            Happening::UserEdit { percent, .. } => run.rewritten = run.rewritten.max(Some(*percent)),
            Happening::Edit { path, preview, created: true, outcome: Outcome::Ok, .. }
                if run.made.len() < FILES_KEPT =>
            {
                run.made.extend(made(crate::text::path::relative(path, checkout), preview));
            }
            _ => {}
        }
    }
    run.steps.dedup();
    run.steps.truncate(STEPS_KEPT);
    run
}

fn steps(what: &Happening) -> Vec<Step> {
    match what {
        Happening::Command { command, .. } => simple_commands(command)
            .iter()
            .filter(|it| !it.is_routine())
            .map(|it| Step::Command(opening(it)))
            .collect(),
        Happening::Edit { .. } => vec![Step::Tool("Edit".into())],
        Happening::Read { .. } => vec![Step::Tool("Read".into())],
        Happening::Fetch { .. } => vec![Step::Tool("WebFetch".into())],
        _ => Vec::from_iter(loaded_skill(what).cloned().map(Step::Skill)),
    }
}

/// The program and its subcommand, without the arguments that differ from one use to the next.
fn opening(command: &SimpleCommand) -> String {
    let words = command
        .arguments()
        .iter()
        .map(String::as_str)
        .take_while(|word| pattern!(r"\A[a-z][a-z0-9:_-]{0,30}\z").is_match(word));
    let is_runner = command.program() == "gh"
        || command
            .arguments()
            .first()
            .is_some_and(|word| ["run", "exec", "compose"].contains(&word.as_str()));
    [head(&command.words()[0], 60)]
        .into_iter()
        .chain(words.take(if is_runner { 2 } else { 1 }))
        .collect::<Vec<_>>()
        .join(" ")
}

fn made(path: &str, preview: &str) -> Option<Made> {
    let stem = structure::file_stem(path).filter(|_| !path.starts_with('/'))?;
    let name = if ["index", "mod", "page", "route", "__init__"].contains(&stem) {
        structure::folder_name(path)?
    } else {
        stem
    };
    let capitalised = head(name, 1).to_uppercase() + &name[head(name, 1).len()..];
    let text =
        head(preview, 500).replace(name, "\0").replace(&capitalised, "{{Name}}").replace('\0', "{{name}}");
    Some(Made { path: structure::shape(path, name).replace('*', "{{name}}"), text })
}
