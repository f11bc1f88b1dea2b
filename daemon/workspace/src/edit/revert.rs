//! Taking a change back out of files that may have been edited since.

use anyhow::{Context, Result, anyhow, bail};
use evo_core::instructions::{Role, role_of};
use evo_core::model::{FileChange, Loading, ProposalId, Time};
use evo_core::text::blocks::{Blocks, without_bullet};
use evo_core::text::frontmatter::Frontmatter;
use evo_core::text::weave::{self, Conflict, Missing, Step, TakenBack};
use evo_core::text::{one_line, sections, splice};

use super::checkout::Checkout;
use super::digest;
use crate::git;
use crate::instructions::rules;

/// Earlier changes to a file only tell who wrote a heading, and where a line stood.
const EARLIER_CHANGES: usize = 100;

/// What one change did to one file.
pub struct Recorded {
    pub change: ProposalId,
    /// It has not been undone.
    pub stands: bool,
    pub decided_at: Option<Time>,
    pub file: FileChange,
}

/// The edits that undo the change `id`. `ledger` has every change to its files, the oldest first.
pub fn plan(id: &ProposalId, ledger: &[Recorded], checkout: &Checkout) -> Result<Vec<FileChange>> {
    let (mut undoing, mut missing) = (Vec::new(), Vec::new());
    for Recorded { file, .. } in ledger.iter().filter(|it| it.change == *id) {
        let mut now = checkout.open(&file.path)?;
        let history: Vec<&Recorded> = ledger.iter().filter(|it| it.file.path == file.path).collect();
        let own = history.iter().position(|it| it.change == *id).unwrap_or_default();
        let skipped = own.saturating_sub(EARLIER_CHANGES);
        now.after = match now.before.as_deref() {
            text if text == file.after.as_deref() && history.iter().all(|it| it.stands) => {
                file.before.clone()
            }
            Some(text) if file.path.ends_with(digest::NAME) => Some(digest::without(text, id)),
            text => take_out(&history[skipped..], own - skipped, text, &mut missing)
                .with_context(|| format!("{} cannot be put back", file.path))?,
        };
        // The digest came with the first change, but goes with whichever is undone last.
        now.after.take_if(|text| file.path.ends_with(digest::NAME) && digest::is_blank(text));
        if now.before.is_none() {
            now = FileChange { mode: file.mode, has_mark: file.has_mark, ..now };
        }
        undoing.extend(Some(now).filter(|now| now.before != now.after));
    }
    let accepted_at = ledger.iter().find(|it| it.change == *id).and_then(|it| it.decided_at);
    follow_to_other_files(&missing, accepted_at, ledger, checkout, &mut undoing);
    Ok(undoing)
}

/// Lines that have left their file may have been moved to another. One that the client does not load may
/// always have had a copy, so it must have been written since.
fn follow_to_other_files(
    missing: &[Missing],
    accepted_at: Option<Time>,
    ledger: &[Recorded],
    checkout: &Checkout,
    undoing: &mut Vec<FileChange>,
) {
    if missing.is_empty() {
        return;
    }
    let others = rules::files(checkout.root(), &Default::default()).into_iter().filter(|it| {
        (it.loads != Loading::Never || Some(it.modified) >= accepted_at)
            && role_of(&it.path).is_some()
            && ledger.iter().all(|own| own.file.path != it.path)
    });
    let mut missing: Vec<&Missing> = missing.iter().collect();
    for mut file in others.filter_map(|it| checkout.open(&it.path).ok()) {
        missing.retain(|lines| {
            let without = file.after.as_deref().and_then(|text| without_moved(text, lines));
            without.map(|text| file.after = Some(text)).is_none()
        });
        undoing.extend(Some(file).filter(|file| file.before != file.after));
    }
}

/// `text` without a block that has just these lines, their heading aside.
fn without_moved(text: &str, lines: &Missing) -> Option<String> {
    let blocks = Blocks::of(text);
    let wanted: Vec<&str> =
        lines.wrote.iter().skip_while(|it| it.starts_with('#')).map(|it| without_bullet(it)).collect();
    let has_them = |place: &std::ops::Range<usize>| {
        text[place.clone()].lines().map(without_bullet).filter(|it| !it.is_empty()).eq(wanted.iter().copied())
    };
    if lines.in_place_of.is_empty() {
        let removal = sections::removal(&blocks, blocks.all.iter().position(|it| has_them(&it.whole))?)?;
        return Some(splice::spliced(text, removal.place, &removal.text));
    }
    let moved = blocks.all.iter().find(|it| has_them(&it.lines))?;
    let old = lines.in_place_of.join(splice::line_end(text));
    Some(splice::spliced(text, moved.words.clone(), without_bullet(&old)))
}

