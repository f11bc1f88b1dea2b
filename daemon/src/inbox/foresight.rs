//! What a moment would have done in the sessions on record.

use anyhow::{Context, Result};
use evo_core::lessons::matcher::{Moment, Turns};
use evo_core::measure::foresight::{Foresight, Replayer};
use evo_core::model::{Enforcement, Evidence, Lesson, ProposalState, StoredRemark};
use evo_workspace::git::pushes;

use super::replay::REPLAYED_SESSIONS;
use crate::engine::Scope;
use crate::store::{proposals, sessions};

/// `asks` are the prompts that are linked to the lesson's rule.
pub fn replay(scope: &Scope, lesson: &Lesson, asks: &[&StoredRemark]) -> Result<Foresight> {
    let moment = Moment::of(lesson).context("a moment needs `after`")?;
    let others = other_moments(scope, lesson, asks)?;
    let others: Vec<&Moment> = others.iter().collect();
    let mut replayer = Replayer::new(&moment, &others);
    replayer.add_pushes(pushes::all(&scope.project).into_iter());
    for session in scope.store().read(|db| sessions::latest(db, scope.id, REPLAYED_SESSIONS))? {
        let events = &scope.recordings.of(scope.store(), session.id)?.events;
        replayer.add_session(&Turns::new(events, &session.project.checkout.to_string_lossy()));
    }
    let mut asks = asks.to_vec();
    asks.sort_by_key(|it| (it.remark.at, it.id));
    asks.dedup_by_key(|it| it.id);
    Ok(replayer.against(&asks))
}

/// Those that send Claude back now, and those that would if the inbox were accepted.
fn other_moments(scope: &Scope, own: &Lesson, asks: &[&StoredRemark]) -> Result<Vec<Moment>> {
    let in_force = scope.lessons()?;
    let mut waiting = scope.store().read(|db| proposals::in_state(db, scope.id, ProposalState::Waiting))?;
    // One that rests on the same prompts is an earlier proposal for this rule, which it will replace.
    let is_asked = |evidence: &Evidence| asks.iter().any(|it| it.remark.signal.0 == evidence.id);
    waiting.retain(|it| !it.evidence.iter().all(is_asked));
    let lessons = in_force.all.iter().filter(|it| it.yields_to.is_none()).map(|it| &it.lesson);
    let all = lessons.chain(waiting.iter().filter_map(|it| it.lesson.as_ref()));
    Ok(all.filter(|it| it.id != own.id && it.enforce != Enforcement::Watch).filter_map(Moment::of).collect())
}
