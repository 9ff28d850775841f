//! Timed reports and commands, on a server that need not exit cleanly.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use jvmti::testing::{Finished, Jvm, Signal, jdks};
use serde_json::Value;

use crate::agents::{Agent, agents, with_each};
use crate::server::{FIRST, SECOND, eventually, last_report, obey, server, shows, started};

/// Large enough that only the program's own collections happen.
const YOUNG: [&str; 2] = ["-Xmx256m", "-Xmn200m"];

fn steps(jvm: &Jvm, agent: &Agent, file: &str) -> Option<[bool; 2]> {
    let report = last_report(&jvm.dir().join(format!("{}{file}.json", agent.name)))?;
    Some(["First", "Second"].map(|step| shows(agent, &report, step)))
}

/// Without tracer's word that this program lacks some of the classes that its options name.
fn messages(output: &Finished) -> Vec<&str> {
    let is_expected = |line: &str| line.starts_with("tracer: ") && line.contains("matched nothing");
    output.assert_clean().stderr().lines().filter(|line| !is_expected(line)).collect()
}

/// Whether a timer, gctest's watcher and the profiler's sampler are there.
fn threads(jvm: &Jvm) -> [bool; 3] {
    let dump = jvm.jcmd(&["Thread.print"]);
    [" timer\"", "\"gctest watcher\"", "\"sampler\""].map(|name| dump.stdout().contains(name))
}

#[test]
fn timed_reports_outlive_a_sudden_end() {
    for (index, jdk) in jdks().enumerate() {
        let launch = server(jdk).jvm_args(YOUNG).jvm_arg("-XX:+ExitOnOutOfMemoryError");
        let options =
            |agent: &Agent| format!("{},every=200ms,file={}.json", agent.options, agent.name);
        let mut jvm = started(with_each(jdk, launch, options));
        obey(&mut jvm, &FIRST);
        for agent in agents(jdk) {
            eventually(agent.name, || steps(&jvm, agent, "") == Some([true, false]));
        }
        assert_eq!(threads(&jvm), [true; 3]);
        if index & 1 == 0 {
            jvm.send_line("hog")
        } else {
            jvm.signal(Signal::Kill)
        }
        let output = jvm.finish();
        assert_eq!(output.status().code(), (index & 1 == 0).then_some(3));
        for agent in agents(jdk) {
            let report = last_report(&output.dir().join(format!("{}.json", agent.name))).unwrap();
            assert!(agent.name == "gctest" || shows(agent, &report, "First"), "{}", agent.name);
            let word = format!("{}: -XX:+ExitOnOutOfMemoryError ends the JVM", agent.package);
            assert!(output.stderr().contains(&word));
        }
    }
}

#[test]
fn each_period_has_a_file_with_its_own_data_if_the_name_has_the_time() {
    let jdk = jdks().last().unwrap();
    let options =
        |agent: &Agent| format!("{},every=200ms,file={}-%t.json", agent.options, agent.name);
    let mut jvm = started(with_each(jdk, server(jdk).jvm_args(YOUNG), options));
    let dir = jvm.dir().to_owned();
    let reports = |agent: &Agent| -> Vec<Value> {
        let all = fs::read_dir(&dir).unwrap().map(|entry| entry.unwrap());
        let own = all.filter(|it| it.file_name().to_string_lossy().starts_with(agent.name));
        let mut reports = Vec::from_iter(own.filter_map(|it| last_report(&it.path())));
        reports.sort_by_key(|report| report["covers"]["to_ms"].as_u64());
        reports
    };
    obey(&mut jvm, &FIRST);
    for agent in agents(jdk) {
        let count = reports(agent).len();
        eventually(agent.name, || reports(agent).len() >= count + 3);
    }
    let output = jvm.finish();
    assert_eq!(messages(&output), [""; 0]);
    for agent in agents(jdk) {
        let (reports, is_state) = (reports(agent), agent.name == "heapmap");
        assert!(reports.iter().any(|it| shows(agent, it, "First")), "{}", agent.name);
        assert_eq!(shows(agent, reports.last().unwrap(), "First"), is_state, "{}", agent.name);
        for pair in reports.windows(2).filter(|_| !is_state) {
            assert_eq!(pair[0]["covers"]["to_ms"], pair[1]["covers"]["from_ms"], "{}", agent.name);
        }
    }
}

fn files(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| (path.clone(), fs::read(path).unwrap())).collect()
}

