//! Threads.

use once_cell::race::OnceBox;

use super::stack::hidden_depths;
use super::{ThreadGroup, ThreadState};
use crate::context::Need;
use crate::error::{Tolerate, fail};
use crate::ffi::call::{get, has, jvmti, list};
use crate::ffi::memory::take_string;
use crate::java::exception::THROWABLE;
use crate::java::handle::{JdkClass, handle};
use crate::java::{ClassLoader, Field, Object, TypedField};
use crate::quirks::{Quirk, peers};
use crate::{Env, Live, Result, sys};

handle! {
    /// A platform or virtual thread, which may not have started or may have ended.
    ///
    /// ```no_run
    /// # use jvmti::prelude::*;
    /// # fn example(vm: &Live) -> Result {
    /// vm.add_capabilities(Capabilities::GET_THREAD_CPU_TIME)?.keep();
    /// for thread in vm.threads()? {
    ///     match thread.cpu_time() {
    ///         Ok(time) => vm.warn(format_args!("{} has used {time:?}", thread.name()?)),
    ///         // It has ended since the list was made.
    ///         Err(error) if error.kind() == ErrorKind::ThreadNotAlive => {}
    ///         Err(error) => return Err(error),
    ///     }
    /// }
    /// # Ok(()) }
    /// ```
    Thread = "java.lang.Thread", |object| {
        static ANY: JdkClass = JdkClass::new("java.lang.Thread");
        let is_thread = ANY.has_instance(object)?;
        if is_thread && Thread(object.alias()).is_virtual() {
            check_virtual_is_finished(object)?;
        }
        Ok(is_thread)
    }
}

/// Fails for a virtual thread whose constructor has yet to set its continuation.
pub(crate) fn check_virtual_is_finished(thread: &Object<'_>) -> Result {
    static VIRTUAL: JdkClass = JdkClass::new("java.lang.VirtualThread");
    VIRTUAL.has_finished_instance(thread, c"cont", c"Ljdk/internal/vm/Continuation;").map(drop)
}

/// A thread's properties. See [`Thread::info`].
#[derive(Debug)]
#[non_exhaustive]
pub struct ThreadInfo<'a> {
    /// Its name. A virtual thread's is often empty.
    pub name: String,
    /// Its priority, from 1 to 10.
    pub priority: u8,
    /// Whether the JVM may exit while it runs.
    pub is_daemon: bool,
    /// Its group, until it ends.
    pub group: Option<ThreadGroup<'a>>,
    /// Its context class loader.
    pub context_class_loader: Option<ClassLoader<'a>>,
}

impl Env {
    /// The thread that is running this code: for most events, the thread that the event is about.
    /// Fails with [`WrongPhase`](crate::ErrorKind::WrongPhase) or
    /// [`NotFound`](crate::ErrorKind::NotFound) while the JVM has not yet made its `Thread` object.
    #[doc(alias = "GetCurrentThread")]
    #[inline]
    pub fn current_thread(&self) -> Result<Thread<'_>> {
        // SAFETY: the context holds null, or the thread that its event lent.
        if let Some(thread) = unsafe { self.lent_nullable(self.lent_thread()) } {
            return Ok(thread);
        }
        self.jni()?;
        // SAFETY: the result is null or a new reference to the current thread.
        unsafe {
            self.own(get!(self, GetCurrentThread)?)
                .map(|it: Thread<'_>| Thread(it.0.assume_current()))
        }
    }

    /// An attaching thread raises events before it has a `Thread`, or inside the constructor of that.
    /// Java that asked for the object, or had to wait, would crash the JVM.
    #[inline]
    pub(crate) fn check_thread_finished(&self) -> Result {
        static THREAD: JdkClass = JdkClass::new("java.lang.Thread");
        let thread = self.current_thread()?;
        self.is_virtual.set(thread.is_virtual());
        if Quirk::UnfinishedThreads.applies() && !self.is_virtual.get() {
            THREAD.has_finished_instance(&thread, c"holder", c"Ljava/lang/Thread$FieldHolder;")?;
        }
        Ok(())
    }

    /// Every platform thread that Java can see, the library's own included.
    pub(crate) fn all_threads(&self) -> Result<Vec<Thread<'_>>> {
        self.jni()?;
        // SAFETY: the results are new references to threads.
        unsafe { Ok(self.own_all(list!(self, GetAllThreads)?)) }
    }
}

