//! Loads that fail, and `help`.

use jvmti::testing::jdks;

use crate::{agent, java, lines, running};

const HELP: &str = "Prints each step of its own life.";

#[test]
fn a_failure_at_launch_stops_the_jvm_and_names_its_cause() {
    let too_long = "info,".repeat(14_000);
    let cases = [
        ("audti", "`audit`"),
        ("nap=soon", "soon"),
        (&too_long, "64 KiB"),
        ("fail=new", "told to fail in New"),
        ("fail=new,panic", "panicked: told to fail in New"),
    ];
    for jdk in jdks() {
        // Windows allows no command line that long.
        for (options, cause) in cases.iter().filter(|case| !cfg!(windows) || case.0 != too_long) {
            let output = java(jdk).agent(agent(), options).run();
            output.assert_exit(1);
            let said = output.stderr().lines().last().unwrap();
            assert!(said.starts_with("life: ") && said.contains(cause));
            assert_eq!(output.stderr().lines().count(), 1 + usize::from(options.contains("panic")));
            assert!(!lines(&output).contains(&"main"));
            assert_eq!(output.dir().read_dir().unwrap().count(), 0, "the JVM left a file");
        }
    }
}

#[test]
fn help_at_launch_is_all_that_happens() {
    for jdk in jdks() {
        let output = java(jdk).agent(agent(), "help").run();
        output.assert_clean();
        assert!(output.stdout().contains(HELP) && output.stdout().contains("Where to fail."));
        assert!(!lines(&output).contains(&"main"));
        assert_eq!(output.stderr(), "");
    }
}

/// The program ends only if its helper thread, which the agent suspended, has been resumed.
#[test]
fn a_failed_start_at_launch_leaves_the_application_alone() {
    for jdk in jdks() {
        let output = java(jdk).agent(agent(), "fail=start").run();
        output.assert_clean();
        assert_eq!(lines(&output)[2..], ["start Live", "main", "done"]);
        assert_eq!(
            output.stderr().trim_end(),
            "life: start: told to fail in Start; the application runs without this agent"
        );
    }
}

/// The JVM's own VMDeath callback into the library outlives the attach.
#[test]
fn the_library_survives_a_failed_attach() {
    for jdk in jdks() {
        let jvm = running(java(jdk));
        jvm.attach(agent(), "fail=start,panic").unwrap_err();
        let output = jvm.finish();
        output.assert_clean();
        assert_eq!(lines(&output)[3..], ["start Live", "done"]);
        assert!(output.stderr().contains("life: panicked: told to fail in Start"));
    }
}

#[test]
fn failed_attaches_leave_nothing_and_share_one_environment() {
    for jdk in jdks() {
        let mut jvm = running(java(jdk));
        jvm.attach(agent(), "audti").unwrap_err();
        jvm.attach(agent(), "help").unwrap();
        jvm.attach(agent(), "fail=new").unwrap_err();
        jvm.attach(agent(), "fail=start").unwrap_err();
        // Older JDKs carry no more than 1 KiB of options to a running JVM.
        if jdk.version() >= 25 {
            jvm.attach(agent(), &"info,".repeat(14_000)).unwrap_err();
            jvm.wait_for("64 KiB");
        }
        jvm.attach(agent(), "audit").unwrap();
        let output = jvm.finish();
        output.assert_clean();
        assert!(output.stdout().contains(HELP) && output.stderr().contains("`audit`"));

        let lines = lines(&output);
        let found: Vec<_> = lines.iter().filter(|line| line.starts_with("environment")).collect();
        assert_eq!(found, [found[0]; 3]);
        assert!(found[0].ends_with("holds []"));
        // The last load did not ask for thread starts, so it must not see the probe.
        assert!(lines.ends_with(&["start Live", "tagged 0", "done", "vm_death", "unload"]));
    }
}

#[test]
fn options_that_jcmd_cut_short_get_the_quoting_that_works() {
    for jdk in jdks().since(11) {
        let (jvm, agent) = (running(java(jdk)), agent());
        for options in ["nap=1ms,info", "\"nap=1ms,info\""] {
            jvm.jcmd(&["JVMTI.agent_load", &format!("\"{}\"", agent.display()), options]);
        }
        let output = jvm.finish();
        output.assert_clean();
        assert!(output.stderr().contains("jcmd PID JVMTI.agent_load LIBRARY '\"nap="));
        assert_eq!(crate::info(&output)["options"], "nap=1ms,info");
    }
}
