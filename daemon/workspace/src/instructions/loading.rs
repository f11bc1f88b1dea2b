//! Which instruction files the client loads, and when.

use std::collections::{HashMap, VecDeque};
use std::path::Path;

use evo_clients::claude_code::paths::client_home;
use evo_clients::user_home;
use evo_core::instructions::Role;
use evo_core::model::Loading;
use evo_core::privacy::credentials::is_secrets_file;
use evo_core::text::path::{folder_of, folders_of, join, name_of};

use super::document::Document;
use super::settings::ClientSettings;
use super::{among, is_text_file};
use super::{frontmatter, imports};
use crate::links;
use crate::tree::is_aside;

/// The client follows imports this many files deep.
pub const IMPORT_DEPTH: usize = 4;
const CLIENT_FOLDER: &str = "~/.claude/";

/// The instruction files among `files`, those under `.claude` and all that they import, each once.
/// `extra` is read although it is in no place that the client knows.
pub fn of_project(root: &Path, files: impl Iterator<Item = String>, extra: Option<String>) -> Vec<Document> {
    let mut found = among(root, files);
    found.retain(|(_, path)| path.starts_with(".claude/") || !is_aside(path));
    found.extend(
        extra.map(|path| (if name_of(&path) == "SKILL.md" { Role::Skill } else { Role::SkillSupport }, path)),
    );
    // Of two names for one file, the one that the client loads comes first.
    found.sort_by_key(|(role, path)| (*role, path.starts_with(".agents/") || path.ends_with("AGENTS.md")));
    with_imports(root, found)
}

/// The user's own CLAUDE.md, rules, skills and commands, and all that they import. Paths begin with `~`.
pub fn of_user(root: &Path) -> Vec<Document> {
    let Some(client) = client_home().filter(|client| *client != root.join(".claude")) else {
        return Vec::new();
    };
    let below = |folder: &'static str, role: Role| {
        let walk = ignore::WalkBuilder::new(client.join(folder))
            .standard_filters(false)
            .follow_links(true)
            .max_depth(Some(if role == Role::Skill { 2 } else { 4 }))
            .sort_by_file_name(Ord::cmp)
            .build();
        let paths = walk
            .flatten()
            .filter_map(|entry| Some(entry.path().strip_prefix(&client).ok()?.to_str()?.to_owned()));
        let ending = if role == Role::Skill { "/SKILL.md" } else { ".md" };
        paths
            .filter(|path| path.ends_with(ending))
            .map(|path| (role, format!("{CLIENT_FOLDER}{path}")))
            .collect::<Vec<_>>()
    };
    let memory =
        client.join("CLAUDE.md").is_file().then(|| (Role::Memory, format!("{CLIENT_FOLDER}CLAUDE.md")));
    let others = [below("rules", Role::Rule), below("skills", Role::Skill), below("commands", Role::Command)];
    with_imports(root, memory.into_iter().chain(others.concat()).collect())
}

/// Where a path of a project, or one that begins with `~`, is on disk.
pub fn on_disk(root: &Path, path: &str) -> std::path::PathBuf {
    match (path.strip_prefix(CLIENT_FOLDER), path.strip_prefix("~/")) {
        (Some(inside), _) => client_home().unwrap_or_default().join(inside),
        (_, Some(inside)) => user_home().unwrap_or_default().join(inside),
        _ => root.join(path),
    }
}

struct Unread {
    role: Role,
    path: String,
    /// When the file that imports it loads, and how many imports lead to it.
    imported: Option<(Loading, usize)>,
}

fn with_imports(root: &Path, found: Vec<(Role, String)>) -> Vec<Document> {
    let mut unread: VecDeque<Unread> =
        found.into_iter().map(|(role, path)| Unread { role, path, imported: None }).collect();
    let (mut documents, mut places) = (Vec::<Document>::new(), HashMap::<String, usize>::new());
    let excluded = ClientSettings::read(root).excluded_instructions();
    while let Some(Unread { role, path, imported }) = unread.pop_front() {
        let mut document = read(root, &path, role);
        let (loads, depth) = imported.unwrap_or_else(|| (by_place(root, &document), 0));
        document.is_excluded =
            matches!(role, Role::Memory | Role::Rule) && excluded.is_match(on_disk(root, &path));
        document.loads = if document.is_excluded { Loading::Never } else { loads };
        let known = places.get(&document.path).copied();
        if known.is_some_and(|place| eagerness(&documents[place].loads) >= eagerness(&document.loads)) {
            continue;
        }
        let loads = if depth < IMPORT_DEPTH { document.loads.clone() } else { Loading::Never };
        let imports = imported_files(root, &document).into_iter();
        unread.extend(imports.map(|path| Unread {
            role: Role::Memory,
            path,
            imported: Some((loads.clone(), depth + 1)),
        }));
        match known {
            Some(place) => documents[place].loads = document.loads,
            None => {
                places.insert(document.path.clone(), documents.len());
                documents.push(document);
            }
        }
    }
    documents
}

