//! Adding and removing whole blocks, so that every other keeps its heading and its parent.

use std::ops::Range;

use super::blocks::{Blocks, Kind, without_bullet};
use super::splice::{line_end, spliced, with_line_end};
use super::{managed, pattern, words_of};
use crate::model::Splice;

/// What stands below this line is soon overlooked.
const TOP_LINES: usize = 60;

/// `under` names a heading or a lead-in. One that the file lacks is added as a heading: at its end, or near the top of a long file.
/// Without one, the lines go to the last section.
pub fn add(file: &str, under: Option<&str>, lines: &str) -> String {
    let blocks = Blocks::of(file);
    let regions = managed::regions(&blocks);
    let is_free = |block: &usize| !regions.iter().any(|it| it.contains(&blocks.all[*block].words.start));
    let free: Vec<usize> = (0..blocks.all.len()).filter(is_free).collect();
    let lines = if under.is_none() { without_own_title(file, lines) } else { lines.trim() };
    let owner = match under {
        Some(name) => match named(&blocks, &free, name) {
            None if name.starts_with('#') => return append(file, &format!("{name}\n\n{lines}")),
            None => {
                return insert(file, end_of_top(&blocks, &free), "\n\n", &format!("## {name}\n\n{lines}"));
            }
            found => found,
        },
        None if lines.starts_with('#') => return append(file, lines),
        None => free.iter().copied().rfind(|block| blocks.all[*block].kind.is_heading()),
    };
    let is_child =
        |block: &usize| blocks.all[*block].parent == owner && !blocks.all[*block].kind.is_heading();
    let children: Vec<usize> = free.iter().copied().filter(is_child).collect();
    add_among(&blocks, owner, &children, lines)
}

/// Where a new section goes: before the last one that begins near the top, if that is not the whole file.
fn end_of_top(blocks: &Blocks, free: &[usize]) -> usize {
    let top = blocks.text.split_inclusive('\n').take(TOP_LINES).map(str::len).sum();
    let is_long = blocks.text.lines().count() > 2 * TOP_LINES;
    let sections = free.iter().map(|it| &blocks.all[*it]).filter(|it| is_long && it.kind == Kind::Heading(2));
    let starts: Vec<usize> = sections.map(|it| it.lines.start).skip(1).collect();
    starts.iter().rfind(|start| **start <= top).or(starts.first()).copied().unwrap_or(blocks.text.len())
}

/// Whether `add` would find what `under` names.
pub fn has(file: &str, under: &str) -> bool {
    let blocks = Blocks::of(file);
    named(&blocks, &Vec::from_iter(0..blocks.all.len()), under).is_some()
}

fn named(blocks: &Blocks, among: &[usize], name: &str) -> Option<usize> {
    let wanted = words_of(name);
    let is_it = |block: &usize| blocks.introduces(*block) && words_of(blocks.words(*block)) == wanted;
    among.iter().copied().filter(is_it).min_by_key(|block| !blocks.all[*block].kind.is_heading())
}

