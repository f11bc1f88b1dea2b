//! The only code that writes a user's instruction files.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use evo_clients::claude_code::paths::client_home;
use evo_core::instructions::GLOBAL_LESSONS;
use evo_core::model::FileChange;
use evo_core::text::BYTE_ORDER_MARK;
use skill_evo_hook::home::Home;

use crate::git;
use crate::project::resolved;
use crate::text_file::{SIZE_LIMIT, TextFile};

const NEW_FILE_MODE: u32 = 0o644;
const NEW_FOLDER_MODE: u32 = 0o755;

pub struct Checkout(PathBuf);

/// The user's own folders that proposals may edit too, each as they spell it.
fn personal_folders() -> Vec<(&'static str, PathBuf)> {
    let data = Home::locate().ok().map(|home| home.root().to_owned());
    let openclaw = evo_clients::openclaw::home();
    let folders = [
        (GLOBAL_LESSONS, &data, "lessons"),
        ("~/.claude/skills", &client_home(), "skills"),
        ("~/.claude/rules", &client_home(), "rules"),
        ("~/.openclaw/skills", &openclaw, "skills"),
        ("~/.openclaw/workspace/skills", &openclaw, "workspace/skills"),
    ];
    folders
        .into_iter()
        .filter_map(|(spelled, root, inside)| Some((spelled, resolved(&root.as_ref()?.join(inside)))))
        .collect()
}

impl Checkout {
    pub fn at(root: &Path) -> Self {
        Self(resolved(root))
    }

    pub fn root(&self) -> &Path {
        &self.0
    }

    /// Whether it is a file of the project that git does not share.
    pub fn is_private(&self, path: &str) -> bool {
        let ignored =
            || git::read(&self.0, &["ls-files", "--others", "--ignored", "--exclude-standard", "--", path]);
        path.ends_with("CLAUDE.local.md")
            || (!path.starts_with('~') && ignored().is_some_and(|it| !it.is_empty()))
    }

    /// `written` as a plain path from the root. Claude often gives absolute ones.
    pub fn relative(&self, written: &str) -> Result<String> {
        let path = Path::new(written);
        let is_plain = !path.components().any(|part| part == Component::ParentDir);
        let personal = |(spelled, folder): (&str, PathBuf)| {
            let whole = self.0.join(path);
            let inside =
                path.strip_prefix(spelled).or(whole.strip_prefix(&folder)).ok().filter(|_| is_plain)?;
            Some(format!("{spelled}/{}", inside.to_str()?))
        };
        if let Some(spelled) = personal_folders().into_iter().find_map(personal) {
            return Ok(spelled);
        }
        let is_root = |folder: &&Path| folder.is_absolute() && resolved(folder) == self.0;
        let path =
            path.ancestors().find(is_root).and_then(|root| path.strip_prefix(root).ok()).unwrap_or(path);
        let name = |part| match part {
            Component::Normal(name) => name.to_str().filter(|name| *name != "~"),
            _ => None,
        };
        let parts: Option<Vec<&str>> =
            path.components().filter(|part| *part != Component::CurDir).map(name).collect();
        let outside =
            || anyhow!("{written} is outside the project, or has `..` in it; give a path from its root");
        parts.map(|parts| parts.join("/")).ok_or_else(outside)
    }

    /// The folder that `path` must stay within, how that is spelled, and the file.
    fn locate(&self, path: &str) -> (PathBuf, String, PathBuf) {
        let personal = |(spelled, folder): (&str, PathBuf)| {
            Some((
                folder.clone(),
                format!("{spelled}/"),
                folder.join(Path::new(path).strip_prefix(spelled).ok()?),
            ))
        };
        let found =
            path.starts_with('~').then(|| personal_folders().into_iter().find_map(personal)).flatten();
        found.unwrap_or_else(|| (self.0.clone(), String::new(), self.0.join(path)))
    }

