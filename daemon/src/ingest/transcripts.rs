//! Reading session logs into the store: those of live sessions as they grow, and history on request.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use evo_clients::Agent;
use evo_clients::capture::CapturedEvent;
use evo_clients::capture::{Origin, Place, Skip};
use evo_clients::claude_code::{self, paths};
use evo_clients::transcript::{Cursor, LINE_LIMIT, Reader, files};
use evo_core::model::Call;
use evo_core::model::Event;
use evo_core::model::EventId;
use evo_core::model::Time;
use evo_workspace::instructions::modified;
use evo_workspace::project::Project;
use evo_workspace::worktrees;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

use super::Recorder;
use super::log_source;
use crate::engine::{Engine, Scope};
use crate::store::{counters, sessions, transcripts};

/// Events in one transaction, and so the most that a hook waits for.
const SLICE: usize = 200;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Counts {
    pub new_events: u32,
    pub known_events: u32,
    /// Paused, excluded, sampled out or forgotten.
    pub withheld_events: u32,
    pub broken_lines: u32,
    /// The checkouts that the log is about.
    pub projects: BTreeSet<PathBuf>,
}

impl Counts {
    pub fn events(&self) -> u32 {
        self.new_events + self.known_events + self.withheld_events
    }
}

pub struct Reading<'a> {
    pub path: &'a Path,
    pub agent: &'static Agent,
    pub growing: bool,
    /// Earlier events are left out.
    pub since: Time,
    /// Stops at the first good place after this many bytes.
    pub portion: u64,
    /// The project in which the import was asked for, which the database may not know yet.
    pub asked_in: Option<&'a Project>,
}

impl Reading<'_> {
    /// Moves the cursor, and tells whether the end was reached.
    pub fn run(&self, engine: &Engine, cursor: &mut Cursor, tally: &mut Counts) -> Result<bool> {
        let length = log_source::length(self.path);
        let file = log_source::open(self.path, cursor.offset)?;
        let mut input = BufReader::with_capacity(256 << 10, file);
        let (mut reader, mut line) = (Reader::new(self.agent, cursor.clone()), Vec::new());
        loop {
            let has_more = reader.advance(&mut input, &mut line, self.growing)?;
            let is_done = !has_more || reader.cursor().offset - cursor.offset >= self.portion;
            if is_done
                || reader.found.events.len() + reader.found.usage.len() + reader.found.skips.len() >= SLICE
            {
                self.store(engine, &mut reader, tally)?;
            }
            if is_done {
                cursor.clone_from(reader.cursor());
                if let Some(length) =
                    length.filter(|_| !has_more && self.asked_in.is_some() && self.since == Time(0))
                {
                    engine
                        .store
                        .write(|db| transcripts::mark_imported(db, self.path, self.agent, cursor, length))?;
                }
                return Ok(!has_more);
            }
        }
    }

    fn store(&self, engine: &Engine, reader: &mut Reader, tally: &mut Counts) -> Result<()> {
        let origin = origin_of(engine, reader, self.asked_in)?;
        let mut found = std::mem::take(&mut reader.found);
        if origin.is_none() {
            found.skips.extend(found.events.iter().map(|_| Skip::BrokenLine));
        }
        tally.broken_lines += found.skips.len() as u32;
        engine.store.write(|db| {
            found.skips.iter().try_for_each(|skip| counters::add(db, *skip, 1))?;
            let Some(origin) = &origin else { return Ok(()) };
            let mut recorder = Recorder::open(db, &engine.config.current().config, origin)?.for_log()?;
            for captured in found.events.into_iter().filter(|captured| captured.at >= self.since) {
                *match recorder.record(captured)? {
                    None => &mut tally.new_events,
                    Some(Skip::Duplicate) => &mut tally.known_events,
                    Some(_) => &mut tally.withheld_events,
                } += 1;
            }
            found
                .usage
                .iter()
                .filter(|usage| usage.at >= self.since)
                .try_for_each(|usage| recorder.record_usage(usage))?;
            if let Some(session) = recorder.known_session()? {
                sessions::note_logged(db, session, self.agent)?;
                if self.asked_in.is_some() {
                    sessions::mark_needing_rules(db, session)?;
                }
            }
            tally.projects.insert(recorder.project.main_folder().to_owned());
            Ok(())
        })
    }
}

