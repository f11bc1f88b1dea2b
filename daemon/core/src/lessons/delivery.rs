//! Which lessons a cue calls up, and the words that carry them within a budget.

use super::parsed::ParsedLesson;
use super::set::{LessonSet, LoadedLesson};
use super::tier::Tier;
use crate::model::{Call, Enforcement, Lesson, Signal, Time, When};
use crate::text::path::relative;
use crate::text::terms::{Terms, terms};
use crate::text::{head, one_line, printable, tokens};

pub const OPENING_TOKENS: usize = 1_200;
pub const CUE_TOKENS: usize = 400;
const LESSON_CHARS: usize = 900;

/// Something in a session that may call a lesson up.
#[derive(Default)]
pub struct Cue<'a> {
    pub skill: Option<&'a str>,
    pub prompt: Option<&'a str>,
    pub call: Option<&'a Call>,
    /// What a failed call printed.
    pub error: Option<&'a str>,
}

/// Principles first, then the pinned, then by precedence.
pub fn opening(lesson_set: &LessonSet, now: Time) -> Vec<&LoadedLesson> {
    let is_for_this_stack = |loaded: &LoadedLesson| {
        loaded.lesson.when.domain.iter().any(|domain| lesson_set.domains.contains(&domain.to_lowercase()))
    };
    let is_due = |loaded: &&LoadedLesson| match loaded.tier(now) {
        Tier::Hot => true,
        Tier::Warm => is_for_this_stack(loaded),
        Tier::Cold => false,
    };
    let mut due: Vec<&LoadedLesson> =
        lesson_set.all.iter().filter(|loaded| has_words(loaded)).filter(is_due).collect();
    // Precedence comes first. A lesson in its first week has not had the time to earn a weight.
    due.sort_by_key(|loaded| {
        let Lesson { principle, pinned, id, when, .. } = &loaded.lesson;
        let weight =
            if loaded.created.plus_days(7) > now { u32::MAX } else { (loaded.weight * 100.0) as u32 };
        (!principle, !pinned, id.is_global, id.is_global && when.domain.is_empty(), std::cmp::Reverse(weight))
    });
    due
}

pub fn called_up<'l>(
    lesson_set: &'l LessonSet,
    cue: &Cue,
    checkout: &str,
    now: Time,
) -> Vec<&'l LoadedLesson> {
    let said: Terms = cue.prompt.map(terms).unwrap_or_default();
    let cue = PreparedCue::new(cue, &said, checkout);
    lesson_set
        .all
        .iter()
        .filter(|loaded| cue.calls_up(loaded))
        .filter(|loaded| loaded.tier(now) != Tier::Cold)
        .collect()
}

/// A lesson that always applies is of use when a prompt is about the same things.
fn is_touched(loaded: &ParsedLesson, said: &Terms) -> bool {
    let shared = loaded.terms.iter().filter(|term| said.contains(*term)).count();
    shared >= 2 && 3 * shared >= loaded.terms.len()
}

/// The model may leave a plugin's name off its skill.
pub fn same_skill(a: &str, b: &str) -> bool {
    let bare = |name| str::rsplit(name, ':').next();
    a == b || (a.contains(':') != b.contains(':') && bare(a) == bare(b))
}

fn names_host(text: &str, site: &str) -> bool {
    let site = site.trim_start_matches("https://").trim_start_matches("www.").trim_end_matches('/');
    let is_part = |c: char| c.is_ascii_alphanumeric() || c == '-';
    text.match_indices(site).any(|(start, _)| {
        !text[..start].ends_with(is_part)
            && !text[start + site.len()..].trim_start_matches('.').starts_with(is_part)
    })
}

/// A rule that the client loads anyway is not said twice.
pub fn has_words(loaded: &LoadedLesson) -> bool {
    loaded.lesson.home.is_none() || loaded.is_carried || loaded.lesson.reminder.is_some()
}

