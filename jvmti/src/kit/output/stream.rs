//! Writes to pipes, terminals and devices without ever hanging the caller.
//!
//! A descriptor that the application shares cannot be made non-blocking, and polling it first would
//! race with the application's own writes. So a helper thread, started on demand, does the writing,
//! and the caller waits for it only while the reader makes progress. Like any thread, it relies on
//! the agent's library staying loaded.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::mem;
use std::path::PathBuf;
use std::sync::{Arc, Condvar, LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::os;
use crate::runtime::{lock, spawn};

/// How long output waits for a reader that takes nothing.
const PATIENCE: Duration = Duration::from_secs(3);
/// How long a notice waits in all.
const NOTICE_PATIENCE: Duration = Duration::from_secs(1);
/// How often a waiting caller looks for progress.
const TICK: Duration = Duration::from_millis(100);
/// How long the helper thread outlives its last job.
const LINGER: Duration = Duration::from_secs(10);

/// One of the process's standard streams.
#[derive(Clone, Copy)]
pub(super) enum Standard {
    Output,
    Error,
}

impl Standard {
    pub(super) fn stream(self) -> Arc<Stream> {
        static STREAMS: LazyLock<[Arc<Stream>; 2]> = LazyLock::new(|| {
            [Standard::Output, Standard::Error].map(|which| {
                // SAFETY: a static is never dropped, so the stream never closes the file.
                Stream::new(Destination::Open(Arc::new(unsafe { os::standard_file(which) })))
            })
        });
        Arc::clone(&STREAMS[self as usize])
    }
}

/// Where a stream's file comes from.
pub(super) enum Destination {
    Open(Arc<File>),
    /// Opened by the helper thread, because opening a FIFO waits for its reader.
    Path(PathBuf),
}

/// What is being sent, which decides how long to wait and what happens afterwards.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Payload {
    Line,
    /// Closes a FIFO afterwards, so that its reader sees the end.
    Report,
    /// Waits only briefly, even behind a long report that is making progress.
    Notice,
}

pub(super) struct Stream {
    destination: Destination,
    state: Mutex<State>,
    job_added: Condvar,
    job_done: Condvar,
}

struct State {
    /// The first job is the one being written.
    jobs: VecDeque<Arc<Job>>,
    has_helper: bool,
    /// The file, while a `Destination::Path` is open.
    opened: Option<Arc<File>>,
    progressed_at: Instant,
    /// What the reader had yet to take, when last seen.
    backlog: Option<usize>,
}

struct Job {
    bytes: Vec<u8>,
    payload: Payload,
    outcome: Mutex<Option<io::Result<()>>>,
}

impl Stream {
    pub(super) fn new(destination: Destination) -> Arc<Self> {
        let state = State {
            jobs: VecDeque::new(),
            has_helper: false,
            opened: None,
            progressed_at: Instant::now(),
            backlog: None,
        };
        Arc::new(Self {
            destination,
            state: Mutex::new(state),
            job_added: Condvar::new(),
            job_done: Condvar::new(),
        })
    }

    /// Writes `bytes` after all that was sent before.
    ///
    /// A job whose caller gave up stays queued, so that a reader who resumes finds no torn line.
    pub(super) fn send(self: &Arc<Self>, bytes: Vec<u8>, payload: Payload) -> io::Result<()> {
        let is_notice = payload == Payload::Notice;
        let patience = if is_notice { NOTICE_PATIENCE } else { PATIENCE };
        let mut state = lock(&self.state);
        let sent_at = Instant::now();
        if state.jobs.is_empty() {
            // A regular file has no reader to wait for.
            if let Some(mut file) = self.file(&state).filter(|file| os::is_regular(file)) {
                return file.write_all(&bytes);
            }
            state.progressed_at = sent_at;
        } else {
            self.check_progress(&mut state, patience)?;
        }
        if !state.has_helper {
            if let Err(cause) = self.start_helper() {
                let file = self.file(&state);
                return write_unaided(file.as_deref(), &bytes, cause);
            }
            state.has_helper = true;
        }
        let job = Arc::new(Job { bytes, payload, outcome: Mutex::new(None) });
        state.jobs.push_back(Arc::clone(&job));
        self.job_added.notify_one();
        loop {
            let woken = self.job_done.wait_timeout(state, TICK);
            (state, _) = woken.unwrap_or_else(PoisonError::into_inner);
            if let Some(outcome) = lock(&job.outcome).take() {
                return outcome;
            }
            if is_notice && sent_at.elapsed() >= patience {
                return Err(ErrorKind::TimedOut.into());
            }
            self.check_progress(&mut state, patience)?;
        }
    }

