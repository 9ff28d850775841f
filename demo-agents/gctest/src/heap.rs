//! What the watcher asks of the heap: work that would hang inside a pause.

use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU64, Ordering::Relaxed};

use jvmti::heap::{HeapReference, Visit};
use jvmti::java::ClassPattern;
use jvmti::prelude::*;

/// The heap's size in bytes.
#[derive(Clone, Copy)]
pub(super) struct HeapUse {
    pub(super) used: i64,
    pub(super) committed: i64,
}

/// Reads the heap's use from `java.lang.Runtime`. Unlike the management beans, that allocates no
/// object, so it causes no collection and works when the heap is full.
pub(super) struct Gauge(Global);

impl Gauge {
    /// Does the look-ups that allocate, while there is memory to spare.
    pub(super) fn new(vm: &Live) -> Result<Self> {
        let class = vm.find_class("java.lang.Runtime")?;
        let runtime: Object<'_> = class.call_static("getRuntime", "()Ljava/lang/Runtime;", &[])?;
        let gauge = Self(Global::new(&runtime)?);
        gauge.read(vm).map(|_| gauge)
    }

    pub(super) fn read(&self, vm: &Live) -> Result<HeapUse> {
        let runtime = self.0.get(vm)?;
        let bytes = |method| runtime.call::<i64>(method, "()J", &[]);
        let mut committed = bytes("totalMemory")?;
        let mut free = bytes("freeMemory")?;
        // The two figures fit together only if the heap was not resized between them.
        for _ in 0..3 {
            let now = bytes("totalMemory")?;
            if now == committed {
                break;
            }
            (committed, free) = (now, bytes("freeMemory")?);
        }
        Ok(HeapUse { used: (committed - free).max(0), committed })
    }
}

/// The bit in the tag of each tracked class, only during a walk. A `Class` can be an instance too.
const CLASS: i64 = 1;

/// Tags the instances of some classes, so that the JVM says when each is freed.
pub(super) struct Tracker {
    pattern: ClassPattern,
    class: String,
    /// The tag of its instances. Those of an earlier run's have a lower one.
    tag: i64,
    was_loaded: AtomicBool,
    has_failed: AtomicBool,
    /// These three count from the beginning of the run.
    tagged: AtomicU64,
    /// The frees that the JVM has reported.
    heard: AtomicU64,
    /// The tagged instances that were gone at the end of the run.
    gone: AtomicU64,
    /// How many were tagged and freed before this period.
    earlier: [AtomicU64; 2],
}

impl Tracker {
    pub(super) fn new(pattern: ClassPattern) -> Self {
        static LAST_TAG: AtomicI64 = AtomicI64::new(0);
        Self {
            class: pattern.to_string().replace('/', "."),
            pattern,
            tag: LAST_TAG.fetch_add(2, Relaxed) + 2,
            was_loaded: false.into(),
            has_failed: false.into(),
            tagged: 0.into(),
            heard: 0.into(),
            gone: 0.into(),
            earlier: Default::default(),
        }
    }

    /// Tags the instances that have no tag yet. A failure must not end the report of pauses.
    pub(super) fn tag_instances(&self, vm: &Live) {
        match self.walk(vm) {
            // The JVM has exited under the watcher.
            Err(error) if error.kind() == ErrorKind::WrongPhase => {}
            Err(error) if !self.has_failed.swap(true, Relaxed) => {
                vm.warn(format_args!("cannot tag the instances of {}: {error}", self.class));
            }
            _ => {}
        }
    }

    /// It follows references from the roots. A walk over all objects would show ZGC the tagged ones
    /// that are dead, and while it is marking, it would then keep them.
    fn walk(&self, vm: &Live) -> Result {
        let (heap, classes) = (vm.heap(), self.classes(vm)?);
        let tag = |reference: &HeapReference<'_>| {
            let object = reference.target();
            if object.tag() & !CLASS < self.tag {
                object.set_tag(object.tag() & CLASS | self.tag);
                self.tagged.fetch_add(1, Relaxed);
            }
            Visit::Continue
        };
        let mark =
            |bit| classes.iter().try_for_each(|it| heap.set_tag(it, heap.tag(it)? & !CLASS | bit));
        match &classes[..] {
            [] => Ok(()),
            [class] => heap.walk().of_class(class).references(None, tag),
            _ => {
                let is_tracked = |it: &HeapReference<'_>| it.target().class_tag() & CLASS != 0;
                let visit =
                    |it: &HeapReference<'_>| if is_tracked(it) { tag(it) } else { Visit::Continue };
                let walked = mark(CLASS)
                    .and_then(|()| heap.walk().class_tagged(true).references(None, visit));
                walked.and(mark(0))
            }
        }
    }

    /// Several loaders may each have a class of this name. None is kept, so each can unload.
    fn classes<'a>(&self, vm: &'a Live) -> Result<Vec<Class<'a>>> {
        let loaded = vm.classes()?;
        let classes = self.pattern.select(&loaded)?;
        if !classes.is_empty() && !self.was_loaded.swap(true, Relaxed) {
            let advice = self.pattern.advice(&loaded)?;
            advice.iter().for_each(|advice| vm.warn(format_args!("track: {advice}")));
        }
        Ok(classes)
    }

    /// A name that has matched no class, now or earlier, is probably misspelt.
    pub(super) fn warn_if_unknown(&self, vm: &Live) {
        if !self.was_loaded.load(Relaxed) && self.classes(vm).is_ok_and(|found| found.is_empty()) {
            vm.warn(format_args!(
                "track: found no class named {}; give its full name, such as java.util.Map$Entry",
                self.class
            ));
        }
    }

    pub(super) fn count_freed(&self, tag: i64) {
        self.heard.fetch_add(u64::from(tag == self.tag), Relaxed);
    }

    /// Called as the run ends, when the last frees may never be reported: whatever was tagged and has no
    /// tag any more was freed. It is done only then, because asking keeps the instances alive for a while.
    pub(super) fn settle(&self, vm: &Live) -> Result {
        loop {
            let tagged = self.tagged.load(Relaxed);
            let left = vm.heap().count_tagged(vm, &[self.tag, self.tag | CLASS])? as u64;
            // Otherwise the watcher has walked in between.
            if self.tagged.load(Relaxed) == tagged {
                self.gone.store(tagged.saturating_sub(left), Relaxed);
                return Ok(());
            }
        }
    }

    fn totals(&self) -> [u64; 2] {
        let freed = self.heard.load(Relaxed).max(self.gone.load(Relaxed));
        [self.tagged.load(Relaxed), freed]
    }

    pub(super) fn restart(&self) {
        for (earlier, total) in self.earlier.iter().zip(self.totals()) {
            earlier.store(total, Relaxed);
        }
    }

    pub(super) fn class(&self) -> &str {
        &self.class
    }

    /// How many instances were tagged, and how many tagged ones were freed, in this period.
    pub(super) fn counts(&self) -> (u64, u64) {
        let earlier = self.earlier.each_ref().map(|count| count.load(Relaxed));
        let [tagged, freed] = self.totals();
        (tagged - earlier[0], freed - earlier[1])
    }
}
