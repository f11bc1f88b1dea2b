//! Whether a passage asks for something or only describes.
//!
//! A list item counts unless something shows it to be a description, so that rules are also found in
//! languages that have no cues here.

use crate::text::blocks::ends_in_colon;
use crate::text::stance::Stance;
use crate::text::terms::{is_cjk, terms};
use crate::text::{pattern, unwrapped};

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Paragraph,
    Item,
    Row,
}

const VERBS: &str = "add apply ask assume avoid bump build call check choose clean clear commit confirm consider \
    create declare define delete describe document edit ensure explain export extract favor favour fix flag follow \
    format generate handle implement import include indent install keep leave let limit lint list load log look make \
    mark match mention merge mock move name open pass pin place prefer provide pull push put read rebase regenerate \
    remember remove rename replace reply report respond return reuse review run save search set show skip sort split \
    start stay stick stop store tag tell test treat try update use validate verify wait wrap write";
/// A longer paragraph with no cue in it is an explanation.
const PLAIN_PARAGRAPH_CHARS: usize = 120;

/// What a passage stands under.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub heading: &'a str,
    /// Deep sections are mostly documentation.
    pub is_deep: bool,
    pub lead_in: &'a str,
}

pub fn asks_something(text: &str, form: Form, setting: Setting) -> bool {
    let plain = unwrapped(&text.replace("**", "").to_lowercase());
    let prose = pattern!(r"`[^`]*`").replace_all(&plain, "`code`");
    let [heading, lead_in] = [setting.heading, setting.lead_in].map(str::to_lowercase);
    if form == Form::Row {
        return has_directive(&prose) || has_directive(&lead_in);
    }
    if word_count(&prose) < 2 || (ends_in_colon(text) && terms(&prose).is_empty()) {
        return false;
    }
    // What a link leads to is told in the words of its title.
    if pattern!(r"\A\W*\[[^\]]*\]\([^)]*\)(?:\W*\z|:| [–—-] )").is_match(&prose) {
        return false;
    }
    let only_forbids = |text: &str| opens_with_prohibition(text) && terms(text).is_empty();
    if has_directive(&prose)
        || has_imperative(&prose)
        || (form == Form::Item && (only_forbids(&lead_in) || only_forbids(&heading)))
    {
        return true;
    }
    let is_long = form == Form::Paragraph && text.chars().count() > PLAIN_PARAGRAPH_CHARS;
    let announces_rules = |text: &str| has_directive(text) || names_rules(text);
    let is_labelled_rule =
        prose.starts_with(char::is_alphabetic) && (announces_rules(&lead_in) || announces_rules(&heading));
    if is_long
        || ends_in_colon(text)
        || word_count(&prose) < 3
        || (is_catalogue_entry(&prose) && !is_labelled_rule)
    {
        return false;
    }
    let is_description =
        setting.is_deep || describes(&heading) || describes(&lead_in) || prose.starts_with("this ");
    announces_rules(&lead_in) || announces_rules(&heading) || !is_description
}

/// "Do NOT:", which turns each item of its list into the opposite.
pub fn is_bare_prohibition(lead_in: &str) -> bool {
    pattern!(r"(?i)\A[^a-z]*(?:you )?(?:(?:do|must|should) not|don['’]?ts?|never|avoid)[^a-z]*\z")
        .is_match(lead_in)
}

pub fn opens_with_prohibition(lead_in: &str) -> bool {
    pattern!(r"(?i)\A[^a-z]*(?:you )?(?:(?:do|must|should) (?:not|never)|don['’]?ts?|never|avoid|forbidden)(?-u:\b)").is_match(lead_in)
}

/// It says to do something, and has no negation.
pub fn is_demand(words: &str) -> bool {
    pattern!(r"(?i)\A[^a-z]*(?:you )?(?:always|must|should|prefer|make sure)(?-u:\b)").is_match(words)
        && Stance::of(words).opposed.is_empty()
}

/// A heading that forbids what stands under it, or says when that holds.
pub fn is_qualifier(heading: &str) -> bool {
    pattern!(concat!(
        r"(?i)\A[^a-z]*(?:when|if|before|after|ask)(?-u:\b)",
        r"|(?-u:\b)(?:never|not|don['’]?ts?|avoid|anti-?patterns?|forbidden|prohibited|banned|disallowed|no-?gos?|off.limits)(?-u:\b)",
        r"|[❌🚫⛔]|不要|禁止|避免|금지",
    ))
    .is_match(heading)
        // "Dos and don'ts" has both.
        && !pattern!(r"(?i)(?-u:\b)(?:do'?s?|always) *(?:and|&|/)").is_match(heading)
}

/// A word of Chinese or Japanese is about two characters.
fn word_count(text: &str) -> usize {
    let spaced = text.split_whitespace().filter(|word| word.contains(char::is_alphanumeric)).count();
    spaced + text.chars().filter(|c| is_cjk(*c)).count() / 2
}

fn has_directive(text: &str) -> bool {
    pattern!(concat!(
        r"(?-u:\b)(?:always|never|must|should(?:n't)?|shall|do not|don['’]t|avoid|prefer|make sure|be sure|needs? to|ha(?:ve|s) to",
        r"|mandatory|forbidden|prohibited|not allowed|please)(?-u:\b)",
        r"|不要|不得|必[须須]|禁止|[务務]必|一律|[应應][该該当當]|[请請]|使用|こと|ください|해야|마세요",
    ))
    .is_match(text)
}

/// A sentence or a clause opens with a bare verb. "Build: vite" and "Test results are…" do not.
fn has_imperative(text: &str) -> bool {
    let has_condition = pattern!(r"\A(?:when|if|before|after|for|in|on|to) ").is_match(text);
    let mut clauses = text.split_inclusive(|c| ".!:;→".contains(c) || (c == ',' && has_condition));
    clauses.any(|clause| {
        let start = clause.trim_start_matches(|c: char| !c.is_alphabetic() && !"`[".contains(c));
        let words: Vec<&str> = start
            .split(' ')
            .skip_while(|word| ["only", "then", "also", "just"].contains(word))
            .take(3)
            .collect();
        let [verb, rest @ ..] = &words[..] else { return false };
        let is_noun = rest.first().is_none_or(|word| word.ends_with(':'))
            || rest.iter().any(|word| ["is", "are"].contains(word));
        !is_noun && VERBS.split_whitespace().any(|known| known == *verb)
    })
}

/// A name, a path or a link, and then what that is.
fn is_catalogue_entry(text: &str) -> bool {
    pattern!(
        r"\A(?:`code`|\[[^\]]*\]\([^)]*\)|[^ ]+(?: [^ ]+){0,2}?)(?: *\([^)]*\))?(?:: | [-–—] |\z)|\A@[^ ]+\z"
    )
    .is_match(text)
        && !text.contains(is_cjk)
}

fn names_rules(heading: &str) -> bool {
    pattern!(r"rule|convention|guideline|standard|style|principle|polic|preference|practice|gotcha|important|规则|規則|规范|規範|约定")
        .is_match(heading)
}

fn describes(heading: &str) -> bool {
    pattern!(concat!(
        r"overview|about|introduction|context|architecture|structure|layout|stack|technolog|component|feature|index|reference",
        r"|example|how .* works?|files|history|status|output|概述|简介|簡介|架构|架構|结构|結構",
    ))
    .is_match(heading)
}
