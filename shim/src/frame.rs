//! One hook call, as it crosses the socket or waits in the spool.
//!
//! Seven fields that each end in NUL, then the payload. The plugin's launcher writes the same
//! with `printf` while there is no binary yet.

use std::env;
use std::ffi::OsStr;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufRead, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use crate::home::path_variable;

const FORMAT: &[u8] = b"skill-evo frame 1";
pub const PAYLOAD_LIMIT: usize = 8 << 20;

#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    /// Tells a retry from a repeat.
    pub delivery: String,
    /// Milliseconds since 1970. The launcher has no such clock, and leaves it to the file's time.
    pub clock: Option<i64>,
    pub project_dir: Option<PathBuf>,
    pub attended: Option<bool>,
    pub entry_point: String,
    /// The payload was past `PAYLOAD_LIMIT`, and is left out.
    pub oversized: bool,
    pub payload: Vec<u8>,
}

impl Frame {
    pub fn new(payload: Vec<u8>) -> Self {
        let oversized = payload.len() > PAYLOAD_LIMIT;
        Self {
            delivery: format!("{:016x}", RandomState::new().hash_one(std::process::id())),
            clock: Some(crate::now_millis()),
            project_dir: path_variable("CLAUDE_PROJECT_DIR"),
            attended: env::var("CLAUDE_CODE_SESSION_ATTENDED").ok().and_then(|text| flag(&text)),
            entry_point: env::var("CLAUDE_CODE_ENTRYPOINT").unwrap_or_default(),
            oversized,
            payload: if oversized { Vec::new() } else { payload },
        }
    }

    pub fn read(mut input: impl BufRead) -> io::Result<Self> {
        let mut payload = Vec::new();
        let mut limited = input.by_ref().take(PAYLOAD_LIMIT as u64 + 1);
        limited.read_until(b'\n', &mut payload)?;
        // The client sends one line, so there is no need to wait for it to close the stream.
        if !payload.ends_with(b"}\n") {
            limited.read_to_end(&mut payload)?;
        }
        if payload.len() > PAYLOAD_LIMIT {
            io::copy(&mut input, &mut io::sink())?;
        }
        Ok(Self::new(payload))
    }

    pub fn encode(&self) -> Vec<u8> {
        let clock = self.clock.map(|clock| clock.to_string()).unwrap_or_default();
        let digit = |flag: bool| if flag { &b"1"[..] } else { b"0" };
        [
            FORMAT,
            self.delivery.as_bytes(),
            clock.as_bytes(),
            self.project_dir.as_ref().map_or(b"", |dir| dir.as_os_str().as_bytes()),
            self.attended.map_or(b"", digit),
            self.entry_point.as_bytes(),
            digit(self.oversized),
            &self.payload,
        ]
        .join(&0)
    }

    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let fields: Vec<&[u8]> = bytes.splitn(8, |byte| *byte == 0).collect();
        let [FORMAT, delivery, clock, project_dir, attended, entry_point, oversized, payload] = fields[..]
        else {
            return None;
        };
        let text = String::from_utf8_lossy;
        let oversized = oversized == b"1" || payload.len() > PAYLOAD_LIMIT;
        Some(Self {
            delivery: text(delivery).into(),
            clock: text(clock).parse().ok(),
            project_dir: (!project_dir.is_empty()).then(|| OsStr::from_bytes(project_dir).into()),
            attended: flag(&text(attended)),
            entry_point: text(entry_point).into(),
            oversized,
            payload: if oversized { Vec::new() } else { payload.to_vec() },
        })
    }

    /// Whether a person is there to read a message or answer a prompt.
    pub fn is_attended(&self) -> bool {
        self.attended.unwrap_or(!self.entry_point.starts_with("sdk"))
    }

    pub fn is_session_start(&self) -> bool {
        self.is_event("\"SessionStart\"")
    }

    pub fn announces_a_call(&self) -> bool {
        self.is_event("\"PreToolUse\"")
    }

    /// Quotes inside a JSON string are escaped, so a prompt cannot imitate the field.
    fn is_event(&self, quoted: &str) -> bool {
        String::from_utf8_lossy(&self.payload)
            .split_once("\"hook_event_name\"")
            .and_then(|(_, rest)| rest.trim_start().strip_prefix(':'))
            .is_some_and(|value| value.trim_start().starts_with(quoted))
    }
}

fn flag(text: &str) -> Option<bool> {
    match text {
        "1" => Some(true),
        "0" => Some(false),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_frame_survives_encoding(
            delivery in "[0-9a-f]{16}",
            clock in any::<Option<i64>>(),
            project_dir in prop::option::of(prop::collection::vec(1u8.., 1..60)),
            attended in any::<Option<bool>>(),
            entry_point in "[^\0]{0,12}",
            payload in any::<Vec<u8>>(),
        ) {
            let project_dir = project_dir.map(|bytes| OsStr::from_bytes(&bytes).into());
            let frame =
                Frame { delivery, clock, project_dir, attended, entry_point, oversized: false, payload };
            prop_assert_eq!(Frame::decode(&frame.encode()), Some(frame));
        }

        #[test]
        fn a_cut_frame_is_refused_or_keeps_a_prefix(payload in any::<Vec<u8>>(), cut in 0usize..200) {
            let bytes = Frame::new(payload.clone()).encode();
            let cut = cut.min(bytes.len());
            match Frame::decode(&bytes[..cut]) {
                Some(frame) => prop_assert!(payload.starts_with(&frame.payload)),
                None => prop_assert!(cut < bytes.len() - payload.len()),
            }
        }
    }

    #[test]
    fn a_payload_on_several_lines_is_read_whole() {
        let payload = b"{\n \"hook_event_name\" : \"SessionStart\"\n}\n";
        let frame = Frame::read(&payload[..]).unwrap();
        assert_eq!(frame.payload, payload);
        assert!(frame.is_session_start());
    }

    #[test]
    fn a_prompt_cannot_pose_as_a_session_start() {
        let payload = br#"{"prompt":"\"hook_event_name\":\"SessionStart\"","hook_event_name":"Stop"}"#;
        assert!(!Frame::new(payload.to_vec()).is_session_start());
    }
}
