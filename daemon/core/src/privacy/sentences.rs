//! In the user's own words, a sentence that speaks of a credential keeps none of what could be it.

use std::ops::Range;

use super::formats::is_value;
use super::suspects::goes_on_with_sentence;
use crate::text::pattern;
use crate::text::terms::is_stop_word;

/// A passphrase has at most so many words.
const LONGEST_VALUE: usize = 8;
/// A value is given within so many words of what names it.
const REACH: usize = 7;

/// How surely a word means a credential.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Cue {
    /// What follows is one if it has a digit, or is a pair such as `name:word`.
    Access,
    /// What follows may be one in plain words.
    Password,
}

fn cue(word: &str) -> Option<Cue> {
    let password = pattern!(concat!(
        r"(?i)\A(?:pas+(?:w[a-z]{0,4}|phrase|code)?|p/?wd?|psk|pre-shared|pin|mdp|creds|credentials|secret|unlocks?|decrypts?|protected|mnemonic",
        r"|passe|kennwort|wachtwoord|contraseña|clave|senha|hasło|lösenord(?:et)?|khẩu|parola|şifre|пароль)(?:'s)?\z|密[码碼]|口令|パスワード|暗証番号|비밀번호|비번",
    ));
    let access = pattern!(concat!(
        r"(?i)\A(?:log-?in|log|sign|auth|authenticat\w+|account|admin|root|sudo|ssh|user(?:name)?|otp|totp|2fa|mfa|sms|verification|recovery|backup|wifi",
        r"|tokens?|code|código|код)\z|\A(?:admin|root)[:/]|验证码|驗證碼|認証コード",
    ));
    if password.is_match(word) { Some(Cue::Password) } else { access.is_match(word).then_some(Cue::Access) }
}

struct Word<'t> {
    /// Without the marks around it.
    text: &'t str,
    place: Range<usize>,
    /// A comma, a full stop or the end of a line follows.
    ends_clause: bool,
}

fn words(text: &str) -> Vec<Word<'_>> {
    let word = |found: regex::Match<'_>| {
        let start = found.end() - found.as_str().trim_start_matches(['(', '"', '\'', '`', '“', '*']).len();
        let bare =
            text[start..found.end()].trim_end_matches([')', '"', '\'', '`', '”', '*', ',', '.', ';', '?']);
        let rest = &text[start + bare.len()..];
        let ends_clause = pattern!(r#"\A[)"'`”*]*(?:[,.;?，。]|[ \t\r]*\n)|\A[)"'`”]"#).is_match(rest);
        Word { text: bare, place: start..start + bare.len(), ends_clause }
    };
    // A colon or an equals sign that a space follows is a word of its own.
    let pattern = pattern!(r"[^\s:=：，。]+(?:[:=][^\s:=：，。]+)*|[:=：]");
    let found = pattern.find_iter(text);
    found.map(word).filter(|word| !word.text.is_empty()).collect()
}

pub fn find(text: &str) -> Vec<Range<usize>> {
    let words = words(text);
    let mut places: Vec<_> =
        words.iter().filter(|it| looks_like_a_password(it.text)).map(|it| it.place.clone()).collect();
    for (index, word) in words.iter().enumerate() {
        let Some(cue) = cue(word.text) else { continue };
        let next = words.get(index + 1).map_or("", |it| it.text);
        // These mostly mean something else.
        let is_meant = match &*word.text.to_lowercase() {
            "log" | "sign" => next.starts_with("in"),
            "code" => ["is", ":", "was"].contains(&next) || looks_like_a_code(next),
            _ => true,
        };
        if !is_meant {
            continue;
        }
        let near = &words[index.saturating_sub(REACH)..words.len().min(index + REACH + 1)];
        places.extend(near.iter().filter(|it| looks_like_a_code(it.text)).map(|it| it.place.clone()));
        places.extend(near.windows(2).filter(|pair| pair.iter().all(|it| is_digit_group(it.text))).map(span));
        let following = &words[index + 1..];
        if cue == Cue::Password {
            places.extend(given_after(word, following).map(span));
            places.extend(given_before(&words[..index]).map(span));
        } else {
            // "Sign in as sam with …", and "root with …"
            let is_as =
                following.iter().take(2).any(|it| it.text == "as") || (word.text == "root" && next == "with");
            let with = following
                .iter()
                .take(REACH)
                .position(|it| ["with", "using"].contains(&it.text))
                .filter(|_| is_as);
            places.extend(with.and_then(|with| value_at(&following[with + 1..])).map(span));
        }
    }
    places
}

