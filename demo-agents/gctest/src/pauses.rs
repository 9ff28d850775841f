//! What a pause's handlers do: reading the clock, and sending a message.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use jvmti::prelude::*;
use jvmti::profile::Histogram;
use jvmti::sync::{Receiver, Sender, channel};

/// How many pauses may wait for the watcher.
const BACKLOG: usize = 65_536;

/// One pause.
#[derive(Clone, Copy)]
pub(super) struct Span {
    /// Counts from 1.
    pub(super) number: u64,
    /// Since the run began.
    pub(super) start: Duration,
    pub(super) length: Duration,
}

pub(super) struct Pauses {
    began: Duration,
    pub(super) receiver: Arc<Receiver<Span>>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    started: Option<Duration>,
    /// The number of the last pause.
    ended: u64,
    /// Of this period's pauses.
    lengths: Histogram,
    /// Taken away when the run ends, so that its summary counts exactly the pauses before it. That
    /// also ends the watcher.
    sender: Option<Sender<Span>>,
}

impl Pauses {
    pub(super) fn new(env: &Env) -> Result<Self> {
        let (sender, receiver) = channel(env, BACKLOG)?;
        let state = Mutex::new(State { sender: Some(sender), ..State::default() });
        Ok(Self { began: env.time()?, receiver: Arc::new(receiver), state })
    }

    pub(super) fn start(&self, pause: &Pause) -> Result {
        let now = pause.time()?;
        self.state.lock()?.started = (now >= self.began).then_some(now);
        Ok(())
    }

    /// It sends under the lock, so whoever learns a pause's number finds that pause in the channel.
    pub(super) fn finish(&self, pause: &Pause) -> Result {
        let (now, state) = (pause.time()?, &mut *self.state.lock()?);
        if let (Some(started), Some(sender)) = (state.started.take(), &state.sender) {
            let (start, length) = (started - self.began, now.saturating_sub(started));
            state.lengths.add(length);
            state.ended += 1;
            sender.send(pause, Span { number: state.ended, start, length });
        }
        Ok(())
    }

    pub(super) fn close(&self) -> Result {
        self.state.lock()?.sender = None;
        Ok(())
    }

    /// The number of the last pause.
    pub(super) fn ended(&self) -> Result<u64> {
        Ok(self.state.lock()?.ended)
    }

    /// The same, with the lengths until then. If it `takes` them, counting begins again.
    pub(super) fn summary(&self, takes: bool) -> Result<(u64, Histogram)> {
        let mut state = self.state.lock()?;
        let lengths =
            if takes { std::mem::take(&mut state.lengths) } else { state.lengths.clone() };
        Ok((state.ended, lengths))
    }
}
