//! What the shell makes of a word: quotes are taken off, and what the line has set is filled in.

use tree_sitter::Node;

use super::run::Shell;
use super::syntax::children;
use crate::text::pattern;

/// A variable that doubles itself would fill the memory.
const LONGEST_VALUE: usize = 20_000;
const DEEPEST_WORD: usize = 20;

#[derive(Clone, Debug, PartialEq)]
pub struct Text {
    /// What only the shell knows stays as it was typed.
    pub text: String,
    pub is_known: bool,
    /// It is unknown and has no quotes, so it may be any number of words.
    pub may_split: bool,
}

impl Text {
    pub fn known(text: &str) -> Self {
        Self { text: text.into(), is_known: true, may_split: false }
    }

    pub fn unknown(typed: &str) -> Self {
        Self { is_known: false, ..Self::known(typed) }
    }

    pub fn followed_by(mut self, text: &str) -> Self {
        self.text += text;
        self
    }

    fn push(&mut self, part: Self) {
        let fits = self.text.len() + part.text.len() <= LONGEST_VALUE;
        self.text += if fits { &part.text } else { "" };
        self.is_known &= part.is_known && fits;
    }
}

impl Shell<'_> {
    /// One argument may come to several words, or to none.
    pub fn words_of(&mut self, node: Node) -> Vec<Text> {
        let node = if node.kind() == "command_name" { node.child(0).unwrap_or(node) } else { node };
        let word = self.expand(node);
        let is_bare =
            |part: &Node| matches!(part.kind(), "simple_expansion" | "expansion" | "command_substitution");
        let has_braces =
            !self.text_of(node).contains(['"', '\'', '\\', '$']) && word.is_known && word.text.contains('{');
        match node.kind() {
            _ if is_bare(&node) && word.is_known => word.text.split_whitespace().map(Text::known).collect(),
            _ if is_bare(&node) => vec![Text { may_split: true, ..word }],
            "concatenation"
                if children(node).iter().any(is_bare) && word.text.contains(char::is_whitespace) =>
            {
                vec![Text { is_known: false, ..word }]
            }
            _ if has_braces => with_braces_expanded(&word.text),
            _ => vec![word],
        }
    }

    /// Runs the commands that are substituted in it, too.
    pub fn expand(&mut self, node: Node) -> Text {
        self.expand_within(node, DEEPEST_WORD)
    }

    fn expand_within(&mut self, node: Node, depth: usize) -> Text {
        let typed = self.text_of(node).to_owned();
        let inside = |opening: usize| typed.get(opening..typed.len().saturating_sub(1)).unwrap_or_default();
        let known = match node.kind() {
            _ if depth == 0 => None,
            "word" | "number" if node.child_count() == 0 => {
                Some(Text::known(&pattern!(r"(?s)\\(.)").replace_all(&typed, "$1")))
            }
            "raw_string" => Some(Text::known(inside(1))),
            "ansi_c_string" => Some(with_escapes_read(inside(2))),
            "string" => Some(self.interpolate(node, 1, depth)),
            "concatenation" => {
                let mut whole = Text::known("");
                children(node).into_iter().for_each(|part| whole.push(self.expand_within(part, depth - 1)));
                Some(whole)
            }
            "simple_expansion" | "expansion" if pattern!(r"\A\s*\$(?:\w+|\{\w+\})\z").is_match(&typed) => {
                let name = typed.trim_start().trim_matches(['$', '{', '}']);
                self.state.variables.get(name).map(|value| Text::known(value))
            }
            "command_substitution" => self
                .run_substitution(node)
                .map(|it| Text { text: it.text.trim_end_matches('\n').into(), ..it }),
            "process_substitution" => self.run_substitution(node).and(None),
            _ if !node.is_named() => Some(Text::known(&typed)),
            _ => {
                children(node).into_iter().for_each(|part| drop(self.expand_within(part, depth - 1)));
                None
            }
        };
        known.unwrap_or_else(|| Text::unknown(typed.trim_start()))
    }

    /// The text in double quotes or in a here-document, but for `margin` bytes at each end.
    fn interpolate(&mut self, node: Node, margin: usize, depth: usize) -> Text {
        let (source, mut whole) = (self.source, Text::known(""));
        let literal = |from: usize, to: usize| {
            let escaped =
                if margin == 0 { pattern!(r"\\(?:([$`\\])|\n)") } else { pattern!(r#"\\(?:([$`\\"])|\n)"#) };
            Text::known(&escaped.replace_all(source.get(from..to).unwrap_or_default(), "$1"))
        };
        let mut read_to = node.start_byte() + margin;
        for part in children(node).into_iter().filter(|it| it.is_named() && !it.kind().ends_with("_content"))
        {
            // The grammar counts the space before an expansion as its own.
            let start = part.end_byte() - self.text_of(part).trim_start().len();
            whole.push(literal(read_to, start));
            whole.push(self.expand_within(part, depth - 1));
            read_to = part.end_byte();
        }
        whole.push(literal(read_to, node.end_byte().saturating_sub(margin)));
        whole
    }

    pub fn here_document(&mut self, redirect: Node) -> Text {
        let part = |kind| children(redirect).into_iter().find(|it| it.kind() == kind);
        let is_quoted = part("heredoc_start").is_some_and(|it| self.text_of(it).contains(['\'', '"', '\\']));
        match part("heredoc_body") {
            None => Text::known(""),
            Some(body) if is_quoted => Text::known(self.text_of(body)),
            Some(body) => {
                let text = self.interpolate(body, 0, DEEPEST_WORD);
                // The grammar misses backticks here, and some expansions.
                let is_missed = pattern!(r"(?:\A|[^\\])(?:`|\$[\w{(])").is_match(&text.text);
                Text { is_known: text.is_known && !is_missed, ..text }
            }
        }
    }
}

/// As `printf` and `$'…'` read them.
pub fn with_escapes_read(text: &str) -> Text {
    let mut is_known = true;
    let read = pattern!(r"\\(.)").replace_all(text, |escape: &regex::Captures| match &escape[1] {
        "n" => "\n".to_owned(),
        "t" => "\t".to_owned(),
        other => {
            is_known &= ["\\", "'", "\""].contains(&other);
            other.to_owned()
        }
    });
    Text { is_known, ..Text::known(&read) }
}

/// `src/{a,b}.js` is two words, and `{}` is one.
fn with_braces_expanded(word: &str) -> Vec<Text> {
    match pattern!(r"\A([^{}]*)\{([^{}]*,[^{}]*)\}([^{}]*)\z").captures(word) {
        Some(parts) => parts[2]
            .split(',')
            .take(100)
            .map(|it| Text::known(&[&parts[1], it, &parts[3]].concat()))
            .collect(),
        None if word.contains(',') || word.contains("..") => vec![Text::unknown(word)],
        None => vec![Text::known(word)],
    }
}
