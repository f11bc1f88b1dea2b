//! The user's control over what is captured and kept.

use std::io::{self, BufWriter, Write};

use anyhow::Result;
use evo_clients::other_tools::export as portable;
use evo_core::lessons::permissions;
use evo_core::text::counted;
use evo_core::text::one_line;
use std::collections::BTreeMap;
use std::collections::BTreeSet;

use super::arguments::Switch;
use super::arguments::{self, Export, ForgetSubject, Reach};
use super::terminal::{report, require_yes, say};
use crate::jobs::cleanup::Cleanup;
use crate::ops::client::Client;
use crate::ops::forget::{Forget, Forgotten, Target};
use crate::ops::lessons::GetLessons;
use crate::ops::settings::Pause;
use crate::ops::settings::SetAutoread;
use crate::ops::snooze::Snooze;
use crate::ops::status::GetStatus;
use crate::store::{export, open};

pub fn autoread(client: &Client, answer: Switch) -> Result<()> {
    let is_on = answer == Switch::On;
    client.call(SetAutoread(is_on))?;
    say(match is_on {
        true => "Claude will read your new prompts in the background, at most once a day in each project.",
        false => "Your prompts are read only when you run /skill-evo evolve or learn.",
    })
}

pub fn snooze(client: &Client, days: u32) -> Result<()> {
    let until = client.call(Snooze { days })?;
    say(match days {
        0 => "Offers are on again in this project.".into(),
        _ => format!("No offers in this project until {}. Capture goes on.", until.date()),
    })
}

pub fn pause(client: &Client, reach: Reach, paused: bool) -> Result<()> {
    let is_captured = client.call(Pause { paused, this_project_only: reach.project })?;
    let (place, flag) = if reach.project { ("in this project", " --project") } else { ("everywhere", "") };
    say(match (paused, is_captured) {
        (true, _) => format!(
            "Capture and chores are paused {place}, and checks still hold. `skill-evo resume{flag}` ends that."
        ),
        (false, true) => "Capture is on.".into(),
        (false, false) => {
            "That pause is over, but another setting keeps capture off here: see `skill-evo status`.".into()
        }
    })
}

pub fn forget(client: &Client, subject: ForgetSubject, yes: bool) -> Result<()> {
    let mut client = client.clone();
    let subject = match subject {
        ForgetSubject::Project { path } => {
            client.folder.extend(path);
            Target::Project
        }
        ForgetSubject::Session { id } => Target::Session(id),
        ForgetSubject::Phrase { text } => Target::Phrase(text),
    };
    let describe = |Forgotten { erased, .. }: &Forgotten| {
        let (events, signals) = (counted(erased.events, "event"), counted(erased.signals, "signal"));
        format!("{events}, {signals} and {}", counted(erased.proposals, "proposal"))
    };
    if !yes {
        let found = client.call(Forget { target: subject.clone(), dry_run: true })?;
        say(format!("This erases {}, and the database's backups.", describe(&found)))?;
        if found.erased.proposals > 0 {
            say("Changes among them stay in your files, and can no longer be undone.")?;
        }
        require_yes("Erase them for good?")?;
    }
    let forgotten = client.call(Forget { target: subject, dry_run: false })?;
    say(format!("Erased {}.", describe(&forgotten)))?;
    match forgotten.unsearched {
        Some(folder) => say(format!(
            "A damaged database in {} cannot be searched; delete it to be sure.",
            folder.display()
        )),
        None => Ok(()),
    }
}

pub fn cleanup(
    client: &Client,
    arguments::Cleanup { days, archive, dry_run, format }: arguments::Cleanup,
) -> Result<()> {
    report(format, &client.call(Cleanup { days, archive, dry_run })?, |cleaned| {
        let what = format!(
            "{} and {}",
            counted(cleaned.expired.events, "event"),
            counted(cleaned.expired.signals, "signal")
        );
        match (&cleaned.archive, dry_run) {
            (Some(file), _) => format!("Moved {what} to {}.", file.display()),
            (None, true) => format!("{what} would go. Changes keep their evidence."),
            (None, false) => format!("Removed {what}."),
        }
    })
}

pub fn export(client: &Client, what: Export) -> Result<()> {
    let render = match what {
        Export::Data => return export_data(client),
        Export::Permissions => return export_permissions(client),
        Export::Prompt => portable::prompt,
        Export::Agents => portable::agents,
        Export::Cursor => portable::cursor,
        Export::Corrections => portable::corrections,
    };
    say(render(&client.call(GetLessons)?).trim_end())
}

fn export_data(client: &Client) -> Result<()> {
    // Any call brings the daemon up to date. The rows are too many for one reply, so they are read here.
    client.call(GetStatus)?;
    let mut out = BufWriter::new(io::stdout().lock());
    export::everything(&open::reader(&open::database(&client.home))?, &mut out)?;
    Ok(out.flush()?)
}

fn export_permissions(client: &Client) -> Result<()> {
    let mut by_level = BTreeMap::<String, BTreeSet<String>>::new();
    for (lesson, _) in client.call(GetLessons)?.iter().filter(|(it, _)| it.may_stop_calls()) {
        match permissions::rules_for(lesson) {
            Some(rules) => by_level.entry(lesson.enforce.to_string()).or_default().extend(rules),
            None => eprintln!(
                "Left out: no rule of the client's means the same as the check of {}.",
                one_line(&lesson.id.name, 60)
            ),
        }
    }
    say(serde_json::to_string_pretty(&serde_json::json!({"permissions": by_level}))?)
}