fn add_among(blocks: &Blocks, owner: Option<usize>, children: &[usize], lines: &str) -> String {
    let (file, new) = (blocks.text, Blocks::of(lines));
    let is_list = new.all.iter().all(|it| it.parent.is_some() || it.kind == Kind::Item);
    let bullet_of = |block: usize| {
        let bullet = pattern!(r"\A[ \t]*[-*+][ \t]+").find(&file[blocks.all[block].lines.clone()]);
        bullet.map(|it| it.as_str())
    };
    let last_item = children.iter().copied().rfind(|child| blocks.all[*child].kind == Kind::Item);
    if let Some((item, bullet)) = last_item.filter(|_| is_list).and_then(|it| Some((it, bullet_of(it)?))) {
        return insert(file, blocks.all[item].whole.end, "\n", &with_bullet(lines, bullet));
    }
    if let Some(item) = owner.filter(|owner| blocks.all[*owner].kind == Kind::Item) {
        let line = &file[blocks.all[item].lines.clone()];
        let indent = " ".repeat(line.len() - without_bullet(line).len());
        let lines = if is_list { lines.into() } else { format!("- {lines}") };
        return insert(file, blocks.all[item].whole.end, "\n", &with_bullet(&lines, &format!("{indent}- ")));
    }
    // A rule or a comment closes the section, and a lead-in would take a list after it for its own.
    let is_text = |child: &usize| !matches!(blocks.all[*child].kind, Kind::Divider | Kind::Html);
    let mut before = &children[..children.iter().rposition(is_text).map_or(0, |last| last + 1)];
    let takes_lists = |child: &usize| {
        blocks.introduces(*child)
            && blocks.owned(*child).next().is_none_or(|it| blocks.all[it].kind != Kind::Code)
    };
    if new.all.first().is_some_and(|it| it.kind == Kind::Item) {
        before = &before[..before.iter().position(takes_lists).unwrap_or(before.len())];
    }
    let body = blocks.all.first().map_or(file.len(), |first| first.lines.start);
    let start = owner.map_or(body, |owner| blocks.all[owner].lines.end);
    insert(file, before.last().map_or(start, |last| blocks.all[*last].whole.end), "\n\n", lines)
}

/// The items of `lines` with that indent and bullet, so that they go on the list that is there.
fn with_bullet(lines: &str, bullet: &str) -> String {
    let indent = &bullet[..bullet.len() - bullet.trim_start().len()];
    let adapt = |line: &str| match pattern!(r"\A[-*+] +").find(line) {
        Some(own) => format!("{bullet}{}", &line[own.end()..]),
        None if line.is_empty() => String::new(),
        None => format!("{indent}{}{line}", " ".repeat((bullet.len() - indent.len()).saturating_sub(2))),
    };
    lines.lines().map(adapt).collect::<Vec<_>>().join("\n")
}

fn append(file: &str, lines: &str) -> String {
    insert(file, file.len(), "\n\n", lines)
}

/// After the last line before `offset` that is not blank.
fn insert(file: &str, offset: usize, gap: &str, lines: &str) -> String {
    let last_letter = file[..offset].trim_end().len();
    let end = file[last_letter..].find(['\r', '\n']).map_or(file.len(), |length| last_letter + length);
    let text = match &file[end..] {
        _ if last_letter == 0 => {
            let close = if file.trim().is_empty() { "\n" } else { "\n\n" };
            return with_line_end(&format!("{lines}{close}"), line_end(file)) + file;
        }
        "" => format!("{gap}{lines}\n"),
        // Words on the next line would be read as going on with ours.
        rest if gap == "\n\n" && pattern!(r"\A\r?\n[ \t]*[^\s#]").is_match(rest) => format!("{gap}{lines}\n"),
        _ => format!("{gap}{lines}"),
    };
    spliced(file, end..end, &with_line_end(&text, line_end(file)))
}

/// Two proposals that each create a file open with the same title, which it needs only once.
fn without_own_title<'l>(file: &str, lines: &'l str) -> &'l str {
    let title = file.lines().next().filter(|line| line.starts_with("# "));
    title
        .and_then(|title| lines.strip_prefix(title))
        .filter(|rest| rest.starts_with(['\r', '\n']))
        .unwrap_or(lines)
        .trim()
}

