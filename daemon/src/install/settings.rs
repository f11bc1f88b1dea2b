//! Our hooks in the client's `settings.json`. Everything else in it is the user's.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result};
use evo_workspace::edit::checkout::write_atomically;
use evo_workspace::project::resolved;
use serde_json::{Map, Value, json};

const PLUGIN_HOOKS: &str = include_str!("../../../plugin/hooks/hooks.json");

pub struct Settings {
    path: PathBuf,
    /// The file as it was read, if there was one.
    original: Option<String>,
    json: Map<String, Value>,
}

fn parse(text: &str) -> serde_json::Result<Map<String, Value>> {
    match evo_core::text::decode(text.as_bytes()).trim() {
        "" => Ok(Map::new()),
        text => serde_json::from_str(text),
    }
}

fn is_ours(hook: &Value) -> bool {
    hook["command"].as_str().is_some_and(|command| command.ends_with("/skill-evo-hook"))
}

impl Settings {
    pub fn read(client: &Path) -> Result<Self> {
        let path = client.join("settings.json");
        let unreadable = || format!("cannot read {}, so it was left alone; mend it first", path.display());
        let original = match fs::read_to_string(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            read => Some(read.with_context(unreadable)?),
        };
        let json = parse(original.as_deref().unwrap_or_default()).with_context(unreadable)?;
        Ok(Self { path, original, json })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    fn get(&self, key: &str) -> &Value {
        self.json.get(key).unwrap_or(&Value::Null)
    }

    pub fn our_hook(&self) -> Option<PathBuf> {
        let groups = self.get("hooks")["SessionEnd"].as_array()?;
        let hook = groups
            .iter()
            .filter_map(|group| group["hooks"].as_array())
            .flatten()
            .find(|hook| is_ours(hook))?;
        hook["command"].as_str().map(PathBuf::from)
    }

    pub fn add_hooks(&mut self, program: &Path) -> Result<()> {
        self.remove_hooks();
        let ours: Value = serde_json::from_str(PLUGIN_HOOKS)?;
        let misshapen =
            || format!("`hooks` in {} does not have the usual shape; mend it first", self.path.display());
        let events = self.json.entry("hooks").or_insert(json!({})).as_object_mut().with_context(misshapen)?;
        for (event, groups) in ours["hooks"].as_object().into_iter().flatten() {
            let mut group = groups[0].clone();
            group["hooks"][0]["command"] = json!(program);
            // With `args`, no shell runs that would split the path.
            group["hooks"][0]["args"] = json!([]);
            events.entry(event).or_insert(json!([])).as_array_mut().with_context(misshapen)?.push(group);
        }
        Ok(())
    }

    /// Whether there were any.
    pub fn remove_hooks(&mut self) -> bool {
        let before = self.json.clone();
        strip(&mut self.json);
        self.json != before
    }

    fn backup(&self) -> PathBuf {
        self.path.with_extension("json.before-skill-evo")
    }

    /// Returns the backup, if one was made.
    pub fn save(&self) -> Result<Option<PathBuf>> {
        let is_first_install = |original: &&str| !original.contains("/skill-evo-hook");
        let backup = self
            .original
            .as_deref()
            .filter(is_first_install)
            .map(|original| self.write(self.backup(), original));
        let backup = backup.transpose()?;
        self.write(self.path.clone(), &format!("{:#}\n", json!(self.json)))?;
        Ok(backup)
    }

    /// Where nothing else has changed since the install, the file gets its very bytes back.
    pub fn restore_or_save(&self) -> Result<()> {
        let is_same = |text: &String| {
            parse(text).is_ok_and(|mut earlier| {
                earlier.retain(|key, value| key != "hooks" || *value != json!({}));
                earlier == self.json
            })
        };
        match fs::read_to_string(self.backup()).ok() {
            Some(earlier) if is_same(&earlier) => {
                self.write(self.path.clone(), &earlier)?;
                Ok(fs::remove_file(self.backup())?)
            }
            None if self.json.is_empty() => Ok(fs::remove_file(&self.path)?),
            _ => self.save().map(drop),
        }
    }

    fn write(&self, file: PathBuf, text: &str) -> Result<PathBuf> {
        let mode = fs::metadata(&self.path).map_or(0o600, |settings| settings.mode() & 0o777);
        write_atomically(&resolved(&file), text.as_bytes(), mode)
            .with_context(|| format!("cannot write {}", file.display()))?;
        Ok(file)
    }
}

/// Takes our hooks out, with the groups and events that held nothing else.
fn strip(settings: &mut Map<String, Value>) {
    fn retain(list: &mut Value, keep: impl FnMut(&mut Value) -> bool) -> bool {
        let Some(items) = list.as_array_mut().filter(|items| !items.is_empty()) else { return true };
        items.retain_mut(keep);
        !items.is_empty()
    }
    let Some(events) = settings.get_mut("hooks").and_then(Value::as_object_mut).filter(|it| !it.is_empty())
    else {
        return;
    };
    let keep_group =
        |group: &mut Value| group.get_mut("hooks").is_none_or(|hooks| retain(hooks, |hook| !is_ours(hook)));
    events.retain(|_, groups| retain(groups, keep_group));
    if events.is_empty() {
        settings.shift_remove("hooks");
    }
}
