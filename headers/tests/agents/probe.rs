//! An agent that prints each step of its own life, and fails on request.

macro_rules! define_probe {
    ($linkage:literal) => {
        use jvmti::prelude::*;

        /// Reports its own loading.
        #[derive(Options)]
        struct Settings {
            /// The step that fails: new, panic or start.
            fail: Option<String>,
        }

        struct Probe(Settings);

        #[jvmti_agent(name = "probe", linkage = $linkage, jni_on_load)]
        impl Agent for Probe {
            fn new(load: &mut Load<'_>) -> Result<Self> {
                let settings: Settings = load.options()?;
                match settings.fail.as_deref() {
                    Some("new") => return Err(Error::other("no café here")),
                    Some("panic") => panic!("on request"),
                    _ => println!("probe new [{}] {:?}", load.raw_options(), load.phase()),
                }
                Ok(Self(settings))
            }

            fn start(&self, _: &Live) -> Result {
                if self.0.fail.as_deref() == Some("start") {
                    return Err(Error::other("cannot start"));
                }
                println!("probe start");
                Ok(())
            }

            fn load_again(&self, _: &Load<'_>) -> Result {
                println!("probe load_again");
                Ok(())
            }

            fn vm_death(&self, _: &Live) -> Result {
                println!("probe vm_death");
                Ok(())
            }

            fn unload(&self) -> Result {
                println!("probe unload");
                Ok(())
            }
        }
    };
}
pub(crate) use define_probe;
