//! Giving an agent the learned rules that stand in files which it does not load.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;
use evo_clients::hook::Answer;
use evo_core::lessons::set::LoadedLesson;
use evo_core::model::{Loading, RuleId};
use evo_core::rules::loaded::LoadedText;
use evo_core::rules::phases::{Phases, phase_at};
use evo_core::text::{one_line, tokens};
use evo_workspace::text_file::{SIZE_LIMIT, TextFile};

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
    let phase_here = |rule: &RuleId| phase_at(phases.of(rule), &checkout.to_string_lossy(), request.now);
    let noted = learned.iter().rev().filter_map(|rule| {
        let state = phase_here(rule)?.state.as_ref().filter(|it| it.read_from.is_some())?;
        match state.loads.as_ref()? {
            Loading::Always => Some((&state.text, &[][..])),
            Loading::Paths { paths } => Some((&state.text, &paths[..])),
            _ => None,
        }
    });
    // A checkout's rules are noted only after its first hook, and a pull may have brought new ones.
    let is_new = |it: &&LoadedLesson| phases.rule_of(&it.id).and_then(phase_here).is_none();
    let arrived =
        request.snapshot.lessons.all.iter().filter(is_new).filter(|it| stands_at_home(it, checkout));
    let line = |(text, paths): (&String, &[String])| {
        let files = if paths.is_empty() { String::new() } else { format!("For {}: ", paths.join(", ")) };
        format!("\n- {files}{}", one_line(text, RULE_CHARS))
    };
    let mut room = BUDGET_TOKENS;
    let lines: String = arrived
        .map(|it| (&it.lesson.text, &it.lesson.when.paths[..]))
        .chain(noted)
        .filter(|(text, _)| !loaded.holds(text))
        .map(line)
        .filter(|it| room.checked_sub(tokens(it)).map(|rest| room = rest).is_some())
        .collect();
    Ok(Answer::context(if lines.is_empty() {
        lines
    } else {
        format!("skill-evo: the user's rules, from files that you do not load:{lines}")
    }))
}

fn stands_at_home(loaded: &LoadedLesson, checkout: &Path) -> bool {
    let lesson = &loaded.lesson;
    let home = lesson.home.as_ref().filter(|_| lesson.when.skill.is_empty() && loaded.yields_to.is_none());
    let file = home.and_then(|home| TextFile::read_exactly(&checkout.join(home), SIZE_LIMIT).ok());
    file.is_some_and(|file| LoadedText::of(&file.text).holds(&lesson.text))
}
