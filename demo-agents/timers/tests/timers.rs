//! timers on real JVMs.

use jvmti::testing::{Finished, Jdk, Launch, Program, build_agent, jdks};
use serde_json::Value;

const JSON: &str = "format=json,file=cpu.json";
const MS: u64 = 1_000_000;

fn busy(jdk: &Jdk, steps: &str) -> Launch {
    jdk.java(&Program::file("tests/java/Busy.java")).args(steps.split(' '))
}

fn driver(jdk: &Jdk, fault: &str) -> Launch {
    jdk.java(&Program::file("tests/java/JvmtiTest.java")).library(build_agent()).arg(fault)
}

fn number(record: &Value, key: &str) -> u64 {
    record[key].as_u64().unwrap_or_else(|| panic!("no {key} in {record}"))
}

/// The number that the program printed after `label`.
fn printed(output: &Finished, label: &str) -> u64 {
    output.stdout().lines().find_map(|line| line.split_once(label)?.1.parse().ok()).expect(label)
}

struct Table(Vec<Value>);

impl Table {
    /// Also checks what holds for every report.
    fn parse(text: &str) -> Self {
        let report: Value = serde_json::from_str(text).unwrap();
        let table = Self(report["threads"].as_array().unwrap().clone());
        assert_eq!(table.sum("", "cpu_ns"), number(&report, "total_cpu_ns"));
        assert!(number(&report, "elapsed_ns") > 0 && number(&report, "processors") > 0);
        assert!(table.0.is_sorted_by(|a, b| number(a, "cpu_ns") >= number(b, "cpu_ns")));
        assert_eq!(report["timers"]["elapsed"]["kind"], "elapsed");
        assert_eq!(report["timers"].as_object().unwrap().len(), 3);
        table
    }

    fn rows(&self, prefix: &str) -> impl Iterator<Item = &Value> {
        self.0.iter().filter(move |row| row["name"].as_str().unwrap().starts_with(prefix))
    }

    fn sum(&self, prefix: &str, key: &str) -> u64 {
        self.rows(prefix).map(|row| number(row, key)).sum()
    }

    /// Asserts one row of this name, for threads that burned `millis` by their own clocks.
    fn assert_row(&self, name: &str, state: &str, count: u64, millis: u64) {
        let [row] = self.rows(name).collect::<Vec<_>>()[..] else { panic!("{name}: {:?}", self.0) };
        assert_eq!((row["state"].as_str(), number(row, "count")), (Some(state), count), "{row}");
        assert!((millis * MS..2 * millis * MS).contains(&number(row, "cpu_ns")), "{row}");
    }
}

#[test]
fn counts_each_thread_once_at_exit() {
    for jdk in jdks() {
        let output = busy(jdk, "main ended parked").agent(build_agent(), JSON).run();
        let table = Table::parse(&output.assert_clean().read("cpu.json"));
        table.assert_row("ended", "ended", 1, 100);
        table.assert_row("twin", "ended", 2, 40);
        table.assert_row("parked", "alive", 1, 100);
        assert_eq!(table.sum("odd \u{1F600}\0\u{FFFD}\n;\"<script>", "count"), 1);
        // The same system thread, whose clock still holds `main`'s time.
        assert!(table.sum("main", "cpu_ns") >= 300 * MS);
        assert!(table.sum("DestroyJavaVM", "cpu_ns") < 150 * MS);
        assert_eq!((output.stdout(), output.stderr()), ("", ""));
    }
}

#[test]
fn agentlib_prints_a_table_on_request_and_help() {
    for jdk in jdks() {
        let launch = |agent| busy(jdk, "ended wait").library(build_agent()).jvm_arg(agent);
        let mut jvm = launch("-agentlib:timers").spawn();
        jvm.wait_for("waiting");
        #[cfg(unix)]
        jvm.signal(jvmti::testing::Signal::Quit);
        #[cfg(not(unix))]
        jvm.request_data_dump();
        jvm.wait_for("  alive   main");
        jvm.wait_for("thread_cpu  ");
        let output = jvm.finish();
        let text = output.assert_clean().stdout();
        let odd = "1  ended   odd \u{1F600}\\u0000\u{FFFD}\\n;\"<script>\n";
        for part in ["CPU time by thread: elapsed ", "2  ended   twin\n", odd, "skips backward"] {
            assert_eq!(text.matches(part).count(), 2, "{part}");
        }
        let help = launch("-agentlib:timers=help").run();
        assert!(help.assert_clean().stdout().contains("printdump"));
    }
}

