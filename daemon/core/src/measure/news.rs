//! What a rule's record has to tell the user unasked. Each thing is told once.

use super::record::Record;
use crate::text::{counted, times};

/// Fewer sessions than this are no run.
const SESSIONS: u32 = 5;
/// At its earlier rate, the rule would have been said in so many of the sessions since.
const EXPECTED_SESSIONS: f64 = 2.5;

/// That the user no longer has to ask, once that is more than luck is likely to bring.
pub fn no_longer_asked(record: &Record) -> Option<String> {
    let Record { said_before, sessions_before, reviewed_sessions, .. } = record;
    let expected =
        said_before.sessions as f64 / f64::from(*sessions_before).max(1.0) * f64::from(*reviewed_sessions);
    let has_held = said_before.sessions >= 2
        && record.said_since.times == 0
        && record.taken_back.is_none()
        && record.missing_from.is_none()
        && *reviewed_sessions >= SESSIONS
        && expected >= EXPECTED_SESSIONS;
    let done = record.chores.and_then(|it| it.achievement()).map_or(String::new(), |it| format!("; {it}"));
    has_held.then(|| {
        format!(
            "You asked for it {} in {}. Not once in the {reviewed_sessions} reviewed since{done}.",
            times(said_before.times),
            counted(*sessions_before, "session")
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pass::topics::Said;

    #[test]
    fn silence_is_news_only_once_it_is_longer_than_the_usual_gap() {
        let record = |said, reviewed_sessions| Record {
            said_before: Said { times: said, sessions: said, ..Said::default() },
            sessions_before: 30,
            reviewed_sessions,
            ..Record::default()
        };
        let first_told = |said| (0..100).find(|since| no_longer_asked(&record(said, *since)).is_some());
        assert_eq!([1, 2, 10, 30].map(first_told), [None, Some(38), Some(8), Some(5)]);
        let repeated = Record { said_since: Said { times: 1, ..Said::default() }, ..record(30, 50) };
        assert_eq!(no_longer_asked(&repeated), None);
    }
}
