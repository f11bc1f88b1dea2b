//! A lesson's score, from 0 to 100.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::verdict::{Conduct, Observation};
use super::{blend, mean};
use crate::model::{Lesson, When};
use crate::text::{pattern, rounded, tokens};

/// A rule of more tokens than this is harder to keep in mind.
const SHORT_RULE: f64 = 60.0;

/// Each part is from 0 to 1. The observed ones are absent until a session has had the lesson.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Score {
    pub total: u8,
    pub adoption: Option<f64>,
    pub satisfaction: Option<f64>,
    pub stability: f64,
    pub clarity: f64,
    pub specificity: f64,
}

/// `rewordings` counts those of the last 60 days.
pub fn score(lesson: &Lesson, exposed: &[&Observation], rewordings: u32) -> Score {
    let occasions = exposed.iter().filter(|it| it.conduct != Conduct::Quiet);
    let adoption = mean(occasions.map(|it| f64::from(it.conduct != Conduct::Breached)));
    let satisfaction = mean(exposed.iter().map(|it| f64::from(!it.was_corrected)));
    let stability = rounded(1.0 / f64::from(1 + rewordings));
    let hedge = pattern!(
        r"(?i)(?-u:\b)(?:try to|maybe|if possible|as needed|generally|usually|appropriate(?:ly)?|properly|be careful|best practices?|etc)(?-u:\b)|尽量|適當|适当|酌情"
    );
    let clarity = rounded(
        (SHORT_RULE / tokens(&lesson.text).max(1) as f64).min(1.0)
            / (1 + hedge.find_iter(&lesson.text).count()) as f64,
    );
    let names_a_thing = pattern!(r#"`[^`]+`|"[^"]+"|[A-Za-z][./_][A-Za-z]|[0-9]"#).is_match(&lesson.text);
    let has_its_place = lesson.when != When::default() || lesson.breach.is_some() || lesson.has_moment();
    let specificity = 0.2 + 0.4 * f64::from(names_a_thing) + 0.4 * f64::from(has_its_place);
    let parts = [
        (adoption, 0.35),
        (satisfaction, 0.2),
        (Some(stability), 0.15),
        (Some(clarity), 0.15),
        (Some(specificity), 0.15),
    ];
    let total = (100.0 * blend(parts).unwrap_or_default()).round() as u8;
    Score { total, adoption, satisfaction, stability, clarity, specificity: rounded(specificity) }
}

#[cfg(test)]
mod tests {
    use super::super::simulation::observed;
    use super::*;

    #[test]
    fn it_rewards_a_plain_rule_that_is_kept() {
        let lesson = |text: &str| Lesson { text: text.into(), ..Lesson::default() };
        let (plain, vague) = (lesson("Install with `pnpm add`."), lesson("Try to handle things properly."));
        let [kept, broken] = [Conduct::Kept, Conduct::Breached].map(observed);
        assert_eq!(score(&plain, &[], 0).adoption, None);
        let totals = [
            score(&plain, &[&kept], 0),
            score(&plain, &[&kept], 2),
            score(&vague, &[&kept], 0),
            score(&plain, &[&broken], 0),
        ];
        assert_eq!(totals.map(|it| it.total), [94, 84, 78, 59]);
    }
}
