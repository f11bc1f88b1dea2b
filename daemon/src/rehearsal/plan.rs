//! What a rehearsal needs from the record: the two sides, the check, and the moments.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use evo_core::lessons::matcher::CompiledMatcher;
use evo_core::model::{FileChange, Lesson, Matcher, ProposalId, ProposalState, Rule, Time};
use evo_core::text::{one_line, words_of};
use evo_workspace::edit::{changed, plan};
use evo_workspace::instructions::rules::files;
use serde::{Deserialize, Serialize};

use super::sides::{self, Sides};
use crate::engine::Scope;
use crate::inbox::question::rehearsal_key;
use crate::inbox::replay;
use crate::ingest::transcripts;
use crate::rules::rows::Records;
use crate::store::{links, proposals};

#[derive(Serialize, Deserialize)]
pub struct Plan {
    pub title: String,
    /// What the result is kept under.
    pub key: String,
    /// It changes or removes a rule, so the sides are the files as they are and as they would be.
    pub is_revision: bool,
    pub sides: Sides,
    pub check: Option<Matcher>,
    pub checkout: PathBuf,
    /// The latest first.
    pub moments: Vec<Moment>,
}

/// A time at which the user objected, or the check was broken.
#[derive(Serialize, Deserialize)]
pub struct Moment {
    pub at: Time,
    /// Absent once the client has deleted it.
    pub log: Option<PathBuf>,
}

/// A proposal or a rule, as a change from one side to the other.
struct Rehearsed<'a> {
    title: String,
    key: String,
    change: Vec<FileChange>,
    check: Option<Matcher>,
    /// The rule that it is, or that it changes.
    rule: Option<&'a Rule>,
    is_revision: bool,
    cited: Vec<(String, Time)>,
}

/// `id` is a proposal's or a rule's id, a lesson's name, or FILE:LINE.
pub fn make(scope: &Scope, id: &str) -> Result<Plan> {
    let records = Records::of(scope)?;
    let lessons = &records.lessons;
    let files = files(&scope.project.checkout, lessons);
    let entry = scope.store().read(|db| proposals::find(db, scope.id, &ProposalId(id.into())))?;
    let accepted = entry.as_ref().filter(|it| it.state == ProposalState::Accepted).map(|it| &it.proposal.id);
    let made = accepted
        .map(|id| scope.store().read(|db| links::filed_under(db, id)))
        .transpose()?
        .unwrap_or_default();
    let rule = records.rules.find(id).or_else(|| made.iter().find_map(|id| records.rules.get(id)));
    let rehearsed = match (rule, entry) {
        (Some(rule), _) => {
            let lesson = rule.lesson.as_ref().and_then(|id| lessons.find(id)).map(|it| &it.lesson);
            Rehearsed {
                title: rule.text.clone(),
                key: lesson.map_or(rule.id.0.clone(), |it| it.wording()),
                change: sides::as_change(rule, lesson, &files)?,
                check: lesson.and_then(|it| it.breach.clone()),
                rule: Some(rule),
                is_revision: false,
                cited: Vec::new(),
            }
        }
        (None, Some(entry)) if entry.state != ProposalState::Accepted => of_proposal(scope, entry, &records)?,
        _ => bail!(
            "`{}` is no waiting proposal and no rule; `skill-evo inbox` and `skill-evo rules` list them",
            one_line(id, 60)
        ),
    };
    let sides = Sides::of(&rehearsed.change, &files, lessons);
    ensure!(
        sides.without != sides.with,
        "it changes nothing that Claude reads; `skill-evo try` replays a check on your history"
    );
    let is_measurable = rehearsed.check.as_ref().is_none_or(|it| CompiledMatcher::new(it).can_be_measured());
    ensure!(is_measurable, "its check is about an MCP tool, and a rehearsal starts no MCP server");
    let mut required =
        rehearsed.check.iter().flat_map(Matcher::alternatives).flat_map(|it| it.requires.iter());
    ensure!(
        !required.any(|call| call.starts_with("Skill(")),
        "its check requires a skill, and a rehearsal offers none"
    );
    Ok(Plan {
        moments: moments(scope, &records, &rehearsed)?,
        title: one_line(&rehearsed.title, 100),
        key: rehearsed.key,
        is_revision: rehearsed.is_revision,
        sides,
        check: rehearsed.check,
        checkout: scope.project.checkout.clone(),
    })
}

fn of_proposal<'r>(scope: &Scope, entry: proposals::Entry, records: &'r Records) -> Result<Rehearsed<'r>> {
    let (proposal, lessons) = (entry.proposal, scope.lessons()?);
    let change = plan::plan(&proposal, &scope.checkout())
        .with_context(|| format!("{} no longer applies", proposal.id))?;
    let (old, new) = plan::rule_of(&proposal, &change).unzip();
    let removed = words_of(&changed::removed_lines(&change).collect::<Vec<_>>().join(" ")).join(" ");
    let is_changed = |it: &&Rule| {
        let has_its_file = change.iter().any(|file| file.path == it.file);
        has_its_file && !removed.is_empty() && removed.contains(&words_of(&it.words).join(" "))
    };
    let revised = old.flatten().and_then(|old| records.rules.find(&old.id.to_string()));
    let rule = revised.or_else(|| records.rules.all.iter().find(is_changed));
    let old_check = rule.and_then(|it| lessons.find(it.lesson.as_ref()?)?.lesson.breach.clone());
    Ok(Rehearsed {
        key: rehearsal_key(&proposal, &change),
        check: new.and_then(|it| it.breach).or(old_check),
        is_revision: rule.is_some() || !removed.is_empty(),
        cited: proposal.evidence.into_iter().map(|it| (it.session, it.at)).collect(),
        title: proposal.title,
        change,
        rule,
    })
}

/// Those that it came from. Then, in other sessions, those where its check was broken.
fn moments(scope: &Scope, records: &Records, rehearsed: &Rehearsed) -> Result<Vec<Moment>> {
    let topic = rehearsed.rule.and_then(|rule| records.topic(&rule.id));
    let sayings = topic.into_iter().flat_map(|it| it.sayings()).map(|it| (it.session.clone(), it.remark.at));
    let mut times: Vec<_> =
        sayings.chain(rehearsed.cited.iter().cloned()).filter(|it| !it.0.is_empty()).collect();
    times.sort_by_key(|(_, at)| std::cmp::Reverse(*at));
    times.dedup();
    let hits = rehearsed
        .check
        .as_ref()
        .map(|check| replay::run(scope, &Lesson { breach: Some(check.clone()), ..Lesson::default() }, None))
        .transpose()?;
    for hit in hits.into_iter().flat_map(|replay| replay.hits) {
        if times.iter().all(|(session, _)| *session != hit.session) {
            times.push((hit.session, *hit.at));
        }
    }
    let logs = transcripts::logs_by_session(scope);
    Ok(times.into_iter().map(|(session, at)| Moment { at, log: logs.get(&session).cloned() }).collect())
}
