//! Asking to hear when a frame ends.

use super::Frame;
use crate::error::Tolerate;
use crate::ffi::call::jvmti;
use crate::{Result, sys};

impl Frame<'_> {
    /// Calls [`Agent::frame_pop`](crate::Agent::frame_pop) when this frame ends. Needs
    /// [`GENERATE_FRAME_POP_EVENTS`](crate::Capabilities::GENERATE_FRAME_POP_EVENTS), which that handler adds.
    ///
    /// Until then the JVM only interprets the thread's code, and a virtual thread yields many times
    /// more slowly, even if the event is off. So avoid frames that last.
    ///
    /// HotSpot can miscount a thread's frames when a compiled native method returns, and then reports
    /// the frame below the marked one.
    #[doc(alias = "NotifyFramePop")]
    pub fn notify_pop(&self) -> Result {
        // SAFETY: the thread is live or null.
        unsafe { jvmti!(self, NotifyFramePop, self.raw_thread(), self.depth) }
            .tolerate(sys::JVMTI_ERROR_DUPLICATE)
            .map(drop)
    }

    /// Withdraws every [`notify_pop`](Self::notify_pop) on this frame's thread. Needs JDK 25 and
    /// [`GENERATE_FRAME_POP_EVENTS`](crate::Capabilities::GENERATE_FRAME_POP_EVENTS).
    #[doc(alias = "ClearAllFramePops")]
    pub fn clear_all_pop_notifications(&self) -> Result {
        // SAFETY: the thread is live or null.
        unsafe { jvmti!(self, ClearAllFramePops, self.raw_thread()) }
    }
}
