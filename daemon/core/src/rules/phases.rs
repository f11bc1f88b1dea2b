//! How each rule has stood over time, in each checkout. This tells what a past session had.

use std::collections::{HashMap, HashSet};

use super::collect::Found;
use super::{Merge, RuleFile};
use crate::model::{Loading, Phase, Rule, RuleId, RuleState, Time};

#[derive(Default)]
pub struct Phases {
    /// Each in the order of time.
    by_rule: HashMap<RuleId, Vec<Phase>>,
    /// Those that the files show and the database lacks.
    pub unsaved: Vec<Phase>,
}

/// One look at a checkout.
pub(super) struct Sighting<'a> {
    pub checkout: &'a str,
    pub files: &'a [RuleFile],
    pub now: Time,
}

/// The phase that held in a checkout at a time.
pub fn phase_at<'p>(phases: &'p [Phase], checkout: &str, at: Time) -> Option<&'p Phase> {
    phases.iter().rfind(|phase| phase.since <= at && (phase.is_shared || phase.checkout == checkout))
}

/// Whether the rule had been written by then, and was out of that checkout's files: undone, or not on its branch.
pub fn was_absent(phases: &[Phase], checkout: &str, at: Time) -> bool {
    phase_at(phases, checkout, at).is_some_and(|phase| {
        phase
            .state
            .as_ref()
            .is_none_or(|state| state.read_from.is_none() && state.loads == Some(Loading::Never))
    })
}

impl Phases {
    pub fn new(stored: Vec<Phase>, merges: &[Merge]) -> Self {
        let merged: HashMap<&RuleId, &RuleId> = merges.iter().map(|it| (&it.from, &it.into)).collect();
        let mut phases = Self::default();
        for phase in stored {
            let rule = merged.get(&phase.rule).map_or(&phase.rule, |into| into).clone();
            phases.insert(Phase { rule, ..phase });
        }
        phases
    }

    pub fn of(&self, rule: &RuleId) -> &[Phase] {
        self.by_rule.get(rule).map_or(&[], Vec::as_slice)
    }

    /// The rule that this lesson has tracked.
    pub fn rule_of(&self, lesson: &str) -> Option<&RuleId> {
        let names_it =
            |phase: &&Phase| phase.state.as_ref().is_some_and(|it| it.lesson.as_deref() == Some(lesson));
        self.by_rule
            .values()
            .flatten()
            .filter(names_it)
            .max_by_key(|phase| phase.since)
            .map(|phase| &phase.rule)
    }

    fn insert(&mut self, phase: Phase) {
        let own = self.by_rule.entry(phase.rule.clone()).or_default();
        own.insert(own.partition_point(|earlier| earlier.since <= phase.since), phase);
    }

    fn note(
        &mut self,
        rule: &RuleId,
        since: Time,
        state: Option<RuleState>,
        is_shared: bool,
        checkout: &str,
    ) {
        let phase = Phase { rule: rule.clone(), since, checkout: checkout.into(), is_shared, state };
        self.unsaved.push(phase.clone());
        self.insert(phase);
    }

    /// Also gives the rule its dates.
    pub(super) fn note_present(&mut self, found: &mut Found, sighting: &Sighting) {
        let id = found.rule.id.clone();
        let written = found.rule.written.min(found.lesson_created.unwrap_or(sighting.now));
        self.complete(found);
        match self.of(&id).first() {
            None => {
                let first = found.bare_state.as_ref().unwrap_or(&found.state).clone();
                self.note(&id, written, Some(first), true, sighting.checkout);
            }
            Some(Phase { since, state: Some(first), .. })
                if written < *since && first.words == found.state.words =>
            {
                self.note(&id, written, Some(first.clone()), true, sighting.checkout);
            }
            Some(_) => {}
        }

        let phases = self.of(&id);
        let last = phase_at(phases, sighting.checkout, Time(i64::MAX));
        if let Some(last) = last.filter(|last| last.state.as_ref() != Some(&found.state)) {
            let since = changed_at(found, last.state.as_ref()).min(sighting.now).max(last.since);
            let is_new = phases.iter().all(|phase| phase.state.as_ref() != Some(&found.state));
            self.note(&id, since, Some(found.state.clone()), is_new, sighting.checkout);
        }

        let phases = self.of(&id);
        let is_as_now =
            |state: &RuleState| state.wording == found.state.wording && state.check == found.state.check;
        let revised = phases.iter().find(|phase| phase.state.as_ref().is_some_and(is_as_now));
        found.rule.revised = revised.map_or(written, |phase| phase.since);
        found.rule.written = phases.first().map_or(written, |first| first.since);
    }

    /// Where it is not known how a rule was loaded, it was as now.
    fn complete(&mut self, found: &Found) {
        let states =
            self.by_rule.get_mut(&found.rule.id).into_iter().flatten().flat_map(|phase| &mut phase.state);
        for state in states.filter(|state| state.loads.is_none()) {
            state.loads.clone_from(&found.state.loads);
            state.read_from.clone_from(&found.state.read_from);
        }
    }

    pub(super) fn note_absent(&mut self, present: &[Rule], sighting: &Sighting) {
        let present: HashSet<&RuleId> = present.iter().map(|rule| &rule.id).collect();
        let modified: HashMap<&String, Time> =
            sighting.files.iter().map(|file| (&file.path, file.modified)).collect();
        let gone_since = |(id, phases): (&RuleId, &Vec<Phase>)| {
            let last = phase_at(phases, sighting.checkout, Time(i64::MAX))?;
            let file_modified = last.state.as_ref()?.read_from.as_ref().and_then(|file| modified.get(file));
            Some((id.clone(), file_modified.map_or(sighting.now, |at| sighting.now.min(*at)).max(last.since)))
        };
        let gone: Vec<_> =
            self.by_rule.iter().filter(|(id, _)| !present.contains(id)).filter_map(gone_since).collect();
        gone.into_iter().for_each(|(id, since)| self.note(&id, since, None, false, sighting.checkout));
    }
}

/// When the rule came to be as it is, by the time of whichever of its two files has changed.
fn changed_at(found: &Found, earlier: Option<&RuleState>) -> Time {
    let Some(earlier) = earlier else { return found.modified };
    let state = &found.state;
    let is_reworded = earlier.words.is_some() && earlier.words != state.words;
    let has_moved = earlier.loads != state.loads || earlier.read_from != state.read_from;
    let line_changed = match is_reworded && !found.has_known_words {
        true => Some(found.rule.written),
        false => (is_reworded || has_moved).then_some(found.modified),
    };
    let lesson_changed = if earlier.lesson != state.lesson {
        // A lesson that has been deleted leaves no time behind.
        Some(found.lesson_created.unwrap_or(Time(i64::MAX)))
    } else if earlier.check != state.check || (earlier.wording != state.wording && earlier.words.is_some()) {
        found.lesson_modified
    } else {
        None
    };
    line_changed.max(lesson_changed).unwrap_or_default()
}
