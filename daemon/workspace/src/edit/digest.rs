//! The list of settled changes that the first release kept in a project. Branches that both added to it
//! conflicted, so it is now only read, and loses a line when that change is undone.

use evo_core::model::ProposalId;
use evo_core::text::pattern;

pub const NAME: &str = "evolution-digest.md";
pub const PATH: &str = ".claude/evolution/evolution-digest.md";

const HEADING: &str = "# Settled by skill-evo\n\n";

/// Lines that we wrote. Anything else in the file is the user's, and stays.
pub fn is_entry(line: &str) -> bool {
    pattern!(r"\A- \d{4}-\d\d-\d\d .*\(p-[0-9a-f]+\)\s*\z").is_match(line)
}

pub fn is_blank(digest: &str) -> bool {
    digest.trim() == HEADING.trim()
}

pub fn without(digest: &str, id: &ProposalId) -> String {
    let own = format!("({id})");
    digest.split_inclusive('\n').filter(|line| !(is_entry(line) && line.trim_end().ends_with(&own))).collect()
}
