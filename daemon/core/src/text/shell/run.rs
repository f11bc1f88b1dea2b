//! Following a line as the shell would run it, without running anything.
//!
//! Every command is taken to succeed. What depends on more than the line itself is unknown.

use std::collections::HashMap;

use tree_sitter::Node;

use super::arguments::Arguments;
use super::files::{Access, FileUse, within};
use super::syntax::{self, List, Pipeline, Stage};
use super::words::Text;
use super::{SimpleCommand, wrappers};

/// How deep groups, substitutions and inner scripts are followed.
const DEPTH: usize = 24;
/// Functions that call each other could go on for ever.
const INNER_SCRIPTS: usize = 50;
/// Each subshell copies them.
const VARIABLES: usize = 100;

pub fn follow(line: &str) -> Vec<SimpleCommand> {
    let mut found = Found::default();
    let mut shell =
        Shell { source: line, found: &mut found, state: State::default(), setting: Setting::default() };
    shell.run_script(line);
    found.commands
}

#[derive(Default)]
pub struct Found {
    commands: Vec<SimpleCommand>,
    scripts: usize,
}

/// What one command leaves to the next in the same shell.
#[derive(Clone, PartialEq)]
pub struct State {
    folder: Option<String>,
    /// Where `pushd` has been.
    pushed: Vec<Option<String>>,
    /// Those that the line has set to something known.
    pub variables: HashMap<String, String>,
    functions: HashMap<String, String>,
    has_exited: bool,
}

/// What a command takes from the statements around it.
#[derive(Clone, Default)]
pub struct Setting {
    depth: usize,
    is_conditional: bool,
    in_background: bool,
    input: Option<Text>,
    redirects: Vec<FileUse>,
    typed: String,
}

pub struct Shell<'a> {
    pub source: &'a str,
    found: &'a mut Found,
    pub state: State,
    setting: Setting,
}

impl Default for State {
    fn default() -> Self {
        Self {
            folder: Some(String::new()),
            pushed: Vec::new(),
            variables: HashMap::from([("HOME".into(), "~".into())]),
            functions: HashMap::new(),
            has_exited: false,
        }
    }
}

impl State {
    /// Keeps what holds whether the shell is in this state or in the other.
    fn merge(&mut self, other: &Self) {
        self.folder.take_if(|folder| other.folder.as_ref() != Some(folder));
        self.variables.retain(|name, value| other.variables.get(name) == Some(value));
        self.pushed.truncate(if self.pushed == other.pushed { usize::MAX } else { 0 });
        self.has_exited &= other.has_exited;
    }
}

