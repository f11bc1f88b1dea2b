//! Filing a proposal. It changes no file.

use std::collections::HashSet;

use anyhow::{Context, Result, bail, ensure};
use evo_core::brief::recap;
use evo_core::instructions::{InstructionFile, Role, role_of, skill_of};
use evo_core::model::{
    Evidence, FileChange, Filed, Happening, Proposal, ProposalId, ProposalState, Signal, SignalKind,
};
use evo_core::signals::words;
use evo_core::text::frontmatter::Frontmatter;
use evo_core::text::one_line;
use evo_workspace::check::fixes;
use evo_workspace::edit::draft::{self, Draft, Grounds};
use evo_workspace::edit::{plan, vetting};
use evo_workspace::instructions;
use serde::{Deserialize, Serialize};

use super::{Operation, Scope, cases, inspection, ladder, trials};
use crate::store::{Db, ProjectId, events, proposals, signals};

/// Stands for the prompt in which the user has just asked for the edit.
const LAST_PROMPT: &str = "last-prompt";
const PROPOSALS_AN_ANALYSIS: u32 = 5;
const EVIDENCE_LIMIT: usize = 50;

#[derive(Serialize, Deserialize)]
pub struct Propose(pub Draft);

#[derive(Serialize, Deserialize)]
pub struct Proposed {
    pub id: ProposalId,
    /// How long a trial would take, if one is on offer.
    pub trial_days: Option<u32>,
}

impl Operation for Propose {
    const NAME: &str = "propose";
    type Output = Proposed;

    fn run(self, scope: &Scope) -> Result<Proposed> {
        let grounds = scope.store().read(|db| evidence(db, scope, &self.0.evidence))?;
        let is_asked_for = self.0.evidence.iter().any(|id| id == LAST_PROMPT);
        let (checkout, library) = (scope.checkout(), scope.library()?);
        let mut proposal = self.0.into_proposal(grounds, &checkout, &library)?;
        let files = plan::plan(&proposal, &checkout)?;
        let uses = scope.store().read(|db| events::skill_uses(db, scope.id))?;
        vetting::skills(&files, |name| (!is_asked_for).then(|| in_use(scope, name, uses.get(name)))?)?;
        let replays = scope.store().read(|db| ladder::replays(db, scope, &proposal, &library))?;
        let lost = scope.store().read(|db| {
            cases::attach(db, scope, &mut proposal, &files).and_then(|()| cases::lost(db, scope, &files))
        })?;
        proposal.notes.extend(lost.into_iter().chain(replays).chain(listing_cost(&files)));
        proposal.trial_days = trials::forecast(scope, &proposal)?;
        scope.store().write(|db| {
            ensure!(
                proposals::count_in_analysis(db, scope.id)? < PROPOSALS_AN_ANALYSIS,
                "an analysis makes at most {PROPOSALS_AN_ANALYSIS} proposals; call `finish`"
            );
            refuse_repeats(db, scope.id, &proposal)?;
            proposals::save_waiting(db, scope.id, &proposal)
        })?;
        Ok(Proposed { id: proposal.id, trial_days: proposal.trial_days })
    }
}

