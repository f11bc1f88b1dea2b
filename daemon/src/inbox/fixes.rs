//! Putting the fixes of findings in the inbox, and taking them out when they are no longer needed.

use anyhow::Result;
use anyhow::ensure;
use evo_core::model::SignalKind;
use evo_core::model::{Category, Finding, Proposal, ProposalId, ProposalState, Proposer, Severity};
use evo_workspace::edit::plan;
use serde::{Deserialize, Serialize};

use crate::engine::Scope;
use crate::findings::{self, Report};
use crate::store::{proposals, sessions};

/// Unasked, more than this would only bury the inbox.
const UNASKED_LIMIT: usize = 20;

#[derive(Serialize, Deserialize)]
pub struct FileFixes {
    /// Only findings in files whose path holds this.
    pub within: String,
    /// The user asked, so staged moves count, and what they have undone comes back.
    pub is_asked_for: bool,
    /// So does what they have rejected.
    pub reopens_rejected: bool,
}

#[derive(Serialize, Deserialize)]
pub struct FiledFixes {
    pub findings: Vec<Finding>,
    /// Each proposal, with the ids of the findings that it fixes.
    pub fixes: Vec<(ProposalId, Vec<String>)>,
    pub files: Vec<String>,
}

impl FiledFixes {
    /// A line for Claude.
    pub fn describe(&self, finding: &Finding) -> String {
        let Finding { id, category, severity, file, line, message, proof, .. } = finding;
        let remedy = match (self.fixes.iter().find(|(_, fixed)| fixed.contains(id)), &finding.fix) {
            (Some((proposal, _)), _) => format!(" Fix filed as {proposal}."),
            (None, Some(fix)) => format!(" Right would be: {fix}"),
            (None, None) => String::new(),
        };
        format!("- {id} [{category}, {severity}] {file}:{line}: {message}: {proof}.{remedy}\n")
    }
}

impl FileFixes {
    pub fn run_in(self, scope: &Scope) -> Result<FiledFixes> {
        let (engine, checkout) = (scope.engine, &scope.project.checkout);
        let _one_at_a_time = engine.checking.lock();
        let Report { mut findings, mut fixes, mut files, named } =
            findings::in_child_process(&engine.home, &scope.project, self.is_asked_for)?;
        let is_proven = |it: &&Finding| it.category == Category::Stale && it.severity != Severity::Info;
        engine.stale.set(checkout, findings.iter().filter(is_proven).cloned().collect(), named);
        let needed: Vec<String> = findings.iter().map(|finding| finding.id.clone()).collect();
        findings.retain(|finding| finding.file.contains(&self.within));
        fixes.retain(|fix| {
            fix.evidence.iter().any(|cited| findings.iter().any(|finding| finding.id == cited.id))
        });
        // What a tool would write over is only reported.
        fixes.retain(|fix| plan::plan(fix, &scope.checkout()).is_ok());
        fixes.truncate(if self.is_asked_for { usize::MAX } else { UNASKED_LIMIT });
        let fixes = self.reconcile(scope, fixes, &needed)?;
        files.retain(|path| path.contains(&self.within));
        Ok(FiledFixes { findings, fixes, files })
    }

    /// Withdraws the fixes that are no longer needed, and files those that the user has not declined.
    fn reconcile(
        &self,
        scope: &Scope,
        fixes: Vec<Proposal>,
        needed: &[String],
    ) -> Result<Vec<(ProposalId, Vec<String>)>> {
        let own = Proposer::Check { checkout: scope.project.checkout.clone() };

        scope.store().write(|db| {
            let project = match sessions::find_project(db, &scope.project.identity)? {
                Some(project) => project,
                // A project that was forgotten meanwhile must not come back by itself.
                None if fixes.is_empty() || !self.is_asked_for => return Ok(Vec::new()),
                None => sessions::ensure_project(db, &scope.project.identity)?,
            };
            for waiting in
                proposals::in_state(db, project, ProposalState::Waiting)?.iter().filter(|it| it.by == own)
            {
                let is_superseded =
                    fixes.iter().any(|fix| fix.id != waiting.id && shares_evidence(fix, waiting));
                if is_superseded || !waiting.evidence.iter().all(|cited| needed.contains(&cited.id)) {
                    proposals::withdraw(db, project, &waiting.id)?;
                }
            }
            let mut declined = Vec::new();
            if !self.reopens_rejected {
                declined.extend(proposals::in_state(db, project, ProposalState::Rejected)?);
            }
            if !self.is_asked_for {
                declined.extend(proposals::in_state(db, project, ProposalState::Undone)?);
            }
            let mut filed = Vec::new();
            for mut fix in fixes.into_iter().filter(|fix| !declined.iter().any(|it| shares_evidence(fix, it)))
            {
                proposals::save_anew(db, project, &mut fix)?;
                filed.push((fix.id, fix.evidence.into_iter().map(|cited| cited.id).collect()));
            }
            Ok(filed)
        })
    }
}

/// For the watcher, which knows only a folder.
pub fn refresh(engine: &crate::engine::Engine, checkout: &std::path::Path) -> Result<Vec<String>> {
    let scope = Scope::of(engine, checkout)?;
    Ok(FileFixes { within: String::new(), is_asked_for: false, reopens_rejected: false }
        .run_in(&scope)?
        .files)
}

/// A fix rests on findings, which hold in one checkout at one time.
pub fn check_premise(scope: &Scope, proposal: &Proposal) -> Result<()> {
    let mut cited = proposal.evidence.iter().filter(|it| it.kind == SignalKind::Finding).peekable();
    if cited.peek().is_none() {
        return Ok(());
    }
    let found = findings::in_child_process(&scope.engine.home, &scope.project, true)?;
    let holds = match &proposal.by {
        // The same words may be stale here too, but with another remedy.
        Proposer::Check { .. } => {
            found.fixes.iter().any(|fix| fix.title == proposal.title && shares_evidence(fix, proposal))
        }
        _ => cited.any(|it| found.findings.iter().any(|finding| finding.id == it.id)),
    };
    ensure!(
        holds,
        "{} mends something that is not wrong in this checkout now, so nothing was changed; `skill-evo check` shows what is",
        proposal.id
    );
    Ok(())
}

fn shares_evidence(a: &Proposal, b: &Proposal) -> bool {
    a.evidence.iter().any(|cited| b.evidence.iter().any(|it| it.id == cited.id))
}
