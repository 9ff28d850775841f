//! Breakpoints.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use jni_sys::jmethodID;

use super::{Class, Location, Method};
use crate::classfile::bytecode::{follow, is_instruction_start};
use crate::error::{Tolerate, fail};
use crate::ffi::call::jvmti;
use crate::quirks::classes;
use crate::quirks::versions::{self, Before};
use crate::runtime::ledger::Claim;
use crate::runtime::lock;
use crate::sys::JVMTI_ERROR_DUPLICATE as DUPLICATE;
use crate::{Capabilities, Env, Error, Guard, Result};

/// By a method's ID and a guard's serial number, the index that the guard's breakpoint has now.
#[derive(Default)]
struct Breakpoints(Mutex<BTreeMap<(usize, u64), usize>>);

impl Breakpoints {
    /// The serial numbers and indices of those in one method.
    fn of(&self, method: usize) -> Vec<(u64, usize)> {
        let all = lock(&self.0);
        all.range((method, 0)..=(method, u64::MAX)).map(|(key, &index)| (key.1, index)).collect()
    }
}

impl Location<'_> {
    /// Calls [`Agent::breakpoint`](crate::Agent::breakpoint) whenever a thread gets here, until the
    /// guard is dropped or the class is redefined. The class stays loaded while the guard lives.
    /// Adds [`Capabilities::GENERATE_BREAKPOINT_EVENTS`].
    ///
    /// The agent's own probes do not end it. It stays on its instruction, whose index they change.
    ///
    /// Fails with [`InvalidInput`](crate::ErrorKind::InvalidInput) unless an instruction begins here,
    /// and with [`WrongPhase`](crate::ErrorKind::WrongPhase) before the JVM has started: catch up with
    /// the earliest classes through [`Live::prepared_classes`](crate::Live::prepared_classes). Fails
    /// with [`Refused`](crate::ErrorKind::Refused) after waiting a second for another thread's
    /// redefinition; in an [obsolete](Method::is_obsolete) method; and in a class that has had one
    /// redefinition which spared a method, and a later one which spared none. Before JDK 17 it is
    /// enough that one spared this method and a later one changed it.
    #[doc(alias = "SetBreakpoint", alias = "ClearBreakpoint")]
    pub fn set_breakpoint(&self) -> Result<Guard> {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        let (env, method) = (self.method().env(), self.method().as_raw() as usize);
        let _reading = env.add_capabilities(Capabilities::GET_BYTECODES)?;
        let _apart = classes::hold_off_redefining()?;
        versions::check(self.method())?;
        let (code, index) = (self.method().bytecode()?, self.index().unwrap_or(u32::MAX) as usize);
        if !is_instruction_start(&code, index) {
            fail!(InvalidInput, "no instruction of {} begins at index {index}", self.method());
        }
        let (all, serial) = (env.runtime().part::<Breakpoints>(), SERIAL.fetch_add(1, Relaxed));
        let set = || {
            // SAFETY: the class is loaded, and an instruction begins at the index.
            unsafe { jvmti!(env, SetBreakpoint, method as jmethodID, index as i64) }
                .tolerate(DUPLICATE)?;
            lock(&all.0).insert((method, serial), index);
            Ok(())
        };
        let clear = move |env: &Env, _| {
            let _apart = classes::hold_off_redefining()?;
            let index = lock(&all.0).remove(&(method, serial));
            match index.filter(|&index| all.of(method).iter().all(|other| other.1 != index)) {
                // SAFETY: the ledger keeps the class loaded.
                Some(index) => unsafe {
                    jvmti!(env, ClearBreakpoint, method as jmethodID, index as i64)
                },
                None => Ok(()),
            }
        };
        let guard = env.add_capabilities(Capabilities::GENERATE_BREAKPOINT_EVENTS)?;
        guard.claim(env, Claim::Breakpoint(serial), Some(&*self.method().class()?), set, clear)
    }
}

/// Follows `change`, which redefines `classes` and so ends their breakpoints. If it `keeps` those, they
/// are set again. Call it while no other thread can change a breakpoint or these classes.
pub(crate) fn through(
    env: &Env,
    classes: &[&Class<'_>],
    keeps: bool,
    change: impl FnOnce() -> Result,
) -> Result {
    let all = env.runtime().part::<Breakpoints>();
    let before = classes.iter().map(|class| Before::of(class)).collect::<Result<Vec<_>>>()?;
    let lift = |(method, _): &(Method<'_>, Vec<u8>)| {
        let mut indices = Vec::from_iter(all.of(method.as_raw() as usize).iter().map(|it| it.1));
        // SAFETY: the class is loaded. It fails for one that another redefinition has ended.
        let clear = |index| unsafe { jvmti!(env, ClearBreakpoint, method.as_raw(), index as i64) };
        indices.retain(|&index| keeps && clear(index).is_ok());
        indices
    };
    let methods = || before.iter().flat_map(|class| &class.methods);
    let (lifted, changed) = (Vec::from_iter(methods().map(lift)), change());
    before.iter().filter(|_| changed.is_ok()).for_each(Before::note_change);
    for ((method, old), indices) in methods().zip(lifted) {
        let id = method.as_raw() as usize;
        for (serial, index) in all.of(id).into_iter().filter(|it| indices.contains(&it.1)) {
            let set = |code: Vec<u8>| {
                let moved =
                    follow(old, index, &code).ok_or(Error::other("its code has changed"))?;
                lock(&all.0).insert((id, serial), moved);
                // SAFETY: an instruction begins there.
                unsafe { jvmti!(env, SetBreakpoint, method.as_raw(), moved as i64) }
                    .tolerate(DUPLICATE)
            };
            if let Err(error) =
                versions::check(method).and_then(|()| method.bytecode()).and_then(set)
            {
                env.warn(format_args!("a probe has ended a breakpoint in {method}: {error}"));
            }
        }
    }
    changed
}
