//! `label=`.

use jvmti::testing::{Jdk, Jvm, build_agent, jdks};

use crate::{parse, program};

fn serve(jdk: &Jdk, threads: &str, options: &str, attaches: bool) -> Jvm {
    let (agent, launch) = (build_agent(), jdk.java(&program("Requests")).args([threads, "25"]));
    let launch = if attaches { launch.without_options() } else { launch.agent(&agent, options) };
    let mut jvm = launch.spawn();
    jvm.wait_for("ready");
    if attaches {
        jvm.attach(&agent, options).unwrap();
    }
    jvm
}

/// While it is being mounted or unmounted, a virtual thread has frames and no label.
fn may_be_switching(event: &str, stack: &str) -> bool {
    (event.starts_with("cpu") || event.starts_with("wall"))
        && ["jdk.internal.vm.Continuation.enter;", "[truncated];"]
            .iter()
            .any(|it| stack.starts_with(it))
        && !stack.contains("Requests.spin")
}

#[test]
fn each_event_has_the_label_of_its_request_on_both_kinds_of_thread() {
    for jdk in jdks() {
        let mut events = vec!["wall,interval=2ms", "lock"];
        events.extend(cfg!(target_os = "linux").then_some("cpu,interval=1ms"));
        events.extend((jdk.version() >= 11).then_some("alloc,interval=64k"));
        let threads = if jdk.version() >= 21 { "virtual" } else { "platform" };
        for (number, event) in events.into_iter().enumerate() {
            let options = format!("event={event},label=Requests::handle,file=p");
            let output = serve(jdk, threads, &options, number % 2 == 0).finish();
            let profile = output.assert_clean().read("p");
            let stacks = parse(&profile).into_iter().map(|it| it.0);
            let mut requests = 0;
            for stack in stacks.filter(|it| !may_be_switching(event, it)) {
                for (frame, root) in [("cart", "[label=/cart];"), ("pay", "[label=/pay];")] {
                    if stack.contains(&format!("Requests.{frame};Requests.work")) {
                        assert!(stack.starts_with(root), "{event}: {stack}");
                        requests += 1;
                    }
                }
                assert!(
                    !stack.starts_with("[label=") || !stack.contains("Requests.between"),
                    "{stack}"
                );
            }
            // With few carriers, nobody may have had to wait for the monitor.
            assert!(requests >= 2 || event == "lock" && threads == "virtual", "{event}: {profile}");
        }
    }
}

#[test]
fn values_are_bounded_and_a_call_without_one_has_its_methods_name() {
    let Some(jdk) = jdks().since(11).last() else { return };
    let mut jvm = serve(jdk, "many", "label=Requests::note,file=p", false);
    jvm.send_line("");
    jvm.wait_for("full");
    for command in ["dump,file=now.json", "reset"] {
        jvm.attach(build_agent(), command).unwrap();
    }
    let output = jvm.finish();
    assert!(output.assert_clean().read("p").contains("[label=later];Requests.main;"));
    let report = output.read("now.json");
    for root in ["Requests.note", "value 0", "value 1", "(other)"] {
        assert!(
            report.contains(&format!(r#"["[label={root}]","Requests.main","Requests.note""#)),
            "{report}"
        );
    }
    assert!(!report.contains("value 1099") && report.contains("more than 1000 values"), "{report}");

    let output = serve(jdk, "many", "label=Requests::work,format=json,file=p", true).finish();
    assert!(output.assert_clean().stderr().contains("no call has matched `label`"));
}
