use jvmti::prelude::*;

struct Mistaken;

#[jvmti_agent]
impl Agent for Mistaken {
    fn new(_: &mut Load<'_>) -> Result<Self> {
        Ok(Self)
    }

    fn thread_strat(&self, _: &Live, _: &Thread<'_>) -> Result {
        Ok(())
    }

    fn garbage_collection_start(&self, _: &Live) -> Result {
        Ok(())
    }

    fn object_free(&self, _: &Env, _: i64) -> Result {
        Ok(())
    }

    fn vm_start(&self, _: &Live) -> Result {
        Ok(())
    }
}

// The compiler shortens a type's path only while its name is unique. This keeps the path whole.
#[allow(dead_code)]
mod namesakes {
    pub struct Pause;
}

fn main() {}
