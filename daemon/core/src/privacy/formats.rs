//! Secrets that are known by their format or by the name beside them. These are sure enough to report.

use std::ops::Range;

use regex::bytes::{Regex, RegexBuilder};

use super::redact::MARK;
use crate::text::compiled::Compiled;
use crate::text::pattern;

/// The first group that took part in a match is the secret; without one, the whole match is.
struct Rule {
    name: &'static str,
    pattern: &'static str,
    is_secret: fn(&str) -> bool,
}

const RULES: [Rule; 14] = [
    Rule {
        name: "a private key",
        pattern: r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z ]*PRIVATE KEY[A-Z ]*-----|\z)",
        is_secret: always,
    },
    Rule {
        name: "the end of a private key",
        pattern: r"(?:[A-Za-z0-9+/=]+\s+)+-----END [A-Z ]*PRIVATE KEY[A-Z ]*-----",
        is_secret: always,
    },
    Rule {
        name: "an access token",
        pattern: concat!(
            r"(?:\b|\\n)((?:sk-|xai-)[\w-]{20,}|[sr]k_(?:live|test)_\w{10,}|whsec_\w{16,}|gh[pousr]_\w{20,}",
            r"|github_pat_\w{20,}|gl(?:pat|rt|dt|ptt)-[\w.-]{16,}|xox[abeprs]-[\w-]{10,}|xapp-\d-[\w-]{10,}",
            r"|(?:AKIA|ASIA)[0-9A-Z]{16}|AIza[\w-]{30,}|ya29\.[\w.-]{20,}|GOCSPX-[\w-]{20,}|pypi-AgE[\w-]{20,}",
            r"|(?:npm|hf|gsk|r8|sbp|shpat|shpss|dop_v1|lin_api|ntn|sntrys|sb_secret)_[A-Za-z0-9]{30,}",
            r"|SG\.[\w-]{16,}\.[\w-]{16,}|hvs\.[\w-]{20,}|dapi[0-9a-f]{32}|SK[0-9a-f]{32}|\d{8,10}:AA[\w-]{30,}",
            r"|AGE-SECRET-KEY-1\w{20,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)",
        ),
        is_secret: is_not_words,
    },
    Rule {
        name: "a webhook address",
        pattern: r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]{16,})",
        is_secret: always,
    },
    Rule { name: "a password in a URL", pattern: r#"://[^\s/:@"']*:([^\s/"']+)@"#, is_secret: is_value },
    Rule {
        name: "an authorization header",
        pattern: concat!(
            r#"(?i)authorization\\?["']?\s*[:=]\s*\\?["']?(?:(?:bearer|basic|token|digest|apikey|bot)\s+([^\s"'\\]+)"#,
            r#"|([^\s"'\\]{16,}))|\bbearer\s+([\w.~+/=-]{20,})|\bcookie:[ \t]*([\w.-]+=[^\r\n"']+)"#,
        ),
        is_secret: is_value,
    },
    Rule {
        name: "a password in a flag",
        pattern: concat!(
            r#"(?i:\B--?(?:[a-z]+-)*(?:password|passwd|passphrase|pass|token|secret|api-?key|(?:secret|access)-key))"#,
            r#"[= ](?:"([^"]+)"|'([^']+)'|([^\s"'-][^\s"']*))"#,
            r#"|\b(?:mysql\w*|mariadb\w*)\b[^\n|;&]* -p(?:"([^"]+)"|'([^']+)'|(\S+))"#,
            r#"|\b(?:sshpass|docker login|mongosh|mongo)\b[^\n|;&]*? -p ?(?:"([^"]+)"|'([^']+)'|(\S+))"#,
            r#"|\bredis-cli\b[^\n|;&]* -a (\S+)|\bcurl\b[^\n|;&]* (?:-u|--user)[ =]?["']?[^\s:]*:([^\s"']+)"#,
        ),
        is_secret: is_value,
    },
    Rule {
        name: "a secret in an assignment",
        pattern: concat!(
            r#"(?i)(?:password|passwd|passphrase|[_.]pass|[_.]pwd|secret|token|credentials?|_auth|_salt|_dsn|[?&](?:sig|signature|key)"#,
            r#"|(?:api|access|secret|private|signing|encryption|license|master|account|auth|app|role)[_.-]?key(?:_base)?)"#,
            r#"\\?["']?(?:[ \t]*(?:=>|:=|[=:])[ \t]*(?:\\?"([^"\n]+)"|'([^'\n]+)')|=([^\s"'&;,=][^\s"'&]*))"#,
        ),
        is_secret: is_value,
    },
    Rule {
        name: "a secret in an assignment",
        pattern: concat!(
            r"(?i:password|passwd|passphrase|secret|token|(?:api|access|secret|private)[ _.-]?key)",
            r#"(?:[ \t]*[:=][ \t]*| is:? )["'`]?([^\s"'`]+)|\b[A-Z][A-Z_]*_KEY=["']?([^\s"']+)"#,
        ),
        is_secret: is_unlike_prose,
    },
    Rule {
        name: "a password",
        pattern: r"(?:密码|密碼|口令|密钥|密鑰)\s*(?:是|为|為|：|:|=)\s*([!-~]{4,})",
        is_secret: is_value,
    },
    Rule {
        name: "a password",
        pattern: r"(?im)^[ \t-]*[\w.-]*(?:password|passwd|passphrase|secret):[ \t]+([^\s(\[{<|]{6,})[ \t\r]*$",
        is_secret: is_no_type_name,
    },
    Rule {
        name: "an e-mail address",
        pattern: r"[\w.%+-]+@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)*\.[A-Za-z]{2,}\b",
        is_secret: is_personal_address,
    },
    Rule {
        name: "a card number",
        pattern: r"(?:\A|[^\w.-])([2-6]\d{3}(?:[ -]?\d{4}){3}|3[47]\d\d[ -]?\d{6}[ -]?\d{5})\b",
        is_secret: passes_luhn,
    },
    Rule {
        name: "an account id",
        pattern: r"arn:aws[\w-]*:[\w-]*:[\w-]*:(\d{12})|\b(\d{12})\.dkr\.ecr",
        is_secret: always,
    },
];

