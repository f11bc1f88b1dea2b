//! Giving an agent the learned rules that stand in files which it does not load.

use std::collections::HashSet;

use anyhow::Result;
use evo_clients::hook::Answer;
use evo_core::model::{Loading, RuleId};
use evo_core::rules::loaded::LoadedText;
use evo_core::rules::phases::{Phases, phase_at};
use evo_core::text::{one_line, tokens};

use super::Request;
use crate::store::rules;

/// With what else opens a session, this stays within what Codex takes from a hook.
const BUDGET_TOKENS: usize = 1_100;
const RULE_CHARS: usize = 500;

pub(super) fn learned_rules(request: &Request) -> Result<Answer> {
    let Some(instructions) = request.call.agent.instructions else { return Ok(Answer::default()) };
    let checkout = &request.project.checkout;
    let (known, loaded) = (
        rules::known(request.history.db, request.history.project()?)?,
        LoadedText::of(&instructions(checkout)),
    );
    let with_lessons = known
        .phases
        .iter()
        .filter(|it| it.state.as_ref().is_some_and(|it| it.lesson.is_some()))
        .map(|it| &it.rule);
    let mut seen = HashSet::new();
    let learned: Vec<RuleId> = with_lessons
        .chain(known.plain.iter().map(|it| &it.rule))
        .filter(|it| seen.insert(*it))
        .cloned()
        .collect();
    let phases = Phases::new(known.phases, &[]);
    let line = |rule: &RuleId| {
        let state = phase_at(phases.of(rule), &checkout.to_string_lossy(), request.now)?.state.as_ref()?;
        let files =
            match state.loads.as_ref().filter(|_| state.read_from.is_some() && !loaded.holds(&state.text))? {
                Loading::Always => String::new(),
                Loading::Paths { paths } => format!("For {}: ", paths.join(", ")),
                _ => return None,
            };
        Some(format!("\n- {files}{}", one_line(&state.text, RULE_CHARS)))
    };
    let mut room = BUDGET_TOKENS;
    let lines: String = learned
        .iter()
        .rev()
        .filter_map(line)
        .filter(|it| room.checked_sub(tokens(it)).map(|rest| room = rest).is_some())
        .collect();
    Ok(Answer::context(if lines.is_empty() {
        lines
    } else {
        format!("skill-evo: the user's rules, from files that you do not load:{lines}")
    }))
}
