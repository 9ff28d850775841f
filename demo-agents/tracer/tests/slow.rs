//! The records of slow and stuck calls on real JVMs, against what `Desk.java` is told to do.

use jvmti::testing::{Finished, Jdk, Jvm, Launch, Program, build_agent, jdks};
use serde_json::{Value, json};

const REQUESTS: &str = "method=Desk::handle,method=Desk$Statement+::execute*,show=this.sql";

fn desk(jdk: &Jdk) -> Launch {
    jdk.java(&Program::file("tests/java/Desk.java"))
}

fn order(jvm: &mut Jvm, commands: &[&str]) {
    for command in commands {
        jvm.send_line(command);
        jvm.wait_for(&format!("done {command}"));
    }
}

fn finish(jvm: Jvm) -> Finished {
    let output = jvm.finish();
    output.assert_clean();
    output
}

fn run(launch: Launch, options: &str, commands: &[&str]) -> Finished {
    let mut jvm = launch.agent(build_agent(), options).spawn();
    order(&mut jvm, commands);
    finish(jvm)
}

fn parse(output: &Finished, file: &str) -> Value {
    serde_json::from_str(&output.read(file)).unwrap()
}

fn list(array: &Value) -> &[Value] {
    array.as_array().unwrap()
}

/// The value at `pointer` in each element.
fn each(array: &Value, pointer: &str) -> Value {
    list(array).iter().map(|it| it.pointer(pointer).cloned().unwrap_or_default()).collect()
}

#[test]
fn the_slowest_calls_are_kept_and_the_rest_are_counted() {
    for (jdk, mode) in jdks().zip(["", ",count"].into_iter().cycle()) {
        let options = format!("method=Desk::query,slower=0,file=r.json{mode}");
        let report = parse(&run(desk(jdk), &options, &["culprits"]), "r.json");
        let texts = each(&report["slow"], "/arguments/0/value");
        assert!((0..5).all(|it| list(&texts).contains(&json!(format!("culprit {it}")))), "{texts}");
        let times = each(&report["slow"], "/elapsed_ns");
        assert!(list(&times).is_sorted_by(|a, b| a.as_u64() >= b.as_u64()));
        assert_eq!((list(&times).len(), &report["slow_dropped"]), (100, &json!(5905)));
        let says_so = report["covers"].to_string().contains("still running are left out");
        assert_eq!([report["running"].is_null(), says_so], [!mode.is_empty(); 2]);
    }
}

#[test]
fn a_call_through_wrappers_is_recorded_once_and_shows_its_fields() {
    for (jdk, mode) in jdks().zip([",count", ""].into_iter().cycle()) {
        let options = format!(
            "{REQUESTS},show=arg0.uri,show=arg0.buffer[start..end],show=arg0.parent.uri,\
             show=arg0.buffer.length,show=arg0.uri[0..2],show=arg0.url,show=arg7,slower=500ms,file=r.json{mode}"
        );
        let output = run(desk(jdk), &options, &["request"]);
        let report = parse(&output, "r.json");
        let [handle, execute] = list(&report["slow"]) else { panic!("{report}") };
        let shown = json!({
            "arg0.uri": {"type": "java.lang.String", "value": "/cart"},
            "arg0.buffer[start..end]": {"type": "byte[]", "value": "/cart"},
            "arg0.buffer.length": {"type": "int", "value": 14},
            "arg0.parent.uri": {"type": "null"},
        });
        assert_eq!((&handle["shown"], &handle["wrappers"]), (&shown, &json!([])));
        assert_eq!(execute["name"], "executeInternal");
        assert_eq!(execute["shown"]["this.sql"]["value"], "SELECT\n1");
        let classes = each(&execute["wrappers"], "/class");
        let [base, driver, proxy, pooled] = list(&classes) else { panic!("{classes}") };
        assert_eq!([base, driver, pooled], ["Desk$Base", "Desk$Driver", "Desk$Pooled"]);
        assert!(proxy.as_str().unwrap().contains("$Proxy") && report["slow_dropped"] == 0);

        let unfit = json!(["arg0.parent.uri", "arg0.uri[0..2]", "arg0.url", "arg7"]);
        assert_eq!(each(&report["unfit"], "/path"), unfit);
        for cause in [
            "arg0.uri is not a byte[] or a char[]",
            "show=arg0.parent.uri has never fitted: arg0.parent is null",
            "arg0 is a Desk$Request, whose fields are: uri, parent, buffer, start, end",
            "there is no arg7; the variables are: arg0, arg1, arg2",
        ] {
            assert!(output.stderr().contains(cause), "{}", output.stderr());
        }
    }
}

