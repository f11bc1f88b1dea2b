//! The facts that `init` is sure of without a model.
//!
//! Each line is true here, is not said already, and is not what Claude would have guessed.

use evo_core::model::{Edit, Encode, Evidence, Loading, Proposal, Proposer, SignalKind};
use evo_core::signals::know_how::{Cure, KnowHow};
use evo_core::text::pattern;

use crate::clock;
use crate::instructions::document::Document;
use crate::instructions::loading;
use crate::scan::Scan;
use crate::scan::habits::CommitStyle;
use crate::tree::Tree;

const PROVEN_COMMANDS: usize = 4;
const CURES: usize = 3;

/// The id of the evidence for its proposal.
pub const EVIDENCE: &str = "scan-claude-md";

/// The instructions that a project has.
struct Instructions(Vec<Document>);

impl Instructions {
    fn read(tree: &Tree) -> Self {
        Self(loading::of_project(&tree.root, tree.files.iter().cloned(), None))
    }

    /// The shared file that every session loads. A new CLAUDE.md would hide an AGENTS.md, and one that
    /// only imports another file is not the real home.
    fn home(&self) -> &str {
        let files = ["CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md", ".claude/AGENTS.md"];
        let loaded = files
            .iter()
            .filter_map(|path| self.0.iter().find(|it| it.found_at == *path && it.is_always_loaded()));
        let only_points = |it: &&Document| it.text.len() < 300 && it.text.contains("AGENTS.md");
        loaded.min_by_key(only_points).map_or(files[0], |it| &it.found_at)
    }

    /// Whether a file that Claude gets, or is sent to, has these words.
    fn say(&self, words: &str) -> bool {
        let plain = |text: &str| text.to_lowercase().replace(" run ", " ");
        let words = plain(words.trim_end_matches(" ./..."));
        let is_named = |file: &Document| {
            self.0.iter().any(|it| it.is_always_loaded() && it.text.contains(&file.found_at))
        };
        self.0
            .iter()
            .any(|it| plain(&it.text).contains(&words) && (it.loads != Loading::Never || is_named(it)))
    }
}

/// `None` if there is nothing to say.
pub fn proposal(tree: &Tree, scan: &Scan, know_how: &KnowHow) -> Option<Proposal> {
    let instructions = Instructions::read(tree);
    let (edits, home) = (edits(&instructions, scan, know_how), instructions.home());
    let why = "Why: the instructions do not say this, and Claude would not guess it.";
    let evidence = vec![Evidence::observed(EVIDENCE, SignalKind::Scan, why.into(), clock::now())];
    let name = format!("{}{}", tree.root.display(), edits.encoded());
    let title = format!("{} {home}", if tree.has(home) { "Add to" } else { "Create" });
    (!edits.is_empty()).then(|| Proposal::new(&name, Proposer::Forge, title, evidence, edits, clock::now()))
}

fn edits(instructions: &Instructions, scan: &Scan, know_how: &KnowHow) -> Vec<Edit> {
    let sections = [
        ("Commands", commands(instructions, scan, know_how)),
        ("Conventions", conventions(instructions, scan)),
        ("Known errors", cures(instructions, know_how)),
    ];
    let add = |(heading, lines): (&str, Vec<String>)| Edit::Add {
        path: instructions.home().into(),
        under: Some(heading.into()),
        text: lines.iter().map(|line| format!("- {line}\n")).collect(),
    };
    sections.into_iter().filter(|(_, lines)| !lines.is_empty()).map(add).collect()
}

fn commands(instructions: &Instructions, scan: &Scan, know_how: &KnowHow) -> Vec<String> {
    let is_guessable = |command: &str| {
        let is_usual =
            scan.usual_commands.labelled().iter().any(|(_, usual)| usual.as_deref() == Some(command));
        let is_everywhere = pattern!(
            r"\A(?:npm (?:run )?(?:test|build|lint)|\w+ (?:install|ci|sync|publish|--version|(?:view|info|list|ls) .*)|(?:go|cargo) [a-z]+(?: \./\.\.\.)?)\z"
        );
        is_usual && !instructions.0.is_empty() && !command.starts_with("cd ")
            || is_everywhere.is_match(command)
    };
    // Instructions that leave out a script of the usual name do so because the manifest shows it.
    let is_evident = |command: &str| !instructions.0.is_empty() && has_usual_name(command);
    let is_news = |command: &&String| {
        !is_guessable(command)
            && !is_evident(command)
            && !instructions.say(command.rsplit("&& ").next().unwrap_or(command))
    };
    let main = scan.commands.labelled();
    let mut lines: Vec<String> = main
        .iter()
        .filter_map(|(label, command)| Some(format!("{label}: `{}`", command.as_ref().filter(is_news)?)))
        .collect();
    let is_other = |command: &&String| {
        main.iter().all(|(_, known)| known.as_ref() != Some(command)) && !has_usual_name(command)
    };
    let proven: Vec<String> = know_how
        .commands
        .iter()
        .filter(is_news)
        .filter(is_other)
        .take(PROVEN_COMMANDS)
        .map(|it| format!("`{it}`"))
        .collect();
    lines.extend((!proven.is_empty()).then(|| format!("Also in regular use: {}", proven.join(", "))));
    lines
}

fn has_usual_name(command: &str) -> bool {
    pattern!(r"\A\w+ (?:--filter \S+ )?(?:run )?(?:test|build|compile|lint|dev)(?::\w+)?\z").is_match(command)
}

fn conventions(instructions: &Instructions, scan: &Scan) -> Vec<String> {
    let has_rivals = |manager: &&String| {
        ["pnpm", "yarn", "bun", "uv", "poetry", "pdm", "pipenv"].contains(&manager.as_str())
    };
    let manager = scan.package_manager.as_ref().filter(has_rivals).filter(|it| !instructions.say(it));
    let is_style_said =
        ["commit message", "conventional commit", "commit subject", "commit's subject", "commit format"]
            .iter()
            .any(|it| instructions.say(it));
    let style = scan.commit_style.filter(|_| !is_style_said).and_then(wording);
    let pairs = scan.changed_together.iter().filter(|pair| !pair.iter().all(|file| instructions.say(file)));
    let mut lines = Vec::from_iter(manager.map(|it| format!("Add packages with {it}.")));
    lines.extend(style.map(|style| format!("Word a commit's subject {style}.")));
    lines.extend(
        pairs.map(|[file, other]| format!("A change to `{file}` nearly always needs one to `{other}`.")),
    );
    lines
}

fn wording(style: CommitStyle) -> Option<&'static str> {
    Some(match style {
        CommitStyle::Conventional => {
            "as a Conventional Commit: a type, a scope in parentheses if one fits, a colon, then the change"
        }
        CommitStyle::Area => "as the area changed, a colon, then the change",
        CommitStyle::Ticket => "with the ticket's key first; take it from the branch's name, or ask",
        CommitStyle::Gitmoji => "with the fitting gitmoji first",
        CommitStyle::Plain => return None,
    })
}

fn cures(instructions: &Instructions, know_how: &KnowHow) -> Vec<String> {
    // For a program that the project lacks, npx fetches whatever package has that name.
    let is_fetched = |it: &Cure| {
        it.error.contains("not found") && pattern!(r"\A(?:npx|bunx|\w+ dlx) ").is_match(&it.worked)
    };
    know_how
        .cures
        .iter()
        .filter(|it| !instructions.say(&it.error) && !is_fetched(it))
        .take(CURES)
        .map(Cure::to_string)
        .collect()
}
