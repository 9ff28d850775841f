//! Stops at a source line, and steps from line to line until the method returns, printing each.
//! The thread stands still during a handler, so a debugger would wait for a command where this prints.
//!
//! ```sh
//! cargo build --example step
//! java -agentpath:target/debug/examples/libstep.so=class=com.example.Shop,line=42 …
//! ```
#![forbid(unsafe_code)]

use std::sync::Mutex;

use jvmti::prelude::*;

/// Steps through a method.
#[derive(Options)]
struct Step {
    /// One of the application's classes, such as `com.example.Shop$Cart`.
    class: String,
    /// The line at which to begin.
    line: u32,
    /// Where to write.
    file: Output,
}

/// Where a thread last stopped. It gets single steps for as long as it has this.
struct Stop {
    frames: usize,
    line: Option<u32>,
    _steps: Guard,
}

#[jvmti_agent]
impl Agent for Step {
    fn new(load: &mut Load<'_>) -> Result<Self> {
        let source = Capabilities::GET_LINE_NUMBERS | Capabilities::GET_SOURCE_FILE_NAME;
        load.add_capabilities(source)?.keep();
        load.set_delivery(Event::SingleStep, Delivery::Deferred);
        load.options()
    }

    fn class_prepare(&self, _: &Env, class: &Class<'_>) -> Result {
        if class.name()? != self.class {
            return Ok(());
        }
        let locations = class.locations_of_line(self.line)?;
        locations.iter().try_for_each(|at| at.set_breakpoint().map(Guard::keep))
    }

    fn breakpoint(&self, vm: &Live, at: &Location<'_>) -> Result {
        let thread = vm.current_thread()?;
        let last = vm.thread_storage::<Mutex<Option<Stop>>>()?;
        // A thread that steps onto a breakpoint gets both events, and the step comes first.
        if last.lock()?.is_some() {
            return Ok(());
        }
        let _steps = thread.subscribe(Event::SingleStep)?;
        *last.lock()? = Some(Stop { frames: thread.frame_count()?, line: at.line()?, _steps });
        self.file.write_line(at)
    }

    /// A step is one bytecode, in this method or in one that it calls.
    fn single_step(&self, vm: &Live, at: &Location<'_>) -> Result {
        let thread = vm.current_thread()?;
        let (last, frames) = (vm.thread_storage::<Mutex<Option<Stop>>>()?, thread.frame_count()?);
        match &mut *last.lock()? {
            Some(stop) if frames == stop.frames && at.line()? != stop.line => {
                stop.line = at.line()?;
                self.file.write_line(at)?;
            }
            last => drop(last.take_if(|stop| frames < stop.frames)),
        }
        Ok(())
    }
}
