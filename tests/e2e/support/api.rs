//! A scripted Messages and Responses API on loopback, which also serves a folder as a git host.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tiny_http::{Header, Request, Response, Server};

/// The assistant's next content block, given the turn's last user text and how many it has sent since.
pub type Script = fn(&Turn) -> Option<Value>;

pub struct Turn {
    /// The newest thing that the user typed, with all that the client put around it.
    pub prompt: String,
    pub step: usize,
    /// The whole conversation, as JSON.
    pub conversation: String,
}

impl Turn {
    /// The last match of `pattern` in the conversation.
    pub fn last(&self, pattern: &str) -> String {
        let found = regex::Regex::new(pattern).unwrap().captures_iter(&self.conversation).last();
        found.map_or(String::new(), |found| found[1].into())
    }
}

pub fn tool(name: &str, input: Value) -> Option<Value> {
    Some(json!({"type": "tool_use", "name": name, "input": input}))
}

pub struct Api {
    pub url: String,
    server: Arc<Server>,
    log: Arc<Mutex<Vec<Value>>>,
}

impl Api {
    pub fn start(script: Script, hosted: PathBuf) -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let api = Self { url: format!("http://{}", server.server_addr()), server, log: Arc::default() };
        let (server, log) = (Arc::clone(&api.server), Arc::clone(&api.log));
        std::thread::spawn(move || {
            for mut request in server.incoming_requests() {
                let response = respond(&mut request, script, &hosted, &log);
                let _ = request.respond(response);
            }
        });
        api
    }

    /// The requests of the main conversation, since this was last asked.
    pub fn take_requests(&self) -> Vec<Value> {
        std::mem::take(&mut self.log.lock().unwrap())
    }
}

impl Drop for Api {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

type Reply = Response<std::io::Cursor<Vec<u8>>>;

fn respond(
    request: &mut Request,
    script: Script,
    hosted: &std::path::Path,
    log: &Mutex<Vec<Value>>,
) -> Reply {
    let path = request.url().split('?').next().unwrap().to_owned();
    let mut body = Vec::new();
    let _ = request.as_reader().read_to_end(&mut body);
    if path.contains(".git/") {
        return git(request, &path, hosted, &body);
    }
    let body: Value = serde_json::from_slice(&body).unwrap_or_default();
    if path == "/v1/responses" {
        log.lock().unwrap().push(body.clone());
        return typed("text/event-stream", super::codex::response(&body, script));
    }
    if path != "/v1/messages" {
        return typed("application/json", json!({"input_tokens": 120}).to_string());
    }
    // Requests without tools are side work, such as a title for the session.
    let is_main = body["tools"].as_array().is_some_and(|tools| !tools.is_empty());
    let block = is_main.then(|| script(&turn(&body))).flatten();
    let mut log = log.lock().unwrap();
    log.extend(is_main.then(|| body.clone()));
    message(&body, block.unwrap_or(json!({"type": "text", "text": "All done."})))
}

fn typed(kind: &str, body: impl Into<Vec<u8>>) -> Reply {
    Response::from_data(body).with_header(Header::from_bytes("Content-Type", kind).unwrap())
}

fn git(request: &Request, path: &str, hosted: &std::path::Path, body: &[u8]) -> Reply {
    use std::io::Write;
    use std::process::{Command, Stdio};
    let header =
        |name| request.headers().iter().find(|it| it.field.equiv(name)).map_or("", |it| it.value.as_str());
    let mut backend = Command::new("git");
    backend
        .arg("http-backend")
        .env_clear()
        .env("PATH", "/usr/bin:/bin")
        .env("GIT_PROJECT_ROOT", hosted)
        .envs([
            ("GIT_HTTP_EXPORT_ALL", "1"),
            ("PATH_INFO", path),
            ("QUERY_STRING", request.url().split_once('?').map_or("", |(_, query)| query)),
            ("REQUEST_METHOD", request.method().as_str()),
            ("CONTENT_TYPE", header("Content-Type")),
            ("HTTP_CONTENT_ENCODING", header("Content-Encoding")),
        ]);
    let mut backend = backend.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let _ = backend.stdin.take().unwrap().write_all(body);
    let output = backend.wait_with_output().unwrap().stdout;
    let end = output.windows(4).position(|bytes| bytes == b"\r\n\r\n").unwrap();
    let head = String::from_utf8_lossy(&output[..end]);
    typed(
        head.lines().find_map(|line| line.strip_prefix("Content-Type: ")).unwrap_or("text/plain"),
        &output[end + 4..],
    )
}

fn turn(request: &Value) -> Turn {
    let messages = request["messages"].as_array().unwrap();
    let is_prompt =
        |message: &Value| message["role"] == "user" && !message.to_string().contains("\"tool_result\"");
    let start = messages.iter().rposition(is_prompt).unwrap();
    Turn {
        prompt: messages[start]["content"].to_string(),
        step: messages[start..].iter().filter(|message| message["role"] == "assistant").count(),
        conversation: request["messages"].to_string(),
    }
}

fn message(request: &Value, mut block: Value) -> Reply {
    let unique = std::time::UNIX_EPOCH.elapsed().unwrap().as_nanos();
    let is_call = block["type"] == "tool_use";
    let delta = if is_call {
        block["id"] = format!("toolu_{unique}").into();
        json!({"type": "input_json_delta", "partial_json": std::mem::replace(&mut block["input"], json!({})).to_string()})
    } else {
        json!({"type": "text_delta", "text": std::mem::replace(&mut block["text"], json!(""))})
    };
    let usage = json!({"input_tokens": 120, "output_tokens": 30});
    let head = json!({"id": format!("msg_{unique}"), "type": "message", "role": "assistant", "model": request["model"], "content": [], "usage": usage});
    let events = [
        json!({"type": "message_start", "message": head}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": if is_call { "tool_use" } else { "end_turn" }}, "usage": usage}),
        json!({"type": "message_stop"}),
    ];
    let event = |event: &Value| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap());
    typed("text/event-stream", events.iter().map(event).collect::<String>())
}
