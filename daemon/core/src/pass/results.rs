//! What a pass has found, as Claude reads it before proposing.

use super::shorten::shorten;
use super::topics::{Status, Topic};
use crate::model::{Edit, ProposalState, Rule, Signal, StoredRemark};
use crate::text::without_bold;
use crate::text::{counted, head_and_tail, one_line};

const QUOTES: usize = 2;
const QUOTE_CHARS: usize = 200;
/// The most said come first and with their quotes.
const QUOTED_TOPICS: usize = 40;
const TOPICS_A_SECTION: usize = 100;
const BACKGROUND_SIGNALS: usize = 10;

type Entry = fn(&Topic) -> String;

/// `topics` are in the order of what they would have saved.
pub fn describe(topics: &[Topic]) -> String {
    let of = |status: Status| {
        topics.iter().filter(move |topic| topic.status() == status && topic.here().next().is_some())
    };
    let (dropped, to_remove): (Vec<&Topic>, Vec<&Topic>) =
        of(Status::Reversed).partition(|topic| topic.rule.is_none());
    let sections: [(&str, Vec<&Topic>, Entry); 6] = [
        ("New: written nowhere yet", of(Status::New).collect(), in_full),
        ("Lapses: written, and said all the same", of(Status::Lapse).collect(), in_full),
        ("Written, but taken back by the user", to_remove, in_full),
        ("Waiting in the inbox", of(Status::Waiting).collect(), in_short),
        ("Written since it was last said, so nothing to do", of(Status::Written).collect(), in_short),
        ("Taken back, so not to be proposed", dropped, in_short),
    ];
    let mut text = String::new();
    for (heading, topics, entry) in sections.into_iter().filter(|(_, topics, _)| !topics.is_empty()) {
        text += &format!("\n## {heading}\n");
        text.extend(topics.iter().take(QUOTED_TOPICS).map(|topic| entry(topic)));
        text.extend(topics.iter().take(TOPICS_A_SECTION).skip(QUOTED_TOPICS).map(|topic| in_short(topic)));
        if topics.len() > TOPICS_A_SECTION {
            text += &format!("and {} more, which were said less often\n", topics.len() - TOPICS_A_SECTION);
        }
    }
    if text.is_empty() { "\nNothing is waiting to be proposed.\n".into() } else { text }
}

/// What else was noticed, the strongest first and each thing once.
pub fn background(signals: &[Signal]) -> String {
    let mut quoted = std::collections::HashSet::new();
    let distinct = signals.iter().filter(|it| quoted.insert(&it.quote)).take(BACKGROUND_SIGNALS);
    let lines: String =
        distinct.map(|it| format!("- {} [{}] {}\n", it.id, it.kind, one_line(&it.quote, 300))).collect();
    if lines.is_empty() { lines } else { format!("\n## Background, which is no rule on its own\n{lines}") }
}

fn in_short(topic: &Topic) -> String {
    let waiting = topic.filing.as_ref().filter(|it| it.state == ProposalState::Waiting);
    let id = waiting.map_or(&topic.id.0, |filing| &filing.proposal.id.0);
    let counts = topic
        .reversal()
        .map_or_else(|| topic.counts(), |it| format!("taken back on {}", it.remark.at.date()));
    format!("- {id} {} ({counts})\n", one_line(&without_bold(&topic.text), 300))
}

fn in_full(topic: &Topic) -> String {
    let mut notes = Vec::new();
    if let Some(rule) = &topic.rule {
        let Rule { file, line, loads, written, .. } = rule;
        let since = topic.lapses(*written).count();
        notes.push(format!("It stands at {file}:{line} ({loads})."));
        notes.push(format!(
            "It was written on {}, and said {} since.",
            written.date(),
            counted(since, "time")
        ));
    } else if let Some(filing) = topic.filing.as_ref().filter(|it| it.state == ProposalState::Accepted) {
        let paths: Vec<&str> = filing.proposal.edits.iter().map(Edit::path).collect();
        notes.push(format!("It was written to {} by {}.", paths.join(", "), filing.proposal.id));
    } else if topic.other_projects() > 0 {
        notes.push("It holds in several projects: propose it as global.".into());
    } else if topic.candidate.as_ref().is_some_and(|it| it.is_procedure) {
        notes.push("It is a procedure: propose a skill or a command.".into());
    }
    let mut quoted = topic.reversal().map_or_else(|| topic.support(), |it| vec![it]);
    // Marked remarks state the rule most often, and short ones most clearly.
    quoted.sort_by_key(|it| (!it.remark.is_marked, it.remark.text.len() > QUOTE_CHARS));
    let quote =
        |it: &&StoredRemark| format!("{}: {}", it.id, head_and_tail(&shorten(&it.remark.text), QUOTE_CHARS));
    notes.extend(quoted.iter().take(QUOTES).map(quote));
    notes.iter().fold(in_short(topic), |text, note| format!("{text}  {note}\n"))
}
