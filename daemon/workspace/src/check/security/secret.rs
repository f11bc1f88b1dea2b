//! Finds tokens, keys and passwords.

use evo_core::model::{Category, Severity};
use evo_core::privacy::formats;
use evo_core::text::pattern;

use crate::check::{Hit, Lint, Subject};
use crate::instructions::document::Document;

pub const LINT: Lint = Lint {
    name: "secret",
    category: Category::Security,
    about: "A token, a private key or a password. These files are committed, and sent to the model.",
    find,
};

fn find<'a>(subject: &Subject<'a>) -> Vec<Hit<'a>> {
    let of_document = |document: &'a Document| {
        let is_real = |secret: &formats::Secret| {
            let value = &document.text[secret.place.clone()];
            let made_up = pattern!(
                r"(?i)example|your|xxx|\.\.\.|test|fake|dummy|sample|changeme|placeholder|secret|password|[<$({*]"
            );
            let is_random = value.len() >= 10
                && value.contains(|c: char| c.is_ascii_digit())
                && value.contains(char::is_alphabetic);
            match secret.what {
                "a private key" => pattern!(r"[A-Za-z0-9+/]{40}").is_match(value),
                "an e-mail address" | "a card number" | "an account id" | "the end of a private key" => false,
                _ => is_random && !made_up.is_match(value),
            }
        };
        let secrets = formats::find(&document.text).into_iter().filter(is_real);
        secrets
            .map(|secret| {
                document
                    .hit(
                        secret.place,
                        format!("this looks like {}", secret.what),
                        "revoke it, and name an environment variable in its place",
                    )
                    .with_severity(Severity::Error)
            })
            .collect::<Vec<_>>()
    };
    subject.documents.iter().flat_map(of_document).collect()
}
