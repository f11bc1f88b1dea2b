//! Finds characters that a reader cannot see.

use evo_core::model::{Category, Severity, Splice};
use evo_core::text::pattern;
use evo_core::text::{head, hidden};

use crate::check::{Hit, Lint, Subject};

pub const LINT: Lint = Lint {
    name: "hidden-unicode",
    category: Category::Security,
    about: "Characters that a reader cannot see and the model can: zero-width ones, direction overrides and tags.",
    find,
};

fn find<'a>(subject: &Subject<'a>) -> Vec<Hit<'a>> {
    let can_hide_text = pattern!(
        r"[\x{200B}-\x{200D}\x{2060}-\x{2064}\x{FEFF}\x{202A}-\x{202E}\x{2066}-\x{2069}\x{E0000}-\x{E007F}]+"
    );
    let mut hits = Vec::new();
    for document in subject.documents {
        for place in hidden::find(&document.text) {
            for run in can_hide_text.find_iter(&document.text[place.clone()]) {
                let place = place.start + run.start()..place.start + run.end();
                // A zero-width space before a fence is the usual way to show one inside another.
                if run.len() == 3 && document.text[place.end..].starts_with("``") {
                    continue;
                }
                let proof = format!(
                    "{} of them, from {}",
                    run.as_str().chars().count(),
                    head(run.as_str(), 1).escape_unicode()
                );
                let hit =
                    document.hit(place.clone(), "invisible characters", proof).with_severity(Severity::Error);
                hits.push(Hit { splice: Some(Splice { place, text: String::new() }), ..hit });
            }
        }
    }
    hits
}
