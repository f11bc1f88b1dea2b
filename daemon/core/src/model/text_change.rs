//! What the record keeps of an edit's old and new text: enough to tell one that changes nothing of the code.

use serde::{Deserialize, Serialize};

use crate::text::{digest, pattern};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TextChange {
    /// Only comments or blank space.
    Cosmetic,
    /// The new text's hash less the old one's, so that an edit and its revert add up to nothing.
    Step(i32),
}

impl TextChange {
    pub fn of(path: &str, old: &str, new: &str) -> Self {
        let hash = |text| {
            i32::from_le_bytes(std::array::from_fn({
                let whole = digest(&[text]);
                move |index| whole[index]
            }))
        };
        if code_in(path, old).eq(code_in(path, new)) {
            Self::Cosmetic
        } else {
            Self::Step(hash(new).wrapping_sub(hash(old)))
        }
    }

    pub fn reverts(self, other: Self) -> bool {
        matches!((self, other), (Self::Step(a), Self::Step(b)) if a.wrapping_add(b) == 0)
    }
}

/// The lines that are neither blank nor comments. Their indent counts only where comments begin with `#`.
fn code_in<'t>(path: &str, text: &'t str) -> impl Iterator<Item = &'t str> {
    let (comment, has_layout) = match path.rsplit('.').next().unwrap_or_default() {
        "py" | "sh" | "bash" | "rb" | "yml" | "yaml" | "toml" | "ex" | "exs" | "tf" | "r" | "pl" => {
            (Some(pattern!(r#"\A\s*#.*|\s+# [^"']*\z"#)), true)
        }
        "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "go" | "rs" | "c" | "h" | "cc" | "cpp" | "cs"
        | "java" | "kt" | "swift" | "php" | "scala" | "dart" | "vue" | "svelte" | "proto" | "scss" => {
            (Some(pattern!(r#"\A\s*(?://.*|\{?/\*[^/]*/?\}?|\*/|\* .*|\*)\z|\s+// [^"'`]*\z"#)), false)
        }
        "sql" | "lua" | "hs" => (Some(pattern!(r"\A\s*--.*")), false),
        _ => (None, true),
    };
    let code = move |line: &'t str| {
        let line =
            comment.as_ref().and_then(|it| it.find(line)).map_or(line, |it| &line[..it.start()]).trim_end();
        if has_layout { line } else { line.trim_start() }
    };
    text.lines().map(code).filter(|line| !line.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_and_blank_space_are_no_change_of_the_code() {
        for (path, old, new, is_cosmetic) in [
            ("a.go", "x := 1", "// One.\n\tx := 1 // here\n", true),
            ("a.ts", "/**\n * Old.\n */\nf()", "f()", true),
            ("a.go", "f()", "// f()", false),
            ("a.ts", "f('a // b')", "f('a // c')", false),
            ("a.py", "f()", "    f()", false),
            ("a.md", "# Old", "# New", false),
        ] {
            assert_eq!(TextChange::of(path, old, new) == TextChange::Cosmetic, is_cosmetic, "{new}");
        }
        assert!(TextChange::of("a.go", "a", "b").reverts(TextChange::of("a.go", "b", "a")));
    }
}
