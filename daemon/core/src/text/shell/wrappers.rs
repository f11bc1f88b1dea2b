//! Programs that run another: `sudo npm install`, `npx prisma`, `bash -c 'npm install'`.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::words::Text;
use super::{SimpleCommand, is_among};
use crate::text::path::name_of;

const SHELLS: &str = "sh bash zsh dash ksh";
/// Commands of package managers that share their name with a program.
const OWN_COMMANDS: &str = "rm ls ln link unlink install test env patch init node";

#[derive(Clone, Copy, PartialEq, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Kind {
    Wrapper,
    Runner,
    Guess,
}

/// A row of `wrappers.txt`.
struct Starter {
    subcommands: Vec<&'static str>,
    kind: Kind,
    with_value: &'static str,
    operands: usize,
}

static STARTERS: LazyLock<HashMap<&str, Vec<Starter>>> = LazyLock::new(|| {
    let row = |line: &'static str| {
        let [name, kind, with_value, operands] = line.split('|').map(str::trim).collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let (mut words, kind, operands) = (name.split(' '), kind.parse().ok()?, operands.parse().ok()?);
        Some((words.next()?, Starter { subcommands: words.collect(), kind, with_value, operands }))
    };
    let mut starters = HashMap::<&str, Vec<Starter>>::new();
    for (program, starter) in include_str!("wrappers.txt").lines().filter_map(row) {
        starters.entry(program).or_default().push(starter);
    }
    starters
});

/// Where the command begins that the first word runs, and how it runs that.
pub fn started_by(words: &[String]) -> Option<(usize, Kind)> {
    let starters = STARTERS.get(name_of(words.first()?))?;
    starters.iter().find_map(|starter| Some((starter.own_words(words)?, starter.kind)))
}

impl Starter {
    fn own_words(&self, words: &[String]) -> Option<usize> {
        let (mut subcommands, mut operands, mut count) = (&self.subcommands[..], self.operands, 1);
        loop {
            count += match (name_of(&words[0]), words.get(count)?.as_str()) {
                (_, word) if subcommands.first() == Some(&word) => {
                    subcommands = &subcommands[1..];
                    1
                }
                ("command", "-v" | "-V") | ("sudo", "-l" | "--list") | (_, "--help" | "--version") => {
                    return None;
                }
                ("flock" | "npx", "-c") => return None,
                (_, option) if is_among(option, self.with_value) => 2,
                (_, option) if option.starts_with('-') => 1,
                _ if !subcommands.is_empty() => return None,
                (_, assignment) if assignment.contains('=') => 1,
                ("mise", tool) if tool.contains('@') => 1,
                _ if operands > 0 => {
                    operands -= 1;
                    1
                }
                (_, word) => {
                    return (self.kind != Kind::Guess || !is_among(word, OWN_COMMANDS)).then_some(count);
                }
            };
        }
    }
}

/// What `eval` or a shell runs, from its arguments or from `input`.
pub fn inner_script(command: &SimpleCommand, input: Option<&Text>) -> Option<String> {
    let mut rest = command.arguments().iter();
    match command.program() {
        "eval" => return Some(command.arguments().join(" ")),
        "su" | "flock" | "script" | "npx" => return rest.skip_while(|word| *word != "-c").nth(1).cloned(),
        program if !is_among(program, SHELLS) => return None,
        _ => {}
    }
    let mut letters = String::new();
    while let Some(word) = rest.next() {
        match word.strip_prefix(['-', '+']) {
            None if letters.contains('c') => return Some(word.clone()).filter(|_| !letters.contains('n')),
            None if letters.contains('s') => break,
            None => return None,
            Some(long) if long.starts_with('-') => {}
            Some(short) => {
                letters += short;
                short.ends_with(['o', 'O']).then(|| rest.next());
            }
        }
    }
    // With `-n` it only checks the syntax.
    input.filter(|_| !letters.contains(['c', 'n'])).map(|it| it.text.clone())
}

/// The command after `find -exec`.
pub fn run_by_find(command: &SimpleCommand) -> Option<Vec<Text>> {
    let start = command.words().iter().position(|word| word == "-exec" || word == "-execdir");
    let executed = command.words()[start.filter(|_| command.program() == "find")? + 1..].iter();
    let found = format!("{}/{{}}", command.arguments().first()?);
    let text = |word: &String| match word.as_str() {
        "{}" => Text::unknown(&found),
        _ => Text { is_known: command.knows(word) && !word.contains("{}"), ..Text::known(word) },
    };
    Some(executed.take_while(|word| *word != ";" && *word != "+").map(text).collect())
}
