//! Our own parsers, each with the pieces that its input is made of. The property tests and the fuzzer share them.

use std::hint::black_box;

use evo_clients::transcript::{Cursor, Reader};
use evo_core::instructions::Role;
use evo_core::lessons::parsed::ParsedLesson;
use evo_core::model::{LessonId, Time};
use evo_core::privacy::redact::redact;
use evo_core::rules::statements;
use evo_core::text::frontmatter::Frontmatter;
use evo_core::text::shell::simple_commands;
use evo_workspace::check;
use evo_workspace::instructions::document::Document;
use evo_workspace::tree::Tree;
use skill_evo_hook::frame::Frame;

pub struct Parser {
    pub name: &'static str,
    /// Separated by `¦`.
    own_pieces: &'static str,
    pub parse: fn(&str),
}

const AWKWARD: &str = "\n¦\r\n¦\r¦ ¦\t¦\0¦\u{a0}¦\u{feff}¦é¦密码¦😀¦İ¦\\¦\"¦'¦a¦1";

pub const PARSERS: [Parser; 6] = [
    Parser {
        name: "frames",
        own_pieces: r#"FRAME¦{¦}¦[¦]¦:¦,¦null¦"hook_event_name":"PreToolUse",¦"hook_event_name":"UserPromptSubmit",¦"session_id":"s","cwd":"/a",¦"prompt":"¦"tool_name":"Bash","tool_input":{"command":"¦\ud83d¦<pasted_content>"#,
        parse: frame,
    },
    Parser {
        name: "frontmatter",
        own_pieces: "---\n¦---¦when: ¦paths: ¦breach: ¦command: ¦pattern: ¦enforce: deny\n¦version: 1.0.0¦description: ¦{¦}¦[¦]¦, ¦- ¦*¦&a ¦|\n¦>-¦#¦(",
        parse: frontmatter,
    },
    Parser {
        name: "commands",
        own_pieces: "git ¦push ¦-C ¦--force ¦bash -c ¦sudo ¦xargs ¦cd ¦&& ¦| ¦; ¦$(¦(¦)¦{ ¦}¦`¦<<EOF\n¦EOF¦> ¦A=b ¦${¦if ¦#",
        parse: |line| drop(black_box(simple_commands(line))),
    },
    Parser {
        name: "markdown",
        own_pieces: "# ¦- ¦1. ¦> ¦`¦```\n¦[¦](¦)¦src/a.js¦../¦@a.md¦|¦---¦<!--¦-->¦**¦Never ¦npm run ¦make ¦curl ¦├── ¦. ¦:",
        parse: markdown,
    },
    Parser {
        name: "transcripts",
        own_pieces: r#"{"type":"user","sessionId":"s","cwd":"/a","message":{"content":¦{"type":"assistant","message":{"id":"m","content":[¦{"type":"tool_use","id":"t","name":"Bash","input":{"command":"ls"}}¦[{"type":"tool_result","tool_use_id":"t"}]¦{"type":"event_msg","payload":{¦"type":"user_message","message":¦{"type":"message","message":{"role":"user","content":¦"no"¦}}¦]¦[¦,"#,
        parse: transcript,
    },
    Parser {
        name: "redaction",
        own_pieces: "password¦ is ¦token¦=¦: ¦-p ¦--body ¦secret ¦echo ¦| ¦://¦@¦ghp_¦-----BEGIN PRIVATE KEY-----¦-----END PRIVATE KEY-----¦Xk9¦abcdef01¦4111 ¦*¦.¦/¦mysql ¦[redacted]",
        parse: |text| drop(black_box(redact(text))),
    },
];

impl Parser {
    pub fn pieces(&self) -> Vec<&'static str> {
        self.own_pieces.split('¦').chain(AWKWARD.split('¦')).collect()
    }

    /// The same input for the same seed.
    pub fn input(&self, seed: u64) -> String {
        let (mut random, pieces) = (fastrand::Rng::with_seed(seed), self.pieces());
        let opening = if random.bool() { pieces[0] } else { "" };
        let rest = (0..random.usize(..60)).map(|_| pieces[random.usize(..pieces.len())]);
        [opening].into_iter().chain(rest).collect()
    }
}

fn frame(text: &str) {
    let bytes = match text.strip_prefix("FRAME") {
        Some(payload) => Frame::new(format!("{{{payload}").into()).encode(),
        None => text.into(),
    };
    black_box(Frame::decode(&bytes).map(|frame| evo_clients::hook::parse(&frame, Time(0))));
}

fn frontmatter(text: &str) {
    black_box(
        Frontmatter::of(text).map(|it| (it.get("description"), it.list("paths"), it.version(), it.body())),
    );
    black_box(ParsedLesson::from_file(LessonId::default(), text).is_ok());
}

fn markdown(text: &str) {
    let folder = tempfile::tempdir().expect("a temporary folder can be made");
    for (name, text) in [("CLAUDE.md", text), ("Makefile", "test:\n"), ("package.json", "{}")] {
        std::fs::write(folder.path().join(name), text).expect("a temporary file can be written");
    }
    black_box(
        statements::asking(&evo_core::text::blocks::Blocks::of(text)).map(|it| it.text()).collect::<Vec<_>>(),
    );
    black_box(check::run(&check::Subject {
        tree: &Tree::read(folder.path()),
        past: &Default::default(),
        writings: evo_workspace::git::writing::Writings::of(folder.path()),
        documents: &[Document::read(folder.path(), "CLAUDE.md", Role::Memory)],
        personal: &[],
        experience: &Default::default(),
    }));
}

fn transcript(text: &str) {
    for agent in evo_clients::AGENTS {
        let (mut reader, mut input, mut line) =
            (Reader::new(agent, Cursor::default()), text.as_bytes(), Vec::new());
        while reader.advance(&mut input, &mut line, false).expect("bytes in memory can be read") {}
    }
}