fn evidence(db: &Db, scope: &Scope, ids: &[String]) -> Result<Grounds> {
    let project = scope.id;
    ensure!(
        (1..=EVIDENCE_LIMIT).contains(&ids.len()),
        "a proposal needs evidence: 1 to {EVIDENCE_LIMIT} signal ids, or \"{LAST_PROMPT}\" if the user has just asked for it"
    );
    let (mut evidence, mut conversations) = (Vec::<Evidence>::new(), HashSet::new());
    let mut outcomes = Vec::new();
    let findings = match ids.iter().any(|id| id.starts_with("f-")) {
        true => inspection::apart(&scope.engine.home, &scope.project, true)?.findings,
        false => Vec::new(),
    };
    for id in ids {
        if let Some(finding) = findings.iter().find(|finding| finding.id == *id) {
            evidence.push(fixes::evidence(finding));
            continue;
        }
        let (signal, session) = if id == LAST_PROMPT {
            let (event, session) =
                events::last_prompt(db, project)?.context("no prompt of the user's is on record here")?;
            (words::as_candidate(&event), session)
        } else if let Some((event, session)) = events::cited(db, project, id)? {
            let quote = recap::describe(&event, &scope.project.checkout.to_string_lossy());
            let quote =
                quote.with_context(|| format!("the event {id} shows nothing that a rule could rest on"))?;
            outcomes.extend(event.what.outcome().map(|_| (event.at, event.what.has_failed())));
            let signal = words::as_candidate(&event);
            let is_words = matches!(event.what, Happening::Prompt { .. });
            (
                if is_words {
                    signal
                } else {
                    Signal { id: id.clone().into(), kind: SignalKind::Event, quote, ..signal }
                },
                session,
            )
        } else {
            let invented = || {
                format!(
                    "the evidence `{}` is not a signal of this project, nor an event or a finding; cite ids from the brief or from `check`",
                    one_line(id, 40)
                )
            };
            let Filed { signal, session, conversation } =
                signals::find(db, project, id)?.with_context(invented)?;
            conversations.insert(conversation);
            (signal, session)
        };
        if evidence.iter().all(|cited| cited.id != signal.id.0) {
            evidence.push(Evidence::of(signal, session));
        }
    }
    let is_verified = outcomes
        .iter()
        .any(|(at, failed)| *failed && outcomes.iter().any(|(later, failed)| later >= at && !failed));
    ensure!(
        is_verified
            || conversations.len() > 1
            || evidence.iter().any(|cited| cited.kind.is_stated()
                || cited.kind.teaches()
                || matches!(cited.kind, SignalKind::Finding | SignalKind::MissedTrigger)),
        "a pattern that nobody stated needs evidence from two independent sessions, or a failure with what then worked; cite more, or leave it for now"
    );
    Ok(Grounds { evidence, conversations: conversations.len() })
}

fn refuse_repeats(db: &Db, project: ProjectId, proposal: &Proposal) -> Result<()> {
    let rejected = proposals::in_state(db, project, ProposalState::Rejected)?;
    if let Some(earlier) = rejected.iter().find(|earlier| draft::repeats(proposal, earlier)) {
        bail!(
            "the user rejected this as {} ({}); it does not return without new evidence",
            earlier.id,
            earlier.title
        );
    }
    let same = proposals::find(db, project, &proposal.id)?;
    ensure!(
        same.is_none_or(|same| ![ProposalState::Accepted, ProposalState::Trying].contains(&same.state)),
        "this is already in place, as {}",
        proposal.id
    );
    Ok(())
}

fn in_use(scope: &Scope, skill: &str, uses: Option<&u32>) -> Option<String> {
    let names_it = |file: &InstructionFile| {
        let mut words = file.text.split(|c: char| !c.is_alphanumeric() && c != '-' && c != '_');
        skill_of(&file.path) != Some(skill)
            && file.role != Role::Lesson
            && words.any(|word| word == skill)
            && (skill.contains('-')
                || ["/", "`"].iter().any(|mark| file.text.contains(&format!("{mark}{skill}"))))
    };
    let referred = || {
        instructions::read_all(&scope.project.checkout)
            .into_iter()
            .find(names_it)
            .map(|file| format!("{} refers to it", file.path))
    };
    uses.map(|uses| format!("it was used {} lately", evo_core::text::counted(*uses, "time")))
        .or_else(referred)
}

fn listing_cost(files: &[FileChange]) -> Option<String> {
    let chars = |text: &Option<String>| {
        text.as_ref()
            .and_then(|text| Frontmatter::of(text)?.get("description"))
            .map_or(0, |it| it.chars().count() as i64)
    };
    let growth: i64 = files
        .iter()
        .filter(|file| role_of(&file.path) == Some(Role::Skill))
        .map(|file| chars(&file.after) - chars(&file.before))
        .sum();
    (growth > 0).then(|| format!("It adds {growth} characters to the skill listing of every session."))
}
