//! What a check would have done in the sessions on record.

use std::cell::Cell;
use std::collections::{HashMap, HashSet};

use anyhow::Result;
use evo_core::lessons::matcher::{CompiledMatcher, Fit, Recorded};
use evo_core::lessons::set::LessonSet;
use evo_core::lessons::{explain, permissions};
use evo_core::model::{
    Call, Event, EventId, Happening, Lesson, Matcher, Proposal, Proposer, Stamp, StoredRemark, Time, Words,
};
use evo_core::privacy::credentials::is_secrets_file;
use evo_core::privacy::redact::redact;
use evo_core::text::path::relative;
use evo_core::text::{counted, head, one_line, times};
use evo_workspace::edit::plan;
use serde::{Deserialize, Serialize};

use super::foresight;
use crate::engine::Scope;
use crate::engine::recordings::Recording;
use crate::ingest::transcripts;
use crate::store::sessions;
use crate::store::sessions::Session;

pub(super) const REPLAYED_SESSIONS: u32 = 200;
const HITS_IN_A_PROMPT: usize = 4;

#[derive(Default, Serialize, Deserialize)]
pub struct Replay {
    pub sessions: usize,
    pub calls: usize,
    /// The calls of which the record has too little to tell.
    pub unknown: usize,
    /// The sessions with a call that the check is about, whether or not it fitted.
    pub sessions_concerned: usize,
    /// The calls that fit, from before the rule could apply. They are not among the hits.
    pub too_early: usize,
    /// The latest first.
    pub hits: Vec<Hit>,
}

#[derive(Serialize, Deserialize)]
pub struct Hit {
    pub at: Stamp,
    pub session: String,
    pub call: String,
    /// The line that made it fit, or the work of the turn that Claude finished.
    pub detail: Option<String>,
    /// What the user said next.
    pub then: Option<String>,
}

impl Replay {
    pub fn summary(&self) -> String {
        let unknown = match self.unknown {
            0 => String::new(),
            count => format!(" Of {} the record has too little to tell.", counted(count, "call")),
        };
        let early = match self.too_early {
            0 => String::new(),
            count => format!(" That leaves out {count} from before the rule could apply."),
        };
        format!(
            "In the last {} it would have fired {} in {}.{early}{unknown}",
            counted(self.sessions, "session"),
            counted(self.hits.len(), "time"),
            counted(self.calls, "call")
        )
    }

    pub fn sessions_hit(&self) -> usize {
        self.hits.iter().map(|hit| &hit.session).collect::<HashSet<_>>().len()
    }

    /// Spread evenly over the hits, so that no one session fills the sample.
    pub fn sample(&self, size: usize) -> impl Iterator<Item = &Hit> {
        let size = size.min(self.hits.len());
        (0..size).map(move |place| &self.hits[place * self.hits.len() / size])
    }
}

