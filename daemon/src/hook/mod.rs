//! Answering a live hook call.
//!
//! The answer comes from the checkout's snapshot and a read-only look at the database. It waits for
//! no job: if the writer is busy, the call's events go to the spool and it is answered all the same.

mod chores;
mod consent;
mod finishing;
mod guards;
mod history;
mod items;
mod juncture;
mod lesson_wording;
mod lessons;
mod neighbours;
mod news;
mod offer_wording;
mod offers;
mod repeats;
mod skill_hint;
mod stale;
mod surroundings;
mod unloaded;
mod watchers;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use evo_clients::capture::{CapturedEvent, NaturalKey, Skip};
use evo_clients::hook::Answer;
use evo_clients::hook::{HookCall, HookEvent};
use evo_core::lessons::delivery::Cue;
use evo_core::lessons::parsed::ParsedLesson;
use evo_core::lessons::set::LoadedLesson;
use evo_core::lessons::tier::Tier;
use evo_core::model::{Event, Happening, LessonId, Time};
use evo_core::privacy::redact::redact_words;
use evo_core::text::tokens;
use evo_workspace::clock;
use evo_workspace::project::Project;
use parking_lot::{Mutex, MutexGuard};
use skill_evo_hook::frame::Frame;
use skill_evo_hook::spool;

use crate::config::ProjectSettings;
use crate::engine::Engine;
use crate::engine::pending::{Effect, PendingCall};
use crate::ingest::{effects, hook_call};
use crate::snapshot::{InTime, Snapshot, Stage};
use crate::store::{Db, counters, sessions};
use history::History;
use juncture::Juncture;
use neighbours::Neighbour;

/// About one slice of bulk work.
const WRITER_PATIENCE: Duration = Duration::from_millis(5);

/// What became of a call's events.
enum Storage {
    /// With the reason why each was skipped, if it was.
    Stored(Vec<Option<Skip>>),
    /// With the database's error, unless the writer was only busy.
    Spooled(Option<anyhow::Error>),
}

/// One call, with all that its answer is made from.
struct Request<'a> {
    engine: &'a Engine,
    call: &'a HookCall,
    project: &'a Project,
    settings: ProjectSettings,
    snapshot: &'a Snapshot,
    neighbours: &'a [Neighbour],
    history: History<'a>,
    is_attended: bool,
    arrived: Instant,
    now: Time,
    effects: Vec<Effect>,
}

/// `reply` sends the answer. What the answer implies (that an offer was made, that the user is being
/// asked) is recorded only if the hook was still there to take it.
pub fn serve(engine: &Engine, frame: &[u8], reply: impl FnOnce(&[u8]) -> io::Result<()>) -> Result<()> {
    let arrived = Instant::now();
    let Some(frame) = Frame::decode(frame) else {
        engine.store.write(|db| counters::add(db, Skip::MalformedFrame, 1))?;
        return Ok(reply(&[])?);
    };
    let mut call = match hook_call::parse(&frame, clock::now()) {
        Ok(call) => call,
        Err(skip) => {
            store_or_spool(engine, &frame, |db| counters::add(db, skip, 1).map(|()| Vec::new()));
            return Ok(reply(&[])?);
        }
    };
    let project = engine.store.read(|db| hook_call::project_of(db, &call))?;
    let settings = engine.config.current().config.for_project(&project);
    hook_call::note_branch(&mut call, &project);

    let storage = match call.events.is_empty() && call.skips.is_empty() {
        true => Storage::Stored(Vec::new()),
        false => store_or_spool(engine, &frame, |db| hook_call::store(engine, db, &call, &project)),
    };
    // After the store, because what the watcher finds is filed under the session.
    if !settings.excluded && !settings.paused {
        watchers::tell(engine, &call, &project, frame.clock.map_or_else(clock::now, Time));
    }
    let juncture = Juncture::of(&call, &storage);
    let snapshot = match juncture.needed_stage(&call).filter(|_| !settings.excluded) {
        Some(stage) => snapshot_in_time(engine, &frame, &call, &project, stage),
        None => Snapshot::default(),
    };

    let neighbours = neighbours::of(engine, &call, &project);

    let in_turn = take_turn(&call.origin.session);
    let spooled = engine.store.read(|db| storage.spooled_events(db, &call, &project, settings))?;
    let now = clock::now();
    let (answer, effects) = engine.store.read(|db| {
        let history = History::new(db, engine.pending.list(), &call.origin.session, &project, &spooled);
        let mut request = Request {
            engine,
            call: &call,
            project: &project,
            settings,
            snapshot: &snapshot,
            neighbours: &neighbours,
            history,
            is_attended: call.is_attended,
            arrived,
            now,
            effects: Vec::new(),
        };
        Ok((request.answer(&juncture, &storage)?, request.effects))
    })?;
    let answer = call.encode(&answer);
    if effects.is_empty() && spooled.is_empty() {
        return Ok(reply(&answer)?);
    }
    let pending = Arc::new(PendingCall {
        origin: call.origin,
        project,
        at: now,
        spooled,
        effects,
        is_claimed: false.into(),
    });
    engine.pending.add_if_sent(&pending, || reply(&answer))?;
    drop(in_turn);
    record_or_leave(engine, &pending);
    Ok(())
}

