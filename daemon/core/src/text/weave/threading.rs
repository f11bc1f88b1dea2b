//! Threading each version of a file into the lines of those before it, and writing the shown ones out.

use std::collections::{HashMap, HashSet};
use std::ops::{Index, IndexMut};

use similar::{Algorithm, DiffOp, capture_diff_slices};

use super::lines::{self, Rank, ReadLine, is_edit_of};
use crate::text::blocks::without_bullet;
use crate::text::splice::{line_end, with_line_end};

/// Keeps the work linear where a whole file is rewritten.
const PEER_LIMIT: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LineId(usize);

/// Two lines that have followed each other. `None` is the start or the end of the file.
type Pair = (Option<LineId>, Option<LineId>);

pub struct Line {
    pub text: String,
    pub rank: Rank,
    pub introduces: bool,
    pub is_shown: bool,
    /// The steps that wrote it and that hid it. `None` is a hand, or an undo.
    pub author: Option<usize>,
    pub remover: Option<usize>,
    /// The first of the lines that have replaced each other here. Spacing is remembered under it.
    origin: LineId,
    goes_with: String,
    gap_above: String,
    gap_below: String,
}

#[derive(Default)]
pub struct Weave {
    lines: Vec<Line>,
    order: Vec<LineId>,
    /// What stood between two lines when they first followed each other, or when a hand last changed that.
    first_gaps: HashMap<Pair, String>,
    last_gaps: HashMap<Pair, String>,
}

#[derive(Default)]
pub struct Version {
    pub ids: Vec<LineId>,
    /// How it differs from the version before it.
    pub hunks: Vec<Hunk>,
    parents: HashMap<LineId, Option<LineId>>,
    line_end: &'static str,
}

pub struct Hunk {
    pub removed: Vec<LineId>,
    pub wrote: Vec<LineId>,
}

impl Version {
    pub fn has(&self, id: LineId) -> bool {
        self.parents.contains_key(&id)
    }

    pub fn parent(&self, id: LineId) -> Option<LineId> {
        *self.parents.get(&id)?
    }
}

impl Index<LineId> for Weave {
    type Output = Line;

    fn index(&self, id: LineId) -> &Line {
        &self.lines[id.0]
    }
}

impl IndexMut<LineId> for Weave {
    fn index_mut(&mut self, id: LineId) -> &mut Line {
        &mut self.lines[id.0]
    }
}

impl Weave {
    fn shown(&self) -> Vec<LineId> {
        self.order.iter().copied().filter(|id| self[*id].is_shown).collect()
    }

    fn pairs(&self, ids: &[LineId]) -> Vec<Pair> {
        let lines = || ids.iter().map(|id| Some(self[*id].origin));
        [None].into_iter().chain(lines()).zip(lines().chain([None])).collect()
    }

    fn place_of(&self, id: LineId) -> usize {
        self.order.iter().position(|it| *it == id).unwrap_or(self.order.len())
    }

    /// Whether the line is shown, in this wording or another.
    pub fn has_any_wording(&self, id: LineId) -> bool {
        self.lines.iter().any(|line| line.is_shown && line.origin == self[id].origin)
    }

    /// Makes the shown lines those of `file`, as `step` has left it.
    pub fn advance(&mut self, file: &str, step: Option<usize>, follows_moves: bool) -> Version {
        let (next, last_gap) = lines::read(file);
        let shown = self.shown();
        let old_texts: Vec<[&str; 2]> =
            shown.iter().map(|id| [self[*id].text.as_str(), &self[*id].goes_with]).collect();
        let new_texts: Vec<[&str; 2]> = next.iter().map(|line| [line.text, line.goes_with]).collect();
        let mut edits = capture_diff_slices(Algorithm::Patience, &old_texts, &new_texts);

        let mut known: Vec<Option<LineId>> = vec![None; next.len()];
        for same in edits.extract_if(.., |edit| matches!(edit, DiffOp::Equal { .. })) {
            same.new_range().zip(same.old_range()).for_each(|(new, old)| known[new] = Some(shown[old]));
        }
        let removed: Vec<LineId> = edits.iter().flat_map(DiffOp::old_range).map(|old| shown[old]).collect();
        for id in &removed {
            self[*id].is_shown = false;
            self[*id].remover = step;
        }
        let moved = if follows_moves { self.moves(&removed, &next, &known) } else { HashMap::new() };
        let mut hunks = Vec::new();
        for edit in edits {
            let lines = edit.new_range();
            let mut cursor = lines
                .start
                .checked_sub(1)
                .and_then(|above| known[above])
                .map_or(0, |id| self.place_of(id) + 1);
            let replaced = &shown[edit.old_range()];
            for index in lines.clone() {
                let own = moved.get(&index).copied();
                let id = self.thread(&next[index..lines.end], own, replaced, &mut cursor, step);
                known[index] = Some(id);
            }
            let wrote: Vec<LineId> = known[lines].iter().flatten().copied().collect();
            let only = |own: &[LineId], other: &[LineId]| {
                own.iter().copied().filter(|id| !other.contains(id)).collect()
            };
            hunks.push(Hunk { removed: only(replaced, &wrote), wrote: only(&wrote, replaced) });
        }
        let ids: Vec<LineId> = known.into_iter().flatten().collect();
        let parents = ids.iter().zip(&next).map(|(id, line)| (*id, line.parent.map(|it| ids[it]))).collect();
        self.note_layout(&ids, &next, last_gap, step);
        Version { ids, hunks, parents, line_end: line_end(file) }
    }

