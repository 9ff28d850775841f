//! What a thread is doing.

use crate::sys;

bitflags::bitflags! {
    /// What a thread is doing. Empty for a thread that has not started.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct ThreadState: i32 {
        /// It has started and not ended.
        const ALIVE = sys::JVMTI_THREAD_STATE_ALIVE;
        /// It has ended.
        const TERMINATED = sys::JVMTI_THREAD_STATE_TERMINATED;
        /// It can run.
        const RUNNABLE = sys::JVMTI_THREAD_STATE_RUNNABLE;
        /// It is waiting to enter a `synchronized` block.
        const BLOCKED_ON_MONITOR_ENTER = sys::JVMTI_THREAD_STATE_BLOCKED_ON_MONITOR_ENTER;
        /// It is waiting, in one of the ways below.
        const WAITING = sys::JVMTI_THREAD_STATE_WAITING;
        /// The wait has no time limit.
        const WAITING_INDEFINITELY = sys::JVMTI_THREAD_STATE_WAITING_INDEFINITELY;
        /// The wait has a time limit.
        const WAITING_WITH_TIMEOUT = sys::JVMTI_THREAD_STATE_WAITING_WITH_TIMEOUT;
        /// It is in `Thread.sleep`.
        const SLEEPING = sys::JVMTI_THREAD_STATE_SLEEPING;
        /// It is in `Object.wait`.
        const IN_OBJECT_WAIT = sys::JVMTI_THREAD_STATE_IN_OBJECT_WAIT;
        /// It is parked, as `java.util.concurrent` does.
        const PARKED = sys::JVMTI_THREAD_STATE_PARKED;
        /// An agent has suspended it.
        const SUSPENDED = sys::JVMTI_THREAD_STATE_SUSPENDED;
        /// Its interrupt flag is set.
        const INTERRUPTED = sys::JVMTI_THREAD_STATE_INTERRUPTED;
        /// It is in a native method or an agent's callback.
        const IN_NATIVE = sys::JVMTI_THREAD_STATE_IN_NATIVE;
    }
}
