//! The checkpoint: a bounded, committable list of what is settled. It holds no quotes.

use evo_core::model::{Proposal, ProposalId};
use evo_core::text::pattern;
use evo_core::text::splice::{line_end, with_line_end};

pub const NAME: &str = "evolution-digest.md";
pub const PATH: &str = ".claude/evolution/evolution-digest.md";

const HEADING: &str = "# Settled by skill-evo\n\n";
const ENTRY_LIMIT: usize = 40;

/// Lines that we wrote. Anything else in the file is the user's, and stays.
pub fn is_entry(line: &str) -> bool {
    pattern!(r"\A- \d{4}-\d\d-\d\d .*\(p-[0-9a-f]+\)\s*\z").is_match(line)
}

pub fn is_blank(digest: &str) -> bool {
    digest.trim() == HEADING.trim()
}

pub fn with(digest: Option<&str>, proposal: &Proposal) -> String {
    let digest = digest.unwrap_or(HEADING);
    let mut surplus = (digest.lines().filter(|line| is_entry(line)).count() + 1).saturating_sub(ENTRY_LIMIT);
    let is_kept = |line: &&str| {
        let is_oldest = surplus > 0 && is_entry(line);
        surplus -= usize::from(is_oldest);
        !is_oldest
    };
    let kept: String = digest.split_inclusive('\n').filter(is_kept).collect();
    let gap = if kept.is_empty() || kept.ends_with('\n') { "" } else { "\n" };
    let entry = format!("{gap}- {} {} ({})\n", proposal.created_at.date(), proposal.title, proposal.id);
    kept + &with_line_end(&entry, line_end(digest))
}

pub fn without(digest: &str, id: &ProposalId) -> String {
    let own = format!("({id})");
    digest.split_inclusive('\n').filter(|line| !(is_entry(line) && line.trim_end().ends_with(&own))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_entries_make_room_and_the_users_notes_stay() {
        let add = |digest: String, number: u32| {
            let (id, title) = (ProposalId(format!("p-{number}")), format!("Rule {number}"));
            let proposal = Proposal {
                id,
                ..Proposal::new("", Default::default(), title, vec![], vec![], Default::default())
            };
            with(Some(&digest), &proposal)
        };
        let digest = (0..100).fold("- my own note".into(), add);
        let lines: Vec<&str> = digest.lines().collect();
        assert_eq!((lines.len(), lines[0]), (41, "- my own note"));
        assert!(lines[1].ends_with("Rule 60 (p-60)") && lines[40].ends_with("Rule 99 (p-99)"));
    }
}
