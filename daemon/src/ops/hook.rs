//! One hook call: commit its events, then answer it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use skill_evo_hook::frame::Frame;

use super::changes::{Decision, question};
use super::ingest::Intake;
use super::{Engine, catch_up, status};
use crate::advise::guard::{self, Guarded};
use crate::advise::{Answer, Permission, offers};
use crate::capture::Skip;
use crate::capture::hook_payload::{self, HookCall, HookEvent, Intent};
use crate::config::ProjectSettings;
use crate::evolve::checkout::Checkout;
use crate::evolve::quiet::Voice;
use crate::evolve::review::Shown;
use crate::evolve::trigger::Trigger;
use crate::model::{Happening, ProposalId, Time};
use crate::project::Project;
use crate::signals::{Timeline, words};
use crate::store::sessions::Session;
use crate::store::{Db, ProjectId, counters, events, proposals, sessions, signals, transact, voices};
use crate::text::one_line;

/// How long SessionStart waits for signals that are still being extracted.
const CATCH_UP_TIME: Duration = Duration::from_millis(100);
/// The events that a prompt is judged by while the hook waits.
const RECENT_EVENTS: u32 = 30;

/// A call whose events are committed.
pub struct Recorded {
    call: HookCall,
    attended: bool,
    project: Project,
    settings: ProjectSettings,
    /// `None` if none of the call's events was new.
    session: Option<Session>,
    cause: Cause,
}

/// What in a call may deserve an answer.
enum Cause {
    SessionStart { is_new: bool },
    Words,
    Nothing,
}

/// Runs inside the caller's transaction. Input that is refused is counted, and yields `None`.
pub fn record(engine: &Engine, db: &Db, frame: Option<&Frame>, received: Time) -> Result<Option<Recorded>> {
    // Input that makes the parser panic must not wedge the spool behind it.
    let parse = |frame: &Frame| {
        let at = frame.clock.map_or(received, Time);
        catch_unwind(AssertUnwindSafe(|| hook_payload::parse(frame, at))).unwrap_or(Err(Skip::InternalError))
    };
    let mut call = match frame.map_or(Err(Skip::MalformedFrame), parse) {
        Ok(call) => call,
        Err(skip) => return counters::add(db, skip, 1).map(|()| None),
    };
    call.skips.iter().try_for_each(|skip| counters::add(db, *skip, 1))?;
    if call.sightings.is_empty() && call.intent.as_ref().and_then(guard::recognise).is_none() {
        return Ok(None);
    }
    let mut intake = Intake::open(db, &engine.config.current().config, &call.origin)?;
    let mut cause = Cause::Nothing;
    for sighting in std::mem::take(&mut call.sightings) {
        let own_cause = match &sighting.what {
            Happening::SessionStart { source } => {
                Some(Cause::SessionStart { is_new: source.is_new_session() })
            }
            Happening::Prompt { .. } | Happening::Rejection { .. } => Some(Cause::Words),
            _ => None,
        };
        if intake.record(sighting)? {
            cause = own_cause.unwrap_or(cause);
        }
    }
    if intake.became_dirty {
        engine.behind.notify_one();
    }
    let Intake { project, settings, session, .. } = intake;
    Ok(Some(Recorded {
        call,
        attended: frame.is_some_and(Frame::is_attended),
        project,
        settings,
        session,
        cause,
    }))
}

/// Handles a live call. `reply` sends the answer, and what the answer implies (that the trigger has
/// spoken, that the user is being asked) is kept only if the hook was still there to take it.
pub async fn serve(
    engine: &Arc<Engine>,
    frame: &[u8],
    reply: impl FnOnce(&[u8]) -> std::io::Result<()>,
) -> Result<()> {
    let frame = Frame::decode(frame);
    let mut db = engine.store.writer().await;
    let recorded = transact(&db, |db| record(engine, db, frame.as_ref(), Time::now()))
        .context("the event cannot be stored")?;
    let Some(recorded) = recorded else { return Ok(reply(&[])?) };
    if recorded.attended
        && recorded.call.event == HookEvent::SessionStart
        && catch_up::is_needed(engine, &db)?
    {
        drop(db);
        let engine_for_task = Arc::clone(engine);
        let catching_up = tokio::task::spawn_blocking(move || catch_up::run_or_log(&engine_for_task));
        let _ = tokio::time::timeout(CATCH_UP_TIME, catching_up).await;
        db = engine.store.writer().await;
    }
    transact(&db, |db| Ok(reply(&recorded.answer(engine, db)?.to_json(recorded.call.event))?))
}

