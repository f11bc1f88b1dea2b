//! Gathering a report from the record.

use anyhow::{Context, Result, ensure};
use evo_core::model::{Category, Finding, ProposalState, Proposer, Severity, Stamp, Time, Verdict};
use evo_core::text::{counted, one_line};
use evo_workspace::clock;
use evo_workspace::edit::preview::citation;
use jiff::civil::Date;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Entry, Period, Report};
use crate::engine::Scope;
use crate::findings;
use crate::rules::rows::{self, RuleRow};
use crate::store::{proposals, sessions, signals};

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
        let last_day = self.until.unwrap_or(clock::now().date());
        let back = |days: u32| {
            last_day
                .checked_sub(jiff::Span::new().days(days))
                .ok()
                .and_then(Time::end_of)
                .context("that date is out of range")
        };
        let (from, until, step) = (back(self.days)?, back(0)?, self.days.div_ceil(PERIODS));
        let rows = rows::all(scope)?;
        let findings::Report { mut findings, fixes, .. } =
            findings::in_child_process(&scope.engine.home, &scope.project, false)?;
        findings.retain(|it| it.category == Category::Stale && it.severity != Severity::Info);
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
                repetition: rows::repetition(&rows),
                totals: totals(from, until)?,
                earlier: totals(back(2 * self.days)?, from)?,
                trend: (0..self.days).step_by(step as usize).rev().map(period).collect::<Result<_>>()?,
                learned: Vec::new(),
                helped: rows.iter().filter(|it| it.verdict() == Some(Verdict::Helped)).map(verdict).collect(),
                reverted: Vec::new(),
                stale: findings.iter().map(stale).collect(),
                next: Vec::new(),
            };
            add_changes(&mut report, proposals::decided(db, scope.id, from, until)?, &rows);
            let waiting = proposals::in_state(db, scope.id, ProposalState::Waiting)?.len();
            report.next = next(
                &rows,
                (findings.len(), fixes.len()),
                waiting,
                signals::pending(db, scope.id)?,
                sessions::count_in(db, scope.id)?,
            );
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

/// Harm first, then what is wrong, then what is waiting.
fn next(
    rows: &[RuleRow],
    (stale, fixes): (usize, usize),
    waiting: usize,
    pending: u32,
    sessions: u32,
) -> Vec<Entry> {
    let in_force =
        |verdict| rows.iter().filter(|row| row.is_in_force() && row.verdict() == Some(verdict)).count();
    let steps = [
        (
            usize::from(sessions == 0),
            "skill-evo import claude-code",
            "Learn from the sessions that you already have.".into(),
        ),
        (
            in_force(Verdict::Hurt),
            "skill-evo trials",
            format!("Look at {} that may do harm.", counted(in_force(Verdict::Hurt), "rule")),
        ),
        (
            stale,
            if fixes > 0 { "skill-evo check --fix" } else { "skill-evo check" },
            format!(
                "Mend {}: {}.",
                counted(stale, "stale statement"),
                if fixes > 0 {
                    format!("{} with a fix ready", fixes.min(stale))
                } else {
                    "by hand, as no fix is known".into()
                }
            ),
        ),
        (waiting, "skill-evo inbox", format!("Decide on {}.", counted(waiting, "proposal"))),
        (pending as usize, "/skill-evo evolve", format!("Learn from {}.", counted(pending, "moment"))),
        (
            in_force(Verdict::NoEffect),
            "/skill-evo distill",
            format!("Reword or drop {} with no effect.", counted(in_force(Verdict::NoEffect), "rule")),
        ),
    ];
    steps
        .into_iter()
        .filter(|(count, ..)| *count > 0)
        .take(3)
        .map(|(_, command, detail)| Entry { at: None, subject: command.into(), detail })
        .collect()
}
