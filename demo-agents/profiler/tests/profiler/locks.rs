//! Waits for the locks of `java.util.concurrent`.

use std::fs;

use jvmti::testing::{Jvm, build_agent, jdks};

use crate::{assert_near, parse, program, weight};

/// Has the program wait, and compares a dump with what it measured.
fn check_waits(jvm: &mut Jvm, threads: &str) {
    jvm.send_line(threads);
    let line = jvm.wait_for("waited");
    jvm.attach(build_agent(), "dump,file=now").unwrap();
    jvm.attach(build_agent(), "reset").unwrap();
    let profile = fs::read_to_string(jvm.dir().join("now")).unwrap();
    let printed = |key: &str| -> u64 {
        let rest = line.split_once(&format!("{key}=")).unwrap().1;
        rest.split([',', '}']).next().unwrap().parse().unwrap()
    };
    for (method, class) in [
        ("reentrant", "locks.ReentrantLock"),
        ("givingUp", "locks.ReentrantLock"),
        ("retaking", "locks.ReentrantLock"),
        ("briefly", "locks.ReentrantLock"),
        ("reading", "locks.ReentrantReadWriteLock"),
        ("stamped", "locks.StampedLock"),
        ("permit", "Semaphore"),
    ] {
        let (frame, top) = (format!(";Queues.{method};"), format!(";java.util.concurrent.{class}"));
        let stacks = parse(&profile).into_iter();
        let stacks = stacks.filter(|(stack, _)| stack.contains(&frame) && stack.ends_with(&top));
        let (found, most) = (stacks.map(|(_, weight)| weight).sum::<u64>(), printed(method));
        let least = if method == "briefly" { most } else { printed("least") };
        assert_near(&format!("{threads} {method}"), found, found.clamp(least, most), 5);
    }
    assert_eq!(weight(&profile, "CountDownLatch"), 0, "{profile}");
    // The pool's thread has been waiting for work all along.
    assert!(weight(&profile, "getTask") < weight(&profile, "Queues.permit") / 4, "{profile}");
}

#[test]
fn waits_for_locks_match_what_the_threads_measured() {
    for jdk in jdks() {
        let launch = jdk.java(&program("Queues"));
        let mut jvm = launch.agent(build_agent(), "event=lock,file=p").spawn();
        jvm.wait_for("ready");
        check_waits(&mut jvm, "platform");
        if jdk.version() >= 21 {
            check_waits(&mut jvm, "virtual");
        }
        assert_eq!(jvm.finish().assert_clean().stderr(), "");
    }
}

#[test]
fn short_waits_for_locks_are_sampled_after_an_attach() {
    for jdk in jdks() {
        let mut jvm = jdk.java(&program("Queues")).without_options().spawn();
        jvm.wait_for("ready");
        for options in ["event=lock,file=p", "stop", "event=lock,interval=2ms,threads,file=p"] {
            jvm.attach(build_agent(), options).unwrap();
        }
        check_waits(&mut jvm, if jdk.version() >= 21 { "virtual" } else { "platform" });
        jvm.finish().assert_clean();
    }
}

#[test]
fn a_report_says_when_it_has_only_monitors() {
    for jdk in jdks() {
        if jdk.version() != 21 {
            jdk.skip("only JDK 21 has an option that keeps probes out of its classes");
            continue;
        }
        let launch = jdk.java(&program("Waits")).jvm_arg("-Djdk.tracePinnedThreads=short");
        let output = launch.arg("platform").agent(build_agent(), "event=lock,file=p.json").run();
        let report = output.assert_clean().read("p.json");
        for part in ["java.util.concurrent are missing", "tracePinnedThreads", "Waits$Gate"] {
            assert!(report.contains(part), "{report}");
        }
    }
}
