//! How eagerly a lesson is delivered.

use serde::{Deserialize, Serialize};

use crate::model::{Lesson, Time, When};

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Tier {
    /// At each session's start.
    Hot,
    /// When something calls it up.
    Warm,
    /// Only by search.
    Cold,
}

/// When a lesson was of use, the latest first, one a session.
#[derive(Clone, Debug, Default)]
pub struct Uses {
    pub latest: Vec<Time>,
    /// The last time that there were three within a week.
    pub warmed: Option<Time>,
}

impl Uses {
    pub fn add(&mut self, at: Time) {
        self.latest.insert(0, at);
        self.latest.truncate(3);
        if self.latest.get(2).is_some_and(|third| third.plus_days(7) >= at) {
            self.warmed = Some(at);
        }
    }
}

/// `is_stated`: the user said or wrote it themselves.
pub fn tier(lesson: &Lesson, is_stated: bool, created: Time, uses: &Uses, now: Time) -> Tier {
    let When { skill, paths, site, error, .. } = &lesson.when;
    let is_idle =
        |days| uses.latest.first().map_or(created, |last| created.max(*last)).plus_days(days) <= now;
    // Each occasion of these is seen and is a use, so without uses they have had no occasion.
    let awaits_its_occasion = lesson.breach.is_some()
        || lesson.has_moment()
        || [skill, paths, site, error].iter().any(|words| !words.is_empty());
    let may_cool = !(is_stated || lesson.pinned || lesson.principle || awaits_its_occasion);
    match () {
        _ if may_cool && is_idle(90) => Tier::Cold,
        _ if may_cool && is_idle(30) => Tier::Warm,
        _ if lesson.principle
            || lesson.when == When::default()
            || (uses.warmed.is_some() && !is_idle(30)) =>
        {
            Tier::Hot
        }
        _ => Tier::Warm,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Matcher;

    fn tiers(lesson: &Lesson, is_stated: bool, used_on: &[u32]) -> [Tier; 3] {
        let mut uses = Uses::default();
        used_on.iter().for_each(|day| uses.add(Time(0).plus_days(*day)));
        [20, 60, 120].map(|day| tier(lesson, is_stated, Time(0), &uses, Time(0).plus_days(day)))
    }

    #[test]
    fn disuse_cools_and_use_warms() {
        let on_a_topic =
            Lesson { when: When { topic: "tax".into(), ..When::default() }, ..Lesson::default() };
        assert_eq!(tiers(&Lesson::default(), false, &[]), [Tier::Hot, Tier::Warm, Tier::Cold]);
        assert_eq!(tiers(&on_a_topic, false, &[1, 5, 8]), [Tier::Hot, Tier::Warm, Tier::Cold]);
        assert_eq!(tiers(&on_a_topic, false, &[1, 5, 9])[0], Tier::Warm);
    }

    #[test]
    fn what_is_pinned_stated_or_had_no_occasion_never_cools() {
        let (pinned, guard) = (
            Lesson { pinned: true, ..Lesson::default() },
            Lesson { breach: Some(Matcher::default()), ..Lesson::default() },
        );
        assert_eq!(
            [tiers(&pinned, false, &[]), tiers(&Lesson::default(), true, &[]), tiers(&guard, false, &[])],
            [[Tier::Hot; 3]; 3]
        );
    }
}
