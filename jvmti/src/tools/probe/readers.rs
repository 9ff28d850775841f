//! Tells when no callback can still be using what was taken out of the table of sites.
//!
//! An atomic operation would cost a callback a quarter more. So a thread marks a lane of its own with
//! plain stores, and the rare thread that frees has the kernel put a barrier on every core. Where
//! there is no such barrier, or a thread's lane is another's, it counts atomically instead.

use std::ptr::NonNull;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, compiler_fence};
use std::time::Duration;

use jni_sys::JNIEnv;

use crate::runtime::poll;

/// How long a callback is waited for. It may block.
const PATIENCE: Duration = Duration::from_millis(50);

#[repr(align(64))]
struct Lane {
    /// The address of a JNI environment, for good: whichever thread has that one owns the lane.
    owner: AtomicUsize,
    is_owner_inside: AtomicBool,
    others_inside: AtomicU32,
}

const BITS: u32 = 12;
static LANES: [Lane; 1 << BITS] = [const {
    Lane {
        owner: AtomicUsize::new(0),
        is_owner_inside: AtomicBool::new(false),
        others_inside: AtomicU32::new(0),
    }
}; 1 << BITS];
static HAS_BARRIER: AtomicBool = AtomicBool::new(false);

/// Makes one of the calls of Linux's `membarrier`, and tells whether that worked.
fn barrier(_is_registering: bool) -> bool {
    #[cfg(target_os = "linux")]
    {
        let command = match _is_registering {
            true => libc::MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED,
            false => libc::MEMBARRIER_CMD_PRIVATE_EXPEDITED,
        };
        // SAFETY: takes only numbers.
        unsafe { libc::syscall(libc::SYS_membarrier, command, 0, 0) == 0 }
    }
    #[cfg(not(target_os = "linux"))]
    false
}

/// Lets threads own lanes, if they can.
pub(super) fn prepare() {
    if !HAS_BARRIER.load(SeqCst) {
        HAS_BARRIER.fetch_or(barrier(true), SeqCst);
    }
}

/// Has [`outlast`] wait until it is dropped.
pub(super) struct Reading<const AS_OWNER: bool>(&'static Lane);

impl<const AS_OWNER: bool> Reading<AS_OWNER> {
    /// It fails only for the way of an owner.
    ///
    /// # Safety
    /// `jni` is the current thread's.
    #[inline(always)]
    pub(super) unsafe fn begin(jni: NonNull<JNIEnv>) -> Option<Self> {
        let key = jni.addr().get();
        let lane =
            &LANES[((key as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - BITS)) as usize];
        if !AS_OWNER {
            if lane.owner.load(Relaxed) == 0 && HAS_BARRIER.load(SeqCst) {
                let _ = lane.owner.compare_exchange(0, key, SeqCst, Relaxed);
            }
            lane.others_inside.fetch_add(1, SeqCst);
        } else if lane.owner.load(Relaxed) == key && !lane.is_owner_inside.load(Relaxed) {
            lane.is_owner_inside.store(true, Relaxed);
            compiler_fence(SeqCst);
        } else {
            return None;
        }
        Some(Self(lane))
    }
}

impl<const AS_OWNER: bool> Drop for Reading<AS_OWNER> {
    #[inline(always)]
    fn drop(&mut self) {
        match AS_OWNER {
            true => self.0.is_owner_inside.store(false, Release),
            false => _ = self.0.others_inside.fetch_sub(1, Release),
        }
    }
}

/// Waits for every [`Reading`] that has begun so far, and tells whether they have all ended.
pub(super) fn outlast() -> bool {
    let is_left = |lane: &Lane| {
        let (mut owner, mut others) = (false, false);
        poll(PATIENCE, || {
            // A busy thread is inside again after nanoseconds, so one look would seldom find it out.
            for _ in 0..1000 {
                owner |= !lane.is_owner_inside.load(Acquire);
                others |= lane.others_inside.load(SeqCst) == 0;
                if owner && others {
                    return Some(());
                }
            }
            None
        })
    };
    (!HAS_BARRIER.load(SeqCst) || barrier(false))
        && LANES.iter().all(|lane| is_left(lane).is_some())
}