pub fn words(loaded: &LoadedLesson) -> String {
    let lesson = &loaded.lesson;
    let reminder = lesson.reminder.as_ref().map(|reminder| format!("Reminder: {}", one_line(reminder, 300)));
    let kept = head(&lesson.text, LESSON_CHARS);
    let rest = if kept.len() < lesson.text.len() {
        format!("… (the rest is in {})", super::file::path(&lesson.id))
    } else {
        String::new()
    };
    let text = (lesson.home.is_none() || loaded.is_carried)
        .then(|| format!("{}{rest}", printable(kept).replace('\n', "\n  ")));
    let moment = lesson.has_moment().then(|| {
        let manner = if lesson.enforce == Enforcement::Ask { ", and then only offer it" } else { "" };
        format!("(Not until you are told that it is due{manner}.)")
    });
    let moment = moment.filter(|_| lesson.enforce != Enforcement::Watch);
    format!("- {}\n", text.into_iter().chain(reminder).chain(moment).collect::<Vec<_>>().join(" "))
}

pub struct Delivery<'l> {
    pub text: String,
    pub lessons: Vec<&'l LoadedLesson>,
}

/// As many as fit. `notes` are what the user asked to have remembered, and come before any but a principle.
pub fn pack<'l>(
    lessons: impl Iterator<Item = &'l LoadedLesson>,
    notes: &[Signal],
    budget: usize,
) -> Delivery<'l> {
    let note = |note: &Signal| {
        let about = if terms(&note.quote).len() < 3 {
            format!(" (about: {})", one_line(&note.context, 300))
        } else {
            String::new()
        };
        format!("- \"{}\"{about}\n", one_line(&note.quote, 300))
    };
    let mut room = budget / 2;
    let noted: String = notes
        .iter()
        .map(note)
        .take_while(|line| room.checked_sub(tokens(line)).map(|rest| room = rest).is_some())
        .collect();
    let noted = if noted.is_empty() {
        noted
    } else {
        format!(
            "skill-evo: the user asked in an earlier session to have this remembered. It is not reviewed yet:\n{noted}"
        )
    };
    let mut parcel = Delivery {
        text: "skill-evo: rules that apply here. Follow them; where two disagree, the first holds.\n".into(),
        lessons: Vec::new(),
    };
    let (mut room, mut misses) = (budget.saturating_sub(tokens(&noted) + tokens(&parcel.text)), 0);
    for loaded in lessons {
        let line = words(loaded);
        match room.checked_sub(tokens(&line)) {
            Some(rest) => {
                (room, parcel.text) = (rest, parcel.text + &line);
                parcel.lessons.push(loaded);
            }
            // A shorter one may still fit, but not for ever.
            None if misses < 5 => misses += 1,
            None => break,
        }
    }
    Delivery { text: if parcel.lessons.is_empty() { noted } else { parcel.text + &noted }, ..parcel }
}

/// A cue, prepared for being held against many lessons.
pub struct PreparedCue<'a> {
    skill: Option<&'a str>,
    said: &'a Terms,
    error: Option<String>,
    path: Option<globset::Candidate<'a>>,
    places: [Option<&'a str>; 3],
}

impl<'a> PreparedCue<'a> {
    /// `said` holds the terms of the cue's prompt.
    pub fn new(cue: &Cue<'a>, said: &'a Terms, checkout: &str) -> Self {
        let call = cue.call;
        Self {
            skill: cue.skill,
            said,
            error: cue.error.map(str::to_lowercase),
            path: call
                .and_then(|call| call.path.as_deref())
                .map(|path| globset::Candidate::new(relative(path, checkout))),
            places: [
                call.and_then(|call| call.host.as_deref()),
                call.and_then(|call| call.line.as_deref()),
                cue.prompt,
            ],
        }
    }

    pub fn calls_up(&self, loaded: &ParsedLesson) -> bool {
        let (when, said) = (&loaded.lesson.when, self.said);
        self.skill.is_some_and(|name| when.skill.iter().any(|wanted| same_skill(wanted, name)))
            || self.path.as_ref().is_some_and(|path| loaded.paths.is_match_candidate(path))
            || when.site.iter().any(|site| self.places.iter().flatten().any(|text| names_host(text, site)))
            || self
                .error
                .as_ref()
                .is_some_and(|error| when.error.iter().any(|wanted| error.contains(&wanted.to_lowercase())))
            || (!said.is_empty()
                && (loaded.topics.iter().any(|topic| topic.is_subset(said))
                    || (*when == When::default() && is_touched(loaded, said))))
    }
}
