//! Lists virtual threads, which JVMTI does not. The JDK keeps them in a tree of containers, for its
//! own thread dumps.

use super::Thread;
use crate::ffi::call::has;
use crate::java::{Array, Object};
use crate::{Live, Result};

impl Live {
    /// The virtual threads that have started and not ended, as `jcmd Thread.dump_to_file` finds them.
    /// Before JDK 19 there are none.
    ///
    /// It runs Java, and does not stop the JVM, so threads begin and end meanwhile. Under
    /// `-Djdk.trackAllThreads=false` it misses those that belong to no executor.
    ///
    /// ```
    /// # use jvmti::prelude::*;
    /// # fn example(vm: &Live) -> Result {
    /// for thread in vm.virtual_threads()? {
    ///     println!("#{} {:?}", thread.id()?, thread.state()?);
    /// }
    /// # Ok(()) }
    /// ```
    pub fn virtual_threads(&self) -> Result<Vec<Thread<'_>>> {
        let mut found = Vec::new();
        for threads in self.threads_by_container()? {
            self.expect_locals(threads.len());
            for index in 0..threads.len() {
                found.extend(Some(threads.get::<Thread<'_>>(index)?).filter(Thread::is_virtual));
            }
        }
        Ok(found)
    }

    /// Arrays of threads of both kinds.
    pub(crate) fn threads_by_container(&self) -> Result<Vec<Array<'_>>> {
        if !has!(IsVirtualThread) {
            return Ok(Vec::new());
        }
        let all = self.resolve(None, "Ljdk/internal/vm/ThreadContainers;", true)?;
        let root = all.call_static("root", "()Ljdk/internal/vm/ThreadContainer;", &[])?;
        let (mut containers, mut threads) = (vec![root], Vec::new());
        while let Some(container) = containers.pop() {
            let children = listed(&container, "children")?;
            self.expect_locals(children.len());
            for index in 0..children.len() {
                containers.push(children.get(index)?);
            }
            threads.push(listed(&container, "threads")?);
        }
        Ok(threads)
    }
}

fn listed<'a>(container: &Object<'a>, what: &str) -> Result<Array<'a>> {
    let stream: Object<'a> = container.call(what, "()Ljava/util/stream/Stream;", &[])?;
    stream.call("toArray", "()[Ljava/lang/Object;", &[])
}
