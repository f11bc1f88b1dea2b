//! One small change, for tests that are about what happens around it.

use serde_json::json;

use super::Sandbox;

pub const MEMORY: &str = "# Shop\n\n- Prices are in cents.\n";
pub const RULE: &str = "Install with pnpm.";

impl Sandbox {
    /// With a repository whose branch `main` has a CLAUDE.md.
    pub fn with_repository() -> Self {
        let sandbox = Self::new();
        sandbox.write("CLAUDE.md", MEMORY);
        sandbox.git(&["init", "-b", "main"]);
        sandbox.commit("Start");
        sandbox
    }

    /// Proposes `RULE` for that file, and gives the id.
    pub fn propose_rule(&self, path: &str) -> String {
        let edits = json!([{"path": path, "under": "Shop", "new": format!("- {RULE}")}]);
        self.propose("Use pnpm", &self.correct("no, use pnpm here"), edits)
    }

    pub fn accept_rule(&self, path: &str) -> String {
        let id = self.propose_rule(path);
        self.cli(&["accept", &id, "--yes"]).ok();
        id
    }

    /// Proposes these lines for CLAUDE.md.
    pub fn propose_under(&self, under: &str, lines: &str) -> String {
        let edits = json!([{"path": "CLAUDE.md", "under": under, "new": lines}]);
        self.propose(lines, &self.correct(&format!("no, use {} here", super::session::fresh_id())), edits)
    }

    /// Sends a form on the page of the rule with these words, and accepts what it proposes.
    #[track_caller]
    pub fn revise(&self, words: &str, fields: &[(&str, &str)]) -> String {
        let page = self.web().submit(&format!("revise/{}", self.rule(words)["id"].as_str().unwrap()), fields);
        super::assert_has(&page, "Yes, apply it");
        let id = self.list("inbox").last().unwrap()["id"].as_str().unwrap().to_owned();
        self.cli(&["accept", &id, "--yes"]).ok()
    }

    /// A second worktree, on a branch of that name.
    pub fn add_worktree(&self, name: &str) -> std::path::PathBuf {
        let folder = self.root.join(name);
        self.git(&["worktree", "add", "-b", name, folder.to_str().unwrap()]);
        folder
    }
}
