//! Method probes. Their callbacks are also a place, which `arm` sets up.

use std::time::Duration;

use jvmti::prelude::*;

use crate::scene::Scene;

actions!(probe_methods, act_on_calls, probe_lines, cycle_probes, hear_lock_waits);

/// An error is an answer too, and a callback would have it reported.
fn look(call: &Call<'_>) -> u64 {
    let site = call.site();
    let _ = (site.class(), site.name(), site.descriptor(), site.index());
    drop((site.annotations().to_vec(), site.annotation("java.lang.Deprecated").cloned()));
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

/// The program checks its results, so each value is replaced by itself or by one that cannot fit.
fn act_on_calls(scene: &Scene<'_>) -> Result {
    let (vm, props) = (scene.vm()?, scene.props());
    let any = Methods::named(&scene.method()?.name()?).in_classes(&scene.class()?.name()?);
    let probe = vm.probe_all([any, "Torture*::*".parse()?]).with_arguments();
    let enter = |vm: &Live, call: &Call<'_>| {
        for (index, value) in call.arguments().into_iter().flatten().enumerate() {
            let _ = (call.set_argument(index, &()), call.set_argument(index, &value));
        }
        if call.site().name() == "thrower" {
            let _ =
                vm.new_exception("java.lang.IllegalStateException", "").map(|it| call.throw(&it));
        }
        Ok(Box::new(call.site().index()))
    };
    let exit = |_: &Live, exit: &Exit<'_>, index: Box<usize>| {
        assert_eq!(*index, exit.site().index());
        if let Outcome::Returned(value) = exit.outcome() {
            let _ = (exit.set_result(&value), exit.set_result(&()));
        }
        Ok(())
    };
    props.leave(probe.acting().around(enter, exit).install()?);
    let guard = vm.probe("Torture::twice".parse()?).fail_closed().on_enter(|_, _| Ok(()));
    props.leave(guard.install()?);
    Ok(())
}

fn probe_lines(scene: &Scene<'_>) -> Result {
    let any = format!("{}:{}", scene.class()?.name()?, 1 + scene.below(300));
    let probe = scene.vm()?.probe_lines(["Torture:*".parse()?]).also(any.parse()?).counted();
    let probe = probe.at_most_per_second(scene.pick([1, 100, 3000])?).on_hit(|_, hit| {
        let _ = (hit.site(), hit.line(), hit.why_only_arguments());
        drop((hit.this(), hit.local::<String>("text")));
        hit.locals().into_iter().flatten().for_each(|(_, value)| drop(value.to_string()));
        Ok(())
    });
    let probe = probe.install()?;
    probe.set_paused(scene.below(4) == 0);
    drop((probe.unmatched_lines(), Probe::nanos()));
    probe.skipped().iter().for_each(|it| assert!(!it.reason().contains("malformed"), "{it}"));
    scene.props().leave(probe);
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