    /// The new lines that are removed ones in another place, or with another bullet or indent.
    fn moves(
        &self,
        removed: &[LineId],
        next: &[ReadLine],
        known: &[Option<LineId>],
    ) -> HashMap<usize, LineId> {
        let words = |id: &LineId| without_bullet(&self[*id].text);
        let mut free: HashMap<&str, usize> =
            removed.iter().enumerate().rev().map(|(place, id)| (words(id), place)).collect();
        let (mut moved, mut taken, mut last) = (HashMap::new(), HashSet::new(), None::<usize>);
        for (index, line) in next.iter().enumerate().filter(|(index, _)| known[*index].is_none()) {
            let own = without_bullet(line.text);
            // A line of code says too little by itself, and goes with the line above it.
            let follows =
                last.map(|place| place + 1).filter(|it| removed.get(*it).is_some_and(|id| words(id) == own));
            let is_telling = line.rank != Rank::Continuation;
            last = follows.or_else(|| free.remove(own).filter(|_| is_telling));
            last = last.filter(|place| taken.insert(*place));
            moved.extend(last.map(|place| (index, removed[place])));
        }
        moved
    }

    /// Shows the first of the lines at `cursor` or among the hidden ones after it, and moves the cursor past it.
    fn thread(
        &mut self,
        lines: &[ReadLine],
        moved: Option<LineId>,
        removed: &[LineId],
        cursor: &mut usize,
        step: Option<usize>,
    ) -> LineId {
        let line = &lines[0];
        let mut hidden = self.order[*cursor..].iter().take_while(|id| !self[**id].is_shown);
        let moved = moved.filter(|id| self[*id].text != line.text || !hidden.any(|it| it == id));
        if let Some(place) = moved.map(|id| self.place_of(id)) {
            self.order.remove(place);
            *cursor -= usize::from(place < *cursor);
        }
        let hidden: Vec<LineId> =
            self.order[*cursor..].iter().copied().take_while(|id| !self[*id].is_shown).collect();
        let id = match hidden.iter().position(|id| moved.is_none() && self[*id].text == line.text) {
            Some(returning) => {
                *cursor += returning;
                hidden[returning]
            }
            None => {
                let will_return = |id: &LineId| {
                    self[*id].rank != Rank::Continuation && lines.iter().any(|it| it.text == self[*id].text)
                };
                let hidden = &hidden[..hidden.iter().position(will_return).unwrap_or(hidden.len())];
                let replaced = self.replaced_by(line, hidden, removed);
                // It does not stand under a hidden line, which may be shown again.
                let before_parents = hidden.iter().position(|id| self[*id].rank < line.rank);
                *cursor += replaced.map(|place| place + 1).or(before_parents).unwrap_or(hidden.len());
                let id = moved.unwrap_or_else(|| self.new_line(replaced.map(|place| hidden[place])));
                self.order.insert(*cursor, id);
                id
            }
        };
        *cursor += 1;
        let own = &mut self[id];
        own.text = line.text.into();
        own.author = if moved.is_some() { own.author } else { step.or(own.author) };
        own.is_shown = true;
        own.remover = None;
        id
    }

