//! The knowledge base, and what keeps its index true. The index is the user's too: only entries come and go.

use std::collections::{HashMap, HashSet};

use evo_core::model::Splice;
use evo_core::text::frontmatter::Frontmatter;
use evo_core::text::markdown::Outline;
use evo_core::text::path::{folder_of, join, name_of};
use evo_core::text::{one_line, pattern};

pub const FOLDER: &str = ".claude/knowledge";
pub const INDEX: &str = ".claude/knowledge/index.md";

/// A note's path within the knowledge base. A folder's README only describes the folder.
fn note(path: &str) -> Option<&str> {
    let inside = path.strip_prefix(FOLDER)?.strip_prefix('/')?;
    (inside.contains('/') && !["README.md", "index.md"].contains(&name_of(inside))).then_some(inside)
}

pub fn is_note(path: &str) -> bool {
    note(path).is_some()
}

/// The splices that bring `index` into step with `files`, which are paths and texts, each with its note.
pub fn corrections(index: &str, files: &[(&str, &str)]) -> Vec<(String, Splice)> {
    let notes: Vec<(&str, &str)> =
        files.iter().filter_map(|(path, text)| Some((note(path)?, *text))).collect();
    let present: HashSet<&str> = notes.iter().map(|(path, _)| *path).collect();
    let mut linked = HashSet::new();
    let mut splices = Vec::new();
    for entry in pattern!(r"(?m)^[-*] [^\n\[]*\[[^\n]*?\]\(<?([^):>\n]+\.md)>?\).*\n?").captures_iter(index) {
        linked.insert(entry[1].to_owned());
        let listed = join(FOLDER, &entry[1].replace("%20", " ")).unwrap_or_default();
        if let Some(gone) = note(&listed).filter(|listed| !present.contains(listed)) {
            splices.push((gone.to_owned(), Splice { place: entry.get_match().range(), text: String::new() }));
        }
    }
    // Any mention counts, but most notes are linked, which spares a search of the index.
    let is_listed = |path: &str| {
        let encoded = path.replace(' ', "%20");
        linked.contains(&encoded) || index.contains(path) || index.contains(&encoded)
    };
    let mut section_ends = HashMap::new();
    for (path, text) in notes.into_iter().filter(|(path, _)| !is_listed(path)) {
        let folder = folder_of(path);
        let end = *section_ends.entry(folder).or_insert_with(|| section_end(index, folder));
        let gap = if index[..end].lines().next_back().is_some_and(|line| line.starts_with(['-', '*'])) {
            "\n"
        } else {
            "\n\n"
        };
        let entry = format!("{gap}- [{}]({})", title(path, text), path.replace(' ', "%20"));
        splices.push((path.into(), Splice { place: end..end, text: entry }));
    }
    splices
}

/// The end of the last line under the heading that names the folder, or else of the whole index.
fn section_end(index: &str, folder: &str) -> usize {
    let heading_pattern = pattern!(r"(?m)^#+ .*");
    let mut headings = heading_pattern
        .find_iter(index)
        .skip_while(|heading| !heading.as_str().to_lowercase().contains(folder));
    index[..headings.nth(1).map_or(index.len(), |next| next.start())].trim_end().len()
}

fn title(path: &str, text: &str) -> String {
    let heading = Outline::of(text)
        .headings
        .first()
        .map(|(_, place)| text[place.clone()].trim_start_matches('#').into());
    let title = heading
        .or_else(|| Frontmatter::of(text)?.get("title"))
        .unwrap_or(name_of(path).trim_end_matches(".md").into());
    one_line(&title, 100).replace(['[', ']', '!'], "")
}
