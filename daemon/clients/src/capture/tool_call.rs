//! One finished tool call, in the shapes that hooks and transcripts share.

use std::collections::BTreeMap;

use evo_core::instructions::role_of;
use evo_core::lessons::matcher::kind_of_tool;
use evo_core::model::{Call, QUESTION_TOOL, TextChange};
use evo_core::model::{Happening, Invoker, Outcome, Symptom};
use evo_core::privacy::credentials;
use evo_core::privacy::redact;
use evo_core::signals::symptom;
use evo_core::text::head;
use evo_core::text::path::resolve;
use evo_core::text::pattern;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::prompt::PROMPT_CHARS;
use super::wire_text::{WireText, lenient};
use super::{NaturalKey, clean};
use crate::capture::clean_name;

pub const COMMAND_CHARS: usize = 400;
const TARGET_CHARS: usize = 300;
const ERROR_CHARS: usize = 300;
const FAILED_OUTPUT_CHARS: usize = 600;
const PREVIEW_CHARS: usize = 200;
const INSTRUCTIONS_CHARS: usize = 20_000;
const REJECTED: &str = "The user doesn't want to proceed with this tool use.";

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct WireInput {
    pub command: Option<WireText>,
    #[serde(alias = "notebook_path", alias = "path")]
    pub file_path: Option<WireText>,
    #[serde(alias = "new_string", alias = "new_source", alias = "newText")]
    pub content: Option<WireText>,
    #[serde(alias = "oldText")]
    pub old_string: Option<WireText>,
    /// Grep's.
    pub glob: Option<WireText>,
    pub output_mode: Option<WireText>,
    pub run_in_background: Option<bool>,
    /// MultiEdit's.
    pub edits: Vec<WireInput>,
    pub url: Option<WireText>,
    pub skill: Option<WireText>,
    pub prompt: Option<WireText>,
    pub subagent_type: Option<WireText>,
}

impl WireInput {
    /// That of all of its edits together.
    fn text(&self, field: fn(&Self) -> Option<&str>) -> Option<String> {
        let texts: Vec<&str> = self.edits.iter().chain([self]).filter_map(field).collect();
        (!texts.is_empty()).then(|| texts.join("\n"))
    }

    fn change(&self) -> Option<TextChange> {
        let path = self.file_path.as_deref().filter(|path| !credentials::is_secrets_file(path))?;
        Some(TextChange::of(
            path,
            &self.text(|it| it.old_string.as_deref())?,
            &self.text(|it| it.content.as_deref())?,
        ))
    }

