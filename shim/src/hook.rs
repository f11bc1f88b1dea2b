//! One hook call: deliver the frame and print the answer, or else spool it.

use std::io::{self, Write};
use std::process::exit;
use std::time::{Duration, Instant};
use std::{fs, panic, thread};

use crate::frame::Frame;
use crate::home::Home;
use crate::launch::{self, Launch};
use crate::version::Version;
use crate::watchdog::{Connection, Deadline, GUARDED_PATIENCE, PATIENCE};
use crate::wire::{self, Tag};
use crate::{spool, watchdog};

/// How long a hook waits for a daemon that is starting.
const COLD_START: Duration = Duration::from_secs(1);

/// Exits 0 whatever happens: the client shows any other status as an error, and 2 blocks the prompt.
pub fn run_hook() -> ! {
    panic::set_hook(Box::new(|_| exit(0)));
    watchdog::start();
    if let (Ok(frame), Ok(home)) = (Frame::read(io::stdin().lock()), Home::locate()) {
        let may_be_stopped = frame.announces_a_call() && home.guarded().exists();
        let call = Call { home, frame, may_be_stopped };
        if let Err(trouble) = call.deliver() {
            call.keep_for_later(&trouble);
        }
    }
    exit(0)
}

struct Call {
    home: Home,
    frame: Frame,
    /// It announces a tool call, and the user has a check that asks or denies.
    may_be_stopped: bool,
}

impl Call {
    fn deliver(&self) -> Result<(), String> {
        let daemon = match self.connect() {
            Ok(daemon) => daemon,
            Err(error) if error.kind() == io::ErrorKind::TimedOut => return Err(describe(&error)),
            Err(_) => self.start_daemon()?,
        };
        let reply =
            wire::exchange(daemon, Tag::Hook, &self.frame.encode()).map_err(|error| describe(&error))?;
        if let Ok(answer) = &reply.outcome {
            print(answer);
        }
        if reply.version < Version::current() {
            self.replace_daemon();
        }
        reply.outcome.map(drop)
    }

    /// Ours takes over once it has compared versions itself. SessionStart waits for that, so that the
    /// session's first calls do not fall between the two daemons.
    fn replace_daemon(&self) {
        let is_starting = launch::start_if_due(&self.home).is_ok_and(|launch| launch == Launch::Starting);
        let has_taken_over = || {
            let reply = self.connect().and_then(|daemon| wire::exchange(daemon, Tag::Ping, &[]));
            reply.is_ok_and(|reply| reply.version >= Version::current())
        };
        let give_up = Instant::now() + COLD_START;
        while is_starting && self.frame.is_session_start() && Instant::now() < give_up && !has_taken_over() {
            thread::sleep(Duration::from_millis(5));
        }
    }

    fn connect(&self) -> io::Result<Connection> {
        let deadline = Deadline::after(if self.may_be_stopped { GUARDED_PATIENCE } else { PATIENCE });
        deadline.run(|| self.home.connect()).map(|stream| Connection(stream, deadline))
    }

    /// Starts the daemon. SessionStart waits for it, having the most to hear, and so does a call that may be stopped.
    fn start_daemon(&self) -> Result<Connection, String> {
        let launch =
            launch::start_if_due(&self.home).map_err(|error| format!("the daemon cannot start: {error}"))?;
        let give_up = Instant::now() + COLD_START;
        let worth_waiting =
            launch == Launch::Starting && (self.may_be_stopped || self.frame.is_session_start());
        loop {
            if let Ok(trouble) = fs::read_to_string(self.home.trouble()) {
                return Err(format!("the daemon cannot start: {trouble}"));
            }
            if !worth_waiting || Instant::now() >= give_up {
                return Err("the daemon has not started".into());
            }
            thread::sleep(Duration::from_millis(5));
            if let Ok(daemon) = self.connect() {
                return Ok(daemon);
            }
        }
    }

    fn keep_for_later(&self, trouble: &str) {
        let kept = spool::keep(&self.home, &self.frame);
        if !(self.frame.is_session_start() && self.frame.is_attended()) {
            return;
        }
        let events = match kept {
            Ok(()) => "Events are kept until it is back".into(),
            Err(error) => format!("Events cannot be kept in {}: {error}", self.home.root().display()),
        };
        let trouble = trouble.trim().trim_end_matches('.');
        let line = format!("skill-evo: {trouble}. {events}. Run `skill-evo doctor`.");
        print(format!("{{\"systemMessage\":\"{}\"}}", json_line(&line)).as_bytes());
    }
}

fn describe(error: &io::Error) -> String {
    match error.kind() {
        io::ErrorKind::TimedOut => "the daemon is not answering".into(),
        _ => format!("the daemon broke off ({error})"),
    }
}

fn print(answer: &[u8]) {
    let mut out = io::stdout();
    let _ = out.write_all(answer).and_then(|()| out.flush());
}

fn json_line(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace(char::is_control, " ")
}
