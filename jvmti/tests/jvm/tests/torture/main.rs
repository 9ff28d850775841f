//! Searches for crashes and hangs by combining what an agent does, where it does it, and what the
//! program, the collector and the JDK are. `CONTRIBUTING.md` has the commands.

mod case;
#[path = "../common/collectors.rs"]
mod collectors;
mod completeness;
mod evidence;

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::Mutex;
use std::time::{Instant, SystemTime};
use std::{env, panic, thread};

use jvmti::testing::jdks;

use case::Case;
use evidence::Evidence;

/// The seeds of an ordinary run. They are shared out among the JDKs.
const FIXED_SEEDS: std::ops::Range<u64> = 0..48;

/// How often each action was tried, and how often it worked.
type Counts = BTreeMap<String, [u64; 2]>;

/// Shows even when the test passes.
fn say(text: &str) {
    let _ = writeln!(std::io::stderr(), "torture: {text}");
}

fn number(variable: &str) -> Option<u64> {
    let text = env::var(variable).ok()?;
    Some(text.parse().unwrap_or_else(|_| panic!("{variable} is {text:?}, not a whole number")))
}

#[test]
fn no_mix_of_safe_calls_disturbs_the_jvm() {
    let (seed, wanted) = (number("JVMTI_TORTURE_SEED"), number("JVMTI_TORTURE_RUNS"));
    let fresh = || SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs() * 1000;
    let seeds = match (seed, wanted) {
        (None, None) => FIXED_SEEDS,
        _ => {
            let first = seed.unwrap_or_else(fresh);
            first..first + wanted.unwrap_or(1)
        }
    };
    say(&format!("seeds from {}", seeds.start));
    let (all, began): (Vec<_>, _) = (jdks().collect(), Instant::now());
    let (first, runs, seeds) = (seeds.start, seeds.end - seeds.start, Mutex::new(seeds));
    let (counts, failures) = (Mutex::new(Counts::new()), Mutex::new(Vec::new()));
    let next = || seeds.lock().unwrap().next();
    let work = || {
        while let Some(seed) = next() {
            let (case, evidence) = (Case::new(seed, &all), Evidence::new(seed));
            match panic::catch_unwind(|| case.run(&evidence)) {
                Ok(found) => {
                    add(&mut counts.lock().unwrap(), found);
                    evidence.discard();
                }
                Err(panic) => {
                    let problem = panic.downcast_ref::<String>().map(String::as_str);
                    let problem = problem.or(panic.downcast_ref::<&str>().copied());
                    evidence.save("failure.txt", &format!("{case}\n{}", problem.unwrap_or("")));
                    let failure = format!("{case}; see {}", evidence.folder.display());
                    say(&format!("FAILED {failure}"));
                    failures.lock().unwrap().push(failure);
                }
            }
        }
    };
    thread::scope(|scope| {
        for _ in 0..2 {
            thread::Builder::new().name("torture".to_owned()).spawn_scoped(scope, work).unwrap();
        }
    });

    let (counts, failures) = (counts.lock().unwrap(), failures.lock().unwrap());
    let [tried, worked] = [0, 1].map(|which| counts.values().map(|it| it[which]).sum::<u64>());
    let each: Vec<_> =
        counts.iter().map(|(name, [tried, worked])| format!("{name} {worked}/{tried}")).collect();
    say(&format!(
        "{runs} runs from seed {first} in {:.0?}; {worked} of {tried} actions worked: {}",
        began.elapsed(),
        each.join(", ")
    ));
    assert!(
        failures.is_empty(),
        "repeat one with JVMTI_TORTURE_SEED, on its JDK:\n{}",
        failures.join("\n")
    );
    if runs >= FIXED_SEEDS.end {
        let lacks = |name: &str| match name {
            "change_modules" | "sample_allocations" => all.iter().all(|jdk| jdk.version() < 11),
            "sample" => all.iter().all(|jdk| jdk.version() > 27),
            _ => false,
        };
        let never: Vec<_> =
            counts.iter().filter(|(name, [_, worked])| *worked == 0 && !lacks(name)).collect();
        assert!(never.is_empty(), "these never worked: {never:?}");
    }
}

fn add(total: &mut Counts, more: Vec<(String, [u64; 2])>) {
    for (name, [tried, worked]) in more {
        let sums = total.entry(name).or_default();
        *sums = [sums[0] + tried, sums[1] + worked];
    }
}
