//! Samples against the CPU time that Java measured.

use super::*;

const OF_JAVA: [&str; 6] = ["Whole", "Approximate", "TooDeep", "Cut", "Unnamed", "Unwalkable"];

/// The nanoseconds of the stacks that have all these parts.
fn weight(stacks: &str, parts: &[&str]) -> u64 {
    let lines = stacks.lines().filter(|line| parts.iter().all(|part| line.contains(part)));
    lines.map(|line| line.split_once(' ').unwrap().1.parse::<u64>().unwrap()).sum()
}

#[track_caller]
fn assert_near(found: u64, expected: u64, percent: u64) {
    let is_near = expected > 0 && found.abs_diff(expected) * 100 <= expected * percent;
    assert!(is_near, "{found} is not within {percent}% of {expected}");
}

fn java_samples(output: &Finished) -> u64 {
    OF_JAVA.iter().map(|quality| said(output, quality)).sum()
}

/// The long form keeps to the targets in `docs/stacks.md`. The short one has only hundreds of samples.
#[track_caller]
fn assert_nearly_all_whole(output: &Finished) {
    let (all, approximate) = (java_samples(output), said(output, "Approximate"));
    let broken = all - said(output, "Whole") - approximate;
    let percent = if scale() > 1 { 1 } else { 3 };
    assert!(broken * 100 < all * percent && approximate * 20 < all, "{}", output.stdout());
}

const DEEP: &[&str] = &["[main];[truncated];Spend.deep", "Spend.repeat"];

#[test]
fn a_stack_that_is_too_deep_keeps_its_top_and_its_weight() {
    for jdk in jdks() {
        let output = finish(launch(jdk, "Spend", "sample=25ms").arg("deep"));
        assert_near(weight(&output.read("stacks-0"), DEEP), said(&output, "deep"), 15);
    }
}

#[test]
fn time_goes_to_the_right_line_to_stubs_and_to_the_jvms_threads() {
    let source = include_str!("../../java/stacks/Spend.java");
    let line = source.lines().position(|line| line.ends_with("// mixing")).unwrap() + 1;
    for jdk in jdks() {
        let ways = ["copy", "deep", "collect", "compile"];
        // On one core the JVM would choose a collector that has no threads of its own.
        let java = launch(jdk, "Spend", "sample=2ms").jvm_arg("-XX:+UseParallelGC");
        let output = finish(java.jvm_arg("-XX:ParallelGCThreads=2").args(ways));
        let stacks = output.read("stacks-0");
        let copy = weight(&stacks, &["[main];Spend.main", "Spend.copy"]);
        assert_near(copy, said(&output, "copy"), 10);
        let deep = weight(&stacks, DEEP);
        assert!(deep > 0, "{stacks}");
        assert!(weight(&stacks, &[&format!("Spend.mix:{line} ")]) > deep * 7 / 10, "{stacks}");
        if (jdk.version(), jdk.update()) <= (8, 112) {
            jdk.skip("it does not name its own threads");
            continue;
        }
        let collector = if jdk.version() < 17 { "GCTaskThread::run;" } else { "Worker" };
        assert!(weight(&stacks, &[r"GC\u0020Thread", collector]) > 0, "{stacks}");
        let compiler =
            ";CompileBroker::compiler_thread_loop;CompileBroker::invoke_compiler_on_method;";
        assert!(weight(&stacks, &["Compiler", compiler]) > 0, "{stacks}");
    }
}

/// The length of the kernel's tick, and when one came on the clock of `System.nanoTime`.
fn tick_and_phase() -> (i64, i64) {
    let ask = |call: unsafe extern "C" fn(libc::clockid_t, *mut libc::timespec) -> i32, clock| {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: it writes only the time.
        unsafe { call(clock, &mut time) };
        time.tv_sec * 1_000_000_000 + time.tv_nsec
    };
    let now = || {
        [libc::CLOCK_MONOTONIC, libc::CLOCK_MONOTONIC_COARSE].map(|it| ask(libc::clock_gettime, it))
    };
    let (tick, mut last) = (ask(libc::clock_getres, libc::CLOCK_MONOTONIC_COARSE), now());
    loop {
        // The coarse clock moves at a tick. That counts only if this thread was running throughout.
        let [before, coarse] = std::mem::replace(&mut last, now());
        if last[1] != coarse && now()[0] - before < 200_000 {
            return (tick, before);
        }
    }
}

