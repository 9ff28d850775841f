//! An empty MethodEntry handler: what dispatch alone costs.
#![forbid(unsafe_code)]

use jvmti::prelude::*;

struct Noop;

#[jvmti_agent]
impl Agent for Noop {
    fn new(_: &mut Load<'_>) -> Result<Self> {
        Ok(Self)
    }

    fn method_entry(&self, _: &Live, _: &Method<'_>) -> Result {
        Ok(())
    }
}
