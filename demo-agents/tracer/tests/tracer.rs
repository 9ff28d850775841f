//! The tracer on real JVMs, against what `Shop.java` is told to do.

use jvmti::testing::{Finished, Jdk, Jvm, Launch, Program, build_agent, jdks};
use serde_json::{Value, json};

const SOURCE: &str = include_str!("java/Shop.java");

fn shop(jdk: &Jdk) -> Launch {
    jdk.java(&Program::source("shop.Shop", SOURCE))
}

fn order(jvm: &mut Jvm, command: &str) {
    jvm.send_line(command);
    jvm.wait_for("done");
}

fn run(jdk: &Jdk, options: &str, command: &str) -> Finished {
    let mut jvm = shop(jdk).agent(build_agent(), options).spawn();
    order(&mut jvm, command);
    let output = jvm.finish();
    output.assert_clean();
    output
}

fn parse(output: &Finished, file: &str) -> Value {
    serde_json::from_str(&output.read(file)).unwrap()
}

fn method<'a>(report: &'a Value, name: &str) -> &'a Value {
    report["methods"].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap()
}

#[test]
fn calls_and_throws_are_exact_under_threads() {
    let options = "method=shop.Shop$Cart::*,method=shop.*::add,method=shop.Shop::ad,file=r.json";
    for jdk in jdks() {
        for (mode, thrown) in [("", json!(20_000)), (",count", json!(null))] {
            let output = run(jdk, &format!("{options}{mode}"), "50000");
            let report = parse(&output, "r.json");
            let add = method(&report, "add");
            assert!(add["class"] == "shop.Shop$Cart" && add["descriptor"] == "(I)I");
            assert_eq!((&add["calls"], &add["thrown"]), (&json!(200_000), &thrown));
            assert_eq!(add["total_ns"].is_null(), thrown.is_null());
            assert_eq!(method(&report, "idle")["calls"], 0);
            let skipped = json!([{"class": "shop.Shop$Cart", "name": "outside", "descriptor": "()V",
                                  "reason": "it is native, so it has no bytecode"}]);
            assert_eq!(
                (&report["skipped"], &report["unmatched"]),
                (&skipped, &json!(["shop.Shop::ad"]))
            );
            assert!(
                output.stderr().starts_with("tracer: method=shop.Shop::ad has matched nothing")
            );
        }
    }
}

#[test]
fn a_slow_call_is_recorded_without_running_the_applications_code() {
    let line = SOURCE.lines().position(|line| line.ends_with("// paid")).unwrap() + 1;
    let text = |text: &str| json!({"type": "java.lang.String", "value": text});
    for jdk in jdks() {
        for mode in ["", ",count"] {
            let options = format!("method=shop.Shop$Cart::pay,slower=200ms,file=r.json{mode}");
            let report = parse(&run(jdk, &options, "pay"), "r.json");
            let slow = report["slow"].as_array().unwrap();
            let [paid, refused] = [210, 220].map(|millis| {
                slow.iter().find(|it| it["arguments"][4]["value"] == millis).unwrap()
            });
            let arguments = json!([
                text("a\n\"b\""),
                {"type": "double", "value": 2.5},
                {"type": "shop.Shop$Note"},
                {"type": "char", "value": "\t"},
                {"type": "long", "value": 210},
            ]);
            assert_eq!((&paid["arguments"], &paid["returned"]), (&arguments, &text("a\n\"b\"")));
            assert!(paid["thread"] == "till\n1" && paid["elapsed_ns"].as_u64() > Some(209_000_000));
            assert!(
                paid["stack"][0].as_str().unwrap().starts_with("shop.Shop$Cart.pay(Shop.java:")
            );
            assert_eq!(paid["stack"][1], format!("shop.Shop.pay(Shop.java:{line})"));

            let card =
                json!({"type": "java.lang.String", "value": "é".repeat(200), "length": 1000});
            assert_eq!(refused["arguments"][0], card);
            assert_eq!(refused["arguments"][1]["value"], "NaN");
            assert_eq!(
                refused["threw"],
                json!({"type": "shop.Shop$Refusal", "value": "no \"note\""})
            );
            let pay = method(&report, "pay");
            assert_eq!(pay["calls"], 3);
            if mode.is_empty() {
                let [paid, refused] = [paid, refused].map(|it| it["elapsed_ns"].as_u64().unwrap());
                let [total, median, longest] =
                    ["total_ns", "median_ns", "longest_ns"].map(|key| pay[key].as_u64().unwrap());
                let middle = paid.min(refused);
                assert!(total >= paid + refused && longest == paid.max(refused));
                assert!(median.abs_diff(middle) <= middle / 16, "{median} for {middle}");
            }
        }
    }
}

