//! A new CLAUDE.md, or what the existing one does not say yet.

use evo_core::model::{Edit, Splice};
use evo_core::text::splice;

use super::facts::Facts;
use crate::scan::Scan;
use crate::tree::Tree;

const FILES: [&str; 3] = ["CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md"];

/// A new CLAUDE.md would hide an AGENTS.md from the client, and one that only imports it is not the real home.
pub fn home(tree: &Tree) -> &'static str {
    let only_points = |file: &&str| {
        tree.has("AGENTS.md")
            && tree.text(file).is_some_and(|text| text.len() < 300 && text.contains("@AGENTS.md"))
    };
    FILES
        .into_iter()
        .find(|file| tree.has(file) && (*file == "AGENTS.md" || !only_points(file)))
        .unwrap_or(FILES[0])
}

pub fn edit(tree: &Tree, scan: &Scan, facts: &Facts) -> Option<Edit> {
    let path = home(tree);
    let said: String =
        FILES.iter().filter_map(|file| tree.text(file)).collect::<String>().replace(" run ", " ");
    let is_new = |command: &&String| !said.contains(command.replace(" run ", " ").trim_end_matches(" ./..."));
    let line = |(label, command): (&str, &Option<String>)| {
        Some(format!("- {label}: `{}`\n", command.as_ref().filter(is_new)?))
    };
    let commands: String = scan.commands.labelled().into_iter().filter_map(line).collect();
    let Some(mut text) = tree.text(path).filter(|text| !text.is_empty()) else {
        let said_of = |(slot, before, after): (&str, &str, &str)| {
            facts.has(slot).then(|| format!("{before}{}{after}", facts.get(slot)))
        };
        let about = [("purpose", "\n", "\n"), ("stack", "\nBuilt with: ", ".\n")]
            .into_iter()
            .filter_map(said_of)
            .collect::<String>();
        let manager = scan
            .package_manager
            .as_ref()
            .filter(|it| !["cargo", "go", "swiftpm"].contains(&it.as_str()))
            .map(|it| format!("- Packages are managed with {it}.\n"));
        let notes = [
            ("layout", "- The main folders: ", ".\n"),
            ("most_changed", "- Most work happens in ", ".\n"),
            ("commit_style", "- A commit's subject is worded ", ".\n"),
        ];
        let notes: String = manager.into_iter().chain(notes.into_iter().filter_map(said_of)).collect();
        let section = |heading: &str, lines: &str| {
            if lines.is_empty() { String::new() } else { format!("\n## {heading}\n\n{lines}") }
        };
        let body = about + &section("Commands", &commands) + &section("Conventions", &notes);
        return (!body.is_empty())
            .then(|| Edit::Create { path: path.into(), text: format!("# {}\n{body}", facts.get("name")) });
    };
    // Under the heading that we would write, if it is there; otherwise at the end.
    let heading = evo_core::text::pattern!(r"(?m)^## Commands\r?\n(?:\r?\n)?(?:- .*\n?)+")
        .find(&text)
        .map(|found| found.start() + found.as_str().trim_end().len());
    let (end, lead) = heading.map_or((text.trim_end().len(), "\n\n## Commands\n\n"), |end| (end, "\n"));
    (!commands.is_empty()).then(|| {
        splice::as_edit(
            path,
            &mut text,
            &Splice { place: end..end, text: format!("{lead}{}", commands.trim_end()) },
        )
    })
}
