//! One invocation's dealings with a JVM: loading, listening and waiting.

use std::fs::File;
use std::io::{self, ErrorKind, IsTerminal, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use jvmti::__private::attach::{Process, Target};
use jvmti::__private::caller::{PERIOD_IS_LOST, PREFIX, RUN_GOES_ON, RUN_IS_REPORTED};
use jvmti::{Error, Result};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use super::delivery::{Delivery, Place};
use super::library::Kind;
use super::workspace::Workspace;
use super::{jvms, printable};

/// How long a JVM may take to open its attach socket.
const PATIENCE: Duration = Duration::from_secs(10);
const TICK: Timespec = Timespec { tv_sec: 0, tv_nsec: 20_000_000 };
/// How often reports are copied during a run. A second signal within this time counts as the first, since
/// `timeout` sends two.
const SECOND: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq)]
enum Run {
    NotBegun,
    On,
    Reported,
}

pub(super) struct Session {
    target: Arc<Target>,
    pub(super) workspace: Workspace,
    listener: UnixListener,
    socket_path: String,
    /// One for each load that is not over, with the part of a line that has come.
    connections: Vec<(UnixStream, Vec<u8>)>,
    delivery: Option<Delivery>,
    run: Run,
    has_lost_period: bool,
    /// Whether the agent's messages are the answer, which belongs on standard output.
    is_question: bool,
    bar: ProgressBar,
    signalled: Arc<AtomicBool>,
    interrupted: Option<Instant>,
    has_given_up: bool,
}

impl Session {
    pub(super) fn open(
        target: Arc<Target>,
        dir: &Path,
        label: String,
        is_question: bool,
    ) -> Result<Self> {
        let signalled = Arc::new(AtomicBool::new(false));
        let is_under_nohup = Process::open(std::process::id())?.has_signal("SigIgn", SIGHUP)?;
        for signal in [SIGINT, SIGTERM].into_iter().chain((!is_under_nohup).then_some(SIGHUP)) {
            signal_hook::flag::register(signal, signalled.clone())?;
        }
        let began = Instant::now();
        target.wake(|| began.elapsed() < PATIENCE && !signalled.load(Relaxed))?;
        let workspace = Workspace::new(target.clone(), dir, &label)?;
        let (listener, socket_path) = workspace.listen()?;
        Ok(Self {
            target,
            workspace,
            listener,
            socket_path,
            connections: Vec::new(),
            delivery: None,
            run: Run::NotBegun,
            has_lost_period: false,
            is_question,
            bar: ProgressBar::hidden(),
            signalled,
            interrupted: None,
            has_given_up: false,
        })
    }

    /// Gives the option that sends the report there.
    pub(super) fn expect_report(&mut self, place: Place) -> Result<String> {
        let (delivery, option) =
            Delivery::new(place, &self.workspace, self.target.process.pid, &self.bar)?;
        self.delivery = Some(delivery);
        Ok(option)
    }

    /// Keeps two commands from each loading a copy of one library. By the time that a slow load makes this
    /// give up, its copy is there to be found.
    pub(super) fn take_turn(&mut self) -> Result<Option<File>> {
        let began = Instant::now();
        loop {
            match self.target.process.try_lock() {
                None if began.elapsed() < PATIENCE => self.listen()?,
                turn => return Ok(turn),
            }
        }
    }

    pub(super) fn say(&self, line: &str) {
        // One write, so that a report on the same terminal cannot land inside the line.
        let line = format!("{}\n", printable(line));
        let _ = self.bar.suspend(|| io::stderr().write_all(line.as_bytes()));
    }

    pub(super) fn is_running(&self) -> bool {
        self.run == Run::On
    }

    /// The agent may write a whole report before the JVM answers, so this listens meanwhile.
    pub(super) fn load(&mut self, library: &Path, kind: Kind, options: &str) -> Result {
        let options = match kind {
            Kind::Foreign => options.to_owned(),
            _ => format!("{PREFIX}{}\n{options}", self.socket_path),
        };
        let (target, library) = (self.target.clone(), library.to_owned());
        let loading = thread::spawn(move || target.load(&library, &options));
        while !loading.is_finished() {
            self.listen()?;
        }
        self.listen()?;
        loading.join().expect("loading does not panic")
    }

