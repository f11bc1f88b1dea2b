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

/// Whether the two say the opposite beyond doubt. Words alone can tell that only of plain statements.
pub fn are_opposites(a: &str, b: &str) -> bool {
    let rules_out = |ours: &Stance, theirs: &Stance| {
        let only_ours =
            ours.favoured.iter().filter(|it| !theirs.favoured.contains(*it) && !theirs.opposed.contains(*it));
        !ours.opposed.is_empty()
            && &theirs.favoured - &ours.favoured == ours.opposed
            && only_ours.count() <= 1
    };
    let (ours, theirs) = (Stance::of(a), Stance::of(b));
    is_plain(a) && is_plain(b) && (rules_out(&ours, &theirs) || rules_out(&theirs, &ours))
}

/// It has one negation at most, and no condition, comparison or word that turns its sense around.
pub fn is_plain(words: &str) -> bool {
    let negation =
        pattern!(r"(?i)(?-u:\b)(?:not|never|don['’]?t|avoid|instead of|rather than)(?-u:\b)|不|[别別]|禁止");
    let turning = pattern!(concat!(
        r"(?i)(?-u:\b)(?:no|without|unless|until|except|only|before|after|if|when|over|than|prefer .* to|replace|forget|skip|omit|leave out|stop)(?-u:\b)",
        r"|除非|没有|沒有|之前|之后|之後|忘",
    ));
    negation.find_iter(words).count() <= 1 && !turning.is_match(&negation.replace(words, ""))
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

    #[test]
    fn only_plain_statements_are_known_to_be_opposites() {
        for (a, b, expected) in [
            ("Use pnpm, not npm.", "Use npm, not pnpm.", true),
            ("Always use semicolons.", "Never use semicolons.", true),
            ("Install with pnpm, not npm.", "Install with npm.", true),
            ("Use tabs, not spaces.", "Prefer tabs over spaces.", false),
            ("Never commit without running tests.", "Always run tests before a commit.", false),
            ("Don't forget to run the linter.", "Run the linter.", false),
            ("Use no semicolons.", "Never use semicolons.", false),
            ("Use mocks in fast unit test files.", "Never use mocks in slow unit test files.", false),
        ] {
            assert_eq!([are_opposites(a, b), are_opposites(b, a)], [expected; 2], "{a} {b}");
        }
    }
}
