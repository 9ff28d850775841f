//! Writes the map with which Linux `perf` names compiled Java code. It can also be attached.
//!
//! ```sh
//! cargo build --example perf_map
//! perf record -g java -XX:+PreserveFramePointer -agentpath:target/debug/examples/libperf_map.so …
//! perf report
//! ```
#![forbid(unsafe_code)]

use std::ops::Range;

use jvmti::output::one_line;
use jvmti::prelude::*;

/// Writes a `perf` map of the JVM's generated code.
#[derive(Options)]
struct PerfMap {
    /// Where to write. `perf` looks in the default place.
    #[option(default = "/tmp/perf-%p.map")]
    file: Output,
}

impl PerfMap {
    fn add(&self, code: Range<usize>, name: &str) -> Result {
        self.file.write_line(format_args!("{:x} {:x} {}", code.start, code.len(), one_line(name)))
    }
}

#[jvmti_agent]
impl Agent for PerfMap {
    fn new(load: &mut Load<'_>) -> Result<Self> {
        load.options()
    }

    /// Asks for the code that is older than the agent. A repeated line does `perf` no harm.
    fn start(&self, vm: &Live) -> Result {
        vm.replay(Event::DynamicCodeGenerated)?;
        vm.replay(Event::CompiledMethodLoad)
    }

    fn compiled_method_load(&self, _: &Env, event: &CompiledMethod<'_>) -> Result {
        self.add(event.code(), &event.method().to_string())
    }

    fn dynamic_code_generated(&self, _: &Env, name: &str, code: Range<usize>) -> Result {
        self.add(code, name)
    }
}
