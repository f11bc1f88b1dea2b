//! The lines that were parsed lately. Signals, occasions and runs each read a session's commands, and again as it grows.

use std::collections::BTreeMap;
use std::sync::Mutex;

use super::{SimpleCommand, run};

const LINES: usize = 1_000;
/// Stored lines are shorter.
const LINE_BYTES: usize = 600;

static RECENT: Mutex<BTreeMap<String, Vec<SimpleCommand>>> = Mutex::new(BTreeMap::new());

pub fn simple_commands(line: &str) -> Vec<SimpleCommand> {
    if let Some(known) = RECENT.lock().ok().and_then(|recent| recent.get(line).cloned()) {
        return known;
    }
    let commands = run::follow(line);
    if let Some(mut recent) = RECENT.lock().ok().filter(|_| line.len() <= LINE_BYTES) {
        if recent.len() >= LINES {
            recent.clear();
        }
        recent.insert(line.into(), commands.clone());
    }
    commands
}

pub fn clear() {
    if let Ok(mut recent) = RECENT.lock() {
        recent.clear();
    }
}
