//! When things happened to a rule, a row for each kind, as inline SVG.

use evo_core::model::Time;
use evo_core::text::{counted, times};
use maud::{Markup, html};

use super::chart::percent;

const ROW_HEIGHT: usize = 32;
/// Marks within this share of the width would cover each other, so they are one, with their number.
const CLOSE: f64 = 0.03;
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
    let span = now.days_since(start);
    let spoken: Vec<String> =
        tracks.iter().map(|it| format!("{}: {}", it.name, counted(it.times.len(), "mark"))).collect();
    let floor = (tracks.len() + 1) * ROW_HEIGHT;
    html! {
        svg.chart height=(floor + 6) role="img" aria-label=(spoken.join("; ")) {
            @for (row, track) in tracks.iter().enumerate() {
                @let y = row * ROW_HEIGHT + ROW_HEIGHT / 2;
                text.start x="0" y=(y + 4) { (track.name) }
                line.axis x1=(x(start)) x2=(x(now)) y1=(y) y2=(y) {}
                @for close in clusters(&track.times, span * CLOSE) {
                    circle class=(track.name.to_lowercase()) cx=(x(close[0])) cy=(y) r="5" { title { (track.name) " " (times(close.len())) " from " (close[0].date()) } }
                    @if close.len() > 1 { text.value x=(x(close[0])) y=(y - 8) { (close.len()) } }
                }
            }
            text.start x=(x(start)) y=(floor - 6) { (start.date()) }
            text.end x=(x(now)) y=(floor - 6) { "today" }
        }
    }
}

fn clusters(times: &[Time], days: f64) -> Vec<Vec<Time>> {
    let (mut times, mut clusters) = (times.to_vec(), Vec::<Vec<Time>>::new());
    times.sort();
    for at in times {
        match clusters.last_mut().filter(|last| at.days_since(last[0]) < days) {
            Some(last) => last.push(at),
            None => clusters.push(vec![at]),
        }
    }
    clusters
}
