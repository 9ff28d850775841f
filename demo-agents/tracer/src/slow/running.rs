//! Finds the calls that are still running past the threshold, when a report is written.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};

use jvmti::prelude::*;
use jvmti::probe::{Probe, Site};
use jvmti::profile::Stack;

use super::Watch;
use super::open::Open;
use super::threads::Traced;
use super::wrappers::{MOST_WRAPPERS, wraps};
use crate::record::{MOST_FRAMES, Record};

const MOST_THREADS: usize = 100;
/// Of a thread's nested calls, this many of the innermost get a record, and of the outermost.
const MOST_AT_EACH_END: usize = 4;

#[derive(Clone, Default)]
pub(crate) struct Running {
    /// The thread with the oldest call is first, and each thread's calls go from the inside out.
    pub(crate) kept: Vec<Record>,
    /// Those whose stacks were not looked at.
    pub(crate) more_threads: usize,
}

/// A call that its thread's stack bears out.
struct Overdue<'s> {
    call: Open,
    site: &'s Site,
    nanos: u64,
    depth: usize,
}

pub(crate) fn find(vm: &Live, watch: &Watch, probe: &Probe) -> Running {
    let now = Probe::nanos();
    let threads = watch.threads.all().into_iter().filter_map(|it| Some((it.open.oldest()?, it)));
    let mut threads = Vec::from_iter(threads.filter(|it| is_overdue(watch, it.0, now)));
    threads.sort_by_key(|(began, _)| *began);
    let sites = HashMap::from_iter(probe.sites().into_iter().map(|it| (it.index(), it)));
    let (mut running, mut shown) = (Running::default(), 0);
    for (_, traced) in threads {
        if shown == MOST_THREADS {
            running.more_threads += 1;
            continue;
        }
        match records(vm, watch, &sites, &traced, now) {
            Ok(records) => {
                shown += usize::from(!records.is_empty());
                running.kept.extend(records);
            }
            Err(error) if error.kind() == ErrorKind::ThreadNotAlive => {
                traced.open.change(Vec::clear)
            }
            // The rest of the report is still worth having.
            Err(error) => {
                vm.warn(format_args!("cannot look at thread #{}: {error}", traced.id));
                running.more_threads += 1;
            }
        }
    }
    running
}

fn is_overdue(watch: &Watch, began: u64, now: u64) -> bool {
    now.checked_sub(began) >= Some(watch.threshold)
}

fn records(
    vm: &Live,
    watch: &Watch,
    sites: &HashMap<usize, Site>,
    traced: &Traced,
    now: u64,
) -> Result<Vec<Record>> {
    let Some(thread) = traced.thread.get(vm)? else {
        traced.open.change(Vec::clear);
        return Ok(Vec::new());
    };
    // The thread goes on meanwhile. A call that was open before and after was open in between.
    let before = HashSet::<_>::from_iter(traced.open.read().iter().map(Open::key));
    if !before.iter().any(|&(began, _)| is_overdue(watch, began, now)) {
        return Ok(Vec::new());
    }
    let stack = thread.stack(usize::MAX)?;
    let calls = traced.open.read().into_iter().filter(|it| before.contains(&it.key()));

    // Each call takes a frame of its method, from the inside out. One that gets none has lost its exit.
    let (mut frames, mut groups) = (HashMap::new(), Vec::<Vec<Overdue<'_>>>::new());
    for call in calls.rev() {
        let Some(site) = sites.get(&call.site) else { continue };
        let free = match frames.entry(call.site) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(frames_of(site, &stack)?.into_iter()),
        };
        let (Some(depth), true) = (free.next(), is_overdue(watch, call.began, now)) else {
            continue;
        };
        let outer = Overdue { nanos: now - call.began, call, site, depth };
        let is_wrapped = |inner: &Overdue<'_>| {
            wraps((site.name(), outer.nanos), (inner.site.name(), inner.nanos), watch.threshold)
        };
        match groups.last_mut() {
            Some(group) if is_wrapped(&group[0]) => group.push(outer),
            _ => groups.push(vec![outer]),
        }
    }
    if groups.len() > 2 * MOST_AT_EACH_END {
        groups.drain(MOST_AT_EACH_END..groups.len() - MOST_AT_EACH_END);
    }

    let invocation = |it: &Overdue<'_>| {
        watch.recorder.begun(it.site, it.nanos, it.call.values.as_ref().and_then(|it| it.get(vm)))
    };
    let records = groups.iter().enumerate().map(|(index, group)| {
        // The innermost shows where the thread is now.
        let stack = Stack::new(&stack[if index == 0 { 0 } else { group[0].depth }..], MOST_FRAMES);
        let wrappers = group[1..].iter().take(MOST_WRAPPERS).map(invocation);
        let record = watch.recorder.record(invocation(&group[0])?, &thread, &stack)?;
        Ok(Record { wrappers: wrappers.collect::<Result<_>>()?, ..record })
    });
    records.collect()
}

/// The depths at which the site's method is running.
pub(crate) fn frames_of(site: &Site, stack: &[Location<'_>]) -> Result<Vec<usize>> {
    let mut depths = Vec::new();
    for (depth, at) in stack.iter().enumerate() {
        let method = at.method();
        // A call that waits to enter a `synchronized` method has not begun.
        if at.index() > Some(0)
            && method.name()? == site.name()
            && method.descriptor()? == site.descriptor()
            && method.class()?.name()? == site.class()
        {
            depths.push(depth);
        }
    }
    Ok(depths)
}
