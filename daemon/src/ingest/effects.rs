//! Recording what follows from an answer that a hook has been given.

use anyhow::Result;
use evo_clients::capture::CapturedEvent;
use evo_core::model::{Encounter, Time};

use super::Recorder;
use crate::engine::Engine;
use crate::engine::pending::{Effect, PendingCall};
use crate::store::sessions::{self, Session};
use crate::store::{Db, ProjectId, backoffs, lessons, milestones, news, proposals, signals};

/// Runs inside the caller's transaction, and does nothing if someone else has recorded the call.
pub fn store(engine: &Engine, db: &Db, call: &PendingCall) -> Result<()> {
    if call.effects.is_empty() || !call.claim() {
        return Ok(());
    }
    let config = engine.config.current().config;
    let recorder = Recorder::in_project(db, &config, &call.origin, call.project.clone())?;
    let mut writer = EffectWriter { engine, db, recorder, at: call.at };
    call.effects.iter().try_for_each(|effect| writer.write(effect))
}

struct EffectWriter<'a> {
    engine: &'a Engine,
    db: &'a Db,
    recorder: Recorder<'a>,
    at: Time,
}

impl EffectWriter<'_> {
    fn write(&mut self, effect: &Effect) -> Result<()> {
        let (db, at) = (self.db, self.at);
        match effect {
            Effect::Delivered { lesson, agent } => self.encounter(lesson, Encounter::Loaded, agent).map(drop),
            Effect::Used { lesson, is_warm } => self.used(lesson, *is_warm),
            Effect::Event(event) => self.event(event),
            Effect::WaiverUsed { lesson, call, event } => {
                lessons::use_waiver(db, self.session()?.project_id, lesson, call)?;
                self.event(event)
            }
            Effect::Grant { tool_use_id, proposal, fingerprint } => {
                proposals::grant(db, tool_use_id, proposal, fingerprint, &self.recorder.project.checkout)
            }
            Effect::ContextTokens(tokens) => sessions::add_context_tokens(db, self.session()?.id, *tokens),
            Effect::Note(signal) => signals::save(db, self.session()?, signal),
            Effect::Offered(kind) => backoffs::update(db, self.project()?, *kind, |it| it.note_made(at)),
            Effect::Snoozed(kind, until) => {
                backoffs::update(db, self.project()?, *kind, |it| it.snooze(*until))
            }
            Effect::ReviewOffered => sessions::mark_review_offered(db, self.session()?.id),
            Effect::NewsTold(key) => news::mark_told(db, self.project()?, key),
            Effect::Milestone(milestone) => milestones::reach(db, *milestone),
        }
    }

    fn session(&mut self) -> Result<&Session> {
        self.recorder.session(self.at)
    }

    fn project(&self) -> Result<ProjectId> {
        sessions::ensure_project(self.db, &self.recorder.project.identity)
    }

    /// Returns whether it is new.
    fn encounter(&mut self, lesson: &str, what: Encounter, key: &str) -> Result<bool> {
        lessons::record(self.db, self.session()?.id, lesson, what, key, self.at)
    }

    fn used(&mut self, lesson: &str, is_warm: bool) -> Result<()> {
        if self.encounter(lesson, Encounter::Used, "")? && is_warm {
            self.engine.warmed.lock().insert(self.recorder.project.identity.clone());
            self.engine.has_work.notify_one();
        }
        Ok(())
    }

    fn event(&mut self, event: &CapturedEvent) -> Result<()> {
        self.engine.has_work.notify_one();
        self.recorder.record_once(event.clone())
    }
}
