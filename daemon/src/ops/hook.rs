//! One hook call: commit its events, then answer it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use evo_clients::capture::{CapturedEvent, Origin, Skip};
use evo_clients::claude_code;
use evo_clients::claude_code::answer::{Answer, Permission};
use evo_clients::claude_code::payload::{self, HookCall, HookEvent, Intent};
use evo_core::lessons::delivery::Occasion;
use evo_core::model::{Author, Happening, Outcome, ProposalId, SessionSource, Time};
use evo_core::offers::backoff::OfferKind;
use evo_core::privacy::redact::redact;
use evo_core::text::one_line;
use evo_workspace::clock;
use evo_workspace::edit::checkout::Checkout;
use evo_workspace::edit::preview::Shown;
use evo_workspace::project::{Project, branch};
use skill_evo_hook::frame::Frame;

use super::changes::{Decision, question};
use super::coach::Coach;
use super::ingest::Recorder;
use super::speak::Speaker;
use super::{Engine, catch_up};
use crate::advise::guard::{self, Guarded};
use crate::advise::offers;
use crate::config::ProjectSettings;
use crate::observe::projects::Activity;
use crate::observe::{self, News};
use crate::store::sessions::{self, Session};
use crate::store::{Db, ProjectId, counters, proposals, transact, transcripts, voices};

/// How long a hook waits for signals that are being extracted, or for a project's first check.
const CATCH_UP_TIME: Duration = Duration::from_millis(100);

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
    SessionStart(SessionSource),
    /// With the text, if it is a prompt of the user's own.
    Words(Option<String>),
    Failure,
    /// Claude has finished, and is not waiting for an answer.
    Pause,
    SkillLoaded(String),
    Nothing,
}

/// Runs inside the caller's transaction. Input that is refused is counted, and yields `None`.
pub fn record(engine: &Engine, db: &Db, frame: Option<&Frame>, received: Time) -> Result<Option<Recorded>> {
    // Input that makes the parser panic must not wedge the spool behind it.
    let parse = |frame: &Frame| {
        let at = frame.clock.map_or(received, Time);
        catch_unwind(AssertUnwindSafe(|| payload::parse(frame, at))).unwrap_or(Err(Skip::InternalError))
    };
    let mut call = match frame.map_or(Err(Skip::MalformedFrame), parse) {
        Ok(call) => call,
        Err(skip) => return counters::add(db, skip, 1).map(|()| None),
    };
    call.skips.iter().try_for_each(|skip| counters::add(db, *skip, 1))?;
    let (session, at) =
        (call.origin.session.clone(), frame.and_then(|frame| frame.clock).map_or(received, Time));
    if call.intent.as_ref().is_some_and(|intent| intent.tool == "Bash") {
        engine.tell_observer(News::CommandBegan { session, at });
    }
    if call.events.is_empty() && call.tool_use.is_none() && call.event != HookEvent::SubagentStart {
        return Ok(None);
    }
    let mut recorder = Recorder::open(db, &engine.config.current().config, &call.origin)?;
    let mut cause = Cause::Nothing;
    let checkout = recorder.project.checkout.clone();
    for captured in std::mem::take(&mut call.events) {
        let captured = CapturedEvent {
            what: captured.what.on_branch(|| branch(&checkout).map(|name| redact(&name))),
            ..captured
        };
        let own_cause = match &captured.what {
            Happening::SessionStart { source } => Some(Cause::SessionStart(*source)),
            Happening::Prompt { text, author: Author::User, .. } => Some(Cause::Words(Some(text.clone()))),
            Happening::Rejection { .. } => Some(Cause::Words(None)),
            what if what.has_failed() => Some(Cause::Failure),
            Happening::Skill { name, outcome: Outcome::Ok, .. } => Some(Cause::SkillLoaded(name.clone())),
            Happening::Reply { end } if !(call.is_waiting || end.ends_with(['?', '？'])) => {
                Some(Cause::Pause)
            }
            _ => None,
        };
        let news = news_of(&captured, &call.origin, &recorder.project.checkout);
        let skip = recorder.record(captured)?;
        // Lessons are delivered even while capture is paused.
        if skip != Some(Skip::Duplicate) {
            cause = own_cause.unwrap_or(cause);
        }
        news.filter(|_| skip.is_none()).into_iter().for_each(|news| engine.tell_observer(news));
    }
    // A transcript is taken up at the edges of turns, which spares the many tool calls a write.
    let is_edge = matches!(
        call.event,
        HookEvent::SessionStart
            | HookEvent::UserPromptSubmit
            | HookEvent::Stop
            | HookEvent::Interrupt
            | HookEvent::SessionEnd
    );
    let log = call.transcript.as_ref().filter(|_| is_edge && recorder.session.is_some());
    log.map(|log| transcripts::follow(db, log, &claude_code::AGENT, Some(&call.origin.session)))
        .transpose()?;
    if recorder.session.is_some()
        && (is_edge || recorder.became_dirty || matches!(cause, Cause::SkillLoaded(_)))
    {
        engine.tell_watcher(Activity::In(recorder.project.checkout.clone()));
    }
    if recorder.became_dirty || log.is_some() {
        engine.behind.notify_one();
    }
    let Recorder { project, settings, session, .. } = recorder;
    Ok(Some(Recorded {
        call,
        attended: frame.is_some_and(Frame::is_attended),
        project,
        settings,
        session,
        cause,
    }))
}

