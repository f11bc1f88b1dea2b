//! A program's arguments as it reads them: options wherever they stand, and the operands in order.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::is_among;
use crate::text::path::name_of;

/// In these, `-race` is one option and not four.
const WITH_LONG_OPTIONS: &str = "go find java terraform tofu gcc clang swift xcodebuild ffmpeg openssl";
const WITH_GO_OPTIONS: &str = "go terraform tofu";
/// An unknown program's `-xvf` is three options, but its `-version` is one.
const LONGEST_GUESSED_CLUSTER: usize = 3;

/// A row of `programs.txt`.
#[derive(Clone, Copy, Debug)]
struct Syntax {
    with_value: &'static str,
    synonyms: &'static str,
}

static SYNTAXES: LazyLock<HashMap<&str, Syntax>> = LazyLock::new(|| {
    let row = |line: &'static str| match line.split('|').collect::<Vec<_>>()[..] {
        [name, with_value, synonyms] => Some((name.trim(), Syntax { with_value, synonyms })),
        _ => None,
    };
    include_str!("programs.txt").lines().filter_map(row).collect()
});

/// Whether the program may take this subcommand by another name.
pub fn has_synonym(program: &str, subcommand: &str) -> bool {
    SYNTAXES.get(name_of(program)).is_some_and(|it| it.synonyms.contains(subcommand))
}

#[derive(Debug, Default)]
pub struct Arguments<'w> {
    /// Subcommands first.
    pub operands: Vec<&'w str>,
    /// Each in its usual spelling, with its value if it has one.
    pub options: Vec<(String, Option<&'w str>)>,
    /// That of the subcommand, once that has been read.
    syntax: Option<Syntax>,
    /// How many of the options stand before the subcommand.
    leading_options: usize,
}

impl<'w> Arguments<'w> {
    /// `words` begin with the program.
    pub fn of(words: &'w [String]) -> Self {
        let program = words.first().map_or("", |word| name_of(word));
        let mut read = Self::default();
        read.adopt(program);
        let mut rest = words.iter().skip(1).map(String::as_str);
        while let Some(word) = rest.next() {
            if word == "--" {
                read.operands.extend(&mut rest);
            } else if word.len() > 1 && word.starts_with('-') {
                read.add_option(program, word, &mut rest);
            } else if read.operands.is_empty() {
                let subcommand = read.usual(word);
                read.operands.push(subcommand);
                read.leading_options = read.options.len();
                read.adopt(&format!("{program} {subcommand}"));
            } else if program == "git" && read.operands[0] == "push" && read.operands.len() > 1 {
                read.add_refspec(word);
            } else {
                read.operands.push(word);
            }
        }
        read
    }

    pub fn has(&self, option: &str) -> bool {
        self.options.iter().any(|(name, _)| name == self.usual(option))
    }

    /// The first that is given.
    pub fn value_of(&self, option: &str) -> Option<&'w str> {
        self.options.iter().find(|(name, _)| name == self.usual(option))?.1
    }

    pub fn values_of(&self, option: &str) -> Vec<&'w str> {
        self.options.iter().filter(|(name, _)| name == self.usual(option)).filter_map(|it| it.1).collect()
    }

    /// `git -c` is not `git switch -c`.
    pub fn value_after_subcommand(&self, option: &str) -> Option<&'w str> {
        self.options[self.leading_options..].iter().find(|(name, _)| name == option)?.1
    }

    /// It stands for the branch that it pushes to. `+cart` forces, and `:cart` deletes.
    fn add_refspec(&mut self, refspec: &'w str) {
        let marks =
            [('+', "--force"), (':', "--delete")].into_iter().filter(|(mark, _)| refspec.starts_with(*mark));
        self.options.extend(marks.map(|(_, option)| (option.into(), None)));
        let destination = refspec.rsplit(':').next().unwrap_or(refspec).trim_start_matches('+');
        self.operands.push(destination.strip_prefix("refs/heads/").unwrap_or(destination));
    }

    fn adopt(&mut self, name: &str) {
        self.syntax = SYNTAXES.get(name).copied().or(self.syntax);
    }

    fn usual<'s>(&self, spelling: &'s str) -> &'s str {
        let Some(syntax) = self.syntax.filter(|it| it.synonyms.contains(spelling)) else { return spelling };
        syntax
            .synonyms
            .split_ascii_whitespace()
            .filter_map(|pair| pair.split_once('='))
            .find(|(other, _)| *other == spelling)
            .map_or(spelling, |it| it.1)
    }

    fn takes_a_value(&self, option: &str) -> bool {
        self.syntax.is_some_and(|it| is_among(option, it.with_value))
    }

    fn add_option(&mut self, program: &str, word: &'w str, rest: &mut impl Iterator<Item = &'w str>) {
        let may_be_a_cluster = self.syntax.is_some() || word.len() <= 1 + LONGEST_GUESSED_CLUSTER;
        if word.starts_with("--") || is_among(program, WITH_LONG_OPTIONS) || !may_be_a_cluster {
            let (name, attached) =
                word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
            // Go's programs take one dash or two alike.
            let one_dash =
                name.strip_prefix('-').filter(|it| it.starts_with('-') && is_among(program, WITH_GO_OPTIONS));
            let name = self.usual(one_dash.filter(|it| *it != "-help").unwrap_or(name));
            let value = attached.or_else(|| self.takes_a_value(name).then(|| rest.next()).flatten());
            return self.options.push((name.into(), value));
        }
        for (place, letter) in word.char_indices().skip(1) {
            let name = self.usual(&format!("-{letter}")).to_owned();
            if self.takes_a_value(&name) {
                let attached = Some(word[place + letter.len_utf8()..].trim_start_matches('='))
                    .filter(|it| !it.is_empty());
                return self.options.push((name, attached.or_else(|| rest.next())));
            }
            self.options.push((name, None));
        }
    }
}
