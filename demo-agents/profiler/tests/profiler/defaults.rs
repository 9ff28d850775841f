//! Results that are right without any option.

use std::fs;

use jvmti::testing::{Jvm, build_agent, jdks};

use crate::{assert_near, program, weight};

fn dump(jvm: &Jvm) -> String {
    jvm.attach(build_agent(), "dump,file=now").unwrap();
    fs::read_to_string(jvm.dir().join("now")).unwrap()
}

const CACHED: u64 = 40_000 * 1024;

#[test]
fn live_collects_for_a_dump_and_for_the_exit() {
    for jdk in jdks().since(11) {
        let mut collectors = vec!["-XX:+UseSerialGC"];
        collectors.extend((jdk.version() >= 17).then_some("-XX:+UseZGC"));
        for collector in collectors {
            let launch = jdk.java(&program("Cache")).jvm_args([collector, "-Xms400m", "-Xmn8m"]);
            let mut jvm = launch.agent(build_agent(), "event=live,file=p").spawn();
            jvm.wait_for("filled");
            // Its 625 samples have a standard deviation of 4%.
            assert_near("dump", weight(&dump(&jvm), "Cache.fill"), CACHED, 20);
            jvm.send_line("");
            let output = jvm.finish();
            assert_near("exit", weight(&output.assert_clean().read("p"), "Cache.fill"), CACHED, 20);
            assert!(!output.coverage().concat().contains("collection"), "{:?}", output.coverage());
        }
    }
}

#[test]
fn live_does_not_collect_for_timed_reports_and_says_so_at_a_halt() {
    let Some(jdk) = jdks().since(11).last() else { return };
    for file in ["p", "p-%t"] {
        let launch = jdk.java(&program("Cache")).jvm_arg("-verbose:gc").arg("halt");
        let options = format!("event=live,every=50ms,file={file}");
        let mut jvm = launch.agent(build_agent(), &options).spawn();
        for text in ["filled", "Covers process", "Covers process"] {
            jvm.wait_for(text);
        }
        dump(&jvm);
        let output = jvm.finish();
        assert_eq!(output.assert_clean().stdout().matches("ForceGarbageCollection").count(), 1);
        assert!(output.coverage().concat().contains("dead objects may be counted"));
    }
}

#[cfg(target_arch = "x86_64")]
mod older_code {
    use std::process::Command;
    use std::time::Duration;

    use jvmti::testing::{Jdk, Launch, Program};

    use super::*;

    /// Returns once the JVM has compiled the program's loop as well as it can.
    fn warm(launch: Launch, how: &str) -> Jvm {
        let mut jvm = launch.jvm_args(["-XX:+PrintCompilation", "-Xbatch"]).arg(how).spawn();
        let method = if how == "loop" { "forEver @" } else { "serve (" };
        jvm.wait_for(&format!("4       Older$Work::{method}"));
        jvm.send_line("");
        jvm.wait_for("working");
        jvm
    }

    /// The percentages of `hot` and of what is not resolved, in the next 300 ms of the program's work.
    fn shares(jvm: &Jvm) -> (u64, u64) {
        jvm.attach(build_agent(), "reset").unwrap();
        loop {
            std::thread::sleep(Duration::from_millis(200));
            let profile = dump(jvm);
            if let all @ 300_000_000.. = weight(&profile, "Older.") {
                let share = |part| weight(&profile, part) * 100 / all;
                return (share("Work.hot"), share("[not_resolved]"));
            }
        }
    }

    #[track_caller]
    fn assert_resolves(jvm: &Jvm, options: &str, least: u64) {
        jvm.attach(build_agent(), &format!("event=cpu,interval=1ms,file=p,{options}")).unwrap();
        let seen = std::iter::repeat_with(|| shares(jvm)).take(8);
        let mut seen = seen.inspect(|it| println!("{it:?}"));
        assert!(seen.any(|(hot, unresolved)| hot > least && unresolved == 0), "{options}");
    }

