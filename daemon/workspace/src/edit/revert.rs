//! Taking a change back out of files that may have been edited since.

use anyhow::{Context, Result, bail};
use evo_core::model::{FileChange, ProposalId};
use evo_core::text::frontmatter::Frontmatter;
use evo_core::text::splice;
use similar::{Algorithm, DiffOp, capture_diff_slices};

use super::checkout::Checkout;
use super::digest;
use crate::git;

/// The edits that undo the change `id`, whose ledger entries are `files`.
pub fn plan(id: &ProposalId, files: &[FileChange], checkout: &Checkout) -> Result<Vec<FileChange>> {
    let mut undoing = Vec::new();
    for file in files {
        let mut now = checkout.open(&file.path)?;
        now.after = if now.before == file.after || now.before == file.before {
            file.before.clone()
        } else if file.path.ends_with(digest::NAME) {
            now.before.as_deref().map(|text| digest::without(text, id))
        } else {
            take_out(file, now.before.as_deref())
                .with_context(|| format!("{} cannot be put back", file.path))?
        };
        // The digest came with the first change, but goes with whichever is undone last.
        now.after.take_if(|text| file.path.ends_with(digest::NAME) && digest::is_blank(text));
        if now.before.is_none() {
            now = FileChange { mode: file.mode, has_mark: file.has_mark, ..now };
        }
        undoing.extend(Some(now).filter(|now| now.before != now.after));
    }
    Ok(undoing)
}

/// Whether a file with this text has what the change did to it.
fn holds(file: &FileChange, text: Option<&str>) -> bool {
    match text {
        _ if text == file.after.as_deref() => true,
        Some(_) if text != file.before.as_deref() => {
            take_out(file, text).is_ok_and(|without| without.as_deref() != text)
        }
        _ => false,
    }
}

/// The files that carry the change. An old digest only lists it.
fn carriers(files: &[FileChange]) -> impl Iterator<Item = &FileChange> {
    files.iter().filter(|file| !file.path.ends_with(digest::NAME))
}

fn is_in_file(file: &FileChange, checkout: &Checkout) -> bool {
    checkout.open(&file.path).is_ok_and(|now| holds(file, now.before.as_deref()))
}

/// Whether any of the change is in the checkout's files.
pub fn is_in(files: &[FileChange], checkout: &Checkout) -> bool {
    carriers(files).any(|file| is_in_file(file, checkout))
}

/// The branch or stash that has a part of the change which this branch never had.
pub fn other_holder(files: &[FileChange], checkout: &Checkout) -> Option<String> {
    let git = |arguments: &[&str]| git::read(checkout.root(), arguments);
    let is_in_commit = |file: &FileChange, name: &str| {
        holds(file, git(&["cat-file", "blob", &format!("{name}:{}", file.path)]).as_deref())
    };
    let is_absent = |file: &&FileChange| {
        !file.path.starts_with('~') && !is_in_file(file, checkout) && !is_in_commit(file, "HEAD")
    };
    let absent = carriers(files).find(is_absent)?;
    // What this branch has merged and then lost was taken out here.
    let unmerged = [
        "for-each-ref",
        "--no-merged=HEAD",
        "--sort=-committerdate",
        "--count=50",
        "--format=%(refname)",
        "refs/heads",
        "refs/stash",
    ];
    let holder = git(&unmerged)?.lines().find(|name| is_in_commit(absent, name))?.to_owned();
    Some(holder.strip_prefix("refs/heads/").map_or("git's stash".into(), |name| format!("the branch {name}")))
}

fn take_out(file: &FileChange, current: Option<&str>) -> Result<Option<String>> {
    let (after, current) = match (&file.after, current) {
        (_, None) => return Ok(None),
        (None, Some(_)) => {
            bail!("the change deleted it, and another file has taken its place. Move that away first")
        }
        (Some(after), Some(current)) => (after, current),
    };
    let is_untouched = after.lines().eq(current.lines());
    if file.before.is_none() && !is_untouched && Frontmatter::of(after).is_some() {
        bail!("the change created it, and it has been edited since. Undo those edits, or delete it yourself");
    }
    let restored = merge(file.before.as_deref().unwrap_or_default(), after, current).context(
        "the lines of this change have been edited since. Undo the later change first, or edit by hand",
    )?;
    Ok(Some(restored).filter(|text| file.before.is_some() || !text.trim().is_empty()))
}

