//! What is in the heap, where, and why?
//!
//! Each report walks the references from the GC roots, with tags of its own that are dropped when it
//! is done. No garbage is collected, and between reports the agent costs nothing.

#![forbid(unsafe_code)]

mod classes;
mod find;
mod graph;
mod histogram;
mod path;
mod report;

use std::sync::{Mutex, PoisonError};

use jvmti::hotspot;
use jvmti::output::Format;
use jvmti::prelude::*;

use report::Report;

/// Reports what is in the heap: on attach, on a data dump request, and at exit.
/// Without `find` or `address`, the report is a histogram of the reachable objects.
#[derive(Options, Clone)]
struct Query {
    /// List the instances of this class: where each lies, and a shortest path from a GC root.
    find: Option<String>,
    /// The most instances that `find` lists, those nearest to a root first.
    #[option(default = "100")]
    limit: usize,
    /// Say what lies at this address, given as 0x7f12ab340000.
    address: Option<usize>,
    /// Give the bounds of each place, and the region as well as the TLAB.
    verbose: bool,
    /// Where to write the report.
    file: Output,
    /// The form of the report.
    format: Format,
}

impl Query {
    fn answer(&self, vm: &Live) -> Result {
        let mut report = Report::default();
        // First, because a long walk gives the heap time to change.
        if let Some(address) = self.address {
            report.address = Some((address, hotspot::locate_address(vm, address)));
        }
        if let Some(class) = &self.find {
            report.found = Some(find::instances(vm, class, self.limit)?);
        } else if self.address.is_none() {
            report.histogram = Some(histogram::take(vm)?);
        }
        self.file.write_report(|out| match self.format {
            Format::Json => report.write_json(out, self.verbose),
            _ => report.write_text(out, self.verbose),
        })
    }
}

struct HeapMap {
    /// What to answer on a data dump request and at exit.
    standing: Mutex<Vec<Query>>,
}

impl HeapMap {
    fn answer_standing(&self, vm: &Live) -> Result {
        let queries = self.standing.lock().unwrap_or_else(PoisonError::into_inner).clone();
        // One that fails does not stop the others.
        let results: Vec<_> = queries.iter().map(|query| query.answer(vm)).collect();
        results.into_iter().collect()
    }
}

#[jvmti_agent]
impl Agent for HeapMap {
    fn new(load: &mut Load<'_>) -> Result<Self> {
        Ok(Self { standing: Mutex::new(vec![load.options()?]) })
    }

    fn start(&self, vm: &Live) -> Result {
        if vm.agent_info()?.is_attached() { self.answer_standing(vm) } else { Ok(()) }
    }

    /// A later attach is answered once. A second `-agentpath` stands beside the first.
    fn load_again(&self, load: &Load<'_>) -> Result {
        let query: Query = load.options()?;
        match load.live() {
            Some(vm) => query.answer(vm)?,
            None => self.standing.lock().unwrap_or_else(PoisonError::into_inner).push(query),
        }
        Ok(())
    }

    fn data_dump_request(&self, vm: &Live) -> Result {
        self.answer_standing(vm)
    }

    fn vm_death(&self, vm: &Live) -> Result {
        self.answer_standing(vm)
    }
}