#[test]
fn a_run_says_what_it_covers_and_once_finished_writes_nothing_more() {
    let now = || SystemTime::UNIX_EPOCH.elapsed().unwrap().as_millis() as u64;
    for jdk in jdks() {
        let mut jvm = started(server(jdk).jvm_args(YOUNG));
        obey(&mut jvm, &FIRST);
        let (began, pid, dir) = (now(), jvm.pid(), jvm.dir().to_owned());
        for agent in agents(jdk) {
            let options = format!("{},duration=0.05,file={}-1.json", agent.options, agent.name);
            jvm.attach(&agent.library, &options).unwrap();
        }
        // The threads of a run end with it, after its report.
        eventually("the agents' threads to end", || threads(&jvm) == [false; 3]);
        let ended = now();
        for agent in agents(jdk) {
            let options = format!("{},permissions=664,file={}-2.json", agent.options, agent.name);
            jvm.attach(&agent.library, &options).unwrap();
            jvm.attach(&agent.library, "stop").unwrap();
        }
        let written = files(&dir);
        obey(&mut jvm, &SECOND);
        jvm.request_data_dump();
        for agent in agents(jdk) {
            jvm.attach(&agent.library, "reset").unwrap_err();
            jvm.attach(&agent.library, "dump").unwrap_err();
            jvm.attach(&agent.library, "stop").unwrap();
        }
        let output = jvm.finish();
        assert!(files(&dir) == written && written.len() == 2 * agents(jdk).count());
        assert!(!output.assert_clean().stdout().contains("covers"));
        for agent in agents(jdk) {
            let [first, second] = [1, 2].map(|run| dir.join(format!("{}-{run}.json", agent.name)));
            let modes = [&first, &second].map(|it| fs::metadata(it).unwrap().mode() & 0o777);
            assert_eq!(modes, [0o600, 0o664]);
            let covers = last_report(&first).unwrap()["covers"].take();
            assert!(covers["agent"] == agent.package && covers["pid"] == pid, "{covers}");
            assert!(covers["program"] == "Server" && covers["jdk"] == jdk.version(), "{covers}");
            assert!(covers["options"].as_str().unwrap().ends_with("duration=0.05"), "{covers}");
            let [from, to, stopped] =
                ["from_ms", "to_ms", "stopped_ns"].map(|it| covers[it].as_u64().unwrap());
            assert!(
                [began, from, to, ended].is_sorted() && stopped / 1_000_000 <= ended - began,
                "{covers}"
            );
            assert!(agent.name != "heapmap" || stopped > 0 && from == to, "{covers}");
            assert!(agent.name == "heapmap" || to - from >= 50, "{covers}");
        }
    }
}

