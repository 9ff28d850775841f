//! Passes each line and report to standard output as it comes.

use std::fs::File;
use std::io::{self, ErrorKind, IsTerminal, Read, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use indicatif::ProgressBar;
use jvmti::{Error, Result};

/// A thread does the writing, so that the agent never waits for a pager.
pub(crate) struct Stream {
    pub(crate) fifo: File,
    sender: Sender<Vec<u8>>,
    writer: JoinHandle<io::Result<()>>,
}

impl Stream {
    pub(crate) fn new(fifo: File, bar: &ProgressBar) -> Self {
        let bar = if io::stdout().is_terminal() { bar.clone() } else { ProgressBar::hidden() };
        let (sender, receiver) = mpsc::channel::<Vec<u8>>();
        let writer = thread::spawn(move || {
            receiver.iter().try_for_each(|bytes| bar.suspend(|| io::stdout().write_all(&bytes)))?;
            io::stdout().flush()
        });
        Self { fifo, sender, writer }
    }

    pub(crate) fn pass_on(&mut self) {
        let mut bytes = Vec::new();
        // It ends with the error that the pipe is empty.
        let _ = self.fifo.read_to_end(&mut bytes);
        if !bytes.is_empty() {
            let _ = self.sender.send(bytes);
        }
    }

    /// Whether the reader has gone, as `head` does.
    pub(crate) fn is_closed(&self) -> bool {
        self.writer.is_finished()
    }

    pub(crate) fn finish(self, signalled: &AtomicBool) -> Result {
        drop(self.sender);
        while !self.writer.is_finished() {
            if signalled.load(Relaxed) {
                return Err(Error::other("interrupted before the whole report was read"));
            }
            thread::sleep(Duration::from_millis(5));
        }
        match self.writer.join().expect("writing does not panic") {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => {
                Err(Error::from(error).context("cannot write the report"))
            }
            _ => Ok(()),
        }
    }
}
