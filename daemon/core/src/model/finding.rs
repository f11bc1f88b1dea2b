//! What a lint found in an instruction file, with its proof and its fix.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// A stale or unsound statement in an instruction file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// The same for as long as this file makes this statement.
    pub id: String,
    pub rule: String,
    pub category: Category,
    pub severity: Severity,
    pub file: String,
    pub line: usize,
    /// In characters, from 1.
    pub column: usize,
    /// The words at fault.
    pub reference: String,
    pub message: String,
    pub proof: String,
    /// The right command, version or path from the project's root.
    pub fix: Option<String>,
    /// The line, redacted.
    pub snippet: String,
    #[serde(skip)]
    pub splice: Option<Splice>,
    /// For a fix that is made in another file.
    #[serde(skip)]
    pub edit_elsewhere: Option<super::Edit>,
}

/// The edit that carries a fix out.
#[derive(Clone, Debug, PartialEq)]
pub struct Splice {
    pub place: Range<usize>,
    pub text: String,
}

/// In the order of urgency.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Category {
    Security,
    Stale,
    Structure,
    Content,
    Consistency,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Severity {
    Error,
    Warning,
    Info,
}
