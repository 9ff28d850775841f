//! Takes places in a pause, and adds afterwards what a pause cannot ask for.

use std::collections::HashMap;

use once_cell::race::OnceBox;

use super::heap::Layout;
use super::place::{Detail, Place};
use super::threads::{Threads, java_thread};
use super::view::View;
use super::{code, os};
use crate::heap::{TagSpace, Visit};
use crate::java::Object;
use crate::thread::Thread;
use crate::{Error, Live, Result};

/// Finds where each of these objects lies. The places are in the order of the objects.
///
/// It stops the JVM once, briefly, however many objects there are, so all addresses and places
/// belong to one moment. It collects nothing, and needs no capability.
///
/// Fails with [`Unsupported`](crate::ErrorKind::Unsupported) if the JVM does not export its layout.
pub fn locate_objects<'a, 'o: 'a>(
    vm: &Live,
    objects: impl IntoIterator<Item = &'a Object<'o>>,
) -> Result<Vec<Place>> {
    // A local reference is the address of a slot that holds the object's address. Unlike a global
    // one it has no tag bits, and concurrent collectors keep its slot plain and up to date.
    let slots: Vec<usize> = objects.into_iter().map(|object| object.as_raw() as usize).collect();
    survey(vm, |view, heap, threads| {
        (slots.iter())
            .map(|&slot| {
                let address = view.memory.read(slot)?;
                Ok(Place { address, detail: in_heap(heap, threads, address)? })
            })
            .collect()
    })
}

/// Finds what lies at an address. Any value is safe to ask about.
///
/// It stops the JVM once, briefly. It collects nothing, and needs no capability.
///
/// Fails with [`Unsupported`](crate::ErrorKind::Unsupported) if the JVM does not export its layout.
pub fn locate_address(vm: &Live, address: usize) -> Result<Place> {
    let mut places = survey(vm, |view, heap, threads| {
        let detail = if heap.contains(address)? {
            in_heap(heap, threads, address)?
        } else if let Some(stack) = threads.stack(address) {
            stack
        } else {
            code::find(view, address)?.unwrap_or(Detail::Unknown)
        };
        Ok(vec![Place { address, detail }])
    })?;
    let mut place = places.remove(0);
    if let Detail::Unknown = place.detail {
        let mapping = os::mapped_at(&View::open(vm)?.memory, address);
        place.detail = mapping.map_or(Detail::Unknown, Detail::Library);
    }
    Ok(place)
}

fn in_heap(heap: &Layout<'_>, threads: &Threads, address: usize) -> Result<Detail> {
    Ok(Detail::Heap { tlab: threads.tlab(address), region: heap.region(address)? })
}

/// Runs `take` in a pause, and names the threads in its result.
fn survey(
    vm: &Live,
    take: impl FnOnce(&View, &Layout<'_>, &Threads) -> Result<Vec<Place>> + Send,
) -> Result<Vec<Place>> {
    let view = View::open(vm)?;
    let threads = vm.all_threads()?;
    let java_thread = |thread: &Thread<'_>| java_thread(vm, thread).ok();
    let before: HashMap<_, _> =
        threads.iter().filter_map(|thread| Some((java_thread(thread)?, thread))).collect();

    let mut places =
        in_pause(vm, move || take(&view, &Layout::read(&view)?, &Threads::read(&view)?))?;

    let mut names = HashMap::new();
    for owner in places.iter_mut().filter_map(Place::owner_mut) {
        let address = owner.java_thread;
        let name = names.entry(address).or_insert_with(|| {
            // A new thread can get the address of one that ended. One that has it both before and
            // after the pause had it in the pause.
            let thread =
                before.get(&address).filter(|thread| java_thread(thread) == Some(address))?;
            thread.name().ok()
        });
        owner.name.clone_from(name);
    }
    Ok(places)
}

/// Runs `work` while the JVM is stopped, in a walk from the roots that ends at the first of them.
/// HotSpot keeps its TLABs over such a walk, and has nothing to unmark after it.
fn in_pause<T: Send>(vm: &Live, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    // One for all calls: the JVM frees a disposed environment only at its next collection.
    static SPACE: OnceBox<TagSpace> = OnceBox::new();
    let space = SPACE.get_or_try_init(|| TagSpace::new(vm).map(Box::new))?;

    let (mut work, mut result) = (Some(work), None);
    space.heap(vm).walk().references(None, |_| {
        result = work.take().map(|work| work());
        Visit::Stop
    })?;
    result.unwrap_or_else(|| Err(Error::other("cannot stop the JVM: its heap walk found no root")))
}
