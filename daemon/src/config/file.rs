//! The shape of `config.toml`. The doc comments are the manual's text.

use std::collections::BTreeMap;

use evo_core::model::Words;
use serde::Deserialize;

use super::values::{Chance, Count, Folder, Hours, Share, Silenced};

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Config {
    /// Folders where nothing is captured.
    pub(super) exclude: Vec<Folder>,
    pub(super) capture: Capture,
    pub(super) trigger: Trigger,
    pub(super) records: Records,
    pub(super) check: Check,
    pub(super) skills: Skills,
    pub(super) quality: Quality,
    pub(super) trials: Trials,
    pub(super) retention: Retention,
    pub(super) daemon: Daemon,
    pub(super) follow: Follow,
    pub(super) projects: BTreeMap<Folder, ProjectSection>,
    /// From these settings and all earlier ones.
    #[serde(skip)]
    pub(super) kept_out: super::KeptOut,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct ProjectSection {
    pub(super) skills: Skills,
    pub(super) check: Check,
    pub(super) capture: Capture,
    pub(super) trigger: Trigger,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct Capture {
    /// Captures nothing. `skill-evo pause` and `resume` set it.
    pub(super) paused: bool,
    /// The share of successful tool calls that is kept. Below 1, verdicts miss opportunities.
    pub(super) tool_sample: Option<Share>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct Trigger {
    /// A session opens with the offer to evolve once so many signals are pending.
    pub(super) pending_signals: Option<Count>,
    /// Or once one is pending, and so many sessions have passed since the last analysis.
    pub(super) sessions: Option<Count>,
    /// A session is long, and is offered a review, with so many prompts or ten times as many events.
    pub(super) review_prompts: Option<Count>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct Records {
    /// Claude may read new prompts in a background agent, which spends tokens. `skill-evo autoread` sets it.
    pub(super) autoread: Option<bool>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct Retention {
    /// How long events are kept.
    pub(super) event_days: Option<Count>,
    /// How long signals, runs and reports are kept.
    pub(super) history_days: Option<Count>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct Daemon {
    /// The daemon ends after so long without a hook or a command.
    pub(super) idle_hours: Option<Hours>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct Follow {
    /// A folder of OpenClaw's sessions to keep reading.
    pub(super) openclaw: Option<Folder>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct Check {
    /// Rules to silence by name, and single findings by id.
    pub(super) ignore: Vec<Silenced>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct Skills {
    /// When Claude is asked to name the skill that it applies: `matching`, `always` or `off`.
    pub(super) check: Option<SkillCheck>,
}

/// When Claude is asked to name the skill that it applies.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Deserialize, serde::Serialize, clap::ValueEnum, strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub enum SkillCheck {
    #[default]
    Matching,
    Always,
    Off,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct Quality {
    /// The skills whose runs are graded. Empty means all.
    pub(super) monitor: Words,
    /// The weight of efficiency in a run's quality.
    pub(super) efficiency: Option<Share>,
    /// The weight of tool diversity.
    pub(super) tool_diversity: Option<Share>,
    /// The weight of the error rate.
    pub(super) error_rate: Option<Share>,
    /// The weight of completeness.
    pub(super) completeness: Option<Share>,
    /// The weight of token efficiency.
    pub(super) token_efficiency: Option<Share>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct Trials {
    /// The share of sessions that get the change.
    pub(super) split: Option<Chance>,
    /// The accepted chance of a false verdict, in trials and in before-and-after.
    pub(super) significance: Option<Chance>,
    /// A trial is applied on a significant fall in breaches of more than this.
    pub(super) apply_gain: Option<Share>,
    /// It is withdrawn on a significant rise of more than this.
    pub(super) withdraw_loss: Option<Share>,
}

#[cfg(test)]
mod tests {
    use schemars::generate::SchemaSettings;
    use serde_json::{Value, json};

    use super::*;
    use evo_workspace::project::Project;

    /// What holds when the file is empty.
    fn defaults() -> Value {
        let config = Config::default();
        let project = config.for_project(&Project::plain("/".as_ref()));
        let mut quality = json!(config.quality_weights());
        quality["monitor"] = json!(config.quality.monitor);
        json!({
            "exclude": [],
            "capture": {"paused": project.paused, "tool_sample": project.tool_sample},
            "trigger": {"pending_signals": project.trigger_signals, "sessions": project.trigger_sessions, "review_prompts": project.review_prompts},
            "records": {"autoread": project.autoread},
            "check": {"ignore": []},
            "skills": {"check": project.skill_check},
            "quality": quality,
            "trials": config.trial_terms(),
            "retention": {"event_days": config.event_days(), "history_days": config.history_days()},
            "daemon": {"idle_hours": config.idle_time().as_secs() / 3600},
            "follow": {"openclaw": config.followed_openclaw()},
        })
    }

    fn rows(name: &str, schema: &Value, default: &Value) -> String {
        let Some(keys) = schema["properties"].as_object() else {
            let default = if default.is_null() { "none".into() } else { format!("`{default}`") };
            return format!(
                "| `{}` | {default} | {} |\n",
                &name[1..],
                schema["description"].as_str().unwrap()
            );
        };
        keys.iter()
            .filter(|(key, _)| *key != "projects")
            .map(|(key, schema)| rows(&format!("{name}.{key}"), schema, default.get(key).unwrap()))
            .collect()
    }

    #[test]
    fn the_manual_lists_the_settings() {
        let schema = SchemaSettings::default()
            .with(|it| it.inline_subschemas = true)
            .into_generator()
            .into_root_schema_for::<Config>();
        let rows = rows("", schema.as_value(), &defaults());
        crate::manual::assert_current(
            "settings.md",
            &format!("\n| Setting | Default | Meaning |\n|---|---|---|\n{rows}"),
        );
    }
}
