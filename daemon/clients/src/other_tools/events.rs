//! Events from other tools' records, which hold little more than a text.

use evo_core::model::{Author, Happening, Invoker, Outcome};

use crate::capture::clean_name;
use crate::capture::tool_call::{self, Ending, WireInput};

pub fn prompt(text: &str) -> Happening {
    crate::capture::prompt::prompt(text, Author::User)
}

pub fn reply(text: &str) -> Happening {
    crate::capture::reply(text)
}

pub fn skill(name: &str) -> Happening {
    Happening::Skill { name: clean_name(name), by: Invoker::Model, outcome: Outcome::Ok }
}

/// `target` is a command or a path, and `text` what it printed or wrote.
pub fn call(tool: &str, target: Option<&str>, text: Option<&str>) -> Option<Happening> {
    let input = WireInput {
        command: target.map(Into::into),
        file_path: target.map(Into::into),
        content: text.map(Into::into),
        ..WireInput::default()
    };
    tool_call::happening(tool, &input, Ending::Printed(text.unwrap_or_default()))
}
