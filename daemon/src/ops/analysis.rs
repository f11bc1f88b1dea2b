//! Reading a project's signals: as a list, or as the brief for an analysis.

use anyhow::{Result, ensure};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::changes::Reject;
use super::{Operation, Scope};
use crate::evolve::brief::{self, Material};
use crate::evolve::digest;
use crate::evolve::quiet::{Quiet, Voice};
use crate::model::{Filed, ProposalId, ProposalState, SignalId, SignalKind};
use crate::project::instructions;
use crate::store::{proposals, sessions, signals, voices};

/// More signals than a brief can show, so that clusters are counted well.
const CONSIDERED: u32 = 2_000;

#[derive(Serialize, Deserialize)]
pub struct ListSignals {
    pub with_candidates: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct SignalRow {
    pub id: SignalId,
    pub kind: SignalKind,
    pub score: f64,
    pub quote: String,
    pub pending: bool,
    pub context: String,
    pub session: String,
    pub at: Timestamp,
}

impl Operation for ListSignals {
    const NAME: &str = "signals";
    type Output = Vec<SignalRow>;

    fn run(self, scope: &Scope) -> Result<Self::Output> {
        let open = |teaching| scope.store().read(|db| signals::open(db, scope.id, teaching, u32::MAX));
        let row = |Filed { signal, session, .. }| SignalRow {
            pending: signal.kind.teaches(),
            at: signal.at.timestamp(),
            id: signal.id,
            kind: signal.kind,
            score: signal.score,
            quote: signal.quote,
            context: signal.context,
            session,
        };
        let rows = open(true)?.into_iter().chain(open(false)?).map(row);
        Ok(rows.filter(|row| self.with_candidates || row.kind != SignalKind::Candidate).collect())
    }
}

#[derive(Serialize, Deserialize)]
pub struct GetBrief {
    /// Whether this begins an analysis, or is only a look.
    pub begin_analysis: bool,
}

impl Operation for GetBrief {
    const NAME: &str = "brief";
    type Output = String;

    fn run(self, scope: &Scope) -> Result<String> {
        let root = &scope.project.checkout;
        let files = instructions::read_all(root);
        let brief = scope.store().read(|db| {
            Ok(brief::compose(&Material {
                digest: &instructions::read_small(&root.join(digest::PATH)).unwrap_or_default(),
                files: &files,
                waiting: &proposals::in_state(db, scope.id, ProposalState::Waiting)?,
                rejected: &proposals::in_state(db, scope.id, ProposalState::Rejected)?,
                teaching: &signals::open(db, scope.id, true, CONSIDERED)?,
                informing: &signals::open(db, scope.id, false, CONSIDERED)?,
                pending: signals::pending(db, scope.id)?,
            }))
        })?;
        let mut heading = format!("# skill-evo brief for {}", root.display());
        if self.begin_analysis {
            let analysis = scope.store().write(|db| {
                let project = sessions::ensure_project(db, &scope.project.identity)?;
                voices::update(db, project, Voice::Trigger, Quiet::heeded)?;
                signals::begin_analysis(db, project, &brief.covered)
            })?;
            heading += &format!(" (analysis {analysis})");
        }
        Ok(format!("{heading}\n\n{}", brief.text))
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Finish {
    /// The number in the brief's heading. Leave it out to record rejections only.
    pub analysis: Option<i64>,
    /// Proposals that the user said in words that they do not want. A plain No is a skip, not a rejection.
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    pub rejected: Vec<ProposalId>,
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
            Reject { id }.run(scope)?;
        }
        scope.store().write(|db| {
            if let Some(analysis) = self.analysis {
                let was_open = signals::finish_analysis(db, scope.id, analysis)?;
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
