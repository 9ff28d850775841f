//! Keeps a heap walk away from an evacuation that has run out of room.
//!
//! Shenandoah lets a walk pause its threads while they move objects, and the walk then moves those that
//! it meets. If it finds no room, it waits for the threads that it has paused.

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use once_cell::sync::OnceCell;

use super::Quirk;
use super::flags::{self, cell, read};
use crate::Live;
use crate::ffi::library::Library;

/// The two lowest states of a region are those of an empty one.
const LAST_EMPTY: u8 = 1;

/// In a heap that is nearly full, where cycles follow each other anyway, this has the walk begin at the
/// end of one. The next has all its marking to do before it moves an object.
pub(crate) fn prepare_to_walk(vm: &Live) {
    // A JVM that is not HotSpot has every collector's quirks, and none of these regions.
    let is_on = || flags::find(c"UseShenandoahGC").is_some_and(flags::Flag::is_on);
    if Quirk::WalkMeetsEvacuation.applies() && is_on() && !has_room(vm) {
        // It fails at the exit, and for want of memory just after a full collection.
        let _ = vm.collect_garbage();
    }
}

/// Whether over an eighth of the regions are empty. The JVM's own figure takes half-used ones for room.
fn has_room(vm: &Live) -> bool {
    static STATES: OnceCell<Vec<&AtomicU8>> = OnceCell::new();
    let find = || Library::of_jvm(vm.jvmti()).and_then(|jvm| states(&jvm)).unwrap_or_default();
    let states = STATES.get_or_init(find);
    states.iter().filter(|it| it.load(Relaxed) <= LAST_EMPTY).count() > states.len() / 8
}

/// The lowest byte of each region's state.
fn states(jvm: &Library) -> Option<Vec<&'static AtomicU8>> {
    let offset = |owner, field| cell(jvm, "Struct", &[owner], Some(field), "Offset");
    let heap = cell(jvm, "Struct", &[c"Universe"], Some(c"_collectedHeap"), "Address")?;
    let count = offset(c"ShenandoahHeap", c"_num_regions")?;
    let regions = offset(c"ShenandoahHeap", c"_regions")?;
    let state = offset(c"ShenandoahHeapRegion", c"_state")?;
    // SAFETY: the JVM is live and its heap is Shenandoah's, whose regions are made once and never freed.
    unsafe {
        let heap: usize = read(heap);
        let (count, regions): (usize, *const usize) = (read(heap + count), read(heap + regions));
        let state = |index| &*((regions.add(index).read() + state) as *const AtomicU8);
        Some((0..count).map(state).collect())
    }
}
