//! What a shell line does. `cd a && npm install` has two simple commands, and `echo "npm install"` one.

pub mod arguments;
mod files;
pub mod git;
#[cfg(test)]
mod oracle;
pub(super) mod recent;
mod run;
mod syntax;
mod words;
mod wrappers;

use std::borrow::Cow;
use std::sync::OnceLock;

pub use files::{Access, FileUse, within};
pub use recent::simple_commands;
pub use words::Text;
use wrappers::Kind;

use super::path::name_of;
use super::pattern;

const ROUTINE: &str = "cd pwd ls cat head tail grep rg find sed awk cut sort uniq wc tr tee jq echo printf true \
    sleep which test mkdir export source diff :";

/// One command, with its words unquoted.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SimpleCommand {
    /// With its wrappers, such as `sudo`, and without its assignments.
    typed: Vec<String>,
    /// Where each wrapper begins in `typed`, and last the program. Never empty.
    starts: Vec<usize>,
    /// Those of the words that only the shell knows. They stand as they were typed.
    unknown: Vec<String>,
    /// `xargs` or a variable without quotes may give it any others.
    pub may_have_more_words: bool,
    /// Where it runs: from where the line began, from `/` or from `~`. `None` where only the shell knows.
    pub folder: Option<String>,
    /// It stands in a branch or a loop, or after `||`.
    pub is_conditional: bool,
    pub in_background: bool,
    /// What a here-document or an `echo` gives it.
    input: Option<Text>,
    redirects: Vec<FileUse>,
    /// With the programs before and after it in a pipe.
    typed_with_neighbours: String,
    files: OnceLock<Vec<FileUse>>,
}

impl SimpleCommand {
    /// There is one word at least.
    fn new(words: Vec<Text>, folder: Option<String>) -> Self {
        let typed: Vec<String> = words.iter().map(|word| word.text.clone()).collect();
        let next = |start: &usize| match wrappers::started_by(&typed[*start..])? {
            (length, Kind::Wrapper) => Some(start + length),
            _ => None,
        };
        let mut command = Self {
            starts: std::iter::successors(Some(0), next).collect(),
            may_have_more_words: words.iter().any(|word| word.may_split),
            unknown: words.into_iter().filter(|word| !word.is_known).map(|word| word.text).collect(),
            typed,
            ..Self::default()
        };
        let is_fed = command.layers().any(|words| name_of(&words[0]) == "xargs");
        command.may_have_more_words |= is_fed;
        command.folder = command
            .folders_named()
            .fold(folder, |from, to| within(from.as_deref(), to).filter(|_| command.knows(to)));
        command
    }

    /// As in `env -C web` and `git -C web`.
    fn folders_named(&self) -> impl Iterator<Item = &str> {
        let ends = self.starts.iter().skip(1).copied().chain([self.typed.len()]);
        self.starts.iter().zip(ends).flat_map(|(start, end)| {
            let own = &self.typed[*start..end];
            let (option, length) = match name_of(&own[0]) {
                "env" => ("-C", own.len()),
                "sudo" => ("-D", own.len()),
                "git" => (
                    "-C",
                    1 + 2 * own[1..].chunks_exact(2).take_while(|it| it[0] == "-C" || it[0] == "-c").count(),
                ),
                _ => ("", 0),
            };
            own[..length].windows(2).filter(move |pair| pair[0] == option).map(|pair| pair[1].as_str())
        })
    }

    /// Whether this word of its, or a part of one, is what the program gets.
    pub fn knows(&self, word: &str) -> bool {
        let is_from_shell =
            |unknown: &String| unknown == word || (unknown.ends_with(word) && word.contains(['$', '`']));
        !self.unknown.iter().any(is_from_shell)
    }

    /// Its words, its input and its neighbours in a pipe.
    pub fn text(&self) -> Text {
        let input = self.input.as_ref();
        let words = self.typed.join(" ");
        let own = [&self.typed_with_neighbours, &words].map(|it| self.without_substitutions(it));
        let text = [&*own[0], &*own[1], input.map_or("", |it| &it.text)].join("\n");
        Text { is_known: self.unknown.is_empty() && input.is_none_or(|it| it.is_known), ..Text::known(&text) }
    }

    /// What is asked of another command is no text of this one's.
    pub fn without_substitutions<'t>(&self, text: &'t str) -> Cow<'t, str> {
        if self.unknown.is_empty() {
            text.into()
        } else {
            pattern!(r"(?s)\$\(.*\)|`.*`").replace_all(text, "")
        }
    }

    /// The words from each program on that a runner such as `npx` or `uv run` starts.
    pub fn layers_behind_runners(&self) -> impl Iterator<Item = &[String]> {
        std::iter::successors(Some(self.words()), |words| Some(&words[wrappers::started_by(words)?.0..]))
            .skip(1)
    }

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

/// Whether these words begin with a runner, such as `uv run`.
pub fn is_runner(words: &[String]) -> bool {
    wrappers::started_by(&[words, &["program".into()]].concat()).is_some_and(|(_, kind)| kind == Kind::Runner)
}

/// `list` has its words apart by spaces.
fn is_among(word: &str, list: &str) -> bool {
    list.contains(word) && list.split_ascii_whitespace().any(|listed| listed == word)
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
