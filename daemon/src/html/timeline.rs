//! When things happened to a rule, a row for each kind, as inline SVG.

use evo_core::model::Time;
use evo_core::text::counted;
use maud::{Markup, html};

use super::chart::percent;

const ROW_HEIGHT: usize = 24;
/// The share of the width that the rows' names take.
const NAMES: f64 = 0.2;

pub struct Track {
    pub name: &'static str,
    pub times: Vec<Time>,
}

pub fn draw(tracks: &[Track], now: Time) -> Markup {
    let tracks: Vec<&Track> = tracks.iter().filter(|it| !it.times.is_empty()).collect();
    let start = tracks.iter().flat_map(|it| &it.times).copied().min().unwrap_or(now).min(now.minus_days(1));
    let x =
        |at: Time| percent(NAMES + (0.98 - NAMES) * (at.days_since(start) / now.days_since(start)).min(1.0));
    let spoken: Vec<String> =
        tracks.iter().map(|it| format!("{}: {}", it.name, counted(it.times.len(), "mark"))).collect();
    let floor = (tracks.len() + 1) * ROW_HEIGHT;
    html! {
        svg.chart height=(floor + 6) role="img" aria-label=(spoken.join("; ")) {
            @for (row, track) in tracks.iter().enumerate() {
                @let y = row * ROW_HEIGHT + ROW_HEIGHT / 2;
                text.start x="0" y=(y + 4) { (track.name) }
                line.axis x1=(x(start)) x2=(x(now)) y1=(y) y2=(y) {}
                @for at in &track.times {
                    circle class=(track.name.to_lowercase()) cx=(x(*at)) cy=(y) r="5" { title { (track.name) " on " (at.date()) } }
                }
            }
            text.start x=(x(start)) y=(floor - 6) { (start.date()) }
            text.end x=(x(now)) y=(floor - 6) { "today" }
        }
    }
}
