use jvmti::prelude::*;

struct Forgotten;

impl Agent for Forgotten {
    fn new(_: &mut Load<'_>) -> Result<Self> {
        Ok(Self)
    }
}

fn main() {}
