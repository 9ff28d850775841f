//! Reports each thread that had to wait for a `synchronized` block, and for how long.
//!
//! ```sh
//! cargo build --example contention
//! java -agentpath:target/debug/examples/libcontention.so=threshold=10ms …
//! ```
#![forbid(unsafe_code)]

use std::sync::Mutex;
use std::time::{Duration, Instant};

use jvmti::output::one_line;
use jvmti::prelude::*;

/// Reports waits for monitors.
#[derive(Options)]
struct Contention {
    /// Leave out shorter waits.
    #[option(default = "1ms")]
    threshold: Duration,
    /// Where to write.
    file: Output,
}

/// Stored with the Java thread, since a virtual thread may go on on another carrier.
#[derive(Default)]
struct BlockedSince(Mutex<Option<Instant>>);

#[jvmti_agent]
impl Agent for Contention {
    fn new(load: &mut Load<'_>) -> Result<Self> {
        load.options()
    }

    fn monitor_contended_enter(&self, vm: &Live, _: &Object<'_>) -> Result {
        let blocked = vm.thread_storage::<BlockedSince>()?;
        *blocked.0.lock()? = Some(Instant::now());
        Ok(())
    }

    fn monitor_contended_entered(&self, vm: &Live, monitor: &Object<'_>) -> Result {
        let waited = vm.thread_storage::<BlockedSince>()?.0.lock()?.take().map(|at| at.elapsed());
        let Some(waited) = waited.filter(|&waited| waited >= self.threshold) else { return Ok(()) };
        let (thread, millis) = (vm.current_thread()?.name()?, waited.as_millis());
        let mut line = format!("{thread} waited {millis} ms for {monitor:?}");
        // A thread that is starting or ending has no frame.
        if let Ok(frame) = vm.frame(0) {
            line += &format!(" in {}", frame.location().method());
        }
        self.file.write_line(one_line(&line))
    }
}
