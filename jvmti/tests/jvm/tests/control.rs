//! What `Controlled` promises to an agent's author. The package `faults` tests the commands.

use std::fs;
use std::path::PathBuf;

use jvmti::testing::{Finished, Jdk, Jvm, Launch, Program, build_example, jdks};

fn agent() -> PathBuf {
    build_example("control")
}

fn java(jdk: &Jdk) -> Launch {
    let launch = jdk.java(&Program::file("java/Lifecycle.java")).env("RUST_BACKTRACE", "0");
    // Without this flag, JDK 21 warns of each attach.
    launch.jvm_args((jdk.version() >= 21).then_some("-XX:+EnableDynamicAgentLoading"))
}

fn launch(options: &str) -> Launch {
    java(jdks().last().unwrap()).agent(agent(), options)
}

fn running(launch: Launch) -> Jvm {
    let mut jvm = launch.spawn();
    jvm.wait_for("main");
    jvm
}

#[track_caller]
fn assert_both_bombs_were_contained(output: &Finished) {
    let said = output.assert_clean().stderr();
    assert_eq!(said.matches("dropping what was held: panicked: boom").count(), 2, "{said}");
}

#[test]
fn held_things_may_panic_when_a_launch_fails_to_begin() {
    for jdk in jdks() {
        assert_both_bombs_were_contained(&java(jdk).agent(agent(), "bombs,fail").run());
    }
}

#[test]
fn held_things_may_panic_when_an_attach_fails_to_begin() {
    for jdk in jdks() {
        let jvm = running(java(jdk));
        jvm.attach(agent(), "bombs,fail").unwrap_err();
        jvm.attach(agent(), "file=report").unwrap();
        let output = jvm.finish();
        assert_both_bombs_were_contained(&output);
        assert!(output.stderr().contains("cannot begin"));
        assert_eq!(output.read("report"), "Collapsed End\n");
    }
}

#[test]
fn held_things_may_panic_when_a_run_ends() {
    for jdk in jdks() {
        let output = java(jdk).agent(agent(), "bombs,file=report").run();
        assert_both_bombs_were_contained(&output);
        assert_eq!(output.read("report"), "Collapsed End\n");
    }
}

/// The agent has only `new`, so nothing asks for its guards until that uses the JVM.
#[test]
fn an_agent_without_handlers_gets_its_guards() {
    for jdk in jdks() {
        if jdk.version() < 21 {
            jdk.skip("needs shared arenas");
            continue;
        }
        let verbose = || java(jdk).jvm_args(["-verbose:class"]);
        let is_guarded = |output: Finished| output.stdout().contains("foreign.SharedSession ");
        assert!(!is_guarded(verbose().run()));
        assert!(is_guarded(verbose().agent(agent(), "file=report").run()));
        let mut jvm = verbose().spawn();
        jvm.wait_for("Lifecycle source");
        jvm.attach(agent(), "file=report").unwrap();
        assert!(is_guarded(jvm.finish()));
    }
}

#[test]
fn holding_fails_before_the_options_are_read() {
    let output = launch("hold_early").run();
    assert!(!output.status().success());
    assert!(output.stderr().contains("has not called `control::options`"), "{}", output.stderr());
}

#[test]
fn reading_the_options_again_drops_nothing() {
    let output = launch("hold_early,file=report").run();
    assert_eq!(output.assert_clean().stderr().lines().next(), Some("control: still held"));
}

