//! The profile, filtered, in the format that its file asks for.

use std::io::{self, Write};

use jvmti::control::{Coverage, Destination};
use jvmti::java::FramePattern;
use jvmti::options::OptionValue;
use jvmti::prelude::*;
use jvmti::profile::{FrameKind, NamedFrame, Pprof, Stacks, WeightedStack};
use serde::{Serialize, Serializer};

use crate::flame;
use crate::options::{Mode, Plan};
use crate::recorder::Recorder;

#[derive(Clone, Copy, Default, OptionValue, PartialEq)]
pub(crate) enum Format {
    #[default]
    #[option(alias = "text", alias = "txt", alias = "folded", ending = "folded")]
    Collapsed,
    Json,
    #[option(alias = "htm", ending = "htm")]
    Html,
    Svg,
    #[option(ending = "pb.gz")]
    Pprof,
}

/// `notes` say what the profile lacks.
pub(crate) fn write(
    vm: &Live,
    to: &Destination<Format>,
    recorder: &Recorder,
    mut notes: Vec<String>,
) -> Result {
    let mode = recorder.plan.mode;
    let filtered = filter(&recorder.plan, &recorder.stacks, &mut notes);
    let stacks = filtered.as_ref().unwrap_or(&recorder.stacks);
    for note in notes {
        // Collapsed stacks have no room for their coverage, so all of that goes to the log.
        if to.format != Format::Collapsed {
            vm.warn(&note);
        }
        to.note(note);
    }
    to.file.write_report(|out| match to.format {
        Format::Collapsed => stacks.write_collapsed(out),
        Format::Json => json(out, mode, stacks, to.coverage()),
        Format::Html => flame::write_page(out, mode, stacks, &to.coverage()),
        Format::Svg => flame::write_image(out, mode, stacks, &to.coverage()),
        Format::Pprof => pprof(out, mode, stacks, &to.coverage()),
    })
}

/// In the mode's unit.
fn interval(mode: Mode) -> u64 {
    match mode {
        Mode::Alloc(bytes) | Mode::Live(bytes) => bytes as u64,
        Mode::Cpu(time) | Mode::Wall(time) | Mode::Lock(time) => {
            time.as_nanos().try_into().unwrap_or(u64::MAX)
        }
    }
}

fn pprof(out: &mut dyn Write, mode: Mode, stacks: &Stacks, covers: &Coverage) -> io::Result<()> {
    let (between_samples, from) = match mode {
        Mode::Alloc(_) => ("space", covers.from),
        // A store adds up profiles that have a duration, and these would count an object twice.
        Mode::Live(_) => ("space", covers.to),
        _ => (mode.pprof_type(), covers.from),
    };
    let comment = covers.to_string();
    let about = Pprof::new(mode.pprof_type(), mode.unit())
        .with_period(interval(mode), between_samples, mode.unit())
        .with_time(from, covers.to)
        .with_comment(&comment);
    stacks.write_pprof(out, about)
}

/// A pattern of `include` or `exclude`.
struct Filter<'a> {
    pattern: &'a FramePattern,
    has_matched: bool,
}

fn is_method(frame: &NamedFrame) -> bool {
    use FrameKind::{Compiled, Inlined, Interpreted, Java};
    matches!(frame.kind(), Java | Interpreted | Compiled | Inlined)
}

/// Whether any of `filters` matches a frame. Each is tried, so that all learn whether they have.
fn matches(filters: &mut [Filter<'_>], stack: &WeightedStack) -> bool {
    let mut any = false;
    for filter in filters {
        let is_match = stack.frames().any(|it| filter.pattern.matches(it.name(), is_method(it)));
        filter.has_matched |= is_match;
        any |= is_match;
    }
    any
}

/// `None` if there is nothing to filter by.
fn filter(plan: &Plan, stacks: &Stacks, notes: &mut Vec<String>) -> Option<Stacks> {
    let [mut include, mut exclude] = [&plan.include, &plan.exclude].map(|all| {
        Vec::from_iter(all.iter().map(|pattern| Filter { pattern, has_matched: false }))
    });
    if include.is_empty() && exclude.is_empty() {
        return None;
    }
    let (mut seen, mut kept) = (0, 0);
    let stacks = stacks.filtered(|stack| {
        let keeps =
            (include.is_empty() | matches(&mut include, stack)) & !matches(&mut exclude, stack);
        (seen, kept) = (seen + 1, kept + usize::from(keeps));
        keeps
    });
    for (key, filters) in [("include", include), ("exclude", exclude)] {
        for Filter { pattern, .. } in filters.iter().filter(|it| seen > 0 && !it.has_matched) {
            notes.push(format!(
                "{key}={pattern} matches nothing; a pattern must match a whole frame, as `com.shop.*` does"
            ));
        }
    }
    if seen > 0 && kept == 0 {
        notes.push(format!("the filters leave none of {seen} stacks"));
    }
    Some(stacks)
}

#[derive(Serialize)]
struct Profile {
    event: &'static str,
    unit: &'static str,
    interval: u64,
    total: u64,
    covers: Coverage,
    #[serde(serialize_with = "one_at_a_time")]
    stacks: Vec<WeightedStack>,
}

#[derive(Serialize)]
struct Stack {
    /// Outermost first.
    frames: Vec<String>,
    weight: u64,
}

/// A second list of every frame would double the report's memory.
fn one_at_a_time<S: Serializer>(stacks: &[WeightedStack], to: S) -> Result<S::Ok, S::Error> {
    fn text(stack: &WeightedStack) -> impl Iterator<Item = (&str, Option<u32>)> {
        stack.frames().map(|frame| (frame.name(), frame.line()))
    }
    to.collect_seq(stacks.chunk_by(|a, b| text(a).eq(text(b))).map(|alike| Stack {
        frames: alike[0].frames().rev().map(ToString::to_string).collect(),
        weight: total(alike),
    }))
}

fn total(stacks: &[WeightedStack]) -> u64 {
    stacks.iter().fold(0, |total, stack| stack.weight().saturating_add(total))
}

fn json(out: &mut dyn Write, mode: Mode, stacks: &Stacks, covers: Coverage) -> io::Result<()> {
    let (unit, interval) = (mode.unit(), interval(mode));
    let stacks = stacks.snapshot();
    let total = total(&stacks);
    serde_json::to_writer(
        &mut *out,
        &Profile { event: mode.name(), unit, interval, total, covers, stacks },
    )?;
    writeln!(out)
}
