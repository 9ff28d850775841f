//! Every reference agent, against the numbers in `Shop.java`.

use jvmti::testing::{Finished, Jdk, Launch, Program, jdks};
use serde_json::Value;

use crate::{ACCENTED, agent, java};

fn shop(jdk: &Jdk) -> Launch {
    java(jdk, &Program::source("Shop", include_str!("Shop.java")))
}

/// Each agent with its options.
fn agents(jdk: &Jdk) -> impl Iterator<Item = (&'static str, String)> {
    let event = if jdk.version() >= 11 { "event=alloc,interval=16k" } else { "event=wall" };
    let all = [
        ("gctest", ""),
        ("timers", ""),
        ("profiler", event),
        ("startup", ""),
        // Without a duration it would answer an attach at once.
        ("heapmap", "duration=1h"),
        ("tracer", "method=Shop::take"),
    ];
    let with_file = |(name, own)| (name, format!("{own},format=json,file={ACCENTED}-{name}"));
    all.into_iter().map(with_file)
}

#[track_caller]
fn row<'a>(rows: &'a Value, name: &str) -> &'a Value {
    let found = rows.as_array().unwrap().iter().find(|row| row["name"] == name);
    found.unwrap_or_else(|| panic!("no {name} in {rows}"))
}

fn assert_reports(jdk: &Jdk, output: &Finished) {
    assert!(output.assert_clean().stdout().contains("kept 500"));
    let report = |name: &str| -> Value {
        let text = output.read(format!("{ACCENTED}-{name}"));
        serde_json::from_str(text.lines().last().unwrap()).unwrap()
    };

    let summary = report("gctest");
    assert!(summary["pauses"].as_u64() >= Some(1) && summary["total_ns"].as_u64() > Some(0));
    assert_eq!(row(&report("timers")["threads"], "clérk")["state"], "ended");
    assert_eq!(row(&report("heapmap")["classes"], "Shop$Order")["instances"], 500);

    let startup = report("startup");
    assert_eq!(row(&startup["classes"], "Shop$Order")["thread"], "clérk");
    assert_ne!(startup["counters"], serde_json::json!({}));

    let traced = report("tracer");
    let take = row(&traced["methods"], "take");
    assert!(take["calls"] == 2000 && take["thrown"] == 200, "{take}");

    let profile = report("profiler");
    if jdk.version() < 11 {
        assert!(profile["event"] == "wall" && profile["stacks"].is_array());
        return jdk.skip("only the form of a profile is checked, as allocations need JDK 11");
    }
    let frames = serde_json::json!(["Shop.take", "Shop$Order.<init>", "byte[]"]);
    let is_order =
        |stack: &&Value| stack["frames"].as_array().unwrap().ends_with(frames.as_array().unwrap());
    let orders = profile["stacks"].as_array().unwrap().iter().filter(is_order);
    let bytes: u64 = orders.map(|stack| stack["weight"].as_u64().unwrap()).sum();
    // The arrays take 8 MB, in about 500 samples.
    assert!((4_000_000..16_000_000).contains(&bytes), "{bytes} bytes");
}

#[test]
fn every_agent_reports_from_the_launch() {
    for jdk in jdks() {
        let launch =
            agents(jdk).fold(shop(jdk), |java, (name, options)| java.agent(agent(name), &options));
        assert_reports(jdk, &launch.run());
    }
}

#[test]
fn every_agent_reports_after_an_attach() {
    for jdk in jdks() {
        let mut jvm = shop(jdk).spawn();
        jvm.wait_for("ready");
        for (name, options) in agents(jdk) {
            jvm.attach(agent(name), &options).unwrap();
        }
        assert_reports(jdk, &jvm.finish());
    }
}
