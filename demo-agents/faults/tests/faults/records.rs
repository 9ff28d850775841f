//! Which agents make the JVM keep a record of each virtual thread, which slows its start.

use jvmti::testing::{Finished, Launch, Program, jdks};

use crate::agents::agents;

const THREADS: u64 = 3000;
const PARKS: &str = "class Parks { public static void main(String[] args) throws Exception {
    Thread.startVirtualThread(() -> {}).join();
    System.out.println(\"waiting\");
    System.in.read();
    var started = new java.util.concurrent.CountDownLatch(Integer.parseInt(args[0]));
    for (long left = started.getCount(); left > 0; left--) Thread.startVirtualThread(() -> {
        started.countDown();
        while (true) java.util.concurrent.locks.LockSupport.park();
    });
    started.await();
} }";

/// How many blocks the JVM had allocated at its exit, of the kind that those records are.
fn blocks(output: &Finished) -> u64 {
    let (_, rest) = output.assert_clean().stdout().split_once(" Internal (").unwrap();
    let count = rest.split_once('#').unwrap().1;
    count.split(|it: char| !it.is_ascii_digit()).next().unwrap().parse().unwrap()
}

#[test]
fn timers_and_gctest_cost_no_record_of_a_virtual_thread() {
    for jdk in jdks() {
        if jdk.version() != 21 {
            jdk.skip("only JDK 21 makes such records");
            continue;
        }
        let library = |name| &agents(jdk).find(|agent| agent.name == name).unwrap().library;
        let java = || {
            let launch = jdk.java(&Program::source("Parks", PARKS)).arg(THREADS.to_string());
            launch
                .jvm_args(["-XX:NativeMemoryTracking=summary", "-XX:+UnlockDiagnosticVMOptions"])
                .jvm_args(["-XX:+PrintNMTStatistics", "-XX:+EnableDynamicAgentLoading"])
        };
        let both = [("timers", "file=timers"), ("gctest", "file=gctest,track=java.lang.String")];

        let add = |launch: Launch, (name, options)| launch.agent(library(name), options);
        let launched = blocks(&both.into_iter().fold(java(), add).spawn().finish());
        let mut jvm = java().spawn();
        jvm.wait_for("waiting");
        for (name, options) in both {
            jvm.attach(library(name), options).unwrap();
        }
        let attached = blocks(&jvm.finish());
        assert!(launched < THREADS && attached < THREADS, "{launched}, {attached}");

        // It listens for classes, and so shows that the count would see the records.
        let control = blocks(&add(java(), ("startup", "file=startup")).spawn().finish());
        assert!(control > THREADS, "{control}");
    }
}
