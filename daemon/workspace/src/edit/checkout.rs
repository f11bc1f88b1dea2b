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
use tempfile::NamedTempFile;

use crate::git;
use crate::project::resolved;
use crate::text_file::{SIZE_LIMIT, TextFile};

const PARTIAL_PREFIX: &str = ".skill-evo-partial-";
const NEW_FILE_MODE: u32 = 0o644;
const NEW_FOLDER_MODE: u32 = 0o755;

pub struct Checkout(PathBuf);

/// The user's own files and folders that proposals may edit too, each as they spell it.
fn personal_folders() -> Vec<(&'static str, PathBuf)> {
    let data = Home::locate().ok().map(|home| home.root().to_owned());
    let openclaw = evo_clients::openclaw::home();
    let folders = [
        (GLOBAL_LESSONS, &data, "lessons"),
        ("~/.claude/CLAUDE.md", &client_home(), "CLAUDE.md"),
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
            Some(format!("{spelled}/{}", inside.to_str()?).trim_end_matches('/').to_owned())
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

    /// The folder that `path` belongs to, and the file.
    fn locate(&self, path: &str) -> (PathBuf, PathBuf) {
        let personal = |(spelled, folder): (&str, PathBuf)| {
            let file = folder.iter().chain(Path::new(path).strip_prefix(spelled).ok()?).collect();
            Some((folder, file))
        };
        let found = path.starts_with('~').then(|| personal_folders().into_iter().find_map(personal));
        found.flatten().unwrap_or_else(|| (self.0.clone(), self.0.join(path)))
    }

    /// The file behind `path` as it is now, as a change that changes nothing yet.
    pub fn open(&self, path: &str) -> Result<FileChange> {
        let real = resolved(&self.locate(path).1);
        ensure!(
            !real.ancestors().any(Path::is_symlink),
            "{path} leads through a broken link; mend that first"
        );
        // A repository can bring links, so those stay within it. The user's own may lead anywhere.
        let is_personal = path.starts_with('~');
        let inside = if is_personal { Some(real.as_path()) } else { real.strip_prefix(&self.0).ok() };
        let inside = (inside.and_then(Path::to_str))
            .filter(|inside| is_personal || inside.ends_with(".md"))
            .filter(|inside| !inside.split('/').any(|part| part.eq_ignore_ascii_case(".git")))
            .with_context(|| {
                format!("{path} links to {}, which is not the project's Markdown", real.display())
            })?;
        let absent =
            FileChange { path: if is_personal { path } else { inside }.into(), ..FileChange::default() };
        let Some(TextFile { text, has_mark, .. }) =
            read(&real).with_context(|| format!("cannot read {path}"))?
        else {
            return Ok(absent);
        };
        ensure!(
            text.contains('\n') || !text.contains('\r'),
            "the lines of {path} end in a bare carriage return; save it with LF or CRLF"
        );
        let mode = Some(fs::metadata(&real)?.mode() & 0o7777);
        Ok(FileChange { before: Some(text.clone()), after: Some(text), mode, has_mark, ..absent })
    }

    /// Writes all of the files or none. After a crash, it goes on where it was.
    pub fn apply(&self, files: &[FileChange]) -> Result<()> {
        for file in files {
            if let Err(error) = self.put(file, file.before.as_deref(), file.after.as_deref()) {
                let is_written =
                    |it: &&FileChange| self.open(&it.path).is_ok_and(|now| now.before == it.after);
                for file in files.iter().filter(is_written) {
                    self.put(file, file.after.as_deref(), file.before.as_deref())
                        .with_context(|| format!("{error}, and {} could not be put back", file.path))?;
                }
                return Err(error.context(format!("cannot write {}, so nothing was changed", file.path)));
            }
        }
        Ok(())
    }

    fn put(&self, file: &FileChange, old: Option<&str>, new: Option<&str>) -> Result<()> {
        let (root, spelled) = self.locate(&file.path);
        let target = resolved(&spelled);
        let current = || read(&target).map(|found| found.map(|it| it.text));
        if current()?.as_deref() == new {
            return Ok(());
        }
        // An editor may save at any time, so this is the last thing before the file is replaced.
        let ensure_unchanged = || {
            ensure!(
                current()?.as_deref() == old,
                "something else has just changed it; look at the edit again"
            );
            Ok(())
        };
        let bytes = |text: &str| [if file.has_mark { BYTE_ORDER_MARK } else { "" }, text].concat();
        match new {
            // Renaming would part a hard link from its twins.
            Some(new) if fs::metadata(&target).is_ok_and(|it| it.nlink() > 1) => {
                ensure_unchanged()?;
                let put_back = |_: &io::Error| drop(fs::write(&target, bytes(old.unwrap_or_default())));
                fs::write(&target, bytes(new)).inspect_err(put_back)?;
            }
            Some(new) => {
                let partial = stage(&target, bytes(new).as_bytes(), file.mode.unwrap_or(NEW_FILE_MODE))?;
                ensure_unchanged()?;
                partial.persist(&target).map_err(|failure| failure.error)?;
            }
            None => {
                ensure!(!spelled.is_symlink(), "it is a link; delete it where it is managed");
                ensure_unchanged()?;
                fs::remove_file(&target)?;
                let mut folders =
                    spelled.ancestors().skip(1).take_while(|it| it.starts_with(&root) && *it != root);
                let _ = folders.try_for_each(fs::remove_dir);
            }
        }
        Ok(())
    }

    /// Removes what a crash has left beside these files.
    pub fn remove_partials(&self, files: &[FileChange]) {
        let targets = files.iter().map(|file| resolved(&self.locate(&file.path).1));
        targets.for_each(|target| remove_partials_in(target.parent().unwrap_or(&target)));
    }
}

pub fn remove_partials_in(folder: &Path) {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    for partial in entries.filter(|it| it.file_name().to_string_lossy().starts_with(PARTIAL_PREFIX)) {
        let _ = fs::remove_file(partial.path());
    }
}

fn read(file: &Path) -> io::Result<Option<TextFile>> {
    match TextFile::read_exactly(file, SIZE_LIMIT) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        read => read.map(Some),
    }
}

