//! How the signal handler finds its thread's label. A thread-local may allocate when it is first read,
//! so the label's address is also under a POSIX key.

use std::io;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use once_cell::sync::OnceCell;

use super::timer;
use crate::Result;

static KEY: OnceCell<libc::pthread_key_t> = OnceCell::new();

pub(in crate::tools::sampler) fn prepare_labels() -> Result {
    let create = || {
        let mut key = 0;
        // SAFETY: it writes only the key.
        match unsafe { libc::pthread_key_create(&mut key, None) } {
            0 => Ok(key),
            code => Err(io::Error::from_raw_os_error(code)),
        }
    };
    Ok(KEY.get_or_try_init(create).map(drop)?)
}

/// Gives a number that no other thread has now, which here is the OS id.
///
/// # Safety
/// `label` is null, or stays until this thread calls again.
pub(in crate::tools::sampler) unsafe fn publish_label(label: *const AtomicU64) -> usize {
    if let Some(&key) = KEY.get() {
        // SAFETY: the key exists. Without memory this fails, and the thread's samples have no label.
        unsafe { libc::pthread_setspecific(key, label.cast()) };
    }
    timer::current_os_id() as usize
}

/// It neither locks nor allocates.
pub(super) fn current() -> u64 {
    // SAFETY: promised to `publish_label`.
    let label = KEY
        .get()
        .and_then(|&key| unsafe { libc::pthread_getspecific(key).cast::<AtomicU64>().as_ref() });
    label.map_or(0, |label| label.load(Relaxed))
}
