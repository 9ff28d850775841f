//! Contexts and handles are not `Send`, so what refuses this `Rc` refuses them.

use std::rc::Rc;

use jvmti::heap::Visit;
use jvmti::prelude::*;

fn walk(vm: &Live, local: Rc<u8>) -> Result {
    let visit = move |_: &jvmti::heap::HeapObject<'_>| {
        let _captured = &local;
        Visit::Continue
    };
    vm.heap().walk().objects(visit)
}

fn main() {}
