//! What the user said: in a prompt, or while allowing a call or turning it down.

use super::ranker::{self, Judgement, Kind, Situation};
use super::{Timeline, signal};
use crate::model::{Author, Event, Happening, QUESTION_TOOL, Signal, SignalId, SignalKind};
use crate::text::{self, one_line, pattern};

const PRAISE_SCORE: f64 = 0.25;
const QUOTE_CHARS: usize = 600;

pub fn detect(timeline: &Timeline) -> Vec<Signal> {
    (0..timeline.events.len()).filter_map(|index| hear(timeline, index)).map(|heard| heard.signal).collect()
}

pub struct Heard {
    pub signal: Signal,
    pub judgement: Judgement,
}

/// The signal in the event at `index`, judged by the events before it.
pub fn hear(timeline: &Timeline, index: usize) -> Option<Heard> {
    let (event, earlier) = (timeline.events.get(index)?, &timeline.events[..index]);
    let words = match &event.what {
        Happening::Prompt { text, .. } if text.starts_with("/skill-evo") => return None,
        Happening::Prompt { text, author: Author::User, .. } if !was_scheduled(text, earlier) => text,
        Happening::Rejection { feedback: Some(feedback), .. } => feedback,
        Happening::Approval { note, .. } => note,
        _ => return None,
    };
    let is_prompt = |event: &Event| matches!(event.what, Happening::Prompt { author: Author::User, .. });
    let turn = &timeline.events[earlier.iter().rposition(is_prompt).map_or(0, |last| last + 1)..=index];
    let judgement = {
        // Claude may have been stopped before it replied.
        let has_worked = earlier.iter().rev().any(|event| event.what.outcome().is_some());
        let mut situation = situation(turn);
        if situation.previous.is_empty()
            && (has_worked || situation.rejected || situation.approved || situation.interrupted)
        {
            situation.previous = "…";
        }
        ranker::judge(words, &situation, timeline.user_bias)
    };
    let kind = match judgement.kind {
        Kind::Correction => SignalKind::Correction,
        Kind::Instruction => SignalKind::Instruction,
        // A bare "perfect!" does not say what was good.
        Kind::Praise if text::terms::terms(words).len() < 2 => return None,
        Kind::Praise => SignalKind::Praise,
        _ if judgement.is_low_ranked() => SignalKind::LowRanked,
        _ => return None,
    };
    let signal = Signal {
        context: context(timeline, turn, words),
        ..quoting(event, words, kind, if kind == SignalKind::Praise { PRAISE_SCORE } else { judgement.score })
    };
    let mut signal = Signal { is_note: judgement.is_note, ..signal };
    // A bare "log this" means what was said just before.
    if let Some(Happening::Prompt { text, .. }) =
        earlier.iter().rfind(|it| signal.is_note && is_prompt(it)).map(|it| &it.what)
    {
        signal.context = format!("the user had said \"{}\"; {}", one_line(text, 160), signal.context);
    }
    Some(Heard { signal, judgement })
}

/// Whether it is a correction, and not of the user's own slip.
pub fn blames_claude(signal: &Signal) -> bool {
    let own_mistake = pattern!(
        r"(?i)(?-u:\b)(?:my (?:mistake|bad|fault)|i misspoke|i was wrong|changed my mind)(?-u:\b)|我[说說搞弄][错錯]"
    );
    signal.kind == SignalKind::Correction && !own_mistake.is_match(&signal.quote)
}

/// A prompt as evidence, whatever its rank.
pub fn as_evidence(prompt: &Event) -> Signal {
    let words = match &prompt.what {
        Happening::Prompt { text, pasted: Some(pasted), .. } => {
            &format!("{text} [pasted: {}]", one_line(pasted, 120))
        }
        Happening::Prompt { text, .. } => text,
        _ => "",
    };
    quoting(prompt, words, SignalKind::LowRanked, 0.0)
}

fn quoting(event: &Event, words: &str, kind: SignalKind, score: f64) -> Signal {
    signal(
        &["words", &event.id.to_string()],
        kind,
        score,
        text::head_and_tail(words, QUOTE_CHARS).into(),
        &[event],
    )
}

fn was_scheduled(prompt: &str, earlier: &[Event]) -> bool {
    earlier.iter().any(|event| matches!(&event.what, Happening::Scheduled { text } if text == prompt))
}

