//! A command failed, and then another way to the same end worked.
//!
//! Code that was fixed teaches nothing, and nor does a retry. So a failure counts only if the
//! command itself was at fault, and never worked later as it stood.

use std::collections::{BTreeMap, BTreeSet};

use super::attempt::Attempt;
use super::{Timeline, signal};
use crate::model::{Happening, Signal, SignalKind, Trouble};
use crate::text::shell::SimpleCommand;
use crate::text::{counted, one_line};

/// How many commands later a success still answers a failure: for the same task, and for like words.
/// On the same file there is no limit.
const SAME_TASK_REACH: usize = 12;
const LIKE_WORDS_REACH: usize = 4;

pub fn detect(timeline: &Timeline) -> Vec<Signal> {
    let attempts: Vec<&Attempt> =
        timeline.attempts.iter().filter(|attempt| !attempt.commands.is_empty()).collect();
    let mut chains: BTreeMap<usize, Vec<&Attempt>> = BTreeMap::new();
    let mut signals = Vec::new();
    for (place, failed) in attempts.iter().enumerate().filter(|(_, attempt)| attempt.failure.is_some()) {
        let later = &attempts[place + 1..];
        let is_edited_before = |end: &Attempt| {
            timeline.events[failed.index..end.index]
                .iter()
                .any(|event| matches!(event.what, Happening::Edit { .. } | Happening::UserEdit { .. }))
        };
        if let Some(retry) =
            later.iter().position(|it| it.sameness == failed.sameness && it.failure.is_none())
        {
            let is_last_try = later[..retry].iter().all(|it| it.sameness != failed.sameness);
            let remedy = later[..retry]
                .iter()
                .rfind(|it| it.failure.is_none() && it.commands.iter().any(clears_the_way));
            let remedy =
                remedy.filter(|_| is_last_try && retry <= SAME_TASK_REACH && !is_edited_before(later[retry]));
            signals.extend(remedy.map(|remedy| unblocked(failed, remedy, later[retry])));
            continue;
        }
        let success = later
            .iter()
            .enumerate()
            .position(|(distance, it)| it.failure.is_none() && answers(it, failed, distance));
        let is_at_fault = |success: &usize| match failed.failure {
            Some((Trouble::Invocation, _)) => true,
            Some((Trouble::Other, _)) => !is_edited_before(later[*success]),
            _ => false,
        };
        if let Some(success) = success.filter(is_at_fault) {
            chains.entry(place + 1 + success).or_default().push(failed);
        }
    }
    signals.extend(chains.into_iter().map(|(success, failures)| replaced(&failures, attempts[success])));
    signals
}

fn answers(success: &Attempt, failed: &Attempt, distance: usize) -> bool {
    let share_a_task = !success.tasks.is_disjoint(&failed.tasks);
    let tasks_agree = share_a_task || (success.tasks.is_empty() && failed.tasks.is_empty());
    if success.only_handles_files() || !tasks_agree {
        return false;
    }
    let (ours, theirs) = (operands(failed), operands(success));
    let are_alike = ours.is_subset(&theirs) || (theirs.is_subset(&ours) && !theirs.is_empty());
    let same_program = || {
        success.commands.iter().any(|a| {
            failed
                .commands
                .iter()
                .any(|b| a.program().trim_end_matches('3') == b.program().trim_end_matches('3'))
        })
    };
    // Installing one package says nothing about another.
    let is_same_task = share_a_task && (!failed.tasks.contains("install") || are_alike);
    !success.files.is_disjoint(&failed.files)
        || (is_same_task && distance < SAME_TASK_REACH)
        || (are_alike && (!ours.is_empty() || same_program()) && distance < LIKE_WORDS_REACH)
}

/// The arguments that say what to act on, rather than how.
fn operands<'a>(attempt: &'a Attempt) -> BTreeSet<&'a str> {
    let is_operand = |word: &&str| {
        !word.starts_with('-') && !["run", "exec", "install", "i", "ci", "add", "sync", "pip"].contains(word)
    };
    attempt
        .commands
        .iter()
        .flat_map(SimpleCommand::arguments)
        .map(String::as_str)
        .filter(is_operand)
        .collect()
}

/// Removing a leftover or readying something. Installing is neither: what was missing is then there for good.
fn clears_the_way(command: &SimpleCommand) -> bool {
    let readies = |word: &String| {
        let name = word.split(':').next().unwrap_or_default();
        ["clean", "prune", "up", "start", "restart", "generate", "codegen", "migrate", "build"]
            .contains(&name)
    };
    ["rm", "rmdir", "kill", "pkill", "killall"].contains(&command.program())
        || command.arguments().iter().take(3).any(readies)
}

fn what_failed(attempt: &Attempt) -> String {
    format!("{} failed ({})", attempt.shown(), one_line(attempt.failure.map_or("", |(_, error)| error), 120))
}

fn replaced(failures: &[&Attempt], success: &Attempt) -> Signal {
    let more = match failures.len() - 1 {
        0 => String::new(),
        more => format!(", as did {}", counted(more, "more attempt")),
    };
    let quote = format!("{}{more}; {} worked", what_failed(failures[0]), success.shown());
    let events: Vec<_> = failures.iter().take(6).chain([&success]).map(|attempt| attempt.event).collect();
    let score = (0.55 + 0.05 * failures.len() as f64).min(0.8);
    signal(&["recovery", &failures[0].event.id.to_string()], SignalKind::Recovery, score, quote, &events)
}

