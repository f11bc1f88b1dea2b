//! Looking a project over, for Claude to set it up, and proposing the facts that need no model.

use anyhow::Result;
use evo_core::instructions::{InstructionFile, Role, skill_of};
use evo_core::lessons::set::LoadedLesson;
use evo_core::model::{Call, Proposal, ProposalId, ProposalState, Severity};
use evo_core::pass::topics::{Status, Topic};
use evo_core::rules::RuleSet;
use evo_core::signals::know_how::KnowHow;
use evo_core::text::frontmatter::Frontmatter;
use evo_core::text::path::name_of;
use evo_core::text::terms::likeness;
use evo_workspace::dossier::{self, section};
use evo_workspace::edit::plan;
use evo_workspace::edit::{cost, preview};
use evo_workspace::forge::facts;
use evo_workspace::forge::opportunities::{self, Health, Overview};
use evo_workspace::project::Project;
use evo_workspace::tree::Tree;
use evo_workspace::{instructions, scan};
use serde::{Deserialize, Serialize};

use super::Operation;
use crate::engine::Scope;
use crate::findings::experience;
use crate::rules::{self, topics};
use crate::snapshot::lessons::domains;
use crate::store::{events, proposals, sessions, signals};
use crate::{findings, inbox};

const SIMILAR_STACK: f64 = 0.3;
const TAUGHT_SHOWN: usize = 12;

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

/// `init`'s one proposal.
#[derive(Serialize, Deserialize)]
pub struct ProposeFacts {
    pub dry_run: bool,
}

#[derive(Serialize, Deserialize)]
pub enum Facts {
    Nothing,
    Diff(String),
    Filed(ProposalId),
}

impl Operation for ProposeFacts {
    const NAME: &str = "propose-facts";
    type Output = Facts;

    fn run(self, scope: &Scope) -> Result<Facts> {
        let tree = Tree::read(&scope.project.checkout);
        let earlier = |state| -> Result<Vec<Proposal>> {
            let all = scope.store().read(|db| proposals::in_state(db, scope.id, state))?;
            Ok(all
                .into_iter()
                .filter(|it| it.evidence.iter().any(|cited| cited.id == facts::EVIDENCE))
                .collect())
        };
        let was_declined = !earlier(ProposalState::Rejected)?.is_empty();
        let proposal = facts::proposal(&tree, &corrected_scan(scope, &tree)?, &know_how(scope)?);
        let Some(mut proposal) = proposal.filter(|_| !was_declined) else { return Ok(Facts::Nothing) };
        let files = plan::plan(&proposal, &scope.checkout())?;
        proposal.notes = cost::notes(&files, &tree.root);
        if self.dry_run {
            return Ok(Facts::Diff(preview::of_proposal(&proposal, &files).text));
        }
        for waiting in earlier(ProposalState::Waiting)? {
            scope.store().write(|db| proposals::withdraw(db, scope.id, &waiting.id))?;
        }
        Ok(Facts::Filed(inbox::file(scope, proposal)?.id))
    }
}

/// The rules that the user has accepted in other projects of the same language or with the same libraries.
fn taught_elsewhere(scope: &Scope, rules: &RuleSet) -> Result<Vec<String>> {
    let (config, own) = (scope.engine.config.current().config, domains(&scope.project.checkout));
    let mut taught = Vec::new();
    for (id, identity) in
        scope.store().read(sessions::projects)?.into_iter().filter(|(id, _)| *id != scope.id)
    {
        let other = Project::of(Project::plain(&identity).main_folder());
        if !config.for_project(&other).excluded && likeness(&own, &domains(&other.checkout)) >= SIMILAR_STACK
        {
            let accepted = scope.store().read(|db| proposals::in_state(db, id, ProposalState::Accepted))?;
            let lessons = accepted.into_iter().filter_map(|it| it.lesson).filter(|it| !it.id.is_global);
            taught.extend(lessons.map(|it| it.text).filter(|text| rules.paraphrased_by(text).is_none()));
        }
    }
    Ok(taught.into_iter().rev().take(TAUGHT_SHOWN).collect())
}

#[derive(Serialize, Deserialize)]
pub struct Survey;

impl Operation for Survey {
    const NAME: &str = "survey";
    type Output = String;

    fn run(self, scope: &Scope) -> Result<String> {
        let tree = Tree::read(&scope.project.checkout);
        let (scan, rules) = (corrected_scan(scope, &tree)?, rules::read(scope)?);
        let KnowHow { commands, cures, hosts } = know_how(scope)?;
        let dossier = [
            dossier::of(&tree),
            section("Commands that worked in recent sessions", commands),
            section("Errors that came up again, with their cures", cures.iter().map(ToString::to_string)),
            section("Hosts that sessions reached; ask before you write one down", hosts),
            section("Rules that the user has accepted in similar projects", taught_elsewhere(scope, &rules)?),
        ];
        let is_procedure = |it: &Topic| {
            it.status() == Status::New && it.candidate.as_ref().is_some_and(|it| it.is_procedure)
        };
        let topics = topics::all(scope, &rules)?;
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
                    procedures: &procedures,
                    findings: findings.len(),
                    pending_signals: signals::pending(db, scope.id)?,
                    sessions: sessions::count_in(db, scope.id)?,
                    prompts: &events::prompts(db, scope.id, 1_500)?,
                })
                + &dossier.concat())
        })
    }
}
