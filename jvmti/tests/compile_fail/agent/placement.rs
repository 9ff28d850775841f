use jvmti::prelude::*;

#[jvmti_agent]
struct Inherent;

#[jvmti_agent]
impl Inherent {}

struct Generic<T>(Option<T>);

#[jvmti_agent]
impl<T: Send + Sync + 'static> Agent for Generic<T> {
    fn new(_: &mut Load<'_>) -> Result<Self> {
        Ok(Self(None))
    }
}

macro_rules! handler {
    () => {
        fn vm_death(&self, _: &Live) -> Result {
            Ok(())
        }
    };
}

struct Hidden;

#[jvmti_agent]
impl Agent for Hidden {
    fn new(_: &mut Load<'_>) -> Result<Self> {
        Ok(Self)
    }

    handler!();
}

fn main() {}
