//! A project's rules, with what the user is known to have said about each.

use std::collections::HashMap;

use anyhow::Result;
use evo_core::measure::review::{self, Conversations};
use evo_core::model::{Conversation, Evidence, ProposalId, Rule};
use evo_core::pass::topics::{Saying, Topic};
use evo_core::rules::RuleSet;

use crate::engine::Scope;
use crate::store::sessions;
use crate::topics;

pub struct Linked {
    pub rules: RuleSet,
    pub topics: Vec<Topic>,
    pub conversations: Conversations,
    /// Places in `topics`, by id.
    places: HashMap<String, usize>,
    conversation_of_session: HashMap<String, Conversation>,
}

impl Linked {
    pub fn read(scope: &Scope) -> Result<Self> {
        let rules = scope.rules()?;
        let topics = topics::all(scope, &rules)?;
        scope.store().read(|db| {
            Ok(Self {
                conversations: sessions::conversations(db, scope.id)?,
                conversation_of_session: sessions::conversation_of_each(db, scope.id)?,
                places: topics.iter().enumerate().map(|(place, it)| (it.id.clone(), place)).collect(),
                rules,
                topics,
            })
        })
    }

    pub fn topic_of(&self, rule: &Rule) -> Option<&Topic> {
        self.places.get(&rule.id.0).map(|place| &self.topics[*place])
    }

    pub fn topic_filed_as(&self, proposal: &ProposalId) -> Option<&Topic> {
        self.topics.iter().find(|topic| topic.filing.as_ref().is_some_and(|it| it.proposal.id == *proposal))
    }

    pub fn sayings(&self, text: &str, topic: Option<&Topic>, evidence: &[Evidence]) -> Vec<Saying> {
        review::sayings(text, topic, evidence, &self.conversation_of_session)
    }
}
