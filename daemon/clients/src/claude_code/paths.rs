//! Where Claude Code keeps things.

use std::path::{Path, PathBuf};

use crate::user_home;

/// The client's own folder, normally `~/.claude`.
pub fn client_home() -> Option<PathBuf> {
    skill_evo_hook::home::path_variable("CLAUDE_CONFIG_DIR").or_else(|| Some(user_home()?.join(".claude")))
}

/// The file behind `/name`. The client prefers the user's skill to the project's.
pub fn skill_file(checkout: &Path, name: &str) -> Option<PathBuf> {
    let roots = client_home().into_iter().chain([checkout.join(".claude")]);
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