#[test]
fn an_attached_agent_counts_from_then_on() {
    for jdk in jdks() {
        let mut jvm = busy(jdk, "main parked wait ended wait").spawn();
        jvm.wait_for("waiting");
        jvm.attach(build_agent(), "format=json").unwrap();
        jvm.send_line("");
        jvm.request_data_dump();
        let dump = Table::parse(&jvm.wait_for("elapsed_ns"));
        assert_eq!(dump.sum("parked", "count"), 1);
        let output = jvm.finish();
        let table = Table::parse(output.assert_clean().stdout().lines().last().unwrap());
        table.assert_row("ended", "ended", 1, 100);
        assert!(table.sum("parked", "cpu_ns") < 50 * MS);
        assert!(table.sum("main", "cpu_ns") + table.sum("DestroyJavaVM", "cpu_ns") < 300 * MS);
    }
}

#[test]
#[cfg(unix)]
fn totals_stay_right_while_threads_end_during_reports() {
    for jdk in jdks() {
        // Standard output has the JVM's thread dumps, which could fall inside a long line.
        let options = "format=json,file=/dev/stderr";
        let mut jvm = busy(jdk, "ended wait churn wait").agent(build_agent(), options).spawn();
        jvm.wait_for("waiting");
        jvm.send_line("");
        for _ in 0..15 {
            jvm.signal(jvmti::testing::Signal::Quit);
            jvm.wait_for("elapsed_ns");
        }
        let output = jvm.finish();
        let tables: Vec<_> = output.assert_clean().stderr().lines().map(Table::parse).collect();
        for table in &tables {
            let names: Vec<_> = table.rows("churn-").map(|row| row["name"].as_str()).collect();
            let distinct: std::collections::HashSet<_> = names.iter().collect();
            assert_eq!(distinct.len(), names.len(), "counted twice");
            if table.rows("(other").count() == 0 {
                // A batch of four starts only once the batch before it has ended.
                let numbers = names.iter().map(|name| name.unwrap()[6..].parse::<usize>().unwrap());
                assert!(names.len() >= numbers.max().unwrap_or(0) / 4 * 4, "lost");
            }
        }
        let last = tables.last().unwrap();
        last.assert_row("ended", "ended", 1, 100);
        let ended = last.0.iter().filter(|row| row["state"] == "ended" || row["state"] == "other");
        assert_eq!(ended.count(), 4096 + 1);
        let both = |key| last.sum("churn-", key) + last.sum("(other ended threads)", key);
        // The rest may also hold the light threads with other names: the odd one, DestroyJavaVM.
        let light = last.sum("odd", "count") + last.sum("DestroyJavaVM", "count");
        assert_eq!(both("count") + light, 9000 + 2);
        assert!(both("cpu_ns") >= printed(&output, "churned "));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn the_rows_add_up_to_the_process_with_its_collector() {
    let source = "class Collects { public static void main(String[] args) throws Exception {
        Object[] kept = new Object[200_000];
        for (int i = 0; i < kept.length; i++) kept[i] = new int[1];
        for (int i = 0; i < 30; i++) System.gc();
        System.out.println(\"collected\");
        System.in.read();
        System.out.println(kept.length);
    } }";
    for jdk in jdks() {
        let launch = jdk.java(&Program::source("Collects", source)).jvm_arg("-XX:+UseSerialGC");
        let mut jvm = launch.agent(build_agent(), JSON).spawn();
        jvm.wait_for("collected");
        // The kernel gives user and system time in ticks of 10 ms, and rounds each down.
        let process = || {
            let stat = std::fs::read_to_string(format!("/proc/{}/stat", jvm.pid())).unwrap();
            let ticks = stat.rsplit_once(") ").unwrap().1.split(' ').skip(11).take(2);
            ticks.map(|it| it.parse::<u64>().unwrap() * 10 * MS).sum::<u64>()
        };
        let before = process();
        jvm.attach(build_agent(), "stop").unwrap();
        let after = process() + 20 * MS;
        let table = Table::parse(&jvm.finish().assert_clean().read("cpu.json"));
        assert!(
            (before..=after).contains(&table.sum("", "cpu_ns")),
            "{before} to {after}: {:?}",
            table.0
        );
        // Old updates of JDK 8 give all their own threads one name.
        let native = table.0.iter().find(|row| row["state"] == "native").unwrap();
        assert!(number(native, "cpu_ns") > table.sum("(the rest", "cpu_ns"), "{:?}", table.0);
        assert_eq!(table.sum("main", "count"), 1);
    }
}

#[test]
fn virtual_threads_count_as_their_carriers() {
    for jdk in jdks().since(21) {
        let output = busy(jdk, "virtual").agent(build_agent(), JSON).run();
        let table = Table::parse(&output.assert_clean().read("cpu.json"));
        assert!(table.sum("", "count") < 1000);
        assert!(table.sum("ForkJoinPool", "cpu_ns") >= printed(&output, "carriers "));
        assert_eq!(output.stderr(), "");
    }
}

/// On JDK 21 the agent hears of no thread's end once there is a carrier.
#[test]
fn counts_each_thread_once_beside_virtual_threads() {
    for jdk in jdks().since(21) {
        let launch = || busy(jdk, "carrier older wait main release brief ended");
        let launched = launch().agent(build_agent(), JSON).spawn();
        let mut attached = launch().spawn();
        attached.wait_for("waiting");
        attached.attach(build_agent(), JSON).unwrap();
        for jvm in [launched, attached] {
            let table = Table::parse(&jvm.finish().assert_clean().read("cpu.json"));
            table.assert_row("ended", "ended", 1, 100);
            table.assert_row("twin", "ended", 2, 40);
            table.assert_row("older", "ended", 1, 100);
            assert_eq!(table.sum("brief", "count"), 200);
            assert_eq!(table.sum("main", "count"), 1);
            assert!(table.sum("main", "cpu_ns") >= 300 * MS);
            assert!(table.sum("DestroyJavaVM", "cpu_ns") < 150 * MS);
            assert_eq!(table.sum("timers sweeper", "count"), u64::from(jdk.version() == 21));
        }
    }
}

#[test]
fn the_timers_test_passes_beside_virtual_threads() {
    let program = Program::file("tests/java/Busy.java").and_file("tests/java/JvmtiTest.java");
    for jdk in jdks().since(21) {
        let launch = jdk.java(&program).args(["carrier", "test"]).library(build_agent());
        let output = launch.jvm_arg("-agentlib:timers").run();
        assert!(output.assert_clean().stdout().contains("own ms  outside ms"));
    }
}

#[test]
fn the_timers_test_passes_at_launch_and_attached() {
    for jdk in jdks() {
        let output = driver(jdk, "none").jvm_arg("-agentlib:timers=printdump").run();
        let text = output.assert_clean().stdout();
        assert!(text.contains("Registered worker 3 (worker-3): 3000 iterations"));
        assert!(text.contains("own ms  outside ms  expected ms  difference"));

        let mut jvm = driver(jdk, "attach").spawn();
        jvm.wait_for("waiting");
        jvm.attach(build_agent(), "format=json,printdump").unwrap();
        let output = jvm.finish();
        let lines = output.assert_clean().stdout().lines().skip(1);
        let records: Vec<Value> = lines.map(|line| serde_json::from_str(line).unwrap()).collect();
        let [_, _, _, analysis, _] = &records[..] else { panic!("{records:?}") };
        let workers = analysis["workers"].as_array().unwrap();
        let total: u64 = workers.iter().map(|worker| number(worker, "own_ns")).sum();
        assert_eq!(workers.len(), 3);
        for (n, worker) in (1..).zip(workers) {
            assert_eq!(number(worker, "iterations"), 1000 * n);
            assert!(
                (40 * n * MS..=number(worker, "outside_ns")).contains(&number(worker, "own_ns"))
            );
            assert_eq!(number(worker, "expected_ns"), total * n / 6);
        }
    }
}

#[test]
fn the_timers_test_fails_when_the_clocks_disagree() {
    for jdk in jdks() {
        for (fault, cause) in [
            ("overtime", "is less than 90% of"),
            ("impostor", "is more than"),
            ("ends", "the thread has ended"),
            ("null", "its thread is null"),
        ] {
            let output = driver(jdk, fault).jvm_arg("-agentlib:timers").run();
            let is_it = |line: &str| line.contains("FAILED: worker 2: ") && line.contains(cause);
            assert!(output.assert_exit(2).stderr().lines().any(is_it), "{fault}");
            assert!(!output.stdout().contains("Registered"));
        }
    }
}
