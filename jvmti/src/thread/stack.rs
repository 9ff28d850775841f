//! Snapshots of stacks.

use std::collections::HashMap;
use std::mem::MaybeUninit;
use std::ptr::null_mut;

use jni_sys::{jint, jmethodID};

use super::{Thread, ThreadState, hidden};
use crate::error::Tolerate;
use crate::ffi::call::{get, length};
use crate::ffi::memory::{JvmtiArray, slice};
use crate::java::{Location, Method};
use crate::quirks::Quirk;
use crate::quirks::peers::common;
use crate::sys::{self, jvmtiFrameInfo, jvmtiStackInfo};
use crate::{Env, Live, Result};

/// The JVM allocates room for as many frames as it is asked for, and dies if it cannot. So a large
/// limit is approached in steps, from this one.
const FIRST_TRY: usize = 512;

/// One thread's part of a snapshot of several.
#[derive(Debug)]
#[non_exhaustive]
pub struct ThreadStack<'a> {
    /// The thread.
    pub thread: Thread<'a>,
    /// What it was doing.
    pub state: ThreadState,
    /// Its frames, innermost first.
    pub frames: Vec<Location<'a>>,
}

/// Pins the classes of another thread's frames, which could otherwise unload as that thread moves on.
struct Pins<'a>(&'a Env, HashMap<jmethodID, Option<Method<'a>>>);

impl<'a> Pins<'a> {
    /// A frame whose method has already gone is left out.
    ///
    /// # Safety
    /// The JVM has just reported these frames.
    unsafe fn locate(
        &mut self,
        frames: &[jvmtiFrameInfo],
        max: usize,
    ) -> Result<Vec<Location<'a>>> {
        let mut locations = Vec::with_capacity(frames.len());
        for frame in shown(frames, max) {
            if !self.1.contains_key(&frame.method) {
                Quirk::StaleMethodIds.mention(self.0);
                // SAFETY: the method was on a stack a moment ago, and HotSpot answers for a stale ID.
                let method = unsafe { Method::from_raw(self.0, frame.method) };
                self.1.insert(frame.method, method.tolerate(sys::JVMTI_ERROR_INVALID_METHODID)?);
            }
            let method = self.1[&frame.method].clone();
            locations.extend(method.map(|method| Location::new(method, frame.location)));
        }
        Ok(locations)
    }
}

fn shown(frames: &[jvmtiFrameInfo], max: usize) -> impl Iterator<Item = &jvmtiFrameInfo> {
    frames.iter().filter(|frame| !common().hidden.has(frame)).take(max)
}

/// How many frames to ask the JVM for, so as to show `max`.
fn asking(max: usize) -> usize {
    if max == 0 { 0 } else { max.saturating_add(hidden::margin()) }
}

/// The JVM's depths of the hidden frames that come before the first `shown` others.
///
/// # Safety
/// As for [`raw_stack`].
pub(super) unsafe fn hidden_depths(
    env: &Env,
    thread: jni_sys::jobject,
    shown: usize,
) -> Result<Vec<usize>> {
    if hidden::margin() == 0 {
        return Ok(Vec::new());
    }
    // SAFETY: upheld by the caller.
    let frames = unsafe { raw_stack(env, thread, asking(shown)) }?;
    let depths = (0..frames.len()).filter(|&depth| common().hidden.has(&frames[depth]));
    Ok(depths.enumerate().filter(|(above, depth)| depth - above < shown).map(|it| it.1).collect())
}

/// The JVM's number for the frame at `depth`.
///
/// # Safety
/// As for [`raw_stack`].
pub(super) unsafe fn real_depth(
    env: &Env,
    thread: jni_sys::jobject,
    depth: usize,
) -> Result<usize> {
    // SAFETY: upheld by the caller.
    Ok(depth.saturating_add(unsafe { hidden_depths(env, thread, depth.saturating_add(1)) }?.len()))
}

