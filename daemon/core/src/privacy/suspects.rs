//! What may be a secret by its look, by its place in a command or a sentence, or by the words near it.

use std::ops::Range;

use regex::bytes::{Regex, RegexBuilder};

use super::formats::is_value;
use super::shape::{self, Shape};
use crate::text::compiled::Compiled;
use crate::text::pattern;

/// How many words away talk of credentials still casts suspicion.
const REACH: usize = 8;

const PASSWORD: &str =
    r"(?:pass(?:word|wd|phrase|wort|code)|\bpwd?|contrase\xC3\xB1a|mot de passe|senha|kennwort)";
/// Quoted, or one word.
const VALUE: &str = r#"(?:'([^'\n]{4,80})'|"([^"\n]{4,80})"|([^\s"'`<>;|&-][^\s"'`<>;|]{3,80}))"#;

/// Places where even a plain word is a secret. The group that takes part is the value.
const POSITIONS: [&str; 12] = [
    // `-u name:x`, and a constant such as `DB_PASS "x"`.
    r#"\b(?:lftp|curl|http|wget|smbclient|rpcclient|etcdctl)\b[^\n|;&]{0,120}? (?:-u|-a|--user|--auth)[ =]["']?[\w.@-]+[,:%]([^\s"']{4,80})"#,
    r#"(?-i:_(?:PASS|PWD|PSK|KEY|TOKEN))(?:\[\])?[ \t=]+"([^"\n]{6,80})""#,
    // PASSWORD 'x', 'password' => 'x', password("x"), password to `x`
    r#"(?:§P|identified by|secret)["']?\)?(?:[ \t,:=>(]|\.(?:fill|type)\(|\b(?:is|to|as|be|was|now|of)\b){1,8}(?:'([^'\n]{4,80})'|"([^"\n]{4,80})"|`([^`\s]{4,80})`)"#,
    r"(?:§P|secret|token|key)>([^<\s]{4,80})</",
    r"(?:\s--?[a-z.-]*(?:pass|pw|pwd|passwd|password|passphrase)|\b(?:require|master)(?:pass|auth)|\s--from-literal[= ][\w.-]+)[ =]§V",
    r"(?m:^[ \t-]*)[\w.-]*(?:§P|\bpass)[ \t]*[:=][ \t]*§V[ \t\r]*(?m:$)",
    r"\b(?:secrets?|variables?|vault|keyvault|parameter|credentials?)\b[^\n|;&]{0,120}? (?:--?(?:body|b|value|secret-string|data)[ =])§V",
    r"\b(?:(?:un)?zip|7za?|(?:un)?rar|sqlcmd|bcp|ldap\w+|ipmitool|mosquitto_\w+|login|security)\b[^\n|;&]{0,120}? -(?-i:[pPw]) ?§V",
    r#"§P (?:for|of|on)(?: [\w.'-]+){1,4} is:? (?:'([^'\n]{4,80})'|"([^"\n]{4,80})")"#,
    r"\b(?:sqlplus|sqlldr|expdp|impdp|rman)\b[^\n|;&/]{0,60}/([^\s@]{4,80})",
    // A user's name, and then their password.
    r"(?:htpasswd -\w*b\w* \S+|add[_-]?user|(?:set|change|reset)[_-]?password) [\w.@-]+ §V",
    r#"\b(?:echo|printf)(?: -n)? §V ?\|[^\n|;&]{0,120}?(?:§P|secret|login|sudo -S)"#,
];

/// "The password for staging is x", and "x as the password". The word may also just go on with the sentence.
const SENTENCES: [&str; 4] = [
    // "with password x", and "the old password, x." where the word ends its clause.
    r"(?:\b(?:with|using|use|try|and|old|new)|,) §P,? ([a-z][\w-]{7,60})(?:[,.](?: |\z)|\z| (?:and|for|on|to|then)\b)",
    r"\b(?:passphrase|mnemonic|(?:seed|recovery) phrase)(?: is|:)? ((?:[a-z]{4,10}[ -]){3,23}[a-z]{4,10})\b",
    r"§P(?: (?:for|of|on|to|f\xC3\xBCr|del?|para)(?: [\w.'-]+){1,4}?)?(?: (?:is|was|to|should be|ist|lautet|es|est)(?: now| just| still)?:?|:| =) \**([a-z][\w-]{5,60})",
    r"\b([a-z][\w-]{5,60}) (?:as|is) (?:the|my|its|their) (?:\w+ )?§P",
];

fn compile(source: &str) -> Regex {
    let source = source.replace("§P", PASSWORD).replace("§V", VALUE);
    RegexBuilder::new(&source)
        .unicode(false)
        .case_insensitive(true)
        .build()
        .expect("a fixed pattern is valid")
}

