//! The hook's deadlines. `connect` has no timeout, and blocks once the backlog of a frozen daemon is
//! full, so a timer signal interrupts whatever the hook waits for. A thread would cost a tenth of its time.

use std::ffi::c_int;
use std::io::{self, Read, Write};
use std::mem;
use std::os::unix::net::UnixStream;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

/// How long a daemon may take to answer.
pub const PATIENCE: Duration = Duration::from_millis(200);
/// The same for a call that a check may have to stop.
pub const GUARDED_PATIENCE: Duration = Duration::from_millis(800);
const TICK: libc::timeval = libc::timeval { tv_sec: 0, tv_usec: 10_000 };
/// The hook is gone after so many, even if its input never ends.
const LIFETIME_TICKS: u32 = 190;

extern "C" fn on_tick(_: c_int) {
    static TICKS: AtomicU32 = AtomicU32::new(0);
    if TICKS.fetch_add(1, Ordering::Relaxed) >= LIFETIME_TICKS {
        // SAFETY: `_exit` is async-signal-safe.
        unsafe { libc::_exit(0) };
    }
}

/// The write then fails, and the hook goes on to exit 0.
extern "C" fn on_broken_pipe(_: c_int) {}

pub fn start() {
    let handlers: [(_, extern "C" fn(c_int)); 2] =
        [(libc::SIGALRM, on_tick), (libc::SIGPIPE, on_broken_pipe)];
    // SAFETY: the handlers are async-signal-safe, and zeroes are an empty set of signals and no flags.
    unsafe {
        for (signal, handler) in handlers {
            // Without `SA_RESTART`, a tick interrupts a system call.
            let mut action: libc::sigaction = mem::zeroed();
            action.sa_sigaction = handler as usize;
            libc::sigaction(signal, &action, null_mut());
        }
        libc::sigprocmask(libc::SIG_SETMASK, &mem::zeroed(), null_mut());
        libc::setitimer(
            libc::ITIMER_REAL,
            &libc::itimerval { it_interval: TICK, it_value: TICK },
            null_mut(),
        );
    }
}

#[derive(Clone, Copy)]
pub struct Deadline(Instant);

impl Deadline {
    pub fn after(patience: Duration) -> Self {
        Self(Instant::now() + patience)
    }

    /// Repeats a system call that the timer interrupts, and fails with `TimedOut` once the time is up.
    pub fn run<T>(self, mut call: impl FnMut() -> io::Result<T>) -> io::Result<T> {
        loop {
            match call() {
                Err(error) if error.kind() != io::ErrorKind::Interrupted => return Err(error),
                Err(_) if Instant::now() >= self.0 => return Err(io::ErrorKind::TimedOut.into()),
                Err(_) => {}
                done => return done,
            }
        }
    }
}

/// A connection whose reads and writes share one deadline.
pub struct Connection(pub UnixStream, pub Deadline);

impl Read for Connection {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1.run(|| self.0.read(buffer))
    }
}

impl Write for Connection {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.1.run(|| self.0.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
