//! The command `jvmti` on real JVMs, which have no options unless a test is about one.
#![cfg(target_os = "linux")]

mod containers;
mod guards;
mod runs;
mod tomcat;
mod tutorial;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{fs, process};

use jvmti::testing::{Finished, Jdk, Jvm, Launch, Program, build_package, jdks};

/// The command, with some reference agents beside it.
static TOOL: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("installed");
    fs::create_dir_all(&folder).unwrap();
    let agents = ["gctest", "heapmap", "profiler", "timers", "tracer"].map(build_package);
    for file in agents.iter().chain([&env!("CARGO_BIN_EXE_jvmti").into()]) {
        let unfinished = folder.join(process::id().to_string());
        fs::hard_link(file, &unfinished).unwrap();
        fs::rename(&unfinished, folder.join(file.file_name().unwrap())).unwrap();
        // Renaming leaves both names if they are one file already.
        let _ = fs::remove_file(unfinished);
    }
    folder.join("jvmti")
});

fn newest() -> &'static Jdk {
    jdks().last().unwrap()
}

/// The program, under a name that no other JVM has.
fn program(name: &str) -> Program {
    Program::source(name, include_str!("App.java").replace("App", name))
}

fn app(jdk: &Jdk) -> Launch {
    LazyLock::force(&TOOL);
    jdk.java(&program("App")).without_options()
}

fn ready(launch: Launch) -> Jvm {
    let mut jvm = launch.spawn();
    jvm.wait_for("ready");
    jvm
}

/// In an empty folder of its own, and with no JDK to be found. `PID` stands for the JVM's id.
fn tool(jvm: &Jvm, words: &str) -> Launch {
    let words = words.replace("PID", &jvm.pid().to_string());
    newest().exec(&*TOOL).args(words.split(' ')).configure(|command| _ = command.env_clear())
}

#[track_caller]
fn assert_refused(output: &Finished, cause: &str) {
    assert!(output.assert_exit(1).stderr().contains(cause), "{cause}");
    assert_eq!(output.stdout(), "");
}

/// The application still answers, and has printed nothing else.
#[track_caller]
fn assert_undisturbed(mut jvm: Jvm) -> Finished {
    jvm.send_line("last");
    let output = jvm.finish();
    let mut lines = output.assert_clean().stdout().lines();
    assert!(
        lines.all(|it| it == "ready" || it.starts_with("did "))
            && output.stdout().ends_with("did last\n")
    );
    output
}

/// Compiles C into `libNAME.so` in `folder`.
fn c_library(folder: &Path, name: &str, code: &str) -> PathBuf {
    let (source, library) =
        (folder.join(format!("{name}.c")), folder.join(format!("lib{name}.so")));
    fs::write(&source, code).unwrap();
    let mut cc = process::Command::new("cc");
    assert!(
        cc.args(["-shared", "-fPIC", "-o"]).args([&library, &source]).status().unwrap().success()
    );
    library
}

fn names(folder: impl AsRef<Path>) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names =
        Vec::from_iter(entries.map(|it| it.unwrap().file_name().into_string().unwrap()));
    names.sort();
    names
}

/// Waits until the command that was spawned has begun its run.
fn await_run(jvm: &Jvm, agent: &str) {
    while !tool(jvm, &format!("status PID {agent}"))
        .run()
        .assert_clean()
        .stdout()
        .contains("running since")
    {}
}
