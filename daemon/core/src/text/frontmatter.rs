//! The block between `---` lines at the top of a Markdown file.
//!
//! Many real ones are not strict YAML, and the client loads them all the same, so entries are read
//! line by line. They carry their place, because frontmatter is edited by splicing, never rewritten.

use std::ops::Range;

use super::pattern;
use super::yaml;

pub struct Frontmatter<'a> {
    file: &'a str,
    /// The text between the two fences.
    inner: Range<usize>,
}

/// A top-level key, with the lines that belong to it.
pub struct Entry<'a> {
    pub key: &'a str,
    /// From after the colon to the next key.
    pub raw: &'a str,
}

impl<'a> Frontmatter<'a> {
    pub fn of(file: &'a str) -> Option<Self> {
        let found = pattern!(r"(?s)\A\s*---[ \t]*\r?\n(.*?)(?mR:^---[ \t]*$)").captures(file)?;
        Some(Self { file, inner: found.get(1)?.range() })
    }

    pub fn text(&self) -> &'a str {
        &self.file[self.inner.clone()]
    }

    /// All that follows the closing fence.
    pub fn body(&self) -> &'a str {
        self.file[self.inner.end..].split_once('\n').map_or("", |(_, body)| body)
    }

    pub fn entries(&self) -> Vec<Entry<'a>> {
        let text = self.text();
        let keys: Vec<_> = pattern!(r#"(?m)^["']?([\w-]+)["']?[ \t]*:"#).captures_iter(text).collect();
        let ends = keys.iter().skip(1).map(|next| next.get_match().start()).chain([text.len()]);
        (keys.iter().zip(ends))
            .filter_map(|(key, end)| {
                Some(Entry { key: key.get(1)?.as_str(), raw: &text[key.get_match().end()..end] })
            })
            .collect()
    }

    /// A top-level value as one line of text. `None` if it is absent or empty.
    pub fn get(&self, key: &str) -> Option<String> {
        let raw = self.entries().into_iter().find(|entry| entry.key == key)?.raw.trim();
        let unfolded = pattern!(r"\A[|>][-+]?[ \t]*\r?\n").replace(raw, "");
        let quoted =
            raw.starts_with(['"', '\'']).then(|| yaml::parse_frontmatter::<String>(raw).ok()).flatten();
        let value = quoted.as_deref().unwrap_or(&unfolded).split_whitespace().collect::<Vec<_>>().join(" ");
        (!value.is_empty()).then_some(value)
    }

    /// A top-level value that is a list, or one text with commas.
    pub fn list(&self, key: &str) -> Vec<String> {
        let Some(entry) = self.entries().into_iter().find(|entry| entry.key == key) else {
            return Vec::new();
        };
        let item_pattern = pattern!(r#"(?:\{[^}]*\}|[^\s,\[\]"'])+"#);
        let items = item_pattern.find_iter(entry.raw);
        items.map(|item| item.as_str().to_owned()).filter(|item| item != "-").collect()
    }

    /// The place in the file of the three numbers after `version:`, at the top or under `metadata:`.
    pub fn version(&self) -> Option<Range<usize>> {
        let version = pattern!(r#"(?mR)^[ \t]*version:[ \t]*["']?v?(\d+\.\d+\.\d+)["']?[ \t]*(?:#.*)?$"#);
        let found = version.captures(self.text())?.get(1)?;
        Some(self.inner.start + found.start()..self.inner.start + found.end())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn loose_yaml_saved_on_windows_is_read() {
        let file = "---\r\ndescription: Use when: x\r\nmetadata:\r\n  version: \"1.2.9\"\r\n---\r\nBody";
        let frontmatter = Frontmatter::of(file).unwrap();
        let keys: Vec<_> = frontmatter.entries().iter().map(|entry| entry.key).collect();
        assert_eq!(keys, ["description", "metadata"]);
        assert_eq!(&file[frontmatter.version().unwrap()], "1.2.9");
    }

    #[test]
    fn a_rule_further_down_is_no_frontmatter() {
        assert!(Frontmatter::of("# Title\n---\nversion: 1.0.0\n---\n").is_none());
    }
}
