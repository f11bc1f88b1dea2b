//! Taking one change back out of a Markdown file that has been edited since.
//!
//! All versions of the file are woven into one list of lines, each of which is shown or hidden now. A line
//! keeps its identity when it is moved, and a hidden one keeps its place. To take a change back is then to
//! hide what it wrote and to show what it removed.

mod lines;
mod threading;

use std::collections::{HashMap, HashSet};

use super::blocks::without_bullet;
use lines::{Rank, is_edit_of};
use threading::{Hunk, LineId, Version, Weave};

/// What one change did to the file.
pub struct Step<'t> {
    pub before: &'t str,
    pub after: &'t str,
    /// It has not been undone.
    pub stands: bool,
}

#[derive(Debug, PartialEq)]
pub enum Conflict {
    /// This later step has replaced or removed what the change needs.
    Later(usize),
    /// This line is a hand edit of the change's own, or has been put under one.
    Edited(String),
}

pub struct TakenBack {
    pub text: String,
    /// What the change wrote and the file no longer has.
    pub missing: Vec<Missing>,
}

pub struct Missing {
    pub wrote: Vec<String>,
    pub in_place_of: Vec<String>,
}

/// `now` without the step `target`. The steps are all of the file's changes, the oldest first.
pub fn take_back(steps: &[Step], target: usize, now: &str) -> Result<TakenBack, Conflict> {
    let mut weave = Weave::default();
    let mut around = None;
    for (index, step) in steps.iter().enumerate() {
        let before = weave.advance(step.before, None, true);
        // A change that only moves a line is taken back by moving it back.
        let after = weave.advance(step.after, Some(index), index != target);
        around = around.or((index == target).then_some((before, after)));
    }
    let (before, after) = around.unwrap_or_default();
    let now = weave.advance(now, None, true);
    let mut undoing = Undoing { weave, steps, target, before, after, now, missing: Vec::new() };
    undoing.run()?;
    Ok(TakenBack { text: undoing.weave.render(&undoing.now), missing: undoing.missing })
}

struct Undoing<'a> {
    weave: Weave,
    steps: &'a [Step<'a>],
    target: usize,
    before: Version,
    after: Version,
    now: Version,
    missing: Vec<Missing>,
}

