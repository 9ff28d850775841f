//! The names of threads, and the stacks of virtual threads.

use jvmti::testing::{Jdk, build_agent, jdks};

use crate::{parse, program, weight};

/// Each way of keeping references that the sampler knows, with the first JDK that has it.
const HEAPS: [(u32, &[&str]); 7] = [
    (8, &["-XX:+UseG1GC"]),
    (8, &["-XX:+UseParallelGC", "-XX:-UseCompressedOops"]),
    (17, &["-XX:+UseZGC"]),
    (8, &["-XX:+UseSerialGC", "-XX:HeapBaseMinAddress=64g"]),
    (25, &["-XX:+UseG1GC", "-XX:+UseCompactObjectHeaders"]),
    (17, &["-XX:+UseShenandoahGC"]),
    (8, &["-XX:+UseSerialGC", "-Xint"]),
];

/// The first `usual` of them, or all with `JVMTI_ALL_HEAPS`, which needs JDKs with every collector.
fn heaps(jdk: &Jdk, usual: usize) -> impl Iterator<Item = &'static [&'static str]> {
    let count = if std::env::var_os("JVMTI_ALL_HEAPS").is_some() { HEAPS.len() } else { usual };
    let version = jdk.version();
    HEAPS.into_iter().take(count).filter(move |&(since, _)| since <= version).map(|(_, it)| it)
}

/// The profile, and what the program printed.
fn sample(jdk: &Jdk, flags: &[&str], name: &str, argument: &str) -> (String, String) {
    let launch = jdk.java(&program(name)).jvm_arg("-Xmx64m").jvm_args(flags).arg(argument);
    let output = launch.agent(build_agent(), "event=cpu,interval=1ms,threads,file=p").run();
    (output.assert_clean().read("p"), output.stdout().to_owned())
}

#[test]
fn a_virtual_thread_that_has_blocked_has_its_whole_stack() {
    for jdk in jdks().since(21) {
        for flags in heaps(jdk, 3) {
            let (profile, truths) = sample(jdk, flags, "Frozen", "1200");
            assert_eq!(truths.lines().count(), 3);
            let (mut whole, mut cut, mut all) = (0, 0, 0);
            for truth in truths.lines() {
                let (work, before) = (truth.rsplit(';').next().unwrap(), whole);
                for (stack, weight) in parse(&profile).into_iter().filter(|it| it.0.contains(work))
                {
                    let own = stack.split(';').filter(|frame| frame.starts_with("Frozen."));
                    let is_right = own.collect::<Vec<_>>().join(";").starts_with(truth);
                    if is_right && stack.contains("];jdk.internal.vm.Continuation.enter;") {
                        whole += weight;
                    } else if stack.contains("];[truncated];") {
                        cut += weight;
                    }
                    all += weight;
                }
                assert!(whole > before || cut > 0, "{flags:?}: {work} has no sample");
            }
            // ZGC leaves the reference from one chunk to the next stale for a while after each cycle.
            let least = if flags.contains(&"-XX:+UseZGC") { 20 } else { 95 };
            assert!(whole * 100 >= all * least, "{flags:?}: {whole} of {all} is whole\n{profile}");
            assert!((whole + cut) * 100 >= all * 98, "{flags:?}: stacks are wrong\n{profile}");
        }
    }
}

#[test]
fn the_heap_can_move_and_shrink_under_a_sample() {
    for jdk in jdks().since(21) {
        if heaps(jdk, 0).count() == 0 {
            jdk.skip("it needs JVMTI_ALL_HEAPS");
        }
        for flags in heaps(jdk, 0) {
            let flags =
                [flags, &["-Xms8m", "-XX:MaxHeapFreeRatio=40", "-XX:ZUncommitDelay=0"]].concat();
            let (profile, _) = sample(jdk, &flags, "Shrinking", "5000");
            let truth =
                format!(";Shrinking.first;{}Shrinking.work", "Shrinking.descend;".repeat(6));
            assert!(weight(&profile, &truth) > 0, "{flags:?}\n{profile}");
            for (stack, _) in parse(&profile).into_iter().filter(|it| it.0.contains(".deflate")) {
                let name = stack.split_once("];").unwrap().0;
                let is_first = name.starts_with("[ForkJoinPool-1-worker-");
                assert!(is_first || name.trim_end_matches('中') == "[worker-", "{stack}");
                let is_flawed = stack.contains(";[truncated];") || stack.contains(";[unknown]");
                assert!(is_flawed || stack.contains(&truth), "{flags:?}: {stack}");
            }
        }
    }
}

#[test]
fn a_sample_has_the_whole_name_that_its_thread_had_then() {
    for jdk in jdks() {
        for flags in heaps(jdk, 2) {
            let (profile, _) = sample(jdk, flags, "Jobs", "50");
            for (name, job) in [
                ("[a-worker-that-is-on-import];", "Jobs.importJob"),
                ("[a-worker-that-is-on-éxport];", "Jobs.exportJob"),
                ("[压缩-📦];", "Jobs.nativeJob"),
            ] {
                let stacks = parse(&profile).into_iter();
                let named =
                    stacks.filter(|(stack, _)| stack.starts_with(name) && stack.contains(job));
                let (right, all) = (named.map(|it| it.1).sum::<u64>(), weight(&profile, job));
                assert!(all > 0 && right * 100 >= all * 90, "{flags:?}: {job}\n{profile}");
            }
        }
    }
}

#[test]
fn the_jvms_own_threads_have_their_whole_names() {
    for jdk in jdks() {
        // With this, compiling is most of what the JVM does.
        let flags = ["-Xcomp", "-XX:TieredStopAtLevel=1"];
        let (profile, _) = sample(jdk, &flags, "Jobs", "20");
        assert!(weight(&profile, "CompilerThread") > 0, "{profile}");
        assert_eq!(weight(&profile, "CompilerThre]") + weight(&profile, "Tas]"), 0, "{profile}");
    }
}