#[test]
fn boxes_enums_builders_and_arrays_are_read_and_cut() {
    for jdk in jdks() {
        let options = "method=Desk::takeOne,slower=0,chars=8,file=r.json";
        let report = parse(&run(desk(jdk), options, &["values"]), "r.json");
        let found = each(&report["slow"], "/arguments/0");
        let expected = json!([
            {"type": "java.lang.Integer", "value": 7},
            {"type": "java.lang.Float", "value": 2.5},
            {"type": "java.lang.Float", "value": "-Infinity"},
            {"type": "java.lang.Double", "value": "Infinity"},
            {"type": "java.lang.Character", "value": "c"},
            {"type": "java.lang.Boolean", "value": true},
            {"type": "Desk$Size$1", "value": "LARGE"},
            {"type": "java.lang.StringBuilder", "value": "café"},
            {"type": "java.lang.StringBuffer", "value": "€2345678"},
            {"type": "char[]", "value": "1234567", "length": 9},
            {"type": "byte[]", "value": "1234567", "length": 9},
            {"type": "byte[]", "value": "ff00", "hex": true},
            {"type": "int[]"},
            {"type": "java.lang.String", "value": "12345678", "length": 9},
        ]);
        for value in list(&expected) {
            assert!(list(&found).contains(value), "{value} is not in {found}");
        }
    }
}

#[test]
fn a_quote_does_not_end_a_threads_name_or_a_character() {
    let options = "method=Desk::takeOne,slower=0,file=-";
    let output = run(desk(jdks().next().unwrap()), options, &["quotes"]);
    for call in [r#"on "a\": b\\n": Desk::takeOne('\'')"#, r"Desk::takeOne('\\')"] {
        assert!(output.stdout().contains(call), "{}", output.stdout());
    }
}

#[test]
fn a_stuck_call_is_in_every_report_until_it_ends() {
    for jdk in jdks() {
        let kinds = if jdk.version() >= 21 { &["platform", "virtual"][..] } else { &["platform"] };
        let mut jvm = desk(jdk).without_options().spawn();
        order(&mut jvm, &["0"]);
        let options = format!("{REQUESTS},show=arg0.uri,slower=500ms,file=exit.json");
        jvm.attach(build_agent(), &options).unwrap();
        order(&mut jvm, &[kinds, &["510"]].concat());
        jvm.attach(build_agent(), "dump,file=dump.json").unwrap();
        jvm.attach(build_agent(), "dump,file=dump.txt").unwrap();
        jvm.attach(build_agent(), "reset").unwrap();
        jvm.attach(build_agent(), "dump,file=reset.json").unwrap();
        order(&mut jvm, &["free"]);
        jvm.attach(build_agent(), "dump,file=freed.json").unwrap();
        order(&mut jvm, &[kinds, &["510"]].concat());
        let output = finish(jvm);

        for file in ["dump.json", "reset.json", "exit.json"] {
            let report = parse(&output, file);
            assert_eq!(list(&report["running"]).len(), 2 * kinds.len(), "{file}: {report}");
            for (pair, &kind) in list(&report["running"]).chunks(2).zip(kinds) {
                let (execute, handle) = (&pair[0], &pair[1]);
                assert_eq!(execute["thread"], if kind == "virtual" { "" } else { kind });
                assert_eq!(execute["shown"]["this.sql"]["value"], kind);
                assert_eq!(each(&execute["arguments"], "/value"), json!([-1, true]));
                assert!(execute["elapsed_ns"].as_u64() > Some(500_000_000));
                assert!(execute["stack"].to_string().contains("Semaphore.acquire("));
                assert_eq!(list(&execute["wrappers"]).len(), 4);
                assert_eq!(handle["shown"]["arg0.uri"]["value"], "/stuck");
                assert!(handle["stack"][0].as_str().unwrap().starts_with("Desk.handle(Desk.java:"));
            }
        }
        let freed = parse(&output, "freed.json");
        assert_eq!(
            (list(&freed["running"]).len(), list(&freed["slow"]).len()),
            (0, 2 * kinds.len())
        );
        let text = output.read("dump.txt");
        let call = "so far on \"platform\": Desk$Base::executeInternal(-1, true)\n  this.sql = \"platform\"\n  inside ";
        assert!(text.contains(call), "{text}");
    }
}

