//! Finds commands whose script or target the project does not define.

use std::collections::{BTreeSet, HashMap, HashSet};

use evo_core::model::{Category, Severity};
use evo_core::text::path::name_of;
use evo_core::text::pattern;

use super::commands::{self, Given, Word};
use crate::check::{HITS_PER_LINT_AND_FILE, Hit, Lint, Subject};
use crate::git;
use crate::instructions::document::Document;
use crate::project::git_folder;
use crate::task_runners::{Runner, Targets};

pub const LINT: Lint = Lint {
    name: "dead-command",
    category: Category::Stale,
    about: "A package script, a target of make, just, task or rake, or a cargo alias that no file of the project defines, nested and included ones too. Where the name could be a command of the tool itself, git must show that the project once defined it.",
    find,
};

/// Names that only a project's own script has. Any other may be a command of the package manager or a program.
const USUAL_SCRIPTS: &str =
    "test build dev start lint format fmt typecheck type-check e2e coverage preview storybook";
/// Tasks that come with Bundler, RSpec, RuboCop and Rails.
const RAKE_BUILT_INS: &str = "\
    build install release spec test rubocop yard rdoc doc clean clobber compile default about routes stats \
    notes secret middleware environment";

fn find<'a>(subject: &Subject<'a>) -> Vec<Hit<'a>> {
    let programs = pattern!(r"(?-u:\b)(?:npm|pnpm|yarn|bun|make|just|task|rake|cargo)(?-u:\b)");
    let mut known = Known::new(subject);
    let mut hits = Vec::new();
    for document in subject.documents {
        let commands = commands::given(document, &programs, subject.tree);
        let local = commands.iter().filter(|it| !it.is_elsewhere);
        let named: Vec<_> =
            local.flat_map(|command| targets(command).into_iter().map(move |it| (command, it))).collect();
        let dead = named
            .into_iter()
            .filter_map(|(command, target)| judge(subject, &mut known, document, command, target));
        // The search for a fix is slow, and later hits would be dropped.
        hits.extend(dead.take(HITS_PER_LINT_AND_FILE));
    }
    hits
}

/// What the project defines, each part read once.
#[derive(Default)]
struct Known<'a> {
    targets: HashMap<Runner, Targets>,
    /// Only from the files at the root.
    root_targets: HashMap<Runner, Targets>,
    /// The programs that dependencies may bring, without a final `s`.
    programs: HashSet<&'a str>,
    /// Whether git shows that a runner's files once defined a name.
    once_defined: HashMap<(Runner, String), bool>,
}

impl<'a> Known<'a> {
    fn new(subject: &Subject<'a>) -> Self {
        let mut known = Self::default();
        for (_, dependency) in subject.tree.dependencies() {
            let parts = dependency.name.split(['/', '@']);
            known.programs.extend(parts.map(|part| part.trim_end_matches('s').trim_end_matches("-cli")));
        }

        known
    }

    fn was_defined(&mut self, subject: &Subject, runner: Runner, name: &str) -> bool {
        let files = self.targets.get(&runner).map_or(&[][..], |it| &it.files);
        let search = || {
            let definition = if runner == Runner::Cargo {
                format!("-G^{name} *=")
            } else {
                format!("-G\"{name}\" *: *\"[a-zA-Z.]")
            };
            let options = ["log", "-1", "--format=%h", "--no-ext-diff", "--no-textconv", &definition, "--"];
            let arguments: Vec<&str> =
                options.into_iter().chain(files.iter().take(50).map(String::as_str)).collect();
            let can_tell = !files.is_empty() && git_folder(&subject.tree.root).is_some();
            can_tell && git::read(&subject.tree.root, &arguments).is_some_and(|it| !it.is_empty())
        };
        *self.once_defined.entry((runner, name.into())).or_insert_with(search)
    }

    /// Whether a dependency may bring a program of that name.
    fn is_program(&self, subject: &Subject, name: &str) -> bool {
        self.programs.contains(name.trim_end_matches('s'))
            || subject.tree.has(&format!("node_modules/.bin/{name}"))
    }

    /// The command for a target of that name in another runner.
    fn in_other_runner(&mut self, subject: &Subject, runner: Runner, name: &str) -> Option<String> {
        let others = [(Runner::Just, "just"), (Runner::Task, "task"), (Runner::Make, "make")];
        for (other, program) in others.into_iter().filter(|(other, _)| *other != runner) {
            let read = || other.targets(subject.tree, |path| !path.contains('/'));
            if self.root_targets.entry(other).or_insert_with(read).names.contains(name) {
                return Some(format!("{program} {name}"));
            }
        }
        None
    }
}

