//! Parts for profilers: a cache of names, stack capture, a table of weighted stacks, a [`Counter`]
//! and a [`Histogram`].
//!
//! A name or a stack that has been seen before costs no lock and no allocation. Nothing here keeps a class loaded,
//! and names stay readable after their class has gone.
//!
//! ```standalone_crate
//! use jvmti::prelude::*;
//! use jvmti::profile::{Entry, Stacks};
//!
//! struct Throws(Stacks);
//!
//! #[jvmti_agent]
//! impl Agent for Throws {
//!     fn new(_: &mut Load<'_>) -> Result<Self> {
//!         Ok(Self(Stacks::new()))
//!     }
//!
//!     fn exception(&self, vm: &Live, event: &Thrown<'_>) -> Result {
//!         let class = event.exception().class()?;
//!         vm.with_stack(256, |stack| self.0.add(Entry::from(stack).with_class(&class), 1))
//!     }
//!
//!     fn vm_death(&self, _: &Live) -> Result {
//!         Output::default().write_report(|out| self.0.write_collapsed(out))
//!     }
//! }
//! ```
//!
//! To change a stack's weight later, as a leak finder does when an object dies, keep its [`Tally`]. To
//! keep the frames themselves, store them as plain data, and have [`Names`] remember how they read:
//!
//! ```
//! use jvmti::prelude::*;
//! use jvmti::profile::{Names, Stack};
//!
//! type Kept = Vec<(MethodId, Option<u32>)>;
//!
//! fn keep(names: &Names, stack: &Stack<'_>) -> Result<Kept> {
//!     let record = |at: Location| names.location(&at).map(|_| (at.method().id(), at.index()));
//!     stack.frames().map(record).collect()
//! }
//!
//! fn lines(names: &Names, kept: &Kept) -> Vec<String> {
//!     kept.iter().filter_map(|&(id, index)| Some(names.get(id)?.at(index).to_string())).collect()
//! }
//! ```

mod capture;
mod counter;
mod entry;
mod frame;
mod histogram;
pub(crate) mod label;
mod labelled;
mod named;
mod names;
#[cfg(feature = "pprof")]
mod pprof;
mod redefinition;
mod report;
mod stacks;
mod striped;
pub(crate) mod table;
mod tally;

pub use capture::Stack;
pub use counter::Counter;
pub use entry::Entry;
pub use frame::{FrameKind, NamedFrame};
pub use histogram::{Histogram, HistogramRecorder};
pub use names::{MethodName, Names, SourceLocation};
#[cfg(feature = "pprof")]
pub use pprof::Pprof;
pub use report::WeightedStack;
pub use stacks::Stacks;
pub use tally::{Tally, TallyKey};
