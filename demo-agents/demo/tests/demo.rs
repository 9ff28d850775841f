//! The program behind `cargo demo`.

use jvmti::testing::{Jdk, Launch, jdks};

fn demo(jdk: &Jdk) -> Launch {
    // The limit allows for building the agents.
    let limit = std::time::Duration::from_secs(900);
    jdk.exec(env!("CARGO_BIN_EXE_demo")).env("JAVA_HOME", jdk.home()).time_limit(limit)
}

#[test]
fn runs_each_agent_and_shows_a_command_that_works() {
    for jdk in jdks() {
        let output = demo(jdk).run();
        let text = output.assert_clean().stdout();
        for part in ["found 78498 primes", "GarbageCollectionFinish...", "ended   prime-counter"] {
            assert!(text.contains(part), "{part}");
        }
        assert_eq!(text.contains("Demo.takeOrders;"), jdk.version() >= 11);
        assert!(text.contains("== startup") && text.contains("10000 reachable"));
        let is_orders =
            |line: &str| line.contains(" 30000 ") && line.ends_with("Demo$Order::<init>()");
        assert!(text.lines().any(is_orders));
        assert!(text.lines().count() < 150);
        assert_eq!(text.contains("These are debug builds"), cfg!(debug_assertions));
        if cfg!(unix) {
            let command = text.lines().find_map(|line| line.strip_prefix("$ ")).unwrap();
            let again = jdk.exec("sh").args(["-c", command]).current_dir(output.dir()).run();
            assert!(again.assert_clean().stdout().contains("Summary: "));
        }
    }
}

#[test]
fn says_what_is_missing() {
    let jdk = jdks().next().unwrap();
    for (launch, cause) in [
        (demo(jdk).env("JAVA_HOME", "nowhere"), "nowhere in JAVA_HOME is not a JDK"),
        (demo(jdk).env("JAVA_HOME", "").env("PATH", "nowhere"), "no JDK found: cannot run java"),
        (demo(jdk).arg("gctset"), "there is no agent named gctset"),
    ] {
        assert!(launch.run().assert_exit(1).stderr().contains(cause), "{cause}");
    }
}
