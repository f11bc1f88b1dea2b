//! `dashboard` and `report`.

use anyhow::{Context, Result};

use super::arguments::{Browser, Report, ReportForm};
use super::terminal::{json, say};
use crate::http::access;
use crate::ops::client::Client;
use crate::ops::status::GetStatus;
use crate::ops::visit::{Keys, Visit};
use crate::report::gather::GetReport;
use crate::report::{csv, html, markdown};

pub fn dashboard(client: &Client, browser: Browser) -> Result<()> {
    let status = client.call(GetStatus)?;
    let url =
        status.overview.daemon.url.context("the daemon has no HTTP port; `skill-evo doctor` says why")?;
    let Keys { key, code } = client.call(Visit)?;
    let address = |key| format!("{url}/{}", access::query(key, &status.project.path));
    say(address(&key))?;
    if !browser.no_open && open::that_detached(address(&code)).is_err() {
        say("No browser could be started. Open that address in one.")?;
    }
    Ok(())
}

pub fn report(client: &Client, Report { days, until, format, json: as_json }: Report) -> Result<()> {
    let report = client.call(GetReport { days, until })?;
    match if as_json { ReportForm::Json } else { format } {
        ReportForm::Markdown => say(markdown::render(&report).trim_end()),
        ReportForm::Html => say(html::render(&report)),
        ReportForm::Csv => say(csv::render(&report)?.trim_end()),
        ReportForm::Json => json(&report),
    }
}
