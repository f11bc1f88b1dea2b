//! Corrections as a Markdown log, and as the one-line captures that a portable prompt asks for.

use evo_core::model::When;
use evo_core::text::pattern;

use super::{ToolData, in_domain, lesson};

pub fn read(_: &str, text: &str) -> ToolData {
    // A date, what was wrong, the domain, and the rule.
    let capture = pattern!(
        r"(?m)^[-*>` \t]*(?:[A-Z][A-Z -]*CAPTURE:? *)?\[?[0-9]{4}-[0-9]{2}-[0-9]{2}\]? *\|[^|\n]*\|([^|\n]*)\|(.+?)`*$"
    );
    let captured = capture
        .captures_iter(text)
        .map(|found| lesson(&found[2], in_domain(found[1].trim().trim_start_matches("domain:"))));
    let prose: String = text.split("```").step_by(2).collect();
    let entries =
        prose.split("\n## ").chain(prose.strip_prefix("## ").and_then(|rest| rest.split("\n## ").next()));
    let logged = entries
        .filter(|entry| pattern!(r"\A[0-9]{4}-[0-9]{2}-[0-9]{2}").is_match(entry))
        .filter_map(|entry| {
            let field = |label: &str| {
                entry
                    .lines()
                    .find_map(|line| {
                        Some(
                            evo_core::text::without_bold(line)
                                .into_owned()
                                .trim_start_matches(['-', ' '])
                                .strip_prefix(label)?
                                .trim()
                                .to_owned(),
                        )
                    })
                    .filter(|it| !it.is_empty())
            };
            let rule: Vec<String> =
                field("The correction:").into_iter().chain(field("Catch it next time:")).collect();
            (!rule.is_empty()).then(|| {
                lesson(&rule.join(" "), field("Domain:").map_or(When::default(), |domain| in_domain(&domain)))
            })
        });
    ToolData { lessons: captured.chain(logged).collect(), ..ToolData::default() }
}
