//! Weights against what the program measured for itself.

use jvmti::testing::{build_agent, jdks};

use crate::{assert_near, parse, program, weight};

#[test]
fn allocation_estimates_match_the_jvms_count_at_each_site() {
    // Each site gets at least 3,000 samples, which makes 10% more than five standard deviations.
    let runs =
        [("", 1_600_000_000u64, 10), ("interval=8k,", 32_000_000, 10), ("interval=0,", 500_000, 1)];
    for jdk in jdks().since(11) {
        for (interval, bytes, percent) in runs {
            let launch = jdk.java(&program("Sites")).jvm_arg("-Xmx128m").arg(bytes.to_string());
            let output = launch.agent(build_agent(), &format!("{interval}file=p")).run();
            let profile = output.assert_clean().read("p");
            let counted = |site: &str| -> u64 {
                let line = output.stdout().lines().find_map(|line| line.strip_prefix(site));
                line.unwrap().trim().parse().unwrap()
            };
            for (part, expected) in [
                ("Sites.small;", counted("small")),
                ("Sites.medium;int[]", counted("medium")),
                ("Sites.huge;long[]", counted("huge")),
                ("Sites.mixedSmall;byte[]", counted("mixed") / 2),
                ("Sites.mixedLarge;byte[]", counted("mixed") / 2),
                ("Array.newArray;float[]", counted("reflective") / 4),
            ] {
                // These JVMs favour one of two sizes that are allocated in turn; see the profiler's page.
                let percent = match (interval, jdk.version()) {
                    ("", ..25) if part.contains("mixed") => 15,
                    ("interval=0,", 11) if part.contains("mixedSmall") => 20,
                    _ => percent,
                };
                // Compiled code allocates without the two frames of reflection.
                let inlined = part
                    .strip_prefix("Array.newArray")
                    .map_or(0, |leaf| weight(&profile, &format!("Array.newInstance{leaf}")));
                let found = weight(&profile, part) + inlined;
                assert_near(&format!("{interval}{part}"), found, expected, percent);
            }
            let stack = "Sites.main;Sites.measure;Sites$$Lambda.run;Sites.huge;long[] ";
            assert!(profile.lines().any(|line| line.starts_with(stack)), "{profile}");
        }
    }
}

#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn allocation_estimates_hold_in_small_buffers() {
    for jdk in jdks().since(11) {
        let flags = ["-Xmx128m", "-XX:TLABSize=4k", "-XX:-ResizeTLAB"];
        let launch = jdk.java(&program("Sites")).jvm_args(flags).args(["1000000000", "odd"]);
        let output = launch.agent(build_agent(), "file=p").run();
        let counted = output.assert_clean().stdout().trim().strip_prefix("odd ").unwrap();
        assert_near(
            "odd",
            weight(&output.read("p"), "Sites.odd;byte[]"),
            counted.parse().unwrap(),
            5,
        );
    }
}

#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn allocation_estimates_hold_in_short_lived_buffers() {
    for jdk in jdks().since(11) {
        let launch = jdk.java(&program("InStep")).jvm_args(["-Xmx32m", "-XX:+UseG1GC"]);
        let output = launch.agent(build_agent(), "file=p").run();
        let bytes = output.assert_clean().stdout().trim().parse().unwrap();
        assert_near("in step", weight(&output.read("p"), "InStep.work;byte[]"), bytes, 10);
    }
}

#[test]
fn live_bytes_are_those_that_the_program_keeps() {
    for jdk in jdks().since(11) {
        let launch = jdk.java(&program("Leaks")).jvm_arg("-Xmx256m");
        let output = launch.agent(build_agent(), "event=live,interval=16k,file=p").run();
        assert_eq!(output.assert_clean().stderr(), "");
        let profile = output.read("p");
        assert_near("kept", weight(&profile, "Leaks.keep;byte[]"), 40_000 * 1024, 10);
        assert_near("halved", weight(&profile, "Leaks.keepForAWhile;byte[]"), 20_000 * 1024, 15);
        assert_eq!(weight(&profile, "Leaks.waste"), 0, "{profile}");
    }
}

#[test]
fn wall_time_is_right_for_threads_that_seldom_wake() {
    for jdk in jdks() {
        let launch = jdk.java(&program("Waits")).arg("pool");
        let output = launch.agent(build_agent(), "event=wall,interval=5ms,threads,file=p").run();
        let (slept, profile) =
            (output.assert_clean().stdout().trim().parse::<u64>().unwrap(), output.read("p"));
        for place in ["Waits.before", "Waits.after"] {
            let stacks = parse(&profile)
                .into_iter()
                .filter(|(stack, _)| stack.starts_with("[idle];") && stack.contains(place));
            assert_near(place, stacks.map(|(_, weight)| weight).sum(), 50 * slept / 2, 30);
        }
    }
}

#[test]
fn the_lock_under_which_a_class_is_prepared_has_a_name_and_a_programs_array_does_not() {
    for jdk in jdks() {
        let launch = jdk.java(&program("Linking"));
        let output = launch.agent(build_agent(), "event=lock,file=p").run();
        let profile = output.assert_clean().read("p");
        assert!(weight(&profile, "Linking.enter;int[]") > 50_000_000, "{profile}");
        assert_eq!(weight(&profile, "int[]"), weight(&profile, "Linking.enter;int[]"), "{profile}");
        // Those JDKs use a lock of the JVM's own, which raises no event.
        let is_heard = weight(&profile, ";[class_initialization]") > 50_000_000;
        assert!(is_heard || matches!(jdk.version(), 19..=22), "{profile}");
    }
}

#[test]
fn wall_time_matches_a_sleep() {
    for jdk in jdks() {
        let launch = jdk.java(&program("Waits")).arg("nap");
        let output = launch.agent(build_agent(), "event=wall,interval=5ms,file=p").run();
        let slept = output.assert_clean().stdout().trim().parse().unwrap();
        assert_near("nap", weight(&output.read("p"), "Waits.main;Waits.nap;"), slept, 30);
    }
}

#[test]
fn lock_time_matches_what_the_blocked_threads_measured() {
    for jdk in jdks() {
        let mut runs = vec![("platform", "0"), ("platform", "80ms")];
        runs.extend((jdk.version() >= 21).then_some(("virtual", "0")));
        for (threads, interval) in runs {
            let options = format!("event=lock,interval={interval},file=p");
            let output =
                jdk.java(&program("Waits")).arg(threads).agent(build_agent(), &options).run();
            let blocked = output.assert_clean().stdout().trim().parse().unwrap();
            assert_eq!(output.stderr(), "");
            let found = weight(&output.read("p"), "Waits.enter;Waits$Gate");
            assert_near(&format!("{threads} {interval}"), found, blocked, 30);
        }
    }
}
