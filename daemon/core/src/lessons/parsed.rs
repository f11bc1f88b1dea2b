//! All that follows from a lesson's file alone. Worktrees that have the same file share one of these.

use globset::GlobSet;

use super::file;
use super::matcher::{CompiledMatcher, Moment, globs};
use crate::model::{Lesson, LessonId};
use crate::text::stance::Stance;
use crate::text::terms::{Terms, terms};
use crate::text::yaml::Malformed;
use crate::text::{head, hex_digest};

/// The start of a lesson says what it is about, and looking no further bounds the work.
const SUBJECT_CHARS: usize = 400;

pub struct ParsedLesson {
    pub lesson: Lesson,
    /// `lesson.id` as text.
    pub id: String,
    /// The line of its file on which its words begin.
    pub line: usize,
    pub terms: Terms,
    pub topics: Vec<Terms>,
    pub paths: GlobSet,
    pub breach: Option<CompiledMatcher>,
    pub instead: Option<CompiledMatcher>,
    pub moment: Option<Moment>,
    pub minor_flaw: Option<Malformed>,
}

impl ParsedLesson {
    pub fn from_file(id: LessonId, text: &str) -> Result<Self, Malformed> {
        let lesson = file::parse(id, text)?;
        let line = text.trim_end().lines().count().saturating_sub(lesson.text.lines().count()) + 1;
        Ok(Self { line, minor_flaw: file::minor_flaw(&lesson, text), ..Self::of(lesson) })
    }

    pub fn of(lesson: Lesson) -> Self {
        let topics = lesson.when.topic.iter().chain(&*lesson.when.domain).map(|topic| terms(topic));
        Self {
            id: lesson.id.to_string(),
            line: 1,
            minor_flaw: None,
            terms: terms(head(&lesson.text, SUBJECT_CHARS)),
            topics: topics.filter(|topic| !topic.is_empty()).collect(),
            paths: globs(&lesson.when.paths).unwrap_or_default(),
            breach: CompiledMatcher::of_breach(&lesson),
            instead: lesson.instead.as_ref().map(CompiledMatcher::new),
            moment: Moment::of(&lesson),
            lesson,
        }
    }

    /// Its own, and those that its check on finishing stands for.
    pub fn moments(&self) -> impl Iterator<Item = &Moment> {
        self.moment.iter().chain(self.breach.iter().flat_map(CompiledMatcher::moments))
    }

    pub fn stance(&self) -> Stance {
        Stance::of(head(&self.lesson.text, SUBJECT_CHARS))
    }
}

/// What a yes to a lesson's `ask` or `deny` is a yes to. `project` is the project's identity.
pub fn guard_hash(project: &str, lesson: &Lesson) -> Option<String> {
    let project = if lesson.id.is_global { "" } else { project };
    lesson.may_stop_calls().then(|| {
        hex_digest(&[project, &lesson.id.name, &file::flow(&lesson.breach), &lesson.enforce.to_string()])
    })
}
