//! The commands that a document gives, in shell blocks and code spans.

use std::ops::Range;

use evo_core::text::pattern;
use regex::Regex;

use crate::instructions::document::Document;

pub struct Given<'d> {
    /// From the program to the end of its arguments.
    pub place: Range<usize>,
    pub words: Vec<Word<'d>>,
    /// It runs in a folder outside this project, or in one that the document has just made.
    pub is_elsewhere: bool,
}

#[derive(Clone, Copy)]
pub struct Word<'d> {
    pub text: &'d str,
    pub end: usize,
}

impl<'d> Given<'d> {
    pub fn program(&self) -> &'d str {
        self.words[0].text
    }

    /// The arguments that are no option, and no option's value.
    pub fn operands(&self) -> Vec<Word<'d>> {
        let takes_a_value = [
            "--filter",
            "-F",
            "-C",
            "--dir",
            "--cwd",
            "--prefix",
            "-w",
            "--workspace",
            "-f",
            "--file",
            "-j",
            "-d",
            "-t",
            "--justfile",
        ];
        let pairs = self.words.windows(2).take_while(|pair| pair[1].text != "--");
        let is_value = |pair: &[Word]| {
            takes_a_value.contains(&pair[0].text) && !(self.program() == "pnpm" && pair[0].text == "-w")
        };
        pairs
            .filter(|pair| {
                !pair[1].text.starts_with(['-', '+']) && !pair[1].text.contains('=') && !is_value(pair)
            })
            .map(|pair| pair[1])
            .collect()
    }
}

/// Where one of `programs` stands at the start of a command. Documents hold fragments with placeholders
/// rather than valid shell, and each word's place is needed, so this is no job for the shell parser.
pub fn given<'d>(document: &'d Document, programs: &Regex, tree: &crate::tree::Tree) -> Vec<Given<'d>> {
    let (text, outline) = (&document.text, &document.outline);
    let command = |program: regex::Match| {
        let line = document.line_around(program.start());
        let (around, scope) = match (outline.block_at(program.start()), outline.span_at(program.start())) {
            (Some(block), _) if block.is_shell() => (line, block.place.start),
            (None, Some(span)) => (span.clone(), span.start),
            // In plain prose only `npm run NAME` is unmistakable.
            (None, None)
                if !outline.is_comment(program.start())
                    && program.as_str().ends_with("npm")
                    && text[program.end()..].starts_with(" run ") =>
            {
                (program.start()..line.end, program.start())
            }
            _ => return None,
        };
        let lead = pattern!(
            r"(?:\A|&&|\|\||;)[ \t$>]*(?:(?:[A-Z_][A-Z0-9_]*=[^ ]*|sudo|time|bundle exec) +)*(?:bin/)?\z"
        );
        lead.find(&text[around.start..program.start()])
            .filter(|lead| !text[around.start..][..lead.start()].contains('#'))?;
        let rest = text.get(program.start()..around.end)?;
        let length = pattern!(r" #|[&|;(),]| [0-9]?>|\. |\.\z|  |[^\x00-\x7f]")
            .find(rest)
            .map_or(rest.len(), |end| end.start());
        let word = |word: regex::Match<'d>| Word { text: word.as_str(), end: program.start() + word.end() };
        let words: Vec<Word> = pattern!(r"[^ \t\r\n]+").find_iter(&rest[..length]).map(word).collect();
        let folders = pattern!(r"(?:(?-u:\b)cd|-C|--prefix|--dir|--cwd) +([^\s;&`]+)").captures_iter(
            &text[scope.max(text.floor_char_boundary(program.start().saturating_sub(2_000)))
                ..program.start() + length],
        );
        // The words before a block, or around a span, may name the folder too.
        let lead_in = document.line_around(text[..scope].trim_end().len()).start
            ..document.line_around(program.start()).end;
        let told = pattern!(r"(?i)(?-u:\b)(?:from|inside) (?:the |your )?`([^`\s]*/[^`\s.]*)`")
            .captures_iter(evo_core::text::head(&text[lead_in], 1_500));
        let is_elsewhere = folders.chain(told).any(|found| {
            tree.find_ending(found[1].trim_start_matches("./").trim_end_matches('/')).is_empty()
                && !found[1].trim_matches(['.', '/']).is_empty()
        });
        (words.first()?.text == program.as_str()).then(|| Given {
            place: program.start()..words[words.len() - 1].end,
            words,
            is_elsewhere,
        })
    };
    programs.find_iter(text).filter_map(command).collect()
}