#[test]
fn the_text_report_keeps_each_thing_on_its_line() {
    let output = run(jdks().next().unwrap(), "method=shop.Shop$Cart::*,slower=200ms,file=-", "pay");
    let lines = Vec::from_iter(output.stdout().lines().map(str::trim));
    let has = |start, end| lines.iter().any(|it| it.starts_with(start) && it.ends_with(end));
    assert!(has("Methods traced: 4, called: 2", "") && has("calls    thrown     total", "method"));
    assert!(has("3         1", "shop.Shop$Cart::pay(String, double, Object, char, long)"));
    let call =
        r#"ms on "till\n1": shop.Shop$Cart::pay("a\n\"b\"", 2.5, shop.Shop$Note, '\t', 210)"#;
    assert!(has("", call) && has("", r#"éé"… (1000 characters), NaN, null, 'c', 220)"#));
    assert!(
        has(r#"returned "a\n\"b\"""#, "") && has(r#"threw shop.Shop$Refusal: "no \"note\"""#, "")
    );
    assert!(has("Skipped, because it is native", "") && has("shop.Shop$Cart::outside()", ""));
}

#[test]
fn values_stay_out_of_the_applications_output_unless_it_is_asked_for() {
    for format in ["text", "json"] {
        let options = format!("method=shop.Shop$Cart::pay,slower=200ms,format={format}");
        let output = run(jdks().next().unwrap(), &options, "pay");
        let report = output.stdout();
        assert!(report.contains("java.lang.String") && report.contains("shop.Shop$Refusal"));
        assert!(!["é", "note\\", "\\\"b", "NaN"].iter().any(|it| report.contains(it)), "{report}");
        assert!(output.stderr().contains("give file=PATH, or file=-"));
    }
}

#[test]
fn each_call_is_in_exactly_one_period() {
    for (jdk, mode) in jdks().flat_map(|jdk| [(jdk, ",count"), (jdk, "")]) {
        let mut jvm = shop(jdk)
            .agent(build_agent(), &format!("method=shop.*::add,every=5ms,file=%t.json{mode}"))
            .spawn();
        let (dir, mut rounds) = (jvm.dir().to_owned(), 0);
        let files = || std::fs::read_dir(&dir).unwrap().map(|entry| entry.unwrap().path());
        while rounds < 3 || files().count() < 20 {
            order(&mut jvm, "20000");
            rounds += 1;
        }
        let output = jvm.finish();
        output.assert_clean();
        let reports = Vec::from_iter(files().map(|file| parse(&output, file.to_str().unwrap())));
        let methods = reports.iter().flat_map(|report| report["methods"].as_array().unwrap());
        assert_eq!(methods.map(|it| it["calls"].as_u64().unwrap()).sum::<u64>(), rounds * 80_000);
    }
}

#[test]
fn an_attach_traces_from_then_on_and_obeys_commands() {
    for (jdk, mode) in jdks().zip([",count", ""].into_iter().cycle()) {
        let mut jvm = shop(jdk).spawn();
        order(&mut jvm, "1");
        // Each step is followed by calls: four times as many as it says.
        for (options, each) in [
            (&*format!("method=shop.*::add,file=last.json{mode}"), "10"),
            ("dump,file=dumped.json", "1"),
            ("reset", "100"),
            ("stop,file=stopped.json", "1000"),
            ("start", "10000"),
        ] {
            jvm.attach(build_agent(), options).unwrap();
            order(&mut jvm, each);
        }
        let output = jvm.finish();
        output.assert_clean();
        let calls = |file| method(&parse(&output, file), "add")["calls"].clone();
        assert_eq!(["dumped.json", "stopped.json", "last.json"].map(calls), [40, 400, 40_000]);
    }
}

#[test]
fn bad_options_name_their_cause() {
    for (options, cause) in [
        ("", "say what to trace, as in method="),
        ("method=Shop", "expected CLASS::METHOD"),
        ("method=a::b,slower=soon", "slower"),
        ("method=a::b,show=this.sql", "a threshold as in slower="),
        ("method=!a::b", "only leaves out"),
        ("method=a::b,method=c::d,method=-*::b", "!*::b leaves out all of a::b"),
        ("method=shop.*::*,method=!shpo.*::*", "!shpo.*::* can leave out nothing of shop.*::*"),
        ("line=a", "expected CLASS:LINE"),
        ("line=a:1,slower=1ms", "give method= too"),
        ("method=a::b,slower=1ms,show=sql", "must start at this, or at an argument"),
        ("method=a::b,slower=1ms,show=arg0.getUri()", "no method is called"),
        ("method=a::b,slower=1ms,show=this..sql", "expected a path such as"),
    ] {
        let output = shop(jdks().next().unwrap()).agent(build_agent(), options).run();
        assert!(output.assert_exit(1).stderr().contains(cause), "{}", output.stderr());
    }
}

#[test]
fn a_pattern_that_matches_nothing_gets_its_likely_cause() {
    let options = "method=Shop::pay,method=shop.*::@Traced,line=Shop.java:9,\
                   method=-Shop::pay(int)!shop.*::idle";
    let output = run(jdks().next().unwrap(), options, "1");
    for hint in ["its package, as in *.Shop::pay\n", "as in *.Shop:9\n", "RetentionPolicy.RUNTIME"]
    {
        assert!(output.stderr().contains(hint), "{}", output.stderr());
    }
}

fn scripts(jdk: &Jdk, options: &str, arguments: &[&str]) -> Value {
    let java = jdk.java(&Program::file("tests/java/Scripts.java")).args(arguments);
    parse(
        java.agent(build_agent(), &format!("{options},file=r.json")).run().assert_clean(),
        "r.json",
    )
}

#[test]
fn the_timings_of_unloaded_classes_are_merged_into_one_row() {
    let report = scripts(jdks().last().unwrap(), "method=Scripts$Script*::*", &["10000"]);
    let rows = report["methods"].as_array().unwrap();
    let calls = |row: &Value| row["calls"].as_u64().unwrap();
    assert_eq!(rows.iter().map(calls).sum::<u64>(), 20_000);
    let (merged, own): (Vec<_>, Vec<_>) = rows.iter().partition(|it| it["class"] == "[unloaded]");
    assert!(calls(merged[0]) > 5000 && own.into_iter().all(|row| calls(row) == 1));
}

#[test]
fn a_long_string_is_cut_between_characters() {
    for jdk in jdks() {
        let report = scripts(jdk, "method=Scripts::parse,slower=0", &[]);
        let cut = json!({"type": "java.lang.String", "value": "x".repeat(199), "length": 201 + (20 << 20)});
        assert_eq!(report["slow"][0]["arguments"][0], cut);
    }
}