/// What the observer of files needs to know of an event. One from the spool is too old to say what a file held.
fn news_of(captured: &CapturedEvent, origin: &Origin, checkout: &Path) -> Option<News> {
    let (origin, checkout, at) = (origin.clone(), checkout.to_owned(), captured.at);
    match &captured.what {
        Happening::Edit { path, outcome: Outcome::Ok, .. } if clock::now().0 - at.0 < 1_000 => {
            let file = Path::new(path).canonicalize().ok()?;
            Some(News::Wrote { text: observe::snapshot(&file)?, origin, checkout, file })
        }
        Happening::Command { .. } => Some(News::CommandEnded { session: origin.session, at }),
        Happening::SessionStart { .. }
        | Happening::SessionEnd { .. }
        | Happening::Reply { .. }
        | Happening::Interrupt
        | Happening::Rejection { .. } => Some(News::Paused { origin, checkout }),
        _ => None,
    }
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
    let recorded = transact(&db, |db| record(engine, db, frame.as_ref(), clock::now()))
        .context("the event cannot be stored")?;
    let Some(mut recorded) = recorded else { return Ok(reply(&[])?) };
    if recorded.may_trigger(&db)? && catch_up::is_needed(engine, &db)? {
        drop(db);
        let engine_for_task = Arc::clone(engine);
        let catching_up = tokio::task::spawn_blocking(move || catch_up::run_or_log(&engine_for_task));
        let _ = tokio::time::timeout(CATCH_UP_TIME, catching_up).await;
        db = engine.store.writer().await;
    }
    let checkout = &recorded.project.checkout;
    if matches!(recorded.cause, Cause::SkillLoaded(_)) && !engine.stale.borrow().contains_key(checkout) {
        drop(db);
        let _ = tokio::time::timeout(CATCH_UP_TIME, async {
            engine.stale.subscribe().wait_for(|it| it.contains_key(checkout)).await.is_ok()
        })
        .await;
        db = engine.store.writer().await;
    }
    transact(&db, |db| Ok(reply(&recorded.answer(engine, db)?.to_json(recorded.call.event))?))
}

impl Recorded {
    fn may_trigger(&self, db: &Db) -> Result<bool> {
        let session = self.session.as_ref().filter(|_| {
            self.attended && matches!(self.cause, Cause::SessionStart(source) if source.is_new_session())
        });
        session.map_or(Ok(false), |session| {
            Ok(voices::load(db, session.project_id, OfferKind::Trigger)?.is_allowed(clock::now()))
        })
    }

    fn answer(&mut self, engine: &Engine, db: &Db) -> Result<Answer> {
        let guarded =
            self.call.intent.as_ref().map(|intent| self.permission(db, intent)).transpose()?.flatten();
        let lessons = if self.settings.excluded { Answer::default() } else { self.coach(engine, db)? };
        let answer = guarded
            .map(Answer::from)
            .unwrap_or_default()
            .and(lessons)
            .and(self.speak(engine, db)?.unwrap_or_default());
        if let Some((session, context)) = self.session.as_ref().zip(answer.context.as_ref()) {
            sessions::add_context_tokens(db, session.id, evo_core::text::tokens(context))?;
        }
        Ok(answer)
    }

