//! Java that a callback runs on a virtual thread cannot leave its carrier. If it waits on every
//! carrier, the thread that it waits for has none to run on.
//!
//! So a probe's callback has the scheduler lend a spare carrier, as the JDK's own blocking calls do.
//! An event can come in the middle of the scheduler's work, so a handler does not. The watchdog names
//! either one if its Java does not return.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use once_cell::race::OnceBox;

use crate::context::{ContextKind, state};
use crate::java::{Global, Method, Value};
use crate::runtime::contain::Culprit;
use crate::runtime::{Runtime, lock};
use crate::{Live, Result};

/// The watchdog looks once a second.
const PATIENCE: Duration = Duration::from_secs(3);

/// The JDK's `Blocker.begin` and `Blocker.end`.
static BLOCKER: OnceBox<[Global<Method<'static>>; 2]> = OnceBox::new();

#[derive(Default)]
struct Calls {
    /// By the address of their context: since when, and the address of their culprit.
    running: BTreeMap<usize, (Instant, usize)>,
    /// Whether one was late at the last look, and so has been named.
    was_late: bool,
}

fn calls(runtime: &'static Runtime) -> MutexGuard<'static, Calls> {
    lock(runtime.part::<Mutex<Calls>>())
}

/// Ends the call on drop.
pub(crate) struct Pinned<'a> {
    vm: &'a Live,
    /// What `begin` gave.
    loan: Option<Value<'a>>,
}

/// Looks up and initialises what a callback may be in no position to.
#[allow(dead_code, reason = "only a feature weaves")]
pub(crate) fn prepare(vm: &Live) -> Result {
    let find = || {
        let class = vm.resolve(None, "Ljdk/internal/misc/Blocker;", true)?;
        let pair = |loan| {
            let begin = class.method("begin", &format!("(){loan}"))?;
            Ok([Global::new(&begin)?, Global::new(&class.method("end", &format!("({loan})V"))?)?])
        };
        pair('Z').or_else(|_: crate::Error| pair('J')).map(Box::new)
    };
    BLOCKER.get_or_try_init(find).map(drop)
}

impl<'a> Pinned<'a> {
    #[cold]
    #[inline(never)]
    pub(crate) fn begin(vm: &'a Live) -> Self {
        vm.runtime().watchdog.also.set(look);
        vm.runtime().start_watchdog();
        let call = (Instant::now(), vm.culprit.get().expose_provenance());
        calls(vm.runtime()).running.insert(std::ptr::from_ref(vm).addr(), call);
        Self { vm, loan: (vm.kind() == ContextKind::Woven).then(|| tell(vm, None)).flatten() }
    }
}

impl Drop for Pinned<'_> {
    #[cold]
    #[inline(never)]
    fn drop(&mut self) {
        self.loan.as_ref().map(|loan| tell(self.vm, Some(loan)));
        calls(self.vm.runtime()).running.remove(&std::ptr::from_ref(self.vm).addr());
    }
}

/// Begins a loan, or ends one. Without a loan the call goes on as it would have.
fn tell<'a>(vm: &'a Live, loan: Option<&Value<'_>>) -> Option<Value<'a>> {
    let _plainly = (state::with(&vm.is_virtual, false), state::with(&vm.unmuted, false));
    let [begin, end] = BLOCKER.get()?;
    match loan {
        None => begin.get(vm).and_then(|it| it.call(None, &[])).ok(),
        Some(loan) => end.get(vm).and_then(|it| it.call(None, &[loan])).ok(),
    }
}

/// The watchdog calls this each second.
fn look(runtime: &'static Runtime) {
    let mut calls = calls(runtime);
    let late = calls.running.values().find(|(since, _)| since.elapsed() > PATIENCE);
    let name = late.map(|&(_, culprit)| {
        // SAFETY: it is null, or lives as long as its call is listed. A culprit is `Sync`.
        let culprit = unsafe { std::ptr::with_exposed_provenance::<Culprit<'_>>(culprit).as_ref() };
        culprit.map_or("a callback".to_owned(), ToString::to_string)
    });
    let was_named = std::mem::replace(&mut calls.was_late, name.is_some());
    drop(calls);
    if let Some(name) = name.filter(|_| !was_named) {
        runtime.say(format!(
            "{name} has not returned from Java after {} s: it holds the carrier of a virtual thread, \
             so it must not wait for another such thread",
            PATIENCE.as_secs()
        ));
    }
}
