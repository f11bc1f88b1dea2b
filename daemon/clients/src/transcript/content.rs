//! A message's content, which every client writes as a string or as a list of blocks.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::capture::wire_text::{WireText, lenient};

/// Fields stay raw until they are wanted: most of a log's bytes are never looked at.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Block<'a> {
    pub r#type: &'a str,
    #[serde(borrow)]
    pub text: Option<&'a RawValue>,
    #[serde(alias = "tool_use_id")]
    pub id: Option<WireText>,
    pub name: Option<WireText>,
    #[serde(alias = "arguments")]
    pub input: Option<&'a RawValue>,
    pub content: Option<&'a RawValue>,
    pub is_error: Option<bool>,
}

pub fn blocks(content: Option<&RawValue>) -> Vec<Block<'_>> {
    match content {
        Some(text) if text.get().starts_with('"') => {
            vec![Block { r#type: "text", text: content, ..Block::default() }]
        }
        _ => lenient(content).unwrap_or_default(),
    }
}

pub fn text(blocks: &[Block]) -> String {
    let texts: Vec<WireText> = blocks.iter().filter_map(|block| lenient(block.text)).collect();
    texts.iter().map(|text| &**text).collect::<Vec<_>>().join("\n")
}