/// A session in a worktree that has since been removed belongs to that worktree's repository.
fn origin_of(engine: &Engine, reader: &Reader, asked_in: Option<&Project>) -> Result<Option<Origin>> {
    let Some(mut origin) = reader.origin() else { return Ok(None) };
    if let Place::Working(folder) = &origin.place
        && !folder.exists()
        && !Project::of(folder).is_repository()
    {
        let mut known: Vec<PathBuf> =
            engine.store.read(sessions::projects)?.into_iter().map(|(_, identity)| identity).collect();
        known.extend(asked_in.map(|project| project.identity.clone()));
        let recorded = engine.store.read(|db| sessions::repository_of(db, folder))?;
        let repository = recorded.or_else(|| worktrees::former_repository(folder, reader.branch(), &known));
        if let Some(repository) = repository.filter(|it| it.main_folder().exists()) {
            origin.place = Place::Started(repository.main_folder().to_owned());
        }
    }
    Ok(Some(origin))
}

/// An agent's logs of this project, in any of its worktrees.
fn logs_of_project(
    engine: &Engine,
    project: &Project,
    agent: &'static Agent,
) -> Result<Vec<(PathBuf, Origin)>> {
    // Only Claude Code's folders tell whose a log may be.
    let candidates = match *agent == claude_code::AGENT {
        true => paths::logs_that_may_be_of(project.main_folder(), &worktrees::registered(&project.identity)),
        false => (agent.log_folders)().iter().flat_map(|folder| files::logs(folder)).collect(),
    };
    let mut logs = Vec::new();
    for log in candidates {
        let Some(origin) = first_origin(engine, &log, project, agent)? else { continue };
        if engine.store.read(|db| super::project_of(db, &origin))?.identity == project.identity {
            logs.push((log, origin));
        }
    }
    Ok(logs)
}

/// Claude Code's, and those of any other agent in which the plugin has run here.
pub fn logs_of_all_agents(scope: &Scope) -> Result<Vec<(&'static Agent, PathBuf, Origin)>> {
    let mut agents = scope.store().read(|db| sessions::agents_in(db, scope.id))?;
    agents.retain(|it| **it != claude_code::AGENT);
    let mut logs = Vec::new();
    for agent in [&claude_code::AGENT].into_iter().chain(agents) {
        logs.extend(
            logs_of_project(scope.engine, &scope.project, agent)?
                .into_iter()
                .map(|(log, origin)| (agent, log, origin)),
        );
    }
    Ok(logs)
}

/// The sessions that are not on record, although no pass has come since their logs were written.
pub fn unread_sessions(scope: &Scope) -> Result<BTreeSet<String>> {
    let last_pass = scope.store().read(|db| sessions::last_pass(db, scope.id))?;
    let mut unread = BTreeSet::new();
    for (_, log, origin) in logs_of_all_agents(scope)? {
        let is_new = Some(modified(&log)) > last_pass;
        if is_new && scope.store().read(|db| sessions::find(db, &origin.session))?.is_none() {
            unread.insert(origin.session);
        }
    }
    Ok(unread)
}

/// Each call in a log of Claude Code and those of its subagents, unredacted. What cannot be read is left out.
pub fn whole_calls(log: &Path, seed: &str) -> HashMap<EventId, Call> {
    let mut calls = HashMap::new();
    let of_subagents = evo_clients::transcript::files::logs(&log.with_extension(""));
    for file in [log.to_owned()].into_iter().chain(of_subagents).filter_map(|log| File::open(log).ok()) {
        let (mut input, mut line) = (BufReader::new(file), Vec::new());
        let mut reader = Reader::new(&claude_code::AGENT, Cursor::default());
        reader.found.whole_calls = Some(Vec::new());
        while reader.advance(&mut input, &mut line, false).unwrap_or(false) {}
        calls.extend(
            reader.found.whole_calls.into_iter().flatten().map(|(key, call)| (key.id_in(seed), call)),
        );
    }
    calls
}

