//! Weights against what the program measured for itself.

use jvmti::testing::{build_agent, jdks};

use crate::{assert_near, program, weight};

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
                // The JVM's own choice of samples is skewed here; see the profiler's page.
                let is_skewed = match interval {
                    "" => jdk.version() < 25 && part.contains("mixed"),
                    "interval=8k," => jdk.version() == 11 && !part.contains("Sites.small"),
                    _ => jdk.version() == 11 && part.contains("mixed"),
                };
                let skewed = if jdk.version() == 11 { 50 } else { 20 };
                let percent = if is_skewed { skewed } else { percent };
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
