//! `event=wall` on the library's sampler.

use std::time::{Duration, Instant};

use jvmti::testing::{build_agent, jdks};

use crate::{assert_near, program, weight};

#[test]
fn running_and_blocking_get_their_times_with_no_safepoint_and_no_early_return() {
    // Long phases show the shares, whenever the scheduler lets the sampler run. Short ones provoke races.
    for (jdk, scale) in jdks().flat_map(|it| [(it, "1"), (it, "20")]) {
        let log = if jdk.version() == 8 {
            "-XX:+PrintGCApplicationStoppedTime"
        } else {
            "-Xlog:safepoint"
        };
        let launch = jdk.java(&program("Blocking")).jvm_arg(log).arg(scale);
        let output = launch.agent(build_agent(), "event=wall,interval=1ms,file=p").run();
        let (profile, said) = (output.assert_clean().read("p"), output.stdout());
        let numbers = said.lines().find_map(|line| {
            let numbers: Option<Vec<u64>> = line.split(' ').map(|it| it.parse().ok()).collect();
            <[u64; 3]>::try_from(numbers?).ok()
        });
        let [early, spun, blocked] = numbers.expect(said);
        assert_eq!(early, 0);
        // The JVM has a few safepoints of its own. One for each sample would be over a thousand lines.
        assert!(said.lines().count() < 100 && !said.contains("StackTrace"), "{said}");
        let [running, waiting] = ["Blocking.spin", "Blocking.block"].map(|it| weight(&profile, it));
        assert_near("both", running + waiting, spun + blocked, 10);
        if scale == "20" {
            assert_near("running", running, spun, 30);
            assert_near("waiting", waiting, blocked, 30);
        }
    }
}

#[test]
fn a_few_blocked_virtual_threads_stand_for_all() {
    for jdk in jdks().since(21) {
        let mut jvm = jdk.java(&program("Blocking")).without_options().arg("crowd").spawn();
        jvm.wait_for("ready");
        let before = Instant::now();
        jvm.attach(build_agent(), "event=wall,file=p").unwrap();
        let began = Instant::now();
        std::thread::sleep(Duration::from_secs(1));
        let shortest = began.elapsed() - Duration::from_millis(20);
        jvm.attach(build_agent(), "stop").unwrap();
        let longest = before.elapsed();
        let profile = jvm.finish().assert_clean().read("p");
        let [many, few] = ["Blocking.many;", "Blocking.few;"].map(|it| weight(&profile, it));
        let each = Duration::from_nanos((many + few) / 4000);
        assert!(
            (shortest.mul_f64(0.95)..longest.mul_f64(1.05)).contains(&each),
            "{each:?}\n{profile}"
        );
        let whole = format!("{}java.io.", "Blocking.outer;".repeat(21));
        let [mounted, whole] = ["Blocking.outer;", &whole].map(|it| weight(&profile, it));
        assert!(whole * 2 > mounted && mounted < longest.as_nanos() as u64, "{profile}");
        assert_near("few", few, (many + few) / 4, 30);
    }
}
