//! What the docs of `Capabilities` say is what each JVM does.

use std::collections::BTreeSet;

use jvmti::Capabilities;
use jvmti::testing::{Program, build_example, jdks};

const FLAGS: &str = include_str!("../../../../src/capability/flags.rs");
const WAITS: &str = r#"public class Waits {
    public static void main(String[] a) throws Exception { System.out.println("ready"); System.in.read(); }
}"#;

/// The capabilities whose docs have this phrase.
fn documented(phrase: &str) -> BTreeSet<&'static str> {
    let has_phrase = |name: &&str| {
        let before = FLAGS.split_once(&format!("const {name} =")).unwrap().0;
        let docs =
            before.lines().rev().skip(1).take_while(|line| !line.trim().ends_with([';', '{']));
        let mut lines: Vec<_> = docs.map(|line| line.trim_start_matches([' ', '/'])).collect();
        lines.reverse();
        lines.join(" ").to_lowercase().contains(phrase)
    };
    Capabilities::all().iter_names().map(|(name, _)| name).filter(has_phrase).collect()
}

fn offered<'o>(stdout: &'o str, mode: &str) -> BTreeSet<&'o str> {
    stdout.lines().find_map(|line| line.strip_prefix(mode)).unwrap().split(" | ").collect()
}

#[test]
fn the_docs_say_when_each_capability_can_be_had() {
    let (program, agent) = (Program::source("Waits", WAITS), build_example("coverage"));
    // The same file would be the same agent.
    let folder = tempfile::tempdir().unwrap();
    let rival = folder.path().join(agent.file_name().unwrap());
    std::fs::copy(&agent, &rival).unwrap();

    for jdk in jdks() {
        let mut expected = documented("");
        for since in [9, 11, 21].into_iter().filter(|&since| since > jdk.version()) {
            expected = &expected - &documented(&format!("jdk {since}"));
        }
        let launched = jdk.java(&program).agent(&agent, "hold").agent(&rival, "offer").run();
        let all = offered(launched.stdout(), "hold: ");
        assert_eq!(all, expected, "{jdk}");
        let taken = &all - &offered(launched.stdout(), "offer: ");
        assert_eq!(taken, &all & &documented("one agent at a time"), "{jdk}");

        let mut jvm = jdk.java(&program).spawn();
        jvm.wait_for("ready");
        jvm.attach(&agent, "offer").unwrap();
        let attached = jvm.finish();
        let gone = &all - &offered(attached.stdout(), "offer: ");
        let wrong = &gone ^ &(&all & &documented("only at launch"));
        assert!(wrong.is_empty(), "{jdk}: wrong about being only at launch: {wrong:?}");
    }
}
