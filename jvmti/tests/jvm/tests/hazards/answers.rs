use jvmti::testing::jdks;

use crate::{collectors, expect, launch, lines};

#[test]
fn members_are_found_as_the_jvm_resolves_them() {
    let expected = [
        "of: NotFound",
        "helper: NotFound",
        "java.lang.Object.toString",
        "clone: NotFound",
        "Answers$Middle.greet",
        "java.lang.Object.hashCode",
        "Answers$Top.shared, 2",
        "done",
    ];
    expect("members", "Answers.members", &expected);
}

#[test]
fn a_line_has_a_location_for_each_copy_and_none_for_coming_back() {
    let guarded = "at Answers.guarded";
    expect(
        "lines",
        "Answers.lines",
        &["at Answers.retry", "at Answers.lines", guarded, guarded, "passes: 2", "done"],
    );
}

#[test]
fn a_class_that_is_named_like_a_lambdas_keeps_its_name() {
    let (class, other) = ("modifiable: true", "modifiable: false");
    expect(
        "odd_names",
        "Answers.oddNames",
        &[&[class, other].repeat(4)[..], &[other, "done"]].concat(),
    );
}

#[test]
fn any_byte_but_zero_is_true() {
    for jdk in jdks() {
        // JDK 24 and later warn of `Unsafe` on standard error.
        let output = launch(jdk, "odd_boolean", "Answers.oddBoolean").run();
        assert!(output.assert_clean().stdout().lines().eq(["1", "done"]));
    }
}

#[test]
fn arguments_are_checked_with_the_heap_full() {
    for jdk in jdks() {
        let java =
            launch(jdk, "full_heap", "Answers.fullHeap").jvm_args(["-Xmx16m", "-XX:+UseSerialGC"]);
        assert_eq!(lines(&java.run()), ["9", "9", "done"]);
    }
}

#[test]
fn no_collection_meets_an_unfinished_array_class_of_a_lambda() {
    for jdk in jdks() {
        let output = launch(jdk, "arrays_of_lambdas", "Answers.arraysOfLambdas")
            .jvm_args(["-Xmx16m", "-XX:+UseSerialGC"])
            .run();
        let outcome = if jdk.version() < 11 { "Unsupported" } else { "ok" };
        let expected = format!("lambda: {outcome}, array of lambdas: {outcome}, other: ok, done");
        assert_eq!(lines(&output).join(", "), expected);
    }
}

#[test]
fn a_gap_in_the_heap_is_never_fetched_as_an_object() {
    for jdk in jdks() {
        for collector in ["Serial", "Parallel", "G1", "Epsilon", "Z", "Shenandoah"] {
            let Some(flags) = collectors::flags(jdk, collector) else { continue };
            let has_gaps = !matches!(collector, "Z" | "Shenandoah");
            let outcome = if has_gaps { "Refused" } else { "ok" };
            let output = launch(jdk, "fillers", "once")
                .jvm_args(flags)
                .jvm_arg("-Xlog:disable")
                .jvm_arg("-XX:+IgnoreUnrecognizedVMOptions")
                .run();
            let expected = format!(
                "pauses for harmless walks: 0\nall: {outcome}\nint[]: {outcome}\nlegacy: {outcome}\nkept: {}\ndone",
                !has_gaps
            );
            assert_eq!(lines(&output).join("\n"), expected);
        }
    }
}

#[test]
fn java_never_meets_a_class_that_is_being_built() {
    for jdk in jdks().since(11) {
        let output =
            launch(jdk, "unfinished_classes", "Answers.lambdas").jvm_arg("-XX:-UseTLAB").run();
        let ["first", "Answers$Base", "done", counts] = lines(&output)[..] else {
            panic!("other lines")
        };
        let (seen, refused) = counts.split_once(' ').unwrap();
        assert_eq!(seen, refused);
        if seen == "0" {
            jdk.skip("it samples no allocation of a class");
        }
    }
}

#[test]
fn a_watched_field_is_not_reached_over_a_compiled_frame_where_that_crashes() {
    for jdk in jdks() {
        let output = launch(jdk, "watched", "Answers.watched").jvm_arg("-Xbatch").run();
        let is_refused = jdk.version() < 26;
        let result = if is_refused { "false 777" } else { "true 780" };
        assert!(output.assert_clean().stdout().lines().eq([result, "done"]));
        assert_eq!(output.stderr().contains("Answers.flag: it is watched"), is_refused);
    }
}

#[test]
fn the_library_does_not_hear_its_own_reads_of_a_watched_field() {
    let read = "read Answers.kept";
    expect("watching_the_library:classRedefinedCount", "once", &[read, "watch: Refused", "done"]);
    for jdk in jdks().since(11) {
        let output = launch(jdk, "watching_the_library:module", "once").run();
        assert_eq!(lines(&output), [read, "watch: Refused", "done"]);
    }
}

#[test]
fn the_applications_pending_exception_is_not_taken_for_a_stop() {
    expect("pending", "Answers.pendingError", &["interrupted: false", "done"]);
}

#[test]
fn no_collection_ages_a_clone_before_it_is_filled() {
    for jdk in jdks().since(21) {
        let generational = ["-XX:+UseZGC", "-XX:+ZGenerational"];
        let zgc = &generational[..if jdk.version() < 24 { 2 } else { 1 }];
        for (flags, both) in [(zgc, "Refused, Refused"), (&["-XX:+UseG1GC"], "ok, ok")] {
            let output = launch(jdk, "cloning", "Answers.clones").jvm_args(flags).run();
            let mut said = lines(&output);
            said.dedup();
            assert_eq!(
                said,
                [&format!("Sheep: {both}"), &format!("Missing: {both}"), "Dolly", "done"]
            );
        }
    }
}
