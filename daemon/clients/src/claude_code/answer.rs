//! The JSON with which a hook answers Claude Code.

use serde::Serialize;

use super::payload::HookEvent;

#[derive(Debug, Default, PartialEq)]
pub struct Answer {
    /// Shown to the user, never to Claude.
    pub message: Option<String>,
    /// Given to Claude, never to the user.
    pub context: Option<String>,
    pub permission: Option<Permission>,
}

#[derive(Debug, PartialEq, Serialize)]
#[serde(tag = "permissionDecision", rename_all = "snake_case")]
pub enum Permission {
    Allow,
    /// The client shows its own prompt.
    Ask {
        #[serde(rename = "permissionDecisionReason")]
        reason: String,
        #[serde(rename = "updatedInput", skip_serializing_if = "Option::is_none")]
        input: Option<ShownInput>,
    },
    /// Claude gets the reason as the call's error.
    Deny {
        #[serde(rename = "permissionDecisionReason")]
        reason: String,
    },
}

/// Replaces the input of `apply`. The prompt folds a long reason, but shows an input whole.
#[derive(Debug, PartialEq, Serialize)]
pub struct ShownInput {
    pub ids: Vec<String>,
    pub change: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub trial: bool,
}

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

impl Answer {
    pub fn context(text: String) -> Self {
        Self { context: Some(text).filter(|text| !text.is_empty()), ..Self::default() }
    }

    /// Both at once. A denial outweighs a question, and that a permission.
    pub fn and(self, other: Self) -> Self {
        let joined = |a: Option<String>, b: Option<String>| {
            a.into_iter().chain(b).reduce(|a, b| format!("{}\n{b}", a.trim_end()))
        };
        let weight = |permission: &Permission| match permission {
            Permission::Allow => 0,
            Permission::Ask { .. } => 1,
            Permission::Deny { .. } => 2,
        };
        let permission = other.permission.into_iter().chain(self.permission).max_by_key(weight);
        Self {
            message: joined(self.message, other.message),
            context: joined(self.context, other.context),
            permission,
        }
    }

    pub fn message(line: String) -> Self {
        Self { message: Some(line), ..Self::default() }
    }

    /// Empty when there is nothing to say.
    pub fn to_json(&self, event: HookEvent) -> Vec<u8> {
        if *self == Self::default() {
            return Vec::new();
        }
        let (permission, block) = match (event, &self.permission) {
            (HookEvent::Stop, Some(Permission::Deny { reason })) => (None, Some(WireBlock { reason })),
            (_, permission) => (permission.as_ref(), None),
        };
        let output = (self.context.is_some() || permission.is_some()).then(|| WireOutput {
            hook_event_name: event.into(),
            additional_context: self.context.as_deref(),
            permission,
        });
        serde_json::to_vec(&WireAnswer {
            system_message: self.message.as_deref(),
            hook_specific_output: output,
            block,
        })
        .unwrap_or_default()
    }
}

impl From<Permission> for Answer {
    fn from(permission: Permission) -> Self {
        Self { permission: Some(permission), ..Self::default() }
    }
}
