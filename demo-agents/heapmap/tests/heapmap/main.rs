//! heapmap on real JVMs.

mod faults;
mod holders;
mod search;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use jvmti::testing::{Jdk, Jvm, Launch, Program, build_agent, jdks};
use serde_json::{Value, json};

/// The name of App's holder thread, with U+FFFD for its lone surrogate.
const HOLDER: &str = "holder 😀\0\u{fffd}\n;\"<script>";

/// Runs App with so much room for new objects that nothing is collected unasked.
fn app(jdk: &Jdk) -> Launch {
    jdk.java(&Program::file("tests/heapmap/App.java"))
        .jvm_args(["-Xms256m", "-Xmx256m", "-Xmn128m"])
}

/// To the JVM each copy is another agent, so one exit can answer several questions.
fn copy_of_agent(number: usize) -> &'static Path {
    static COPIES: LazyLock<[PathBuf; 2]> = LazyLock::new(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
        [0, 1].map(|number| {
            let copy = folder.join(format!("heapmap-{number}{}", std::env::consts::DLL_SUFFIX));
            // Another run's JVM may have the old copy mapped.
            let unfinished = tempfile::NamedTempFile::new_in(folder).unwrap();
            fs::copy(build_agent(), &unfinished).unwrap();
            unfinished.persist(&copy).unwrap();
            copy
        })
    });
    &COPIES[number]
}

fn ready(launch: Launch) -> Jvm {
    let mut jvm = launch.spawn();
    jvm.wait_for("ready");
    jvm
}

fn attach(jvm: &Jvm, file: &str, options: &str) -> String {
    jvm.attach(build_agent(), &format!("file={file},{options}")).unwrap();
    fs::read_to_string(jvm.dir().join(file)).unwrap()
}

fn ask(jvm: &Jvm, options: &str) -> Value {
    parse(&attach(jvm, "answer.json", &format!("format=json,{options}")))
}

fn parse(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

/// On JDK 11, JVMTI and `jcmd` give a lambda's class different suffixes.
fn without_suffix(name: &str) -> &str {
    name.split('/').next().unwrap()
}

/// Instances and bytes by class, of the classes whose names begin with `prefix` and of their arrays.
fn jcmd_histogram<'a>(printed: &'a str, prefix: &str) -> BTreeMap<&'a str, [u64; 2]> {
    let mut rows = BTreeMap::<_, [u64; 2]>::new();
    for line in printed.lines() {
        let row: Vec<_> = line.split_whitespace().collect();
        if row.len() > 3 && row[3].trim_start_matches("[L").starts_with(prefix) {
            let sums = rows.entry(without_suffix(row[3])).or_default();
            sums[0] += row[1].parse::<u64>().unwrap();
            sums[1] += row[2].parse::<u64>().unwrap();
        }
    }
    rows
}

/// Instances and bytes by class name.
fn histogram(report: &Value) -> BTreeMap<&str, [u64; 2]> {
    let mut rows = BTreeMap::<_, [u64; 2]>::new();
    for row in list(&report["classes"]) {
        let sums = rows.entry(without_suffix(text(&row["name"]))).or_default();
        sums[0] += row["instances"].as_u64().unwrap();
        sums[1] += row["bytes"].as_u64().unwrap();
    }
    rows
}

/// Each object's path from the last class on it, so without the way to that class.
fn paths(report: &Value) -> Vec<String> {
    let tail = |object: &Value| {
        let path: Vec<_> = list(&object["path"]).iter().map(text).collect();
        assert!(path[0].starts_with("root: "));
        let class = path.iter().rposition(|step| step.contains(" -> class ")).unwrap();
        let references = path[class + 1..].iter().map(|step| step.split(" -> ").next().unwrap());
        references.collect::<Vec<_>>().join(", ")
    };
    let mut paths: Vec<_> = list(&report["objects"]).iter().map(tail).collect();
    paths.sort();
    paths
}

