//! What the JVM itself charges for an event or a capability. Every agent here is C, and idle.

use anyhow::{Context, Result};
use bench_harness::{Tools, agent_path, markdown, three_digits};

use crate::contest::{Metric, Program, Results, Side, WALL};

struct Workload {
    name: &'static str,
    class: &'static str,
    args: &'static [&'static str],
    since: u32,
    /// What is turned on, and the words for that in `c/switches.c`.
    switches: &'static [(&'static str, &'static str)],
}

const WORKLOADS: &[Workload] = &[
    Workload {
        name: "a small call",
        class: "Loops",
        args: &["calls"],
        since: 11,
        switches: &[("MethodEntry, capability only", "entry"), ("MethodEntry", "entry,enable")],
    },
    Workload {
        name: "a throw and catch",
        class: "Loops",
        args: &["exceptions"],
        since: 11,
        switches: &[("Exception, capability only", "exception"), ("Exception", "exception,enable")],
    },
    Workload {
        name: "a temporary object",
        class: "Loops",
        args: &["temporaries"],
        since: 11,
        switches: &[
            ("Local variables, capability only", "locals"),
            ("Breakpoints, capability only", "breakpoints"),
        ],
    },
    Workload {
        name: "a 48-byte allocation",
        class: "Loops",
        args: &["allocations"],
        since: 11,
        switches: &[
            ("SampledObjectAlloc, every 512 KiB", "sample,enable"),
            ("SampledObjectAlloc, interval 0", "sample,every,enable"),
        ],
    },
    Workload {
        name: "a short virtual thread",
        class: "VirtualThreads",
        args: &["300000"],
        since: 21,
        switches: &[
            ("Virtual threads, capability only", "virtual"),
            ("VirtualThreadStart", "virtual,enable"),
        ],
    },
    Workload {
        name: "JVM start-up",
        class: "Hello",
        args: &[],
        since: 11,
        switches: &[
            ("ClassFileLoadHook", "hook,enable"),
            ("ClassFileLoadHook, early", "hook,early,enable"),
        ],
    },
];

pub(crate) fn measure(tools: &Tools, rounds: usize) -> Result<String> {
    let empty = agent_path(&tools.compile_c("empty", "empty")?, "");
    let switches = tools.compile_c("switches", "switches")?;
    let mut rows = Vec::new();
    for workload in WORKLOADS.iter().filter(|workload| workload.since <= tools.version()) {
        let mut sides = vec![Side::new("empty C agent", empty.clone())];
        for (name, words) in workload.switches {
            let proof = words.ends_with("enable").then_some("events came");
            sides.push(Side { proof, ..Side::new(name, agent_path(&switches, words)) });
        }
        let (metric, unit): (Metric, _) = if workload.class == "Hello" {
            sides.push(Side::new("`-Xshare:off`, no agent", "-Xshare:off".into()));
            (WALL, "ms")
        } else {
            (|sample| sample.own_ns, "ns")
        };

        let mut program = Program::bundled(tools, workload.class, workload.args)?;
        if workload.class == "Loops" {
            // In a large new heap, so short a loop would time the kernel handing out pages.
            program.args.splice(..0, ["-XX:+UseSerialGC", "-Xmn8m"].map(String::from));
        }
        let results = Results::measure(tools, &program, &sides, rounds)?;
        let time = |side| Some(format!("{} {unit}", three_digits(results.median(side, metric)?)));
        for (index, side) in sides.iter().enumerate().skip(1) {
            let row =
                results.paired(index, metric, |with, without| with / without).and_then(|ratio| {
                    let ratio = ratio.show(three_digits);
                    Some(vec![
                        side.name.clone(),
                        workload.name.into(),
                        time(0)?,
                        time(index)?,
                        ratio,
                    ])
                });
            rows.push(row.with_context(|| format!("{} printed no time", workload.class))?);
        }
    }
    Ok(markdown(&["Turned on", "Work", "Without", "With", "Ratio"], &rows))
}
