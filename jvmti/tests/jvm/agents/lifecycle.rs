//! Prints each step of its own life.
#![forbid(unsafe_code)]

use jvmti::prelude::*;

struct Lifecycle;

#[jvmti_agent]
impl Agent for Lifecycle {
    fn new(load: &mut Load<'_>) -> Result<Self> {
        println!("new {:?}", load.phase());
        Ok(Self)
    }

    fn start(&self, vm: &Live) -> Result {
        println!("start {:?}", vm.phase());
        Ok(())
    }

    fn vm_death(&self, _: &Live) -> Result {
        println!("vm_death");
        Ok(())
    }

    fn unload(&self) -> Result {
        println!("unload");
        Ok(())
    }
}
