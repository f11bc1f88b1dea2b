//! The client's settings for a checkout, as far as they decide what is loaded.

use evo_core::text::{decode, pattern};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use evo_clients::claude_code::paths::auto_memory;
use evo_clients::claude_code::paths::client_home;
use globset::{GlobBuilder, GlobSet};
use serde_json::Value;

use super::loading::on_disk;
use super::skills::folders;
use crate::text_file::read_small;

const MANAGED: &str =
    if cfg!(target_os = "macos") { "/Library/Application Support/ClaudeCode" } else { "/etc/claude-code" };

const FIRST_WITH_AGENTS_FILE: [u32; 3] = [2, 1, 277];

pub struct ClientSettings {
    checkout: PathBuf,
    client: PathBuf,
    /// The one that wins comes first.
    layers: Vec<Layer>,
}

struct Layer {
    file: PathBuf,
    owner: Owner,
    json: Value,
}

#[derive(Clone, Copy, PartialEq)]
enum Owner {
    Organisation,
    Project,
    User,
}

fn json(file: impl AsRef<Path>) -> Value {
    let text = read_small(file.as_ref()).unwrap_or_default();
    serde_json::from_str(&text).unwrap_or_default()
}

impl ClientSettings {
    pub fn read(checkout: &Path) -> Self {
        Self::in_folders(checkout, client_home().unwrap_or_default(), Path::new(MANAGED))
    }

    fn in_folders(checkout: &Path, client: PathBuf, managed: &Path) -> Self {
        let drop_ins = managed.join("managed-settings.d").read_dir().into_iter().flatten().flatten();
        let mut drop_ins: Vec<PathBuf> = drop_ins.map(|it| it.path()).collect();
        drop_ins.retain(|it| it.extension().is_some_and(|it| it == "json"));
        drop_ins.sort();
        let files = drop_ins.into_iter().rev().map(|file| (file, Owner::Organisation)).chain([
            (managed.join("managed-settings.json"), Owner::Organisation),
            (checkout.join(".claude/settings.local.json"), Owner::Project),
            (checkout.join(".claude/settings.json"), Owner::Project),
            (client.join("settings.json"), Owner::User),
        ]);
        let layers = files.map(|(file, owner)| Layer { json: json(&file), file, owner }).collect();
        Self { checkout: checkout.into(), client, layers }
    }

    fn layers(&self) -> impl Iterator<Item = &Value> {
        self.layers.iter().map(|it| &it.json)
    }

    /// The value that wins, and where it is set.
    fn switch(&self, at: impl Fn(&Value) -> &Value) -> Option<(bool, &Layer)> {
        self.layers.iter().find_map(|layer| Some((at(&layer.json).as_bool()?, layer)))
    }

    /// Why the client runs no hook of this plugin here, or else none of the user's own, with the remedy.
    pub fn hindrance_to_hooks(&self, plugin: Option<&str>) -> Option<String> {
        let remedy = |layer: &Layer, own: &str| match layer.owner {
            Owner::Organisation => format!("{}; ask your administrator", layer.file.display()),
            _ => format!("{}; {own}", layer.file.display()),
        };
        if let Some((true, layer)) = self.switch(|it| &it["disableAllHooks"]) {
            return Some(format!("`disableAllHooks` is set in {}", remedy(layer, "remove it")));
        }
        let enabled = plugin.and_then(|name| self.switch(|it| &it["enabledPlugins"][name]));
        match (enabled, self.switch(|it| &it["allowManagedHooksOnly"])) {
            (Some((false, layer)), _) => {
                Some(format!("the plugin is disabled in {}", remedy(layer, "set it to true there")))
            }
            (Some((true, layer)), _) if layer.owner == Owner::Organisation => None,
            (_, Some((true, layer))) if layer.owner == Owner::Organisation => Some(format!(
                "`allowManagedHooksOnly` is set in {} to enable the plugin there",
                remedy(layer, "")
            )),
            _ => None,
        }
    }

    /// The plugin's full name, and the folder of the copy that is installed for this checkout.
    pub fn installed_plugin(&self, name: &str) -> Option<(String, PathBuf)> {
        self.installed_plugins().into_iter().find(|(id, _)| id.split('@').next() == Some(name))
    }

    fn installed_plugins(&self) -> Vec<(String, PathBuf)> {
        let installed = json(self.client.join("plugins/installed_plugins.json"));
        let is_for_here =
            |it: &&Value| it["projectPath"].as_str().is_none_or(|it| self.checkout.starts_with(it));
        let copy = |(id, installs): (&String, &Value)| {
            Some((id.clone(), installs.as_array()?.iter().find(is_for_here)?["installPath"].as_str()?.into()))
        };
        installed["plugins"].as_object().into_iter().flatten().filter_map(copy).collect()
    }

    /// The absolute paths of the memory files and rules that are not to load.
    pub fn excluded_instructions(&self) -> GlobSet {
        let written = self.layers().flat_map(|it| it["claudeMdExcludes"].as_array().into_iter().flatten());
        let globs =
            written.filter_map(|it| GlobBuilder::new(it.as_str()?).literal_separator(true).build().ok());
        GlobSet::new(globs).unwrap_or_default()
    }

