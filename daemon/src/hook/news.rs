//! What a session's start says of the rules' records, and how those are kept current.

use anyhow::Result;
use evo_clients::hook::Answer;
use evo_core::offers::backoff::OfferKind;

use super::{Request, offer_wording};
use crate::engine::pending::Effect;
use crate::store::milestones::Milestone;
use crate::store::{links, news, sessions};

/// The rest waits for the next session.
const NEWS_AT_ONCE: u32 = 2;
/// Reading costs much the same for one session as for a few.
const UNREAD_SESSIONS: u32 = 3;

pub(super) fn tell(request: &mut Request) -> Result<Option<Answer>> {
    let untold = news::untold(request.history.db, request.history.project()?, NEWS_AT_ONCE)?;
    let (keys, texts): (Vec<_>, Vec<_>) = untold.into_iter().unzip();
    if texts.is_empty() || request.history.has_unrecorded_offer() {
        return Ok(None);
    }
    request.effects.extend(keys.into_iter().map(Effect::NewsTold));
    Ok(Some(Answer::message(format!("skill-evo: {}", texts.join(" ")))))
}

/// The sessions that no pass has read, once they are worth reading for the records' sake.
fn unread_sessions(request: &Request) -> Result<Option<u32>> {
    let (db, project) = (request.history.db, request.history.project()?);
    let unread = sessions::count_unreviewed(db, project)?;
    Ok((unread >= UNREAD_SESSIONS && links::has_any(db, project)?).then_some(unread))
}

/// The user is asked once.
pub(super) fn offer_autoread(request: &mut Request) -> Result<Option<Answer>> {
    let is_open = request.settings.autoread.is_none()
        && !request.history.has_reached(Milestone::AutoreadOffered)?
        && request.may_offer(OfferKind::Offer)?;
    let Some(unread) = is_open.then(|| unread_sessions(request)).transpose()?.flatten() else {
        return Ok(None);
    };
    request.effects.push(Effect::Milestone(Milestone::AutoreadOffered));
    request.offer(OfferKind::Offer, offer_wording::autoread_question(unread))
}

pub(super) fn start_autoread(request: &mut Request) -> Result<Answer> {
    let is_allowed = request.settings.autoread == Some(true) && request.may_offer(OfferKind::Reading)?;
    if !is_allowed || unread_sessions(request)?.is_none() {
        return Ok(Answer::default());
    }
    request.effects.push(Effect::Offered(OfferKind::Reading));
    Ok(offer_wording::autoread())
}
