//! What the user reads before saying yes. The daemon renders it, so Claude cannot dress it up.

use std::collections::HashSet;

use evo_core::model::{Evidence, FileChange, Proposal, ProposalState, SignalKind};
use evo_core::text::blocks::Blocks;
use evo_core::text::{one_line, printable, without_bold};
use serde::{Deserialize, Serialize};
use similar::{Change, ChangeTag, TextDiff};

use super::digest;

const SHOWN_EVIDENCE: usize = 3;
const SHOWN_MOVED_LINES: usize = 3;
const PLACE_CHARS: usize = 50;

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
        summary: title + cited.first().map_or("", String::as_str) + &notes + &changed_lines(files),
    }
}

/// One item of a plan that is asked about as a whole. `notes` are those that weigh most.
pub fn of_item(proposal: &Proposal, notes: &[String], files: &[FileChange]) -> String {
    let notes: String =
        notes.iter().filter_map(|note| note.lines().next()).map(|note| format!("{note}\n")).collect();
    format!("{} ({})\n{notes}{}", proposal.title, proposal.id, changed_lines(files))
}

pub fn of_undo(proposal: &Proposal, state: ProposalState, files: &[FileChange]) -> Shown {
    let title = format!("Undo: {} ({})\n", proposal.title, proposal.id);
    let nothing = match state {
        ProposalState::Rejected => "It was rejected. This returns it to the inbox, and changes no file.\n",
        ProposalState::Trying => "This ends its trial, and changes no file.\n",
        _ if files.is_empty() && !proposal.edits.is_empty() => "Nothing of it is in the files.\n",
        _ => "",
    };
    Shown {
        text: format!("{title}{nothing}{}", diffs(files)),
        summary: title + nothing + &changed_lines(files),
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

/// For a prompt with few rows. Lines that only move from one file to another are counted.
fn changed_lines(files: &[FileChange]) -> String {
    let diffs: Vec<String> =
        files.iter().filter(|file| file.path != digest::PATH).map(|file| diff(file, 0)).collect();
    let words = |line: &str| line[1..].replace("../", "").replace("./", "");
    let signed = |sign| {
        diffs
            .iter()
            .flat_map(|it| it.lines())
            .filter(|line| line.starts_with(sign))
            .map(words)
            .collect::<HashSet<_>>()
    };
    let moved = &signed('-') & &signed('+');
    let is_moved = |line: &&str| line.starts_with(['+', '-']) && moved.contains(&words(line));
    let mut text = String::new();
    for diff in &diffs {
        let lines: Vec<&str> =
            diff.lines().filter(|line| !["+ ---", "+ when: always", "+ ", "- "].contains(line)).collect();
        for run in lines.chunk_by(|a, b| is_moved(a) == is_moved(b)) {
            text += &match run.len() {
                count if count > SHOWN_MOVED_LINES && is_moved(&run[0]) => {
                    format!("{} ({count} lines, moved word for word)\n", &run[0][..1])
                }
                _ => run.join("\n") + "\n",
            };
        }
    }
    text
}

fn diff(file: &FileChange, context_lines: usize) -> String {
    let note = match (&file.before, &file.after) {
        (None, _) => " (new)",
        (_, None) => " (deleted)",
        _ => "",
    };
    let mut text = format!("{}{note}", printable(&file.path));
    let [before, after] = [&file.before, &file.after].map(|text| {
        let lines = text.as_deref().unwrap_or_default().lines();
        lines.flat_map(|line| [line, "\n"]).collect::<String>()
    });
    let diff = TextDiff::from_lines(&before, &after);
    let sides = [&before, &after].map(|text| Blocks::of(text));
    let mut last_place = String::new();
    for (index, hunk) in diff.grouped_ops(context_lines).iter().enumerate() {
        let changes: Vec<Change<&str>> = hunk.iter().flat_map(|step| diff.iter_changes(step)).collect();
        let place = place_of(&changes, &sides);
        text += &match (index, place.as_str()) {
            (0, "") => "\n".into(),
            (0, place) => format!(", under {place}\n"),
            (_, place) if !place.is_empty() && place != last_place => format!("  … under {place}\n"),
            _ => "  …\n".repeat(context_lines.min(1)),
        };
        last_place = place;
        for change in changes {
            let sign = match change.tag() {
                ChangeTag::Equal => ' ',
                ChangeTag::Delete => '-',
                ChangeTag::Insert => '+',
            };
            text += &format!("{sign} {}", printable(change.value()));
        }
    }
    text + if before == after { "\n" } else { "" }
}

/// The heading and the parents of a hunk's first changed line.
fn place_of(changes: &[Change<&str>], [before, after]: &[Blocks; 2]) -> String {
    let block = |change: &Change<&str>| {
        let (blocks, line) = match change.tag() {
            ChangeTag::Equal => return None,
            ChangeTag::Delete => (before, change.old_index()?),
            ChangeTag::Insert => (after, change.new_index()?),
        };
        let start = blocks.text.split_inclusive('\n').take(line).map(str::len).sum();
        Some((blocks, blocks.at(start)?))
    };
    let Some((blocks, first)) =
        changes.iter().find_map(block).filter(|(blocks, it)| !blocks.all[*it].kind.is_heading())
    else {
        return String::new();
    };
    let name = |block| format!("\"{}\"", one_line(&without_bold(blocks.words(block)), PLACE_CHARS));
    blocks.context(first).into_iter().map(name).collect::<Vec<_>>().join(" > ")
}

impl Shown {
    pub fn under(self, heading: &str) -> Self {
        Self { text: format!("{heading}{}", self.text), summary: format!("{heading}{}", self.summary) }
    }
}
