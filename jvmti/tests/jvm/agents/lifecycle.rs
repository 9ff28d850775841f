//! Prints each step of its own life, and fails where its options say.
#![forbid(unsafe_code)]

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::{Duration, UNIX_EPOCH};

use jvmti::options::OptionValue;
use jvmti::prelude::*;

/// Prints each step of its own life.
#[derive(Options)]
struct Settings {
    /// Where to fail.
    fail: Option<Step>,
    /// Fail with a panic.
    panic: bool,
    /// How long `start`, a data dump and `vm_death` take.
    nap: Option<Duration>,
    /// Print what the agent knows of its loading.
    info: bool,
    /// Print what an earlier load left behind.
    audit: bool,
    /// At exit, print a location and ask for a collection.
    linger: bool,
}

#[derive(OptionValue, Clone, Copy, PartialEq, Debug)]
enum Step {
    New,
    Start,
    Again,
}

impl Settings {
    fn pass(&self, step: Step) -> Result {
        if self.fail != Some(step) {
            return Ok(());
        }
        assert!(!self.panic, "told to fail in {step:?}");
        Err(Error::other(format_args!("told to fail in {step:?}")))
    }
}

struct Lifecycle {
    settings: Settings,
    saw_probe: AtomicBool,
}

const TAG: i64 = 7;

/// Switches on one of everything, for good.
fn meddle(vm: &Live) -> Result {
    vm.add_capabilities(Capabilities::TAG_OBJECTS)?.keep();
    let class = vm.find_class("Lifecycle")?;
    vm.heap().set_tag(&class, TAG)?;
    class.field("helper")?.get::<Thread>(None)?.suspend()?.keep();
    Ok(())
}

#[jvmti_agent(name = "life")]
impl Agent for Lifecycle {
    fn new(load: &mut Load<'_>) -> Result<Self> {
        let settings: Settings = load.options()?;
        println!("new {:?}", load.phase());
        if settings.audit || settings.fail.is_some() {
            println!("environment {:p} holds [{}]", load.as_raw(), load.capabilities()?);
        }
        if settings.fail.is_some() {
            load.add_capabilities(Capabilities::GET_BYTECODES)?.keep();
            load.subscribe(Event::ThreadStart)?.keep();
        }
        if settings.audit {
            load.set_delivery(Event::ThreadStart, Delivery::Omitted);
        }
        settings.pass(Step::New)?;
        Ok(Self { settings, saw_probe: AtomicBool::new(false) })
    }

    fn start(&self, vm: &Live) -> Result {
        println!("start {:?}", vm.phase());
        assert_eq!(vm.agent_info()?.initialization_duration(), None);
        std::thread::sleep(self.settings.nap.unwrap_or_default());
        if self.settings.audit {
            let _tags = vm.add_capabilities(Capabilities::TAG_OBJECTS)?;
            println!("tagged {}", vm.heap().tagged(vm, &[TAG])?.len());
        }
        if self.settings.fail == Some(Step::Start) {
            meddle(vm)?;
        }
        self.settings.pass(Step::Start)
    }

    fn load_again(&self, load: &Load<'_>) -> Result {
        let settings: Settings = load.options()?;
        println!("again {:?}", load.raw_options());
        settings.pass(Step::Again)
    }

    fn thread_start(&self, _: &Live, thread: &Thread<'_>) -> Result {
        if thread.name()? == "probe" {
            assert!(!self.saw_probe.swap(true, SeqCst), "one thread started twice");
            println!("saw the probe");
        }
        Ok(())
    }

    fn data_dump_request(&self, _: &Live) -> Result {
        println!("dump begins");
        std::thread::sleep(self.settings.nap.unwrap_or_default());
        println!("dump ends");
        Ok(())
    }

    fn vm_death(&self, vm: &Live) -> Result {
        println!("vm_death");
        std::thread::sleep(self.settings.nap.unwrap_or_default());
        if self.settings.linger {
            let main = vm.find_class("Lifecycle")?.method("main", "([Ljava/lang/String;)V")?;
            let place = main.location(0).to_string();
            println!("{place} holding [{}]", vm.capabilities()?);
            println!("collection {:?}", vm.collect_garbage().map_err(|error| error.kind()));
        }
        if self.settings.info {
            let info = vm.agent_info()?;
            let began = info.initialization_time().duration_since(UNIX_EPOCH);
            let report = serde_json::json!({
                "name": info.name(),
                "path": info.path(),
                "options": info.options(),
                "attached": info.is_attached(),
                "began_ms": began.map_err(Error::other)?.as_millis(),
                "took_ms": info.initialization_duration().map(|took| took.as_millis()),
            });
            std::fs::write("info.json", report.to_string())?;
        }
        Ok(())
    }

    fn unload(&self) -> Result {
        println!("unload");
        Ok(())
    }
}
