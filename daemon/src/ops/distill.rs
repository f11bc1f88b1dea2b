//! The material for `/skill-evo distill`: what recurs widely enough to be a principle, and what has failed.

use std::collections::BTreeSet;
use std::fmt::Write;

use anyhow::Result;
use evo_core::model::ProposalState;
use evo_core::signals::cluster::{Cluster, cluster};
use evo_core::text::{counted, one_line};
use evo_workspace::clock;
use serde::{Deserialize, Serialize};

use super::Operation;
use super::lessons::ListLessons;
use crate::engine::Scope;
use crate::store::{proposals, signals};

const SILENT_DAYS: u32 = 60;

#[derive(Serialize, Deserialize)]
pub struct Distill;

impl Operation for Distill {
    const NAME: &str = "distill";
    type Output = String;

    fn run(self, scope: &Scope) -> Result<String> {
        let pool = scope.store().read(|db| signals::pool(db, scope.id))?;
        let accepted = scope.store().read(|db| proposals::in_state(db, scope.id, ProposalState::Accepted))?;
        let principles = accepted.into_iter().filter(|it| it.lesson.as_ref().is_some_and(|it| it.principle));
        let distilled: BTreeSet<String> = principles.flat_map(|it| it.evidence).map(|it| it.id).collect();
        let is_silent =
            |theme: &Cluster| theme.members.iter().all(|it| it.at.plus_days(SILENT_DAYS) < clock::now());
        let (silent, live): (Vec<Cluster>, Vec<Cluster>) = cluster(&pool).into_iter().partition(is_silent);
        scope.store().write(|db| {
            silent.iter().flat_map(|theme| &theme.members).try_for_each(|it| signals::prune(db, &it.id))
        })?;
        let mut text = format!(
            "Pruned {} silent for {SILENT_DAYS} days; {} remain in the pool.\n\n## Themes seen in three or more sessions\n",
            counted(silent.len(), "theme"),
            live.len()
        );
        let is_principle = |theme: &Cluster| theme.members.iter().any(|it| distilled.contains(&it.id.0));
        for theme in
            live.iter().filter(|theme| theme.conversations.len() >= 3 && !is_principle(theme)).take(10)
        {
            let ids: Vec<&str> = theme.members.iter().take(10).map(|it| it.id.0.as_str()).collect();
            writeln!(
                text,
                "- {} [{} sessions] \"{}\"",
                ids.join(", "),
                theme.conversations.len(),
                one_line(&theme.members[0].quote, 200)
            )?;
            let contexts: BTreeSet<String> = theme
                .members
                .iter()
                .filter(|it| !it.context.is_empty())
                .map(|it| one_line(&it.context, 100))
                .collect();
            text.extend(contexts.iter().take(4).map(|context| format!("  After: {context}\n")));
        }
        writeln!(text, "\n## The rest of the pool, where one theme may hide in different words")?;
        text.extend(live.iter().filter(|theme| theme.conversations.len() < 3).take(30).map(|theme| {
            format!("- {} \"{}\"\n", theme.members[0].id, one_line(&theme.members[0].quote, 120))
        }));
        Ok(format!("{text}\n## Lessons\n{}", ListLessons.run(scope)?.describe(40)))
    }
}
