//! Adding lines at the end of a Markdown section.

use super::markdown::Outline;
use super::splice::{line_end, with_line_end};
use super::{pattern, words_of};

/// A heading that the file lacks is added at its end. Without `heading`, the lines go there themselves.
pub fn add(file: &str, heading: Option<&str>, lines: &str) -> String {
    let section = heading.and_then(|heading| section_end(file, heading));
    let end = file[..section.unwrap_or(file.len())].trim_end().len();
    let lines = match heading.filter(|_| section.is_none()) {
        Some(heading) if heading.starts_with('#') => format!("{heading}\n\n{}", lines.trim()),
        Some(heading) => format!("## {heading}\n\n{}", lines.trim()),
        None => without_own_title(file, lines).into(),
    };
    let is_item = |line: &str| pattern!(r"\A\s*(?:[-*+]|[0-9]+[.)]) ").is_match(line);
    let goes_on_a_list = is_item(&lines)
        && file[..end].lines().last().is_some_and(|last| is_item(last) || last.starts_with("  "));
    let gap = match end {
        0 => "",
        _ if goes_on_a_list => "\n",
        _ => "\n\n",
    };
    let close = if end == file.len() || end == 0 { "\n" } else { "" };
    [&file[..end], &with_line_end(&format!("{gap}{lines}{close}"), line_end(file)), &file[end..]].concat()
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

/// Before the next heading of any level, and before a rule that closes the section.
fn section_end(file: &str, heading: &str) -> Option<usize> {
    let headings = Outline::of(file).headings;
    let wanted = words_of(heading);
    let own = headings.iter().position(|(_, place)| words_of(&file[place.clone()]) == wanted)?;
    let next = headings.get(own + 1).map_or(file.len(), |(_, place)| place.start);
    let closing = pattern!(r"\n\r?\n(?:-{3,}|\*{3,})\s*\z").find(&file[..next]);
    Some(closing.map_or(next, |rule| rule.start()))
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
        ];
        for (file, heading, expected) in cases {
            assert_eq!(add(file, heading, "- New.\n"), expected);
        }
        assert_eq!(add("# Shop\n\n- Old.\n", None, "# Shop\n\n- New.\n"), "# Shop\n\n- Old.\n- New.\n");
    }
}
