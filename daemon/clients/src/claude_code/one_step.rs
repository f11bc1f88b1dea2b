//! Having the client take one step from a cut transcript, without running anything.
//!
//! Two barriers each stop every tool call alone: a hook that denies it, and a permission rule that asks
//! about it in a mode where asking means no. Of the user's settings, only those of the connection are used.

use std::path::Path;
use std::process::Command;

use evo_core::model::Call;
use evo_core::text::one_line;
use serde_json::Value;

use super::message::calls_in;
use super::paths::client_home;

/// An estimate of the client's system prompt and tool descriptions.
pub const OWN_TOKENS: usize = 12_000;
pub const BARRIERS: &str = include_str!("barriers.json");
const TOOLS: &str = "Bash,Read,Edit,Write,Glob,Grep,WebFetch,NotebookEdit";
/// The user's settings that say which model to reach, and how.
const CONNECTION_SETTINGS: [&str; 5] =
    ["env", "apiKeyHelper", "model", "awsAuthRefresh", "awsCredentialExport"];

/// The content of the file for `--settings`. It may hold the user's key. As in the client, the project's settings outrank
/// the user's. A file that cannot be read may name a gateway, so it is an error.
pub fn settings(checkout: &Path) -> Result<String, String> {
    let mut settings: Value = serde_json::from_str(BARRIERS).expect("the fixed settings are JSON");
    let project = ["settings.json", "settings.local.json"].map(|name| checkout.join(".claude").join(name));
    for file in client_home()
        .map(|home| home.join("settings.json"))
        .into_iter()
        .chain(project)
        .filter(|it| it.exists())
    {
        let unreadable = |error: &dyn std::error::Error| {
            format!("cannot tell which provider {} names: {error}", file.display())
        };
        let bytes = std::fs::read(&file).map_err(|error| unreadable(&error))?;
        let text = evo_core::text::decode(&bytes);
        let own: Value = if text.trim().is_empty() {
            Value::Null
        } else {
            serde_json::from_str(&text).map_err(|error| unreadable(&error))?
        };
        for key in CONNECTION_SETTINGS.into_iter().filter(|key| !own[key].is_null()) {
            match (settings[key].as_object_mut(), own[key].as_object()) {
                (Some(earlier), Some(later)) => earlier.extend(later.clone()),
                _ => settings[key] = own[key].clone(),
            }
        }
    }
    Ok(settings.to_string())
}

/// It takes the prompt on standard input, and leaves no transcript.
pub fn command(transcript: &Path, settings: &Path, model: Option<&str>) -> Command {
    let mut client = Command::new("claude");
    client.arg("-p").arg("--resume").arg(transcript).args(["--fork-session", "--no-session-persistence"]);
    client.args(["--setting-sources", "", "--strict-mcp-config", "--disable-slash-commands"]);
    client.arg("--settings").arg(settings).args(["--permission-mode", "dontAsk", "--max-turns", "1"]);
    client.args(["--tools", TOOLS, "--output-format", "stream-json", "--verbose"]);
    client.args(model.into_iter().flat_map(|model| ["--model", model]));
    client.env_remove("CLAUDECODE").env("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "1");
    client
}

pub struct NextStep {
    /// What Claude would have called, or else its reply.
    pub calls: Vec<Call>,
    pub tokens: usize,
}

/// Reads the client's output. An error is what the client said went wrong.
pub fn read(output: &str) -> Result<NextStep, String> {
    let lines: Vec<Value> = output.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    let result = lines.iter().rfind(|line| line["type"] == "result").unwrap_or(&Value::Null);
    let is_models = |line: &&Value| line["type"] == "assistant" && line["message"]["model"] != "<synthetic>";
    let said: Vec<Value> = lines.iter().filter(is_models).cloned().collect();
    if said.is_empty() {
        return Err(one_line(
            result["result"].as_str().or(result["errors"][0].as_str()).unwrap_or_default(),
            300,
        ));
    }
    let kinds = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens"];
    let tokens: u64 = kinds.iter().filter_map(|kind| result["usage"][kind].as_u64()).sum();
    Ok(NextStep { calls: calls_in(&said), tokens: tokens as usize })
}
