//! Gets the class and method name on every entry, and adds their lengths to one shared counter.
#![forbid(unsafe_code)]

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use jvmti::prelude::*;
use jvmti::profile::Names;

/// Has its cache lines to itself, so that writing it does not slow the reading of the cache.
#[derive(Default)]
#[repr(align(128))]
struct Total(AtomicUsize);

#[derive(Default)]
struct NameLengths {
    names: Names,
    total: Total,
}

#[jvmti_agent]
impl Agent for NameLengths {
    fn new(_: &mut Load<'_>) -> Result<Self> {
        Ok(Self::default())
    }

    fn method_entry(&self, _: &Live, method: &Method<'_>) -> Result {
        let method = self.names.method(method)?;
        self.total.0.fetch_add(method.class().len() + method.name().len(), Relaxed);
        Ok(())
    }

    fn vm_death(&self, vm: &Live) -> Result {
        vm.warn(format_args!("{} bytes of names", self.total.0.load(Relaxed)));
        Ok(())
    }
}
