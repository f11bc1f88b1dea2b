//! The MCP server, spoken to as the client does.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

pub const APPLY: &str = "mcp__plugin_skill-evo_evo__apply";

pub struct Mcp {
    server: Child,
    replies: BufReader<ChildStdout>,
}

impl Mcp {
    pub fn start(mut command: Command) -> Self {
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut mcp = Self { replies: BufReader::new(server.stdout.take().unwrap()), server };
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "0"}});
        assert_eq!(mcp.request("initialize", hello)["serverInfo"]["name"], "skill-evo");
        mcp.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        mcp
    }

    fn send(&mut self, message: Value) {
        writeln!(self.server.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        let mut line = String::new();
        self.replies.read_line(&mut line).unwrap();
        serde_json::from_str::<Value>(&line).unwrap()["result"].take()
    }

    pub fn call(&mut self, tool: &str, arguments: Value) -> Result<String, String> {
        self.call_as("unannounced", tool, arguments)
    }

    pub fn call_as(&mut self, tool_use_id: &str, tool: &str, arguments: Value) -> Result<String, String> {
        let call =
            json!({"name": tool, "arguments": arguments, "_meta": {"claudecode/toolUseId": tool_use_id}});
        let result = self.request("tools/call", call);
        let text = result["content"][0]["text"].as_str().unwrap().to_owned();
        if result["isError"] == true { Err(text) } else { Ok(text) }
    }
}

impl Drop for Mcp {
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        let _ = self.server.wait();
    }
}
