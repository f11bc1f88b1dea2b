//! The Markdown files that tell Claude how to work in a checkout.

use std::fs;
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;

pub const LESSONS: &str = ".claude/evolution/lessons";
/// As proposals spell the folder, wherever the data folder is.
pub const GLOBAL_LESSONS: &str = "~/.skill-evo/lessons";
pub const SIZE_LIMIT: u64 = 1 << 20;

/// A skill of this size must be compressed before anything is added.
pub const FULL_SKILL_BYTES: usize = 15 << 10;

const MEMORY_FILES: [&str; 3] = ["CLAUDE.md", "CLAUDE.local.md", "AGENTS.md"];
const WALK_DEPTH: usize = 8;
const WALK_ENTRIES: usize = 200_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// CLAUDE.md and its like.
    Memory,
    Rule,
    Skill,
    /// Any other Markdown file in a skill's folder.
    SkillSupport,
    Command,
    Agent,
    Knowledge,
    Lesson,
}

/// What a path from the checkout's root is to the client, if anything.
pub fn role_of(path: &str) -> Option<Role> {
    let parts: Vec<&str> = path.split('/').collect();
    if !path.ends_with(".md") || parts.iter().any(|part| matches!(*part, ".git" | "node_modules")) {
        return None;
    }
    if let ["~", ".skill-evo", "lessons", _] = parts[..] {
        return Some(Role::Lesson);
    }
    let parts: Vec<&str> = parts
        .into_iter()
        .filter(|part| !(*part == "workspace" && path.starts_with("~/.openclaw/")))
        .collect();
    let inside = parts.iter().rposition(|part| matches!(*part, ".claude" | ".agents" | ".openclaw"));
    match inside.map_or(&[][..], |index| &parts[index + 1..]) {
        ["skills", .., "SKILL.md"] => Some(Role::Skill),
        ["skills", _, ..] => Some(Role::SkillSupport),
        ["rules", _, ..] => Some(Role::Rule),
        ["commands", _, ..] => Some(Role::Command),
        ["agents", _, ..] => Some(Role::Agent),
        ["knowledge", _, ..] => Some(Role::Knowledge),
        ["evolution", "lessons", _] => Some(Role::Lesson),
        _ => MEMORY_FILES.contains(parts.last()?).then_some(Role::Memory),
    }
}

/// The folder name of the skill that `path` belongs to.
pub fn skill_of(path: &str) -> Option<&str> {
    Some(path.split_once("/skills/")?.1.split_once('/')?.0)
}

/// Its size in bytes, whichever line ends it has.
pub fn weight(text: &str) -> usize {
    text.len() - text.matches('\r').count()
}

pub struct InstructionFile {
    pub path: String,
    pub role: Role,
    pub text: String,
}

/// The checkout's readable instruction files, each once however many links lead to it.
pub fn read_all(checkout: &Path) -> Vec<InstructionFile> {
    let mut seen = std::collections::HashSet::new();
    let read = |(role, path): (Role, String)| {
        let real = checkout.join(&path).canonicalize().ok()?;
        let text = read_small(&real).filter(|_| seen.insert(real))?;
        Some(InstructionFile { path, role, text })
    };
    find(checkout).into_iter().filter_map(read).collect()
}

/// Paths from the root, sorted. Those at the top count even if git ignores them, as many do.
pub fn find(checkout: &Path) -> Vec<(Role, String)> {
    let tracked = WalkBuilder::new(checkout)
        .hidden(false)
        .require_git(false)
        .max_depth(Some(WALK_DEPTH))
        .filter_entry(|entry| !is_foreign(entry))
        .build();
    let relative =
        |entry: ignore::DirEntry| Some(entry.path().strip_prefix(checkout).ok()?.to_str()?.to_owned());
    among(checkout, tracked.take(WALK_ENTRIES).flatten().filter_map(relative))
}

