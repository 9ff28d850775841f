//! The table of weighted stacks.

use std::ffi::CStr;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::SystemTime;

use super::capture::Frames;
use super::counter::Counter;
use super::entry::Source;
use super::labelled::Labelled;
use super::named::NamedSite;
use super::table::{BLOCK_OVERHEAD, Link, Table};
use super::{Entry, NamedFrame, Names, Stack, Tally};
use crate::error::Tolerate;
use crate::ffi::call::jvmti;
use crate::ffi::memory::JvmtiArray;
use crate::java::{Class, MethodId, Weak};
use crate::tools::hash::hash_all;
use crate::{Result, sys};

/// Adds up a weight, such as bytes or nanoseconds, for each stack. Any number of threads may add
/// and read at once.
///
/// A new stack has its frames named there and then, so it keeps them when their classes unload.
/// Adding to a known one, under a known label or none, takes no lock, and allocates only once, if threads compete for it.
///
/// It uses at most 512 MiB, which holds about a million stacks of 40 frames; see
/// [`with_limit`](Self::with_limit). Past that, the weight of each new stack goes to the stack
/// `[overflow]`, so the total stays right.
///
/// A wall-clock profile of ten seconds, taken on an [agent thread](crate::Live::spawn):
///
/// ```no_run
/// # use jvmti::prelude::*;
/// # use jvmti::profile::{Stack, Stacks};
/// # use std::time::Duration;
/// # fn example(vm: &Live) -> Result {
/// let stacks = Stacks::new();
/// for _ in 0..100 {
///     for thread in vm.all_stacks(256 + 1)? {
///         stacks.add(&Stack::new(&thread.frames, 256), 1)?;
///     }
///     std::thread::sleep(Duration::from_millis(100));
/// }
/// Output::default().write_report(|out| stacks.write_collapsed(out))?;
/// # Ok(()) }
/// ```
pub struct Stacks {
    pub(super) names: Names,
    pub(super) sites: Table<Site>,
    kinds: Table<Kind>,
    pub(super) leaves: Table<Leaf>,
    pub(super) frames: Table<NamedFrame>,
    pub(super) named_sites: Table<NamedSite>,
    pub(super) labelled: Table<Labelled>,
    pub(super) overflow: Box<Counter>,
    /// No other table has had it.
    pub(super) number: u64,
    /// When it was made or cleared.
    pub(super) since: SystemTime,
    limit: usize,
}

/// A stack, and the bytecode at which its innermost frame stands. That tells apart the places in
/// one method, of which nearly each deals with a single class.
pub(super) struct Site {
    /// Innermost first.
    pub(super) methods: Box<[MethodId]>,
    index: i64,
    pub(super) truncated: bool,
    pub(super) weight: Counter,
    /// The leaf that was added to last.
    recent: Link<Leaf>,
}

/// The classes of one name.
pub(super) struct Kind {
    signature: Box<[u8]>,
    pub(super) frame: NamedFrame,
    /// The first of them that was seen.
    class: Weak<Class<'static>>,
}

/// A site with a class on top. Both links are always set.
pub(super) struct Leaf {
    pub(super) site: Link<Site>,
    pub(super) kind: Link<Kind>,
    pub(super) weight: Counter,
}

impl Stacks {
    /// An empty table with the default limit.
    pub fn new() -> Self {
        Self::with_limit(512 << 20)
    }

    /// An empty table that allocates at most `bytes`, names included. A report takes memory of its
    /// own while it is made.
    pub fn with_limit(bytes: usize) -> Self {
        static TABLES: AtomicU64 = AtomicU64::new(0);
        Self {
            names: Names::with_limit(bytes),
            sites: Table::new(),
            kinds: Table::new(),
            leaves: Table::new(),
            frames: Table::new(),
            named_sites: Table::new(),
            labelled: Table::new(),
            overflow: Box::default(),
            number: TABLES.fetch_add(1, Relaxed),
            since: SystemTime::now(),
            limit: bytes,
        }
    }

