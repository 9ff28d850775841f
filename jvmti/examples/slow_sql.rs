//! Logs each slow SQL statement with its text, whichever JDBC driver runs it.
//!
//! ```sh
//! cargo build --example slow_sql --features probe
//! java -agentpath:target/debug/examples/libslow_sql.so=threshold=100ms,file=sql.txt …
//! ```
#![forbid(unsafe_code)]

use std::time::Duration;

use jvmti::prelude::*;

/// Logs slow SQL.
#[derive(Options)]
struct SlowSql {
    /// Leave out quicker statements.
    #[option(default = "100ms")]
    threshold: Duration,
    /// Where to write the application's values; - is its own standard output.
    #[option(required)]
    file: Output,
}

impl SlowSql {
    fn log(&self, vm: &Live, call: &Exit<'_>) -> Result {
        // A driver or a pool may pass the call on to another `execute`, so only the outermost counts.
        let caller = vm.frame(1)?.location().method().clone();
        let statement = vm.find_class("java.sql.Statement")?;
        if caller.name()?.starts_with("execute") && caller.class()?.is_subtype_of(&statement) {
            return Ok(());
        }
        // A prepared statement is given no text. Most drivers have it in their `toString`.
        let sql: String = match (call.argument(0), call.this()) {
            (Err(_), Some(statement)) => statement.call("toString", "()Ljava/lang/String;", &[])?,
            (text, _) => text?,
        };
        let fate =
            if matches!(call.outcome(), Outcome::Threw(_)) { "failed after" } else { "took" };
        let millis = call.elapsed()?.as_millis();
        self.file.write_line(format_args!("{fate} {millis} ms: {}", one_line(&sql)))
    }
}

#[jvmti_agent]
impl Agent for SlowSql {
    fn new(load: &mut Load<'_>) -> Result<Self> {
        load.options()
    }

    fn start(&'static self, vm: &Live) -> Result {
        let probe = vm.probe(Methods::named("execute*").in_subtypes_of("java.sql.Statement"));
        let probe = probe.with_arguments().slower_than(self.threshold);
        probe.on_exit(|vm, call| self.log(vm, call)).install()?.keep();
        Ok(())
    }
}
