//! Changing one setting. Comments and layout are kept.

use std::path::Path;

use anyhow::{Context, Result, anyhow};
use toml_edit::{DocumentMut, Item, Table, value};

use super::Config;

/// `text` with `capture.paused` set for one folder or for all.
pub fn set_paused(text: &str, folder: Option<&Path>, paused: bool) -> Result<String> {
    let document = valid(text)?;
    let written = folder.map(|folder| section_name(&document, folder));
    let keys: Vec<&str> = written.iter().flat_map(|folder| ["projects", folder]).chain(["capture"]).collect();
    set(document, &keys, "paused", value(paused))
}

pub fn set_followed(text: &str, openclaw: &Path) -> Result<String> {
    set(valid(text)?, &["follow"], "openclaw", value(openclaw.to_string_lossy().as_ref()))
}

pub fn set_skill_check(text: &str, check: super::SkillCheck) -> Result<String> {
    set(valid(text)?, &["skills"], "check", value(check.to_string()))
}

pub fn set_autoread(text: &str, is_on: bool) -> Result<String> {
    set(valid(text)?, &["records"], "autoread", value(is_on))
}

fn valid(text: &str) -> Result<DocumentMut> {
    Config::parse(text).map_err(|problem| anyhow!("fix config.toml first: {problem}"))?;
    Ok(text.parse()?)
}

fn set(mut document: DocumentMut, keys: &[&str], name: &str, setting: Item) -> Result<String> {
    let mut item = document.as_item_mut();
    for key in keys {
        let mut section = Table::new();
        section.set_implicit(true);
        let table = item.as_table_like_mut().context("config.toml has a value where a section belongs")?;
        item = table.entry(key).or_insert(Item::Table(section));
    }
    item[name] = setting;
    Ok(document.to_string())
}

/// The folder as the user already spelled it, with `~` or through a link, or else in full.
fn section_name(document: &DocumentMut, folder: &Path) -> String {
    let is_folder =
        |name: &&str| super::Folder::try_from(Path::new(name).to_owned()).is_ok_and(|it| it.0 == folder);
    let sections = document.get("projects").and_then(Item::as_table_like);
    let existing = sections.and_then(|sections| sections.iter().map(|(name, _)| name).find(is_folder));
    existing.map_or_else(|| folder.to_string_lossy().into(), str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_and_other_settings_stay() {
        let before = "# mine\n[projects.'/job/']\ncapture = { tool_sample = 0.5 } # half\n";
        let after = set_paused(before, Some(Path::new("/job")), true).unwrap();
        assert!(after.starts_with("# mine\n[projects.'/job/']") && after.ends_with("# half\n"), "{after}");
        let settings = Config::parse(&after)
            .unwrap()
            .for_project(&evo_workspace::project::Project::plain("/job".as_ref()));
        assert_eq!((settings.paused, settings.tool_sample), (true, 0.5));
    }
}
