//! Taking a stack without allocating.

use std::fmt;
use std::mem::MaybeUninit;

#[cfg(feature = "hotspot")]
use crate::hotspot::walk::current::frames as fill;
use crate::java::{Location, Method};
use crate::sys::jvmtiFrameInfo;
use crate::thread::hidden;
#[cfg(not(feature = "hotspot"))]
use crate::thread::stack::ask_for_frames as fill;
use crate::thread::stack::grow_to;
use crate::{Env, Live, Result};

/// 8 KiB of the native stack, of which a callback may have only 64.
const INLINE_FRAMES: usize = 512;

/// A borrowed view of a thread's innermost frames, from [`Live::with_stack`] or [`Stack::new`].
#[derive(Clone, Copy)]
pub struct Stack<'a> {
    pub(super) frames: Frames<'a>,
    truncated: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Frames<'a> {
    /// The current thread's, which keep their classes loaded.
    Current(&'a Env, &'a [jvmtiFrameInfo]),
    Located(&'a [Location<'a>]),
}

impl Live {
    /// Lends `body` up to `max` of the current thread's frames. A thread that is ending has none.
    ///
    /// It takes 8 KiB of native stack, and allocates only if it has to hold more than 512 frames.
    ///
    /// With the feature `hotspot`, on Linux x86-64 and JDK 8, 11, 17 or 21 to 25, the library reads the
    /// stack itself, which is several times faster. The first call then allocates, and takes a few
    /// milliseconds. The environment variable `JVMTI_FAST_STACKS=off` leaves it to the JVM.
    ///
    /// ```no_run
    /// # use jvmti::prelude::*;
    /// # use jvmti::profile::Names;
    /// # fn example(vm: &Live, names: &Names) -> Result {
    /// vm.with_stack(16, |stack| {
    ///     for frame in stack.frames() {
    ///         vm.warn(format_args!("at {}", names.method(frame.method())?));
    ///     }
    ///     Ok(())
    /// })?;
    /// # Ok(()) }
    /// ```
    #[doc(alias = "GetStackTrace")]
    #[inline]
    pub fn with_stack<T>(
        &self,
        max: usize,
        body: impl FnOnce(&Stack<'_>) -> Result<T>,
    ) -> Result<T> {
        // One frame more than `max` tells whether the stack goes on.
        let mut buffer = [const { MaybeUninit::uninit() }; INLINE_FRAMES + 1];
        let asked = max.saturating_add(hidden::margin());
        let count = fill(self, &mut buffer[..=asked.min(INLINE_FRAMES)])?;
        // SAFETY: that many have been written.
        let mut frames =
            unsafe { std::slice::from_raw_parts_mut(buffer.as_mut_ptr().cast(), count) };
        let mut deep;
        if frames.len() > INLINE_FRAMES && asked > INLINE_FRAMES {
            deep = self.deep_stack(asked.saturating_add(1))?;
            frames = &mut deep;
        }
        let shown = hidden::remove(frames);
        let truncated = shown > max || frames.len() > asked;
        body(&Stack { frames: Frames::Current(self, &frames[..shown.min(max)]), truncated })
    }

    #[cold]
    fn deep_stack(&self, max: usize) -> Result<Vec<jvmtiFrameInfo>> {
        grow_to(max, |limit| {
            let (mut frames, limit) = (Vec::with_capacity(limit as usize), limit as usize);
            let count = fill(self, &mut frames.spare_capacity_mut()[..limit])?;
            // SAFETY: that many have been written.
            unsafe { frames.set_len(count) };
            Ok((frames, count == limit))
        })
    }
}

impl<'a> Stack<'a> {
    /// Views up to `max` of `frames`, which are innermost first, as [`Live::all_stacks`] gives
    /// them. Ask that for `max + 1`, so that a deeper stack shows as truncated.
    pub fn new(frames: &'a [Location<'a>], max: usize) -> Self {
        let kept = &frames[..frames.len().min(max)];
        Self { frames: Frames::Located(kept), truncated: frames.len() > max }
    }

    /// The frames, innermost first.
    #[inline]
    pub fn frames(
        &self,
    ) -> impl DoubleEndedIterator<Item = Location<'a>> + ExactSizeIterator + use<'a> {
        let frames = self.frames;
        let len = match frames {
            Frames::Current(_, frames) => frames.len(),
            Frames::Located(frames) => frames.len(),
        };
        (0..len).map(move |depth| match frames {
            Frames::Current(env, frames) => {
                // SAFETY: the frame stays on this thread's stack until `with_stack` has returned.
                let method = unsafe { Method::lent(env, frames[depth].method) };
                Location::new(method, frames[depth].location)
            }
            Frames::Located(frames) => frames[depth].clone(),
        })
    }

    /// Whether outer frames were left out.
    #[inline]
    pub fn is_truncated(&self) -> bool {
        self.truncated
    }
}

impl fmt::Debug for Stack<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let frames: Vec<_> = self.frames().collect();
        f.debug_struct("Stack")
            .field("frames", &frames)
            .field("truncated", &self.truncated)
            .finish()
    }
}
