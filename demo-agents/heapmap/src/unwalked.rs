//! Follows the references of `Class` objects that HotSpot's walk leaves out.
//!
//! The walk reports no instance field of a `Class`, such as the map of its `ClassValue`s, and nothing
//! at all of a class that is not linked. So we read those fields first and hold their values as roots.
//!
//! That alone would revive a dead class loader that has not been collected yet. So the walk may go
//! on from a held object only once that object is known to be alive. If that turns out later, the walk
//! must be repeated. It is rare, because HotSpot goes through its own roots first, then through JNI
//! globals, and last through the stacks: we hold the threads in globals, and what may be dead in locals.

use jvmti::heap::{Heap, HeapReference, ReferenceKind};
use jvmti::java::Modifiers;
use jvmti::prelude::*;

use crate::search::Link;

/// What keeps a class loaded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Life {
    /// Nothing can unload it.
    Permanent,
    /// It lives as long as its loader.
    WithLoader,
    /// A hidden class, which can go before its loader.
    WhileUsed,
    /// The JDK made it for a method handle or for reflection. These are mostly reached through other
    /// held objects, so holding them would repeat most walks for the sake of a few bytes.
    Generated,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Root {
    Global,
    Local,
}

#[derive(Default)]
struct Held {
    /// The root that we make of it.
    root: Option<Root>,
    /// The references from it that the walk does not report, with their targets' tags.
    references: Vec<(Link, i64)>,
    is_permanent: bool,
    is_alive: bool,
    /// Whether this walk has come to our own root of it.
    is_root_seen: bool,
    /// Whether this walk was kept from going on from it.
    is_cut_off: bool,
}

pub(crate) struct Unwalked {
    /// By tag: the classes, and then the other objects.
    held: Vec<Held>,
    globals: Vec<Global>,
    /// The id of the thread that has our locals, unless it is virtual and may go by its carrier's.
    own_thread: Option<u64>,
    /// The names of the fields of `java.lang.Class`, by the index in a [`Link::Unwalked`].
    pub(crate) fields: Vec<String>,
}

