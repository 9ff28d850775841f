//! The JVM's own records of its threads: their TLABs, stacks and OS ids.

use once_cell::race::OnceBox;

use super::place::{Detail, Extent, Owner};
use super::view::View;
use crate::error::fail;
use crate::java::TypedField;
use crate::thread::Thread;
use crate::{Live, Result};

/// More threads than any system allows; it ends the walk of a list that is not what it seems.
const MOST_THREADS: usize = 1 << 22;

/// Every Java thread, as it is in one pause. None can begin or leave the list during a pause.
pub(super) struct Threads {
    /// In the order of their addresses, each with its `JavaThread`.
    tlabs: Vec<(Extent, usize)>,
    stacks: Vec<(usize, usize, usize)>,
}

impl Threads {
    pub(super) fn read(view: &View) -> Result<Self> {
        let (mut tlabs, mut stacks) = (Vec::new(), Vec::new());
        for address in java_threads(view)? {
            let thread = view.at(address, "JavaThread");
            let tlab = thread.member("_tlab", "ThreadLocalAllocBuffer")?;
            let (bottom, top) = (tlab.get("_start")?, tlab.get("_top")?);
            if bottom != 0 {
                let end = tlab.get::<usize>("_end")?.max(top);
                tlabs.push((Extent { bottom, top, end }, address));
            }
            let high: usize = thread.get("_stack_base")?;
            stacks.push((high.saturating_sub(thread.get("_stack_size")?), high, address));
        }
        tlabs.sort_unstable_by_key(|(extent, _)| extent.bottom);
        Ok(Self { tlabs, stacks })
    }

    pub(super) fn tlab(&self, address: usize) -> Option<(Owner, Extent)> {
        let after = self.tlabs.partition_point(|(extent, _)| extent.bottom <= address);
        let &(extent, java_thread) = self.tlabs[..after].last()?;
        extent.contains(address).then_some((Owner { java_thread, name: None }, extent))
    }

    pub(super) fn stack(&self, address: usize) -> Option<Detail> {
        let &(low, high, java_thread) =
            self.stacks.iter().find(|&&(low, high, _)| (low..high).contains(&address))?;
        Some(Detail::Stack { owner: Owner { java_thread, name: None }, low, high })
    }
}

/// The address of a running thread's `JavaThread`, else zero.
pub(crate) fn java_thread(vm: &Live, thread: &Thread<'_>) -> Result<usize> {
    static EETOP: OnceBox<TypedField<i64>> = OnceBox::new();
    let field = EETOP.get_or_try_init(|| thread.base_field("eetop")?.typed().map(Box::new))?;
    Ok(field.get(vm, Some(thread))? as usize)
}

/// The number by which the operating system knows a platform thread, and its record's C++ vtable.
pub(crate) fn identity(vm: &Live, thread: &Thread<'_>) -> Result<(u32, usize)> {
    let (view, address) = (View::open(vm)?, java_thread(vm, thread)?);
    let record = view.at(address, "JavaThread").follow("_osthread", "OSThread");
    let (id, vtable) = (record.and_then(|it| it.get("_thread_id")), view.memory.read(address));
    // The field is cleared before the record is freed, so what was read before this was the thread's.
    if address == 0 || java_thread(vm, thread)? != address {
        fail!(ThreadNotAlive, "a thread that has ended or not started has no OS id");
    }
    Ok((id?, vtable?))
}

pub(super) fn java_threads(view: &View) -> Result<Vec<usize>> {
    if let Ok(mut thread) = view.global::<usize>("Threads", "_thread_list") {
        let mut threads = Vec::new();
        while thread != 0 && threads.len() < MOST_THREADS {
            threads.push(thread);
            thread = view.at(thread, "JavaThread").get("_next")?;
        }
        return Ok(threads);
    }
    let list = view.follow("ThreadsSMRSupport", "_java_thread_list", "ThreadsList")?;
    let (array, length) = (list.get("_threads")?, list.get::<u32>("_length")? as usize);
    (0..length.min(MOST_THREADS)).map(|index| view.memory.element(array, index)).collect()
}
