//! The program runs out of heap, Metaspace or stack.

use jvmti::testing::{Jdk, Program, jdks};

use crate::agents::with_all;
use crate::reports::{Reports, named, sum};
use crate::{assert_undisturbed, scenario};

#[test]
fn the_heap_is_full_at_exit() {
    for jdk in jdks() {
        let launch = scenario(jdk, "heap", 0).jvm_args(["-Xmx16m", "-XX:+UseSerialGC"]);
        let output = with_all(jdk, launch).run();
        assert_undisturbed(&output, &["app: done"]);
        let reports = Reports::read_all(jdk, output.dir());
        reports.assert_sampled("Faults.exhaust");
        let arrays = named(&reports.of("heapmap")["classes"], "[Ljava.lang.Object;");
        assert!(sum(arrays, "bytes") > 10 << 20);
    }
}

#[test]
fn main_ends_with_the_heap_full() {
    let source = "class Full {
        static Object[] chain;
        public static void main(String[] args) {
            for (int size = 1 << 14; size > 0; size /= 2) {
                try {
                    while (true) {
                        Object[] link = new Object[size];
                        link[0] = chain;
                        chain = link;
                    }
                } catch (OutOfMemoryError expected) { }
            }
        }
    }";
    let shuts_down = |jdk: &Jdk| {
        // The JVM prints these statistics if, and only if, it shuts down.
        let flags = ["-Xmx16m", "-XX:+UseSerialGC", "-XX:+PrintStringTableStatistics"];
        let launch = || jdk.java(&Program::source("Full", source)).jvm_args(flags);
        let (alone, output) = (launch().run(), with_all(jdk, launch()).run());
        output.assert_exit(alone.status().code().unwrap());
        let has_shut_down = output.stdout().contains("StringTable statistics");
        for agent in ["gctest", "timers", "profiler", "startup", "heapmap"] {
            let is_said = output.stderr().contains(&format!("{agent}: no final report"));
            assert_eq!(is_said, !has_shut_down, "{agent}");
        }
        if has_shut_down {
            let report: serde_json::Value = serde_json::from_str(&output.read("heapmap")).unwrap();
            assert!(sum(named(&report["classes"], "[Ljava.lang.Object;"), "bytes") > 10 << 20);
        }
        has_shut_down
    };
    for jdk in jdks() {
        // JDK 8 cannot shut down unless a few bytes happen to be free.
        let is_shown = (0..20).any(|_| !shuts_down(jdk) || jdk.version() > 8);
        assert!(is_shown, "JDK 8 no longer shows the case");
    }
}

#[test]
fn metaspace_is_full_at_exit() {
    for jdk in jdks() {
        let launch = scenario(jdk, "metaspace", 0).jvm_arg("-XX:MaxMetaspaceSize=12m");
        // There the checks count every local reference at each call. With one for each of thousands of
        // classes, that alone takes the five seconds after which the watchdog speaks.
        let launch = if jdk.version() == 17 { launch.without_jni_checks() } else { launch };
        let output = with_all(jdk, launch.jvm_arg("-XX:+UseSerialGC")).run();
        assert_undisturbed(&output, &["app: done"]);
        let reports = Reports::read_all(jdk, output.dir());
        reports.assert_sampled("Faults.exhaust");
        assert!(sum(named(&reports.of("heapmap")["classes"], "Filler"), "instances") > 100);
    }
}

#[test]
fn the_stack_overflows_in_profiled_code() {
    for jdk in jdks() {
        let output = with_all(jdk, scenario(jdk, "overflow", 0)).run();
        assert_undisturbed(&output, &["app: done"]);
        Reports::read_all(jdk, output.dir()).assert_sampled("Faults.dive");
    }
}
