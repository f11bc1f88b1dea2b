//! Finds advice to use a package manager other than the project's.

use std::collections::HashMap;

use evo_core::model::Category;
use evo_core::text::path::{folders_of, join};
use evo_core::text::pattern;

use super::commands::{self, Given};
use crate::check::{Hit, Lint, Subject};
use crate::instructions::document::Document;
use crate::manifest::LOCKFILES;
use crate::tree::{Tree, is_aside};

pub const LINT: Lint = Lint {
    name: "wrong-package-manager",
    category: Category::Stale,
    about: "Installing with, or being told to use, a package manager that has no lockfile here while a rival has. It would write a second lockfile.",
    find,
};

const RIVALS: [&[&str]; 2] = [&["npm", "pnpm", "yarn", "bun"], &["uv", "poetry", "pdm", "pipenv"]];

fn find<'a>(subject: &Subject<'a>) -> Vec<Hit<'a>> {
    let mut hits = Vec::new();
    let claims = pattern!(
        r"(?i)(?:(?-u:\b)(?:use|uses|using|managed (?:by|with))|package manager(?: is)?)[:*` ]+(npm|pnpm|yarn|bun|poetry|pipenv|pdm)[`*]*(?:[.,]?\r?(?:\n|\z)|[.,] | (?:for (?:all )?(?:package|dependenc|install)|as (?:the|our) package|to (?:install|manage)|workspaces|here|only|\())"
    );
    let mut in_use = HashMap::new();
    for document in subject.documents {
        let (mut rivals, mut comparisons) = (HashMap::new(), HashMap::new());
        let commands = commands::given(
            document,
            &pattern!(r"(?-u:\b)(?:npm|pnpm|yarn|bun|poetry|pipenv|pdm|uv)(?-u:\b)"),
            subject.tree,
        );
        let installs = commands
            .iter()
            .filter(|it| !it.is_elsewhere)
            .filter_map(|command| install(subject.tree, document, command));
        let claimed = claims
            .captures_iter(&document.text)
            .filter_map(|found| found.get(1))
            .filter(|name| document.outline.block_at(name.start()).is_none());
        for (place, verb) in installs.chain(claimed.map(|name| (name.range(), None))) {
            let stated = document.text[place.clone()].split(' ').next().unwrap_or_default().to_lowercase();
            if *in_use.entry(stated.clone()).or_insert_with(|| is_in_use(subject.tree, &stated)) {
                continue;
            }
            let rival = rivals
                .entry(stated.clone())
                .or_insert_with(|| nearest_rival(subject.tree, document, &stated));
            let Some((right, proof)) = rival.clone() else { continue };
            // A passage that names both is comparing them, or serves any project.
            let passage = document
                .outline
                .block_at(place.start)
                .map_or(document.line_around(place.start), |block| block.place.clone());
            let mut named = document.text[passage.clone()].split(|c: char| !c.is_alphanumeric());
            if *comparisons.entry((passage, right)).or_insert_with(|| named.any(|word| word == right))
                || document.is_negated(&place)
                || document.is_historical(&place)
                || document.is_hypothetical(&place)
            {
                continue;
            }
            let fix =
                verb.map_or(Some(right.into()), |verb| Some(format!("{right} {}", verb.in_words_of(right)?)));
            hits.push(
                document
                    .hit(place, format!("this project uses {right}, not {stated}"), proof)
                    .replaced_by(fix),
            );
        }
    }
    hits
}

#[derive(Clone, Copy)]
enum Verb {
    InstallAll,
    InstallLocked,
    Add,
    Run,
    /// With options that another manager spells differently.
    Untranslatable,
}

impl Verb {
    fn in_words_of(self, manager: &str) -> Option<&'static str> {
        Some(match (self, manager) {
            (Self::Untranslatable, _) => return None,
            (Self::InstallLocked, _) => "install --frozen-lockfile",
            (Self::InstallAll, "uv") => "sync",
            (Self::InstallAll, _) | (Self::Add, "npm" | "pipenv") => "install",
            (Self::Add, _) => "add",
            (Self::Run, _) => "run",
        })
    }
}

