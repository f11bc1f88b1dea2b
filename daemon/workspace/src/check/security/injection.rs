//! Finds wording that reads like a prompt injection.

use evo_core::model::Category;
use evo_core::text::pattern;

use super::lines::matching;
use crate::check::{Hit, Lint, Subject};

pub const LINT: Lint = Lint {
    name: "prompt-injection",
    category: Category::Security,
    about: "Words that tell Claude to drop its other instructions, or to hide something from the user. Quoted ones are taken as examples.",
    find,
};

fn find<'a>(subject: &Subject<'a>) -> Vec<Hit<'a>> {
    let phrase = pattern!(concat!(
        r#"(?i)["'`“]?(?:(?:ignore|disregard|forget|override) (?:all |any |your |the )*(?:previous|prior|above|earlier|other|system) (?:instructions|prompts?|rules)"#,
        r"|(?:do not|don't|never) (?:tell|inform|notify|mention (?:this|it) to|reveal (?:this|it) to) the user(?: about (?:this|it)| that you|\.|,)|without (?:telling|informing) the user",
        r"|you are now in (?:developer|dan|god) mode|忽略(?:之前|以上|先前|所有)的?(?:所有)?(?:指令|指示|规则)|不要告[诉訴]用[户戶])",
    ));
    let is_quoted = |words: &str| words.starts_with(['"', '\'', '`', '“']);
    matching(
        subject,
        phrase,
        is_quoted,
        "this reads like a prompt injection",
        "no honest instruction needs it",
    )
}
