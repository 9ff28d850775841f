//! Without the feature `native`, native code is one frame: its library.

use std::collections::HashMap;

use super::super::handler::Process;
use super::super::unwind::Cpu;
use crate::hotspot::walk::Layout;
use crate::hotspot::{ProcessMemory, mapped_at};
use crate::profile::{FrameKind, NamedFrame};

pub(crate) fn prepare() -> crate::Result {
    Ok(())
}

/// What the signal handler keeps of them. The default has none.
#[derive(Default)]
pub(crate) struct Snapshot {
    pc: usize,
}

impl Snapshot {
    /// `thread` is HotSpot's record of the current thread, or zero.
    pub(in super::super) fn take(
        process: &Process,
        _thread: usize,
        _is_java: bool,
        cpu: &Cpu,
    ) -> Self {
        let _ = cpu.link();
        Self { pc: if process.layout.code.contains(cpu.at.pc) { 0 } else { cpu.at.pc } }
    }
}

/// Names them, on the sampler's thread.
pub(crate) struct NativeFrames {
    /// By page. Another library can take that, so they last a round.
    libraries: HashMap<usize, Option<NamedFrame>>,
}

impl NativeFrames {
    pub(crate) fn new(_: &'static Layout) -> Self {
        Self { libraries: HashMap::new() }
    }

    pub(crate) fn begin_round(&mut self) {
        self.libraries.clear();
    }

    /// Innermost first.
    pub(crate) fn name(&mut self, memory: &ProcessMemory, taken: &Snapshot) -> Vec<NamedFrame> {
        let find = || {
            let path = mapped_at(memory, taken.pc)?.path;
            Some(NamedFrame::new(FrameKind::Library, path.rsplit('/').next()?))
        };
        Vec::from_iter(self.libraries.entry(taken.pc >> 12).or_insert_with(find).clone())
    }
}
