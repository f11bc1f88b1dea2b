//! Where the lines of a session's log lie: in a file, in a compressed file, or in OpenClaw's database.
//!
//! A session in a database is addressed as `DATABASE/SESSION`, so that every log has a path.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use evo_clients::transcript::files;
use evo_core::model::Time;
use evo_core::pattern;
use rusqlite::{Connection, OpenFlags};
use ruzstd::decoding::StreamingDecoder;

/// OpenClaw compresses no larger row.
const LARGEST_ROW: u64 = 4 << 20;

pub struct Log {
    pub path: PathBuf,
    /// It grows when the log does.
    pub length: u64,
    pub written: Time,
}

fn is_database(path: &Path) -> bool {
    path.extension().is_some_and(|it| it == "sqlite")
}

fn session_in_database(path: &Path) -> Option<(&Path, &str)> {
    Some((path.parent().filter(|it| is_database(it) && it.is_file())?, path.file_name()?.to_str()?))
}

/// The files below `folder` that hold sessions, by their names.
pub fn files_below(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    files::below(folder).filter(|file| holds_sessions(file))
}

pub fn holds_sessions(file: &Path) -> bool {
    let name = pattern!(r"\.jsonl(?:\.reset\.[^/]+|\.zst)?\z|/openclaw-agent\.sqlite\z");
    name.is_match(&file.to_string_lossy())
}

/// The file itself, or each session of a database.
pub fn logs_in(file: &Path) -> io::Result<Vec<Log>> {
    let about = fs::metadata(file)?;
    if !about.is_file() {
        return Err(io::Error::other("it is not a regular file; save it as one first"));
    }
    if is_database(file) {
        return sessions_in(file).map_err(unknown_database);
    }
    Ok(vec![Log { path: file.into(), length: about.len(), written: about.modified()?.into() }])
}

pub fn length(path: &Path) -> Option<u64> {
    let Some((database, session)) = session_in_database(path) else {
        return fs::metadata(path).ok().filter(|it| it.is_file()).map(|it| it.len());
    };
    let query = "SELECT count(*) FROM transcript_events WHERE session_id = ?1";
    connect(database)
        .and_then(|db| db.query_row(query, [session], |row| row.get::<_, u32>(0)))
        .ok()
        .map(Into::into)
}

/// The log's lines, from so many bytes into them.
pub fn open(path: &Path, offset: u64) -> io::Result<Box<dyn Read>> {
    let mut lines: Box<dyn Read> = if let Some((database, session)) = session_in_database(path) {
        Box::new(io::Cursor::new(lines_of(database, session)?))
    } else if path.extension().is_some_and(|it| it == "zst") {
        Box::new(StreamingDecoder::new(File::open(path)?).map_err(io::Error::other)?)
    } else {
        let mut file = File::open(path)?;
        file.seek(SeekFrom::Start(offset))?;
        return Ok(Box::new(file));
    };
    io::copy(&mut lines.by_ref().take(offset), &mut io::sink())?;
    Ok(lines)
}

fn connect(database: &Path) -> rusqlite::Result<Connection> {
    Connection::open_with_flags(database, OpenFlags::SQLITE_OPEN_READ_ONLY)
}

fn unknown_database(error: rusqlite::Error) -> io::Error {
    io::Error::other(format!("it is not a database of OpenClaw's that this release can read ({error})"))
}

fn sessions_in(database: &Path) -> rusqlite::Result<Vec<Log>> {
    let db = connect(database)?;
    let mut query =
        db.prepare("SELECT session_id, count(*), max(created_at) FROM transcript_events GROUP BY 1")?;
    let logs = query.query_map([], |row| {
        Ok(Log {
            path: database.join(row.get::<_, String>(0)?),
            length: row.get::<_, u32>(1)?.into(),
            written: Time(row.get(2)?),
        })
    })?;
    logs.collect()
}

fn lines_of(database: &Path, session: &str) -> io::Result<Vec<u8>> {
    /// An event as text, or else compressed.
    type Row = (Option<String>, Option<Vec<u8>>);
    let rows = || -> rusqlite::Result<Vec<Row>> {
        let db = connect(database)?;
        let mut query = db.prepare("SELECT * FROM transcript_events WHERE session_id = ?1 ORDER BY seq")?;
        // Only later releases have the second column.
        let rows =
            query.query_map([session], |row| Ok((row.get("event_json")?, row.get("event_zstd").ok())))?;
        rows.collect()
    };
    let mut lines = Vec::new();
    for (plain, compressed) in rows().map_err(unknown_database)? {
        lines.extend(plain.unwrap_or_default().bytes());
        if let Some(compressed) = compressed {
            StreamingDecoder::new(&compressed[..])
                .map_err(io::Error::other)?
                .take(LARGEST_ROW)
                .read_to_end(&mut lines)?;
        }
        lines.push(b'\n');
    }
    Ok(lines)
}
