use evo_core::model::Category;
use evo_core::text::terms::{likeness, terms};

use crate::check::{Hit, Lint, Subject};

pub const LINT: Lint = Lint {
    name: "similar-skills",
    category: Category::Consistency,
    about: "Two skills with nearly the same description and text. Claude picks either, and edits reach only one.",
    find,
};

fn find<'a>(subject: &Subject<'a>) -> Vec<Hit<'a>> {
    let skills = subject.documents.iter().filter(|it| it.skill_name().is_some());
    let skills: Vec<_> = skills
        .map(|it| (it, terms(&it.field("description").unwrap_or_default()), std::cell::OnceCell::new()))
        .collect();
    let mut hits = Vec::new();
    for (index, later) in skills.iter().enumerate() {
        let twin = skills[..index].iter().find(|earlier| {
            let bodies = || {
                [earlier, &later].map(|(skill, _, body)| {
                    body.get_or_init(|| terms(&skill.text[skill.outline.body..])).clone()
                })
            };
            likeness(&earlier.1, &later.1) >= 0.7 && {
                let [a, b] = bodies();
                a.len() >= 3 && likeness(&a, &b) >= 0.8
            }
        });
        hits.extend(twin.map(|(twin, ..)| {
            later.0.hit_whole(
                "this skill nearly repeats another",
                format!("{} has most of the same words; merge them", twin.path),
            )
        }));
    }
    hits
}
