//! PreToolUse: which calls need the user's yes, and whether they can be asked for it.

use evo_clients::claude_code::answer::{Permission, ShownInput};
use evo_clients::claude_code::payload::{Intent, PermissionMode};
use evo_core::model::ProposalId;
use evo_core::text::shell::{SimpleCommand, simple_commands};
use evo_workspace::edit::preview::Shown;

const OWN_TOOLS: &str = "mcp__plugin_skill-evo_evo__";
/// The client folds a reason after this many rows, on a terminal of 80 columns.
const REASON_ROWS: usize = 10;
const ROW_WIDTH: usize = 66;
/// More than this is no small edit, and is better read in a terminal.
const PROMPT_ROWS: usize = 80;

#[derive(Debug, PartialEq)]
pub enum Guarded {
    /// One of our tools that change no file.
    Harmless,
    Apply(ProposalId),
    /// A shell command that would answer one of our questions on the user's behalf.
    Consent {
        command: String,
        proposal: Option<ProposalId>,
    },
}

pub fn recognise(intent: &Intent) -> Option<Guarded> {
    match intent.tool.strip_prefix(OWN_TOOLS) {
        Some("apply") => Some(Guarded::Apply(intent.id.clone().unwrap_or_default().into())),
        Some("brief" | "propose" | "finish" | "check" | "scan" | "recall" | "forge") => {
            Some(Guarded::Harmless)
        }
        Some(_) => None,
        None => consent(intent.command.as_deref().filter(|line| line.contains("skill-evo"))?),
    }
}

fn consent(line: &str) -> Option<Guarded> {
    let answers = |command: &SimpleCommand| {
        let has = |word: &str| command.arguments().iter().any(|argument| argument == word);
        let decides = has("--yes")
            || has("--fix")
            || (has("init") && !has("--dry-run"))
            || ["accept", "undo", "forget", "waive"].into_iter().any(has)
            || (has("inbox") && !has("--json"));
        command.program() == "skill-evo" && decides && !has("--help")
    };
    let commands: Vec<SimpleCommand> = simple_commands(line).into_iter().filter(answers).collect();
    let ids: Vec<&String> =
        commands.iter().flat_map(SimpleCommand::arguments).filter(|it| it.starts_with("p-")).collect();
    Some(Guarded::Consent {
        command: commands.first()?.words().join(" "),
        proposal: ids.first().filter(|_| ids.len() == 1).map(|id| ProposalId(id.to_string())),
    })
}

/// Shows the diff in the client's own prompt, or refuses where that would not reach the user whole.
pub fn ask(shown: Shown, intent: &Intent, attended: bool) -> Permission {
    let obstacle = if !attended || intent.permission_mode == PermissionMode::Other {
        "this session cannot ask the user to confirm it"
    } else if rows(&shown.summary) <= REASON_ROWS {
        return Permission::Ask { reason: shown.summary, input: None };
    } else if let Some(id) =
        intent.id.clone().filter(|_| intent.tool != "Bash" && rows(&shown.text) <= PROMPT_ROWS)
    {
        return Permission::Ask {
            reason: shown.summary,
            input: Some(ShownInput { id, change: shown.text, trial: intent.is_trial }),
        };
    } else {
        "the diff is too long for a confirmation prompt"
    };
    let reason = format!(
        "Nothing was changed: {obstacle}. Tell the user that they can decide in a terminal: `skill-evo inbox` has \
         the waiting proposals. Do not make the edit in another way."
    );
    Permission::Deny { reason }
}

fn rows(text: &str) -> usize {
    let width = |line: &str| {
        line.chars().map(|c| if c.is_ascii_graphic() || c == ' ' { 1 } else { 2 }).sum::<usize>()
    };
    text.lines().map(|line| width(line).div_ceil(ROW_WIDTH).max(1)).sum()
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
            assert!(consent(line).is_some(), "{line}");
        }
        for line in ["skill-evo status", "skill-evo inbox --json", "echo 'skill-evo accept p-1 --yes'"] {
            assert_eq!(consent(line), None, "{line}");
        }
    }
}
