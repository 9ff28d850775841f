//! Makes every tenth call of chosen methods throw, to show how an application bears failure.
//!
//! ```sh
//! cargo build --example fault_injector --features probe
//! java -agentpath:target/debug/examples/libfault_injector.so=method=com.shop.Bank::pay,one-in=10 …
//! ```
#![forbid(unsafe_code)]

use std::collections::BTreeMap;
use std::num::NonZero;
use std::sync::{Mutex, OnceLock};

use jvmti::prelude::*;

/// Makes some calls throw in place of running.
#[derive(Options)]
struct FaultInjector {
    /// The methods that are to fail.
    #[option(required)]
    method: Vec<Methods>,
    /// One in this many calls of each method fails.
    #[option(default = "10")]
    one_in: NonZero<u64>,
    /// The class of the exception.
    #[option(default = "java.lang.RuntimeException")]
    exception: String,
}

/// For each site, since with one count for all, a method that takes turns with another might never fail.
static CALLS: Mutex<BTreeMap<usize, u64>> = Mutex::new(BTreeMap::new());
static PROBE: OnceLock<Probe> = OnceLock::new();

#[jvmti_agent]
impl Agent for FaultInjector {
    fn new(load: &mut Load<'_>) -> Result<Self> {
        load.options()
    }

    fn start(&'static self, vm: &Live) -> Result {
        if let Err(error) = vm.new_exception(&self.exception, "a trial") {
            // A web application's own class can be found only from its methods.
            if error.kind() != ErrorKind::NotFound || self.exception.starts_with("java.") {
                return Err(error);
            }
            vm.warn(format_args!("{error}; no call fails unless its own loader has the class"));
        }
        let probe = vm.probe_all(self.method.clone()).acting().on_enter(|vm, call| {
            let calls =
                *CALLS.lock()?.entry(call.site().index()).and_modify(|n| *n += 1).or_insert(1);
            if calls % self.one_in != 0 {
                return Ok(());
            }
            call.throw(&vm.new_exception(&self.exception, "injected fault")?)
        });
        PROBE.set(probe.install()?).map_err(|_| Error::other("started twice"))?;
        // At launch the application has no classes yet.
        if vm.agent_info()?.is_attached() { tell_gaps(vm, "yet") } else { Ok(()) }
    }

    fn vm_death(&self, vm: &Live) -> Result {
        tell_gaps(vm, "in the whole run")
    }
}

fn tell_gaps(vm: &Live, when: &str) -> Result {
    let Some(probe) = PROBE.get() else { return Ok(()) };
    for pattern in probe.unmatched() {
        vm.warn(format_args!("{pattern} has matched no method {when}"));
    }
    for skipped in probe.skipped() {
        vm.warn(skipped);
    }
    Ok(())
}
