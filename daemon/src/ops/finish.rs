//! Ending a review of the brief.

use anyhow::{Context, Result, ensure};
use evo_core::model::Relation;
use evo_core::model::{ProposalId, ProposalState, SignalId};
use evo_core::text::one_line;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Operation;
use super::brief::recurrence_id;
use crate::engine::Scope;
use crate::inbox::apply;
use crate::store::{links, remarks};
use crate::store::{observations, proposals, signals};
use crate::topics;

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Finish {
    /// The number in the brief's heading. Leave it out to record rejections only.
    pub analysis: Option<i64>,
    /// Proposals that the user said in words that they do not want. A plain No is a skip, not a rejection.
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    pub rejected: Vec<ProposalId>,
    /// Signals that hold a lesson for which this analysis had no room. They return in the next brief.
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    pub keep: Vec<SignalId>,
    /// Under "Did these come back?": the corrections that repeat the lesson beside them.
    #[serde(default)]
    pub same: Vec<String>,
    /// Under "Did these come back?": those that are about something else.
    #[serde(default)]
    pub different: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Remaining {
    pub pending_signals: u32,
    pub waiting_proposals: usize,
}

impl Operation for Finish {
    const NAME: &str = "finish";
    type Output = Remaining;

    fn run(self, scope: &Scope) -> Result<Remaining> {
        for id in self.rejected {
            apply::reject(scope, &id)?;
        }
        let rules = (!self.same.is_empty())
            .then(|| topics::unreviewed(scope).and_then(|_| scope.rules()))
            .transpose()?;
        scope.store().write(|db| {
            // Citing one in a proposal has settled it meanwhile, which is no reason to refuse.
            let listed = observations::recurrences(db, scope.id, false)?;
            for (id, is_same) in
                self.same.iter().map(|id| (id, true)).chain(self.different.iter().map(|id| (id, false)))
            {
                let found = listed.iter().find(|(subject, signal, _)| recurrence_id(subject, signal) == *id);
                let (subject, signal, _) = found.with_context(|| {
                    format!("`{}` is not listed under \"Did these come back?\"", one_line(id, 40))
                })?;
                observations::judge(db, scope.id, subject, signal, is_same)?;
                let rule = rules.as_ref().and_then(|rules| rules.find(subject)).filter(|_| is_same);
                if let Some((rule, remark)) = rule.zip(remarks::of_signal(db, signal)?) {
                    links::add(db, remark, &rule.id.0, Relation::Says)?;
                }
                // That may decide a trial.
                scope.engine.has_work.notify_one();
            }
            if let Some(analysis) = self.analysis {
                let was_open = signals::finish_analysis(db, scope.id, analysis, &self.keep)?;
                ensure!(
                    was_open,
                    "there is no open analysis {analysis}; its number is in the brief's heading"
                );
            }
            Ok(Remaining {
                pending_signals: signals::pending(db, scope.id)?,
                waiting_proposals: proposals::in_state(db, scope.id, ProposalState::Waiting)?.len(),
            })
        })
    }
}
