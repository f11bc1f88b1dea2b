//! A topic is a rule or a candidate, with all that has been linked to it.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::{
    Candidate, Link, Proposal, ProposalState, Relation, RemarkId, RemarkKind, Rule, RuleId, Stamp,
    StoredRemark, Time,
};
use crate::rules::RuleSet;
use crate::rules::phases::was_absent;
use crate::text::counted;

/// The same words within this time were sent again, and not said again.
const RESENT_MILLIS: i64 = 5 * 60_000;

/// A proposal that was made about a topic.
#[derive(Clone)]
pub struct Filing {
    pub rule: RuleId,
    pub proposal: Proposal,
    pub state: ProposalState,
}

pub struct Topic {
    pub id: RuleId,
    pub text: String,
    pub rule: Option<Rule>,
    pub candidate: Option<Candidate>,
    /// In the order of time.
    pub links: Vec<Link>,
    /// The latest.
    pub filing: Option<Filing>,
    /// What was said while the rule was out of the files, and so is no lapse.
    said_without: HashSet<RemarkId>,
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
    /// It has not been said since a proposal about it was accepted.
    Settled,
    /// It has not been said since it was written, in some other way.
    Written,
}

/// How often something was said.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Said {
    pub times: usize,
    pub sessions: usize,
    pub first: Option<Stamp>,
    pub last: Option<Stamp>,
}

impl Said {
    /// They are in the order of time.
    pub fn of<'r>(remarks: impl Iterator<Item = &'r StoredRemark>) -> Self {
        let mut remarks: Vec<&StoredRemark> = remarks.collect();
        remarks.dedup_by(|later, first| {
            later.remark.text == first.remark.text
                && (later.remark.at.0 - first.remark.at.0).abs() < RESENT_MILLIS
        });
        Self {
            times: remarks.len(),
            sessions: remarks.iter().map(|it| it.conversation).collect::<HashSet<_>>().len(),
            first: remarks.first().map(|it| Stamp(it.remark.at)),
            last: remarks.last().map(|it| Stamp(it.remark.at)),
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

/// The topics whose rules would have saved most come first. `links` and `filings` are in the order of time.
pub fn gather(
    rules: &RuleSet,
    candidates: Vec<Candidate>,
    links: Vec<Link>,
    filings: Vec<Filing>,
) -> Vec<Topic> {
    let written: HashMap<&RuleId, &Rule> = rules.all.iter().map(|rule| (&rule.id, rule)).collect();
    let mut candidates: HashMap<RuleId, Candidate> =
        candidates.into_iter().map(|it| (it.id.clone(), it)).collect();
    let mut latest_filings: HashMap<RuleId, Filing> =
        filings.into_iter().map(|it| (it.rule.clone(), it)).collect();
    let mut links_by_rule = HashMap::<RuleId, Vec<Link>>::new();
    links.into_iter().for_each(|link| links_by_rule.entry(link.rule.clone()).or_default().push(link));

    let topic = |(id, links): (RuleId, Vec<Link>)| {
        let rule = written.get(&id).copied().cloned();
        let candidate = candidates.remove(&id);
        let text = rule.as_ref().map(|it| &it.text).or(candidate.as_ref().map(|it| &it.text))?.clone();
        let absent =
            links.iter().filter(|it| was_absent(rules.phases.of(&id), &it.checkout, it.remark.remark.at));
        let said_without = absent.map(|it| it.remark.id).collect();
        Some(Topic { filing: latest_filings.remove(&id), said_without, id, text, rule, candidate, links })
    };
    let mut topics: Vec<Topic> = links_by_rule.into_iter().filter_map(topic).collect();
    topics.sort_by_cached_key(|topic| {
        let said = topic.said();
        (
            Reverse((topic.saving(), said.sessions, said.times, topic.seen().sessions, said.last)),
            topic.id.clone(),
        )
    });
    topics
}

impl Topic {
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

    /// Each time that the user asked for it.
    pub fn sayings(&self) -> impl Iterator<Item = &StoredRemark> {
        self.support().into_iter().filter(|it| it.remark.is_users_words())
    }

    /// Each time that the user asked for it after `since`, though it was written.
    pub fn lapses(&self, since: Time) -> impl Iterator<Item = &StoredRemark> {
        self.sayings().filter(move |it| it.remark.at > since && !self.said_without.contains(&it.id))
    }

    pub fn said(&self) -> Said {
        Said::of(self.sayings())
    }

    /// What a rule would have saved, had it been written after the first session that asked for it. Each later
    /// session counts one, and two if the user had to correct Claude in it.
    pub fn saving(&self) -> usize {
        let first = self.sayings().next().map(|it| it.conversation);
        let mut by_session = HashMap::new();
        for later in self.sayings().filter(|it| Some(it.conversation) != first) {
            let is_correction = later.remark.is_marked || later.remark.kind != RemarkKind::Prompt;
            let weight = by_session.entry(later.conversation).or_insert(1);
            *weight = (*weight).max(1 + usize::from(is_correction));
        }
        by_session.into_values().sum()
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
        let state = self.filing.as_ref().map(|filing| filing.state);
        let is_answered = self.filing.as_ref().is_some_and(|filing| last_word <= filing.proposal.created_at);
        if self.reversal().is_some() && !is_answered {
            return Status::Reversed;
        }
        match state {
            Some(ProposalState::Waiting) => return Status::Waiting,
            Some(ProposalState::Trying) => return Status::OnTrial,
            Some(ProposalState::Accepted) if is_answered => return Status::Settled,
            Some(_) if is_answered => return Status::Declined,
            _ => {}
        }
        match &self.rule {
            // What was said before it stood as it does now is its origin, and no lapse.
            Some(rule)
                if self.here().all(|it| {
                    it.remark.remark.at <= rule.revised || self.said_without.contains(&it.remark.id)
                }) =>
            {
                Status::Written
            }
            Some(_) => Status::Lapse,
            // It became a skill or a command, which is no one rule.
            None if state == Some(ProposalState::Accepted) => Status::Lapse,
            None => Status::New,
        }
    }
}
