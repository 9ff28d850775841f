//! gctest on real JVMs.

use jvmti::testing::{Finished, Jdk, Launch, Program, build_agent, jdks};
use serde_json::Value;

const JSON: &str = "format=json,file=gc.json";
const MIB: u64 = 1 << 20;

fn java(jdk: &Jdk, steps: &str) -> Launch {
    jdk.java(&Program::file("tests/java/Pauses.java")).args(steps.split(' '))
}

fn with_log(jdk: &Jdk, launch: Launch) -> Launch {
    launch.jvm_arg(if jdk.version() == 8 { "-Xloggc:gc.log" } else { "-Xlog:gc,gc+phases:gc.log" })
}

/// The lines of the JVM's own log that give a pause's length.
fn logged_pauses(output: &Finished) -> usize {
    let is_pause = |line: &&str| line.contains(" Pause ") && line.ends_with("ms");
    output.read("gc.log").lines().filter(is_pause).count()
}

fn number(record: &Value, key: &str) -> u64 {
    record[key].as_u64().unwrap_or_else(|| panic!("no {key} in {record}"))
}

/// Gives the pauses and the summary, once it has checked the one against the other.
fn records(stream: &str) -> (Vec<Value>, Value) {
    let mut pauses: Vec<Value> =
        stream.lines().map(|line| serde_json::from_str(line).expect(line)).collect();
    let summary = pauses.pop().expect("a summary");
    assert_eq!(summary["event"], "summary");
    assert_eq!((number(&summary, "pauses"), number(&summary, "dropped")), (pauses.len() as u64, 0));
    let (mut lengths, mut last_end) = (Vec::new(), 0);
    for (position, pause) in (1..).zip(&pauses) {
        assert_eq!((pause["event"].as_str(), number(pause, "number")), (Some("pause"), position));
        assert!(number(pause, "heap_used_bytes") <= number(pause, "heap_committed_bytes"));
        assert!(number(pause, "start_ns") >= last_end);
        last_end = number(pause, "start_ns") + number(pause, "duration_ns");
        lengths.push(number(pause, "duration_ns"));
    }
    lengths.sort();
    assert_eq!(number(&summary, "total_ns"), lengths.iter().sum::<u64>());
    for (key, percent) in [("median_ns", 50), ("p99_ns", 99), ("longest_ns", 100)] {
        let rank = (lengths.len() * percent).div_ceil(100);
        assert_eq!(number(&summary, key), rank.checked_sub(1).map_or(0, |index| lengths[index]));
    }
    (pauses, summary)
}

#[test]
fn agentlib_prints_the_markers_and_help() {
    for jdk in jdks() {
        let run = |agent| java(jdk, "gc gc").library(build_agent()).jvm_arg(agent).run();
        let output = run("-agentlib:gctest");
        let pause = [
            "GarbageCollectionStart... pause ",
            "GarbageCollectionFinish... ",
            "post-GarbageCollectionFinish actions... heap ",
        ];
        let lines: Vec<_> = output.assert_clean().stdout().lines().collect();
        // Before JDK 17, one `System.gc()` can be two pauses.
        let count = lines.len() / 3 - 1;
        let summary = format!("Summary: {count} pauses, total ");
        let markers = [
            vec!["VMInit...", "GC worker started..."],
            pause.repeat(count),
            vec!["Covers process ", &summary],
        ];
        assert!(count >= 2 && lines.len() == 3 * count + 4);
        assert!(lines.iter().zip(markers.concat()).all(|(line, marker)| line.starts_with(marker)));
        assert_eq!(output.stderr(), "");

        assert!(run("-agentlib:gctest=help").assert_clean().stdout().contains("track=CLASS"));
        let refused = run("-agentlib:gctest=trak=x");
        assert!(!refused.status().success() && refused.stderr().contains("track"));
    }
}

