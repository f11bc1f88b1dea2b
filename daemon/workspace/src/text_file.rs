//! The one reader of the text files that users write.

use std::path::Path;
use std::{fs, io};

use evo_core::text::{BYTE_ORDER_MARK, decode};

/// For instruction files, manifests and settings.
pub const SIZE_LIMIT: u64 = 1 << 20;

pub struct TextFile {
    pub text: String,
    /// It began with a byte-order mark, which `text` leaves out.
    pub has_mark: bool,
    is_utf8: bool,
}

impl TextFile {
    pub fn read(file: &Path, size_limit: u64) -> io::Result<Self> {
        let about = fs::metadata(file)?;
        if !about.is_file() || about.len() > size_limit {
            return Err(io::Error::other(format!("it is not a file of up to {} MiB", size_limit >> 20)));
        }
        let bytes = fs::read(file)?;
        Ok(Self {
            text: decode(&bytes).into(),
            has_mark: bytes.starts_with(BYTE_ORDER_MARK.as_bytes()),
            is_utf8: str::from_utf8(&bytes).is_ok() && !bytes.contains(&0),
        })
    }

    /// For text that is quoted or written back, where a damaged letter would be a loss.
    pub fn read_exactly(file: &Path, size_limit: u64) -> io::Result<Self> {
        Some(Self::read(file, size_limit)?)
            .filter(|file| file.is_utf8)
            .ok_or_else(|| io::Error::other("it is not UTF-8 text; save it as UTF-8"))
    }
}

/// For a file that is only searched, and that may not be there.
pub fn read_small(file: &Path) -> Option<String> {
    Some(TextFile::read(file, SIZE_LIMIT).ok()?.text)
}