#[test]
fn threads_that_end_long_before_an_interval_has_passed_are_sampled() {
    for jdk in jdks() {
        // A busy machine starts threads just after a tick, so the program counts those that one falls on.
        let (tick, phase) = tick_and_phase();
        let ticks = [format!("-Dtick={tick}"), format!("-Dphase={phase}")];
        let output = finish(launch(jdk, "Spend", "sample=1s").jvm_args(ticks).arg("brief"));
        let found =
            weight(&output.read("stacks-0"), &["[brief];java.lang.Thread.run", "Spend.burn"]);
        assert_near(found, said(&output, "brief"), 30);
    }
}

#[test]
fn a_stack_that_is_added_to_another_table_keeps_its_order() {
    let Some(jdk) = jdks().last() else { return };
    let copy = finish(launch(jdk, "Spend", "sample=10ms,copy").arg("burn")).read("copy-0");
    assert!(weight(&copy, &["[main];Spend.main", "Spend.burn"]) > 0, "{copy}");
}

#[test]
fn a_virtual_thread_has_its_own_frames() {
    for jdk in jvmti::testing::jdks().since(21).filter(|jdk| is_walked(jdk)) {
        let stacks = finish(launch(jdk, "Spend", "sample=1ms").arg("virtual")).read("stacks-0");
        let own = weight(&stacks, &["];jdk.internal.vm.Continuation.enter:", "Spend.onCarrier"]);
        assert!(own > 50_000_000 && own == weight(&stacks, &["Spend.onCarrier"]), "{stacks}");
    }
}

#[test]
fn a_thread_that_is_older_than_the_attach_is_sampled_under_its_present_name() {
    for jdk in jdks() {
        let mut jvm = jdk.java(&Program::file("java/stacks/Spend.java")).arg("elder").spawn();
        jvm.wait_for("ready");
        jvm.attach(build_example("stacks"), "sample=10ms").unwrap();
        let output = jvm.finish();
        let stacks = output.assert_clean().read("stacks-0");
        let name = r"[an\u0020elder\u000awith\u0020a\u0020long\u0020name];java.lang.Thread.run";
        assert_near(weight(&stacks, &[name, "Spend.elder"]), said(&output, "elder"), 10);
    }
}

#[test]
fn samplers_work_beside_each_other_and_the_flight_recorder() {
    let folder = tempfile::tempdir().unwrap();
    let copy = folder.path().join("libcopy.so");
    std::fs::copy(build_example("stacks"), &copy).unwrap();
    for jdk in jdks() {
        // The copy reports last, and so replaces the first sampler's file.
        let mut launch = launch(jdk, "Spend", "sample=1ms,sample=7ms").agent(&copy, "sample=1ms");
        if jdk.version() >= 25 {
            let settings = "jdk.CPUTimeSample#enabled=true,jdk.CPUTimeSample#throttle=1ms";
            launch =
                launch.jvm_arg(format!("-XX:StartFlightRecording:{settings},filename=cpu.jfr"));
        }
        let output = finish(launch.arg("burn"));
        for file in ["stacks-0", "stacks-1"] {
            let stacks = output.read(file);
            assert_near(
                weight(&stacks, &["[main];Spend.main", "Spend.burn"]),
                said(&output, "burn"),
                10,
            );
        }
        if jdk.version() >= 25 {
            let print = ["print", "--events", "jdk.CPUTimeSample"];
            let printed =
                jdk.exec(jdk.tool("jfr")).args(print).arg(output.dir().join("cpu.jfr")).run();
            assert!(printed.stdout().matches("Spend.burn").count() > 20);
        }
    }
}

