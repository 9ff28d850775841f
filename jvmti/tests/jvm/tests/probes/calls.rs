//! What callbacks hear, and that the application does not notice.

use super::*;

#[test]
fn callbacks_get_the_receiver_the_arguments_and_the_outcome() {
    let all = "all(true, \"a\\0\", -2, 'c', Calls$Subject, -3, -4, int[], 1099511627776, -0.5, \
               \"q\", 2.25, \"r\", null)";
    let calls = [
        ("<clinit>()", "void"),
        ("Calls$Subject.<init>(12)", "void"),
        // The call with -1 throws in `super(…)`, before the entry.
        ("Calls$Subject.<init>(0)", "threw java.lang.IllegalStateException"),
        (all, "-1.75"),
        ("Calls$Subject.locked()", "true"),
        ("half(3.0)", "1.5"),
        ("letter()", "'\u{ffee}'"),
        ("least()", "-9223372036854775808"),
        ("none()", "null"),
        ("caught(0)", "-1"),
        ("thrown()", "threw java.lang.UnsupportedOperationException"),
    ];
    let heard = calls.map(|(call, end)| [format!("0 > {call}"), format!("0 < {call} {end}")]);
    expect("Calls.values", &Vec::from_iter(heard.iter().flatten().map(String::as_str)));
}

/// Each line tells whether the behaviour is as it was, and whether the bytecode is.
#[test]
fn results_lines_messages_and_parameter_names_stay_and_dropping_restores_the_code() {
    let round = ["true false", "true true"];
    // 24 calls of `branches`, a constructor and `fails`.
    expect("Calls.unchanged", &[&["true"][..], &round, &round, &round, &["[26, 26, 0]"]].concat());
}

#[test]
fn probes_overlap_pause_and_outlive_their_frames() {
    expect(
        "Calls.overlap",
        &[
            "twice 3",
            "1 > twice()",
            "0 > twice(1)",
            "0 < twice(1) 2",
            "1 < twice() 2",
            "0 > twice(2)",
            "0 < twice(2) 4",
            "1 > twice()",
            "1 < twice() 6",
            // This call pauses its probe.
            "1 > around()",
            "1 < around() void",
            // This call removes its probe, and the next installs one.
            "1 > around()",
        ],
    );
}

#[test]
fn elapsed_time_lies_between_the_sleep_and_what_java_measured() {
    for jdk in jdks() {
        let output = launch(jdk, "Calls.clocks").run();
        let mut outer = 0;
        let mut heard = Vec::new();
        for line in lines(&output) {
            let Some((call, nanos)) = line.split_once(" void in ") else {
                outer = line.parse().unwrap();
                continue;
            };
            let least = if call.ends_with("(250)") { 250_000_000 } else { 0 };
            // The processor's counter is calibrated to better than a thousandth.
            let range = least - least / 1000..=outer + outer / 1000;
            assert!(range.contains(&nanos.parse::<u64>().unwrap()), "{line} is not in {range:?}");
            // On a busy machine any call can be slow.
            heard.extend((call != "0 < nap(0)" || outer < 200_000_000).then_some(call));
        }
        assert_eq!(heard, ["1 < nap(0)", "0 < nap(250)", "1 < nap(250)"]);
    }
}

#[test]
fn a_callback_neither_recurses_nor_fails_the_application() {
    for jdk in jdks() {
        let output = launch(jdk, "Calls.callbacks").run();
        let expected = [
            "1 > Calls$Named.toString()",
            "1 < Calls$Named.toString() \"named\"",
            "42",
            "the probe would do nothing; add `on_enter`, `on_exit` or `counted`",
            "only `on_exit` is told the time, and the probe has none",
        ];
        assert_eq!(Vec::from_iter(output.assert_clean().stdout().lines()), expected);
        assert!(output.stderr().contains("on_enter of the probe Calls$Small::twice, in Calls$Small::twice(I)I: panicked: on entry"));
        assert!(output.stderr().contains("in Calls$Small::twice(I)I: on exit"));
    }
}

#[test]
fn java_that_calls_the_bridge_with_anything_does_no_harm() {
    for jdk in jdks() {
        assert_eq!(launch(jdk, "Calls.forged").run().assert_clean().stdout(), "30000\n");
    }
}

#[test]
fn a_count_for_a_site_that_is_not_there_yet_does_not_spoil_its_later_counts() {
    expect("Calls.countedTooEarly", &["twice 3"]);
}

#[test]
fn a_finished_call_does_not_throw_when_its_exit_runs_out_of_stack() {
    for jdk in jdks() {
        // Only an interpreted method has room to run where a native one has none.
        let output = launch(jdk, "Calls.overflow").jvm_arg("-Xint").run();
        assert_eq!(lines(&output), ["50 held, 0 threw while held, some exits lost"]);
    }
}

#[test]
fn counts_are_exact_with_more_threads_than_lanes() {
    expect("Calls.threads", &["work 60000000"]);
}

#[test]
fn a_token_follows_its_virtual_thread_between_carriers() {
    for jdk in jdks().since(21) {
        let java =
            launch(jdk, "Calls.virtual").jvm_arg("-Djdk.virtualThreadScheduler.parallelism=4");
        assert_eq!(lines(&java.run()), ["[1200, 1200, 0] yields 1200"]);
    }
}

#[test]
fn callbacks_in_every_method_can_call_the_jvm() {
    for jdk in jdks() {
        let output = launch(jdk, "Calls.everywhere").run();
        assert_eq!(output.assert_clean().stdout(), "true true 0\n");
        assert!(!output.stderr().contains("panic"), "{}", output.stderr());
    }
}
