//! Runs the lints over instruction files. Each lint has a file of its own, and reports only what it can prove.

mod consistency;
mod content;
pub mod fixes;
mod ignore_marks;
mod security;
pub(crate) mod stale;
mod structure;

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use evo_core::instructions::Role;
use evo_core::model::{Category, Edit, Finding, Severity, Splice};
use evo_core::privacy::redact::{MARK, redact_known};
use evo_core::text::{one_line, short_id};

use self::ignore_marks::IgnoreMarks;
use crate::git::history::GitHistory;
use crate::git::writing::Writings;
use crate::instructions::document::Document;
use crate::instructions::loading;
use crate::instructions::settings::ClientSettings;
use crate::links::is_own;
use crate::tree::Tree;

pub use stale::live::{Experience, Replacement};

/// More of one lint in one file would only bury the rest.
const HITS_PER_LINT_AND_FILE: usize = 100;

/// All that lints look at.
pub struct Subject<'a> {
    pub tree: &'a Tree,
    pub past: &'a GitHistory,
    pub writings: Writings,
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

/// These take judgement, or are not worth a failed build. They never give more than a note.
const ADVISORY: &[&[Lint]] = &[structure::ADVISORY, content::LINTS, consistency::ADVISORY];

pub fn lints() -> impl Iterator<Item = &'static Lint> {
    [security::LINTS, stale::LINTS, structure::LINTS, consistency::LINTS]
        .into_iter()
        .chain(ADVISORY.iter().copied())
        .flatten()
}

/// What a lint has found, and where.
pub struct Hit<'a> {
    document: &'a Document,
    place: Range<usize>,
    severity: Severity,
    message: String,
    proof: String,
    fix: Option<String>,
    splice: Option<Splice>,
    edit_elsewhere: Option<Edit>,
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
            edit_elsewhere: None,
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

    /// Offers to replace the reported words with `fix`.
    fn replaced_by(self, fix: Option<String>) -> Self {
        Self { splice: fix.clone().map(|text| Splice { place: self.place.clone(), text }), fix, ..self }
    }

    fn into_finding(self, lint: &Lint) -> Finding {
        let Self { document, place, .. } = &self;
        let line = document.line_around(place.start);
        let words = if place.is_empty() {
            &document.path
        } else {
            document.text[place.clone()].lines().next().unwrap_or_default()
        };
        // A secret is known by what stands around it, so a reference that is one cannot be redacted alone.
        let snippet = redact_known(&document.text[line.clone()]);
        let reference = if place.is_empty() || snippet.contains(words) || !snippet.contains(MARK) {
            redact_known(words)
        } else {
            MARK.into()
        };
        Finding {
            id: short_id('f', &[lint.name, &document.path, words]),
            rule: lint.name.into(),
            category: lint.category,
            severity: self.severity,
            file: document.path.clone(),
            line: document.line_number(place.start),
            column: document.text[line.start..place.start].chars().count() + 1,
            reference,
            message: one_line(&redact_known(&self.message), 300),
            proof: one_line(&redact_known(&self.proof), 500),
            fix: self.fix.map(|fix| redact_known(&fix)),
            snippet,
            splice: self.splice,
            edit_elsewhere: self.edit_elsewhere,
        }
    }
}

/// The most urgent first.
pub fn run(subject: &Subject) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut marks = HashMap::new();
    for lint in lints() {
        let mut hits = (lint.find)(subject);
        hits.sort_by_key(|hit| (&hit.document.path, hit.place.start));
        hits.dedup_by_key(|hit| (&hit.document.path, hit.place.start, hit.message.clone()));
        let is_advisory = ADVISORY.iter().copied().flatten().any(|it| it.name == lint.name);
        let mut counts = HashMap::new();
        for mut hit in hits {
            hit.severity = if is_advisory { Severity::Info } else { hit.severity };
            let document = hit.document;
            let count = counts.entry(&document.path).or_insert(0);
            *count += 1;
            if *count > HITS_PER_LINT_AND_FILE {
                continue;
            }
            let marks = marks.entry(&document.found_at).or_insert_with(|| IgnoreMarks::of(document));
            if !marks.silence(lint.name, hit.place.start) {
                findings.push(hit.into_finding(lint));
            }
        }
    }
    findings.sort_by(|a, b| (a.category, &a.file, a.line).cmp(&(b.category, &b.file, b.line)));
    findings
}

/// The files to check: those that the client knows, their imports, and the pages under `.claude` that they name.
/// `extra` is read although it is in no such place.
pub fn documents(tree: &Tree, extra: Option<String>) -> Vec<Document> {
    let mut documents = loading::of_project(&tree.root, tree.files.iter().cloned(), extra.clone());
    // An imported README or a file of the user's own is loaded, but is not the project's to check.
    documents.retain(|it| {
        extra.as_ref() == Some(&it.found_at)
            || (it.found_at.ends_with(".md") && !it.found_at.starts_with('~'))
    });
    let is_named = |page: &&String| {
        let is_known = documents.iter().any(|it| it.path == **page || it.found_at == **page);
        let ending = page.strip_prefix(".claude/").filter(|it| it.ends_with(".md") && !is_known);
        ending.is_some_and(|ending| {
            documents.iter().any(|it| it.text.contains(ending)) && is_own(&tree.root, &tree.root.join(page))
        })
    };
    let pages: Vec<&String> = tree.files.iter().filter(is_named).collect();
    documents.extend(pages.into_iter().map(|page| Document::read(&tree.root, page, Role::SkillSupport)));
    documents
}

/// The user's skills, and the project's auto memory, under the client's folder.
pub fn personal_documents(client: &Path, project: &Path) -> Vec<Document> {
    let skills = std::fs::read_dir(client.join("skills"))
        .into_iter()
        .flatten()
        .flatten()
        .map(|folder| (Role::Skill, folder.path().join("SKILL.md")));
    let memory = (Role::Memory, ClientSettings::read(project).auto_memory(project).join("MEMORY.md"));
    let files = skills
        .chain([memory])
        .filter(|(_, file)| file.is_file() && !file.starts_with(project.join(".claude")));
    files.map(|(role, file)| Document::read(project, &file.to_string_lossy(), role)).collect()
}
