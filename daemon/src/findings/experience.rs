//! What sessions have shown about commands, for `check` and for forging.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use evo_core::model::{Happening, SignalKind, Time};
use evo_core::signals::know_how::{self, KnowHow};
use evo_core::text::shell::simple_commands;
use evo_workspace::check::{Experience, Replacement};
use evo_workspace::project::Project;

use crate::store::{Db, ProjectId, events, judgements, sessions, signals};

const LATEST_COMMANDS: u32 = 2_000;

pub fn read(db: &Db, project: &Project) -> Result<Experience> {
    let Some(project) = sessions::find_project(db, &project.identity)? else {
        return Ok(Experience::default());
    };
    let deprecations = signals::of_kind(db, project, SignalKind::Deprecation)?.into_iter().map(|it| it.quote);
    Ok(Experience {
        agents: sessions::agents_in(db, project)?,
        judgements: judgements::of_project(db, project)?,
        replacements: replacements(db, project)?,
        deprecations: deprecations.collect::<BTreeSet<_>>().into_iter().collect(),
    })
}

/// The commands that failed twice or more where another then worked, and have not worked since.
fn replacements(db: &Db, project: ProjectId) -> Result<Vec<Replacement>> {
    let mut by_command = BTreeMap::<String, (Replacement, Time)>::new();
    for recovery in signals::of_kind(db, project, SignalKind::Recovery)? {
        let events = events::of_signal(db, project, &recovery)?;
        let (failures, successes): (Vec<_>, Vec<_>) =
            events.iter().partition(|event| event.what.has_failed());
        let [success] = successes[..] else { continue };
        for failure in failures {
            let Some([failed, worked]) = differing_commands(&failure.what, &success.what) else { continue };
            let first = (Replacement { failed: failed.clone(), times: 0, worked }, failure.at);
            let (replacement, last_failure) = by_command.entry(failed).or_insert(first);
            replacement.times += 1;
            *last_failure = failure.at.max(*last_failure);
        }
    }
    let mut replacements = Vec::new();
    for (replacement, last_failure) in by_command.into_values().filter(|(it, _)| it.times >= 2) {
        if !events::has_worked_since(db, project, &replacement.failed, last_failure)? {
            replacements.push(replacement);
        }
    }
    Ok(replacements)
}

/// Without what both end with, which is the day's own argument, such as one test file.
fn differing_commands(failure: &Happening, success: &Happening) -> Option<[String; 2]> {
    let (failed, worked) = (sole_command(failure)?, sole_command(success)?);
    let is_shared_argument =
        |(a, b): &(&String, &String)| a == b && (a.contains(['/', '.']) || a.starts_with('-'));
    let shared = failed.iter().rev().zip(worked.iter().rev()).take_while(is_shared_argument).count();
    let [failed, worked] = [failed, worked].map(|words| {
        let own = &words[..(words.len() - shared).max(1)];
        shlex::try_join(own.iter().map(String::as_str)).unwrap_or_default()
    });
    (failed != worked).then_some([failed, worked])
}

fn sole_command(what: &Happening) -> Option<Vec<String>> {
    let Happening::Command { command, .. } = what else { return None };
    let commands: Vec<_> =
        simple_commands(command).into_iter().filter(|command| !command.is_routine()).collect();
    (commands.len() == 1).then(|| commands[0].words().to_vec())
}

/// What forging takes from the project's sessions.
pub fn know_how(db: &Db, project: ProjectId, checkout: &str) -> Result<KnowHow> {
    let mut recoveries = Vec::new();
    for recovery in signals::of_kind(db, project, SignalKind::Recovery)? {
        let (events, filed) =
            (events::of_signal(db, project, &recovery)?, signals::find(db, project, &recovery.id.0)?);
        if let (Some(failure), Some(success), Some(filed)) = (
            events.iter().find(|it| it.what.has_failed()),
            events.iter().find(|it| !it.what.has_failed()),
            filed,
        ) {
            recoveries.push((failure.what.clone(), success.what.clone(), filed.conversation));
        }
    }
    let passed = events::passed_commands(db, project, LATEST_COMMANDS)?;
    Ok(KnowHow {
        commands: know_how::commands(&passed, checkout),
        hosts: know_how::hosts(&passed),
        cures: know_how::cures(&recoveries, checkout),
    })
}