#[test]
fn the_histogram_is_that_of_jcmd_without_its_collection() {
    for jdk in jdks() {
        let mut jvm = ready(app(jdk));
        let report = ask(&jvm, "");
        jvm.send_line("count");
        assert_eq!(jvm.wait_for("collections"), "collections 0");

        let printed = jvm.jcmd(&["GC.class_histogram"]);
        let theirs = jcmd_histogram(printed.stdout(), "App");
        let mut ours = histogram(&report);
        ours.retain(|name, _| name.trim_start_matches("[L").starts_with("App"));
        assert_eq!(ours, theirs);
        assert_eq!((ours["App$Needle"][0], ours["[LApp$Item;"][0]), (10, 1000));
        jvm.finish().assert_clean();
    }
}

#[test]
fn paths_are_shortest_and_name_their_fields() {
    for jdk in jdks() {
        let jvm = ready(app(jdk));

        let needles = ask(&jvm, "find=App$Needle");
        let mut found = paths(&needles);
        let per_class = found.remove(0);
        assert!(per_class.starts_with("java.lang.Class.classValueMap, "), "{per_class}");
        assert_eq!(
            found,
            [
                "static App$Derived.shared",
                "static App$Left.LEFT",
                "static App.derived, App$Base.inherited",
                "static App.derived, App$Derived.own",
                "static App.failure, App$Failure.payload",
                "static App.shortWay, App$Link.next, App$Link.next",
                "static App.soft, java.lang.ref.Reference.referent (not strong)",
                "static App.strongly, App$Link.next, App$Link.next, App$Link.next",
                "static App.ticket, App$Ticket.held",
            ]
        );
        let two = ask(&jvm, "find=App$Needle,limit=2");
        assert_eq!((&two["instances"], list(&two["objects"]).len()), (&json!(10), 2));
        assert_eq!(ask(&jvm, "find=App$Ghost")["objects"], json!([]));
        assert!(text(&ask(&jvm, "find=needle")["note"]).ends_with("did you mean App$Needle?"));

        let deep = ask(&jvm, "find=App$Deep");
        let path: Vec<_> = list(&deep["objects"][0]["path"]).iter().map(text).collect();
        let omitted: usize = path[100][1..].split(' ').next().unwrap().parse().unwrap();
        let shown = path.iter().filter(|step| step.starts_with("App$Link.next")).count();
        assert_eq!((path.len(), shown + omitted), (201, 5000));

        let rows = ask(&jvm, "find=App$Item[],limit=900");
        let mut addresses: Vec<_> =
            list(&rows["objects"]).iter().map(|row| text(&row["address"])).collect();
        addresses.sort_unstable();
        addresses.dedup();
        assert_eq!((&rows["instances"], addresses.len()), (&json!(1000), 900));
        jvm.finish().assert_clean();
    }
}

#[test]
fn each_attach_says_where_things_lie() {
    for jdk in jdks() {
        let typed = |space| if jdk.version() == 8 { "unknown" } else { space };
        let mut jvm = ready(app(jdk).jvm_arg("-XX:+UseG1GC"));
        let first = parse(&attach(&jvm, "first.json", "format=json,find=App$Fresh"));
        let fresh = &first["objects"][0];
        assert_eq!((text(&fresh["space"]), text(&fresh["tlab"])), (typed("eden"), HOLDER));
        let root = format!("root: local variable of App.hold in thread \"{HOLDER}\" -> App$Fresh");
        assert_eq!(fresh["path"], json!([root]));

        let address = text(&fresh["address"]);
        let report =
            attach(&jvm, "verbose.txt", &format!("address={address},verbose,find=App$Fresh"));
        let lines: Vec<_> = report.lines().collect();
        assert!(
            lines[0].starts_with(&format!("{address}: in the TLAB of thread \"holder 😀")),
            "{report}"
        );
        assert!(
            lines[1].starts_with("  in G1 region ") && lines[1].contains(", top 0x"),
            "{report}"
        );
        assert!(lines.len() == 9 && !report.contains('\0'), "{report}");

        let report = ask(&jvm, "address=0xffffffffffffffff,find=[S");
        assert_eq!(report["place"]["description"], "0xffffffffffffffff: unknown");
        let is_large = |array: &&Value| array["path"].to_string().contains("App.large");
        assert_eq!(
            list(&report["objects"]).iter().find(is_large).unwrap()["space"],
            typed("humongous")
        );
        assert!(jvm.attach(build_agent(), "address=near").is_err());

        jvm.send_line("gc");
        jvm.wait_for("collections");
        let last = ask(&jvm, "find=App$Fresh");
        jvm.finish().assert_clean();
        assert_eq!(
            (text(&last["objects"][0]["space"]), &last["objects"][0]["tlab"]),
            (typed("old"), &Value::Null)
        );
    }
}