#[test]
fn the_ending_chooses_the_format_and_must_not_contradict_it() {
    let lacks =
        "but this agent does not write that format; it writes collapsed, pprof, flame-graph";
    let jvm = running(launch("file=report"));
    let mut refusals = String::new();
    for (file, options, outcome) in [
        ("x.prof", "", Ok("Pprof")),
        ("x.pprof", "", Ok("Pprof")),
        ("x.pb.gz", "format=pprof", Ok("Pprof")),
        ("x.SVG", "", Ok("FlameGraph")),
        ("x.svg", "format=Flame_Graph", Ok("FlameGraph")),
        ("x.collapsed", "format=text", Ok("Collapsed")),
        ("x.gz", "format=pprof", Ok("Pprof")),
        (
            "y.svg",
            "format=pprof",
            Err("svg, which asks for flame-graph, but format=pprof was given; change one of them"
                .to_owned()),
        ),
        ("y.jfr", "", Err(format!("jfr, {lacks}"))),
        ("y.json", "", Err(format!("json, {lacks}"))),
    ] {
        let worked = jvm.attach(agent(), &format!("dump,file={file},{options}")).is_ok();
        let written = fs::read_to_string(jvm.dir().join(file)).ok();
        assert_eq!(
            (worked, written),
            (outcome.is_ok(), outcome.as_ref().ok().map(|it| format!("{it} Dump\n")))
        );
        refusals
            .extend(outcome.err().map(|it| format!("control: the file's name ends in .{it}\n")));
    }
    assert_eq!(jvm.finish().assert_clean().stderr(), refusals);
}

#[test]
fn help_promises_no_format_that_the_agent_lacks() {
    let output = launch("help").run();
    assert!(output.stdout().contains("format=collapsed|") && !output.stdout().contains("json"));
}

#[test]
fn a_report_is_told_its_reason() {
    let mut jvm = running(launch(""));
    jvm.request_data_dump();
    jvm.wait_for("Collapsed Dump");
    for (command, reason) in
        [("dump", "Dump"), ("stop", "End"), ("duration=1ms", "End"), ("every=10ms", "Dump")]
    {
        jvm.attach(agent(), command).unwrap();
        jvm.wait_for(&format!("Collapsed {reason}"));
    }
    for command in ["stop", "every=10ms,file=%t"] {
        jvm.attach(agent(), command).unwrap();
    }
    let (dir, mut reports) = (jvm.dir().to_owned(), Vec::new());
    while !reports.contains(&"Collapsed Period\n".to_owned()) {
        jvm.wait_for("Covers process");
        reports = fs::read_dir(&dir)
            .unwrap()
            .filter_map(|it| fs::read_to_string(it.unwrap().path()).ok())
            .collect();
    }
    jvm.finish().assert_clean();
}

#[test]
fn by_default_periods_and_runs_are_apart_and_the_options_stay() {
    let agent = build_example("control_defaults");
    let jvm = running(java(jdks().last().unwrap()).agent(&agent, "only=control,file=first"));
    jvm.attach(&agent, "stop").unwrap();
    jvm.attach(&agent, "only=probe").unwrap_err();
    jvm.attach(&agent, "file=x").unwrap_err();
    // Each timed run starts one thread of that name, its timer.
    jvm.attach(&agent, "only=control,every=100ms,file=%t").unwrap();
    let counts = || {
        let files = fs::read_dir(jvm.dir()).unwrap().map(|it| it.unwrap());
        let reports = files.filter(|it| it.file_name().to_string_lossy().starts_with("20"));
        Vec::from_iter(
            reports.map(|it| fs::read_to_string(it.path()).unwrap().parse::<u64>().unwrap()),
        )
    };
    while counts().len() < 3 {
        jvm.attach(&agent, "status,log=log").unwrap();
    }
    jvm.attach(&agent, "stop").unwrap();
    assert_eq!(counts().iter().sum::<u64>(), 1);
    jvm.attach(&agent, "only=control,file=last").unwrap();
    let (output, why) = (jvm.finish(), "this agent keeps the options that it was loaded with");
    assert_eq!(
        output.assert_clean().stderr(),
        format!(
            "control_defaults: cannot change `only`: {why}\ncontrol_defaults: cannot leave out `only`: {why}\n"
        )
    );
    assert!(
        output.read("last") == "0"
            && output.coverage().last().unwrap().contains("with only=control;")
    );
}
