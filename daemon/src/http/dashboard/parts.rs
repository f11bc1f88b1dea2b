//! The pieces of markup that several pages use.

use evo_core::model::Verdict;
use maud::{Markup, html};

/// The first cell heads its row. On a phone, each other cell shows its column's name.
pub fn table<const N: usize>(columns: [&str; N], rows: impl IntoIterator<Item = [Markup; N]>) -> Markup {
    html! {
        table {
            thead { tr { @for column in columns { th scope="col" { (column) } } } }
            tbody {
                @for row in rows {
                    tr { th scope="row" { (row[0]) } @for (column, cell) in columns.iter().zip(&row).skip(1) { td data-label=(column) { (cell) } } }
                }
            }
        }
    }
}

/// What a page says while it has nothing to show, and what will fill it.
pub fn empty(what: &str, command: &str, rest: &str) -> Markup {
    html! { div.card { p { (what) } p.quiet { "Run " code { (command) } " " (rest) } } }
}

pub fn diff(text: &str) -> Markup {
    html! {
        @if text.is_empty() { p.quiet { "No file changes." } } @else {
            pre.diff {
                @for line in text.lines().filter(|line| !line.is_empty()) {
                    @match line.as_bytes()[0] {
                        b'+' => ins { (line) },
                        b'-' => del { (line) },
                        b' ' => span { (line) },
                        _ => b { (line) },
                    }
                }
            }
        }
    }
}

pub fn badge(verdict: Verdict) -> Markup {
    html! { span.badge.good[verdict == Verdict::Helped].bad[verdict == Verdict::Hurt] { (verdict) } }
}
