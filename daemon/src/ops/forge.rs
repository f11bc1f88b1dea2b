//! Looking a project over, and proposing the pieces of its skill system.

use anyhow::Result;
use evo_core::instructions::{InstructionFile, Role, skill_of};
use evo_core::lessons::set::LoadedLesson;
use evo_core::model::{Call, ProposalId, ProposalState, Proposer, Severity};
use evo_core::text::frontmatter::Frontmatter;
use evo_core::text::path::name_of;
use evo_workspace::edit::plan;
use evo_workspace::forge::opportunities::{self, Health, Overview};
use evo_workspace::forge::{Answers, Forge, Piece};
use evo_workspace::tree::Tree;
use evo_workspace::{instructions, scan};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Operation;
use crate::engine::Scope;
use crate::findings;
use crate::store::{events, proposals, sessions, signals};

/// The pieces that the user has rejected, which are made again only if asked for by name.
#[derive(Serialize, Deserialize)]
pub struct ListDeclined;

impl Operation for ListDeclined {
    const NAME: &str = "declined-pieces";
    type Output = Vec<Piece>;

    fn run(self, scope: &Scope) -> Result<Vec<Piece>> {
        let rejected = scope.store().read(|db| proposals::in_state(db, scope.id, ProposalState::Rejected))?;
        let is_declined = |piece: &Piece| {
            rejected.iter().flat_map(|it| &it.evidence).any(|cited| cited.id == format!("scan-{piece}"))
        };
        Ok(<Piece as strum::VariantArray>::VARIANTS.iter().copied().filter(is_declined).collect())
    }
}

/// A command that a lesson forbids gives way to the one that the lesson names.
fn corrected_scan(scope: &Scope, tree: &Tree) -> Result<scan::Scan> {
    let (mut scan, lesson_set) = (scan::scan(tree), scope.lessons()?);
    for command in [&mut scan.commands.test, &mut scan.commands.build, &mut scan.commands.lint] {
        let call = Call { tool: "Bash".into(), line: command.clone(), ..Call::default() };
        let forbids = |loaded: &&LoadedLesson| {
            !loaded.is_retired
                && call.line.is_some()
                && loaded.breach.as_ref().is_some_and(|it| it.fits_alone(&call, ""))
        };
        let instead = lesson_set
            .all
            .iter()
            .filter(forbids)
            .find_map(|loaded| loaded.lesson.instead.as_ref()?.command.first());
        *command = instead.cloned().or(command.take());
    }
    Ok(scan)
}

#[derive(Serialize, Deserialize)]
pub struct Survey;

impl Operation for Survey {
    const NAME: &str = "survey";
    type Output = String;

    fn run(self, scope: &Scope) -> Result<String> {
        let tree = Tree::read(&scope.project.checkout);
        let (scan, declined) = (corrected_scan(scope, &tree)?, ListDeclined.run(scope)?);
        let forge = Forge::new(&tree, &scan, &[]);
        let pieces: Vec<_> = forge
            .recommended()
            .into_iter()
            .filter(|(piece, _)| !declined.contains(piece))
            .map(|(piece, reason)| (piece, forge.name(piece), reason))
            .collect();
        let mut findings = findings::in_child_process(&scope.engine.home, &scope.project, true)?.findings;
        findings.retain(|finding| finding.severity != Severity::Info);
        let history = super::pass::offer(scope)?.map_or(String::new(), |line| format!("{line}\n\n"));
        scope.store().read(|db| {
            let uses = events::skill_uses(db, scope.id)?;
            let health = |file: InstructionFile| {
                let name = match file.role {
                    Role::Skill => skill_of(&file.path)?,
                    Role::Command => name_of(&file.path).trim_end_matches(".md"),
                    _ => return None,
                };
                let is_own = |path: &str| {
                    path == file.path || (file.role == Role::Skill && skill_of(path) == Some(name))
                };
                Some(Health {
                    name: name.into(),
                    version: Frontmatter::of(&file.text)
                        .and_then(|it| it.version())
                        .map(|place| file.text[place].into()),
                    uses: uses.get(name).copied().unwrap_or(0),
                    findings: findings.iter().filter(|finding| is_own(&finding.file)).count(),
                })
            };
            Ok(history
                + &opportunities::compose(&Overview {
                    scan: &scan,
                    skills: &instructions::read_all(&tree.root)
                        .into_iter()
                        .filter_map(health)
                        .collect::<Vec<_>>(),
                    pieces: &pieces,
                    findings: findings.len(),
                    pending_signals: signals::pending(db, scope.id)?,
                    sessions: sessions::count_in(db, scope.id)?,
                    prompts: &events::prompts(db, scope.id, 1_500)?,
                }))
        })
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ForgePiece {
    pub piece: Piece,
    #[serde(flatten)]
    pub answers: Answers,
}

impl Operation for ForgePiece {
    const NAME: &str = "forge";
    /// `None` if the project has the piece already.
    type Output = Option<ProposalId>;

    fn run(self, scope: &Scope) -> Result<Self::Output> {
        let tree = Tree::read(&scope.project.checkout);
        let scan = self.answers.over(corrected_scan(scope, &tree)?);
        let Some(mut proposal) = Forge::new(&tree, &scan, &[]).proposal(self.piece)? else { return Ok(None) };
        plan::plan(&proposal, &scope.checkout())?;
        scope.store().write(|db| {
            let project = sessions::ensure_project(db, &scope.project.identity)?;
            for earlier in proposals::in_state(db, project, ProposalState::Waiting)? {
                if earlier.by == Proposer::Forge
                    && earlier.evidence.iter().any(|cited| cited.id == proposal.evidence[0].id)
                {
                    proposals::withdraw(db, project, &earlier.id)?;
                }
            }
            proposals::save_anew(db, project, &mut proposal)
        })?;
        Ok(Some(proposal.id))
    }
}
