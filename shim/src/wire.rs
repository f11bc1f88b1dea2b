//! The socket's protocol: one message, then one reply.
//!
//! Each is a head (a tag, the sender's version and a length) and a body. Every release speaks to
//! every other during an upgrade, so the head and the tags never change.

use std::io::{self, Read, Write};

use crate::version::Version;

pub const HEAD_BYTES: usize = 11;

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u8)]
pub enum Tag {
    /// A frame. `Done` means that it is committed, and carries the hook's answer.
    Hook = b'H',
    /// A request in JSON.
    Call = b'C',
    /// Asks only for the head of the reply, and the process id.
    Ping = b'P',
    Stop = b'S',
    Done = b'+',
    /// Carries the reason as text.
    Failed = b'-',
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Head {
    pub tag: Tag,
    pub version: Version,
    pub length: u32,
}

impl Head {
    pub fn decode(bytes: [u8; HEAD_BYTES]) -> io::Result<Self> {
        let [tag, a, b, c, d, e, f, length @ ..] = bytes;
        let tag = [Tag::Hook, Tag::Call, Tag::Ping, Tag::Stop, Tag::Done, Tag::Failed]
            .into_iter()
            .find(|known| *known as u8 == tag)
            .ok_or(io::ErrorKind::InvalidData)?;
        let version = Version([[a, b], [c, d], [e, f]].map(u16::from_be_bytes));
        Ok(Self { tag, version, length: u32::from_be_bytes(length) })
    }
}

pub fn message(tag: Tag, body: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(HEAD_BYTES + body.len());
    bytes.push(tag as u8);
    bytes.extend(Version::current().0.into_iter().flat_map(u16::to_be_bytes));
    bytes.extend((body.len() as u32).to_be_bytes());
    bytes.extend(body);
    bytes
}

pub struct Reply {
    pub version: Version,
    pub outcome: Result<Vec<u8>, String>,
}

pub fn exchange(mut daemon: impl Read + Write, tag: Tag, body: &[u8]) -> io::Result<Reply> {
    daemon.write_all(&message(tag, body))?;
    let mut head = [0; HEAD_BYTES];
    daemon.read_exact(&mut head)?;
    let head = Head::decode(head)?;
    let mut body = vec![0; head.length as usize];
    daemon.read_exact(&mut body)?;
    let outcome = match head.tag {
        Tag::Done => Ok(body),
        _ => Err(String::from_utf8_lossy(&body).into()),
    };
    Ok(Reply { version: head.version, outcome })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_head_keeps_its_layout() {
        let head = Head::decode(*b"H\0\x01\0\x02\0\x03\0\0\x01\0").unwrap();
        assert_eq!(head, Head { tag: Tag::Hook, version: Version([1, 2, 3]), length: 256 });
        let own = Head::decode(message(Tag::Stop, b"abc")[..HEAD_BYTES].try_into().unwrap()).unwrap();
        assert_eq!(own, Head { tag: Tag::Stop, version: Version::current(), length: 3 });
    }
}
