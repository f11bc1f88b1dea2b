//! The JSON in which Claude Code takes an answer, and Codex a part of one.

use serde::Serialize;

use super::{Answer, HookEvent, Permission};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct WireAnswer<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    system_message: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hook_specific_output: Option<WireOutput<'a>>,
    #[serde(flatten)]
    block: Option<WireBlock<'a>>,
}

/// How a Stop hook denies.
#[derive(Serialize)]
#[serde(tag = "decision", rename = "block")]
struct WireBlock<'a> {
    reason: &'a str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct WireOutput<'a> {
    hook_event_name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    additional_context: Option<&'a str>,
    #[serde(flatten)]
    permission: Option<&'a Permission>,
}

/// Empty when there is nothing to say.
pub fn encode(answer: &Answer, event: HookEvent) -> Vec<u8> {
    if *answer == Answer::default() {
        return Vec::new();
    }
    let (permission, block) = match (event, &answer.permission) {
        (HookEvent::Stop, Some(Permission::Deny { reason })) => (None, Some(WireBlock { reason })),
        (_, permission) => (permission.as_ref(), None),
    };
    let output = (answer.context.is_some() || permission.is_some()).then(|| WireOutput {
        hook_event_name: event.into(),
        additional_context: answer.context.as_deref(),
        permission,
    });
    serde_json::to_vec(&WireAnswer {
        system_message: answer.message.as_deref(),
        hook_specific_output: output,
        block,
    })
    .unwrap_or_default()
}
