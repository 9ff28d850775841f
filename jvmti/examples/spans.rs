//! Joins CPU samples to spans, also where a span hands its work to a thread pool. A span is a call
//! of a chosen method.
//!
//! ```sh
//! cargo build --example spans --features probe,sampler
//! java -agentpath:target/debug/examples/libspans.so=span=com.shop.Server::handle,file=spans.txt …
//! ```
#![forbid(unsafe_code)]

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use jvmti::prelude::*;
use jvmti::sampler::{self, Sampler};

/// Logs each span as it begins, and each sample of it under its number.
#[derive(Options)]
struct Spans {
    /// The methods whose calls are spans. A first argument that is a string names the span.
    #[option(required)]
    span: Methods,
    /// Where to write the application's values; - is its own standard output.
    #[option(required)]
    file: Output,
}

static NEXT: AtomicU64 = AtomicU64::new(1);
static SAMPLER: OnceLock<Sampler> = OnceLock::new();

#[jvmti_agent]
impl Agent for Spans {
    fn new(load: &mut Load<'_>) -> Result<Self> {
        load.add_capabilities(Capabilities::TAG_OBJECTS)?.keep();
        load.options()
    }

    fn start(&'static self, vm: &Live) -> Result {
        let labels = vm.labels()?.keep();
        let spans = vm.probe(self.span.clone()).with_arguments().on_enter(|_, call| {
            let name = call.argument(0).unwrap_or_else(|_| call.site().to_string());
            let span = NEXT.fetch_add(1, Relaxed);
            self.file.write_line(format_args!("span {span} is {}", one_line(&name)))?;
            Ok(labels.set(span))
        });
        spans.on_exit(|_, exit| Ok(_ = labels.set(exit.token()))).install()?.keep();

        // A label stays with its thread, so the task takes it along in its tag.
        let pool =
            |name| Methods::named(name).in_subtypes_of("java.util.concurrent.ThreadPoolExecutor");
        let handing = vm
            .probe(pool("execute"))
            .with_arguments()
            .on_enter(|vm, call| vm.heap().set_tag(&call.argument(0)?, sampler::label() as i64));
        handing.install()?.keep();
        let working = vm.probe(pool("beforeExecute")).also(pool("afterExecute")).with_arguments();
        let working = working.on_enter(|vm, call| {
            let is_before = call.site().name() == "beforeExecute";
            labels.set(if is_before { vm.heap().tag(&call.argument(1)?)? as u64 } else { 0 });
            Ok(())
        });
        working.install()?.keep();

        let sampler = vm.sample_cpu(Duration::from_millis(10), |_, sample| {
            let (span @ 1.., millis) = (sample.label(), sample.weight().as_millis()) else {
                return Ok(());
            };
            let place = format!("{} on {}", sample.frames()[0], sample.thread_name());
            self.file
                .write_line(format_args!("span {span} used {millis} ms in {}", one_line(&place)))
        })?;
        SAMPLER.set(sampler).map_err(|_| Error::other("started twice"))
    }

    fn vm_death(&self, vm: &Live) -> Result {
        SAMPLER.get().map_or(Ok(()), |sampler| sampler.flush(vm))
    }
}
