//! `label=`.

use jvmti::testing::{Jdk, Jvm, build_agent, jdks};

use crate::{program, weight};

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
            let under = |root: &str, frame| {
                let lines = profile.lines().filter(|line| line.starts_with(root));
                weight(&Vec::from_iter(lines).join("\n"), frame)
            };
            let right =
                under("[label=/cart];", "Requests.cart;") + under("[label=/pay];", "Requests.pay;");
            let all = weight(&profile, "Requests.cart;") + weight(&profile, "Requests.pay;");
            // Where a virtual thread is pinned, nobody may have had to wait for the monitor.
            assert!(all > 0 || event == "lock" && jdk.version() >= 21, "{event}: {profile}");
            let requests =
                Vec::from_iter(profile.lines().filter(|it| it.contains("Requests.work")));
            assert!(right * 100 >= all * 99, "{event}: {right} of {all} in {requests:#?}");
            assert_eq!(under("[label=", "Requests.between"), 0, "{event}: {profile}");
        }
    }
}

#[test]
fn values_are_bounded_and_a_call_without_one_has_its_methods_name() {
    let Some(jdk) = jdks().since(11).last() else { return };
    let output = serve(jdk, "many", "label=Requests::note,format=json,file=p", false).finish();
    let report = output.assert_clean().read("p");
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
