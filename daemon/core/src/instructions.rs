//! The kinds of instruction file, told apart by their paths.

pub const LESSONS: &str = ".claude/evolution/lessons";

/// As proposals spell the folder, wherever the data folder is.
pub const GLOBAL_LESSONS: &str = "~/.skill-evo/lessons";

/// A skill of this size must be compressed before anything is added.
pub const FULL_SKILL_BYTES: usize = 15 << 10;

pub const MEMORY_FILES: [&str; 3] = ["CLAUDE.md", "CLAUDE.local.md", "AGENTS.md"];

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
