//! The hook's deadlines. `connect` has no timeout, and blocks once the backlog of a frozen daemon is
//! full, so a timer signal interrupts whatever the hook waits for. A thread would cost a tenth of its time.

use std::ffi::{c_int, c_uint};
use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

/// How long a daemon may take to answer.
const PATIENCE: Duration = Duration::from_millis(200);
const TICK_MICROS: c_uint = 10_000;
/// The hook is gone after so many, even if its input never ends.
const LIFETIME_TICKS: u32 = 130;

const SIGPIPE: c_int = 13;
const SIGALRM: c_int = 14;
const SIG_SETMASK: c_int = if cfg!(target_os = "linux") { 2 } else { 3 };
/// As large as any system's `sigset_t`.
type SignalSet = [u64; 16];

unsafe extern "C" {
    safe fn _exit(status: c_int) -> !;
    safe fn ualarm(first_micros: c_uint, interval_micros: c_uint) -> c_uint;
    safe fn siginterrupt(signal: c_int, interrupts: c_int) -> c_int;
    fn signal(signal: c_int, handler: extern "C" fn(c_int)) -> usize;
    fn sigprocmask(how: c_int, new: *const SignalSet, old: *mut SignalSet) -> c_int;
}

extern "C" fn on_tick(_: c_int) {
    static TICKS: AtomicU32 = AtomicU32::new(0);
    if TICKS.fetch_add(1, Ordering::Relaxed) >= LIFETIME_TICKS {
        _exit(0);
    }
}

/// The write then fails, and the hook goes on to exit 0.
extern "C" fn on_broken_pipe(_: c_int) {}

pub fn start() {
    // SAFETY: the handlers are async-signal-safe, and the set outlives the call that reads it.
    unsafe {
        signal(SIGALRM, on_tick);
        signal(SIGPIPE, on_broken_pipe);
        sigprocmask(SIG_SETMASK, &[0; 16], std::ptr::null_mut());
    }
    siginterrupt(SIGALRM, 1);
    ualarm(TICK_MICROS, TICK_MICROS);
}

#[derive(Clone, Copy)]
pub struct Deadline(Instant);

impl Deadline {
    pub fn from_now() -> Self {
        Self(Instant::now() + PATIENCE)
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
