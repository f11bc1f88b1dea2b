//! What passes have established about a project's conversations, for rules that no check can measure.

use std::collections::{HashMap, HashSet};

use crate::model::{Conduct, Conversation, Observation, Time};
use crate::model::{Evidence, SignalKind};
use crate::pass::topics::Saying;
use crate::pass::topics::Topic;
use crate::signals::words::SAID_AGAIN;
use crate::text::terms::terms;

pub struct ConversationState {
    pub id: Conversation,
    pub started: Time,
    /// Whether a pass has read all that the user said in it. Absent if they said nothing.
    pub is_reviewed: Option<bool>,
}

/// Claude Code's conversations, by the client's id of the first session of each.
#[derive(Default)]
pub struct Conversations(pub HashMap<String, ConversationState>);

impl Conversations {
    pub fn since(&self, from: Time) -> impl Iterator<Item = &ConversationState> {
        self.0.values().filter(move |it| it.started >= from)
    }

    /// A session in which the user asked for the rule broke it. One that no pass has read is unknown,
    /// and stays only if it looks like a breach.
    pub fn settle(&self, observed: Vec<Observation>, sayings: &[Saying]) -> Vec<Observation> {
        let said_in: HashSet<Conversation> = sayings.iter().map(|it| it.conversation).collect();
        let settled = |observation: Observation| {
            let state = self.0.get(&observation.session);
            let is_reviewed = state.is_some_and(|it| it.is_reviewed == Some(true));
            let conduct = match state.is_some_and(|it| said_in.contains(&it.id)) {
                true => Conduct::Breached,
                // The pass knew the rule, read these words, and did not link them.
                false
                    if is_reviewed
                        && observation.wording.is_some()
                        && observation.conduct == Conduct::Unconfirmed =>
                {
                    Conduct::Kept
                }
                false => observation.conduct,
            };
            let is_known = is_reviewed || matches!(conduct, Conduct::Breached | Conduct::Unconfirmed);
            is_known.then_some(Observation { conduct, is_singled_out: !is_reviewed, ..observation })
        };
        observed.into_iter().filter_map(settled).collect()
    }
}

/// Each time that the user asked for a rule, in the order of time: what is linked to it, and what its
/// changes cite of their words. `conversations` goes by the client's id of a session.
pub fn sayings(
    text: &str,
    topic: Option<&Topic>,
    evidence: &[Evidence],
    conversations: &HashMap<String, Conversation>,
) -> Vec<Saying> {
    let links = topic.into_iter().flat_map(Topic::here);
    let mut counted: HashSet<&str> = links.map(|link| link.remark.remark.signal.0.as_str()).collect();
    let asks_for_it = |cited: &&Evidence| match cited.kind {
        SignalKind::Correction | SignalKind::Instruction => true,
        SignalKind::Lapse => cited.quote.starts_with(SAID_AGAIN),
        // It may be no more than "go ahead", or a link that has since been taken away.
        SignalKind::Candidate => topic.is_none() && !terms(text).is_disjoint(&terms(&cited.quote)),
        _ => false,
    };
    let cited = evidence.iter().filter(asks_for_it).filter(|it| counted.insert(&it.id)).map(|it| Saying {
        at: it.at,
        text: it.quote.trim_start_matches(SAID_AGAIN).into(),
        session: it.session.clone(),
        conversation: conversations.get(&it.session).copied().unwrap_or(Conversation(-it.at.0)),
    });
    let linked = topic.into_iter().flat_map(Topic::support).filter(|it| it.remark.is_users_words());
    let mut all: Vec<Saying> = linked.map(Saying::from).chain(cited).collect();
    all.sort_by_key(|it| it.at);
    all
}