#[test]
fn nearly_every_sample_of_javac_has_its_whole_stack() {
    for jdk in jdks() {
        let output = finish(javac(jdk, "sample=1ms", 8));
        let (stacks, all) = (output.read("stacks-0"), java_samples(&output));
        if scale() > 1 {
            eprintln!("JDK {}: {}", jdk.version(), output.stdout().replace('\n', ", "));
        }
        assert!(all > 200);
        assert_nearly_all_whole(&output);
        let in_javac = weight(&stacks, &["com.sun.tools.javac.main.JavaCompiler"]);
        let from_main = [
            "[main];Compile.main",
            "JavacTool.run",
            "javac.main.Main.compile",
            "main.JavaCompiler",
        ];
        assert!(weight(&stacks, &from_main) > in_javac * 98 / 100, "{stacks}");
        let unnamed = weight(&stacks, &[";libjvm.so "]) + weight(&stacks, &["[unknown_native]"]);
        assert!(unnamed * 20 < weight(&stacks, &[]), "{stacks}");
    }
}

#[test]
fn h2_has_whole_stacks_too() {
    let (jar, script) = (
        "/usr/share/java/h2.jar",
        concat!(env!("CARGO_MANIFEST_DIR"), "/../../../benches/java/orders.sql"),
    );
    for jdk in jvmti::testing::jdks().since(11).filter(|jdk| is_walked(jdk)) {
        if scale() == 1 || !std::fs::exists(jar).unwrap() {
            jdk.skip("it is part of the long form, and needs Debian's libh2-java");
            continue;
        }
        let program = Program::file("java/stacks/Script.java").class_path(jar);
        let launch = jdk.java(&program).agent(build_example("stacks"), "sample=1ms").arg(script);
        let output = finish(launch.arg(scale().to_string()).time_limit(Duration::from_secs(900)));
        eprintln!("H2 on JDK {}: {}", jdk.version(), output.stdout().replace('\n', ", "));
        assert_nearly_all_whole(&output);
    }
}

#[test]
fn a_thread_moves_on_although_each_sample_takes_longer_than_the_interval() {
    let Some(jdk) = jdks().last() else { return };
    // In a debug build, a walk of 2,048 frames takes several ticks.
    let launch = launch(jdk, "Spend", "sample=100us").arg("abyss");
    assert!(said(&finish(launch), "TooDeep") > 0);
}

#[test]
fn a_start_that_fails_takes_its_sampler_along() {
    let Some(jdk) = jdks().last() else { return };
    let mut jvm = launch(jdk, "Spend", "sample=1ms,sample=0").arg("elder").spawn();
    jvm.wait_for("ready");
    // The kernel lists a process's timers here, if it was built to.
    match std::fs::read_to_string(format!("/proc/{}/timers", jvm.pid())) {
        Ok(timers) => assert_eq!(timers, ""),
        Err(error) => jdk.skip(error),
    }
    assert!(jvm.finish().assert_clean().stderr().contains("from 100us to 24h"));
}

#[test]
fn what_a_slow_reader_misses_is_counted() {
    let Some(jdk) = jdks().last() else { return };
    // Each signal makes 30 samples, which soon fills the ring.
    let output = finish(launch(jdk, "Spend", "sample=1ms,garbage,stall").args(["burn", "burn"]));
    assert!(said(&output, "dropped") > 0 && java_samples(&output) > 0, "{}", output.stdout());
}

#[test]
fn the_sampler_survives_a_storm_and_false_registers() {
    for jdk in jdks() {
        let output = finish(storm(jdk, "sample=1ms"));
        let stacks = output.read("stacks-0");
        for part in ["Storm$Guest.run", "Storm$Changed.work", "Storm.dive", "Storm.indirect"] {
            assert!(weight(&stacks, &[part]) > 0, "no {part}");
        }
        let garbled = finish(storm(jdk, "sample=1ms,garbage"));
        assert!(said(&garbled, "Unwalkable") > 100, "{}", garbled.stdout());
        if scale() > 1 {
            eprintln!(
                "{}; {}",
                output.stdout().replace('\n', ", "),
                garbled.stdout().replace('\n', ", ")
            );
        }
    }
}

#[test]
fn a_ninth_sampler_is_refused() {
    let Some(jdk) = jdks().next() else { return };
    let output = launch(jdk, "Spend", &"sample=1s,".repeat(9)).run();
    assert!(output.assert_clean().stderr().contains("8 samplers are running"));
}
