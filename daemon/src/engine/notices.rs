//! Faults that happened once. `status` shows one until a session has opened with it.

use std::fs;
use std::path::PathBuf;

use skill_evo_hook::home::Home;

use super::Engine;

fn path(home: &Home) -> PathBuf {
    home.root().join("notices")
}

pub fn leave(home: &Home, notice: &str) {
    tracing::warn!("{notice}");
    let earlier = fs::read_to_string(path(home)).unwrap_or_default();
    let latest: Vec<&str> = [notice].into_iter().chain(earlier.lines().take(2)).collect();
    let _ = fs::write(path(home), latest.join("\n"));
}

/// What a session should open with, if anything is wrong.
pub fn take(engine: &Engine) -> Option<String> {
    let left =
        fs::read_to_string(path(&engine.home)).ok().filter(|_| fs::remove_file(path(&engine.home)).is_ok());
    left.map(|text| text.replace('\n', "; ")).or(engine.config.current().problem)
}

pub fn waiting(home: &Home) -> Vec<String> {
    fs::read_to_string(path(home)).unwrap_or_default().lines().map(Into::into).collect()
}
