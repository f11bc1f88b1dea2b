//! Session logs, written where and as the client writes them.

use std::path::Path;

use serde_json::{Value, json};

use super::{Sandbox, fresh_id};

impl Sandbox {
    /// Each of `lines` is a prompt, or fields to lay over those of a prompt's line.
    pub fn log_session(&self, folder: &Path, days_ago: i64, lines: &[Value]) {
        let (session, began) =
            (fresh_id(), jiff::Timestamp::now() - jiff::SignedDuration::from_hours(24 * days_ago));
        let mut text = String::new();
        for (minute, given) in (0..).zip(lines) {
            let mut line = json!({"type": "user", "sessionId": session, "cwd": folder, "uuid": fresh_id(), "entrypoint": "cli",
                "timestamp": began + jiff::SignedDuration::from_mins(minute), "message": {"content": given}});
            line.as_object_mut().unwrap().extend(given.as_object().cloned().unwrap_or_default());
            text += &format!("{line}\n");
        }
        let name = folder.to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        self.write(self.home.join(format!(".claude/projects/{name}/{session}.jsonl")), text);
    }
}