/// For the user's prompt: each check and moment that the proposal sets up or changes, in words and replayed.
/// `asks` are the prompts that are linked to its rule.
pub fn notes(
    scope: &Scope,
    proposal: &Proposal,
    lesson_set: &LessonSet,
    asks: &[&StoredRemark],
) -> Result<Vec<String>> {
    let has_new_check = |(old, new): &(Option<Lesson>, Lesson)| {
        old.as_ref().is_none_or(|old| {
            (old.enforce, &old.breach, &old.after, &old.done)
                != (new.enforce, &new.breach, &new.after, &new.done)
        })
    };
    let files = plan::plan(proposal, &scope.checkout())?;
    let mut lessons: Vec<Lesson> =
        files.iter().filter_map(plan::changed_lesson).filter(has_new_check).map(|(_, new)| new).collect();
    if let Proposer::Guard { lesson, .. } = &proposal.by {
        lessons.extend(lesson_set.find(lesson).map(|loaded| loaded.lesson.clone()));
    }
    let mut notes = Vec::new();
    for lesson in lessons.iter().filter(|it| it.breach.is_some()).take(3) {
        let replay = run(scope, lesson, None)?;
        let line = |hit: &Hit| {
            let shown = match &hit.detail {
                Some(work) if hit.call == Call::FINISHING => format!("finished: {work}"),
                _ => hit.call.clone(),
            };
            format!(
                "\n  {} {}",
                hit.at.date(),
                evo_core::text::head_and_tail(
                    &one_line(&shown.replace(&format!("{}/", scope.project.checkout.display()), ""), 2_000),
                    90
                )
            )
        };
        notes.extend(explain::check(lesson, lesson.enforce));
        notes.push(replay.summary() + &replay.sample(HITS_IN_A_PROMPT).map(line).collect::<String>());
        let offer = "`skill-evo export permissions` prints it for teammates who lack the plugin.";
        notes.extend(permissions::rules_for(lesson).map(|_| offer.into()));
    }
    for lesson in lessons.iter().filter(|it| it.has_moment()).take(3) {
        notes.extend(explain::moment(lesson));
        let foresight = foresight::replay(scope, lesson, asks)?;
        notes.push(format!(
            "{} Claude would have been sent back for it {}.",
            foresight.summary(),
            times(foresight.sent_back)
        ));
    }
    Ok(notes)
}

/// `written` is when the rule came to stand in a file, if it does.
pub fn run(scope: &Scope, lesson: &Lesson, written: Option<Time>) -> Result<Replay> {
    let Some((breach, compiled)) = lesson.breach.as_ref().zip(CompiledMatcher::of_breach(lesson)) else {
        return Ok(Replay::default());
    };
    let required: Vec<String> = breach.alternatives().iter().flat_map(|it| it.requires.to_vec()).collect();
    let replayer = Replayer {
        scope,
        seed: scope.seed()?,
        breach: compiled,
        unconditional: CompiledMatcher::new(&breach.unconditional().unwrap_or_else(|| breach.clone())),
        required: (!required.is_empty()
            && required.iter().all(|it| !it.contains('(') && !it.starts_with("mcp__")))
        .then(|| CompiledMatcher::new(&Matcher { command: Words(required), ..Matcher::default() })),
        first_kept: Cell::new(None),
    };
    let mut replay = Replay::default();
    for session in scope.store().read(|db| sessions::latest(db, scope.id, REPLAYED_SESSIONS))? {
        replayer.add_session(&session, &mut replay)?;
    }
    let all = replay.hits.len();
    let since = written.max(replayer.first_kept.get());
    // Where all came earlier, they are what the rule was written for.
    if replay.hits.iter().any(|hit| Some(*hit.at) >= since) {
        replay.hits.retain(|hit| Some(*hit.at) >= since);
    }
    replay.too_early = all - replay.hits.len();
    replay.hits.sort_by_key(|hit| std::cmp::Reverse(hit.at));
    Ok(replay)
}

struct Replayer<'a> {
    scope: &'a Scope<'a>,
    seed: String,
    breach: CompiledMatcher,
    unconditional: CompiledMatcher,
    /// The commands of its `requires`, and when one was first run. Until then it may not have existed.
    required: Option<CompiledMatcher>,
    first_kept: Cell<Option<Time>>,
}