    /// The place of the hidden line that a new one is another wording of: a like one, or else one just removed.
    fn replaced_by(&self, line: &ReadLine, hidden: &[LineId], removed: &[LineId]) -> Option<usize> {
        let peers =
            || (0..hidden.len()).filter(|place| self[hidden[*place]].rank == line.rank).take(PEER_LIMIT);
        let alike = peers().find(|place| is_edit_of(&self[hidden[*place]].text, line.text));
        alike.or_else(|| peers().find(|place| removed.contains(&hidden[*place])))
    }

    fn new_line(&mut self, replaced: Option<LineId>) -> LineId {
        let id = LineId(self.lines.len());
        self.lines.push(Line {
            text: String::new(),
            rank: Rank::Continuation,
            introduces: false,
            is_shown: true,
            author: None,
            remover: None,
            origin: replaced.map_or(id, |it| self[it].origin),
            goes_with: String::new(),
            gap_above: String::new(),
            gap_below: String::new(),
        });
        id
    }

    fn note_layout(&mut self, ids: &[LineId], lines: &[ReadLine], last_gap: &str, step: Option<usize>) {
        let gaps: Vec<&str> = lines.iter().map(|line| line.gap).chain([last_gap]).collect();
        for ((id, read), below) in ids.iter().zip(lines).zip(&gaps[1..]) {
            let line = &mut self[*id];
            line.rank = read.rank;
            line.goes_with = read.goes_with.into();
            line.introduces = read.introduces;
            line.gap_above = read.gap.into();
            line.gap_below = (*below).into();
        }
        let own: HashMap<Pair, String> =
            self.pairs(ids).into_iter().zip(gaps.into_iter().map(Into::into)).collect();
        for (pair, gap) in &own {
            let is_respaced = step.is_none() && self.last_gaps.get(pair).is_some_and(|last| last != gap);
            if is_respaced || !self.first_gaps.contains_key(pair) {
                self.first_gaps.insert(*pair, gap.clone());
            }
        }
        self.last_gaps = own;
    }

    /// Hides the lines that a change wrote. If they have been moved since, the ones that they replaced follow them.
    pub fn swap(&mut self, wrote: &[LineId], removed: &[LineId], after: &Version, now: &Version) {
        let has_moved = |id: &&LineId| {
            let own = self.place_of(**id);
            let old = removed.first().map_or(own, |first| self.place_of(*first));
            let between = &self.order[old.min(own)..old.max(own)];
            between.iter().any(|it| after.has(*it) && now.has(*it) && !wrote.contains(it))
        };
        if let Some(first) = wrote.first().filter(has_moved) {
            self.order.retain(|id| !removed.contains(id));
            let place = self.place_of(*first);
            self.order.splice(place..place, removed.iter().copied());
        }
        wrote.iter().for_each(|id| self[*id].is_shown = false);
    }

    /// Two lines are as far apart as they are now, or else as they were at first.
    pub fn render(&self, now: &Version) -> String {
        let (shown, mut text) = (self.shown(), String::new());
        for (index, pair) in self.pairs(&shown).iter().enumerate() {
            let lines = (index.checked_sub(1).map(|above| shown[above]), shown.get(index).copied());
            let earlier = self.first_gaps.get(pair);
            let gap = earlier.map_or_else(|| self.new_gap(lines, now), String::as_str);
            text += &self.last_gaps.get(pair).cloned().unwrap_or_else(|| with_line_end(gap, now.line_end));
            text += lines.1.map_or("", |id| &self[id].text);
        }
        text
    }

    fn new_gap(&self, pair: Pair, now: &Version) -> &str {
        let (above, below) = match pair {
            (None, _) => return "",
            (_, None) => return now.ids.last().map_or("\n", |last| &self[*last].gap_below),
            (Some(above), Some(below)) => (&self[above], &self[below]),
        };
        let seen = [&above.gap_below, &below.gap_above]
            .map(String::as_str)
            .into_iter()
            .filter(|gap| gap.contains('\n'));
        let height = |gap: &&str| gap.matches('\n').count();
        let gap = match below.rank {
            Rank::Continuation => Some(below.gap_above.as_str()).filter(|gap| !gap.is_empty()),
            Rank::Item(_) if above.rank >= Rank::Item(0) => seen.min_by_key(height),
            _ => seen.max_by_key(height),
        };
        gap.unwrap_or("\n")
    }
}
