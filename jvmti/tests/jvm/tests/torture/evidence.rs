//! What a failed run leaves behind: its output, its `hs_err` file, and the stacks of its threads.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

pub(crate) const TIME_LIMIT: Duration = Duration::from_secs(90);

/// Time for the debugger, before the JVM is killed.
const HEAD_START: Duration = Duration::from_secs(15);

pub(crate) struct Evidence {
    /// The JVM's working directory.
    pub(crate) folder: PathBuf,
}

/// Needs `gdb`. Without it, the file says so.
fn stacks_command(pid: &str) -> String {
    format!("gdb -batch -nx -ex 'thread apply all bt 60' -p {pid} >stacks.txt 2>&1")
}

impl Evidence {
    pub(crate) fn new(seed: u64) -> Self {
        let all = Path::new(env!("CARGO_TARGET_TMPDIR")).join("torture");
        fs::create_dir_all(&all).unwrap();
        let folder = tempfile::Builder::new().prefix(&format!("{seed}-")).tempdir_in(all);
        Self { folder: folder.unwrap().keep() }
    }

    /// The JVM's option that saves the stacks if it crashes.
    pub(crate) fn on_crash() -> String {
        format!("-XX:OnError={}", stacks_command("%p"))
    }

    /// Saves the stacks shortly before the time limit, unless the result is dropped first.
    pub(crate) fn watch(&self, pid: u32) -> Sender<()> {
        let (watch, ended) = mpsc::channel();
        let mut shell = Command::new("sh");
        shell.args(["-c", &stacks_command(&pid.to_string())]).current_dir(&self.folder);
        std::thread::spawn(move || {
            if ended.recv_timeout(TIME_LIMIT - HEAD_START) == Err(RecvTimeoutError::Timeout) {
                let _ = shell.status();
            }
        });
        watch
    }

    pub(crate) fn save(&self, name: &str, text: &str) {
        fs::write(self.folder.join(name), text).unwrap();
    }

    pub(crate) fn discard(self) {
        fs::remove_dir_all(self.folder).unwrap();
    }
}
