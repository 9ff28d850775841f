//! Waits for the locks of `java.util.concurrent`, of which JVMTI tells nothing.
//!
//! The probe is on the methods in which a thread queues for a lock that it did not get at once. So a
//! free lock costs nothing, and a wait is heard once, with its spinning, however often it parks.

use std::time::{Duration, Instant};

use super::{Exit, Methods, Probe};
use crate::error::fail;
use crate::java::{Class, Global};
use crate::{Live, Result};

/// Each lock, and what its threads queue in. Latches and the workers of pools queue in others.
const LOCKS: [(&str, &str); 4] = [
    ("locks/ReentrantLock", "$Sync"),
    ("locks/ReentrantReadWriteLock", "$Sync"),
    ("locks/StampedLock", ""),
    ("Semaphore", "$Sync"),
];

const QUEUES: &str = "java.util.concurrent.locks.AbstractQueued*Synchronizer";
const STAMPED: &str = "java.util.concurrent.locks.StampedLock";

/// No thread parks and wakes in less.
const SHORTEST: Duration = Duration::from_micros(1);
/// `Condition.await` ends by queueing even for a free lock, which a thread that has just woken can take
/// this long to do.
const SHORTEST_AFTER_AWAIT: Duration = Duration::from_micros(100);

/// A wait for a lock, which is ending on the current thread. [`Live::on_lock_wait`] has an example.
#[derive(Debug)]
pub struct LockWait<'a> {
    class: Class<'a>,
    queued: Duration,
    heard: Instant,
}

impl<'a> LockWait<'a> {
    /// `ReentrantLock`, `ReentrantReadWriteLock`, `StampedLock` or `Semaphore`, for their subclasses too.
    pub fn class(&self) -> &Class<'a> {
        &self.class
    }

    /// The time since the wait began. It goes on during the callback, as it does for the application.
    pub fn elapsed(&self) -> Duration {
        self.queued + self.heard.elapsed()
    }
}

impl Live {
    /// Runs `callback` as each wait for a `ReentrantLock`, a `ReentrantReadWriteLock`, a `StampedLock`
    /// or a `Semaphore` ends, on platform and virtual threads, until the result is dropped. The thread
    /// has the lock by then, unless it has given up, so keep the callback short.
    ///
    /// ```
    /// # use jvmti::prelude::*;
    /// # fn example(vm: &Live) -> Result {
    /// vm.on_lock_wait(|vm, wait| {
    ///     if wait.elapsed().as_millis() >= 100 {
    ///         vm.warn(format_args!("waited {:?} for a {}", wait.elapsed(), wait.class().name()?));
    ///     }
    ///     Ok(())
    /// })?
    /// .keep();
    /// # Ok(()) }
    /// ```
    ///
    /// Waiting for a condition, a latch or a future is not waiting for a lock, so an idle pool is not
    /// heard. A thread in `Condition.await` is heard if it wakes and then waits 100 µs or more for its
    /// lock. After a signal it sleeps on until its turn comes, and that time is not heard. Nor is a wait
    /// that began before this call, or that takes less than a microsecond.
    ///
    /// It installs a [probe](Self::probe), and fails as [that](super::Builder::install) does. It fails
    /// with [`Unsupported`](crate::ErrorKind::Unsupported) where the JDK's classes cannot be probed.
    pub fn on_lock_wait(
        &self,
        callback: impl Fn(&Live, &LockWait<'_>) -> Result + Send + Sync + 'static,
    ) -> Result<Probe> {
        let load = |name: &str, inner: &str| -> Result<Global<Class<'static>>> {
            Global::new(&self.resolve(
                None,
                &format!("Ljava/util/concurrent/{name}{inner};"),
                true,
            )?)
        };
        let locks = LOCKS.iter().map(|(name, queue)| Ok((load(name, "")?, load(name, queue)?)));
        let locks = locks.collect::<Result<Vec<_>>>()?;
        let on_exit = move |vm: &Live, call: &Exit<'_>| {
            let (heard, queued) = (Instant::now(), call.elapsed()?);
            let Some(this) = call.this() else { return Ok(()) };
            for (lock, queue) in &locks {
                if this.is_instance_of(&queue.get(vm)?) {
                    if queued < SHORTEST_AFTER_AWAIT && is_after_await(vm)? {
                        break;
                    }
                    return callback(vm, &LockWait { class: lock.get(vm)?, queued, heard });
                }
            }
            Ok(())
        };
        // JDK 14 has made one method of the next two patterns' six. Its other overload takes free locks.
        let probe = self
            .probe(format!("{QUEUES}::acquire(Node, ..)").parse()?)
            .also(Methods::named("acquireQueued").in_classes(QUEUES))
            .also(Methods::named("doAcquire*").in_classes(QUEUES))
            .also(Methods::named("acquireRead").in_classes(STAMPED))
            .also(Methods::named("acquireWrite").in_classes(STAMPED))
            .slower_than(SHORTEST)
            .on_exit(on_exit)
            .install()?;
        if let Some(it) = probe.skipped().first() {
            fail!(Unsupported, "cannot probe {}::{}: {}", it.class(), it.name(), it.reason());
        }
        Ok(probe)
    }
}

/// Some JDKs have a frame between the two.
fn is_after_await(vm: &Live) -> Result<bool> {
    vm.with_stack(3, |stack| {
        let mut callers = stack.frames().skip(1);
        Ok(callers.any(|at| at.method().name().is_ok_and(|name| name.starts_with("await"))))
    })
}
