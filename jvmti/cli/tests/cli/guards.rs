//! What the command must not do to a process, and what a JVM must not make it do.

use std::fs;
use std::os::unix::fs::symlink;

use jvmti::testing::{Signal, jdks};
use rustix::process::{self, Pid, kill_process};

use crate::{
    app, assert_refused, assert_undisturbed, await_run, c_library, names, newest, ready, tool,
};

const RUN: &str = "attach PID timers -d 1ms";

#[test]
fn a_process_that_is_no_jvm_is_not_signalled() {
    std::sync::LazyLock::force(&crate::TOOL);
    let script = "trap 'echo signalled' QUIT; echo ready; read line; echo did $line";
    let shell = ready(newest().exec("sh").args(["-c", script]));
    assert_refused(&tool(&shell, RUN).run(), "is not a JVM");
    assert_undisturbed(shell);
}

#[test]
fn a_jvm_that_would_die_or_dump_its_threads_is_not_signalled() {
    for jdk in jdks() {
        let jvm = ready(app(jdk).arg("-Xrs"));
        tool(&jvm, RUN).run().assert_clean();
        assert_undisturbed(jvm);

        let jvm = ready(app(jdk).jvm_arg("-Xrs"));
        tool(&jvm, RUN).run().assert_clean();
        fs::remove_file(format!("/tmp/.java_pid{}", jvm.pid())).unwrap();
        assert_refused(&tool(&jvm, RUN).run(), "would kill it");
        assert_undisturbed(jvm);

        let launch = app(jdk).jvm_arg("-XX:-UsePerfData");
        let jvm = ready(launch.env("JAVA_TOOL_OPTIONS", "-XX:+DisableAttachMechanism"));
        assert_refused(&tool(&jvm, RUN).run(), "-XX:+DisableAttachMechanism");
        assert_undisturbed(jvm);
    }
}

#[test]
fn nor_is_one_whose_options_are_in_a_file() {
    let flags = tempfile::NamedTempFile::new().unwrap();
    for (text, cause) in [
        ("+DisableAttachMechanism", "-XX:+DisableAttachMechanism"),
        ("+DisableAttachMechanism\n+ReduceSignalUsage\n-UsePerfData", "could kill it"),
    ] {
        fs::write(&flags, text).unwrap();
        let jvm = ready(app(newest()).jvm_arg(format!("-XX:Flags={}", flags.path().display())));
        assert_refused(&tool(&jvm, RUN).run(), cause);
        assert_undisturbed(jvm);
    }
}

#[test]
fn nor_is_a_host_that_catches_the_signal_in_order_to_end() {
    let folder = tempfile::tempdir().unwrap();
    let code = "#include <signal.h>\n#include <unistd.h>
        __attribute__((constructor)) static void catch_quit(void) { signal(SIGQUIT, _exit); }";
    let (host, flags) = (c_library(folder.path(), "host", code), folder.path().join("flags"));
    fs::write(&flags, "+DisableAttachMechanism\n+ReduceSignalUsage\n-UsePerfData").unwrap();
    for jdk in jdks().since(11) {
        let launch = app(jdk).jvm_arg(format!("-XX:Flags={}", flags.display()));
        let jvm = ready(launch.env("LD_PRELOAD", &host));
        assert_refused(&tool(&jvm, RUN).run(), "could kill it");
        assert_undisturbed(jvm);
    }
}

#[test]
fn the_jvms_own_refusal_is_passed_on() {
    for jdk in jdks().since(21) {
        let jvm = ready(app(jdk).jvm_arg("-XX:-EnableDynamicAgentLoading"));
        assert_refused(&tool(&jvm, RUN).run(), "-XX:+EnableDynamicAgentLoading");
        assert_undisturbed(jvm);
    }
}

#[test]
fn a_link_in_the_place_of_the_report_is_not_followed() {
    let (jvm, dir) = (ready(app(newest())), tempfile::tempdir().unwrap());
    let secret = jvm.dir().join("secret");
    fs::write(&secret, "secret").unwrap();
    let command =
        tool(&jvm, &format!("attach PID timers -o x.txt --dir {}", dir.path().display())).spawn();
    await_run(&jvm, "timers");
    let folder = dir.path().join(&names(&dir)[0]);
    symlink(&secret, folder.join("link")).unwrap();
    fs::rename(folder.join("link"), folder.join("report.txt")).unwrap();
    fs::write(folder.join("other.txt"), "planted").unwrap();
    jvm.signal(Signal::Kill);
    let output = command.finish();
    assert!(
        names(output.assert_exit(1).dir()).is_empty() && names(&dir).is_empty() && secret.exists()
    );
}

#[test]
fn a_run_outlives_a_killed_command_and_speaks_to_the_jvms_output_again() {
    let (mut jvm, dir) = (ready(app(newest())), tempfile::tempdir().unwrap());
    let words =
        format!("attach PID profiler event=lock every=50ms -o x --dir {}", dir.path().display());
    let mut command = tool(&jvm, &words).spawn();
    command.wait_for("Covers process");
    command.signal(Signal::Kill);
    jvm.wait_for("profiler: Covers process");
    assert!(
        tool(&jvm, "stop PID profiler format=json").run().assert_clean().stdout().contains("lock")
    );
    assert_refused(&tool(&jvm, "start PID profiler").run(), "a `jvmti` command that has ended");
    assert_undisturbed(jvm);
}

#[test]
fn a_command_that_gives_up_leaves_its_folder_to_the_run() {
    let (jvm, dir) = (ready(app(newest())), tempfile::tempdir().unwrap());
    let command =
        tool(&jvm, &format!("attach PID timers -o x.txt --dir {}", dir.path().display())).spawn();
    await_run(&jvm, "timers");
    let pid = Pid::from_raw(jvm.pid() as i32).unwrap();
    kill_process(pid, process::Signal::STOP).unwrap();
    command.signal(Signal::Interrupt);
    // The command takes two signals within a second for one.
    std::thread::sleep(std::time::Duration::from_secs(2));
    command.signal(Signal::Interrupt);
    assert_refused(&command.finish(), "interrupted again");
    assert_eq!(names(&dir).len(), 1);
    kill_process(pid, process::Signal::CONT).unwrap();
    assert_undisturbed(jvm);
}

#[test]
fn no_second_signal_is_sent_while_another_command_may_have_sent_one() {
    let jvm = ready(app(newest()));
    let others_turn =
        jvmti::__private::attach::Process::open(jvm.pid()).unwrap().try_lock().unwrap();
    let command = tool(&jvm, RUN).spawn();
    std::thread::sleep(std::time::Duration::from_millis(500));
    assert!(!fs::exists(format!("/tmp/.java_pid{}", jvm.pid())).unwrap());
    drop(others_turn);
    command.finish().assert_clean();
    assert_undisturbed(jvm);
}
