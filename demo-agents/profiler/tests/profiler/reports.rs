//! Each format, from a program that is hard on a profiler.

use jvmti::testing::{Finished, Jdk, build_agent, jdks};
use serde_json::Value;

use crate::{parse, program, weight};

const ODD: &str = "a😀\0\u{fffd}\n\"<script> 1";
const ESCAPED: &str = "a😀\\u0000\u{fffd}\\u000a\"<script>\\u00201";

fn rough(jdk: &Jdk, options: &str) -> Finished {
    let launch = jdk.java(&program("Rough")).jvm_args(["-Xmx48m", "-Xss512k"]);
    let output = launch.agent(build_agent(), options).run();
    output.assert_exit(7);
    assert_eq!((output.stdout(), output.stderr()), ("done\n", ""));
    output
}

#[test]
fn collapsed_stacks_survive_depth_odd_names_and_exhaustion() {
    for jdk in jdks().since(11) {
        let profile = rough(jdk, "interval=0,file=p").read("p");
        let stacks = parse(&profile);
        let whole = format!("Rough.main;{}short[]", "Rough.descend;".repeat(1_000));
        let cut = format!("[truncated];{}short[]", "Rough.descend;".repeat(2_048));
        assert!(stacks.contains(&(&whole, 216)) && stacks.contains(&(&cut, 216)));
        assert!(stacks.contains(&(&format!("Rough.main;{ESCAPED}.run;{ESCAPED}"), 16)));
        assert!(weight(&profile, "Rough.overflow;char[]") > 0);
        assert!(weight(&profile, "Rough.fillHeap;byte[]") > 20 << 20);
    }
}

#[test]
fn json_holds_names_as_they_are() {
    for jdk in jdks().since(11) {
        let json = rough(jdk, "interval=0,format=json,file=p").read("p");
        let json: Value = serde_json::from_str(&json).unwrap();
        assert!(json["event"] == "alloc" && json["unit"] == "bytes" && json["interval"] == 0);
        let stacks = json["stacks"].as_array().unwrap();
        let total: u64 = stacks.iter().map(|stack| stack["weight"].as_u64().unwrap()).sum();
        assert_eq!(json["total"], total);
        let frames = ["Rough.main", &format!("{ODD}.run"), ODD];
        assert!(stacks.contains(&serde_json::json!({ "frames": frames, "weight": 16 })));
    }
}

#[test]
fn pictures_show_names_as_text_and_escape_only_what_is_invisible() {
    let Some(jdk) = jdks().since(11).last() else { return };
    let (options, shown) = ("interval=0,include=a😀*", "a😀\\u0000\u{fffd}\\n\"<script> 1");
    let image = rough(jdk, &format!("{options},file=p.svg")).read("p.svg");
    let parsing = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
    let svg = roxmltree::Document::parse_with_options(&image, parsing).unwrap();
    let texts = Vec::from_iter(svg.descendants().filter_map(|node| node.text()));
    assert!(texts.iter().any(|text| text.starts_with(&format!("{shown} (16 bytes, "))));
    assert!(texts.contains(&&*format!("{shown}.run")));
    let page = rough(jdk, &format!("{options},file=p.html")).read("p.html");
    assert!(page.contains(&Value::from(shown).to_string().replace('<', "\\u003c")));
    assert!(!image.contains("u0020") && !page.contains("u0020"));
}

#[test]
fn the_other_events_survive_the_same_program() {
    for jdk in jdks() {
        assert!(weight(&rough(jdk, "event=wall,interval=1ms,file=p").read("p"), "Rough.main") > 0);
        parse(&rough(jdk, "event=lock,file=p").read("p"));
        if cfg!(all(target_os = "linux", target_arch = "x86_64")) {
            assert!(
                weight(&rough(jdk, "event=cpu,interval=1ms,file=p").read("p"), "Rough.main") > 0
            );
        }
        if jdk.version() >= 11 {
            parse(&rough(jdk, "event=live,interval=4k,threads,lines,file=p").read("p"));
        }
    }
}

#[test]
fn a_flame_graph_is_well_formed_even_when_empty() {
    let jdk = jdks().last().unwrap();
    for (interval, expected) in [("5ms", "Waits.nap ("), ("1h", "No samples were taken")] {
        let options = format!("event=wall,interval={interval},file=p.svg");
        let output = jdk.java(&program("Waits")).arg("nap").agent(build_agent(), &options).run();
        let text = output.assert_clean().read("p.svg");
        let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
        let svg = roxmltree::Document::parse_with_options(&text, options).unwrap();
        let mut texts = svg.descendants().filter_map(|node| node.text());
        assert!(texts.any(|text| text.starts_with(expected)), "{text}");
    }
}