/// Running a script works with any of Node's managers, so only installing counts for them.
fn install(
    tree: &Tree,
    document: &Document,
    command: &Given,
) -> Option<(std::ops::Range<usize>, Option<Verb>)> {
    let operands = command.operands();
    let is_own_package =
        |name: &str| tree.manifests.iter().any(|it| it.text.contains(&format!("\"name\": \"{name}\"")));
    let verb = match (operands.first()?.text, operands.get(1)) {
        _ if command.words.iter().any(|word| ["-g", "--global", "--no-save"].contains(&word.text)) => {
            return None;
        }
        ("ci", None) => Verb::InstallLocked,
        ("install" | "i" | "sync", None) => Verb::InstallAll,
        // A skill's reference pages teach a library to anyone, and so does the line that installs this very package.
        ("install" | "i" | "add", Some(name))
            if !is_own_package(name.text)
                && !is_for_others(document, command, name.text)
                && document.role != evo_core::instructions::Role::SkillSupport =>
        {
            Verb::Add
        }
        ("run", Some(_)) if ["poetry", "pipenv", "pdm"].contains(&command.program()) => Verb::Run,
        _ => return None,
    };
    let has_options = command.words.iter().any(|word| word.text.starts_with('-') && word.text != "-D");
    let verb = if has_options && !matches!(verb, Verb::Run) { Verb::Untranslatable } else { verb };
    Some((command.place.start..operands[0].end, Some(verb)))
}

/// The line speaks to the project's own users, or stands in a skill about this very library.
fn is_for_others(document: &Document, command: &Given, package: &str) -> bool {
    let library = package.trim_start_matches('@').split(['/', '@']).next().unwrap_or_default();
    let about = || {
        format!("{} {}", document.found_at, document.field("description").unwrap_or_default()).to_lowercase()
    };
    pattern!(r"(?-u:\b)(?:consumers?|users|customers|our (?:package|library))(?-u:\b)")
        .is_match(&document.sentence(&command.place).0)
        || (document.skill_name().is_some() && about().contains(library))
}

/// Whether the manager has a lockfile or settings anywhere in the project.
fn is_in_use(tree: &Tree, manager: &str) -> bool {
    let lockfiles = LOCKFILES.iter().filter(|(_, owner)| *owner == manager);
    let is_locked = lockfiles.flat_map(|(name, _)| tree.find_ending(name)).any(|path| !is_aside(path));
    let (table, pin) = (format!("[tool.{manager}"), format!("\"{manager}@"));
    is_locked || tree.manifests.iter().any(|it| it.text.contains(&table) || it.text.contains(&pin))
}

/// The rival that owns the nearest lockfile, and the proof of it.
fn nearest_rival(tree: &Tree, document: &Document, stated: &str) -> Option<(&'static str, String)> {
    let rivals = RIVALS.into_iter().find(|rivals| rivals.contains(&stated))?;
    folders_of(&document.path).find_map(|folder| {
        let locked = LOCKFILES.iter().filter(|(_, manager)| rivals.contains(manager)).filter_map(
            |(lockfile, manager)| Some((*manager, join(folder, lockfile).filter(|path| tree.has(path))?)),
        );
        let declared = || {
            let path = join(folder, "package.json")?;
            let field =
                pattern!(r#""packageManager" *: *"([a-z]+)@"#).captures(&tree.text(&path)?)?[1].to_owned();
            Some((
                *rivals.iter().find(|rival| **rival == field)?,
                format!("{path} names {field} as its packageManager"),
            ))
        };
        declared().or_else(|| {
            locked
                .map(|(manager, path)| (manager, format!("there is {path}, and no lockfile of {stated}")))
                .next()
        })
    })
}