    /// The file behind `path` as it is now, as a change that changes nothing yet.
    pub fn open(&self, path: &str) -> Result<FileChange> {
        let (root, spelled, file) = self.locate(path);
        let real = resolved(&file);
        ensure!(
            !real.ancestors().any(Path::is_symlink),
            "{path} leads through a broken link; mend that first"
        );
        let inside = (real.strip_prefix(&root).ok().and_then(Path::to_str))
            .filter(|inside| {
                inside.ends_with(".md") && !inside.split('/').any(|part| part.eq_ignore_ascii_case(".git"))
            })
            .with_context(|| {
                format!("{path} links to {}, which is not the project's Markdown", real.display())
            })?;
        let absent = FileChange { path: spelled + inside, ..FileChange::default() };
        let TextFile { text, has_mark, .. } = match TextFile::read_exactly(&real, SIZE_LIMIT) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(absent),
            read => read.with_context(|| format!("cannot read {path}"))?,
        };
        let mode = Some(fs::metadata(&real)?.mode() & 0o7777);
        Ok(FileChange { before: Some(text.clone()), after: Some(text), mode, has_mark, ..absent })
    }

    /// Writes all of the files or none.
    pub fn apply(&self, files: &[FileChange]) -> Result<()> {
        for (done, file) in files.iter().enumerate() {
            if let Err(error) = self.put(file, file.after.as_deref()) {
                // A hard link is written in place, so the file that failed may be damaged too.
                let _ = self.put(file, file.before.as_deref());
                for file in &files[..done] {
                    self.put(file, file.before.as_deref())
                        .with_context(|| format!("{error}, and {} could not be put back", file.path))?;
                }
                return Err(error)
                    .with_context(|| format!("cannot write {}, so nothing was changed", file.path));
            }
        }
        Ok(())
    }

    fn put(&self, file: &FileChange, text: Option<&str>) -> io::Result<()> {
        let (root, _, target) = self.locate(&file.path);
        let mark = if file.has_mark { BYTE_ORDER_MARK } else { "" };
        match text.map(|text| [mark, text].concat()) {
            // Renaming would part a hard link from its twins.
            Some(text) if fs::metadata(&target).is_ok_and(|it| it.nlink() > 1) => fs::write(target, text),
            Some(text) => write_atomically(&target, text.as_bytes(), file.mode.unwrap_or(NEW_FILE_MODE)),
            None => {
                fs::remove_file(&target)?;
                let mut folders = target.ancestors().skip(1).take_while(|folder| *folder != root);
                let _ = folders.try_for_each(fs::remove_dir);
                Ok(())
            }
        }
    }
}

/// Modes are set outright, because the daemon's umask suits only its own private files.
pub fn write_atomically(target: &Path, bytes: &[u8], mode: u32) -> io::Result<()> {
    let folder = target.parent().unwrap_or(target);
    let missing: Vec<&Path> = folder.ancestors().take_while(|folder| !folder.exists()).collect();
    for folder in missing.into_iter().rev() {
        fs::create_dir(folder)?;
        fs::set_permissions(folder, Permissions::from_mode(NEW_FOLDER_MODE))?;
    }
    let mut partial = tempfile::NamedTempFile::new_in(folder)?;
    partial.write_all(bytes)?;
    partial.as_file().set_permissions(Permissions::from_mode(mode))?;
    partial.as_file().sync_all()?;
    partial.persist(target).map(drop).map_err(|failure| failure.error)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_that_fails_leaves_every_file_as_it_was() {
        let folder = tempfile::tempdir().unwrap();
        ["CLAUDE.md", "docs"].iter().for_each(|name| fs::write(folder.path().join(name), "old").unwrap());
        let change = |path: &str, before: Option<&str>| FileChange {
            path: path.into(),
            before: before.map(Into::into),
            after: Some("new".into()),
            ..FileChange::default()
        };
        let files = [
            change("CLAUDE.md", Some("old")),
            change(".claude/rules/a.md", None),
            change("docs/CLAUDE.md", None),
        ];
        let error = Checkout::at(folder.path()).apply(&files).unwrap_err();
        assert!(error.to_string().contains("nothing was changed"));
        assert_eq!(fs::read_to_string(folder.path().join("CLAUDE.md")).unwrap(), "old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
    }
}
