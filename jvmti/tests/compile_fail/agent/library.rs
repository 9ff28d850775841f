use jvmti::prelude::*;

struct Nowhere;

#[jvmti_agent(crate = ::nowhere)]
impl Agent for Nowhere {
    fn new(_: &mut Load<'_>) -> Result<Self> {
        Ok(Self)
    }
}

#[derive(Options)]
#[option(crate = "safe-jvmti")]
struct QuotedPackage {}

#[derive(Options)]
#[option(crate = safe-jvmti)]
struct Package {}

#[derive(Options)]
#[option(crate = jvmti, crate = jvmti)]
struct Twice {}

fn main() {}
