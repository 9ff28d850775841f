//! Method probes. Their callbacks are also a place, which `arm` sets up.

use std::time::Duration;

use jvmti::prelude::*;
use jvmti::probe::{Call, Exit, Methods};

use crate::scene::Scene;

actions!(probe_methods, cycle_probes, hear_lock_waits);

/// An error is an answer too, and a callback would have it reported.
fn look(call: &Call<'_>) -> u64 {
    let site = call.site();
    let _ = (site.class(), site.name(), site.descriptor(), site.index());
    drop((call.this(), call.argument::<String>(0)));
    call.arguments().into_iter().flatten().for_each(|it| drop(it.to_string()));
    call.depth() as u64
}

fn look_at_exit(_: &Live, call: &Exit<'_>) -> Result {
    drop((look(call), call.token(), call.elapsed(), format!("{:?}", call.outcome())));
    Ok(())
}

fn probe_methods(scene: &Scene<'_>) -> Result {
    let vm = scene.vm()?;
    let any = Methods::named(&scene.method()?.name()?).in_classes(&scene.class()?.name()?);
    let some = scene.pick([
        Methods::named("*").in_classes("Torture*"),
        Methods::named("apply*").in_subtypes_of("java.util.function.IntUnaryOperator"),
        Methods::named("run").in_subtypes_of("java.lang.Thread"),
        Methods::named("*Class").in_subtypes_of("java.lang.ClassLoader"),
    ])?;
    let mut probe = vm.probe(any).also(some).on_exit(look_at_exit);
    for _ in 0..3 {
        probe = match scene.below(6) {
            0 => probe.on_enter(|_, call| Ok(look(call))),
            1 => probe.with_arguments(),
            2 => probe.timed(),
            3 => probe.slower_than(Duration::from_micros(50)),
            4 => probe.on_unload(|gone, rest| assert_ne!(gone.index(), rest.index())),
            _ => probe.counted(),
        };
    }
    let probe = probe.install()?;
    probe.set_paused(scene.below(4) == 0);
    drop((probe.sites(), probe.counts(), probe.unmatched(), probe.late_classes()));
    probe.take_counts();
    probe.skipped().iter().for_each(|it| assert!(!it.reason().contains("malformed"), "{it}"));
    if scene.below(4) != 0 {
        scene.props().leave(probe);
    }
    Ok(())
}

/// Stops and starts while the methods run, so that callbacks are freed and their numbers used again.
fn cycle_probes(scene: &Scene<'_>) -> Result {
    let classes = scene.pick(["Torture$Subject", "Torture$Plugin"])?;
    for round in 0..3 {
        let (probe, own) =
            (scene.vm()?.probe(Methods::named("*").in_classes(classes)), Box::new(round));
        let probe = probe.counted().on_enter(move |_, _| Ok(round)).on_exit(move |_, call| {
            assert!(call.token() == *own && call.site().class() == classes);
            Ok(())
        });
        drop(probe.install()?);
    }
    Ok(())
}

fn hear_lock_waits(scene: &Scene<'_>) -> Result {
    let probe = scene.vm()?.on_lock_wait(|_, wait| {
        let is_a_lock = |name: String| name.starts_with("java.util.concurrent.");
        assert!(!wait.elapsed().is_zero() && wait.class().name().map_or(true, is_a_lock));
        Ok(())
    })?;
    scene.props().leave(probe);
    Ok(())
}
