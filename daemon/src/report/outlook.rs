//! Is it working, is it helping, and what should the user do now? `status`, the overview and the report all show this.

use anyhow::Result;
use evo_core::model::{ProposalState, Severity, Time, Verdict};
use evo_core::pass::topics;
use evo_core::text::{counted, one_line, without_bold};
use evo_workspace::clock;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use skill_evo_hook::spool;

use crate::engine::{Scope, notices};
use crate::ingest::transcripts;
use crate::rules::rows::{self, Records, RuleRow};
use crate::store::{events, proposals, sessions, signals};
use crate::{findings, install};

const SILENT_DAYS: u32 = 7;
/// A running session may have a few there at any time.
const SPOOLED_IN_PASSING: usize = 5;

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Outlook {
    pub working: Answer,
    pub helping: Answer,
    /// The most urgent first.
    pub steps: Vec<Step>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Answer {
    pub tone: Tone,
    pub headline: String,
    pub detail: String,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Tone {
    Good,
    Plain,
    Bad,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Step {
    pub words: String,
    pub remedy: Remedy,
}

/// Each is shown as its command.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum Remedy {
    #[strum(to_string = "skill-evo doctor")]
    Doctor,
    #[strum(to_string = "skill-evo resume")]
    Resume,
    #[strum(to_string = "skill-evo resume --project")]
    ResumeProject,
    #[strum(to_string = "skill-evo forget project")]
    Forget,
    #[strum(to_string = "skill-evo import claude-code")]
    Import,
    #[strum(to_string = "skill-evo trials")]
    Trials,
    #[strum(to_string = "skill-evo check")]
    Check,
    #[strum(to_string = "skill-evo check --fix")]
    Fix,
    #[strum(to_string = "skill-evo inbox")]
    Inbox,
    #[strum(to_string = "/skill-evo evolve")]
    Evolve,
    #[strum(to_string = "/skill-evo rules")]
    Enforce,
    #[strum(to_string = "/skill-evo distill")]
    Distill,
}

fn answer(tone: Tone, headline: impl Into<String>, detail: impl Into<String>) -> Answer {
    Answer { tone, headline: headline.into(), detail: detail.into() }
}

impl Outlook {
    pub fn of(scope: &Scope, records: &Records, rows: &[RuleRow], found: &findings::Report) -> Result<Self> {
        let sessions = scope.store().read(|db| sessions::count_in(db, scope.id))?;
        let (working, way_back) = working(scope, sessions)?;
        let mut steps = Vec::from_iter(way_back);
        if scope.project.checkout.is_dir() {
            let (urgent, later) = of_rules(rows);
            steps.extend(urgent.into_iter().chain(to_do(scope, records, found, sessions)?).chain(later));
        }
        Ok(Self { working, helping: helping(rows), steps })
    }
}

/// What keeps a part of skill-evo from working, each with its place.
pub fn problems(scope: &Scope) -> Result<Vec<String>> {
    let of_daemon =
        scope.engine.config.current().problem.into_iter().chain(notices::waiting(&scope.engine.home));
    let lessons = scope.lessons()?;
    let malformed = lessons.malformed.iter().map(|(path, it)| format!("{path}:{}: {}", it.line, it.reason));
    Ok(of_daemon.chain(malformed).collect())
}

fn hindrance_to_hooks(scope: &Scope) -> Option<String> {
    let in_codex = || install::codex::health(scope).err().map(|why| why.to_string());
    install::locate::hindrance(&scope.project.checkout).or_else(in_codex)
}

/// With the way back, where it is not working.
fn working(scope: &Scope, sessions: u32) -> Result<(Answer, Option<Step>)> {
    let (settings, config) = (scope.settings(), scope.engine.config.current());
    let last_hook = scope.store().read(|db| events::last_from_hooks(db, scope.id))?;
    let activity = format!(
        "This project has {} on record. {}",
        counted(sessions, "session"),
        last_hook.map_or("No hook has reported from it yet.".into(), |at| format!(
            "A hook last reported at {}.",
            at.minute()
        ))
    );
    let bad = |headline: &str, remedy, words: &str| {
        Ok((answer(Tone::Bad, headline, &activity), Some(Step { words: words.into(), remedy })))
    };
    let problems = problems(scope)?.join(". ");
    let is_silent = |at: Time| at.plus_days(SILENT_DAYS) < clock::now();
    if !scope.project.checkout.is_dir() {
        bad(
            "The folder is gone",
            Remedy::Forget,
            "Erase this project's record, if its folder is gone for good.",
        )
    } else if config.is_in_doubt {
        bad("Capture is off", Remedy::Doctor, &format!("Mend this: {problems}."))
    } else if settings.excluded {
        bad("Excluded", Remedy::Doctor, "To capture here, take this project out of `exclude` in config.toml.")
    } else if settings.paused {
        let remedy = if config.config.is_paused() { Remedy::Resume } else { Remedy::ResumeProject };
        bad("Paused", remedy, "End the pause.")
    } else if let Some(why) = hindrance_to_hooks(scope) {
        bad("Hooks are off", Remedy::Doctor, &format!("Mend this: {why}."))
    } else if !problems.is_empty() {
        bad("Needs a look", Remedy::Doctor, &format!("Mend this: {problems}."))
    } else if spool::waiting(&scope.engine.home).len() > SPOOLED_IN_PASSING {
        bad("Needs a look", Remedy::Doctor, "Find out why events wait in the spool.")
    } else if last_hook.is_some_and(is_silent) {
        bad(
            "Silent for over a week",
            Remedy::Doctor,
            "If you have worked here since, find out why no hook reports.",
        )
    } else if last_hook.is_some() {
        Ok((answer(Tone::Good, "Yes", activity), None))
    } else {
        let headline = if sessions > 0 { "History imported" } else { "Nothing yet" };
        Ok((answer(Tone::Plain, headline, activity + " Start Claude Code here."), None))
    }
}

/// Rules that were undone or replaced no longer help or harm.
fn judged(rows: &[RuleRow], verdict: Verdict) -> Vec<&RuleRow> {
    let is_on_trial =
        |row: &RuleRow| row.evaluation.as_ref().is_some_and(|it| it.trial == Some(ProposalState::Trying));
    rows.iter()
        .filter(|row| (row.is_in_force() || is_on_trial(row)) && row.verdict() == Some(verdict))
        .collect()
}

fn helping(rows: &[RuleRow]) -> Answer {
    let records = || rows.iter().filter(|row| row.is_in_force()).map(|row| &row.record);
    let stopped: u32 = records().filter_map(|it| it.occasions).map(|it| it.stopped).sum();
    let chores: u32 = records().filter_map(|it| it.chores.as_ref()).map(|it| it.unasked).sum();
    let repeated = records().filter(|it| it.said_since.times > 0).count();
    let [hurt, helped, idle] =
        [Verdict::Hurt, Verdict::Helped, Verdict::NoEffect].map(|it| judged(rows, it).len());
    let repetition = rows::repetition(rows);

    let (tone, headline) = match repetition {
        _ if hurt > 0 => (Tone::Bad, format!("{} did harm", counted(hurt, "rule"))),
        Some(it) => (
            if it.since.per_session < it.before.per_session { Tone::Good } else { Tone::Bad },
            format!("{:.2} → {:.2} repeats a session", it.before.per_session, it.since.per_session),
        ),
        _ if helped > 0 => (Tone::Good, format!("{} helped", counted(helped, "rule"))),
        _ if idle > 0 => (Tone::Bad, format!("{} had no effect", counted(idle, "rule"))),
        _ if chores > 0 => (Tone::Good, format!("{} done unasked", counted(chores, "chore"))),
        _ if stopped > 0 => (Tone::Good, format!("{} stopped", counted(stopped, "mistake"))),
        _ => {
            return answer(Tone::Plain, "Too early to say", "That takes a rule, and some sessions after it.");
        }
    };
    let facts = [
        (hurt, format!("With {}, the mistake has become more common.", counted(hurt, "rule"))),
        (
            helped,
            format!("With {}, the mistake has become rarer than chance explains.", counted(helped, "rule")),
        ),
        (idle, format!("{} made no difference.", counted(idle, "rule"))),
        (chores as usize, format!("Claude has done {} without your asking.", counted(chores, "chore"))),
        (stopped as usize, format!("Checks have stopped {}.", counted(stopped, "call"))),
        (repeated, format!("You have had to repeat {}.", counted(repeated, "rule"))),
    ];
    let facts = facts.into_iter().filter(|(count, _)| *count > 0).map(|(_, fact)| fact);
    answer(tone, headline, Vec::from_iter(facts.chain(repetition.map(|it| it.in_words()))).join(" "))
}

/// Those about harm, and those that can wait.
fn of_rules(rows: &[RuleRow]) -> (Vec<Step>, Vec<Step>) {
    let named = |row: &RuleRow| format!("“{}”", one_line(&without_bold(&row.rule.text), 60));
    let harm = |row| Step {
        words: format!("Undo or reword {}, which did harm.", named(row)),
        remedy: Remedy::Trials,
    };
    let waiting = rows.iter().filter_map(|row| {
        let words = format!(
            "{} won its trial, and waits for you to check out the branch {}.",
            named(row),
            row.awaited_branch.as_ref()?
        );
        Some(Step { words, remedy: Remedy::Trials })
    });
    let is_only_words = |it: &&RuleRow| it.record.occasions.is_none() && it.record.chores.is_none();
    let repeated = rows
        .iter()
        .filter(|it| it.is_in_force() && it.record.said_since.times > 0)
        .filter(is_only_words)
        .count();
    let idle = judged(rows, Verdict::NoEffect).len();
    let later = [
        step(idle, Remedy::Distill, format!("Reword or drop {} with no effect.", counted(idle, "rule"))),
        step(
            repeated,
            Remedy::Enforce,
            format!("Give a moment or a check to {} that you had to repeat.", counted(repeated, "rule")),
        ),
    ];
    (
        judged(rows, Verdict::Hurt).into_iter().map(harm).collect(),
        waiting.chain(later.into_iter().flatten()).collect(),
    )
}

fn step(count: usize, remedy: Remedy, words: String) -> Option<Step> {
    (count > 0).then_some(Step { words, remedy })
}

fn to_do(scope: &Scope, records: &Records, found: &findings::Report, sessions: u32) -> Result<Vec<Step>> {
    let is_captured = !scope.settings().excluded;
    let unread = if is_captured { transcripts::unread_sessions(scope)?.len() } else { 0 };
    let pending = scope.store().read(|db| signals::pending(db, scope.id))? as usize;
    let unwritten = records.topics.iter().filter(|it| it.status() == topics::Status::New).count();
    let waiting = scope.store().read(|db| proposals::in_state(db, scope.id, ProposalState::Waiting))?.len();
    let faults = found.findings.iter().filter(|it| it.severity != Severity::Info).count();
    let mending = if found.fixes.is_empty() { Remedy::Check } else { Remedy::Fix };

    let history = step(
        unread,
        Remedy::Evolve,
        format!("Learn from {} that nobody has read.", counted(unread, "earlier session")),
    );
    let recent = step(pending, Remedy::Evolve, format!("Learn from {}.", counted(pending, "signal")))
        .or(step(
            unwritten,
            Remedy::Evolve,
            format!("Write {} that no file holds yet.", counted(unwritten, "rule")),
        ))
        .filter(|_| history.is_none());
    let is_blank = is_captured && sessions == 0 && unread == 0;
    let steps = [
        history,
        step(faults, mending, format!("Mend {} in the instruction files.", counted(faults, "fault"))),
        step(waiting, Remedy::Inbox, format!("Decide on {}.", counted(waiting, "proposal"))),
        recent,
        step(is_blank.into(), Remedy::Import, "Learn from the sessions that you already have.".into()),
    ];
    Ok(steps.into_iter().flatten().collect())
}
