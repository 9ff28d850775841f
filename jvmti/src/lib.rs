//! Write JVM agents (profilers, debuggers, monitors) on JVMTI, in safe Rust.
//!
//! An agent is a `cdylib` with one [`Agent`] under [`#[jvmti_agent]`](jvmti_agent). Writing a
//! handler is all it takes to get its event:
//!
//! ```standalone_crate
//! #![forbid(unsafe_code)]
//! use jvmti::prelude::*;
//!
//! struct Threads;
//!
//! #[jvmti_agent]
//! impl Agent for Threads {
//!     fn new(_: &mut Load<'_>) -> Result<Self> {
//!         Ok(Self)
//!     }
//!
//!     fn thread_start(&self, vm: &Live, thread: &Thread<'_>) -> Result {
//!         vm.warn(format_args!("{} started", thread.name()?));
//!         Ok(())
//!     }
//! }
//! ```
//!
//! Run it with `java -agentpath:target/release/libthreads.so …`.
//!
//! # Contexts
//!
//! Each handler is lent a context, whose type says what is legal there. `Live` and `Load` deref to
//! `Env`, and that derefs to `Pause`.
//!
//! | Context | Lent to | Adds |
//! |---|---|---|
//! | [`Live`] | most events, agent threads, native methods | threads, classes, calls into Java |
//! | [`Load`] | [`Agent::new`] | options, the choice of events |
//! | [`Env`] | events that can come where Java cannot run | capabilities, subscriptions, tags, properties |
//! | [`Pause`] | GC events, on a thread of the library's | clocks, sending on a [channel](sync::channel) |
//!
//! The rest of JVMTI is methods on the things that it is about: [`thread`]s and their frames,
//! [`java`] objects, classes, methods and fields, and the [`heap`]. If you know a function's C
//! name, search these docs for it.
//!
//! Whatever the agent switches on comes with a [`Guard`] that switches it off again.
//!
//! # Needs and failures
//!
//! The library works from JDK 8. An item's documentation uses these words for anything more:
//!
//! | Words | Meaning | Otherwise |
//! |---|---|---|
//! | Needs `CAPABILITY` | [Add](Env::add_capabilities) that capability first. | [`MissingCapability`](ErrorKind::MissingCapability) |
//! | Adds `CAPABILITY` | The call adds it, and the JVM must have it to give. | [`MissingCapability`](ErrorKind::MissingCapability) |
//! | Needs JDK 21 | That JDK or a later one. | [`Unsupported`](ErrorKind::Unsupported), except from `add_capabilities` |
//! | Only at launch | The agent is loaded as the JVM starts, and asks in `new` or by having the handler. | [`MissingCapability`](ErrorKind::MissingCapability) for a capability or its event |
//! | Only with a `Live` | The context, or the one that the handle came from, is [live](Env::live). | [`WrongPhase`](ErrorKind::WrongPhase) |
//!
//! "Fails with" names the [`ErrorKind`] of a failure that is particular to the item. Besides those,
//! a call that runs Java can fail with [`Exception`](ErrorKind::Exception), and any call into a JVM
//! that has shut down with [`WrongPhase`](ErrorKind::WrongPhase).
//!
//! # Features
//!
//! None is on by default.
//!
//! | Feature | Adds |
//! |---|---|
//! | `hotspot` | The module `hotspot`: HotSpot's performance counters and memory layout. Also a faster [`Live::with_stack`], and the [OS id](thread::Thread::os_id) of another thread. |
//! | `jni`, `jni_0_22` | The module `jni_0_22`: a bridge to version 0.22 of the `jni` crate. The two names mean the same. |
//! | `native` | The names of native functions in samples. It turns on `sampler`. |
//! | `pprof` | `Stacks::write_pprof`: [profiles](profile) in pprof's format. |
//! | `probe` | The module `probe` and `Live::probe`: callbacks in chosen methods and at lines, which can also change a call. |
//! | `sampler` | The module `sampler`: CPU and wall-clock samples without safepoint bias, on Linux, and labels. It turns on `hotspot`. |
//! | `serde` | `Serialize` for [`Coverage`](control::Coverage). |
//! | `testing` | The module `testing`: runs agents on real JVMs from `cargo test`. |

#![cfg_attr(docsrs, feature(doc_cfg))]

mod agent;
#[cfg(all(feature = "__attach", target_os = "linux"))]
mod attach;
mod capability;
mod classfile;
mod context;
mod entry;
mod error;
pub mod event;
mod ffi;
pub mod heap;
pub mod java;
#[cfg(feature = "jni_0_22")]
pub mod jni_0_22;
mod kit;
mod quirks;
mod runtime;
pub mod sync;
pub mod system;
#[cfg(feature = "testing")]
pub mod testing;
mod text;
pub mod thread;
mod tools;

pub use agent::Agent;
pub use capability::Capabilities;
pub use context::{AgentInfo, Delivery, Env, Live, Load, Pause, VmHandle};
pub use error::{Error, ErrorKind, Result};
pub use event::kind::Event;
pub use jvmti_macros::jvmti_agent;
/// The raw C declarations, for use with the `as_raw` methods.
pub use jvmti_sys as sys;
pub use kit::{control, options, output};
pub use options::Options;
pub use runtime::ledger::Guard;
#[cfg(feature = "hotspot")]
pub use tools::hotspot;
#[cfg(feature = "probe")]
pub use tools::probe;
pub use tools::profile;
#[cfg(feature = "sampler")]
pub use tools::sampler;

/// What nearly every agent needs: `use jvmti::prelude::*;`.
pub mod prelude {
    pub use crate::event::{
        Allocation, ClassFile, CompiledMethod, Exhaustion, ExtensionEvent, FieldUse, MethodExit,
        NativeBinding, Thrown,
    };
    pub use crate::java::{Array, Class, Field, Global, Location, Method, MethodId, Object, Value};
    pub use crate::output::{Output, one_line};
    #[cfg(feature = "probe")]
    pub use crate::probe::{Call, Exit, Hit, Lines, Methods, Outcome, Probe};
    pub use crate::thread::Thread;
    pub use crate::{
        Agent, Capabilities, Delivery, Env, Error, ErrorKind, Event, Guard, Live, Load, Options,
        Pause, Result, jvmti_agent,
    };
}

/// What the macros' output calls. Not part of the API.
#[doc(hidden)]
pub mod __private {
    pub use crate::agent::Registered;
    #[cfg(all(fuzzing, feature = "probe"))]
    pub use crate::classfile::weave::properties::check as check_weaver;
    pub use crate::entry::death::on_unload;
    pub use crate::entry::load::on_jni_load;
    pub use crate::runtime::Slot;
    pub use crate::tools::on_load;

    #[cfg(all(feature = "__attach", target_os = "linux"))]
    pub mod attach {
        pub use crate::attach::{Mapped, Node, Process, Target};
    }

    /// What the command `jvmti` and an agent agree on.
    pub mod caller {
        pub use crate::output::caller::{
            ANSWERS_MARK, CONTROL_MARK, FOLDER_PREFIX, PERIOD_IS_LOST, PREFIX, RUN_GOES_ON,
            RUN_IS_REPORTED,
        };
    }

    pub mod options {
        pub use crate::options::plumbing::{
            Derived, Endings, Field, Given, Key, Reader, choose, parse,
        };
        pub use crate::options::syntax::{item, peek};
        pub use crate::options::units::Seconds;
    }
}
