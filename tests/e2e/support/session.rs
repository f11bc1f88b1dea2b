//! One conversation, sent through the real shim in the client's own payload shapes.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::{Value, json};

use super::{Sandbox, finish};

pub struct Session<'a> {
    sandbox: &'a Sandbox,
    id: String,
    /// Where the client started.
    pub folder: PathBuf,
    pub program: PathBuf,
    pub attended: bool,
}

pub fn fresh_id() -> String {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    format!("id-{}", NEXT.fetch_add(1, Ordering::Relaxed))
}

impl<'a> Session<'a> {
    pub fn new(sandbox: &'a Sandbox, id: &str) -> Self {
        let (folder, program) = (sandbox.project.clone(), sandbox.programs.join("skill-evo-hook"));
        Self { sandbox, id: id.into(), folder, program, attended: true }
    }

    pub fn at(self, folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), ..self }
    }

    pub fn through(self, program: impl Into<PathBuf>) -> Self {
        Self { program: program.into(), ..self }
    }

    pub fn unattended(self) -> Self {
        Self { attended: false, ..self }
    }

    #[track_caller]
    pub fn send(&self, event: &str, mut payload: Value) -> Value {
        payload["hook_event_name"] = event.into();
        payload["session_id"] = self.id.as_str().into();
        if payload["cwd"].is_null() {
            payload["cwd"] = json!(self.folder);
        }
        let mut hook = self.sandbox.command(&self.program);
        hook.env("CLAUDE_PROJECT_DIR", &self.folder);
        hook.env("CLAUDE_CODE_SESSION_ATTENDED", if self.attended { "1" } else { "0" });
        finish(&mut hook, format!("{payload}\n")).answer()
    }

    #[track_caller]
    pub fn start(&self) -> Value {
        self.send("SessionStart", json!({"source": "startup"}))
    }

    #[track_caller]
    pub fn say(&self, prompt: &str) -> Value {
        self.send("UserPromptSubmit", json!({"prompt": prompt, "prompt_id": fresh_id()}))
    }

    pub fn reply(&self, text: &str) {
        self.send("Stop", json!({"last_assistant_message": text, "prompt_id": fresh_id()}));
    }

    pub fn used(&self, tool: &str, input: Value, response: Value) {
        let call = json!({"tool_name": tool, "tool_input": input, "tool_response": response, "tool_use_id": fresh_id()});
        self.send("PostToolUse", call);
    }

    pub fn ran(&self, command: &str, output: &str) {
        self.used("Bash", json!({"command": command}), json!({"stdout": output, "stderr": ""}));
    }

    pub fn failed(&self, command: &str, output: &str) {
        let error = format!("Exit code 1\n{output}");
        let call = json!({"tool_name": "Bash", "tool_input": {"command": command}, "error": error, "tool_use_id": fresh_id()});
        self.send("PostToolUseFailure", call);
    }

    pub fn edited(&self, path: &str, old: &str, new: &str) {
        let input = json!({"file_path": self.folder.join(path), "old_string": old, "new_string": new});
        self.used("Edit", input, json!({}));
    }

    /// The user says no to a command that was announced.
    pub fn turned_down(&self, input: Value, tool_use_id: &str) {
        let response = "The user doesn't want to proceed with this tool use.";
        let call = json!({"tool_name": "Bash", "tool_input": input, "tool_use_id": tool_use_id, "tool_response": response});
        self.send("PostToolBatch", json!({"tool_calls": [call]}));
    }

    /// Announces a command and runs it unless it is denied. If asked, the user says yes. Returns the decision.
    pub fn attempt(&self, command: &str) -> String {
        let (input, id) = (json!({"command": command}), fresh_id());
        let (decision, _) = self.announce("Bash", input.clone(), &id);
        if decision != "deny" {
            self.send(
                "PostToolUse",
                json!({"tool_name": "Bash", "tool_input": input, "tool_response": {}, "tool_use_id": id}),
            );
        }
        decision
    }

    /// The decision and its reason.
    pub fn announce(&self, tool: &str, input: Value, tool_use_id: &str) -> (String, String) {
        let call = json!({"tool_name": tool, "tool_input": input, "tool_use_id": tool_use_id, "permission_mode": "default"});
        let answer = self.send("PreToolUse", call);
        let field = |name: &str| answer["hookSpecificOutput"][name].as_str().unwrap_or_default().to_owned();
        (field("permissionDecision"), field("permissionDecisionReason"))
    }
}
