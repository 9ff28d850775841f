//! The bridge's methods that count. In Java they would read:
//!
//! ```text
//! public static void count(int site) {
//!     long id = Thread.currentThread().tid;
//!     if (OWNERS[id % LANES] == id) counter(site)[id % LANES]++;
//!     else countApart(site);
//! }
//!
//! private static void countApart(int site) {
//!     long id = Thread.currentCarrierThread().tid;
//!     if (owners[id % LANES] == FREE) claim(id);
//!     if (OWNERS[id % LANES] != id && owners[id % LANES] == id) OWNERS[id % LANES] = id;
//!     if (OWNERS[id % LANES] == id) counter(site)[id % LANES]++;
//!     else atomically: counter(site)[LANES + id % SHARED_LANES]++;
//! }
//!
//! private static long counter(int site) {
//!     long page = KNOWN[site / PAGE];
//!     return (page != 0 ? page : findPage(site / PAGE)) + 8 * (site % PAGE);
//! }
//!
//! private static long findPage(int index) {
//!     return pages[index] == 0 ? nowhere : (KNOWN[index] = pages[index]);
//! }
//! ```
//!
//! The compiler takes `currentThread` and the elements of `KNOWN` for constants, and knows that a
//! counter is not in `OWNERS`. So methods that are inlined together share most of the work. It cannot
//! do so with the carrier or with native memory. No id is used twice, so `OWNERS` is never cleared.

use super::super::assembler::{Assembler, Local, op};
use super::{FREE, GET, LANES, PAGE, PAGES, SHARED_LANES, THREAD, Writer, add_words};

const SITE: Local = Local(b'I', 0);
const ID: Local = Local(b'J', 1);
const ADDRESS: Local = Local(b'J', 3);

impl Writer<'_> {
    /// Loads the word at the address that `address` loads.
    fn read<'o, 'p>(
        &self,
        out: &'o mut Assembler<'p>,
        address: impl FnOnce(&mut Assembler<'p>),
    ) -> &'o mut Assembler<'p> {
        self.unsafely(out, GET, |out| address(out.ops(&[op::ACONST_NULL])))
    }

    /// Loads the owner of this thread's lane.
    fn owner<'o, 'p>(&self, out: &'o mut Assembler<'p>) -> &'o mut Assembler<'p> {
        self.read(out, |out| add_lane(out.long(self.counters.owners as i64), LANES, 8))
    }

    /// Gives the address of the site's counter in the first lane.
    pub(super) fn counter(&self, out: &mut Assembler<'_>) {
        let index = Local(b'I', 1);
        out.load(SITE).int(PAGE.ilog2() as i32).ops(&[op::IUSHR]);
        out.int(PAGES as i32 - 1).ops(&[op::IAND]).store(index);
        out.member(op::GETSTATIC, self.name, "KNOWN", "[J").load(index).ops(&[op::LALOAD]);
        out.ops(&[op::DUP2]).long(0).ops(&[op::LCMP]).unless(op::IFNE, |out| {
            out.ops(&[op::POP2]).load(index).call(self.name, "findPage", "(I)J");
        });
        add_words(out.load(SITE).int(PAGE as i32 - 1).ops(&[op::IAND]));
        out.give(b'J');
    }

    pub(super) fn find_page(&self, out: &mut Assembler<'_>) {
        let index = Local(b'I', 0);
        out.load(index).int(PAGES as i32 - 1).ops(&[op::IAND]).store(index);
        self.read(out, |out| add_words(out.long(self.counters.pages as i64).load(index)));
        // The page may still come, and an element of `KNOWN` must never change.
        out.store(ADDRESS).load(ADDRESS).long(0).ops(&[op::LCMP]).unless(op::IFNE, |out| {
            out.long(self.counters.nowhere as i64).give(b'J');
        });
        out.member(op::GETSTATIC, self.name, "KNOWN", "[J");
        out.load(index).load(ADDRESS).ops(&[op::LASTORE]).load(ADDRESS).give(b'J');
    }

    /// Loads `OWNERS`, and the index of this thread's lane.
    fn lane<'o, 'p>(&self, out: &'o mut Assembler<'p>) -> &'o mut Assembler<'p> {
        out.member(op::GETSTATIC, self.name, "OWNERS", "[J").load(ID).ops(&[op::L2I]);
        out.int(LANES as i32 - 1).ops(&[op::IAND])
    }

    /// Stores the id of the thread that this method of `Thread` gives.
    fn identify(&self, out: &mut Assembler<'_>, current: &str) {
        self.unsafely(out, GET, |out| {
            out.call(THREAD, current, "()Ljava/lang/Thread;");
            out.member(op::GETSTATIC, self.name, "ID", "J");
        });
        out.store(ID);
    }

    /// Counts and returns, if the thread owns its lane.
    fn count_if_owner(&self, out: &mut Assembler<'_>) {
        self.lane(out).ops(&[op::LALOAD]).load(ID).ops(&[op::LCMP]).unless(op::IFNE, |out| {
            add_lane(out.load(SITE).call(self.name, "counter", "(I)J"), LANES, 8 * PAGE);
            self.unsafely(out.store(ADDRESS), ("putLong", "(Ljava/lang/Object;JJ)V"), |out| {
                out.ops(&[op::ACONST_NULL]).load(ADDRESS);
                self.read(out, |out| _ = out.load(ADDRESS)).long(1).ops(&[op::LADD]);
            });
            out.give(b'V');
        });
    }

    pub(super) fn count(&self, out: &mut Assembler<'_>) {
        self.identify(out, "currentThread");
        self.count_if_owner(out);
        out.load(SITE).call(self.name, "countApart", "(I)V").give(b'V');
        // Inlined by C1, all this would double the caller's frame, and overflow recursions that fitted.
        // C1 inlines no method that has a subroutine, even a dead one. C2 does.
        out.with(op::JSR, 3).ops(&[op::POP]).give(b'V');
    }

    pub(super) fn count_apart(&self, out: &mut Assembler<'_>) {
        // A virtual thread cannot change carriers in here, and lanes are too few for its kind.
        self.identify(out, self.dialect.current_carrier);
        self.owner(out).long(FREE).ops(&[op::LCMP]).unless(op::IFNE, |out| {
            out.load(ID).call(self.name, "claim", "(J)V");
        });
        self.lane(out).ops(&[op::LALOAD]).load(ID).ops(&[op::LCMP]).unless(op::IFEQ, |out| {
            self.owner(out).load(ID).ops(&[op::LCMP]).unless(op::IFNE, |out| {
                self.lane(out).load(ID).ops(&[op::LASTORE]);
            });
        });
        self.count_if_owner(out);
        self.unsafely(out, ("getAndAddLong", "(Ljava/lang/Object;JJ)J"), |out| {
            out.ops(&[op::ACONST_NULL]).load(SITE).call(self.name, "counter", "(I)J");
            out.long((8 * PAGE * LANES) as i64);
            add_lane(out.ops(&[op::LADD]), SHARED_LANES, 8 * PAGE);
            out.long(1);
        });
        out.ops(&[op::POP2]).give(b'V');
    }
}

/// Adds the offset of this thread's lane, among `count` that are `size` bytes apart.
fn add_lane(out: &mut Assembler<'_>, count: usize, size: usize) {
    out.load(ID).long(count as i64 - 1).ops(&[op::LAND]).long(size as i64);
    out.ops(&[op::LMUL, op::LADD]);
}