/// The events of one log of Claude Code's, in the order of time. Nothing is stored.
pub fn events_in(log: &Path) -> Result<Vec<Event>> {
    let (mut input, mut line) = (BufReader::new(File::open(log)?), Vec::new());
    let mut reader = Reader::new(&claude_code::AGENT, Cursor::default());
    while reader.advance(&mut input, &mut line, false)? {}
    let event = |CapturedEvent { key, at, skill, what }| Event { id: key.id_in(""), at, skill, what };
    let mut events: Vec<Event> = reader.found.events.into_iter().map(event).collect();
    events.sort_by_key(|event| event.at);
    Ok(events)
}

pub fn first_origin(
    engine: &Engine,
    log: &Path,
    project: &Project,
    agent: &'static Agent,
) -> Result<Option<Origin>> {
    if let Some(session) = engine.store.read(|db| transcripts::session_of(db, log))? {
        // A session that is known stays in its project, wherever it works.
        return Ok(Some(Origin { session, place: Place::Working(project.checkout.clone()) }));
    }
    let Ok(file) = File::open(log) else { return Ok(None) };
    let (mut input, mut line) = (BufReader::new(file), Vec::new());
    let mut reader = Reader::new(agent, Cursor::default());
    while reader.origin().is_none() && reader.advance(&mut input, &mut line, false).unwrap_or(false) {}
    origin_of(engine, &reader, Some(project))
}

/// The agent that wrote the first lines of a file, if any.
pub fn agent_of(path: &Path) -> Result<Option<&'static Agent>> {
    let file = log_source::open(path, 0).with_context(|| format!("cannot read {}", path.display()))?;
    let mut input = BufReader::new(file.take(8 * LINE_LIMIT as u64));
    for _ in 0..50 {
        let mut line = Vec::new();
        input.by_ref().take(LINE_LIMIT as u64).read_until(b'\n', &mut line).unwrap_or(0);
        if let Some(agent) = Agent::that_wrote(&line) {
            return Ok(Some(agent));
        }
        if !line.ends_with(b"\n") {
            let _ = input.skip_until(b'\n');
        }
    }
    Ok(None)
}

/// Reads what has been added to the logs that were in use since then.
pub fn read_followed(engine: &Engine, since: Time) -> Result<()> {
    for log in engine.store.read(|db| transcripts::active_since(db, since))? {
        let Some(length) = log_source::length(&log.path).filter(|length| *length != log.length) else {
            continue;
        };
        let mut cursor = if length < log.length { Cursor::default() } else { log.cursor };
        let reading = Reading {
            path: &log.path,
            agent: log.agent,
            growing: true,
            since: Time(0),
            portion: u64::MAX,
            asked_in: None,
        };
        match reading.run(engine, &mut cursor, &mut Counts::default()) {
            Err(error) if error.is::<std::io::Error>() => {
                engine.store.write(|db| counters::add(db, Skip::UnreadableLog, 1))?
            }
            read => read.map(drop)?,
        }
        let subagents: Vec<PathBuf> = files::logs(&log.path.with_extension("").join("subagents")).collect();
        engine.store.write(|db| {
            subagents
                .iter()
                .try_for_each(|path| transcripts::follow(db, path, log.agent, cursor.session()))?;
            transcripts::mark_read(db, &log.path, &cursor, length)
        })?;
        engine.has_work.notify_one();
    }
    Ok(())
}

/// Claude Code's log of each of the project's sessions, as far as the client still has them.
pub fn logs_by_session<'s>(scope: &'s Scope) -> &'s HashMap<String, PathBuf> {
    scope.recordings.logs.get_or_init(|| {
        let mut logs = scope
            .store()
            .read(|db| transcripts::named_by_hooks(db, &scope.project.identity))
            .unwrap_or_default();
        logs.retain(|(_, log)| log.is_file());
        let found = logs_of_project(scope.engine, &scope.project, &claude_code::AGENT).unwrap_or_default();
        logs.into_iter().chain(found.into_iter().map(|(log, origin)| (origin.session, log))).collect()
    })
}
