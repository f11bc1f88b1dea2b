//! What a statement names, and what the checkout has of that.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use evo_core::text::pattern;
use serde::{Deserialize, Serialize};

use super::claims::Claim;
use crate::check::stale::dead_path::{is_no_path, readings};
use crate::check::stale::mentions::{self, Mention, Setting};
use crate::code::{Names, holds_name, is_code};
use crate::git::history::GitHistory;
use crate::instructions::document::Document;
use crate::links::read_own;
use crate::tree::Tree;

/// The flags, and the words that can only be names in code: of several parts, or called.
pub fn names_in(document: &Document, place: Range<usize>) -> Vec<Range<usize>> {
    let word = pattern!(
        r"(?:\A|[\s`(\[])(--[a-z][a-z0-9-]+)|[\w./:~-]*/[\w./*-]*|[\w-]+\.[a-z]{1,4}(?:[\s`,)]|\z)|([A-Za-z_][A-Za-z0-9_]{2,})(\()?"
    );
    let name = |found: regex::Captures| {
        let name = found.get(1).or(found.get(2))?;
        let at = place.start + name.start()..place.start + name.end();
        let is_compound = pattern!(r"\A--|[A-Za-z0-9]_[A-Za-z]|[a-z][A-Z]").is_match(name.as_str());
        let is_class =
            document.outline.span_at(at.start) == Some(&at) && name.as_str().starts_with(char::is_uppercase);
        let is_whole = !name.as_str().starts_with('_') && !name.as_str().ends_with('_');
        (is_whole && (is_compound || is_class || found.get(3).is_some())).then_some(at)
    };
    word.captures_iter(&document.text[place.clone()]).filter_map(name).collect()
}

/// The subjects of some statements, looked up once.
pub struct Subjects<'a> {
    pub tree: &'a Tree,
    pub past: &'a GitHistory,
    pub names: Names,
    /// By document. Several drafts may be for one path.
    mentions: HashMap<*const Document, Vec<Mention>>,
}

/// A path as it is written, and where it leads.
pub struct NamedPath<'m> {
    pub mention: &'m Mention,
    pub found: Option<String>,
    /// It is found only under another folder than the statement's own or the root.
    pub is_elsewhere: bool,
}

impl<'a> Subjects<'a> {
    pub fn of(tree: &'a Tree, past: &'a GitHistory, claims: &[&Claim<'a>]) -> Self {
        let mut mentions = HashMap::new();
        for Claim { document, .. } in claims {
            mentions
                .entry(std::ptr::from_ref(*document))
                .or_insert_with(|| mentions::all(document, tree, past));
        }
        Self { tree, past, mentions, names: Names::search(tree, claims.iter().flat_map(|it| it.names())) }
    }

    pub fn paths(&self, claim: &Claim) -> Vec<NamedPath<'_>> {
        let document = claim.document;
        let all = self.mentions.get(&std::ptr::from_ref(document)).into_iter().flatten();
        let named = |mention| {
            let direct =
                readings(document, mention).into_iter().map(|(_, path)| path).find(|it| self.tree.has(it));
            let elsewhere = || {
                self.tree
                    .find_ending(&mention.path)
                    .first()
                    .filter(|_| mention.setting != Setting::Diagram)
                    .cloned()
            };
            NamedPath { mention, is_elsewhere: direct.is_none(), found: direct.or_else(elsewhere) }
        };
        all.filter(|it| claim.place.contains(&it.place.start) && !is_no_path(document, it))
            .map(named)
            .collect()
    }

    /// What the statements name and the checkout has now, where few enough files have it to see it go.
    pub fn to_watch(&self, claims: &[&Claim]) -> Vec<Named> {
        let mut all = Vec::new();
        for claim in claims {
            let named = |place: Range<usize>, holders: Vec<String>, is_path| Named {
                file: claim.document.path.clone(),
                line: claim.document.line_number(place.start),
                words: claim.document.text[place].into(),
                holders,
                is_path,
            };
            let paths = self
                .paths(claim)
                .into_iter()
                .filter(|it| !it.is_elsewhere || self.tree.find_ending(&it.mention.path).len() == 1);
            all.extend(paths.filter_map(|it| {
                Some(named(
                    it.mention.place.clone(),
                    vec![it.found.filter(|it| !self.tree.ignores(it))?],
                    true,
                ))
            }));
            for place in names_in(claim.document, claim.place.clone())
                .into_iter()
                .filter(|it| !claim.document.outline.is_prose(it.start))
            {
                let found = self
                    .names
                    .of(&claim.document.text[place.clone()])
                    .filter(|it| it.files == it.places.len());
                all.extend(
                    found.map(|it| named(place, it.places.iter().map(|it| it.file.clone()).collect(), false)),
                );
            }
        }
        all
    }
}

impl<'d> Claim<'d> {
    pub fn names(&self) -> Vec<&'d str> {
        let mut names: Vec<&str> = Vec::new();
        for place in names_in(self.document, self.place.clone()) {
            let (is_prose, name) = (self.document.outline.is_prose(place.start), &self.document.text[place]);
            // "TypeScript" and "GitHub" are no names in code.
            let is_product = is_prose && name.starts_with(char::is_uppercase) && !name.contains('_');
            if !is_product && !names.contains(&name) {
                names.push(name);
            }
        }
        names
    }
}

/// A path or a name in an instruction file that was right when it was last checked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Named {
    pub file: String,
    pub line: usize,
    pub words: String,
    /// The path itself, or all files that have the name.
    pub holders: Vec<String>,
    pub is_path: bool,
}

impl Named {
    pub fn is_held(&self, root: &Path) -> bool {
        self.holders.iter().any(|holder| match self.is_path {
            true => root.join(holder).exists(),
            false => {
                is_code(holder) && read_own(root, holder).is_some_and(|text| holds_name(&text, &self.words))
            }
        })
    }

    /// It has gone from the project, and the instruction file still has it.
    pub fn is_left_behind(&self, root: &Path) -> bool {
        !self.is_held(root) && read_own(root, &self.file).is_some_and(|it| it.contains(&self.words))
    }
}
