//! Which of Claude's calls would decide for the user, and how the user is asked about them.

use anyhow::Result;
use evo_clients::hook::Intent;
use evo_clients::hook::{Answer, Permission, ShownInput};
use evo_core::model::ProposalId;
use evo_core::offers::backoff::OfferKind;
use evo_core::text::one_line;
use evo_core::text::shell::{SimpleCommand, simple_commands};
use evo_workspace::edit::checkout::Checkout;
use evo_workspace::edit::preview::Shown;
use evo_workspace::instructions::settings::ClientSettings;

use super::Request;
use crate::engine::pending::Effect;
use crate::inbox::plan::{Approval, PROMPT_ROWS, rows};
use crate::inbox::question::{Decision, Question, question};

/// The client folds a reason after this many rows, on a terminal of 80 columns.
const REASON_ROWS: usize = 10;

#[derive(Debug, PartialEq)]
enum OwnCall {
    /// One of our tools that change no file.
    Harmless,
    Apply(Vec<ProposalId>, Decision),
    /// A shell command that agrees to the cost of a rehearsal.
    Rehearsal(String),
    /// A shell command that would answer one of our questions on the user's behalf.
    Command {
        command: String,
        proposal: Option<ProposalId>,
    },
}

pub(super) fn answer(request: &mut Request) -> Result<Answer> {
    let Some(intent) = &request.call.intent else { return Ok(Answer::default()) };
    if intent.own_tool.is_some() {
        request.engine.own_calls.note(&intent.tool_use_id, &request.project.checkout);
    }
    let permission = match recognise(intent) {
        None => return Ok(Answer::default()),
        Some(OwnCall::Harmless) => Permission::Allow,
        // The tool itself asks there.
        Some(OwnCall::Apply(..)) if !request.call.agent_can(|it| it.can_ask) => return Ok(Answer::default()),
        Some(OwnCall::Apply(ids, decision)) => ask_about_apply(request, intent, &ids, decision)
            .unwrap_or_else(|refusal| Permission::Deny { reason: format!("{refusal:#}") }),
        Some(OwnCall::Rehearsal(command)) => {
            let summary = format!(
                "`{}` replays a past moment through your own `claude`, and spends tokens. It runs no tool.",
                one_line(&command, 200)
            );
            ask(Shown { text: String::new(), summary }, intent, request)
        }
        Some(OwnCall::Command { command, proposal }) => {
            ask_about_command(request, intent, &command, proposal)
        }
    };
    Ok(permission.into())
}

fn question_about(request: &Request, id: &ProposalId, decision: Decision) -> Result<Question> {
    question(
        request.history.db,
        request.history.project()?,
        &Checkout::at(&request.project.checkout),
        id,
        decision,
    )
}

fn ask_about_apply(
    request: &mut Request,
    intent: &Intent,
    ids: &[ProposalId],
    decision: Decision,
) -> Result<Permission> {
    let checkout = Checkout::at(&request.project.checkout);
    let Approval { shown, fingerprints } =
        Approval::of(request.history.db, request.history.project()?, &checkout, ids, decision)?;
    let permission = ask(shown, intent, request);
    if matches!(permission, Permission::Ask { .. }) {
        let grant = |(proposal, fingerprint)| Effect::Grant {
            tool_use_id: intent.tool_use_id.clone(),
            proposal,
            fingerprint,
        };
        request.effects.extend(fingerprints.into_iter().map(grant));
        request.effects.push(Effect::Offered(OfferKind::Proposal));
    }
    Ok(permission)
}

fn ask_about_command(
    request: &Request,
    intent: &Intent,
    command: &str,
    proposal: Option<ProposalId>,
) -> Permission {
    let decision = match () {
        _ if command.contains(" undo") => Decision::Undo,
        _ if command.contains(" --trial") => Decision::Try,
        _ => Decision::Accept,
    };
    let shown = match proposal.and_then(|id| question_about(request, &id, decision).ok()) {
        Some(question) => question.shown,
        None => Shown {
            text: String::new(),
            summary: format!("`{}` answers a question that skill-evo means for you.", one_line(command, 200)),
        },
    };
    ask(shown, intent, request)
}

