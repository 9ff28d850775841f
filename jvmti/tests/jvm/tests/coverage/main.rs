//! Every function and event of JVMTI is wrapped, and gives the right answers on each JDK.

mod capabilities;
mod code;
mod table;
#[path = "../common/updates.rs"]
mod updates;

use std::collections::BTreeSet;

use jvmti::testing::{Finished, Jdk, Launch, Program, build_example, jdks};

/// The checks in `agents/coverage`, in the order in which they run.
const CHECKS: &str = "fields calls arrays natives classes code redefinition modules threads stacks \
    monitors signals storage suspension virtual_suspension suspended_frames locals early_returns \
    frame_pops virtual_frames tags objects references execution watches lives memory compilation \
    properties clocks raw_monitors extensions data_dump";

/// The recorder depends on the calling convention.
const RECORDS: bool = cfg!(all(target_os = "linux", target_pointer_width = "64"));

fn program(main: &str) -> Program {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/java/coverage")).unwrap();
    let files: BTreeSet<_> = folder.map(|entry| entry.unwrap().path()).collect();
    let program = Program::precompiled(main).and_source("CoverageCode", code::source());
    files.into_iter().fold(program, Program::and_file)
}

fn recorded(launch: Launch) -> Launch {
    if RECORDS { launch.agent(build_example("coverage_recorder"), "") } else { launch }
}

fn run_safe_agent(jdk: &Jdk) -> Finished {
    let is_offered = |&check: &&str| check != "compilation" || updates::reports_compiled_code(jdk);
    let checks = Vec::from_iter(CHECKS.split(' ').filter(is_offered));
    let mut jvm = recorded(jdk.java(&program("Coverage")))
        .agent(build_example("coverage"), "")
        .jvm_args(["-Xmx128m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"])
        .jvm_args(["-Dcoverage.word=given", "-Djdk.virtualThreadScheduler.parallelism=4"])
        .args(&checks)
        .spawn();
    jvm.wait_for("awaiting a request");
    jvm.request_data_dump();
    let output = jvm.finish();
    let stdout = output.stdout();
    let failures: Vec<_> = stdout.lines().filter(|line| line.contains("FAILED")).collect();
    assert!(failures.is_empty(), "{jdk}:\n{}", failures.join("\n"));
    output.assert_clean();
    assert!(!output.stderr().contains("coverage: "), "a handler failed");
    for check in checks {
        assert!(stdout.contains(&format!("done {check}.")), "{check} did not finish");
    }
    assert!(stdout.starts_with("vm_start Start false\nstart Live\n"));
    assert!(stdout.contains("vm_death Live\n"));
    code::assert_as_javap_says(jdk, &program("Coverage").classes(jdk), stdout);
    output
}

fn run_unsafe_agent(jdk: &Jdk) -> Finished {
    let (classes, boot) = (program("Coverage").classes(jdk), tempfile::tempdir().unwrap());
    let loose = "CoverageLoose.class";
    std::fs::copy(classes.join(loose), boot.path().join(loose)).unwrap();
    let output = recorded(jdk.java(&Program::precompiled("CoverageUnsafe").class_path(classes)))
        .agent(build_example("coverage_unsafe"), boot.path().to_str().unwrap())
        .jvm_arg("-Xshare:off")
        .run();
    let expected = [
        "rebound 5, original 2",
        "prefixed 3, then 4",
        "intercepted 4242",
        "loader null, patched-1",
        "redefined patched-2",
        "left with 77 and 77",
        "shortened to [a]",
    ];
    assert_eq!(output.assert_clean().stdout().lines().collect::<Vec<_>>(), expected);
    output
}

/// The names of the slots that the recorder marked with `what`.
fn marked<'t>(record: &str, what: &str, table: &[&'t str]) -> BTreeSet<&'t str> {
    let slots = record.lines().filter_map(|line| line.strip_prefix(what));
    slots.map(|slot| table[slot.trim().parse::<usize>().unwrap()]).collect()
}

#[test]
fn every_function_and_event_gives_the_right_answers() {
    let (functions, events) = (table::function_slots(), table::event_slots());
    for jdk in jdks() {
        let outputs = [run_safe_agent(jdk), run_unsafe_agent(jdk)];
        if !RECORDS {
            jdk.skip("the record of calls needs 64-bit Linux");
            continue;
        }
        if !updates::reports_compiled_code(jdk) {
            continue;
        }
        let record = outputs.map(|output| output.read("recorded.txt")).concat();
        let offered = marked(&record, "exists", &functions);
        let unused = &offered - &marked(&record, "succeeded", &functions);
        assert!(unused.is_empty(), "{jdk}: never succeeded: {unused:?}");
        if jdk.version() >= 25 {
            assert_eq!(offered, table::named(&functions));
        }

        let exists = |event: &&str| match *event {
            "SampledObjectAlloc" => jdk.version() >= 11,
            "VirtualThreadStart" | "VirtualThreadEnd" => jdk.version() >= 21,
            _ => true,
        };
        let expected = table::named(&events).into_iter().filter(exists).collect();
        assert_eq!(marked(&record, "delivered", &events), expected, "{jdk}");
    }
}
