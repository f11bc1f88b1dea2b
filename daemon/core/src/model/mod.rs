//! The nouns of the loop, and nothing else. Their JSON is what the database stores.

mod call;
mod change;
mod encoding;
mod event;
mod finding;
mod judgement;
mod lesson;
mod matcher;
mod measurement;
mod proposal;
mod proposal_state;
mod rehearsal;
mod remark;
mod rule;
mod run;
mod signal;
mod text_change;
mod time;
mod totals;
mod usage;

pub use call::Call;
pub use change::FileChange;
pub use encoding::Encode;
pub use event::{
    Author, Event, EventId, Happening, Invoker, ListItem, Outcome, QUESTION_TOOL, REPLY_CHARS, SessionSource,
    Symptom, Trouble,
};
pub use finding::{Category, Finding, Severity, Splice};
pub use judgement::{Basis, Judgement, Proof, Refutation, Tally, Truth};
pub use lesson::{Encounter, Enforcement, Lesson, LessonId, When, Words, always_or_map};
pub use matcher::{Examples, Matcher, one_or_several};
pub use measurement::{Assessment, Fate, Occasion, Side, Trial, TrialTerms, Verdict, Welch};
pub use proposal::{Edit, Evidence, Proposal, ProposalId, Proposer, Reflection};
pub use proposal_state::{ProposalState, Transition, WrongState};
pub use rehearsal::{Rehearsal, RehearsalOutcome, RehearsedSide};
pub use remark::{Candidate, Link, Relation, Remark, RemarkId, RemarkKind, StoredRemark};
pub use rule::{Loading, Phase, Rule, RuleId, RuleState};
pub use run::{Dimensions, Ending, Made, Run, Step};
pub use signal::{Conversation, Filed, Signal, SignalId, SignalKind};
pub use text_change::TextChange;
pub use time::{Stamp, Time};
pub use totals::Totals;
pub use usage::{Tokens, Usage};

/// An id that people see and type.
macro_rules! text_id {
    ($name:ident) => {
        #[derive(
            Clone,
            Debug,
            PartialEq,
            Eq,
            Hash,
            PartialOrd,
            Ord,
            serde::Serialize,
            serde::Deserialize,
            schemars::JsonSchema,
        )]
        #[serde(transparent)]
        pub struct $name(pub String);

        impl std::fmt::Display for $name {
            fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                out.write_str(&self.0)
            }
        }

        impl From<String> for $name {
            fn from(id: String) -> Self {
                Self(id)
            }
        }
    };
}
use text_id;
