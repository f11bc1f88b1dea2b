//! What a hook answers.

use serde::Serialize;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Answer {
    /// Shown to the user, never to Claude.
    pub message: Option<String>,
    /// Given to Claude, never to the user.
    pub context: Option<String>,
    pub permission: Option<Permission>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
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
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ShownInput {
    pub ids: Vec<String>,
    pub change: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub trial: bool,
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
}

impl From<Permission> for Answer {
    fn from(permission: Permission) -> Self {
        Self { permission: Some(permission), ..Self::default() }
    }
}
