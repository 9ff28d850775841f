//! Agents share a JVM with themselves, with each other and with the JDK's own tools.

use jvmti::testing::{Finished, Program, build_package, jdks};

use crate::agents::{Agent, agents, with_all, with_each};
use crate::reports::Reports;
use crate::{EXIT, own_lines, scenario};

#[test]
fn each_agent_is_given_twice() {
    for jdk in jdks() {
        let launch = with_each(jdk, scenario(jdk, "plain", 0), Agent::json_options);
        let output = with_each(jdk, launch, Agent::json_options).run();
        assert_eq!(output.assert_exit(EXIT).stdout(), "app: done\n");
        Reports::read(jdk, output.dir()).assert_sampled("Work.beSampled");
        let expected = agents(jdk)
            .map(|it| format!("{}: already loaded, with the same options\n", it.package));
        assert_eq!(output.stderr(), String::from_iter(expected));

        let timers = build_package("timers");
        let output =
            scenario(jdk, "plain", 0).agent(&timers, "file=a").agent(&timers, "file=b").run();
        assert!(output.assert_exit(1).stderr().contains("load a copy of its library"));
    }
}

/// Counts the JVM's warnings, but for those of local references before JFR starts. JDWP starts first
/// and holds one to every class, which the JDK counts against an allocation sample that comes then.
fn warnings(output: &Finished) -> usize {
    let (early, _) = output.stdout().split_once("Started recording").unwrap();
    output.stdout().matches("WARNING").count() - early.matches("WARNING: JNI local refs").count()
}

#[test]
fn all_run_beside_jdwp_and_jfr() {
    const JDWP: &str =
        "-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,address=127.0.0.1:0,quiet=y";
    for jdk in jdks() {
        if !jdk.tool("jfr").exists() {
            jdk.skip("it has no tool for the flight recorder");
            continue;
        }
        let launch = || {
            let tools = [JDWP, "-XX:StartFlightRecording=filename=flight.jfr"];
            scenario(jdk, "plain", 0).jvm_args(tools).jvm_arg("-XX:TieredStopAtLevel=1")
        };
        let output = with_all(jdk, launch()).run();
        if jdk.version() <= 17 {
            // There JDWP and JFR earn warnings of their own, in some builds.
            assert_eq!(warnings(&output), warnings(&launch().run()));
            assert_eq!(output.status().code(), Some(EXIT));
        } else {
            output.assert_exit(EXIT);
        }
        assert_eq!((own_lines(&output), output.stderr()), (vec!["app: done"], ""));
        Reports::read_all(jdk, output.dir()).assert_sampled("Work.beSampled");
        assert!(std::fs::read(output.dir().join("flight.jfr")).unwrap().starts_with(b"FLR\0"));
    }
}

#[test]
fn a_profile_has_no_frame_of_another_agents_probes() {
    for (jdk, (event, mode)) in jdks().flat_map(|it| [(it, ("cpu", ",count")), (it, ("wall", ""))])
    {
        let java =
            jdk.java(&Program::file("tests/java/Busy.java")).jvm_arg("-XX:TieredStopAtLevel=1");
        let java =
            java.agent(build_package("tracer"), &format!("method=Busy::step,file=t.txt{mode}"));
        let output =
            java.agent(build_package("profiler"), &format!("event={event},file=p.collapsed")).run();
        let profile = output.assert_clean().read("p.collapsed");
        assert!(profile.contains("Busy.step") && !profile.contains("JvmtiProbes"), "{profile}");
    }
}
