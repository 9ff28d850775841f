//! The JDK and the compilers. Everything is built when a benchmark runs, so building the workspace
//! needs neither a JDK nor a C compiler.

use std::env::consts::{ARCH, DLL_PREFIX, DLL_SUFFIX, OS};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::{env, fs, thread};

use anyhow::{Context, Error, Result, ensure};
use tempfile::TempDir;

use crate::search::Installation;

/// The workspace's folder.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("this is benches/harness")
}

/// Runs a command that must succeed, and returns all that it printed.
pub fn run(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot run {command:?}"))?;
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    ensure!(output.status.success(), "{command:?} failed with {}:\n{text}", output.status);
    Ok(text)
}

/// Cargo, in the workspace.
pub fn cargo() -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    command.current_dir(root());
    command
}

/// The reference agents, which share one build of the library and so all its features.
const TOOLS: &str = "-p gctest -p heapmap -p profiler -p startup -p timers -p tracer \
    -p bench-sides --features bench-sides/probing --lib --example probing";
/// The agents that are held against C, for which the library has no features.
const SIDES: &str = "-p bench-names -p bench-noop \
    -p bench-sides --features bench-sides/ours,bench-sides/jni,bench-sides/peer --lib --examples";

/// The library of a package or of an example in `benches/agents/sides`, in the release profile.
pub fn build_agent(name: &str) -> Result<PathBuf> {
    static BUILT: Mutex<Vec<&str>> = Mutex::new(Vec::new());
    let group = if TOOLS.split(' ').any(|word| word == name) { TOOLS } else { SIDES };
    let target = root().join(env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()));
    let mut built = BUILT.lock().expect("no build panics");
    if !built.contains(&group) {
        let mut cargo = cargo();
        run(cargo
            .args(["build", "--release", "--target-dir"])
            .arg(&target)
            .args(group.split(' ')))?;
        built.push(group);
    }
    let is_package = group.contains(&format!("-p {name} "));
    let folder = target.join(if is_package { "release" } else { "release/examples" });
    Ok(folder.join(format!("{DLL_PREFIX}{}{DLL_SUFFIX}", name.replace('-', "_"))))
}

/// The JVM argument that loads an agent.
pub fn agent_path(library: &Path, options: &str) -> String {
    let separator = if options.is_empty() { "" } else { "=" };
    format!("-agentpath:{}{separator}{options}", library.display())
}

/// A JDK, and a folder for what is built against it.
pub struct Tools {
    jdk: Installation,
    built: TempDir,
}

impl Tools {
    /// Finds the JDK in `JAVA_HOME`, or else on `PATH`.
    pub fn find() -> Result<Self> {
        let jdk = Installation::find().map_err(Error::msg)?;
        ensure!(
            jdk.version >= 11,
            "the benchmarks need JDK 11 or newer, and this is {}",
            jdk.build
        );
        Ok(Self { jdk, built: TempDir::new()? })
    }

    /// The JDK's folder.
    pub fn home(&self) -> &Path {
        &self.jdk.home
    }

    /// The JDK's feature version, such as 21.
    pub fn version(&self) -> u32 {
        self.jdk.version
    }

    /// A folder that is deleted with this value. Compiled classes go here.
    pub fn folder(&self) -> &Path {
        self.built.path()
    }

    /// One of the JDK's programs.
    pub fn jdk(&self, program: &str) -> Command {
        Command::new(self.jdk.tool(program))
    }

    /// Compiles `benches/java/CLASS.java`.
    pub fn compile_java(&self, class: &str) -> Result<()> {
        let (mut javac, sources) = (self.jdk("javac"), root().join("benches/java"));
        javac.arg("-d").arg(self.folder()).arg("-sourcepath").arg(&sources);
        run(javac.arg(sources.join(format!("{class}.java")))).map(drop)
    }

    /// Compiles `benches/c/SOURCE.c` into a library called `label`, which it also gets as `LABEL`.
    pub fn compile_c(&self, source: &str, label: &str) -> Result<PathBuf> {
        let library = self.folder().join(format!("{DLL_PREFIX}{label}{DLL_SUFFIX}"));
        let include = self.jdk.home.join("include");
        let platform = match OS {
            "macos" => "darwin",
            "windows" => "win32",
            other => other,
        };
        let mut cc = Command::new(c_compiler());
        cc.args(["-O2", "-shared", "-fPIC", &format!("-DLABEL={label}")]);
        cc.arg("-I").arg(include.join(platform)).arg("-I").arg(include);
        cc.arg(root().join(format!("benches/c/{source}.c"))).arg("-o").arg(&library);
        run(&mut cc).context("the benchmarks need a C compiler like gcc or clang; set CC")?;
        Ok(library)
    }

    /// The hardware, the load on it and the tools, in a line.
    pub fn describe(&self) -> String {
        let first_line = |program: OsString| {
            let text = run(Command::new(program).arg("--version")).unwrap_or_default();
            text.lines().next().unwrap_or("unknown compiler").to_owned()
        };
        // Only Linux has these files. Elsewhere the line is shorter.
        let cpus = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
        let model = cpus.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
        let load = fs::read_to_string("/proc/loadavg").unwrap_or_default();
        let load = load.split_once(' ').map(|(minute, _)| format!(", load average {minute}"));
        format!(
            "{} cores of {}, {OS} {ARCH}{}; JDK {}; {}; {}.",
            thread::available_parallelism().map_or(1, usize::from),
            model.map_or("an unnamed processor", |(_, name)| name),
            load.unwrap_or_default(),
            self.jdk.build,
            first_line("rustc".into()),
            first_line(c_compiler()),
        )
    }
}

fn c_compiler() -> OsString {
    env::var_os("CC").unwrap_or_else(|| "cc".into())
}
