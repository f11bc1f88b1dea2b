//! Several proposals as one plan, with one approval. Each stays a change of its own.

use anyhow::{Result, ensure};
use evo_core::model::{Edit, ProposalId};
use evo_core::text::counted;
use evo_workspace::edit::checkout::Checkout;
use evo_workspace::edit::cost;
use evo_workspace::edit::preview::{self, Shown};
use serde::{Deserialize, Serialize};
use unicode_width::UnicodeWidthStr;

use super::propose::HOW_OFTEN;
use super::question::{Decision, Intended, Question, fingerprint, intended, question};
use crate::store::{Db, ProjectId};

const ROW_WIDTH: usize = 66;
/// More than this is better read in parts, or on the dashboard.
pub const PROMPT_ROWS: usize = 120;
/// For the plan's own opening.
const HEAD_ROWS: usize = 3;

pub struct Item {
    pub id: ProposalId,
    pub fingerprint: String,
    pub title: String,
    /// The first that it changes.
    pub file: String,
    /// How often it was said.
    pub saves: Option<String>,
    /// The tokens that it adds to every session.
    pub growth: i64,
    text: String,
    /// It has the file's title, so others must come after it.
    opens_its_file: bool,
}

/// What one yes is asked for, and what it is then bound to.
#[derive(Serialize, Deserialize)]
pub struct Approval {
    pub shown: Shown,
    pub fingerprints: Vec<(ProposalId, String)>,
}

impl Approval {
    pub fn of(
        db: &Db,
        project: ProjectId,
        here: &Checkout,
        ids: &[ProposalId],
        decision: Decision,
    ) -> Result<Self> {
        if let [id] = ids {
            let Question { shown, fingerprint, .. } = question(db, project, here, id, decision)?;
            return Ok(Self { shown, fingerprints: vec![(id.clone(), fingerprint)] });
        }
        ensure!(
            !ids.is_empty() && decision == Decision::Accept,
            "give the `ids` to apply, or one for a trial"
        );
        let plan = Plan::of(db, project, here, ids)?;
        ensure!(plan.parts().len() == 1, "Nothing was changed. {}", plan.how_to_apply());
        Ok(Self {
            shown: plan.shown(),
            fingerprints: plan.0.into_iter().map(|it| (it.id, it.fingerprint)).collect(),
        })
    }
}

/// By file, and within each in the order given.
pub struct Plan(pub Vec<Item>);

impl Plan {
    pub fn of(db: &Db, project: ProjectId, here: &Checkout, ids: &[ProposalId]) -> Result<Self> {
        let item = |id: &ProposalId| {
            let Intended { proposal, state, files, .. } = intended(db, project, here, id, Decision::Accept)?;
            let saves = proposal.notes.iter().find(|note| note.starts_with(HOW_OFTEN)).cloned();
            let why = saves.clone().or(proposal.evidence.first().map(preview::citation));
            let home = proposal.lesson.as_ref().and_then(|it| it.home.clone());
            Ok(Item {
                id: id.clone(),
                fingerprint: fingerprint(Decision::Accept, state, &files),
                file: home.or(files.first().map(|it| it.path.clone())).unwrap_or_default(),
                growth: cost::growth(&files, here.root()),
                text: preview::of_item(&proposal, why.as_slice(), &files),
                opens_its_file: proposal.edits.iter().any(|it| matches!(it, Edit::Add { under: None, .. })),
                title: proposal.title,
                saves,
            })
        };
        let mut items: Vec<Item> = ids.iter().map(item).collect::<Result<_>>()?;
        let files: Vec<String> = items.iter().map(|it| it.file.clone()).collect();
        items.sort_by_key(|item| (files.iter().position(|file| *file == item.file), !item.opens_its_file));
        Ok(Self(items))
    }

    pub fn total(&self) -> String {
        let change = match self.0.iter().map(|it| it.growth).sum::<i64>() {
            0 => "as much as now".into(),
            more @ 1.. => format!("about {} more", counted(more, "token")),
            less => format!("about {} less", counted(-less, "token")),
        };
        format!(
            "{}, each of which can be undone by itself. Every session will load {change}.",
            counted(self.0.len(), "change")
        )
    }

    fn shown(&self) -> Shown {
        let items: String = self.0.iter().map(|it| format!("\n{}", it.text)).collect();
        let text = format!("{}\n{items}", self.total());
        Shown { summary: text.clone(), text }
    }

    /// The fewest runs of items that each fit one prompt.
    pub fn parts(&self) -> Vec<Vec<&ProposalId>> {
        let (mut parts, mut room) = (Vec::<Vec<&ProposalId>>::new(), 0);
        for item in &self.0 {
            let needed = rows(&item.text) + 1;
            if needed > room {
                parts.push(Vec::new());
                room = PROMPT_ROWS - HEAD_ROWS;
            }
            room = room.saturating_sub(needed);
            parts.last_mut().into_iter().for_each(|part| part.push(&item.id));
        }
        parts
    }

    /// For Claude.
    pub fn how_to_apply(&self) -> String {
        let call = |part: &Vec<&ProposalId>| serde_json::json!({"ids": part}).to_string();
        match &self.parts()[..] {
            [all] => format!("Call `apply` with {} to ask the user.", call(all)),
            parts => format!(
                "It is too long for one prompt. Call `apply` with each of these in turn, or point to `skill-evo dashboard`, which has it on one page:\n{}",
                parts.iter().map(call).collect::<Vec<_>>().join("\n")
            ),
        }
    }
}

/// On a terminal of 80 columns, inside the client's frame.
pub fn rows(text: &str) -> usize {
    // Terminals differ on a letter of ambiguous width, so it counts as wide. A tab may take eight columns.
    let width = |line: &str| line.width_cjk() + 7 * line.matches('\t').count();
    text.lines().map(|line| width(line).div_ceil(ROW_WIDTH).max(1)).sum()
}
