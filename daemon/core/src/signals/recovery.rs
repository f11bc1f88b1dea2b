//! A command failed, and then another way to the same end worked.
//!
//! Code that was fixed teaches nothing, and nor does a retry. So a failure counts only if the
//! command itself was at fault, and never worked later as it stood.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::attempt::Attempt;
use super::{Timeline, signal};
use crate::model::{Event, Happening, Signal, SignalKind, Trouble};
use crate::text::shell::SimpleCommand;
use crate::text::{counted, one_line};

/// How many commands later a success still answers a failure: for the same task, and for like words.
/// On the same file there is no limit.
const SAME_TASK_REACH: usize = 12;
const LIKE_WORDS_REACH: usize = 4;

pub fn detect(timeline: &Timeline) -> Vec<Signal> {
    let index = AttemptIndex::of(timeline);
    let mut failures_by_success: BTreeMap<usize, Vec<&Attempt>> = BTreeMap::new();
    let mut signals = Vec::new();
    for (place, failed) in index.attempts.iter().enumerate() {
        let Some((trouble, _)) = failed.failure else { continue };
        if let Some(retry) = index.successful_retry(place) {
            let remedy = index.remedy(place, retry);
            signals.extend(remedy.map(|remedy| unblocked(failed, remedy, index.attempts[retry])));
        } else if let Some(success) = index.replacement(place) {
            let is_at_fault = match trouble {
                Trouble::Invocation => true,
                Trouble::Other => !index.is_edited_between(place, success),
                _ => false,
            };
            if is_at_fault {
                failures_by_success.entry(success).or_default().push(failed);
            }
        }
    }
    for (success, failures) in failures_by_success {
        signals.push(replaced(&failures, index.attempts[success]));
    }
    signals
}

/// A session's attempts, with ascending lists of places, so that no failure searches all that follow it.
#[derive(Default)]
struct AttemptIndex<'a> {
    attempts: Vec<&'a Attempt<'a>>,
    successes_by_command: HashMap<&'a [String], Vec<usize>>,
    successes_by_file_and_task: HashMap<(&'a str, &'a str), Vec<usize>>,
    /// Places among the timeline's events.
    edits: Vec<usize>,
}

impl<'a> AttemptIndex<'a> {
    fn of(timeline: &'a Timeline) -> Self {
        let mut index = Self::default();
        for (place, attempt) in timeline.attempts.iter().filter(|it| !it.commands.is_empty()).enumerate() {
            index.attempts.push(attempt);
            if attempt.failure.is_none() {
                index.successes_by_command.entry(&attempt.sameness).or_default().push(place);
                for key in files_and_tasks(attempt) {
                    index.successes_by_file_and_task.entry(key).or_default().push(place);
                }
            }
        }
        for (place, event) in timeline.events.iter().enumerate() {
            if matches!(event.what, Happening::Edit { .. } | Happening::UserEdit { .. }) {
                index.edits.push(place);
            }
        }
        index
    }

    fn successful_retry(&self, failed: usize) -> Option<usize> {
        first_after(self.successes_by_command.get(&self.attempts[failed].sameness[..])?, failed)
    }

    /// The command that made the retry work, if it came soon and nothing else changed.
    fn remedy(&self, failed: usize, retry: usize) -> Option<&'a Attempt<'a>> {
        let between = &self.attempts[failed + 1..retry];
        if between.len() > SAME_TASK_REACH
            || between.iter().any(|it| it.sameness == self.attempts[failed].sameness)
            || self.is_edited_between(failed, retry)
        {
            return None;
        }
        between.iter().copied().rfind(|it| it.failure.is_none() && it.commands.iter().any(clears_the_way))
    }

    /// The first later success that did the failed command's job.
    fn replacement(&self, place: usize) -> Option<usize> {
        let failed = self.attempts[place];
        let nearby = self.attempts[place + 1..].iter().take(SAME_TASK_REACH);
        for (distance, later) in nearby.enumerate() {
            if later.failure.is_none() && answers(later, failed, distance) {
                return Some(place + 1 + distance);
            }
        }
        let on_same_file =
            files_and_tasks(failed).filter_map(|key| self.successes_by_file_and_task.get(&key));
        on_same_file.filter_map(|successes| first_after(successes, place)).min()
    }

    fn is_edited_between(&self, first: usize, last: usize) -> bool {
        first_after(&self.edits, self.attempts[first].index)
            .is_some_and(|edit| edit < self.attempts[last].index)
    }
}

