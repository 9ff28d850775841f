//! A hash table that only grows, so that readers need no lock, and the budget that bounds it.

use std::marker::PhantomData;
use std::ptr::{self, null_mut};
use std::sync::Mutex;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicUsize};

use crate::runtime::lock;

/// What the allocator adds to a block, at most.
pub(super) const BLOCK_OVERHEAD: usize = 32;
const FIRST_CAPACITY: usize = 64;

/// The bytes that may still be allocated.
pub(super) struct Budget(AtomicUsize);

impl Budget {
    pub(super) const fn new(bytes: usize) -> Self {
        Self(AtomicUsize::new(bytes))
    }

    /// The first refusal spends the rest, so that callers can then skip their work early.
    pub(super) fn take(&self, bytes: usize) -> bool {
        let before = self.0.fetch_update(Relaxed, Relaxed, |left| Some(left.saturating_sub(bytes)));
        before.is_ok_and(|left| left >= bytes)
    }

    pub(super) fn is_spent(&self) -> bool {
        self.0.load(Relaxed) == 0
    }
}

struct Node<T> {
    hash: u64,
    value: T,
}

/// Open addressing: a power of two of slots, at most half of them in use.
struct Slots<T> {
    nodes: Box<[AtomicPtr<Node<T>>]>,
    /// The smaller array before this one, which a reader may still be probing.
    outgrown: *mut Slots<T>,
}

impl<T> Slots<T> {
    fn place(&self, hash: u64, node: *mut Node<T>) {
        let (before, after) = self.nodes.split_at(hash as usize & (self.nodes.len() - 1));
        let free = after.iter().chain(before).find(|slot| slot.load(Relaxed).is_null());
        free.expect("half of the slots are free").store(node, Release);
    }

    fn occupied(&self) -> impl Iterator<Item = *mut Node<T>> {
        self.nodes.iter().map(|slot| slot.load(Acquire)).filter(|node| !node.is_null())
    }
}

/// Nodes and slot arrays are published once they are whole, and are neither moved nor freed before
/// the table is dropped.
pub(super) struct Table<T> {
    slots: AtomicPtr<Slots<T>>,
    /// The number of nodes. Writers hold it, and never call the JVM meanwhile.
    len: Mutex<usize>,
    /// Values are shared, and are dropped by another thread than made them, as in an `Arc`.
    values: PhantomData<std::sync::Arc<T>>,
}

impl<T> Table<T> {
    pub(super) const fn new() -> Self {
        Self { slots: AtomicPtr::new(null_mut()), len: Mutex::new(0), values: PhantomData }
    }

    #[inline(always)]
    fn slots(&self) -> Option<&Slots<T>> {
        // SAFETY: a published array lives as long as the table.
        unsafe { self.slots.load(Acquire).as_ref() }
    }

    #[inline(always)]
    pub(super) fn find(&self, hash: u64, is_it: impl Fn(&T) -> bool) -> Option<&T> {
        let nodes = &self.slots()?.nodes;
        let mut index = hash as usize;
        loop {
            let slot = nodes.get(index & nodes.len().wrapping_sub(1))?;
            // SAFETY: a published node lives as long as the table.
            let node = unsafe { slot.load(Acquire).as_ref() }?;
            if node.hash == hash && is_it(&node.value) {
                return Some(&node.value);
            }
            index = index.wrapping_add(1);
        }
    }

    /// Adds `value`, which owns `owned` bytes elsewhere, unless the same one is there. Gives the
    /// one in the table, or `None` if the budget is spent.
    pub(super) fn insert(
        &self,
        hash: u64,
        value: T,
        owned: usize,
        budget: &Budget,
        same: impl Fn(&T, &T) -> bool,
    ) -> Option<&T> {
        // As a local, this is released before an unused `value`, whose drop may call the JVM.
        let mut len = lock(&self.len);
        if let Some(found) = self.find(hash, |other| same(other, &value)) {
            return Some(found);
        }
        let capacity = self.slots().map_or(0, |slots| slots.nodes.len());
        let grown = if *len * 2 < capacity { 0 } else { (capacity * 2).max(FIRST_CAPACITY) };
        let bytes = size_of::<Node<T>>() + BLOCK_OVERHEAD + owned + grown * size_of::<usize>();
        if !budget.take(bytes) {
            return None;
        }
        if grown != 0 {
            self.grow(grown);
        }
        let node = Box::into_raw(Box::new(Node { hash, value }));
        self.slots()?.place(hash, node);
        *len += 1;
        // SAFETY: the node now lives as long as the table.
        Some(unsafe { &(*node).value })
    }