/// Whether a file with this text has what the change did to it.
fn holds(file: &FileChange, text: Option<&str>) -> bool {
    let alone =
        Recorded { change: ProposalId(String::new()), stands: true, decided_at: None, file: file.clone() };
    text == file.after.as_deref()
        || take_out(&[&alone], 0, text, &mut Vec::new()).is_ok_and(|without| without.as_deref() != text)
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

/// The file's text without the change at `own` in its history. `None` is no file.
fn take_out(
    history: &[&Recorded],
    own: usize,
    now: Option<&str>,
    missing: &mut Vec<Missing>,
) -> Result<Option<String>> {
    let file = &history[own].file;
    let undo_first = |later: &Recorded| {
        anyhow!("the later change {0} builds on this one; `skill-evo undo {0}` comes first", later.change)
    };
    let later = || history[own + 1..].iter().rfind(|it| it.stands);
    let is_whole =
        matches!(role_of(&file.path), Some(Role::Lesson | Role::Skill | Role::Command | Role::Agent));
    match (&file.after, now) {
        (_, None) if let Some(deletion) = later().filter(|it| it.file.after.is_none()) => {
            return Err(undo_first(deletion));
        }
        (None, Some(_)) if now != file.before.as_deref() => {
            bail!("the change deleted it, and another file has taken its place. Move that away first")
        }
        (None, _) => return Ok(file.before.clone()),
        (Some(after), Some(now)) if file.before.is_none() && is_whole && !after.lines().eq(now.lines()) => {
            later().map_or(Ok(()), |later| Err(undo_first(later)))?;
            bail!(
                "the change created it, and it has been edited since. Delete it yourself, and then undo again"
            )
        }
        _ => {}
    }
    let TakenBack { text, missing: gone } = woven_out(history, own, now.unwrap_or_default()).map_err(|conflict| match conflict {
        Conflict::Later(step) => undo_first(history[step]),
        Conflict::Edited(line) => anyhow!(
            "the lines of this change have been edited since: \"{}\". Delete that line, or put it back as it was, and then undo again",
            one_line(&line, 100)
        ),
    })?;
    missing.extend(gone.into_iter().filter(|_| role_of(&file.path) != Some(Role::Lesson)));
    let is_our_own = history.iter().any(|it| it.file.before.is_none());
    let is_empty = Frontmatter::of(&text).map_or(text.as_str(), |it| it.body()).trim().is_empty();
    Ok(Some(text).filter(|_| now.is_some() && !(is_our_own && is_empty)))
}

fn woven_out(history: &[&Recorded], own: usize, now: &str) -> Result<TakenBack, Conflict> {
    // Each change counts a skill's version up, which is no conflict.
    let version = splice::version(now);
    let at_same_version =
        |text: &str| version.and_then(|it| splice::with_version(text, it)).unwrap_or_else(|| text.into());
    let texts = |file: &FileChange| {
        let after = file.after.as_deref().unwrap_or_default();
        // The frontmatter of a new file is for all the rules that come to stand in it.
        let frontmatter = &after[..Frontmatter::of(after).map_or(0, |it| after.len() - it.body().len())];
        [file.before.as_deref().unwrap_or(frontmatter), after].map(at_same_version)
    };
    let texts: Vec<[String; 2]> = history.iter().map(|it| texts(&it.file)).collect();
    let steps: Vec<Step> = texts
        .iter()
        .zip(history)
        .map(|([before, after], it)| Step { before, after, stands: it.stands })
        .collect();
    let mut taken_back = weave::take_back(&steps, own, now)?;

    taken_back.text = version_without(history, own, version)
        .and_then(|it| splice::with_version(&taken_back.text, it))
        .unwrap_or(taken_back.text);
    Ok(taken_back)
}

/// The version that the last standing change gave a skill, or else the last that a hand did.
fn version_without<'h>(history: &[&'h Recorded], own: usize, now: Option<&str>) -> Option<&'h str> {
    let version = |text: &'h Option<String>| splice::version(text.as_ref()?);
    let is_ours = |it, steps: &[&'h Recorded]| steps.iter().any(|step| version(&step.file.after) == it);
    let by_hand =
        (0..history.len()).rfind(|step| !is_ours(version(&history[*step].file.before), &history[..*step]))?;
    let standing = (by_hand..history.len()).rfind(|step| *step != own && history[*step].stands);
    let text = standing.map_or(&history[by_hand].file.before, |step| &history[step].file.after);
    version(text).filter(|_| history.iter().any(|step| version(&step.file.after) == now))
}