impl Recorded {
    fn answer(&self, engine: &Engine, db: &Db) -> Result<Answer> {
        if let Some(intent) = &self.call.intent {
            return Ok(self.permission(db, intent)?.map(Answer::from).unwrap_or_default());
        }
        let Some(session) = self.session.as_ref().filter(|_| self.attended) else {
            return Ok(Answer::default());
        };
        match self.cause {
            Cause::SessionStart { is_new: true } => match status::take_notice(engine) {
                Some(notice) => {
                    Ok(Answer { message: Some(format!("skill-evo: {notice}.")), ..Answer::default() })
                }
                None => self.trigger(db, session.project_id),
            },
            Cause::Words => nudge(db, session),
            _ => Ok(Answer::default()),
        }
    }

    fn trigger(&self, db: &Db, project: ProjectId) -> Result<Answer> {
        let now = Time::now();
        if !voices::load(db, project, Voice::Trigger)?.may_speak(now) {
            return Ok(Answer::default());
        }
        let (state, pending) = status::trigger(db, project, &self.settings)?;
        let Some(best) = signals::open(db, project, true, 1)?.pop().filter(|_| state == Trigger::Due) else {
            return Ok(Answer::default());
        };
        voices::update(db, project, Voice::Trigger, |quiet| quiet.spoke(now))?;
        Ok(offers::trigger(pending, &best.signal))
    }

    fn permission(&self, db: &Db, intent: &Intent) -> Result<Option<Permission>> {
        let project = sessions::find_project(db, &self.project.identity)?.unwrap_or(ProjectId::UNSEEN);
        let checkout = Checkout::at(&self.project.checkout);
        let preview = |id: &ProposalId, decision| question(db, project, &checkout, id, decision);
        let permission = match guard::recognise(intent) {
            None => return Ok(None),
            Some(Guarded::Harmless) => Permission::Allow,
            Some(Guarded::Apply(id)) => {
                let question = match preview(&id, Decision::Accept) {
                    Ok(question) => question,
                    Err(refusal) => return Ok(Some(Permission::Deny { reason: format!("{refusal:#}") })),
                };
                let permission = guard::ask(question.shown, intent, self.attended);
                if matches!(permission, Permission::Ask { .. }) {
                    proposals::grant(db, &intent.tool_use_id, &id, &question.fingerprint)?;
                    voices::update(db, project, Voice::Offer, |quiet| quiet.spoke(Time::now()))?;
                }
                permission
            }
            Some(Guarded::Consent { command, proposal }) => {
                let decision = if command.contains(" undo") { Decision::Undo } else { Decision::Accept };
                let diff = proposal.and_then(|id| preview(&id, decision).ok()).map(|question| question.shown);
                let plain =
                    format!("`{}` answers a question that skill-evo means for you.", one_line(&command, 200));
                guard::ask(
                    diff.unwrap_or(Shown { text: String::new(), summary: plain }),
                    intent,
                    self.attended,
                )
            }
        };
        Ok(Some(permission))
    }
}

fn nudge(db: &Db, session: &Session) -> Result<Answer> {
    let recent = events::latest(db, session.id, RECENT_EVENTS)?;
    let checkout = session.project.checkout.to_string_lossy();
    let timeline = Timeline { name: &session.client_id, checkout: &checkout, events: &recent };
    let is_words = |what: &Happening| matches!(what, Happening::Prompt { .. } | Happening::Rejection { .. });
    let heard = recent
        .iter()
        .rposition(|event| is_words(&event.what))
        .and_then(|index| words::hear(&timeline, index));
    let Some(heard) = heard.filter(|heard| heard.signal.kind.teaches()) else { return Ok(Answer::default()) };
    let (project, now) = (session.project_id, Time::now());
    // "Remember this" is no unasked offer, so the allowance does not apply to it.
    if !heard.judgement.requested {
        let has_room = voices::load(db, project, Voice::Nudge)?.times_today(now) < offers::NUDGES_A_DAY;
        if !(has_room && voices::load(db, project, Voice::Offer)?.may_speak(now)) {
            return Ok(Answer::default());
        }
        voices::update(db, project, Voice::Nudge, |quiet| quiet.spoke(now))?;
    }
    Ok(offers::nudge(&heard.signal))
}

/// Compiles the patterns on the hooks' path, so that the first hooks do not wait for that.
pub fn warm_up() {
    crate::capture::redact::redact("");
    crate::signals::ranker::judge("", &Default::default());
}
