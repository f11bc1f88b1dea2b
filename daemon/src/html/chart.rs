//! Charts as inline SVG. Places are percentages, so that text keeps its size at any width.

use maud::{Markup, html};

const TOP: f64 = 26.0;
const FLOOR: f64 = 170.0;

pub struct Point {
    /// From 0 to 1.
    pub place: f64,
    pub label: String,
    pub value: Option<f64>,
    pub n: u32,
}

pub(super) fn percent(share: f64) -> String {
    format!("{:.2}%", share * 100.0)
}

/// A line from a floor of zero, which breaks where there is no value.
pub fn over_time(points: &[Point], marks: &[(f64, String)]) -> Markup {
    let highest = points.iter().filter_map(|it| it.value).fold(1.0, f64::max);
    let height = |value: f64| (FLOOR - (FLOOR - TOP) * value / highest).round();
    let spoken: Vec<String> = points
        .iter()
        .filter_map(|it| Some(format!("{}: {:.1}, n = {}", it.label, it.value?, it.n)))
        .collect();
    html! {
        svg.chart height="212" role="img" aria-label=(spoken.join("; ")) {
            line.axis x1="0" x2="100%" y1=(FLOOR) y2=(FLOOR) {}
            @for (place, label) in marks {
                line.mark x1=(percent(*place)) x2=(percent(*place)) y1="0" y2=(FLOOR) { title { (label) } }
            }
            @for pair in points.windows(2) {
                @if let Some((left, right)) = pair[0].value.zip(pair[1].value) {
                    line.series x1=(percent(pair[0].place)) y1=(height(left)) x2=(percent(pair[1].place)) y2=(height(right)) {}
                }
            }
            @for point in points {
                @let x = percent(point.place);
                @if let Some(value) = point.value {
                    circle cx=(x) cy=(height(value)) r="4" {}
                    text.value x=(x) y=(height(value) - 10.0) { (format!("{value:.0}")) }
                }
                text x=(x) y=(FLOOR + 18.0) { (point.label) }
                text x=(x) y=(FLOOR + 34.0) { "n=" (point.n) }
            }
        }
    }
}

/// An estimate and its interval, on a scale from -100 to +100 points.
pub fn interval(estimate: i32, [low, high]: [i32; 2]) -> Markup {
    let x = |points: i32| percent(0.01 + 0.98 * f64::from(points + 100) / 200.0);
    html! {
        svg.chart height="56" role="img" aria-label={ (estimate) " points, between " (low) " and " (high) } {
            line.axis x1=(x(-100)) x2=(x(100)) y1="18" y2="18" {}
            line.mark x1="50%" x2="50%" y1="2" y2="34" {}
            line.range x1=(x(low)) x2=(x(high)) y1="18" y2="18" {}
            circle cx=(x(estimate)) cy="18" r="6" {}
            text.start x=(x(-100)) y="50" { "← fewer breaches" }
            text x="50%" y="50" { "0" }
            text.end x=(x(100)) y="50" { "more breaches →" }
        }
    }
}
