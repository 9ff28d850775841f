//! CPU samples, against the calls in `Shares.java` and the time that it measures.

use jvmti::testing::{Jdk, Program, jdks};

use crate::{agent, java};

/// Every chain of calls that the program makes from `once`, by the methods' own names.
const CHAINS: [&[&str]; 5] =
    [&["loop"], &["calls", "next"], &["mixed", "interpreted", "next"], &["stub"], &["foreign"]];

fn can_sample(jdk: &Jdk) -> bool {
    match jdk.version() {
        22..=24 => cfg!(target_arch = "x86_64"),
        version => matches!(version, 8 | 11 | 17 | 21 | 25..=27),
    }
}

/// The program's own methods in each stack that has any after it has started, and the stack's weight.
fn own_stacks(profile: &str) -> impl Iterator<Item = (Vec<&str>, u64)> {
    let lines = profile.lines().filter(|line| !line.contains("<clinit>"));
    let stacks = lines.map(|line| {
        let (stack, weight) = line.rsplit_once(' ').unwrap();
        let own = stack.split(';').filter(|it| it.starts_with("Shares") || *it == "[unknown]");
        let methods = own.map(|frame| frame.rsplit('.').next().unwrap());
        (Vec::from_iter(methods), weight.parse().unwrap())
    });
    stacks.filter(|(methods, _)| !methods.is_empty())
}

#[test]
fn cpu_samples_have_whole_stacks_and_the_true_shares() {
    for jdk in jdks() {
        if !can_sample(jdk) {
            jdk.skip("its frames are not walked");
            continue;
        }
        let commands = ["quiet", "dontinline,Shares::*", "exclude,Shares::interpreted"];
        let output = java(jdk, &Program::source("Shares", include_str!("Shares.java")))
            .jvm_args(commands.map(|command| format!("-XX:CompileCommand={command}")))
            .agent(agent("profiler"), "event=cpu,interval=4ms,file=p")
            .run();
        let profile = output.assert_clean().read("p");
        let weight = |chosen: &dyn Fn(&[&str]) -> bool| -> u64 {
            own_stacks(&profile).filter(|(methods, _)| chosen(methods)).map(|it| it.1).sum()
        };

        let truths = CHAINS.map(|chain| [&["main", "spend", "once"], chain].concat());
        let (right, all) =
            (weight(&|it| truths.iter().any(|truth| truth.starts_with(it))), weight(&|_| true));
        assert!(right * 100 > all * 97, "{right} of {all} is right\n{profile}");

        let measured = CHAINS.map(|chain| -> u64 {
            let mut lines = output.stdout().lines();
            lines.find_map(|line| line.strip_prefix(chain[0])).unwrap().trim().parse().unwrap()
        });
        let found = CHAINS.map(|chain| weight(&|it| it.contains(&chain[0])));
        let [measured, found] =
            [measured, found].map(|times| times.map(|it| it * 100 / times.iter().sum::<u64>()));
        let is_near = measured.iter().zip(found).all(|(share, found)| share.abs_diff(found) <= 6);
        assert!(is_near, "{found:?} in percent, and not {measured:?}\n{profile}");
    }
}
