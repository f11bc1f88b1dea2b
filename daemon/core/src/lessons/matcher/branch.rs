//! What a matcher asks of the branch on which a call acts.

use globset::GlobSet;

use super::paths::globs;
use super::{Fit, Surroundings, absolute};
use crate::model::Call;
use crate::text::shell::git::{Destination, Switch};

pub struct Branches {
    names: Vec<String>,
    patterns: GlobSet,
}

impl Branches {
    pub fn new(written: &[String]) -> Self {
        let (patterns, names): (Vec<String>, _) = written.iter().cloned().partition(|it| it.contains('*'));
        Self { names, patterns: globs(&patterns).unwrap_or_default() }
    }

    pub fn is_any(&self) -> bool {
        self.names.is_empty() && self.patterns.is_empty()
    }

    fn have(&self, branch: &str) -> Fit {
        (self.names.iter().any(|it| it == branch) || self.patterns.is_match(branch)).into()
    }

    /// For the branch of the checkout that holds `path`, once the first `commands` of the call's line have run.
    pub fn fit_at(&self, path: &str, commands: usize, call: &Call, around: &dyn Surroundings) -> Fit {
        if self.is_any() {
            return Fit::Yes;
        }
        for command in call.commands()[..commands].iter().rev() {
            let Some(switch) = command.switch() else { continue };
            let Some(folder) = &command.folder else { return Fit::Unknown };
            if around.share_a_branch(&absolute(call.start(around.checkout()), folder), path) {
                return match switch {
                    Switch::To(branch) => self.have(branch),
                    Switch::Perhaps(branch) if !branch.starts_with("origin/") => {
                        self.have(branch).max(Fit::Unknown)
                    }
                    _ => Fit::Unknown,
                };
            }
        }
        around.branch_at(path, call).map_or(Fit::Unknown, |branch| self.have(&branch))
    }

    /// A push is on the branches that it goes to, and any other command on that of its folder.
    pub fn fit_command(&self, folder: &str, index: usize, call: &Call, around: &dyn Surroundings) -> Fit {
        if self.is_any() {
            return Fit::Yes;
        }
        let fit = |destination| match destination {
            Destination::Branch(branch) => self.have(branch),
            Destination::Current => self.fit_at(folder, index, call, around),
            Destination::Every if !self.names.is_empty() => Fit::Yes,
            Destination::Every | Destination::Unknown => Fit::Unknown,
        };
        Fit::any(
            call.commands()[index].destinations().unwrap_or(vec![Destination::Current]).into_iter().map(fit),
        )
    }
}
