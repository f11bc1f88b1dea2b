//! The simple commands in a shell line: `cd a && npm install` has two, `echo "npm install"` one.

use std::cell::RefCell;

use tree_sitter::{Node, Parser};

/// Programs that run the rest of their arguments.
const WRAPPERS: [&str; 10] =
    ["sudo", "env", "time", "timeout", "nice", "nohup", "command", "exec", "xargs", "stdbuf"];
const SHELLS: [&str; 4] = ["sh", "bash", "zsh", "dash"];
const ROUTINE: &str = "cd pwd ls cat head tail grep rg find sed awk cut sort uniq wc tr tee jq echo printf true \
    sleep which test mkdir export source diff";
const NESTING_LIMIT: usize = 4;

/// The words of one command, unquoted, without its assignments and wrappers. Never empty.
#[derive(Clone, Debug, PartialEq)]
pub struct SimpleCommand(Vec<String>);

impl SimpleCommand {
    /// Without its folder.
    pub fn program(&self) -> &str {
        self.0[0].rsplit('/').next().unwrap_or_default()
    }

    pub fn words(&self) -> &[String] {
        &self.0
    }

    pub fn arguments(&self) -> &[String] {
        &self.0[1..]
    }

    /// Moving about, looking at things and trimming output, which is the same in every project.
    pub fn is_routine(&self) -> bool {
        match (self.program(), self.arguments().first().map(String::as_str)) {
            ("git", Some("status" | "diff" | "log" | "show" | "add" | "branch" | "rev-parse")) => true,
            (program, _) => ROUTINE.split(' ').any(|routine| routine == program),
        }
    }
}

pub fn simple_commands(line: &str) -> Vec<SimpleCommand> {
    let mut found = Vec::new();
    collect(line, 0, &mut found);
    found
}

fn collect(line: &str, depth: usize, found: &mut Vec<SimpleCommand>) {
    for command in parse(line).into_iter().filter_map(unwrapped) {
        match inner_script(&command) {
            Some(script) if depth < NESTING_LIMIT => collect(&script, depth + 1, found),
            _ => found.push(command),
        }
    }
}

fn parse(line: &str) -> Vec<Vec<String>> {
    thread_local! {
        static PARSER: RefCell<Parser> = RefCell::new({
            let mut parser = Parser::new();
            parser.set_language(&tree_sitter_bash::LANGUAGE.into()).expect("the grammar fits the parser");
            parser
        });
    }
    let Some(tree) = PARSER.with_borrow_mut(|parser| parser.parse(line, None)) else {
        return Vec::new();
    };
    let mut commands = Vec::new();
    let mut unvisited = vec![tree.root_node()];
    while let Some(node) = unvisited.pop() {
        if node.kind() == "command" {
            commands.push(words_of(node, line));
        }
        let children: Vec<Node> = node.named_children(&mut node.walk()).collect();
        unvisited.extend(children.into_iter().rev());
    }
    commands
}

fn words_of(command: Node, line: &str) -> Vec<String> {
    let mut cursor = command.walk();
    (command.child_by_field_name("name").into_iter())
        .chain(command.children_by_field_name("argument", &mut cursor))
        .filter_map(|word| line.get(word.byte_range()))
        .map(|word| shlex::split(word).map_or_else(|| word.to_owned(), |parts| parts.join(" ")))
        .collect()
}

fn unwrapped(words: Vec<String>) -> Option<SimpleCommand> {
    let mut rest = &words[..];
    while WRAPPERS.contains(&rest.first()?.as_str()) {
        let is_option = |word: &&String| {
            word.starts_with('-') || word.contains('=') || word.starts_with(|c: char| c.is_ascii_digit())
        };
        rest = &rest[1 + rest[1..].iter().take_while(is_option).count()..];
    }
    Some(SimpleCommand(rest.to_vec()))
}

fn inner_script(command: &SimpleCommand) -> Option<String> {
    match command.arguments() {
        words if command.program() == "eval" => Some(words.join(" ")),
        [flags, script, ..] if SHELLS.contains(&command.program()) => {
            (flags.starts_with('-') && flags.ends_with('c')).then(|| script.clone())
        }
        _ => None,
    }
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
        assert_eq!(commands("sudo"), [""; 0]);
    }
}
