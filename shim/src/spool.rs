//! Where a frame waits when no daemon has acknowledged it: one file each, renamed into place.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::frame::Frame;
use crate::home::{Home, create_private_folder, private_file};

pub const FILE_LIMIT: usize = 10_000;
pub const BYTE_LIMIT: u64 = 64 << 20;
const OVERFLOW_COUNT_LIMIT: u64 = 1 << 20;
const EXTENSION: &str = "frame";

/// Keeps the frame, or counts it as lost.
pub fn keep(home: &Home, frame: &Frame) -> io::Result<()> {
    let kept = write(home, frame);
    if kept.is_err() {
        // On a read-only disk this fails too, and the caller's message is all there is.
        let _ = count_overflow(home);
    }
    kept
}

/// The waiting frames, oldest first.
pub fn waiting(home: &Home) -> Vec<PathBuf> {
    let mut files: Vec<PathBuf> = all_files(home).filter(|path| is_frame(path)).collect();
    files.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    files
}

/// Frames that are being written, or whose hook was killed while it wrote them.
pub fn unfinished(home: &Home) -> Vec<PathBuf> {
    all_files(home).filter(|path| !is_frame(path)).collect()
}

fn all_files(home: &Home) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(home.spool()).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn is_frame(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == EXTENSION)
}

fn write(home: &Home, frame: &Frame) -> io::Result<()> {
    let folder = home.spool();
    create_private_folder(&folder)?;
    let bytes = frame.encode();
    let (mut files, mut total) = (0, bytes.len() as u64);
    for entry in fs::read_dir(&folder)?.flatten() {
        files += 1;
        total += size_in_name(entry.file_name().as_ref()).unwrap_or(0);
    }
    if files >= FILE_LIMIT || total > BYTE_LIMIT {
        return Err(io::Error::other("the spool is full"));
    }
    let name = format!("{}-{}-{}", frame.clock.unwrap_or(0), frame.delivery, bytes.len());
    let partial = folder.join(name).with_extension("part");
    let written = (private_file().write(true).open(&partial))
        .and_then(|mut file| file.write_all(&bytes))
        .and_then(|()| fs::rename(&partial, partial.with_extension(EXTENSION)));
    if written.is_err() {
        let _ = fs::remove_file(partial);
    }
    written
}

/// Names end in the file's size, so that the limit costs one listing and no `stat`.
fn size_in_name(name: &Path) -> Option<u64> {
    name.file_stem()?.to_str()?.rsplit('-').next()?.parse().ok()
}

fn count_overflow(home: &Home) -> io::Result<()> {
    let mut tally = private_file().append(true).open(home.overflow())?;
    let lost = tally.metadata()?.len();
    if lost < OVERFLOW_COUNT_LIMIT {
        // Its length is the count, and a file can grow by a hole even on a full disk.
        tally.write_all(b".").or_else(|_| tally.set_len(lost + 1))?;
    }
    Ok(())
}
