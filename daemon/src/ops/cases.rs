//! A lesson's evals: the calls and words that gave rise to it, which a revision is held against.

use anyhow::Result;
use evo_core::lessons::delivery::{Cue, Occasion};
use evo_core::lessons::set::LoadedLesson;
use evo_core::model::{Call, Evidence, FileChange, Happening, Proposal, Time, When};
use evo_core::text::one_line;
use evo_core::text::path::relative;
use evo_core::text::stance::Stance;
use evo_core::text::terms::terms;
use evo_workspace::edit::plan;

use super::Scope;
use crate::store::{Db, events, lessons, sessions};

const EVENTS_SEARCHED: u32 = 40;

fn is_breach(held: &LoadedLesson, case: &Happening, checkout: &str) -> bool {
    Call::of(case)
        .zip(held.breach.as_ref())
        .is_some_and(|(call, breach)| breach.fits(&call, checkout, &Vec::new))
}

/// Gives each piece of evidence the call before it that broke the lesson, or else the last call.
pub fn attach(db: &Db, scope: &Scope, proposal: &mut Proposal, files: &[FileChange]) -> Result<()> {
    let Some(held) = files
        .iter()
        .find_map(plan::changed_lesson)
        .and_then(|(_, new)| LoadedLesson::proposed(&new, Time(0)))
    else {
        return Ok(());
    };
    let checkout = scope.project.checkout.to_string_lossy();
    for evidence in &mut proposal.evidence {
        let Some(session) = sessions::find(db, &evidence.session)? else { continue };
        let earlier = events::until(db, session.id, evidence.at, EVENTS_SEARCHED)?;
        let mut calls = earlier.iter().map(|it| &it.what).filter(|what| Call::of(what).is_some());
        evidence.case =
            calls.clone().find(|what| is_breach(&held, what, &checkout)).or(calls.next()).cloned();
        if let Some(Happening::Command { output, .. }) = &mut evidence.case {
            output.clear();
        }
    }
    Ok(())
}

/// Whether the lesson would catch the call, would be loaded for it, and still speaks of what the user said.
fn marks(held: &LoadedLesson, evidence: &Evidence, checkout: &str) -> [bool; 3] {
    let (call, said) = (evidence.case.as_ref().and_then(Call::of), terms(&evidence.quote));
    let occasion = Occasion { call: call.as_ref(), prompt: Some(&evidence.quote), ..Occasion::default() };
    [
        evidence.case.as_ref().is_some_and(|case| is_breach(held, case, checkout)),
        held.lesson.when == When::default() || Cue::new(&occasion, &said, checkout).calls_up(held),
        evidence.kind.is_stated()
            && !said.is_disjoint(&held.terms)
            && !Stance::of(&evidence.quote).conflicts_with(&Stance::of(&held.lesson.text)),
    ]
}

/// A note for each case that a revised lesson would lose.
pub fn lost(db: &Db, scope: &Scope, files: &[FileChange]) -> Result<Vec<String>> {
    let (mut by_path, checkout, mut notes) =
        (lessons::evidence(db, scope.id)?, scope.project.checkout.to_string_lossy(), Vec::new());
    for file in files {
        let Some((Some(old), new)) = plan::changed_lesson(file) else { continue };
        let [Some(old), Some(new)] = [old, new].map(|lesson| LoadedLesson::proposed(&lesson, Time(0))) else {
            continue;
        };
        for evidence in by_path.remove(&file.path).unwrap_or_default() {
            let [before, after] = [&old, &new].map(|held| marks(held, &evidence, &checkout));
            let Some(loss) = (0..3).find(|index| before[*index] && !after[*index]) else { continue };
            let call = evidence.case.as_ref().and_then(Call::of).filter(|_| loss < 2);
            let case = call.map_or(format!("\"{}\"", one_line(&evidence.quote, 60)), |call| {
                format!("`{}`", one_line(relative(call.target(), &checkout), 60))
            });
            notes.push(format!(
                "It no longer {} a case that it came from: {case}",
                ["catches", "loads for", "speaks of"][loss]
            ));
        }
    }
    notes.dedup();
    notes.truncate(3);
    Ok(notes)
}
