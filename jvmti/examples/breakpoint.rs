//! Prints the local variables whenever a thread reaches a source line. Compile the Java with `-g`.
//!
//! ```sh
//! cargo build --example breakpoint
//! java -agentpath:target/debug/examples/libbreakpoint.so=class=com.example.Shop,line=42,file=hits.txt …
//! ```
#![forbid(unsafe_code)]

use jvmti::output::one_line;
use jvmti::prelude::*;

/// Prints the local variables at a source line.
#[derive(Options)]
struct Breakpoint {
    /// The class that has the line, such as `com.example.Shop$Cart`.
    class: String,
    /// The line's number.
    line: u32,
    /// Where to write the application's values; - is its own standard output.
    #[option(required)]
    file: Output,
}

#[jvmti_agent]
impl Agent for Breakpoint {
    fn new(load: &mut Load<'_>) -> Result<Self> {
        let source = Capabilities::GET_LINE_NUMBERS | Capabilities::GET_SOURCE_FILE_NAME;
        load.add_capabilities(source | Capabilities::ACCESS_LOCAL_VARIABLES)?.keep();
        load.options()
    }

    /// The JVM takes breakpoints only once it has started, so catch up with the earliest classes.
    fn start(&self, vm: &Live) -> Result {
        vm.prepared_classes()?.iter().try_for_each(|class| self.class_prepare(vm, class))
    }

    fn class_prepare(&self, env: &Env, class: &Class<'_>) -> Result {
        if env.live().is_none() || class.name()? != self.class {
            return Ok(());
        }
        let locations = class.locations_of_line(self.line)?;
        if locations.is_empty() {
            env.warn(format_args!("{} has no code at line {}", self.class, self.line));
        }
        locations.iter().try_for_each(|location| location.set_breakpoint().map(Guard::keep))
    }

    fn breakpoint(&self, vm: &Live, location: &Location<'_>) -> Result {
        let mut line = location.to_string();
        for (name, value) in vm.frame(0)?.locals()? {
            line += &format!(" {name}={value}");
        }
        self.file.write_line(one_line(&line))
    }
}