    fn file(&self, state: &State) -> Option<Arc<File>> {
        match &self.destination {
            Destination::Open(file) => Some(Arc::clone(file)),
            Destination::Path(_) => state.opened.clone(),
        }
    }

    /// Fails if nothing has moved for `patience`.
    fn check_progress(&self, state: &mut State, patience: Duration) -> io::Result<()> {
        let file = self.file(state);
        // The system wakes a writer only when much room is free, which a slow reader takes long to
        // make. The backlog shows each read.
        let backlog = file.as_deref().and_then(os::backlog);
        if mem::replace(&mut state.backlog, backlog) != backlog {
            state.progressed_at = Instant::now();
        }
        if state.progressed_at.elapsed() < patience {
            return Ok(());
        }
        let cause = match file {
            Some(_) => "its reader has stalled and taken nothing",
            None => "no reader has opened it",
        };
        let message = format!("{cause} for {} s", state.progressed_at.elapsed().as_secs());
        Err(io::Error::new(ErrorKind::TimedOut, message))
    }

    fn start_helper(self: &Arc<Self>) -> io::Result<()> {
        let stream = Arc::clone(self);
        match spawn("jvmti-output".to_owned(), Box::new(move || stream.serve())) {
            Ok(_) => Ok(()),
            Err(cause) => Err(io::Error::other(format!("cannot start a thread: {cause}"))),
        }
    }

    fn serve(&self) {
        os::block_signals();
        let mut state = lock(&self.state);
        loop {
            let woken = self.job_added.wait_timeout_while(state, LINGER, |s| s.jobs.is_empty());
            (state, _) = woken.unwrap_or_else(PoisonError::into_inner);
            let Some(job) = state.jobs.front().cloned() else {
                state.has_helper = false;
                return;
            };
            drop(state);
            let outcome = self.write(&job.bytes);
            state = lock(&self.state);
            if outcome.is_err() || job.payload == Payload::Report {
                state.opened = None;
            }
            *lock(&job.outcome) = Some(outcome);
            state.jobs.pop_front();
            state.progressed_at = Instant::now();
            self.job_done.notify_all();
        }
    }

    fn open(&self) -> io::Result<Arc<File>> {
        let opened = lock(&self.state).opened.clone();
        match (&self.destination, opened) {
            (Destination::Open(file), _) => Ok(Arc::clone(file)),
            (Destination::Path(_), Some(file)) => Ok(file),
            (Destination::Path(path), None) => {
                let file = Arc::new(os::open_stream(path)?);
                let mut state = lock(&self.state);
                state.opened = Some(Arc::clone(&file));
                state.progressed_at = Instant::now();
                Ok(file)
            }
        }
    }

    fn write(&self, mut bytes: &[u8]) -> io::Result<()> {
        let mut file = self.open()?;
        while !bytes.is_empty() {
            match file.write(next_piece(bytes)) {
                Ok(0) => return Err(ErrorKind::WriteZero.into()),
                Ok(count) => {
                    bytes = &bytes[count..];
                    lock(&self.state).progressed_at = Instant::now();
                }
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                // Whoever shares the descriptor has made it non-blocking.
                Err(error) if error.kind() == ErrorKind::WouldBlock => _ = os::wait_for_room(&file),
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}

/// Writes what the reader has room for, so that a process that is out of threads can still say so.
fn write_unaided(file: Option<&File>, mut bytes: &[u8], no_thread: io::Error) -> io::Result<()> {
    while !bytes.is_empty() {
        let Some(mut file) = file.filter(|file| os::wait_for_room(file)) else {
            return Err(no_thread);
        };
        let piece = next_piece(bytes);
        file.write_all(piece)?;
        bytes = &bytes[piece.len()..];
    }
    Ok(())
}

/// As many whole lines as a pipe takes atomically, so that the application's output falls between.
fn next_piece(bytes: &[u8]) -> &[u8] {
    let Some(piece) = bytes.get(..os::ATOMIC_WRITE) else {
        return bytes;
    };
    let last_newline = piece.iter().rposition(|&byte| byte == b'\n');
    last_newline.map_or(piece, |end| &piece[..=end])
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::fd::OwnedFd;
    use std::os::unix::net::UnixStream;

    use super::*;

    #[test]
    fn notices_to_a_stalled_reader_do_not_pile_up() {
        let (_reader, writer) = UnixStream::pair().unwrap();
        let stream = Stream::new(Destination::Open(Arc::new(OwnedFd::from(writer).into())));
        for _ in 0..100 {
            let error = stream.send(vec![b'x'; 2 << 20], Payload::Notice).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::TimedOut);
        }
        assert!(lock(&stream.state).jobs.len() < 10);
    }
}
