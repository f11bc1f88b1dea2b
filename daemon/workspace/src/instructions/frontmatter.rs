//! Whether the client can read a file's frontmatter. Where it cannot, it drops all of it without a word.

use std::collections::BTreeMap;

use evo_core::text::frontmatter::Frontmatter;
use evo_core::text::pattern;
use evo_core::text::yaml::{self, Malformed};
use serde::de::IgnoredAny;

/// The frontmatter, if there is one that the client reads.
pub fn as_read(file: &str) -> Option<Frontmatter<'_>> {
    Frontmatter::of(file).filter(|_| fault(file).is_none())
}

pub fn fault(file: &str) -> Option<Malformed> {
    let frontmatter = Frontmatter::of(file)?;
    if !file.starts_with("---") {
        // Without a key, it is text between two rules.
        let reason = "it must begin on the first line; take out what stands before `---`".into();
        return (!frontmatter.entries().is_empty()).then_some(Malformed { line: 1, reason });
    }
    let parse = |text: &str| yaml::parse_frontmatter::<Option<BTreeMap<String, IgnoredAny>>>(text).map(drop);
    let error = parse(frontmatter.text()).or_else(|_| parse(&mended(frontmatter.text()))).err()?;
    let reason = match frontmatter.text().contains(":\u{a0}") {
        true => "a no-break space follows a colon; type a plain one".into(),
        false => format!("{}; close each quote, and indent each line that continues a value", error.reason),
    };
    Some(Malformed { line: error.line + 1, reason })
}

/// The client's second try: it quotes each value that holds one of YAML's signs, and indents with spaces.
fn mended(yaml: &str) -> String {
    let quoted = pattern!(r"(?mR)^([A-Za-z_-]+): +(.+)$").replace_all(yaml, |entry: &regex::Captures| {
        let value = &entry[2];
        let is_left = pattern!(r#"\A(?:".*"|'.*'|[|>][-+]?)\s*\z"#).is_match(value)
            || !pattern!(r"[{}\[\]*&#!|>%@`]|: ").is_match(value);
        if is_left { entry[0].into() } else { format!("{}: {}", &entry[1], serde_json::Value::from(value)) }
    });
    quoted.replace("\n\t", "\n  ")
}
