//! The threads that JVMTI does not show, such as the collector's and the compilers'. Only Linux lists
//! them here; elsewhere their time is in the last row.

use std::cell::Cell;
use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::sync::Mutex;
use std::time::Duration;

use jvmti::prelude::*;

use super::report::{Row, State};

/// By system thread, how much of its clock is in other rows, or is not to be counted.
static COUNTED: Mutex<BTreeMap<u64, Duration>> = Mutex::new(BTreeMap::new());

/// Takes its thread out of `COUNTED` when that ends, since the system gives its id to another.
struct Leaving(u64);

impl Drop for Leaving {
    fn drop(&mut self) {
        if let Ok(mut counted) = COUNTED.lock() {
            counted.remove(&self.0);
        }
    }
}

thread_local!(static LEAVING: Cell<Option<Leaving>> = const { Cell::new(None) });

/// Called by a Java thread as it ends. Its system thread may live on.
pub(super) fn count_until(thread: &Thread<'_>, clock: Duration) -> Result {
    let Ok(id) = thread.os_id() else { return Ok(()) };
    if LEAVING.try_with(|leaving| leaving.set(Some(Leaving(id)))).is_ok() {
        COUNTED.lock()?.insert(id, clock);
    }
    Ok(())
}

/// Each system thread's id, name and clock.
fn system_threads() -> Vec<(u64, String, Duration)> {
    let read = |task: fs::DirEntry| {
        let name = fs::read(task.path().join("comm")).ok()?;
        let name = String::from_utf8_lossy(name.strip_suffix(b"\n")?).into_owned();
        let times = fs::read_to_string(task.path().join("schedstat")).ok()?;
        let clock = Duration::from_nanos(times.split(' ').next()?.parse().ok()?);
        Some((task.file_name().to_str()?.parse().ok()?, name, clock))
    };
    fs::read_dir("/proc/self/task").into_iter().flatten().flatten().filter_map(read).collect()
}

/// A row for each system thread but those of `java`. If it `takes` them, they begin again from zero.
pub(super) fn rows(java: &HashSet<u64>, takes: bool) -> Result<Vec<Row>> {
    let (threads, mut rows) = (system_threads(), Vec::new());
    let mut counted = COUNTED.lock()?;
    for (id, name, clock) in threads.iter().filter(|(id, ..)| !java.contains(id)) {
        let cpu = clock.saturating_sub(counted.get(id).copied().unwrap_or_default());
        if !cpu.is_zero() {
            rows.push(Row { name: name.clone(), cpu, count: 1, state: State::Native });
        }
    }
    if takes {
        *counted = threads.into_iter().map(|(id, _, clock)| (id, clock)).collect();
    }
    Ok(rows)
}