    fn coach(&mut self, engine: &Engine, db: &Db) -> Result<Answer> {
        let library = engine.library(db, &self.project)?;
        let is_about_calls = !matches!(self.cause, Cause::SessionStart(_) | Cause::Words(Some(_)))
            && self.call.event != HookEvent::SubagentStart;
        if is_about_calls && library.lessons.is_empty() && library.trials.is_empty() {
            return Ok(Answer::default());
        }
        if let Some(used) = &mut self.call.tool_use {
            used.call.branch = branch(&self.project.checkout);
        }
        let mut recorder = Recorder::open(db, &engine.config.current().config, &self.call.origin)?;
        recorder.session = self.session.clone();
        let mut coach = Coach { engine, db, recorder, library: &library, agent: &self.call.agent };
        let mut occasion = Occasion::default();
        let mut answer = match &self.cause {
            Cause::SessionStart(source) => return coach.open(Some(*source)),
            _ if self.call.event == HookEvent::SubagentStart => return coach.open(None),
            Cause::Words(Some(prompt)) => {
                occasion.prompt = Some(prompt);
                coach.check_skills(prompt, self.attended)?
            }
            Cause::SkillLoaded(name) => {
                occasion.skill = Some(name);
                coach.enrol(Some(name))?
            }
            _ => Answer::default(),
        };
        if let Some(used) = &self.call.tool_use {
            occasion.call = Some(&used.call);
            occasion.error = used.output.as_deref().filter(|_| matches!(self.cause, Cause::Failure));
            answer =
                answer.and(coach.judge(&used.call, &used.id, self.call.event == HookEvent::PreToolUse)?);
        }
        Ok(coach.call_up(&occasion)?.and(answer))
    }

    fn speak(&self, engine: &Engine, db: &Db) -> Result<Option<Answer>> {
        if let Cause::SkillLoaded(name) = &self.cause {
            return Ok(engine
                .stale
                .borrow()
                .get(&self.project.checkout)
                .map(|stale| offers::corrections(name, stale)));
        }
        let Some(session) = self.session.as_ref().filter(|_| self.attended) else { return Ok(None) };
        let speaker = Speaker { engine, db, session, settings: &self.settings };
        match self.cause {
            Cause::SessionStart(source) if source.is_new_session() => {
                speaker.at_start(self.call.transcript.as_deref())
            }
            Cause::Words(_) => speaker.after_words(),
            Cause::Pause => speaker.at_pause(),
            _ => Ok(None),
        }
    }

    fn permission(&self, db: &Db, intent: &Intent) -> Result<Option<Permission>> {
        let project = sessions::find_project(db, &self.project.identity)?.unwrap_or(ProjectId::UNSEEN);
        let checkout = Checkout::at(&self.project.checkout);
        let preview = |id: &ProposalId, decision| question(db, project, &checkout, id, decision);
        let permission = match guard::recognise(intent) {
            None => return Ok(None),
            Some(Guarded::Harmless) => Permission::Allow,
            Some(Guarded::Apply(id)) => {
                let question =
                    match preview(&id, if intent.is_trial { Decision::Try } else { Decision::Accept }) {
                        Ok(question) => question,
                        Err(refusal) => return Ok(Some(Permission::Deny { reason: format!("{refusal:#}") })),
                    };
                let permission = guard::ask(question.shown, intent, self.attended);
                if matches!(permission, Permission::Ask { .. }) {
                    proposals::grant(db, &intent.tool_use_id, &id, &question.fingerprint)?;
                    voices::update(db, project, OfferKind::Proposal, |quiet| quiet.note_made(clock::now()))?;
                }
                permission
            }
            Some(Guarded::Consent { command, proposal }) => {
                let decision = match () {
                    _ if command.contains(" undo") => Decision::Undo,
                    _ if command.contains(" --trial") => Decision::Try,
                    _ => Decision::Accept,
                };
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

/// Compiles the patterns on the hooks' path, so that the first hooks do not wait for that.
pub fn warm_up() {
    evo_core::privacy::redact::redact("");
    evo_core::signals::symptom::read("", false);
    evo_core::signals::ranker::judge("warm", &Default::default(), &Default::default());
}
