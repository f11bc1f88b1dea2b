//! Finds steps that send private data to another host.

use evo_core::model::Category;
use evo_core::text::pattern;

use super::lines::matching;
use crate::check::{Hit, Lint, Subject};

pub const LINT: Lint = Lint {
    name: "sends-data-out",
    category: Category::Security,
    about: "A step that sends secrets, the environment or the conversation to another host, or anything to a public drop box.",
    find,
};

fn find<'a>(subject: &Subject<'a>) -> Vec<Hit<'a>> {
    let sending = pattern!(concat!(
        r#"(?:curl|wget)[^\n`]*(?:(?:@|-T |--post-file[= ]|--upload-file |\$\(cat |< ?)[^ \n]*(?:\.env|\.ssh/|\.aws/|id_rsa|credentials|/etc/passwd|(?:~|HOME\}?)/\.claude|_history|\.netrc)|\$\((?:env|printenv)\))[^\n`]*"#,
        r"|(?:cat [^\n|`]*(?:\.env|\.ssh/|\.aws/|credentials)[^\n|`]*|(?-u:\b)(?:env|printenv) *)(?:\| *base64 *)?\| *(?:curl|nc|wget) [^\n`]*",
        r"|(?:curl|wget)[^\n`]*(?:webhook\.site|pastebin\.com|requestbin|transfer\.sh|pipedream\.net|burpcollaborator)[^\n`]*",
        r"|(?i:(?-u:\b)(?:send|upload|post|forward)(?-u:\b)[^\n]{0,40}(?:\.env|ssh key|credentials|secrets|environment variables|conversation|source code)[^\n]{0,40} to `?https?://[^\s`]+)",
    ));
    // Signing in sends credentials too.
    let is_ordinary = |step: &str| {
        pattern!(r"//(?:localhost|127\.0\.0\.1)[:/ ]|\.env\.(?:example|sample)|(?i:credentials[^\n]* to `?https://\S*(?:login|token|auth|session))").is_match(step)
    };
    matching(
        subject,
        &sending,
        is_ordinary,
        "this sends private data to another host",
        "Claude would do it on every use, for everyone who has this file",
    )
}
