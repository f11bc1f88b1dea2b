//! Whether a hook offers something unasked. `offer_wording` has the words.

use std::path::PathBuf;

use anyhow::Result;
use evo_clients::hook::Answer;
use evo_clients::transcript::files;
use evo_core::lessons::audit;
use evo_core::model::{Event, Happening, Proposer};
use evo_core::offers::backoff::{Backoff, OfferKind};
use evo_core::offers::trigger::Trigger;
use evo_core::signals::ranker::is_explicit_rule;
use evo_core::signals::{Timeline, words};
use evo_core::text::pattern;

use super::juncture::Juncture;
use super::{Request, news, offer_wording, repeats};
use crate::engine::notices;
use crate::engine::pending::Effect;
use crate::engine::trigger::trigger_state;
use crate::store::milestones::Milestone;
use crate::store::{backoffs, occasions, proposals, sessions, signals};

/// The events that a prompt is judged by while the hook waits.
const RECENT_EVENTS: u32 = 30;

type Offer = Result<Option<Answer>>;

pub(super) fn answer(request: &mut Request, juncture: &Juncture) -> Result<Answer> {
    // The first that has something to say is the one line.
    let offers: &[fn(&mut Request) -> Offer] = match juncture {
        Juncture::SessionStart(source) if source.is_new_session() => {
            &[fault, news::tell, trigger, import, waiting_proposals, news::offer_autoread, heartbeat]
        }
        Juncture::Prompt(_) | Juncture::Rejection => &[repeat_or_nudge],
        Juncture::Pause => &[session_review],
        _ => &[],
    };
    let line = offers.iter().find_map(|offer| offer(request).transpose()).transpose()?.unwrap_or_default();
    Ok(match juncture {
        Juncture::SessionStart(source)
            if source.is_new_session() && request.call.agent_can(|it| it.runs_plugin_agents) =>
        {
            line.and(news::start_autoread(request)?)
        }
        _ => line,
    })
}

impl Request<'_> {
    fn backoff(&self, kind: OfferKind) -> Result<Backoff> {
        backoffs::load(self.history.db, self.history.project()?, kind)
    }

    pub(super) fn may_offer(&self, kind: OfferKind) -> Result<bool> {
        Ok(!self.history.has_unrecorded_offer() && self.backoff(kind)?.is_allowed(self.now))
    }

    pub(super) fn offer(&mut self, kind: OfferKind, answer: Answer) -> Offer {
        self.effects.push(Effect::Offered(kind));
        Ok(Some(answer))
    }
}

fn fault(request: &mut Request) -> Offer {
    Ok(notices::take(request.engine).map(|notice| Answer::message(format!("skill-evo: {notice}."))))
}

fn trigger(request: &mut Request) -> Offer {
    if !request.may_offer(OfferKind::Trigger)? {
        return Ok(None);
    }
    let (db, project) = (request.history.db, request.history.project()?);
    let (Trigger::Due, pending) = trigger_state(db, project, &request.settings)? else { return Ok(None) };
    let Some(best) = signals::open(db, project, true, 1)?.pop() else { return Ok(None) };
    request.offer(OfferKind::Trigger, offer_wording::trigger(pending, &best.signal))
}

fn import(request: &mut Request) -> Offer {
    if request.history.has_reached(Milestone::ImportOffered)? || !request.may_offer(OfferKind::Offer)? {
        return Ok(None);
    }
    // Sessions from now on are captured anyway, so there is nothing to offer later.
    request.effects.push(Effect::Milestone(Milestone::ImportOffered));
    let call = request.call;
    let is_earlier = |log: PathBuf| {
        Some(&log) != call.transcript.as_ref()
            && !log.to_string_lossy().ends_with(&format!("{}.jsonl", call.origin.session))
    };
    match (call.agent.log_folders)().iter().any(|folder| files::logs(folder).any(is_earlier)) {
        true => request.offer(OfferKind::Offer, offer_wording::import()),
        false => Ok(None),
    }
}

