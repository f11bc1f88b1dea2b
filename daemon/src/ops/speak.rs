//! Whether a hook says something unasked. `advise::offers` has the words.

use std::path::Path;

use anyhow::Result;
use evo_clients::claude_code;
use evo_clients::claude_code::answer::Answer;
use evo_clients::transcript::files;
use evo_core::lessons::audit;
use evo_core::model::{Happening, ProposalState, Proposer};
use evo_core::offers::backoff::OfferKind;
use evo_core::offers::trigger::Trigger;
use evo_core::signals::{Timeline, words};
use evo_workspace::clock;

use super::{Engine, status};
use crate::advise::offers;
use crate::config::ProjectSettings;
use crate::store::marks::{self, Milestone};
use crate::store::sessions::{self, Session};
use crate::store::{Db, events, lessons, proposals, signals, voices};

/// The events that a prompt is judged by while the hook waits.
const RECENT_EVENTS: u32 = 30;
/// Claude is interrupted for less doubtful words than those that go into the brief.
const NUDGE_SCORE: f64 = 0.45;

pub struct Speaker<'a> {
    pub engine: &'a Engine,
    pub db: &'a Db,
    pub session: &'a Session,
    pub settings: &'a ProjectSettings,
}

impl Speaker<'_> {
    /// One line at most: a fault, else the trigger, else the offer to import, else what waits, else the heartbeat.
    pub fn at_start(&self, own_log: Option<&Path>) -> Result<Option<Answer>> {
        if let Some(notice) = status::take_notice(self.engine) {
            return Ok(Some(Answer::message(format!("skill-evo: {notice}."))));
        }
        let news = crate::store::trials::take_news(self.db, self.session.project_id)?;
        if !news.is_empty() {
            return Ok(Some(Answer::message(format!("skill-evo: {}", news.join(" ")))));
        }
        if let Some(answer) = self.trigger()? {
            return Ok(Some(answer));
        }
        self.import(own_log)?.map_or_else(|| self.fixes(), |answer| Ok(Some(answer)))
    }

    fn is_allowed(&self, voice: OfferKind) -> Result<bool> {
        Ok(voices::load(self.db, self.session.project_id, voice)?.is_allowed(clock::now()))
    }

    fn note_made(&self, voice: OfferKind) -> Result<()> {
        voices::update(self.db, self.session.project_id, voice, |quiet| quiet.note_made(clock::now()))
    }

    fn trigger(&self) -> Result<Option<Answer>> {
        let project = self.session.project_id;
        if !self.is_allowed(OfferKind::Trigger)? {
            return Ok(None);
        }
        let (state, pending) = status::trigger(self.db, project, self.settings)?;
        let Some(best) = signals::open(self.db, project, true, 1)?.pop().filter(|_| state == Trigger::Due)
        else {
            return Ok(None);
        };
        self.note_made(OfferKind::Trigger)?;
        Ok(Some(offers::trigger(pending, &best.signal)))
    }

    fn import(&self, own_log: Option<&Path>) -> Result<Option<Answer>> {
        if marks::is_reached(self.db, Milestone::ImportOffered)? || !self.is_allowed(OfferKind::Offer)? {
            return Ok(None);
        }
        // Sessions from now on are captured anyway, so there is nothing to offer later.
        marks::reach(self.db, Milestone::ImportOffered)?;
        let is_earlier = |log: &Path| {
            Some(log) != own_log && log.file_stem().is_some_and(|id| *id != *self.session.client_id)
        };
        if !(claude_code::AGENT.log_folder)()
            .is_some_and(|folder| files::logs(&folder).any(|log| is_earlier(&log)))
        {
            return Ok(None);
        }
        self.note_made(OfferKind::Offer)?;
        Ok(Some(offers::import()))
    }

    fn fixes(&self) -> Result<Option<Answer>> {
        let own = Proposer::Check { checkout: self.session.project.checkout.clone() };
        let waiting = if self.is_allowed(OfferKind::Offer)? {
            proposals::in_state(self.db, self.session.project_id, ProposalState::Waiting)?
        } else {
            Vec::new()
        };
        match waiting.iter().filter(|proposal| proposal.by == own).count() {
            0 => match waiting
                .iter()
                .filter(|it| {
                    matches!(
                        it.by,
                        Proposer::Guard { .. }
                            | Proposer::Ladder
                            | Proposer::Undo { .. }
                            | Proposer::Transfer
                            | Proposer::Pattern
                    )
                })
                .count()
            {
                0 => self.heartbeat(),
                count => self.note_made(OfferKind::Offer).map(|()| Some(offers::suggestions(count))),
            },
            count => self.note_made(OfferKind::Offer).map(|()| Some(offers::fixes(count))),
        }
    }

    /// Once a week, and at once for a lesson that cannot be read.
    fn heartbeat(&self) -> Result<Option<Answer>> {
        let (library, project, now) =
            (self.engine.library(self.db, &self.session.project)?, self.session.project_id, clock::now());
        let is_due = library.lessons.iter().any(|held| held.born.plus_days(7) <= now)
            && self.is_allowed(OfferKind::Heartbeat)?;
        if (!is_due && library.malformed.is_empty()) || !self.is_allowed(OfferKind::Offer)? {
            return Ok(None);
        }
        voices::update(self.db, project, OfferKind::Heartbeat, |quiet| quiet.snooze(now.plus_days(7)))?;
        let concerns =
            audit::concerns(&library, &lessons::tallies(self.db, project, now.minus_days(30))?, now);
        (!concerns.is_empty())
            .then(|| self.note_made(OfferKind::Offer).map(|()| offers::heartbeat(&concerns)))
            .transpose()
    }

    pub fn after_words(&self) -> Result<Option<Answer>> {
        let recent = events::latest(self.db, self.session.id, RECENT_EVENTS)?;
        let (checkout, user_bias) =
            (self.session.project.checkout.to_string_lossy(), self.engine.user_bias(self.db)?);
        let library = self.engine.library(self.db, &self.session.project)?;
        let timeline = Timeline {
            name: &self.session.client_id,
            checkout: &checkout,
            events: &recent,
            attempts: &[],
            user_bias: &user_bias,
            rules: &library.rules,
        };
        let is_words =
            |what: &Happening| matches!(what, Happening::Prompt { .. } | Happening::Rejection { .. });
        let heard = recent
            .iter()
            .rposition(|event| is_words(&event.what))
            .and_then(|index| words::hear(&timeline, index));
        let Some(heard) = heard.filter(|it| it.signal.kind.teaches() && it.signal.score >= NUDGE_SCORE)
        else {
            return Ok(None);
        };
        // At once, so that even a session that opens a moment later has it.
        heard.signal.is_note.then(|| signals::save(self.db, self.session, &heard.signal)).transpose()?;
        // "Remember this" is no unasked offer, so the allowance does not apply to it.
        if !heard.judgement.requested {
            let today =
                voices::load(self.db, self.session.project_id, OfferKind::Nudge)?.times_today(clock::now());
            if today >= offers::NUDGES_A_DAY || !self.is_allowed(OfferKind::Proposal)? {
                return Ok(None);
            }
            self.note_made(OfferKind::Nudge)?;
        }
        Ok(Some(offers::nudge(&heard.signal)))
    }

    pub fn at_pause(&self) -> Result<Option<Answer>> {
        let session = self.session.id;
        let is_due = self.is_allowed(OfferKind::Offer)?
            && self.is_allowed(OfferKind::Proposal)?
            && sessions::is_long_and_unreviewed(self.db, session, self.settings.review_prompts)?;
        let pending = if is_due { signals::pending_in(self.db, session)? } else { 0 };
        if pending == 0 {
            return Ok(None);
        }
        sessions::mark_review_offered(self.db, session)?;
        self.note_made(OfferKind::Offer)?;
        Ok(Some(offers::review(pending)))
    }
}