/// As `find`, where the checkout has been walked already.
pub fn among(checkout: &Path, files: impl Iterator<Item = String>) -> Vec<(Role, String)> {
    let client_folder = WalkBuilder::new(checkout.join(".claude"))
        .standard_filters(false)
        .follow_links(true)
        .max_depth(Some(WALK_DEPTH))
        .filter_entry(|entry| !is_foreign(entry))
        .build();
    let mut found: Vec<(Role, String)> =
        (client_folder.take(WALK_ENTRIES).flatten().map(ignore::DirEntry::into_path))
            .chain(
                files
                    .filter(|path| path.ends_with(".md"))
                    .chain(MEMORY_FILES.map(Into::into))
                    .map(|path| checkout.join(path)),
            )
            .filter_map(|file| {
                let path = file.strip_prefix(checkout).ok()?.to_str()?;
                Some((role_of(path).filter(|_| file.is_symlink() || file.is_file())?, path.to_owned()))
            })
            .collect();
    found.sort();
    found.dedup();
    found
}

/// Git's own folder, dependencies, and other repositories or worktrees inside this one.
pub(super) fn is_foreign(entry: &ignore::DirEntry) -> bool {
    let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
    let named = matches!(entry.file_name().to_str(), Some(".git" | "node_modules"));
    is_folder && entry.depth() > 0 && (named || entry.path().join(".git").exists())
}

pub fn read_small(file: &Path) -> Option<String> {
    fs::metadata(file).ok().filter(|it| it.is_file() && it.len() <= SIZE_LIMIT)?;
    Some(String::from_utf8_lossy(&fs::read(file).ok()?).into())
}

/// The file behind `/name`. The client prefers the user's skill to the project's.
pub fn skill_file(checkout: &Path, name: &str) -> Option<PathBuf> {
    let roots = super::client_home().into_iter().chain([checkout.join(".claude")]);
    let places = |root: PathBuf| {
        [format!("skills/{name}/SKILL.md"), format!("commands/{}.md", name.replace(':', "/"))]
            .map(|place| root.join(place))
    };
    roots.flat_map(places).find(|file| file.is_file())
}

/// The folder of a project's auto memory, from the client's own.
pub fn auto_memory(project: &Path) -> String {
    format!(
        "projects/{}/memory",
        project.to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "-")
    )
}

/// What Claude reads here beside the project's own files. `data` is skill-evo's folder.
pub fn personal(data: &Path, project: &Path) -> Vec<InstructionFile> {
    let (client, home) = (super::client_home().unwrap_or_default(), super::user_home().unwrap_or_default());
    let own = [
        "CLAUDE.md".into(),
        "rules".into(),
        "skills".into(),
        "memory".into(),
        auto_memory(project),
        auto_memory(&home),
    ];
    let places = own
        .into_iter()
        .map(|inside| (format!("~/.claude/{inside}"), client.join(inside)))
        .chain([(GLOBAL_LESSONS.into(), data.join("lessons"))]);
    let mut files = Vec::new();
    for (shown, place) in places {
        for file in WalkBuilder::new(&place)
            .standard_filters(false)
            .max_depth(Some(2))
            .build()
            .flatten()
            .take(1_000)
            .map(ignore::DirEntry::into_path)
        {
            let path = Path::new(&shown)
                .join(file.strip_prefix(&place).unwrap_or(&file))
                .to_string_lossy()
                .trim_end_matches('/')
                .to_owned();
            let text = (path.ends_with(".md") && files.iter().all(|it: &InstructionFile| it.path != path))
                .then(|| read_small(&file))
                .flatten();
            files.extend(text.map(|text| InstructionFile {
                role: role_of(&path).unwrap_or(Role::Memory),
                path,
                text,
            }));
        }
    }
    files
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_markdown_in_known_places_has_a_role() {
        assert_eq!(role_of("web/CLAUDE.md"), Some(Role::Memory));
        assert_eq!(role_of("web/.claude/skills/a/SKILL.md"), Some(Role::Skill));
        assert_eq!(role_of(".claude/rules/style/tabs.md"), Some(Role::Rule));
        for other in ["README.md", ".claude/settings.json", ".claude/hooks/a.md", ".git/CLAUDE.md"] {
            assert_eq!(role_of(other), None, "{other}");
        }
    }
}
