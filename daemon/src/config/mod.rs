//! `config.toml` in the data folder. A repository has no way to set any of it.

mod edit;
mod file;
mod kept_out;
mod live;
mod values;

use std::path::{Path, PathBuf};
use std::time::Duration;

use evo_core::lessons::delivery::same_skill;
use evo_core::model::{Dimensions, TrialTerms};
use evo_core::patterns::quality;
use evo_workspace::project::Project;
use skill_evo_hook::home::Home;

use file::{Capture, Trigger};
use values::Folder;

pub use edit::{set_autoread, set_followed, set_paused, set_skill_check};
pub use file::{Config, SkillCheck};
pub use kept_out::{KeptOut, Stop};
pub use live::LiveConfig;

pub fn path(home: &Home) -> PathBuf {
    home.root().join("config.toml")
}

/// What holds for one project.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ProjectSettings {
    pub excluded: bool,
    pub paused: bool,
    pub tool_sample: f64,
    pub trigger_signals: u32,
    pub trigger_sessions: u32,
    pub review_prompts: u32,
    pub skill_check: SkillCheck,
    /// Absent until the user has answered.
    pub autoread: Option<bool>,
}

impl Config {
    pub fn quality_weights(&self) -> Dimensions<f64> {
        let it = &self.quality;
        let set = [it.efficiency, it.tool_diversity, it.error_rate, it.completeness, it.token_efficiency];
        Dimensions::from_array(std::array::from_fn(|index| {
            set[index].map_or(quality::WEIGHTS[index], |it| it.0)
        }))
    }

    pub fn monitors(&self, skill: &str) -> bool {
        self.quality.monitor.is_empty() || self.quality.monitor.iter().any(|name| same_skill(name, skill))
    }

    pub fn trial_terms(&self) -> TrialTerms {
        let (set, usual) = (&self.trials, TrialTerms::default());
        TrialTerms {
            split: set.split.map_or(usual.split, |it| it.0),
            significance: set.significance.map_or(usual.significance, |it| it.0),
            apply_gain: set.apply_gain.map_or(usual.apply_gain, |it| it.0),
            withdraw_loss: set.withdraw_loss.map_or(usual.withdraw_loss, |it| it.0),
        }
    }

    pub fn parse(text: &str) -> Result<Self, String> {
        toml::from_str(text).map_err(|error| {
            let start = error.span().map_or(0, |span| span.start);
            let number = text.bytes().take(start).filter(|byte| *byte == b'\n').count();
            let line = evo_core::text::one_line(text.lines().nth(number).unwrap_or_default(), 80);
            format!("line {}, `{line}`: {}", number + 1, evo_core::text::one_line(error.message(), 200))
        })
    }

    /// A section covers its folder and all below it, and the deepest one wins.
    pub fn for_project(&self, project: &Project) -> ProjectSettings {
        let holds = |folder: &Folder| project.folders().any(|own: &Path| own.starts_with(&folder.0));
        let sections: Vec<(&Capture, &Trigger)> = (self.projects.iter().rev())
            .filter(|(folder, _)| holds(folder))
            .map(|(_, section)| (&section.capture, &section.trigger))
            .chain([(&self.capture, &self.trigger)])
            .collect();
        let triggers = || sections.iter().map(|(_, trigger)| trigger);
        ProjectSettings {
            skill_check: (self.projects.iter().rev().filter(|(folder, _)| holds(folder)))
                .find_map(|(_, section)| section.skills.check)
                .or(self.skills.check)
                .unwrap_or_default(),
            excluded: self.exclude.iter().any(holds),
            paused: sections.iter().any(|(capture, _)| capture.paused),
            tool_sample: sections.iter().find_map(|(capture, _)| capture.tool_sample).map_or(1.0, |it| it.0),
            trigger_signals: triggers().find_map(|trigger| trigger.pending_signals).map_or(5, |it| it.0),
            trigger_sessions: triggers().find_map(|trigger| trigger.sessions).map_or(3, |it| it.0),
            autoread: self.records.autoread,
            review_prompts: triggers().find_map(|trigger| trigger.review_prompts).map_or(10, |it| it.0),
        }
    }

    pub fn silences(&self, project: &Project, finding: &evo_core::model::Finding) -> bool {
        let sections = self
            .projects
            .iter()
            .filter(|(folder, _)| project.folders().any(|own| own.starts_with(&folder.0)));
        sections
            .flat_map(|(_, section)| &section.check.ignore)
            .chain(&self.check.ignore)
            .any(|it| it.0 == finding.rule || it.0 == finding.id)
    }

    fn stops(&self) -> Vec<Stop> {
        let excluded = self.exclude.iter().map(|folder| Stop::Exclusion(folder.0.clone()));
        let paused =
            self.projects.iter().filter(|(_, it)| it.capture.paused).map(|(folder, _)| folder.0.clone());
        excluded.chain(paused.chain(self.capture.paused.then(|| "/".into())).map(Stop::Pause)).collect()
    }

    pub fn kept_out(&self) -> &KeptOut {
        &self.kept_out
    }

    pub fn is_paused(&self) -> bool {
        self.capture.paused
    }

    pub fn followed_openclaw(&self) -> Option<PathBuf> {
        self.follow.openclaw.as_ref().map(|folder| folder.0.clone())
    }

    pub fn event_days(&self) -> u32 {
        self.retention.event_days.map_or(30, |days| days.0)
    }

    pub fn history_days(&self) -> u32 {
        self.retention.history_days.map_or(90, |days| days.0)
    }

    pub fn idle_time(&self) -> Duration {
        Duration::from_secs_f64(self.daemon.idle_hours.map_or(24.0, |hours| hours.0) * 3600.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settings(config: &str, folder: &str) -> ProjectSettings {
        Config::parse(config).unwrap().for_project(&Project::plain(Path::new(folder)))
    }

    #[test]
    fn the_deepest_section_wins() {
        let config = "trigger.sessions = 9\n[projects.'/job']\ntrigger.pending_signals = 2\n\
                      [projects.'/job/api']\ntrigger.pending_signals = 7\n";
        let thresholds = |folder| {
            let settings = settings(config, folder);
            (settings.trigger_signals, settings.trigger_sessions)
        };
        assert_eq!(["/job/api", "/job/web", "/jobs"].map(thresholds), [(7, 9), (2, 9), (5, 9)]);
    }

    #[test]
    fn a_file_saved_on_windows_reads_the_same() {
        assert!(settings("\u{feff}exclude = ['/job/']\r\n", "/job/api").excluded);
    }

    #[test]
    fn a_bad_key_or_value_is_named_with_its_line() {
        for (config, expected) in [
            ("[trigger]\nsesions = 3", "line 2, `sesions = 3`: unknown field `sesions`"),
            ("[trigger]\n\nsessions = 0", "line 3, `sessions = 0`: expected a whole number from 1"),
            ("capture.tool_sample = 50", "line 1, `capture.tool_sample = 50`: expected a share"),
            ("daemon.idle_hours = nan", "line 1, `daemon.idle_hours = nan`: expected hours"),
            ("exclude = ['clients']", "line 1, `exclude = ['clients']`: expected a folder"),
            ("exclude = ['/job/*']", "line 1, `exclude = ['/job/*']`: a folder covers all below it"),
        ] {
            let error = Config::parse(config).unwrap_err();
            assert!(error.starts_with(expected), "{error}");
        }
    }
}
