//! Finds what is known of the current Java thread, usually without a lock or a call to the JVM.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use jvmti::java::Weak;
use jvmti::prelude::*;
use jvmti::sync::PauseMutex;

use super::ended::Latest;
use super::open::OpenCalls;

/// A platform or virtual thread that has made a traced call.
pub(crate) struct Traced {
    pub(crate) id: u64,
    pub(crate) thread: Weak<Thread<'static>>,
    pub(crate) open: OpenCalls,
    pub(crate) latest_slow: PauseMutex<Option<Latest>>,
}

/// The Java thread that this native thread last ran.
struct Cached {
    run: u64,
    /// Then another virtual thread may be here by now.
    is_carrier: bool,
    traced: Arc<Traced>,
}

thread_local!(static CACHED: RefCell<Option<Cached>> = const { RefCell::new(None) });

pub(crate) struct Threads {
    run: u64,
    /// By id, in several parts, so that carriers seldom wait for each other.
    parts: [PauseMutex<HashMap<u64, Arc<Traced>>>; 64],
}

impl Threads {
    pub(crate) fn new() -> Self {
        static RUNS: AtomicU64 = AtomicU64::new(0);
        let parts = std::array::from_fn(|_| PauseMutex::new(HashMap::new()));
        Self { run: RUNS.fetch_add(1, Relaxed), parts }
    }

    /// Native code can attach its thread again as a new Java thread, which only a caller that
    /// `checks` will notice.
    #[inline]
    pub(crate) fn with_current(
        &self,
        vm: &Live,
        checks: bool,
        body: impl FnOnce(&Traced) -> Result,
    ) -> Result {
        let found = CACHED.try_with(|cached| match &mut *cached.borrow_mut() {
            Some(it) if it.run == self.run && !it.is_carrier && !checks => body(&it.traced),
            cached => body(self.refresh(vm, cached)?),
        });
        found.unwrap_or_else(|_| Err(Error::other("the native thread is ending")))
    }

    fn refresh<'c>(&self, vm: &Live, cached: &'c mut Option<Cached>) -> Result<&'c Traced> {
        let thread = vm.current_thread()?;
        let id = thread.id()?;
        let fresh = match cached.take() {
            Some(it) if it.run == self.run && it.traced.id == id => it,
            old => Cached {
                run: self.run,
                is_carrier: old.is_some_and(|it| it.is_carrier) || thread.is_virtual(),
                traced: self.find(id, &thread)?,
            },
        };
        Ok(&cached.insert(fresh).traced)
    }

    fn find(&self, id: u64, thread: &Thread<'_>) -> Result<Arc<Traced>> {
        let part = &self.parts[id as usize % self.parts.len()];
        if let Some(known) = part.with(|part| part.get(&id).cloned()) {
            return Ok(known);
        }
        let (thread, latest_slow) = (Weak::new(thread)?, PauseMutex::new(None));
        let new = Arc::new(Traced { id, thread, open: OpenCalls::new(), latest_slow });
        // They are dropped outside the lock, where the JVM can be called.
        let _idle = part.with(|part| {
            let idle = if part.len() == part.capacity() { sweep(part) } else { HashMap::new() };
            part.insert(id, Arc::clone(&new));
            idle
        });
        Ok(new)
    }

    pub(crate) fn all(&self) -> Vec<Arc<Traced>> {
        let parts = self.parts.iter();
        parts.flat_map(|part| part.with(|part| Vec::from_iter(part.values().cloned()))).collect()
    }
}

/// Takes out the threads that are in no call and no cache. Most of them have ended.
fn sweep(part: &mut HashMap<u64, Arc<Traced>>) -> HashMap<u64, Arc<Traced>> {
    let is_idle = |it: &Arc<Traced>| Arc::strong_count(it) == 1 && it.open.oldest().is_none();
    let idle;
    (idle, *part) = part.drain().partition(|(_, it)| is_idle(it));
    part.reserve(part.len() + 8);
    idle
}
