//! Where and when the user has kept skill-evo out. It outlives the setting, so that no log fills the gap in later.

use std::path::{Path, PathBuf};

use evo_core::model::Time;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stop {
    /// It holds for all that ever happened there, until it is lifted.
    Exclusion(PathBuf),
    /// For all projects, its folder is the root.
    Pause(PathBuf),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Gap {
    stop: Stop,
    since: Time,
    until: Option<Time>,
    /// Those of the folder's repository that lie elsewhere. Once one is removed, nothing else shows whose it was.
    worktrees: Vec<PathBuf>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct KeptOut(Vec<Gap>);

impl Stop {
    fn folder(&self) -> &Path {
        let (Self::Exclusion(folder) | Self::Pause(folder)) = self;
        folder
    }
}

impl Gap {
    fn covers(&self, place: &Path) -> bool {
        place.starts_with(self.stop.folder()) || self.worktrees.iter().any(|it| place.starts_with(it))
    }
}

impl KeptOut {
    /// `stops` are those of the settings, which were saved at `changed`.
    pub fn follow(&mut self, stops: &[Stop], changed: Time) {
        for gap in self.0.iter_mut().filter(|gap| gap.until.is_none() && !stops.contains(&gap.stop)) {
            gap.until = Some(changed);
        }
        for stop in stops {
            if !self.0.iter().any(|gap| gap.until.is_none() && gap.stop == *stop) {
                let since = if matches!(stop, Stop::Pause(_)) { changed } else { Time(0) };
                self.0.push(Gap { stop: stop.clone(), since, until: None, worktrees: Vec::new() });
            }
        }
    }

    /// Returns whether that is new.
    pub fn add_worktree(&mut self, repository: &Path, worktree: &Path) -> bool {
        let lacking = self
            .0
            .iter_mut()
            .filter(|gap| gap.until.is_none() && gap.covers(repository) && !gap.covers(worktree));
        lacking.map(|gap| gap.worktrees.push(worktree.into())).count() > 0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// What kept any of these places out, at some time from `from` to `to`.
    pub fn stop_for(&self, places: &[PathBuf], from: Time, to: Time) -> Option<&Stop> {
        let applies = |gap: &&Gap| {
            gap.since <= to
                && gap.until.is_none_or(|until| from < until)
                && places.iter().any(|it| gap.covers(it))
        };
        self.0.iter().find(applies).map(|gap| &gap.stop)
    }
}
