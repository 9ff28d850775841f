//! The JVM does not verify its own classes after a rewrite, so this test has it do so. Other compilers
//! than javac get the same.

use std::collections::BTreeMap;
use std::io::Write;
use std::time::Duration;

use super::*;

/// An agent and its wishes. Between them they use every instruction that the weaver writes.
const WAYS: [(&str, &str); 6] = [
    ("probes", "enter exit arguments timed count tally quiet"),
    ("powers", "acts"),
    ("powers", "lines"),
    ("probes", "exit slow tally quiet"),
    ("probes", "enter arguments tally quiet"),
    ("powers", "results"),
];

/// Links every `step`th class under a probe of all methods, and gives how many classes and methods
/// those were.
fn link(jdk: &Jdk, jars: &[&str], (agent, wishes): (&str, &str), step: &str) -> [usize; 2] {
    let program = Program::file("java/probes/JdkClasses.java").and_file("java/probes/Powers.java");
    let program = jars.iter().fold(program, Program::class_path);
    let options = if agent == "probes" { "driver=JdkClasses" } else { "" };
    let java = jdk.java(&program).agent(build_example(agent), options).jvm_arg("-Xverify:all");
    let java = java.jvm_args((!jars.is_empty()).then(|| format!("-Djars={}", jars.join(":"))));
    let output = java.args(["link", step, wishes]).time_limit(Duration::from_secs(900)).run();
    let lines = lines(&output);
    assert!(!lines[0].starts_with("FAILED"), "{}", lines[..lines.len().min(60)].join("\n"));

    let mut reasons = BTreeMap::<_, usize>::new();
    for line in lines[1..].iter().filter(|it| !it.is_empty()) {
        *reasons.entry(line.split_once(": ").unwrap().1).or_default() += 1;
    }
    let is_fault =
        |why: &&str| ["malformed", "did not", "loader"].iter().any(|it| why.contains(it));
    assert!(!reasons.keys().any(is_fault), "{reasons:#?}");
    let (classes, methods) = lines[0].split_once(' ').unwrap();
    if step == "1" {
        let what = format!("JDK {} {jars:?}, {wishes}", jdk.version());
        let summary = format!("{what}: {methods} methods of {classes} classes");
        let _ = writeln!(std::io::stderr(), "{summary}; skipped {reasons:#?}");
    }
    [classes, methods].map(|it| it.parse().unwrap())
}

#[test]
fn every_probed_class_of_the_jdk_passes_verification() {
    let is_whole = std::env::var_os("JVMTI_PROBE_WHOLE_JDK").is_some();
    let (step, least) = if is_whole { ("1", 140_000) } else { ("40", 15_000) };
    for jdk in jdks() {
        // JDK 8, 17 and 25 each take another of the first three.
        let ways = if is_whole { &WAYS[..] } else { &WAYS[jdk.version() as usize / 9 % 3..][..1] };
        for &way in ways {
            let [_, methods] = link(jdk, &[], way, step);
            assert!(methods > least, "{way:?}: {methods}");
        }
    }
}

/// `JVMTI_PROBE_JARS` has a class path for each language, with spaces between them.
#[test]
fn every_probed_class_of_other_languages_passes_verification() {
    let paths = std::env::var("JVMTI_PROBE_JARS").unwrap_or_default();
    for jdk in jdks() {
        if paths.is_empty() {
            jdk.skip("JVMTI_PROBE_JARS is not set");
        }
        for jars in paths.split_whitespace().map(|path| Vec::from_iter(path.split(':'))) {
            let linked = WAYS.map(|way| link(jdk, &jars, way, "1"));
            // A class that lacks another is left out, so no probe may add to those.
            assert!(linked.iter().all(|it| it[0] == linked[0][0] && it[0] > 2000), "{linked:?}");
            // The JDK's own classes that get loaded have fewer methods.
            assert!(linked.iter().all(|it| it[1] > 25_000), "{linked:?}");
        }
    }
}
