//! gctest's `track` on real JVMs.

use jvmti::testing::{Jdk, Launch, Program, build_agent, jdks};

fn java(jdk: &Jdk, mode: &str, class: &str) -> Launch {
    let launch = jdk.java(&Program::file("tests/java/Track.java")).arg(mode);
    launch.agent(build_agent(), &format!("track={class}"))
}

#[test]
fn takes_subtypes_and_the_jvms_spelling_of_arrays() {
    for jdk in jdks() {
        for (class, tagged, freed) in [("Track$Shape+", 5, 3), ("[[LTrack$Square;", 2, 1)] {
            let mut jvm = java(jdk, "shapes", class).spawn();
            jvm.wait_for(&format!("{class}: {tagged} tagged, 0 freed"));
            jvm.send_line("");
            let output = jvm.finish();
            let summary = format!("{tagged} tagged, {freed} freed\n");
            assert!(output.assert_clean().stdout().ends_with(&summary));
            assert_eq!(output.stderr(), "");
        }
    }
}

#[test]
fn the_summary_counts_frees_that_the_jvm_never_reports() {
    for jdk in jdks() {
        if jdk.version() != 21 {
            jdk.skip("only on JDK 21 can a program collect after the last report of frees");
            continue;
        }
        let launch = java(jdk, "late", "Track$Shape+");
        let mut jvm = launch.jvm_arg("--add-opens=java.base/java.lang=ALL-UNNAMED").spawn();
        jvm.wait_for("5 tagged, 0 freed");
        assert!(jvm.finish().assert_clean().stdout().ends_with("5 tagged, 3 freed\n"));
    }
}

/// The second has so many supertypes that each class is asked for its own.
#[test]
fn takes_wildcards_and_exclusions() {
    let Some(jdk) = jdks().last() else { return };
    for (class, tagged, freed) in
        [("Track$*!*Square*", 3, 2), ("Track.Shape+!java.util.*+!*$Ci*+", 2, 1)]
    {
        let mut jvm = java(jdk, "shapes", class).spawn();
        jvm.wait_for(&format!("{class}: {tagged} tagged, 0 freed"));
        jvm.send_line("");
        let output = jvm.finish();
        assert!(
            output.assert_clean().stdout().ends_with(&format!("{tagged} tagged, {freed} freed\n"))
        );
        assert_eq!(output.stderr(), "");
    }
}

#[test]
fn an_interface_without_a_plus_gets_one_warning() {
    let Some(jdk) = jdks().last() else { return };
    let mut jvm = java(jdk, "shapes", "Track$Shape").spawn();
    jvm.wait_for("Track$Shape: 0 tagged");
    let output = jvm.finish();
    let advice = "Track$Shape is an interface; write Track$Shape+ to include its subtypes";
    assert_eq!(output.assert_clean().stderr(), format!("gctest: track: {advice}\n"));
}

#[test]
fn keeps_no_dead_instance_alive_under_zgc() {
    for jdk in jdks().since(17) {
        let output = java(jdk, "ring", "Track$Item").jvm_args(["-XX:+UseZGC", "-Xmx64m"]).run();
        let words: Vec<_> = output.assert_clean().stdout().rsplit(' ').take(4).collect();
        let [freed, tagged] = [words[1], words[3]].map(|count| count.parse::<u64>().unwrap());
        assert!(freed > 0 && freed <= tagged, "{freed} of {tagged}");
    }
}
