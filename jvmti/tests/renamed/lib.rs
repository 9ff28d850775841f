//! Uses every macro in a crate where nothing is called `jvmti`, and nothing is imported.
#![forbid(unsafe_code)]

#[derive(tool_interface::Options)]
struct Renamed {
    mood: Mood,
}

#[derive(tool_interface::options::OptionValue, Debug)]
enum Mood {
    Calm,
    Wild,
}

#[tool_interface::jvmti_agent]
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
