//! The commands that a document gives, in shell blocks and code spans.

use std::ops::Range;

use evo_core::text::{head, pattern};
use regex::{Match, Regex};

use crate::instructions::document::Document;
use crate::tree::Tree;

const OPTIONS_WITH_A_VALUE: &str =
    "--filter -F -C --dir --cwd --prefix -w --workspace -f --file -j -d -t --justfile";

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
        let pairs = self.words.windows(2).take_while(|pair| pair[1].text != "--");
        let is_value = |pair: &[Word]| {
            OPTIONS_WITH_A_VALUE.split(' ').any(|option| option == pair[0].text)
                && !(self.program() == "pnpm" && pair[0].text == "-w")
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
pub fn given<'d>(document: &'d Document, programs: &Regex, tree: &Tree) -> Vec<Given<'d>> {
    programs.find_iter(&document.text).filter_map(|program| command_at(document, program, tree)).collect()
}

fn command_at<'d>(document: &'d Document, program: Match, tree: &Tree) -> Option<Given<'d>> {
    let (text, outline, start) = (&document.text, &document.outline, program.start());
    let line = document.line_around(start);
    // In plain prose only `npm run NAME` is unmistakable.
    let is_npm_run = program.as_str().ends_with("npm") && text[program.end()..].starts_with(" run ");
    let (around, code_start) = match (outline.block_at(start), outline.span_at(start)) {
        (Some(block), _) if block.is_shell() => (line, block.place.start),
        (None, Some(span)) => (span.clone(), span.start),
        (None, None) if is_npm_run && !outline.is_comment(start) => (start..line.end, start),
        _ => return None,
    };
    if !precedes_a_command(&text[around.start..start]) {
        return None;
    }
    let rest = text.get(start..around.end)?;
    let end_of_command = pattern!(r" #|[&|;(),]| [0-9]?>|\. |\.\z|  |[^\x00-\x7f]");
    let length = end_of_command.find(rest).map_or(rest.len(), |end| end.start());
    let word = |word: Match<'d>| Word { text: word.as_str(), end: start + word.end() };
    let words: Vec<Word> = pattern!(r"[^ \t\r\n]+").find_iter(&rest[..length]).map(word).collect();
    if words.first()?.text != program.as_str() {
        return None;
    }
    let is_elsewhere = runs_elsewhere(document, code_start, start..start + length, tree);
    Some(Given { place: start..words.last()?.end, words, is_elsewhere })
}

/// Whether a program's name after this text would be run, and is no argument or comment.
fn precedes_a_command(before: &str) -> bool {
    let lead = pattern!(
        r"(?:\A|&&|\|\||;)[ \t$>]*(?:(?:[A-Z_][A-Z0-9_]*=[^ ]*|sudo|time|bundle exec) +)*(?:bin/)?\z"
    );
    lead.find(before).is_some_and(|lead| !before[..lead.start()].contains('#'))
}

/// Whether the code up to the command, or the words that introduce it, name a folder that the project lacks.
fn runs_elsewhere(document: &Document, code_start: usize, command: Range<usize>, tree: &Tree) -> bool {
    let text = &document.text;
    let recent = code_start.max(text.floor_char_boundary(command.start.saturating_sub(2_000)));
    let pattern = pattern!(r"(?:(?-u:\b)cd|-C|--prefix|--dir|--cwd) +([^\s;&`]+)");
    let entered = pattern.captures_iter(&text[recent..command.end]);
    let lead_in_start = document.line_around(text[..code_start].trim_end().len()).start;
    let lead_in = head(&text[lead_in_start..document.line_around(command.start).end], 1_500);
    let pattern = pattern!(r"(?i)(?-u:\b)(?:from|inside) (?:the |your )?`([^`\s]*/[^`\s.]*)`");
    let told = pattern.captures_iter(lead_in);
    entered.chain(told).any(|found| {
        let folder = found[1].trim_start_matches("./").trim_end_matches('/');
        !folder.trim_matches(['.', '/']).is_empty() && tree.find_ending(folder).is_empty()
    })
}
