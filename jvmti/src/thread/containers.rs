//! Lists virtual threads, which JVMTI does not. The JDK keeps them in containers, for its
//! own thread dumps.

use super::Thread;
use crate::error::fail;
use crate::ffi::call::has;
use crate::java::{Array, ClassStatus, Object};
use crate::{Live, Result};

impl Live {
    /// The virtual threads that have started and not ended, as `jcmd Thread.dump_to_file` finds them.
    /// Before JDK 19 there are none.
    ///
    /// It runs Java, and does not stop the JVM, so threads begin and end meanwhile. Under
    /// `-Djdk.trackAllThreads=false` it misses those that belong to no executor. Fails with
    /// [`Refused`](crate::ErrorKind::Refused) while this thread is initialising a class of the JDK's.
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
        // The JDK's streams need much of the JDK, and a class that finds another half made never recovers.
        for at in self.current_thread()?.stack(usize::MAX)? {
            let method = at.method();
            if method.name()? == "<clinit>" && method.class()?.loader()?.is_none() {
                fail!(Refused, "cannot list virtual threads under {method}; use an agent thread");
            }
        }
        let load = |name: &str, initialise| {
            self.resolve(None, &format!("Ljdk/internal/{name};"), initialise)
        };
        let all = load("vm/ThreadContainers", true)?;
        let mut containers =
            vec![all.call_static("root", "()Ljdk/internal/vm/ThreadContainer;", &[])?];
        // To ask each container for its children would go through all of these each time.
        let registered = to_array(&all.field("CONTAINER_REGISTRY")?.get(None)?)?;
        self.expect_locals(2 * registered.len());
        for index in 0..registered.len() {
            let weak: Object<'_> = registered.get(index)?;
            containers.extend(weak.call::<Option<Object<'_>>>(
                "get",
                "()Ljava/lang/Object;",
                &[],
            )?);
        }
        // The containers of structured concurrency are known only to the threads that own them.
        let flock = load("misc/ThreadFlock", false)?;
        let has_scopes = flock.status()?.contains(ClassStatus::INITIALIZED);
        let (container_class, mut found) = (load("vm/ThreadContainer", false)?, Vec::new());
        let newest = self.current_thread()?.base_field("headStackableScopes")?;
        while let Some(container) = containers.pop() {
            let threads =
                to_array(&container.call("threads", "()Ljava/util/stream/Stream;", &[])?)?;
            for index in 0..if has_scopes { threads.len() } else { 0 } {
                let mut next: Option<Object<'_>> = newest.get(Some(&threads.get(index)?))?;
                while let Some(scope) = next {
                    next = scope.get_field("previous")?;
                    if scope.is_instance_of(&container_class) {
                        self.expect_locals(2);
                        containers.push(scope);
                    }
                }
            }
            found.push(threads);
        }
        Ok(found)
    }
}

/// For a collection or a stream.
fn to_array<'a>(things: &Object<'a>) -> Result<Array<'a>> {
    things.call("toArray", "()[Ljava/lang/Object;", &[])
}
