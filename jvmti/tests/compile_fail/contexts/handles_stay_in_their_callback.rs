use std::cell::RefCell;

use jvmti::VmHandle;
use jvmti::heap::TagSpace;
use jvmti::prelude::*;
use jvmti::sync::{RawMonitor, RawMonitorGuard};

thread_local! {
    static OBJECT: RefCell<Option<Object<'static>>> = const { RefCell::new(None) };
    static METHOD: RefCell<Option<Method<'static>>> = const { RefCell::new(None) };
    static LOCKED: RefCell<Option<RawMonitorGuard<'static, u8>>> = const { RefCell::new(None) };
}

fn keep_an_object(object: &Object<'_>) {
    OBJECT.set(Some(object.clone()));
}

fn keep_a_method(method: &Method<'_>) {
    METHOD.set(Some(method.clone()));
}

fn keep_a_lock(vm: &Live, monitor: &'static RawMonitor<u8>) {
    LOCKED.set(monitor.lock(vm).ok());
}

fn outlive_an_attachment(handle: VmHandle) {
    let _ = handle.attach(|vm| vm.new_string("text"));
}

fn destroy_a_held_monitor(vm: &Live, monitor: RawMonitor<u8>) {
    let held = monitor.lock(vm);
    drop(monitor);
    drop(held);
}

fn dispose_of_a_space_in_use(vm: &Live, space: TagSpace) {
    let heap = space.heap(vm);
    drop(space);
    let _ = heap.tagged(vm, &[1]);
}

fn main() {}
