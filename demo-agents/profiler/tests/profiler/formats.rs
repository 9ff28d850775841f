//! Details, filters, pprof and large graphs, on a program with a known number of stacks.

use std::path::Path;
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
fn filters_take_the_spellings_of_probes() {
    let Some(jdk) = jdk() else { return };
    let options =
        "include=java/lang/Thread#run,exclude=Branches::*Branch,exclude=-*::*Right*,file=p";
    let profile = branches(jdk, 2, options).read("p");
    assert_eq!(weight(&profile, "RightHandBranch;Branches.descend;long[]"), BYTES);
    assert!(!profile.contains("LeftHandBranch"), "{profile}");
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
    let data = data_of(&page);
    assert_eq!(data["names"][0], "[</script><b>&amp;]");
    assert_eq!(Vec::from_iter(boxes(&data, "long[]").map(|it| it[2].clone())), [BYTES, BYTES]);
}

fn data_of(page: &str) -> Value {
    let data = page.lines().find_map(|line| line.split_once("boxes } = ")).unwrap().1;
    serde_json::from_str(data.trim_end_matches(';')).unwrap()
}

/// The depth, the name's number, the weight and the look's number of each box of this name.
fn boxes<'d>(data: &'d Value, name: &'d str) -> impl Iterator<Item = &'d [Value]> {
    let all = data["boxes"].as_array().unwrap().chunks(4);
    all.filter(move |it| data["names"][it[1].as_u64().unwrap() as usize] == name)
}

#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn a_frame_that_ran_in_two_ways_shows_its_shares() {
    let jdk = jdks().last().unwrap();
    let run = |file: &str| {
        // JDK 8 needs the space.
        let orders =
            ["quiet", "exclude,Ways.work (I)V", "dontinline,Ways.work", "exclude,Ways.spend"];
        let flags = orders.map(|order| format!("-XX:CompileCommand={order}"));
        let launch = jdk.java(&program("Ways")).jvm_arg("-Xbatch").jvm_args(flags);
        let options = format!("event=cpu,interval=1ms,include=Ways.spend,file={file}");
        launch.agent(build_agent(), &options).run().assert_clean().read(file)
    };
    let assert_shares = |words: &str| {
        let (compiled, rest) = words.split_once("% compiled, ").expect(words);
        let compiled: u64 = compiled.parse().unwrap();
        assert!(compiled.abs_diff(75) <= 12, "{words}");
        assert_eq!(rest, format!("{}% interpreted", 100 - compiled));
    };

    let data = data_of(&run("p.html"));
    let words = |name| {
        let widest = boxes(&data, name).max_by_key(|it| it[2].as_u64()).expect(name);
        data["looks"][widest[3].as_u64().unwrap() as usize]["words"].as_str().unwrap()
    };
    assert_shares(words("Ways.work"));
    assert!(words("Ways.step").contains("inlined") && words("Ways.spend") == "interpreted");
    assert!(data["legend"].to_string().contains("inlined"));

    let image = run("p.svg");
    let title = image.split_once("<title>Ways.work (").unwrap().1.split_once(')').unwrap().0;
    assert_shares(title.split_once("; ").expect(title).1);
    assert!(image.split_once(r#"id="legend""#).unwrap().1.contains(">interpreted<"));

    // Text has no kinds, so there the two are one.
    let json: Value = serde_json::from_str(&run("p.json")).unwrap();
    let frames = serde_json::json!(["Ways.main", "Ways.spend", "Ways.work"]);
    let stacks = json["stacks"].as_array().unwrap();
    assert_eq!(stacks.iter().filter(|it| it["frames"] == frames).count(), 1);
}

/// Loads `text` in a browser, and gives what its script leaves in the root's attribute `data-said`.
fn in_browser(browser: &str, dir: &Path, file: &str, text: &str) -> String {
    std::fs::write(dir.join(file), text).unwrap();
    let mut command = Command::new(browser);
    command.args(["--headless", "--disable-gpu", "--disable-background-networking", "--dump-dom"]);
    command.args(["--no-first-run", "--disable-component-update", "--virtual-time-budget=1000"]);
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::uid(&dir.metadata().unwrap()) == 0 {
        // It does not start as root otherwise.
        command.arg("--no-sandbox");
    }
    command.arg(format!("--user-data-dir={}", dir.join("browser").display()));
    let shown = String::from_utf8(command.arg(dir.join(file)).output().unwrap().stdout).unwrap();
    shown.split_once("data-said=\"").expect(&shown).1.split_once('"').unwrap().0.to_owned()
}

#[test]
fn a_search_takes_text_or_a_regular_expression() {
    let Some(jdk) = jdk() else { return };
    let Ok(browser) = std::env::var("JVMTI_TEST_BROWSER") else {
        return jdk.skip("needs JVMTI_TEST_BROWSER=chromium");
    };
    // Of four arrays, three are under a left branch.
    let searches = [
        ("long[]", "100"),
        ("Branches$$Lambda", "100"),
        ("lefthand", "75"),
        ("^Branches.*Left.*h$", "75"),
        ("(Left|Right)Hand", "100"),
        ("Left(", "bad regular expression"),
    ];
    let texts = serde_json::to_string(&searches.map(|(text, _)| text)).unwrap();
    let in_page = "const field = one('#search'); field.value = text; \
                   field.dispatchEvent(new Event('input')); return one('#found').textContent";
    let in_image = "if (searching) search_prompt(); search(text); return matchedtxt.textContent";
    for (file, end, step) in [("p.html", "</html>", in_page), ("p.svg", "</svg>", in_image)] {
        let output =
            branches(jdk, 2, &format!("include=Branches.descend,exclude=byte[],file={file}"));
        let script = format!(
            "<script>setTimeout(() => document.documentElement.dataset.said = \
             {texts}.map(text => {{ {step} }}).join('|'), 500)</script>"
        );
        let text = output.read(file);
        let text = format!("{}{script}{end}", text.rsplit_once(end).unwrap().0);
        let said = in_browser(&browser, output.dir(), file, &text);
        assert_eq!(said.split('|').count(), searches.len(), "{said}");
        for (answer, (text, expected)) in said.split('|').zip(searches) {
            assert!(answer.contains(expected), "{file}: {text} gives {answer}");
        }
    }
}
