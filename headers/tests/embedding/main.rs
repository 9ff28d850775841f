//! Rust agents inside C programs and C agents. The link flags are those of Linux.
#![cfg(target_os = "linux")]

mod link;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{LazyLock, Mutex};
use std::time::{SystemTime, UNIX_EPOCH};

use jvmti::testing::{Finished, Jdk, Launch, Program, jdks};

/// The JVM pauses once for each collection that `App` asks for, and never else.
const QUIET_HEAP: [&str; 2] = ["-XX:+UseSerialGC", "-Xmn64m"];

fn app() -> Program {
    Program::file("embedding/App.java")
}

/// `App` under `launcher.c`, with these options for the JVM.
fn launcher(jdk: &'static Jdk, options: &[&str]) -> Launch {
    static LINKED: LazyLock<Mutex<HashMap<&Jdk, PathBuf>>> = LazyLock::new(Mutex::default);

    let link = || link::host(jdk, link::C99, "../launcher.c");
    let program = LINKED.lock().unwrap().entry(jdk).or_insert_with(link).clone();
    let class_path = format!("-Djava.class.path={}", app().classes(jdk).display());
    jdk.exec(program).args(["-Xcheck:jni", &class_path]).args(QUIET_HEAP).args(options).arg("App")
}

/// The lines of standard output whose first word is one of `speakers`.
fn said<'o>(output: &'o Finished, speakers: &[&str]) -> Vec<&'o str> {
    let wanted = |line: &&str| speakers.contains(&line.split(' ').next().unwrap());
    output.stdout().lines().filter(wanted).collect()
}

fn now() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_nanos() as i64
}

/// The agents that the launcher listed. Each must have initialised between `since` and now.
fn listed<'o>(output: &'o Finished, when: &str, since: i64) -> Vec<&'o str> {
    let agent = |line: &'o str| {
        let (rest, duration) = line[when.len() + 1..].rsplit_once(' ').unwrap();
        let (agent, began) = rest.rsplit_once(' ').unwrap();
        let (began, duration): (i64, i64) = (began.parse().unwrap(), duration.parse().unwrap());
        assert!(since <= began && duration > 0 && began + duration <= now(), "{line}");
        agent
    };
    said(output, &[when]).into_iter().map(agent).collect()
}

/// Checks gctest's report against the three collections that `App` asks for.
fn assert_three_pauses(output: &Finished) {
    let report = output.read("gc.txt");
    assert_eq!(report.matches("GarbageCollectionStart").count(), 3, "{report}");
    assert!(report.contains("Summary: 3 pauses"), "{report}");
}

#[test]
fn linked_agents_run_side_by_side() {
    for jdk in jdks() {
        let since = now();
        let agents = ["-agentlib:gctest=file=gc.txt", "-agentlib:timers=file=timers.txt"];
        let output = launcher(jdk, &agents).run();
        output.assert_clean();
        let expected = ["gctest [file=gc.txt] launched", "timers [file=timers.txt] launched"];
        assert_eq!(listed(&output, "before:", since), expected);
        assert_eq!(listed(&output, "after:", since), expected);
        assert!(said(&output, &["launcher:", "probe"]).is_empty());

        assert_three_pauses(&output);
        let threads = output.read("timers.txt");
        assert!(threads.lines().any(|row| row.ends_with(" main")), "{threads}");
    }
}

#[test]
fn a_linked_agent_can_be_attached_after_a_failure() {
    for jdk in jdks() {
        let mut jvm = launcher(jdk, &[]).spawn();
        jvm.wait_for("app ready");
        // The JVM takes the name from the path, and looks in the program before it looks for a file.
        jvm.attach("libtimers.so", "no-such-key=1").unwrap_err();
        jvm.attach("libprobe.so", "fail=new").unwrap_err();
        let since = now();
        jvm.attach("libprobe.so", "fail=never").unwrap();
        let output = jvm.finish();
        output.assert_clean();
        assert!(listed(&output, "before:", since).is_empty());
        assert_eq!(listed(&output, "after:", since), ["probe [fail=never] attached"]);
        assert_eq!(
            said(&output, &["probe"]),
            ["probe new [fail=never] Live", "probe start", "probe vm_death", "probe unload"]
        );
        let [failure] = said(&output, &["launcher:"])[..] else { panic!("not one failure") };
        assert!(
            failure.starts_with("launcher: timers failed: ") && failure.contains("no-such-key")
        );
    }
}

