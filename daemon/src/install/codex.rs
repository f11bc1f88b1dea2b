//! The plugin as Codex has it, and whether its hooks run there.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use evo_clients::codex;
use evo_clients::transcript::files;
use evo_workspace::instructions::modified;

use super::locate::InstalledHook;
use crate::engine::Scope;
use crate::ingest::{self, transcripts::first_origin};
use crate::store::sessions;

/// Codex runs a copy in `plugins/cache/MARKETPLACE/PLUGIN/VERSION`.
pub fn installed_hook() -> Option<InstalledHook> {
    let inside = |folder: PathBuf| folder.read_dir().into_iter().flatten().flatten().map(|it| it.path());
    let root = inside(codex::home()?.join("plugins/cache"))
        .flat_map(|it| inside(it.join("skill-evo")))
        .max_by_key(|it| modified(it))?;
    Some(InstalledHook { program: root.join("libexec/hook"), plugin_root: Some(root) })
}

/// Whether its hooks run, in words, or else why not. Codex keeps its trust as hashes of its own making, so this
/// goes by its latest session since the plugin changed.
pub fn health(scope: &Scope) -> Result<String> {
    let Some(hook) = installed_hook() else { return Ok("not installed".into()) };
    let config = codex::home().unwrap_or_default().join("config.toml");
    if let Some(key) = key_that_disables(&config) {
        bail!("the hooks are disabled in {}; set `{key}` to true there", config.display());
    }
    let installed = hook.plugin_root.as_deref().map(modified).unwrap_or_default();
    let latest = (codex::AGENT.log_folders)().first().and_then(|folder| files::logs(folder).next());
    let Some(log) = latest.filter(|it| modified(it) > installed) else {
        return Ok("installed; its next session asks you to trust the hooks".into());
    };
    ensure!(
        was_hooked(scope, &log)?,
        "Codex's last session ran without the hooks; start `codex`, and trust them with /hooks"
    );
    Ok("its hooks ran in its last session".into())
}

fn key_that_disables(config: &Path) -> Option<String> {
    let config: toml::Table = fs::read_to_string(config).ok()?.parse().ok()?;
    let is_off = |table: &toml::Value, key| table.get(key) == Some(&false.into());
    if config.get("features").is_some_and(|it| is_off(it, "hooks")) {
        return Some("features.hooks".into());
    }
    let mut plugins = config.get("plugins")?.as_table()?.iter();
    let (name, _) = plugins.find(|(name, it)| name.starts_with("skill-evo@") && is_off(it, "enabled"))?;
    Some(format!("plugins.\"{name}\".enabled"))
}

/// A session in which nothing may be captured counts as seen.
fn was_hooked(scope: &Scope, log: &Path) -> Result<bool> {
    let Some(origin) = first_origin(scope.engine, log, &scope.project, &codex::AGENT)? else {
        return Ok(true);
    };
    scope.store().read(|db| {
        let settings = scope.engine.config.current().config.for_project(&ingest::project_of(db, &origin)?);
        Ok(settings.paused || settings.excluded || sessions::was_hooked(db, &origin.session)?)
    })
}
