//! Details, filters, pprof and large graphs, on a program with a known number of stacks.

use std::process::Command;

use jvmti::testing::{Finished, Jdk, build_agent, jdks};
use serde_json::Value;

use crate::{parse, program, weight};

const THREAD: &str = r"[</script><b>&amp\u003b]";
/// The size of the program's array.
const BYTES: u64 = 32;

fn line() -> usize {
    include_str!("../java/Branches.java").lines().position(|it| it.ends_with("allocates")).unwrap()
        + 1
}

/// The newest JDK that samples every object.
fn jdk() -> Option<&'static Jdk> {
    jdks().since(17).last()
}

fn branches(jdk: &Jdk, depth: u32, options: &str) -> Finished {
    let launch = jdk.java(&program("Branches")).arg(depth.to_string());
    let output = launch.agent(build_agent(), &format!("interval=0,{options}")).run();
    output.assert_clean();
    output
}

#[test]
fn stacks_get_threads_and_lines_and_are_filtered() {
    let Some(jdk) = jdk() else { return };
    let options = "threads,lines,include=long[],include=no.Such.*,exclude=*LeftHandBranch,exclude=[main],file=p";
    let output = branches(jdk, 2, options);
    let (profile, said) = (output.read("p"), output.coverage().concat());
    assert!(
        said.contains("include=no.Such.* matches nothing") && !said.contains("Branch matches"),
        "{said}"
    );
    let ours = Vec::from_iter(parse(&profile).into_iter().filter(|it| it.0.contains("Branches.")));
    let [(stack, BYTES)] = ours[..] else { panic!("{profile}") };
    assert!(stack.starts_with(&format!("{THREAD};java.lang.Thread.run:")), "{stack}");
    assert!(
        stack.ends_with(&format!("RightHandBranch:7;Branches.descend:{};long[]", line())),
        "{stack}"
    );
    assert_eq!(weight(&profile, ";long[]"), weight(&profile, ""));

    let nothing = branches(jdk, 2, "include=Branches,file=p.json");
    let report: Value = serde_json::from_str(&nothing.read("p.json")).unwrap();
    assert!(report["total"] == 0 && report["covers"]["notes"].to_string().contains("leave none"));
    assert!(nothing.stderr().contains("must match a whole frame"));
}

#[test]
fn go_reads_the_pprof_file() {
    let Some(jdk) = jdk() else { return };
    if !Command::new("go")
        .args(["tool", "-n", "pprof"])
        .output()
        .is_ok_and(|it| it.status.success())
    {
        return jdk.skip("needs `go tool pprof`");
    }
    for file in ["p.pb.gz", "p.PPROF"] {
        let output = branches(jdk, 3, &format!("lines,include=Branches.descend,file={file}"));
        assert_eq!(output.stderr(), "");
        let words =
            ["tool", "pprof", "-top", "-lines", "-unit=B", "-nodefraction=0", "-focus=^long"];
        let read = Command::new("go").args(words).arg(output.dir().join(file)).output().unwrap();
        let (text, complaints) =
            (String::from_utf8_lossy(&read.stdout), String::from_utf8_lossy(&read.stderr));
        assert!(read.status.success() && text.contains("Type: alloc_space"), "{text}{complaints}");
        assert!(text.contains("Covers process ") && output.coverage().is_empty(), "{text}");
        // The columns are a frame's own weight, two shares, and its weight with its callees.
        let weights = |name: &str| {
            let row =
                text.lines().find(|row| row.contains(name)).unwrap_or_else(|| panic!("{text}"));
            let cells = Vec::from_iter(row.split_whitespace());
            [cells[0], cells[3]].map(|cell| cell.trim_end_matches('B').parse::<u64>().unwrap())
        };
        assert_eq!(weights("long[]"), [8 * BYTES, 8 * BYTES]);
        assert_eq!(weights("takeTheLeftHandBranch"), [0, 7 * BYTES]);
        assert_eq!(weights(&format!(":{}", line())), [0, 8 * BYTES]);
    }
}

#[test]
fn a_large_image_is_bounded_and_its_labels_end_in_the_method() {
    let Some(jdk) = jdk() else { return };
    let text = branches(jdk, 13, "include=Branches.descend,file=p.svg").read("p.svg");
    let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
    let svg = roxmltree::Document::parse_with_options(&text, options).unwrap();
    let texts = Vec::from_iter(svg.descendants().filter_map(|node| node.text()));
    assert!(svg.descendants().filter(|node| node.has_tag_name("rect")).count() < 10_010);
    assert!(texts.iter().any(|text| text.ends_with("narrowest frames are left out")));
    assert!(texts.iter().any(|text| text.starts_with("..") && text.ends_with("HandBranch")));
    assert!(!texts.iter().any(|text| text.starts_with("Bran") && text.ends_with("..")));
    assert!(
        texts.iter().any(|text| text.starts_with("Branches.takeTheLeftHandBranch (131,072 bytes"))
    );
}

#[test]
fn a_page_holds_its_data_and_no_name_ends_its_script() {
    let Some(jdk) = jdk() else { return };
    let page = branches(jdk, 1, "threads,include=Branches.descend,exclude=byte[],file=p.html")
        .read("p.html");
    assert_eq!(page.matches("</script").count(), 1);
    assert!(!page.contains("http:") && !page.contains("https:"));
    let data = page.lines().find_map(|line| line.split_once("boxes } = ")).unwrap().1;
    let data: Value = serde_json::from_str(data.trim_end_matches(';')).unwrap();
    assert_eq!(data["names"][0], THREAD);
    let boxes = data["boxes"].as_array().unwrap().chunks(3);
    let arrays = boxes.filter(|it| data["names"][it[1].as_u64().unwrap() as usize] == "long[]");
    assert_eq!(Vec::from_iter(arrays.map(|it| it[2].clone())), [BYTES, BYTES]);
}
