//! Logs each exception as it is thrown, even one that the application swallows.
//!
//! ```sh
//! cargo build --example exceptions
//! java -agentpath:target/debug/examples/libexceptions.so=prefix=java.io.,file=- …
//! ```
#![forbid(unsafe_code)]

use jvmti::output::one_line;
use jvmti::prelude::*;

/// Logs exceptions, with where they are thrown and caught.
#[derive(Options)]
struct Exceptions {
    /// Log only the exceptions whose class name begins with this.
    prefix: Option<String>,
    /// Where to write the application's values; - is its own standard output.
    #[option(required)]
    file: Output,
}

#[jvmti_agent]
impl Agent for Exceptions {
    fn new(load: &mut Load<'_>) -> Result<Self> {
        let source = Capabilities::GET_LINE_NUMBERS | Capabilities::GET_SOURCE_FILE_NAME;
        load.add_capabilities(source)?.keep();
        load.options()
    }

    fn exception(&self, _: &Live, event: &Thrown<'_>) -> Result {
        let class = event.exception().class()?.name()?;
        if self.prefix.as_ref().is_some_and(|prefix| !class.starts_with(prefix)) {
            return Ok(());
        }
        // Reading the field runs no Java, so it works when the stack or the heap is full.
        let message: Value<'_> = event.exception().get_field("detailMessage")?;
        let fate = match event.catch_location() {
            Some(catch) => format!("caught at {catch}"),
            None => "not caught".to_owned(),
        };
        let line = format!("{class}({message}) thrown at {}, {fate}", event.location());
        self.file.write_line(one_line(&line))
    }
}