fn read(root: &Path, path: &str, role: Role) -> Document {
    if !path.starts_with('~') {
        return Document::read(root, path, role);
    }
    let mut document = Document::read(root, &on_disk(root, path).to_string_lossy(), role);
    (document.path, document.found_at) = (path.into(), path.into());
    document
}

fn eagerness(loads: &Loading) -> u8 {
    match loads {
        Loading::Never => 0,
        Loading::Always => 2,
        _ => 1,
    }
}

/// An import is resolved from its own file's folder. Only the user's own files may name their home.
pub fn imported_files(root: &Path, document: &Document) -> Vec<String> {
    let is_users_own = document.found_at.starts_with('~');
    // A repository can bring a CLAUDE.local.md too.
    let may_import = |path: &String| {
        is_users_own || (document.found_at.ends_with("CLAUDE.local.md") && path.starts_with(CLIENT_FOLDER))
    };
    let resolve = |written: &str| match written.starts_with("~/") {
        true => join("", written).filter(may_import),
        false => join(folder_of(&document.found_at), written),
    };
    let followed = imports::of(document).into_iter().filter(|it| !it.is_glued && !it.path.starts_with('/'));
    let paths = followed.filter_map(|it| resolve(&it.path));
    let is_readable = |path: &String| match path.starts_with('~') {
        true => may_import(path) && !is_secrets_file(path),
        false => links::may_read(root, &root.join(path)),
    };
    paths.filter(|path| is_text_file(path) && on_disk(root, path).is_file()).filter(is_readable).collect()
}

/// When a file loads that nothing imports.
fn by_place(root: &Path, document: &Document) -> Loading {
    let path = document.found_at.as_str();
    // The folder that the file, or the `.claude` around it, belongs to.
    let owner =
        path.rsplit_once(".claude/").map_or(folder_of(path), |(owner, _)| owner.trim_end_matches('/'));
    let with_its_folder = match owner {
        "" | "~" => Loading::Always,
        folder => Loading::Paths { paths: vec![format!("{folder}/**")] },
    };
    match document.role {
        Role::Memory if name_of(path) == "AGENTS.md" && why_agents_file_is_hidden(root, owner).is_some() => {
            Loading::Never
        }
        Role::Memory => with_its_folder,
        _ if !path.contains(".claude/") => Loading::Never,
        Role::Rule => match frontmatter::as_read(&document.text).map(|it| it.list("paths")) {
            Some(paths) if paths.iter().any(|it| it != "**") => Loading::Paths { paths },
            _ => with_its_folder,
        },
        Role::Skill => {
            document.skill_name().map_or(Loading::Never, |name| Loading::Skill { name: name.into() })
        }
        Role::Command => {
            let inside = path.rsplit(".claude/commands/").next().unwrap_or(path);
            Loading::Skill { name: inside.trim_end_matches(".md").replace('/', ":") }
        }
        Role::SkillSupport | Role::Agent | Role::Knowledge | Role::Lesson => Loading::Never,
    }
}

/// Why the client does not load an AGENTS.md of this folder by itself.
pub fn why_agents_file_is_hidden(root: &Path, folder: &str) -> Option<String> {
    let settings = ClientSettings::read(root);
    let above =
        root.ancestors().skip(1).flat_map(|it| ["CLAUDE.md", "CLAUDE.local.md"].map(|name| it.join(name)));
    let hider = claude_file_over(root, folder)
        .or_else(|| Some(above.into_iter().find(|it| it.is_file())?.display().to_string()));
    let hidden =
        hider.filter(|_| !settings.loads_both_memory_files()).map(|it| format!("{it} takes its place"));
    hidden.or_else(|| {
        Some(format!("Claude Code {} loads no AGENTS.md", settings.version_without_agents_file()?))
    })
}

/// In the folder or above it. Such a file hides an AGENTS.md.
pub fn claude_file_over(root: &Path, folder: &str) -> Option<String> {
    let names = ["CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md"];
    let folders = [folder].into_iter().chain(folders_of(folder));
    folders
        .flat_map(|folder| names.map(|name| join(folder, name)))
        .flatten()
        .find(|path| root.join(path).exists())
}

/// When a file with this text would load from that place, if nothing imported it.
pub fn of_text(root: &Path, path: &str, role: Role, text: &str) -> Loading {
    by_place(root, &Document::of_text(path, role, text))
}
