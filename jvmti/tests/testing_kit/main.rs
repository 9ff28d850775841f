//! The test kit, tried on plain Java and a C agent so that it is judged apart from the library.

#![cfg(unix)]

mod build;

use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::OnceLock;
use std::time::Duration;
use std::{env, fs};

use jvmti::testing::{Jdk, Program, Signal, jdks};

fn echo() -> Program {
    Program::file("tests/testing_kit/Echo.java")
}

/// For behaviour that does not depend on the JDK.
fn any_jdk() -> &'static Jdk {
    jdks().next().unwrap()
}

fn scratch(name: &str) -> PathBuf {
    let dir = Path::new(env!("CARGO_TARGET_TMPDIR")).join("testing_kit").join(name);
    fs::create_dir_all(&dir).unwrap();
    dir
}

fn probe() -> &'static Path {
    static PROBE: OnceLock<PathBuf> = OnceLock::new();
    PROBE.get_or_init(|| {
        let library = scratch("probe").join(format!("libprobe{}", env::consts::DLL_SUFFIX));
        let include = any_jdk().home().join("include");
        let mut cc = any_jdk().exec("cc").current_dir("tests/testing_kit");
        for folder in ["", "linux", "darwin"] {
            cc = cc.arg("-I").arg(include.join(folder));
        }
        let cc = cc.args(["-shared", "-fPIC", "probe.c", "-o"]).arg(&library);
        cc.run().assert_clean();
        library
    })
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}

#[track_caller]
fn panic_of<T>(action: impl FnOnce() -> T) -> String {
    let payload = panic::catch_unwind(AssertUnwindSafe(action)).err();
    *payload.expect("it should panic").downcast().unwrap()
}

#[test]
fn passes_agents_arguments_and_environment() {
    for jdk in jdks() {
        let output = jdk
            .java(&echo())
            .args(["a b", "c", ""])
            .agent(probe(), "x=1,y")
            .library(probe())
            .jvm_args(["-agentlib:probe", "-Dp=property"])
            .env("E", "variable")
            .run();
        let version = match jdk.version() {
            8 => "1.8".to_owned(),
            version => version.to_string(),
        };
        assert_eq!(
            output.assert_clean().stdout(),
            format!(
                "probe: options x=1,y\nprobe: options (none)\njava {version}\n\
                 a b|c| property variable\n"
            )
        );
        assert_has(output.stderr(), &["ready\n"]);
        assert_eq!(output.read("line.txt"), "13");
        let dir = output.dir().to_owned();
        drop(output);
        assert!(!dir.exists());
    }
}

#[test]
fn a_jni_warning_is_not_clean_even_among_the_launchers() {
    for jdk in jdks() {
        let output = jdk.java(&echo()).agent(probe(), "misuse").arg("a").run();
        assert!(output.status().success());
        let message = panic_of(|| output.assert_clean());
        assert_has(&message, &["-Xcheck:jni complained", &jdk.to_string()]);
    }
}

#[test]
fn a_crash_shows_the_top_of_its_report() {
    for jdk in jdks() {
        let output = jdk.java(&echo()).agent(probe(), "crash").run();
        assert_has(output.crash().unwrap(), &["SIGSEGV", "Native frames", "crash_on_purpose"]);
        assert_has(&panic_of(|| output.assert_clean()), &["the JVM crashed", "Native frames"]);
    }
}

#[test]
fn attaches_to_a_running_jvm() {
    for jdk in jdks() {
        let mut jvm = jdk.java(&echo()).spawn();
        jvm.wait_for("ready");
        assert_has(jvm.jcmd(&["VM.system_properties"]).stdout(), &["kit.Echo"]);

        let error = jvm.attach(probe(), "refuse").unwrap_err();
        assert_has(&error.to_string(), &["cannot attach", "libprobe"]);
        assert_eq!(jvm.wait_for("probe:"), "probe: options refuse");
        jvm.attach(probe(), "a=1,b=\"é 2\"").unwrap();
        assert_eq!(jvm.wait_for("probe:"), "probe: options a=1,b=\"é 2\"");

        jvm.request_data_dump();
        jvm.wait_for("probe: dump");
        jvm.signal(Signal::Quit);
        jvm.wait_for("probe: dump");
        jvm.send_line("hang");
        jvm.signal(Signal::Interrupt);
        jvm.finish().assert_exit(130);
    }
}

#[test]
fn waiting_fails_once_the_jvm_has_ended() {
    let mut jvm = any_jdk().java(&echo()).spawn();
    jvm.send_line("one");
    jvm.send_line("exit");
    assert_eq!(jvm.wait_for("one"), "got one");
    assert_has(&panic_of(|| jvm.wait_for("one")), &["no line contained", "exit status: 7"]);
    let output = jvm.finish();
    assert_has(&panic_of(|| output.assert_exit(7).assert_clean()), &["expected exit code 0"]);
}