/// Calls `capture` with growing limits until it says that nothing was cut short, or `max` is reached.
pub(crate) fn grow_to<T>(
    max: usize,
    mut capture: impl FnMut(jint) -> Result<(T, bool)>,
) -> Result<T> {
    let mut limit = max.min(FIRST_TRY);
    loop {
        let (captured, is_full) = capture(length(limit)?)?;
        if !is_full || limit == max {
            return Ok(captured);
        }
        limit = max.min(limit * 4);
    }
}

/// # Safety
/// `thread` is null for the current thread, or a live reference to a thread.
pub(crate) unsafe fn raw_stack(
    env: &Env,
    thread: jni_sys::jobject,
    max: usize,
) -> Result<Vec<jvmtiFrameInfo>> {
    grow_to(max, |limit| {
        let mut frames = Vec::with_capacity(limit as usize);
        // SAFETY: the buffer has room for `limit` frames, and the JVM says how many it wrote.
        unsafe {
            let count = get!(env, GetStackTrace, thread, 0, limit, frames.as_mut_ptr());
            let is_current = thread.is_null() || thread == env.lent_thread();
            let count = if is_current { count.or_else(none_if_ending) } else { count }?;
            frames.set_len(count as usize);
            Ok((frames, count == limit))
        }
    })
}

/// Room for frames. It is never empty, and has fewer than 2³¹.
pub(crate) type Buffer = [MaybeUninit<jvmtiFrameInfo>];

/// Has the JVM fill `buffer` with the current thread's frames, and says with how many.
#[inline]
pub(crate) fn ask_for_frames(vm: &Live, buffer: &mut Buffer) -> Result<usize> {
    let (frames, limit) = (buffer.as_mut_ptr().cast(), buffer.len() as jint);
    // SAFETY: null is the current thread, and the buffer has room for `limit` frames.
    let count = unsafe { get!(vm, GetStackTrace, null_mut(), 0, limit, frames) };
    count.or_else(none_if_ending).map(|count| count as usize)
}

/// A thread still raises events, such as for its own monitor, when the JVM no longer calls it alive.
#[cold]
fn none_if_ending(error: crate::Error) -> Result<i32> {
    if error.kind() == crate::ErrorKind::ThreadNotAlive { Ok(0) } else { Err(error) }
}

impl<'a> Thread<'a> {
    /// Whether it is suspended in native code below which there is no Java, as an agent thread is.
    /// Asked for the frames of such a thread, an old JDK first waits six seconds for it to stop.
    pub(super) fn is_suspended_without_frames(&self) -> Result<bool> {
        let (true, Some(vm)) = (Quirk::SlowWithoutFrames.applies(), self.env().live()) else {
            return Ok(false);
        };
        Ok(self.state()?.contains(ThreadState::SUSPENDED | ThreadState::IN_NATIVE)
            && vm.stacks_of(std::slice::from_ref(self), 1)?[0].frames.is_empty())
    }

    /// Up to `max` of the thread's frames, innermost first.
    #[doc(alias = "GetStackTrace")]
    pub fn stack(&self, max: usize) -> Result<Vec<Location<'a>>> {
        let env = self.env();
        if !self.is_known_current() && self.is_suspended_without_frames()? {
            return Ok(Vec::new());
        }
        let _alive = self.keep_alive("GetStackTrace", Quirk::UnguardedThreads)?;
        // SAFETY: the thread is live. The frames of the current one stay until its callback returns.
        unsafe {
            let frames = raw_stack(env, self.as_raw(), asking(max))?;
            if !self.is_known_current() {
                return Pins(env, HashMap::new()).locate(&frames, max);
            }
            let method = |id| Method::lent(env, id);
            Ok(shown(&frames, max)
                .map(|it| Location::new(method(it.method), it.location))
                .collect())
        }
    }

    /// The number of frames on its stack.
    #[doc(alias = "GetFrameCount")]
    pub fn frame_count(&self) -> Result<usize> {
        if self.is_suspended_without_frames()? {
            return Ok(0);
        }
        let _alive = self.keep_alive("GetFrameCount", Quirk::UnguardedFrameCount)?;
        // SAFETY: the thread is live.
        unsafe {
            let count = get!(self, GetFrameCount, self.as_raw())? as usize;
            Ok(count.saturating_sub(hidden_depths(self.env(), self.as_raw(), count)?.len()))
        }
    }
}