fn store_or_spool(
    engine: &Engine,
    frame: &Frame,
    store: impl FnOnce(&Db) -> Result<Vec<Option<Skip>>>,
) -> Storage {
    let error = match engine.store.try_write(WRITER_PATIENCE, store) {
        Some(Ok(skips)) => return Storage::Stored(skips),
        Some(Err(error)) => Some(error).inspect(|error| engine.stop_if_damaged(error)),
        None => None,
    };
    // A spool that is full counts the loss itself.
    let _ = spool::keep(&engine.home, frame);
    Storage::Spooled(error)
}

/// A call that is announced before its guards have loaded is spooled, which has it counted as unchecked.
fn snapshot_in_time(
    engine: &Engine,
    frame: &Frame,
    call: &HookCall,
    project: &Project,
    stage: Stage,
) -> Snapshot {
    let InTime { snapshot, has_guards } = engine.snapshots.for_hook(project, stage);
    if call.event == HookEvent::PreToolUse && !has_guards {
        let _ = spool::keep(&engine.home, frame);
    }
    snapshot
}

/// The parallel calls of one session are answered one by one, so that each knows what the last was given.
fn take_turn(session: &str) -> MutexGuard<'static, ()> {
    static TURNS: [Mutex<()>; 64] = [const { Mutex::new(()) }; 64];
    TURNS[BuildHasherDefault::<DefaultHasher>::default().hash_one(session) as usize % TURNS.len()].lock()
}

/// What cannot be recorded now is left for the catching up, which also drains the spool.
fn record_or_leave(engine: &Engine, pending: &Arc<PendingCall>) {
    let record = || engine.store.try_write(WRITER_PATIENCE, |db| effects::store(engine, db, pending));
    match pending.spooled.is_empty().then(record).flatten() {
        Some(outcome) => {
            let _ = outcome.inspect_err(|error| tracing::warn!("an answer went unrecorded: {error:#}"));
            engine.pending.remove(pending);
        }
        None => engine.has_work.notify_one(),
    }
}

impl Storage {
    fn spooled_events(
        &self,
        db: &Db,
        call: &HookCall,
        project: &Project,
        settings: ProjectSettings,
    ) -> Result<Vec<Event>> {
        if matches!(self, Self::Stored(_)) || settings.paused || settings.excluded {
            return Ok(Vec::new());
        }
        let seed = sessions::seed(db, &project.identity)?;
        let event = |it: &CapturedEvent| Event {
            id: it.key.id_in(&seed),
            at: it.at,
            skill: None,
            what: it.what.clone(),
        };
        Ok(call.events.iter().map(event).collect())
    }