impl Undoing<'_> {
    fn run(&mut self) -> Result<(), Conflict> {
        let (mut added, mut restored) = (HashSet::new(), Vec::new());
        for Hunk { removed, wrote } in std::mem::take(&mut self.after.hunks) {
            let (present, gone): (Vec<LineId>, Vec<LineId>) =
                wrote.iter().partition(|id| self.weave[**id].is_shown);
            gone.iter().try_for_each(|id| self.ensure_deleted_by_hand(*id))?;
            if !gone.is_empty() {
                self.missing.push(Missing { wrote: self.texts(&gone), in_place_of: self.texts(&removed) });
            }
            if removed.is_empty() {
                added.extend(present);
            // A rule that was reworded and then deleted stays deleted.
            } else if wrote.is_empty() || !present.is_empty() {
                self.weave.swap(&present, &removed, &self.after, &self.now);
                restored.extend(removed);
            }
        }
        self.restore(&restored)?;
        self.hide(&added, &restored)
    }

    fn texts(&self, ids: &[LineId]) -> Vec<String> {
        ids.iter().map(|id| self.weave[*id].text.clone()).collect()
    }

    fn ensure_is_not_later(&self, step: Option<usize>) -> Result<(), Conflict> {
        let later = step.filter(|step| *step > self.target && self.steps[*step].stands);
        later.map_or(Ok(()), |step| Err(Conflict::Later(step)))
    }

    /// The lines that hands have written since the change.
    fn written_by_hand(&self) -> impl Iterator<Item = &str> {
        let is_new = |id: &&LineId| {
            !self.after.has(**id) && !self.before.has(**id) && self.weave[**id].author.is_none()
        };
        self.now.ids.iter().filter(is_new).map(|id| self.weave[*id].text.as_str())
    }

    fn ensure_deleted_by_hand(&self, id: LineId) -> Result<(), Conflict> {
        self.ensure_is_not_later(self.weave[id].remover)?;
        let line = &self.weave[id];
        let is_its_edit = |text: &&str| !line.introduces && is_edit_of(&line.text, text);
        self.written_by_hand().find(is_its_edit).map_or(Ok(()), |text| Err(Conflict::Edited(text.into())))
    }

    /// Each line comes back with whatever it stood under, unless it has been written again by hand.
    fn restore(&mut self, restored: &[LineId]) -> Result<(), Conflict> {
        let by_hand: HashSet<String> =
            self.written_by_hand().map(|text| without_bullet(text).into()).collect();
        let mut written_again = HashSet::new();
        for id in restored.iter().copied() {
            let line = &self.weave[id];
            let is_there = line.rank != Rank::Continuation && by_hand.contains(without_bullet(&line.text));
            if is_there || self.before.parent(id).is_some_and(|parent| written_again.contains(&parent)) {
                written_again.insert(id);
                continue;
            }
            let mut needed = Some(id);
            while let Some(id) = needed.filter(|it| *it == id || !self.weave.has_any_wording(*it)) {
                if !restored.contains(&id) {
                    self.ensure_is_not_later(self.weave[id].remover)?;
                }
                self.weave[id].is_shown = true;
                needed = self.before.parent(id);
            }
        }
        Ok(())
    }

    /// A heading or lead-in that a change wrote stays while others stand under it, and goes with the last.
    fn hide(&mut self, added: &HashSet<LineId>, restored: &[LineId]) -> Result<(), Conflict> {
        let parents_of_restored = restored.iter().filter_map(|id| Some((self.before.parent(*id)?, *id)));
        let mut held: HashMap<LineId, LineId> = parents_of_restored.collect();
        let gone = self.after.ids.iter().filter(|id| !self.before.has(**id) && !self.now.has(**id));
        let mut emptied: HashSet<LineId> = gone.filter_map(|id| self.after.parent(*id)).collect();
        for id in self.now.ids.iter().rev().copied() {
            let line = &self.weave[id];
            let is_left_over = line.introduces
                && emptied.contains(&id)
                && line.author.is_some_and(|step| !self.steps[step].stands);
            match held.get(&id) {
                Some(child)
                    if added.contains(&id)
                        && !line.introduces
                        && self.weave[*child].rank >= Rank::Item(0) =>
                {
                    self.ensure_is_not_later(self.weave[*child].author)?;
                    return Err(Conflict::Edited(self.weave[*child].text.clone()));
                }
                Some(_) if line.introduces => {}
                _ if added.contains(&id) || is_left_over => self.weave[id].is_shown = false,
                _ => {}
            }
            match self.now.parent(id) {
                Some(parent) if !self.weave[id].is_shown => drop(emptied.insert(parent)),
                // What was there before its parent returns to the one that it had.
                Some(parent) if !(added.contains(&parent) && self.before.has(id)) => {
                    held.insert(parent, id);
                }
                _ => {}
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn undone(before: &str, after: &str, now: &str) -> Result<String, Conflict> {
        take_back(&[Step { before, after, stands: true }], 0, now).map(|it| it.text)
    }

    #[test]
    fn a_change_is_taken_out_of_a_file_that_hands_have_edited() {
        let cases = [
            ("a\nb\nc\n", "a\nc\n", "top\r\na\r\nc\r\n", "top\r\na\r\nb\r\nc\r\n"),
            ("# A\n", "# A\n\n## B\n\n- x\n", "# A\n\n## B\n\n- x\n- y\n", "# A\n\n## B\n\n- y\n"),
            ("- a\n# B\n- b\n", "- a\n- x\n# B\n- b\n", "- a\n# B\n* x\n* b\n", "- a\n# B\n* b\n"),
            ("- a\n", "- a\n- use pnpm\n", "- a\n- wrap lines\n", "- a\n- wrap lines\n"),
            ("- a\n- x\n", "- a\n", "- a\n  - sub\n# B\n", "- a\n  - sub\n- x\n# B\n"),
            ("# A\n- x\n# B\n", "# A\n# B\n", "# B\n", "# A\n- x\n# B\n"),
            ("- x\n# B\n- b\n", "- y\n# B\n- b\n", "# B\n- b\n- y\n", "# B\n- b\n- x\n"),
            ("- a\n- x\n", "- a\n", "- x\n- a\n", "- x\n- a\n"),
            ("```\na\nb\n```\n", "```\nx\nb\n```\n", "```\nx\ny\n```\n", "```\na\ny\n```\n"),
        ];
        for (before, after, now, expected) in cases {
            assert_eq!(undone(before, after, now).as_deref(), Ok(expected), "{now}");
        }
    }

    #[test]
    fn what_hands_have_built_on_it_is_a_conflict() {
        for (now, line) in [("- a\n- use pnpm 9\n", "- use pnpm 9"), ("- a\n- use pnpm\n  - v9\n", "  - v9")]
        {
            assert_eq!(undone("- a\n", "- a\n- use pnpm\n", now), Err(Conflict::Edited(line.into())));
        }
    }
}
