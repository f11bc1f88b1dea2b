//! The report as a table for spreadsheets.

use evo_core::model::Totals;
use evo_core::text::one_line;

use super::Report;

/// A spreadsheet runs a cell that begins with one of these; after an apostrophe it is text.
fn cell(text: &str) -> String {
    let line = one_line(text, 400);
    if line.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) { format!("'{line}") } else { line }
}

pub fn render(report: &Report) -> anyhow::Result<String> {
    let mut out = csv::Writer::from_writer(Vec::new());
    out.write_record([
        "section",
        "date",
        "subject",
        "detail",
        "sessions",
        "prompts",
        "repeats",
        "context_tokens",
    ])?;
    let periods = report.trend.iter().map(|it| ("trend", it.from, it.totals));
    for (section, from, Totals { sessions, prompts, repeats, context_tokens, .. }) in
        [("total", report.from, report.totals)].into_iter().chain(periods)
    {
        out.serialize((section, from.date(), "", "", sessions, prompts, repeats, context_tokens))?;
    }
    for section in report.sections() {
        for it in section.entries {
            out.serialize((
                section.heading.to_lowercase(),
                it.at.map(|at| at.date()),
                cell(&it.subject),
                cell(&it.detail),
                [""; 4],
            ))?;
        }
    }
    Ok(String::from_utf8(out.into_inner()?)?)
}
