//! Which lesson holds where one replaces another, or two disagree.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::set::LoadedLesson;
use crate::text::stance::Stance;
use crate::text::stance::are_opposites;
use crate::text::terms::likeness;

/// A lesson is compared with so many earlier ones for each of its terms, which keeps the work linear.
const RIVALS_A_TERM: usize = 8;

/// Sorts the lessons by precedence, and marks those that give way.
pub fn resolve(lessons: &mut [LoadedLesson]) {
    lessons.sort_by_key(|it| {
        let is_global = it.lesson.id.is_global;
        (is_global, is_global && it.lesson.when.domain.is_empty(), Reverse(it.created))
    });
    for (old, new) in superseded(lessons) {
        // A project can say otherwise than a global lesson, but cannot switch its guard off.
        lessons[old].is_retired |= lessons[new].lesson.id.is_global || !lessons[old].lesson.id.is_global;
        lessons[old].yields_to = Some(lessons[new].id.clone());
    }
    for (loser, winner) in contradicted(lessons) {
        lessons[loser].yields_to = Some(lessons[winner].id.clone());
    }
}

/// The place of each lesson that another names in `supersedes`, and of that other.
fn superseded(lessons: &[LoadedLesson]) -> Vec<(usize, usize)> {
    let mut by_name = HashMap::<&str, Vec<usize>>::new();
    for (index, loaded) in lessons.iter().enumerate() {
        by_name.entry(&loaded.lesson.id.name).or_default().push(index);
        by_name.entry(&loaded.id).or_default().push(index);
    }
    let mut pairs = Vec::new();
    for (new, loaded) in lessons.iter().enumerate() {
        let named =
            loaded.lesson.supersedes.iter().filter_map(|name| by_name.get(name.trim_end_matches(".md")));
        pairs.extend(
            named
                .flatten()
                .filter(|old| **old != new && loaded.may_displace(&lessons[**old]))
                .map(|old| (*old, new)),
        );
    }
    pairs
}

/// The place of each lesson that says the opposite of one before it, and of that one.
fn contradicted(lessons: &[LoadedLesson]) -> Vec<(usize, usize)> {
    let stances: Vec<Stance> = lessons.iter().map(|loaded| loaded.stance()).collect();
    let (mut by_term, mut pairs) = (HashMap::<&String, Vec<usize>>::new(), Vec::new());
    for (index, loaded) in lessons.iter().enumerate().filter(|(_, it)| it.yields_to.is_none()) {
        let mut rivals = loaded.terms.iter().filter_map(|term| by_term.get(term)).flatten().copied();
        let overrules = |rival: &usize| {
            lessons[*rival].may_displace(loaded)
                && stances[*rival].conflicts_with(&stances[index])
                && apply_together(&lessons[*rival], loaded)
                && likeness(&lessons[*rival].terms, &loaded.terms) >= 0.5
                && are_opposites(&lessons[*rival].lesson.text, &loaded.lesson.text)
        };
        if let Some(winner) = rivals.find(overrules) {
            pairs.push((index, winner));
            continue;
        }
        for term in &loaded.terms {
            let listed = by_term.entry(term).or_default();
            listed.extend((listed.len() < RIVALS_A_TERM).then_some(index));
        }
    }
    pairs
}

fn apply_together(first: &LoadedLesson, second: &LoadedLesson) -> bool {
    let (first, second) = (&first.lesson, &second.lesson);
    first.when == second.when || first.id.is_global != second.id.is_global || !first.when.domain.is_empty()
}
