use jvmti::testing::{Finished, Jdk, build_example, jdks};

use crate::{collectors, launch, launch_suspender, program};

/// Each method of `Exits.java` that ends the JVM, and its status.
const ENDINGS: [(&str, i32); 3] = [("Exits.returns", 0), ("Exits.exits", 7), ("Exits.halts", 7)];

/// What the agent printed in a run that ended with `status`, and in which no handler failed.
#[track_caller]
fn said(output: &Finished, status: i32) -> Vec<&str> {
    assert_eq!(output.assert_exit(status).stderr(), "");
    output.stdout().lines().filter(|&line| line != "done").collect()
}

/// Runs `case` under G1 and under each collector that stops at exit, and says which kind it is.
fn with_collectors(case: impl Fn(&'static Jdk, &[String], bool)) {
    for jdk in jdks() {
        for collector in ["G1", "Z", "Shenandoah"] {
            if let Some(flags) = collectors::flags(jdk, collector) {
                case(jdk, &flags, collector != "G1" && jdk.version() < 26);
            }
        }
    }
}

#[test]
fn a_second_exit_is_refused_and_the_status_can_still_be_set() {
    let refused =
        ["System.exit: WrongPhase", "Runtime.exit: WrongPhase", "Runtime.halt: WrongPhase"];
    for jdk in jdks() {
        for moment in ["thread_end", "vm_death"] {
            for (ending, _) in ENDINGS {
                let output = launch(jdk, &format!("exiting_again:{moment}"), ending).run();
                assert_eq!(said(&output, 9), [&refused[..], &["exit: ok"]].concat());
            }
        }
        let output = launch(jdk, "exiting_again:hook", "Exits.callsInHook").run();
        assert_eq!(said(&output, 9), [refused[0], refused[1], "exit: ok"]);
        for way in ["exiting_early:exit", "exiting_early:halt"] {
            // From JDK 26 the first is refused, as the exit would wait for its handler.
            let again = if jdk.version() < 26 { "again: WrongPhase" } else { "again: Refused" };
            assert_eq!(said(&launch(jdk, way, "Exits.endsThread").run(), 5), [again]);
        }
    }
}

#[test]
fn only_an_exit_counts_as_one() {
    for jdk in jdks().since(21) {
        let output = launch(jdk, "exiting_later", "twoVirtualThreads").run();
        assert_eq!(said(&output, 6), ["halt: NotFound"]);
    }
}

#[test]
fn a_heap_walk_does_not_deadlock_with_the_last_frees() {
    for jdk in jdks() {
        let endings = [("Exits.frees", 0), ("Exits.freesAndExits", 7), ("Exits.freesAndHalts", 7)];
        let from_virtual = (jdk.version() >= 21).then_some(("Exits.freesAndExitsFromVirtual", 7));
        for (ending, status) in endings.into_iter().chain(from_virtual) {
            // The JVM's own periodic pause would deadlock too. With escape analysis, a walk deadlocks
            // only if the exiting thread is the one that reports, which a test cannot arrange.
            let output = launch(jdk, "freeing", ending)
                .jvm_args(["-XX:+UnlockDiagnosticVMOptions", "-XX:GuaranteedSafepointInterval=0"])
                .jvm_arg("-XX:-DoEscapeAnalysis")
                .run();
            assert_eq!(said(&output, status), ["freed"]);
        }
    }
}

#[test]
fn a_call_after_the_death_of_a_stopped_collectors_jvm_is_refused() {
    with_collectors(|jdk, flags, stops| {
        if stops {
            let output = launch(jdk, "outliving", "Exits.exits").jvm_args(flags).run();
            assert_eq!(said(&output, 7), ["call: WrongPhase"]);
        }
    });
}

#[test]
fn no_allocation_waits_for_a_stopped_collector() {
    with_collectors(|jdk, flags, stops| {
        let outcome = if stops { "WrongPhase" } else { "ok" };
        let expected =
            [format!("System.gc: {outcome}"), "a little: ok".into(), format!("a lot: {outcome}")];
        for (case, (ending, status)) in
            ["thread_end:arrays", "vm_death:calls", "vm_death:arrays"].into_iter().zip(ENDINGS)
        {
            let output = launch(jdk, &format!("allocating:{case}"), ending)
                .jvm_args(flags)
                .jvm_arg("-Xmx128m")
                .run();
            assert_eq!(said(&output, status), expected);
        }
    });
}

#[test]
fn no_exception_or_attach_waits_for_a_stopped_collector() {
    with_collectors(|jdk, flags, stops| {
        for moment in ["thread_end", "vm_death"].into_iter().filter(|_| stops) {
            // Shenandoah never gives up on a small object.
            let is_tight = flags.iter().any(|flag| flag.contains("UseZGC"));
            let output = launch(jdk, &format!("cornered:{moment}"), "Exits.haltsWithNoRoom")
                .jvm_args(flags)
                .jvm_arg(format!("-Dtight={is_tight}"))
                .run();
            let since = |first| if jdk.version() >= first { "WrongPhase" } else { "ok" };
            let expected = format!(
                "attach: WrongPhase, wrong element: WrongPhase, monitors: {}, thread groups: {}, interrupt: ok",
                since(16),
                since(19)
            );
            assert_eq!(said(&output, 7).join(", "), expected);
        }
    });
}

#[test]
fn no_walk_waits_for_a_stopped_collector() {
    with_collectors(|jdk, flags, stops| {
        if !stops || jdk.version() < 16 {
            return;
        }
        for (ending, outcome) in [("Exits.halts", "ok"), ("Exits.haltsWithHeapFull", "WrongPhase")]
        {
            let java = launch(jdk, "walking_last", ending).jvm_args(flags);
            let output = java.jvm_args(["-Xmx32m", "-Xbatch", "-XX:-TieredCompilation"]).run();
            assert_eq!(
                said(&output, 7),
                [format!("objects: {outcome}"), format!("references: {outcome}")]
            );
        }
    });
}

#[test]
fn a_collection_in_flight_gives_up_at_exit() {
    with_collectors(|jdk, flags, stops| {
        for (moment, (ending, status)) in
            ["vm_death", "thread_end", "thread_end"].into_iter().zip(ENDINGS)
        {
            let output = launch(jdk, &format!("collecting:{moment}"), ending).jvm_args(flags).run();
            let outcome = if stops || moment == "vm_death" { "WrongPhase" } else { "ok" };
            assert_eq!(said(&output, status), [format!("collect: {outcome}")]);
        }
    });
}

#[test]
fn a_suspending_sampler_leaves_the_exiting_thread_alone() {
    for jdk in jdks() {
        let from_virtual = (jdk.version() >= 21).then_some(("Exits.exitsFromVirtual", 7));
        for (ending, status) in ENDINGS.into_iter().chain(from_virtual) {
            let run = |scenario| launch_suspender(jdk, scenario, ending).run();
            assert_eq!(said(&run("sampling"), status), ["suspend: ok"]);
            assert!(said(&run("sampling:silent"), status).is_empty());
        }
    }
}

#[test]
fn a_suspension_that_holds_up_the_exit_is_ended() {
    for jdk in jdks() {
        let output = launch(jdk, "freezing", "Exits.callsInHook").run();
        assert_eq!(output.assert_exit(7).stdout().trim_end(), "old frame: WrongPhase");
        assert_eq!(
            output.stderr().trim_end(),
            "hazards: resumed the threads that the agent had suspended, because the JVM is exiting"
        );
    }
}

#[test]
fn code_that_holds_up_the_jvm_is_named() {
    let stuck = ["thread_end", "vm_death", "unload", "class_prepare", "closure", "Java"];
    let jvms = jdks().flat_map(|jdk| {
        stuck.map(|what| (what, launch(jdk, &format!("stuck:{what}"), "Exits.collects").spawn()))
    });
    for (what, mut jvm) in jvms.collect::<Vec<_>>() {
        assert!(
            jvm.wait_for("has not returned")
                .contains(&format!(" {what} has not returned after 5 s: "))
        );
    }
}

#[test]
fn a_pauses_handler_that_never_returns_is_reported_and_holds_up_nothing() {
    for jdk in jdks() {
        let output = launch(jdk, "stuck:garbage_collection_finish", "Exits.collects").run();
        assert_eq!(output.assert_clean().stdout().trim_end(), "done");
        assert!(output.stderr().contains("a pause's handler has not returned"));
    }
}

#[test]
#[cfg(unix)]
fn a_forked_child_exits_in_silence() {
    for jdk in jdks() {
        let output =
            jdk.java(&program()).agent(build_example("forking"), "").arg("Exits.returns").run();
        assert_eq!(said(&output, 0), ["child: 5", "report"]);
    }
}

#[test]
fn an_agent_that_aborts_on_a_panic_says_so() {
    let abort = ["--config", "profile.dev.panic='abort'", "-p", "bench-noop"];
    let agent = jvmti::testing::build_with(abort);
    for jdk in jdks() {
        let output = jdk.java(&program()).agent(&agent, "").arg("Exits.returns").run();
        assert!(output.assert_clean().stderr().contains("built with panic = \"abort\""));
    }
}

/// A copy of the agent, which the JVM takes for another one. It lasts as long as its folder.
pub(crate) fn second_agent() -> (std::path::PathBuf, tempfile::TempDir) {
    let (library, folder) =
        (jvmti::testing::build_example("hazards"), tempfile::tempdir().unwrap());
    let second = folder.path().join(library.file_name().unwrap());
    std::fs::copy(&library, &second).unwrap();
    (second, folder)
}

#[test]
fn an_exit_is_refused_inside_another_agents_last_handler() {
    let (second, _folder) = second_agent();
    for jdk in jdks() {
        for (ending, _) in ENDINGS {
            let java = launch(jdk, "exiting_unawares", ending);
            let output = java.agent(&second, "exiting_unawares:next").run();
            let expected = ["System.exit: WrongPhase", "exit: ok", "first: Exception"];
            assert_eq!(said(&output, 9), expected);
        }
    }
}

#[test]
fn a_suspension_left_by_one_agent_does_not_block_the_death_of_the_next() {
    let (second, _folder) = second_agent();
    for jdk in jdks() {
        for next in ["leaving_suspended:next", "leaving_suspended:polling"] {
            let java = launch(jdk, "leaving_suspended", "Exits.holding");
            let output = java.agent(&second, next).run();
            assert_eq!(output.assert_clean().stdout(), "done\nlocked\n");
            assert!(output.stderr().ends_with("because the JVM is exiting\n"));
        }
    }
}
