//! The rules that Claude is told at a moment, or sent back with, as the record has them now.

use std::cmp::Reverse;

use anyhow::Result;
use evo_core::lessons::set::LoadedLesson;
use evo_core::measure::chores::{MOST_ITEMS, declines, rests_until};
use evo_core::model::{Enforcement, RuleId};
use evo_core::rules::phases::{phase_at, was_absent};

use super::Request;
use crate::store::{links, occasions, rules, watches};

pub struct Item<'a> {
    pub loaded: &'a LoadedLesson,
    /// The call after which it fell due. Absent for a check that was broken.
    pub cue: Option<String>,
    /// Those of its line, which may have been reworded since its lesson was written.
    pub words: String,
    times_asked: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Telling,
    SendingBack,
}

impl<'a> Item<'a> {
    pub fn new(loaded: &'a LoadedLesson, cue: Option<String>) -> Self {
        Self { loaded, cue, words: loaded.lesson.text.clone(), times_asked: 0 }
    }

    pub fn is_check_at(&self, level: Enforcement) -> bool {
        self.cue.is_none() && self.loaded.enforcement() == level
    }
}

/// The few that are said: denials first, and then the most asked for.
pub(super) fn choose<'a>(
    request: &Request,
    mut items: Vec<Item<'a>>,
    purpose: Purpose,
) -> Result<Vec<Item<'a>>> {
    items.retain(|it| it.loaded.enforcement() != Enforcement::Watch);
    if items.is_empty() {
        return Ok(items);
    }
    let rules = watches::rules_by_lesson(request.history.db, request.history.project()?)?;
    let rule_of = |item: &Item| rules.get(&item.loaded.id);
    for item in &mut items {
        item.times_asked =
            rule_of(item).map_or(Ok(0), |rule| links::times_asked(request.history.db, rule))?;
    }
    items.sort_by_key(|it| (!it.is_check_at(Enforcement::Deny), Reverse(it.times_asked)));
    let current = |item: Item<'a>| match rule_of(&item).filter(|_| item.cue.is_some()) {
        Some(rule) => as_it_stands(request, item, rule, purpose).transpose(),
        None => Some(Ok(item)),
    };
    items.into_iter().filter_map(current).take(MOST_ITEMS).collect()
}

/// Nothing, if the user has taken its line out of the files, or it is backing off.
fn as_it_stands<'a>(
    request: &Request,
    mut item: Item<'a>,
    rule: &RuleId,
    purpose: Purpose,
) -> Result<Option<Item<'a>>> {
    let (db, project) = (request.history.db, request.history.project()?);
    if item.loaded.lesson.home.is_some() && !item.loaded.is_carried {
        let phases = rules::phases_of(db, project, rule)?;
        let checkout = request.project.checkout.to_string_lossy();
        let had_a_line = phases.iter().flat_map(|it| &it.state).any(|it| it.read_from.is_some());
        if had_a_line && was_absent(&phases, &checkout, request.now) {
            return Ok(None);
        }
        let state = phase_at(&phases, &checkout, request.now).and_then(|it| it.state.as_ref());
        let reworded =
            state.filter(|it| it.words.as_ref().is_some_and(|words| *words != RuleId::of_words(&item.words)));
        item.words = reworded.map_or(item.words, |it| it.text.clone());
    }
    if purpose == Purpose::SendingBack {
        let declined = declines(&occasions::sendings_back(db, project, rule)?, item.loaded.modified);
        if rests_until(&declined).is_some_and(|end| request.now < end) {
            return Ok(None);
        }
    }
    Ok(Some(item))
}