#[test]
fn a_period_and_a_stop_name_a_stuck_call_of_a_hot_method() {
    let options = "method=Desk::query,slower=1ms,every=50ms,file=%t.json";
    let mut jvm = desk(jdks().next().unwrap()).agent(build_agent(), options).spawn();
    order(&mut jvm, &["hot", "2"]);
    let dir = jvm.dir().to_owned();
    let files = || Vec::from_iter(std::fs::read_dir(&dir).unwrap().map(|it| it.unwrap().path()));
    let earlier = files();
    while files().len() < earlier.len() + 4 {
        order(&mut jvm, &["20"]);
    }
    jvm.attach(build_agent(), "stop,file=stop.json").unwrap();
    let output = finish(jvm);
    let names_it = |file: &str| each(&parse(&output, file)["running"], "/thread") == json!(["hot"]);
    let later = files().into_iter().filter(|it| !earlier.contains(it));
    // One period may have been under way.
    assert!(later.filter(|it| !names_it(it.to_str().unwrap())).count() <= 1);
    assert!(names_it("stop.json"));
}

#[test]
fn of_a_crowd_of_stuck_virtual_threads_the_oldest_are_named() {
    for jdk in jdks().since(21) {
        let options = "method=Desk::query,slower=1ms,file=r.json";
        let launch = desk(jdk).jvm_arg("-Djdk.virtualThreadScheduler.parallelism=1");
        let report = parse(
            &run(launch, options, &["crowd", "free", "crowd", "free", "crowd", "2"]),
            "r.json",
        );
        let times = each(&report["running"], "/elapsed_ns");
        assert!(list(&times).is_sorted_by(|a, b| a.as_u64() >= b.as_u64()), "{times}");
        assert_eq!((list(&times).len(), &report["running_threads_dropped"]), (100, &json!(50)));
    }
}

#[test]
fn a_call_whose_exit_was_lost_is_not_stuck() {
    for jdk in jdks() {
        // Only an interpreted method has room to run where a native one has none.
        let launch = desk(jdk).jvm_arg("-Xint");
        let mut jvm =
            launch.agent(build_agent(), "method=Desk::leaf,slower=1ms,file=r.json").spawn();
        order(&mut jvm, &["lose", "2"]);
        jvm.attach(build_agent(), "dump,file=idle.json").unwrap();
        // This thread is in a new call of the same method most of the time.
        order(&mut jvm, &["spin"]);
        let busy = ["1.json", "2.json", "3.json"];
        for file in busy {
            jvm.attach(build_agent(), &format!("dump,file={file}")).unwrap();
        }
        let output = finish(jvm);
        let report = parse(&output, "idle.json");
        assert_eq!(report["methods"][0]["calls"], 1, "two exits should have been lost");
        assert_eq!(each(&report["running"], "/arguments/0/value"), json!(["stuck"]));
        assert!(!busy.iter().any(|file| output.read(file).contains("\"deep\"")));
    }
}

#[test]
fn fields_and_stuck_calls_show_no_values_on_the_applications_output() {
    for format in ["text", "json"] {
        let options = format!("{REQUESTS},show=arg0.uri,slower=1ms,format={format}");
        let output = run(desk(jdks().next().unwrap()), &options, &["platform", "2"]);
        let report = output.stdout();
        assert!(report.contains("arg0.uri") && report.contains("executeInternal"), "{report}");
        assert!(!["/stuck", "= \"", "\"value\""].iter().any(|it| report.contains(it)), "{report}");
    }
}
