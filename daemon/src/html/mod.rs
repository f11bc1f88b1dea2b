//! What the dashboard and the report's page share: the frame, the style and the charts. No I/O.

pub mod chart;
pub mod timeline;

use evo_core::text::{pattern, printable};
use maud::{DOCTYPE, Markup, PreEscaped, html};

/// `nonce` lets the style through a content security policy.
pub fn document(title: &str, nonce: &str, body: Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                link rel="icon" href="data:,";
                style nonce=(nonce) { (PreEscaped(include_str!("style.css"))) }
            }
            body { (body) }
        }
    }
}

/// A sentence whose backticks mark code, and whose dates do not break across lines.
pub fn prose(text: &str) -> Markup {
    let parts = pattern!(r"(?s)`([^`]+)`|([0-9]{4}-[0-9]{2}-[0-9]{2})|[^`0-9]+|.");
    html! {
        @for part in parts.captures_iter(&printable(text)) {
            @match (part.get(1), part.get(2)) {
                (Some(code), _) => code { (code.as_str()) },
                (_, Some(date)) => time { (date.as_str()) },
                _ => (&part[0]),
            }
        }
    }
}