impl Live {
    /// The stacks of all platform threads at one instant, with up to `max` frames each.
    #[doc(alias = "GetAllStackTraces")]
    pub fn all_stacks(&self, max: usize) -> Result<Vec<ThreadStack<'_>>> {
        grow_to(asking(max), |limit| {
            let mut infos = null_mut();
            // SAFETY: the block is ours, and each thread in it is a new reference.
            unsafe {
                let count = get!(self, GetAllStackTraces, limit, &mut infos)?;
                let infos = JvmtiArray::own(self.jvmti(), infos, count);
                self.expect_locals(infos.len());
                let threads =
                    infos.iter().map(|info| self.own(info.thread)).collect::<Result<_>>()?;
                let (mut stacks, is_full) = self.thread_stacks(threads, &infos, limit, max)?;
                stacks.retain(|stack| !self.runtime().is_worker(&stack.thread));
                Ok((stacks, is_full))
            }
        })
    }

    /// The stacks of these threads at one instant, in their order, with up to `max` frames each.
    /// A thread that is not alive has none.
    #[doc(alias = "GetThreadListStackTraces")]
    pub fn stacks_of<'a>(
        &'a self,
        threads: &[Thread<'a>],
        max: usize,
    ) -> Result<Vec<ThreadStack<'a>>> {
        let mut raw: Vec<_> = threads.iter().map(|thread| thread.as_raw()).collect();
        // For a list of one, HotSpot takes a path that mishandles a thread that has ended.
        match *raw {
            [] => return Ok(Vec::new()),
            [only] => raw.push(only),
            _ => {}
        }
        let count = length(raw.len())?;
        grow_to(asking(max), |limit| {
            // SAFETY: the threads are live, and the block is ours, with an entry for each.
            unsafe {
                let infos = get!(self, GetThreadListStackTraces, count, raw.as_ptr(), limit)?;
                let infos = JvmtiArray::own(self.jvmti(), infos, count);
                self.thread_stacks(threads.to_vec(), &infos, limit, max)
            }
        })
    }

    /// Has the JVM stop all threads for a moment, by asking for a list of stacks without frames.
    pub(crate) fn await_pause(&self) -> Result {
        let thread = self.current_thread()?;
        // For a list of one, HotSpot would stop only that thread.
        let twice = [thread.as_raw(); 2];
        // SAFETY: the thread is live, and the block is ours, with an entry for each.
        unsafe {
            let infos = get!(self, GetThreadListStackTraces, 2, twice.as_ptr(), 0)?;
            drop(JvmtiArray::own(self.jvmti(), infos, 2));
        }
        Ok(())
    }

    /// Also tells whether any stack reached `limit`.
    ///
    /// # Safety
    /// The JVM has just reported `infos`.
    unsafe fn thread_stacks<'a>(
        &'a self,
        threads: Vec<Thread<'a>>,
        infos: &[jvmtiStackInfo],
        limit: jint,
        max: usize,
    ) -> Result<(Vec<ThreadStack<'a>>, bool)> {
        let mut pins = Pins(self, HashMap::new());
        let stacks = threads.into_iter().zip(infos).map(|(thread, info)| {
            // SAFETY: upheld by the caller.
            let frames = unsafe { pins.locate(slice(info.frame_buffer, info.frame_count), max) }?;
            Ok(ThreadStack { thread, state: ThreadState::from_bits_retain(info.state), frames })
        });
        Ok((stacks.collect::<Result<_>>()?, infos.iter().any(|info| info.frame_count == limit)))
    }
}
