//! The examples whose probes change what the application does.

use jvmti::testing::{Jdk, Jvm, Launch, Program, build_example, jdks};

use crate::lines;

const UNHARMED: &str = "ran 60 failed [] with []";

fn payments(jdk: &Jdk) -> Launch {
    jdk.java(&Program::file("tests/cookbook/Payments.java"))
}

fn next_round(jvm: &mut Jvm) -> String {
    jvm.send_line("");
    jvm.wait_for("ran ")
}

#[test]
fn fault_injector_fails_every_tenth_call_of_each_method() {
    let agent = build_example("fault_injector");
    for jdk in jdks() {
        let mut jvm = payments(jdk).without_options().spawn();
        assert_eq!(jvm.wait_for("ran "), UNHARMED);
        for mistake in ["exception=java.io.IOExeption", "exception=Payments", "one-in=0"] {
            assert!(jvm.attach(&agent, &format!("method=Payments::pay,{mistake}")).is_err());
        }
        assert_eq!(next_round(&mut jvm), UNHARMED);

        let methods = "method=Payments::pay,method=Payments::refund,method=Payments::audit";
        jvm.attach(&agent, &format!("{methods},method=Payments::pya")).unwrap();
        assert_eq!(
            next_round(&mut jvm),
            "ran 54 failed [pay10, refund10, pay20, refund20, pay30, refund30] \
             with [java.lang.RuntimeException: injected fault]"
        );
        let output = jvm.finish();
        for told in [
            "java.io.IOExeption",
            "Payments is no exception",
            "one-in",
            "cannot probe Payments::audit()V: it is native",
            "Payments::pya has matched no method yet",
            "Payments::pya has matched no method in the whole run",
        ] {
            assert!(output.assert_clean().stderr().contains(told), "{told}: {}", output.stderr());
        }
    }
}

#[test]
fn fault_injector_throws_the_applications_exception_or_says_why_not() {
    let agent = build_example("fault_injector");
    for jdk in jdks() {
        let run = |class: &str| {
            let options = format!("method=Payments::pay,one-in=15,exception={class}");
            payments(jdk).agent(&agent, &options).run()
        };
        let output = run("Payments$Declined");
        let expected = "ran 58 failed [pay15, pay30] with [Payments$Declined: injected fault]";
        assert_eq!(lines(output.assert_clean().stdout()), [expected]);
        assert!(!output.stderr().contains("no method"), "{}", output.stderr());

        let output = run("Declined");
        assert_eq!(lines(output.assert_clean().stdout()), [UNHARMED]);
        let told = |line: &str| line.contains("Declined") && line.contains("no call fails");
        assert!(output.stderr().lines().any(told), "{}", output.stderr());
    }
}

#[cfg(unix)]
mod command_blocker {
    use super::*;

    fn commands(jdk: &Jdk) -> Launch {
        jdk.java(&Program::file("tests/cookbook/Commands.java"))
    }

    fn ways(jdk: &Jdk) -> impl Iterator<Item = &'static str> {
        let pipeline = (jdk.version() >= 9).then_some("pipeline");
        ["name", "path", "relative", "exec", "array", "list"].into_iter().chain(pipeline)
    }

    /// What the program says of touching a file in this way, and whether the file is then there.
    fn touch(jvm: &mut Jvm, way: &str, round: &str) -> (String, bool) {
        let file = format!("{way}-{round}");
        jvm.send_line(&file);
        (jvm.wait_for(&format!("{file}: ")), jvm.dir().join(file).exists())
    }

    fn assert_blocks(jdk: &Jdk, mut jvm: Jvm) {
        for way in ways(jdk) {
            let (said, exists) = touch(&mut jvm, way, "blocked");
            assert!(!exists && said.ends_with("the command is blocked"), "{said}");
        }
        // Newer JDKs refuse this one themselves.
        let (said, exists) = touch(&mut jvm, "nul", "blocked");
        assert!(!exists && !said.contains(": exit "), "{said}");
        assert!(touch(&mut jvm, "allowed", "still").0.ends_with(": exit 0"));
        assert!(jvm.finish().assert_clean().stderr().contains(r#"refused "./touch""#));
    }

    #[test]
    fn refuses_each_way_of_starting_a_command_after_an_attach() {
        let agent = build_example("command_blocker");
        for jdk in jdks() {
            let mut jvm = commands(jdk).without_options().spawn();
            for way in ways(jdk) {
                let (said, exists) = touch(&mut jvm, way, "free");
                assert!(exists, "{said}");
            }
            // Neither could ever match.
            assert!(jvm.attach(&agent, "command=/bin/touch").is_err());
            assert!(jvm.attach(&agent, "command='touch -c'").is_err());
            jvm.attach(&agent, "command=false,command=touch").unwrap();
            assert_blocks(jdk, jvm);
        }
    }

    #[test]
    fn refuses_the_first_command_after_a_launch() {
        let agent = build_example("command_blocker");
        for jdk in jdks() {
            assert_blocks(jdk, commands(jdk).agent(&agent, "command=touch").spawn());
        }
    }

    #[test]
    fn stops_the_launch_if_it_cannot_guard() {
        for jdk in jdks() {
            if !(21..24).contains(&jdk.version()) {
                jdk.skip("needs -Djdk.tracePinnedThreads, of JDK 21 to 23");
                continue;
            }
            let launch = commands(jdk).jvm_arg("-Djdk.tracePinnedThreads=full");
            let output = launch.agent(build_example("command_blocker"), "command=touch").run();
            assert!(output.assert_exit(1).stderr().contains("could not fail closed"));
        }
    }
}
