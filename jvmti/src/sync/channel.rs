//! The channel from any handler to an agent thread. Its lock is held only to move a message.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use crate::error::fail;
use crate::runtime::{Stage, lock};
use crate::{Env, Live, Pause, Result};

struct Shared<T> {
    queue: Mutex<Queue<T>>,
    capacity: usize,
    changed: Arc<Condvar>,
}

struct Queue<T> {
    messages: VecDeque<T>,
    dropped: u64,
    senders: usize,
}

/// The sending end of a [`channel`].
pub struct Sender<T>(Arc<Shared<T>>);

/// The receiving end of a [`channel`]. Several threads may share it.
pub struct Receiver<T>(Arc<Shared<T>>);

/// Makes a channel that is safe to send on from anywhere, a GC pause included. It holds up to
/// `capacity` messages; beyond that they are dropped and counted, so a sender never waits for a
/// slow reader. Fails with [`InvalidInput`](crate::ErrorKind::InvalidInput) if `capacity` is 0.
pub fn channel<T: Send>(env: &Env, capacity: usize) -> Result<(Sender<T>, Receiver<T>)> {
    if capacity == 0 {
        fail!(InvalidInput, "a channel needs room for at least one message");
    }
    let queue = Mutex::new(Queue { messages: VecDeque::new(), dropped: 0, senders: 1 });
    let shared = Arc::new(Shared { queue, capacity, changed: Arc::default() });
    let waits = &mut lock(&env.runtime().waits);
    waits.retain(|wait| wait.strong_count() > 0);
    waits.push(Arc::downgrade(&shared.changed));
    Ok((Sender(Arc::clone(&shared)), Receiver(shared)))
}

impl<T> Sender<T> {
    /// Queues a message, from any context. Gives `false` if the channel was full and it was dropped.
    pub fn send(&self, _: &Pause, message: T) -> bool {
        let mut queue = lock(&self.0.queue);
        if queue.messages.len() >= self.0.capacity {
            queue.dropped += 1;
            return false;
        }
        queue.messages.push_back(message);
        drop(queue);
        self.0.changed.notify_all();
        true
    }
}

impl<T> Clone for Sender<T> {
    fn clone(&self) -> Self {
        lock(&self.0.queue).senders += 1;
        Self(Arc::clone(&self.0))
    }
}

impl<T> Drop for Sender<T> {
    fn drop(&mut self) {
        lock(&self.0.queue).senders -= 1;
        self.0.changed.notify_all();
    }
}

impl<T> Receiver<T> {
    /// Waits for the next message. Gives `None` once the queue is empty and no sender is left.
    pub fn recv(&self, vm: &Live) -> Result<Option<T>> {
        while self.wait(vm, None)? {
            if let Some(message) = self.try_recv() {
                return Ok(Some(message));
            }
        }
        Ok(None)
    }

    /// Takes the next message, if there is one.
    pub fn try_recv(&self) -> Option<T> {
        lock(&self.0.queue).messages.pop_front()
    }

    /// Waits until there is a message, and leaves it queued. Gives `false` if `limit` passed first,
    /// or no sender is left.
    ///
    /// To lose nothing at exit, wait with this, then take and handle messages under a lock of your
    /// own, and drain the rest under that lock in [`vm_death`](crate::Agent::vm_death). The wait
    /// belongs on an agent thread: it ignores interrupts. It fails with
    /// [`WrongPhase`](crate::ErrorKind::WrongPhase) once the JVM has shut down.
    pub fn wait(&self, vm: &Live, limit: Option<Duration>) -> Result<bool> {
        let is_dead = || vm.runtime().stage() == Stage::Dead;
        let is_idle =
            |queue: &mut Queue<T>| queue.messages.is_empty() && queue.senders > 0 && !is_dead();
        let limit = limit.unwrap_or(Duration::MAX);
        let (queue, _) = self.0.changed.wait_timeout_while(lock(&self.0.queue), limit, is_idle)?;
        if is_dead() {
            fail!(WrongPhase, "the JVM has shut down");
        }
        Ok(!queue.messages.is_empty())
    }

    /// How many messages were dropped because the channel was full.
    pub fn dropped(&self) -> u64 {
        lock(&self.0.queue).dropped
    }
}
