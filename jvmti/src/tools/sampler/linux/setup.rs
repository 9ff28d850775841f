//! What is done once in a process: finding HotSpot's thread key, and taking a signal.

use std::alloc::{Layout as Allocation, alloc_zeroed};
use std::ffi::c_int;
use std::ptr::null;
use std::sync::Mutex;

use super::handler::{self, PROCESS, Process};
use super::ring::{Ring, Slot};
use super::timer;
use crate::error::fail;
use crate::ffi::call::has;
use crate::hotspot::View;
use crate::hotspot::walk::Layout;
use crate::runtime::lock;
use crate::{Live, Result};

pub(super) fn process(vm: &Live) -> Result<&'static Process> {
    static INSTALLING: Mutex<()> = Mutex::new(());
    let layout = Layout::get(vm)?;
    let in_java = View::open(vm)?.tables.constant("_thread_in_Java")? as isize;
    let key = key_of(vm.as_raw_jni().addr().wrapping_sub(layout.thread.jni))?;
    let (tick, can_be_cut) = (timer::tick(), has!(IsVirtualThread));
    let _installing = lock(&INSTALLING);
    PROCESS.get_or_try_init(|| {
        let (signal, restorer) = take_signal()?;
        let process = Process { layout, signal, restorer, key, tick, in_java, can_be_cut };
        Ok(&*Box::leak(Box::new(process)))
    })
}

/// HotSpot's own thread-local cannot be named, and one of this library's may allocate when a signal
/// handler first reads it. But HotSpot also has a POSIX key, for its own handlers.
fn key_of(current_thread: usize) -> Result<libc::pthread_key_t> {
    // SAFETY: it takes only a name.
    let keys = unsafe { libc::sysconf(libc::_SC_THREAD_KEYS_MAX) }.max(0) as libc::pthread_key_t;
    // SAFETY: glibc and musl give null for a key in this range that is not in use.
    match (0..keys).find(|&key| unsafe { libc::pthread_getspecific(key) }.addr() == current_thread)
    {
        Some(key) => Ok(key),
        None => fail!(Unsupported, "unsupported: this JVM does not keep its threads under a key"),
    }
}

/// Installs the handler for a real-time signal that has none, and gives that and its restorer.
///
/// The flight recorder stops sampling if SIGPROF is taken. Programs tend to use the first few
/// real-time signals, and the JDK one of the last.
fn take_signal() -> Result<(c_int, usize)> {
    // SAFETY: it is plain data.
    let none: libc::sigaction = unsafe { std::mem::zeroed() };
    let mut ours = none;
    ours.sa_sigaction = handler::handle as unsafe extern "C" fn(_, _, _) as usize;
    // A thread of Go's has no room for a signal but on its alternate stack. Java's have none of those.
    ours.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART | libc::SA_ONSTACK;
    // SAFETY: these only write the set. Faults stay unblocked, so that the JVM could report one.
    unsafe {
        libc::sigfillset(&mut ours.sa_mask);
        for fault in [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE] {
            libc::sigdelset(&mut ours.sa_mask, fault);
        }
    }
    let exchange = |signal, new: *const libc::sigaction| {
        let mut old = none;
        // SAFETY: `new` is null, what was there before, or a handler that takes any signal and that
        // stays loaded, as the library is pinned.
        (unsafe { libc::sigaction(signal, new, &mut old) } == 0).then_some(old)
    };
    let is_free = |action: &libc::sigaction| action.sa_sigaction == libc::SIG_DFL;
    for signal in libc::SIGRTMIN() + 8..libc::SIGRTMAX() - 4 {
        match exchange(signal, null()).filter(is_free).and_then(|_| exchange(signal, &ours)) {
            Some(old) if is_free(&old) => {
                let restorer = exchange(signal, null()).and_then(|action| action.sa_restorer);
                return Ok((signal, restorer.map_or(0, |code| code as usize)));
            }
            // Another library took it just now.
            Some(old) => drop(exchange(signal, &old)),
            None => {}
        }
    }
    fail!(Unsupported, "every real-time signal that the sampler could use has a handler")
}

/// Zeroed room for `count` items, which is never freed, because a signal can come at any time later.
/// A page takes memory only once it is used.
pub(super) fn reserve<T>(count: usize) -> Result<*mut T> {
    let allocation = Allocation::array::<T>(count).ok().filter(|it| it.size() > 0);
    // SAFETY: the size is not zero.
    let first = allocation.map(|it| unsafe { alloc_zeroed(it) }).filter(|it| !it.is_null());
    match first {
        Some(first) => Ok(first.cast()),
        None => {
            let size = (count * size_of::<T>()) >> 20;
            fail!(Other, "cannot sample: the process has no {size} MiB of address space left")
        }
    }
}

/// It takes 32 KB of address space for each slot, and a page or two of memory once that has been needed.
pub(super) fn ring() -> Result<&'static Ring> {
    // SAFETY: it takes only a name.
    let cores = unsafe { libc::sysconf(libc::_SC_NPROCESSORS_ONLN) };
    let count = (cores.clamp(8, 256) * 128) as usize;
    // SAFETY: the memory stays, and all zeros is a valid slot.
    let slots = unsafe { std::slice::from_raw_parts(reserve::<Slot>(count)?, count) };
    let states = (0..count).map(|_| 0.into()).collect();
    Ok(Box::leak(Box::new(Ring { slots, states, dropped: 0.into() })))
}