/// Each `run_` method gives what is printed, where the line itself tells.
impl<'a> Shell<'a> {
    pub fn text_of(&self, node: Node) -> &'a str {
        self.source.get(node.byte_range()).unwrap_or_default()
    }

    fn with_setting<T>(&mut self, change: impl FnOnce(&mut Setting), work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.setting.clone();
        change(&mut self.setting);
        let outcome = work(self);
        self.setting = outer;
        outcome
    }

    fn in_subshell<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.state.clone();
        let outcome = work(self);
        self.state = outer;
        outcome
    }

    fn perhaps(&mut self, work: impl FnOnce(&mut Self)) {
        let skipped = self.state.clone();
        self.with_setting(|it| it.is_conditional = true, work);
        self.state.merge(&skipped);
    }

    fn run_script(&mut self, script: &str) -> Option<Text> {
        self.found.scripts += 1;
        let tree = (self.found.scripts <= INNER_SCRIPTS).then(|| syntax::tree(script))??;
        let mut inner = Shell {
            source: script,
            found: self.found,
            state: self.state.clone(),
            setting: self.setting.clone(),
        };
        let printed = inner.run_all_in(tree.root_node());
        self.state = inner.state;
        printed
    }

    /// What it prints becomes a word, so it has none of its command's redirections.
    pub fn run_substitution(&mut self, node: Node) -> Option<Text> {
        let detach = |it: &mut Setting| {
            it.input = None;
            it.redirects.clear();
        };
        self.with_setting(detach, |shell| shell.in_subshell(|shell| shell.run_all_in(node)))
    }

    fn run_all_in(&mut self, node: Node) -> Option<Text> {
        let lists = if self.setting.depth < DEPTH { syntax::lists(node) } else { Vec::new() };
        let (entry, mut printed) = (self.state.clone(), None);
        self.setting.depth += 1;
        for list in &lists {
            let kind = list.pipelines[0].stages[0].statement.map(|it| it.kind());
            if matches!(kind, Some("elif_clause" | "else_clause")) {
                self.state.merge(&entry);
            }
            printed = match list.in_background {
                true => self
                    .with_setting(|it| it.in_background = true, |it| it.in_subshell(|it| it.run_list(list))),
                false => self.run_list(list),
            };
        }
        self.setting.depth -= 1;
        printed.filter(|_| lists.len() == 1)
    }

    fn run_list(&mut self, list: &List) -> Option<Text> {
        let mut printed = None;
        for pipeline in &list.pipelines {
            match pipeline.is_fallback {
                true => self.perhaps(|shell| drop(shell.run_pipeline(pipeline))),
                false => printed = self.run_pipeline(pipeline),
            }
        }
        printed.filter(|_| list.pipelines.len() == 1)
    }

    fn run_pipeline(&mut self, Pipeline { stages, .. }: &Pipeline) -> Option<Text> {
        let mut piped = self.setting.input.clone();
        for (place, stage) in stages.iter().enumerate() {
            let program = |stage: &Stage| self.text_of(stage.statement?).split(' ').next();
            let before =
                place.checked_sub(1).and_then(|it| program(&stages[it])).map(|it| format!("{it} | "));
            let after = stages.get(place + 1).and_then(program).map(|it| format!(" | {it}"));
            let typed = [before.unwrap_or_default(), self.typed(stage), after.unwrap_or_default()].concat();
            let connect = |it: &mut Setting| {
                it.input = piped;
                it.typed = typed;
                it.redirects.retain(|_| place + 1 == stages.len());
            };
            piped = self.with_setting(connect, |shell| match stages.len() {
                1 => shell.run_stage(stage),
                _ => shell.in_subshell(|shell| shell.run_stage(stage)),
            });
        }
        piped
    }

    /// Without its here-documents.
    fn typed(&self, stage: &Stage) -> String {
        let redirects = stage.redirects.iter().filter(|it| it.kind() != "heredoc_redirect");
        let simple = stage.statement.iter().filter(|it| it.kind() == "command");
        simple.chain(redirects).map(|it| self.text_of(*it)).collect::<Vec<_>>().join(" ")
    }

    fn run_stage(&mut self, stage: &Stage) -> Option<Text> {
        if self.state.has_exited {
            return None;
        }
        let mut words = Vec::new();
        let mut redirects = stage.redirects.clone();
        let command = stage.statement.filter(|it| it.kind() == "command");
        for part in command.into_iter().flat_map(syntax::children) {
            match part.kind() {
                "variable_assignment" => drop(self.expand(part)),
                kind if kind.ends_with("_redirect") => redirects.insert(0, part),
                _ => words.extend(self.words_of(part)),
            }
        }
        let outer_files = self.setting.redirects.len();
        redirects.into_iter().for_each(|redirect| self.redirect(redirect, &mut words));
        let is_diverted = self.setting.redirects[outer_files..].iter().any(|it| it.access != Access::Read);
        let printed = match stage.statement {
            Some(compound) if command.is_none() => self.run_compound(compound),
            _ if words.is_empty() => self.run_words(vec![Text::known(":")]),
            _ => self.run_words(words),
        };
        printed.filter(|_| !is_diverted)
    }

    /// The grammar files the words after a redirection under it, so they are added to `words`.
    fn redirect(&mut self, node: Node, words: &mut Vec<Text>) {
        let field = |name| node.children_by_field_name(name, &mut node.walk()).collect::<Vec<Node>>();
        match (node.kind(), field("destination").split_first()) {
            ("heredoc_redirect", _) => {
                self.setting.input = Some(self.here_document(node));
                words.extend(field("argument").into_iter().flat_map(|word| self.words_of(word)));
            }
            ("herestring_redirect", _) => {
                let word = syntax::children(node).pop();
                self.setting.input = word.map(|word| self.expand(word).followed_by("\n"));
            }
            (_, Some((file, arguments))) => {
                let operator =
                    self.source.get(node.start_byte()..file.start_byte()).unwrap_or_default().trim();
                let access = match operator.trim_start_matches(['1', '&']) {
                    "<" => Some(Access::Read),
                    ">" | ">|" => Some(Access::Write),
                    ">>" => Some(Access::Edit),
                    other => other.ends_with('>').then_some(Access::Output),
                };
                let name = self.expand(*file);
                let used =
                    access.and_then(|access| FileUse::new(&name, self.state.folder.as_deref(), access));
                self.setting.input.take_if(|_| access == Some(Access::Read));
                self.setting.redirects.extend(used);
                words.extend(arguments.iter().flat_map(|word| self.words_of(*word)));
            }
            _ => {}
        }
    }

    fn run_compound(&mut self, node: Node) -> Option<Text> {
        let field = |name| node.child_by_field_name(name);
        match node.kind() {
            "subshell" => return self.in_subshell(|shell| shell.run_all_in(node)),
            "compound_statement" | "variable_assignments" | "declaration_command" => {
                return self.run_all_in(node);
            }
            "variable_assignment" => {
                let name = self.text_of(field("name")?).to_owned();
                let value = field("value").map_or(Text::known(""), |value| self.expand(value));
                let is_plain = self.text_of(node)[name.len()..].starts_with('=')
                    && self.state.variables.len() < VARIABLES;
                self.state.variables.remove(&name);
                self.state.variables.extend((value.is_known && is_plain).then_some((name, value.text)));
            }
            // It is named by `for`, `unset` or `local`.
            "variable_name" => drop(self.state.variables.remove(self.text_of(node))),
            "function_definition" => {
                let [name, body] = [field("name")?, field("body")?].map(|it| self.text_of(it).to_owned());
                self.state.functions.extend((self.state.functions.len() < VARIABLES).then_some((name, body)));
            }
            kind if kind.ends_with("_statement") || kind.ends_with("_clause") || kind == "case_item" => {
                self.perhaps(|shell| drop(shell.run_all_in(node)))
            }
            "unset_command" => drop(self.run_all_in(node)),
            _ => drop(self.expand(node)),
        }
        None
    }

    fn run_words(&mut self, words: Vec<Text>) -> Option<Text> {
        let mut command = SimpleCommand::new(words, self.state.folder.clone());
        if let Some(body) = self.state.functions.get(&command.words()[0]).cloned() {
            return self.run_script(&body);
        }
        if let Some(script) = wrappers::inner_script(&command, self.setting.input.as_ref()) {
            return match command.program() {
                "eval" => self.run_script(&script),
                _ => self.run_in_new_shell(&script, &command),
            };
        }
        self.follow_builtin(&command);
        let Setting { is_conditional, in_background, input, redirects, typed, .. } = self.setting.clone();
        command = SimpleCommand {
            is_conditional,
            in_background,
            input,
            redirects,
            typed_with_neighbours: typed,
            ..command
        };
        let (printed, executed) = (command.printed(), wrappers::run_by_find(&command));
        self.found.commands.push(command);
        if let Some(words) = executed.filter(|it| !it.is_empty() && it[0].text != "find") {
            self.perhaps(|shell| drop(shell.run_words(words)));
        }
        printed
    }

    /// It has the folder of the command that starts it, and none of the line's own variables and functions.
    fn run_in_new_shell(&mut self, script: &str, starter: &SimpleCommand) -> Option<Text> {
        let new = State { folder: starter.folder.clone(), ..State::default() };
        let outer = std::mem::replace(&mut self.state, new);
        // `sudo bash -c …` still runs `sudo`.
        self.found.commands.extend((starter.layers().count() > 1).then(|| starter.clone()));
        let printed = self.with_setting(|it| it.input = None, |shell| shell.run_script(script));
        self.state = outer;
        printed
    }

    fn follow_builtin(&mut self, command: &SimpleCommand) {
        let operands = Arguments::of(command.words()).operands;
        let state = &mut self.state;
        match command.program() {
            program @ ("cd" | "pushd") => {
                state.pushed.extend((program == "pushd").then(|| state.folder.clone()));
                let to = operands.first().copied().or((program == "cd").then_some("~"));
                state.folder = to
                    .filter(|to| command.knows(to) && *to != "-")
                    .and_then(|to| within(state.folder.as_deref(), to));
            }
            "popd" => state.folder = state.pushed.pop().flatten(),
            "exit" => state.has_exited = true,
            "read" => state.variables.retain(|name, _| !operands.contains(&name.as_str())),
            _ => {}
        }
    }
}
