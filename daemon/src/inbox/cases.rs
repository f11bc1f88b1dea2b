//! The calls and words that gave rise to a lesson, which each revision of it is held against.

use anyhow::Result;
use evo_core::lessons::delivery::{Cue, PreparedCue};
use evo_core::lessons::parsed::ParsedLesson;
use evo_core::model::{Call, Evidence, FileChange, Happening, Proposal, When};
use evo_core::text::one_line;
use evo_core::text::path::relative;
use evo_core::text::stance::Stance;
use evo_core::text::terms::terms;
use evo_workspace::edit::plan;

use crate::engine::Scope;
use crate::store::{Db, events, lessons, sessions};

const EVENTS_SEARCHED: u32 = 40;

fn is_breach(loaded: &ParsedLesson, case: &Happening, checkout: &str) -> bool {
    Call::of(case)
        .zip(loaded.breach.as_ref())
        .is_some_and(|(call, breach)| breach.fits_alone(&call, checkout))
}

/// Gives each piece of evidence the call before it that broke the lesson, or else the last call.
pub fn attach(db: &Db, scope: &Scope, proposal: &mut Proposal, files: &[FileChange]) -> Result<()> {
    let Some(loaded) = plan::rule_of(proposal, files).map(|(_, new)| ParsedLesson::of(new)) else {
        return Ok(());
    };
    let checkout = scope.project.checkout.to_string_lossy();
    for evidence in &mut proposal.evidence {
        let Some(session) = sessions::find(db, &evidence.session)? else { continue };
        let earlier = events::until(db, session.id, evidence.at, EVENTS_SEARCHED)?;
        let mut calls = earlier.iter().map(|it| &it.what).filter(|what| Call::of(what).is_some());
        evidence.case =
            calls.clone().find(|what| is_breach(&loaded, what, &checkout)).or(calls.next()).cloned();
        if let Some(Happening::Command { output, .. }) = &mut evidence.case {
            output.clear();
        }
    }
    Ok(())
}

/// The ways in which a lesson can serve a case that it came from.
#[derive(Clone, Copy, PartialEq, strum::Display)]
enum Service {
    #[strum(to_string = "catches")]
    Catches,
    #[strum(to_string = "loads for")]
    LoadsFor,
    #[strum(to_string = "speaks of")]
    SpeaksOf,
}

fn serves(loaded: &ParsedLesson, service: Service, evidence: &Evidence, checkout: &str) -> bool {
    let said = terms(&evidence.quote);
    match service {
        Service::Catches => evidence.case.as_ref().is_some_and(|case| is_breach(loaded, case, checkout)),
        Service::LoadsFor => {
            let call = evidence.case.as_ref().and_then(Call::of);
            let cue = Cue { call: call.as_ref(), prompt: Some(&evidence.quote), ..Cue::default() };
            loaded.lesson.when == When::default() || PreparedCue::new(&cue, &said, checkout).calls_up(loaded)
        }
        Service::SpeaksOf => {
            evidence.kind.is_stated()
                && !said.is_disjoint(&loaded.terms)
                && !Stance::of(&evidence.quote).conflicts_with(&loaded.stance())
        }
    }
}

/// What the old lesson did for this evidence and the new one does not.
fn loss(old: &ParsedLesson, new: &ParsedLesson, evidence: &Evidence, checkout: &str) -> Option<String> {
    let is_lost = |service: &Service| {
        serves(old, *service, evidence, checkout) && !serves(new, *service, evidence, checkout)
    };
    let service = [Service::Catches, Service::LoadsFor, Service::SpeaksOf].into_iter().find(is_lost)?;
    let case = match evidence.case.as_ref().and_then(Call::of).filter(|_| service != Service::SpeaksOf) {
        Some(call) => format!("`{}`", one_line(relative(call.target(), checkout), 60)),
        None => format!("\"{}\"", one_line(&evidence.quote, 60)),
    };
    Some(format!("It no longer {service} a case that it came from: {case}"))
}

/// A note for each case that a revised lesson would lose.
pub fn lost(db: &Db, scope: &Scope, files: &[FileChange]) -> Result<Vec<String>> {
    let (mut by_path, checkout, mut notes) =
        (lessons::evidence(db, scope.id)?, scope.project.checkout.to_string_lossy(), Vec::new());
    for file in files {
        let Some((Some(old), new)) = plan::changed_lesson(file) else { continue };
        let [old, new] = [old, new].map(ParsedLesson::of);
        let cases = by_path.remove(&file.path).unwrap_or_default();
        notes.extend(cases.iter().filter_map(|evidence| loss(&old, &new, evidence, &checkout)));
    }
    notes.dedup();
    notes.truncate(3);
    Ok(notes)
}
