//! How a trial explains itself, wherever it is offered or shown.

use super::trial_outcome::LONGEST_TRIAL_DAYS;
use crate::lessons::matcher::CompiledMatcher;
use crate::model::{Assessment, Lesson, ProposalId, Rule, Time, Trial};
use crate::text::counted;

/// Before it starts.
pub fn offer(id: &ProposalId, lesson: &Lesson, days: u32, now: Time) -> String {
    format!(
        "Trial of about {}, until {}. {} {} {}",
        counted(days, "day"),
        now.plus_days(days).date(),
        comparison(lesson),
        consequences(now),
        stopping(id)
    )
}

/// While it runs. `days` is the length that was foreseen.
pub fn progress(trial: &Trial, assessment: &Assessment, days: Option<u32>, now: Time) -> Vec<String> {
    let day = now.days_since(trial.started) as u32 + 1;
    let outlook = match days.map(|days| trial.started.plus_days(days)) {
        Some(due) if due.date() >= now.date() => format!("An answer is expected by {}.", due.date()),
        Some(due) => format!(
            "An answer was expected by {}; fewer sessions or a smaller effect take longer.",
            due.date()
        ),
        None => "At your pace, no answer is expected in time.".into(),
    };
    let sides = format!(
        "{} with the rule and {} without",
        counted(assessment.with.sessions, "session"),
        assessment.without.sessions
    );
    vec![
        comparison(&trial.lesson),
        format!("This is day {day}, with {sides}. {outlook}"),
        consequences(trial.started),
        stopping(&trial.proposal),
    ]
}

pub fn waiting_for(trial: &Trial, branch: &str) -> String {
    format!(
        "It helped in its trial, and waits for the branch {branch}. `skill-evo accept {}` applies it here.",
        trial.proposal
    )
}

pub fn spoiled_by(trial: &Trial, rule: &Rule) -> String {
    format!(
        "{}:{} now says this too, so both sides have it and the trial can show nothing. Take that line out, or end the trial with `skill-evo undo {}`.",
        rule.file, rule.line, trial.proposal
    )
}

fn comparison(lesson: &Lesson) -> String {
    let measure = match lesson.breach.as_ref().is_some_and(|it| CompiledMatcher::new(it).can_be_measured()) {
        true => "how often Claude breaks it",
        false => "how often you say it again, which `/skill-evo evolve` finds out",
    };
    format!("Chance gives the rule to some sessions and not to others, and they are compared by {measure}.")
}

fn consequences(start: Time) -> String {
    format!(
        "It is applied if it helps, without asking again, and dropped if it hurts. With no answer by {}, it returns to the inbox.",
        start.plus_days(LONGEST_TRIAL_DAYS).date()
    )
}

fn stopping(id: &ProposalId) -> String {
    format!("`skill-evo undo {id}` stops it.")
}
