//! Probes beside other tools, and in loads that fail.

use std::path::Path;

use super::*;

const THREW: &str = "0 < text() threw java.lang.IllegalStateException";

/// Runs a scenario under two copies of the agent, with these options.
fn with_two(jdk: &Jdk, scenario: &str, [first, second]: [&str; 2]) -> Finished {
    let folder = tempfile::tempdir().unwrap();
    let (library, copy) = (build_example("probes"), folder.path().join("libsecond.so"));
    std::fs::copy(&library, &copy).unwrap();
    let java = without_agent(jdk, scenario).agent(&library, first);
    java.agent(&copy, &format!("driver=Beside$Second,{second}")).run()
}

#[test]
fn probes_work_beside_the_authors_hook_and_a_second_agent() {
    let call = ["0 < text() \"replaced\"", THREW];
    for jdk in jdks() {
        let output = with_two(jdk, "Beside.agents", ["edit", "links=0"]);
        assert_eq!(lines(&output), [&["replaced"][..], &call, &call, &call].concat());
    }
}

#[test]
fn another_agent_may_link_the_bridge_first() {
    for jdk in jdks() {
        assert_eq!(lines(&with_two(jdk, "Beside.tool", ["", "links=2"])), HEARD);
        // Where it always does, the JVM may warn, and the probe still works.
        let output = with_two(jdk, "Beside.tool", ["", "links=1000"]);
        assert!(output.assert_exit(0).stdout().ends_with(&(HEARD.join("\n") + "\n")));
    }
}

#[test]
fn a_class_that_is_prepared_inside_a_retransformation_is_probed_afterwards() {
    expect("Beside.unprepared", &["0 > Beside$Unprepared.run()"]);
}

#[test]
fn an_installation_waits_for_another_threads_and_then_fails() {
    for jdk in jdks() {
        let run = |name| without_agent(jdk, name).agent(build_example("probes"), "edit").run();
        assert_eq!(lines(&run("Beside.heldBriefly")), ["0 > early()", "0 > late()"]);
        assert_eq!(lines(&run("Beside.heldUntilInstalled")), ["cannot probe Beside$Held"]);
    }
}

#[test]
fn an_installation_does_not_wait_for_other_probes_to_stop_changing() {
    for jdk in jdks() {
        let java = without_agent(jdk, "Beside.restless").agent(build_example("probes"), "edit");
        assert_eq!(lines(&java.run()), ["[1, 1, 0] before the last change"]);
    }
}

#[test]
fn an_installation_does_not_wait_for_what_another_thread_has_done() {
    for jdk in jdks() {
        let java = without_agent(jdk, "Beside.overtaken").agent(build_example("probes"), "edit");
        assert_eq!(lines(&java.run()), ["2"]);
    }
}

const HEARD: [&str; 2] = ["0 < text() \"original\"", THREW];

#[test]
fn probes_work_beside_jacoco() {
    let jar = Path::new("/usr/share/java/org.jacoco.agent.jar");
    for jdk in jdks() {
        if !jar.exists() || jdk.version() > 17 {
            jdk.skip("needs Debian's libjacoco-java, which runs on JDK 8 to 17");
            continue;
        }
        let unpacked = jdk.exec(jdk.tool("jar")).arg("xf").arg(jar).run();
        let agent = unpacked.assert_clean().dir().join("jacocoagent.jar");
        let jacoco = format!("-javaagent:{}=includes=Beside*,destfile=coverage", agent.display());
        let output = launch(jdk, "Beside.tool").jvm_arg(jacoco).run();
        assert_eq!(lines(&output), HEARD);
        let coverage = std::fs::read(output.dir().join("coverage")).unwrap();
        assert!(coverage.windows(13).any(|name| name == b"Beside$Edited"));
    }
}

#[test]
fn probes_work_beside_the_flight_recorders_method_timing() {
    for jdk in jdks().since(25) {
        let jfr = "-XX:StartFlightRecording:method-timing=Beside$Edited::text,filename=timing.jfr";
        let output = launch(jdk, "Beside.tool").jvm_args([jfr, "-Xlog:jfr+startup=off"]).run();
        assert_eq!(lines(&output), HEARD);
        let print = jdk.exec(jdk.tool("jfr")).args(["print", "--events", "jdk.MethodTiming"]);
        let printed = print.arg(output.dir().join("timing.jfr")).run();
        // Six calls, one of them a throw that an early JFR sees again as the probe passes it on.
        let is_early = matches!((jdk.version(), jdk.update()), (25, ..5) | (26, _));
        let invocations = format!("invocations = {}", if is_early { 7 } else { 6 });
        assert!(printed.stdout().contains(&invocations), "{}", printed.stdout());
    }
}

#[test]
fn probes_work_under_a_security_manager() {
    for jdk in jdks() {
        if jdk.version() >= 24 {
            jdk.skip("it has no security manager");
            continue;
        }
        let java = without_agent(jdk, "Beside.call").jvm_arg("-Djava.security.manager");
        let output = java.agent(build_example("probes"), "at_start=Beside$Edited+::text").run();
        assert_eq!(output.assert_clean().stderr().matches("entered").count(), 2);
    }
}

#[test]
fn a_failed_load_takes_its_probe_along_and_a_later_one_can_probe() {
    for jdk in jdks() {
        let mut jvm = without_agent(jdk, "Beside.plain").spawn();
        jvm.wait_for("ready");
        let (agent, probe) = (build_example("probes"), "at_start=Probes::say");
        jvm.attach(&agent, &format!("{probe},fail")).unwrap_err();
        jvm.attach(&agent, probe).unwrap();
        let output = jvm.finish();
        assert_eq!(output.assert_clean().stdout(), "ready\na\n");
        assert_eq!(output.stderr().matches("entered").count(), 1);
    }
}
