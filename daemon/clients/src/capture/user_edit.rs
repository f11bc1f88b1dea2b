//! What became of a file that Claude wrote.

use evo_core::model::Happening;
use evo_core::text::{one_line, pattern};
use similar::{ChangeTag, TextDiff};

use super::clean;
use crate::capture::clean_name;

const DIFF_LINES: usize = 8;
const DIFF_CHARS: usize = 700;

/// `None` if it is what a formatter or a linter does: layout, unused imports, `let` to `const`.
pub fn user_edit(path: &str, written: &str, now: &str) -> Option<Happening> {
    let ((old_imports, old_rest), (imports, rest)) = (substance(written), substance(now));
    if rest == old_rest && imports.iter().all(|word| old_imports.binary_search(word).is_ok()) {
        return None;
    }
    // Redacted whole, since a private key is known only by its first line.
    let [written, now] = [written, now].map(evo_core::privacy::redact::redact);
    let [before, after] = [&written, &now].map(|text| text.lines().map(str::trim).collect::<Vec<_>>());
    let diff =
        TextDiff::configure().timeout(std::time::Duration::from_millis(200)).diff_slices(&before, &after);
    let line = |change: similar::Change<&str>| match change.tag() {
        ChangeTag::Equal => None,
        ChangeTag::Delete => Some(format!("- {}", one_line(change.value(), 120))),
        ChangeTag::Insert => Some(format!("+ {}", one_line(change.value(), 120))),
    };
    let lines: Vec<String> = diff.iter_all_changes().filter_map(line).take(DIFF_LINES).collect();
    let percent = ((1.0 - diff.ratio()) * 100.0).round().max(1.0) as u8;
    Some(Happening::UserEdit { path: clean_name(path), percent, diff: clean(&lines.join("\n"), DIFF_CHARS) })
}

/// Words and operators in order, without spacing, quotes, brackets and separators. Imports may be in any order.
fn substance(text: &str) -> (Vec<&str>, Vec<&str>) {
    let token = pattern!(r#"\w+|[=!]==?|[^\s\w"'`,;(){}\\]"#);
    let is_import = |line: &&str| {
        ["import ", "from ", "use ", "#include"].iter().any(|word| line.trim_start().starts_with(word))
    };
    let (imports, rest): (Vec<&str>, Vec<&str>) = text.lines().partition(is_import);
    let [mut imports, rest] = [imports, rest].map(|lines| {
        lines
            .into_iter()
            .flat_map(|line| token.find_iter(line))
            .filter_map(|it| as_linted(it.as_str()))
            .collect::<Vec<_>>()
    });
    imports.sort_unstable();
    (imports, rest)
}

/// One spelling for the tokens that linters exchange, and none for those that they drop.
fn as_linted(token: &str) -> Option<&str> {
    Some(match token {
        "mut" | "f" => return None,
        "var" | "let" => "const",
        "===" => "==",
        "!==" => "!=",
        unused => unused.strip_prefix('_').unwrap_or(unused),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_formatter_changes_no_substance() {
        let written = "import b from 'b'\nimport a from 'a'\nconst f = x => g(x,1)\n";
        let formatted = "import a from \"a\";\r\nimport b from \"b\";\r\nconst f = (x) =>\r\n  g(x, 1,);\r\n";
        assert_eq!(user_edit("a.js", written, formatted), None);
    }

    #[test]
    fn an_edit_has_its_share_and_its_diff() {
        let edit =
            Happening::UserEdit { path: "a.py".into(), percent: 25, diff: "- print(x)\n+ log(x)".into() };
        assert_eq!(user_edit("a.py", "a\nb\nprint(x)\nd\n", "a\nb\nlog(x)\nd\n"), Some(edit));
    }
}
