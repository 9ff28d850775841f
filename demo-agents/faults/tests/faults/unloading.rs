//! Classes are defined, sampled and unloaded in great numbers.

use jvmti::testing::jdks;

use crate::agents::with_all;
use crate::reports::{Reports, list};
use crate::{EXIT, STEADY_MEMORY, resident_kib, scenario, size};

#[test]
fn frames_keep_their_names_and_classes_unload() {
    let count = size(6_000, 200_000);
    for jdk in jdks() {
        // This much Metaspace holds a few thousand of the classes.
        let launch = scenario(jdk, "unload", count).jvm_arg("-XX:MaxMetaspaceSize=32m");
        let mut jvm = with_all(jdk, launch.jvm_args(STEADY_MEMORY)).spawn();
        let [half, all] = ["app: half", "app: all"].map(|line| {
            jvm.wait_for(line);
            let resident = resident_kib(&jvm);
            jvm.send_line("");
            resident
        });
        let unloaded = jvm.wait_for("app: unloaded ");
        let output = jvm.finish();
        assert_eq!((output.assert_exit(EXIT).stdout().lines().count(), output.stderr()), (4, ""));
        assert!(unloaded.rsplit(' ').next().unwrap().parse::<usize>().unwrap() >= count);

        // The profiler keeps the names and the stack of each class that it sampled.
        println!("{jdk}: {} KiB more after the last {} classes", all - half, count / 2);
        assert!(all - half < 8 * 1024 + count as i64 / 2);

        let reports = Reports::read_all(jdk, output.dir());
        reports.assert_sampled("First.execute");
        if jdk.version() >= 11 {
            // Each class allocates one interval's worth, so about 63% are sampled.
            let is_passing = |frame: &&str| frame.starts_with("Passing") && frame.ends_with("ute");
            let stacks = reports.stacks("alloc");
            assert!(stacks.iter().filter(|stack| stack.iter().any(is_passing)).count() > count / 4);
        }
        let startup = reports.of("startup");
        let listed = list(&startup["classes"]).len();
        assert_eq!(listed, 5000);
        assert!(listed + startup["left_out"].as_u64().unwrap() as usize > count);
    }
}