/// Takes out a block with all that it owns. `None` if that cannot but move another block.
pub fn removal(blocks: &Blocks, block: usize) -> Option<Splice> {
    let (file, whole) = (blocks.text, blocks.all[block].whole.clone());
    let blank_above =
        pattern!(r"\n([ \t\r]*\n)\z").captures(&file[..whole.start]).map_or(0, |it| it[1].len());
    let blank_below = pattern!(r"\A[ \t\r]*\n").find(&file[whole.end..]).map_or(0, |it| it.len());
    let place = match &file[whole.end..] {
        _ if whole.start == 0 => 0..whole.end + blank_below,
        rest if blank_below > 0 || rest.is_empty() => whole.start - blank_above..whole.end,
        _ => whole.clone(),
    };
    let expected = outline(blocks, whole);
    // An empty comment is Markdown's way to part two lists.
    let fillers = ["", "\n", "<!-- -->\n"].map(|text| with_line_end(text, line_end(file)));
    let keeps_the_rest =
        |text: &String| outline(&Blocks::of(&spliced(file, place.clone(), text)), 0..0) == expected;
    fillers.into_iter().find(keeps_the_rest).map(|text| Splice { place, text })
}

/// The kind, the words and the parent's words of each block outside `except`.
fn outline<'t>(blocks: &Blocks<'t>, except: Range<usize>) -> Vec<(Kind, &'t str, Option<&'t str>)> {
    let counted = blocks.all.iter().enumerate();
    counted
        .filter(|(_, it)| it.kind != Kind::Html && !except.contains(&it.lines.start))
        .map(|(index, it)| (it.kind, blocks.words(index), it.parent.map(|parent| blocks.words(parent))))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_go_to_the_end_of_their_section() {
        let cases = [
            ("", Some("Git"), "## Git\n\n- New.\n"),
            ("# Shop", Some("Git"), "# Shop\n\n## Git\n\n- New.\n"),
            ("## Git\n- Old.\n\n## Tests\n", Some("## git"), "## Git\n- Old.\n- New.\n\n## Tests\n"),
            (
                "## Git\n\nText.\n\n---\n\n## Tests\n",
                Some("Git"),
                "## Git\n\nText.\n\n- New.\n\n---\n\n## Tests\n",
            ),
            ("## Git\r\n- Old.\r\n", Some("Git"), "## Git\r\n- Old.\r\n- New.\r\n"),
            ("```\n## Git\n```\n", Some("Git"), "```\n## Git\n```\n\n## Git\n\n- New.\n"),
            ("- Old.\n", None, "- Old.\n- New.\n"),
            ("## Git\n* Old.\n  * Sub.\n", Some("Git"), "## Git\n* Old.\n  * Sub.\n* New.\n"),
            ("## Git\nNever:\n- a\n", Some("Git"), "## Git\n\n- New.\n\nNever:\n- a\n"),
            ("## Git\n- Old.\n\n**Hooks**\n- a\n", Some("Git"), "## Git\n- Old.\n- New.\n\n**Hooks**\n- a\n"),
            ("- Never:\n  - a\n- b\n", Some("Never"), "- Never:\n  - a\n  - New.\n- b\n"),
            (
                "## Git\n\n<!-- BEGIN A -->\n## A\n<!-- END A -->\n",
                Some("Git"),
                "## Git\n\n- New.\n\n<!-- BEGIN A -->\n## A\n<!-- END A -->\n",
            ),
        ];
        for (file, heading, expected) in cases {
            assert_eq!(add(file, heading, "- New.\n"), expected);
        }
        assert_eq!(add("# Shop\n\n- Old.\n", None, "# Shop\n\n- New.\n"), "# Shop\n\n- Old.\n- New.\n");
    }

    #[test]
    fn a_removal_leaves_the_others_where_they_stand() {
        for (file, block, expected) in [
            ("- Do:\n  - a\n- Never:\n  - b\n", 2, "- Do:\n  - a\n"),
            ("# A\n\nGo:\n\n```\nb\n```\n\n# C\n", 1, "# A\n\n# C\n"),
            ("Never:\n\n- a\n\nGo.\n\n- b\n", 2, "Never:\n\n- a\n<!-- -->\n\n- b\n"),
            ("Text\n- a\n---\n", 1, "Text\n\n---\n"),
        ] {
            let Splice { place, text } = removal(&Blocks::of(file), block).unwrap();
            assert_eq!(spliced(file, place, &text), expected);
        }
    }
}
