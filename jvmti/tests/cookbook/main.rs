//! Runs each example of the cookbook, and compares what it says with what the program knows.

mod acting;
mod java_api;

use std::fs;
use std::time::UNIX_EPOCH;

use jvmti::testing::{Jdk, Launch, Program, build_example, jdks};

const SOURCE: &str = include_str!("Shop.java");

fn program() -> Program {
    Program::source("Shop", SOURCE)
}

fn shop(jdk: &Jdk, scene: &str, example: &str, options: &str) -> Launch {
    jdk.java(&program()).agent(build_example(example), options).arg(scene)
}

/// The number of the line of `Shop.java` that ends with this comment.
fn line_of(mark: &str) -> usize {
    SOURCE.lines().position(|line| line.ends_with(&format!("// {mark}"))).unwrap() + 1
}

fn lines(text: &str) -> Vec<&str> {
    text.lines().collect()
}

#[test]
fn breakpoint_prints_the_locals() {
    let line = line_of("sale");
    for jdk in jdks() {
        let output =
            shop(jdk, "sell", "breakpoint", &format!("class=Shop,line={line},file=-")).run();
        let hits = lines(output.assert_clean().stdout());
        let locals = [r#" item="tea" count=2 cents=500"#, r#" item="a\nb" count=5 cents=1250"#];
        assert_eq!(hits.len(), 2);
        for (hit, locals) in hits.iter().zip(locals) {
            assert!(hit.starts_with(&format!("Shop.sell(Shop.java:{line}) this=Shop@")));
            assert!(hit.ends_with(locals));
        }
        assert_eq!(output.stderr(), "");
    }
}

#[test]
fn step_prints_each_line_once_until_the_method_returns() {
    let add = line_of("add");
    let (test, count, end) = (add - 1, add + 1, add + 3);
    // `total(2)` steps onto the breakpoint in its second round, and `total(1)` stops there afresh.
    let expected = [add, count, test, add, count, test, end, add, count, test, end];
    let expected = expected.map(|line| format!("Shop.total(Shop.java:{line})"));
    for jdk in jdks() {
        let output = shop(jdk, "total", "step", &format!("class=Shop,line={add}")).run();
        assert_eq!(lines(output.assert_clean().stdout()), expected);
        assert_eq!(output.stderr(), "");
    }
}

#[test]
fn field_watch_prints_old_and_new_values() {
    let at = format!("at Shop.sell(Shop.java:{})", line_of("sale"));
    for jdk in jdks() {
        let output = shop(jdk, "sell", "field_watch", "class=Shop,field=stock,file=-").run();
        let expected = [format!("Shop.stock: 0 -> -2 {at}"), format!("Shop.stock: -2 -> -7 {at}")];
        assert_eq!(lines(output.assert_clean().stdout()), expected);

        // This class is prepared before the JVM takes watches.
        let output = shop(
            jdk,
            "throw",
            "field_watch",
            "class=java.lang.Throwable,field=detailMessage,file=-",
        )
        .run();
        assert!(output.assert_exit(1).stdout().contains(r#"detailMessage: null -> "no tea" at"#));
    }
}

#[test]
fn exceptions_are_logged_with_their_fate() {
    let thrown = format!("thrown at Shop.refuse(Shop.java:{})", line_of("throw"));
    let caught = format!("caught at Shop.main(Shop.java:{})", line_of("catch"));
    for jdk in jdks() {
        let output = shop(jdk, "throw", "exceptions", "prefix=Shop,file=-").run();
        let expected = [
            format!(r#"Shop$SoldOut("no tea") {thrown}, {caught}"#),
            format!("Shop$SoldOut(null) {thrown}, not caught"),
        ];
        assert_eq!(lines(output.assert_exit(1).stdout()), expected);
    }
}

#[test]
fn contention_names_the_thread_and_the_monitor() {
    for jdk in jdks() {
        let output = shop(jdk, "queue", "contention", "threshold=0,file=waits").run();
        let (till, at_most) = output.assert_clean().stdout().trim().split_once(' ').unwrap();
        let waits = output.read("waits");
        let ending = format!(" ms for {till} in Shop.queue");
        let millis: Vec<u64> = waits
            .lines()
            .filter_map(|line| line.strip_prefix("customer waited ")?.strip_suffix(&ending))
            .map(|millis| millis.parse().unwrap())
            .collect();
        assert!(matches!(millis[..], [waited] if waited <= at_most.parse().unwrap()), "{waits}");
        assert_eq!(output.stderr(), "");
    }
}

#[test]
fn class_bytes_are_dumped_and_replaced() {
    let other = r#"class Greeting { static String text() { return "replaced"; } }"#;
    for jdk in jdks() {
        let other = Program::source("Greeting", other).classes(jdk).join("Greeting.class");
        let options = format!("class=Greeting,dump=old.class,replace='{}'", other.display());
        let output = shop(jdk, "greet", "class_bytes", &options).run();
        assert_eq!(lines(output.assert_clean().stdout()), ["replaced"]);
        let original = fs::read(program().classes(jdk).join("Greeting.class")).unwrap();
        assert_eq!(fs::read(output.dir().join("old.class")).unwrap(), original);
    }
}

#[test]
fn perf_map_has_the_addresses_of_the_compilers_log() {
    for (jdk, attach) in jdks().flat_map(|jdk| [(jdk, false), (jdk, true)]) {
        let launch = match attach {
            true => jdk.java(&program()).arg("hot"),
            false => shop(jdk, "hot", "perf_map", "file=-"),
        };
        let log = ["-XX:+UnlockDiagnosticVMOptions", "-XX:+LogCompilation", "-XX:LogFile=jit.xml"];
        let mut jvm = launch.jvm_args(log).jvm_arg("-Xbatch").spawn();
        if attach {
            jvm.wait_for("ready");
            jvm.attach(build_example("perf_map"), "file=-").unwrap();
        }
        let line = jvm.wait_for(" Shop.hot");
        let output = jvm.finish();
        assert!(output.assert_clean().stdout().contains(" Interpreter\n"));

        let hex = |word| usize::from_str_radix(word, 16).unwrap();
        let [start, size, "Shop.hot"] = line.split(' ').collect::<Vec<_>>()[..] else {
            panic!("not a line of a map: {line}");
        };
        assert!(hex(size) > 0);
        let log =
            String::from_utf8_lossy(&fs::read(output.dir().join("jit.xml")).unwrap()).into_owned();
        let logged: Vec<_> = log
            .lines()
            .filter(|line| line.starts_with("<nmethod") && line.contains("method='Shop hot "))
            .filter_map(|line| Some(hex(line.split_once(" entry='0x")?.1.split_once('\'')?.0)))
            .collect();
        assert!(logged.contains(&hex(start)), "{line} is not among {logged:x?}");
    }
}

#[test]
fn exhaustion_ends_the_jvm_before_the_application_can_catch_it() {
    let scenes = [
        ("heap", "-Xmx16m", "Java heap space"),
        ("classes", "-XX:MaxMetaspaceSize=12m", "Metaspace"),
    ];
    for jdk in jdks() {
        for (scene, limit, cause) in scenes {
            let launch = shop(jdk, scene, "exhaustion", "status=42");
            let output = launch.jvm_args([limit, "-XX:+UseSerialGC"]).run();
            assert!(!output.assert_exit(42).stdout().contains("limping on"));
            assert!(output.stderr().contains(&format!("{cause}; exiting with status 42")));
        }
    }
}

#[test]
fn open_modules_opens_only_the_packages_named() {
    let options = "package=java.lang,package=java.sql";
    for jdk in jdks().since(11) {
        let deny = (jdk.version() < 17).then_some("--illegal-access=deny");
        let output = shop(jdk, "open", "open_modules", options).jvm_args(deny).run();
        assert_eq!(lines(output.assert_clean().stdout()), ["open: true true false"]);

        let mut jvm = jdk.java(&program()).jvm_args(deny).arg("open").spawn();
        assert_eq!(jvm.wait_for("open:"), "open: false false false");
        jvm.attach(build_example("open_modules"), options).unwrap();
        jvm.send_line("");
        assert_eq!(jvm.wait_for("open:"), "open: true true false");
        jvm.finish().assert_clean();
    }
}

#[test]
fn clock_shift_holds_in_compiled_code() {
    // The options are taken from the example's own instructions.
    let words = include_str!("../../examples/clock_shift.rs").split_whitespace();
    let options: Vec<_> = words.filter(|word| word.starts_with("-XX:")).collect();
    let month_ago = || UNIX_EPOCH.elapsed().unwrap().as_millis() - 30 * 86_400_000;
    for jdk in jdks() {
        let launch = shop(jdk, "clock", "clock_shift", "days=-30").jvm_args(&options);
        let before = month_ago();
        let output = launch.jvm_arg("-Xbatch").run();
        let (least, most) = output.assert_clean().stdout().trim().split_once(' ').unwrap();
        assert!(before <= least.parse().unwrap() && most.parse::<u128>().unwrap() <= month_ago());
    }
}

#[test]
fn slow_sql_is_logged_once_with_its_text() {
    let h2 = std::path::Path::new("/usr/share/java/h2.jar");
    let program = Program::file("tests/cookbook/Queries.java").class_path(h2);
    // Debian builds H2 for JDK 11.
    for jdk in jdks().since(11) {
        if !h2.exists() {
            jdk.skip("needs Debian's libh2-java");
            continue;
        }
        let output =
            jdk.java(&program).agent(build_example("slow_sql"), "threshold=300ms,file=-").run();
        let mut logged = lines(output.assert_clean().stdout());
        // On a busy machine any statement can be slow.
        logged.retain(|line| line.contains("nap("));
        let expected = [
            ("took", r"select\nnap(300)"),
            ("took", "select nap(?) {1: 301}"),
            ("failed after", "select 1 / nap(302)"),
        ];
        assert_eq!((logged.len(), output.stderr()), (3, ""));
        for (line, (fate, sql)) in logged.iter().zip(expected) {
            let (millis, text) = line.strip_prefix(fate).unwrap().split_once(" ms: ").unwrap();
            assert!(millis.trim().parse::<u32>().unwrap() >= 300 && text.ends_with(sql), "{line}");
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn spans_get_the_cpu_time_of_their_tasks() {
    for jdk in jdks() {
        let launch = jdk.java(&Program::file("tests/cookbook/Orders.java"));
        let output = launch.agent(build_example("spans"), "span=Orders::handle,file=spans").run();
        let log = output.assert_clean().read("spans");
        assert_eq!((lines(output.stdout()).len(), output.stderr()), (2, ""));
        for (span, line) in (1..).zip(output.stdout().lines()) {
            let (path, truth) = line.split_once(' ').unwrap();
            assert!(log.contains(&format!("span {span} is {path}\n")), "{log}");
            let start = format!("span {span} used ");
            let samples = log.lines().filter(|it| it.ends_with(" on pool-1-thread-1"));
            let samples = samples.filter_map(|it| it.strip_prefix(&start)?.split_once(' '));
            let used: u64 = samples.map(|(millis, _)| millis.parse::<u64>().unwrap()).sum();
            assert!(used.abs_diff(truth.parse().unwrap()) <= 60, "{line}\n{log}");
        }
    }
}
