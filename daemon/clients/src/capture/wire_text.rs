//! Reading JSON that JavaScript wrote.

use std::fmt;
use std::ops::Deref;

use bstr::ByteSlice;
use serde::de::{Deserialize, Deserializer, Error, Visitor};

/// A JSON string as JavaScript writes it: one that was cut inside an emoji holds half a surrogate
/// pair, which `String` refuses.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct WireText(String);

impl From<&str> for WireText {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

impl Deref for WireText {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl<'de> Deserialize<'de> for WireText {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Lossy;

        impl Visitor<'_> for Lossy {
            type Value = WireText;

            fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
                out.write_str("a string")
            }

            fn visit_bytes<E: Error>(self, bytes: &[u8]) -> Result<WireText, E> {
                Ok(WireText(bytes.to_str_lossy().into()))
            }
        }

        deserializer.deserialize_bytes(Lossy)
    }
}

/// Reads a field whose shape differs by tool or version. Any other shape counts as absent.
pub fn lenient<'a, T: Deserialize<'a>>(raw: Option<&'a serde_json::value::RawValue>) -> Option<T> {
    serde_json::from_str(raw?.get()).ok()
}
