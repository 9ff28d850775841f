//! Finds the JDKs to test on.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{env, fmt, slice, thread};

use super::search::Installation;
use super::{Launch, Program};

/// The JDKs to test on: those in `JVMTI_TEST_JDKS` (a list of JDK homes, separated as in `PATH`),
/// else the one in `JAVA_HOME`, else the one whose `java` is on `PATH`.
///
/// # Panics
///
/// If there is none, or one of them is not a JDK.
#[track_caller]
pub fn jdks() -> Jdks {
    static ALL: OnceLock<Result<Vec<Jdk>, String>> = OnceLock::new();
    match ALL.get_or_init(discover) {
        Ok(all) => Jdks { rest: all.iter(), since: 0, current: None },
        Err(message) => panic!("{message}"),
    }
}

fn discover() -> Result<Vec<Jdk>, String> {
    let listed = env::var_os("JVMTI_TEST_JDKS").unwrap_or_default();
    let mut homes: Vec<_> = env::split_paths(&listed).collect();
    homes.retain(|home| !home.as_os_str().is_empty());
    if homes.is_empty() {
        return Ok(vec![Jdk(Installation::find()?)]);
    }
    homes.iter().map(|home| Installation::at(home, "JVMTI_TEST_JDKS").map(Jdk)).collect()
}

/// The iterator of [`jdks`]. If a test panics in a loop over it, it prints the JDK of that turn.
#[derive(Debug)]
#[must_use]
pub struct Jdks {
    rest: slice::Iter<'static, Jdk>,
    since: u32,
    current: Option<&'static Jdk>,
}

impl Jdks {
    /// Leaves out the JDKs older than `version`, and says so for each, even if the test passes.
    pub fn since(mut self, version: u32) -> Self {
        self.since = version;
        self
    }
}

impl Iterator for Jdks {
    type Item = &'static Jdk;

    fn next(&mut self) -> Option<Self::Item> {
        let since = self.since;
        self.current = self.rest.find(|jdk| {
            if jdk.version() < since {
                jdk.skip(format_args!("it needs JDK {since} or newer"));
            }
            jdk.version() >= since
        });
        self.current
    }
}

impl Drop for Jdks {
    fn drop(&mut self) {
        if let Some(jdk) = self.current.filter(|_| thread::panicking()) {
            eprintln!("failed on {jdk} ({})", jdk.home().display());
        }
    }
}

/// An installed JDK. It displays as `JDK 21`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Jdk(Installation);

impl Jdk {
    /// The feature version: 8, 11, 17 and so on.
    pub fn version(&self) -> u32 {
        self.0.version
    }

    /// The update within that version: 472 for 8u472, and 15 for 17.0.15.
    pub fn update(&self) -> u32 {
        let numbers = self.0.build.split(['-', '+']).next().unwrap_or_default();
        let mut numbers = numbers.split(['.', '_']).skip(if self.version() == 8 { 3 } else { 2 });
        numbers.next().and_then(|number| number.parse().ok()).unwrap_or(0)
    }

    /// The folder that holds `bin` and `include`.
    pub fn home(&self) -> &Path {
        &self.0.home
    }

    /// The path of a program in `bin`, such as `jfr`.
    pub fn tool(&self, name: &str) -> PathBuf {
        self.0.tool(name)
    }

    /// Says that the running test leaves something out on this JDK. Unlike `eprintln!`, it shows
    /// even if the test passes.
    pub fn skip(&self, why: impl fmt::Display) {
        let thread = thread::current();
        let line = format!("skipped {} on {self}: {why}\n", thread.name().unwrap_or("a test"));
        let _ = io::stderr().write_all(line.as_bytes());
    }

    /// Prepares to run `program` on this JDK, and compiles it if need be.
    #[track_caller]
    pub fn java(&self, program: &Program) -> Launch {
        Launch::java(self, program)
    }

    /// Prepares to run any executable as the kit runs `java`, but with no argument added: a
    /// [`tool`](Self::tool), or a launcher that embeds the JVM.
    pub fn exec(&self, executable: impl AsRef<Path>) -> Launch {
        Launch::new(self, executable.as_ref())
    }

    /// Prepares to run a tool that is written in Java, tuned for a short life.
    pub(super) fn short_tool(&self, name: &str) -> Launch {
        self.exec(self.tool(name)).args(["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC"])
    }
}

impl fmt::Display for Jdk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "JDK {}", self.0.version)
    }
}
