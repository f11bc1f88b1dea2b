//! Counting the calls of one session that kept a lesson's check, broke it, or were stopped by it.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::observe::Reading;
use super::subject::Subject;
use crate::lessons::matcher::Fit;
use crate::model::{Call, Happening, Stamp, Time};
use crate::text::one_line;

/// A hook's note and a call's event cut a long command differently, but begin alike.
const TARGET_CHARS: usize = 120;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Occasions {
    pub kept: u32,
    pub broken: u32,
    pub stopped: u32,
    pub last_broken: Option<Stamp>,
    pub last_stopped: Option<Stamp>,
}

impl Occasions {
    pub fn total(self) -> u32 {
        self.kept + self.broken + self.stopped
    }

    pub fn plus(self, other: Self) -> Self {
        Self {
            kept: self.kept + other.kept,
            broken: self.broken + other.broken,
            stopped: self.stopped + other.stopped,
            last_broken: self.last_broken.max(other.last_broken),
            last_stopped: self.last_stopped.max(other.last_stopped),
        }
    }
}

/// All sightings of one offending command or file. A call may be seen by a hook, in the record, or both.
#[derive(Default)]
struct Sightings {
    caught: u32,
    let_through: u32,
    waived: u32,
    ran: u32,
    turned_down: u32,
    last: Time,
}

impl Sightings {
    fn occasions(&self, is_finishing: bool) -> Occasions {
        let unwaived = self.ran.saturating_sub(self.waived);
        let (broken, stopped) = match (is_finishing, self.caught) {
            // A reply that was sent back is on record all the same.
            (true, _) => (self.let_through.max(unwaived.saturating_sub(self.caught)), self.caught),
            (false, 0) => (self.let_through.max(unwaived + self.turned_down), 0),
            // What ran though it was caught, the user allowed when asked.
            (false, caught) => {
                let broken = self.let_through.max(unwaived);
                (broken, caught.saturating_sub(broken - self.let_through))
            }
        };
        let last = |count: u32| (count > 0).then_some(Stamp(self.last));
        Occasions { kept: 0, broken, stopped, last_broken: last(broken), last_stopped: last(stopped) }
    }
}

impl Reading<'_> {
    /// Those since the lesson was made. A call of which the record has too little counts as nothing.
    pub fn occasions(&self, subject: &Subject) -> Occasions {
        let Some(breach) = &subject.loaded.breach else { return Occasions::default() };
        let (mut offences, mut kept) = (HashMap::<String, Sightings>::new(), 0);
        let mut has_finished_badly = false;
        for (index, event) in
            self.record.events.iter().enumerate().filter(|(_, it)| it.at >= subject.tracked_since)
        {
            let mut note = |target: &str, count: fn(&mut Sightings) -> &mut u32| {
                let sightings = offences.entry(one_line(target, TARGET_CHARS)).or_default();
                *count(sightings) += 1;
                sightings.last = event.at;
            };
            match (&event.what, &self.calls[index]) {
                (Happening::Prompt { .. }, _) => has_finished_badly = false,
                (Happening::Breach { lesson, target, caught, .. }, _) if *lesson == subject.loaded.id => {
                    note(target, if *caught { |it| &mut it.caught } else { |it| &mut it.let_through })
                }
                (Happening::Waived { lesson, target }, _) if *lesson == subject.loaded.id => {
                    note(target, |it| &mut it.waived)
                }
                (_, Some(call)) if call.tool == Call::FINISHING && has_finished_badly => {}
                (what, Some(call)) => match breach.fit(call, &self.around(index)) {
                    Fit::Yes if matches!(what, Happening::Rejection { .. }) => {
                        note(call.target(), |it| &mut it.turned_down)
                    }
                    Fit::Yes => {
                        has_finished_badly |= call.tool == Call::FINISHING;
                        note(call.target(), |it| &mut it.ran)
                    }
                    Fit::No => kept += u32::from(subject.comes_up_in(call, &self.around(index))),
                    Fit::Unknown => {}
                },
                _ => {}
            }
        }
        let broken = offences.iter().map(|(target, it)| it.occasions(target == Call::FINISHING));
        broken.fold(Occasions { kept, ..Occasions::default() }, Occasions::plus)
    }
}