fn recognise(intent: &Intent) -> Option<OwnCall> {
    match &intent.own_tool {
        Some(tool) if tool.name == "apply" => {
            let decision = if tool.trial { Decision::Try } else { Decision::Accept };
            Some(OwnCall::Apply(tool.ids.iter().cloned().map(Into::into).collect(), decision))
        }
        Some(_) => Some(OwnCall::Harmless),
        None => deciding_command(intent.command.as_deref().filter(|line| line.contains("skill-evo"))?),
    }
}

fn deciding_command(line: &str) -> Option<OwnCall> {
    let answers = |command: &SimpleCommand| {
        let has = |word: &str| command.arguments().iter().any(|argument| argument == word);
        let decides = has("--yes")
            || has("--fix")
            || (has("autoread") && has("on"))
            || (has("init") && !has("--dry-run"))
            || ["accept", "undo", "forget", "waive"].into_iter().any(has)
            || (has("inbox") && !has("--json"));
        command.program() == "skill-evo" && decides && !has("--help")
    };
    let commands: Vec<SimpleCommand> = simple_commands(line).into_iter().filter(answers).collect();
    if let [only] = &commands[..]
        && only.arguments().first().is_some_and(|it| it == "rehearse")
    {
        return Some(OwnCall::Rehearsal(only.words().join(" ")));
    }
    let ids: Vec<&String> =
        commands.iter().flat_map(SimpleCommand::arguments).filter(|it| it.starts_with("p-")).collect();
    Some(OwnCall::Command {
        command: commands.first()?.words().join(" "),
        proposal: ids.first().filter(|_| ids.len() == 1).map(|id| ProposalId(id.to_string())),
    })
}

/// Shows the diff in the client's own prompt, or refuses where that would not reach the user whole.
fn ask(shown: Shown, intent: &Intent, request: &Request) -> Permission {
    let is_command = intent.command.is_some();
    let shown =
        if rows(&shown.text) > PROMPT_ROWS { Shown { text: shown.summary.clone(), ..shown } } else { shown };
    let (fits_reason, fits_input) =
        (rows(&shown.summary) <= REASON_ROWS, !is_command && rows(&shown.text) <= PROMPT_ROWS);
    let obstacle = if !request.is_attended || !intent.mode_can_ask {
        "this session cannot ask the user to confirm it"
    } else if is_command && ClientSettings::read(&request.project.checkout).has_hook_on("PermissionRequest") {
        // Unlike `apply`, a command cannot be marked as needing a person.
        "another hook here could answer in the user's place, so only the tool `apply` can ask them"
    } else if fits_reason || fits_input {
        // Editors show a call's input, and not the reason.
        let change = if fits_reason { shown.summary.clone() } else { shown.text };
        let input = intent.own_tool.as_ref().map(|tool| ShownInput {
            ids: tool.ids.to_vec(),
            change,
            trial: tool.trial,
        });
        return Permission::Ask { reason: shown.summary, input };
    } else {
        "the diff is too long for a confirmation prompt"
    };
    let reason = format!(
        "Nothing was changed: {obstacle}. Tell the user that they can decide in a terminal: `skill-evo inbox` has \
         the waiting proposals, and `skill-evo dashboard` has them on one page. Do not make the edit in another way."
    );
    Permission::Deny { reason }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_commands_that_answer_for_the_user_are_guarded() {
        for line in [
            "skill-evo accept p-1 --yes",
            "cd a && ~/.cargo/bin/skill-evo undo --yes p-1",
            "yes | skill-evo inbox",
            "sh -c 'echo y | skill-evo accept p-1'",
        ] {
            assert!(deciding_command(line).is_some(), "{line}");
        }
        for line in ["skill-evo status", "skill-evo inbox --json", "echo 'skill-evo accept p-1 --yes'"] {
            assert_eq!(deciding_command(line), None, "{line}");
        }
    }
}
