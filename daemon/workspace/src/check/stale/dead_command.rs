//! Finds commands whose script or target the project does not define.

use std::collections::{BTreeSet, HashMap, HashSet};

use evo_core::model::{Category, Severity};
use evo_core::text::path::name_of;
use evo_core::text::{head, pattern};

use super::commands::{self, Given, Word};
use crate::check::{HITS_PER_LINT_AND_FILE, Hit, Lint, Subject};
use crate::instructions::document::Document;
use crate::task_runners::{Runner, Targets};

pub const LINT: Lint = Lint {
    name: "dead-command",
    category: Category::Stale,
    about: "A package script, a target of make, just, task or rake, or a cargo alias that no file of the project defines, nested and included ones too.",
    find,
};

/// What `pnpm NAME` and `yarn NAME` mean without a script, and programs whose package has another name.
const NODE_BUILT_INS: &str = "\
    add install i ci remove rm uninstall update up upgrade upgrade-interactive outdated why list ls link \
    unlink exec dlx create init publish pack audit config store prune rebuild dedupe patch patch-commit \
    import fetch deploy env setup root bin info view version login logout whoami cache global workspace \
    workspaces set node npm plugin licenses approve-builds self-update check recursive run help tsc tsx ng \
    sb svelte-kit nest vue-cli-service attw ncu";
const CARGO_COMMANDS: &str = "\
    build b check c test t run r bench doc d clean new init add remove rm update install uninstall publish \
    package search tree metadata fetch fix fmt clippy vendor rustc rustdoc login owner yank version help \
    info miri generate-lockfile nextest insta audit deny watch expand udeps machete outdated upgrade \
    release dist llvm-cov tarpaulin fuzz flamegraph bloat hack make binstall mutants msrv semver-checks \
    sqlx tauri leptos lambda zigbuild chef sort shear deb generate generate-rpm criterion afl asm careful";
/// Tasks that come with Bundler, RSpec, RuboCop and Rails.
const RAKE_BUILT_INS: &str = "\
    build install release spec test rubocop yard rdoc doc clean clobber compile default about routes stats \
    notes secret middleware environment";

fn find<'a>(subject: &Subject<'a>) -> Vec<Hit<'a>> {
    let programs = pattern!(r"(?-u:\b)(?:npm|pnpm|yarn|bun|make|just|task|rake|cargo)(?-u:\b)");
    let mut known = Known::new(subject);
    let mut hits = Vec::new();
    for document in subject.documents {
        let commands = commands::given(document, programs, subject.tree);
        let local = commands.iter().filter(|it| !it.is_elsewhere);
        let dead = local.filter_map(|command| judge(subject, &mut known, document, command));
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
    /// What follows each `cargo-` in the documents.
    cargo_plugins: BTreeSet<&'a str>,
}

impl<'a> Known<'a> {
    fn new(subject: &Subject<'a>) -> Self {
        let mut known = Self::default();
        for (_, dependency) in subject.tree.dependencies() {
            let parts = dependency.name.split(['/', '@']);
            known.programs.extend(parts.map(|part| part.trim_end_matches('s').trim_end_matches("-cli")));
        }
        for Document { text, .. } in subject.documents {
            let ends = text.match_indices("cargo-").map(|(start, prefix)| start + prefix.len());
            known.cargo_plugins.extend(ends.map(|end| head(&text[end..], 200)));
        }
        known
    }

    fn is_cargo_plugin(&self, name: &str) -> bool {
        self.cargo_plugins.range(name..).next().is_some_and(|plugin| plugin.starts_with(name))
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
) -> Option<Hit<'a>> {
    let (runner, name) = target(subject, known, command)?;
    let targets = known.targets.entry(runner).or_insert_with(|| runner.targets(subject.tree, |_| true));
    let is_a_file = runner == Runner::Make && name.text.contains(['.', '/']) && subject.tree.has(name.text);
    if targets.is_partial
        || defines(runner, targets, name.text)
        || is_a_file
        || document.is_historical(&command.place)
        || document.is_hypothetical(&command.place)
        || document.is_negated(&command.place)
    {
        return None;
    }
    let proof = proof(subject, runner, targets, name.text)?;
    let before = &document.text[..command.place.start];
    let start = before.strip_suffix("bundle exec ").unwrap_or(before).len();
    let written = &document.text[start..name.end];
    let before_name = &written[..written.len() - name.text.len()];
    let respelled = successor(targets, name.text).map(|new| format!("{before_name}{new}"));
    let fix = respelled.or_else(|| known.in_other_runner(subject, runner, name.text));
    let hit = document.hit(start..name.end, format!("`{written}` is not defined"), proof);
    Some(hit.with_severity(Severity::Error).replaced_by(fix))
}

fn target<'d>(subject: &Subject, known: &Known, command: &Given<'d>) -> Option<(Runner, Word<'d>)> {
    let operands = command.operands();
    let is_listed = |list: &str, word: &Word| list.split_whitespace().any(|listed| listed == word.text);
    let is_a_program = |word: &Word| {
        !word.text.contains(':')
            && (known.programs.contains(word.text.trim_end_matches('s'))
                || subject.tree.has(&format!("node_modules/.bin/{}", word.text)))
    };
    let (runner, name) = match (command.program(), &operands[..]) {
        ("npm" | "pnpm", [run, name, ..]) if run.text == "run" => (Runner::Script, name),
        ("npm", [name, ..]) if name.text == "test" => (Runner::Script, name),
        ("yarn" | "bun", [run, name, ..])
            if run.text == "run" && !is_a_program(name) && !is_listed(NODE_BUILT_INS, name) =>
        {
            (Runner::Script, name)
        }
        ("yarn" | "pnpm", [name, ..]) if !is_listed(NODE_BUILT_INS, name) && !is_a_program(name) => {
            (Runner::Script, name)
        }
        ("make", [name, ..]) => (Runner::Make, name),
        ("just", [name, ..]) => (Runner::Just, name),
        ("task", [name, ..]) => (Runner::Task, name),
        ("rake", [name, ..]) if !is_listed(RAKE_BUILT_INS, name) => (Runner::Rake, name),
        ("cargo", [name, ..]) if !is_listed(CARGO_COMMANDS, name) && !known.is_cargo_plugin(name.text) => {
            (Runner::Cargo, name)
        }
        _ => return None,
    };
    let is_a_name = pattern!(r"\A[a-z][a-zA-Z0-9]*(?:[:_-]+[a-zA-Z0-9]+)*\z").is_match(name.text);
    let stands_for_any = ["sure", "script", "target", "task", "command", "name", "recipe", "foo", "x", "xxx"]
        .contains(&name.text);
    (is_a_name && !stands_for_any && !command.words.iter().any(|word| word.text == "--if-present"))
        .then_some((runner, *name))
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
    only(&|name| words(name) == words(old) || joined(name) == joined(old))
        .or_else(|| only(&|name| words(name).is_superset(&words(old))))
        .or_else(|| only(&|name| similar::TextDiff::from_chars(old, name).ratio() >= 0.85))
}
