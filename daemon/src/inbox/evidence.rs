//! Looking up the evidence that a draft cites.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use evo_core::model::{
    Conversation, Event, Evidence, Filed, Happening, RemarkId, SignalKind, StoredRemark, Time,
};
use evo_core::pass::recap;
use evo_core::pass::topics::Topic;
use evo_core::rules::RuleSet;
use evo_core::signals::words;
use evo_core::text::one_line;
use evo_workspace::clock;
use evo_workspace::edit::draft::{Grounds, SCAN};
use evo_workspace::instructions::always_loaded::AlwaysLoaded;
use evo_workspace::instructions::notes;

use crate::engine::Scope;
use crate::findings;
use crate::store::{Db, events, remarks, signals};

/// Stands for the prompt in which the user has just asked for the edit.
pub const LAST_PROMPT: &str = "last-prompt";

/// Stands for the length of what every session loads.
const ALWAYS_LOADED: &str = "always-loaded";

const EVIDENCE_LIMIT: usize = 50;
const SHORT_QUOTE: usize = 200;

/// The id of one of `topics` stands for all that is linked to it.
pub fn look_up(db: &Db, scope: &Scope, ids: &[String], topics: &[Topic], rules: &RuleSet) -> Result<Grounds> {
    ensure!(
        (1..=EVIDENCE_LIMIT).contains(&ids.len()),
        "a proposal needs evidence: 1 to {EVIDENCE_LIMIT} ids, or \"{LAST_PROMPT}\" if the user has just asked for it"
    );
    let findings = match ids.iter().any(|id| id.starts_with("f-")) {
        true => findings::in_child_process(&scope.engine.home, &scope.project, true)?.findings,
        false => Vec::new(),
    };
    let mut cited = Cited::default();
    for id in ids {
        if let Some(finding) = findings.iter().find(|finding| finding.id == *id) {
            cited.add(evo_workspace::check::fixes::evidence(finding));
        } else if let Some(topic) = topics.iter().find(|topic| topic.id.0 == *id) {
            cited.add_topic(topic)?;
        } else if let Some(rule) = rules.find(id) {
            let quote = format!("{}:{} says \"{}\"", rule.file, rule.line, one_line(&rule.text, SHORT_QUOTE));
            cited.add_observed(&rule.id.0, quote);
        } else if let Some(quote) = observed(scope, id) {
            cited.add_observed(id, quote);
        } else if id.parse::<RemarkId>().is_ok() {
            cited.add_remark(&crate::rules::topics::remark(db, scope, id)?);
        } else {
            cited.add_from_record(db, scope, id)?;
        }
    }
    ensure!(
        cited.is_enough(),
        "a pattern that nobody stated needs evidence from two independent sessions, or a failure with what then worked; cite more, or leave it for now"
    );
    Ok(Grounds { evidence: cited.evidence, conversations: cited.conversations.len() })
}

/// What the draft itself cites of the user's words, and of recoveries. Citing one links it.
pub fn cited_remarks(db: &Db, scope: &Scope, ids: &[String]) -> Result<Vec<StoredRemark>> {
    let of_event = |event: Option<(Event, String)>| {
        event.map(|(event, _)| words::signal_id(&event).0).unwrap_or_default()
    };
    let remark = |id: &String| match id.parse() {
        Ok(id) => remarks::find(db, scope.id, id),
        // It may be no more than "yes, add that".
        Err(()) if id == LAST_PROMPT => {
            Ok(remarks::of_signal(db, &of_event(events::last_prompt(db, scope.id)?))?
                .filter(|it| it.remark.is_marked))
        }
        Err(()) if id.starts_with("e-") => {
            remarks::of_signal(db, &of_event(events::cited(db, scope.id, id)?))
        }
        Err(()) => remarks::of_signal(db, id),
    };
    ids.iter().filter_map(|id| remark(id).transpose()).collect()
}

