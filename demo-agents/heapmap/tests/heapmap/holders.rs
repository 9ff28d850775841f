//! What classes, loaders, call sites and threads hold.

use jvmti::testing::{Jdk, Launch, Program, jdks};
use serde_json::{Value, json};

use crate::{ask, attach, histogram, jcmd_histogram, list, ready, text};

/// There is so much room for new objects that nothing is collected unasked.
fn holders(jdk: &Jdk) -> Launch {
    jdk.java(&Program::file("tests/heapmap/Holders.java"))
        .jvm_args(["-Xms256m", "-Xmx256m", "-Xmn128m"])
}

fn steps(holder: &Value) -> Vec<&str> {
    list(&holder["path"]).iter().map(text).collect()
}

#[test]
fn what_jvmti_hides_is_followed_or_shown_as_unreached() {
    for jdk in jdks() {
        let jvm = ready(holders(jdk).arg("late"));
        let walked = ask(&jvm, "");
        let metas = ask(&jvm, "find=Holders$Meta");
        assert_eq!((&metas["instances"], &metas["unreached"]), (&json!(5), &json!(1)));
        assert_eq!(list(&metas["objects"]).len(), 5);
        for meta in list(&metas["objects"]) {
            let steps = steps(meta);
            let is_class_value = |step: &&str| step.starts_with("java.lang.Class.classValueMap");
            assert!(steps[0].starts_with("root: ") && steps.iter().any(is_class_value), "{meta}");
        }
        assert_eq!(ask(&jvm, "find=Holders$Meta,group")["instances"], 5);

        let collected = ask(&jvm, "collect");
        let printed = jvm.jcmd(&["GC.class_histogram"]);
        let mut theirs = jcmd_histogram(printed.stdout(), "Holders");
        let ours = |report| {
            let mut rows = histogram(report);
            rows.retain(|name, _| name.trim_start_matches("[L").starts_with("Holders"));
            rows
        };
        assert_eq!(ours(&collected), theirs);

        // Only the lambda's instance is left, which goes with the garbage.
        let rows = theirs.len();
        theirs.retain(|name, _| !name.contains("$$Lambda"));
        assert_eq!((ours(&walked), rows - 1), (theirs.clone(), theirs.len()));
        assert!(walked["unreached"]["instances"].as_u64().unwrap() > 100_000);
        let task = attach(&jvm, "task", "collect,find=Holders$Task+");
        let expected = "Holders$Task+: no path found, 0 listed\n\
                        1 in the heap but not reached: held by references that JVMTI hides, or new\n";
        assert!(task.contains(expected), "{task}");
        jvm.finish().assert_clean();
    }
}

#[test]
fn paths_prefer_static_fields_and_name_threads_and_loaders() {
    for jdk in jdks() {
        let mut jvm = holders(jdk).spawn();
        let loader = jvm.wait_for("loader ");
        jvm.wait_for("ready");

        let shared = ask(&jvm, "find=Holders$Shared");
        let path = steps(&shared["objects"][0]);
        assert!(path[0].starts_with("root: system class -> class Holders"), "{path:?}");
        assert_eq!(path[1], "static Holders.far -> java.lang.Object[]");

        // The threads do not split the group, and a loader that only a thread holds costs no second walk.
        let locals = ask(&jvm, "find=Holders$OfThread,group");
        assert_eq!((&locals["walks"], &locals["groups"][0]["instances"]), (&json!(1), &json!(5)));
        let root = steps(&locals["groups"][0])[0];
        assert!(root.starts_with("root: live thread \"worker-"), "{root}");
        assert!(root.matches("worker-").count() == 3 && root.contains(" and 2 more -> "), "{root}");

        let twin = ask(&jvm, "find=Holders$OfTwin");
        assert_eq!(
            steps(&twin["objects"][0])[1..],
            [
                format!("static Holders.twin -> Holders$Twin ({loader})"),
                format!("its class -> class Holders$Twin ({loader})"),
                "static Holders$Twin.held -> Holders$OfTwin".to_owned()
            ]
        );
        let rows = attach(&jvm, "rows", "");
        assert_eq!(rows.matches("  Holders$Twin (loader ").count(), 2);
        assert!(rows.contains(&format!("  Holders$Twin ({loader})\n")), "{rows}");

        if jdk.version() >= 21 {
            let light = ask(&jvm, "find=Holders$OfVirtual");
            let root =
                "root: local variable of Holders.hold in thread \"light\" -> Holders$OfVirtual";
            assert_eq!(steps(&light["objects"][0]), [root]);
        }
        let absent = ask(&jvm, "find=Holders$Absent");
        assert_eq!(absent["note"], "the heap has no instance of Holders$Absent");
        jvm.finish().assert_clean();
    }
}
