//! The threads that JVMTI does not show, such as the collector's and the compilers'. Only Linux lists
//! them here; elsewhere their time is in the last row.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::path::Path;
use std::sync::Mutex;
use std::time::Duration;

use jvmti::prelude::*;

use super::report::{Row, State};

const TASKS: &str = "/proc/self/task";

#[derive(Default)]
pub(super) struct Hidden(Mutex<Known>);

#[derive(Default)]
struct Known {
    /// By system thread, the part of its clock that is not to be counted.
    before: BTreeMap<u64, Duration>,
    /// The system threads that have been Java threads, whose time is in other rows.
    former: BTreeSet<u64>,
    /// How many of those were still there when they were last looked for.
    lasting: usize,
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
    fs::read_dir(TASKS).into_iter().flatten().flatten().filter_map(read).collect()
}

impl Hidden {
    /// Called for a Java thread as it ends. Its system thread may live on.
    pub(super) fn leave_out(&self, id: u64) -> Result {
        let Known { former, lasting, .. } = &mut *self.0.lock()?;
        former.insert(id);
        if former.len() > 2 * *lasting + 1024 {
            former.retain(|id| Path::new(TASKS).join(id.to_string()).exists());
            *lasting = former.len();
        }
        Ok(())
    }

    /// A row for each system thread that is not among the ids that `java` gives, or none if it cannot
    /// give them all. If it `takes` the rows, they begin again from zero.
    pub(super) fn rows(
        &self,
        java: impl FnOnce() -> Result<Option<HashSet<u64>>>,
        takes: bool,
    ) -> Result<Vec<Row>> {
        // Under the lock no Java thread can end, so each that is listed is known to be one.
        let Known { before, former, .. } = &mut *self.0.lock()?;
        let (threads, mut rows) = (system_threads(), Vec::new());
        let Some(java) = java()? else { return Ok(rows) };
        for (id, name, clock) in &threads {
            let cpu = clock.saturating_sub(before.get(id).copied().unwrap_or_default());
            if !cpu.is_zero() && !java.contains(id) && !former.contains(id) {
                rows.push(Row { name: name.clone(), cpu, count: 1, state: State::Native });
            }
        }
        if takes {
            *before = threads.into_iter().map(|(id, _, clock)| (id, clock)).collect();
        }
        Ok(rows)
    }
}
