//! Wall-clock samples of platform threads.
//!
//! A thread whose CPU clock stands still is where it was. One that has called out of Java, as every
//! blocked one has, is walked from here, in a copy of its stack. Only one that is running Java gets the
//! signal, so a call that is blocking is not interrupted.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use super::State;
use super::handler::Process;
use super::reach::Mapped;
use super::ring::{Head, MOST_FRAMES, Raw, Ring, Taken};
use super::threads::Threads;
use super::timer;
use crate::Live;
use crate::hotspot::walk::heap::Chunks;
use crate::hotspot::walk::{End, Layout, Read, Registers, WORD};
use crate::hotspot::{ProcessMemory, java_thread};
use crate::sampler::{Quality, Sample, labels};

/// How long a thread's time in one place is added up before it is delivered.
const LONGEST_HELD: Duration = Duration::from_secs(1);
/// How often a thread is looked at that moves meanwhile.
const TRIES: usize = 3;
/// Of a deeper stack only this much is copied.
const MOST_COPIED: usize = 1 << 20;

type Name<'n> = dyn FnMut(Taken) -> Sample + 'n;

#[derive(Default)]
struct Followed {
    used: Option<Duration>,
    /// Where it is, if that is known from here.
    held: Option<Held>,
    /// The time that the answer to its signal will stand for.
    owed: Duration,
}

#[derive(PartialEq)]
struct Place {
    frames: Vec<Raw>,
    quality: Quality,
    label: u64,
    name: Arc<str>,
}

struct Held {
    place: Place,
    /// Its weight is the time that has not been delivered.
    sample: Sample,
}

impl Held {
    fn take(&mut self) -> Option<Sample> {
        let sample = (!self.sample.weight.is_zero()).then(|| self.sample.clone());
        self.sample.weight = Duration::ZERO;
        sample
    }
}

enum Seen {
    At(Place),
    Running,
    Moving,
    WithoutFrames,
}

pub(super) struct Wall {
    process: &'static Process,
    followed: HashMap<i32, Followed>,
    previous: Duration,
    ready: Vec<Sample>,
}

impl Wall {
    pub(super) fn new(process: &'static Process) -> Self {
        Self { process, followed: HashMap::new(), previous: timer::now(), ready: Vec::new() }
    }

    /// Samples each thread once. A late sample stands for all the time since the one before.
    pub(super) fn tick(
        &mut self,
        vm: &Live,
        memory: &ProcessMemory,
        state: &State,
        name: &mut Name<'_>,
    ) {
        let (threads, answers) = (&state.threads, self.answers(state.ring));
        let (now, mut new) = (timer::now(), Vec::new());
        let passed = now.saturating_sub(std::mem::replace(&mut self.previous, now));
        for os_id in threads.ids() {
            let (it, used) = (self.followed.entry(os_id).or_default(), timer::cpu_time(os_id));
            let mut is_running = it.held.is_none() && !it.owed.is_zero();
            if used.is_none() || std::mem::replace(&mut it.used, used) != used {
                let look = || used.and_then(|_| look(vm, self.process, memory, threads, os_id));
                // One that has moved may have gone into a call that blocks, which a signal would disturb.
                let mut looks = std::iter::repeat_with(look).take(TRIES);
                let seen = looks
                    .find(|it| !matches!(it, Some(Seen::Moving)))
                    .unwrap_or(Some(Seen::Running));
                is_running = matches!(seen, Some(Seen::Running));
                let place = if let Some(Seen::At(place)) = seen { Some(place) } else { None };
                if it.held.as_ref().map(|held| &held.place) != place.as_ref() {
                    self.ready.extend(it.held.take().and_then(|mut held| held.take()));
                    new.extend(place.map(|place| (os_id, place)));
                }
                if is_running {
                    threads.signal(os_id);
                }
            }
            match &mut it.held {
                Some(Held { sample, .. }) if sample.weight.is_zero() => {
                    (sample.time, sample.weight) = (now, passed)
                }
                Some(Held { sample, .. }) => sample.weight += passed,
                None if is_running => it.owed += passed,
                None if used.is_none() => {
                    self.followed.remove(&os_id);
                    threads.forget(&[os_id]);
                }
                None => {}
            }
        }
        // At once, while their classes are still there.
        for (os_id, place) in new {
            let head =
                Head { time: now, label: place.label, ..Head::bare(os_id, passed, place.quality) };
            let sample = name(Taken {
                head,
                frames: place.frames.clone(),
                name: Some(Arc::clone(&place.name)),
            });
            self.followed.entry(os_id).or_default().held = Some(Held { place, sample });
        }
        self.ready.extend(answers.into_iter().map(name));
    }

