//! The hook that the client would run, however skill-evo was installed.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use evo_workspace::instructions::settings::ClientSettings;
use evo_workspace::project::Project;
use serde_json::Value;

use super::settings::Settings;

pub struct InstalledHook {
    pub program: PathBuf,
    pub plugin_root: Option<PathBuf>,
}

impl InstalledHook {
    /// Absent without a marketplace, where the hook runs this program's sibling.
    pub fn plugin_version(&self) -> Option<String> {
        let manifest = fs::read(self.plugin_root.as_ref()?.join(".claude-plugin/plugin.json")).ok()?;
        Some(serde_json::from_slice::<Value>(&manifest).ok()?["version"].as_str()?.into())
    }
}

/// The plugin's full name, and the folder of its installed copy.
pub fn marketplace_plugin(client: &Path) -> Option<(String, PathBuf)> {
    let record: Value =
        serde_json::from_slice(&fs::read(client.join("plugins/installed_plugins.json")).ok()?).ok()?;
    let (name, installs) =
        record["plugins"].as_object()?.iter().find(|(name, _)| name.starts_with("skill-evo@"))?;
    Some((name.clone(), installs[0]["installPath"].as_str()?.into()))
}

pub fn is_in_claude_code() -> bool {
    let has_hook = |client: &PathBuf| Settings::read(client).is_ok_and(|it| it.our_hook().is_some());
    super::client_folder().is_ok_and(|client| marketplace_plugin(&client).is_some() || has_hook(&client))
}

pub fn installed_hook(folder: &Path) -> Result<InstalledHook> {
    let settings = ClientSettings::read(&Project::of(folder).checkout);
    let ensure_hooks_run =
        |plugin| settings.hindrance_to_hooks(plugin).map_or(Ok(()), |why| Err(anyhow!(why)));
    if let Some(program) = Settings::read(&super::client_folder()?)?.our_hook() {
        return ensure_hooks_run(None).map(|()| InstalledHook { program, plugin_root: None });
    }
    let (name, root) = settings.installed_plugin("skill-evo").context(
        "not installed for this project; run `claude plugin install skill-evo`, or without a marketplace `skill-evo install`",
    )?;
    ensure_hooks_run(Some(&name))?;
    damage(&root).map_or(Ok(()), |why| Err(anyhow!(why)))?;
    Ok(InstalledHook { program: root.join("libexec/hook"), plugin_root: Some(root) })
}

fn damage(plugin: &Path) -> Option<String> {
    let hooks = fs::read_to_string(plugin.join("hooks/hooks.json")).unwrap_or_default();
    let is_whole = hooks.contains("libexec/hook") && plugin.join("libexec/hook").exists();
    (!is_whole).then(|| {
        format!("the plugin's hooks are gone from {}; run `claude plugin uninstall skill-evo`, and install it again", plugin.display())
    })
}

/// What keeps Claude Code from running the hooks here, if anything does.
pub fn hindrance(checkout: &Path) -> Option<String> {
    let settings = ClientSettings::read(checkout);
    let (name, root) = settings.installed_plugin("skill-evo").unzip();
    settings.hindrance_to_hooks(name.as_deref()).or_else(|| damage(&root?))
}
