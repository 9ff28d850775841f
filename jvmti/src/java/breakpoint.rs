//! Breakpoints.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};

use jni_sys::jmethodID;

use super::{Class, Location, Method};
use crate::classfile::bytecode::{flow, follow, is_instruction_start};
use crate::context::state::{self, Marks};
use crate::error::{Tolerate, fail};
use crate::ffi::call::jvmti;
use crate::quirks::versions::{self, Before};
use crate::quirks::{Quirk, classes};
use crate::runtime::ledger::Claim;
use crate::runtime::lock;
use crate::sys::JVMTI_ERROR_DUPLICATE as DUPLICATE;
use crate::{Capabilities, Env, Error, Guard, Result};

/// The index that a breakpoint stands for, and the one at which the JVM has it.
#[derive(Clone, Copy)]
struct Place {
    asked: usize,
    index: usize,
}

/// Whether the two have ever differed. Until then an event needs no look at the places.
static ANY_DIFFER: AtomicBool = AtomicBool::new(false);

impl Place {
    /// It is never an exception handler's first instruction, where ending it could crash the JVM.
    fn find(code: &[u8], asked: usize) -> Result<Self> {
        if !Quirk::BreakpointsOnCatch.applies() || !flow::handlers(code).contains(&asked) {
            return Ok(Self { asked, index: asked });
        }
        let Some(index) = flow::second_of_handler(code, asked) else {
            fail!(
                Refused,
                "the JVM can crash on a breakpoint at the start of an exception handler, and no later \
                 instruction can stand in for it if the handler is empty or begins with a loop; use \
                 `exception_catch`"
            );
        };
        ANY_DIFFER.store(true, SeqCst);
        Ok(Self { asked, index })
    }
}

/// By a method's ID and a guard's serial number, the place that the guard's breakpoint has now.
#[derive(Default)]
struct Breakpoints(Mutex<BTreeMap<(usize, u64), Place>>);

impl Breakpoints {
    /// The serial numbers and places of those in one method.
    fn of(&self, method: usize) -> Vec<(u64, Place)> {
        let all = lock(&self.0);
        all.range((method, 0)..=(method, u64::MAX)).map(|(key, &place)| (key.1, place)).collect()
    }
}

/// Calls `handler` with each location that the JVM's breakpoint at `hit` stands for.
#[inline]
pub(crate) fn deliver(hit: &Location<'_>, handler: impl Fn(&Location<'_>) -> Result) -> Result {
    if !ANY_DIFFER.load(SeqCst) {
        return handler(hit);
    }
    let (method, mut last, mut result) = (hit.method(), None, Ok(()));
    let all = method.env().runtime().part::<Breakpoints>();
    // Each handler may set or drop the later ones, or leave the frame.
    while !state::has(Marks::UNWINDING) {
        let places = all.of(method.as_raw() as usize).into_iter().map(|it| it.1);
        let here = places.filter(|place| hit.index() == Some(place.index as u32));
        last = here.map(|place| place.asked).filter(|&asked| Some(asked) > last).min();
        let Some(asked) = last else { break };
        result = result.and(handler(&method.location(asked as u32)));
    }
    result
}

impl Location<'_> {
    /// Calls [`Agent::breakpoint`](crate::Agent::breakpoint) whenever a thread gets here, until the
    /// guard is dropped or the class is redefined. The class stays loaded while the guard lives.
    /// Adds [`Capabilities::GENERATE_BREAKPOINT_EVENTS`].
    ///
    /// The agent's own probes do not end it. It stays on its instruction, whose index they change.
    ///
    /// One at the start of a `catch` or a `finally` is reported once the exception has been stored. So
    /// the frame is one instruction further, and a single step from there does not report that one. Where
    /// the block is empty or begins with a loop, it is [`Refused`](crate::ErrorKind::Refused).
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
        let place @ Place { index, .. } = Place::find(&code, index)?;
        let (all, serial) = (env.runtime().part::<Breakpoints>(), SERIAL.fetch_add(1, SeqCst));
        let set = || {
            // SAFETY: the class is loaded, and an instruction begins at the index.
            unsafe { jvmti!(env, SetBreakpoint, method as jmethodID, index as i64) }
                .tolerate(DUPLICATE)?;
            lock(&all.0).insert((method, serial), place);
            Ok(())
        };
        let clear = move |env: &Env, _| {
            let _apart = classes::hold_off_redefining()?;
            let index = lock(&all.0).remove(&(method, serial)).map(|place| place.index);
            match index.filter(|&index| all.of(method).iter().all(|other| other.1.index != index)) {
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
        let mut indices =
            Vec::from_iter(all.of(method.as_raw() as usize).iter().map(|it| it.1.index));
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
        for (serial, was) in all.of(id) {
            let is_lifted = indices.contains(&was.index);
            if is_lifted || changed.is_ok() {
                lock(&all.0).remove(&(id, serial));
            }
            if !is_lifted {
                continue;
            }
            let set = |code: Vec<u8>| {
                let moved =
                    follow(old, was.asked, &code).ok_or(Error::other("its code has changed"))?;
                let place = Place::find(&code, moved)?;
                lock(&all.0).insert((id, serial), place);
                // SAFETY: an instruction begins there.
                unsafe { jvmti!(env, SetBreakpoint, method.as_raw(), place.index as i64) }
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
