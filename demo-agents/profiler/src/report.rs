//! The profile as collapsed stacks, a flame graph or JSON.

use std::io::{self, Write};

use inferno::flamegraph::{self, Palette, color::BasicPalette};
use jvmti::output::Format;
use jvmti::profile::Stacks;

use crate::options::{Mode, Plan};
use crate::sampling::nanos;

/// inferno refuses to draw nothing.
const EMPTY_GRAPH: &str = r#"<svg xmlns="http://www.w3.org/2000/svg" width="1200" height="60">
<rect width="100%" height="100%" fill="white"/>
<text x="600" y="36" text-anchor="middle" font-family="sans-serif">No samples were taken</text>
</svg>
"#;

pub(crate) fn write(out: &mut dyn Write, plan: &Plan, stacks: &Stacks) -> io::Result<()> {
    match plan.format {
        _ if plan.file.has_extension("svg") => flame_graph(out, plan.mode, stacks),
        Format::Json => json(out, plan.mode, stacks),
        Format::Text => stacks.write_collapsed(out),
    }
}

fn json(out: &mut dyn Write, mode: Mode, stacks: &Stacks) -> io::Result<()> {
    let (unit, interval) = match mode {
        Mode::Alloc(bytes) => ("bytes", bytes as u64),
        Mode::Wall(time) | Mode::Lock(time) => ("nanoseconds", nanos(time)),
    };
    let (event, stacks) = (mode.name(), stacks.snapshot());
    let total = stacks.iter().fold(0, |total, stack| stack.weight().saturating_add(total));
    // Written piece by piece, since a tree of values would take many times the profile's memory.
    write!(out, r#"{{"event":"{event}","unit":"{unit}","interval":{interval},"total":{total},"#)?;
    write!(out, r#""stacks":["#)?;
    for (index, stack) in stacks.iter().enumerate() {
        let frames = serde_json::to_string(&stack.frames().collect::<Vec<_>>())?;
        let comma = if index == 0 { "" } else { "," };
        write!(out, r#"{comma}{{"frames":{frames},"weight":{}}}"#, stack.weight())?;
    }
    writeln!(out, "]}}")
}

fn flame_graph(out: &mut dyn Write, mode: Mode, stacks: &Stacks) -> io::Result<()> {
    let mut collapsed = Vec::new();
    stacks.write_collapsed(&mut collapsed)?;
    if collapsed.is_empty() {
        return out.write_all(EMPTY_GRAPH.as_bytes());
    }
    let (title, unit, colors) = match mode {
        Mode::Alloc(_) => ("Allocated bytes", "bytes", BasicPalette::Hot),
        Mode::Wall(_) => ("Wall time, sampled at safepoints", "ns", BasicPalette::Aqua),
        Mode::Lock(_) => ("Time blocked on monitors", "ns", BasicPalette::Io),
    };
    let mut options = flamegraph::Options::default();
    (options.title, options.count_name) = (title.into(), unit.into());
    (options.colors, options.deterministic) = (Palette::Basic(colors), true);
    flamegraph::from_lines(&mut options, String::from_utf8_lossy(&collapsed).lines(), out)
}
