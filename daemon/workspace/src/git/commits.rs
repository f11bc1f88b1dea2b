//! The latest commits, each with its files.

use evo_core::model::Time;
use evo_core::text::pattern;

use crate::tree::Tree;

pub struct Commit {
    pub hash: String,
    pub at: Time,
    pub subject: String,
    pub is_by_bot: bool,
    pub files: Vec<String>,
    /// Those of its files that are new.
    pub added: Vec<String>,
}

/// The newest first, without merges.
pub fn latest(tree: &Tree, count: usize) -> Vec<Commit> {
    let log = [
        "log",
        &format!("-{count}"),
        "--no-merges",
        "-M100%",
        "--name-status",
        "--format=%x00%h %at %an%x01%s",
    ];
    let log = crate::project::git_folder(&tree.root).and_then(|_| super::read(&tree.root, &log));
    log.unwrap_or_default().split('\0').filter_map(parse).collect()
}

fn parse(entry: &str) -> Option<Commit> {
    let (_, [hash, seconds, author, subject]) =
        pattern!(r"\A(\S+) ([0-9]+) ([^\x01]*)\x01(.*)").captures(entry)?.extract();
    let changes: Vec<(&str, &str)> =
        entry.lines().skip(1).filter_map(|line| line.rsplit_once('\t')).collect();
    Some(Commit {
        hash: hash.into(),
        at: Time(seconds.parse::<i64>().ok()?.saturating_mul(1_000)),
        subject: subject.into(),
        is_by_bot: pattern!(r"(?i)\[bot\]|[ -]bot\z|github.actions|renovate|dependabot").is_match(author),
        files: changes.iter().map(|(_, file)| (*file).into()).collect(),
        added: changes.iter().filter(|(status, _)| *status == "A").map(|(_, file)| (*file).into()).collect(),
    })
}
