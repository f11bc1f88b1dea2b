//! Listing the signals that have not been reviewed.

use std::collections::HashMap;

use anyhow::Result;
use evo_core::model::{SignalId, SignalKind, Stamp};
use evo_core::signals::cluster::cluster;
use serde::{Deserialize, Serialize};

use super::Operation;
use crate::engine::Scope;
use crate::store::signals;

#[derive(Serialize, Deserialize)]
pub struct ListSignals {
    pub with_candidates: bool,
}

#[derive(Debug, Serialize, Deserialize, schemars::JsonSchema)]
pub struct SignalRow {
    pub id: SignalId,
    pub kind: SignalKind,
    pub score: f64,
    pub quote: String,
    pub pending: bool,
    pub context: String,
    pub session: String,
    pub at: Stamp,
    /// The best signal among those that say the same.
    pub cluster: SignalId,
    /// In how many independent sessions that was said. `score` has grown with each.
    pub sessions: usize,
    /// The clusters that say the opposite.
    pub conflicts: Vec<SignalId>,
}

impl Operation for ListSignals {
    const NAME: &str = "signals";
    type Output = Vec<SignalRow>;

    fn run(self, scope: &Scope) -> Result<Self::Output> {
        let open = |teaching| scope.store().read(|db| signals::open(db, scope.id, teaching, u32::MAX));
        let mut rows = Vec::new();
        for mut filed in [open(true)?, open(false)?] {
            filed.retain(|it| self.with_candidates || it.signal.kind != SignalKind::Candidate);
            let sessions: HashMap<&SignalId, &String> =
                filed.iter().map(|it| (&it.signal.id, &it.session)).collect();
            for cluster in cluster(&filed) {
                rows.extend(cluster.members.iter().map(|signal| SignalRow {
                    id: signal.id.clone(),
                    kind: signal.kind,
                    score: cluster.confidence_in(signal),
                    quote: signal.quote.clone(),
                    pending: signal.kind.teaches(),
                    context: signal.context.clone(),
                    session: sessions[&signal.id].clone(),
                    at: Stamp(signal.at),
                    cluster: cluster.members[0].id.clone(),
                    sessions: cluster.conversations.len(),
                    conflicts: cluster.conflicts.iter().copied().cloned().collect(),
                }));
            }
        }
        Ok(rows)
    }
}
