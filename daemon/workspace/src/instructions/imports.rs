//! The `@path` imports in a memory file or a rule, as the client reads them.

use std::ops::Range;

use evo_core::instructions::Role;
use evo_core::text::pattern;

use super::document::Document;

pub struct Import {
    /// Of the path, after the `@`.
    pub place: Range<usize>,
    pub path: String,
    /// A bracket, a quote or other punctuation touches it, so the client does not take it for an import.
    pub is_glued: bool,
}

pub fn of(document: &Document) -> Vec<Import> {
    if !matches!(document.role, Role::Memory | Role::Rule) {
        return Vec::new();
    }
    let mention = pattern!(concat!(
        r#"(?:\A|[\s*_\[|]|([("':：（]))@((?:\\ |[\w./~+-])*?\.(?:mdx?|txt)(?-u:\b)|(?:\\ |[\w./~+-])*\w)"#,
        r"([^\s#|`*\]]*)",
    ));
    let import = |found: regex::Captures| {
        let written = found.get(2).filter(|it| document.outline.is_prose(it.start()))?;
        // The client takes all up to the next space, and drops only these from its end.
        let rest = found[3].trim_end_matches(['.', ',', ':', ';', ')', '!', '?', '_']);
        let is_glued = found.get(1).is_some() || !rest.is_empty();
        Some(Import { place: written.range(), path: written.as_str().replace("\\ ", " "), is_glued })
    };
    mention.captures_iter(&document.text).filter_map(import).collect()
}
