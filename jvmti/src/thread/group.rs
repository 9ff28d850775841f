//! Thread groups.

use std::ptr::null_mut;

use super::Thread;
use crate::context::Need;
use crate::ffi::call::{get, list};
use crate::ffi::memory::{JvmtiArray, take_string};
use crate::java::handle::handle;
use crate::quirks::Quirk;
use crate::{Live, Result};

handle! {
    /// A `java.lang.ThreadGroup`.
    ThreadGroup = "java.lang.ThreadGroup"
}

/// A group's properties. See [`ThreadGroup::info`].
#[derive(Debug)]
#[non_exhaustive]
pub struct ThreadGroupInfo<'a> {
    /// Its name.
    pub name: String,
    /// The group that it belongs to.
    pub parent: Option<ThreadGroup<'a>>,
    /// The highest priority of its threads.
    pub max_priority: u8,
    /// Its daemon flag.
    pub is_daemon: bool,
}

impl Live {
    /// The groups that have no parent: on HotSpot, only `system`.
    #[doc(alias = "GetTopThreadGroups")]
    pub fn top_thread_groups(&self) -> Result<Vec<ThreadGroup<'_>>> {
        // SAFETY: the results are new references to groups.
        unsafe { Ok(self.own_all(list!(self, GetTopThreadGroups)?)) }
    }
}

impl<'a> ThreadGroup<'a> {
    /// Its name, parent and so on.
    #[doc(alias = "GetThreadGroupInfo")]
    pub fn info(&self) -> Result<ThreadGroupInfo<'a>> {
        // SAFETY: the group is live, and the string and the reference are ours.
        unsafe {
            let info = get!(self, GetThreadGroupInfo, self.as_raw())?;
            Ok(ThreadGroupInfo {
                name: take_string(self.jvmti(), info.name).unwrap_or_default(),
                parent: self.env().own_nullable(info.parent),
                max_priority: info.max_priority as u8,
                is_daemon: info.is_daemon,
            })
        }
    }

    /// The live platform threads and the groups that are directly in this one.
    #[doc(alias = "GetThreadGroupChildren")]
    pub fn children(&self) -> Result<(Vec<Thread<'a>>, Vec<ThreadGroup<'a>>)> {
        let (env, mut count, mut threads) = (self.env(), 0, null_mut());
        let need = if Quirk::GroupsInJava.applies() { Need::JavaAllocating(0) } else { Need::Java };
        // SAFETY: the group is live, and both arrays and their references are ours. Newer JDKs call
        // Java here, hence the gate, which must not count the references before they are announced.
        unsafe {
            let groups = env.admit(need)?.run(|_| {
                let groups =
                    list!(self, GetThreadGroupChildren, self.as_raw(), &mut count, &mut threads);
                groups.inspect(|groups| env.expect_locals(count as usize + groups.len()))
            })??;
            let (mut threads, groups) =
                (env.own_all(JvmtiArray::own(env.jvmti(), threads, count)), env.own_all(groups));
            threads.retain(|thread| !env.runtime().is_worker(thread));
            Ok((threads, groups))
        }
    }
}