#[test]
fn counts_the_pauses_of_every_collector_up_to_the_exit() {
    for jdk in jdks() {
        for collector in ["G1", "Serial", "Parallel", "Z", "Shenandoah", "Epsilon"] {
            // A concurrent cycle that churn had started could pause after the JVM's death.
            let steps = if collector == "G1" { "churn hold gc gc gc" } else { "hold gc gc gc" };
            let output = with_log(jdk, java(jdk, steps))
                .jvm_args(["-XX:+UnlockExperimentalVMOptions", &format!("-XX:+Use{collector}GC")])
                .jvm_args(["-Xms512m", "-Xmx512m"])
                .jvm_args((collector == "G1").then_some("-Xmn16m"))
                .agent(build_agent(), JSON)
                .run();
            let said = format!("{}{}", output.stdout(), output.stderr());
            if said.contains("Unrecognized VM option") || said.contains("GC not supported") {
                jdk.skip(format_args!("it has no {collector} collector"));
                continue;
            }
            let (pauses, _) = records(&output.assert_clean().read("gc.json"));
            if collector == "Epsilon" {
                assert_eq!(pauses.len(), 0);
                continue;
            }
            assert!(pauses.len() >= if collector == "G1" { 8 } else { 3 }, "{collector}");
            if jdk.version() >= 17 && matches!(collector, "G1" | "Z" | "Shenandoah") {
                assert_eq!(pauses.len(), logged_pauses(&output), "{collector}");
            }
            let used = number(pauses.last().unwrap(), "heap_used_bytes");
            assert!((20 * MIB..64 * MIB).contains(&used), "{collector}: {used}");
        }
    }
}

#[test]
fn attaches_and_counts_freed_instances() {
    for jdk in jdks() {
        let mut jvm =
            java(jdk, "gc create wait gc wait release gc exit").jvm_arg("-XX:+UseG1GC").spawn();
        jvm.wait_for("waiting");
        jvm.attach(build_agent(), "format=json,track=").unwrap_err();
        jvm.attach(build_agent(), "format=json,track=Pauses$Tracked").unwrap();
        jvm.send_line("");
        jvm.wait_for(r#""tagged":1000,"freed":0"#);
        jvm.send_line("");
        let output = jvm.finish();
        let (pauses, summary) = records(&output.assert_exit(7).stdout().replace("waiting\n", ""));
        assert_eq!(pauses.len(), 2);
        assert_eq!((number(&summary, "tagged"), number(&summary, "freed")), (1000, 600));
    }
}

#[test]
fn tracks_from_launch_and_names_a_class_that_never_loads() {
    for jdk in jdks() {
        let mut jvm = java(jdk, "create gc wait release gc")
            .agent(build_agent(), "track=Pauses$Tracked")
            .spawn();
        jvm.wait_for("Pauses$Tracked: 1000 tagged, 0 freed");
        jvm.send_line("");
        assert!(jvm.finish().assert_clean().stdout().ends_with("1000 tagged, 600 freed\n"));

        let output = java(jdk, "create gc").agent(build_agent(), "track=Tracked").run();
        assert!(output.assert_clean().stderr().contains("no class named Tracked"));
    }
}

#[test]
fn reads_a_full_heap() {
    for jdk in jdks() {
        let launch = java(jdk, "exhaust gc").jvm_args(["-XX:+UseSerialGC", "-Xmx16m"]);
        let output = launch.agent(build_agent(), JSON).run();
        let (pauses, _) = records(&output.assert_clean().read("gc.json"));
        assert!(pauses.iter().any(|pause| number(pause, "heap_used_bytes") > 13 * MIB));
        assert_eq!(output.stderr(), "");
    }
}

#[test]
fn the_summary_is_last_and_whole_while_a_daemon_collects() {
    for jdk in jdks() {
        // Later JDKs can deadlock by themselves here if frees are reported: see docs/hazards.md.
        let track = if jdk.version() < 17 { ",track=java.lang.String" } else { "" };
        let options = format!("{JSON}{track}");
        let output = java(jdk, "storm exit").agent(build_agent(), &options).run();
        assert!(!records(&output.assert_exit(7).read("gc.json")).0.is_empty());
        assert_eq!(output.stderr(), "");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn failing_output_is_reported_and_does_not_hold_up_the_exit() {
    use std::io::Write;
    use std::os::fd::OwnedFd;
    use std::os::unix::net::UnixStream;

    for jdk in jdks() {
        let output = java(jdk, "gc gc exit").agent(build_agent(), "file=/dev/full").run();
        assert_eq!(output.assert_exit(7).stderr().matches("No space left").count(), 2);

        let (_stalled_reader, mut writer) = UnixStream::pair().unwrap();
        writer.set_nonblocking(true).unwrap();
        while writer.write(&[0; 4096]).is_ok() {}
        writer.set_nonblocking(false).unwrap();
        // JDK 8's launcher would itself block, on a warning of `-Xcheck:jni`.
        let output = java(jdk, "storm exit")
            .without_jni_checks()
            .agent(build_agent(), "format=json")
            .configure(|command| _ = command.stdout(OwnedFd::from(writer)))
            .run();
        assert!(output.assert_exit(7).stderr().contains("the summary is lost"));
    }
}
