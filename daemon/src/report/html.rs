//! The report as a web page.

use evo_core::text::printable;
use maud::{Markup, html};

use super::{Report, Section};
use crate::html::{chart, document, prose};

pub fn render(report: &Report) -> String {
    let title = format!("skill-evo report, {}", report.window());
    let body = html! {
        main {
            h1 { (title) }
            p.quiet { (printable(&report.project)) }
            p { (report.summary()) }
            (trend(report))
            @for it in report.sections() { (section(&it)) }
        }
    };
    document(&title, "", body).into_string()
}

pub fn section(Section { heading, entries, if_empty }: &Section) -> Markup {
    html! {
        section.card {
            h2 { (heading) }
            @if entries.is_empty() { p.quiet { (if_empty) } }
            ul.entries {
                @for it in *entries {
                    li {
                        strong { (prose(&it.subject)) }
                        @if let Some(at) = it.at { " " span.quiet { (at.date()) } }
                        br; (prose(&it.detail))
                    }
                }
            }
        }
    }
}

pub fn trend(report: &Report) -> Markup {
    let length = report.until.days_since(*report.from);
    let place = |at: evo_core::model::Time| at.days_since(*report.from) / length;
    let ends = report.trend.iter().skip(1).map(|it| it.from).chain([report.until]);
    let point = |(it, end): (&super::Period, evo_core::model::Stamp)| chart::Point {
        place: (place(*it.from) + place(*end)) / 2.0,
        label: it.from.date().strftime("%m-%d").to_string(),
        value: it.totals.rate(),
        n: it.totals.reviewed_prompts,
    };
    let points: Vec<chart::Point> =
        report.trend.iter().zip(ends).map(point).skip_while(|it| it.n == 0).collect();
    let changes =
        report.learned.iter().chain(&report.reverted).filter_map(|it| {
            Some((place(*it.at?), format!("{}: {}", it.at?.date(), printable(&it.subject))))
        });
    html! {
        section.card {
            h2 { "How often you repeated yourself, per hundred prompts" }
            @if report.totals.reviewed_prompts == 0 {
                p.quiet { "No prompt of this time has been read yet. Run " code { "/skill-evo evolve" } " in Claude Code, and this shows how often you had to repeat yourself." }
            } @else {
                (chart::over_time(&points, &changes.collect::<Vec<_>>()))
                p.quiet { (report.window()) ". Under each period is its n, the number of reviewed prompts. A dashed line marks a day on which a rule began or was taken back. Claude decides what repeats what, and can be wrong." }
            }
        }
    }
}
