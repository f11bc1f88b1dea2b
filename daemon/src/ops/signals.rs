//! Listing the signals that have not been reviewed.

use anyhow::Result;
use evo_core::model::{Filed, Signal, SignalId, SignalKind, Stamp};
use serde::{Deserialize, Serialize};

use super::Operation;
use crate::engine::Scope;
use crate::store::signals;

#[derive(Serialize, Deserialize)]
pub struct ListSignals {
    pub with_low_ranked: bool,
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
}

impl Operation for ListSignals {
    const NAME: &str = "signals";
    type Output = Vec<SignalRow>;

    fn run(self, scope: &Scope) -> Result<Self::Output> {
        let open = |teaching| scope.store().read(|db| signals::open(db, scope.id, teaching, u32::MAX));
        let row = |Filed { signal: Signal { id, kind, score, quote, context, at, .. }, session, .. }| {
            SignalRow { id, kind, score, quote, pending: kind.teaches(), context, session, at: Stamp(at) }
        };
        let rows = [open(true)?, open(false)?].into_iter().flatten().map(row);
        Ok(rows.filter(|row| self.with_low_ranked || row.kind != SignalKind::LowRanked).collect())
    }
}