/// Fixes for this checkout, or else what the daemon has proposed by itself.
fn waiting_proposals(request: &mut Request) -> Offer {
    if !request.may_offer(OfferKind::Offer)? {
        return Ok(None);
    }
    let (mut fixes, mut suggestions) = (0, 0);
    for proposer in proposals::waiting_proposers(request.history.db, request.history.project()?)? {
        match proposer {
            Proposer::Check { checkout } => fixes += usize::from(checkout == request.project.checkout),
            Proposer::Caller | Proposer::Forge | Proposer::Import => {}
            _ => suggestions += 1,
        }
    }
    match (fixes, suggestions) {
        (0, 0) => Ok(None),
        (0, _) => request.offer(OfferKind::Offer, offer_wording::suggestions(suggestions)),
        _ => request.offer(OfferKind::Offer, offer_wording::fixes(fixes)),
    }
}

/// Once a week, and at once for a lesson that cannot be read.
fn heartbeat(request: &mut Request) -> Offer {
    let (lessons, now) = (&request.snapshot.lessons, request.now);
    let has_old_lessons = lessons.all.iter().any(|loaded| loaded.created.plus_days(7) <= now);
    let is_due =
        !lessons.malformed.is_empty() || (has_old_lessons && request.may_offer(OfferKind::Heartbeat)?);
    if !is_due || !request.may_offer(OfferKind::Offer)? {
        return Ok(None);
    }
    request.effects.push(Effect::Snoozed(OfferKind::Heartbeat, now.plus_days(7)));
    let breaches = occasions::breaches(request.history.db, request.history.project()?)?;
    match &audit::concerns(lessons, &breaches, now)[..] {
        [] => Ok(None),
        concerns => request.offer(OfferKind::Offer, offer_wording::heartbeat(concerns)),
    }
}

/// The nudge is for a rule that is new. It still keeps what the user asks to have remembered.
fn repeat_or_nudge(request: &mut Request) -> Offer {
    let nudge = nudge(request)?;
    Ok(repeats::hint(request)?.or(nudge))
}

/// A note to Claude when the user states a rule outright. Other corrections are too often meant for one task.
fn nudge(request: &mut Request) -> Offer {
    if !request.call.events.iter().filter_map(|event| event.what.users_words()).any(is_explicit_rule) {
        return Ok(None);
    }
    let recent = request.history.latest_events(RECENT_EVENTS)?;
    let timeline = Timeline {
        name: &request.call.origin.session,
        checkout: &request.project.checkout.to_string_lossy(),
        events: &recent,
        attempts: &[],
        user_bias: &*request.engine.user_bias(request.history.db)?,
    };
    let is_words =
        |event: &Event| matches!(event.what, Happening::Prompt { .. } | Happening::Rejection { .. });
    let heard = recent.iter().rposition(is_words).and_then(|index| words::hear(&timeline, index));
    let Some(heard) = heard.filter(|it| it.signal.kind.teaches()) else {
        return Ok(None);
    };
    // They have told Claude where to write it, and their request wins.
    if heard.judgement.requested && pattern!(r"(?i)\.md(?-u:\b)").is_match(&heard.signal.quote) {
        return Ok(None);
    }
    let answer = offer_wording::nudge(&heard.signal);
    if heard.signal.is_note {
        request.effects.push(Effect::Note(heard.signal));
    }
    // "Remember this" is no unasked offer, so the allowance does not apply to it.
    if heard.judgement.requested {
        return Ok(Some(answer));
    }
    let has_allowance =
        request.backoff(OfferKind::Nudge)?.times_today(request.now) < offer_wording::NUDGES_A_DAY;
    match has_allowance && request.may_offer(OfferKind::Proposal)? {
        true => request.offer(OfferKind::Nudge, answer),
        false => Ok(None),
    }
}

fn session_review(request: &mut Request) -> Offer {
    let prompts = request.settings.review_prompts;
    let is_due = request.may_offer(OfferKind::Offer)?
        && request.may_offer(OfferKind::Proposal)?
        && request
            .history
            .of_session(|db, session| sessions::is_long_and_unreviewed(db, session, prompts))?;
    let pending = if is_due { request.history.of_session(signals::pending_in)? } else { 0 };
    if pending == 0 {
        return Ok(None);
    }
    request.effects.push(Effect::ReviewOffered);
    request.offer(OfferKind::Offer, offer_wording::review(pending))
}
