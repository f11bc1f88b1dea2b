//! What some words are for and against, so that "pnpm, not npm" is no repeat of "npm, not pnpm".

use super::pattern;
use super::terms::{Terms, terms};

#[derive(Default)]
pub struct Stance {
    pub favoured: Terms,
    pub opposed: Terms,
}

impl Stance {
    pub fn of(words: &str) -> Self {
        let negated = pattern!(concat!(
            r"(?:(?-u:\b)(?:not|never|don'?t|avoid|stop|instead of|rather than|no more|without)(?-u:\b)|不要|不用|不是|[别別]再?|禁止)",
            r"(.*?)(?:[,;，。；!\n]|\. |(?-u:\b)(?:but|because)(?-u:\b)|而是|\z)",
        ));
        let lower = words.to_lowercase().replace('’', "'");
        let favoured = terms(&negated.replace_all(&lower, " "));
        let opposed: Terms = negated.captures_iter(&lower).flat_map(|clause| terms(&clause[1])).collect();
        // In "install with pnpm, don't install with npm", installing is neither.
        Self { favoured: &favoured - &opposed, opposed: &opposed - &favoured }
    }

    /// Whether either asks for most of what the other rules out.
    pub fn conflicts_with(&self, other: &Self) -> bool {
        let breaks = |a: &Self, b: &Self| 2 * a.favoured.intersection(&b.opposed).count() > b.opposed.len();
        breaks(self, other) || breaks(other, self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn opposites_conflict_and_paraphrases_do_not() {
        let conflict = |a, b| Stance::of(a).conflicts_with(&Stance::of(b));
        assert!(conflict("pnpm, not npm", "npm, not pnpm"));
        assert!(conflict("always squash commits", "never squash commits"));
        assert!(conflict("用 pnpm，不要用 npm", "别用 pnpm，用 npm"));
        assert!(!conflict("pnpm, not npm", "don't use npm, use pnpm"));
        assert!(!conflict("no, use pnpm", "use pnpm instead of npm"));
        assert!(!conflict("install with pnpm", "don't install with npm"));
    }
}
