//! A command line as an attempt at something: what it ran, on what, and how that ended.

use std::collections::BTreeSet;

use crate::model::{Event, Happening, Outcome, Trouble};
use crate::text::shell::{SimpleCommand, simple_commands};
use crate::text::{one_line, pattern};

/// What commands are for, and the words that say so.
const TASKS: [(&str, &str); 10] = [
    ("test", "test tests pytest vitest jest mocha rspec unittest nextest phpunit tox"),
    ("build", "build compile xcodebuild"),
    ("lint", "lint eslint clippy ruff flake8 rubocop"),
    ("format", "fmt format prettier black"),
    ("types", "typecheck tsc mypy pyright"),
    ("install", "install i ci sync add"),
    ("serve", "dev serve start runserver"),
    ("deploy", "deploy publish"),
    ("migrate", "migrate"),
    ("commit", "commit"),
];
/// They act on a file without getting anything to run.
const FILE_TOOLS: [&str; 12] =
    ["rm", "rmdir", "cp", "mv", "ln", "touch", "chmod", "file", "stat", "xxd", "tree", "kill"];

pub struct Attempt<'a> {
    pub event: &'a Event,
    /// The event's place in the timeline.
    pub index: usize,
    pub line: &'a str,
    /// Without the routine ones.
    pub commands: Vec<SimpleCommand>,
    /// What went wrong, and how the output says it.
    pub failure: Option<(Trouble, &'a str)>,
    /// Equal for a retry: the same commands in the same folder with the same variables.
    pub sameness: Vec<String>,
    pub tasks: BTreeSet<&'static str>,
    /// The names of the files that it was given, without folders and extensions.
    pub files: BTreeSet<String>,
}

pub fn attempts(events: &[Event]) -> Vec<Attempt<'_>> {
    events.iter().enumerate().filter_map(|(index, event)| Attempt::of(index, event)).collect()
}

impl<'a> Attempt<'a> {
    fn of(index: usize, event: &'a Event) -> Option<Self> {
        let Happening::Command { command: line, output, outcome, symptom, .. } = &event.what else {
            return None;
        };
        let (routine, commands): (Vec<_>, Vec<_>) =
            simple_commands(line).into_iter().partition(SimpleCommand::is_routine);
        let failure = match (symptom, outcome) {
            // What `cat` or `grep` prints of a log is no failure of theirs.
            (Some(_), Outcome::Ok) if commands.is_empty() => None,
            (Some(symptom), _) => Some((symptom.trouble, symptom.line.as_str())),
            (None, Outcome::Failed { .. }) => Some((Trouble::Other, output.as_str())),
            (None, Outcome::Ok) => None,
        };
        let folders = routine.iter().filter(|command| command.program() == "cd");
        let variable_pattern = pattern!(r"(?:\A|[ ;&])([A-Z_][A-Z0-9_]*=[^ ]*)");
        let variables = variable_pattern.captures_iter(line).map(|found| found[1].to_owned());
        let sameness =
            folders.chain(&commands).map(|command| command.words().join(" ")).chain(variables).collect();
        let working = || commands.iter().filter(|command| !FILE_TOOLS.contains(&command.program()));
        let tasks = working().filter_map(task).collect();
        let files = working().flat_map(SimpleCommand::words).filter_map(|word| file_name(word)).collect();
        Some(Self { event, index, line, failure, sameness, tasks, files, commands })
    }

    /// The line without its later lines, which hold a message or a script.
    pub fn shown(&self) -> String {
        let first = self.line.lines().find(|line| !line.starts_with('#')).unwrap_or_default();
        format!("`{}`", one_line(first.trim_end_matches(" 2>&1"), 200))
    }

    pub fn only_handles_files(&self) -> bool {
        self.commands.iter().all(|command| FILE_TOOLS.contains(&command.program()))
    }
}

fn task(command: &SimpleCommand) -> Option<&'static str> {
    let is_git = command.words().iter().take(2).any(|word| word == "git");
    let words = [command.program()].into_iter().chain(command.arguments().iter().map(String::as_str));
    let mut names = words
        .filter(|word| !word.starts_with('-') && !word.contains([' ', '/']))
        .take(5)
        .filter_map(|word| word.split([':', '.', '-']).next());
    let known = |name| {
        TASKS.iter().find(|(_, words)| words.split(' ').any(|word| word == name)).map(|(task, _)| *task)
    };
    names.find_map(known).filter(|task| !is_git || *task == "commit")
}

fn file_name(word: &str) -> Option<String> {
    let name =
        pattern!(r"\A(?:[^ :@=]*/)?([A-Za-z_][A-Za-z0-9_.-]*)\.[A-Za-z][A-Za-z0-9]{0,4}(?:::.*|:[0-9]+)?\z");
    Some(name.captures(word)?[1].into())
}
