//! Findings for a terminal, for GitHub's annotations and as SARIF.

use std::io::{self, IsTerminal, Write};

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use anyhow::Result;
use evo_core::model::{Finding, Severity};
use evo_core::text::printable;
use evo_workspace::check;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

pub fn show(finding: &Finding) -> Result<()> {
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Info => Level::INFO,
    };
    let [line, file, reference] =
        [&finding.snippet, &finding.file, &finding.reference].map(|text| printable(text));
    let from = line.char_indices().nth(finding.column - 1).map_or(0, |(start, _)| start);
    let start = line[from..].find(&*reference).map(|start| from + start).or(line.find(&*reference));
    let place = start.map_or(0..line.len(), |start| start..start + reference.len());
    let mut group = level
        .primary_title(&finding.message)
        .id(&finding.rule)
        .element(
            Snippet::source(&*line)
                .path(&*file)
                .line_start(finding.line)
                .annotation(AnnotationKind::Primary.span(place)),
        )
        .element(Level::NOTE.with_name("proof").message(&finding.proof));
    if let Some(fix) = &finding.fix {
        group = group.element(Level::HELP.with_name("fix").message(printable(fix).into_owned()));
    }
    let in_colour = io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    Ok(writeln!(
        io::stdout(),
        "{}\n",
        if in_colour { Renderer::styled() } else { Renderer::plain() }.render(&[group])
    )?)
}

fn explanation(finding: &Finding) -> String {
    let fix = finding.fix.as_ref().map_or(String::new(), |fix| format!(" Fix: {fix}"));
    format!("{}: {}.{fix}", finding.message, finding.proof)
}

pub fn annotation(finding: &Finding) -> String {
    let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let file = data(&finding.file).replace(':', "%3A").replace(',', "%2C");
    let level =
        if finding.severity == Severity::Info { "notice".into() } else { finding.severity.to_string() };
    format!(
        "::{level} file={file},line={},col={},title={}::{}",
        finding.line,
        finding.column,
        finding.rule,
        data(&explanation(finding))
    )
}

pub fn sarif(findings: &[Finding]) -> Value {
    const IN_A_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
    let rule = |rule: &check::Lint| json!({"id": rule.name, "shortDescription": {"text": rule.about}, "properties": {"tags": [rule.category]}});
    let result = |finding: &Finding| {
        let place = json!({
            "artifactLocation": {"uri": utf8_percent_encode(&finding.file, IN_A_PATH).to_string()},
            "region": {"startLine": finding.line, "startColumn": finding.column},
        });
        json!({
            "ruleId": finding.rule,
            "level": if finding.severity == Severity::Info { "note".into() } else { finding.severity.to_string() },
            "message": {"text": explanation(finding)},
            "locations": [{"physicalLocation": place}],
        })
    };
    let driver = json!({"name": "skill-evo", "version": env!("CARGO_PKG_VERSION"), "rules": check::lints().map(rule).collect::<Value>()});
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": findings.iter().map(result).collect::<Value>()}],
    })
}
