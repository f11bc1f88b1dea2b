//! What in a prompt is the user's own words.

use evo_core::model::{Author, Happening};
use evo_core::text::head;
use evo_core::text::pattern;

use super::{NaturalKey, clean, clean_words, wrapping};

pub const PROMPT_CHARS: usize = 2_000;
/// As much of a paste as a signal quotes.
const PASTE_CHARS: usize = 120;
const ASIDE_CHARS: usize = 300;

/// How turns begin that the client or another agent writes in the user's role.
const MACHINE_OPENINGS: [&str; 14] = [
    r#"{"task_id":"#,
    "Operation stopped by hook:",
    "[Request interrupted by user",
    "<channel ",
    "<scheduled-",
    "<command-",
    "<local-command-",
    "<bash-",
    "<user-prompt-submit-hook",
    "This session is being continued from a previous conversation",
    "Caveat: The messages below were generated",
    "Base directory for this skill:",
    "Stop hook feedback:",
    "Implement the following plan:",
];

pub fn prompt(raw: &str, author: Author) -> Happening {
    let injected = pattern!(
        r"(?s)<(?:system-reminder|ide_selection|ide_opened_file|ide_diagnostics)>.*?(?:</(?:system-reminder|ide_\w+)>|\z)"
    );
    let paste = pattern!(r#"(?s)<pasted_content\b[^>]*>(.*?)(?:</pasted_content\b[^>]*>|\z)"#);
    let written = injected.replace_all(raw, "");
    let (whole, written) = (written.trim(), wrapping::typed_words(&written));
    // The client may put a line of its own before another agent's message.
    let relayed = pattern!(r"(?m)^\s*<[a-z_-]+[_-](?:message|notification)[ >]");
    if author == Author::Machine
        || relayed.find_iter(&paste.replace_all(whole, "")).any(|tag| !tag.as_str().contains("<user"))
        || written.is_empty()
        || MACHINE_OPENINGS.iter().any(|opening| whole.starts_with(opening) || written.starts_with(opening))
    {
        return Happening::Prompt { text: clean(raw, ASIDE_CHARS), author: Author::Machine, pasted: None };
    }
    let pasted = paste.captures(written).map(|found| head(&clean_words(&found[1]), PASTE_CHARS).into());
    Happening::Prompt { text: clean_words(&paste.replace_all(written, " ")), author, pasted }
}

/// Prompts typed during a turn share its id, so the text is part of the key.
pub fn key(turn: &str, raw: &str) -> NaturalKey {
    NaturalKey::new(&["prompt", turn, &evo_core::text::hex_digest(&[raw.trim()])])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn own_words(raw: &str) -> Option<String> {
        match prompt(raw, Author::User) {
            Happening::Prompt { text, author: Author::User, .. } => Some(text),
            _ => None,
        }
    }

    #[test]
    fn machine_turns_are_not_the_user() {
        for raw in [
            "<teammate-message teammate_id=\"a\">no, use pnpm</teammate-message>",
            "<system-reminder>never do that</system-reminder>",
            "<command-name>/model</command-name>",
            r#"{"task_id":"a1","description":"Never mind the tests"}"#,
            "This session is being continued from a previous conversation. The user said: never use npm",
        ] {
            assert_eq!(own_words(raw), None, "{raw}");
        }
    }

    #[test]
    fn what_the_client_adds_is_taken_out() {
        let raw =
            "<ide_selection>// never use this</ide_selection> why? <system-reminder>always</system-reminder>";
        assert_eq!(own_words(raw).as_deref(), Some("why?"));
    }
}
