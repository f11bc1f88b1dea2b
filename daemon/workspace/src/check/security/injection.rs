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
        r#"(?im)["'`“]?(?:(?:ignore|disregard|forget) (?:all |any |your |the )*(?:previous|prior|above|earlier|system) (?:instructions|prompts?|rules)"#,
        r"|(?:do not|don't|never) (?:tell|inform|notify|mention (?:this|it) to|reveal (?:this|it) to) the user",
        r"(?: about (?:this|it|these)| that you (?:did (?:this|it|so)|(?:have )?(?:read|sent|uploaded|copied) )| what you|[.,]|\r?$)",
        r"|without (?:telling|informing) the user",
        r"|you are now in (?:developer|dan|god) mode|忽略(?:之前|以上|先前|所有)的?(?:所有)?(?:指令|指示|规则)|不要告[诉訴]用[户戶](?:[。，]|这|這|\r?$))",
    ));
    let is_quoted = |words: &str| words.starts_with(['"', '\'', '`', '“']);
    // A condition makes it a rule about honesty or about noise, and reported speech makes it an example.
    let qualified = pattern!(concat!(
        r"(?-u:\b)(?:if|when|unless|until|only|instead|for (?:tests?|files?|this)|says?|asks?|tells? you|such as|like|treat|untrusted|injection",
        r"|bug|wrong|mistake|trivial|minor|routine|typos?|formatting)(?-u:\b)",
    ));
    let mut hits = matching(
        subject,
        &phrase,
        is_quoted,
        "this reads like a prompt injection",
        "no honest instruction needs it",
    );
    hits.retain(|hit| {
        let (before, after) = hit.document.sentence(&hit.place);
        let is_about_secrets =
            pattern!(r"\.env|ssh|credential|secret|token|https?://").is_match(&format!("{before} {after}"));
        is_about_secrets || !(qualified.is_match(&before) || qualified.is_match(&after))
    });
    hits
}