fn first_after(places: &[usize], place: usize) -> Option<usize> {
    places.get(places.partition_point(|it| *it <= place)).copied()
}

/// Each file with each task, or with an empty one if the attempt has none.
fn files_and_tasks<'a>(attempt: &'a Attempt) -> impl Iterator<Item = (&'a str, &'a str)> {
    let tasks = attempt.tasks.iter().copied().chain(attempt.tasks.is_empty().then_some(""));
    tasks.flat_map(|task| attempt.files.iter().map(move |file| (file.as_str(), task)))
}

fn answers(success: &Attempt, failed: &Attempt, distance: usize) -> bool {
    let share_a_task = !success.tasks.is_disjoint(&failed.tasks);
    let tasks_agree = share_a_task || (success.tasks.is_empty() && failed.tasks.is_empty());
    if success.only_handles_files() || !tasks_agree || gives_up(success) {
        return false;
    }
    let (ours, theirs) = (operands(failed), operands(success));
    let are_alike = ours.is_subset(&theirs) || (theirs.is_subset(&ours) && !theirs.is_empty());
    let same_program = || !programs(success).is_disjoint(&programs(failed));
    // Installing one package says nothing about another.
    let is_same_task = share_a_task && (!failed.tasks.contains("install") || are_alike);
    !success.files.is_disjoint(&failed.files)
        || (is_same_task && distance < SAME_TASK_REACH)
        || (are_alike && (!ours.is_empty() || same_program()) && distance < LIKE_WORDS_REACH)
}

/// It takes the attempt back, or only asks about it.
fn gives_up(success: &Attempt) -> bool {
    let options = ["--abort", "--quit", "--skip", "--cancel", "--help", "--version", "--dry-run"];
    success.commands.iter().flat_map(SimpleCommand::arguments).any(|word| options.contains(&word.as_str()))
}

/// The line that failed, if this is the quote of a recovery in which another took its place.
pub fn replaced_line(quote: &str) -> Option<&str> {
    Some(quote.strip_prefix('`').filter(|it| it.ends_with("` worked"))?.split_once("` failed (")?.0)
}

/// `python3` counts as `python`.
fn programs<'a>(attempt: &'a Attempt) -> BTreeSet<&'a str> {
    attempt.commands.iter().map(|command| command.program().trim_end_matches('3')).collect()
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
    let mut corrections = HashMap::new();
    for correction in found.iter().filter(|it| it.kind == SignalKind::Correction && it.score >= 0.5) {
        corrections.entry(&correction.events[0]).or_insert(correction);
    }
    let recoveries = found.iter().filter(|it| it.kind == SignalKind::Recovery);
    let explained: HashSet<&String> = recoveries.flat_map(|it| &it.events).collect();
    let mut signals = Vec::new();
    for failed in timeline.attempts {
        let failure_id = failed.event.id.to_string();
        if failed.failure.is_none_or(|(trouble, _)| trouble == Trouble::Work)
            || explained.contains(&failure_id)
        {
            continue;
        }
        let Some(next) = response(&timeline.events[failed.index + 1..]) else { continue };
        let Some(words) = corrections.get(&next.id.to_string()) else { continue };
        let quote =
            format!("{}; the user then said \"{}\"", what_failed(failed), one_line(&words.quote, 200));
        let events = [failed.event, next];
        signals.push(signal(&["recovery", &failure_id], SignalKind::Recovery, 0.5, quote, &events));
    }
    signals
}

/// The first of the events after a failed command that may be a response to it.
fn response(later: &[Event]) -> Option<&Event> {
    use Happening::{Breach, Interrupt, Read, Rejection, Reply};
    let is_passive =
        |event: &Event| matches!(event.what, Reply { .. } | Breach { .. } | Interrupt | Read { .. });
    let next = later.iter().find(|event| !is_passive(event))?;
    let rejects_another_tool = matches!(&next.what, Rejection { tool, .. } if tool != "Bash");
    (!rejects_another_tool).then_some(next)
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
    fn far_apart_only_the_same_task_on_the_same_file_answers() {
        let far_later = |line| {
            let between = (0..30).map(|step| ran(&format!("gh issue view {step}"), ""));
            let failure = failed("jest cart.ts", "jest: command not found");
            recoveries([failure].into_iter().chain(between).chain([ran(line, "")])).len()
        };
        assert_eq!(["vitest cart.ts", "eslint cart.ts", "vitest user.ts"].map(far_later), [1, 0, 0]);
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
