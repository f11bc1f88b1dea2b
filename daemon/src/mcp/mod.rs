//! The plugin's MCP server. Claude's Bash may be sandboxed away from the socket; this is not.

mod codex;
mod guides;
mod tools;

use anyhow::Result;
use rmcp::model::MetaObject;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::Map;
use serde_json::Value;

use crate::ops::client::Client;
use tools::Host;

struct Server(Client);

pub fn serve(client: Client) -> Result<()> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        Server(client).serve(rmcp::transport::stdio()).await?.waiting().await?;
        Ok(())
    })
}

fn is_codex(context: &RequestContext<RoleServer>) -> bool {
    context.peer.peer_info().is_some_and(|it| it.client_info.name == codex::CLIENT_NAME)
}

fn listed_tools() -> Vec<Tool> {
    // Without this mark, another hook can answer the client's prompt in the user's place.
    let needs_a_person = Map::from_iter([("anthropic/requiresUserInteraction".into(), true.into())]);
    let tool = |it: tools::Described| match Tool::new(it.name, it.description, it.schema) {
        tool if it.name == "apply" => tool.with_meta(MetaObject(needs_a_person.clone())),
        tool => tool,
    };
    tools::described().map(tool).into()
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("skill-evo", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(listed_tools()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let call_id =
            ["claudecode/toolUseId", "callId"].into_iter().find_map(|key| context.meta.get(key)?.as_str());
        let client = Client { tool_use_id: Some(call_id.unwrap_or_default().into()), ..self.0.clone() };
        let arguments = Value::Object(request.arguments.unwrap_or_default());
        let runtime = tokio::runtime::Handle::current();
        let call = tokio::task::spawn_blocking(move || {
            if !is_codex(&context) {
                return tools::call(&client, &request.name, arguments, Host::ClaudeCode);
            }
            codex::ensure_hooks_run(&client)?;
            let ask = |diff: &str| runtime.block_on(codex::ask(&context.peer, diff));
            tools::call(&client, &request.name, arguments, Host::Codex { ask: &ask })
        });
        let result = match call.await.map_err(|error| ErrorData::internal_error(error.to_string(), None))? {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Err(refusal) => CallToolResult::error(vec![ContentBlock::text(format!("Refused: {refusal:#}"))]),
        };
        Ok(result.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stand_in_lists_the_same_tools() {
        let file = concat!(env!("CARGO_MANIFEST_DIR"), "/../plugin/libexec/tools.json");
        let current = format!("{}\n", serde_json::json!({"tools": listed_tools()}));
        if std::env::var_os("UPDATE_DOCS").is_some() {
            std::fs::write(file, &current).unwrap();
        }
        assert!(std::fs::read_to_string(file).unwrap() == current, "run UPDATE_DOCS=1 cargo test stand_in");
    }
}
