//! Has a JVM open its attach socket. That takes SIGQUIT, which kills what does not expect it.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::thread::sleep;
use std::time::{Duration, Instant};

use super::{Node, Target};
use crate::error::fail;
use crate::{Error, Result};

/// How long a JVM may take to start its signal handling.
const STARTING: Duration = Duration::from_secs(3);
const TICK: Duration = Duration::from_millis(5);

/// The file that makes SIGQUIT a request to listen, and not one for a thread dump.
struct Trigger<'t> {
    target: &'t Target,
    tmp: Node,
    name: String,
}

impl Drop for Trigger<'_> {
    fn drop(&mut self) {
        let _ = self.target.as_its_user(|| fs::remove_file(self.tmp.here().join(&self.name)));
    }
}

impl Target {
    /// Returns once the JVM listens. It signals at most once, and waits while `is_patient` says so.
    pub fn wake(&self, is_patient: impl Fn() -> bool) -> Result {
        let (pid, began) = (self.process.pid, Instant::now());
        // A second signal, from another command, would find the JVM listening, and print a thread dump
        // in the application's output. So the turn is taken before the look, and outlasts the trigger.
        let (mut turn, mut trigger) = (None, None);
        loop {
            turn = turn.or_else(|| self.process.try_lock());
            match self.process.status("State")?.chars().next() {
                Some('Z' | 'X') => fail!(NotFound, "process {pid} has ended"),
                Some('T') => {
                    fail!(Refused, "process {pid} is stopped; `kill -CONT {pid}` lets it go on")
                }
                _ if self.connect()?.is_some() => return Ok(()),
                _ => {}
            }
            if trigger.is_none() && turn.is_some() {
                self.check_options()?;
                if self.expects_quit()? {
                    trigger = Some(self.make_trigger()?);
                    self.process.send_quit()?;
                } else if began.elapsed() > STARTING {
                    fail!(
                        Refused,
                        "process {pid} has no attach socket, and no JVM there handles SIGQUIT, so \
                         the signal that asks for one could kill it"
                    );
                }
            }
            if !is_patient() {
                fail!(
                    Other,
                    "process {pid} has not opened its attach socket; it may hang, or /tmp/.java_pid{} \
                     may have been deleted",
                    self.process.own_pid
                );
            }
            sleep(TICK);
        }
    }

    fn make_trigger(&self) -> Result<Trigger<'_>> {
        let (tmp, name) = (self.tmp()?, format!(".attach_pid{}", self.process.own_pid));
        // An existing one is another tool's, and serves too. `create_new` follows no link.
        match self.as_its_user(|| File::create_new(tmp.here().join(&name))) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => {
                let place =
                    format!("an attach needs to write in /tmp of process {}", self.process.pid);
                Err(Error::from(error).context(place))
            }
            _ => Ok(Trigger { target: self, tmp, name }),
        }
    }

    /// A host that embeds a JVM may catch SIGQUIT itself, in order to end. So this also looks for the
    /// thread that the JVM has for signals, where it names its threads.
    fn expects_quit(&self) -> Result<bool> {
        let threads = self.process.thread_names();
        let has = |name: &str| threads.iter().any(|it| it == name);
        // A name is cut to 15 bytes: at its end, or from JDK 26 in its middle.
        let has_dispatcher = has("Signal Dispatch") || has("Signal ..atcher");
        let is_launched = || -> io::Result<bool> {
            Ok(self.process.mapped()?.iter().any(|it| it.name() == "libjli.so"))
        };
        Ok(self.process.has_signal("SigCgt", libc::SIGQUIT)?
            && (has_dispatcher
                || !has("VM Thread")
                    && (is_launched()? || self.counter("sun.rt.jvmCapabilities").is_some())))
    }

    /// Refuses a JVM that would not answer the signal.
    fn check_options(&self) -> Result {
        let (pid, text) = (self.process.pid, self.options()?);
        let is_on = |flag: &str| text.rfind(&format!("+{flag}")) > text.rfind(&format!("-{flag}"));
        if is_on("DisableAttachMechanism") {
            fail!(Refused, "process {pid} runs with -XX:+DisableAttachMechanism");
        }
        if is_on("ReduceSignalUsage") || text.split(' ').any(|word| word == "-Xrs") {
            fail!(
                Refused,
                "process {pid} runs with -Xrs and has no attach socket, and the signal that asks for \
                 one would kill it"
            );
        }
        Ok(())
    }
}
