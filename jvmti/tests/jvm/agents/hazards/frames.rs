//! Frames that are not what they seem.

use std::sync::OnceLock;

use jvmti::prelude::*;
use jvmti::sync::RawMonitor;

use crate::{Hooks, run_java, until};

/// A thread that waits in a handler looks, from outside, as if it stood in its Java frame.
pub(crate) fn unwinding(load: &mut Load<'_>) -> Result<Hooks> {
    static WAITING: OnceLock<RawMonitor<bool>> = OnceLock::new();

    fn meddle(vm: &Live, thread: &Thread<'_>) -> Result {
        let waiting = WAITING.get().unwrap();
        until(|| Ok(*waiting.lock(vm)?))?;
        let suspension = thread.suspend()?;
        show!("return", suspension.frame(thread, 0)?.force_return(&8i64));
        show!("pop", suspension.frame(thread, 0)?.pop());
        drop(suspension);
        let mut waiting = waiting.lock(vm)?;
        *waiting = false;
        waiting.notify_all()
    }

    load.add_capabilities(Capabilities::FORCE_EARLY_RETURN | Capabilities::POP_FRAME)?.keep();
    WAITING.set(RawMonitor::new(load, "waiting", false)?).unwrap();
    Ok(Hooks {
        breakpoint: Some(|vm| {
            let thread = Global::new(&vm.current_thread()?)?;
            vm.spawn("meddler", move |vm| meddle(vm, &thread.get(vm)?))?;
            let mut waiting = WAITING.get().unwrap().lock(vm)?;
            *waiting = true;
            waiting.wait_while(None, |waiting| *waiting)?;
            println!("the handler's own call: {}", run_java(vm)?);
            Ok(())
        }),
        ..Hooks::of_call(|vm, _, _| {
            let number = vm.find_class("Hazards")?.method("number", "()J")?;
            number.location(0).set_breakpoint().map(Guard::keep)
        })
    })
}
