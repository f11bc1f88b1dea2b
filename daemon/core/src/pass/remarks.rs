//! Which of a session's events and signals go into the pass.

use std::collections::HashSet;

use crate::model::{Event, Happening, Remark, RemarkKind, Signal, SignalId, SignalKind};
use crate::routing::is_assent;
use crate::signals::words;
use crate::text::path::relative;
use crate::text::{one_line, pattern};

/// `events` are in the order of time. Only a session's words, interrupts and scheduled prompts are needed.
pub fn of_session(events: &[Event], signals: &[Signal], checkout: &str) -> Vec<Remark> {
    let marked: HashSet<&SignalId> = signals.iter().filter(|it| it.kind.teaches()).map(|it| &it.id).collect();
    let (mut remarks, mut scheduled, mut was_interrupted) = (Vec::new(), HashSet::new(), false);
    for event in events {
        let call = |tool: &str, target: &str| one_line(&format!("{tool} {}", relative(target, checkout)), 60);
        let kind = match &event.what {
            Happening::Scheduled { text } => {
                scheduled.insert(text.as_str());
                continue;
            }
            Happening::Interrupt | Happening::Rejection { feedback: None, .. } => {
                was_interrupted = true;
                continue;
            }
            Happening::Rejection { tool, target, .. } => RemarkKind::Rejection(call(tool, target)),
            Happening::Approval { tool, target, .. } => RemarkKind::Approval(call(tool, target)),
            _ if std::mem::take(&mut was_interrupted) => RemarkKind::Interruption,
            _ => RemarkKind::Prompt,
        };
        if let Some(text) =
            event.what.users_words().filter(|text| !scheduled.contains(text) && says_something(text))
        {
            let signal = words::signal_id(event);
            remarks.push(Remark {
                is_marked: marked.contains(&signal),
                signal,
                at: event.at,
                kind,
                text: text.into(),
            });
        }
    }
    remarks.extend(
        signals.iter().filter(|it| matches!(it.kind, SignalKind::Recovery | SignalKind::Site)).map(recovery),
    );
    remarks.sort_by_key(|remark| remark.at);
    remarks
}

fn recovery(signal: &Signal) -> Remark {
    let text = signal.quote.clone();
    Remark { signal: signal.id.clone(), at: signal.at, kind: RemarkKind::Recovery, text, is_marked: false }
}

/// More than a go-ahead, a bare command, or a request to skill-evo itself.
fn says_something(text: &str) -> bool {
    let is_bare_command = pattern!(r"\A/[A-Za-z0-9:_-]+\z").is_match(text);
    text.contains(char::is_alphabetic)
        && !is_assent(text)
        && !is_bare_command
        && !text.starts_with("/skill-evo")
}
