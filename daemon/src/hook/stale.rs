//! Telling Claude what is out of date in the instructions that it has loaded, and what it has itself left behind.

use std::time::Duration;

use anyhow::Result;
use evo_clients::hook::Answer;
use evo_core::instructions::{Role, role_of};
use evo_core::lessons::matcher::{Act, Turn};
use evo_core::model::Finding;
use evo_core::text::{hex_digest, one_line};
use evo_workspace::review::subjects::Named;

use super::Request;
use crate::engine::pending::Effect;

/// From its arrival, a call that loads a skill waits so long to hear what is stale in it.
const FIRST_CHECK_PATIENCE: Duration = Duration::from_millis(120);
const MOST_TOLD: usize = 8;

pub(super) fn in_skill(request: &Request, skill: &str) -> Answer {
    let is_checked = !request.settings.excluded && !request.settings.paused;
    let left = FIRST_CHECK_PATIENCE.saturating_sub(request.arrived.elapsed());
    let checked =
        request.engine.stale.of(&request.project.checkout, if is_checked { left } else { Duration::ZERO });
    let (folder, command) = (format!("skills/{skill}/"), format!("commands/{}.md", skill.replace(':', "/")));
    let own = checked
        .iter()
        .flat_map(|it| &it.stale)
        .filter(|it| it.file.contains(&folder) || it.file.ends_with(&command));
    corrections("this skill is", &Vec::from_iter(own.take(MOST_TOLD)))
}

/// With a prompt, because a session's start comes before its first check. Once a session.
pub(super) fn in_memory_files(request: &mut Request) -> Result<Answer> {
    const TOLD: &str = "stale instructions";
    let checked = request.engine.stale.of(&request.project.checkout, Duration::ZERO);
    let is_loaded = |it: &&Finding| matches!(role_of(&it.file), Some(Role::Memory | Role::Rule));
    let stale: Vec<&Finding> =
        checked.iter().flat_map(|it| &it.stale).filter(is_loaded).take(MOST_TOLD).collect();
    if stale.is_empty() || request.settings.paused || request.history.given_to("")?.contains(TOLD) {
        return Ok(Answer::default());
    }
    request.effects.push(Effect::Delivered { lesson: TOLD.into(), agent: String::new() });
    Ok(corrections("the project's instruction text is", &stale))
}

fn corrections(subject: &str, stale: &[&Finding]) -> Answer {
    let line = |finding: &&Finding| {
        let fix =
            finding.fix.as_ref().map_or(String::new(), |fix| format!(" Use {} instead.", one_line(fix, 200)));
        format!(
            "\n- {}:{}: {} ({}).{fix}",
            finding.file,
            finding.line,
            finding.message,
            one_line(&finding.proof, 160)
        )
    };
    let lines: String = stale.iter().map(line).collect();
    let told = format!(
        "skill-evo: {subject} out of date in places. Follow it with these corrections, and do not edit it unasked:{lines}"
    );
    Answer { context: (!lines.is_empty()).then_some(told), ..Answer::default() }
}

pub(super) fn has_anything_named(request: &Request) -> bool {
    request.engine.stale.of(&request.project.checkout, Duration::ZERO).is_some_and(|it| !it.named.is_empty())
}

/// An item for the list at the turn's end, if the turn has renamed or removed what an instruction names.
pub(super) fn left_behind(request: &mut Request, turn: &Turn) -> Result<Option<String>> {
    let root = &request.project.checkout;
    let Some(checked) = request.engine.stale.of(root, Duration::ZERO) else { return Ok(None) };
    let acts: Vec<Act> =
        turn.events().iter().flat_map(|it| Act::all_in(&it.what, &root.to_string_lossy())).collect();
    let changed: Vec<&str> =
        acts.iter().filter_map(Act::written).map(|it| it.trim_end_matches('/')).collect();
    let was_touched =
        |holder: &String| changed.iter().any(|path| std::path::Path::new(holder).starts_with(path));
    // A name that Claude has moved to another file is still there.
    let has_moved = |it: &Named| {
        !it.is_path
            && Named { holders: changed.iter().map(|it| (*it).into()).collect(), ..it.clone() }.is_held(root)
    };
    let touched = checked.named.iter().map(|(it, _)| it).filter(|it| it.holders.iter().any(was_touched));
    let mut gone: Vec<&Named> =
        touched.filter(|it| it.is_left_behind(root) && !has_moved(it)).take(MOST_TOLD).collect();
    if gone.is_empty() {
        return Ok(None);
    }
    let (told, key) = (request.history.given_to("")?, |it: &Named| {
        format!("left behind {}", hex_digest(&[&it.file, &it.words]))
    });
    gone.retain(|it| !told.contains(&key(it)));
    request.effects.extend(gone.iter().map(|it| Effect::Delivered { lesson: key(it), agent: String::new() }));
    let places: Vec<String> =
        gone.iter().map(|it| format!("`{}` in {}:{}", one_line(&it.words, 100), it.file, it.line)).collect();
    Ok((!gone.is_empty()).then(|| {
        format!("Update the instructions that name what you have renamed or removed: {}.", places.join(", "))
    }))
}
