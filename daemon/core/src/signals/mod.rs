//! A session's events to signals: a file per detector, and no I/O.

mod attempt;
mod deprecation;
mod failure;
mod frequent_command;
mod hot_file;
mod interrupt;
pub mod know_how;
mod lapse;
pub mod ranker;
pub mod recovery;
mod site;
pub mod structure;
pub mod symptom;
mod toolchain;
mod user_edit;
pub mod words;

use crate::model::{Event, Signal, SignalId, SignalKind};
use crate::text;
use attempt::Attempt;
use ranker::UserBias;

pub use attempt::attempts;

/// What the detectors look at.
pub struct Timeline<'a> {
    /// The project's identity and the client's id for the session.
    pub name: &'a str,
    pub checkout: &'a str,
    /// In the order of time.
    pub events: &'a [Event],
    /// Its commands, parsed once for all detectors.
    pub attempts: &'a [Attempt<'a>],
    pub user_bias: &'a UserBias,
}

impl Timeline<'_> {
    fn relative<'p>(&self, path: &'p str) -> &'p str {
        path.strip_prefix(self.checkout).and_then(|rest| rest.strip_prefix('/')).unwrap_or(path)
    }
}

pub fn detect(timeline: &Timeline) -> Vec<Signal> {
    let detectors = [
        words::detect,
        recovery::detect,
        lapse::detect,
        lapse::missed_triggers,
        site::detect,
        user_edit::detect,
        toolchain::detect,
        structure::detect,
        deprecation::detect,
        failure::detect,
        interrupt::detect,
        hot_file::detect,
        frequent_command::detect,
    ];
    let mut signals: Vec<Signal> = detectors.into_iter().flat_map(|detect| detect(timeline)).collect();
    signals.extend(recovery::corrected(timeline, &signals));
    signals
}

const CITED_EVENTS: usize = 8;

/// The id comes from `subject` alone, so that it survives later events and a changed kind.
fn signal(subject: &[&str], kind: SignalKind, score: f64, quote: String, events: &[&Event]) -> Signal {
    Signal {
        id: SignalId(text::short_id('s', subject)),
        kind,
        score: text::rounded(score),
        quote,
        context: String::new(),
        is_note: false,
        at: events.first().map(|event| event.at).unwrap_or_default(),
        events: events.iter().take(CITED_EVENTS).map(|event| event.id.to_string()).collect(),
    }
}

/// The score of something seen `times` times, from three up.
fn repetition_score(times: usize) -> f64 {
    (times as f64 / 20.0).min(0.35)
}

#[cfg(test)]
pub mod script {
    //! Made-up sessions for the detectors' tests.

    use super::*;
    use crate::model::{Author, EventId, Happening, Outcome, Symptom, Time};
    use symptom;

    pub fn said(text: &str) -> Happening {
        Happening::Prompt { text: text.into(), author: Author::User, pasted: None }
    }

    pub fn replied(end: &str) -> Happening {
        Happening::Reply { end: end.into() }
    }

    fn command(command: &str, output: &str, outcome: Outcome) -> Happening {
        let symptom = symptom::read(output, outcome != Outcome::Ok)
            .map(|(trouble, line)| Symptom { trouble, line: line.into() });
        Happening::Command {
            command: command.into(),
            output: output.into(),
            outcome,
            symptom,
            deprecation: None,
            branch: None,
            in_background: false,
        }
    }

    pub fn ran(line: &str, output: &str) -> Happening {
        command(line, output, Outcome::Ok)
    }

    pub fn failed(line: &str, output: &str) -> Happening {
        command(line, output, Outcome::Failed { code: Some(1), error: String::new() })
    }

    pub fn created(path: &str) -> Happening {
        Happening::Edit {
            path: format!("/shop/{path}"),
            preview: String::new(),
            created: true,
            change: None,
            outcome: Outcome::Ok,
        }
    }

    pub fn edited(path: &str) -> Happening {
        Happening::Edit {
            path: format!("/shop/{path}"),
            preview: String::new(),
            created: false,
            change: None,
            outcome: Outcome::Ok,
        }
    }

    pub fn signals_of(happenings: impl IntoIterator<Item = Happening>) -> Vec<Signal> {
        let event = |(index, what): (usize, Happening)| Event {
            id: EventId { key: [0; 16], occurrence: index as u32 },
            at: Time(index as i64 * 1000),
            skill: None,
            what,
        };
        let events: Vec<Event> = happenings.into_iter().enumerate().map(event).collect();
        detect(&Timeline {
            name: "session",
            checkout: "/shop",
            events: &events,
            attempts: &attempts(&events),
            user_bias: &UserBias::default(),
        })
    }

    pub fn quotes(kind: SignalKind, happenings: impl IntoIterator<Item = Happening>) -> Vec<String> {
        signals_of(happenings)
            .into_iter()
            .filter(|signal| signal.kind == kind)
            .map(|signal| signal.quote)
            .collect()
    }
}
