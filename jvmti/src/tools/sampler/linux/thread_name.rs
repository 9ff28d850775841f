//! The name that a thread has at the moment of a sample.

use std::collections::BTreeMap;
use std::fs;
use std::sync::{Arc, Mutex};

use once_cell::race::OnceBox;

use super::timer;
use crate::hotspot::ProcessMemory;
use crate::hotspot::walk::heap::{Heap, Name, Pipes};
use crate::runtime::lock;
use crate::{Live, Result};

/// The kernel keeps this many bytes of a thread's name.
const KEPT_BY_KERNEL: usize = 15;
/// `KNOWN` is emptied when it has this many entries.
const MOST_KNOWN: usize = 4096;

/// A thread's record, and its name if that is better than the kernel's.
type Known = (Option<usize>, Option<Arc<str>>);

/// By OS id. The JVM's own threads are never renamed.
static KNOWN: Mutex<BTreeMap<i32, Known>> = Mutex::new(BTreeMap::new());
/// The long names that are in no record: one of the JVM's, and those of this library's threads.
static UNRECORDED: OnceBox<Vec<String>> = OnceBox::new();

/// Looks up what the handler needs to read the heap. It is called as each sampler starts, and the
/// result is kept while that runs.
pub(super) fn prepare(vm: &Live) -> Result<Pipes> {
    Heap::prepare(vm);
    UNRECORDED.get_or_init(|| {
        let ours =
            ["watchdog", "pauses", "frees"].map(|job| format!("{} {job}", vm.runtime().name));
        Box::new(ours.into_iter().chain(["VM Periodic Task Thread".to_owned()]).collect())
    });
    Ok(Pipes::keep())
}

/// What the signal handler keeps of it. The default has nothing.
#[derive(Default)]
#[expect(clippy::large_enum_variant, reason = "the handler cannot allocate")]
pub(super) enum ThreadName {
    #[default]
    Unknown,
    Java(Name),
    /// That of a thread which the application cannot see is read later, from HotSpot's record of it.
    /// Without one, that is looked for.
    Hidden {
        os_id: i32,
        record: Option<usize>,
    },
}

impl ThreadName {
    /// `thread` is HotSpot's record of the current thread, or zero.
    pub(super) fn take(thread: usize, is_java: bool) -> Self {
        if !is_java {
            let record = Some(thread).filter(|&it| it != 0);
            return Self::Hidden { os_id: timer::current_os_id(), record };
        }
        // SAFETY: it is the current thread's record, and that of a Java thread.
        let name = Heap::get().and_then(|heap| unsafe { heap.own_name(thread) });
        name.map_or(Self::Unknown, Self::Java)
    }

    /// `None` if it could not be read.
    pub(super) fn text(&self, memory: &ProcessMemory) -> Option<Arc<str>> {
        match *self {
            Self::Unknown => None,
            Self::Java(ref name) => Some(name.text().into()),
            Self::Hidden { os_id, record } => hidden(memory, os_id, record),
        }
    }
}

fn hidden(memory: &ProcessMemory, os_id: i32, record: Option<usize>) -> Option<Arc<str>> {
    let known = lock(&KNOWN).get(&os_id).cloned();
    if let Some((_, name)) = known.filter(|(known, _)| *known == record) {
        return name;
    }
    let (heap, short) = (Heap::get()?, kernel_name(&format!("task/{os_id}"))?);
    let search = || (short.len() == KEPT_BY_KERNEL).then(|| heap.record_of(os_id))?;
    let record = record.or_else(search);
    // The kernel's name confirms what is found. But older JVMs leave that as the process's.
    let is_nameless = || kernel_name(".").is_some_and(|process| process == short);
    let is_text = |name: &str| name.len() > 2 && name.bytes().all(|it| matches!(it, b' '..=b'~'));
    let name = (record.and_then(|record| heap.likely_name(memory, record)))
        .filter(|name| is_short_for(&short, name) || (is_text(name) && is_nameless()))
        .or_else(|| unrecorded(&short))
        .map(Arc::from);
    // A collection may have been in the way, so a record is tried again.
    if name.is_some() || record.is_none() {
        let mut known = lock(&KNOWN);
        if known.len() >= MOST_KNOWN {
            known.clear();
        }
        known.insert(os_id, (record, name.clone()));
    }
    name
}

/// The whole of a name that the kernel has cut, if it is one of those that are in no record.
pub(super) fn unrecorded(short: &str) -> Option<String> {
    UNRECORDED.get()?.iter().find(|name| is_short_for(short, name)).cloned()
}

fn kernel_name(folder: &str) -> Option<String> {
    let name = fs::read_to_string(format!("/proc/self/{folder}/comm")).ok()?;
    Some(name.trim_end_matches('\n').to_owned())
}

/// A long name is cut at its end, or from JDK 26 in its middle.
fn is_short_for(short: &str, name: &str) -> bool {
    let (start, end) = short.split_once("..").unwrap_or((short, ""));
    short == name
        || (short.len() == KEPT_BY_KERNEL && name.starts_with(start) && name.ends_with(end))
}
