//! What happened in a project over a stretch of time, and its four forms.

pub mod csv;
pub mod gather;
pub mod html;
pub mod markdown;
pub mod outlook;

use evo_core::measure::repetition::Repetition;
use evo_core::model::{Stamp, Time, Totals};
use evo_core::text::counted;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Report {
    pub project: String,
    pub from: Stamp,
    /// The first moment that is left out.
    pub until: Stamp,
    /// As it stands today, over all of the project's sessions.
    pub repetition: Option<Repetition>,
    pub working: outlook::Answer,
    pub helping: outlook::Answer,
    pub totals: Totals,
    /// Those of the same length of time before `from`.
    pub earlier: Totals,
    pub trend: Vec<Period>,
    pub learned: Vec<Entry>,
    /// Verdicts as they stand today.
    pub helped: Vec<Entry>,
    pub reverted: Vec<Entry>,
    /// What was mended in this time, and what is stale today.
    pub stale: Vec<Entry>,
    /// What to do, the most urgent first. The subject is the command.
    pub next: Vec<Entry>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Period {
    pub from: Stamp,
    #[serde(flatten)]
    pub totals: Totals,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Entry {
    pub at: Option<Stamp>,
    pub subject: String,
    pub detail: String,
}

pub struct Section<'a> {
    pub heading: &'static str,
    pub entries: &'a [Entry],
    pub if_empty: &'static str,
}

impl Report {
    pub fn window(&self) -> String {
        format!("{} to {}", self.from.date(), Time(self.until.0.0 - 1).date())
    }

    pub fn summary(&self) -> String {
        let headline = format!(
            "Is it working? {}. Is it helping? {}. {} ",
            self.working.headline, self.helping.headline, self.helping.detail
        );
        let now = self.totals;
        if now.sessions == 0 {
            return headline + "No sessions are on record for this time.";
        }
        let before = self.earlier.rate().map_or(String::new(), |rate| {
            format!(
                " ({rate:.1} in the {} before)",
                counted(self.earlier.reviewed_prompts, "reviewed prompt")
            )
        });
        let repeats = match now.rate() {
            Some(rate) => format!(
                "Of {}, {} repeated an earlier one: {rate:.1} per hundred{before}.",
                counted(now.reviewed_prompts, "reviewed prompt"),
                now.repeats
            ),
            None => "None has been reviewed, so repeats are not counted yet.".into(),
        };
        format!(
            "{headline}This time had {} and {}. {repeats} skill-evo added about {} a session.",
            counted(now.sessions, "session"),
            counted(now.prompts, "prompt"),
            counted(now.context_tokens / now.sessions, "token")
        )
    }

    pub fn sections(&self) -> [Section<'_>; 5] {
        [
            ("Most worth doing", &self.next, "Nothing needs you."),
            ("Learned", &self.learned, "Nothing new."),
            ("Helped", &self.helped, "No rule has earned that verdict yet."),
            ("Reverted", &self.reverted, "Nothing was taken back."),
            ("Stale", &self.stale, "Nothing was found stale."),
        ]
        .map(|(heading, entries, if_empty)| Section { heading, entries, if_empty })
    }
}
