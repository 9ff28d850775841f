//! The stacks of one run or period, and how much detail goes into them.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use jvmti::prelude::*;
use jvmti::profile::{Entry, FrameKind, NamedFrame, Names, Stack, Stacks, Tally};
use jvmti::sampler::{self, Sample};

use crate::options::Plan;

/// Deeper stacks lose their outer frames to `[truncated]`.
pub(crate) const MAX_FRAMES: usize = 2048;

pub(crate) const NOT_RESOLVED: &str = "[not_resolved]";

pub(crate) struct Recorder {
    /// The periods of one run share it.
    pub(crate) plan: Arc<Plan>,
    pub(crate) stacks: Stacks,
    names: Names,
    /// How many samples were lost.
    pub(crate) dropped: AtomicU64,
    /// Whether any are of code that is older than the run.
    pub(crate) has_biased: AtomicBool,
}

impl Recorder {
    pub(crate) fn new(plan: Arc<Plan>) -> Self {
        Self {
            plan,
            stacks: Stacks::new(),
            names: Names::new(),
            dropped: 0.into(),
            has_biased: false.into(),
        }
    }

    /// Without details, a stack is known by its methods alone, which is much quicker.
    fn is_plain(&self) -> bool {
        !self.plan.threads && !self.plan.lines
    }

    #[inline]
    fn intern(&self, entry: Entry<'_>, label: impl FnOnce() -> u64) -> Result<Tally<'_>> {
        match self.plan.values.as_ref().and_then(|values| values.text(label())) {
            Some(value) => self.stacks.intern(entry.with_label("label", &value)),
            None => self.stacks.intern(entry),
        }
    }

    /// The current thread's stack, with a class on top.
    #[inline]
    pub(crate) fn current(&self, vm: &Live, class: &Class<'_>) -> Result<Tally<'_>> {
        if self.is_plain() {
            vm.with_stack(MAX_FRAMES, |stack| {
                self.intern(Entry::from(stack).with_class(class), sampler::label)
            })
        } else {
            self.current_below(vm, NamedFrame::class(class)?)
        }
    }

    /// The same with any frame on top.
    pub(crate) fn current_below(&self, vm: &Live, top: NamedFrame) -> Result<Tally<'_>> {
        vm.with_stack(MAX_FRAMES, |stack| {
            let frames = self.detailed(Some(top), stack, || vm.current_thread()?.name());
            self.intern(Entry::from(&frames), sampler::label)
        })
    }

    pub(crate) fn other(&self, thread: &Thread<'_>, frames: &[Location<'_>]) -> Result<Tally<'_>> {
        let stack = &Stack::new(frames, MAX_FRAMES);
        if self.is_plain() {
            self.stacks.intern(stack)
        } else {
            self.stacks.intern(&self.detailed(None, stack, || thread.name()))
        }
    }

    fn detailed(
        &self,
        top: Option<NamedFrame>,
        stack: &Stack<'_>,
        thread: impl FnOnce() -> Result<String>,
    ) -> Vec<NamedFrame> {
        let note = |name| NamedFrame::new(FrameKind::Note, name);
        let name = |at: Location<'_>| {
            // A line is missing just after a run has ended, and a name if its method was replaced.
            let line = self.plan.lines.then(|| self.names.location(&at).ok()).flatten();
            let named = line.map(NamedFrame::from);
            let named = named.or_else(|| self.names.method(at.method()).ok().map(NamedFrame::from));
            named.unwrap_or_else(|| note("[unknown]"))
        };
        let mut frames = Vec::from_iter(top.into_iter().chain(stack.frames().map(name)));
        frames.extend(stack.is_truncated().then(|| note("[truncated]")));
        if self.plan.threads {
            frames.push(thread_frame(&thread().unwrap_or_default()));
        }
        frames
    }

    pub(crate) fn add_sample(&self, sample: &Sample) -> Result {
        let top = sample.is_biased().then(|| NamedFrame::new(FrameKind::Note, NOT_RESOLVED));
        self.has_biased.fetch_or(sample.is_biased(), Relaxed);
        let lines = self.plan.lines;
        let frame = |it: &NamedFrame| it.clone().with_line(it.line().filter(|_| lines));
        let mut frames = Vec::from_iter(top.into_iter().chain(sample.frames().iter().map(frame)));
        if self.plan.threads && frames.last().is_none_or(|it| it.kind() != FrameKind::Thread) {
            frames.push(thread_frame(sample.thread_name()));
        }
        let stack = self.intern(Entry::from(&frames), || sample.label())?;
        stack.add(sample.weight().as_nanos() as u64);
        Ok(())
    }
}

/// Most virtual threads have no name, and nor has a thread that is attaching.
fn thread_frame(name: &str) -> NamedFrame {
    NamedFrame::thread(if name.is_empty() { "unnamed" } else { name })
}