#[test]
fn later_attaches_dump_reset_stop_and_start() {
    for jdk in jdks() {
        let options = |agent: &Agent| format!("{},file={}.json", agent.options, agent.name);
        let mut jvm = started(with_each(jdk, server(jdk).jvm_args(YOUNG), options));
        // heapmap records nothing between reports.
        let records = |agent: &Agent| agent.name != "heapmap";
        let command = |jvm: &Jvm, text: &str, works: &dyn Fn(&Agent) -> bool| {
            for agent in agents(jdk) {
                let options = text.replace("NAME", agent.name) + ",log=log";
                let worked = jvm.attach(&agent.library, &options).is_ok();
                assert_eq!(
                    worked,
                    works(agent),
                    "{options}: {:?}",
                    fs::read_to_string(jvm.dir().join("log"))
                );
            }
        };
        obey(&mut jvm, &FIRST);
        command(&jvm, "dump,file=NAME-dump.json", &|_| true);
        command(&jvm, "status", &|_| true);
        command(&jvm, "every=1s", &|_| false);
        command(&jvm, "file=NAME-beside.json", &|agent| !records(agent));
        command(&jvm, "reset", &records);
        command(&jvm, "stop,file=NAME-stop.json", &|_| true);
        for agent in agents(jdk) {
            assert_eq!(steps(&jvm, agent, "-dump"), Some([true, false]), "{}", agent.name);
            for file in ["-stop", ""] {
                assert_eq!(
                    steps(&jvm, agent, file),
                    Some([!records(agent), false]),
                    "{}",
                    agent.name
                );
            }
        }
        command(&jvm, "status", &|_| true);
        obey(&mut jvm, &FIRST);
        command(&jvm, "start", &|_| true);
        obey(&mut jvm, &SECOND);
        command(&jvm, "dump", &records);
        for agent in agents(jdk) {
            let expected = [!records(agent), records(agent)];
            assert_eq!(steps(&jvm, agent, ""), Some(expected), "{}", agent.name);
        }
        let output = jvm.finish();
        assert_eq!(output.assert_clean().stderr(), "");
        // The first run's lines were moved aside.
        assert!(output.read("gctest.json.0").contains(r#""event":"pause""#));
        let log = output.read("log");
        for part in [
            "timers: already running, since 20",
            "profiler: running since 20",
            "s), with event=wall,interval=10ms; reports go to /",
            "profiler: no run is on; the last one had event=lock\n",
        ] {
            assert!(log.contains(part), "{part}: {log}");
        }
    }
}

#[test]
fn a_last_report_that_cannot_be_written_is_kept_for_a_stop() {
    let jdk = jdks().last().unwrap();
    let timers = agents(jdk).find(|agent| agent.name == "timers").unwrap();
    let mut jvm = started(server(jdk).agent(&timers.library, "file=/dev/full"));
    obey(&mut jvm, &FIRST);
    jvm.attach(&timers.library, "stop").unwrap_err();
    jvm.attach(&timers.library, "status").unwrap();
    jvm.wait_for("could not write to /dev/full");
    jvm.attach(&timers.library, "file=next").unwrap_err();
    jvm.wait_for("`reset` gives it up");
    obey(&mut jvm, &SECOND);
    jvm.attach(&timers.library, "stop,file=timers.json").unwrap();
    assert_eq!(steps(&jvm, timers, ""), Some([true, false]));
    for (options, works) in
        [("file=/dev/full", true), ("stop", false), ("reset", true), ("file=next", true)]
    {
        assert_eq!(jvm.attach(&timers.library, options).is_ok(), works, "{options}");
    }
    jvm.finish().assert_clean();
}

#[test]
fn the_log_has_the_reason_for_a_refusal() {
    let jdk = jdks().last().unwrap();
    let jvm = started(server(jdk));
    let cases = [
        ("colour,log=log", "unknown option `colour`"),
        ("log=log,file='x", "never closed"),
        ("log=log,every=0", "`every`: it must be more than 0"),
        ("log=log,file=log", "would replace the log"),
        ("log=log,stop", "not running in this JVM"),
        ("log=log,dump,duration=1s", "`duration` goes with a new run"),
    ];
    for agent in agents(jdk) {
        cases.iter().for_each(|(options, _)| assert!(jvm.attach(&agent.library, options).is_err()));
        jvm.attach(&agent.library, "help,log=help").unwrap();
    }
    let output = jvm.finish();
    assert_eq!((output.assert_clean().stdout(), output.stderr()), ("app: ready\n", ""));
    let (log, expected) =
        (output.read("log"), agents(jdk).flat_map(|agent| cases.map(|it| (agent, it.1))));
    assert_eq!(log.lines().count(), agents(jdk).count() * cases.len());
    for (line, (agent, cause)) in log.lines().zip(expected) {
        assert!(line.starts_with(agent.package) && line.contains(cause), "{line}");
    }
    assert_eq!(output.read("help").matches("duration=DURATION").count(), agents(jdk).count());
}

#[test]
fn options_that_would_do_the_wrong_thing_are_refused() {
    let jdk = jdks().last().unwrap();
    let run = |name, options| {
        let agent = agents(jdk).find(|agent| agent.name == name).unwrap();
        server(jdk).agent(&agent.library, options).arg("gc").run()
    };
    for (name, options, cause) in [
        ("wall", "file=a.txt;event=wall", "to set `event`, separate options with commas"),
        ("timers", "file=a.txt format=json", "to set `format`"),
        ("gctest", "file=“a.txt”", "curly quotes"),
        (
            "startup",
            "file=a.jfr",
            "ends in .jfr, but this agent does not write that format; it writes text, json, trace",
        ),
        ("timers", "file=a.svg", "ends in .svg"),
        ("timers", "file=a,permissions=rw", "three octal digits"),
    ] {
        let output = run(name, options);
        assert!(output.assert_exit(1).stderr().contains(cause), "{options}");
        assert!(files(output.dir()).is_empty());
    }
    for (name, options, warning) in [
        ("startup", "file=a,classes=no,limit=5", "have no effect"),
        ("timers", "file=a,every=1h,duration=1m", "`every` has no effect"),
        ("timers", "file=the start;of it.txt", ""),
        ("timers", "file='a.txt;every=1'", ""),
    ] {
        let output = run(name, options);
        let lines: Vec<_> = output.assert_clean().stderr().lines().collect();
        assert_eq!(lines.len(), usize::from(!warning.is_empty()), "{options}");
        assert!(
            lines.iter().all(|line| line.contains(warning)) && files(output.dir()).len() == 1,
            "{options}"
        );
    }
}

#[test]
fn startup_ends_its_timeline_at_a_class() {
    for jdk in jdks() {
        let startup = agents(jdk).find(|agent| agent.name == "startup").unwrap();
        let mut jvm =
            started(server(jdk).agent(&startup.library, "until=Server$First,file=startup.json"));
        obey(&mut jvm, &["First", "Second"]);
        eventually("the report", || steps(&jvm, startup, "").is_some());
        let output = jvm.finish();
        assert_eq!(output.assert_clean().stderr(), "");
        let report = last_report(&output.dir().join("startup.json")).unwrap();
        let classes = report["classes"].as_array().unwrap();
        let last = classes.iter().max_by_key(|class| class["prepare_ns"].as_u64()).unwrap();
        assert!(last["name"] == "Server$First" && !shows(startup, &report, "Second"));

        let output = server(jdk).agent(&startup.library, "until=First,file=x").arg("First").run();
        assert!(output.assert_clean().stderr().contains("no class First was prepared"));
    }
}