/// `current` without the step from `before` to `after`. `None` if the lines that it wrote are gone.
fn merge(before: &str, after: &str, current: &str) -> Option<String> {
    // Later changes have bumped the version again, which is no conflict.
    let later = splice::version(current).filter(|version| splice::version(after) != Some(version));
    let settled =
        |text: &str| later.and_then(|it| splice::with_version(text, it)).unwrap_or_else(|| text.into());
    let (before, after) = (settled(before), settled(after));
    let [before, after, now] = [&before, &after, current].map(|text| text.lines().collect::<Vec<_>>());

    let mut place_now: Vec<Option<usize>> = vec![None; after.len()];
    for step in capture_diff_slices(Algorithm::Myers, &after, &now) {
        if let DiffOp::Equal { old_index, new_index, len } = step {
            (0..len).for_each(|offset| place_now[old_index + offset] = Some(new_index + offset));
        }
    }
    let mut dropped = vec![false; now.len()];
    let mut restored: Vec<Vec<&str>> = vec![Vec::new(); now.len() + 1];
    for step in capture_diff_slices(Algorithm::Myers, &before, &after) {
        if matches!(step, DiffOp::Equal { .. }) {
            continue;
        }
        let written = step.new_range();
        for line in written.clone() {
            match place_now[line] {
                Some(place) => dropped[place] = true,
                None if after[line].trim().is_empty() => {}
                None => return None,
            }
        }
        let own_place = place_now[written.clone()].iter().flatten().next().copied();
        let after_neighbour = place_now[..written.start].iter().flatten().last().map_or(0, |place| place + 1);
        restored[own_place.unwrap_or(after_neighbour)].extend(&before[step.old_range()]);
    }
    Some(assemble(current, &dropped, &restored))
}

fn assemble(current: &str, dropped: &[bool], restored: &[Vec<&str>]) -> String {
    let end = splice::line_end(current);
    let unterminated = !current.is_empty() && !current.ends_with('\n');
    let terminated = [current, if unterminated { end } else { "" }].concat();
    let mut kept = terminated.split_inclusive('\n').zip(dropped);
    let mut text = String::new();
    for lines in restored {
        text.extend(lines.iter().flat_map(|line| [*line, end]));
        text.extend(kept.next().filter(|(_, dropped)| !**dropped).map(|(line, _)| line));
    }
    if unterminated { text.strip_suffix(end).unwrap_or(&text).into() } else { text }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        /// Undoing the first of two edits gives what the second alone would have given.
        #[test]
        fn undo_keeps_a_later_edit_of_another_line(
            lines in 2usize..12,
            first in any::<prop::sample::Index>(),
            offset in any::<prop::sample::Index>(),
            texts in ["(§\n)?[a-m中]{1,9}(\n§)?", "(§\n)?[n-z文]{1,9}(\n§)?"],
            end in "\r?\n",
            terminated in any::<bool>(),
        ) {
            let line = |index: usize| format!("<line {index}>");
            let original = (0..lines).map(line).collect::<Vec<_>>().join(&end) + if terminated { &end } else { "" };
            let first = first.index(lines);
            let second = (first + 1 + offset.index(lines - 1)) % lines;
            let edit = |text: &str, index, new: &str| {
                let new = new.replacen('§', &line(index), 1).replace("\n§", "");
                splice::replace(text, &line(index), &new).unwrap()
            };
            let after = edit(&original, first, &texts[0]);
            prop_assert_eq!(merge(&original, &after, &after), Some(original.clone()));
            let both = edit(&after, second, &texts[1]);
            prop_assert_eq!(merge(&original, &after, &both), Some(edit(&original, second, &texts[1])));
        }
    }

    #[test]
    fn a_later_version_bump_is_no_conflict() {
        let skill = |version: &str, rules: &str| format!("---\nversion: {version}\n---\n{rules}");
        let merged = merge(&skill("1.0.0", ""), &skill("1.0.1", "- a\n"), &skill("1.0.2", "- a\n- b\n"));
        assert_eq!(merged, Some(skill("1.0.2", "- b\n")));
    }

    #[test]
    fn a_removed_line_returns_beside_its_neighbour() {
        assert_eq!(
            merge("a\nb\nc\n", "a\nc\n", "top\r\na\r\nc\r\n").as_deref(),
            Some("top\r\na\r\nb\r\nc\r\n")
        );
    }

    #[test]
    fn a_reworded_line_is_a_conflict() {
        assert_eq!(merge("a\n", "a\nuse pnpm\n", "a\nuse pnpm 9\n"), None);
    }
}
