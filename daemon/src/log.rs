//! The daemon's log: two files of at most 1 MiB. It never holds captured text.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use skill_evo_hook::home::{Home, private_file};

const SIZE_LIMIT: u64 = 1 << 20;

pub fn path(home: &Home) -> PathBuf {
    home.root().join("daemon.log")
}

pub fn start(home: &Home) {
    let path = path(home);
    tracing_subscriber::fmt().with_target(false).with_writer(move || Bounded(path.clone())).init();
    // A panic's message can quote the text that caused it, so only its place is kept.
    std::panic::set_hook(Box::new(|panic| tracing::error!("panic at {:?}", panic.location())));
}

pub fn clear(home: &Home) {
    for file in [path(home), path(home).with_extension("log.1")] {
        let _ = fs::remove_file(file);
    }
}

struct Bounded(PathBuf);

impl Write for Bounded {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        if fs::metadata(&self.0).is_ok_and(|log| log.len() + line.len() as u64 > SIZE_LIMIT) {
            fs::rename(&self.0, self.0.with_extension("log.1"))?;
        }
        let _ = io::stderr().write_all(line);
        private_file().append(true).open(&self.0)?.write(line)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
