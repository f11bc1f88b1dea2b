//! The skills that the client would offer in a checkout: the user's, the project's and those of plugins.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use evo_clients::claude_code::paths::client_home;
use evo_core::routing::{Owner, Skill};
use evo_core::text::frontmatter::Frontmatter;
use evo_core::text::{head, tokens};

use super::settings::ClientSettings;
use crate::links::may_read;
use crate::text_file::read_small;

/// The client cuts a description here.
pub const DESCRIPTION_CHARS: usize = 1_536;
const BODY_CHARS: usize = 1_500;

/// Where skills come from. A change in one of these folders can change the catalogue.
pub fn roots(checkout: &Path) -> Vec<PathBuf> {
    let client = client_home().unwrap_or_default();
    vec![
        client.join("skills"),
        checkout.join(".claude/skills"),
        client.join("plugins/installed_plugins.json"),
        client.join("settings.json"),
    ]
}

pub fn read(checkout: &Path) -> Vec<Skill> {
    let client = client_home().unwrap_or_default();
    let own =
        [(Owner::User, None, client.join("skills")), (Owner::Project, None, checkout.join(".claude/skills"))];
    let plugins = ClientSettings::read(checkout)
        .plugins()
        .into_iter()
        .map(|(name, folder)| (Owner::Plugin, Some(name), folder.join("skills")));
    let of_root = |(owner, plugin, root): (Owner, Option<String>, PathBuf)| {
        let is_readable =
            move |folder: &PathBuf| owner != Owner::Project || may_read(checkout, &folder.join("SKILL.md"));
        folders(&root).filter(is_readable).filter_map(move |folder| skill(owner, plugin.as_deref(), &folder))
    };
    // The first of a name wins, as the user's does in the client.
    let mut names = HashSet::new();
    own.into_iter()
        .chain(plugins)
        .flat_map(of_root)
        .filter(|skill| names.insert(skill.name.clone()))
        .collect()
}

pub(super) fn folders(root: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(root)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .collect::<std::collections::BTreeSet<_>>()
        .into_iter()
}

fn skill(owner: Owner, plugin: Option<&str>, folder: &Path) -> Option<Skill> {
    let (file, name) = (folder.join("SKILL.md"), folder.file_name()?.to_str()?);
    let text = read_small(&file)?;
    let frontmatter = super::frontmatter::as_read(&text);
    let body = frontmatter.as_ref().map_or(text.as_str(), Frontmatter::body);
    Some(Skill {
        name: plugin.map_or(name.into(), |plugin| format!("{plugin}:{name}")),
        owner,
        description: head(&description(frontmatter.as_ref()), DESCRIPTION_CHARS).into(),
        is_listed: is_listed(frontmatter.as_ref()),
        body_tokens: tokens(body),
        body: head(body, BODY_CHARS).into(),
        past_prompts: Vec::new(),
        weight: 1.0,
    })
}

/// What every session is told of a skill or a command. One that only the user can call has no entry.
pub fn listing_entry(text: &str) -> Option<String> {
    let frontmatter = super::frontmatter::as_read(text);
    is_listed(frontmatter.as_ref()).then(|| description(frontmatter.as_ref()))
}

fn description(frontmatter: Option<&Frontmatter>) -> String {
    let parts = ["description", "when_to_use"].into_iter().filter_map(|key| frontmatter?.get(key));
    parts.collect::<Vec<_>>().join(" ")
}

fn is_listed(frontmatter: Option<&Frontmatter>) -> bool {
    let setting = frontmatter.and_then(|it| it.get("disable-model-invocation"));
    !matches!(setting.as_deref(), Some("true" | "yes"))
}

/// The folder of each of the user's and the project's own skills.
pub fn own_folders(checkout: &Path) -> Vec<PathBuf> {
    let roots = [client_home().unwrap_or_default().join("skills"), checkout.join(".claude/skills")];
    roots.iter().flat_map(|root| folders(root)).collect()
}
