use jvmti::testing::{Jdk, jdks};

use crate::{collectors, expect, launch, lines};

#[test]
fn a_pauses_handler_may_share_a_plain_mutex_and_print() {
    expect("sharing_locks", "once", &["freed: 1", "done"]);
}

#[test]
fn a_late_handler_gets_the_time_of_its_pause() {
    for jdk in jdks() {
        let output =
            launch(jdk, "timing_pauses", "once").jvm_args(["-XX:+UseSerialGC", "-Xmn32m"]).run();
        assert_eq!(lines(&output), ["[1, 1, 1] of 4", "done"]);
    }
}

#[test]
fn object_free_can_be_switched_and_left_on_amid_collections() {
    for jdk in jdks() {
        let rounds = if jdk.version() >= 17 { 3 } else { 1 };
        for _ in 0..rounds {
            for (scenario, method) in [
                ("switching_frees:switched", "Quirks.churn"),
                ("switching_frees", "Quirks.churn"),
                ("switching_frees", "Quirks.churnAndExit"),
            ] {
                let output =
                    launch(jdk, scenario, method).jvm_args(["-Xmn2m", "-XX:+UseSerialGC"]).run();
                assert_eq!(output.assert_clean().stderr(), "");
            }
        }
    }
}

#[test]
fn a_failed_attach_leaves_no_record_while_allocations_are_sampled() {
    for jdk in jdks().since(11) {
        assert_eq!(after_failed_attach(jdk, "failing_attach"), "subscribe: ok");
    }
}

#[test]
fn no_event_is_switched_if_a_failed_attach_may_have_left_a_record() {
    for jdk in jdks().since(11) {
        assert_eq!(after_failed_attach(jdk, "failing_attach:all"), "subscribe: Refused");
        // An attach may fail before the callback, and leave nothing. One that fails later would crash.
        let outcome = after_failed_attach(jdk, "failing_attach:probed");
        assert!(["subscribe: ok", "subscribe: Refused"].contains(&&*outcome), "{outcome}");
    }
}

fn after_failed_attach(jdk: &Jdk, scenario: &str) -> String {
    let java = launch(jdk, scenario, "Quirks.attachWhenFull");
    let output = java.jvm_args(["-Xmx8m", "-XX:+UseSerialGC", "-XX:-UseTLAB"]).run();
    let ["an attach failed: true", outcome, "done"] = lines(&output)[..] else {
        panic!("other lines")
    };
    outcome.to_owned()
}

#[test]
fn busy_handlers_do_not_stall_an_exit_that_waits_for_them() {
    for jdk in jdks().since(26) {
        for _ in 0..10 {
            let output = launch(jdk, "busy_at_exit", "Quirks.churnAndExit").jvm_arg("-Xmn2m").run();
            assert!(lines(&output).is_empty());
        }
    }
}

#[test]
fn classes_that_differ_in_a_lone_surrogate_are_not_confused() {
    expect("surrogates", "Quirks.surrogates", &["store: Refused", "done"]);
}

#[test]
fn class_bytes_are_refused_where_the_jvm_would_not_verify_them() {
    expect("unverified", "Quirks.lendBytes", &["define: ok", "redefine: ok", "done"]);
    for jdk in jdks() {
        let flags = ["-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote"];
        let output = launch(jdk, "unverified", "Quirks.lendBytes").jvm_args(flags).run();
        assert!(
            output.assert_clean().stdout().ends_with("define: Refused\nredefine: Refused\ndone\n")
        );
    }
}

#[test]
fn java_is_refused_in_frame_pop_where_it_can_crash() {
    for jdk in jdks() {
        let outcome = if jdk.version() < 25 { "Refused" } else { "ok" };
        let output = launch(jdk, "java_in_frame_pop", "once").run();
        assert_eq!(lines(&output), [&format!("Hazards.once: {outcome}"), "done"]);
    }
}

#[test]
fn compiled_code_is_not_reported_on_updates_that_crash_on_it() {
    for jdk in jdks() {
        let is_old = matches!((jdk.version(), jdk.update()), (8, ..382) | (11, ..9));
        let outcome = if is_old { "subscribe: Unsupported" } else { "subscribe: ok" };
        assert_eq!(lines(&launch(jdk, "compiled_code", "once").run()), [outcome, "done"]);
    }
}

#[test]
fn replayed_code_keeps_its_class() {
    let flags = ["-Xbatch", "-XX:TieredStopAtLevel=1", "-Xmn48m", "-XX:CompileCommand=quiet"];
    for jdk in jdks().filter(|jdk| !matches!((jdk.version(), jdk.update()), (8, ..382) | (11, ..9)))
    {
        let java = launch(jdk, "replaying", "Quirks.compiledGarbage").jvm_args(flags);
        let output = java.jvm_arg("-XX:CompileCommand=compileonly,Victim::answer").run();
        assert_eq!(lines(&output), ["Victim", "Victim", "Victim", "done"]);
    }
}

#[test]
fn a_listed_fault_is_named_once_and_only_where_it_can_be_met() {
    for jdk in jdks() {
        let parallel = |scenario| launch(jdk, scenario, "once").jvm_arg("-XX:+UseParallelGC").run();
        let output = parallel("watching_the_library:classRedefinedCount");
        let said = Vec::from_iter(output.known_faults().iter().map(|line| line.contains("watch")));
        assert_eq!(said, if jdk.version() < 26 { &[true][..] } else { &[] });
        assert_eq!(parallel("sharing_locks").known_faults(), [""; 0]);
    }
}

