//! A topic is a rule or a candidate, with all that has been linked to it.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::{
    Candidate, Conversation, Link, Proposal, ProposalState, Relation, Rule, RuleId, Stamp, StoredRemark, Time,
};
use crate::rules::RuleSet;
use crate::text::counted;

/// The same words within this time were sent again, and not said again.
const RESENT_MILLIS: i64 = 5 * 60_000;

/// A proposal that was made about a topic.
#[derive(Clone)]
pub struct Filing {
    pub subject: String,
    pub proposal: Proposal,
    pub state: ProposalState,
}

pub struct Topic {
    /// That of its rule once it has one, and until then that of its candidate.
    pub id: String,
    /// The ids that its links are stored under.
    pub subjects: Vec<String>,
    pub text: String,
    pub rule: Option<Rule>,
    pub candidate: Option<Candidate>,
    /// In the order of time.
    pub links: Vec<Link>,
    /// The latest.
    pub filing: Option<Filing>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Status {
    /// It is written nowhere, and has not been proposed.
    New,
    /// It is written, and the user has had to say it all the same.
    Lapse,
    /// The user's last word on it takes it back.
    Reversed,
    Waiting,
    OnTrial,
    /// Its proposal was rejected or undone, and it has not been said since.
    Declined,
    Settled,
}

/// How often something was said.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Said {
    pub times: usize,
    pub sessions: usize,
    pub first: Option<Stamp>,
    pub last: Option<Stamp>,
}

/// One time that the user asked for something.
#[derive(Clone, Debug)]
pub struct Saying {
    pub at: Time,
    pub text: String,
    /// The client's id for the session.
    pub session: String,
    pub conversation: Conversation,
}

impl From<&StoredRemark> for Saying {
    fn from(StoredRemark { remark, session, conversation, .. }: &StoredRemark) -> Self {
        Self {
            at: remark.at,
            text: remark.text.clone(),
            session: session.clone(),
            conversation: *conversation,
        }
    }
}

impl Said {
    /// They are in the order of time.
    pub fn of(sayings: impl Iterator<Item = impl Into<Saying>>) -> Self {
        let mut sayings: Vec<Saying> = sayings.map(Into::into).collect();
        sayings.dedup_by(|later, first| {
            later.text == first.text && (later.at.0 - first.at.0).abs() < RESENT_MILLIS
        });
        Self {
            times: sayings.len(),
            sessions: sayings.iter().map(|it| it.conversation).collect::<HashSet<_>>().len(),
            first: sayings.first().map(|it| Stamp(it.at)),
            last: sayings.last().map(|it| Stamp(it.at)),
        }
    }
}

impl fmt::Display for Said {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.times, self.last) {
            (_, None) => out.write_str("never"),
            (1, Some(last)) => write!(out, "once, on {}", last.date()),
            (times, Some(last)) => {
                write!(out, "{times} times in {}, last on {}", counted(self.sessions, "session"), last.date())
            }
        }
    }
}

/// The topics with the most sessions come first. `links` and `filings` are in the order of time.
pub fn gather(
    rules: &RuleSet,
    candidates: Vec<Candidate>,
    links: Vec<Link>,
    filings: Vec<Filing>,
) -> Vec<Topic> {
    let (mut topics, mut place_of) = (Vec::<Topic>::new(), HashMap::<String, usize>::new());
    let linked: HashSet<&str> = links.iter().map(|link| link.subject.as_str()).collect();
    for rule in rules.all.iter().filter(|rule| linked.contains(rule.id.0.as_str())) {
        place_of.insert(rule.id.0.clone(), topics.len());
        topics.push(Topic::of_rule(rule));
    }
    for candidate in candidates {
        let topic = match rule_made_of(&candidate, &filings, rules) {
            Some(rule) => Topic::of_rule(rule),
            None => Topic::new(&candidate.id, &candidate.text),
        };
        let place = *place_of.entry(topic.id.clone()).or_insert_with(|| {
            topics.push(topic);
            topics.len() - 1
        });
        if place_of.insert(candidate.id.clone(), place).is_none() {
            topics[place].subjects.push(candidate.id.clone());
        }
        topics[place].candidate = Some(candidate);
    }

    for link in links {
        let Some(topic) = place_of.get(&link.subject).map(|place| &mut topics[*place]) else { continue };
        if topic.links.iter().all(|known| known.remark.id != link.remark.id) {
            topic.links.push(link);
        }
    }
    for filing in filings {
        if let Some(place) = place_of.get(&filing.subject).copied() {
            topics[place].filing = Some(filing);
        }
    }
    topics.retain(|topic| !topic.links.is_empty());
    topics.sort_by_cached_key(|topic| {
        let (said, seen) = (topic.said(), topic.seen());
        Reverse((said.sessions, said.times, seen.sessions, said.last))
    });
    topics
}

