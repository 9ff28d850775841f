//! The signal handler. Neither this file nor what it calls may lock, allocate or panic.
//!
//! It is installed once and never removed, since a late signal with no handler ends the process.

use std::ffi::{c_int, c_void};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::time::Duration;

use once_cell::race::OnceRef;

use super::native::Snapshot;
use super::reach::unwind;
use super::ring::{Head, Ring};
use super::thread_name::ThreadName;
use super::unwind::Cpu;
use super::{label_key, timer};
use crate::hotspot::walk::Layout;
use crate::sampler::Quality;

/// What is the same for every sampler.
pub(super) struct Process {
    pub(super) layout: &'static Layout,
    pub(super) signal: c_int,
    /// The code to which any signal handler returns.
    pub(super) restorer: usize,
    /// The key under which HotSpot keeps its record of the current thread.
    pub(super) key: libc::pthread_key_t,
    pub(super) tick: u64,
    pub(super) in_java: isize,
    /// Whether a stack can go on behind a stub, in the heap or in C.
    pub(super) can_be_cut: bool,
}

/// One sampler's end of the handler. Its timers' signals bring its index.
pub(super) struct Inlet {
    /// In nanoseconds of CPU time. It is zero if each signal is asked for, and weighed by who asked.
    pub(super) interval: AtomicU64,
    pub(super) ring: OnceRef<'static, Ring>,
}

pub(super) static PROCESS: OnceRef<'static, Process> = OnceRef::new();
pub(super) static INLETS: [Inlet; 8] =
    [const { Inlet { interval: AtomicU64::new(0), ring: OnceRef::new() } }; 8];

/// The C++ vtables of the kinds of thread that have been seen to run Java. The JVM's other threads
/// have smaller records.
static JAVA_KINDS: [AtomicUsize; 32] = [const { AtomicUsize::new(0) }; 32];

/// # Safety
/// `vtable` is the first word of a `JavaThread`.
pub(super) unsafe fn add_java_kind(vtable: usize) {
    let _ =
        JAVA_KINDS.iter().find(|kind| match kind.compare_exchange(0, vtable, Relaxed, Relaxed) {
            Ok(_) => true,
            Err(known) => known == vtable,
        });
}

impl Process {
    /// The address of HotSpot's record of the current thread, and its first word.
    pub(super) fn current_thread(&self) -> Option<(usize, usize)> {
        // SAFETY: HotSpot clears the key, on this thread, before it frees the record.
        unsafe {
            let thread = libc::pthread_getspecific(self.key).cast::<usize>();
            (!thread.is_null()).then(|| (thread.addr(), thread.read_volatile()))
        }
    }
}

/// The start of a `siginfo_t` that a timer sent.
#[repr(C)]
pub(super) struct Expiry {
    _signal_and_errno: [c_int; 2],
    code: c_int,
    _padding_and_timer: [c_int; 2],
    overruns: c_int,
    value: usize,
}

/// # Safety
/// The kernel calls this for a signal, with `SA_SIGINFO`.
pub(super) unsafe extern "C" fn handle(_: c_int, expiry: *const Expiry, context: *mut c_void) {
    // SAFETY: the kernel has put both on this stack. `errno` is the interrupted code's.
    unsafe {
        let errno = *libc::__errno_location();
        take_sample(&*expiry, Cpu::of(&*context.cast()));
        *libc::__errno_location() = errno;
    }
}

fn take_sample(expiry: &Expiry, cpu: Option<Cpu>) -> Option<()> {
    let (index, timer) = timer::sender(expiry.value).filter(|_| expiry.code == libc::SI_TIMER)?;
    let inlet = INLETS.get(usize::from(index))?;
    let (process, ring, cpu) = (PROCESS.get()?, inlet.ring.get()?, cpu?);
    let interval = inlet.interval.load(Relaxed);
    let (thread, vtable) = process.current_thread().unwrap_or_default();
    let is_java = vtable != 0 && JAVA_KINDS.iter().any(|kind| kind.load(Relaxed) == vtable);
    let sample = |nanos| {
        ring.write(|slot| {
            let quality =
                if is_java { unwind(process, thread, cpu, slot) } else { Quality::NoJava };
            Head {
                os_id: timer::current_os_id(),
                timer,
                time: timer::now(),
                weight: Duration::from_nanos(nanos),
                label: label_key::current(),
                quality,
                pc: cpu.at.pc,
                bytecode: cpu.bytecode(),
                native: Snapshot::take(process, thread, is_java, &cpu),
                thread_name: ThreadName::take(thread, is_java),
            }
        });
    };
    match interval {
        0 => sample(0),
        _ => timer::expire(timer, expiry.overruns, interval, process.tick, sample),
    }
    Some(())
}
