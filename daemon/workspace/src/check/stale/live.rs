//! Finds advice that sessions have shown to be wrong. Without the daemon's record these lints find nothing.

use evo_core::model::Category;
use evo_core::text::pattern;

use crate::check::{Hit, Lint, Subject};
use crate::instructions::document::Document;
use crate::review::Judgements;

pub const FAILING: Lint = Lint {
    name: "failing-command",
    category: Category::Stale,
    about: "A documented command that has failed at least twice in sessions and not worked since, while another did its job.",
    find: failing,
};

pub const DEPRECATED: Lint = Lint {
    name: "deprecated",
    category: Category::Stale,
    about: "Something recommended here that a tool called deprecated during a session.",
    find: deprecated,
};

#[derive(Default)]
pub struct Experience {
    pub replacements: Vec<Replacement>,
    /// Lines of output.
    pub deprecations: Vec<String>,
    pub judgements: Judgements,
    /// Those that the project is used with.
    pub agents: Vec<&'static evo_clients::Agent>,
}

pub struct Replacement {
    pub failed: String,
    pub times: usize,
    pub worked: String,
}

/// The places where the document gives `words` as code, and does not warn against them.
fn recommendations<'d>(
    document: &'d Document,
    words: &'d str,
) -> impl Iterator<Item = std::ops::Range<usize>> {
    let is_part = |c: char| c.is_alphanumeric() || "_-:".contains(c);
    document.text.match_indices(words).map(|(start, _)| start..start + words.len()).filter(move |place| {
        let is_whole = !document.text[..place.start].ends_with(is_part)
            && !document.text[place.end..].starts_with(is_part);
        is_whole
            && !document.outline.is_prose(place.start)
            && !document.is_negated(place)
            && !document.is_said_to_fail(place)
            && !document.is_historical(place)
    })
}

fn failing<'a>(subject: &Subject<'a>) -> Vec<Hit<'a>> {
    let mut hits = Vec::new();
    for Replacement { failed, times, worked } in &subject.experience.replacements {
        for document in subject.documents {
            // `pytest` within `uv run pytest` is not the command that failed.
            let starts_a_command = |place: &std::ops::Range<usize>| {
                pattern!(r"(?:\A|`|&&|;|\$)\s*\z").is_match(&document.sentence(place).0)
            };
            let proof =
                format!("it failed {times} times in sessions and has not worked since; `{worked}` did");
            let hit = |place| {
                document
                    .hit(place, format!("`{failed}` keeps failing"), &proof)
                    .replaced_by(Some(worked.clone()))
            };
            hits.extend(recommendations(document, failed).filter(starts_a_command).map(hit));
        }
    }
    hits
}

fn deprecated<'a>(subject: &Subject<'a>) -> Vec<Hit<'a>> {
    let named = pattern!(concat!(
        r#"([A-Za-z@-][A-Za-z0-9_@./:-]*[A-Za-z0-9])(?:\(\))?[`'"]?(?: (?:option|flag|command|method|function|module|package|API))? (?:is|are|has been|was) (?:now )?deprecated"#,
        r#"|deprecated (?:[a-z]+ [`'"])?(@?[A-Za-z][A-Za-z0-9_./:-]+)[@`'"]"#,
    ));
    let mut hits = Vec::new();
    for warning in &subject.experience.deprecations {
        let Some(name) = named.captures(warning).and_then(|found| found.iter().skip(1).flatten().next())
        else {
            continue;
        };
        // A warning gives the full name, where a document may give only its last two parts.
        let name = name
            .as_str()
            .rmatch_indices('.')
            .nth(1)
            .map_or(name.as_str(), |(dot, _)| &name.as_str()[dot + 1..]);
        for document in subject
            .documents
            .iter()
            .filter(|_| name.len() > 3 && !["This", "this", "option", "package"].contains(&name))
        {
            let hit = |place| {
                document.hit(
                    place,
                    format!("`{name}` is deprecated"),
                    format!("a command printed: {warning}"),
                )
            };
            hits.extend(recommendations(document, name).take(1).map(hit));
        }
    }
    hits
}
