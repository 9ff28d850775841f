//! What a sampler delivers.

use std::sync::Arc;
use std::time::Duration;

use crate::profile::NamedFrame;

/// Where one thread was, and how much time that stands for.
#[derive(Clone, Debug)]
pub struct Sample {
    pub(super) thread_name: Arc<str>,
    pub(super) os_id: u64,
    pub(super) time: Duration,
    pub(super) weight: Duration,
    pub(super) label: u64,
    pub(super) quality: Quality,
    pub(super) frames: Vec<NamedFrame>,
    pub(super) is_biased: bool,
}

/// How much of a [`Sample`]'s stack is known.
///
/// A stack can have several flaws, and gets the first of `TooDeep`, `Cut`, `Unnamed` and
/// `Approximate` that applies. So one that is `Cut` may also have `[unknown]` or wrong frames.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Quality {
    /// All of it.
    Whole,
    /// The thread was in code whose frames have no known shape, and its caller was searched for.
    /// The innermost frames may be wrong.
    Approximate,
    /// The innermost 2,048 frames. The last frame is `[truncated]`.
    TooDeep,
    /// The frames up to a foreign-function upcall, or up to those that a virtual thread has left in the
    /// heap, if the collector may have been moving them. The last frame is `[truncated]`.
    Cut,
    /// The code or the class of some frames was freed before they were named. They are `[unknown]`.
    Unnamed,
    /// The thread was running Java, but its frames could not be found. They are one `[unknown]`.
    Unwalkable,
    /// The thread had no Java frames, as the collector's and the compilers' never do. The last frame
    /// is its name.
    NoJava,
}

impl Sample {
    /// The name that the thread had. For a virtual thread that was mounted, it is the carrier's.
    pub fn thread_name(&self) -> &str {
        &self.thread_name
    }

    /// The same thread's [`os_id`](crate::thread::Thread::os_id), or zero for a virtual thread that was
    /// not mounted.
    pub fn os_id(&self) -> u64 {
        self.os_id
    }

    /// When it was taken, on the clock of [`Pause::time`](crate::Pause::time) and `System.nanoTime`.
    pub fn time(&self) -> Duration {
        self.time
    }

    /// The [label](super::Labels) that the thread had, or zero.
    pub fn label(&self) -> u64 {
        self.label
    }

    /// The time that it stands for: CPU time, user and system, or else wall-clock time.
    pub fn weight(&self) -> Duration {
        self.weight
    }

    /// How much of the stack is known.
    pub fn quality(&self) -> Quality {
        self.quality
    }

    /// Whether the thread was running code that was compiled before the first sampler began. Such code
    /// is described only at its safepoints, so the innermost frames may be missing or wrong.
    pub fn is_biased(&self) -> bool {
        self.is_biased
    }

    /// The frames, innermost first. There is at least one. If the thread was in native code, a CPU
    /// sample begins with those functions under the feature `native`, and otherwise with their library.
    pub fn frames(&self) -> &[NamedFrame] {
        &self.frames
    }
}