    pub fn target(&self) -> String {
        match &self.command {
            Some(command) => clean_command(command, TARGET_CHARS),
            None => clean_name(self.file_path.as_deref().or(self.skill.as_deref()).unwrap_or_default()),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct WireResult {
    stdout: WireText,
    stderr: WireText,
    /// `create` or `update`, for Write.
    r#type: Option<WireText>,
    /// The HTTP status, for WebFetch.
    code: Option<i32>,
    /// The client may also send a slow command to the background by itself.
    #[serde(rename = "backgroundTaskId")]
    background_task: Option<WireText>,
    /// AskUserQuestion's, each by its question.
    questions: Vec<WireQuestion>,
    answers: BTreeMap<String, String>,
    annotations: BTreeMap<String, WireAnnotation>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct WireQuestion {
    question: String,
    options: Vec<WireOption>,
}

#[derive(Deserialize)]
struct WireOption {
    label: String,
}

#[derive(Deserialize)]
struct WireAnnotation {
    notes: Option<String>,
}

impl WireResult {
    /// An option that the user only picked is Claude's wording, and not theirs.
    fn typed_answers(&self) -> Option<Happening> {
        let (mut asked, mut typed) = (Vec::new(), Vec::new());
        for WireQuestion { question, options } in &self.questions {
            let mut answer = self.answers.get(question).map_or("", String::as_str);
            let after_a_pick = |answer: &'_ str| {
                let lengths = options
                    .iter()
                    .filter(|it| !it.label.is_empty() && answer.starts_with(&it.label))
                    .map(|it| it.label.len());
                lengths
                    .filter(|length| answer[*length..].is_empty() || answer[*length..].starts_with(", "))
                    .max()
            };
            // Several picks are joined by commas, and what was typed comes last.
            while let Some(length) = after_a_pick(answer) {
                answer = answer[length..].trim_start_matches(", ");
            }
            let notes = self.annotations.get(question).and_then(|it| it.notes.as_deref());
            for words in [answer].into_iter().chain(notes).filter(|it| !it.trim().is_empty()) {
                asked.push(question.as_str());
                typed.push(words);
            }
        }
        let target = clean(asked.first()?, TARGET_CHARS);
        Some(Happening::Approval {
            tool: QUESTION_TOOL.into(),
            target,
            note: super::clean_words(&typed.join("\n")),
        })
    }
}

pub enum Ending<'a> {
    Finished(Option<&'a RawValue>),
    /// It finished, and all that is known is its output.
    Printed(&'a str),
    Failed(&'a str),
}

pub fn printed(response: &RawValue) -> Option<String> {
    lenient(Some(response)).map(|result: WireResult| format!("{}\n{}", &*result.stdout, &*result.stderr))
}

/// The whole call, as lessons look at it. It is not redacted, and must not be stored.
pub fn whole(tool: &str, input: Option<&RawValue>) -> Call {
    let known: WireInput = lenient(input).unwrap_or_default();
    let folder = known.file_path.as_deref();
    let path = match known.glob.as_deref().filter(|_| tool == "Grep") {
        Some(glob) => Some(resolve(folder.unwrap_or_default(), glob.trim_start_matches("**/"))),
        None => folder.map(Into::into),
    };
    let shows_no_text = matches!(known.output_mode.as_deref(), Some("files_with_matches" | "count"));
    let path = path.filter(|_| !shows_no_text);
    let call = match kind_of_tool(tool) {
        // Past this a line is a script or a file's text, which no hook has the time to parse.
        "Bash" => Call {
            tool: tool.into(),
            ..Call::shell(head(known.command.as_deref().unwrap_or_default(), 20_000))
        },
        "Edit" => Call {
            tool: tool.into(),
            content: known.text(|edit| edit.content.as_deref()),
            replaced: known.text(|edit| edit.old_string.as_deref()),
            change: known.change(),
            ..Call::default()
        },
        _ => Call::with_arguments(tool, &lenient(input).unwrap_or_default()),
    };
    Call { path, host: known.url.as_deref().and_then(host), ..call }
}

/// A tool of an MCP server other than ours.
pub fn is_foreign_mcp(tool: &str) -> bool {
    tool.starts_with("mcp__") && !tool.starts_with("mcp__plugin_skill-evo_")
}

/// Denied by a setting or a hook, or cancelled with its batch.
pub fn was_never_run(error: &str) -> bool {
    pattern!(r"\A(?:Claude requested permissions|Permission (?:to use|for this)|(?:Hook )?PreToolUse:|This command requires approval|\[Request interrupted|The user doesn't want|<tool_use_error>(?:Cancelled|Sibling))")
        .is_match(error)
}

pub fn key(tool_use_id: &str) -> NaturalKey {
    NaturalKey::new(&["call", tool_use_id, "result"])
}

/// `None` for tools that teach nothing, such as searches.
pub fn happening(tool: &str, input: &WireInput, ending: Ending) -> Option<Happening> {
    let (result, error): (WireResult, _) = match ending {
        Ending::Finished(result) => (lenient(result).unwrap_or_default(), None),
        Ending::Printed(output) => (WireResult { stdout: output.into(), ..WireResult::default() }, None),
        Ending::Failed(error) => (WireResult::default(), Some(error)),
    };
    let error =
        error.map(|it| it.trim_start_matches("<tool_use_error>").trim_end_matches("</tool_use_error>"));
    let outcome = |code| match error {
        Some(error) => Outcome::Failed { code, error: clean(error, ERROR_CHARS) },
        None => Outcome::Ok,
    };
    let path = || input.file_path.as_deref().map(clean_name);
    Some(match tool {
        "Bash" | "PowerShell" | "Monitor" => {
            let in_background = tool == "Monitor"
                || input.run_in_background == Some(true)
                || result.background_task.is_some();
            command(input.command.as_deref()?, &result, error, in_background)
        }
        "Edit" | "MultiEdit" | "NotebookEdit" | "Write" => {
            let private = credentials::is_secrets_file(input.file_path.as_deref()?);
            Happening::Edit {
                path: path()?,
                preview: preview(
                    input.file_path.as_deref()?,
                    input.content.as_deref().map_or("", |text| if private { redact::MARK } else { text }),
                ),
                created: result.r#type.as_deref() == Some("create"),
                change: input.change(),
                // The error repeats the text that was not found.
                outcome: match outcome(None) {
                    Outcome::Failed { code, .. } if private => {
                        Outcome::Failed { code, error: redact::MARK.into() }
                    }
                    outcome => outcome,
                },
            }
        }
        "Read" => Happening::Read { path: path()?, outcome: outcome(None) },
        "WebFetch" => Happening::Fetch {
            host: host(input.url.as_deref()?)?,
            outcome: match result.code {
                Some(code) if code >= 400 => Outcome::Failed { code: Some(code), error: String::new() },
                _ => outcome(error.and_then(|error| number(&pattern!(r"status code (\d{3})"), error))),
            },
        },
        "Skill" => Happening::Skill {
            name: clean_name(input.skill.as_deref()?),
            by: Invoker::Model,
            outcome: outcome(None),
        },
        QUESTION_TOOL => result.typed_answers()?,
        "CronCreate" | "ScheduleWakeup" => {
            Happening::Scheduled { text: clean(input.prompt.as_deref()?, PROMPT_CHARS) }
        }
        "Agent" | "Task" => {
            let agent = input.subagent_type.as_deref().filter(|it| !it.starts_with("skill-evo:"))?;
            Happening::Tool { name: format!("Agent({})", clean_name(agent)) }
        }
        _ if is_foreign_mcp(tool) => Happening::Tool { name: clean_name(tool) },
        _ => return None,
    })
}

/// Reads the text that the model is given when the user turns a call down.
pub fn rejection(tool: &str, input: &WireInput, response: &str) -> Option<Happening> {
    let feedback = response.strip_prefix(REJECTED)?.split_once("the user said:").map(|(_, said)| {
        let client_note = pattern!(r"(?s)\s*(?:\n\nNote: The user's next message|<system-reminder>).*");
        super::clean_words(&client_note.replace(said, ""))
    });
    Some(Happening::Rejection {
        tool: clean_name(tool),
        target: input.target(),
        feedback: feedback.filter(|said| !said.is_empty()),
    })
}

fn command(line: &str, result: &WireResult, error: Option<&str>, in_background: bool) -> Happening {
    let (output, outcome) = match error {
        Some(error) => {
            let status =
                pattern!(r"\A(?:Error: )?Exit code ([0-9]+)\n?|\n*Command exited with code ([0-9]+)\)?\z");
            (
                status.replace(error, "").into_owned(),
                Outcome::Failed { code: number(&status, error), error: String::new() },
            )
        }
        None => ([&*result.stdout, &*result.stderr].join("\n"), Outcome::Ok),
    };
    let output =
        if credentials::reveals_secrets(line) { redact::MARK.into() } else { without_colour(&output) };
    let symptom = symptom::read(&output, error.is_some())
        .map(|(trouble, line)| Symptom { trouble, line: clean(line, PREVIEW_CHARS) });
    // Nothing reads the output of a command that worked, so it is not kept.
    let has_failed = error.is_some() || symptom.is_some();
    Happening::Command {
        command: clean_command(line, COMMAND_CHARS),
        output: if has_failed { clean(&output, FAILED_OUTPUT_CHARS) } else { String::new() },
        deprecation: symptom::deprecation(&output).map(|line| clean(line, PREVIEW_CHARS)),
        outcome,
        symptom,
        branch: None,
        in_background,
    }
}

/// What is kept of a command line.
pub fn clean_command(line: &str, chars: usize) -> String {
    match credentials::reveals_secrets(line) {
        true => clean(&redact::assignments(line), chars),
        false => clean(line, chars),
    }
}

fn without_colour(text: &str) -> std::borrow::Cow<'_, str> {
    pattern!(r"\x1b\[[0-9;?]*[A-Za-z]").replace_all(text, "")
}

fn number(pattern: &regex::Regex, text: &str) -> Option<i32> {
    pattern.captures(text)?.iter().skip(1).flatten().next()?.as_str().parse().ok()
}

pub fn host(url: &str) -> Option<String> {
    let address = pattern!(r"\A\s*(?:\w+://)?(?:[^/?#]*@)?(\[[^\]]+\]|[^/?#:]+)").captures(url)?;
    Some(clean_name(&address[1].to_lowercase()))
}

/// What is kept of the text that an edit writes. That of an instruction file tells when each rule was written.
pub fn preview(path: &str, text: &str) -> String {
    clean(text, if role_of(path).is_some() { INSTRUCTIONS_CHARS } else { PREVIEW_CHARS })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_is_kept_without_credentials_port_or_query() {
        assert_eq!(host("https://me:pw@Docs.rs:8443/a@b?key=1").as_deref(), Some("docs.rs"));
    }

    #[test]
    fn the_clients_note_is_not_feedback() {
        let response = format!(
            "{REJECTED} To tell you how to proceed, the user said:\nuse tabs\n\nNote: The user's next message may contain a correction."
        );
        let Some(Happening::Rejection { feedback, .. }) = rejection("Edit", &WireInput::default(), &response)
        else {
            panic!("not a rejection");
        };
        assert_eq!(feedback.as_deref(), Some("use tabs"));
    }
}
