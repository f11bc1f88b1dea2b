//! The real Codex: the pinned copy that `.ci/run` installs, and the model's side of its API.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::api::{Api, Script, Turn};
use super::client::Terminal;
use super::{Ran, Sandbox, finish, fresh_id};

fn program() -> PathBuf {
    std::env::var_os("SKILL_EVO_TEST_CODEX").expect("set SKILL_EVO_TEST_CODEX, as .ci/run does").into()
}

/// A step of a script: current models call their tools from JavaScript.
pub fn call(tool: &str, input: Value) -> Option<Value> {
    let source =
        format!("try {{ text(await tools.{tool}({input})) }} catch (error) {{ text(String(error)) }}");
    Some(
        json!({"type": "custom_tool_call", "id": format!("ctc_{}", fresh_id()), "call_id": format!("call_{}", fresh_id()), "name": "exec", "input": source}),
    )
}

/// A send-back is in the user's role too, and so begins a turn.
pub fn response(request: &Value, script: Script) -> String {
    let items = request["input"].as_array().unwrap();
    let start = items.iter().rposition(|it| it["role"] == "user").unwrap_or_default();
    let turn = Turn {
        prompt: items[start]["content"].to_string(),
        step: items[start..].iter().filter(|it| it["type"] == "custom_tool_call").count(),
        conversation: request["input"].to_string(),
    };
    let done = json!({"type": "message", "id": format!("msg_{}", fresh_id()), "role": "assistant", "content": [{"type": "output_text", "text": "All done."}]});
    let item = request["text"]["format"].is_null().then(|| script(&turn)).flatten().unwrap_or(done);
    let usage = json!({"input_tokens": 120, "output_tokens": 30, "total_tokens": 150});
    let events = [
        json!({"type": "response.created", "response": {"id": "resp_1"}}),
        json!({"type": "response.output_item.done", "output_index": 0, "item": item}),
        json!({"type": "response.completed", "response": {"id": "resp_1", "usage": usage}}),
    ];
    events
        .iter()
        .map(|event| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap()))
        .collect()
}

impl Sandbox {
    /// Points Codex at the scripted API, also as its proxy, so that it reaches nothing else.
    pub fn prepare_codex(&mut self, api: &Api) {
        let (url, project) = (&api.url, self.project.display());
        let config = format!(
            "model_provider = 'mock'\nchatgpt_base_url = '{url}'\ncheck_for_update_on_startup = false\nweb_search = 'disabled'\n\
             analytics.enabled = false\nfeedback.enabled = false\notel.metrics_exporter = 'none'\ntui.show_tooltips = false\n\
             sandbox_mode = 'danger-full-access'\napproval_policy = 'on-request'\n\
             [features]\napps = false\ndaemon_updates = false\nremote_plugin = false\n\
             [model_providers.mock]\nname = 'mock'\nbase_url = '{url}/v1'\nenv_key = 'MOCK_API_KEY'\n\
             [projects.'{project}']\ntrust_level = 'trusted'\n"
        );
        self.write(self.home.join(".codex/config.toml"), config);
        let fixed = [
            ("MOCK_API_KEY", "made-up-key"),
            ("http_proxy", url),
            ("https_proxy", url),
            ("no_proxy", "127.0.0.1"),
        ];
        self.env.extend(fixed.map(|(name, value)| (name, value.into())));
    }

    pub fn codex(&self, arguments: &[&str]) -> Ran {
        finish(self.command(program()).args(arguments), "")
    }

    /// Without the server that interactive sessions would share, which outlives them.
    pub fn open_codex(&self) -> Terminal {
        self.in_terminal(program(), &["--no-daemon"])
    }
}
