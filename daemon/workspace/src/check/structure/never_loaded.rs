//! Finds skills in places where the client does not look.

use std::collections::HashSet;

use evo_core::model::Category;
use evo_core::text::path::name_of;

use crate::check::{Hit, Lint, Subject};
use crate::instructions::document::Document;

pub const LINT: Lint = Lint {
    name: "never-loaded",
    category: Category::Structure,
    about: "A skill in a place where the client does not look. It loads only .claude/skills/NAME/SKILL.md.",
    find,
};

fn find<'a>(subject: &Subject<'a>) -> Vec<Hit<'a>> {
    let listed: HashSet<&str> = subject.documents.iter().map(|it| it.found_at.as_str()).collect();
    let judge = |document: &'a Document| {
        let (owner, inside) = document.found_at.split_once(".claude/skills/")?;
        let top = format!("{owner}.claude/skills/{}", inside.split('/').next()?);
        // Listed, not looked up: some file systems would take `skill.md` for it.
        let is_part_of_something = listed.contains(format!("{top}/SKILL.md").as_str())
            || subject.tree.has(&format!("{top}/.claude-plugin"));
        let is_meant_as_a_skill = name_of(inside).eq_ignore_ascii_case("SKILL.md")
            || document.field("description").is_some()
            || inside.starts_with("learned/")
            || !inside.contains('/');
        let name =
            inside.rsplit('/').find(|name| !name.eq_ignore_ascii_case("SKILL.md"))?.trim_end_matches(".md");
        let mut hit = document.hit_whole(
            "the client never loads a skill from here",
            "it loads only .claude/skills/NAME/SKILL.md, one folder deep",
        );
        hit.fix = Some(format!("{owner}.claude/skills/{name}/SKILL.md"));
        (is_meant_as_a_skill
            && !is_part_of_something
            && !["README", "CLAUDE", "AGENTS", "index"].contains(&name))
        .then_some(hit)
    };
    subject.documents.iter().filter_map(judge).collect()
}
