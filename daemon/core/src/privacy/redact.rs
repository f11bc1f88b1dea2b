//! Masking secrets in text. Ordinary words, paths, hashes and ids are kept.

use std::borrow::Cow;
use std::ops::Range;

use super::{formats, sentences, suspects};
use crate::text::pattern;

pub const MARK: &str = "[redacted]";

/// For what was typed, run or printed: masks all that is or may well be a secret.
pub fn redact(text: &str) -> String {
    let known = redact_known(text);
    mask(&known, suspects::find(&known))
}

/// For the user's own words, where a sentence may give a secret in any form.
pub fn redact_words(text: &str) -> String {
    let masked = redact(text);
    mask(&masked, sentences::find(&masked))
}

/// For names, and for text of the project's own files, where a wrong guess would do more harm than good.
pub fn redact_known(text: &str) -> String {
    mask(text, formats::find(text).into_iter().map(|secret| secret.place).collect())
}

fn mask(text: &str, mut places: Vec<Range<usize>>) -> String {
    places.sort_by_key(|place| place.start);
    let (mut kept, mut end) = (String::with_capacity(text.len()), 0);
    for place in places {
        if place.start >= end {
            kept.push_str(&text[end..place.start]);
            kept.push_str(MARK);
        }
        end = end.max(place.end);
    }
    kept + &text[end..]
}

/// Hides the value of every `NAME=value`. An option such as `--env-file=.env` is none.
pub fn assignments(text: &str) -> Cow<'_, str> {
    pattern!(r#"((?:\A|\\n|[^\w-])[A-Za-z_][A-Za-z0-9_]*=)(?:"[^"\n]*"|'[^'\n]*'|[^\s"']+)"#)
        .replace_all(text, format!("${{1}}{MARK}"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// `§` stands for the secret.
    const SETTINGS: [&str; 20] = [
        "postgres://app:§@db.internal/shop",
        "redis://:§@cache",
        "curl -H 'Authorization: Bearer §' localhost",
        "curl -H \"authorization: basic §\"",
        "curl -u admin:§ localhost",
        "Cookie: sid=§; theme=dark",
        "deploy --password § --force",
        "deploy --auth-token=§",
        "mysql -u root -p§ shop",
        "sshpass -p § ssh host",
        "export DB_PASSWORD=§ && run",
        "AWS_SECRET_ACCESS_KEY=§",
        "STRIPE_KEY=§",
        "{\"client_secret\": \"§\"}",
        "{\\\"apiKey\\\":\\\"§\\\"}",
        "  password: §\n",
        "X-Api-Key: §",
        "the password is §, keep it",
        "数据库密码是§，别忘了",
        "-----BEGIN OPENSSH PRIVATE KEY-----\n§\n-----END OPENSSH PRIVATE KEY-----",
    ];

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_token_is_removed_whatever_stands_around_it(
            before in "[a-z 中文\n]{0,20}[ 文\"=(]",
            token in "(ghp_|sk-ant-api03-|xoxb-|glpat-|sk_live_|npm_|AIza|hf_)7[A-Za-z0-9]{36}|AKIA[A-Z0-9]{16}",
            after in "[ 文\",)][a-z 中文\n]{0,20}",
        ) {
            prop_assert_eq!(redact(&format!("{before}{token}{after}")), format!("{before}{MARK}{after}"));
        }

        #[test]
        fn a_password_is_removed_in_every_setting(secret in "[A-Z][a-z]{3}[0-9][A-Za-z0-9]{4,20}") {
            for setting in SETTINGS {
                let redacted = redact(&setting.replace('§', &secret));
                prop_assert!(!redacted.contains(&secret), "{}", redacted);
            }
        }

        #[test]
        fn hashes_and_ids_stay_readable(
            id in "[0-9a-f]{40}|[0-9a-f]{64}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|toolu_[0-9a-f]{24}|1[0-9]{12}",
        ) {
            let text = format!("see {id} for it");
            prop_assert_eq!(redact(&text), text);
        }

        #[test]
        fn redacting_twice_changes_nothing_more(text in "(\\PC|token=|--pass |://a:|@|é|\"){0,30}") {
            let once = redact(&text);
            prop_assert_eq!(redact(&once).matches(MARK).count(), once.matches(MARK).count());
        }
    }

    #[test]
    fn personal_data_is_removed() {
        assert_eq!(redact("mail a.b+c@corp.co.uk now"), "mail [redacted] now");
        assert_eq!(redact("card 4111 1111 1111 1111, 378282246310005"), "card [redacted], [redacted]");
        assert_eq!(redact("PGPASSWORD=swordfish psql"), "PGPASSWORD=[redacted] psql");
    }

    #[test]
    fn talk_about_secrets_is_kept() {
        for text in [
            "the token is expired, and the password is required",
            "Unexpected token: identifier",
            "fn login(password: &str, token: Option<Token2>)",
            "max_tokens=4096 and API_KEY=$API_KEY or TOKEN=<your token>",
            "git clone git@github.com:a/b.git && npm i react@18.2.0 logo@2x.png",
            "order 4111111111111112 on branch sk-learn-pipeline-helpers-v",
            "docker login --password-stdin && mkdir -p out",
        ] {
            assert_eq!(redact(text), text);
        }
    }

    #[test]
    fn a_secret_of_no_known_format_is_masked_by_its_place_or_its_look() {
        for (setting, secret) in [
            ("gh secret set KEY --body §", "swordfish"),
            ("psql -c \"ALTER USER app WITH PASSWORD '§'\"", "open sesame"),
            ("CREATE USER a IDENTIFIED BY '§';", "marmalade"),
            ("the password is §", "swordfish"),
            ("the wifi password for guests is §.", "blue-horse-staple"),
            ("log in as sam with §", "Autumn2031!"),
            ("unzip -P § a.zip", "marmalade"),
            ("my key: § thanks", "0123456789abcdef0123456789abcdef01234567"),
            ("connect(host, '§')", "q7RkXw2ZpLm9TbVc"),
            ("<password>§</password>", "marmalade"),
        ] {
            assert_eq!(redact(&setting.replace('§', secret)), setting.replace('§', MARK));
        }
    }

    #[test]
    fn names_near_talk_of_secrets_are_kept() {
        for text in [
            "the key is derived with sha256, secp256k1 and AES-256-GCM as a Uint8Array",
            "auth broke in commit 0123456789abcdef0123456789abcdef01234567, see src/auth/v2/Login3.tsx#L120",
            "the password is hashed, and the password field is missing",
            "go test -run TestParseJSONConfigV2_ReturnsErrOnEOF ./...",
            "login fails since shop#1234 with oauth2 on node20 and react@18",
        ] {
            assert_eq!(redact(text), text);
        }
    }
}