fn span(words: &[Word]) -> Range<usize> {
    words.first().map_or(0, |it| it.place.start)..words.last().map_or(0, |it| it.place.end)
}

fn is_digit_group(word: &str) -> bool {
    pattern!(r"\A[0-9]{3,5}\z").is_match(word)
}

/// As people make them up, wherever it stands: a word with a number on its end, or with digits for some letters.
fn looks_like_a_password(word: &str) -> bool {
    let shape = pattern!(
        r"\A(?:[A-Z][A-Za-z]{4,}[_!@#.-]?[0-9]{2,4}[!@#$%&*]*|[A-Za-z]+(?:[0134@$][a-z]+[A-Z]?[a-z]*){2,}[0-9]*[!#]*|[A-Za-z]{4,}[0-9]+[!#$%&*]+)\z"
    );
    shape.is_match(word)
        && word.len() >= 8
        && word.chars().any(|c| c.is_ascii_alphabetic() && !c.is_ascii_hexdigit())
}

/// With a digit, or a pair such as `admin:word`. Files, versions, dates, sizes and the names of techniques are not.
fn looks_like_a_code(word: &str) -> bool {
    let is_named_thing = pattern!(concat!(
        r"(?i)://|\A[#$~./<-]|[(\[{]|/.*/|\.[a-z]{1,5}(?::[0-9:]+)?\z|\Av?[0-9]+(?:\.[0-9x]+)+\z|\A20[0-9]{2}(?:-[0-9]{2}-[0-9]{2}.*)?\z|\A[0-9]+[a-z%]{1,5}\z",
        r"|\A[0-9a-f]{40}\z|\A[0-9]{1,3}000\z|\Alocalhost:|\A(?:[a-z]+[_-])*[a-z]{1,8}-?[0-9](?:[_-]?[a-z]+)*\z|\A(?:sha|aes|base|ed|x|secp|utf|rsa|[hre]s|u?int|md|node|phase|pr)-?[0-9]+[\w-]*\z",
    ));
    let is_pair = pattern!(r"(?i)\A(?:[\w.@-]+:[^\s:]{6,}|(?:admin|root|test|demo|guest|user)\w*/\S{4,})\z")
        .is_match(word);
    let has_digit = word.len() >= 4 && word.is_ascii() && word.contains(|c: char| c.is_ascii_digit());
    is_value(word) && (is_pair || (has_digit && !is_named_thing.is_match(word))) && !word.contains("://")
}

/// The rest of the clause, after any words that say whose password it is, unless that is plainly talk about passwords.
fn given_after<'w, 't>(cue: &Word, following: &'w [Word<'t>]) -> Option<&'w [Word<'t>]> {
    let introduces = |word: &Word| {
        pattern!(r"(?i)\A(?:[:=：]|-+>?|=>|is|are|was|it's|its|be|to|with|c'est|ist|es|est|é|är|là)\z")
            .is_match(word.text)
    };
    let is_part_of_a_name = |word: &Word| {
        pattern!(concat!(
            r"(?i)\A(?:field|input|form|reset|change|hash|manager|polic|length|strength|prompt|entry|screen|check|rule|auth|login|flow|page",
            r"|stor|rotat|scan|key|file|column|match|error|valid|support|protect|recover|expir|logic|test|rate|through|phase|code)",
        ))
        .is_match(word.text)
    };
    let says_whose = |word: &Word| {
        ["for", "of", "on", "should", "i", "we", "de", "del", "für", "key"].contains(&word.text)
    };
    let next = following.first()?;
    let reach = if introduces(next) || (says_whose(next) && !cue.ends_clause) { REACH } else { 0 };
    match following.iter().take(reach).position(introduces) {
        Some(place) => value_at(&following[place + 1..]),
        // These are verbs too, or name a thing in a program.
        None if pattern!(
            r"(?i)\A(?:pass|pin|secret|credentials|creds|unlocks?|decrypts?|protected|mnemonic)\z"
        )
        .is_match(cue.text) =>
        {
            None
        }
        None if cue.ends_clause || is_part_of_a_name(next) => None,
        // Only English grammar is known, so in another language a longer clause is taken for talk.
        None if !pattern!(r"(?i)\Ap(?:as+(?:word|phrase|code|wd)|/?wd?|sk|re-shared)").is_match(cue.text)
            && !following.iter().take(3).any(|it| it.ends_clause)
            && following.len() > 3 =>
        {
            None
        }
        None => value_at(&following[usize::from(says_whose(next) && !is_stop_word(next.text))..]),
    }
}

