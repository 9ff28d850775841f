//! Forgets the classes that have been unloaded.
//!
//! The JVM does not announce those in a way that all JDKs share. So once the probes have met some
//! thousands of methods, a worker compares their classes' names with those that are loaded.

use std::collections::HashSet;
use std::sync::atomic::Ordering::Relaxed;

use super::freeing::{Garbage, free_later};
use super::shared::stem;
use super::{Engine, table};
use crate::runtime::contain::Culprit;
use crate::runtime::lock;
use crate::runtime::worker::Role;
use crate::{Live, Result};

/// The fewest new methods between two sweeps. A program with fewer keeps a row for each.
pub(super) const WINDOW: isize = 8192;

impl Engine {
    /// Call it for each method that a probe meets.
    pub(super) fn note_growth(&'static self) {
        if self.until_sweep.fetch_sub(1, Relaxed) == 1 {
            self.runtime.worker(Role::Handlers).submit(Box::new(|vm| {
                self.runtime.run(Culprit::Other("forgetting unloaded classes"), || self.sweep(vm));
                let kept: usize =
                    self.probes().1.iter().map(|probe| lock(&probe.roster).len()).sum();
                self.until_sweep.store(WINDOW.max(kept as isize / 2), Relaxed);
            }));
        }
    }

    fn sweep(&self, vm: &Live) -> Result {
        let (_, probes) = self.probes();
        probes.iter().for_each(|probe| lock(&probe.roster).begin_sweep());
        let spare = table::spare_slots();
        // In this order, a class that is being defined is fresh, or noted, or listed.
        let mut loaded: HashSet<u64> = self.first_loads.names(|name| table::hash(name));
        for class in vm.classes()? {
            loaded.insert(table::hash(stem(&class.name()?)));
        }
        let is_loaded = |class: &str| loaded.contains(&table::hash(class));
        self.fixes.get().inspect(|fixes| fixes.sweep(is_loaded));
        table::release_slots(&spare, |class| loaded.contains(&class));
        for probe in probes.iter() {
            let Some((gone, merged)) = lock(&probe.roster).gone(is_loaded) else { continue };
            let on_unload = probe.callbacks.on_unload.as_ref();
            let merge = |site| {
                on_unload.inspect(|callback| callback(site, &merged));
                lock(&probe.roster).merge(site, on_unload.is_some())
            };
            free_later(self.runtime, Garbage::Entries(gone.iter().filter_map(merge).collect()));
        }
        Ok(())
    }
}
