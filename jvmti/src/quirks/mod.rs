//! What is wrong with this JVM, and the guards against it.
//!
//! Code asks for a quirk by name and never for a version. A guard that times out or cannot set itself
//! up refuses the call.

pub(crate) mod apart;
pub(crate) mod arenas;
pub(crate) mod attaching;
pub(crate) mod callbacks;
pub(crate) mod carriers;
pub(crate) mod classes;
pub(crate) mod collector;
pub(crate) mod evacuation;
pub(crate) mod flags;
pub(crate) mod frees;
mod halting;
pub(crate) mod peers;
pub(crate) mod reference_lock;
mod table;
pub(crate) mod versions;
pub(crate) mod walks;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

pub(crate) use table::Quirk;
#[cfg(feature = "probe")]
pub(crate) use table::dialect;

use crate::ffi::call::jdk;
use crate::java::Global;
use crate::runtime::poll;
use crate::{Env, ErrorKind, Live, Result};

/// How long setting up the guards waits for a thread that is attaching.
const PATIENCE: Duration = Duration::from_secs(10);

static QUIRKS: AtomicU64 = AtomicU64::new(0);

#[derive(Clone, Copy)]
enum Collector {
    G1,
    Cms,
    Z,
    GenerationalZ,
    Shenandoah,
    Other,
}

/// Finds out which quirks this JVM has. It runs no Java, and comes before anything else in a load.
pub(crate) fn resolve(env: &Env) -> Result {
    use Collector::*;
    let version = env.property("java.vm.version")?.unwrap_or_default();
    let under = |collector| table::resolve((jdk(), table::update(jdk(), &version)), collector);
    let is_on = |name| flags::find(name).is_some_and(flags::Flag::is_on);
    let bits = if !flags::locate(env) {
        // This is not HotSpot, so it gets every collector's guards.
        [G1, Z, GenerationalZ, Shenandoah].into_iter().fold(0, |all, one| all | under(one))
    } else if is_on(c"UseZGC") {
        let has_generations = is_on(c"ZGenerational") || table::has_only_generational_zgc(jdk());
        under(if has_generations { GenerationalZ } else { Z })
    } else {
        let others =
            [(c"UseG1GC", G1), (c"UseShenandoahGC", Shenandoah), (c"UseConcMarkSweepGC", Cms)];
        under(others.into_iter().find(|(flag, _)| is_on(flag)).map_or(Other, |(_, it)| it))
    };
    QUIRKS.store(bits, Relaxed);
    Ok(())
}

/// The agent may use the JVM from here on. Its guards are set up now, or else when the JVM has started.
pub(crate) fn expect_use(env: &Env) -> Result {
    env.runtime().prepare_guards.set(prepare);
    env.live().map_or(Ok(()), prepare)
}

/// Sets up the guards that need a running JVM. The first three refuse more if that fails, so a full heap
/// does not fail the load.
fn prepare(vm: &Live) -> Result {
    if let Some(group) = vm.top_thread_groups().ok().and_then(|groups| groups.into_iter().next()) {
        let _ = vm.runtime().system_group.get_or_try_init(|| Global::new(&group));
    }
    let _ = vm.note_collector();
    vm.note_arena_class();
    // An author can try a refused switch again, but nobody else could try these.
    let is_refused =
        |result: &Result| result.as_ref().is_err_and(|it| it.kind() == ErrorKind::Refused);
    let attempt = || Some(prepare_for_exit(vm)).filter(|result| !is_refused(result));
    poll(PATIENCE, attempt).unwrap_or_else(|| prepare_for_exit(vm))
}

/// It switches events, which a thread that is slow to attach can hold up.
fn prepare_for_exit(vm: &Live) -> Result {
    if Quirk::CallbacksHoldExit.applies() {
        vm.runtime().screen_events();
        vm.runtime().ends.environment(vm)?;
    }
    vm.runtime().frees.get().map_or(Ok(()), |frees| (frees.prepare)(vm))
}

impl Quirk {
    #[inline(always)]
    pub(crate) fn applies(self) -> bool {
        QUIRKS.load(Relaxed) >> self as u32 & 1 == 1
    }

    /// Says once that the agent has switched on something that can meet this fault.
    pub(crate) fn mention(self, env: &Env) {
        static SAID: AtomicU64 = AtomicU64::new(0);
        let (Some(notice), true) = (self.notice(), self.applies()) else { return };
        if SAID.fetch_or(1 << self as u32, Relaxed) >> self as u32 & 1 == 0 {
            env.warn(format_args!("known JVM fault: {notice}"));
        }
    }
}
