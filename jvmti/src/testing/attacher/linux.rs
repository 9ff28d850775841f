//! Attaches with the code of the command `jvmti`.

use std::path::Path;
use std::time::Instant;

use super::finished::Run;
use crate::Result;
use crate::attach::Target;

#[derive(Debug, Default)]
pub(super) struct Attacher(());

#[track_caller]
fn reach(pid: u32, run: &Run) -> Target {
    let began = Instant::now();
    let woken = |target: Target| target.wake(|| began.elapsed() < run.time_limit).map(|()| target);
    match Target::open(pid).and_then(woken) {
        Ok(target) => target,
        Err(error) => panic!("cannot reach the JVM: {error}"),
    }
}

impl Attacher {
    #[track_caller]
    pub(super) fn load(&self, pid: u32, run: &Run, library: &Path, options: &str) -> Result {
        reach(pid, run).load(library, options)
    }

    #[track_caller]
    pub(super) fn request_data_dump(&self, pid: u32, run: &Run) {
        let (command, argument) =
            if run.jdk.version() <= 8 { ("datadump", "") } else { ("jcmd", "JVMTI.data_dump") };
        if let Err(error) = reach(pid, run).request(command, [argument, "", ""]) {
            panic!("cannot request a data dump: {error}");
        }
    }
}
