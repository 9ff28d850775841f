//! A number that a thread carries, and that its samples bring along.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use super::{linux, mounts};
use crate::runtime::ledger::Claim;
use crate::runtime::lock;
use crate::{Env, Guard, Live, Result};

/// The label of each platform thread that has ever set one, by [`linux::publish_label`]'s number.
static ALL: Mutex<BTreeMap<usize, Arc<AtomicU64>>> = Mutex::new(BTreeMap::new());

/// The bits of this library's agents that have labels on. They share them.
static USERS: Mutex<u64> = Mutex::new(0);

/// A platform thread's label, or that of the virtual thread that it carries.
struct Own {
    label: Arc<AtomicU64>,
    number: usize,
}

thread_local!(static OWN: OnceCell<Own> = const { OnceCell::new() });

impl Own {
    fn new() -> Self {
        let label = Arc::default();
        // SAFETY: `drop` withdraws it, on this thread.
        let number = unsafe { linux::publish_label(Arc::as_ptr(&label)) };
        lock(&ALL).insert(number, Arc::clone(&label));
        Self { label, number }
    }
}

impl Drop for Own {
    fn drop(&mut self) {
        // SAFETY: it is null.
        unsafe { linux::publish_label(std::ptr::null()) };
        lock(&ALL).remove(&self.number);
    }
}

/// Gives the label that was there.
#[inline]
pub(super) fn replace(label: u64) -> u64 {
    let replace = |own: &OnceCell<Own>| match own.get() {
        None if label == 0 => 0,
        _ => {
            // Only this thread sets it, so this needs no atomic exchange.
            let own = &own.get_or_init(Own::new).label;
            let old = own.load(Relaxed);
            own.store(label, Relaxed);
            old
        }
    };
    OWN.try_with(replace).unwrap_or(0)
}

/// The current thread's [label](Labels), or zero, as an allocation's or a lock's handler wants it.
#[inline]
pub fn label() -> u64 {
    OWN.try_with(|own| own.get().map_or(0, |own| own.label.load(Relaxed))).unwrap_or(0)
}

/// That of another thread, by its OS id.
#[allow(dead_code, reason = "not every platform has a sampler")]
pub(super) fn of(os_id: i32) -> u64 {
    lock(&ALL).get(&(os_id as usize)).map_or(0, |label| label.load(Relaxed))
}

impl Live {
    /// Lets threads carry a label, until the result is dropped. Until then labels cost nothing.
    ///
    /// It works on any platform. But from JDK 21 it follows each mount of a virtual thread, and so
    /// fails with [`Unsupported`](crate::ErrorKind::Unsupported) on Apple's ARM machines, which cannot
    /// [hear of those](crate::Env::subscribe_extension).
    pub fn labels(&self) -> Result<Labels> {
        linux::prepare_labels()?;
        let undo = |env: &Env, _| {
            mounts::follow(env, false)?;
            let bit = env.runtime().connection().bit;
            let users = &mut *lock(&USERS);
            *users &= !bit;
            if *users == 0 {
                mounts::forget();
                lock(&ALL).values().for_each(|label| label.store(0, Relaxed));
            }
            Ok(())
        };
        let claim = Claim::Tool((&raw const ALL).addr());
        let follow = || {
            mounts::follow(self, true)?;
            *lock(&USERS) |= self.runtime().connection().bit;
            Ok(())
        };
        mounts::prepare(self)?;
        let guard = Guard::empty(self).claim(self, claim, None, follow, undo);
        Ok(Labels { _guard: guard.map_err(|error| error.context("cannot label threads"))? })
    }
}

/// Sets the current thread's label, from [`Live::labels`]. [`label`] reads it.
///
/// A label is a number whose meaning is yours, such as a request's or a span's, and zero is none. Each
/// [`Sample`](super::Sample) has the one that its thread had. A label stays with a virtual thread on
/// any carrier. It does not follow work to another thread: to cross an executor, read it where a task
/// is submitted, and set it where that runs.
///
/// An agent's `Labels` all share one label for each thread. When the last is dropped, all become zero.
///
/// A probe sets a label at the entry and returns the old one as its token, and the exit restores that.
/// If the probe is ever dropped, share the `Labels` in an `Arc` and do not keep them, since a call that
/// outlives its probe would leave its label behind.
/// For Java to set it, [bind a native method](crate::java::Class::bind_native) that does.
///
/// ```
/// # use jvmti::prelude::*;
/// # fn example(vm: &Live) -> Result {
/// let labels = vm.labels()?.keep();
/// let probe = vm.probe("com.shop.Server::handle".parse()?).with_arguments();
/// let probe = probe.on_enter(|_, call| Ok(labels.set(call.argument::<i64>(0)? as u64)));
/// probe.on_exit(|_, exit| Ok(_ = labels.set(exit.token()))).install()?.keep();
/// # Ok(()) }
/// ```
#[must_use = "labels end when this is dropped; store it, or call `keep()`"]
pub struct Labels {
    _guard: Guard,
}

impl Labels {
    /// Leaves labels on for the rest of the JVM's life.
    pub fn keep(self) -> &'static Self {
        Box::leak(Box::new(self))
    }

    /// Gives the current thread this label, and returns the one that it had.
    #[inline]
    pub fn set(&self, label: u64) -> u64 {
        replace(label)
    }
}

crate::context::opaque_debug!(Labels);
