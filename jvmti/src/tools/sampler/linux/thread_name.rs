//! The name that a thread has at the moment of a sample.

use std::collections::BTreeMap;
use std::fs;
use std::sync::{Arc, Mutex};

use super::handler::Process;
use super::timer;
use crate::hotspot::ProcessMemory;
use crate::hotspot::walk::heap::{Heap, Name, Pipes};
use crate::runtime::lock;
use crate::{Live, Result};

/// The kernel keeps this many bytes of a thread's name.
const KEPT_BY_KERNEL: usize = 15;
/// The one long name that is in no record.
const WATCHER: &str = "VM Periodic Task Thread";
/// `OF_JVM` is emptied when it has this many entries.
const MOST_KNOWN: usize = 4096;

/// The records and names of the JVM's own threads, which are never renamed, by OS id.
static OF_JVM: Mutex<BTreeMap<i32, (usize, Arc<str>)>> = Mutex::new(BTreeMap::new());

/// Looks up what the handler needs to read the heap. It is called as each sampler starts, and the
/// result is kept while that runs.
pub(super) fn prepare(vm: &Live) -> Result<Pipes> {
    Heap::prepare(vm);
    Ok(Pipes::keep())
}

/// The present name of the Java thread whose record is at this address.
pub(super) fn of(memory: &ProcessMemory, thread: usize) -> Option<Arc<str>> {
    Heap::get()?.name(memory, thread).map(Arc::from)
}

/// What the signal handler keeps of it. The default has nothing.
#[derive(Default)]
#[expect(clippy::large_enum_variant, reason = "the handler cannot allocate")]
pub(super) enum ThreadName {
    #[default]
    Unknown,
    Java(Name),
    /// It is read later, from the record. Without one, that is looked for.
    OfJvm {
        os_id: i32,
        record: Option<usize>,
    },
}

impl ThreadName {
    /// `thread` is HotSpot's record of the current thread, or zero.
    pub(super) fn take(_: &Process, thread: usize, is_java: bool) -> Self {
        if is_java {
            // SAFETY: it is the current thread's record, and that of a Java thread.
            let name = Heap::get().and_then(|heap| unsafe { heap.own_name(thread) });
            name.map_or(Self::Unknown, Self::Java)
        } else if thread != 0 {
            Self::OfJvm { os_id: timer::current_os_id(), record: Some(thread) }
        } else {
            Self::Unknown
        }
    }

    /// For a thread that no event has announced, and that has had no signal yet.
    pub(super) fn unsampled(os_id: i32) -> Self {
        Self::OfJvm { os_id, record: None }
    }

    /// `None` if it could not be read.
    pub(super) fn text(&self, memory: &ProcessMemory) -> Option<Arc<str>> {
        match *self {
            Self::Unknown => None,
            Self::Java(ref name) => Some(name.text().into()),
            Self::OfJvm { os_id, record } => of_jvm(memory, os_id, record),
        }
    }
}

/// The kernel's name for the thread confirms what is found in its record.
fn of_jvm(memory: &ProcessMemory, os_id: i32, record: Option<usize>) -> Option<Arc<str>> {
    let known = lock(&OF_JVM).get(&os_id).cloned();
    if let Some((_, name)) = known.filter(|&(known, _)| record == Some(known)) {
        return Some(name);
    }
    let (heap, short) = (Heap::get()?, kernel_name(&format!("task/{os_id}"))?);
    let search = || (short.len() == KEPT_BY_KERNEL).then(|| heap.record_of(os_id))?;
    let record = record.or_else(search)?;
    // Older JVMs leave their own threads with the name of the process.
    let is_nameless = || kernel_name(".").is_some_and(|process| process == short);
    let is_text = |name: &str| name.len() > 2 && name.bytes().all(|it| matches!(it, b' '..=b'~'));
    let name: Arc<str> = match heap.likely_name(memory, record) {
        Some(name) if is_short_for(&short, &name) || (is_text(&name) && is_nameless()) => {
            name.into()
        }
        _ if is_short_for(&short, WATCHER) => WATCHER.into(),
        _ => return None,
    };
    let mut known = lock(&OF_JVM);
    if known.len() >= MOST_KNOWN {
        known.clear();
    }
    known.insert(os_id, (record, Arc::clone(&name)));
    Some(name)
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
