//! Lessons as a user writes them, and as a session receives them.

use serde_json::{Value, json};

use super::{Sandbox, Session, eventually, finish};

pub const LESSONS: &str = ".claude/evolution/lessons";

/// What a hook's answer gives to Claude.
pub fn told(answer: Value) -> String {
    answer["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default().into()
}

impl Sandbox {
    pub fn lessons(&self) -> Vec<Value> {
        serde_json::from_value(self.json(&["lessons"])["lessons"].take()).unwrap()
    }

    /// Writes the file, and waits until the daemon has seen it.
    pub fn teach(&self, name: &str, keys: &str, text: &str) {
        super::next_tick();
        self.write(format!("{LESSONS}/{name}.md"), format!("---\n{keys}\n---\n{text}\n"));
        eventually(name, || self.lessons().iter().any(|lesson| lesson["text"] == text));
    }

    /// A lesson that denies, accepted by the user.
    pub fn guard(&self, name: &str, keys: &str) {
        self.teach(name, &format!("{keys}\nenforce: deny"), &format!("The rule about {name}."));
        self.cli(&["accept", "--yes", &self.proposed(&format!(" {name} deny"))]).ok();
    }

    pub fn draft(&self, draft: Value) -> super::Ran {
        finish(&mut self.evo(&["propose", "--json"]), draft.to_string())
    }

    #[track_caller]
    pub fn accept_draft(&self, draft: Value) {
        self.cli(&["accept", "--yes", self.draft(draft).answer()["id"].as_str().unwrap()]).ok();
    }

    /// Waits for a proposal with these words in its title, and gives its id.
    #[track_caller]
    pub fn proposed(&self, title: &str) -> String {
        let find = || self.list("inbox").into_iter().find(|it| it["title"].as_str().unwrap().contains(title));
        eventually(title, || find().is_some());
        find().unwrap()["id"].as_str().unwrap().into()
    }
}

impl Session<'_> {
    pub fn about_to(&self, tool: &str, input: Value) -> Value {
        let id = super::session::fresh_id();
        self.send("PreToolUse", json!({"tool_name": tool, "tool_input": input, "tool_use_id": id}))
    }

    /// The hook's decision, or "" if it lets the command pass.
    pub fn decision_on(&self, command: &str) -> String {
        let answer = self.about_to("Bash", json!({"command": command}));
        answer["hookSpecificOutput"]["permissionDecision"].as_str().unwrap_or_default().into()
    }
}
