//! Cutting a transcript just before one of Claude's messages, so that the client can resume it there.

use std::io::{self, BufRead};

use evo_core::model::{Call, Time};
use evo_core::text::{head_and_tail, tokens};
use serde_json::{Value, json};

use super::message::{blocks, calls_in, text_of};
use crate::capture::own_words;

/// How much of the user's request is repeated where a turn is resumed in its middle.
const REQUEST_CHARS: usize = 600;

/// What the model had in its context: the user's and Claude's lines since the last compaction.
pub struct Conversation {
    lines: Vec<Value>,
}

/// One message of Claude's.
pub struct Message {
    /// The place of its first line, and of the prompt that began its turn.
    line: usize,
    pub turn: Option<usize>,
    pub at: Time,
    /// Its tool calls, or else its reply as Claude finishing.
    pub calls: Vec<Call>,
}

/// A transcript to resume, and what to say to it.
pub struct Cut {
    pub transcript: String,
    pub prompt: String,
    /// The model that made the step which is rehearsed.
    pub model: Option<String>,
    /// An estimate of what the model reads of it.
    pub tokens: usize,
}

fn time_of(line: &Value) -> Option<Time> {
    Some(Time(line["timestamp"].as_str()?.parse::<jiff::Timestamp>().ok()?.as_millisecond()))
}

fn is_prompt(line: &Value) -> bool {
    let is_result = blocks(line).iter().any(|block| block["type"] == "tool_result");
    line["type"] == "user" && line["isMeta"] != true && !is_result && !own_words(&text_of(line)).is_empty()
}

impl Conversation {
    /// Reads up to that time.
    pub fn read(log: impl BufRead, until: Time) -> io::Result<Self> {
        let (mut lines, mut is_compacted) = (Vec::new(), false);
        let mut after_compaction = Vec::new();
        for bytes in log.split(b'\n') {
            let Ok(mut line) = serde_json::from_slice::<Value>(&bytes?) else { continue };
            if line["isSidechain"] == true || time_of(&line).is_none_or(|at| at > until) {
                continue;
            }
            if line["subtype"] == "compact_boundary" {
                (is_compacted, after_compaction) = (true, Vec::new());
            }
            let is_message = line["message"].is_object() && line["message"]["model"] != "<synthetic>";
            if !is_message || !matches!(line["type"].as_str(), Some("user" | "assistant")) {
                continue;
            }
            // Thinking is signed for one model and one account.
            if let Some(content) = line["message"]["content"].as_array_mut() {
                content.retain(|block| !block["type"].as_str().is_some_and(|it| it.ends_with("thinking")));
                if content.is_empty() {
                    continue;
                }
            }
            // A compaction counts once Claude has spoken after it. Until then, the mistake lies before it.
            if is_compacted && line["type"] == "assistant" {
                (is_compacted, lines) = (false, std::mem::take(&mut after_compaction));
            }
            if is_compacted { &mut after_compaction } else { &mut lines }.push(line);
        }
        Ok(Self { lines })
    }

    pub fn messages(&self) -> Vec<Message> {
        let is_same_message = |a: &Value, b: &Value| {
            a["type"] == "assistant" && b["type"] == "assistant" && a["message"]["id"] == b["message"]["id"]
        };
        let (mut messages, mut line, mut turn, mut last_id) = (Vec::<Message>::new(), 0, None, &Value::Null);
        for group in self.lines.chunk_by(is_same_message) {
            let (first, id) = (&group[0], &group[0]["message"]["id"]);
            match messages.last_mut() {
                _ if is_prompt(first) => turn = Some(line),
                _ if first["type"] != "assistant" => {}
                // Results come between the calls of one message.
                Some(last) if id == last_id && !id.is_null() => last.calls.extend(calls_in(group)),
                _ => {
                    let at = time_of(first).unwrap_or_default();
                    messages.push(Message { line, turn, at, calls: calls_in(group) });
                    last_id = id;
                }
            }
            line += group.len();
        }
        messages
    }

