//! Plays the part of the agent that reads a pass.

use serde_json::{Value, json};

use super::Sandbox;
use super::mcp::Mcp;

pub struct Reader(pub Mcp);

impl Reader {
    pub fn of(sandbox: &Sandbox) -> Self {
        Self(Mcp::start(sandbox.evo(&["mcp"])))
    }

    pub fn step(&mut self, step: &str) -> String {
        self.0.call("pass", json!({"step": step})).unwrap()
    }

    pub fn link(&mut self, page: &str, groups: Value) -> String {
        self.0.call("link", json!({"page": first(r#"page "(u\d+)""#, page), "groups": groups})).unwrap()
    }

    /// Reads the next page, and links its prompts that hold `words` to the rule.
    pub fn review(&mut self, words: &str, rule: &str) {
        let page = self.step("page");
        let ids = ids(&page, words);
        self.link(
            &page,
            (!ids.is_empty()).then(|| json!({"ids": ids, "repeats": rule})).into_iter().collect(),
        );
    }

    /// Reads the next page, and finds nothing in it.
    pub fn skim(&mut self) {
        let page = self.step("page");
        self.link(&page, json!([]));
    }

    /// Links the lines that hold `words` to a new candidate, and gives its id.
    pub fn find(&mut self, page: &str, words: &str, rule: &str) -> String {
        let reply = self.0.call("link", json!({"groups": [{"ids": ids(page, words), "new": rule}]})).unwrap();
        first(r"\b(r-\w+)", &reply)
    }
}

#[track_caller]
pub fn first(pattern: &str, text: &str) -> String {
    regex::Regex::new(pattern).unwrap().captures(text).unwrap_or_else(|| panic!("no {pattern} in {text}"))[1]
        .into()
}

pub fn ids(page: &str, words: &str) -> Vec<String> {
    page.lines()
        .filter(|line| line.starts_with('u') && line.contains(words))
        .map(|line| first(r"^(u\d+)", line))
        .collect()
}
