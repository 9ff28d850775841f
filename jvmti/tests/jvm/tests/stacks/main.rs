//! The stack walker and the CPU sampler.
#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

mod sampler;
mod walker;

use std::time::Duration;

use jvmti::testing::{Finished, Jdk, Launch, Program, build_example};

/// The JDKs whose frames the library knows. `walker.rs` tests the others.
fn jdks() -> impl Iterator<Item = &'static Jdk> {
    jvmti::testing::jdks().filter(|jdk| {
        if !is_walked(jdk) {
            jdk.skip("its frames are not walked");
        }
        is_walked(jdk)
    })
}

fn is_walked(jdk: &Jdk) -> bool {
    matches!(jdk.version(), 8 | 11 | 17 | 21..=27)
}

fn launch(jdk: &'static Jdk, program: &str, options: &str) -> Launch {
    let launch = jdk.java(&Program::file(format!("java/stacks/{program}.java")));
    launch.agent(build_example("stacks"), options)
}

/// `JVMTI_STACKS_SCALE=8` gives the long form of these two.
fn scale() -> u64 {
    std::env::var("JVMTI_STACKS_SCALE").map_or(1, |text| text.parse().unwrap())
}

fn javac(jdk: &'static Jdk, options: &str, rounds: u64) -> Launch {
    let launch = launch(jdk, "Compile", options).time_limit(Duration::from_secs(60 * scale() + 60));
    launch
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/java/probes"))
        .arg((rounds * scale()).to_string())
}

fn storm(jdk: &'static Jdk, options: &str) -> Launch {
    let launch = launch(jdk, "Storm", &format!("retransform=Storm$Changed,{options}"));
    let launch = launch.time_limit(Duration::from_secs(3 * scale() + 60)).jvm_arg("-Xmx64m");
    launch.arg((3000 * scale()).to_string())
}

#[track_caller]
fn finish(launch: Launch) -> Finished {
    let output = launch.run();
    assert_eq!(output.assert_clean().stderr(), "");
    output
}

/// The number that follows `key` on its line, or zero.
fn said(output: &Finished, key: &str) -> u64 {
    let value = output.stdout().lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(' '));
    value.map_or(0, |value| value.parse().unwrap())
}