fn judge<'a>(
    subject: &Subject,
    known: &mut Known,
    document: &'a Document,
    command: &Given,
    Target { runner, name, is_certain }: Target,
) -> Option<Hit<'a>> {
    let targets = known.targets.entry(runner).or_insert_with(|| runner.targets(subject.tree, |_| true));
    let is_a_file = runner == Runner::Make && name.text.contains(['.', '/']) && subject.tree.has(name.text);
    if targets.is_partial
        || defines(runner, targets, name.text)
        || is_a_file
        || document.is_historical(&command.place)
        || document.is_hypothetical(&command.place)
        || document.is_negated(&command.place)
        || document.is_said_to_fail(&command.place)
    {
        return None;
    }
    let proof = proof(subject, runner, targets, name.text)?;
    let before = &document.text[..command.place.start];
    let start = before.strip_suffix("bundle exec ").unwrap_or(before).len();
    let written = &document.text[start..name.end];
    let before_name = &written[..written.len() - name.text.len()];
    let respelled = successor(targets, name.text).map(|new| format!("{before_name}{new}"));
    let is_usual =
        runner == Runner::Script && (name.text.contains(':') || is_listed(USUAL_SCRIPTS, name.text));
    let is_near =
        |alias: &String| alias.len() >= 5 && similar::TextDiff::from_chars(name.text, alias).ratio() >= 0.85;
    let is_misspelled_alias = runner == Runner::Cargo && targets.names.iter().any(is_near);
    let is_proven = is_certain
        || is_usual
        || is_misspelled_alias
        || (!known.is_program(subject, name.text) && known.was_defined(subject, runner, name.text));
    is_proven.then_some(())?;
    let fix = respelled.or_else(|| known.in_other_runner(subject, runner, name.text));
    let hit = document.hit(start..name.end, format!("`{written}` is not defined"), proof);
    Some(hit.with_severity(Severity::Error).replaced_by(fix))
}

/// A name that a command asks a runner for.
#[derive(Clone, Copy)]
struct Target<'d> {
    runner: Runner,
    name: Word<'d>,
    /// Otherwise the runner also takes its own commands and other programs there, which nobody can list.
    is_certain: bool,
}

fn is_listed(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}

fn targets<'d>(command: &Given<'d>) -> Vec<Target<'d>> {
    let operands = command.operands();
    let (runner, names, is_certain) = match (command.program(), &operands[..]) {
        ("npm" | "pnpm", [run, _, ..]) if run.text == "run" => (Runner::Script, &operands[1..2], true),
        ("npm", [name, ..]) if name.text == "test" => (Runner::Script, &operands[..1], true),
        ("yarn" | "bun", [run, _, ..]) if run.text == "run" => (Runner::Script, &operands[1..2], false),
        ("yarn" | "pnpm", [_, ..]) => (Runner::Script, &operands[..1], false),
        // More words than this are a sentence.
        ("make", [_, ..]) => {
            (Runner::Make, &operands[..if operands.len() <= 4 { operands.len() } else { 1 }], true)
        }
        ("just", [_, ..]) => (Runner::Just, &operands[..1], true),
        ("task", [_, ..]) => (Runner::Task, &operands[..1], true),
        ("rake", [name, ..]) if !is_listed(RAKE_BUILT_INS, name.text) => (Runner::Rake, &operands[..1], true),
        ("cargo", [_, ..]) => (Runner::Cargo, &operands[..1], false),
        _ => return Vec::new(),
    };
    let is_a_name = |word: &&Word| {
        let stands_for_any =
            is_listed("sure script target task command name recipe foo x xxx and or then to", word.text);
        pattern!(r"\A[a-z][a-zA-Z0-9]*(?:[:_-]+[a-zA-Z0-9]+)*\z").is_match(word.text) && !stands_for_any
    };
    let is_optional = command.words.iter().any(|word| word.text == "--if-present");
    names
        .iter()
        .take_while(is_a_name)
        .filter(|_| !is_optional)
        .map(|name| Target { runner, name: *name, is_certain })
        .collect()
}

fn defines(runner: Runner, targets: &Targets, name: &str) -> bool {
    let (first, last) = (name.split(':').next().unwrap_or(name), name.rsplit(':').next().unwrap_or(name));
    targets.has(name)
        || match runner {
            Runner::Just => targets.has(first),
            // An include puts its own name before those of its tasks.
            Runner::Task => name.match_indices(':').any(|(colon, _)| targets.has(&name[colon + 1..])),
            // A namespace that no file here opens belongs to a gem, and Rails shares `db` with the project.
            Runner::Rake => {
                name != last
                    && (targets.has(last) || !targets.has(first) || ["db", "assets", "test"].contains(&first))
            }
            _ => false,
        }
}

fn proof(subject: &Subject, runner: Runner, targets: &Targets, name: &str) -> Option<String> {
    match &targets.files[..] {
        [] => {
            let (path, departure) = subject
                .past
                .departures
                .iter()
                .find(|(path, _)| runner.reads(path) && name_of(path) == path.as_str())?;
            (!subject.tree.ignores(path))
                .then(|| format!("{} removed {path}", subject.past.commits[departure.commit]))
        }
        // A generated file, or a script that is only a marker of a package, defines nothing to compare with.
        _ if targets.names.is_empty() && runner != Runner::Cargo => None,
        [only] => Some(format!("{only} has no `{name}`")),
        [first, rest @ ..] => {
            Some(format!("neither {first} nor the {} others of its kind have `{name}`", rest.len()))
        }
    }
}

/// The one name that is the old one respelled, or with a word more or less.
fn successor<'t>(targets: &'t Targets, old: &str) -> Option<&'t String> {
    let words = |name: &str| {
        name.split([':', '-', '_']).map(|word| word.trim_end_matches('s').to_owned()).collect::<BTreeSet<_>>()
    };
    let only = |fits: &dyn Fn(&str) -> bool| {
        let fitting: Vec<&String> = targets.names.iter().filter(|name| fits(name)).collect();
        (fitting.len() == 1).then(|| fitting[0])
    };
    let joined = |name: &str| name.replace([':', '-', '_'], "").to_lowercase();
    only(&|name| joined(name) == joined(old))
        .or_else(|| only(&|name| words(name) == words(old)))
        .or_else(|| only(&|name| words(name).is_superset(&words(old))))
        .or_else(|| only(&|name| similar::TextDiff::from_chars(old, name).ratio() >= 0.85))
}