impl Live {
    /// The platform threads that are alive, agent threads included.
    #[doc(alias = "GetAllThreads")]
    pub fn threads(&self) -> Result<Vec<Thread<'_>>> {
        let mut threads = self.all_threads()?;
        threads.retain(|thread| !self.runtime().is_worker(thread));
        Ok(threads)
    }
}

impl<'a> Thread<'a> {
    /// Whether it is the thread that is running this code.
    #[inline]
    pub(crate) fn is_current(&self) -> bool {
        self.is_known_current() || self.env().current_thread().is_ok_and(|it| it == *self)
    }

    /// A field of `java.lang.Thread`, found without running Java, which could fail in a full heap.
    pub(crate) fn base_field(&self, name: &str) -> Result<Field<'a>> {
        let mut class = self.class()?;
        // `Thread` is the last class before `Object`.
        while let Some(parent) = class.superclass().filter(|parent| parent.superclass().is_some()) {
            class = parent;
        }
        class.field(name)
    }

    /// The thread's name. It is empty for a virtual thread that was given none, and several threads
    /// can have the same, so tell them apart by [`id`](Self::id).
    pub fn name(&self) -> Result<String> {
        Ok(self.info()?.name)
    }

    /// Its name, priority, group and so on.
    #[doc(alias = "GetThreadInfo")]
    pub fn info(&self) -> Result<ThreadInfo<'a>> {
        // SAFETY: the thread is live, and the string and both references are ours.
        unsafe {
            let info = get!(self, GetThreadInfo, self.as_raw())?;
            Ok(ThreadInfo {
                name: take_string(self.jvmti(), info.name).unwrap_or_default(),
                priority: info.priority as u8,
                is_daemon: info.is_daemon,
                group: self.env().own_nullable(info.thread_group),
                context_class_loader: self.env().own_nullable(info.context_class_loader),
            })
        }
    }

    /// The number that `Thread.threadId()` gives, which no other thread has. Runs no Java. Only
    /// with a [`Live`].
    pub fn id(&self) -> Result<u64> {
        static TID: OnceBox<TypedField<i64>> = OnceBox::new();
        let field = TID.get_or_try_init(|| self.base_field("tid")?.typed().map(Box::new))?;
        Ok(field.get(self.env().need_live("read a field")?, Some(self))? as u64)
    }

    /// What it is doing.
    #[doc(alias = "GetThreadState")]
    pub fn state(&self) -> Result<ThreadState> {
        let alive = self.keep_alive("GetThreadState", Quirk::UnguardedThreads);
        let Some(_alive) = alive.tolerate(sys::JVMTI_ERROR_THREAD_NOT_ALIVE)? else {
            let has_started = self.base_field("threadStatus")?.get::<i32>(Some(self))? != 0;
            return Ok(if has_started { ThreadState::TERMINATED } else { ThreadState::empty() });
        };
        // SAFETY: the thread is live.
        unsafe { get!(self, GetThreadState, self.as_raw()) }.map(ThreadState::from_bits_retain)
    }

    /// Whether it is a virtual thread.
    #[doc(alias = "IsVirtualThread")]
    pub fn is_virtual(&self) -> bool {
        let jni = self.jni().as_raw();
        // SAFETY: the table has this slot, and the thread is live.
        has!(IsVirtualThread) && unsafe { ((**jni).v19.IsVirtualThread)(jni, self.as_raw()) }
    }

    /// Interrupts it, as `Thread.interrupt` does. Needs
    /// [`SIGNAL_THREAD`](crate::Capabilities::SIGNAL_THREAD).
    #[doc(alias = "InterruptThread")]
    pub fn interrupt(&self) -> Result {
        // For a virtual thread the JVM calls Java.
        let need = if self.is_virtual() { Need::JavaAllocating(0) } else { Need::Java };
        // SAFETY: the thread is live.
        self.env().admit(need)?.run(|_| unsafe { jvmti!(self, InterruptThread, self.as_raw()) })?
    }

    /// Makes another thread throw `exception` wherever it is. Needs
    /// [`SIGNAL_THREAD`](crate::Capabilities::SIGNAL_THREAD). A virtual thread must be suspended.
    ///
    /// A thread that is in a handler throws once that has returned, and until then its calls into
    /// Java fail with [`WrongPhase`](crate::ErrorKind::WrongPhase). If such a call is already
    /// running, the exception ends the call instead.
    #[doc(alias = "StopThread")]
    pub fn stop(&self, exception: &Object<'_>) -> Result {
        THROWABLE.require(exception)?;
        if self.env().runtime().is_worker(self) {
            fail!(Refused, "cannot stop this thread: the library needs it");
        }
        if self.is_current() {
            fail!(
                Refused,
                "a thread cannot stop itself: the exception would be pending in the callback"
            );
        }
        peers::common().note_stop(exception.identity_hash()?);
        // SAFETY: both references are live, and the second is a Throwable.
        unsafe { jvmti!(self, StopThread, self.as_raw(), exception.as_raw()) }
    }

    /// The objects whose monitors it holds. Needs
    /// [`GET_OWNED_MONITOR_INFO`](crate::Capabilities::GET_OWNED_MONITOR_INFO).
    ///
    /// Fails with [`Unsupported`](crate::ErrorKind::Unsupported) on JDK 21 for another virtual
    /// thread that holds any.
    #[doc(alias = "GetOwnedMonitorInfo")]
    pub fn owned_monitors(&self) -> Result<Vec<Object<'a>>> {
        self.env().check_heap_for_frame()?;
        let _alive = self.keep_alive("GetOwnedMonitorInfo", Quirk::UnguardedThreads)?;
        // SAFETY: the thread is live, and the results that pass the check are new references.
        unsafe {
            let owned = list!(self, GetOwnedMonitorInfo, self.as_raw())?;
            self.refuse_carriers_references(owned.len())?;
            Ok(self.env().own_all(owned))
        }
    }

    /// The same, each with the depth of the frame that took it (`None` if JNI did). Needs
    /// [`GET_OWNED_MONITOR_STACK_DEPTH_INFO`](crate::Capabilities::GET_OWNED_MONITOR_STACK_DEPTH_INFO).
    #[doc(alias = "GetOwnedMonitorStackDepthInfo")]
    pub fn owned_monitor_depths(&self) -> Result<Vec<(Object<'a>, Option<usize>)>> {
        self.env().check_heap_for_frame()?;
        let _alive = self.keep_alive("GetOwnedMonitorStackDepthInfo", Quirk::UnguardedThreads)?;
        // SAFETY: the thread is live, and each monitor that passes the check is a new reference.
        unsafe {
            let owned = list!(self, GetOwnedMonitorStackDepthInfo, self.as_raw())?;
            self.refuse_carriers_references(owned.len())?;
            self.env().expect_locals(owned.len());
            let own = |entry: &sys::jvmtiMonitorStackDepthInfo| {
                Ok((self.env().own(entry.monitor)?, usize::try_from(entry.stack_depth).ok()))
            };
            let mut owned = owned.iter().map(own).collect::<Result<Vec<_>>>()?;
            if let Some(deepest) = owned.iter().filter_map(|it| it.1).max() {
                let hidden = hidden_depths(self.env(), self.as_raw(), deepest + 1)?;
                for depth in owned.iter_mut().filter_map(|it| it.1.as_mut()) {
                    *depth -= hidden.partition_point(|at| at < depth);
                }
            }
            Ok(owned)
        }
    }

    /// The carrier may reuse such references at any time.
    fn refuse_carriers_references(&self, count: usize) -> Result {
        if count > 0
            && Quirk::CarriersReferences.applies()
            && self.is_virtual()
            && !self.is_current()
        {
            fail!(
                Unsupported,
                "this JDK cannot list the monitors of another virtual thread, which holds {count}"
            );
        }
        Ok(())
    }

    /// The object whose monitor it is waiting to enter. Before JDK 23, also one that it waits on.
    /// Needs [`GET_CURRENT_CONTENDED_MONITOR`](crate::Capabilities::GET_CURRENT_CONTENDED_MONITOR).
    ///
    /// The locks of `java.util.concurrent` are not monitors. A thread that waits for one is
    /// [`PARKED`](ThreadState::PARKED), and its field `parkBlocker` says on what.
    #[doc(alias = "GetCurrentContendedMonitor")]
    pub fn contended_monitor(&self) -> Result<Option<Object<'a>>> {
        let _alive = self.keep_alive("GetCurrentContendedMonitor", Quirk::UnguardedThreads)?;
        // SAFETY: the thread is live, and the result is null or a new reference.
        unsafe {
            Ok(self.env().own_nullable(get!(self, GetCurrentContendedMonitor, self.as_raw())?))
        }
    }
}
