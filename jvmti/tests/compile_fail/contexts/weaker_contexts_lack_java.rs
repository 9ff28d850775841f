use jvmti::prelude::*;
use jvmti::sync::{RawMonitor, Receiver};

fn reference_in_a_pause(pause: &Pause, global: &Global) {
    let _ = global.get(pause);
}

fn lock_in_a_pause(pause: &Pause, monitor: &RawMonitor<u8>) {
    let _ = monitor.lock(pause);
}

fn wait_in_a_pause(pause: &Pause, receiver: &Receiver<u8>) {
    let _ = receiver.recv(pause);
}

fn lock_while_loading(load: &Load<'_>, monitor: &RawMonitor<u8>) {
    let _ = monitor.lock(load);
}

fn java_in_an_early_event(env: &Env) {
    let _ = Live::find_class(env, "Missing");
}

fn main() {}