/// What is so now, and needs nobody's word: the project's files, the length of what every session loads, or a note of Claude's.
fn observed(scope: &Scope, id: &str) -> Option<String> {
    if id == SCAN {
        return Some("Claude wrote this from the project's files and commits.".into());
    }
    if id == ALWAYS_LOADED {
        return Some(AlwaysLoaded::of(&scope.project.checkout).summary());
    }
    let note = notes::feedback(scope.project.main_folder()).into_iter().find(|it| it.id == id)?;
    Some(format!("Claude noted in its own memory: {}", note.text))
}

#[derive(Default)]
struct Cited {
    evidence: Vec<Evidence>,
    conversations: HashSet<Conversation>,
    /// When each cited tool call was made, and whether it failed.
    calls: Vec<(Time, bool)>,
    has_observation: bool,
}

impl Cited {
    fn add(&mut self, evidence: Evidence) {
        if self.evidence.iter().all(|known| known.id != evidence.id) {
            self.evidence.push(evidence);
        }
    }

    fn add_observed(&mut self, id: &str, quote: String) {
        self.has_observation = true;
        self.add(Evidence::observed(id, SignalKind::Scan, quote, clock::now()));
    }

    fn add_remark(&mut self, remark: &StoredRemark) {
        self.conversations.insert(remark.conversation);
        self.add(remark.evidence());
    }

    fn add_topic(&mut self, topic: &Topic) -> Result<()> {
        let mut remarks = match (topic.reversal(), &topic.rule) {
            (Some(reversal), None) => {
                bail!("the user took {} back in {}, so it is not to be proposed", topic.id, reversal.id)
            }
            (Some(reversal), Some(_)) => vec![reversal],
            (None, _) => topic.support(),
        };
        // The first is shown to the user, so it should be their own words, and read well.
        remarks.sort_by_key(|it| {
            (!it.remark.is_users_words(), it.remark.text.len() > SHORT_QUOTE, !it.remark.is_marked)
        });
        remarks.into_iter().take(EVIDENCE_LIMIT).for_each(|remark| self.add_remark(remark));
        Ok(())
    }

    fn add_from_record(&mut self, db: &Db, scope: &Scope, id: &str) -> Result<()> {
        if id == LAST_PROMPT {
            let (event, session) =
                events::last_prompt(db, scope.id)?.context("no prompt of the user's is on record here")?;
            self.add(Evidence::of(words::as_evidence(&event), session));
        } else if let Some((event, session)) = events::cited(db, scope.id, id)? {
            self.calls.extend(event.what.outcome().map(|_| (event.at, event.what.has_failed())));
            self.add(of_event(&event, session, &scope.project.checkout)?);
        } else {
            let Some(Filed { signal, session, conversation }) = signals::find(db, scope.id, id)? else {
                bail!(
                    "the evidence `{}` is not a signal of this project, nor an event or a finding; cite ids from the pass or from `check`",
                    one_line(id, 40)
                );
            };
            self.conversations.insert(conversation);
            self.add(Evidence::of(signal, session));
        }
        Ok(())
    }

    fn is_enough(&self) -> bool {
        let worked_after =
            |failed_at: Time| self.calls.iter().any(|(at, failed)| *at >= failed_at && !failed);
        let is_verified = self.calls.iter().any(|(at, failed)| *failed && worked_after(*at));
        let stands_alone = |kind: SignalKind| {
            kind.is_stated()
                || kind.teaches()
                || matches!(kind, SignalKind::Finding | SignalKind::MissedTrigger)
        };
        is_verified
            || self.has_observation
            || self.conversations.len() > 1
            || self.evidence.iter().any(|cited| stands_alone(cited.kind))
    }
}

fn of_event(event: &Event, session: String, checkout: &Path) -> Result<Evidence> {
    let id = event.id.citation();
    let quote = recap::describe(event, &checkout.to_string_lossy())
        .with_context(|| format!("the event {id} shows nothing that a rule could rest on"))?;
    Ok(match event.what {
        Happening::Prompt { .. } => Evidence::of(words::as_evidence(event), session),
        _ => Evidence { id, kind: SignalKind::Event, quote, at: event.at, session, case: None },
    })
}
