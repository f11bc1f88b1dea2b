//! The files that a command shows or writes. Its patterns, scripts and messages name no file.

use super::arguments::Arguments;
use super::{SimpleCommand, is_among};

const READERS: &str = "cat bat head tail less more cut source . strings base64 xxd od nl tac sort diff";
/// Their first operand is a pattern or a script, unless an option gives that.
const FILTERS: &str = "grep egrep fgrep rg sed awk jq perl";

impl SimpleCommand {
    /// The files whose content it reads.
    pub fn files_read(&self) -> Vec<&str> {
        let arguments = Arguments::of(self.words());
        let chosen = ["--include", "-g", "-f"].into_iter().filter_map(|option| arguments.value_of(option));
        let own = match self.program() {
            "rg" if arguments.has("--files") => Vec::new(),
            program if is_among(program, FILTERS) => chosen.chain(filtered(&arguments)).collect(),
            program if is_among(program, READERS) => arguments.operands,
            "read" if self.starts.len() > 1 => arguments.operands,
            _ => Vec::new(),
        };
        own.into_iter().chain(self.inputs.iter().map(String::as_str)).collect()
    }

    pub fn files_written(&self) -> Vec<&str> {
        let arguments = Arguments::of(self.words());
        let own = match self.program() {
            "tee" => arguments.operands,
            "sed" | "perl" if arguments.has("-i") => filtered(&arguments).collect(),
            "cp" | "mv" => Vec::from_iter(arguments.value_of("-t").or(arguments.operands.last().copied())),
            _ => Vec::new(),
        };
        own.into_iter().chain(self.outputs.iter().map(String::as_str)).collect()
    }

    /// Whatever it does with them.
    pub fn files_named(&self) -> Vec<&str> {
        let operands = match self.program() {
            program if is_among(program, "echo printf") || is_among(program, FILTERS) => Vec::new(),
            _ => Arguments::of(self.words()).operands,
        };
        [operands, self.files_read(), self.files_written()].concat()
    }

    /// Whether what it writes stands in the line itself.
    pub fn writes_its_own_text(&self) -> bool {
        is_among(self.program(), "echo printf cat tee")
    }
}

fn filtered<'w>(arguments: &Arguments<'w>) -> impl Iterator<Item = &'w str> {
    let has_script = arguments.has("-e") || arguments.has("-f");
    // The empty word is the suffix that `sed -i ''` takes on macOS.
    arguments.operands.iter().copied().filter(|it| !it.is_empty()).skip(usize::from(!has_script))
}
