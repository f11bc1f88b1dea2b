//! What a word looks like, whatever stands around it.

use crate::text::pattern;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    /// Generated, or composed as only passwords are.
    Secret,
    /// Long hexadecimal, or a UUID. It is a key as often as it is a hash or an id.
    Hexadecimal,
    /// Letters with digits or signs, as in a password and in many a name.
    Mixed,
    Ordinary,
}

const SIGNS: &str = "!@#$%^&*+?~";

pub fn of(word: &str) -> Shape {
    let is_plain = word.bytes().all(|byte| byte.is_ascii_lowercase() || b"-_./".contains(&byte));
    if word.len() < 6 || (is_plain && word.len() < 20) || is_id(word) {
        return Shape::Ordinary;
    }
    let hexadecimal =
        pattern!(r"\A(?:0x)?(?:[0-9a-fA-F]{16,}|[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12})\z");
    let has_vendor_prefix = pattern!(r"\A[A-Za-z][A-Za-z0-9_-]{0,15}[_-][0-9a-f]{32,}\z");
    match () {
        _ if hexadecimal.is_match(word) => Shape::Hexadecimal,
        _ if has_vendor_prefix.is_match(word) => Shape::Secret,
        _ if is_random(word)
            || word
                .split(['/', '.'])
                .chain(word.rsplit(['-', '_']).take(1))
                .any(|part| part.len() >= 20 && is_random(part)) =>
        {
            Shape::Secret
        }
        _ if is_name(word) => Shape::Ordinary,
        _ if is_composed_password(word) => Shape::Secret,
        _ if word.contains(|c: char| c.is_ascii_digit())
            || word.trim_matches(['?', '!', '*']).contains(is_sign) =>
        {
            Shape::Mixed
        }
        _ => Shape::Ordinary,
    }
}

fn is_sign(c: char) -> bool {
    SIGNS.contains(c)
}

/// Random, but by its prefix the name of something.
fn is_id(word: &str) -> bool {
    pattern!(r"\A(?:(?:(?:srv)?toolu|msg|req|call|session|cus|price|prod|evt)_|[A-Z]{1,5}_[kl][wA]|sha[0-9]+-|baf[a-z]|Qm|k51|01[0-9A-Z]{24}\z)").is_match(word)
}

/// Few of its letters stand in runs that could be words.
fn is_random(word: &str) -> bool {
    let count = |is_counted: fn(&u8) -> bool| word.bytes().filter(is_counted).count();
    let (upper, lower, digits) =
        (count(u8::is_ascii_uppercase), count(u8::is_ascii_lowercase), count(u8::is_ascii_digit));
    let letters = upper + lower;
    if letters + digits < 12 || letters < 7 {
        return false;
    }
    let run = pattern!(r"[A-Z]?[a-z]+|[A-Z]+|[0-9]+");
    let runs = || run.find_iter(word).map(|it| it.as_str());
    if upper == 0 || lower == 0 {
        let is_one_piece = word.len() >= 16 && letters + digits == word.len();
        return is_one_piece
            && digits >= 2
            && runs().count() >= 5
            && !word.bytes().all(|it| it.is_ascii_hexdigit());
    }
    let could_be_word = |run: &&str| {
        let is_spoken = run.contains(['a', 'e', 'i', 'o', 'u', 'y', 'A', 'E', 'I', 'O', 'U']);
        run.len() >= 3
            && is_spoken
            && !pattern!(r"[^aeiouyAEIOUY]{5}|q[^ul]|[jvxz][^aeiouyptcsz]|[^aeiounbd]j").is_match(run)
    };
    let in_words: usize = runs().filter(could_be_word).map(str::len).sum();
    let separators = count(|byte| b"-_./".contains(byte));
    let changes = runs().count().saturating_sub(separators + 1);
    2 * in_words <= letters && 4 * changes >= letters + digits && 6 * separators <= word.len()
}

/// A path, a version, a reference, a flag, a variable, a short hash or a term of the trade.
fn is_name(word: &str) -> bool {
    let name = pattern!(concat!(
        r"(?-u)/|\A[-$@#.%~&+^]|\A[0-9a-f]{7,40}[~^][0-9]*\z|\A[0-9]+[%+*-]|\.[A-Za-z0-9]|\A[a-z][\w-]*[#@]v?[0-9]+\z|\A[0-9a-f]+\z|\A[A-Z0-9_-]+\z|\A[0-9_-]+[A-Za-z]{0,7}\z|\A[\w]+(?:[-_]\w+){2,}\z",
        r"|\A[A-Za-z]+-[0-9]+\z|[vV][0-9]{1,2}(?:[A-Z_-]|\z)",
        r"|(?i:sha-?[0-9]|md5|base[0-9]{2}|utf-?[0-9]|u?int[0-9]|float[0-9]|aes-?[0-9]|rsa-?[0-9]|25519|secp|[hre]s256|pbkdf2|argon2|pkcs|x509",
        r"|oauth|auth0|web3|e2e|i18n|a11y|k8s|ipv[46]|http[s0-9]|[24]fa|p2p|ec2|s3|arm64|amd64|x86|iso8601|python3|sqlite3|node[0-9]|issue|phase)",
    ));
    name.is_match(word) || word.bytes().filter(u8::is_ascii_alphabetic).count() < 3
}

/// A word with digits and a sign, or with a year.
fn is_composed_password(word: &str) -> bool {
    let has_all_kinds = word.contains(|c: char| c.is_ascii_digit())
        && word.trim_end_matches('?').trim_matches('*').contains(is_sign)
        && pattern!(r"[A-Za-z][a-z]{2}").is_match(word);
    word.len() >= 8 && (has_all_kinds || pattern!(r"\A[A-Za-z][a-z]{3,}[0-9]{4}[*_-]?\z").is_match(word))
}
