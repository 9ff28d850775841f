//! The least that an agent can be: it loads, and asks for nothing.
#![forbid(unsafe_code)]

use jvmti::prelude::*;

struct Minimal;

#[jvmti_agent]
impl Agent for Minimal {
    fn new(_: &mut Load<'_>) -> Result<Self> {
        Ok(Self)
    }
}