static PATTERNS: Compiled<Vec<Regex>> = Compiled::new(|| {
    // Without Unicode classes these compile a hundred times faster, and `\b` holds next to Chinese.
    let compile = |rule: &Rule| RegexBuilder::new(rule.pattern).unicode(false).build();
    RULES.iter().map(|rule| compile(rule).expect("a fixed pattern is valid")).collect()
});

pub struct Secret {
    pub what: &'static str,
    pub place: Range<usize>,
}

/// In order of their start. They may overlap.
pub fn find(text: &str) -> Vec<Secret> {
    let mut secrets = Vec::new();
    for (rule, pattern) in RULES.iter().zip(PATTERNS.get().iter()) {
        if !pattern.is_match(text.as_bytes()) {
            continue;
        }
        for found in pattern.captures_iter(text.as_bytes()) {
            let value = found.iter().skip(1).flatten().next().unwrap_or(found.get_match());
            let place = text.floor_char_boundary(value.start())..text.ceil_char_boundary(value.end());
            if (rule.is_secret)(&text[place.clone()]) {
                secrets.push(Secret { what: rule.name, place });
            }
        }
    }
    secrets.sort_by_key(|secret| secret.place.start);
    secrets
}

fn always(_: &str) -> bool {
    true
}

/// `sk-learn-pipeline-helpers` is a name.
fn is_not_words(token: &str) -> bool {
    !token.split(['-', '_']).all(|part| part.len() < 14 && part.bytes().all(|byte| byte.is_ascii_lowercase()))
}

/// Not a variable, a placeholder or a switch.
pub(super) fn is_value(value: &str) -> bool {
    let lower = value.trim_end_matches(['`', '.', ',', ')']).to_lowercase();
    let names_variable =
        pattern!(r"\A\$(?:[{(]|[A-Z_][A-Z0-9_]*(?:[^A-Za-z0-9]|\z)|[a-z_]+\z)").is_match(value);
    let stands_in = ["<", "{", "%", "*", "`", "...", "…", "xxx", "your", MARK, "process.env", "os.", "env."];
    !(names_variable
        || stands_in.iter().any(|start| lower.starts_with(start))
        || ["", "true", "false", "null", "none", "password", "pass", "token", "secret"]
            .contains(&lower.as_str()))
}

/// After `token:` or `password is` there is as often a word of a sentence, a type or a call.
fn is_unlike_prose(value: &str) -> bool {
    let value = value.trim_end_matches(['.', ',', ';', ':', ')', '?', '!']);
    let is_code = value.contains(['(', '<', '[']) || value.starts_with('&');
    let is_mixed = value.contains(|c: char| c.is_ascii_digit() || "!@#$%^+/".contains(c));
    let is_long_word = value.len() >= 20 && !value.contains(['.', '_']);
    is_value(value) && value.is_ascii() && !is_code && value.len() >= 6 && (is_mixed || is_long_word)
}

fn is_no_type_name(value: &str) -> bool {
    is_value(value)
        && !value.ends_with([',', ';'])
        && !["string", "required"].contains(&value.to_lowercase().as_str())
}

fn is_personal_address(address: &str) -> bool {
    let is_file =
        [".png", ".jpg", ".svg", ".webp", ".js", ".service"].iter().any(|end| address.ends_with(end));
    let is_version = crate::text::pattern!(r"@[0-9]+\.[0-9]+\.[0-9]+\.[a-z]").is_match(address);
    !(is_file || is_version || address.starts_with("git@") || address.starts_with("noreply@"))
}

fn passes_luhn(number: &str) -> bool {
    let digits = number.chars().rev().filter_map(|c| c.to_digit(10)).enumerate();
    let sum: u32 =
        digits.map(|(place, digit)| if place % 2 == 1 { digit * 2 % 10 + digit / 5 } else { digit }).sum();
    sum.is_multiple_of(10)
}
