//! What is in the heap, where, and why?
//!
//! Each report walks the references from the GC roots, with tags of its own that are dropped when it
//! is done. Between reports the agent costs nothing.

#![forbid(unsafe_code)]

mod census;
mod classes;
mod find;
mod group;
mod histogram;
mod names;
mod path;
mod query;
mod report;
mod search;
mod threads;
mod unwalked;

use jvmti::control::{self, Controlled, Destination, Reason};
use jvmti::output::Format;
use jvmti::prelude::*;

use query::Query;

struct HeapMap;

#[jvmti_agent]
impl Agent for HeapMap {
    fn new(load: &mut Load<'_>) -> Result<Self> {
        control::options::<Self>(load)?.0.check().map(|()| Self)
    }
}

impl Controlled for HeapMap {
    type Settings = Query;
    type Format = Format;
    const RECORDS: bool = false;

    fn begin(&self, _: &Live, query: Query) -> Result {
        query.check()
    }

    fn report(&self, vm: &Live, to: &Destination<Format>, _: Reason) -> Result {
        let query = to.settings::<Self>()?;
        query.check().and_then(|()| query.answer(vm, to))
    }
}