#[test]
fn reports_on_a_data_dump_request_and_at_exit() {
    for jdk in jdks() {
        let mut jvm = ready(app(jdk).agent(build_agent(), ""));
        jvm.request_data_dump();
        let row = jvm.wait_for("  App$Link");
        assert_eq!(row.split_whitespace().next(), Some("5023"));
        jvm.wait_for("total reachable");
        assert_eq!(jvm.finish().assert_clean().stdout().matches(&row).count(), 2);
    }
}

/// Hides the tables by renaming the one symbol from which they are found, in a copy of the JVM.
#[cfg(target_os = "linux")]
#[test]
fn works_without_hotspots_tables() {
    let Some(jdk) = jdks().since(11).last() else { return };
    let home = tempfile::tempdir().unwrap();
    let copy = |args: &[&str]| {
        jdk.exec("cp").args(args).current_dir(jdk.home()).arg(home.path()).run().assert_clean();
    };
    // The launcher and the JVM look for their home beside their real files; the rest can be links.
    // Links are not followed, because Debian's `lib/src.zip` may lead nowhere.
    for entry in ["lib", "conf"] {
        copy(&["-RHs", jdk.home().join(entry).to_str().unwrap()]);
    }
    copy(&[
        "--parents",
        "--remove-destination",
        "bin/java",
        "lib/libjli.so",
        "lib/server/libjvm.so",
    ]);
    let libjvm = home.path().join("lib/server/libjvm.so");
    let mut bytes = fs::read(&libjvm).unwrap();
    let name = b"gHotSpotVMStructs\0";
    let at = bytes.windows(name.len()).position(|window| window == name).unwrap();
    bytes[at] = b'x';
    fs::write(libjvm, bytes).unwrap();

    let agent = |number, options| {
        format!("-agentpath:{}=format=json,{options}", copy_of_agent(number).display())
    };
    let output = (jdk.exec(home.path().join("bin/java")))
        .args([agent(0, "file=histogram"), agent(1, "file=found,find=App$Needle,address=0x10")])
        .arg("-cp")
        .arg(Program::file("tests/heapmap/App.java").classes(jdk))
        .arg("App")
        .run();
    assert_eq!(histogram(&parse(&output.assert_clean().read("histogram")))["App$Link"][0], 5023);
    let found = parse(&output.read("found"));
    assert_eq!((paths(&found).len(), &found["objects"][0]["address"]), (10, &Value::Null));
    for message in [&found["note"], &found["place"]["description"]] {
        assert_eq!(message, "unsupported: this JVM does not export gHotSpotVMStructs");
    }
}

/// In so small a heap `find` tags most objects, and the JVM's own accounts show what it keeps for tags.
#[test]
fn no_tags_stay_behind() {
    for jdk in jdks() {
        let jvm = ready(app(jdk).jvm_arg("-XX:NativeMemoryTracking=summary"));
        let kept_after = |reports: usize| -> u64 {
            (0..reports).for_each(|_| drop(ask(&jvm, "find=App$Needle")));
            jvm.jcmd(&["GC.run"]);
            let summary = jvm.jcmd(&["VM.native_memory", "summary", "scale=KB"]);
            let of_tags =
                |line: &&str| line.contains(" Internal (") || line.contains(" Serviceability (");
            let committed = |line: &str| {
                line.split("committed=")
                    .nth(1)
                    .unwrap()
                    .trim_end_matches("KB)")
                    .parse::<u64>()
                    .unwrap()
            };
            summary.stdout().lines().filter(of_tags).map(committed).sum::<u64>() * 1024
        };
        let objects: u64 = histogram(&ask(&jvm, "")).values().map(|[instances, _]| instances).sum();
        let (before, after) = (kept_after(1), kept_after(4));
        // A tag takes at least 24 bytes, so even one report's tags would show.
        assert!(
            before > 0 && after < before + 16 * objects,
            "{before} then {after}, {objects} objects"
        );
        jvm.finish().assert_clean();
    }
}