    /// The conversation up to that message. It opens with `instructions` in place of those that it had,
    /// and wherever it quotes one of the `withheld` passages, that is taken out.
    pub fn cut_before(&self, message: &Message, instructions: &str, withheld: &[String]) -> Cut {
        let request = message.turn.map(|line| text_of(&self.lines[line])).unwrap_or_default();
        let (end, prompt) = match message.turn {
            Some(line) if line + 1 == message.line && !request.starts_with('/') => (line, request),
            _ => (
                message.line,
                format!(
                    "Go on with your next step. The request was: {}",
                    head_and_tail(&request, REQUEST_CHARS)
                ),
            ),
        };
        let opening = [
            (
                "user",
                json!({"role": "user", "content": format!("<system-reminder>\n{instructions}\n</system-reminder>")}),
            ),
            (
                "assistant",
                json!({"id": "msg_opening", "role": "assistant", "content": [{"type": "text", "text": "Understood."}]}),
            ),
        ];
        let recorded = self.lines[..end].iter().map(|line| {
            let mut message = line["message"].clone();
            withhold(&mut message["content"], withheld);
            (line["type"].as_str().unwrap_or_default(), message)
        });
        let first = &self.lines[0];
        let model =
            self.lines[message.line]["message"]["model"].as_str().filter(|it| !it.starts_with(['<', '-']));
        let mut cut =
            Cut { transcript: String::new(), tokens: tokens(&prompt), prompt, model: model.map(Into::into) };
        let uuid = |place: usize| format!("00000000-0000-4000-8000-{place:012x}");
        for (place, (kind, message)) in opening.into_iter().chain(recorded).enumerate() {
            cut.tokens += tokens(&message["content"].to_string());
            let line = json!({
                "type": kind, "message": message, "uuid": uuid(place + 1), "parentUuid": (place > 0).then(|| uuid(place)),
                "sessionId": uuid(0), "isSidechain": false, "cwd": first["cwd"], "timestamp": jiff::Timestamp::from_millisecond(message_time(first, place)).ok(),
            });
            cut.transcript += &format!("{line}\n");
        }
        cut
    }
}

/// The client resumes from the latest line, so each is later than the last.
fn message_time(first: &Value, place: usize) -> i64 {
    time_of(first).unwrap_or_default().0 + place as i64
}

fn withhold(value: &mut Value, passages: &[String]) {
    match value {
        Value::String(text) => passages.iter().for_each(|passage| *text = text.replace(passage, "…")),
        Value::Array(items) => items.iter_mut().for_each(|item| withhold(item, passages)),
        Value::Object(fields) => {
            let texts = fields.iter_mut().filter(|(name, _)| ["text", "content"].contains(&name.as_str()));
            texts.for_each(|(_, field)| withhold(field, passages));
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn conversation(lines: &[Value]) -> Conversation {
        let dated = lines.iter().enumerate().map(|(second, line)| {
            let mut line = line.clone();
            line["timestamp"] = format!("2026-01-05T10:00:{second:02}Z").into();
            format!("{line}\n")
        });
        Conversation::read(dated.collect::<String>().as_bytes(), Time(i64::MAX)).unwrap()
    }

    fn user(content: impl Into<Value>) -> Value {
        json!({"type": "user", "message": {"role": "user", "content": content.into()}})
    }

    fn runs(id: &str, command: &str) -> Value {
        let call = json!({"type": "tool_use", "id": command, "name": "Bash", "input": {"command": command}});
        json!({"type": "assistant", "message": {"id": id, "content": [{"type": "thinking", "thinking": "hm"}, call]}})
    }

    fn result(text: &str) -> Value {
        user(json!([{"type": "tool_result", "content": text}]))
    }

    #[test]
    fn a_turn_is_asked_again_at_its_start_and_resumed_in_its_middle() {
        let talk = conversation(&[
            user("Add zod"),
            runs("a", "cat CLAUDE.md"),
            result("Be brief. Use pnpm."),
            runs("b", "npm i zod"),
        ]);
        let [first, second] = &talk.messages()[..] else { panic!() };
        let at_start = talk.cut_before(first, "Rules", &[]);
        assert_eq!((at_start.prompt.as_str(), at_start.transcript.lines().count()), ("Add zod", 2));

        let later = talk.cut_before(second, "Rules", &["Use pnpm.".into()]);
        assert!(later.prompt.ends_with("The request was: Add zod"));
        assert!(later.transcript.contains("Be brief. …"));
        assert!(["npm i", "pnpm", "thinking"].iter().all(|it| !later.transcript.contains(it)));
    }

    #[test]
    fn calls_made_together_are_one_message_and_a_compaction_drops_what_came_before() {
        let boundary = json!({"type": "system", "subtype": "compact_boundary"});
        let mut lines = vec![
            user("Go"),
            runs("a", "ls"),
            result(""),
            runs("a", "pwd"),
            result(""),
            boundary,
            user("Summary"),
        ];
        let targets = |lines: &[Value]| -> Vec<Vec<String>> {
            let messages = conversation(lines).messages();
            messages.iter().map(|it| it.calls.iter().map(|call| call.target().into()).collect()).collect()
        };
        assert_eq!(targets(&lines), [["ls", "pwd"]]);
        lines.push(runs("b", "make"));
        assert_eq!(targets(&lines), [["make"]]);
    }
}
