//! Setting skill-evo up without a marketplace, and finding out how it is set up.
//!
//! Hooks go into the user's `settings.json`. The skill and the MCP server go into a plugin folder
//! under `skills/`, which the client loads with no install, and under the same names.

pub mod codex;
pub mod locate;
mod settings;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use evo_clients::claude_code::paths::client_home;
use evo_workspace::edit::checkout::write_atomically;
use serde_json::json;
use skill_evo_hook::home::Home;
use skill_evo_hook::launch::sibling;

use crate::agents::AGENTS;
use settings::Settings;

const PLUGIN_FILES: [(&str, &str); 2] = [
    (".claude-plugin/plugin.json", include_str!("../../../plugin/.claude-plugin/plugin.json")),
    ("skills/skill-evo/SKILL.md", include_str!("../../../plugin/skills/skill-evo/SKILL.md")),
];

fn client_folder() -> Result<PathBuf> {
    client_home().context("there is no home folder; set CLAUDE_CONFIG_DIR")
}

fn plugin_folder(client: &Path) -> PathBuf {
    client.join("skills/skill-evo")
}

fn is_ours(folder: &Path) -> bool {
    folder.join(PLUGIN_FILES[0].0).exists()
}

pub fn install(home: &Home) -> Result<String> {
    let (client, hook) = (client_folder()?, sibling("skill-evo-hook")?);
    ensure!(hook.is_file(), "{} is missing; `cargo install` brings both programs", hook.display());
    ensure!(
        locate::marketplace_plugin(&client).is_none(),
        "skill-evo is already installed as a plugin, and would run twice; `claude plugin uninstall skill-evo` removes that"
    );
    let folder = plugin_folder(&client);
    ensure!(
        !folder.exists() || is_ours(&folder),
        "{} is in the way; move it, and run this again",
        folder.display()
    );
    let mut settings = Settings::read(&client)?;
    settings.add_hooks(&hook)?;
    let servers =
        json!({"mcpServers": {"evo": {"command": sibling("skill-evo")?, "args": ["mcp"]}}}).to_string();
    let files = PLUGIN_FILES
        .into_iter()
        .chain([(".mcp.json", servers.as_str())])
        .map(|(path, text)| (path.to_owned(), text));
    for (path, text) in files.chain(AGENTS.map(|(name, text)| (format!("agents/{name}.md"), text))) {
        let file = folder.join(path);
        write_atomically(&file, text.as_bytes(), 0o644)
            .with_context(|| format!("cannot write {}", file.display()))?;
    }
    let backup = settings.save()?.map(|file| format!(" (backup: {})", file.display())).unwrap_or_default();
    Ok(format!(
        "Added hooks to {}{backup}, and the skill in {}.\nStart a new Claude Code session. Data will be kept in {}.",
        settings.path().display(),
        folder.display(),
        home.root().display()
    ))
}

pub fn uninstall(home: &Home) -> Result<String> {
    let client = client_folder()?;
    let mut settings = Settings::read(&client)?;
    let had_hooks = settings.remove_hooks();
    if had_hooks {
        settings.restore_or_save()?;
    }
    let folder = plugin_folder(&client);
    let had_skill = is_ours(&folder);
    if had_skill {
        fs::remove_dir_all(&folder).with_context(|| format!("cannot remove {}", folder.display()))?;
    }
    let done = match locate::marketplace_plugin(&client) {
        _ if had_hooks || had_skill => "Removed the hooks and the skill",
        Some(_) => "skill-evo is installed as a plugin: `claude plugin uninstall skill-evo` removes it",
        None => "skill-evo was not installed",
    };
    Ok(format!("{done}. Your data stays in {}.", home.root().display()))
}
