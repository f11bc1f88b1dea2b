//! A scan to a project's own skill system, a piece at a time. Files that exist are never replaced.

mod facts;
mod memory;
pub mod opportunities;

use evo_core::instructions::Role;
use evo_core::model::{Edit, Encode, Evidence, Proposal, Proposer, SignalKind};
use evo_core::signals::know_how::KnowHow;
use evo_core::text::pattern;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::VariantArray;

use self::memory::Instructions;
use crate::clock;
use crate::instructions::{among, knowledge};
use crate::scan::Scan;
use crate::tree::Tree;
use facts::Facts;

pub use facts::Answers;

/// In the order to make them: later ones refer to earlier ones.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Serialize,
    Deserialize,
    JsonSchema,
    clap::ValueEnum,
    strum::Display,
    VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Piece {
    ClaudeMd,
    Knowledge,
    Debug,
    Test,
    Digest,
    Todo,
    Skill,
    Commit,
    Review,
    Research,
}

const KNOWLEDGE: [(&str, &str); 5] = [
    ("decisions", "what was chosen, over what, and why"),
    ("research", "the question, the conclusion, and the sources"),
    ("pitfalls", "the exact error, its cause, the fix, and how to avoid it"),
    ("conventions", "the rule, its reason, and a file that shows it"),
    ("references", "the address, and what it is good for here"),
];

pub struct Forge<'a> {
    tree: &'a Tree,
    scan: &'a Scan,
    know_how: &'a KnowHow,
    instructions: Instructions,
    facts: Facts,
    /// The project's skills and commands, by name.
    existing: Vec<String>,
}

impl<'a> Forge<'a> {
    /// `assumed` are pieces to treat as made, for a look ahead.
    pub fn new(tree: &'a Tree, scan: &'a Scan, know_how: &'a KnowHow, assumed: &[Piece]) -> Self {
        let name = |(role, path): (Role, String)| match role {
            Role::Skill => Some(evo_core::instructions::skill_of(&path)?.to_owned()),
            Role::Command => Some(evo_core::text::path::name_of(&path).trim_end_matches(".md").to_owned()),
            _ => None,
        };
        let existing = among(&tree.root, std::iter::empty()).into_iter().filter_map(name).collect();
        let instructions = Instructions::read(tree);
        let facts = Facts::of(tree, scan, (&instructions, know_how), assumed);
        Self { tree, scan, know_how, instructions, facts, existing }
    }

    /// The pieces that have something particular to say, each with the reason. The others are made on request.
    pub fn recommended(&self) -> Vec<(Piece, String)> {
        let reasons = [
            (Piece::ClaudeMd, true, "the instructions do not say this, and Claude would not guess it"),
            (
                Piece::Debug,
                self.facts.has("errors"),
                "these errors came up in several sessions, and each has a known cure",
            ),
        ];
        let lacking =
            reasons.into_iter().filter(|(piece, has_news, _)| *has_news && !self.edits(*piece).is_empty());
        lacking.map(|(piece, _, reason)| (piece, reason.into())).collect()
    }

    pub fn name(&self, piece: Piece) -> String {
        match piece {
            Piece::ClaudeMd => self.instructions.home().into(),
            Piece::Knowledge => "the knowledge base".into(),
            _ => format!("{}-{piece}", self.scan.prefix),
        }
    }

    fn edits(&self, piece: Piece) -> Vec<Edit> {
        let skill = |template| (format!(".claude/skills/{}/SKILL.md", self.name(piece)), self.fill(template));
        let command = |template| (format!(".claude/commands/{}.md", self.name(piece)), self.fill(template));
        let files = match piece {
            Piece::ClaudeMd => {
                return memory::edits(&self.instructions, self.scan, self.know_how, &self.facts);
            }
            Piece::Knowledge => knowledge_files(),
            Piece::Debug if self.facts.has("errors") => vec![skill(include_str!("templates/errors.md"))],
            Piece::Debug => vec![skill(include_str!("templates/debug.md"))],
            Piece::Test => vec![skill(include_str!("templates/test.md"))],
            Piece::Digest => vec![skill(include_str!("templates/digest.md"))],
            Piece::Todo => vec![
                skill(include_str!("templates/todo.md")),
                (format!("{}/todo.md", knowledge::FOLDER), include_str!("templates/todo-list.md").into()),
            ],
            Piece::Skill => vec![skill(include_str!("templates/skill.md"))],
            Piece::Commit => vec![command(include_str!("templates/commit.md"))],
            Piece::Review => vec![command(include_str!("templates/review.md"))],
            Piece::Research => vec![command(include_str!("templates/research.md"))],
        };
        // What the user deleted from a piece that they kept is not brought back.
        let is_made = self.tree.has(&files[0].0) || self.existing.contains(&self.name(piece));
        files
            .into_iter()
            .filter(|(path, _)| !is_made && !self.tree.has(path))
            .map(|(path, text)| Edit::Create { path, text })
            .collect()
    }

    /// A line with a slot that is not known is left out, and the steps are numbered after that.
    fn fill(&self, template: &str) -> String {
        let (slot, mut text, mut step) = (pattern!(r"«([a-z_]+)»"), String::new(), 0);
        for line in
            template.lines().filter(|line| slot.captures_iter(line).all(|found| self.facts.has(&found[1])))
        {
            let line = slot.replace_all(line, |found: &regex::Captures| self.facts.get(&found[1]).to_owned());
            step = if line.starts_with('#') { 0 } else { step + usize::from(line.starts_with("1. ")) };
            text += &line.strip_prefix("1. ").map_or(format!("{line}\n"), |rest| format!("{step}. {rest}\n"));
        }
        pattern!(r"(?m)^## .*\n\n\n").replace_all(&text, "").into()
    }

    /// `None` if the project has the piece already.
    pub fn proposal(&self, piece: Piece) -> anyhow::Result<Option<Proposal>> {
        anyhow::ensure!(
            piece != Piece::Digest || self.facts.has("index"),
            "the digest skill needs the knowledge base; make that first"
        );
        let edits = self.edits(piece);
        let reason = self
            .recommended()
            .into_iter()
            .find(|(it, _)| *it == piece)
            .map_or("you asked for it".into(), |(_, reason)| reason);
        let evidence = Evidence::observed(
            &format!("scan-{piece}"),
            SignalKind::Scan,
            format!("Why: {reason}."),
            clock::now(),
        );
        let verb = if edits.first().is_some_and(|it| self.tree.has(it.path())) { "Add to" } else { "Create" };
        let (name, title) = (
            format!("{}{}", self.tree.root.display(), edits.encoded()),
            format!("{verb} {}", self.name(piece)),
        );
        Ok((!edits.is_empty())
            .then(|| Proposal::new(&name, Proposer::Forge, title, vec![evidence], edits, clock::now())))
    }
}

fn knowledge_files() -> Vec<(String, String)> {
    let capital = |word: &str| word[..1].to_uppercase() + &word[1..];
    let sections: String =
        KNOWLEDGE.iter().map(|(folder, _)| format!("\n## {}\n", capital(folder))).collect();
    let readme = |(folder, holds): &(&str, &str)| {
        (
            format!("{}/{folder}/README.md", knowledge::FOLDER),
            format!("One note a file, named by its date and topic, under a title: {holds}.\n"),
        )
    };
    [(
        knowledge::INDEX.into(),
        format!("# Knowledge\n\nEach note is linked here, on a line of its own.\n{sections}"),
    )]
    .into_iter()
    .chain(KNOWLEDGE.iter().map(readme))
    .collect()
}
