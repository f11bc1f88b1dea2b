//! What sessions wrote into files, which tells by when a rule stood there.

use crate::model::{Call, Event, Happening, Outcome, Rule, Time};
use crate::text::path::name_of;
use crate::text::words_of;

/// Fewer words than this may be a part of some other sentence.
const TELLING_WORDS: usize = 5;

pub struct Writing {
    at: Time,
    files: Vec<String>,
    /// The words of each line, with a space before and after each word.
    lines: Vec<String>,
    whole: String,
}

fn spaced(text: &str) -> String {
    format!(" {} ", words_of(text).join(" "))
}

impl Writing {
    pub fn of(event: &Event) -> Option<Self> {
        let (files, text) = match &event.what {
            Happening::Edit { path, preview, outcome: Outcome::Ok, .. } => {
                (vec![name_of(path).into()], preview.clone())
            }
            Happening::Command { command, outcome: Outcome::Ok, .. } => {
                let call = Call::shell(command);
                let written = call.commands().iter().flat_map(|it| it.files()).filter(|it| it.is_changed());
                // What is written stands between quotes, or in lines of its own.
                let text = command.replace("\\n", "\n").replace(['"', '\''], "\n");
                (written.map(|file| name_of(&file.path).into()).collect(), text)
            }
            _ => return None,
        };
        Some(Self { at: event.at, files, lines: text.lines().map(spaced).collect(), whole: spaced(&text) })
    }
}

/// When a session first wrote the rule's words into a file of its file's name, if that was before its date.
pub fn first_of(rule: &Rule, writings: &[Writing]) -> Option<Time> {
    let name = name_of(&rule.file);
    let mut earlier = writings
        .iter()
        .filter(|it| it.at < rule.written && it.files.iter().any(|file| file == name))
        .peekable();
    earlier.peek()?;
    // The rule has a lead-in such as "Never:" before the words of its own line.
    let own = rule.under.as_ref().and_then(|under| rule.words.strip_prefix(under.as_str()));
    let words = spaced(own.unwrap_or(&rule.words));
    let is_telling = words.split_whitespace().count() >= TELLING_WORDS;
    let holds_it =
        |it: &&Writing| if is_telling { it.whole.contains(&words) } else { it.lines.contains(&words) };
    earlier.filter(holds_it).map(|it| it.at).min()
}
