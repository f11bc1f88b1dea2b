//! Instruction files to findings: a file per rule. A rule speaks only with proof.

mod consistency;
mod content;
pub mod fixes;
mod security;
mod stale;
mod structure;

use std::ops::Range;
use std::path::Path;

use evo_core::model::{Category, Finding, Severity, Splice};
use evo_core::privacy::redact::redact;
use evo_core::text::{one_line, pattern, short_id};

use crate::git::history::GitHistory;
use crate::instructions::document::Document;
use crate::tree::Tree;

pub use stale::live::{Experience, Replacement};

/// More of one rule in one file would only bury the rest.
const HITS_A_RULE_AND_FILE: usize = 100;

/// All that rules look at.
pub struct Subject<'a> {
    pub tree: &'a Tree,
    pub past: &'a GitHistory,
    pub documents: &'a [Document],
    /// The user's own skills and this project's auto memory, which the client loads beside them.
    pub personal: &'a [Document],
    pub experience: &'a Experience,
}

pub struct Lint {
    pub name: &'static str,
    pub category: Category,
    /// What it finds, and why that matters.
    pub about: &'static str,
    pub find: for<'a> fn(&Subject<'a>) -> Vec<Hit<'a>>,
}

pub fn lints() -> impl Iterator<Item = &'static Lint> {
    [security::LINTS, stale::LINTS, structure::LINTS, content::LINTS, consistency::LINTS]
        .into_iter()
        .flatten()
}

/// What a rule has found, and where.
pub struct Hit<'a> {
    document: &'a Document,
    place: Range<usize>,
    severity: Severity,
    message: String,
    proof: String,
    fix: Option<String>,
    splice: Option<Splice>,
}

impl Document {
    fn hit(&self, place: Range<usize>, message: impl Into<String>, proof: impl Into<String>) -> Hit<'_> {
        Hit {
            document: self,
            place,
            severity: Severity::Warning,
            message: message.into(),
            proof: proof.into(),
            fix: None,
            splice: None,
        }
    }

    /// For what is true of the file as a whole.
    fn hit_whole(&self, message: impl Into<String>, proof: impl Into<String>) -> Hit<'_> {
        self.hit(0..0, message, proof)
    }
}

impl Hit<'_> {
    fn with_severity(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }

    /// The words at fault give way to `fix`.
    fn replaced_by(self, fix: Option<String>) -> Self {
        Self { splice: fix.clone().map(|text| Splice { place: self.place.clone(), text }), fix, ..self }
    }

    /// By `<!-- skill-evo: ignore LINT -->` on its line or alone on the one before, or by `ignore-file` anywhere.
    fn is_silenced(&self, rule: &Lint) -> bool {
        let (text, line) = (&self.document.text, self.document.line_around(self.place.start));
        let marks = pattern!(r"skill-evo:? *ignore(-file)?((?:[ ,]+[a-z][a-z-]*[a-z])*)").captures_iter(text);
        marks.into_iter().any(|mark| {
            let own_line = self.document.line_around(mark.get_match().start());
            let stands_alone = text[own_line.clone()].trim_start().starts_with(['<', '#']);
            let is_before =
                |start: usize| text.get(own_line.end..start).is_some_and(|gap| gap.trim().is_empty());
            let block = self.document.outline.block_at(line.start).map(|block| block.place.start);
            let reaches = mark.get(1).is_some()
                || own_line == line
                || (stands_alone && [line.start].into_iter().chain(block).any(is_before));
            reaches && (mark[2].is_empty() || mark[2].split([' ', ',']).any(|name| name == rule.name))
        })
    }

    fn into_finding(self, rule: &Lint) -> Finding {
        let Self { document, place, .. } = &self;
        let line = document.line_around(place.start);
        let words = if place.is_empty() {
            &document.path
        } else {
            document.text[place.clone()].lines().next().unwrap_or_default()
        };
        // A secret is known by what stands around it, so a reference that is one cannot be redacted alone.
        let snippet = redact(&document.text[line.clone()]);
        let reference = if place.is_empty()
            || snippet.contains(words)
            || !snippet.contains(evo_core::privacy::redact::MARK)
        {
            redact(words)
        } else {
            evo_core::privacy::redact::MARK.into()
        };
        Finding {
            id: short_id('f', &[rule.name, &document.path, words]),
            rule: rule.name.into(),
            category: rule.category,
            severity: self.severity,
            file: document.path.clone(),
            line: document.text[..place.start].matches('\n').count() + 1,
            column: document.text[line.start..place.start].chars().count() + 1,
            reference,
            message: one_line(&redact(&self.message), 300),
            proof: one_line(&redact(&self.proof), 500),
            fix: self.fix.map(|fix| redact(&fix)),
            snippet,
            splice: self.splice,
        }
    }
}

/// The most urgent first.
pub fn run(subject: &Subject) -> Vec<Finding> {
    let mut findings = Vec::new();
    for rule in lints() {
        let mut hits = (rule.find)(subject);
        hits.sort_by_key(|hit| (&hit.document.path, hit.place.start));
        hits.dedup_by_key(|hit| (&hit.document.path, hit.place.start, hit.message.clone()));
        let mut counts = std::collections::HashMap::new();
        hits.retain(|hit| {
            *counts.entry(&hit.document.path).and_modify(|count| *count += 1).or_insert(1)
                <= HITS_A_RULE_AND_FILE
        });
        findings
            .extend(hits.into_iter().filter(|hit| !hit.is_silenced(rule)).map(|hit| hit.into_finding(rule)));
    }
    findings.sort_by(|a, b| (a.category, &a.file, a.line).cmp(&(b.category, &b.file, b.line)));
    findings
}

/// The user's skills, and the project's auto memory, under the client's folder.
pub fn personal_documents(client: &Path, project: &Path) -> Vec<Document> {
    use evo_core::instructions::Role;
    let skills = std::fs::read_dir(client.join("skills"))
        .into_iter()
        .flatten()
        .flatten()
        .map(|folder| (Role::Skill, folder.path().join("SKILL.md")));
    let memory =
        (Role::Memory, client.join(evo_clients::claude_code::paths::auto_memory(project)).join("MEMORY.md"));
    let files = skills
        .chain([memory])
        .filter(|(_, file)| file.is_file() && !file.starts_with(project.join(".claude")));
    files.map(|(role, file)| Document::read(project, &file.to_string_lossy(), role)).collect()
}
