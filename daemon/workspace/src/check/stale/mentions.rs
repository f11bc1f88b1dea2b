//! Everything in a document that may be a path. Most are not, and lints need proof before they report one.

use std::ops::Range;

use evo_core::text::pattern;

use super::tree_diagram;
use crate::instructions::document::Document;
use crate::instructions::imports;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Setting {
    Prose,
    Span,
    Shell,
    /// A link or an import, which is followed from the file's own folder.
    Link,
    /// An entry of a tree diagram that draws this project.
    Diagram,
}

#[derive(Debug)]
pub struct Mention {
    pub place: Range<usize>,
    pub setting: Setting,
    /// Without a leading `./` or `/`, and up to the first placeholder. For a diagram, from the project's root.
    pub path: String,
    /// What follows a placeholder or a glob, or the last slash.
    pub rest: String,
}

pub fn all(
    document: &Document,
    tree: &crate::tree::Tree,
    past: &crate::git::history::GitHistory,
) -> Vec<Mention> {
    let (text, outline) = (&document.text, &document.outline);
    let mut found = tree_diagram::entries(document, tree, past);
    let imports = imports::of(document).into_iter().filter(|it| {
        (it.path.ends_with(".md") || it.path.ends_with(".txt")) && !it.path.starts_with('~') && !it.is_glued
    });
    for link in outline.links.iter().cloned().chain(imports.map(|it| it.place)) {
        let length = text[link.clone()].find(['#', '?']).unwrap_or(link.len());
        found.extend(mention(text, link.start..link.start + length, Setting::Link));
    }
    let mut taken: Vec<Range<usize>> = found.iter().map(|it| it.place.clone()).collect();
    taken.sort_by_key(|place| place.start);
    // A span may be one path with spaces or Chinese in it, which the pattern below would split.
    let whole = outline
        .spans
        .iter()
        .filter(|span| !text[(*span).clone()].is_ascii() || text[(*span).clone()].contains(' '));
    found.extend(whole.filter_map(|span| mention(text, span.clone(), Setting::Span)));
    // A folder in parentheses is a route group.
    let word = pattern!(r"[A-Za-z0-9_.~$@{<\[*/:-](?:/\([\w.-]+\)|[A-Za-z0-9_.~$@{}<>\[\]*/+:%-])*");
    for word in word.find_iter(text).filter(|word| word.as_str().contains(['/', '.'])) {
        let setting = match outline.block_at(word.start()) {
            Some(block)
                if block.is_shell()
                    && !tree_diagram::is_branch(&text[document.line_around(word.start())]) =>
            {
                Setting::Shell
            }
            None if outline.span_at(word.start()).is_some() => Setting::Span,
            None if !outline.is_comment(word.start()) => Setting::Prose,
            _ => continue,
        };
        let is_taken = taken
            .get(taken.partition_point(|place| place.end <= word.start()))
            .is_some_and(|place| place.start < word.end());
        let bare = if setting == Setting::Prose {
            word.as_str().trim_start_matches(['*', '[', '@'])
        } else {
            word.as_str().trim_start_matches('@')
        };
        let start = word.end() - bare.len();
        let bare = if setting == Setting::Prose { bare.trim_end_matches(['*', ']', '.', ':']) } else { bare };
        let length = pattern!(r"::.*|:[0-9]+.*|:\z|(?-u:\b)\.\z")
            .find(bare)
            .map_or(bare.len(), |suffix| suffix.start());
        found.extend(mention(text, start..start + length, setting).filter(|_| !is_taken));
    }
    found
}

fn mention(text: &str, place: Range<usize>, setting: Setting) -> Option<Mention> {
    let written = &text[place.clone()];
    let own = ["${CLAUDE_SKILL_DIR}/", "${CLAUDE_PROJECT_DIR}/", "$CLAUDE_PROJECT_DIR/", "./", "/"];
    let bare = own.iter().find_map(|start| written.strip_prefix(start)).unwrap_or(written);
    if bare.contains([':', '\n']) || bare.starts_with(['~', '/', '-']) || bare.len() > 300 {
        return None;
    }
    // Brackets before an extension, or with more of the path after them, are as likely a route's real folder.
    let open = pattern!(r"[*<{$]|\.\.\.|\[[^/]*\]/?\z")
        .find(bare)
        .map(|open| bare[..open.start()].rfind('/').unwrap_or(0));
    let (path, rest) = bare.split_at(open.unwrap_or(bare.trim_end_matches('/').len()));
    let is_like_a_path = written.contains('/')
        || pattern!(r"\.[A-Za-z][A-Za-z0-9]*\z").is_match(path)
        || setting == Setting::Link;
    let path = if setting == Setting::Link {
        percent_encoding::percent_decode_str(path).decode_utf8_lossy().into()
    } else {
        path.to_owned()
    };
    (is_like_a_path && !path.trim_matches(['.', '/']).is_empty()).then(|| Mention {
        place,
        setting,
        path,
        rest: rest.into(),
    })
}
