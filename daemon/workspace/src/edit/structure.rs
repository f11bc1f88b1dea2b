//! What no edit may do to the structure of a file, whenever it is applied.

use anyhow::{Result, bail};
use evo_core::model::{Edit, FileChange};
use evo_core::rules::statements;
use evo_core::text::blocks::Blocks;
use evo_core::text::{managed, one_line, unwrapped};

pub fn check(file: &FileChange, edits: &[Edit]) -> Result<()> {
    let (Some(before), Some(after)) = (&file.before, &file.after) else { return Ok(()) };
    let (old, new) = (Blocks::of(before), Blocks::of(after));
    let mut regions = managed::regions(&old).into_iter().map(|place| &before[place]);
    if let Some(edited) = regions.find(|region| !after.contains(region)) {
        let mark = one_line(edited.lines().next().unwrap_or_default(), 80);
        bail!(
            "another tool keeps the lines after `{mark}`, and would write over this edit. Change them through that tool, or add a new rule"
        );
    }

    let is_spelled_out = |words: &str| {
        edits.iter().any(
            |edit| matches!(edit, Edit::Replace { new, .. } if unwrapped(new).contains(&unwrapped(words))),
        )
    };
    if let Some((words, parent)) =
        statements::displaced(&old, &new).into_iter().find(|it| !is_spelled_out(it.0))
    {
        bail!(
            "\"{}\" would come to stand under \"{}\". A rule owns its sub-items and what it leads in, so the edit must take all of it",
            one_line(words, 80),
            one_line(parent, 80)
        );
    }

    let mut written = statements::all(&new).filter(|it| !before.contains(it.words()));
    if let Some(turned) = written.find(|it| it.is_turned_round()) {
        bail!(
            "where it stands, that would read \"{}\". Name what is not to be done, or put the rule elsewhere",
            one_line(&turned.text(), 160)
        );
    }
    Ok(())
}
