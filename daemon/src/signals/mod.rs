//! A session's events to signals: a file per detector, and no I/O.

pub mod cluster;
mod failure;
mod frequent_command;
mod hot_file;
mod interrupt;
pub mod ranker;
pub mod words;

use crate::model::{Event, Signal, SignalId, SignalKind};
use crate::text;

/// What the detectors look at.
pub struct Timeline<'a> {
    /// The project's identity and the client's id for the session.
    pub name: &'a str,
    pub checkout: &'a str,
    /// In the order of time.
    pub events: &'a [Event],
}

impl Timeline<'_> {
    fn relative<'p>(&self, path: &'p str) -> &'p str {
        path.strip_prefix(self.checkout).and_then(|rest| rest.strip_prefix('/')).unwrap_or(path)
    }
}

pub fn detect(timeline: &Timeline) -> Vec<Signal> {
    let detectors =
        [words::detect, failure::detect, interrupt::detect, hot_file::detect, frequent_command::detect];
    detectors.into_iter().flat_map(|detect| detect(timeline)).collect()
}

const CITED_EVENTS: usize = 8;

/// The id comes from `subject` alone, so that it survives later events and a changed kind.
fn signal(subject: &[&str], kind: SignalKind, score: f64, quote: String, events: &[&Event]) -> Signal {
    Signal {
        id: SignalId(format!("s-{}", &text::hex_digest(subject)[..10])),
        kind,
        score: (score * 1000.0).round() / 1000.0,
        quote,
        context: String::new(),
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
    use crate::model::{Author, EventId, Happening, Outcome, Time};

    pub fn said(text: &str) -> Happening {
        Happening::Prompt { text: text.into(), author: Author::User, pasted: None }
    }

    pub fn replied(end: &str) -> Happening {
        Happening::Reply { end: end.into() }
    }

    pub fn ran(command: &str, output: &str) -> Happening {
        Happening::Command { command: command.into(), output: output.into(), outcome: Outcome::Ok }
    }

    pub fn failed(command: &str, output: &str) -> Happening {
        let outcome = Outcome::Failed { code: Some(1), error: String::new() };
        Happening::Command { command: command.into(), output: output.into(), outcome }
    }

    pub fn edited(path: &str) -> Happening {
        Happening::Edit {
            path: format!("/shop/{path}"),
            preview: String::new(),
            created: false,
            outcome: Outcome::Ok,
        }
    }

    pub fn signals_of(happenings: impl IntoIterator<Item = Happening>) -> Vec<Signal> {
        let event = |(index, what): (usize, Happening)| Event {
            id: EventId { key: [0; 16], occurrence: index as u32 },
            at: Time(index as i64 * 1000),
            what,
        };
        let events: Vec<Event> = happenings.into_iter().enumerate().map(event).collect();
        detect(&Timeline { name: "session", checkout: "/shop", events: &events })
    }

    pub fn quotes(kind: SignalKind, happenings: impl IntoIterator<Item = Happening>) -> Vec<String> {
        signals_of(happenings)
            .into_iter()
            .filter(|signal| signal.kind == kind)
            .map(|signal| signal.quote)
            .collect()
    }
}
