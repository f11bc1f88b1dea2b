//! What the user reads before saying yes. The daemon renders it, so Claude cannot dress it up.

use std::fmt::Write;

use similar::{ChangeTag, TextDiff};

use crate::model::{Evidence, FileChange, Proposal};
use crate::text::{one_line, printable};

const SHOWN_EVIDENCE: usize = 3;

pub fn of_proposal(proposal: &Proposal, files: &[FileChange]) -> String {
    let mut text = format!("{} ({})\n\n", proposal.title, proposal.id);
    for evidence in proposal.evidence.iter().take(SHOWN_EVIDENCE) {
        text += &citation(evidence);
    }
    if proposal.evidence.len() > SHOWN_EVIDENCE {
        let _ = writeln!(text, "and {} more", proposal.evidence.len() - SHOWN_EVIDENCE);
    }
    text + &diffs(files)
}

pub fn of_undo(proposal: &Proposal, files: &[FileChange]) -> String {
    let diffs =
        if files.is_empty() { "\nNothing of it is left in the files.\n".into() } else { diffs(files) };
    format!("Undo: {} ({})\n{diffs}", proposal.title, proposal.id)
}

pub fn citation(evidence: &Evidence) -> String {
    let (date, quote) = (evidence.at.date(), one_line(&evidence.quote, 240));
    match evidence.kind.is_stated() {
        true => format!("You said, on {date}: \"{quote}\"\n"),
        false => format!("Seen on {date}: {quote}\n"),
    }
}

fn diffs(files: &[FileChange]) -> String {
    files.iter().map(diff).collect()
}

fn diff(file: &FileChange) -> String {
    let note = match (&file.before, &file.after) {
        (None, _) => " (new)",
        (_, None) => " (deleted)",
        _ => "",
    };
    let mut text = format!("\n{}{note}\n", printable(&file.path));
    let [before, after] = [&file.before, &file.after].map(|text| {
        let lines = text.as_deref().unwrap_or_default().trim_start_matches('\u{feff}').lines();
        lines.flat_map(|line| [line, "\n"]).collect::<String>()
    });
    let diff = TextDiff::from_lines(&before, &after);
    for (index, hunk) in diff.grouped_ops(1).iter().enumerate() {
        text += if index > 0 { "  …\n" } else { "" };
        for change in hunk.iter().flat_map(|step| diff.iter_changes(step)) {
            let sign = match change.tag() {
                ChangeTag::Equal => ' ',
                ChangeTag::Delete => '-',
                ChangeTag::Insert => '+',
            };
            let _ = write!(text, "{sign} {}", printable(change.value()));
        }
    }
    text
}
