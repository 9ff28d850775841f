//! What a pause's handlers do: reading the clock, and sending a message.

use std::sync::Arc;
use std::time::Duration;

use jvmti::prelude::*;
use jvmti::sync::{PauseMutex, Receiver, Sender, channel};

use super::statistics::{Statistics, Summary};

/// How many pauses may wait for the watcher.
const BACKLOG: usize = 65_536;

/// One pause.
#[derive(Clone, Copy)]
pub(super) struct Span {
    /// Counts from 1.
    pub(super) number: u64,
    /// The number of the last pause before the last `reset`.
    pub(super) reset_after: u64,
    /// Since the agent was loaded.
    pub(super) start: Duration,
    pub(super) length: Duration,
}

pub(super) struct Pauses {
    loaded: Duration,
    state: PauseMutex<State>,
}

struct State {
    started: Option<Duration>,
    /// Of the pauses after number `reset_after`.
    statistics: Statistics,
    reset_after: u64,
    /// Taken away when a run ends, so that its summary counts exactly the pauses before it. That
    /// also ends the watcher.
    sender: Option<Sender<Span>>,
    receiver: Arc<Receiver<Span>>,
}

impl Pauses {
    pub(super) fn new(env: &Env) -> Result<Self> {
        let ((sender, receiver), statistics) = (channel(env, BACKLOG)?, Statistics::default());
        let (sender, receiver) = (Some(sender), Arc::new(receiver));
        let state = State { started: None, statistics, reset_after: 0, sender, receiver };
        Ok(Self { loaded: env.time()?, state: PauseMutex::new(state) })
    }

    pub(super) fn start(&self, pause: &Pause) -> Result {
        let now = pause.time()?;
        self.state.with(|state| state.started = state.sender.is_some().then_some(now));
        Ok(())
    }

    pub(super) fn finish(&self, pause: &Pause) -> Result {
        let now = pause.time()?;
        let ended = self.state.with(|state| {
            let (started, sender) = (state.started.take()?, state.sender.clone()?);
            let (start, length) =
                (started.saturating_sub(self.loaded), now.saturating_sub(started));
            state.statistics.add(length);
            Some((
                sender,
                Span { number: state.ended(), reset_after: state.reset_after, start, length },
            ))
        });
        if let Some((sender, span)) = ended {
            sender.send(pause, span);
        }
        Ok(())
    }

    /// The channel for a run: the first one, or a new one if that was closed.
    pub(super) fn open(&self, env: &Env) -> Result<Arc<Receiver<Span>>> {
        if self.state.with(|state| state.sender.is_none()) {
            let (sender, receiver) = channel(env, BACKLOG)?;
            self.state
                .with(|state| (state.sender, state.receiver) = (Some(sender), Arc::new(receiver)));
        }
        Ok(self.state.with(|state| Arc::clone(&state.receiver)))
    }

    pub(super) fn close(&self) {
        self.state.with(|state| (state.started, state.sender) = (None, None));
    }

    /// The oldest pause that is waiting to be written.
    pub(super) fn next(&self) -> Option<Span> {
        self.state.with(|state| state.receiver.try_recv())
    }

    /// The number of the last pause.
    pub(super) fn ended(&self) -> u64 {
        self.state.with(|state| state.ended())
    }

    pub(super) fn reset(&self) {
        self.state.with(|state| {
            (state.reset_after, state.statistics) = (state.ended(), Statistics::default())
        });
    }

    /// The summary of the pauses after the one whose number it gives.
    pub(super) fn summary(&self) -> (u64, Summary) {
        self.state.with(|state| (state.reset_after, state.statistics.summary()))
    }
}

impl State {
    fn ended(&self) -> u64 {
        self.reset_after + self.statistics.count()
    }
}
