//! Filing a proposal. It changes no file.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use evo_core::model::{Proposal, ProposalId, ProposalState, Proposer};
use evo_core::pass::topics::{Status, Topic};
use evo_core::text::{counted, one_line};
use evo_workspace::edit::cost;
use evo_workspace::edit::draft::Draft;
use serde::{Deserialize, Serialize};

use super::Operation;
use crate::engine::Scope;
use crate::inbox::plan::{Item, Plan};
use crate::inbox::propose;
use crate::rules::{self, topics};
use crate::store::proposals;

const PLAN_LIMIT: usize = 40;

#[derive(Serialize, Deserialize)]
pub struct Propose(pub Draft);

#[derive(Serialize, Deserialize)]
pub struct Proposed {
    pub id: ProposalId,
    /// How long a trial would take, if one is on offer.
    pub trial_days: Option<u32>,
    /// What the user will be shown beside the diff: how often it was said, a replay, its cost.
    #[serde(default)]
    pub notes: Vec<String>,
    /// It holds a rule, and cites a session in which it could be rehearsed.
    #[serde(default)]
    pub can_be_rehearsed: bool,
}

impl Operation for Propose {
    const NAME: &str = "propose";
    type Output = Proposed;

    fn run(self, scope: &Scope) -> Result<Proposed> {
        let proposal = propose::file(&scope.on_record()?, self.0, &[])?;
        Ok(Proposed {
            can_be_rehearsed: proposal.lesson.is_some() && proposal.sessions() > 0,
            id: proposal.id,
            trial_days: proposal.trial_days,
            notes: proposal.notes,
        })
    }
}

/// Claude's way to propose: all at once, with the plan that they make as the answer.
#[derive(Serialize, Deserialize, schemars::JsonSchema)]
pub struct ProposeAll {
    #[serde(default)]
    pub proposals: Vec<Draft>,
    /// The ids of proposals that wait already, to make them part of the plan.
    #[serde(default)]
    pub with: Vec<ProposalId>,
}

impl Operation for ProposeAll {
    const NAME: &str = "propose-all";
    type Output = String;

    fn run(self, scope: &Scope) -> Result<String> {
        ensure!(self.proposals.len() <= PLAN_LIMIT, "give at most {PLAN_LIMIT} proposals");
        let scope = &scope.on_record()?;
        let is_alone = self.proposals.len() == 1 && self.with.is_empty();
        let (mut ids, mut filed, mut refusals) = (self.with, Vec::new(), String::new());
        for mut draft in self.proposals {
            draft.lesson.is_from_claude = true;
            let title = one_line(&draft.title, 80);
            match propose::file(scope, draft, &ids) {
                Ok(proposal) => {
                    ids.push(proposal.id.clone());
                    filed.push(proposal);
                }
                Err(refusal) if is_alone => return Err(refusal),
                Err(refusal) => refusals += &format!("Refused, \"{title}\": {refusal:#}.\n"),
            }
        }
        let waiting = scope.store().read(|db| proposals::in_state(db, scope.id, ProposalState::Waiting))?;
        let mut seen = HashSet::new();
        ids.retain(|id| waiting.iter().any(|it| it.id == *id) && seen.insert(id.clone()));
        ensure!(!ids.is_empty(), "nothing was filed.\n{refusals}");
        let plan = scope.store().read(|db| Plan::of(db, scope.id, &scope.checkout(), &ids))?;
        let mut text = refusals;
        for items in plan.0.chunk_by(|a, b| a.file == b.file) {
            text += &format!("{}\n", items[0].file);
            text.extend(items.iter().map(|item| describe(item, filed.iter().find(|it| it.id == item.id))));
        }
        let left_out = if is_alone { String::new() } else { left_out(scope)? };
        let is_drafted = filed.iter().any(|it| it.by == Proposer::Forge);
        let first = if is_drafted {
            "First have the agent `skill-evo:verifier` read the drafts. Then:\n"
        } else {
            ""
        };
        Ok(format!("{text}{}\n{left_out}{first}{}", plan.total(), plan.how_to_apply()))
    }
}

/// What the user keeps saying and would have to go on saying.
fn left_out(scope: &Scope) -> Result<String> {
    let topics = topics::all(scope, &rules::read(scope)?)?;
    let is_open = |it: &&Topic| {
        let conversations: HashSet<_> = it.support().iter().map(|it| it.conversation).collect();
        matches!(it.status(), Status::New | Status::Lapse) && conversations.len() > 1
    };
    let lines: String = topics
        .iter()
        .filter(is_open)
        .take(PLAN_LIMIT)
        .map(|it| format!("- {} {} ({})\n", it.id, one_line(&it.text, 100), it.counts()))
        .collect();
    Ok(if lines.is_empty() {
        lines
    } else {
        format!("Asked for in several sessions, and in no proposal:\n{lines}")
    })
}

fn describe(Item { id, title, saves, growth, .. }: &Item, filed: Option<&Proposal>) -> String {
    let is_news = |note: &&String| !cost::is_note(note) && Some(*note) != saves.as_ref();
    let notes: String =
        filed.iter().flat_map(|it| &it.notes).filter(is_news).map(|note| format!("  {note}\n")).collect();
    let trial = filed
        .and_then(|it| it.trial_days)
        .map(|days| format!("  A trial would take about {}.\n", counted(days, "day")));
    format!(
        "- {id} {title} ({growth:+} tokens). {}\n{notes}{}",
        saves.as_deref().unwrap_or_default(),
        trial.unwrap_or_default()
    )
}
