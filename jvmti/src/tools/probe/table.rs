//! The table that leads from the number which a method passes to its site and its probe.
//!
//! A number is a slot and a generation. A call that began under a probe goes on in that code after the
//! probe is dropped, and its old generation silences it. Counting knows no generations, so a slot
//! goes to another method only when no class of its own method's name is left.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::{fmt, mem};

use once_cell::race::OnceBox;

use super::Site;
use super::readers::Reading;
use super::shared::Shared;
use super::site::Names;
use crate::classfile::weave::bridge::{PAGE, PAGES, SLOTS};
use crate::classfile::weave::{MALFORMED, Reason};
use crate::java::signature;
use crate::runtime::contain::Owner;
use crate::runtime::{Runtime, lock};

/// The slot of no site.
pub(super) const NO_SITE: i32 = SLOTS - 1;

static ENTRIES: [OnceBox<[Slot; PAGE]>; PAGES] = [const { OnceBox::new() }; PAGES];
static NUMBERS: Mutex<Numbers> =
    Mutex::new(Numbers { next: 0, spare: BTreeSet::new(), free: Vec::new() });

struct Numbers {
    next: i32,
    /// Those that wait for their method's next probe, after the hashes of its class and of itself.
    spare: BTreeSet<(u64, u64, i32)>,
    free: Vec<i32>,
}

/// It is never freed.
#[derive(Default)]
pub(super) struct Slot {
    entry: AtomicPtr<Entry>,
    /// Null, or the code of the callbacks that some entry here has had.
    pub(super) enter: AtomicPtr<()>,
    pub(super) exit: AtomicPtr<()>,
}

/// What a callback needs of its site.
pub(super) struct Entry {
    number: i32,
    pub(super) site: Site,
    pub(super) probe: Arc<Shared>,
    /// The probe's. A callback waits for each load that leads here, so this saves it one.
    pub(super) runtime: &'static Runtime,
    /// Each parameter's descriptor letter, and its place among the references or the primitives.
    pub(super) parameters: Box<[(u8, usize)]>,
    pub(super) returns: u8,
}

/// An entry that a callback may still be reading. Dropping this leaks it.
#[must_use]
pub(super) struct Withdrawn(*mut Entry);

// SAFETY: it owns the entry, which is `Send`.
unsafe impl Send for Withdrawn where Entry: Send {}

impl Withdrawn {
    /// # Safety
    /// Every reading has ended that began before it was withdrawn.
    pub(super) unsafe fn free(self) {
        // SAFETY: upheld by the caller, and `publish` made the box.
        drop((!self.0.is_null()).then(|| unsafe { Box::from_raw(self.0) }));
    }
}

pub(super) fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn place(number: i32) -> &'static Slot {
    let slot = (number % SLOTS) as usize;
    let blank = || Box::new(std::array::from_fn(|_| Slot::default()));
    &ENTRIES[slot / PAGE].get_or_init(blank)[slot % PAGE]
}

fn take_number(names: &Names) -> Result<i32, Reason> {
    let (numbers, class, method) = (&mut *lock(&NUMBERS), hash(&names[0]), hash(names));
    let own = numbers.spare.range((class, method, 0)..=(class, method, i32::MAX)).next().copied();
    match own
        .filter(|key| numbers.spare.remove(key))
        .map(|key| key.2)
        .or_else(|| numbers.free.pop())
    {
        Some(number) => Ok(number),
        None if numbers.next == NO_SITE => Err("this agent has 4,194,303 sites already"),
        None => Ok((numbers.next, numbers.next += 1).0),
    }
}

/// Gives a site its number.
pub(super) fn publish(probe: &Arc<Shared>, site: &Site) -> Result<i32, Reason> {
    let (parameters, returns) =
        signature::split_method(site.descriptor()).map_err(|_| MALFORMED)?;
    let mut next = [0, 0];
    let locate = |descriptor: &&str| {
        let letter = signature::code(descriptor);
        let next = &mut next[usize::from(letter == b'L')];
        (letter, mem::replace(next, *next + 1))
    };
    let (parameters, returns) = (parameters.iter().map(locate).collect(), signature::code(returns));
    let number = take_number(site.names())?;
    let (site, runtime) = (site.clone(), probe.runtime);
    let entry = Entry { number, site, probe: probe.clone(), runtime, parameters, returns };
    let (slot, callbacks) = (place(number), &probe.callbacks);
    slot.enter.store(
        callbacks.on_enter.as_ref().map_or(null_mut(), |it| it.code(probe.plan) as _),
        SeqCst,
    );
    slot.exit.store(
        callbacks.on_exit.as_ref().map_or(null_mut(), |it| it.code(probe.plan) as _),
        SeqCst,
    );
    slot.entry.store(Box::into_raw(Box::new(entry)), SeqCst);
    Ok(number)
}

/// Takes back a number that [`publish`] gave. A slot that has had its last generation stays empty.
pub(super) fn withdraw(number: i32, site: &Site) -> Withdrawn {
    let next = number.checked_add(SLOTS).map(|next| (hash(site.class()), hash(site.names()), next));
    let entry = place(number).entry.swap(null_mut(), SeqCst);
    lock(&NUMBERS).spare.extend(next);
    Withdrawn(entry)
}

/// The slots that are spare now.
pub(super) fn spare_slots() -> Vec<(u64, u64, i32)> {
    lock(&NUMBERS).spare.iter().copied().collect()
}

/// Lets any method have those of `slots` that still are, unless the hash of their class `is_loaded`.
pub(super) fn release_slots(slots: &[(u64, u64, i32)], is_loaded: impl Fn(u64) -> bool) {
    let Numbers { spare, free, .. } = &mut *lock(&NUMBERS);
    free.extend(slots.iter().filter(|it| !is_loaded(it.0) && spare.remove(it)).map(|it| it.2));
}

impl Slot {
    /// Any Java can pass any number.
    #[inline(always)]
    pub(super) fn of(number: i32) -> Option<&'static Self> {
        let slot = number as u32 as usize % SLOTS as usize;
        Some(&ENTRIES[slot / PAGE].get()?[slot % PAGE])
    }

    #[inline(always)]
    pub(super) fn entry<'r, const AS_OWNER: bool>(
        &self,
        number: i32,
        _: &'r Reading<AS_OWNER>,
    ) -> Option<&'r Entry> {
        // SAFETY: an entry is freed only once no reader can have it.
        unsafe { self.entry.load(SeqCst).as_ref() }.filter(|entry| entry.number == number)
    }
}

impl Owner for Entry {
    fn failures(&self) -> &AtomicU64 {
        &self.probe.failures
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the probe {}, in {}", self.probe.patterns().join(" and "), self.site)
    }
}