/// `turn` is what happened since the previous prompt, and ends with the words themselves.
fn situation(turn: &[Event]) -> Situation<'_> {
    let reply = turn.iter().rev().find_map(|event| match &event.what {
        Happening::Reply { end } => Some(end.as_str()),
        _ => None,
    });
    let (last, mut before) =
        (turn.last().map(|event| &event.what), turn.iter().rev().skip(1).map(|event| &event.what));
    Situation {
        previous: reply.unwrap_or_default(),
        rejected: matches!(last, Some(Happening::Rejection { .. })),
        approved: matches!(last, Some(Happening::Approval { tool, .. }) if tool != QUESTION_TOOL),
        interrupted: before.clone().any(|what| matches!(what, Happening::Interrupt)),
        rewritten: before.clone().any(|what| matches!(what, Happening::UserEdit { .. })),
        claude_edited: before.clone().any(|what| matches!(what, Happening::Edit { .. })),
        failed: before
            .find(|what| matches!(what, Happening::Command { .. }))
            .is_some_and(Happening::has_failed),
    }
}

/// The last thing that Claude did and the last that it said.
fn context(timeline: &Timeline, turn: &[Event], words: &str) -> String {
    // "not npm" is about the call to npm, whatever came after it.
    let is_named = |event: &&Event| {
        let Happening::Command { command, .. } = &event.what else { return false };
        let program = command.split(' ').next().unwrap_or_default();
        words.split(|c: char| !c.is_ascii_alphanumeric()).any(|word| word == program)
    };
    let is_answer = turn.last().is_some_and(|it| matches!(it.what, Happening::Prompt { .. }));
    let deed =
        turn.iter().rev().filter(|it| is_answer && is_named(it)).chain(turn.iter().rev()).find_map(|event| {
            match &event.what {
                Happening::Rejection { tool, target, .. } => Some(format!(
                    "the user turned down {tool} `{}`",
                    one_line(timeline.relative(target), 120)
                )),
                Happening::Approval { tool, target, .. } => {
                    Some(format!("the user allowed {tool} `{}`", one_line(timeline.relative(target), 120)))
                }
                Happening::Command { command, .. } => {
                    let ending = if event.what.has_failed() { ", which failed" } else { "" };
                    Some(format!("Claude ran `{}`{ending}", one_line(command, 120)))
                }
                Happening::Edit { path, .. } => Some(format!("Claude edited {}", timeline.relative(path))),
                _ => None,
            }
        });
    let skill = turn.iter().rev().find_map(|event| match &event.what {
        Happening::Skill { name, .. } => Some(format!("the skill {name} was loaded")),
        _ => event.skill.as_ref().map(|name| format!("the skill {name} was in effect")),
    });
    let reply = Some(situation(turn).previous).filter(|end| !end.is_empty());
    let reply = reply.map(|end| format!("Claude's reply ended: {}", one_line(text::tail(end, 160), 160)));
    let stopped = situation(turn).interrupted.then(|| "the user interrupted it".into());
    [skill, deed, stopped, reply].into_iter().flatten().collect::<Vec<_>>().join("; ")
}

/// The id of the signal for the words in an event, whatever their rank.
pub fn signal_id(event: &Event) -> SignalId {
    quoting(event, "", SignalKind::LowRanked, 0.0).id
}

#[cfg(test)]
mod tests {
    use super::super::script::*;
    use super::*;

    #[test]
    fn a_correction_comes_with_what_it_corrects() {
        let session =
            [said("add dayjs"), ran("npm i dayjs", ""), replied("Added."), said("no, use pnpm here")];
        let signals = signals_of(session);
        let correction = signals.iter().find(|signal| signal.kind == SignalKind::Correction).unwrap();
        assert_eq!(correction.quote, "no, use pnpm here");
        assert_eq!(correction.context, "Claude ran `npm i dayjs`; Claude's reply ended: Added.");
    }

    #[test]
    fn calling_the_plugin_is_no_correction() {
        assert_eq!(signals_of([replied("Done."), said("/skill-evo learn")]), []);
    }

    #[test]
    fn a_prompt_that_claude_scheduled_is_not_the_users() {
        let text = "From now on always retry the deploy";
        assert_eq!(signals_of([Happening::Scheduled { text: text.into() }, said(text)]), []);
        assert_eq!(quotes(SignalKind::Instruction, [said(text)]), [text]);
    }
}
