//! Gathering a report from the record.

use anyhow::{Context, Result, ensure};
use evo_core::model::{Category, Finding, ProposalState, Proposer, Severity, Stamp, Time, Verdict};
use evo_core::text::one_line;
use evo_workspace::clock;
use evo_workspace::edit::preview::citation;
use jiff::civil::Date;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::outlook::{Outlook, Step};
use super::{Entry, Period, Report};
use crate::engine::Scope;
use crate::findings;
use crate::rules::rows::{self, Records, RuleRow};
use crate::store::{proposals, sessions};

const PERIODS: u32 = 8;
pub const LONGEST_DAYS: u32 = 3_650;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct GetReport {
    /// From 1 to 3650.
    pub days: u32,
    /// The last day. Default: today.
    #[schemars(with = "Option<String>")]
    pub until: Option<Date>,
}

impl Default for GetReport {
    fn default() -> Self {
        Self { days: 7, until: None }
    }
}

impl GetReport {
    pub fn validate(&self) -> Result<()> {
        ensure!((1..=LONGEST_DAYS).contains(&self.days), "a report covers 1 to {LONGEST_DAYS} days");
        ensure!(self.until.is_none_or(|day| (1970..9999).contains(&day.year())), "that date is out of range");
        Ok(())
    }

    pub fn gather(self, scope: &Scope) -> Result<Report> {
        self.validate()?;
        let records = Records::of(scope)?;
        let rows = records.rows(scope)?;
        let found = findings::in_child_process(&scope.engine.home, &scope.project, false)?;
        self.compose(scope, &rows, &found.findings, &Outlook::of(scope, &records, &rows, &found)?)
    }

    pub fn compose(
        self,
        scope: &Scope,
        rows: &[RuleRow],
        findings: &[Finding],
        outlook: &Outlook,
    ) -> Result<Report> {
        let last_day = self.until.unwrap_or(clock::now().date());
        let back = |days: u32| {
            last_day
                .checked_sub(jiff::Span::new().days(days))
                .ok()
                .and_then(Time::end_of)
                .context("that date is out of range")
        };
        let (from, until, step) = (back(self.days)?, back(0)?, self.days.div_ceil(PERIODS));
        let is_stale = |it: &&Finding| it.category == Category::Stale && it.severity != Severity::Info;
        let helped = rows.iter().filter(|it| it.is_in_force() && it.verdict() == Some(Verdict::Helped));
        let entry = |it: &Step| Entry { at: None, subject: it.remedy.to_string(), detail: it.words.clone() };
        scope.store().read(|db| {
            let totals = |from, until| sessions::totals(db, scope.id, from, until);
            let period = |end: u32| {
                let from = back(self.days.min(end + step))?;
                Ok(Period { from: Stamp(from), totals: totals(from, back(end)?)? })
            };
            let mut report = Report {
                project: scope.project.checkout.to_string_lossy().into(),
                from: Stamp(from),
                until: Stamp(until),
                repetition: rows::repetition(rows),
                working: outlook.working.clone(),
                helping: outlook.helping.clone(),
                totals: totals(from, until)?,
                earlier: totals(back(2 * self.days)?, from)?,
                trend: (0..self.days).step_by(step as usize).rev().map(period).collect::<Result<_>>()?,
                learned: Vec::new(),
                helped: helped.map(verdict).collect(),
                reverted: Vec::new(),
                stale: findings.iter().filter(is_stale).map(stale).collect(),
                next: outlook.steps.iter().map(entry).collect(),
            };
            add_changes(&mut report, proposals::decided(db, scope.id, from, until)?, rows);
            Ok(report)
        })
    }
}

fn verdict(row: &RuleRow) -> Entry {
    let figures = row.evaluation.iter().flat_map(|it| [it.figures(), it.method()]);
    let detail = [record_in_words(row)].into_iter().chain(figures).collect::<Vec<_>>().join(" ");
    Entry { at: None, subject: one_line(&row.rule.text, 100), detail: detail.trim_start().into() }
}

fn record_in_words(row: &RuleRow) -> String {
    row.record.summary(clock::now())
}

fn stale(it: &Finding) -> Entry {
    Entry {
        at: None,
        subject: format!("{}:{}", it.file, it.line),
        detail: format!("{}: {}.", it.message, it.proof),
    }
}

fn add_changes(report: &mut Report, decided: Vec<proposals::Entry>, rows: &[RuleRow]) {
    for proposals::Entry { proposal, state, decided_at } in decided {
        let own = || rows.iter().filter(|row| row.change() == Some(&proposal.id));
        let trial = own().find(|row| row.evaluation.as_ref().is_some_and(|it| it.trial.is_some()));
        let grounds = proposal.evidence.first().map(citation).unwrap_or_default().trim_end().to_owned();
        let (list, detail) = match (state, trial) {
            (ProposalState::Accepted, _) if matches!(proposal.by, Proposer::Check { .. }) => {
                (&mut report.stale, format!("Mended. {grounds}"))
            }
            (ProposalState::Accepted, _) => {
                let made = own().find(|row| row.is_in_force());
                (
                    &mut report.learned,
                    format!("{grounds} {}", made.map(record_in_words).unwrap_or_default()).trim().into(),
                )
            }
            (ProposalState::Undone | ProposalState::Rejected, Some(trial)) => {
                (&mut report.reverted, verdict(trial).detail)
            }
            (ProposalState::Undone, None) => {
                (&mut report.reverted, format!("`skill-evo accept {}` applies it again.", proposal.id))
            }
            _ => continue,
        };
        list.push(Entry { at: decided_at.map(Stamp), subject: proposal.title, detail });
    }
    let period = report.from..report.until;
    let arrival = |row: &RuleRow| {
        let since =
            row.evaluation.as_ref().filter(|it| it.change.is_none() && period.contains(&it.since))?.since;
        let detail = "Written by hand, or came through git.".into();
        Some(Entry { at: Some(since), subject: one_line(&row.rule.text, 100), detail })
    };
    report.learned.extend(rows.iter().filter_map(arrival));
    report.learned.sort_by_key(|it| std::cmp::Reverse(it.at));
}