fn unblocked(failed: &Attempt, remedy: &Attempt, retry: &Attempt) -> Signal {
    let quote = format!("{}; it worked after {}", what_failed(failed), remedy.shown());
    signal(
        &["recovery", &failed.event.id.to_string()],
        SignalKind::Recovery,
        0.55,
        quote,
        &[failed.event, remedy.event, retry.event],
    )
}

/// Failures that the user answered with a correction, and that no other recovery explains.
pub fn corrected(timeline: &Timeline, found: &[Signal]) -> Vec<Signal> {
    let after = |failed: &Attempt| {
        let is_deed = |what: &Happening| {
            !matches!(
                what,
                Happening::Reply { .. }
                    | Happening::Breach { .. }
                    | Happening::Interrupt
                    | Happening::Read { .. }
            )
        };
        let next = timeline.events[failed.index + 1..].iter().find(|event| is_deed(&event.what))?;
        if matches!(&next.what, Happening::Rejection { tool, .. } if tool != "Bash") {
            return None;
        }
        let (failure_id, next_id) = (failed.event.id.to_string(), next.id.to_string());
        let words = found
            .iter()
            .find(|it| it.kind == SignalKind::Correction && it.score >= 0.5 && it.events[0] == next_id)?;
        let quote =
            format!("{}; the user then said \"{}\"", what_failed(failed), one_line(&words.quote, 200));
        let is_explained =
            found.iter().any(|it| it.kind == SignalKind::Recovery && it.events.contains(&failure_id));
        (!is_explained).then(|| {
            signal(&["recovery", &failure_id], SignalKind::Recovery, 0.5, quote, &[failed.event, next])
        })
    };
    timeline
        .attempts
        .iter()
        .filter(|attempt| attempt.failure.is_some_and(|(trouble, _)| trouble != Trouble::Work))
        .filter_map(after)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::super::script::*;
    use super::*;

    fn recoveries(session: impl IntoIterator<Item = Happening>) -> Vec<String> {
        quotes(SignalKind::Recovery, session)
    }

    #[test]
    fn a_wrong_tool_flag_path_or_folder_is_a_recovery() {
        for (wrong, error, right) in [
            ("python tools/seed.py", "python: command not found", "python3 tools/seed.py"),
            ("npm install", "npm error code EUNSUPPORTEDPROTOCOL", "pnpm install"),
            ("terraform plan --fast", "flag provided but not defined", "terraform plan"),
            ("pytest test/test_cart.py", "file or directory not found", "pytest tests/test_cart.py"),
            ("cargo build", "could not find `Cargo.toml`", "cd server && cargo build"),
            ("make docs", "it needs a version", "VERSION=2 make docs"),
            ("docker-compose logs api", "docker-compose: command not found", "docker compose logs api"),
        ] {
            let expected = format!("`{wrong}` failed ({error}); `{right}` worked");
            assert_eq!(recoveries([failed(wrong, error), ran("ls", ""), ran(right, "")]), [expected]);
        }
    }

    #[test]
    fn a_failure_behind_a_pipe_is_read_from_the_output() {
        let session = [
            ran("npm test | tail -3", "npm error Missing script: \"test\""),
            ran("make test | tail -3", "ok"),
        ];
        assert_eq!(recoveries(session).len(), 1);
    }

    #[test]
    fn tries_at_one_file_are_one_chain_however_far_apart() {
        let tries = [
            failed("npx jest a/cart.test.ts", "jest: not found"),
            failed("yarn jest cart.test.ts", "No tests found"),
        ];
        let between = (0..30).map(|step| ran(&format!("gh issue view {step}"), ""));
        let found = recoveries(tries.into_iter().chain(between).chain([
            edited("a.ts"),
            ran("yarn unit out/cart.test.js", ""),
            ran("yarn test:unit out/cart.test.js", ""),
        ]));
        assert_eq!(found.len(), 1);
        assert!(
            found[0].ends_with("as did 1 more attempt; `yarn test:unit out/cart.test.js` worked"),
            "{found:?}"
        );
    }

    #[test]
    fn removing_what_blocked_a_command_is_a_recovery() {
        let session = [
            failed("git commit", "fatal: index.lock exists"),
            ran("rm .git/index.lock", ""),
            ran("git commit", ""),
        ];
        assert_eq!(
            recoveries(session),
            ["`git commit` failed (fatal: index.lock exists); it worked after `rm .git/index.lock`"]
        );
    }

    #[test]
    fn a_failure_that_the_user_corrects_is_a_recovery() {
        assert_eq!(
            recoveries([failed("npm ci", "no lockfile"), replied("It failed."), said("no, use pnpm")]).len(),
            1
        );
    }

    #[test]
    fn fixes_retries_and_unrelated_successes_teach_nothing() {
        let missing = || failed("playwright test", "playwright: command not found");
        for session in [
            vec![failed("pytest", "1 failed"), edited("a.py"), ran("pytest", "")],
            vec![failed("pytest", "1 failed, 3 passed"), ran("pytest tests/a.py", "")],
            vec![failed("make all", "it broke"), edited("a.c"), ran("make all -j2", "")],
            vec![failed("git push", "timeout"), ran("sleep 5", ""), ran("git push 2>&1 | tail -1", "")],
            vec![missing(), ran("npm test", ""), ran("npm i -g playwright", ""), ran("playwright test", "")],
            vec![failed("gh pr create", "no commits"), ran("gh pr view", "")],
            vec![failed("pip install foo", "no such package"), ran("npm install bar", "")],
            vec![failed("cat state.rs", "No such file or directory"), ran("cat lib.rs", "")],
            vec![ran("cat ci.log", "jest: command not found"), ran("npm test", "")],
        ] {
            assert_eq!(recoveries(session.clone()), [""; 0], "{session:?}");
        }
    }
}
