//! A script's syntax tree, regrouped as the shell groups it: into lists, pipelines and their stages.

use std::cell::RefCell;
use std::ops::ControlFlow;

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

/// Recovering from syntax errors takes quadratic time. After so many of the parser's progress
/// reports in error, only the line's head is read.
const REPORTS_IN_ERROR: usize = 20;
const HEAD_BYTES: usize = 500;

/// On some junk the lexer scans to the end again for each token. It gets so many reads, and the line ends there.
const READS_A_BYTE: usize = 2;
const CHUNK_BYTES: usize = 64;

/// Pipelines that `&&` and `||` join.
#[derive(Default)]
pub struct List<'t> {
    pub pipelines: Vec<Pipeline<'t>>,
    pub in_background: bool,
}

pub struct Pipeline<'t> {
    pub stages: Vec<Stage<'t>>,
    /// It follows `||`.
    pub is_fallback: bool,
}

#[derive(Default)]
pub struct Stage<'t> {
    /// Absent where there are only redirections.
    pub statement: Option<Node<'t>>,
    pub redirects: Vec<Node<'t>>,
}

pub fn tree(line: &str) -> Option<Tree> {
    parse(line).or_else(|| parse(&line[..line.floor_char_boundary(HEAD_BYTES)]))
}

pub fn children<'t>(node: Node<'t>) -> Vec<Node<'t>> {
    node.children(&mut node.walk()).collect()
}

/// The statements directly in `node`. The grammar hangs a redirection on a whole list, and what follows a
/// here-document's marker under that, so this goes by the order of the text.
pub fn lists(node: Node<'_>) -> Vec<List<'_>> {
    let mut lists: Vec<List> = Vec::new();
    let mut joint = ";";
    let mut unread: Vec<Node> = children(node).into_iter().rev().collect();
    while let Some(node) = unread.pop() {
        match node.kind() {
            "redirected_statement" if node.child_by_field_name("body").is_none() => {
                begin_stage(&mut lists, std::mem::replace(&mut joint, ";"), None);
                unread.extend(children(node).into_iter().rev());
            }
            "list" | "pipeline" | "redirected_statement" | "negated_command" | "do_group" | "ERROR" => {
                unread.extend(children(node).into_iter().rev())
            }
            "file_redirect" | "herestring_redirect" | "heredoc_redirect" => {
                let stage = lists.last_mut().and_then(|it| it.pipelines.last_mut()?.stages.last_mut());
                stage.into_iter().for_each(|stage| stage.redirects.push(node));
                unread.extend(after_marker(node).into_iter().rev());
            }
            "&" => lists.last_mut().into_iter().for_each(|list| list.in_background = true),
            operator @ ("&&" | "||" | "|" | "|&") => joint = operator,
            "comment" => {}
            _ if node.is_named() => begin_stage(&mut lists, std::mem::replace(&mut joint, ";"), Some(node)),
            _ => {}
        }
    }
    lists
}

fn begin_stage<'t>(lists: &mut Vec<List<'t>>, joint: &str, statement: Option<Node<'t>>) {
    let mut list = if joint == ";" { List::default() } else { lists.pop().unwrap_or_default() };
    let stage = Stage { statement, redirects: Vec::new() };
    match list.pipelines.last_mut().filter(|_| matches!(joint, "|" | "|&")) {
        Some(pipeline) => pipeline.stages.push(stage),
        None => list.pipelines.push(Pipeline { stages: vec![stage], is_fallback: joint == "||" }),
    }
    lists.push(list);
}

/// The redirections, operators and statements on the line of a here-document's marker.
fn after_marker(redirect: Node<'_>) -> Vec<Node<'_>> {
    let arguments: Vec<Node> = redirect.children_by_field_name("argument", &mut redirect.walk()).collect();
    let is_other = |child: &Node| {
        !matches!(child.kind(), "heredoc_start" | "heredoc_body" | "heredoc_end" | "file_descriptor")
            && !arguments.contains(child)
    };
    children(redirect)
        .into_iter()
        .filter(|_| redirect.kind() == "heredoc_redirect")
        .filter(is_other)
        .collect()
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