    /// Returns when the run has ended, if one has begun.
    pub(super) fn wait(&mut self, library: &Path, length: Option<Duration>) -> Result {
        let (began, mut copied, mut has_stopped) = (Instant::now(), Instant::now(), false);
        if self.is_running() {
            self.show_bar(length);
        }
        while self.is_running() && !self.connections.is_empty() {
            self.bar.set_position(began.elapsed().as_millis() as u64);
            self.listen()?;
            let is_unread = matches!(&self.delivery, Some(Delivery::Stream(it)) if it.is_closed());
            if (self.interrupted.is_some() || is_unread) && self.is_running() && !has_stopped {
                has_stopped = true;
                self.bar.set_message("ending the run; Ctrl-C again gives up");
                // The JVM may be exiting on the same Ctrl-C, and then reports by itself.
                match self.load(library, Kind::Controlled, "stop") {
                    Err(error) if self.has_given_up => return Err(error),
                    Err(error) => self.say(&format!("jvmti: stop: {error}")),
                    Ok(()) => {}
                }
            }
            if let (Some(Delivery::Files(files)), true) =
                (&mut self.delivery, copied.elapsed() > SECOND)
            {
                // The last copy says what goes wrong.
                let _ = files.copy(&self.workspace, false);
                copied = Instant::now();
            }
        }
        match self.run {
            Run::On => Err(Error::other("the run has ended without its last report")),
            _ if self.has_lost_period => Err(Error::other("the report of a period is lost")),
            _ => Ok(()),
        }
    }

    fn show_bar(&self, length: Option<Duration>) {
        let template = match length {
            Some(_) => "{elapsed_precise} [{wide_bar}] {msg}",
            None => "{elapsed_precise} {msg}",
        };
        let style = ProgressStyle::with_template(template).expect("it is well formed");
        self.bar.set_style(style.progress_chars("=> "));
        self.bar.set_length(length.unwrap_or_default().as_millis() as u64);
        self.bar.set_message("Ctrl-C ends the run, and gives its report");
        self.bar.reset_elapsed();
        if io::stderr().is_terminal() {
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
        }
    }

    /// Waits a moment for the agent to send something, and passes on all that has come.
    fn listen(&mut self) -> Result {
        let mut sources = vec![self.listener.as_fd()];
        sources.extend(self.connections.iter().map(|(socket, _)| socket.as_fd()));
        if let Some(Delivery::Stream(stream)) = &self.delivery {
            sources.push(stream.fifo.as_fd());
        }
        let mut sources = Vec::from_iter(sources.iter().map(|it| PollFd::new(it, PollFlags::IN)));
        // A signal only ends the wait early.
        let _ = poll(&mut sources, Some(&TICK));
        if self.signalled.swap(false, Relaxed)
            && self.interrupted.get_or_insert_with(Instant::now).elapsed() > SECOND
        {
            self.has_given_up = true;
            return Err(Error::other("interrupted again; the run may still be on"));
        }
        while let Ok((socket, _)) = self.listener.accept() {
            if self.target.is_peer(&socket) {
                socket.set_nonblocking(true)?;
                self.connections.push((socket, Vec::new()));
            }
        }
        let mut heard = Vec::new();
        self.connections.retain_mut(|(socket, pending)| {
            let is_open =
                socket.read_to_end(pending).is_err_and(|it| it.kind() == ErrorKind::WouldBlock);
            heard.extend(pending.drain(..memchr::memrchr(b'\n', pending).map_or(0, |end| end + 1)));
            is_open
        });
        // After the messages, since a report is in the pipe before the word that it is.
        if let Some(Delivery::Stream(stream)) = &mut self.delivery {
            stream.pass_on();
        }
        for line in String::from_utf8_lossy(&heard).lines() {
            match line {
                RUN_GOES_ON => self.run = Run::On,
                PERIOD_IS_LOST => self.has_lost_period = true,
                RUN_IS_REPORTED => self.run = Run::Reported,
                _ if self.is_question => jvms::write_out(&(printable(line) + "\n"))?,
                _ => self.say(line),
            }
        }
        Ok(())
    }

    /// Delivers what there is, even if the run has failed.
    pub(super) fn close(mut self, outcome: Result) -> Result {
        self.bar.finish_and_clear();
        let is_alive = self.target.process.mapped().is_ok_and(|it| !it.is_empty());
        if (self.is_running() || self.has_given_up) && is_alive && self.delivery.is_some() {
            self.workspace.is_kept = true;
            self.say(&format!(
                "jvmti: `jvmti stop` may still get the report; after that, remove the JVM's {}",
                self.workspace.path("")?
            ));
        }
        let delivered = match self.delivery.take() {
            None => Ok(()),
            Some(Delivery::Stream(stream)) => {
                let signalled = self.signalled.clone();
                drop(self);
                stream.finish(&signalled)
            }
            Some(Delivery::Files(mut files)) => {
                let copied = files.copy(&self.workspace, true);
                for file in &files.written {
                    self.say(&format!("jvmti: wrote {file}"));
                }
                match copied {
                    Err(error) if error.kind() == jvmti::ErrorKind::Io => {
                        self.workspace.is_kept = true;
                        let kept = self.workspace.path("")?;
                        Err(Error::other(format_args!(
                            "{error}; the report is kept in the JVM's {kept}"
                        )))
                    }
                    Ok(()) if files.written.is_empty() => {
                        Err(Error::other("the agent has written no report"))
                    }
                    other => other,
                }
            }
        };
        outcome.and(delivered)
    }
}