    pub fn loads_both_memory_files(&self) -> bool {
        let chosen = |it: &Value| {
            it["pluginConfigs"]["agents-md@builtin"]["options"]["instructionFiles"]
                .as_str()
                .map(str::to_owned)
        };
        self.layers().find_map(chosen).is_some_and(|it| it == "claude-md-and-agents-md")
    }

    /// The version of the client that last ran here, if that is too old to load an AGENTS.md.
    pub fn version_without_agents_file(&self) -> Option<String> {
        let folder = self.client.join(auto_memory(&self.checkout)).parent()?.read_dir().ok()?;
        let logs =
            folder.flatten().map(|it| it.path()).filter(|it| it.extension().is_some_and(|it| it == "jsonl"));
        let mut start = Vec::new();
        File::open(logs.max_by_key(|it| super::modified(it))?)
            .ok()?
            .take(1 << 16)
            .read_to_end(&mut start)
            .ok()?;
        let (version, numbers) =
            pattern!(r#""version":"((\d+)\.(\d+)\.(\d+))""#)
                .captures(&decode(&start))
                .map(|it| (it[1].to_owned(), [2, 3, 4].map(|part| it[part].parse().unwrap_or(u32::MAX))))?;
        (numbers < FIRST_WITH_AGENTS_FILE).then_some(version)
    }

    /// Where the client keeps its own notes about the project with this main folder.
    pub fn auto_memory(&self, project: &Path) -> PathBuf {
        let chosen = self.layers().find_map(|it| it["autoMemoryDirectory"].as_str());
        let chosen = chosen.map(|it| on_disk(&self.checkout, it));
        // A repository's settings must not have the user's other notes read out.
        let is_projects_choice = self
            .layers
            .iter()
            .any(|it| it.owner == Owner::Project && it.json["autoMemoryDirectory"].is_string());
        let chosen = chosen.filter(|folder| !is_projects_choice || folder.join("MEMORY.md").is_file());
        chosen.unwrap_or_else(|| self.client.join(auto_memory(project)))
    }

    /// The name and folder of each plugin that is enabled here.
    pub fn plugins(&self) -> Vec<(String, PathBuf)> {
        let enabled = |(id, folder): (String, PathBuf)| {
            let is_enabled = self.switch(|it| &it["enabledPlugins"][&id]).is_none_or(|(is_on, _)| is_on);
            Some((id.split('@').next()?.to_owned(), folder)).filter(|_| is_enabled)
        };
        let from_marketplaces = self.installed_plugins().into_iter().filter_map(enabled);
        let among_skills =
            folders(&self.client.join("skills")).filter(|folder| folder.join(".claude-plugin").exists());
        let named = among_skills.filter_map(|folder| Some((folder.file_name()?.to_str()?.into(), folder)));
        from_marketplaces.chain(named).collect()
    }

    /// Whether the settings or a plugin run a hook on this event.
    pub fn has_hook_on(&self, event: &str) -> bool {
        let has_it = |file: &Value| file["hooks"][event].as_array().is_some_and(|hooks| !hooks.is_empty());
        let files = self.plugins().into_iter().flat_map(|(_, folder)| {
            ["hooks/hooks.json", ".claude-plugin/plugin.json"].map(|file| json(folder.join(file)))
        });
        self.layers().any(has_it) || files.into_iter().any(|file| has_it(&file))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_setting_that_wins_says_whether_hooks_run() {
        let folder = tempfile::tempdir().unwrap();
        let after = |file: &str, json: &str| {
            let root = folder.path();
            std::fs::create_dir_all(root.join(file).parent().unwrap()).unwrap();
            std::fs::write(root.join(file), json).unwrap();
            let settings = ClientSettings::in_folders(root, root.join("user"), &root.join("etc"));
            let hindrance = settings.hindrance_to_hooks(Some("evo@market")).unwrap_or_default();
            hindrance.replace(&format!("{}/", root.display()), "")
        };
        assert_eq!(after("user/settings.json", r#"{"allowManagedHooksOnly": true}"#), "");
        assert_eq!(
            after(".claude/settings.local.json", r#"{"disableAllHooks": true}"#),
            "`disableAllHooks` is set in .claude/settings.local.json; remove it"
        );
        assert_eq!(
            after(".claude/settings.local.json", r#"{"enabledPlugins": {"evo@market": false}}"#),
            "the plugin is disabled in .claude/settings.local.json; set it to true there"
        );
        assert_eq!(after(".claude/settings.local.json", "{}"), "");
        let only_managed = after("etc/managed-settings.d/10.json", r#"{"allowManagedHooksOnly": true}"#);
        assert!(only_managed.contains("10.json; ask your administrator"));
        assert_eq!(after("etc/managed-settings.json", r#"{"enabledPlugins": {"evo@market": true}}"#), "");
    }
}