#[test]
fn a_redefinition_does_not_wait_for_ever_behind_another() {
    let jvms: Vec<_> = jdks().map(|jdk| launch(jdk, "redefining_twice", "once").spawn()).collect();
    for jvm in jvms {
        let output = jvm.finish();
        let said = output.assert_clean().stdout().lines();
        assert!(said.eq(["behind the first: Refused", "after it: ok", "done"]));
    }
}

#[test]
fn an_exit_in_start_does_not_wait_for_itself() {
    for jdk in jdks() {
        launch(jdk, "exiting_in_start", "Exits.endsThread").run().assert_exit(5);
    }
}

#[test]
fn a_walk_from_the_roots_never_meets_a_virtual_thread_that_is_being_constructed() {
    for jdk in jdks().since(21) {
        let works = ["walk: ok", "found: true"];
        let first = if jdk.version() < 22 { works } else { ["walk: Refused", "found: false"] };
        for maker in ["-Dvirtual=false", "-Dvirtual=true"] {
            let output = launch(jdk, "walking_roots", "Quirks.constructing").jvm_arg(maker).run();
            assert_eq!(lines(&output), [&first[..], &works, &["done"]].concat());
        }
        let first = if jdk.version() < 22 { "with 1: ok" } else { "with 1: Refused" };
        let output = launch(jdk, "keeping_unfinished", "Quirks.abandoned").run();
        assert_eq!(lines(&output), [first, "without: ok", "done"]);
    }
}

#[test]
fn a_walk_waits_for_shenandoahs_cycle_only_in_a_heap_that_is_nearly_full() {
    for jdk in jdks().since(11) {
        let Some(flags) = collectors::flags(jdk, "Shenandoah") else { continue };
        let java = launch(jdk, "walking_objects", "Quirks.walkWhenFull").jvm_args(flags);
        let output = java.jvm_args(["-Xmx32m", "-Xlog:gc"]).run();
        assert_eq!(output.assert_clean().stderr(), "");
        let parts = output.stdout().split("filling").map(|it| it.contains("ForceGarbage"));
        assert_eq!(Vec::from_iter(parts), [false, true]);
    }
}

#[test]
fn the_hook_of_a_boot_class_runs_no_java() {
    expect(
        "java_in_hook",
        "Quirks.load",
        &["java.util.zip.Adler32: Refused", "Victim: ok", "done"],
    );
}

#[test]
fn a_redefinition_inside_another_agents_is_refused() {
    let (second, _folder) = crate::exits::second_agent();
    for jdk in jdks() {
        // The one that loads last binds the native method.
        let java = launch(jdk, "redefining_beside:next", "once");
        let output = java.agent(&second, "redefining_beside").run();
        assert_eq!(lines(&output), ["next: Refused", "first: ok", "done"]);
    }
}

#[test]
fn an_exit_does_not_run_under_a_lock_of_the_jdks() {
    for jdk in jdks() {
        let concurrent = (jdk.version() >= 17).then_some("-XX:+UseZGC");
        let output =
            launch(jdk, "exiting_in_jdk", "Quirks.throwUnderLock").jvm_args(concurrent).run();
        assert_eq!(output.assert_exit(5).stdout().trim_end(), "System.exit: Refused");
    }
}

#[test]
fn a_hook_draws_no_warning_for_the_references_of_its_caller() {
    expect("holding_many", "once", &["hook: ok", "done"]);
}

fn is_refused_during_redefinition(jdk: &Jdk, change: &str) {
    let (second, _folder) = crate::exits::second_agent();
    let java = launch(jdk, &format!("breaking_beside:{change}"), "once");
    let output = java.agent(&second, "breaking_beside").run();
    assert_eq!(output.assert_clean().stdout(), "change: Refused\ndone\n");
}

#[test]
fn no_breakpoint_is_set_during_another_agents_redefinition() {
    jdks().for_each(|jdk| is_refused_during_redefinition(jdk, "breakpoint"));
}

#[test]
fn two_agents_do_not_redefine_one_class_at_once() {
    is_refused_during_redefinition(jdks().last().unwrap(), "redefinition");
}

#[test]
fn another_agents_handler_on_an_attaching_thread_does_not_hold_up_a_subscription() {
    let (second, _folder) = crate::exits::second_agent();
    for jdk in jdks() {
        let java = launch(jdk, "switching_beside:slow", "once").agent(&second, "switching_beside");
        assert_eq!(lines(&java.run()), ["subscribe: ok", "done"]);
    }
}

#[test]
fn the_worker_that_retransforms_has_one_record() {
    for jdk in jdks().since(11) {
        assert_eq!(lines(&launch(jdk, "subscribing_on_worker", "once").run()), ["done"]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_copy_that_the_process_has_no_memory_for_is_an_error() {
    for jdk in jdks() {
        let heap = ["-Xms600m", "-Xmx600m", "-XX:+UseSerialGC", "-Xint"];
        let mut jvm = launch(jdk, "reading_huge", "Quirks.passHuge").jvm_args(heap).spawn();
        jvm.wait_for("ready");
        let status = std::fs::read_to_string(format!("/proc/{}/status", jvm.pid())).unwrap();
        let data = status.lines().find_map(|line| line.strip_prefix("VmData:")).unwrap();
        let kib: u64 = data.trim_end_matches("kB").trim().parse().unwrap();
        let limit = [format!("--pid={}", jvm.pid()), format!("--data={}", (kib + 40_000) << 10)];
        jdk.exec("prlimit").args(limit).run().assert_clean();
        let expected =
            ["true", "ready", "65535 of 73400320", "string: Other", "array: Other", "done"];
        assert_eq!(lines(&jvm.finish()), expected);
    }
}
