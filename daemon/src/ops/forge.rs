//! Looking a project over, and proposing the pieces of its skill system.

use anyhow::Result;
use evo_core::instructions::{InstructionFile, Role, skill_of};
use evo_core::lessons::set::LoadedLesson;
use evo_core::model::{Call, ProposalId, ProposalState, Proposer, Severity};
use evo_core::model::{FileChange, Proposal};
use evo_core::pass::topics::{Status, Topic};
use evo_core::signals::know_how::KnowHow;
use evo_core::text::frontmatter::Frontmatter;
use evo_core::text::path::name_of;
use evo_workspace::edit::plan;
use evo_workspace::edit::{cost, preview};
use evo_workspace::forge::opportunities::{self, Health, Overview};
use evo_workspace::forge::{Answers, Forge, Piece};
use evo_workspace::tree::Tree;
use evo_workspace::{instructions, scan};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::VariantArray;

use super::Operation;
use crate::engine::Scope;
use crate::findings;
use crate::findings::experience;
use crate::rules::{self, topics};
use crate::store::{events, proposals, sessions, signals};

/// The pieces that the user has rejected, which are made again only if asked for by name.
fn declined(scope: &Scope) -> Result<Vec<Piece>> {
    let rejected = scope.store().read(|db| proposals::in_state(db, scope.id, ProposalState::Rejected))?;
    let is_declined = |piece: &Piece| {
        rejected.iter().flat_map(|it| &it.evidence).any(|cited| cited.id == format!("scan-{piece}"))
    };
    Ok(Piece::VARIANTS.iter().copied().filter(is_declined).collect())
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

fn know_how(scope: &Scope) -> Result<KnowHow> {
    scope.store().read(|db| experience::know_how(db, scope.id, &scope.project.checkout.to_string_lossy()))
}

/// The piece's proposal, with what it adds to every session, and its files.
fn priced(forge: &Forge, piece: Piece, scope: &Scope) -> Result<Option<(Proposal, Vec<FileChange>)>> {
    let Some(proposal) = forge.proposal(piece)? else { return Ok(None) };
    let files = plan::plan(&proposal, &scope.checkout())?;
    Ok(Some((Proposal { notes: cost::notes(&files, &scope.project.checkout), ..proposal }, files)))
}

/// What `init` would make, each with its diff as it would be once the pieces before it are there.
#[derive(Serialize, Deserialize)]
pub struct PlanPieces {
    pub asked_for: Vec<Piece>,
    pub answers: Answers,
}

impl Operation for PlanPieces {
    const NAME: &str = "plan-pieces";
    type Output = Vec<(Piece, String)>;

    fn run(self, scope: &Scope) -> Result<Self::Output> {
        let (tree, know_how, declined) =
            (Tree::read(&scope.project.checkout), know_how(scope)?, declined(scope)?);
        let scan = self.answers.over(corrected_scan(scope, &tree)?);
        let recommended = Forge::new(&tree, &scan, &know_how, &[]).recommended();
        let is_wanted = |piece: &Piece| {
            self.asked_for.contains(piece)
                || (recommended.iter().any(|(it, _)| it == piece) && !declined.contains(piece))
        };
        let pieces: Vec<Piece> = Piece::VARIANTS.iter().copied().filter(is_wanted).collect();
        let forge = Forge::new(&tree, &scan, &know_how, &pieces);
        let shown = |piece: Piece| match priced(&forge, piece, scope) {
            Ok(Some((proposal, files))) => preview::of_proposal(&proposal, &files).text,
            Ok(None) => format!("The project has {piece} already."),
            Err(refusal) => format!("Left out {piece}: {refusal:#}"),
        };
        Ok(pieces.iter().map(|piece| (*piece, shown(*piece))).collect())
    }
}

#[derive(Serialize, Deserialize)]
pub struct Survey;

impl Operation for Survey {
    const NAME: &str = "survey";
    type Output = String;

    fn run(self, scope: &Scope) -> Result<String> {
        let tree = Tree::read(&scope.project.checkout);
        let (scan, declined) = (corrected_scan(scope, &tree)?, declined(scope)?);
        let know_how = know_how(scope)?;
        let forge = Forge::new(&tree, &scan, &know_how, &[]);
        let mut pieces = Vec::new();
        for (piece, reason) in forge.recommended().into_iter().filter(|(piece, _)| !declined.contains(piece))
        {
            let Ok(Some((proposal, _))) = priced(&forge, piece, scope) else { continue };
            pieces.push((
                piece,
                forge.name(piece),
                format!("{reason}. {}", proposal.notes.join(" ").trim_end_matches('.')),
            ));
        }
        let is_procedure = |it: &Topic| {
            it.status() == Status::New && it.candidate.as_ref().is_some_and(|it| it.is_procedure)
        };
        let topics = topics::all(scope, &rules::read(scope)?)?;
        let procedures: Vec<_> =
            topics.into_iter().filter(is_procedure).take(5).map(|it| (it.id.0, it.text)).collect();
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
                    procedures: &procedures,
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
        let know_how = know_how(scope)?;
        let Some((mut proposal, _)) = priced(&Forge::new(&tree, &scan, &know_how, &[]), self.piece, scope)?
        else {
            return Ok(None);
        };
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
