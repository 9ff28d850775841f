//! The one table of the JVM's faults, and of the ways in which its versions differ.
//!
//! A row has a name, the (JDK, update) pairs and the collectors that it applies to, and above it the
//! hazard and any upstream bug. A range is left open until a fix is known, so that an unknown JDK
//! gets the guard.

use super::Collector::{Cms, G1, GenerationalZ, Other, Shenandoah, Z};

macro_rules! quirks {
    ($($(#[$hazard:meta])+ $name:ident [$versions:pat $(, under $collectors:pat)?])+) => {
        #[derive(Clone, Copy)]
        #[allow(dead_code, reason = "some are asked for only under a feature")]
        pub(crate) enum Quirk {
            $($(#[$hazard])+ $name,)+
        }

        /// A bit for each quirk of this JVM.
        pub(super) fn resolve(version: (u32, u32), collector: super::Collector) -> u64 {
            [$(matches!(version, $versions) $(&& matches!(collector, $collectors))?),+]
                .into_iter()
                .rfold(0, |bits, applies| bits << 1 | u64::from(applies))
        }
    };
}

quirks! {
    // What remains: see `notice`.

    /// Native code that reaches a watched field from a compiled frame crashes. JDK-8224852.
    WatchedFieldInNative [(..26, _)]
    /// A clone that grows old during its allocation's sample corrupts the heap. JDK-8383421.
    AgedClones [(_, _), under GenerationalZ]
    /// The marking thread stops before the last events, and a cycle that begins later never ends.
    MarkingStopsEarly [(..9, _), under G1]
    /// Closing a shared arena can miss a compiled loop that is in the JVM for an allocation.
    MissedArenaAccess [(16.., _)]
    /// A method's ID outlives its class until some time after the unloading. JDK-8268364.
    StaleMethodIds [(..11 | 12..17, _) | (11, ..26) | (17, ..14), under G1 | Cms | Z | Shenandoah]

    // The exit.

    /// The collector stops before the last events, and whoever then waits for it waits for ever.
    CollectorStopsEarly [(..26, _), under Z | GenerationalZ | Shenandoah]
    /// A walk, or a look into a frame, first makes the objects that compiled code has done without, and so can wait for it too.
    WalkAllocates [(16..26, _), under Z | GenerationalZ | Shenandoah]
    /// An allocation needs a whole page of up to 32 MiB.
    PagedHeap [(_, _), under Z | GenerationalZ]
    /// The collector also keeps such a page for itself, and a small one for each of its threads.
    ReservedPages [(..16, _), under Z]
    /// A second thread that reports frees, as switching ObjectFree and the exit both do, waits for the
    /// first where no pause can stop it.
    FreesDeadlock [(16..27, _)]
    /// The exit waits a minute for running callbacks, where no pause can stop it. JDK-8387045.
    CallbacksHoldExit [(26.., _)]

    // Threads.

    /// A thread's record can be freed under nearly any function that is given the thread.
    UnguardedThreads [(..10, _)]
    /// The same under GetFrameCount.
    UnguardedFrameCount [(..21, _)]
    /// The same under GetThreadLocalStorage.
    UnguardedStorage [(_, _)]
    /// An attach that fails while allocations are heard leaves a record, which switching events uses.
    FailedAttach [(_, _)]
    /// So does one that succeeds while they are sampled, or while events are switched. JDK-8319935.
    SampledAttach [(19..22, _)]
    /// While an event is on that can be had for one thread, each new virtual thread gets a record. JDK-8308614.
    CostlyThreadEvents [(19..22, _)]
    /// Listing the threads that wait for a monitor crashes on one that has just begun to attach.
    WaitersOfAttaching [(23.., _)]
    /// An attaching thread raises events inside the constructor of its own `Thread`.
    UnfinishedThreads [(19.., _)]
    /// Listing the children of a thread group runs Java.
    GroupsInJava [(19.., _)]
    /// Asked for the frames of a suspended thread that has none, the JVM first waits six seconds.
    SlowWithoutFrames [(..17, _)]
    /// StopThread only queues its request.
    QueuedStops [(..17, _)]
    /// Another virtual thread's monitors are given as local references of its carrier.
    CarriersReferences [(..22, _)]

    // Frames.

    /// After a miscount of frames, Java in FramePop can remove a mark that is then removed again.
    FramePopTwice [(..25, _)]
    /// Without a variable table, any slot is read as a reference.
    UncheckedSlots [(..17, _)]
    /// Reading `this` in the native frame of a virtual thread's wait crashes.
    ThisOfWait [(24.., _)]

    // Classes and code.

    /// The class behind a lambda is anonymous, and has a descriptor such as `La/B/123;`.
    AnonymousClasses [(..15, _)]
    /// Such a class passes for modifiable, and writing out its constants crashes.
    FragileAnonymousClasses [(..9, _)]
    /// A collection crashes on an array class of an anonymous one that has no `Class` yet, as with the heap full.
    ArraysOfAnonymous [(..11, _)]
    /// A redefinition that runs out of heap frees the class file that the old version keeps.
    RedefinitionFreesClassFile [(..9, _)]
    /// So does one that fails in any other way, at the next collection. Seen in 8u192, and not in 8u265.
    FailureFreesClassFile [(8, ..265) | (9, _)]
    /// Every collection takes a Java lock, in the middle of an allocation, and that raises events.
    CollectionsTakeLock [(..9, _)]
    /// An old version of a method that was once equal to the present one gets its breakpoints for good.
    LastingTwins [(..17, _)]
    /// A thread that is entering an exception handler crashes if the breakpoint there is cleared meanwhile.
    BreakpointsOnCatch [(_, _)]
    /// A retransformation loses the names of parameters.
    LostParameterNames [(..21, _)]
    /// Once a hook has changed a class, a retransformation undoes each later redefinition. JDK-8228604.
    StaleSavedBytes [(..20, _)]
    /// The first retransformation discards all compiled code, unless an agent could retransform at launch. JDK-8324241.
    DiscardsAllCode [(..23, _)]
    /// A class that a hook changed as it loaded goes into a class archive, for later launches.
    ArchivesChangedClasses [(13..25, _)]
    /// Nobody has checked which of its own methods this JDK needs to run undisturbed.
    Unexamined [(28.., _)]
    /// Code can be freed while its CompiledMethodLoad is queued. JDK-8173361 and JDK-8305165.
    FreedWhileQueued [(8, ..382) | (9..11 | 12..15, _) | (11, ..9)]
    /// The ID of an obsolete method outlives it. JDK-8313816.
    StaleObsoleteIds [(9..11 | 12..17 | 18..21, _) | (11, ..23) | (17, ..11) | (21, ..3)]
    /// No annotation marks an intrinsic.
    UnmarkedIntrinsics [(..9, _)]
    /// `jdk.tracePinnedThreads` runs the JDK's code in the middle of unmounting a virtual thread.
    PinnedTraces [(19..24, _)]

    // The rest.

    /// A walk over all objects shows the unused ends of allocation buffers as objects.
    Fillers [(_, _), under G1 | Cms | Other]
    /// A walk from the roots crashes on a virtual thread whose constructor is running.
    WalksUnfinishedThreads [(22.., _)]
    /// A walk during an evacuation that has run out of room waits for the threads that it has paused.
    WalkMeetsEvacuation [(_, _), under Shenandoah]
    /// The bytes until an allocation's sample are counted by whole buffers, even if those go unused.
    SkewedSamples [(11..25, _)]
    /// The rest of a sampled object is taken off the gap until the next sample.
    ShortenedGaps [(11, _)]
    /// `-Xcheck:jni` wants the question for an exception after a copy that cannot throw.
    InsistentChecks [(..9, _)]
    /// It counts the local references of a callback against those that come inside its calls.
    CountsOuterReferences [(..18, _)]
    /// The tools that attach send their options in the system's encoding.
    AttachInSystemEncoding [(..24, _)]
}

impl Quirk {
    /// What is said of a fault that an agent in C meets too, and that the library cannot keep away.
    /// The manual lists these.
    pub(super) fn notice(self) -> Option<&'static str> {
        Some(match self {
            Self::WatchedFieldInNative => {
                "native code that is already running when a watch is set can crash on that field"
            }
            Self::AgedClones => {
                "generational ZGC can corrupt its heap if it collects during the sample of a clone"
            }
            Self::MarkingStopsEarly => {
                "G1 can hang the exit if a busy heap is half full while the last handlers run"
            }
            Self::MissedArenaAccess => {
                "closing a shared arena can miss a loop that allocates, more so while that is sampled"
            }
            Self::StaleMethodIds => {
                "naming another thread's frame can crash if a concurrent collection has unloaded it"
            }
            _ => return None,
        })
    }
}

/// Whether ZGC has generations, on a JDK that has no flag for it.
pub(super) fn has_only_generational_zgc(jdk: u32) -> bool {
    jdk >= 24
}

/// The descriptor of the class of shared arenas.
pub(super) fn shared_arena(jdk: u32) -> &'static str {
    match jdk {
        ..17 => "Ljdk/internal/foreign/MemoryScope$SharedScope;",
        17 | 18 => "Ljdk/internal/foreign/SharedScope;",
        _ => "Ljdk/internal/foreign/SharedSession;",
    }
}

#[cfg(feature = "probe")]
pub(crate) fn dialect() -> crate::classfile::Dialect {
    let since = |first, new, old| if crate::ffi::call::jdk() >= first { new } else { old };
    crate::classfile::Dialect {
        hidden: since(
            13,
            "Ljdk/internal/vm/annotation/Hidden;",
            "Ljava/lang/invoke/LambdaForm$Hidden;",
        ),
        annotations: since(9, "jdk/internal/vm/annotation", "java/lang/invoke"),
        unsafe_type: since(9, "Ljdk/internal/misc/Unsafe;", "Lsun/misc/Unsafe;"),
        current_carrier: since(19, "currentCarrierThread", "currentThread"),
    }
}

/// The update in a `java.vm.version` such as `25.472-b08` or `17.0.15+6`, or else the oldest.
pub(super) fn update(jdk: u32, version: &str) -> u32 {
    let mut numbers = version.split(['-', '+']).next().unwrap_or_default().split('.');
    numbers.nth(if jdk == 8 { 1 } else { 2 }).and_then(|it| it.parse().ok()).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quirk_follows_the_update_and_the_collector() {
        let has = |quirk: Quirk, jdk, version, collector| {
            resolve((jdk, update(jdk, version)), collector) >> quirk as u32 & 1 == 1
        };
        assert!(has(Quirk::FreedWhileQueued, 8, "25.372-b07", G1));
        assert!(!has(Quirk::FreedWhileQueued, 8, "25.382-b05", G1));
        assert!(has(Quirk::FreedWhileQueued, 11, "11+28", G1));
        assert!(!has(Quirk::FreedWhileQueued, 11, "11.0.9.1-internal+0-adhoc..src", G1));
        assert!(has(Quirk::CollectorStopsEarly, 8, "25.472-b08", Shenandoah));
        assert!(!has(Quirk::CollectorStopsEarly, 25, "25.0.2", G1));
        assert!(has(Quirk::Unexamined, 28, "28-ea+1", G1) && !has(Quirk::Unexamined, 27, "27", G1));
        assert!(has(Quirk::CallbacksHoldExit, 99, "99-ea+1", Other));
    }
}
