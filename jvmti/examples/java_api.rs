//! Gives the application a Java API: counters that are written at the exit. It compiles against
//! `Counters.java`, or finds the class by reflection, and needs no jar at run time.
//!
//! ```sh
//! javac --release 8 -g:none examples/java_api/Counters.java
//! cargo build --example java_api
//! java -agentpath:target/debug/examples/libjava_api.so=file=counters.txt …
//! ```
#![forbid(unsafe_code)]

use std::collections::BTreeMap;
use std::sync::Mutex;

use jvmti::output::one_line;
use jvmti::prelude::*;

/// Keeps the counters of `com.example.agent.Counters`.
#[derive(Options)]
struct JavaApi {
    /// Where to write the application's values; - is its own standard output.
    #[option(required)]
    file: Output,
}

static TOTALS: Mutex<BTreeMap<String, i64>> = Mutex::new(BTreeMap::new());

// public static native long add(String name, long amount);
fn add(_: &JavaApi, vm: &Live, name: String, amount: i64) -> Result<i64> {
    if amount < 0 {
        let why = format!("cannot add {amount} to {name}");
        let exception = vm.new_exception("java.lang.IllegalArgumentException", &why)?;
        return Err(Error::from_exception(&exception));
    }
    let mut totals = TOTALS.lock()?;
    let total = totals.entry(name).or_default();
    *total = total.saturating_add(amount);
    Ok(*total)
}

#[jvmti_agent]
impl Agent for JavaApi {
    fn new(load: &mut Load<'_>) -> Result<Self> {
        load.options()
    }

    fn start(&self, vm: &Live) -> Result {
        vm.define_helpers(&[include_bytes!("java_api/Counters.class")])?;
        vm.prepared_classes()?.iter().try_for_each(|class| self.class_prepare(vm, class))
    }

    /// No thread can call the method before this. It also serves a loader that has its own copy.
    fn class_prepare(&self, _: &Env, class: &Class<'_>) -> Result {
        if class.name()? == "com.example.agent.Counters" {
            class.bind_native("add", add)?;
        }
        Ok(())
    }

    fn vm_death(&self, _: &Live) -> Result {
        let write = |(name, total)| self.file.write_line(one_line(&format!("{name} {total}")));
        TOTALS.lock()?.iter().try_for_each(write)
    }
}
