//! Commands, and bad options.

use std::fs;

use jvmti::testing::{Jvm, Program, build_agent, jdks};

use crate::{assert_near, program, weight};

const STEP_BYTES: u64 = 20_000 * 1024;

fn step(jvm: &mut Jvm, name: &str) {
    jvm.send_line(name);
    jvm.wait_for(&format!("did {name}"));
}

#[test]
fn stop_hands_sampling_to_another_profiler_and_start_takes_it_back() {
    for jdk in jdks().since(11) {
        let mut jvm = jdk.java(&program("Steps")).jvm_arg("-Xmx32m").spawn();
        jvm.wait_for("ready");
        let (agent, dir) = (build_agent(), jvm.dir().to_owned());
        let read = |file: &str| fs::read_to_string(dir.join(file)).unwrap();
        // A copy of the library is another agent to the JVM.
        let other = dir.join(agent.file_name().unwrap());
        fs::copy(&agent, &other).unwrap();

        jvm.attach(&agent, "dump").unwrap_err();
        jvm.wait_for("not running in this JVM");
        jvm.attach(&agent, "interval=4k,file=p").unwrap();
        step(&mut jvm, "first");
        jvm.request_data_dump();
        assert_near("first", weight(&read("p"), "Steps.first"), STEP_BYTES, 50);
        jvm.attach(&agent, "dump,file=now,format=json").unwrap();
        assert!(read("now").contains(r#""Steps.first""#));

        jvm.attach(&agent, "stop").unwrap();
        jvm.attach(&other, "start,interval=4k,file=other").unwrap();
        jvm.attach(&agent, "start").unwrap_err();
        jvm.wait_for("another agent holds it");
        step(&mut jvm, "second");
        jvm.attach(&other, "stop").unwrap();
        jvm.attach(&agent, "start").unwrap();
        step(&mut jvm, "third");

        let output = jvm.finish();
        output.assert_clean();
        let seen = |file| {
            ["Steps.first", "Steps.second", "Steps.third"].map(|part| weight(&read(file), part) > 0)
        };
        assert_eq!((seen("p"), seen("other")), ([false, false, true], [false, true, false]));
    }
}

#[test]
fn a_run_inherits_no_option_and_no_sample() {
    for jdk in jdks().since(11) {
        let first = "interval=0,threads,exclude=*.first,format=json,file=before";
        let mut jvm = jdk.java(&program("Steps")).agent(build_agent(), first).spawn();
        jvm.wait_for("ready");
        step(&mut jvm, "second");
        jvm.attach(build_agent(), "start").unwrap_err();
        jvm.wait_for("already running");
        for options in ["stop", "start,interval=4k,file=p"] {
            jvm.attach(build_agent(), options).unwrap();
        }
        step(&mut jvm, "first");
        let output = jvm.finish();
        let profile = output.assert_clean().read("p");
        assert!(
            weight(&profile, "Steps.first") > 0 && output.read("before").contains("Steps.second")
        );
        assert!(!profile.contains("Steps.second") && !profile.contains("[main]"), "{profile}");
        assert!(matches!(output.coverage(), [line] if line.contains("with interval=4k;")));
    }
}

#[test]
fn live_objects_are_in_the_file_of_each_later_period() {
    let Some(jdk) = jdks().since(11).next() else { return };
    let source = "class Keeps { static byte[] kept;
        public static void main(String[] args) throws Exception {
            kept = new byte[8 << 20]; System.gc(); System.in.read();
        } }";
    let launch = jdk.java(&Program::source("Keeps", source));
    let mut jvm = launch.agent(build_agent(), "event=live,every=50ms,file=%t").spawn();
    let dir = jvm.dir().to_owned();
    let files =
        || fs::read_dir(&dir).unwrap().filter_map(|it| fs::read_to_string(it.unwrap().path()).ok());
    while files().filter(|it| it.contains("Keeps.main;byte[] 8")).count() < 3 {
        jvm.wait_for("Covers process");
    }
    jvm.finish().assert_clean();
}

#[test]
fn formats_are_taken_as_people_type_them() {
    let java = jdks().next().unwrap().java(&program("Steps"));
    let mut jvm = java.agent(build_agent(), "event=wall,interval=1ms,format=json,file=p").spawn();
    jvm.wait_for("ready");
    let dump = |file: &str, format: &str| {
        jvm.attach(build_agent(), &format!("dump,file={file},{format}")).unwrap();
        String::from_utf8_lossy(&fs::read(jvm.dir().join(file)).unwrap()).into_owned()
    };
    // A command can come before the first sample. The JVM's time limit ends the wait.
    while dump("a", "format=collapsed").is_empty() {}
    for (file, format) in [("a", "format=TEXT"), ("a.txt", "format=folded"), ("a.folded", "")] {
        assert!(weight(&dump(file, format), "Steps.main") > 0, "{file},{format}");
    }
    for (file, format, start) in [
        ("b", "format=svg", "<?xml"),
        ("b.SVG", "", "<?xml"),
        ("c.htm", "", "<!doctype html"),
        ("c.html", "format=htm", "<!doctype html"),
        ("d", "", r#"{"event":"wall""#),
    ] {
        let report = dump(file, format);
        assert!(
            report.starts_with(start) && report.contains("event=wall,interval=1ms"),
            "{file},{format}"
        );
    }
    jvm.attach(build_agent(), "dump,file=no.svg,format=text").unwrap_err();
    jvm.wait_for("ends in .svg, which asks for svg, but format=text was given");
    assert!(!jvm.finish().assert_clean().dir().join("no.svg").exists());
}

#[test]
fn bad_options_stop_the_launch_and_name_the_cause() {
    let jdk = jdks().next().unwrap();
    let mut cases = vec![
        ("interval=10ms", "interval for event=alloc"),
        ("interval=2g", "less than 2g"),
        ("event=wall,label=Shop::sell", "so give file=PATH"),
        ("event=lock,recompile", "only with event=cpu and event=wall"),
        ("event=wall,interval=0", "at least 100us"),
        ("event=cpu,interval=1us", "at least 100us"),
        ("event=lock,interval=1k", "interval for event=lock"),
        ("format=json,file=p.svg", "asks for svg"),
        ("event=wall,interval=10m", "write 10ms, or 10min for minutes"),
        ("event=cpu,interval=10", "10ms, or 10s?"),
        ("stop", "not running in this JVM"),
        ("stop,start", "only one of"),
    ];
    cases.extend((jdk.version() < 11).then_some(("", "needs JDK 11")));
    for (options, cause) in cases {
        let output = jdk.java(&program("Steps")).agent(build_agent(), options).run();
        assert!(!output.status().success() && output.stderr().contains(cause), "{options}");
    }
}
