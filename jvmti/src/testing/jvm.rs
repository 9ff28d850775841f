//! A running JVM.

use std::io::Write;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::thread;

use super::attacher::Attacher;
use super::finished::Run;
use super::process::Process;
use super::{Finished, files};
use crate::Result;

/// A running JVM, from [`Launch::spawn`](super::Launch::spawn). Dropping it kills the process.
///
/// A JVM that is still starting dies of the signal that tools use to reach it. So
/// [`wait_for`](Self::wait_for) a line from the program before attaching, or using `jcmd`.
#[derive(Debug)]
#[must_use = "dropping it kills the process"]
pub struct Jvm {
    process: Process,
    run: Arc<Run>,
    /// For each stream, where the last line that `wait_for` returned ends.
    seen: [usize; 2],
    /// A panic's message already shows the output.
    reported: bool,
    attacher: Attacher,
}

/// A signal for [`Jvm::signal`].
#[cfg(unix)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Signal {
    /// SIGQUIT: the JVM prints its threads, and sends agents a data dump request.
    Quit,
    /// SIGINT, as from Ctrl-C: the JVM shuts down in order.
    Interrupt,
    /// SIGTERM: the JVM shuts down in order.
    Terminate,
    /// SIGKILL: the process ends at once.
    Kill,
}

impl Jvm {
    #[track_caller]
    pub(super) fn start(command: Command, run: Run, is_java: bool) -> Self {
        let process = match Process::spawn(command, run.time_limit, is_java) {
            Ok(process) => process,
            Err(error) => panic!("cannot run `{}`: {error}", run.command),
        };
        let (run, attacher) = (Arc::new(run), Attacher::default());
        Self { process, run, seen: [0; 2], reported: false, attacher }
    }

    /// The process id.
    pub fn pid(&self) -> u32 {
        self.process.id
    }

    /// The process's working directory.
    pub fn dir(&self) -> &Path {
        &self.run.dir
    }

    /// Waits for a whole line that contains `text`, on standard output or standard error, and
    /// returns it. The next call looks only at what follows that line in its stream.
    ///
    /// # Panics
    ///
    /// If the process ends or reaches its time limit first.
    #[track_caller]
    pub fn wait_for(&mut self, text: &str) -> String {
        let mut searched = self.seen;
        let mut found = None;
        drop(self.process.wait(|state| {
            for (index, stream) in state.streams.iter().enumerate() {
                for line in stream[searched[index]..].split_inclusive(|&byte| byte == b'\n') {
                    if !line.ends_with(b"\n") && state.status.is_none() {
                        break;
                    }
                    searched[index] += line.len();
                    let line = String::from_utf8_lossy(line);
                    if line.contains(text) {
                        self.seen[index] = searched[index];
                        found = Some(line.trim_end_matches(['\r', '\n']).to_owned());
                        return true;
                    }
                }
            }
            false
        }));
        match found {
            Some(line) => line,
            None => self.fail(&format!("no line contained {text:?}")),
        }
    }

    /// Writes `line` and a line feed to standard input.
    ///
    /// # Panics
    ///
    /// If the process no longer reads it.
    #[track_caller]
    pub fn send_line(&mut self, line: &str) {
        let Some(stdin) = &mut self.process.stdin else {
            self.fail("standard input is redirected");
        };
        if let Err(error) = stdin.write_all(format!("{line}\n").as_bytes()) {
            self.fail(&format!("cannot write to standard input: {error}"));
        }
    }

    /// Loads an agent as the command `jvmti` does, but from where it is, and with no further option.
    /// Outside Linux it goes through the JDK's Attach API. `options` may be empty, and needs no quoting.
    ///
    /// Fails if the JVM cannot load the library, or the agent refuses to start.
    ///
    /// # Panics
    ///
    /// If the JVM cannot be reached.
    #[track_caller]
    pub fn attach(&self, library: impl AsRef<Path>, options: &str) -> Result {
        assert!(!options.contains('\0'), "an agent's options cannot hold a NUL character");
        let library = files::absolute(library.as_ref());
        let loaded = self.attacher.load(self.pid(), &self.run, &library, options);
        loaded.map_err(|cause| cause.context(format_args!("cannot attach {}", library.display())))
    }

    /// Sends agents a data dump request. On JDK 8 the JVM also prints its threads, and may handle
    /// the request after this returns.
    #[track_caller]
    pub fn request_data_dump(&self) {
        self.attacher.request_data_dump(self.pid(), &self.run);
    }

    /// Runs the JDK's `jcmd` on this JVM, and returns what `jcmd` printed.
    #[track_caller]
    pub fn jcmd(&self, args: &[&str]) -> Finished {
        let jcmd = self.run.jdk.short_tool("jcmd");
        jcmd.arg(self.pid().to_string()).args(args).run()
    }

    /// Sends a signal.
    ///
    /// # Panics
    ///
    /// If the process has ended.
    #[cfg(unix)]
    #[track_caller]
    pub fn signal(&self, signal: Signal) {
        let sent = self.process.signal(match signal {
            Signal::Quit => libc::SIGQUIT,
            Signal::Interrupt => libc::SIGINT,
            Signal::Terminate => libc::SIGTERM,
            Signal::Kill => libc::SIGKILL,
        });
        assert!(sent, "cannot send {signal:?}: the process has ended");
    }

    /// Closes standard input, waits for the process to end, and returns all that it printed.
    ///
    /// # Panics
    ///
    /// If the process reaches its time limit. On Unix the message then has the JVM's thread dump.
    #[track_caller]
    pub fn finish(mut self) -> Finished {
        self.process.stdin = None;
        if self.process.wait(|_| false).timed_out {
            self.fail("the process did not end");
        }
        self.output()
    }

    /// Ends the process if it still runs.
    fn output(&self) -> Finished {
        self.process.kill();
        Finished::new(Arc::clone(&self.run), self.pid(), &self.process.wait(|_| true))
    }

    #[track_caller]
    fn fail(&mut self, problem: &str) -> ! {
        self.reported = true;
        self.output().fail(problem)
    }
}

impl Drop for Jvm {
    fn drop(&mut self) {
        if thread::panicking() && !self.reported {
            // A `Finished` prints itself when it is dropped in a panic.
            drop(self.output());
        }
    }
}