    /// Called under the lock.
    fn grow(&self, capacity: usize) {
        let nodes = (0..capacity).map(|_| AtomicPtr::default()).collect();
        let larger = Slots { nodes, outgrown: self.slots.load(Relaxed) };
        for node in self.slots().into_iter().flat_map(Slots::occupied) {
            // SAFETY: a published node lives as long as the table.
            larger.place(unsafe { (*node).hash }, node);
        }
        self.slots.store(Box::into_raw(Box::new(larger)), Release);
    }

    /// Every value that was added before the call, and perhaps later ones.
    pub(super) fn iter(&self) -> impl Iterator<Item = &T> {
        // SAFETY: a published node lives as long as the table.
        self.slots().into_iter().flat_map(Slots::occupied).map(|node| unsafe { &(*node).value })
    }
}

impl<T> Drop for Table<T> {
    fn drop(&mut self) {
        // SAFETY: nothing borrows the table. Every node and array came from a box, and the newest
        // array holds each node once.
        unsafe {
            for node in self.slots().into_iter().flat_map(Slots::occupied) {
                drop(Box::from_raw(node));
            }
            let mut slots = *self.slots.get_mut();
            while !slots.is_null() {
                slots = Box::from_raw(slots).outgrown;
            }
        }
    }
}

/// Points to a value in a table, or to nothing.
pub(super) struct Link<T>(AtomicPtr<T>, PhantomData<std::sync::Arc<T>>);

impl<T> Link<T> {
    pub(super) const fn new() -> Self {
        Self(AtomicPtr::new(null_mut()), PhantomData)
    }

    /// # Safety
    /// `target` stays in place for as long as the link can be read.
    pub(super) unsafe fn set(&self, target: Option<&T>) {
        self.0.store(target.map_or(ptr::null(), ptr::from_ref).cast_mut(), Release);
    }

    #[inline(always)]
    pub(super) fn get(&self) -> Option<&T> {
        // SAFETY: promised to `set`.
        unsafe { self.0.load(Acquire).as_ref() }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;
    use std::sync::Arc;

    use super::*;
    use crate::tools::hash::{hash_all, mix};

    #[test]
    fn racing_writers_agree_on_one_value_and_drop_it_once() {
        let (table, budget, token) = (Table::new(), Budget::new(usize::MAX), Arc::new(()));
        let fill = || -> Vec<usize> {
            let add = |key| table.insert(mix(key), (key, token.clone()), 0, &budget, |a, b| a == b);
            (0..5_000).map(|key| ptr::from_ref(add(key).unwrap()).addr()).collect()
        };
        std::thread::scope(|scope| {
            let other = scope.spawn(fill);
            assert_eq!(fill(), other.join().unwrap());
        });
        assert_eq!((table.iter().count(), Arc::strong_count(&token)), (5_000, 5_001));
        drop(table);
        assert_eq!(Arc::strong_count(&token), 1);
    }

    #[test]
    fn equal_hashes_do_not_merge_values() {
        let (table, budget) = (Table::new(), Budget::new(usize::MAX));
        for key in 0..200 {
            table.insert(u64::MAX, key, 0, &budget, |a, b| a == b);
        }
        assert!((0..200).all(|key| table.find(u64::MAX, |&value| value == key) == Some(&key)));
    }

    #[test]
    fn stacks_of_the_same_two_methods_get_hashes_of_their_own() {
        let (table, budget, compared) = (Table::new(), Budget::new(usize::MAX), Cell::new(0));
        for path in 0..1u64 << 16 {
            let hash = hash_all(0, (0..16).map(|bit| 0x7f00_0000_1000 + (path >> bit & 1) * 8));
            table.insert(hash, path, 0, &budget, |_, _| compared.replace(1) > 1);
        }
        assert_eq!((table.iter().count(), compared.get()), (1 << 16, 0));
    }
}