pub fn write_atomically(target: &Path, bytes: &[u8], mode: u32) -> io::Result<()> {
    stage(target, bytes, mode)?.persist(target).map(drop).map_err(|failure| failure.error)
}

/// Modes are set outright, because the daemon's umask suits only its own private files.
fn stage(target: &Path, bytes: &[u8], mode: u32) -> io::Result<NamedTempFile> {
    let folder = target.parent().unwrap_or(target);
    let missing: Vec<&Path> = folder.ancestors().take_while(|folder| !folder.exists()).collect();
    for folder in missing.into_iter().rev() {
        fs::create_dir(folder)?;
        fs::set_permissions(folder, Permissions::from_mode(NEW_FOLDER_MODE))?;
    }
    let mut partial = NamedTempFile::with_prefix_in(PARTIAL_PREFIX, folder)?;
    partial.write_all(bytes)?;
    partial.as_file().set_permissions(Permissions::from_mode(mode))?;
    partial.as_file().sync_all()?;
    Ok(partial)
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

    #[test]
    fn a_save_since_the_file_was_read_is_not_overwritten() {
        let folder = tempfile::tempdir().unwrap();
        let (checkout, memory) = (Checkout::at(folder.path()), folder.path().join("CLAUDE.md"));
        fs::write(&memory, "old").unwrap();
        let planned = |path| FileChange { after: Some("new".into()), ..checkout.open(path).unwrap() };
        let files = [planned("AGENTS.md"), planned("CLAUDE.md")];
        fs::write(&memory, "saved").unwrap();
        assert!(format!("{:#}", checkout.apply(&files).unwrap_err()).contains("has just changed it"));
        assert_eq!(fs::read_to_string(memory).unwrap(), "saved");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