impl Unwalked {
    /// The `classes` have the tags 1, 2, 3 and so on. Other objects get the tags after those.
    /// Keep the handles that it returns until the last walk is over.
    pub(crate) fn hold<'a>(
        vm: &'a Live,
        heap: Heap<'_>,
        class_class: &Class<'a>,
        classes: &[Class<'a>],
        lives: &[Life],
    ) -> Result<(Self, Vec<Object<'a>>)> {
        let (mut fields, mut names) = (Vec::new(), Vec::new());
        for field in class_class.fields()? {
            let is_reference = field.descriptor()?.starts_with(['L', '[']);
            let (name, is_static) = (field.name()?, field.modifiers()?.contains(Modifiers::STATIC));
            if is_reference && !is_static && name != "classLoader" {
                // A stored field is much quicker to read.
                fields.push(Global::new(&field)?.get(vm)?);
                names.push(name);
            }
        }
        let thread = vm.current_thread()?;
        let own_thread = if thread.is_virtual() { None } else { thread.id().ok() };
        let mut this = Self { held: Vec::new(), globals: Vec::new(), own_thread, fields: names };
        this.held.resize_with(classes.len() + 1, Held::default);

        let mut locals = Vec::new();
        for ((tag, class), &life) in (1..).zip(classes).zip(lives) {
            if life == Life::Generated {
                continue;
            }
            let is_permanent = life == Life::Permanent;
            this.held[tag as usize].is_permanent = is_permanent;
            let mut keep = |this: &mut Self, object: &Object<'a>| {
                this.keep(heap, object, (!is_permanent).then_some(&mut locals))
            };
            keep(&mut this, class)?;
            for (index, field) in (0..).zip(&fields) {
                if let Some(value) = field.get::<Option<Object<'a>>>(Some(class))? {
                    let value = keep(&mut this, &value)?;
                    this.held[tag as usize].references.push((Link::Unwalked(index), value));
                }
            }
            if let Some(loader) = class.loader()? {
                let loader = keep(&mut this, &loader)?;
                this.held[tag as usize].references.push((Link::Loader, loader));
                if life == Life::WithLoader {
                    this.held[loader as usize].references.push((Link::Defined, tag));
                }
            }
        }
        for thread in vm.threads()? {
            this.keep(heap, &thread, None)?;
        }
        for tag in 0..this.held.len() {
            if this.held[tag].is_permanent {
                this.mark_alive(tag as i64);
            }
        }
        Ok((this, locals))
    }

    /// Makes one root of the object, among the `locals` or else in a global, and returns its tag.
    fn keep<'a>(
        &mut self,
        heap: Heap<'_>,
        object: &Object<'a>,
        locals: Option<&mut Vec<Object<'a>>>,
    ) -> Result<i64> {
        let mut tag = heap.tag(object)?;
        if tag == 0 {
            tag = self.held.len() as i64;
            heap.set_tag(object, tag)?;
            self.held.push(Held::default());
        }
        let root = &mut self.held[tag as usize].root;
        match locals {
            _ if root.is_some() => {}
            Some(locals) => {
                locals.push(object.clone());
                *root = Some(Root::Local);
            }
            None => {
                self.globals.push(Global::new(object)?);
                *root = Some(Root::Global);
            }
        }
        Ok(tag)
    }

    pub(crate) fn first_free_tag(&self) -> usize {
        self.held.len()
    }

    /// Each reference that the walk does not report, between two tags.
    pub(crate) fn references(&self) -> impl Iterator<Item = (i64, Link, i64)> {
        (0..).zip(&self.held).flat_map(|(from, held)| {
            held.references.iter().map(move |&(link, to)| (from, link, to))
        })
    }

    pub(crate) fn is_permanent(&self, tag: i64) -> bool {
        self.held.get(tag as usize).is_some_and(|held| held.is_permanent)
    }

    /// Whether, so far as the walks have shown, only we hold the object.
    #[inline]
    pub(crate) fn is_dead(&self, tag: i64) -> bool {
        self.held.get(tag as usize).is_some_and(|held| held.root.is_some() && !held.is_alive)
    }

    pub(crate) fn begin_walk(&mut self) {
        for held in &mut self.held {
            (held.is_root_seen, held.is_cut_off) = (false, false);
        }
    }

    /// Whether the last walk was kept from something that then proved to be alive.
    pub(crate) fn has_missed_some(&self) -> bool {
        self.held.iter().any(|held| held.is_cut_off && held.is_alive)
    }

    /// Whether it is our own root. We make one for each object, so a second is someone else's.
    #[inline]
    pub(crate) fn is_ours(&mut self, root: &HeapReference<'_>) -> bool {
        let kind = match (root.kind(), self.own_thread) {
            (ReferenceKind::JniGlobal, _) => Root::Global,
            (ReferenceKind::JniLocal(at), own) if own.is_none() || at.thread_id == own => {
                Root::Local
            }
            _ => return false,
        };
        match self.held.get_mut(root.target().tag() as usize) {
            Some(held) if held.root == Some(kind) => {
                !std::mem::replace(&mut held.is_root_seen, true)
            }
            _ => false,
        }
    }

    /// Whether the walk may go on from the object with this tag.
    #[inline]
    pub(crate) fn may_leave(&mut self, tag: i64) -> bool {
        if self.is_dead(tag) {
            self.held[tag as usize].is_cut_off = true;
            return false;
        }
        true
    }

    #[inline]
    pub(crate) fn mark_alive(&mut self, tag: i64) {
        if !self.is_dead(tag) {
            return;
        }
        let mut pending = vec![tag];
        while let Some(tag) = pending.pop() {
            let held = &mut self.held[tag as usize];
            if !std::mem::replace(&mut held.is_alive, true) {
                pending.extend(held.references.iter().map(|&(_, to)| to));
            }
        }
    }
}