pub fn find(text: &str) -> Vec<Range<usize>> {
    static BY_POSITION: Compiled<[Regex; 12]> = Compiled::new(|| POSITIONS.map(compile));
    static IN_SENTENCES: Compiled<[Regex; 4]> = Compiled::new(|| SENTENCES.map(compile));
    let mut places = by_look(text);
    places.extend(values(text, &*BY_POSITION.get()).filter(|place| is_literal(&text[place.clone()])));
    places.extend(
        values(text, &*IN_SENTENCES.get()).filter(|place| !goes_on_with_sentence(&text[place.clone()])),
    );
    places
}

fn values<'a>(text: &'a str, patterns: &'a [Regex]) -> impl Iterator<Item = Range<usize>> {
    let found = patterns
        .iter()
        .filter(|it| it.is_match(text.as_bytes()))
        .flat_map(|it| it.captures_iter(text.as_bytes()));
    let values = found.filter_map(|found| found.iter().skip(1).flatten().next());
    values.map(|value| text.floor_char_boundary(value.start())..text.ceil_char_boundary(value.end()))
}

/// As against a variable, a type, a file or a piece of code.
fn is_literal(value: &str) -> bool {
    let is_code = pattern!(
        r"\A[\s,./~)]|[(,;{]|\.[a-z]{2,5}\z|\A[A-Z]+(?:_[A-Z]+)+\z|\A(?i:string|required)\z|\[redacted"
    );
    is_value(value) && !is_code.is_match(value)
}

/// What a password is said to be, as against what it is.
pub(super) fn goes_on_with_sentence(word: &str) -> bool {
    let predicate = pattern!(concat!(
        r"(?i)(?:ed|ing|ly|[ai]ble|less|[ae]nt|ive|ous|ory|ary|al|ic|ct|tion|ure|thing)\z",
        r"|\A(?:always|already|invalid|hidden|written|unknown|strong|weaker|longer|shorter|string|inside|another|either|better|simple|default|because|falsch|there|manager|strength|recovery|hashes|policies|protection)\z",
    ));
    !is_value(word) || (!word.contains('-') && predicate.is_match(word))
}

fn by_look(text: &str) -> Vec<Range<usize>> {
    let words: Vec<_> =
        pattern!(r#"[[!-~]--["'`()\[\]{}<>,;=:|\\]]+|[^\x00-\x7F]+"#).find_iter(text).collect();
    let is_cue = |word: &regex::Match| {
        pattern!(concat!(
            r"(?i-u:passw|passph|pass\b|\bpwd?\b|secret|token|cred(?:s|ential)|auth(?:\b|[a-np-z_]|oriz)|log-?in|sign-?in|key\b|apikey|bearer|licen[sc]e|contrase|senha|kennwort|admin|\broot\b|\buser(?:name)?\b)",
            r"|密码|密碼|口令|密钥|密鑰|令牌|パスワード|비밀번호|пароль",
        ))
        .is_match(word.as_str())
    };
    let mut places = Vec::new();
    for (index, found) in words.iter().enumerate().filter(|(_, it)| it.as_str().is_ascii()) {
        let word = found.as_str().trim_start_matches('*').trim_end_matches("**").trim_end_matches('.');
        // In an address, the next parameter's name follows a value.
        let word = word
            .rsplit_once('&')
            .filter(|_| text[found.end()..].starts_with('='))
            .map_or(word, |(value, _)| value);
        let previous = index.checked_sub(1).map_or("", |it| words[it].as_str());
        let near =
            |reach: usize| words[index.saturating_sub(reach)..words.len().min(index + reach + 1)].iter();
        let has_cue = |reach| !is_cue(found) && near(reach).any(is_cue);
        let is_suspect = match shape::of(word) {
            Shape::Secret => true,
            Shape::Hexadecimal if names_an_id(previous) => false,
            // Of the common hashes only MD5 has this length, and most keys do.
            Shape::Hexadecimal => {
                has_cue(REACH * 3 / 4)
                    || previous == "-k"
                    || (word.len() == 32 && text[..found.start()].ends_with(['=', '\'', '"']))
            }
            Shape::Mixed => has_cue(REACH) || ["-p", "-P", "-w"].contains(&previous),
            Shape::Ordinary => false,
        };
        let start = found.end() - found.as_str().trim_start_matches('*').len();
        places.extend(is_suspect.then_some(start..start + word.len()));
    }
    places
}

fn names_an_id(word: &str) -> bool {
    pattern!(r"(?i-u)(?:commits?|sha[0-9]*|hash|digest|session|checkout|show|revert|cherry-pick|(?:\b|_)id)\z|(?-i:Id)\z").is_match(word)
}
