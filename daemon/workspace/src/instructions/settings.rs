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

const MANAGED: [&str; 2] = [
    "/etc/claude-code/managed-settings.json",
    "/Library/Application Support/ClaudeCode/managed-settings.json",
];

const FIRST_WITH_AGENTS_FILE: [u32; 3] = [2, 1, 277];

pub struct ClientSettings {
    checkout: PathBuf,
    client: PathBuf,
    managed: Value,
    local: Value,
    project: Value,
    user: Value,
}

fn json(file: impl AsRef<Path>) -> Value {
    let text = read_small(file.as_ref()).unwrap_or_default();
    serde_json::from_str(&text).unwrap_or_default()
}

impl ClientSettings {
    pub fn read(checkout: &Path) -> Self {
        let client = client_home().unwrap_or_default();
        Self {
            managed: json(MANAGED[usize::from(cfg!(target_os = "macos"))]),
            local: json(checkout.join(".claude/settings.local.json")),
            project: json(checkout.join(".claude/settings.json")),
            user: json(client.join("settings.json")),
            checkout: checkout.into(),
            client,
        }
    }

    /// The one that wins comes first.
    fn layers(&self) -> [&Value; 4] {
        [&self.managed, &self.local, &self.project, &self.user]
    }

    /// The absolute paths of the memory files and rules that are not to load.
    pub fn excluded_instructions(&self) -> GlobSet {
        let written =
            self.layers().into_iter().flat_map(|it| it["claudeMdExcludes"].as_array().into_iter().flatten());
        let globs =
            written.filter_map(|it| GlobBuilder::new(it.as_str()?).literal_separator(true).build().ok());
        GlobSet::new(globs).unwrap_or_default()
    }

    pub fn loads_both_memory_files(&self) -> bool {
        let chosen = |it: &&'_ Value| {
            it["pluginConfigs"]["agents-md@builtin"]["options"]["instructionFiles"]
                .as_str()
                .map(str::to_owned)
        };
        self.layers().iter().find_map(chosen).is_some_and(|it| it == "claude-md-and-agents-md")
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
        let chosen = self.layers().into_iter().find_map(|it| it["autoMemoryDirectory"].as_str());
        let chosen = chosen.map(|it| on_disk(&self.checkout, it));
        // A repository's settings must not have the user's other notes read out.
        let is_projects_choice = self.layers()[1..3].iter().any(|it| it["autoMemoryDirectory"].is_string());
        let chosen = chosen.filter(|folder| !is_projects_choice || folder.join("MEMORY.md").is_file());
        chosen.unwrap_or_else(|| self.client.join(auto_memory(project)))
    }

    /// The name and folder of each plugin that is enabled here.
    pub fn plugins(&self) -> Vec<(String, PathBuf)> {
        let installed = json(self.client.join("plugins/installed_plugins.json"));
        let enabled = |(id, installs): (&String, &Value)| {
            let is_enabled =
                self.layers().iter().find_map(|it| it["enabledPlugins"][id].as_bool()).unwrap_or(true);
            let is_for_here =
                |it: &&Value| it["projectPath"].as_str().is_none_or(|it| self.checkout.starts_with(it));
            let install = installs.as_array()?.iter().find(is_for_here).filter(|_| is_enabled)?;
            Some((id.split('@').next()?.to_owned(), PathBuf::from(install["installPath"].as_str()?)))
        };
        let from_marketplaces = installed["plugins"].as_object().into_iter().flatten().filter_map(enabled);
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
        self.layers().into_iter().any(has_it) || files.into_iter().any(|file| has_it(&file))
    }
}
