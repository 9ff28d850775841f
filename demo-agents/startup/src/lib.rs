//! Where does start-up time go? Times the load and the preparation of each class, and reads
//! HotSpot's own class counters.
//!
//! ```sh
//! java -agentpath:target/release/libstartup.so=format=trace,file=startup.json -jar app.jar
//! ```
#![forbid(unsafe_code)]

mod counters;
mod identity;
mod options;
mod recorder;
mod report;
mod run;
mod sizes;
mod timeline;

use std::sync::Arc;

use jvmti::control::{self, Controlled, Destination, Reason};
use jvmti::prelude::*;
use jvmti::sync::PauseMutex;

use options::{Format, Settings};
use run::Run;

/// The latest run. The first is made in `new`, since classes load before `begin`.
struct Startup(PauseMutex<Arc<Run>>);

impl Startup {
    fn run(&self) -> Arc<Run> {
        self.0.with(|run| run.clone())
    }
}

#[jvmti_agent]
impl Agent for Startup {
    fn new(load: &mut Load<'_>) -> Result<Self> {
        let (settings, _) = control::options::<Self>(load)?;
        let run = Run::new(load, settings, load.live().is_some())?;
        // Ask only for what is measured: some requests change how the JVM starts.
        for event in [Event::ClassLoad, Event::ClassPrepare, Event::ClassFileLoadHook] {
            load.set_delivery(event, Delivery::Omitted);
        }
        if run.groups.early {
            load.add_capabilities(Capabilities::GENERATE_EARLY_VMSTART)?.keep();
        }
        // JDK 8 would stop sharing class data if it were asked for tags before `start`.
        if load.jdk_version() > 8 {
            run.listen(load)?;
        }
        Ok(Self(PauseMutex::new(Arc::new(run))))
    }

    fn class_file_load_hook(&self, _: &Env, event: &mut ClassFile<'_>) -> Result {
        sizes::note(event);
        Ok(())
    }

    fn class_load(&self, env: &Env, class: &Class<'_>) -> Result {
        self.run().recorder.loaded(env, class)
    }

    fn class_prepare(&self, env: &Env, class: &Class<'_>) -> Result {
        let run = self.run();
        run.recorder.prepared(env, class)?;
        run.finish_at(env, class)
    }
}

impl Controlled for Startup {
    type Settings = Settings;
    type Format = Format;

    fn begin(&self, vm: &Live, settings: Settings) -> Result {
        if self.run().has_begun()? {
            let run = Arc::new(Run::new(vm, settings, true)?);
            self.0.with(|latest| std::mem::replace(latest, run));
        }
        self.run().begin(vm)
    }

    fn end(&self, vm: &Live) -> Result {
        self.run().end(vm)
    }

    fn report(&self, vm: &Live, to: &Destination<Format>, _: Reason) -> Result {
        self.run().report(vm, false)?.write(to)
    }

    fn reset(&self, vm: &Live) -> Result {
        self.run().report(vm, true).map(drop)
    }

    fn end_period(&self, vm: &Live, to: &Destination<Format>) -> Result {
        self.run().report(vm, true)?.write(to)
    }
}
