//! Uses every macro in a crate where nothing is called `jvmti`, and nothing is imported.
#![forbid(unsafe_code)]

mod facade {
    pub(crate) use tool_interface as inner;
}

#[derive(tool_interface::Options)]
#[option(crate = tool_interface)]
struct Renamed {
    mood: Mood,
}

#[derive(tool_interface::options::OptionValue, Debug)]
#[option(crate = "crate::facade::inner")]
enum Mood {
    Calm,
    Wild,
}

#[tool_interface::jvmti_agent(crate = ::tool_interface)]
impl tool_interface::Agent for Renamed {
    fn new(load: &mut tool_interface::Load<'_>) -> tool_interface::Result<Self> {
        load.options()
    }

    fn r#vm_death(&self, _: &tool_interface::Live) -> tool_interface::Result {
        println!("{:?}", self.mood);
        Ok(())
    }

    /// A handler that is compiled out must not be asked for: JDK 8 would refuse this one.
    #[cfg(any())]
    fn virtual_thread_start() {}
}
