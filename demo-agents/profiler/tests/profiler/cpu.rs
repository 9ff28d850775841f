//! `event=cpu`.

use jvmti::testing::{build_agent, jdks};

use crate::{assert_near, program, weight};

#[test]
fn time_goes_to_inlined_methods_in_their_true_shares() {
    for jdk in jdks() {
        let launch = jdk.java(&program("Shares")).arg("3000");
        let output = launch.agent(build_agent(), "event=cpu,interval=1ms,file=p").run();
        assert_eq!(output.assert_clean().stderr(), "");
        let (profile, used) = (output.read("p"), output.stdout().trim().parse().unwrap());
        let all = weight(&profile, "Shares.main;Shares.spend");
        assert_near("all", all, used, 5);
        // The 750 samples of a kernel that ticks every 4 ms have a standard deviation of two points.
        for (method, share) in [("Shares.sixty", 60), ("Shares.thirty", 30), ("Shares.ten", 10)] {
            let found = weight(&profile, method) * 100 / all;
            assert!(found.abs_diff(share) <= 12, "{method} has {found}%");
        }
    }
}

#[test]
fn an_attach_samples_with_and_without_the_flag_for_older_code() {
    // Building it must not count against the JVM's time limit.
    let (jdk, agent) = (jdks().last().unwrap(), build_agent());
    for flags in [&[][..], &["-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints"]] {
        let mut jvm = jdk.java(&program("Steps")).jvm_args(flags).spawn();
        jvm.wait_for("ready");
        for options in
            ["event=cpu,file=first", "stop", "event=cpu,interval=1ms,threads,format=json,file=p"]
        {
            jvm.attach(&agent, options).unwrap();
        }
        jvm.send_line("first");
        let output = jvm.finish();
        let report = output.assert_clean().read("p");
        assert!(flags.is_empty() || !report.contains("[not_resolved]"), "{report}");
        assert!(report.starts_with(r#"{"event":"cpu","unit":"nanoseconds","interval":1000000,"#));
        assert!(report.contains(r#"["[main]","Steps.main""#), "{report}");
    }
}
