//! Sessions that keep or break one rule: install with pnpm.

use serde_json::{Value, json};

use super::Sandbox;
use super::session::fresh_id;

pub const NPM: &str = "npm install zod";
pub const PNPM: &str = "pnpm add zod";

impl Sandbox {
    /// A whole session with these commands.
    pub fn work(&self, commands: &[&str]) {
        let session = self.session(&fresh_id());
        session.start();
        session.say("Add a package");
        commands.iter().for_each(|command| session.ran(command, ""));
        session.reply("Done.");
    }

    /// Thirty sessions, so many of which begin with npm. The last keeps the rule.
    pub fn work_breaking(&self, times: usize) {
        (0..30).for_each(|index| self.work(&[if index < times { NPM } else { PNPM }]));
    }

    pub fn pnpm_rule(&self) -> Value {
        json!({"title": "Use pnpm", "evidence": [self.correct("no, use pnpm here")], "text": "Install with pnpm.",
            "breach": {"command": "npm install"}, "instead": {"command": "pnpm add"}})
    }

    #[track_caller]
    pub fn standing(&self, lesson: &str) -> Value {
        self.list("trials").into_iter().find(|it| it["lesson"].as_str().unwrap().contains(lesson)).unwrap()
    }
}

/// The verdict, then breaches and sessions without the lesson, then with it.
pub fn counts(standing: &Value) -> String {
    let side = |name: &str| format!("{}/{}", standing[name]["breached"], standing[name]["sessions"]);
    format!("{} {} {}", standing["verdict"].as_str().unwrap(), side("without"), side("with"))
}
