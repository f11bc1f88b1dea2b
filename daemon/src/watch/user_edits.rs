//! The files that Claude wrote lately, and who has changed them since. Their text is only ever in memory.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use evo_clients::capture::{Origin, user_edit};
use evo_core::model::{Happening, Time};
use evo_core::privacy::credentials;
use evo_core::privacy::redact;
use evo_workspace::clock;
use evo_workspace::project::git_folder;
use evo_workspace::text_file::TextFile;

pub const HOOK_DELAY: Duration = Duration::from_millis(500);
const FILE_LIMIT: usize = 48;
const SIZE_LIMIT: u64 = 128 << 10;
/// After this long an edit is new work, and no reaction to Claude's.
const WINDOW_MILLIS: i64 = 3_600_000;
/// The clock of file times is coarser than a hook's.
const SLACK_MILLIS: i64 = 20;
/// How close to a file git writes its index, and how long a command ran whose start went unseen.
const MOMENT_MILLIS: i64 = 1_500;

struct Written {
    origin: Origin,
    checkout: PathBuf,
    at: Time,
    text: String,
    reported: Option<Happening>,
    /// The batch of calls that wrote it has not ended, so other hooks may still be at work on it.
    is_in_batch: bool,
}

#[derive(Default)]
pub struct WrittenFiles {
    files: HashMap<PathBuf, Written>,
    /// Since when each session has had a command running.
    running: HashMap<String, Time>,
}

pub fn read_watchable(file: &Path) -> Option<String> {
    if credentials::is_secrets_file(file.to_str()?) {
        return None;
    }
    Some(TextFile::read_exactly(file, SIZE_LIMIT).ok()?.text)
}

pub fn modified(file: &Path) -> Option<Time> {
    Some(fs::metadata(file).ok()?.modified().ok()?.into())
}

impl WrittenFiles {
    pub fn remember(&mut self, origin: Origin, checkout: PathBuf, file: PathBuf, text: String) {
        self.files.insert(
            file,
            Written { origin, checkout, at: clock::now(), text, reported: None, is_in_batch: true },
        );
        let oldest = self.files.iter().min_by_key(|(_, written)| written.at).map(|(file, _)| file.clone());
        oldest.filter(|_| self.files.len() > FILE_LIMIT).map(|file| self.files.remove(&file));
    }

    /// It has changed so lately that the hook which tells of another write by Claude may be on its way.
    pub fn awaits_hook(&self, file: &Path) -> bool {
        let age = || fs::metadata(file).ok()?.modified().ok()?.elapsed().ok();
        self.files.get(file).is_some_and(|written| {
            age().is_some_and(|age| age < HOOK_DELAY) && read_watchable(file).as_ref() != Some(&written.text)
        })
    }

    pub fn folders(&mut self) -> BTreeSet<PathBuf> {
        let now = clock::now();
        self.files.retain(|_, written| now.0 - written.at.0 < WINDOW_MILLIS);
        self.running.retain(|_, began| now.0 - began.0 < WINDOW_MILLIS);
        self.files.keys().filter_map(|file| file.parent()).map(Path::to_owned).collect()
    }

    pub fn command_began(&mut self, session: String, at: Time) {
        self.running.entry(session).or_insert(at);
    }

    /// What changed while it ran is Claude's doing, and the new baseline.
    pub fn command_ended(&mut self, session: &str, at: Time) {
        let began = self.running.remove(session).map_or(at.0 - MOMENT_MILLIS, |began| began.0 - SLACK_MILLIS);
        for (file, written) in &mut self.files {
            if modified(file).is_some_and(|changed| (began..=at.0).contains(&changed.0)) {
                written.text = read_watchable(file).unwrap_or_default();
            }
        }
    }

    /// The client ends a batch once all hooks of its calls have run. What a formatter or a linter in one
    /// of them has changed is the new baseline. Returns those files.
    pub fn batch_ended(&mut self, session: &str, at: Time) -> Vec<PathBuf> {
        let mut fixed = Vec::new();
        for (file, written) in self.files.iter_mut().filter(|(_, it)| it.origin.session == session) {
            let is_hooks_work = std::mem::take(&mut written.is_in_batch)
                && modified(file).is_some_and(|changed| changed <= at);
            if let Some(text) =
                is_hooks_work.then(|| read_watchable(file)).flatten().filter(|text| *text != written.text)
            {
                written.text = text;
                fixed.push(file.clone());
            }
        }
        fixed
    }

    pub fn turn_ended(&mut self, session: &str) {
        self.running.remove(session);
    }

    /// The user's edit of the file as it is now, unless it is someone else's or has been reported.
    pub fn user_edit(&mut self, file: &Path) -> Option<(Origin, Time, Happening)> {
        let (written, changed, text) = (self.files.get_mut(file)?, modified(file)?, read_watchable(file)?);
        if text != written.text && is_by_git(&written.checkout, changed) {
            self.files.remove(file);
            return None;
        }
        if self.running.values().any(|began| began.0 - SLACK_MILLIS <= changed.0) {
            return None;
        }
        let path = file.to_string_lossy();
        let taken_back = || {
            written.reported.as_ref().map(|_| Happening::UserEdit {
                path: redact::redact_known(&path),
                percent: 0,
                diff: String::new(),
            })
        };
        let edit = user_edit::user_edit(&path, &written.text, &text).or_else(taken_back)?;
        (written.reported.replace(edit.clone()).as_ref() != Some(&edit))
            .then(|| (written.origin.clone(), changed, edit))
    }
}

/// Whatever git writes in a checkout, it then records in the index. Editors have git refresh the index
/// too, so that counts only if it holds this very version of a file, which it shows by being so close behind.
fn is_by_git(checkout: &Path, changed: Time) -> bool {
    let written = |name| modified(&git_folder(checkout)?.join(name)).map(|at| at.0 - changed.0);
    let moved = ["HEAD", "logs/HEAD", "ORIG_HEAD"]
        .into_iter()
        .filter_map(written)
        .any(|after| (0..MOMENT_MILLIS).contains(&after));
    moved || written("index").is_some_and(|after| (0..10 * SLACK_MILLIS).contains(&after))
}
