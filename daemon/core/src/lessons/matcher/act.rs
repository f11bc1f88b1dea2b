//! What a call on record has done, step by step.

use super::{Place, absolute};
use crate::model::{Event, Happening, Outcome, TextChange, Trouble};
use crate::text::is_cut;
use crate::text::shell::{SimpleCommand, simple_commands};

/// Paths lead from the checkout's root, or from `/` for what is outside it.
#[derive(Clone)]
pub enum Act {
    Run(SimpleCommand),
    /// It was in a line that failed.
    Failure {
        command: SimpleCommand,
        is_last: bool,
        is_alone: bool,
    },
    /// A command line whose middle is missing, so that it may no longer parse as it ran.
    CutLine(String),
    Edit(String),
    /// Only of comments or blank space, or it has been taken back.
    IdleEdit(String),
    /// A program wrote the file, or removed it.
    Output(String),
    Read(String),
    Skill(String),
    Tool(String),
}

fn from_root(path: &str, checkout: &str) -> String {
    let place = Place::by_name(&absolute(checkout, path), checkout);
    if place.is_inside() || place.path.starts_with('/') { place.path } else { format!("/{}", place.path) }
}

impl Act {
    /// Those of one of a session's events, in the order in which they were done.
    pub fn of_event(events: &[Event], place: usize, checkout: &str) -> Vec<Self> {
        let mut acts = Self::all_in(&events[place].what, checkout);
        if let [Self::Edit(path)] = &acts[..]
            && is_reverted(events, place)
        {
            acts = vec![Self::IdleEdit(path.clone())];
        }
        acts
    }

    pub fn all_in(what: &Happening, checkout: &str) -> Vec<Self> {
        let own = |path: &str| from_root(path, checkout);
        match what {
            // A wrong flag says nothing of the code.
            Happening::Command { symptom: Some(symptom), .. } if symptom.trouble == Trouble::Invocation => {
                Vec::new()
            }
            Happening::Command { command, .. } if what.has_failed() => Self::failures_in(command),
            Happening::Command { command, in_background, .. } => {
                let mut commands = simple_commands(command);
                commands.iter_mut().for_each(|it| it.in_background |= in_background);
                let cut = is_cut(command).then(|| Self::CutLine(command.clone()));
                cut.into_iter().chain(Self::all_of(&commands, checkout, checkout)).collect()
            }
            Happening::Pushed { .. } => Self::all_in_line("git push", checkout),
            Happening::Edit { path, change: Some(TextChange::Cosmetic), outcome: Outcome::Ok, .. } => {
                vec![Self::IdleEdit(own(path))]
            }
            Happening::Edit { path, outcome: Outcome::Ok, .. } => vec![Self::Edit(own(path))],
            Happening::Read { path, outcome: Outcome::Ok } | Happening::Loaded { path } => {
                vec![Self::Read(own(path))]
            }
            Happening::Skill { name, outcome: Outcome::Ok, .. } => vec![Self::Skill(name.clone())],
            Happening::Tool { name } => vec![Self::Tool(name.clone())],
            _ => Vec::new(),
        }
    }

    pub fn all_in_line(line: &str, checkout: &str) -> Vec<Self> {
        Self::all_of(&simple_commands(line), checkout, checkout)
    }

    /// `start` is where their line begins.
    pub fn all_of(commands: &[SimpleCommand], start: &str, checkout: &str) -> Vec<Self> {
        let mut acts = Vec::new();
        for command in commands {
            for file in command.files().iter().filter(|it| it.is_placed) {
                let path = from_root(&absolute(start, &file.path), checkout);
                acts.push(match () {
                    _ if file.is_edited() && !command.is_conditional => Self::Edit(path),
                    _ if file.is_changed() => Self::Output(path),
                    _ => Self::Read(path),
                });
            }
            acts.push(Self::Run(command.clone()));
        }
        acts
    }

    fn failures_in(line: &str) -> Vec<Self> {
        let working: Vec<SimpleCommand> =
            simple_commands(line).into_iter().filter(|it| !it.is_routine()).collect();
        let count = working.len();
        let failure =
            |(place, command)| Self::Failure { command, is_last: place + 1 == count, is_alone: count == 1 };
        working.into_iter().enumerate().map(failure).collect()
    }

    /// The file that it changed.
    pub fn written(&self) -> Option<&str> {
        match self {
            Self::Edit(path) | Self::IdleEdit(path) | Self::Output(path) => Some(path),
            _ => None,
        }
    }

    /// Whether what was run before it says nothing of the project as it is now.
    pub fn changes_the_project(&self) -> bool {
        matches!(self, Self::Edit(path) if !path.starts_with('/') && !path.starts_with(".git/"))
    }

    /// As a lesson would name just this one.
    pub fn spelled(&self) -> String {
        match self {
            Self::Run(command) | Self::Failure { command, .. } => command.words().join(" "),
            Self::CutLine(text) | Self::Tool(text) => text.clone(),
            Self::Edit(path) | Self::IdleEdit(path) | Self::Output(path) => format!("Edit({path})"),
            Self::Read(path) => format!("Read({path})"),
            Self::Skill(name) => format!("Skill({name})"),
        }
    }
}

fn edit_in(event: &Event) -> Option<(&str, Option<TextChange>)> {
    match &event.what {
        Happening::Edit { path, change, outcome: Outcome::Ok, .. } => Some((path, *change)),
        _ => None,
    }
}

/// Whether this change takes back the last one of the same file.
pub fn takes_back<'e>(path: &str, change: TextChange, latest_first: impl Iterator<Item = &'e Event>) -> bool {
    let last = latest_first.filter_map(edit_in).find(|(other, _)| *other == path);
    last.and_then(|it| it.1).is_some_and(|last| change.reverts(last))
}

/// Whether an edit is one half of a change and its revert, with no prompt between the two.
fn is_reverted(events: &[Event], place: usize) -> bool {
    let Some((path, Some(change))) = edit_in(&events[place]) else { return false };
    let is_in_turn = |event: &&Event| event.what.typed_prompt().is_none();
    takes_back(path, change, events[..place].iter().rev().take_while(is_in_turn))
        || takes_back(path, change, events[place + 1..].iter().take_while(is_in_turn))
}