    /// Adds `weight` to a stack: a [`Stack`], [`NamedFrame`]s, or an [`Entry`] that gives either a
    /// class or labels.
    #[inline(always)]
    pub fn add<'a>(&self, entry: impl Into<Entry<'a>>, weight: u64) -> Result {
        self.intern(entry).map(|tally| tally.add(weight))
    }

    /// Enters a stack as [`add`](Self::add) does, but without any weight, and gives its place.
    // Inlined, so that the caller keeps only the branches for its kind of entry.
    #[inline(always)]
    pub fn intern<'a>(&self, entry: impl Into<Entry<'a>>) -> Result<Tally<'_>> {
        let Entry { frames, class, labels, label_count } = entry.into();
        let weight = match frames {
            Source::Stack(stack) => self.weight_of(stack, class)?,
            Source::Named(frames) => self.weight_of_named(frames, class)?,
        };
        Ok(self.tally(match weight {
            Some(inner) if label_count > 0 => self.under_labels(inner, labels, label_count)?,
            _ => weight,
        }))
    }

    #[inline(always)]
    fn weight_of(&self, stack: &Stack<'_>, class: Option<&Class<'_>>) -> Result<Option<&Counter>> {
        let site = self.site(stack)?;
        let (Some(site), Some(class)) = (site, class) else {
            return Ok(site.map(|site| &site.weight));
        };
        let is_it = |leaf: &&Leaf| leaf.kind.get().is_some_and(|kind| kind.class.refers_to(class));
        // Neither the site nor the object's size settles the class: reflection allocates any, and
        // the JVM makes objects of its own at any bytecode. So the JVM confirms each guess.
        let leaf = match site.recent.get().filter(is_it) {
            Some(leaf) => Some(leaf),
            None => self.leaf_by_name(site, class)?,
        };
        Ok(leaf.map(|leaf| &leaf.weight))
    }

    #[inline(always)]
    pub(super) fn tally<'s>(&'s self, counter: Option<&'s Counter>) -> Tally<'s> {
        Tally { counter: counter.unwrap_or(&self.overflow), stacks: self }
    }

    /// Forgets every stack, and frees its memory.
    ///
    /// To do that while other threads add, share the table in an `Arc`, and put a new one in its place.
    pub fn clear(&mut self) {
        *self = Self::with_limit(self.limit);
    }

    /// `None`, here and below, if there is no room.
    #[inline(always)]
    fn site(&self, stack: &Stack<'_>) -> Result<Option<&Site>> {
        match stack.frames {
            Frames::Current(_, frames) => {
                let index = frames.first().map_or(0, |frame| frame.location);
                self.site_of(stack, index, frames, |frame| MethodId::of(frame.method))
            }
            Frames::Located(frames) => self.site_of(stack, 0, frames, |frame| frame.method().id()),
        }
    }

    #[inline(always)]
    fn site_of<F>(
        &self,
        stack: &Stack<'_>,
        index: i64,
        frames: &[F],
        id: impl Fn(&F) -> MethodId,
    ) -> Result<Option<&Site>> {
        let hash = hash_all(index as u64, frames.iter().map(|frame| id(frame).0 as u64));
        let known = self.sites.find(hash, |site| {
            // Without an early exit, the comparison is vectorised.
            let pairs = site.methods.iter().zip(frames);
            (site.methods.len(), site.index, site.truncated)
                == (frames.len(), index, stack.is_truncated())
                && pairs.fold(0, |bits, (known, frame)| bits | (known.0 ^ id(frame).0)) == 0
        });
        if known.is_some() { Ok(known) } else { self.new_site(stack, index, hash) }
    }

    #[cold]
    #[inline(never)]
    fn new_site(&self, stack: &Stack<'_>, index: i64, hash: u64) -> Result<Option<&Site>> {
        if self.names.budget.is_spent() {
            return Ok(None);
        }
        for frame in stack.frames().filter(|frame| self.names.get(frame.method().id()).is_none()) {
            // The JVM may no longer know a method that was replaced. It is reported as unknown.
            let named = self.names.learn(frame.method());
            if let Some(None) = named.tolerate(sys::JVMTI_ERROR_INVALID_METHODID)? {
                return Ok(None);
            }
        }
        let methods: Box<[_]> = stack.frames().map(|frame| frame.method().id()).collect();
        let (owned, truncated) = (size_of_val(&*methods) + BLOCK_OVERHEAD, stack.is_truncated());
        let site =
            Site { methods, index, truncated, weight: Counter::default(), recent: Link::new() };
        Ok(self.sites.insert(hash, site, owned, &self.names.budget, |a, b| {
            (&a.methods, a.index, a.truncated) == (&b.methods, b.index, b.truncated)
        }))
    }

    /// Goes by name, since a tag would take the JVM's lock on its tag map, and an identity hash
    /// would change the hashes that the application's objects get.
    #[inline(never)]
    fn leaf_by_name(&self, site: &Site, class: &Class<'_>) -> Result<Option<&Leaf>> {
        let Some(kind) = self.kind(class)? else { return Ok(None) };
        let key = (std::ptr::from_ref(site), std::ptr::from_ref(kind));
        let hash = hash_all(key.0.addr() as u64, [key.1.addr() as u64].into_iter());
        let is_it = |leaf: &Leaf| {
            let (site, kind) = (leaf.site.get(), leaf.kind.get());
            site.map(std::ptr::from_ref).zip(kind.map(std::ptr::from_ref)) == Some(key)
        };
        let leaf = self.leaves.find(hash, is_it).or_else(|| {
            let leaf = Leaf { site: Link::new(), kind: Link::new(), weight: Counter::default() };
            // SAFETY: the site, the kind and the leaf are all in tables of `self`.
            unsafe {
                leaf.site.set(Some(site));
                leaf.kind.set(Some(kind));
            }
            self.leaves.insert(hash, leaf, 0, &self.names.budget, |known, _| is_it(known))
        });
        if leaf.is_some() {
            // SAFETY: as above.
            unsafe { site.recent.set(leaf) };
        }
        Ok(leaf)
    }

    pub(super) fn kind(&self, class: &Class<'_>) -> Result<Option<&Kind>> {
        let mut text = null_mut();
        // SAFETY: the class is live. The string is ours, and `_memory` outlives the view of it.
        let (_memory, signature) = unsafe {
            jvmti!(class, GetClassSignature, class.as_raw(), &mut text, null_mut())?;
            (JvmtiArray::own(class.jvmti(), text, 0), CStr::from_ptr(text).to_bytes())
        };
        let hash = hash_all(0, signature.iter().copied().map(u64::from));
        let known = self.kinds.find(hash, |kind| *kind.signature == *signature);
        if known.is_some() || self.names.budget.is_spent() {
            return Ok(known);
        }
        let frame = NamedFrame::class(class)?;
        let owned = signature.len() + frame.name().len() + 3 * BLOCK_OVERHEAD;
        let kind = Kind { signature: signature.into(), frame, class: Weak::new(class)? };
        let same = |a: &Kind, b: &Kind| a.signature == b.signature;
        Ok(self.kinds.insert(hash, kind, owned, &self.names.budget, same))
    }
}

impl Default for Stacks {
    fn default() -> Self {
        Self::new()
    }
}

crate::context::opaque_debug!(Stacks);
