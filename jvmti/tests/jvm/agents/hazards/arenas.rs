//! Callbacks that come in the middle of an access to memory, while another thread closes its arena.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Instant;

use jvmti::prelude::*;

use crate::{Hooks, run_java, until, word, word_of};

static IS_ARMED: AtomicBool = AtomicBool::new(false);
static MAY_CLOSE: AtomicBool = AtomicBool::new(false);
static HAS_TRIED: AtomicBool = AtomicBool::new(false);
/// MethodExit is on only around the access: JDK 11 and Debian's 17.0.15 leak a local reference for
/// each object that is returned meanwhile, and `-Xcheck:jni` would warn of them.
static METHOD_EXIT: Mutex<Option<Guard>> = Mutex::new(None);

/// `MappedByteBuffer.load` calls this after it has checked the arena, and before it reads.
const INSIDE: &str = "pageCount";

/// From JDK 27, closing waits for the access to end.
fn let_close(vm: &Live) -> Result {
    MAY_CLOSE.store(true, SeqCst);
    let began = Instant::now();
    until(|| Ok(HAS_TRIED.load(SeqCst) || vm.jdk_version() >= 27 && began.elapsed().as_secs() > 0))
}

/// Once, under a method of this name: lets the other thread close, from inside Java if it can.
fn meddle(env: &Env, under: &str) -> Result {
    let Some(vm) = env.live().filter(|_| IS_ARMED.load(SeqCst)) else { return Ok(()) };
    let stack = vm.current_thread()?.stack(5)?;
    if !stack.iter().any(|at| at.method().name().is_ok_and(|name| name == under)) {
        return Ok(());
    }
    IS_ARMED.store(false, SeqCst);
    let depth = if word_of(vm)? == "shallow" { 0 } else { 12 };
    let descend = || vm.find_class("Arenas")?.call_static::<()>("descend", "(I)V", &[&depth]);
    show!("before", descend());
    let_close(vm)?;
    show!("after", run_java(vm));
    Ok(())
}

fn arm(vm: &Live) -> Result {
    let (bits, probed) = (vm.find_class("java.nio.Bits")?, "java.nio.Bits::pageCount".parse()?);
    match &*word_of(vm)? {
        "enter" | "shallow" => {
            vm.probe(probed).on_enter(|vm, _| meddle(vm, INSIDE)).install()?.keep();
        }
        "exit" => _ = vm.probe(probed).on_exit(|vm, _| meddle(vm, INSIDE)).install()?.keep(),
        "field_access" => bits.field("PAGE_SIZE")?.watch_access()?.keep(),
        "breakpoint" => {
            let is_inside = |method: &Method<'_>| method.name().is_ok_and(|name| name == INSIDE);
            bits.methods()?
                .into_iter()
                .find(is_inside)
                .unwrap()
                .location(0)
                .set_breakpoint()?
                .keep();
        }
        "single_step" => vm.current_thread()?.subscribe(Event::SingleStep)?.keep(),
        "method_exit" => {
            *METHOD_EXIT.lock().unwrap() = Some(vm.current_thread()?.subscribe(Event::MethodExit)?);
        }
        _ => {}
    }
    IS_ARMED.store(true, SeqCst);
    Ok(())
}

/// The word names the callback.
pub(crate) fn closing_arena(load: &mut Load<'_>) -> Result<Hooks> {
    let mut hooks = Hooks::of_call(|vm, step, _| match step {
        0 => arm(vm),
        1 => until(|| Ok(MAY_CLOSE.load(SeqCst))),
        2 => {
            HAS_TRIED.store(true, SeqCst);
            Ok(())
        }
        3 => let_close(vm),
        _ => {
            METHOD_EXIT.lock().unwrap().take();
            show!("outside", run_java(vm));
            let_close(vm)
        }
    });
    load.set_delivery(Event::SingleStep, Delivery::Deferred);
    load.set_delivery(Event::MethodExit, Delivery::Deferred);
    match word(load) {
        "method_entry" => hooks.method_entry = Some(|vm, _| meddle(vm, INSIDE)),
        "method_exit" => hooks.method_exit = Some(|vm| meddle(vm, INSIDE)),
        "single_step" => hooks.single_step = Some(|vm| meddle(vm, INSIDE)),
        "breakpoint" => hooks.breakpoint = Some(|vm, _| meddle(vm, INSIDE)),
        "field_access" => hooks.field_access = Some(|vm, _| meddle(vm, INSIDE)),
        "native_bind" => hooks.native_bind = Some(|env, _| meddle(env, "loadInternal")),
        "class_prepare" => hooks.class_prepare = Some(|env, _| meddle(env, "loadInternal")),
        "sampled" => {
            // A thread that exists already would keep the old interval until its next sample.
            load.set_sampling_interval(0)?;
            hooks.sampled = Some(|vm, _| meddle(vm, "loadInternal"));
        }
        _ => {}
    }
    Ok(hooks)
}
