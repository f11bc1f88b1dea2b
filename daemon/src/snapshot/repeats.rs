//! Loading what a project's user has asked for, in their own words.

use std::collections::BTreeMap;

use anyhow::Result;
use evo_core::model::{Relation, RuleId};
use evo_core::pass::repeats::{AskedFor, Repeats};

use crate::store::{Db, ProjectId, links, remarks};

/// So many of the latest prompts show which words are common.
const PROMPTS: u32 = 1_000;

pub fn load(db: &Db, project: ProjectId) -> Result<Repeats> {
    let mut asked = BTreeMap::<RuleId, Vec<String>>::new();
    let links = links::of_project(db, project)?.into_iter();
    for link in links.filter(|it| it.elsewhere.is_none() && it.remark.remark.is_users_words()) {
        match link.relation {
            Relation::Says => asked.entry(link.rule).or_default().push(link.remark.remark.text),
            Relation::Reverses => drop(asked.remove(&link.rule)),
        }
    }
    let mut rules = Vec::new();
    for (id, prompts) in asked {
        rules.extend(links::words_of(db, project, &id)?.map(|text| AskedFor { id, text, prompts }));
    }
    let all_prompts =
        if rules.is_empty() { Vec::new() } else { remarks::latest_texts(db, project, PROMPTS)? };
    Ok(Repeats::new(rules, &all_prompts))
}
