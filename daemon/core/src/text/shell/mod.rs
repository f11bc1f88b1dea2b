//! The simple commands in a shell line: `cd a && npm install` has two, `echo "npm install"` one.

pub mod arguments;
mod files;
mod syntax;
mod wrappers;

pub use syntax::simple_commands;

use super::path::name_of;

const ROUTINE: &str = "cd pwd ls cat head tail grep rg find sed awk cut sort uniq wc tr tee jq echo printf true \
    sleep which test mkdir export source diff";

/// One command, with its words unquoted.
#[derive(Clone, Debug, PartialEq)]
pub struct SimpleCommand {
    /// With its wrappers, such as `sudo`, and without its assignments.
    typed: Vec<String>,
    /// Where each wrapper begins in `typed`, and last the program. Never empty.
    starts: Vec<usize>,
    /// Where it runs, from where the line began. `None` after a `cd` that only the shell can follow.
    pub folder: Option<String>,
    /// The files after `<`.
    inputs: Vec<String>,
    /// The files after `>` and `>>`.
    outputs: Vec<String>,
}

impl SimpleCommand {
    /// Without its folder.
    pub fn program(&self) -> &str {
        name_of(&self.words()[0])
    }

    /// Without its wrappers. Never empty.
    pub fn words(&self) -> &[String] {
        &self.typed[self.starts.last().copied().unwrap_or_default()..]
    }

    pub fn arguments(&self) -> &[String] {
        &self.words()[1..]
    }

    /// The words from each wrapper on, and last those of the program.
    pub fn layers(&self) -> impl Iterator<Item = &[String]> {
        self.starts.iter().map(|start| &self.typed[*start..])
    }

    /// Moving about, looking at things and trimming output, which is the same in every project.
    pub fn is_routine(&self) -> bool {
        match (self.program(), self.arguments().first().map(String::as_str)) {
            ("git", Some("status" | "diff" | "log" | "show" | "add" | "branch" | "rev-parse")) => true,
            (program, _) => is_among(program, ROUTINE),
        }
    }
}

/// `list` has its words apart by spaces.
fn is_among(word: &str, list: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn commands(line: &str) -> Vec<String> {
        simple_commands(line).iter().map(|command| command.words().join(" ")).collect()
    }

    #[test]
    fn commands_are_found_wherever_the_shell_runs_them() {
        assert_eq!(commands("cd a&&npm install | tail -1"), ["cd a", "npm install", "tail -1"]);
        assert_eq!(commands("CI=1 timeout 5 env A=b 'npm' test 2>&1"), ["npm test"]);
        assert_eq!(commands("bash -lc 'make; ls'"), ["make", "ls"]);
        assert_eq!(commands("x=$(git log)"), ["git log"]);
    }

    #[test]
    fn quoted_text_is_no_command() {
        assert_eq!(commands("echo \"npm install\""), ["echo npm install"]);
        assert_eq!(commands("cat <<EOF\nnpm isn't run\nEOF"), ["cat"]);
        assert_eq!(commands("command -v npm"), ["command -v npm"]);
    }
}