impl Replayer<'_> {
    fn add_session(&self, session: &Session, replay: &mut Replay) -> Result<()> {
        let Recording { events, calls, whole_calls } =
            &*self.scope.recordings.of(self.scope.store(), session.id)?;
        let checkout = session.project.checkout.to_string_lossy();
        let (mut is_concerned, mut has_finished_badly) = (false, false);
        for (index, event) in events.iter().enumerate() {
            has_finished_badly &= !matches!(event.what, Happening::Prompt { .. });
            let Some(recorded) = &calls[index] else { continue };
            let around = Recorded { checkout: &checkout, earlier: &events[..index] };
            replay.calls += 1;
            let is_earliest = self.first_kept.get().is_none_or(|first| event.at < first);
            if is_earliest && self.required.as_ref().is_some_and(|it| it.fit(recorded, &around) == Fit::Yes) {
                self.first_kept.set(Some(event.at));
            }
            is_concerned = is_concerned || self.unconditional.fit(recorded, &around) == Fit::Yes;
            if self.breach.fit(recorded, &around) == Fit::No && !self.may_be_a_write(recorded, &around) {
                continue;
            }
            // The record keeps a part of each call. While the client's log lasts, that has the rest.
            let call =
                whole_calls.get_or_init(|| self.whole_calls(session)).get(&event.id).unwrap_or(recorded);
            let is_finishing = call.tool == Call::FINISHING;
            // No log has the text that a Write replaced. The client writes over a file only once it is read.
            let is_its_file = |it: &Event| matches!(&it.what, Happening::Read { path, .. } | Happening::Edit { path, .. } if Some(path) == recorded.path.as_ref());
            let may_only_keep = call.tool == "Write"
                && self.breach.telling_line(call).is_some()
                && events[..index].iter().any(is_its_file);
            match self.breach.fit(call, &around) {
                Fit::Yes if may_only_keep => replay.unknown += 1,
                Fit::Unknown => replay.unknown += 1,
                Fit::Yes if !(is_finishing && has_finished_badly) => {
                    (is_concerned, has_finished_badly) = (true, has_finished_badly || is_finishing);
                    replay.hits.push(Hit {
                        at: Stamp(event.at),
                        session: session.client_id.clone(),
                        call: one_line(relative(recorded.target(), &checkout), 200),
                        detail: self.detail(call, &events[..index], &checkout),
                        then: events[index..]
                            .iter()
                            .find_map(|it| it.what.users_words())
                            .map(|it| one_line(it, 100)),
                    });
                }
                _ => {}
            }
        }
        replay.sessions += 1;
        replay.sessions_concerned += usize::from(is_concerned);
        Ok(())
    }

    /// The record does not tell a Write over a file from an Edit.
    fn may_be_a_write(&self, recorded: &Call, around: &Recorded) -> bool {
        let Call { path, content, is_cut, .. } = recorded;
        let write = || Call {
            tool: "Write".into(),
            path: path.clone(),
            content: content.clone(),
            is_cut: *is_cut,
            ..Call::default()
        };
        recorded.tool == "Edit" && recorded.change.is_none() && self.breach.fit(&write(), around) != Fit::No
    }

    fn whole_calls(&self, session: &Session) -> HashMap<EventId, Call> {
        let logs = transcripts::logs_by_session(self.scope);
        logs.get(&session.client_id).map(|log| transcripts::whole_calls(log, &self.seed)).unwrap_or_default()
    }

    fn detail(&self, call: &Call, earlier: &[Event], checkout: &str) -> Option<String> {
        let line =
            self.breach.telling_line(call).filter(|_| !call.path.as_deref().is_some_and(is_secrets_file));
        let line = line.map(|line| one_line(&redact(head(&line, 4_000)), 200));
        line.or_else(|| (call.tool == Call::FINISHING).then(|| work_of_turn(earlier, checkout)))
    }
}

/// The files that were edited since the user last spoke, and what was run after the last of them.
fn work_of_turn(earlier: &[Event], checkout: &str) -> String {
    let (mut edited, mut ran) = (Vec::new(), Vec::new());
    for event in earlier.iter().rev().take_while(|it| it.what.users_words().is_none()) {
        match (&event.what, Call::of(&event.what)) {
            (Happening::Edit { path, .. }, _) => edited.push(relative(path, checkout)),
            (_, Some(call)) if edited.is_empty() && !call.is_cut => ran.extend(
                call.commands()
                    .iter()
                    .filter(|it| !it.is_routine())
                    .map(|it| one_line(&it.words().join(" "), 40)),
            ),
            _ => {}
        }
    }
    edited.sort();
    edited.dedup();
    let listed = |items: String| if items.is_empty() { "nothing".into() } else { one_line(&items, 200) };
    format!("edited {}; then ran {}", listed(edited.join(", ")), listed(ran.join(", ")))
}