    fn has_kept_an_event(&self, settings: ProjectSettings) -> bool {
        match self {
            Self::Stored(skips) => skips.contains(&None),
            Self::Spooled(_) => !settings.paused && !settings.excluded,
        }
    }
}

impl Request<'_> {
    fn answer(&mut self, juncture: &Juncture, storage: &Storage) -> Result<Answer> {
        let consent = consent::answer(self)?;
        let is_kept = storage.has_kept_an_event(self.settings);
        let lessons =
            if self.settings.excluded { Answer::default() } else { self.answer_from_lessons(juncture)? };
        let is_start_before_user = self.is_attended && matches!(juncture, Juncture::SessionStart(_));
        let doubtful_config =
            is_start_before_user.then(|| self.engine.config.current()).filter(|it| it.is_in_doubt);
        let offer = match (juncture, storage) {
            (Juncture::SkillLoaded(name), _) => stale::in_skill(self, name),
            _ if doubtful_config.is_some() => {
                let problem = doubtful_config.and_then(|it| it.problem).unwrap_or_default();
                Answer::message(format!("skill-evo: {problem}."))
            }
            _ if !self.is_attended || !is_kept => Answer::default(),
            (Juncture::SessionStart(_), Storage::Spooled(Some(error))) => offer_wording::storage_fault(error),
            _ => offers::answer(self, juncture)?,
        };
        let answer = consent.and(lessons).and(offer);
        self.effects
            .extend(answer.context.as_ref().filter(|_| is_kept).map(|it| Effect::ContextTokens(tokens(it))));
        Ok(answer)
    }

    fn answer_from_lessons(&mut self, juncture: &Juncture) -> Result<Answer> {
        let mut cue = Cue::default();
        let mut answer = match juncture {
            Juncture::SessionStart(source) => return lessons::opening(self, Some(*source)),
            Juncture::SubagentStart => return lessons::opening(self, None),
            Juncture::Prompt(prompt) => {
                cue.prompt = Some(prompt);
                skill_hint::answer(self, prompt)?.and(stale::in_memory_files(self)?)
            }
            Juncture::SkillLoaded(name) => {
                cue.skill = Some(name);
                lessons::enrol_in_trials(self, Some(name))?
            }
            _ => Answer::default(),
        };
        for used in &self.call.tool_uses {
            cue.call = Some(&used.call);
            cue.error = used.output.as_deref().filter(|_| matches!(juncture, Juncture::Failure));
            answer = answer.and(match self.call.event {
                HookEvent::Stop => finishing::answer(self, used)?,
                _ => guards::check(self, used)?,
            });
        }
        let chores = chores::answer(self, matches!(juncture, Juncture::Prompt(_)))?;
        Ok(lessons::for_cue(self, &cue)?.and(answer).and(chores))
    }

    /// An event that an answer gives rise to.
    fn event(&self, key: &[&str], what: Happening) -> CapturedEvent {
        CapturedEvent { key: NaturalKey::new(key), at: self.now, skill: None, what }
    }

    fn note_used(&mut self, loaded: &LoadedLesson) {
        self.effects
            .push(Effect::Used { lesson: loaded.id.clone(), is_warm: loaded.tier(self.now) == Tier::Warm });
    }
}

/// Compiles the patterns on the hooks' path, so that the first hooks do not wait for that.
pub fn warm_up() {
    redact_words("Warm up, use a1 as the password, pw is a1b2: a1b2c3d4e5f6G7 log4u2 0123456789abcdef");
    evo_core::signals::symptom::read("", false);
    evo_core::signals::ranker::judge("warm", &Default::default(), &Default::default());
    let _ = ParsedLesson::from_file(LessonId::default(), "---\nbreach: {command: a}\n---\nWarm.")
        .map(|it| it.stance());
}
