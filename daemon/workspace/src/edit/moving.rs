//! Moving a section out of a file, word for word.

use anyhow::{Context, Result, ensure};
use evo_core::instructions::{Role, role_of};
use evo_core::model::Edit;
use evo_core::text::blocks::Blocks;
use evo_core::text::path::{folder_of, join};
use evo_core::text::{managed, pattern, words_of};

use crate::instructions::document::Document;
use crate::instructions::imports;

/// The plain edits that move a section of `file`, which is at `path`.
pub fn edits(file: &str, path: &str, section: &str, to: &str, paths: &[String]) -> Result<[Edit; 2]> {
    let blocks = Blocks::of(file);
    let is_it =
        |it: &usize| blocks.all[*it].kind.is_heading() && words_of(blocks.words(*it)) == words_of(section);
    let heading = &blocks.all
        [(0..blocks.all.len()).find(is_it).with_context(|| format!("it has no heading \"{section}\""))?];
    let is_rules_file = role_of(to) == Some(Role::Rule);
    ensure!(
        is_rules_file != paths.is_empty(),
        "a file in .claude/rules needs `paths` to load less often, and no other takes them"
    );

    // The mark with which another tool's block begins stays with that block.
    let marks =
        managed::regions(&blocks).into_iter().map(|it| it.start).filter(|it| heading.whole.contains(it));
    let end = marks.min().unwrap_or(heading.whole.end);
    let old =
        pattern!(r"(?s)\A.*\S[^\n]*\n?").find(&file[heading.whole.start..end]).map_or("", |it| it.as_str());
    let moved = with_links_from(old, folder_of(path), folder_of(to));
    let frontmatter = if is_rules_file {
        format!("---\npaths: {}\n---\n\n", serde_json::to_string(paths)?)
    } else {
        String::new()
    };
    let (old, new) = match is_rules_file {
        // The client loads it when it is needed, so nothing has to point there.
        true => (
            &file[heading.whole.start..file.len() - file[end..].trim_start_matches(['\r', '\n']).len()],
            String::new(),
        ),
        false => (old, format!("{}\n\nSee `{to}`.\n", file[heading.lines.clone()].trim_end())),
    };
    Ok([
        Edit::Replace { path: path.into(), old: old.into(), new },
        Edit::Create { path: to.into(), text: format!("{frontmatter}{}\n", moved.trim_end()) },
    ])
}

/// Links and imports lead from their own file's folder.
fn with_links_from(text: &str, old_folder: &str, new_folder: &str) -> String {
    let document = Document::of_text("CLAUDE.md", Role::Memory, text);
    let imported =
        imports::of(&document).into_iter().filter(|it| it.path.contains(['.', '/'])).map(|it| it.place);
    let mut places: Vec<_> = document.outline.links.iter().cloned().chain(imported).collect();
    places.sort_by_key(|place| std::cmp::Reverse(place.start));
    places.dedup();
    let up = "../".repeat(new_folder.split('/').filter(|part| !part.is_empty()).count());
    let mut moved = text.to_owned();
    for place in places.into_iter().filter(|it| !pattern!(r"\A(?:[#/~]|\w+:)").is_match(&text[it.clone()])) {
        if let Some(target) = join(old_folder, &text[place.clone()]) {
            moved.replace_range(place, &format!("{up}{target}"));
        }
    }
    moved
}