#[test]
fn the_host_reads_why_a_load_failed() {
    let cases = [
        ("fail=new", 1, "no café here"),
        ("fail=panic", 1, "panicked: on request"),
        ("fail=start", 0, "cannot start"),
    ];
    for jdk in jdks() {
        for (options, status, reason) in cases {
            let output = launcher(jdk, &[&format!("-agentlib:probe={options}")]).run();
            output.assert_exit(status);
            assert_eq!(
                said(&output, &["launcher:"])[0],
                format!("launcher: probe failed: {reason}")
            );
            assert!(said(&output, &["before:", "after:"]).is_empty());
        }
    }
}

#[test]
fn help_ends_java_but_not_a_host() {
    for jdk in jdks() {
        let linked = launcher(jdk, &["-agentlib:probe=help"]).run();
        let loaded = jdk.java(&app()).agent(link::shared_library(), "help").run();
        for output in [&linked, &loaded] {
            assert!(output.assert_clean().stdout().contains("The step that fails"));
        }
        assert_eq!(said(&linked, &["app", "before:"]), ["app ready", "app done"]);
        assert!(said(&loaded, &["app"]).is_empty());
    }
}

#[test]
fn a_c_agent_starts_a_rust_agent() {
    for jdk in jdks() {
        let agent = link::c_agent(jdk, "embedding/c_agent.c");
        let run = |options| jdk.java(&app()).jvm_args(QUIET_HEAP).agent(&agent, options).run();

        let output = run("file=gc.txt");
        assert_eq!(said(output.assert_clean(), &["c"]), ["c vm_death, beside gctest"]);
        assert_three_pauses(&output);

        let output = run("no-such-key=1");
        let lines = said(output.assert_clean(), &["c", "app"]);
        assert!(lines[0].starts_with("c goes on alone: ") && lines[0].contains("no-such-key"));
        assert_eq!(lines[1..], ["app ready", "app done", "c vm_death, beside nothing"]);
    }
}

#[test]
fn load_library_starts_an_agent_once() {
    let library = link::shared_library();
    let speakers = ["probe", "app"];
    let alone = ["app loads", "probe new [] Live", "probe start", "app ready", "app done"];
    for jdk in jdks() {
        let java = || jdk.java(&app()).library(&library).jvm_arg("-Dload=shared");
        // The JVM calls `Agent_OnUnload` only for what it loaded as an agent.
        for launch in [java(), launcher(jdk, &["-Dload=probe"])] {
            let output = launch.run();
            assert_eq!(
                said(output.assert_clean(), &speakers),
                [&alone[..], &["probe vm_death"]].concat()
            );
        }
        assert_eq!(
            said(java().agent(&library, "").run().assert_clean(), &speakers),
            [
                "probe new [] OnLoad",
                "probe start",
                "app loads",
                "app ready",
                "app done",
                "probe vm_death",
                "probe unload"
            ]
        );
    }
}

#[test]
fn the_interface_serves_older_and_newer_hosts_in_c_and_cpp() {
    let library = link::shared_library();
    for (jdk, language) in jdks().flat_map(|jdk| [(jdk, link::C99), (jdk, link::CPP)]) {
        let output = (jdk.exec(link::host(jdk, language, "embedding/abi.c")))
            .args(["-Xcheck:jni", "-agentlib:gctest", "-agentlib:timers"])
            .arg(format!("-agentpath:{}", library.display()))
            .arg(&library)
            .run();
        assert_eq!(said(output.assert_clean(), &["checked"]), ["checked"]);
    }
}