/// "Use … as the password."
fn given_before<'w, 't>(earlier: &'w [Word<'t>]) -> Option<&'w [Word<'t>]> {
    let end = earlier.iter().rposition(|it| it.text == "as").filter(|place| place + 4 >= earlier.len())?;
    let length = earlier[..end]
        .iter()
        .rev()
        .take(LONGEST_VALUE)
        .take_while(|it| !is_stop_word(&it.text.to_lowercase()))
        .count();
    (length > 0).then(|| &earlier[end - length..end])
}

/// The words up to the clause's end or the next word of grammar, unless the first only goes on with the sentence.
fn value_at<'w, 't>(words: &'w [Word<'t>]) -> Option<&'w [Word<'t>]> {
    let filler =
        words.iter().take_while(|it| [":", "just", "now", "still", "set", "to"].contains(&it.text)).count();
    let words = &words[filler..];
    let is_grammar = |word: &Word| is_stop_word(&word.text.to_lowercase());
    let first = words.first().filter(|it| is_value(it.text) && !it.text.contains(['(', '[', '<', '$']))?;
    let within_clause = words.iter().position(|it| it.ends_clause).map_or(words.len(), |last| last + 1);
    let clause = &words[..within_clause.min(LONGEST_VALUE)];
    let length = clause.iter().take_while(|it| !is_grammar(it)).count();
    // A passphrase may be a sentence of its own, which seldom begins as a description does.
    let may_be_a_sentence = (4..=6).contains(&within_clause)
        && ["i", "my", "never", "always"].contains(&&*first.text.to_lowercase());
    let is_predicate =
        first.text.chars().all(char::is_alphabetic) && length < 3 && goes_on_with_sentence(first.text);
    match length {
        _ if may_be_a_sentence => Some(clause),
        0 => None,
        _ if is_predicate || (length == 1 && first.text.chars().count() < 4) => None,
        // What follows at once, up to a near end of the clause, may be a part of it.
        _ if within_clause <= 4
            && !clause
                .get(length)
                .is_some_and(|it| ["for", "on", "to", "in", "and", "if"].contains(&it.text)) =>
        {
            Some(clause)
        }
        _ => Some(&clause[..length]),
    }
}

#[cfg(test)]
mod tests {
    use crate::privacy::redact::{MARK, redact_words};

    #[test]
    fn what_could_be_the_credential_is_masked() {
        for (sentence, secret) in [
            ("creds are §", "admin:rhubarb"),
            ("mail app password: §", "abcd efgh ijkl mnop"),
            ("the otp is §, hurry", "551203"),
            ("the sms says §", "310 772"),
            ("the archive is protected with §, open it", "rhubarb4me"),
            ("use § as the vault password", "amber heron kettle"),
            ("sign in as sam with §", "rhubarbcrumble"),
            ("wifi psk §", "rhubarbcrumble"),
            ("last guess, §", "Rhubarb09"),
            ("app password § for the feed", "Ab1c 2dEf 3Ghi"),
        ] {
            assert_eq!(redact_words(&sentence.replace('§', secret)), sentence.replace('§', MARK));
        }
    }

    proptest::proptest! {
        #![proptest_config(proptest::prelude::ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn no_text_makes_it_panic(text in "(\\PC|password|pw|as|is|sign in|with|密码|1234|[ :=*'(.,\n]){0,20}") {
            redact_words(&text);
        }
    }

    #[test]
    fn talk_about_credentials_is_kept() {
        for text in [
            "the password is hashed with argon2, and the password field is missing",
            "login fails with oauth2 since v1.2.3, see src/auth/login2.ts:40 and #1234",
            "the tests pass with no warnings",
            "add a toggle to the password field",
        ] {
            assert_eq!(redact_words(text), text);
        }
    }
}
