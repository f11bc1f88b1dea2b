//! When a rule falls due, and whether it has been done since. A check on finishing with `requires` is one too.

use super::paths::globs;
use super::requirement::Requirement;
use super::turn::{Turn, asks_the_user};
use super::{Act, Fit, LOOKBACK};
use crate::model::{Happening, Lesson, Matcher, Time};
use crate::text::one_line;

pub struct Moment {
    after: Vec<Requirement>,
    except: Vec<Requirement>,
    done: Vec<Requirement>,
    /// It is a check's `requires`. There an idle edit makes nothing due, and an edit or a skill of an earlier turn counts as done.
    is_check: bool,
}

/// A moment that has come in a turn.
pub struct Due {
    /// The last call that made it due.
    pub cue: String,
    pub at: Time,
    pub is_done: Fit,
    /// Claude has changed something in the turn.
    has_changed: bool,
}

impl Moment {
    pub fn of(lesson: &Lesson) -> Option<Self> {
        let cues = lesson.after.iter().filter(|it| !it.starts_with('!'));
        let exceptions = lesson.after.iter().filter_map(|it| it.strip_prefix('!'));
        // To delete a branch pushes no work.
        let deleting = ["git push --delete", "git push -d"]
            .into_iter()
            .filter(|it| lesson.after.iter().all(|cue| cue != it));
        lesson.has_moment().then(|| Self {
            after: cues.map(|it| Requirement::new(it)).collect(),
            except: exceptions.chain(deleting).map(Requirement::new).collect(),
            done: lesson.done.iter().map(|it| Requirement::new(it)).collect(),
            is_check: false,
        })
    }

    pub(super) fn of_finish_check(keys: &Matcher) -> Self {
        let edits = |paths: &[String]| Requirement::Edit(globs(paths).unwrap_or_default());
        Self {
            after: vec![if keys.paths.is_empty() { Requirement::AnyEdit } else { edits(&keys.paths) }],
            except: vec![edits(&keys.except)],
            done: keys.requires.iter().map(|it| Requirement::new(it)).collect(),
            is_check: true,
        }
    }

    /// Why a lesson's `after` and `done` could not mean what their writer wants.
    pub fn flaw(lesson: &Lesson) -> Option<String> {
        if lesson.after.iter().all(|it| it.starts_with('!')) && lesson.after.len() + lesson.done.len() > 0 {
            return Some("`after` must name a call after which the rule falls due".into());
        }
        let mut calls = lesson
            .after
            .iter()
            .map(|it| it.trim_start_matches('!'))
            .chain(lesson.done.iter().map(String::as_str));
        calls.find_map(|call| Requirement::parse(call).err())
    }

    pub fn takes_judgement(&self) -> bool {
        self.done.is_empty()
    }

    pub fn looks_at_earlier_turns(&self) -> bool {
        self.done.iter().any(|it| self.lasts_for_the_session(it))
    }

    fn lasts_for_the_session(&self, done: &Requirement) -> bool {
        matches!(done, Requirement::Read(_)) || (self.is_check && done.outlasts_edits())
    }

    /// A scratch file outside the checkout makes nothing due, and nor does doing the chore itself.
    pub fn is_cue(&self, act: &Act) -> bool {
        let is_among = |all: &[Requirement]| all.iter().any(|it| it.fit(act) == Fit::Yes);
        let is_idle = self.is_check && matches!(act, Act::IdleEdit(_));
        let is_no_cue = || {
            is_idle
                || act.written().is_some_and(|path| path.starts_with('/'))
                || is_among(&self.except)
                || is_among(&self.done)
        };
        self.after.iter().any(|it| it.fit(act) != Fit::No) && !is_no_cue()
    }

    pub fn is_done_by(&self, act: &Act) -> bool {
        self.done.iter().any(|it| it.is_begun_by(act))
    }

    pub fn is_done_in(&self, turn: &Turn) -> bool {
        turn.latest_acts_first().any(|(_, act)| self.is_done_by(act))
    }

    /// A command or an MCP tool must follow the last cue. An edit or a skill may also come before it.
    pub fn due_in(&self, turn: &Turn) -> Option<Due> {
        let (acts_since, (event, cue)) =
            turn.latest_acts_first().enumerate().find(|(_, (_, act))| self.is_cue(act))?;
        let is_done = |done: &Requirement| {
            let reach = if self.lasts_for_the_session(done) { turn.and_earlier() } else { turn.clone() };
            let acts =
                reach.latest_acts_first().take(if done.outlasts_edits() { usize::MAX } else { acts_since });
            let is_out_of_sight = self.lasts_for_the_session(done) && reach.events().len() >= LOOKBACK;
            // Claude is not sent back while it waits for a run, so one in the background has ended.
            let outcome = done.last_outcome(acts.map(|(_, act)| (0, act)), |_| true);
            outcome.map_or(if is_out_of_sight { Fit::Unknown } else { Fit::No }, |(fit, _)| fit)
        };
        let is_own_change =
            !matches!(cue, Act::Read(_) | Act::Skill(_)) && !matches!(event.what, Happening::Pushed { .. });
        Some(Due {
            cue: one_line(&cue.spelled(), 200),
            at: event.at,
            is_done: Fit::any(self.done.iter().map(is_done)),
            has_changed: is_own_change || turn.has_edited(),
        })
    }
}

impl Due {
    /// Whether Claude, by finishing with this reply, leaves it undone.
    pub fn is_left_undone(&self, turn: &Turn, reply: &str) -> Fit {
        let is_end_of_work = self.has_changed && !turn.was_interrupted() && !asks_the_user(reply);
        Fit::from(is_end_of_work).and(|| !self.is_done)
    }
}
