//! What differs in Codex: the server starts outside the project, and only a form with a required field always reaches a person.

use anyhow::{Result, ensure};
use evo_core::text::printable;
use rmcp::RoleServer;
use rmcp::model::{ClientResult, ElicitationAction, ServerRequest};
use rmcp::service::Peer;
use serde_json::json;

use crate::ops::client::Client;
use crate::ops::probe::WasCallHooked;

pub const CLIENT_NAME: &str = "codex-mcp-client";

/// Without the hook of this very call, there is no telling which project it is about.
pub fn ensure_hooks_run(client: &Client) -> Result<()> {
    ensure!(
        client.call(WasCallHooked(client.tool_use_id.clone().unwrap_or_default()))?,
        "skill-evo's hooks did not run for this call. Try once more. If it happens again, tell the user now that nothing is captured or \
         checked until they trust its hooks with /hooks, as Codex asks after every update of a plugin"
    );
    Ok(())
}

/// False also where nobody can be asked.
pub async fn ask(peer: &Peer<RoleServer>, diff: &str) -> Result<bool> {
    let field = json!({"type": "boolean", "title": "Apply this?", "default": false});
    let form = json!({"type": "object", "properties": {"apply": field}, "required": ["apply"]});
    let request = json!({"method": "elicitation/create", "params": {"mode": "form", "message": printable(diff), "requestedSchema": form}});
    let Ok(ClientResult::ElicitResult(answer)) =
        peer.send_request(serde_json::from_value::<ServerRequest>(request)?).await
    else {
        return Ok(false);
    };
    Ok(answer.action == ElicitationAction::Accept && answer.content.is_some_and(|it| it["apply"] == true))
}
