//! The memory in which Java counts calls.
//!
//! An atomic addition would cost more than many a method. So a thread owns a lane of counters,
//! chosen by its id, and adds there with plain stores. One whose lane is taken adds atomically in a
//! shared lane. Nothing here is ever freed, and the system gives memory only to lanes in use.

use std::alloc::{Layout, alloc_zeroed, handle_alloc_error};
use std::cell::Cell;
use std::ptr::with_exposed_provenance;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU64};

use super::Engine;
use super::table::NO_SITE;
use crate::Live;
use crate::classfile::weave::bridge::{Counters, FREE, LANES, PAGE, PAGES, SHARED_LANES, SLOTS};

type Page = [[AtomicU64; PAGE]; LANES + SHARED_LANES];

static OWNERS: [AtomicI64; LANES] = [const { AtomicI64::new(FREE) }; LANES];
static WAS_OWNED: [AtomicBool; LANES] = [const { AtomicBool::new(false) }; LANES];
/// Each page's address, or 0. Java reads these as `long`s, however wide a pointer is.
static TABLE: [AtomicU64; PAGES] = [const { AtomicU64::new(0) }; PAGES];
/// Takes the counts of numbers that are no site's.
static NOWHERE: Page = [const { [const { AtomicU64::new(0) }; PAGE] }; LANES + SHARED_LANES];

pub(super) fn addresses() -> Counters {
    Counters {
        owners: OWNERS.as_ptr().expose_provenance(),
        pages: TABLE.as_ptr().expose_provenance(),
        nowhere: NOWHERE.as_ptr().expose_provenance(),
        gates: super::gate::address(),
    }
}

/// Gives a site its counters.
pub(super) fn provide(number: i32) {
    let (entry, layout) = (&TABLE[(number % SLOTS) as usize / PAGE], Layout::new::<Page>());
    if entry.load(SeqCst) != 0 {
        return;
    }
    // SAFETY: the layout is not empty.
    let page = unsafe { alloc_zeroed(layout) }.expose_provenance();
    if page == 0 {
        handle_alloc_error(layout);
    }
    // The loser of a race leaves a page that is never touched.
    let _ = entry.compare_exchange(0, page as u64, SeqCst, SeqCst);
}

pub(super) fn read(number: i32) -> u64 {
    let number = (number % SLOTS) as usize;
    let page = with_exposed_provenance::<Page>(TABLE[number / PAGE].load(SeqCst) as usize);
    // SAFETY: an entry is 0, or a page that is never freed. Zeros are valid counters.
    let Some(page) = (unsafe { page.as_ref() }) else { return 0 };
    let is_used = |&lane: &usize| WAS_OWNED.get(lane).is_none_or(|it| it.load(Relaxed));
    let counts = (0..page.len()).filter(is_used).map(|lane| &page[lane][number % PAGE]);
    counts.map(|count| count.load(Relaxed)).sum()
}

/// Frees its lane when the system's thread ends.
struct Tenancy(Cell<Option<usize>>);

impl Tenancy {
    fn move_to(&self, lane: Option<usize>) {
        if let Some(old) = self.0.replace(lane) {
            OWNERS[old].store(FREE, Release);
        }
    }
}

impl Drop for Tenancy {
    fn drop(&mut self) {
        self.move_to(None);
    }
}

/// Gives the current thread, which has this id, its lane if that is still free.
pub(super) fn claim(id: i64) {
    thread_local! {
        static TENANCY: Tenancy = const { Tenancy(Cell::new(None)) };
    }
    let lane = id as usize % LANES;
    // Every thread that is attaching has the id 0 at first.
    let _ = TENANCY.try_with(|tenancy| {
        if id > 0 && OWNERS[lane].compare_exchange(FREE, id, Acquire, Relaxed).is_ok() {
            WAS_OWNED[lane].store(true, Relaxed);
            // A thread that attaches again has a new id.
            tenancy.move_to(Some(lane));
        }
    });
}

/// Claims the current thread's lane before it counts. As long as no thread has had to ask for one,
/// the compiler leaves that call out, and can then optimise across the counts.
pub(super) fn claim_early(vm: &Live, engine: &Engine) {
    let count = |bridge: &super::bridge::Bridge| {
        bridge.class.get(vm)?.call_static::<()>("countApart", "(I)V", &[&NO_SITE])
    };
    // One that cannot run Java now will ask later.
    let _ = engine.bridge.get().map(count);
}
