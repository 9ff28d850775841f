//! From a shell to a report.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::process::{self, Command};

use jvmti::testing::{Jvm, Signal, build_package, jdks};
use serde_json::Value;

use crate::{
    TOOL, app, assert_refused, assert_undisturbed, await_run, c_library, names, newest, program,
    ready, tool,
};

#[test]
fn one_command_gives_a_private_report_and_leaves_nothing_behind() {
    for jdk in jdks() {
        let jvm = ready(app(jdk));
        let output =
            tool(&jvm, "attach PID profiler event=wall interval=1ms -d 0.2 -o wall.json").run();
        let report: Value = serde_json::from_str(&output.assert_clean().read("wall.json")).unwrap();
        assert!(
            report["covers"]["pid"] == jvm.pid()
                && report["stacks"].to_string().contains("App.main")
        );
        assert_eq!(report["covers"]["options"], "event=wall,interval=1ms,duration=0.2");
        assert_eq!(fs::metadata(output.dir().join("wall.json")).unwrap().mode() & 0o777, 0o600);
        assert_eq!((names(output.dir()), output.stdout()), (vec!["wall.json".to_owned()], ""));

        let output = tool(&jvm, "attach PID profiler event=wall,threads -d 200ms").run();
        assert!(output.assert_clean().stdout().contains("[main];App.main;"));
        assert_eq!((output.coverage().len(), output.stderr()), (1, ""));

        // Both runs were those of one copy of the library, whose folder is gone.
        let maps = fs::read_to_string(format!("/proc/{}/maps", jvm.pid())).unwrap();
        let mut copies = Vec::from_iter(
            maps.lines()
                .filter_map(|it| it[it.find('/')?..].strip_suffix("/libprofiler.so (deleted)")),
        );
        copies.dedup();
        assert!(matches!(copies[..], [folder] if !fs::exists(folder).unwrap()), "{copies:?}");
        assert!(
            !fs::exists(format!("/tmp/.attach_pid{}", jvm.pid())).unwrap()
                && names(jvm.dir()).is_empty()
        );
        assert!(!assert_undisturbed(jvm).stderr().contains("profiler:"));
    }
}

#[test]
fn a_jvm_is_found_by_its_name_if_only_one_has_it() {
    let name = format!("Named{}", process::id());
    let start = || ready(newest().java(&program(&name)).without_options().arg("password"));
    std::sync::LazyLock::force(&TOOL);
    let (first, second) = (start(), start());
    let list = tool(&first, "list").run();
    let listed = list.assert_clean().stdout().lines().filter(|it| it.ends_with(&name));
    let mut pids = Vec::from_iter(
        listed.map(|it| it.split_whitespace().next().unwrap().parse::<u32>().unwrap()),
    );
    pids.retain(|&pid| pid == first.pid() || pid == second.pid());
    assert_eq!(pids.len(), 2);

    let words = format!("attach {name} heapmap");
    assert_refused(&tool(&first, &words).run(), &second.pid().to_string());
    assert_undisturbed(second);
    let output = tool(&first, &words).run();
    assert!(
        output
            .assert_clean()
            .stdout()
            .contains(&format!("Covers process {} ({name}, ", first.pid()))
    );
    assert_refused(&tool(&first, &format!("attach No{name} heapmap")).run(), "no JVM is called");
    assert_undisturbed(first);
}

