//! Prints each write to a field, with the old and the new value.
//!
//! ```sh
//! cargo build --example field_watch
//! java -agentpath:target/debug/examples/libfield_watch.so=class=com.example.Shop,field=stock,file=- …
//! ```
#![forbid(unsafe_code)]

use jvmti::output::one_line;
use jvmti::prelude::*;

/// Prints each write to a field.
#[derive(Options)]
struct FieldWatch {
    /// The class that has the field.
    class: String,
    /// The field's name.
    field: String,
    /// Where to write the application's values; - is its own standard output.
    #[option(required)]
    file: Output,
}

#[jvmti_agent]
impl Agent for FieldWatch {
    fn new(load: &mut Load<'_>) -> Result<Self> {
        load.options()
    }

    /// The JVM takes watches only once it has started, so catch up with the earliest classes.
    fn start(&self, vm: &Live) -> Result {
        vm.prepared_classes()?.iter().try_for_each(|class| self.class_prepare(vm, class))
    }

    fn class_prepare(&self, env: &Env, class: &Class<'_>) -> Result {
        if env.live().is_some() && class.name()? == self.class {
            class.field(&self.field)?.watch_modification()?.keep();
        }
        Ok(())
    }

    fn field_modification(&self, _: &Live, event: &FieldUse<'_>, new: &Value<'_>) -> Result {
        let old: Value<'_> = event.field().get(event.object())?;
        let line = format!("{}: {old} -> {new} at {}", event.field(), event.location());
        self.file.write_line(one_line(&line))
    }
}
