//! Gives `Probe.java` the `hotspot` module as native methods.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use jvmti::event::CompiledMethod;
use jvmti::hotspot::{self, Counter, Counters, Place};
use jvmti::java::Array;
use jvmti::prelude::*;

struct Probe {
    /// Where the JVM said that it compiled `Probe.hot`.
    compiled: AtomicUsize,
}

/// An exported symbol, for the program to look up by its address.
// SAFETY: no other symbol has this name.
#[unsafe(no_mangle)]
pub extern "C" fn probe_function(value: usize) -> usize {
    value.rotate_left(7) ^ 0x5eed
}

#[jvmti_agent]
impl Agent for Probe {
    fn new(_: &mut Load<'_>) -> Result<Self> {
        Ok(Self { compiled: AtomicUsize::new(0) })
    }

    fn start(&self, vm: &Live) -> Result {
        let class = vm.find_class("Probe")?;
        class.bind_native("counters", Self::counters)?;
        class.bind_native("nanos", Self::nanos)?;
        class.bind_native("locate", Self::locate)?;
        class.bind_native("locateAddress", Self::locate_address)?;
        class.bind_native("describe", Self::describe)?;
        class.bind_native("stackAddress", Self::stack_address)?;
        class.bind_native("functionAddress", Self::function_address)?;
        class.bind_native("compiledAddress", Self::compiled_address)
    }

    fn compiled_method_load(&self, _: &Env, event: &CompiledMethod<'_>) -> Result {
        if event.method().name()? == "hot" {
            self.compiled.store(event.code().start, Relaxed);
        }
        Ok(())
    }
}

impl Probe {
    fn counters(&self, vm: &Live) -> Result<String> {
        Ok(Counters::read(vm)?.iter().map(|counter| format!("{counter}\n")).collect())
    }

    fn nanos(&self, vm: &Live, name: String) -> Result<i64> {
        let time = Counters::read(vm)?.get(&name).and_then(Counter::as_duration);
        Ok(time.map_or(-1, |time| time.as_nanos() as i64))
    }

    fn locate(&self, vm: &Live, array: Array<'_>) -> Result<String> {
        let objects: Vec<Object<'_>> =
            (0..array.len()).map(|index| array.get(index)).collect::<Result<_>>()?;
        let lines: Vec<_> = hotspot::locate_objects(vm, &objects)?.iter().map(line).collect();
        Ok(lines.join("\n"))
    }

    fn locate_address(&self, vm: &Live, address: i64) -> Result<String> {
        Ok(line(&hotspot::locate_address(vm, address as usize)?))
    }

    fn describe(&self, vm: &Live, address: i64, verbose: bool) -> Result<String> {
        let place = hotspot::locate_address(vm, address as usize)?;
        Ok(if verbose { format!("{place:#}") } else { format!("{place}") })
    }

    fn stack_address(&self, _: &Live) -> Result<i64> {
        let local = 0_u8;
        Ok(std::hint::black_box(&raw const local) as i64)
    }

    fn function_address(&self, _: &Live) -> Result<i64> {
        Ok(probe_function as *const () as i64)
    }

    fn compiled_address(&self, _: &Live) -> Result<i64> {
        Ok(self.compiled.load(Relaxed) as i64)
    }
}

fn line(place: &Place) -> String {
    let region =
        place.region().map_or([0; 3], |region| [region.bottom(), region.top(), region.end()]);
    format!(
        "{}|{:?}|{}|{}|{}|{}|{}|{}|{}",
        place.address(),
        place.area(),
        place.space().map(|space| space.to_string()).unwrap_or_default(),
        place.thread_name().unwrap_or_default(),
        place.symbol().unwrap_or_default(),
        place.tlab().is_some(),
        region[0],
        region[1],
        region[2],
    )
}
