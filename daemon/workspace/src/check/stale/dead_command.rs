use std::collections::HashMap;

use evo_core::model::{Category, Severity};
use evo_core::text::path::name_of;
use evo_core::text::pattern;

use super::commands::{self, Given, Word};
use crate::check::{Hit, Lint, Subject};
use crate::task_runners::{Runner, Targets};

pub const LINT: Lint = Lint {
    name: "dead-command",
    category: Category::Stale,
    about: "A package script, a target of make, just, task or rake, or a cargo alias that no file of the project defines, nested and included ones too.",
    find,
};

/// What `pnpm NAME` and `yarn NAME` mean without a script, and programs whose package has another name.
const NODE_BUILT_INS: &str = "add install i ci remove rm uninstall update up upgrade upgrade-interactive outdated why list ls link unlink \
    exec dlx create init publish pack audit config store prune rebuild dedupe patch patch-commit import fetch deploy env setup root bin \
    info view version login logout whoami cache global workspace workspaces set node npm plugin licenses approve-builds self-update check \
    recursive run help tsc tsx ng sb svelte-kit nest vue-cli-service attw ncu";
const CARGO_COMMANDS: &str = "build b check c test t run r bench doc d clean new init add remove rm update install uninstall publish \
    package search tree metadata fetch fix fmt clippy vendor rustc rustdoc login owner yank version help info miri generate-lockfile \
    nextest insta audit deny watch expand udeps machete outdated upgrade release dist llvm-cov tarpaulin fuzz flamegraph bloat hack make \
    binstall mutants msrv semver-checks sqlx tauri leptos lambda zigbuild chef sort shear deb generate generate-rpm criterion afl asm careful";
/// Tasks that come with Bundler, RSpec, RuboCop and Rails.
const RAKE_BUILT_INS: &str = "build install release spec test rubocop yard rdoc doc clean clobber compile default about routes stats notes secret middleware environment";

fn find<'a>(subject: &Subject<'a>) -> Vec<Hit<'a>> {
    let (mut known, mut hits) = (HashMap::new(), Vec::new());
    let programs = pattern!(r"(?-u:\b)(?:npm|pnpm|yarn|bun|make|just|task|rake|cargo)(?-u:\b)");
    for document in subject.documents {
        for command in
            commands::given(document, programs, subject.tree).into_iter().filter(|it| !it.is_elsewhere)
        {
            let Some((runner, name)) = target(subject, &command) else { continue };
            let targets: &Targets =
                known.entry(runner).or_insert_with(|| runner.targets(subject.tree, |_| true));
            let is_excused = || {
                document.is_historical(&command.place)
                    || document.is_hypothetical(&command.place)
                    || document.is_negated(&command.place)
            };
            if targets.is_partial
                || defines(runner, targets, name.text)
                || subject.tree.has(name.text) && runner == Runner::Make && name.text.contains(['.', '/'])
                || is_excused()
            {
                continue;
            }
            let Some(proof) = proof(subject, runner, targets, name.text) else { continue };
            let start = command.place.start
                - if document.text[..command.place.start].ends_with("bundle exec ") {
                    "bundle exec ".len()
                } else {
                    0
                };
            let (written, before_name) =
                (&document.text[start..name.end], &document.text[start..name.end - name.text.len()]);
            let fix = successor(targets, name.text)
                .map(|new| format!("{before_name}{new}"))
                .or_else(|| other_runner(subject, runner, name.text));
            hits.push(
                document
                    .hit(start..name.end, format!("`{written}` is not defined"), proof)
                    .with_severity(Severity::Error)
                    .replaced_by(fix),
            );
        }
    }
    hits
}

fn target<'d>(subject: &Subject, command: &Given<'d>) -> Option<(Runner, Word<'d>)> {
    let operands = command.operands();
    let is_listed = |list: &str, word: &Word| list.split_whitespace().any(|listed| listed == word.text);
    let is_a_program = |word: &Word| {
        !word.text.contains(':')
            && (subject.tree.has(&format!("node_modules/.bin/{}", word.text))
                || subject.tree.dependencies().any(|(_, it)| {
                    it.name.split(['/', '@']).any(|part| {
                        part.trim_end_matches(['s']).trim_end_matches("-cli")
                            == word.text.trim_end_matches('s')
                    })
                }))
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
        ("cargo", [name, ..])
            if !is_listed(CARGO_COMMANDS, name)
                && !subject.documents.iter().any(|it| it.text.contains(&format!("cargo-{}", name.text))) =>
        {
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
        name.split([':', '-', '_'])
            .map(|word| word.trim_end_matches('s').to_owned())
            .collect::<std::collections::BTreeSet<_>>()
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

fn other_runner(subject: &Subject, runner: Runner, name: &str) -> Option<String> {
    let others = [(Runner::Just, "just"), (Runner::Task, "task"), (Runner::Make, "make")];
    let has_it = |(other, _): &(Runner, &str)| {
        *other != runner && other.targets(subject.tree, |path| !path.contains('/')).names.contains(name)
    };
    others.into_iter().find(has_it).map(|(_, program)| format!("{program} {name}"))
}
