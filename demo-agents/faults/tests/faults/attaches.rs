//! Many attaches with bad options, and then a good one.

use jvmti::testing::jdks;

use crate::agents::{agents, attach_each};
use crate::reports::Reports;
use crate::{EXIT, STEADY_MEMORY, resident_kib, scenario, size};

const WARM_UP: usize = 8;

#[test]
fn bad_attaches_leave_nothing_behind() {
    let count = size(40, 300);
    let bad = [
        ("colour", "unknown option"),
        ("file=early,format=x", "`format`"),
        ("file=/dev/null/x", "cannot write"),
        ("file='x", "quote"),
    ];
    for jdk in jdks() {
        // Building them must not count against the JVM's time limit.
        let attaches = count * agents(jdk).count();
        let mut jvm = scenario(jdk, "idle", 0).jvm_args(STEADY_MEMORY).spawn();
        jvm.wait_for("app: ready");
        let [before, after] = [WARM_UP, count].map(|attaches| {
            for agent in agents(jdk) {
                for (options, cause) in bad.iter().cycle().take(attaches) {
                    assert!(jvm.attach(&agent.library, options).is_err());
                    let message = jvm.wait_for(&format!("{}: ", agent.package));
                    assert!(message.contains(cause), "{message}");
                }
            }
            resident_kib(&jvm)
        });
        println!("{jdk}: {} KiB more after {attaches} bad attaches", after - before);
        // Some JVMs keep the path and the options of each attach that an agent refused.
        assert!(after - before < 256 + attaches as i64 / 3);

        attach_each(jdk, &jvm);
        let output = jvm.finish();
        assert_eq!(output.assert_exit(EXIT).stdout(), "app: ready\napp: done\n");
        assert_eq!(output.stderr().lines().count(), (WARM_UP + count) * agents(jdk).count());
        assert!(!output.dir().join("early").exists());
        Reports::read(jdk, output.dir()).assert_sampled("Work.beSampled");
    }
}
