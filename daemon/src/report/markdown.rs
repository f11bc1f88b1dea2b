//! The report as Markdown.

use std::fmt::Write;

use evo_core::text::{one_line, pattern};

use super::{Entry, Period, Report, Section};

/// Users' text makes no link, image, tag or emphasis.
fn plain(text: &str) -> String {
    pattern!(r"[\\`*_\[\]<>&|~]|^[#+-]").replace_all(&one_line(text, 400), r"\$0").into()
}

pub fn render(report: &Report) -> String {
    let mut text = format!(
        "# skill-evo report, {}\n\n{}\n\n{}\n",
        report.window(),
        plain(&report.project),
        report.summary()
    );
    for Section { heading, entries, if_empty } in report.sections() {
        let line = |it: &Entry| {
            format!(
                "- **{}**{}: {}\n",
                plain(&it.subject),
                it.at.map_or(String::new(), |at| format!(" ({})", at.date())),
                plain(&it.detail)
            )
        };
        let lines =
            if entries.is_empty() { format!("{if_empty}\n") } else { entries.iter().map(line).collect() };
        let _ = write!(text, "\n## {heading}\n\n{lines}");
    }
    if report.totals.sessions > 0 {
        text += "\n## Trend\n\n| Period from | Sessions | Reviewed prompts | Repeats | Per hundred |\n|---|--:|--:|--:|--:|\n";
        for Period { from, totals } in &report.trend {
            let _ = writeln!(
                text,
                "| {} | {} | {} | {} | {} |",
                from.date(),
                totals.sessions,
                totals.reviewed_prompts,
                totals.repeats,
                totals.shown_rate()
            );
        }
    }
    text
}
