//! Finds rules that another agent in use here never loads.

use evo_core::model::Category;
use evo_core::rules::loaded::LoadedText;
use evo_core::rules::statements;
use evo_core::text::blocks::Blocks;
use evo_core::text::counted;

use crate::check::{Hit, Lint, Subject};

pub const LINT: Lint = Lint {
    name: "unseen-by-agent",
    category: Category::Structure,
    about: "Rules that Claude Code loads in every session, and that Codex, where it is used too, does not.",
    find,
};

fn find<'a>(subject: &Subject<'a>) -> Vec<Hit<'a>> {
    let mut hits = Vec::new();
    for agent in &subject.experience.agents {
        let Some(loaded) = agent.instructions.map(|read| LoadedText::of(&read(&subject.tree.root))) else {
            continue;
        };
        for document in subject.documents.iter().filter(|it| it.is_always_loaded()) {
            let blocks = Blocks::of(&document.text);
            let unseen: Vec<_> = statements::asking(&blocks).filter(|it| !loaded.holds(it.words())).collect();
            let message = format!(
                "{} does not load {} of this file, from here on",
                agent.title,
                counted(unseen.len(), "rule")
            );
            let proof = "it reads only AGENTS.md, up to 32 KiB and with no imports; hooks give it those that were learned, so move the others there and import that file with `@AGENTS.md`";
            hits.extend(unseen.first().map(|first| document.hit(first.place(), message, proof)));
        }
    }
    hits
}