/// The rule that an accepted proposal has made of the candidate.
fn rule_made_of<'r>(candidate: &Candidate, filings: &[Filing], rules: &'r RuleSet) -> Option<&'r Rule> {
    let accepted =
        filings.iter().rfind(|it| it.subject == candidate.id && it.state == ProposalState::Accepted)?;
    let lesson = accepted.proposal.lesson.as_ref()?;
    rules.find(&RuleId::of_words(&lesson.text).0).or_else(|| rules.find(&lesson.id.to_string()))
}

impl Topic {
    fn new(id: &str, text: &str) -> Self {
        Self {
            id: id.into(),
            subjects: vec![id.into()],
            text: text.into(),
            rule: None,
            candidate: None,
            links: Vec::new(),
            filing: None,
        }
    }

    fn of_rule(rule: &Rule) -> Self {
        Self { rule: Some(rule.clone()), ..Self::new(&rule.id.0, &rule.text) }
    }

    pub fn has_id(&self, id: &str) -> bool {
        self.subjects.iter().any(|subject| subject == id)
    }

    /// The links made in this project.
    pub fn here(&self) -> impl Iterator<Item = &Link> {
        self.links.iter().filter(|link| link.elsewhere.is_none())
    }

    /// What asks for it in this project, since it was last taken back here.
    pub fn support(&self) -> Vec<&StoredRemark> {
        let links: Vec<&Link> = self.here().collect();
        let start =
            links.iter().rposition(|link| link.relation == Relation::Reverses).map_or(0, |last| last + 1);
        links[start..].iter().map(|link| &link.remark).collect()
    }

    pub fn reversal(&self) -> Option<&StoredRemark> {
        self.here().last().filter(|link| link.relation == Relation::Reverses).map(|link| &link.remark)
    }

    pub fn said(&self) -> Said {
        Said::of(self.support().into_iter().filter(|it| it.remark.is_users_words()))
    }

    /// How often a failure and its remedy showed it.
    pub fn seen(&self) -> Said {
        Said::of(self.support().into_iter().filter(|it| !it.remark.is_users_words()))
    }

    pub fn other_projects(&self) -> usize {
        let saying = self.links.iter().filter(|link| link.relation == Relation::Says);
        saying.filter_map(|link| link.elsewhere.as_ref()).collect::<HashSet<_>>().len()
    }

    /// "said 7 times in 5 sessions, last on 2026-01-05".
    pub fn counts(&self) -> String {
        let counts =
            [("said", self.said()), ("seen", self.seen())].into_iter().filter(|(_, it)| it.times > 0);
        let elsewhere = Some(self.other_projects()).filter(|count| *count > 0);
        let parts = counts.map(|(verb, count)| format!("{verb} {count}"));
        parts
            .chain(elsewhere.map(|count| format!("also said in {}", counted(count, "other project"))))
            .collect::<Vec<_>>()
            .join("; ")
    }

    pub fn status(&self) -> Status {
        let last_word = self.here().last().map(|link| link.remark.remark.at).unwrap_or_default();
        let answered =
            self.filing.as_ref().filter(|filing| last_word <= filing.proposal.created_at).map(|it| it.state);
        // A lesson knows when it was made. What was said before that is its origin, and no lapse.
        let is_origin = |rule: &Rule| rule.lesson.is_some() && last_word <= rule.since;
        match (self.filing.as_ref().map(|filing| filing.state), answered, &self.rule) {
            (_, None, _) if self.reversal().is_some() => Status::Reversed,
            (Some(ProposalState::Waiting), ..) => Status::Waiting,
            (Some(ProposalState::Trying), ..) => Status::OnTrial,
            (_, Some(ProposalState::Rejected | ProposalState::Undone), _) => Status::Declined,
            (_, Some(_), _) => Status::Settled,
            (_, _, Some(rule)) if is_origin(rule) => Status::Settled,
            (_, _, Some(_)) | (Some(ProposalState::Accepted), ..) => Status::Lapse,
            _ => Status::New,
        }
    }
}
