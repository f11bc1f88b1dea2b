//! A command as a lesson names it: a program, its subcommands in order, and options that may stand anywhere.

use crate::text::path::name_of;
use crate::text::shell::arguments::{Arguments, has_synonym};
use crate::text::shell::{SimpleCommand, is_runner};

/// With these a program explains or rehearses, and does nothing.
const HARMLESS_OPTIONS: [&str; 2] = ["--help", "--dry-run"];

pub struct CommandPattern {
    words: Vec<String>,
    /// Its operands that have no other spelling. Looking for them spares most commands the reading of their options.
    telltales: Vec<String>,
}

impl CommandPattern {
    pub fn new(written: &str) -> Self {
        let words =
            shlex::split(written).unwrap_or_else(|| written.split_whitespace().map(Into::into).collect());
        let operands = Arguments::of(&words).operands.into_iter().filter(|it| !has_synonym(&words[0], it));
        let telltales = operands.map(|it| plain(it).into()).collect();
        Self { words, telltales }
    }

    pub fn program(&self) -> &str {
        self.words.first().map_or("", |word| name_of(word))
    }

    pub fn is_mentioned_in(&self, line: &str) -> bool {
        self.words.iter().all(|word| line.contains(plain(word)))
    }

    /// Whether its words are among the command's, in order. Only looking at them, or for help, is not running them.
    pub fn is_spread_over(&self, command: &SimpleCommand) -> bool {
        let mut words = command.words().iter();
        let is_harmless = command.words().iter().any(|word| HARMLESS_OPTIONS.contains(&word.as_str()));
        self.words.iter().all(|wanted| words.any(|word| word == wanted))
            && !(command.is_routine()
                || is_harmless
                || command.words().iter().any(|word| word == "install" || word == "add"))
    }

    /// With no subcommand or option, it may be about how the program is started.
    pub fn is_bare(&self) -> bool {
        self.words.len() == 1
    }

    /// The runner that it begins with, such as `uv run`.
    pub fn runner(&self) -> Option<String> {
        (1..=self.words.len().min(3))
            .map(|length| &self.words[..length])
            .find(|it| is_runner(it))
            .map(|it| it.join(" "))
    }

    pub fn fits(&self, command: &SimpleCommand) -> bool {
        self.operands_after(command, true).is_some()
    }

    /// If the command fits, its operands after those that the pattern names.
    pub fn operands_after<'c>(
        &self,
        command: &'c SimpleCommand,
        behind_runners: bool,
    ) -> Option<Vec<&'c str>> {
        let typed = command.layers().next()?;
        if !self.telltales.iter().all(|wanted| typed.iter().any(|word| word.contains(wanted))) {
            return None;
        }
        let mut layers = command.layers().chain(command.layers_behind_runners().filter(|_| behind_runners));
        // A runner may be given a version, as in `prisma@5`.
        let words = layers.find(|words| name_of(&words[0]).split('@').next() == Some(self.program()))?;
        let (wanted, given) = (Arguments::of(&self.words), Arguments::of(words));
        let is_switched_on =
            |option: &str| given.has(option) && !matches!(given.value_of(option), Some("none" | "false"));
        if HARMLESS_OPTIONS.into_iter().any(|option| is_switched_on(option) && !wanted.has(option)) {
            return None;
        }
        let is_given = |(name, value): &(String, Option<&str>)| {
            given.options.iter().any(|option| option.0 == *name && (value.is_none() || option.1 == *value))
        };
        let has_operands = given.operands.len() >= wanted.operands.len()
            && given.operands.iter().zip(&wanted.operands).all(|(a, b)| plain(a) == plain(b));
        let fits = has_operands && wanted.options.iter().all(is_given);
        fits.then(|| given.operands[wanted.operands.len()..].to_vec())
    }
}

/// `./src/` is `src`.
fn plain(operand: &str) -> &str {
    Some(operand.trim_start_matches("./").trim_end_matches('/'))
        .filter(|it| !it.is_empty())
        .unwrap_or(operand)
}

/// Also after `--`, where a script passes it on.
pub fn has_flag(command: &SimpleCommand, flag: &str) -> bool {
    let is_it =
        |word: &String| word.strip_prefix(flag).is_some_and(|rest| rest.is_empty() || rest.starts_with('='));
    command.arguments().iter().any(is_it) || Arguments::of(command.words()).has(flag)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_fits_however_it_is_spelled() {
        let fits =
            |pattern, line| CommandPattern::new(pattern).fits(&crate::text::shell::simple_commands(line)[0]);
        assert!(fits("cd web/app", "cd ./web/app/") && fits("rm -r ./dist/", "rm -r dist"));
        assert!(!fits("cd web/app", "cd web/apps") && !fits("rm /", "rm ./"));
    }
}
