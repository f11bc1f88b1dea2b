//! Finding what a person typed inside what an app has wrapped around it.
//!
//! Apps mark their own text, so this goes by the form of the marks and not by any app's names for them.

use evo_core::text::pattern;

/// Empty if it is all wrapping.
pub fn typed_words(prompt: &str) -> &str {
    let mut text = prompt.trim();
    while let Some(inner) = without_layer(text) {
        text = inner.trim();
    }
    text
}

fn without_layer(text: &str) -> Option<&str> {
    let announcement = pattern!(
        r"(?im)^(?:#+ *(?:my|user(?:'s)?) (?:request|message|prompt)(?: for \w+)?:|\[current message[^\]\n]*\]:?)\s*"
    );
    let labelled_data =
        pattern!(r"(?si)\A[^\n]{0,80}\([^)\n]*(?:untrusted|metadata|for context)[^)\n]*\):\s*```.*?\n```");
    let envelope = pattern!(r"\A\[\pL[^\]\n]{0,120}\d{4}-\d\d-\d\d[ T]\d\d:\d\d[^\]\n]{0,40}\] ");
    let trailer = pattern!(r"\n\[\w+_id: [^\]\n]*\]\z");
    let after = |found: regex::Match| &text[found.end()..];
    (without_first_block(text))
        .or_else(|| announcement.find_iter(text).last().map(after))
        .or_else(|| labelled_data.find(text).or_else(|| envelope.find(text)).map(after))
        .or_else(|| trailer.find(text).map(|found| &text[..found.start()]))
        .or_else(|| without_last_block(text))
}

/// No tag of HTML is of several words.
fn is_apps_tag(name: &str) -> bool {
    pattern!(r"[_-]|\A[a-z]+[A-Z]|\A(?:task|context)\z").is_match(name) && name != "pasted_content"
}

/// What a tag such as `<user_query>` holds is the very words.
fn holds_words(name: &str) -> bool {
    pattern!(r"(?i)\A(?:user[_-]?(?:query|message|request|input|prompt)|task)\z").is_match(name)
}

fn without_first_block(text: &str) -> Option<&str> {
    let opening =
        pattern!(r"\A<([A-Za-z][\w-]*)(?:\s[^<>]*)?>").captures(text).filter(|it| is_apps_tag(&it[1]))?;
    let (inside, rest) = text[opening[0].len()..].split_once(&format!("</{}>", &opening[1]))?;
    Some(if holds_words(&opening[1]) { inside } else { rest })
}

/// It must stand on lines of its own, or it may be markup that the user asks about.
fn without_last_block(text: &str) -> Option<&str> {
    let closing = pattern!(r"</([A-Za-z][\w-]*)>\z").captures(text).filter(|it| is_apps_tag(&it[1]))?;
    let start = text.rfind(&format!("\n<{}", &closing[1]))?;
    if holds_words(&closing[1]) { without_first_block(&text[start + 1..]) } else { Some(&text[..start]) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_typed_words_are_found_in_each_kind_of_wrapping() {
        for prompt in [
            "<system_instruction>\nAlways rename the branch.\n</system_instruction>\n\n<app-notes a=\"b\">c</app-notes>use pnpm",
            "use pnpm\n\n<environment_details>\n# Open tabs\n</environment_details>",
            "<task>\nuse pnpm\n</task>\n<environment_details>a</environment_details>",
            "<context>a</context>\n<editorContext>b</editorContext>\n<userRequest>use pnpm</userRequest>",
            "Context first.\n<user_query>\nuse pnpm\n</user_query>",
            "# Files mentioned by the user:\n\n## a.js\n\n## My request:\nuse pnpm",
            "Sender (untrusted metadata):\n```json\n{}\n```\n\nChat history (untrusted, for context):\n```json\n[\"never x\"]\n```\n\n[Thu 2026-03-12 07:00 UTC] use pnpm",
            "[Chat messages since your last reply - for context]\nA: never x\n\n[Current message - respond to this]\nuse pnpm\n[message_id: 7]",
        ] {
            assert_eq!(typed_words(prompt), "use pnpm", "{prompt}");
        }
        for prompt in [
            "<div>a</div> is off",
            "[2026-03-12 08:15:44] ERROR reset, any idea?",
            "why is <my-card>a</my-card> blank?",
            "<my-card> is never closed",
            "fix <a-b>c</a-b>",
        ] {
            assert_eq!(typed_words(prompt), prompt);
        }
    }
}
