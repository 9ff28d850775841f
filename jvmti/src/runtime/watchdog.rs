//! Names the agent's code when it holds up the whole JVM, which the library cannot prevent.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::time::Duration;

use super::{Late, Runtime, spawn};

/// After this many seconds, code counts as stuck.
const PATIENCE: u32 = 5;

macro_rules! watched {
    ($($variant:ident: $what:literal, $advice:expr;)+) => {
        /// Code that the JVM waits for.
        #[derive(Clone, Copy)]
        pub(crate) enum Watched {
            $($variant),+
        }

        const DESCRIPTIONS: &[(&str, &str)] = &[$(($what, $advice)),+];
    };
}

const IN_PAUSE: &str =
    "it must not wait for a lock whose holder calls the JVM; see `sync::PauseMutex`";
const IN_LOADING: &str =
    "every thread that needs the class waits, so its Java must not wait for one";
const AT_EXIT: &str = "the JVM cannot exit until it returns";

watched! {
    AfterPause: "a pause's handler", "the events of later pauses are waiting for it";
    Walk: "one call of a heap walk's closure", IN_PAUSE;
    LastThreadEnd: "thread_end", AT_EXIT;
    LastStorageDrop: "dropping a thread's storage", AT_EXIT;
    VmDeath: "vm_death", AT_EXIT;
    Unload: "unload", AT_EXIT;
    ClassFileHook: "class_file_load_hook", IN_LOADING;
    ClassLoad: "class_load", IN_LOADING;
    ClassPrepare: "class_prepare", IN_LOADING;
    Suspender: "a call into Java", "it may need a lock of a thread that its caller has suspended";
}

impl Watched {
    /// Whether it comes too often to count exactly. Such code does not nest, and where threads
    /// overlap, the last to enter or leave counts.
    #[inline(always)]
    fn is_hot(self) -> bool {
        matches!(self, Self::Walk | Self::AfterPause)
    }
}

/// A state counts the threads that are inside in units of this, and below it, the seconds since one
/// entered or left.
const INSIDE: u32 = 256;

pub(crate) struct Watchdog {
    states: [AtomicU32; DESCRIPTIONS.len()],
    has_thread: AtomicBool,
    /// Another look that the thread takes each second.
    pub(crate) also: Late<fn(&'static Runtime)>,
}

impl Watchdog {
    pub(super) const fn new() -> Self {
        let states = [const { AtomicU32::new(0) }; DESCRIPTIONS.len()];
        Self { states, has_thread: AtomicBool::new(false), also: Late::new() }
    }
}

/// Ends the watch on drop.
pub(crate) struct Watch(&'static AtomicU32, Watched);

impl Watch {
    #[inline(always)]
    fn count(&self, is_entering: bool) {
        if self.1.is_hot() {
            return self.0.store(u32::from(is_entering) * INSIDE, Relaxed);
        }
        let change = if is_entering { 1 } else { -1 };
        let changed = |state: u32| Some((state / INSIDE).wrapping_add_signed(change) * INSIDE);
        let _ = self.0.fetch_update(Relaxed, Relaxed, changed);
    }
}

impl Drop for Watch {
    #[inline(always)]
    fn drop(&mut self) {
        self.count(false);
    }
}

impl Runtime {
    /// Writes a line if the result lives for several seconds. It takes no lock, so a pause may.
    #[inline(always)]
    pub(crate) fn watch(&'static self, what: Watched) -> Watch {
        if !self.watchdog.has_thread.load(Relaxed) {
            self.start_watchdog();
        }
        let watch = Watch(&self.watchdog.states[what as usize], what);
        watch.count(true);
        watch
    }

    /// The thread is never attached, so nothing that stops the JVM stops it.
    #[cold]
    #[inline(never)]
    pub(crate) fn start_watchdog(&'static self) {
        if self.watchdog.has_thread.load(Relaxed) || self.watchdog.has_thread.swap(true, Relaxed) {
            return;
        }
        let older = |state| (state >= INSIDE && state % INSIDE <= PATIENCE).then_some(state + 1);
        let look = move || {
            loop {
                std::thread::sleep(Duration::from_secs(1));
                if let Some(look) = self.watchdog.also.get() {
                    look(self);
                }
                for (state, (what, advice)) in self.watchdog.states.iter().zip(DESCRIPTIONS) {
                    let before = state.fetch_update(Relaxed, Relaxed, older);
                    if before.is_ok_and(|state| state % INSIDE == PATIENCE) {
                        self.say(format!("{what} has not returned after {PATIENCE} s: {advice}"));
                    }
                }
            }
        };
        let _ = spawn(format!("{} watchdog", self.name), Box::new(look));
    }
}