#[test]
fn help_and_refusals_reach_the_caller() {
    let jvm = ready(
        app(newest())
            .jvm_args((newest().version() >= 21).then_some("-XX:+EnableDynamicAgentLoading")),
    );
    assert!(tool(&jvm, "status PID").run().assert_clean().stdout().contains("has no agent"));
    for words in ["attach PID tracer help", "attach PID tracer --help"] {
        let help = tool(&jvm, words).run();
        assert!(
            help.assert_clean().stdout().contains("slower=DURATION") && help.stderr().is_empty()
        );
    }
    assert!(tool(&jvm, "attach PID --help").run().assert_clean().stdout().contains("Usage: jvmti"));
    for words in ["status PID tracer", "status PID"] {
        assert!(tool(&jvm, words).run().assert_clean().stdout().contains("tracer: no run is on"));
    }
    let dashed = tool(&jvm, "attach PID profiler --event=cpu").run();
    assert!(dashed.assert_exit(2).stderr().contains("options have no dashes"));
    let misspelt = tool(&jvm, "attach PID tracer method=App::mian -d 100ms").run();
    assert!(
        misspelt
            .assert_clean()
            .stderr()
            .starts_with("tracer: method=App::mian has matched nothing yet")
    );
    let misspelt = tool(&jvm, "attach PID profiler event=lock label=App::mian -d 100ms").run();
    assert!(
        misspelt
            .assert_clean()
            .stderr()
            .starts_with("profiler: label=App::mian has matched nothing yet")
    );
    for (words, cause) in [
        ("attach PID tracer -d 1", "tracer: say what to trace"),
        ("attach PID timers colour", "timers: unknown option `colour`"),
        ("attach PID timers -o x.jfr", "does not write that format"),
        ("attach PID timers -o no/such/x", "its directory does not exist"),
        ("attach PID timers -d soon", "-d soon: expected a duration"),
        ("attach PID timers file=x.txt", "give `-o x.txt` for here"),
        ("attach PID profiler cpu -d 1", "did you mean `event=cpu`?"),
        ("attach PID profiler -o collapsed", "write format=collapsed for that format"),
        ("attach PID timers stop", "is a command: jvmti stop"),
        ("attach PID timer", "has gctest, heapmap, profiler, timers, tracer"),
        ("attach timers PID", "the JVM comes before the agent"),
        ("attach PID /etc/passwd", "not a shared library"),
        ("stop PID gctest", "libgctest.so is not loaded"),
        ("dump PID timers", "timers: not running"),
    ] {
        let output = tool(&jvm, words).run();
        assert_refused(&output, cause);
        assert!(names(output.dir()).is_empty(), "{words}");
    }
    assert_eq!(assert_undisturbed(jvm).stderr(), "");
}

#[test]
fn status_tells_two_builds_of_an_agent_apart() {
    let jvm = ready(app(newest()));
    let folder = tempfile::tempdir().unwrap();
    let (rebuilt, mut bytes) =
        (folder.path().join("libtimers.so"), fs::read(build_package("timers")).unwrap());
    bytes.push(0);
    fs::write(&rebuilt, bytes).unwrap();
    tool(&jvm, "attach PID timers -d 1ms").run().assert_clean();
    let rebuilt = rebuilt.display();
    tool(&jvm, &format!("attach PID {rebuilt} file={rebuilt}.txt")).run().assert_clean();
    let status = tool(&jvm, &format!("status PID {rebuilt}")).run();
    let text = status.assert_clean().stdout();
    assert!(text.contains(&format!(", the same as {rebuilt}:\ntimers: running since")), "{text}");
    assert!(text.contains("/libtimers.so:\ntimers: no run is on"), "{text}");
    assert_undisturbed(jvm);
}

#[test]
fn a_pattern_keeps_the_commas_of_its_parameters() {
    let jvm = ready(app(newest()));
    let output =
        tool(&jvm, "attach PID tracer -d 1ms").arg("method=App::absent(int, String)").run();
    assert!(output.assert_clean().stdout().contains("App::absent(int, String)"));
    assert_undisturbed(jvm);
}

#[test]
fn long_options_work_where_the_jvm_takes_them_and_are_else_refused() {
    for jdk in jdks().filter(|jdk| jdk.version() != 24) {
        let (jvm, pattern) = (ready(app(jdk)), "a".repeat(2000));
        let words = format!("attach PID profiler event=lock format=json exclude={pattern} -d 1ms");
        let output = tool(&jvm, &words).run();
        if jdk.version() >= 25 {
            assert!(output.assert_clean().stdout().contains(&pattern));
        } else {
            assert_refused(&output, "are too long");
        }
        assert_undisturbed(jvm);
    }
}

