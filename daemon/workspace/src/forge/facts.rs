//! What the templates' slots are filled with. Every path and command here exists in the project.

use std::collections::HashMap;

use evo_core::signals::know_how::{Cure, KnowHow};
use evo_core::text::{one_line, pattern};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Piece;
use super::memory::Instructions;
use crate::instructions::knowledge;
use crate::scan::commands::Commands;
use crate::scan::habits::CommitStyle;
use crate::scan::{Scan, prefix_from};
use crate::tree::{Tree, is_aside};

/// What the user said where the scan found nothing, or found the wrong thing.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Answers {
    pub prefix: Option<String>,
    /// What the project is, in one line.
    pub purpose: Option<String>,
    #[serde(flatten)]
    pub commands: Commands,
    pub commit_style: Option<CommitStyle>,
}

impl Answers {
    pub fn over(self, scan: Scan) -> Scan {
        Scan {
            prefix: self.prefix.map_or(scan.prefix, |prefix| prefix_from(&prefix)),
            stated_purpose: self.purpose,
            commands: self.commands.or(scan.commands),
            commit_style: self.commit_style.or(scan.commit_style),
            ..scan
        }
    }
}

pub struct Facts(HashMap<&'static str, String>);

impl Facts {
    pub fn of(
        tree: &Tree,
        scan: &Scan,
        (instructions, know_how): (&Instructions, &KnowHow),
        assumed: &[Piece],
    ) -> Self {
        // For a program that the project lacks, npx fetches whatever package has that name.
        let is_fetched = |it: &Cure| {
            it.error.contains("not found") && pattern!(r"\A(?:npx|bunx|\w+ dlx) ").is_match(&it.worked)
        };
        let cures = || know_how.cures.iter().filter(|it| !instructions.say(&it.error) && !is_fetched(it));
        let cure = |Cure { failed, error, worked }: &Cure| {
            format!("- `{failed}` fails with \"{error}\". `{worked}` works.")
        };
        // These stand in YAML too.
        let error_words = |it: &Cure| one_line(&pattern!(r"[^\w .-]").replace_all(&it.error, ""), 70);
        let is_plain = |name: &&String| pattern!(r"\A[\w./@ -]+\z").is_match(name);
        let listed = |names: &[String], mark: &str| {
            let marked: Vec<_> =
                names.iter().filter(is_plain).map(|name| format!("{mark}{name}{mark}")).collect();
            Some(marked.join(", "))
        };
        // With its slash a folder is a path to `check`, which then notices when it moves.
        let folders = |names: &[String]| {
            let own = names.iter().filter(|name| !name.ends_with(".xcodeproj"));
            let with_slash =
                |name: &String| if tree.root.join(name).is_dir() { format!("{name}/") } else { name.clone() };
            listed(&Vec::from_iter(own.map(with_slash)), "`")
        };
        let made = |path: String, piece| (tree.has(&path) || assumed.contains(&piece)).then_some(path);
        let in_knowledge = |name: &str| {
            made(format!("{}{name}", knowledge::FOLDER), Piece::Knowledge)
                .filter(|_| made(knowledge::INDEX.into(), Piece::Knowledge).is_some())
        };
        let facts = [
            ("prefix", Some(scan.prefix.clone())),
            // It stands in YAML, where a colon or a hash would end it.
            ("name", Some(pattern!(r"[^\w .-]").replace_all(&scan.name, "").into())),
            ("stack", listed(&[&scan.languages[..], &scan.frameworks, &scan.databases].concat(), "")),
            ("test", scan.commands.test.clone()),
            ("build", scan.commands.build.clone()),
            ("lint", scan.commands.lint.clone()),
            ("runner", scan.test_runner.clone()),
            ("one_test", one_test(scan).map(Into::into)),
            ("model_test", model_test(tree, scan).filter(is_plain).cloned()),
            ("most_changed", folders(&scan.most_changed)),
            ("commit_style", scan.commit_style.map(|style| wording(style).into())),
            ("commit_prefixes", listed(&scan.commit_prefixes, "")),
            ("docs", ["docs", "doc"].into_iter().find(|folder| tree.has(folder)).map(Into::into)),
            ("memory", made(instructions.home().into(), Piece::ClaudeMd)),
            ("errors", Some(cures().map(cure).collect::<Vec<_>>().join("\n"))),
            ("error_words", Some(cures().take(5).map(error_words).collect::<Vec<_>>().join("; "))),
            ("knowledge", in_knowledge("")),
            ("index", in_knowledge("/index.md")),
            ("pitfalls", in_knowledge("/pitfalls")),
            ("research", in_knowledge("/research")),
        ];
        let filled = facts.into_iter().filter_map(|(slot, value)| Some((slot, value?)));
        Self(filled.filter(|(_, value)| !value.trim().is_empty()).collect())
    }

    pub fn has(&self, slot: &str) -> bool {
        self.0.contains_key(slot)
    }

    pub fn get(&self, slot: &str) -> &str {
        self.0.get(slot).map_or("", String::as_str)
    }
}

fn wording(style: CommitStyle) -> &'static str {
    match style {
        CommitStyle::Conventional => {
            "as a Conventional Commit: a type, a scope in parentheses if one fits, a colon, then the change"
        }
        CommitStyle::Area => "as the area changed, a colon, then the change",
        CommitStyle::Ticket => "with the ticket's key first; take it from the branch's name, or ask",
        CommitStyle::Gitmoji => "with the fitting gitmoji first",
        CommitStyle::Plain => "as a short plain sentence, with no prefix",
    }
}

/// In words, since a command with a made-up argument would not be a real one.
fn one_test(scan: &Scan) -> Option<&'static str> {
    let is_direct = |start: &str| scan.commands.test.as_ref().is_some_and(|command| command.contains(start));
    Some(match scan.test_runner.as_deref()? {
        "cargo test" if is_direct("cargo test") => "add a part of its name to the test command",
        "cargo test" => "call cargo's test runner directly, with a part of the test's name",
        "go test" => "give Go's test runner the package's folder, and -run with the test's name",
        "pytest" => "give pytest the file, and -k with a part of the test's name",
        "rspec" => "give rspec the file, a colon and the line",
        "vitest" | "jest" => "give the runner the file, and -t with a part of the test's name",
        "mocha" | "playwright" => "give the runner the file, and -g with a part of the test's name",
        _ => return None,
    })
}

fn model_test<'t>(tree: &'t Tree, scan: &Scan) -> Option<&'t String> {
    let name = match scan.test_runner.as_deref()? {
        "cargo test" => pattern!(r"(?:\A|/)tests/[^/]+\.rs\z"),
        "go test" => pattern!(r"_test\.go\z"),
        "pytest" => pattern!(r"(?:\A|/)test_[^/]+\.py\z"),
        "rspec" => pattern!(r"_spec\.rb\z"),
        _ => pattern!(r"\.(?:test|spec)\.[jt]sx?\z"),
    };
    let tests: Vec<&String> = tree
        .files
        .iter()
        .filter(|path| name.is_match(path) && !is_aside(path) && !path.starts_with('.'))
        .collect();
    // The middle one lies where most of them do.
    tests.get(tests.len() / 2).copied()
}
