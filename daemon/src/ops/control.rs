//! Choosing what is captured, and snoozing offers. And the doctor's probe.

use std::{fs, io};

use anyhow::{Context, Result};
use evo_core::model::Time;
use evo_core::offers::backoff::OfferKind;
use evo_workspace::clock;
use evo_workspace::edit::checkout::write_atomically;
use evo_workspace::project::resolved;
use serde::{Deserialize, Serialize};

use super::{Operation, Scope};
use crate::config;
use crate::store::{forget, sessions, voices};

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
        super::catch_up::run_or_log(scope.engine);
        Ok(())
    }
}

#[derive(Serialize, Deserialize)]
pub struct Snooze {
    pub days: u32,
}

impl Operation for Snooze {
    const NAME: &str = "snooze";
    type Output = Time;

    fn run(self, scope: &Scope) -> Result<Time> {
        let until = clock::now().plus_days(self.days);
        scope.store().write(|db| {
            let project = sessions::ensure_project(db, &scope.project.identity)?;
            let snooze = |voice| voices::update(db, project, voice, |quiet| quiet.snooze(until));
            OfferKind::SEEN.into_iter().try_for_each(snooze)
        })?;
        Ok(until)
    }
}

/// Whether an event of this made-up session was stored. It is removed again, with its project.
#[derive(Serialize, Deserialize)]
pub struct TakeProbe {
    pub session: String,
}

impl Operation for TakeProbe {
    const NAME: &str = "take-probe";
    type Output = bool;

    fn run(self, scope: &Scope) -> Result<bool> {
        scope.store().write(|db| {
            let Some(session) = sessions::find(db, &self.session)? else { return Ok(false) };
            let arrived = forget::session(db, &self.session)?.events > 0;
            sessions::drop_if_unused(db, session.project_id)?;
            Ok(arrived)
        })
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
