//! What the user reads before saying yes. The daemon renders it, so Claude cannot dress it up.

use evo_core::instructions::{Role, role_of};
use evo_core::model::{Enforcement, Evidence, FileChange, Proposal, SignalKind};
use evo_core::text::{one_line, printable};
use serde::{Deserialize, Serialize};
use similar::{ChangeTag, TextDiff};

use super::digest;

const SHOWN_EVIDENCE: usize = 3;

#[derive(Debug, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Shown {
    /// The evidence and every file's diff.
    pub text: String,
    /// For the client's prompt, which has few rows and drops the indent that marks a line as
    /// unchanged: the best quote and the changed lines.
    #[serde(default)]
    pub summary: String,
}

pub fn of_proposal(proposal: &Proposal, files: &[FileChange]) -> Shown {
    let title = format!("{} ({})\n", proposal.title, proposal.id);
    let cited: Vec<String> = proposal.evidence.iter().take(SHOWN_EVIDENCE).map(citation).collect();
    let notes: String = proposal.notes.iter().map(|note| format!("{note}\n")).collect();
    let more = match proposal.evidence.len() - cited.len() {
        0 => String::new(),
        more => format!("and {more} more\n"),
    };
    Shown {
        text: format!("{title}\n{}{more}{notes}{}", cited.concat(), diffs(files)),
        summary: title + cited.first().map_or("", String::as_str) + &notes + &changed_lines(proposal, files),
    }
}

pub fn of_undo(proposal: &Proposal, files: &[FileChange]) -> Shown {
    let title = format!("Undo: {} ({})\n", proposal.title, proposal.id);
    let nothing =
        if files.is_empty() && !proposal.edits.is_empty() { "Nothing of it is in the files.\n" } else { "" };
    Shown {
        text: format!("{title}{nothing}{}", diffs(files)),
        summary: title + nothing + &changed_lines(proposal, files),
    }
}

pub fn citation(evidence: &Evidence) -> String {
    cite(evidence.kind, evidence.at, &evidence.quote)
}

pub fn cite(kind: SignalKind, at: evo_core::model::Time, quote: &str) -> String {
    let (date, quote) = (at.date(), one_line(quote, 400));
    match kind {
        kind if kind.is_stated() => format!("You said, on {date}: \"{quote}\"\n"),
        SignalKind::Finding | SignalKind::Scan => format!("{quote}\n"),
        _ => format!("Seen on {date}: {quote}\n"),
    }
}

pub fn diffs(files: &[FileChange]) -> String {
    files.iter().map(|file| format!("\n{}", diff(file, 1))).collect()
}

/// A lesson that only repeats the rule is named and not shown.
fn changed_lines(proposal: &Proposal, files: &[FileChange]) -> String {
    let only_records = !proposal.edits.is_empty()
        && proposal.lesson.as_ref().is_some_and(|it| {
            it.home.is_some()
                && it.enforce == Enforcement::Watch
                && it.reminder.is_none()
                && it.supersedes.is_empty()
        });
    let is_record = |file: &&FileChange| {
        file.path == digest::PATH || (only_records && role_of(&file.path) == Some(Role::Lesson))
    };
    let (records, edited): (Vec<_>, Vec<_>) = files.iter().partition(is_record);
    let note = if records.is_empty() { "" } else { "and its lesson file" };
    edited.into_iter().map(|file| diff(file, 0)).collect::<String>() + note
}

fn diff(file: &FileChange, context_lines: usize) -> String {
    let note = match (&file.before, &file.after) {
        (None, _) => " (new)",
        (_, None) => " (deleted)",
        _ => "",
    };
    let mut text = format!("{}{note}\n", printable(&file.path));
    let [before, after] = [&file.before, &file.after].map(|text| {
        let lines = text.as_deref().unwrap_or_default().lines();
        lines.flat_map(|line| [line, "\n"]).collect::<String>()
    });
    let diff = TextDiff::from_lines(&before, &after);
    for (index, hunk) in diff.grouped_ops(context_lines).iter().enumerate() {
        text += if index > 0 && context_lines > 0 { "  …\n" } else { "" };
        for change in hunk.iter().flat_map(|step| diff.iter_changes(step)) {
            let sign = match change.tag() {
                ChangeTag::Equal => ' ',
                ChangeTag::Delete => '-',
                ChangeTag::Insert => '+',
            };
            text += &format!("{sign} {}", printable(change.value()));
        }
    }
    text
}

impl Shown {
    pub fn under(self, heading: &str) -> Self {
        Self { text: format!("{heading}{}", self.text), summary: format!("{heading}{}", self.summary) }
    }
}
