//! A child process whose output is collected, and that outlives neither its limit nor its owner.

use std::io::{self, Read};
use std::process::{Child, ChildStdin, Command, ExitStatus};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use super::lock;

const POLL: Duration = Duration::from_millis(5);

/// How long a JVM gets to print its threads when its time is up.
const THREAD_DUMP_TIME: Duration = Duration::from_secs(1);

/// How long to wait for pipes that a survivor of the process may hold open.
const DRAIN_TIME: Duration = Duration::from_secs(10);

#[derive(Debug, Default)]
pub(super) struct State {
    /// Standard output and standard error, so far.
    pub(super) streams: [Vec<u8>; 2],
    /// Set once the process has ended and its output is complete.
    pub(super) status: Option<ExitStatus>,
    pub(super) timed_out: bool,
    open_streams: usize,
    kill: bool,
    /// The process id is no longer ours to signal.
    reaped: bool,
}

#[derive(Debug, Default)]
struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

impl Shared {
    fn update(&self, change: impl FnOnce(&mut State)) {
        change(&mut lock(&self.state));
        self.changed.notify_all();
    }
}

#[derive(Debug)]
pub(super) struct Process {
    pub(super) id: u32,
    pub(super) stdin: Option<ChildStdin>,
    shared: Arc<Shared>,
}

impl Process {
    /// `is_jvm` says that the process answers SIGQUIT with a thread dump.
    pub(super) fn spawn(mut command: Command, limit: Duration, is_jvm: bool) -> io::Result<Self> {
        let shared = Arc::<Shared>::default();
        let (sender, receiver) = mpsc::channel();
        // Linux ties the child's life to the thread that starts it, so the watcher does that.
        thread::Builder::new().spawn(move || {
            os::prepare(&mut command);
            let child = command.spawn();
            // It may hold one end of a caller's pipe.
            drop(command);
            let mut child = match child {
                Ok(child) => child,
                Err(error) => return drop(sender.send(Err(error))),
            };
            collect(&shared, 0, child.stdout.take());
            collect(&shared, 1, child.stderr.take());
            _ = sender.send(Ok(Self {
                id: child.id(),
                stdin: child.stdin.take(),
                shared: Arc::clone(&shared),
            }));
            watch(&shared, child, limit, is_jvm);
        })?;
        receiver.recv().map_err(io::Error::other)?
    }

    /// Waits until `done` holds or the process has ended.
    pub(super) fn wait(&self, mut done: impl FnMut(&State) -> bool) -> MutexGuard<'_, State> {
        let state = lock(&self.shared.state);
        let waiting = |state: &mut State| !done(state) && state.status.is_none();
        let state = self.shared.changed.wait_while(state, waiting);
        state.unwrap_or_else(PoisonError::into_inner)
    }

    /// Ends the process if it still runs, and waits for that.
    pub(super) fn kill(&self) {
        self.shared.update(|state| state.kill = true);
        drop(self.wait(|_| false));
    }

    /// Returns whether the process was still there.
    #[cfg(unix)]
    pub(super) fn signal(&self, signal: libc::c_int) -> bool {
        let state = lock(&self.shared.state);
        !state.reaped && os::signal(self.id as libc::pid_t, signal)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

fn collect(shared: &Arc<Shared>, index: usize, pipe: Option<impl Read + Send + 'static>) {
    let Some(mut pipe) = pipe else { return };
    let shared = Arc::clone(shared);
    shared.update(|state| state.open_streams += 1);
    thread::spawn(move || {
        let mut buffer = vec![0; 64 * 1024];
        loop {
            match pipe.read(&mut buffer) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Ok(0) | Err(_) => return shared.update(|state| state.open_streams -= 1),
                Ok(n) => shared.update(|state| state.streams[index].extend(&buffer[..n])),
            }
        }
    });
}

fn watch(shared: &Shared, mut child: Child, mut limit: Duration, is_jvm: bool) {
    let start = Instant::now();
    while !os::has_ended(&mut child) && !lock(&shared.state).kill {
        if start.elapsed() >= limit {
            let first_time = !std::mem::replace(&mut lock(&shared.state).timed_out, true);
            if !(first_time && is_jvm && os::request_thread_dump(&child)) {
                break;
            }
            limit = start.elapsed() + THREAD_DUMP_TIME;
        }
        thread::sleep(POLL);
    }
    shared.update(|state| state.reaped = true);
    os::kill(&mut child);
    // Waiting fails only if something else reaped the child; that must not read as success.
    let status = child.wait().unwrap_or_else(|_| os::failure());

    let draining = |state: &mut State| state.open_streams > 0;
    let state = lock(&shared.state);
    drop(shared.changed.wait_timeout_while(state, DRAIN_TIME, draining));
    shared.update(|state| state.status = Some(status));
}

#[cfg(unix)]
mod os {
    use std::os::unix::process::{CommandExt, ExitStatusExt};
    use std::process::{Child, Command, ExitStatus};

    pub(super) fn prepare(command: &mut Command) {
        // A group of its own escapes Ctrl-C, so it needs Linux's signal on the parent's death.
        #[cfg(target_os = "linux")]
        command.process_group(0);
        let in_child = || {
            // A shell ignores these in background jobs, and a JVM would leave them ignored.
            for signal in [libc::SIGINT, libc::SIGQUIT] {
                // SAFETY: the default action is valid for both signals.
                unsafe { libc::signal(signal, libc::SIG_DFL) };
            }
            #[cfg(target_os = "linux")]
            // SAFETY: this option takes one integer, and touches no memory.
            unsafe {
                libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong)
            };
            Ok(())
        };
        // SAFETY: the closure makes only system calls, which are legal between fork and exec.
        unsafe { command.pre_exec(in_child) };
    }

    /// Does not reap the child, so that no other process can get its id before [`kill`].
    pub(super) fn has_ended(child: &mut Child) -> bool {
        let options = libc::WEXITED | libc::WNOHANG | libc::WNOWAIT;
        // SAFETY: all zeroes are a valid `siginfo_t`, and `waitid` writes only to that one.
        unsafe {
            let mut info: libc::siginfo_t = std::mem::zeroed();
            let failed = libc::waitid(libc::P_PID, child.id(), &mut info, options) != 0;
            failed || info.si_signo != 0
        }
    }

    pub(super) fn signal(pid: libc::pid_t, signal: libc::c_int) -> bool {
        // SAFETY: `kill` takes two integers, and touches no memory.
        unsafe { libc::kill(pid, signal) == 0 }
    }

    pub(super) fn request_thread_dump(child: &Child) -> bool {
        signal(child.id() as libc::pid_t, libc::SIGQUIT)
    }

    pub(super) fn kill(child: &mut Child) {
        #[cfg(target_os = "linux")]
        signal(-(child.id() as libc::pid_t), libc::SIGKILL);
        _ = child.kill();
    }

    pub(super) fn failure() -> ExitStatus {
        ExitStatus::from_raw(libc::SIGKILL)
    }
}

#[cfg(windows)]
mod os {
    use std::os::windows::process::ExitStatusExt;
    use std::process::{Child, Command, ExitStatus};

    pub(super) fn prepare(_: &mut Command) {}

    pub(super) fn has_ended(child: &mut Child) -> bool {
        !matches!(child.try_wait(), Ok(None))
    }

    /// Ctrl-Break would reach every process on the console.
    pub(super) fn request_thread_dump(_: &Child) -> bool {
        false
    }

    pub(super) fn kill(child: &mut Child) {
        _ = child.kill();
    }

    pub(super) fn failure() -> ExitStatus {
        ExitStatus::from_raw(1)
    }
}