#[test]
fn the_time_limit_ends_a_hung_jvm() {
    let launch = any_jdk().java(&echo()).time_limit(Duration::from_secs(2));
    let mut jvm = launch.spawn();
    jvm.send_line("hang");
    assert_has(&panic_of(|| jvm.finish()), &["time limit of 2s"]);
}

#[cfg(target_os = "linux")]
fn assert_ends(pid: &str) {
    // An orphan stays a zombie until init reaps it.
    let runs = || fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|s| !s.contains(") Z"));
    for _ in 0..600 {
        if !runs() {
            return;
        }
        std::thread::sleep(Duration::from_millis(100));
    }
    panic!("process {pid} still runs");
}

#[test]
#[cfg(target_os = "linux")]
fn a_panic_ends_the_jvm_and_its_children() {
    let pids = panic_of(|| {
        // The JVM must survive the thread that asked for it.
        let spawner = std::thread::spawn(|| any_jdk().java(&echo()).spawn());
        let mut jvm = spawner.join().unwrap();
        jvm.send_line("fork");
        let child = jvm.wait_for("child ").replace("child ", "");
        panic!("{} {child}", jvm.pid());
    });
    pids.split(' ').for_each(assert_ends);
}

/// Runs one test of this file again in a child process, where `KIT_CHILD` is set.
fn rerun(test: &str, variables: &[(&str, &str)]) -> String {
    let mut launch = any_jdk().exec(env::current_exe().unwrap()).current_dir(".");
    for (name, value) in variables {
        launch = launch.env(name, value);
    }
    let output = launch.env("KIT_CHILD", "1").args(["--exact", test]).run();
    format!("{}{}", output.stdout(), output.stderr())
}

fn is_child() -> bool {
    env::var_os("KIT_CHILD").is_some()
}

#[test]
#[cfg(target_os = "linux")]
fn the_jvm_ends_with_the_test_process() {
    if is_child() {
        let mut jvm = any_jdk().java(&echo()).spawn();
        jvm.send_line("hang");
        jvm.wait_for("ready");
        fs::write(scratch("orphan").join("pid"), jvm.pid().to_string()).unwrap();
        fs::remove_dir_all(jvm.dir()).unwrap();
        std::process::exit(1);
    }
    let file = scratch("orphan").join("pid");
    _ = fs::remove_file(&file);
    rerun("the_jvm_ends_with_the_test_process", &[]);
    assert_ends(&fs::read_to_string(file).unwrap());
}

#[test]
fn says_which_jdk_was_skipped_missing_or_failed() {
    if is_child() {
        assert_eq!(jdks().since(1000).count(), 0);
        for jdk in jdks() {
            let output = jdk.java(&echo()).arg("shown").run();
            assert!(output.stdout().is_empty());
        }
    }
    let rerun = |jdks, home, path| {
        let variables = [("JVMTI_TEST_JDKS", jdks), ("JAVA_HOME", home), ("PATH", path)];
        rerun("says_which_jdk_was_skipped_missing_or_failed", &variables)
    };
    let jdk = any_jdk();
    let home = jdk.home().to_str().unwrap();
    let bin = format!("{home}/bin");
    let skipped = format!("failed on {jdk}: it needs JDK 1000 or newer");
    for text in [rerun(home, "/none", ""), rerun("", home, ""), rerun("", "", &bin)] {
        assert_has(&text, &[&skipped, &format!("failed on {jdk} ({home})"), "shown null null"]);
    }
    assert_has(&rerun("/none", home, &bin), &["/none in JVMTI_TEST_JDKS is not a JDK"]);
    assert_has(&rerun("", "/none", &bin), &["/none in JAVA_HOME is not a JDK"]);
    assert_has(&rerun("", "", "/none"), &["no JDK found"]);
}

#[test]
fn compiles_once_for_each_source_and_setting() {
    let jdk = any_jdk();
    let modified = |program: Program| {
        let class = program.classes(jdk).join("kit/Echo.class");
        fs::metadata(class).unwrap().modified().unwrap()
    };
    assert_eq!(modified(echo()), modified(echo()));

    let output = jdk.java(&echo().without_debug_info()).run();
    assert_eq!(output.read("line.txt"), "-1");

    let main =
        "class Main { public static void main(String[] a) { System.exit(b.B.B.length()); } }";
    let program = Program::source("Main", main);
    assert_has(&panic_of(|| program.classes(jdk)), &["Main.java:1", "package b.B does not exist"]);
    let b = "package b; public class B { public static String B = \"é😀\"; }";
    let classes = program.and_source("b.B", b).classes(jdk);
    jdk.java(&Program::precompiled("Main").class_path(classes)).run().assert_exit(3);
}

#[test]
fn a_stream_can_be_redirected() {
    let launch = any_jdk().java(&echo());
    let output = launch.configure(|command| _ = command.stdout(Stdio::null())).run();
    assert_eq!(output.assert_clean().stdout(), "");
    assert_has(output.stderr(), &["ready"]);
}
