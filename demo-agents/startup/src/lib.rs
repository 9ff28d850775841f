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
mod sizes;
mod timeline;

use std::sync::OnceLock;

use jvmti::prelude::*;

use counters::Reading;
use options::{Groups, Settings};
use recorder::Recorder;
use report::Report;

struct Startup {
    settings: Settings,
    groups: Groups,
    recorder: Recorder,
    initial_counters: OnceLock<Reading>,
}

#[jvmti_agent]
impl Agent for Startup {
    fn new(load: &mut Load<'_>) -> Result<Self> {
        let settings: Settings = load.options()?;
        let groups = settings.groups(load)?;
        // Ask only for what is measured: some requests change how the JVM starts.
        for event in [Event::ClassLoad, Event::ClassPrepare, Event::ClassFileLoadHook] {
            load.set_delivery(event, Delivery::Omitted);
        }
        if groups.early {
            load.add_capabilities(Capabilities::GENERATE_EARLY_VMSTART)?.keep();
        }
        // JDK 8 would stop sharing class data if it were asked for tags before `start`.
        if load.jdk_version() > 8 {
            listen(load, groups)?;
        }
        let recorder = Recorder::new(settings.limit);
        Ok(Self { settings, groups, recorder, initial_counters: OnceLock::new() })
    }

    fn start(&self, vm: &Live) -> Result {
        self.recorder.mark_start()?;
        listen(vm, self.groups)?;
        if self.groups.counters {
            self.initial_counters.get_or_init(|| Reading::take(vm));
        }
        if self.groups.classes {
            self.recorder.catch_up(vm)?;
        }
        Ok(())
    }

    fn class_file_load_hook(&self, _: &Env, event: &mut ClassFile<'_>) -> Result {
        sizes::note(event);
        Ok(())
    }

    fn class_load(&self, env: &Env, class: &Class<'_>) -> Result {
        self.recorder.loaded(env, class)
    }

    fn class_prepare(&self, env: &Env, class: &Class<'_>) -> Result {
        self.recorder.prepared(env, class)
    }

    fn data_dump_request(&self, vm: &Live) -> Result {
        self.report(vm)
    }

    fn vm_death(&self, vm: &Live) -> Result {
        self.report(vm)
    }
}

/// Asks for the class events. Asking again does no harm.
fn listen(env: &Env, groups: Groups) -> Result {
    if groups.classes {
        env.add_capabilities(Capabilities::TAG_OBJECTS)?.keep();
        env.subscribe(Event::ClassLoad)?.keep();
        env.subscribe(Event::ClassPrepare)?.keep();
    }
    if groups.sizes {
        env.subscribe(Event::ClassFileLoadHook)?.keep();
    }
    Ok(())
}

impl Startup {
    fn report(&self, vm: &Live) -> Result {
        let counters = self.groups.counters.then(|| Reading::take(vm));
        if self.groups.classes {
            self.recorder.catch_up(vm)?;
        }
        let report = Report {
            attached: vm.agent_info()?.is_attached(),
            groups: self.groups,
            timeline: self.recorder.snapshot()?,
            initial_counters: self.initial_counters.get(),
            counters,
        };
        self.settings.file.write_report(|out| report.write(&self.settings, out))
    }
}
