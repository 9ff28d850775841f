//! Callbacks on entry to and exit from chosen methods, at compiled speed.
//!
//! JVMTI's MethodEntry event switches the compiler off, and cannot be had after an attach. A probe
//! rewrites the bytecode of the methods that it selects instead, now and as classes are loaded, and
//! puts it back when it is dropped. It needs no capability.
//!
//! ```standalone_crate
//! use jvmti::prelude::*;
//! use std::time::Duration;
//!
//! struct SlowFiles;
//!
//! #[jvmti_agent]
//! impl Agent for SlowFiles {
//!     fn new(_: &mut Load<'_>) -> Result<Self> {
//!         Ok(Self)
//!     }
//!
//!     fn start(&'static self, vm: &Live) -> Result {
//!         vm.probe("java.io.FileInputStream::open".parse()?)
//!             .with_arguments()
//!             .slower_than(Duration::from_millis(10))
//!             .on_exit(|vm, call| {
//!                 let path: String = call.argument(0)?;
//!                 vm.warn(format_args!("opening {path:?} took {:?}", call.elapsed()?));
//!                 Ok(())
//!             })
//!             .install()?
//!             .keep();
//!         Ok(())
//!     }
//! }
//! ```
//!
//! A probe only observes unless it is installed [`acting`](Builder::acting), and a callback's error or
//! panic is reported and leaves the call as it was. [`Live::probe_line`](crate::Live::probe_line) calls
//! back at a line, with its variables. The manual's page on probes has the costs and the limits.

mod acting;
mod backlog;
mod bridge;
mod builder;
mod call;
mod clock;
mod counts;
mod engine;
mod first_loads;
mod fixes;
mod freeing;
mod gate;
mod guards;
mod handle;
mod hit;
mod hook;
mod interest;
mod lines;
mod locks;
mod metaspace;
mod methods;
mod nanos;
mod natives;
mod parameters;
mod readers;
#[cfg(feature = "sampler")]
mod recompile;
mod refusals;
mod rewrite;
mod roster;
mod selection;
mod shared;
mod site;
mod states;
mod supertypes;
mod table;
mod throwing;
mod unloading;

pub use crate::classfile::weave::{Annotation, Element};
pub use builder::{Builder, Token};
pub use call::{Call, Exit, Outcome};
pub(crate) use engine::Engine;
pub use handle::Probe;
pub use hit::{Hit, LineBuilder};
pub use lines::Lines;
pub use locks::LockWait;
pub use methods::Methods;
#[cfg(feature = "sampler")]
pub use recompile::Recompiler;
pub use site::{Site, Skipped};
