//! What a walk must know about the classes before it starts, since it sees only tags.

use std::collections::HashMap;

use jvmti::heap::{Heap, HeapReference, ReferenceKind};
use jvmti::java::ClassStatus;
use jvmti::prelude::*;

use crate::names::{Loader, Names};
use crate::unwalked::{Life, Unwalked};

/// How often a walk is made at most, if it keeps missing what [`Unwalked`] holds.
pub(crate) const ATTEMPTS: u32 = 3;

/// How firmly a reference holds its target.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Strength {
    Strong,
    /// Outlasts a collection, but not for ever: a soft reference, or a wait for finalization.
    Soft,
    /// A collection would clear it, or take its referrer.
    Weak,
    /// A root that only [`Unwalked`] makes. It is followed, but says nothing about its target.
    Ours,
}

/// The classes that were loaded before a walk, tagged 1, 2, 3 and so on.
pub(crate) struct Classes {
    pub(crate) names: Names,
    pub(crate) unwalked: Unwalked,
    /// By tag: the indexes of the fields that are not strong. Only `Reference` classes have any.
    loose_fields: Vec<Vec<(usize, Strength)>>,
    /// The tag of `java.lang.Class`.
    pub(crate) class_class: i64,
}

impl Classes {
    /// Keep the handles that it returns until the last walk is over. It leaves no others behind,
    /// which a walk would take for the application's roots.
    pub(crate) fn tag<'a>(vm: &'a Live, heap: Heap<'_>) -> Result<(Self, Vec<Object<'a>>)> {
        let loaded = vm.classes()?;
        let (mut names, mut lives) = (Names::new(&loaded)?, Vec::new());
        for (tag, class) in (1..).zip(&loaded) {
            heap.set_tag(class, tag)?;
            names.learn(vm, tag, class)?;
            lives.push(life(names.class(tag), names.loader(tag)));
        }
        // Only the boot loader may define a class in `java.lang`, so these names are unique.
        let jdk = |name: &str| (0..loaded.len()).find(|&at| names.class(at as i64 + 1) == name);
        let reference = |name: &str| jdk(&format!("java.lang.ref.{name}")).map(|at| &loaded[at]);
        let Some((class_class, any_reference)) = jdk("java.lang.Class").zip(reference("Reference"))
        else {
            return Err(Error::other("the JVM does not list its own classes as loaded"));
        };
        let weak = ["WeakReference", "PhantomReference"].map(reference);

        let mut loose_fields = vec![Vec::new()];
        for class in &loaded {
            let mut loose = Vec::new();
            if class.is_subtype_of(any_reference) && class.status()?.contains(ClassStatus::PREPARED)
            {
                let is_weak = weak.iter().flatten().any(|weak| class.is_subtype_of(weak));
                loose = reference_fields(class, any_reference, is_weak)?;
            }
            loose_fields.push(loose);
        }
        let (unwalked, held) = Unwalked::hold(vm, heap, &loaded[class_class], &loaded, &lives)?;
        Ok((Self { names, unwalked, loose_fields, class_class: class_class as i64 + 1 }, held))
    }

    /// One more than the highest tag that a class had before the walk.
    pub(crate) fn tags(&self) -> usize {
        self.loose_fields.len()
    }

    /// A walk must ask this once of each reference, since it also notes what is alive.
    #[inline]
    pub(crate) fn judge(&mut self, reference: &HeapReference<'_>) -> Strength {
        let strength = match (reference.referrer(), reference.kind()) {
            (None, _) if self.unwalked.is_ours(reference) => return Strength::Ours,
            (Some(referrer), _) if !self.unwalked.may_leave(referrer.tag()) => Strength::Weak,
            (Some(referrer), &ReferenceKind::Field(index)) => {
                let loose = self.loose_fields.get(referrer.class_tag() as usize);
                let field = loose.into_iter().flatten().find(|&&(field, _)| field == index);
                field.map_or(Strength::Strong, |&(_, strength)| strength)
            }
            _ => Strength::Strong,
        };
        if strength != Strength::Weak {
            self.unwalked.mark_alive(reference.target().tag());
        }
        strength
    }

    /// After the walk: the classes that are still loaded, by tag. It also learns the names of those
    /// that were loaded just before the walk, which the walk itself has tagged.
    pub(crate) fn fetch<'a>(
        &mut self,
        vm: &'a Live,
        heap: Heap<'_>,
    ) -> Result<HashMap<i64, Class<'a>>> {
        let mut by_tag = HashMap::new();
        for class in vm.classes()? {
            let tag = heap.tag(&class)?;
            if tag > 0 {
                if tag >= self.tags() as i64 {
                    self.names.learn(vm, tag, &class)?;
                }
                by_tag.insert(tag, class);
            }
        }
        Ok(by_tag)
    }
}

/// A walk follows `referent` like any other field, and also `discovered`, the collector's own list.
fn reference_fields(
    class: &Class<'_>,
    reference: &Class<'_>,
    is_weak: bool,
) -> Result<Vec<(usize, Strength)>> {
    let mut loose = Vec::new();
    for (index, field) in class.indexed_fields()?.iter().enumerate() {
        match field.name()?.as_str() {
            _ if field.class()? != *reference => {}
            "referent" if !is_weak => loose.push((index, Strength::Soft)),
            "referent" | "discovered" => loose.push((index, Strength::Weak)),
            _ => {}
        }
    }
    Ok(loose)
}

fn life(name: &str, loader: Option<&Loader>) -> Life {
    // A lambda's class is hidden too, but stays for as long as the class that has the lambda.
    let can_go_early = name.contains('/') && !name.contains("$$Lambda");
    match loader {
        None if can_go_early => Life::Generated,
        Some(loader) if loader.is_for_reflection() => Life::Generated,
        Some(_) if can_go_early => Life::WhileUsed,
        Some(loader) if !loader.is_built_in() => Life::WithLoader,
        _ => Life::Permanent,
    }
}
