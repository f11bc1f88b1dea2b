//! A made-up session, sent to the demo's daemon as hooks with their dates.

use std::time::Duration;

use anyhow::{Result, anyhow};
use evo_workspace::clock;
use serde_json::{Value, json};
use skill_evo_hook::frame::Frame;
use skill_evo_hook::wire::Tag;

use crate::ops::client::{self, Client};

pub struct Session<'a> {
    client: &'a Client,
    pub name: String,
    clock: i64,
    /// Everything that hooks have told Claude.
    pub told: String,
    pub last_answer: Value,
}

impl<'a> Session<'a> {
    pub fn new(client: &'a Client, name: &str, clock: i64) -> Self {
        Self { client, name: name.into(), clock, told: String::new(), last_answer: Value::Null }
    }

    pub fn says(&mut self, prompt: &str) -> Result<()> {
        self.send("UserPromptSubmit", json!({"prompt": prompt}))
    }

    pub fn uses(&mut self, tool: &str, input: Value) -> Result<()> {
        self.send("PostToolUse", json!({"tool_name": tool, "tool_input": input, "tool_response": {}}))
    }

    pub fn reads(&mut self, path: &str) -> Result<()> {
        self.uses("Read", json!({"file_path": self.client.folder.join(path)}))
    }

    pub fn edits(&mut self, path: &str) -> Result<()> {
        self.uses("Edit", json!({"file_path": self.client.folder.join(path), "new_string": "render()"}))
    }

    /// Runs the commands, and ends the turn.
    pub fn runs(&mut self, commands: &[&str]) -> Result<()> {
        commands.iter().try_for_each(|command| self.uses("Bash", json!({"command": command})))?;
        self.send("Stop", json!({"last_assistant_message": "Done."}))
    }

    pub fn send(&mut self, event: &str, mut payload: Value) -> Result<()> {
        (payload["hook_event_name"], payload["session_id"]) = (event.into(), self.name.as_str().into());
        // Today's sessions keep to the real clock, by which their trial began.
        self.clock += if clock::now().0 - self.clock > 3_600_000 {
            1_000
        } else {
            (clock::now().0 - self.clock).max(1)
        };
        let frame = Frame {
            clock: Some(self.clock),
            project_dir: Some(self.client.folder.clone()),
            attended: Some(true),
            ..Frame::new(payload.to_string().into())
        };
        let answer =
            client::send(&self.client.home, Tag::Hook, &frame.encode(), Duration::from_secs(30))?.outcome;
        self.last_answer =
            serde_json::from_slice(&answer.map_err(|refusal| anyhow!(refusal))?).unwrap_or_default();
        self.told += &self.last_answer.to_string();
        Ok(())
    }
}
