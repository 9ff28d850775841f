//! Switching capabilities and events on and off.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use jvmti::prelude::*;

use crate::{Hooks, word};

const EVENT: Event = Event::GarbageCollectionFinish;

static HEARD: AtomicBool = AtomicBool::new(false);

fn listening(call: crate::Call) -> Hooks {
    let hear = |_: &Pause| {
        HEARD.store(true, SeqCst);
        Ok(())
    };
    Hooks { collection: Some(hear), ..Hooks::of_call(call) }
}

/// Prints whether the agent holds the event's capability, and whether it hears of a collection.
fn probe(vm: &Live, label: &str) -> Result {
    HEARD.store(false, SeqCst);
    vm.collect_garbage()?;
    let holds = vm.capabilities()?.contains(Capabilities::GENERATE_GARBAGE_COLLECTION_EVENTS);
    println!("{label}: holds {holds}, hears {}", HEARD.load(SeqCst));
    Ok(())
}

fn chosen_delivery(load: &Load<'_>) -> Delivery {
    match word(load) {
        "optional" => Delivery::Optional,
        "deferred" => Delivery::Deferred,
        "omitted" => Delivery::Omitted,
        _ => Delivery::Required,
    }
}

pub(crate) fn delivery(load: &mut Load<'_>) -> Result<Hooks> {
    load.set_delivery(EVENT, chosen_delivery(load));
    Ok(listening(|vm, _, _| {
        probe(vm, "loaded")?;
        let guard = vm.subscribe(EVENT)?;
        probe(vm, "subscribed")?;
        drop(guard);
        probe(vm, "dropped")
    }))
}

pub(crate) fn overlapping(load: &mut Load<'_>) -> Result<Hooks> {
    load.set_delivery(EVENT, Delivery::Omitted);
    drop(load.subscribe(EVENT)?);
    Ok(listening(|vm, _, _| {
        println!("at first: [{}]", vm.capabilities()?);
        show!("no handler", vm.subscribe(Event::DataDumpRequest));
        let (first, second) = (vm.subscribe(EVENT)?, vm.subscribe(EVENT)?);
        let capability = vm.add_capabilities(Capabilities::GENERATE_GARBAGE_COLLECTION_EVENTS)?;
        drop(first);
        probe(vm, "one of two")?;
        drop(second);
        probe(vm, "capability alone")?;
        drop(capability);

        let handle = vm.vm_handle();
        let churn = |vm: &Live| (0..100).try_for_each(|_| vm.subscribe(EVENT).map(drop));
        let racers = [(); 3].map(|()| std::thread::spawn(move || handle.attach(churn)));
        racers.into_iter().try_for_each(|racer| racer.join().unwrap())?;
        probe(vm, "none")?;

        let other = vm.subscribe(EVENT)?;
        vm.subscribe(EVENT)?.keep();
        drop(other);
        probe(vm, "kept")
    }))
}

/// Has handlers that an attached agent cannot get events for.
pub(crate) fn late(load: &mut Load<'_>) -> Result<Hooks> {
    for event in [Event::MethodEntry, Event::Breakpoint] {
        load.set_delivery(event, chosen_delivery(load));
    }
    Ok(Hooks {
        start: Some(|vm| {
            let wanted = Capabilities::TAG_OBJECTS | Capabilities::ACCESS_LOCAL_VARIABLES;
            show!("all or none", vm.add_capabilities(wanted));
            println!("holds [{}]", vm.capabilities()?);
            Ok(())
        }),
        vm_start: Some(|_| Err(Error::other("the JVM started long ago"))),
        method_entry: Some(|_, _| Ok(())),
        breakpoint: Some(|_, _| Ok(())),
        ..Hooks::default()
    })
}

/// Has handlers for the events that older JDKs lack.
pub(crate) fn newer_events(load: &mut Load<'_>) -> Result<Hooks> {
    load.set_delivery(Event::SampledObjectAlloc, chosen_delivery(load));
    Ok(Hooks {
        start: Some(|vm| vm.subscribe(Event::VirtualThreadEnd).map(drop)),
        virtual_start: Some(|| {
            println!("a virtual thread");
            Ok(())
        }),
        sampled: Some(|_, _| Ok(())),
        ..Hooks::default()
    })
}

pub(crate) fn sole_owner(load: &mut Load<'_>) -> Result<Hooks> {
    load.add_capabilities(Capabilities::SUSPEND)?.keep();
    Ok(Hooks::default())
}
