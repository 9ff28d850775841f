//! Attaches through a second JVM, which runs `Attach.java`.

use std::path::Path;
use std::sync::Mutex;

use super::finished::Run;
use super::{Jvm, Program, lock};
use crate::{Error, Result};

/// That JVM, once it has been needed.
#[derive(Debug, Default)]
pub(super) struct Attacher(Mutex<Option<Box<Jvm>>>);

impl Attacher {
    #[track_caller]
    pub(super) fn load(&self, pid: u32, run: &Run, library: &Path, options: &str) -> Result {
        match self.ask(pid, run, &library.display().to_string(), options).as_str() {
            "" => Ok(()),
            cause => Err(Error::other(cause)),
        }
    }

    #[track_caller]
    pub(super) fn request_data_dump(&self, pid: u32, run: &Run) {
        if run.jdk.version() <= 8 {
            self.ask(pid, run, "", "");
        } else {
            let jcmd = run.jdk.short_tool("jcmd").arg(pid.to_string());
            jcmd.arg("JVMTI.data_dump").run().assert_clean();
        }
    }

    /// Gives the reason if the request was refused, and else an empty string.
    #[track_caller]
    fn ask(&self, pid: u32, run: &Run, library: &str, options: &str) -> String {
        let mut attacher = lock(&self.0);
        let attacher = attacher.get_or_insert_with(|| Box::new(start(pid, run)));
        attacher.send_line(&format!("{library}\n{options}\0"));
        attacher.wait_for("answer:").trim_start_matches("answer:").to_owned()
    }
}

#[track_caller]
fn start(pid: u32, run: &Run) -> Jvm {
    let mut program = Program::source("Attach", include_str!("Attach.java"));
    if run.jdk.version() <= 8 {
        program = program.class_path(run.jdk.home().join("lib/tools.jar"));
    }
    run.jdk
        .java(&program)
        .without_jni_checks()
        .time_limit(run.time_limit)
        .jvm_args(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"])
        .jvm_arg("-Dsun.tools.attach.attachTimeout=60000")
        .arg(pid.to_string())
        .spawn()
}
