//! How a signal handler reads its own thread's objects without a fault.
//!
//! No pause can begin while a thread is in Java, and only after one can the memory of an object that
//! was reachable be freed. So there the handler reads directly. Anywhere else the heap can move and
//! shrink under it, so it has the kernel copy, and discards what a pause has overlapped.

use std::cell::{RefCell, UnsafeCell};
use std::mem::transmute_copy;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize};

use super::Heap;
use crate::hotspot::os::{BLOCK, Copier};
use crate::hotspot::walk::{Read, WORD};

impl Heap {
    /// Lends `read` the heap, and the address of the current thread's `Thread`. A thread that has no
    /// Java frames may be taking its record apart, and gets nothing.
    ///
    /// # Safety
    /// `record` is the current thread's `JavaThread`. `read` keeps inside the objects that it reaches
    /// from that `Thread` by `self.references`.
    pub(super) unsafe fn with_own_thread<T>(
        &self,
        record: usize,
        read: impl FnOnce(&Objects<'_>, usize) -> Option<T>,
    ) -> Option<T> {
        // SAFETY: a thread's record and its handles stay while it has Java frames. For objects, see
        // the top of this file.
        let direct = unsafe { Direct::new() };
        let (layout, references) = (self.layout, &self.references);
        if Some(direct.int(record, layout.thread.state)?) == self.in_java {
            return references.between_pauses(|| {
                read(&Objects::Still(direct), self.thread(references, &direct, &direct, record)?)
            });
        }
        layout
            .anchor(&direct, record.wrapping_add(layout.thread.anchor))
            .filter(|it| it.sp != 0)?;
        self.copying(|objects| read(objects, self.thread(references, &direct, objects, record)?))
    }

    /// The same for whatever is at `record`.
    pub(super) fn with_any_thread<T>(
        &self,
        record: usize,
        read: impl FnOnce(&Objects<'_>, usize) -> Option<T>,
    ) -> Option<T> {
        self.copying(|objects| {
            read(objects, self.thread(&self.references, objects, objects, record)?)
        })
    }

    fn copying<T>(&self, read: impl FnOnce(&Objects<'_>) -> Option<T>) -> Option<T> {
        with_copier(|copier| {
            let last = RefCell::new((None, [0; BLOCK]));
            self.references.between_pauses(|| read(&Objects::Moving(copier, &last)))
        })
    }
}

/// Reads whatever it is asked to.
#[derive(Clone, Copy)]
pub(super) struct Direct(());

impl Direct {
    /// # Safety
    /// It is asked only for memory that stays mapped.
    pub(super) unsafe fn new() -> Self {
        Self(())
    }
}

impl Read for Direct {
    /// Another thread may be writing a reference, so words and half words are read whole.
    fn bytes<const N: usize>(&self, address: usize) -> Option<[u8; N]> {
        // SAFETY: upheld by the caller of `new`. Each type has `N` bytes, and the address is aligned.
        (address.checked_rem(N)? == 0).then(|| unsafe {
            match N {
                WORD => transmute_copy(&(*(address as *const AtomicUsize)).load(Acquire)),
                4 => transmute_copy(&(*(address as *const AtomicU32)).load(Acquire)),
                _ => (address as *const [u8; N]).read_volatile(),
            }
        })
    }
}

pub(super) enum Objects<'o> {
    Still(Direct),
    /// With the block that was last copied, and its address.
    Moving(&'o Copier, &'o RefCell<(Option<usize>, [u8; BLOCK])>),
}

impl Read for Objects<'_> {
    fn bytes<const N: usize>(&self, address: usize) -> Option<[u8; N]> {
        let (copier, last) = match self {
            Self::Still(direct) => return direct.bytes(address),
            Self::Moving(copier, last) => (copier, last),
        };
        let (start, (held, block)) = (address - address % BLOCK, &mut *last.try_borrow_mut().ok()?);
        if *held != Some(start) {
            *held = copier.copy(start, block).then_some(start);
        }
        block.get(address.wrapping_sub((*held)?)..)?.first_chunk().copied()
    }
}

/// A pipe that is kept for the next handler, since making one costs more than all its copies.
struct Spare {
    is_taken: AtomicBool,
    copier: UnsafeCell<Option<Copier>>,
}

// SAFETY: only the thread that has set `is_taken` touches `copier`.
unsafe impl Sync for Spare {}

static SPARES: [Spare; 4] =
    [const { Spare { is_taken: AtomicBool::new(false), copier: UnsafeCell::new(None) } }; 4];
static KEEPERS: AtomicUsize = AtomicUsize::new(0);

impl Spare {
    /// `None` if another thread has it.
    fn lend<T>(&self, borrow: impl FnOnce(&mut Option<Copier>) -> T) -> Option<T> {
        self.is_taken.compare_exchange(false, true, Acquire, Relaxed).ok()?;
        // SAFETY: it is ours.
        let result = borrow(unsafe { &mut *self.copier.get() });
        self.is_taken.store(false, Release);
        Some(result)
    }
}

/// It never waits: a handler that finds no spare pipe makes its own.
fn with_copier<T>(read: impl FnOnce(&Copier) -> Option<T>) -> Option<T> {
    let spare = SPARES.iter().find_map(|spare| spare.lend(Option::take)?);
    let copier = spare.or_else(|| Copier::new().ok())?;
    let found = read(&copier);
    let mut copier = Some(copier);
    for spare in &SPARES {
        spare.lend(|place| {
            if place.is_none() && KEEPERS.load(SeqCst) != 0 {
                *place = copier.take();
            }
        });
    }
    found
}

/// While one of these exists, handlers keep a few pipes open.
pub(crate) struct Pipes(());

impl Pipes {
    pub(crate) fn keep() -> Self {
        KEEPERS.fetch_add(1, SeqCst);
        Self(())
    }
}

impl Drop for Pipes {
    fn drop(&mut self) {
        KEEPERS.fetch_sub(1, SeqCst);
        for spare in &SPARES {
            while spare.lend(Option::take).is_none() {
                std::thread::yield_now();
            }
        }
    }
}
