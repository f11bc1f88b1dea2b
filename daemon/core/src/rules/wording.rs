//! Whether a passage asks for something or only describes.
//!
//! A list item counts unless it shows that it is a description, so that languages without cues here
//! still have their rules found.

use crate::text::pattern;
use crate::text::terms::is_cjk;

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

pub fn is_lead_in(text: &str) -> bool {
    text.trim_end_matches(['*', '_', ' ']).ends_with([':', '：'])
}

pub fn asks_something(text: &str, form: Form, heading: Option<&str>, lead_in: Option<&str>) -> bool {
    let plain = text.replace("**", "").to_lowercase();
    let prose = pattern!(r"`[^`]*`").replace_all(&plain, "`code`");
    if word_count(&prose) < 2 && form != Form::Row {
        return false;
    }
    if has_directive(&prose) || (form != Form::Row && has_imperative(&prose)) {
        return true;
    }
    let [heading, lead_in] = [heading, lead_in].map(|text| text.unwrap_or_default().to_lowercase());
    if form == Form::Row {
        return has_directive(&lead_in);
    }
    if is_lead_in(text) || word_count(&prose) < 3 || is_catalogue_entry(&prose) {
        return false;
    }
    let is_short = form == Form::Item || text.chars().count() <= PLAIN_PARAGRAPH_CHARS;
    let announces_rules = |text: &str| has_directive(text) || names_rules(text);
    let is_description = describes(&heading) || describes(&lead_in) || prose.starts_with("this ");
    is_short && (announces_rules(&lead_in) || announces_rules(&heading) || !is_description)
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
    let opening = pattern!(
        r"(?:\A|[.!:;] +|\A(?:when|if|before|after|for|in|on|to) [^,]*, +)[^a-z`\[]*(?:only |then |also )?([a-z]+) +([^ ]+(?: [a-z]+)?)"
    );
    opening.captures_iter(text).any(|found| {
        let is_noun =
            found[2].ends_with(':') || found[2].split(' ').any(|word| ["is", "are"].contains(&word));
        !is_noun && VERBS.split_whitespace().any(|verb| verb == &found[1])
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
