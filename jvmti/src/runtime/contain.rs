//! Stops every panic, and reports failures at a limited rate.

use std::any::Any;
use std::backtrace::Backtrace;
use std::fmt;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::{Runtime, spawn};
use crate::context::state::{self, Marks};
use crate::output::warn;
use crate::{Error, ErrorKind, Event, Result};

/// The first few failures of a culprit are reported, then the 10th, the 100th and so on.
const ALWAYS_REPORTED: u64 = 3;

fn is_reported(count: u64) -> bool {
    count <= ALWAYS_REPORTED || 10u64.pow(count.ilog10()) == count
}

/// Runs `body`, turning a panic into an error.
#[inline(always)]
pub(crate) fn contain<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|payload| Err(panicked(payload)))
}

#[cold]
#[inline(never)]
fn panicked(payload: Box<dyn Any + Send>) -> Error {
    let error = Error::new(ErrorKind::Panicked, format_args!("panicked: {}", message(&*payload)));
    // Dropping a payload runs the author's code, which may panic with another such payload. The
    // chain is followed a little way, so that an ordinary second message is still freed.
    let mut next = Some(payload);
    for _ in 0..4 {
        next =
            next.and_then(|payload| panic::catch_unwind(AssertUnwindSafe(|| drop(payload))).err());
    }
    std::mem::forget(next);
    error
}

fn message(payload: &(dyn Any + Send)) -> &str {
    let text = payload.downcast_ref::<String>().map(String::as_str);
    text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("(no message)")
}

/// Writes the current thread's backtrace, if `RUST_BACKTRACE` asks for one.
fn write_backtrace() {
    if std::env::var_os("RUST_BACKTRACE").is_none_or(|wanted| wanted == "0") {
        return;
    }
    let trace = Backtrace::force_capture();
    // Looking up the names can take more stack than a Java thread has left.
    let write = move || warn(format_args!("stack backtrace:\n{}", trace.to_string().trim_end()));
    let writer = spawn("jvmti-backtrace".to_owned(), Box::new(write));
    drop(writer.map(std::thread::JoinHandle::join));
}

/// Something with callbacks, which counts their failures itself.
pub(crate) trait Owner: fmt::Display + Sync {
    fn failures(&self) -> &AtomicU64;
}

/// What failed.
#[derive(Clone, Copy)]
pub(crate) enum Culprit<'n> {
    Handler(Event),
    /// One callback of something that has several.
    #[allow(dead_code, reason = "only a feature has such callbacks")]
    Callback(&'n str, &'n dyn Owner),
    Other(&'n str),
}

impl fmt::Display for Culprit<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Handler(event) => f.write_str(event.handler()),
            Self::Callback(name, owner) => write!(f, "{name} of {owner}"),
            Self::Other(name) => f.write_str(name),
        }
    }
}

/// A count for each event, so that one noisy handler does not hide another, and one for the rest.
pub(crate) struct Failures([AtomicU64; Event::ALL.len() + 1]);

impl Failures {
    pub(super) const fn new() -> Self {
        Self([const { AtomicU64::new(0) }; Event::ALL.len() + 1])
    }
}

impl Runtime {
    /// Runs the author's code, and reports its error or panic.
    #[inline(always)]
    pub(crate) fn run(&'static self, culprit: Culprit<'_>, body: impl FnOnce() -> Result) {
        if let Err(error) = contain(body) {
            self.report(culprit, error);
        }
    }

    #[cold]
    #[inline(never)]
    fn report(&'static self, culprit: Culprit<'_>, error: Error) {
        let failures = match culprit {
            Culprit::Handler(event) => &self.failures.0[event as usize],
            Culprit::Callback(_, owner) => owner.failures(),
            Culprit::Other(_) => &self.failures.0[Event::ALL.len()],
        };
        // A callback that overlaps the JVM's death fails through no fault of the agent.
        if error.kind() == ErrorKind::WrongPhase && self.stage() == super::Stage::Dead {
            return;
        }
        let count = failures.fetch_add(1, Relaxed) + 1;
        match count {
            ..ALWAYS_REPORTED => self.say(format!("{culprit}: {error}")),
            ALWAYS_REPORTED => {
                self.say(format!("{culprit}: {error} (most repeats will not be shown)"))
            }
            _ if is_reported(count) => {
                self.say(format!("{culprit}: {error} ({count} failures so far)"))
            }
            _ => {}
        }
    }

    /// Writes a line to standard error or the log, under the agent's name. Code that may be holding up
    /// the JVM only queues it.
    pub(crate) fn say(&'static self, message: String) {
        let write = move || self.voice.say(&message);
        let may_hold_up = state::has(Marks::NO_JVM) && state::current().clocks.get().is_none();
        if may_hold_up { self.run_or_defer(move |_| write()) } else { write() }
    }

    /// Replaces the panic hook on the JVM's threads. The standard one writes on every panic, in a
    /// pause too, and blocks on a full pipe. The hook belongs to this library's copy of `std`.
    pub(crate) fn quieten_panics(&'static self) {
        static INSTALLED: Once = Once::new();
        static PANICS: AtomicU64 = AtomicU64::new(0);
        INSTALLED.call_once(|| {
            let standard = panic::take_hook();
            panic::set_hook(Box::new(move |panic| {
                let in_jvm =
                    state::has(Marks::NO_JVM | Marks::ON_LOAD) || self.current_jni().is_some();
                if !in_jvm {
                    return standard(panic);
                }
                let count = PANICS.fetch_add(1, Relaxed) + 1;
                if !is_reported(count) {
                    return;
                }
                // The message is given here too, for a panic that the library does not catch.
                let place = panic.location().map_or(String::new(), |place| format!(" at {place}"));
                self.say(format!("panic{place}: {}", message(panic.payload())));
                if count <= ALWAYS_REPORTED && !state::has(Marks::NO_JVM) {
                    write_backtrace();
                }
            }));
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_million_failures_make_nine_reports() {
        let reported: Vec<u64> = (1..=1_000_000).filter(|&count| is_reported(count)).collect();
        assert_eq!(reported, [1, 2, 3, 10, 100, 1_000, 10_000, 100_000, 1_000_000]);
    }
}