#[test]
fn lines_come_as_they_are_written_and_ctrl_c_still_gives_the_report() {
    for jdk in jdks() {
        let mut jvm = ready(app(jdk));
        let mut command = tool(&jvm, "attach PID gctest").spawn();
        command.wait_for("GC worker started");
        jvm.send_line("gc");
        command.wait_for("GarbageCollectionFinish");
        command.signal(Signal::Interrupt);
        let output = command.finish();
        assert!(output.assert_clean().stdout().lines().last().unwrap().starts_with("Summary: "));
        assert!(tool(&jvm, "status PID gctest").run().stdout().contains("no run is on"));
        assert_undisturbed(jvm);
    }
}

#[test]
fn commands_reach_an_agent_that_was_loaded_at_launch_or_left_running() {
    let jvm = ready(app(newest()).agent(build_package("profiler"), "event=lock,file=own.json"));
    let status = tool(&jvm, "status PID profiler").run();
    assert!(status.assert_clean().stdout().contains("with event=lock; reports go to"));
    assert_refused(&tool(&jvm, "attach PID profiler -d 1").run(), "already running");
    assert!(
        tool(&jvm, "stop PID profiler -o x.html")
            .run()
            .assert_clean()
            .read("x.html")
            .starts_with("<!doctype")
    );
    assert_eq!(names(jvm.dir()), ["own.json"]);
    tool(&jvm, "start PID profiler").run().assert_clean();
    tool(&jvm, "reset PID profiler").run().assert_clean();

    let left =
        tool(&jvm, &format!("attach PID timers file={}/left.txt", jvm.dir().display())).run();
    assert!(left.assert_clean().stderr().contains("the run goes on"));
    let dump = tool(&jvm, "dump PID timers format=json").run();
    assert!(dump.assert_clean().stdout().starts_with(r#"{"elapsed_ns""#));
    assert!(assert_undisturbed(jvm).read("left.txt").starts_with("CPU time by thread"));
}

#[test]
fn each_period_arrives_and_a_sudden_end_is_a_failure() {
    let jvm = ready(app(newest()));
    let command = tool(&jvm, "attach PID timers every=100ms -o cpu-%p-%t.json").spawn();
    await_run(&jvm, "timers");
    while names(command.dir()).len() < 4 {
        await_run(&jvm, "timers");
    }
    jvm.signal(Signal::Kill);
    let output = command.finish();
    assert_refused(&output, "ended without its last report");
    let mut periods = Vec::new();
    for name in names(output.dir()) {
        assert!(name.starts_with(&format!("cpu-{}-20", jvm.pid())), "{name}");
        let report: Value = serde_json::from_str(&output.read(name)).unwrap();
        periods.push(["from_ms", "to_ms"].map(|it| report["covers"][it].as_u64().unwrap()));
    }
    periods.sort();
    assert!(periods.windows(2).all(|pair| pair[0][1] == pair[1][0]), "{periods:?}");
}

#[test]
fn earlier_lines_and_periods_are_never_replaced() {
    let (jvm, dir) = (ready(app(newest())), tempfile::tempdir().unwrap());
    for words in ["gctest -o gc.txt", "timers -o cpu-%t.txt"].repeat(3) {
        tool(&jvm, &format!("attach PID {words} -d 1ms")).current_dir(&dir).run().assert_clean();
    }
    let names = names(&dir);
    assert!(names.len() == 6 && names[3..] == ["gc.txt", "gc.txt.0", "gc.txt.1"], "{names:?}");
    for name in &names[3..] {
        let text = fs::read_to_string(dir.path().join(name)).unwrap();
        assert!(text.starts_with("VMInit") && text.matches("Summary").count() == 1, "{text}");
    }
    assert_undisturbed(jvm);
}

#[test]
fn two_commands_share_one_copy_of_an_agent_and_no_file() {
    let (jvms, dir) = ([(); 2].map(|()| ready(app(newest()))), tempfile::tempdir().unwrap());
    let start = |jvm| tool(jvm, "attach PID timers -o same.txt").current_dir(&dir).spawn();
    let commands = [&jvms[0], &jvms[0], &jvms[1]].map(start);
    jvms.iter().for_each(|jvm| await_run(jvm, "timers"));
    let is_waiting = |command: &&Jvm| fs::read_link(format!("/proc/{}/exe", command.pid())).is_ok();
    while commands.iter().filter(is_waiting).count() == 3 {
        await_run(&jvms[0], "timers");
    }
    drop(jvms.map(assert_undisturbed));
    let outputs = commands.map(Jvm::finish);
    assert_eq!(outputs.iter().filter(|it| it.stderr().contains("already running")).count(), 1);
    assert_eq!(names(&dir).len(), 2);
}

#[test]
fn standard_output_has_each_period_once_and_no_report_for_a_data_dump() {
    let jvm = ready(app(newest()));
    let mut command = tool(&jvm, "attach PID timers format=json every=50ms").spawn();
    for _ in 0..3 {
        command.wait_for("covers");
        jvm.request_data_dump();
    }
    command.signal(Signal::Terminate);
    let output = command.finish();
    let reports =
        output.assert_clean().stdout().lines().map(|it| serde_json::from_str::<Value>(it).unwrap());
    let periods = Vec::from_iter(reports.map(|mut it| it["covers"].take()));
    assert!(periods.windows(2).all(|pair| pair[0]["to_ms"] == pair[1]["from_ms"]), "{periods:?}");
}

#[test]
fn the_exit_of_the_jvm_ends_the_run_with_its_report() {
    let jvm = ready(app(newest()));
    let command = tool(&jvm, "attach PID timers -d 1h -o cpu.txt").spawn();
    await_run(&jvm, "timers");
    assert_undisturbed(jvm);
    assert!(command.finish().assert_clean().read("cpu.txt").contains("ended   main"));
}

#[test]
fn a_terminal_shows_progress() {
    let jvm = ready(app(newest()));
    if Command::new("script").arg("-V").output().is_err() {
        return newest().skip("needs `script`, of util-linux");
    }
    let line =
        format!("stty cols 100; '{}' attach {} timers -d 0.5 -o x", TOOL.display(), jvm.pid());
    let output =
        newest().exec("script").args(["-qec", &line, "/dev/null"]).env("TERM", "xterm").run();
    assert!(
        output.assert_clean().stdout().contains("=> ")
            && output.stdout().contains("Ctrl-C ends the run")
    );
}

#[test]
fn an_agent_without_runs_gets_its_options_as_they_are() {
    let folder = tempfile::tempdir().unwrap();
    let code = "#include <stdio.h>\nint Agent_OnAttach(void *vm, char *options, void *unused) {
        fprintf(stderr, \"got %s\\n\", options); return *options == 'x' ? 7 : 0; }";
    let library = c_library(folder.path(), "echo", code);
    let (library, plain) = (library.display(), build_package("bench-noop"));
    for jdk in jdks() {
        let jvm = ready(app(jdk));
        let output = tool(&jvm, &format!("attach PID {library} a=1 file=b")).run();
        assert!(output.assert_clean().stderr().contains("go to the JVM's own output"));
        assert_refused(
            &tool(&jvm, &format!("attach PID {library} x")).run(),
            "refused, with code 7",
        );
        assert_refused(
            &tool(&jvm, &format!("attach PID {library} -d 1")).run(),
            "no runs or reports",
        );
        assert_refused(&tool(&jvm, &format!("stop PID {library}")).run(), "does not take commands");
        // It needs a capability that only a launch offers.
        assert_refused(
            &tool(&jvm, &format!("attach PID {}", plain.display())).run(),
            "bench_noop: ",
        );
        let output = assert_undisturbed(jvm);
        assert!(
            output.stderr().contains("got a=1,file=b\n")
                && !output.stderr().contains("bench_noop: ")
        );
    }
}
