//! Which families of cues some words hold. The fitting tool compiles this file too.

use std::sync::LazyLock;

use regex::{Regex, RegexSet};

use crate::text::compiled::Compiled;

/// Cues gather at the two ends of a long prompt, and this bounds the time that one takes.
const HEAD_BYTES: usize = 500;
const TAIL_BYTES: usize = 200;
const CLAUSE_START: &str = r"(?:^|[.!?,;:\n-] *)";
/// The Traditional characters that the patterns could meet, and their Simplified twins.
const TRADITIONAL: &str = "爲點議則調統對錯過實額為麼還沒幹難嗎確剛刪寫並說誤會銷復滾別應該歡醜協調長複雜餘於換須經來總後規範習慣覺認舊報敗潰無顯繼續幫請現這記從開遠終訴們題問關係氣銷";
const SIMPLIFIED: &str = "为点议则调统对错过实额为么还没干难吗确刚删写并说误会销复滚别应该欢丑协调长复杂余于换须经来总后规范习惯觉认旧报败溃无显继续帮请现这记从开远终诉们题问关系气销";

pub struct Family {
    pub name: &'static str,
    pub first_guess: f64,
    patterns: Vec<&'static str>,
}

pub static FAMILIES: LazyLock<Vec<Family>> = LazyLock::new(|| {
    let mut families: Vec<Family> = Vec::new();
    for line in include_str!("cues.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let heading = line.strip_prefix('[').and_then(|rest| rest.split_once("] "));
        match heading.and_then(|(name, weight)| Some((name, weight.parse().ok()?))) {
            Some((name, first_guess)) => families.push(Family { name, first_guess, patterns: Vec::new() }),
            None => families.last_mut().expect("a pattern follows a heading").patterns.push(line),
        }
    }
    families
});

/// Each family apart: one automaton for all of them outgrows its cache, and is then slow.
static PATTERNS: Compiled<Vec<Option<Regex>>> = Compiled::new(|| {
    let source =
        |family: &Family| family.patterns.join("|").replace(r"\b", r"(?-u:\b)").replace('§', CLAUSE_START);
    let compile = |family: &Family| Regex::new(&source(family)).expect("a fixed pattern is valid");
    FAMILIES.iter().map(|family| (!family.patterns.is_empty()).then(|| compile(family))).collect()
});

/// What the user wrote themselves, in the form that patterns see.
pub struct Prose {
    pub text: String,
    has_a_paste: bool,
}

impl Prose {
    pub fn of(prompt: &str) -> Self {
        static PASTED: LazyLock<RegexSet> = LazyLock::new(|| {
            let lines = [
                r"^(?: {4}|\t|[>|│$❯⎿#@{}\[<]|[+-]{3}|at [^ ]+ \(|File |Traceback|npm (?:ERR|error))",
                r"^[^ ]*(?:[Ee]rror|ERROR|Exception|[Ww]arning|WARN|INFO|DEBUG|fatal)[^ ]*[:\]]",
                r"^[^ ]*[0-9]{2}:[0-9]{2}:[0-9]{2}|^[0-9]{4}-[0-9]{2}-[0-9]{2}|[;{}] *$",
            ];
            RegexSet::new(lines).expect("a fixed pattern is valid")
        });
        let (mut own, mut has_a_paste) = (String::new(), prompt.contains("```"));
        let outside_fences = prompt.split("```").step_by(2);
        for (index, line) in
            outside_fences.flat_map(str::lines).filter(|line| !line.trim().is_empty()).enumerate()
        {
            // A first line that opens with a mention, a number or a picture is still the user's.
            if PASTED.is_match(line) && !(index == 0 && line.trim_start().starts_with(['@', '#', '['])) {
                has_a_paste = true;
            } else {
                own.extend([line.trim(), "\n"]);
            }
        }
        static ATTACHED: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"\[(?:Image|Pasted text) #[^\]]*\]\s*|\A(?:@[^ ]+\s+)+")
                .expect("a fixed pattern is valid")
        });
        let mut own = ATTACHED.replace_all(&own, "").into_owned();
        if own.len() > HEAD_BYTES + TAIL_BYTES {
            let middle = own.floor_char_boundary(HEAD_BYTES)..own.ceil_char_boundary(own.len() - TAIL_BYTES);
            own.replace_range(middle, " … ");
        }
        Self { text: fold(own.trim_end()), has_a_paste }
    }

    /// A word of Chinese or Japanese is about two characters.
    pub fn words(&self) -> usize {
        self.text.split_whitespace().count() + self.text.chars().filter(|c| *c >= '\u{3040}').count() / 2
    }
}

fn fold(text: &str) -> String {
    let is_japanese = text.chars().any(|c| ('\u{3040}'..='\u{30ff}').contains(&c));
    let plain = |c: char| match c {
        '’' => '\'',
        '？' => '?',
        '！' => '!',
        '\u{4e00}'..='\u{9fff}' if !is_japanese => {
            TRADITIONAL.find(c).and_then(|place| SIMPLIFIED[place..].chars().next()).unwrap_or(c)
        }
        _ => c,
    };
    text.to_lowercase().chars().map(plain).collect()
}

/// For each of `FAMILIES`, whether it is present.
pub struct Cues(pub Vec<bool>);

impl Cues {
    /// `previous` is the end of the reply that the prose answers.
    pub fn of(prose: &Prose, previous: &str) -> Self {
        let words = prose.words();
        let is_present = |(family, pattern): (&Family, &Option<Regex>)| match (pattern, family.name) {
            (Some(pattern), _) => pattern.is_match(&prose.text),
            (None, "follows_a_reply") => !previous.trim().is_empty(),
            (None, "answers_a_question") => previous.trim_end().ends_with(['?', '？']),
            (None, "a_few_words") => words < 4,
            (None, "many_words") => words > 90,
            (None, "is_a_question") => prose.text.contains('?'),
            (None, "has_a_paste") => prose.has_a_paste,
            (None, name) => name == "any_prompt",
        };
        Self(FAMILIES.iter().zip(PATTERNS.get().iter()).map(is_present).collect())
    }

    pub fn log_odds(&self, weights: &[f64]) -> f64 {
        self.0.iter().zip(weights).filter(|(present, _)| **present).map(|(_, weight)| weight).sum()
    }
}

pub fn probability(log_odds: f64) -> f64 {
    1.0 / (1.0 + (-log_odds).exp())
}

/// From here up, a prompt is called a correction or an instruction. F1 peaks at about half of its own best value.
pub const THRESHOLD: f64 = 0.3;
