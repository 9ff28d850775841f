//! Ends a JVM that has run out of heap, Metaspace or threads, so that its supervisor can restart
//! it, even if the application would catch the `OutOfMemoryError` and limp on.
//!
//! ```sh
//! cargo build --example exhaustion
//! java -agentpath:target/debug/examples/libexhaustion.so=status=3 …
//! ```
#![forbid(unsafe_code)]

use std::sync::OnceLock;

use jvmti::prelude::*;

/// Reports and exits when the JVM runs out of a resource.
#[derive(Options)]
struct Settings {
    /// The exit status.
    #[option(default = "3")]
    status: u8,
}

struct ExitWhenExhausted {
    status: i32,
    runtime: OnceLock<Global>,
}

#[jvmti_agent]
impl Agent for ExitWhenExhausted {
    fn new(load: &mut Load<'_>) -> Result<Self> {
        Ok(Self { status: load.options::<Settings>()?.status.into(), runtime: OnceLock::new() })
    }

    /// Loads all that halting needs, while there is room for it.
    fn start(&self, vm: &Live) -> Result {
        vm.find_class("java.lang.Shutdown")?;
        let class = vm.find_class("java.lang.Runtime")?;
        let runtime: Object<'_> = class.call_static("getRuntime", "()Ljava/lang/Runtime;", &[])?;
        let runtime = Global::new(&runtime)?;
        self.runtime.get_or_init(|| runtime);
        Ok(())
    }

    fn resource_exhausted(&self, env: &Env, event: &Exhaustion<'_>) -> Result {
        // A compiler thread cannot run Java, and gets over a failure by not compiling.
        let (Some(vm), Some(runtime)) = (env.live(), self.runtime.get()) else { return Ok(()) };
        vm.warn(format_args!("{}; exiting with status {}", event.description(), self.status));
        // Unlike `std::process::exit`, this stops the JVM's threads, and lets other agents report.
        runtime.get(vm)?.call("halt", "(I)V", &[&self.status])
    }
}