    /// A whole run, which leaves `least` percent unresolved and gives `reason`.
    #[track_caller]
    fn assert_stays(jvm: &Jvm, options: &str, least: u64, reason: &str) {
        let start = format!("event=cpu,interval=1ms,file=p.json,{options}");
        jvm.attach(build_agent(), &start).unwrap();
        let (_, (_, unresolved)) = (shares(jvm), shares(jvm));
        assert!(unresolved >= least, "{unresolved}%");
        jvm.attach(build_agent(), "stop").unwrap();
        let report = fs::read_to_string(jvm.dir().join("p.json")).unwrap();
        assert!(report.contains(reason), "{report}");
    }

    /// From JDK 23, and where a vendor has taken that over.
    fn recompiles_single_classes(jdk: &Jdk) -> bool {
        let flags = ["-XX:+UnlockExperimentalVMOptions", "-XX:+PrintFlagsFinal", "-version"];
        let output = jdk.exec(jdk.tool("java")).args(flags).run();
        output
            .stdout()
            .lines()
            .any(|it| it.contains("AlwaysRecordEvolDependencies") && it.contains("= true"))
    }

    fn older(jdk: &Jdk) -> Launch {
        jdk.java(&program("Older"))
    }

    #[test]
    fn hot_code_is_compiled_again_after_an_attach() {
        for jdk in jdks() {
            let jvm = warm(older(jdk), "calls");
            if recompiles_single_classes(jdk) {
                assert_stays(&jvm, "recompile=false", 80, "[not_resolved]");
                assert_resolves(&jvm, "", 70);
            } else {
                assert_stays(
                    &jvm,
                    "",
                    80,
                    "discard all its compiled code; add the option `recompile`",
                );
                assert_resolves(&jvm, "recompile", 70);
            }
            jvm.finish().assert_clean();
        }
    }

    #[test]
    fn a_later_start_needs_no_option_and_spares_a_running_loop() {
        let Some(jdk) = jdks().since(11).next() else { return };
        for how in ["calls", "loop"] {
            let launch = older(jdk).agent(build_agent(), "event=alloc,file=w");
            let mut jvm = warm(launch, how);
            jvm.attach(build_agent(), "stop").unwrap();
            if how == "loop" {
                let reason = "the loop in Older$Work.forEver would be interpreted";
                assert_stays(&jvm, "", 80, reason);
                // To the JVM, this is a second call.
                jvm.send_line("");
                jvm.wait_for("4       Older$Work::forEver (");
                assert_stays(&jvm, "", 10, reason);
                // The loops are interpreted from here on, and so take more of the time.
                assert_resolves(&jvm, "recompile", 20);
            } else {
                assert_resolves(&jvm, "", 70);
            }
            jvm.finish().assert_clean();
        }
    }

    #[test]
    fn another_tools_change_is_not_undone() {
        let jdk = jdks().last().unwrap();
        let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR"));
        let [manifest, jar] = ["older.mf", "older.jar"].map(|name| folder.join(name));
        fs::write(&manifest, "Premain-Class: Older\nCan-Retransform-Classes: true\n").unwrap();
        let made = Command::new(jdk.tool("jar")).arg("cfm").args([&jar, &manifest]).status();
        assert!(made.unwrap().success());

        let jvm = warm(older(jdk).jvm_arg(format!("-javaagent:{}", jar.display())), "calls");
        assert_stays(&jvm, "recompile", 80, "a tool has changed Older$Work");
        assert!(jvm.finish().assert_clean().stdout().contains("version two"));
    }

    #[test]
    fn metaspace_is_not_filled() {
        let jdk = jdks().last().unwrap();
        if !recompiles_single_classes(jdk) {
            return jdk.skip("it would discard all its code, which takes no room");
        }
        // Without `java.management` the library allows itself a 256th of the limit.
        let methods = String::from_iter((0..100).map(|it| format!("void m{it}() {{}}")));
        let source = include_str!("../java/Older.java").replace("// More methods.", &methods);
        let flags = ["-XX:MaxMetaspaceSize=24m", "--limit-modules=java.instrument"];
        let jvm = warm(jdk.java(&Program::source("Older", source)).jvm_args(flags), "calls");
        assert_stays(&jvm, "", 80, "KiB of Metaspace");
        jvm.finish().assert_clean();
    }
}
