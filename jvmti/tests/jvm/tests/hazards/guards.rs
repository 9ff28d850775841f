use jvmti::testing::{build_example, jdks};

use crate::{expect, launch, program};

#[test]
fn each_delivery_asks_for_what_it_says() {
    for (delivery, state) in [
        ("required", "holds true, hears true"),
        ("optional", "holds true, hears true"),
        ("deferred", "holds true, hears false"),
        ("omitted", "holds false, hears false"),
    ] {
        let (before, after) = (format!("loaded: {state}"), format!("dropped: {state}"));
        let expected = [&before, "subscribed: holds true, hears true", &after, "done"];
        expect(&format!("delivery:{delivery}"), "once", &expected);
    }
}

#[test]
fn overlapping_guards_count_and_a_kept_one_stays() {
    let expected = [
        "at first: []",
        "no handler: InvalidInput",
        "one of two: holds true, hears true",
        "capability alone: holds true, hears false",
        "none: holds false, hears false",
        "kept: holds true, hears true",
        "done",
    ];
    expect("overlapping", "once", &expected);
}

#[test]
fn an_attach_names_each_capability_that_it_is_too_late_for() {
    for jdk in jdks() {
        let mut jvm = jdk.java(&program()).arg("idle").spawn();
        jvm.wait_for("ready");
        jvm.attach(build_example("hazards"), "late:required").unwrap_err();
        let said = jvm.wait_for("hazards: ");
        for name in ["GENERATE_METHOD_ENTRY_EVENTS", "GENERATE_BREAKPOINT_EVENTS"] {
            assert!(said.contains(&format!("{name}: the JVM offers it only at launch")), "{said}");
        }
        jvm.attach(build_example("hazards"), "late:optional").unwrap();
        let expected = ["ready", "all or none: MissingCapability", "holds []", "done"];
        assert!(jvm.finish().assert_clean().stdout().lines().eq(expected));
    }
}

#[test]
fn a_handler_for_an_event_that_the_jdk_lacks_stops_no_load() {
    for jdk in jdks() {
        let output = launch(jdk, "newer_events:required", "constructing").run();
        let heard = output.assert_clean().stdout().contains("a virtual thread");
        assert_eq!(heard, jdk.version() >= 21);
        let warning = "hazards: sampled_object_alloc needs JDK 11 or newer, running 8; that \
                       handler will not be called";
        assert!(output.stderr().lines().eq((jdk.version() == 8).then_some(warning)));

        let mut jvm = jdk.java(&program()).arg("idle").spawn();
        jvm.wait_for("ready");
        jvm.attach(build_example("hazards"), "newer_events:deferred").unwrap();
        assert!(!jvm.finish().assert_clean().stderr().contains("hazards: "));
    }
}

#[test]
fn a_capability_with_one_owner_blames_the_other_agent() {
    let (agent, folder) = (build_example("hazards"), tempfile::tempdir().unwrap());
    let copy = folder.path().join(format!("rival{}", std::env::consts::DLL_SUFFIX));
    std::fs::copy(agent, &copy).unwrap();
    for jdk in jdks() {
        let output = launch(jdk, "sole_owner", "once").agent(&copy, "sole_owner").run();
        assert!(output.assert_exit(1).stderr().contains("SUSPEND: another agent holds it"));
    }
}
