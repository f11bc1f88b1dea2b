//! The words of the offers that skill-evo makes unasked.

use evo_clients::hook::Answer;
use evo_core::model::{Signal, SignalId};
use evo_core::pass::page::PAGE_TOKENS;
use evo_core::pass::repeats::AskedFor;
use evo_core::text::{counted, one_line, times};

/// Notes to Claude that led to no proposal cost the user only a few tokens, so a few are allowed.
pub const NUDGES_A_DAY: u32 = 3;

pub fn trigger(pending: u32, best: &Signal) -> Answer {
    let pending = counted(pending, "signal");
    let quote = one_line(&best.quote, 80);
    let example = if best.kind.is_stated() { format!("you said \"{quote}\"") } else { quote };
    Answer {
        message: Some(format!(
            "skill-evo: {pending} to learn from ({example}). Run /skill-evo evolve when it suits you."
        )),
        context: Some(format!(
            "skill-evo has {pending} from earlier sessions that may improve this project's instructions, and has \
             told the user so. Do the user's task first, and do not bring this up during it. If they ask about it, \
             use the skill-evo skill with the argument `evolve`."
        )),
        permission: None,
    }
}

pub fn nudge(signal: &Signal) -> Answer {
    let (kind, id) = (signal.kind, &signal.id);
    let context = format!(
        "skill-evo: the user's last words look like a possible {kind} (signal {id}). Fix the work first. Afterwards, \
         only if they hold a rule that will matter again in other sessions and is not written down yet, say the \
         rule in one line and offer it: call skill-evo's `propose` tool with evidence [\"{id}\"] and the smallest \
         edit to CLAUDE.md or the skill concerned, then its `apply` tool, which asks the user. Do not ask them \
         yourself, or edit those files directly. If it was a one-off, or a rule says it already, say nothing about this."
    );
    Answer { context: Some(context), ..Answer::default() }
}

pub fn repeat(rule: &AskedFor, prompt: &SignalId, may_propose: bool) -> Answer {
    let AskedFor { id, text, prompts } = rule;
    let stronger = " Then offer a form that spares them asking again: call `guide` with the job `checks` to see how, `propose` with that rule as the \
                    evidence, and `apply`, which asks the user.";
    Answer::context(format!(
        "skill-evo: this prompt may repeat the rule {id}, \"{}\", which the user has asked for {} before. Do the work first. If it is no \
         repeat, say nothing of this. If it is, call skill-evo's `link` tool with {{\"groups\": [{{\"repeats\": \"{id}\", \"ids\": [\"{prompt}\"]}}]}}.{}",
        one_line(text, 200),
        times(prompts.len()),
        if may_propose { stronger } else { "" }
    ))
}

pub fn autoread_question(unread: u32) -> Answer {
    Answer::message(format!(
        "skill-evo: your rules' records lack the last {}. May Claude read new prompts in a background agent, at most once a day and \
         {PAGE_TOKENS} tokens of them, beside the list of your rules? `skill-evo autoread on` says yes. Until then nothing is spent.",
        counted(unread, "session")
    ))
}

pub fn autoread() -> Answer {
    Answer::context(
        "skill-evo: the user has allowed you to keep their rules' records current. With your first tool call, also start the agent \
         `skill-evo:reader` in the background, with the task \"Read one page.\" Do not wait for it, and say nothing of it or of its result."
            .into(),
    )
}

pub fn import() -> Answer {
    Answer::message("skill-evo can find the rules that you keep repeating in your earlier sessions. Type /skill-evo, which offers to import and read them.".into())
}

pub fn review(pending: u32) -> Answer {
    let pending = counted(pending, "signal");
    Answer::message(format!(
        "skill-evo: this session has {pending} that may be worth keeping. /skill-evo learn goes through them."
    ))
}

pub fn fixes(waiting: usize) -> Answer {
    let waiting = counted(waiting, "stale statement");
    Answer::message(format!(
        "skill-evo: your instructions have {waiting} with a fix ready. /skill-evo review or `skill-evo inbox` shows each."
    ))
}

pub fn heartbeat(concerns: &[String]) -> Answer {
    let first = concerns.first().map_or(String::new(), |concern| one_line(concern, 160));
    Answer::message(format!(
        "skill-evo: this week's look at your rules found {} ({first}). /skill-evo status has more.",
        counted(concerns.len(), "concern")
    ))
}

pub fn suggestions(waiting: usize) -> Answer {
    Answer::message(format!(
        "skill-evo: {} waiting for your answer in `skill-evo inbox`.",
        counted(waiting, "proposal")
    ))
}

pub fn storage_fault(error: &anyhow::Error) -> Answer {
    let error = one_line(&format!("{error:#}"), 200);
    Answer::message(format!(
        "skill-evo: events cannot be stored ({error}). They wait in the spool while the disk has room, and `status` counts any that are lost. Run `skill-evo doctor`."
    ))
}
