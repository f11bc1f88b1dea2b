//! Walking a line's syntax tree, in the order in which the shell runs it.

use std::cell::RefCell;
use std::ops::ControlFlow;

use tree_sitter::{Node, Parser};
use tree_sitter::{ParseOptions, ParseState, Tree};

use super::arguments::Arguments;
use super::{SimpleCommand, wrappers};
use crate::text::path::{name_of, resolve};
use crate::text::pattern;

/// How deep scripts in `bash -c` and `eval` are followed.
const SCRIPT_DEPTH: usize = 4;

/// Recovering from syntax errors takes quadratic time. After so many of the parser's progress
/// reports in error, only the line's head is read.
const REPORTS_IN_ERROR: usize = 20;
const HEAD_BYTES: usize = 500;

/// On some junk the lexer scans to the end again for each token. It gets so many reads, and the line ends there.
const READS_A_BYTE: usize = 2;
const CHUNK_BYTES: usize = 64;
/// Linux's `PATH_MAX`.
const LONGEST_PATH: usize = 4096;

pub fn simple_commands(line: &str) -> Vec<SimpleCommand> {
    let mut found = Vec::new();
    collect(line, Some(String::new()), 0, &mut found);
    found
}

enum Step<'t> {
    Visit(Node<'t>),
    /// A subshell has ended, and with it the effect of its `cd`.
    ReturnTo(Option<String>),
    /// The redirection belongs to the command that was found last, if there are more than so many.
    Redirect(Node<'t>, usize),
}

fn collect(line: &str, mut folder: Option<String>, depth: usize, found: &mut Vec<SimpleCommand>) {
    let head = &line[..line.floor_char_boundary(HEAD_BYTES)];
    let Some(tree) = parse(line).or_else(|| parse(head)) else { return };
    let mut steps = vec![Step::Visit(tree.root_node())];
    while let Some(step) = steps.pop() {
        match step {
            Step::ReturnTo(earlier) => folder = earlier,
            Step::Redirect(node, before) => {
                found[before..].last_mut().into_iter().for_each(|command| redirect(command, node, line))
            }
            Step::Visit(node) => {
                let children: Vec<Node> = node.named_children(&mut node.walk()).collect();
                let before = found.len();
                match node.kind() {
                    "command" => add(words_of(node, line), &mut folder, depth, found),
                    "subshell" | "command_substitution" => steps.push(Step::ReturnTo(folder.clone())),
                    _ => {}
                }
                let redirects = children.iter().filter(|child| child.kind().ends_with("_redirect"));
                match node.kind() {
                    "command" => redirects.for_each(|it| {
                        found[before..].iter_mut().for_each(|command| redirect(command, *it, line))
                    }),
                    "redirected_statement" => {
                        // What follows a here-document's marker stands inside its redirection, and runs later.
                        steps.extend(redirects.clone().rev().copied().map(Step::Visit));
                        steps.extend(redirects.map(|it| Step::Redirect(*it, before)));
                        steps.extend(node.child_by_field_name("body").map(Step::Visit));
                        continue;
                    }
                    _ => {}
                }
                steps.extend(children.into_iter().rev().map(Step::Visit));
            }
        }
    }
}

fn parse(line: &str) -> Option<Tree> {
    thread_local! {
        static PARSER: RefCell<Parser> = RefCell::new({
            let mut parser = Parser::new();
            parser.set_language(&tree_sitter_bash::LANGUAGE.into()).expect("the grammar fits the parser");
            parser
        });
    }
    let mut errors = 0;
    let mut give_up = |state: &ParseState| {
        errors += usize::from(state.has_error() && line.len() > HEAD_BYTES);
        if errors > REPORTS_IN_ERROR { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let mut chunks_left = READS_A_BYTE * line.len().max(HEAD_BYTES);
    let mut read = |offset: usize, _| {
        chunks_left = chunks_left.saturating_sub(1);
        let rest = line.as_bytes().get(offset..).filter(|_| chunks_left > 0).unwrap_or_default();
        &rest[..rest.len().min(CHUNK_BYTES)]
    };
    PARSER.with_borrow_mut(|parser| {
        parser.reset();
        parser.parse_with_options(&mut read, None, Some(ParseOptions::new().progress_callback(&mut give_up)))
    })
}

fn add(typed: Vec<String>, folder: &mut Option<String>, depth: usize, found: &mut Vec<SimpleCommand>) {
    if typed.is_empty() {
        return;
    }
    let starts = wrappers::starts(&typed);
    let mut command =
        SimpleCommand { typed, starts, folder: folder.clone(), inputs: Vec::new(), outputs: Vec::new() };
    if let Some(script) = wrappers::inner_script(command.words()).filter(|_| depth < SCRIPT_DEPTH) {
        return collect(&script, command.folder, depth + 1, found);
    }
    match name_of(&command.words()[0]) {
        "cd" | "pushd" => {
            *folder = moved(folder.take(), Arguments::of(command.words()).operands.first().copied())
        }
        "popd" => *folder = None,
        "git" => {
            let leading = command
                .arguments()
                .chunks_exact(2)
                .take_while(|pair| ["-C", "-c"].contains(&pair[0].as_str()));
            let targets = leading.filter(|pair| pair[0] == "-C").map(|pair| pair[1].as_str());
            command.folder = targets.fold(folder.clone(), |from, to| moved(from, Some(to)));
        }
        _ => {}
    }
    let executed = wrappers::run_by_find(command.words()).filter(|_| depth < SCRIPT_DEPTH);
    found.push(command);
    executed.into_iter().for_each(|words| add(words, &mut folder.clone(), depth + 1, found));
}

fn moved(from: Option<String>, to: Option<&str>) -> Option<String> {
    let to = to.filter(|to| *to != "-" && !to.contains(['$', '`', '~', '*']))?;
    if to.starts_with('/') {
        Some(resolve("", to))
    } else {
        Some(resolve(&from?, to)).filter(|path| path.len() <= LONGEST_PATH)
    }
}

fn redirect(command: &mut SimpleCommand, node: Node, line: &str) {
    if node.kind() == "heredoc_redirect" {
        let inner = node
            .named_children(&mut node.walk())
            .filter(|it| it.kind() == "file_redirect")
            .collect::<Vec<_>>();
        return inner.into_iter().for_each(|it| redirect(command, it, line));
    }
    let destinations: Vec<Node> = node.children_by_field_name("destination", &mut node.walk()).collect();
    let Some((file, arguments)) = destinations.split_first() else { return };
    // The grammar files the words after a redirection under it.
    command.typed.extend(arguments.iter().map(|word| unquoted(*word, line)));
    let operator = line.get(node.start_byte()..file.start_byte()).unwrap_or_default().trim();
    match operator.chars().last() {
        Some('<') => command.inputs.push(unquoted(*file, line)),
        Some('>' | '|') => command.outputs.push(unquoted(*file, line)),
        _ => {}
    }
}

fn words_of(command: Node, line: &str) -> Vec<String> {
    let mut cursor = command.walk();
    let arguments = command.children_by_field_name("argument", &mut cursor);
    command
        .child_by_field_name("name")
        .into_iter()
        .chain(arguments)
        .map(|word| unquoted(word, line))
        .collect()
}

fn unquoted(word: Node, line: &str) -> String {
    let word = line.get(word.byte_range()).unwrap_or_default();
    // This is how Claude passes a text of several lines.
    let here_document = pattern!(r#"(?s)\A"\$\(cat <<-? ?['"]?[A-Za-z_]+['"]?\n(.*)\n\s*[A-Za-z_]+\s*\)"\z"#);
    match word.starts_with("\"$(cat").then(|| here_document.captures(word)).flatten() {
        Some(found) => found[1].into(),
        None => shlex::split(word).map_or_else(|| word.to_owned(), |parts| parts.join(" ")),
    }
}
