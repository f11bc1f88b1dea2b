//! Verifying the lines that Claude has drafted for a project: each has a real source, and names only what exists.

use std::collections::HashSet;

use anyhow::{Context, Result, ensure};
use evo_core::instructions::role_of;
use evo_core::model::{Basis, Category, FileChange, Severity};
use evo_core::rules::RuleSet;
use evo_core::text::blocks::without_bullet;
use evo_core::text::{one_line, pattern, unwrapped};

use crate::check::stale::dead_path::is_to_be_made;
use crate::check::stale::mentions::Setting;
use crate::check::{self, Subject};
use crate::code::confirm_quote;
use crate::git::{self, history::GitHistory, writing::Writings};
use crate::instructions::document::Document;
use crate::review::basis_in;
use crate::review::claims::{self, Claim};
use crate::review::subjects::{Subjects, names_in};
use crate::tree::Tree;

/// A source, as Claude wrote it at the end of a line.
pub struct Citation {
    /// The words before it on its line.
    line: String,
    source: Source,
}

enum Source {
    Quote {
        file: String,
        text: String,
    },
    Commit(String),
    /// The user's answer, or their sessions.
    User,
}

/// Takes the `<!-- from … -->` marks out of the text.
pub fn take_citations(text: &mut String) -> Vec<Citation> {
    let mark = pattern!(r"[ \t]*<!-- *from +(?:(user)|commit +([0-9a-f]{6,40})|([^\n]+?): +([^\n]*?)) *-->");
    let citation = |found: regex::Captures| {
        let before = text[..found.get_match().start()].rsplit('\n').next().unwrap_or_default();
        let source = match (found.get(2), found.get(3).zip(found.get(4))) {
            (Some(hash), _) => Source::Commit(hash.as_str().into()),
            (_, Some((file, quote))) => {
                Source::Quote { file: file.as_str().into(), text: quote.as_str().into() }
            }
            _ => Source::User,
        };
        Citation {
            line: unwrapped(without_bullet(&mark.replace_all(before, "")).trim_matches(['|', ' '])),
            source,
        }
    };
    let citations = mark.captures_iter(text).map(citation).collect();
    *text = mark.replace_all(text, "").into();
    citations
}

/// The files as they would be.
pub fn documents(files: &[FileChange]) -> Vec<Document> {
    files
        .iter()
        .filter_map(|it| Some(Document::of_text(&it.path, role_of(&it.path)?, it.after.as_ref()?)))
        .collect()
}

/// The statements in `documents` that the files do not have yet. The index of notes is ours.
pub fn new_claims<'d>(files: &[FileChange], documents: &'d [Document]) -> Vec<Claim<'d>> {
    let old = |it: &FileChange| Some(Document::of_text(&it.path, role_of(&it.path)?, it.before.as_ref()?));
    let before: Vec<Document> = files.iter().filter_map(old).collect();
    let known: HashSet<String> = claims::all(&before).into_iter().map(|it| it.id).collect();
    let is_new =
        |it: &Claim| !known.contains(&it.id) && it.document.path != crate::instructions::knowledge::INDEX;
    claims::all(documents).into_iter().filter(is_new).collect()
}

pub struct Verifier<'a> {
    pub tree: &'a Tree,
    pub past: &'a GitHistory,
    pub rules: &'a RuleSet,
}

impl Verifier<'_> {
    /// The id of each new statement with what it rests on, or else all that is wrong with them.
    pub fn verify(&self, files: &[FileChange], citations: &[Citation]) -> Result<Vec<(String, Vec<Basis>)>> {
        let Self { tree, past, .. } = self;
        let documents = documents(files);
        let claims = new_claims(files, &documents);
        let subjects = Subjects::of(tree, past, &Vec::from_iter(&claims));
        let writings = Writings::of(&tree.root);
        let findings = check::run(&Subject {
            tree,
            past,
            writings,
            documents: &documents,
            personal: &[],
            experience: &Default::default(),
        });
        let (mut verified, mut faults) = (Vec::new(), String::new());
        for claim in &claims {
            let lines =
                claim.document.line_number(claim.place.start)..=claim.document.line_number(claim.place.end);
            let own = findings.iter().filter(|it| it.file == claim.document.path && lines.contains(&it.line));
            let mut stale = own.filter(|it| {
                it.category == Category::Stale && it.severity != Severity::Info && !is_ours(&it.reference)
            });
            let outcome = match stale.next() {
                Some(finding) => Err(anyhow::anyhow!("{}: {}", finding.message, finding.proof)),
                None => self
                    .names_only_what_exists(claim, &subjects)
                    .and_then(|()| self.sources(claim, citations)),
            };
            match outcome {
                Ok(basis) => verified.push((claim.id.clone(), basis)),
                Err(fault) => faults += &format!("\n  \"{}\": {fault:#}", one_line(claim.words(), 60)),
            }
        }
        ensure!(faults.is_empty(), "mend or drop these lines:{faults}");
        Ok(verified)
    }

    fn names_only_what_exists(&self, claim: &Claim, subjects: &Subjects) -> Result<()> {
        let document = claim.document;
        if let Some(rule) = self
            .rules
            .paraphrased_by(claim.words())
            .filter(|_| document.role <= evo_core::instructions::Role::Rule)
        {
            anyhow::bail!("{}:{} says this already", rule.file, rule.line);
        }
        let is_placeholder = |start: usize| {
            document.text[claim.place.start..start]
                .rfind(['<', '>'])
                .is_some_and(|at| document.text[claim.place.start + at..].starts_with('<'))
        };
        for path in subjects
            .paths(claim)
            .iter()
            .filter(|it| it.found.is_none() && it.mention.setting != Setting::Prose)
            .map(|it| it.mention)
        {
            let top = path.path.split('/').next().unwrap_or_default();
            let is_claimed = path.path.contains('/')
                && !path.path.contains(' ')
                && self.tree.has(top)
                && !is_ours(&path.path)
                && !self.tree.cannot_see(&path.path);
            ensure!(
                !is_claimed || is_to_be_made(document, &path.place),
                "there is no {}; write what is yet to be named as <name>",
                path.path
            );
        }
        for place in names_in(document, claim.place.clone())
            .into_iter()
            .filter(|it| !document.outline.is_prose(it.start) && !is_placeholder(it.start))
        {
            let name = &document.text[place];
            let is_known = !subjects.names.is_nowhere(name)
                || name == "ARGUMENTS"
                || self.tree.files.iter().any(|it| it.contains(name));
            ensure!(is_known, "`{name}` is not in the code; write what is yet to be named as <name>");
        }
        Ok(())
    }

    /// A block of code rests on the line that leads it in.
    fn sources(&self, claim: &Claim, citations: &[Citation]) -> Result<Vec<Basis>> {
        let (root, words) = (&self.tree.root, unwrapped(claim.words()));
        let own: Vec<&Citation> =
            citations.iter().filter(|it| !it.line.is_empty() && words.contains(&it.line)).collect();
        ensure!(!own.is_empty() || claim.is_code || !claim.may_be_about_the_project(), "it cites no source");
        let mut basis = Vec::new();
        for Citation { source, .. } in own {
            match source {
                Source::Quote { file, text } => {
                    confirm_quote(root, file, text)?;
                    basis.push(basis_in(root, file)?);
                }
                Source::Commit(hash) => drop(
                    git::read(root, &["cat-file", "-e", &format!("{hash}^{{commit}}")])
                        .context("there is no such commit")?,
                ),
                Source::User => {}
            }
        }
        Ok(basis)
    }
}

/// The same plan may make it.
fn is_ours(path: &str) -> bool {
    path.contains(".claude/")
}
