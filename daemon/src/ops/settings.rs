//! Changing `config.toml` from a command.

use std::{fs, io};

use anyhow::{Context, Result};
use evo_workspace::edit::checkout::write_atomically;
use evo_workspace::project::resolved;
use serde::{Deserialize, Serialize};

use super::Operation;
use crate::config;
use crate::engine::Scope;

#[derive(Serialize, Deserialize)]
pub struct Pause {
    pub paused: bool,
    pub this_project_only: bool,
}

impl Operation for Pause {
    const NAME: &str = "pause";
    /// Whether this project is captured afterwards.
    type Output = bool;

    fn run(self, scope: &Scope) -> Result<bool> {
        let folder = self.this_project_only.then(|| scope.project.main_folder());
        edit_config(scope, |text| config::set_paused(text, folder, self.paused))?;
        let settings = scope.settings();
        Ok(!(settings.paused || settings.excluded))
    }
}

fn edit_config(scope: &Scope, edit: impl FnOnce(&str) -> Result<String>) -> Result<()> {
    let path = resolved(&config::path(&scope.engine.home));
    let text = match fs::read_to_string(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
        read => read.with_context(|| format!("cannot read {}", path.display()))?,
    };
    write_atomically(&path, edit(&text)?.as_bytes(), 0o600)
        .with_context(|| format!("cannot write {}", path.display()))
}

#[derive(Serialize, Deserialize)]
pub struct Follow {
    pub openclaw: std::path::PathBuf,
}

impl Operation for Follow {
    const NAME: &str = "follow";
    type Output = ();

    fn run(self, scope: &Scope) -> Result<()> {
        edit_config(scope, |text| config::set_followed(text, &self.openclaw))?;
        crate::jobs::catch_up::run_or_log(scope.engine);
        Ok(())
    }
}

#[derive(Serialize, Deserialize)]
pub struct SetSkillCheck(pub config::SkillCheck);

impl Operation for SetSkillCheck {
    const NAME: &str = "set-skill-check";
    type Output = ();

    fn run(self, scope: &Scope) -> Result<()> {
        edit_config(scope, |text| config::set_skill_check(text, self.0))
    }
}

#[derive(Serialize, Deserialize)]
pub struct SetAutoread(pub bool);

impl Operation for SetAutoread {
    const NAME: &str = "set-autoread";
    type Output = ();

    fn run(self, scope: &Scope) -> Result<()> {
        edit_config(scope, |text| config::set_autoread(text, self.0))
    }
}
