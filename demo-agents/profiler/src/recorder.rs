//! The stacks of one run or period, and how much detail goes into them.

use std::sync::Arc;

use jvmti::prelude::*;
use jvmti::profile::{Entry, FrameKind, NamedFrame, Names, Stack, Stacks, Tally};
use jvmti::sampler::Sample;
use jvmti::sync::PauseMutex;

use crate::options::Plan;

/// Deeper stacks lose their outer frames to `[truncated]`.
pub(crate) const MAX_FRAMES: usize = 2048;

pub(crate) struct Recorder {
    /// The periods of one run share it.
    pub(crate) plan: Arc<Plan>,
    pub(crate) stacks: Stacks,
    names: Names,
    /// What is missing from the stacks, for the next report to say.
    pub(crate) gaps: PauseMutex<Gaps>,
}

#[derive(Clone, Default)]
pub(crate) struct Gaps {
    pub(crate) dropped: u64,
    pub(crate) other: Option<String>,
}

impl Recorder {
    pub(crate) fn new(plan: Arc<Plan>) -> Self {
        Self { plan, stacks: Stacks::new(), names: Names::new(), gaps: PauseMutex::default() }
    }

    /// Without details, a stack is known by its methods alone, which is much quicker.
    fn is_plain(&self) -> bool {
        !self.plan.threads && !self.plan.lines
    }

    /// The current thread's stack, with a class on top.
    #[inline]
    pub(crate) fn current(&self, vm: &Live, class: &Class<'_>) -> Result<Tally<'_>> {
        if self.is_plain() {
            vm.with_stack(MAX_FRAMES, |stack| {
                self.stacks.intern(Entry::from(stack).with_class(class))
            })
        } else {
            self.current_below(vm, NamedFrame::class(class)?)
        }
    }

    /// The same with any frame on top.
    pub(crate) fn current_below(&self, vm: &Live, top: NamedFrame) -> Result<Tally<'_>> {
        vm.with_stack(MAX_FRAMES, |stack| {
            self.detailed(Some(top), stack, || vm.current_thread()?.name())
        })
    }

    pub(crate) fn other(&self, thread: &Thread<'_>, frames: &[Location<'_>]) -> Result<Tally<'_>> {
        let stack = &Stack::new(frames, MAX_FRAMES);
        if self.is_plain() {
            self.stacks.intern(stack)
        } else {
            self.detailed(None, stack, || thread.name())
        }
    }

    fn detailed(
        &self,
        top: Option<NamedFrame>,
        stack: &Stack<'_>,
        thread: impl FnOnce() -> Result<String>,
    ) -> Result<Tally<'_>> {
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
            // Most virtual threads have no name, and nor has a thread that is attaching.
            let name = thread().ok().filter(|name| !name.is_empty());
            frames.push(NamedFrame::thread(name.as_deref().unwrap_or("unnamed")));
        }
        self.stacks.intern(&frames)
    }

    pub(crate) fn add_sample(&self, sample: &Sample, top: Option<NamedFrame>) -> Result {
        let lines = self.plan.lines;
        let frame = |it: &NamedFrame| it.clone().with_line(it.line().filter(|_| lines));
        let mut frames = Vec::from_iter(top.into_iter().chain(sample.frames().iter().map(frame)));
        if self.plan.threads && frames.last().is_none_or(|it| it.kind() != FrameKind::Thread) {
            frames.push(NamedFrame::thread(sample.thread_name()));
        }
        self.stacks.add(&frames, sample.weight().as_nanos() as u64)
    }
}