    fn answers(&mut self, ring: &Ring) -> Vec<Taken> {
        let mut answers = ring.drain();
        answers.retain_mut(|Taken { head, .. }| {
            let owed = self.followed.get_mut(&head.os_id).map(|it| std::mem::take(&mut it.owed));
            head.weight = owed.unwrap_or_default();
            !head.weight.is_zero() && head.quality != Quality::NoJava
        });
        answers
    }

    /// What is due for delivery, or else all that there is.
    pub(super) fn take(&mut self, ring: &Ring, all: bool, name: &mut Name<'_>) -> Vec<Sample> {
        if all {
            let answers = self.answers(ring);
            self.ready.extend(answers.into_iter().map(name));
        }
        let held = self.followed.values_mut().filter_map(|it| it.held.as_mut());
        self.ready.extend(
            held.filter(|it| all || it.sample.weight >= LONGEST_HELD).filter_map(Held::take),
        );
        std::mem::take(&mut self.ready)
    }
}

/// `None` if the thread has ended.
fn look(
    vm: &Live,
    process: &Process,
    memory: &ProcessMemory,
    threads: &Threads,
    os_id: i32,
) -> Option<Seen> {
    let (layout, thread) = (process.layout, threads.java(vm, os_id)?);
    let address = java_thread(vm, &thread).ok().filter(|&it| it != 0)?;
    let copy = |start, len| Copied::of(memory, start, len, Mapped::code(layout));
    let anchor =
        |from: &Copied<'_>| layout.anchor(from, address.wrapping_add(layout.thread.anchor));
    let record = copy(address, layout.thread.size)?;
    let (at, stack) = (anchor(&record)?, layout.stack(&record, address)?);
    if !stack.contains(&at.sp) {
        // The lowest bit marks a change of state.
        let is_in_java = record.int(address, layout.thread.state)? & !1 == process.in_java;
        return Some(if is_in_java { Seen::Running } else { Seen::WithoutFrames });
    }
    let start = at.sp.wrapping_sub(WORD);
    let stack = start..stack.end.min(start.saturating_add(MOST_COPIED));
    let (label, name) = (labels::of(os_id), thread.name().ok()?.into());
    let (frames, end) = walk(layout, &copy(start, stack.len())?, address, at);
    let Registers { pc, sp, .. } = anchor(&copy(address, layout.thread.size)?)?;
    let quality = match end {
        _ if (pc, sp, labels::of(os_id)) != (at.pc, at.sp, label) => return Some(Seen::Moving),
        End::Bottom if frames.is_empty() => return Some(Seen::WithoutFrames),
        End::Bottom => Quality::Whole,
        End::Stopped => Quality::TooDeep,
        End::Stub | End::Lost if frames.is_empty() => Quality::Unwalkable,
        End::Stub | End::Lost => Quality::Cut,
    };
    Some(Seen::At(Place { frames, quality, label, name }))
}

/// `record` is the thread's, and leads to what a virtual thread has left in the heap.
fn walk(layout: &Layout, stack: &Copied<'_>, record: usize, at: Registers) -> (Vec<Raw>, End) {
    let (range, mut frames) = (stack.start..stack.start + stack.bytes.len(), Vec::new());
    let keep = |frames: &mut Vec<Raw>, frame| {
        frames.push(Raw::of(layout, stack, frame));
        frames.len() < MOST_FRAMES
    };
    let end = layout.walk(stack, &range, at, |frame| keep(&mut frames, frame));
    let chunks = Chunks::get().filter(|it| end == End::Stub && it.follow_on(stack, range.end, at));
    let on_stack = frames.len();
    let further =
        chunks.and_then(|it| it.walk_other(record, stack, |frame| keep(&mut frames, frame)));
    if further.is_none() {
        frames.truncate(on_stack);
    }
    (frames, further.unwrap_or(end))
}

/// A piece of memory as it was, and the code cache as it is.
struct Copied<'p> {
    start: usize,
    bytes: Vec<u8>,
    code: Mapped<'p>,
}

impl<'p> Copied<'p> {
    fn of(memory: &ProcessMemory, start: usize, len: usize, code: Mapped<'p>) -> Option<Self> {
        let mut bytes = vec![0; len];
        memory.copy(start, &mut bytes)?;
        Some(Self { start, bytes, code })
    }
}

impl Read for Copied<'_> {
    fn bytes<const N: usize>(&self, address: usize) -> Option<[u8; N]> {
        let rest = self.bytes.get(address.wrapping_sub(self.start)..);
        rest.and_then(<[u8]>::first_chunk).copied().or_else(|| self.code.bytes(address))
    }
}
