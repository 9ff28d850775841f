//! Unwinds and names a snapshot, on the sampler's thread.

use framehop::{CacheNative, FrameAddress, MayAllocateDuringUnwind, UnwindRegsNative, Unwinder};

use super::super::handler::PROCESS;
use super::libraries::Libraries;
use super::snapshot::Snapshot;
use crate::hotspot::ProcessMemory;
use crate::hotspot::walk::Layout;
use crate::profile::{FrameKind, NamedFrame};
use crate::runtime::contain::contain;

const MOST_FRAMES: usize = 256;
/// Stands for the native frames that were not found, so that the others do not seem to be all.
const MISSING: &str = "[unknown_native]";

pub(crate) struct NativeFrames {
    layout: &'static Layout,
    libraries: Libraries,
    cache: CacheNative<MayAllocateDuringUnwind>,
}

impl NativeFrames {
    pub(crate) fn new(layout: &'static Layout) -> Self {
        let thread = PROCESS.get().and_then(|process| process.current_thread());
        let in_jvm = thread.map_or(0, |(_, vtable)| vtable);
        let libraries = Libraries::new([in_jvm, MISSING.as_ptr().addr()]);
        Self { layout, libraries, cache: CacheNative::new() }
    }

    pub(crate) fn begin_round(&mut self) {
        self.libraries.refresh();
    }

    /// Innermost first.
    pub(crate) fn name(&mut self, _: &ProcessMemory, taken: &Snapshot) -> Vec<NamedFrame> {
        let mut frames = Vec::new();
        // A library's tables can be malformed, which must cost no more than its frames.
        if taken.pc != 0 && !matches!(contain(|| Ok(self.unwind(taken, &mut frames))), Ok(Some(())))
        {
            frames.push(NamedFrame::new(FrameKind::Note, MISSING));
        }
        frames
    }

    /// `None` unless it reaches Java code or the thread's start.
    fn unwind(&mut self, taken: &Snapshot, frames: &mut Vec<NamedFrame>) -> Option<()> {
        // The sample may be newer than the round.
        self.libraries.refresh();
        let mut registers = registers(taken);
        let mut at = FrameAddress::from_instruction_pointer(taken.pc as u64);
        for _ in 0..MOST_FRAMES {
            let address = at.address_for_lookup() as usize;
            let library = self.libraries.find(address, taken.listing)?;
            let frame = library.symbols.frame(address);
            if frame.kind() == FrameKind::Native || frames.last() != Some(&frame) {
                frames.push(frame);
            }
            let stack = taken.stack.as_ref()?;
            let mut read = |address| stack.word(address).ok_or(());
            let caller =
                library.unwinder.unwind_frame(at, &mut registers, &mut self.cache, &mut read);
            match caller.ok()?.map(|caller| caller & ADDRESS) {
                Some(caller) if !self.layout.code.contains(caller as usize) => {
                    at = FrameAddress::from_return_address(caller)?;
                }
                _ => return Some(()),
            }
        }
        None
    }
}

/// The bits of a return address that are not its signature.
const ADDRESS: u64 = if cfg!(target_arch = "aarch64") { (1 << 48) - 1 } else { u64::MAX };

#[cfg(target_arch = "x86_64")]
fn registers(taken: &Snapshot) -> UnwindRegsNative {
    UnwindRegsNative::new(taken.pc as u64, taken.sp as u64, taken.fp as u64)
}

#[cfg(target_arch = "aarch64")]
fn registers(taken: &Snapshot) -> UnwindRegsNative {
    let mask = framehop::aarch64::PtrAuthMask(ADDRESS);
    UnwindRegsNative::new_with_ptr_auth_mask(
        mask,
        taken.link as u64,
        taken.sp as u64,
        taken.fp as u64,
    )
}
