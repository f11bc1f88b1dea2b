//! How likely some words are to hold a correction or a standing instruction.
//!
//! A logistic model over families of cues, with plain wordings settled by rule. `docs/accuracy.md`
//! has the method and the figures.

mod cues;
mod plain;
mod user_bias;

use std::sync::LazyLock;

use serde::Serialize;

use crate::routing::is_assent;
use cues::{Cues, FAMILIES, Prose, THRESHOLD, probability};
use plain::Plain;

pub use user_bias::UserBias;

/// Below this a prompt is not even worth the brief's spare room.
const CANDIDATE: f64 = 0.04;

static WEIGHTS: LazyLock<Vec<f64>> = LazyLock::new(|| {
    let fitted = |name| {
        include_str!("weights.txt")
            .lines()
            .find_map(|line| line.strip_prefix(name)?.strip_prefix(' ')?.parse().ok())
    };
    FAMILIES.iter().map(|family| fitted(family.name).unwrap_or(family.first_guess)).collect()
});

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Correction,
    Instruction,
    FailureReport,
    Praise,
    None,
}

/// What came just before the words.
#[derive(Clone, Copy, Debug, Default)]
pub struct Situation<'a> {
    /// The end of Claude's last reply.
    pub previous: &'a str,
    /// The words were typed while turning a call down.
    pub rejected: bool,
    /// They were typed while approving one.
    pub approved: bool,
    /// The user had just stopped Claude.
    pub interrupted: bool,
    /// The user had changed what Claude wrote.
    pub rewritten: bool,
    pub claude_edited: bool,
    /// Claude's last command failed.
    pub failed: bool,
}

impl Situation<'_> {
    /// Set by judgement: the labelled prompts come without these facts.
    fn log_odds(&self) -> f64 {
        let pulls = [
            (self.rejected, 2.5),
            (self.approved, 1.2),
            (self.interrupted, 1.2),
            (self.rewritten, 0.7),
            (self.claude_edited, 0.2),
            (self.failed, 0.2),
        ];
        pulls.into_iter().filter(|(holds, _)| *holds).map(|(_, pull)| pull).sum()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Judgement {
    pub kind: Kind,
    pub score: f64,
    /// The user asked in so many words for this to be kept.
    #[serde(skip)]
    pub requested: bool,
    /// Of those, "remember:" and "log this".
    #[serde(skip)]
    pub is_note: bool,
}

impl Judgement {
    pub fn is_low_ranked(&self) -> bool {
        self.score >= CANDIDATE
    }
}

/// Whether the words are plainly meant beyond this task: "remember", "always", "never", "no, use pnpm".
pub fn is_explicit_rule(words: &str) -> bool {
    let words = Prose::of(plain::without_courtesies(words)).text;
    match plain::read(&words) {
        Some(Plain::Request | Plain::Rule) => true,
        Some(Plain::Correction) => plain::corrects_a_habit(&words),
        Some(Plain::Harmless) | None => false,
    }
}

pub fn judge(words: &str, situation: &Situation, user_bias: &UserBias) -> Judgement {
    let prose = Prose::of(plain::without_courtesies(words));
    let cues = Cues::of(&prose, situation.previous);
    let has =
        |name: &str| FAMILIES.iter().zip(&cues.0).any(|(family, present)| *present && family.name == name);
    let likelihood =
        probability(cues.log_odds(&WEIGHTS) + situation.log_odds() + user_bias.log_odds(&cues, &prose));
    let plain = if prose.text.is_empty() || is_assent(&prose.text) {
        Some(Plain::Harmless)
    } else {
        plain::read(&prose.text)
    };
    let score = match plain {
        Some(Plain::Request) => 0.9 + 0.1 * likelihood,
        Some(Plain::Rule | Plain::Correction) => 0.7 + 0.3 * likelihood,
        Some(Plain::Harmless) => CANDIDATE * likelihood,
        None => likelihood,
    };
    let kind = match plain {
        Some(Plain::Request | Plain::Rule) => Kind::Instruction,
        Some(Plain::Correction) => Kind::Correction,
        _ if score >= THRESHOLD && has("standing") && !has("opens_with_no") => Kind::Instruction,
        _ if score >= THRESHOLD => Kind::Correction,
        _ if has("broken") || (has("has_a_paste") && words.to_lowercase().contains("error")) => {
            Kind::FailureReport
        }
        _ if has("pleased") && !has("but") && !has("is_a_question") => Kind::Praise,
        _ => Kind::None,
    };
    let requested = plain == Some(Plain::Request);
    Judgement { kind, score, requested, is_note: requested && plain::asks_for_a_note(&prose.text) }
}

#[cfg(test)]
mod tests {
    use super::*;

    const AFTER_A_REPLY: Situation = Situation {
        previous: "Done.",
        rejected: false,
        approved: false,
        interrupted: false,
        rewritten: false,
        claude_edited: false,
        failed: false,
    };

    fn judged(words: &str) -> Judgement {
        judge(words, &AFTER_A_REPLY, &UserBias::default())
    }

    #[test]
    fn the_weights_were_fitted_for_these_families() {
        let fitted = include_str!("weights.txt").lines().filter_map(|line| line.split(' ').next());
        assert!(fitted.eq(FAMILIES.iter().map(|family| family.name)), "run the example fit-ranker");
    }

    #[test]
    fn each_kind_is_told_apart() {
        for (words, kind) in [
            ("why did you add a second config file?", Kind::Correction),
            ("ok, but shouldn't we keep the old name?", Kind::Correction),
            ("我的意思是只改標題，不要動內文", Kind::Correction),
            ("從現在開始都用 uv", Kind::Instruction),
            ("the build fails on main", Kind::FailureReport),
            ("great work, the layout is much better", Kind::Praise),
            ("Stop the dev server", Kind::None),
            ("是不是要重启？", Kind::None),
            ("これは何ですか？", Kind::None),
            ("look:\n```\nno, use pnpm. I told you, from now on\n```", Kind::None),
            ("from the review\n> no, don't use that, it is wrong", Kind::None),
        ] {
            assert_eq!(judged(words).kind, kind, "{words}");
        }
    }

    #[test]
    fn what_just_happened_raises_the_score() {
        let words = "the staging database";
        assert_eq!(judged(words).kind, Kind::None);
        assert!(
            judge(words, &Situation { interrupted: true, ..AFTER_A_REPLY }, &UserBias::default()).score
                > judged(words).score
        );
        assert_eq!(
            judge(words, &Situation { rejected: true, ..AFTER_A_REPLY }, &UserBias::default()).kind,
            Kind::Correction
        );
    }

    #[test]
    fn earlier_verdicts_move_the_score_but_never_lose_a_plain_case() {
        let after = |accepted, words| {
            let verdicts = vec![("no, use a darker header".to_owned(), accepted); 20];
            judge(words, &AFTER_A_REPLY, &UserBias::learn(&verdicts))
        };
        let words = "the header should be darker";
        assert!(
            after(false, words).score < judged(words).score && judged(words).score < after(true, words).score
        );
        assert_eq!(after(false, "no, use a darker header").kind, Kind::Correction);
    }
}
