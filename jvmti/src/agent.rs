//! The trait that an author implements.

use std::ops::Range;
use std::time::Duration;

use crate::event::table::with_event_table;
use crate::event::*;
use crate::java::{Class, Location, Method, MethodId, Object, Value};
use crate::runtime::Slot;
use crate::thread::Thread;
use crate::{Env, Live, Load, Pause, Result};

/// Implemented by `#[jvmti_agent]`.
#[diagnostic::on_unimplemented(
    message = "`impl Agent for {Self}` lacks the `#[jvmti_agent]` attribute",
    label = "put `#[jvmti_agent]` above this impl",
    note = "the attribute exports the entry points that the JVM looks for",
    note = "if it is there and `jvmti` is not found, Cargo.toml renames the library: write \
            `#[jvmti_agent(crate = its_name)]`, and `#[option(crate = its_name)]` under each derive"
)]
pub trait Registered: Sized + 'static {
    /// The names of the methods in the impl.
    const HANDLERS: &'static [&'static str];

    /// The agent's one static.
    fn slot() -> &'static Slot<Self>;
}

macro_rules! define_agent {
    ($(
        $(#[$doc:meta])* $variant:ident, $slot:ident, $raw:ident, $needs:tt, $since:literal;
        fn $handler:ident($($parameter:ident: $type:ty),+);
    )+) => {
        /// A JVM agent. Implement it under [`#[jvmti_agent]`](crate::jvmti_agent).
        ///
        /// Writing a handler adds its capability and enables its event; see
        /// [`Load::set_delivery`] for other choices. Handlers run on many threads at once. An error
        /// or a panic in one is reported on standard error, at a limited rate, and the application
        /// goes on.
        ///
        /// The agent is never dropped, so `self` is `&'static` in these methods, even if written
        /// as plain `&self`: one can call another, or hand `self` to a thread. A method of your own
        /// that does either must say `&'static self`.
        ///
        /// While the agent itself calls Java, it does not hear what that thread does, so a handler
        /// cannot recurse; [`Live::with_events`] changes that. The lives of the JVM and its threads
        /// are still reported. [`class_load`](Agent::class_load) and
        /// [`class_prepare`](Agent::class_prepare) are held back: they come when the handler that
        /// made the call has returned, or for a call on one of your own threads, soon, on a thread
        /// of the library's. The class's code may have run by then.
        ///
        /// ```no_run,standalone_crate
        /// # use jvmti::prelude::*;
        /// # use std::time::Instant;
        /// struct Uptime(Instant);
        ///
        /// #[jvmti_agent]
        /// impl Agent for Uptime {
        ///     fn new(_: &mut Load<'_>) -> Result<Self> {
        ///         Ok(Self(Instant::now()))
        ///     }
        ///
        ///     fn vm_death(&self, vm: &Live) -> Result {
        ///         vm.warn(format_args!("the JVM ran for {:?}", self.0.elapsed()));
        ///         Ok(())
        ///     }
        /// }
        /// ```
        #[allow(unused_variables)]
        pub trait Agent: Registered + Send + Sync {
            /// Builds the agent, at launch or on attach. An error stops a JVM that is being
            /// launched, and fails an attach while the application goes on.
            #[doc(alias = "Agent_OnLoad", alias = "Agent_OnAttach", alias = "SetEventCallbacks")]
            fn new(load: &mut Load<'_>) -> Result<Self>;

            /// Runs once when the JVM is usable: before `main` at launch, or at once on attach.
            /// Other handlers may run before it, though none that takes a [`Live`] until the JVM is
            /// usable.
            ///
            /// After an error the agent's events, capabilities, breakpoints, watches, suspensions
            /// and tags are undone, an attach fails, and the application goes on. Threads that the
            /// agent started keep running.
            #[doc(alias = "VMInit")]
            fn start(&'static self, vm: &Live) -> Result {
                Ok(())
            }

            /// Runs instead of `new` when the agent is loaded a second time, with that load's
            /// options. An error fails that load. By default it says that the agent is running.
            fn load_again(&'static self, load: &Load<'_>) -> Result {
                load.env().warn("already loaded; the first instance keeps running, with its own options");
                Ok(())
            }

            /// Runs once as the process ends, when the JVM can no longer be used. Other handlers may
            /// still be running. Most agents want [`vm_death`](Agent::vm_death).
            #[doc(alias = "Agent_OnUnload")]
            fn unload(&'static self) -> Result {
                Ok(())
            }

            $(
                $(#[$doc])*
                fn $handler(&'static self, $($parameter: $type),+) -> Result {
                    Ok(())
                }
            )+

            /// An event of this make of JVM, asked for with [`Env::subscribe_extension`].
            fn extension_event(&'static self, pause: &Pause, event: &ExtensionEvent<'_>) -> Result {
                Ok(())
            }
        }
    };
}
with_event_table!(define_agent);
