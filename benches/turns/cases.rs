//! What is compared.

/// What the agents do with each event. `c/jobs.c` is the reference for each.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Job {
    Noop,
    Names,
    /// The same, but safe-jvmti too asks the JVM each time.
    UncachedNames,
    Monitor,
    Stack,
    Exception,
    Alloc,
    Profile,
    Gc,
}

impl Job {
    pub(crate) fn option(self) -> &'static str {
        match self {
            Self::Noop => "noop",
            Self::Names | Self::UncachedNames => "names",
            Self::Monitor => "monitor",
            Self::Stack => "stack",
            Self::Exception => "exception",
            Self::Alloc => "alloc",
            Self::Profile => "profile",
            Self::Gc => "gc",
        }
    }

    /// The event's number in `jvmti.h`.
    pub(crate) fn event(self) -> u32 {
        const EXCEPTION: u32 = 58;
        const METHOD_ENTRY: u32 = 65;
        const GARBAGE_COLLECTION_START: u32 = 81;
        const SAMPLED_OBJECT_ALLOC: u32 = 86;
        match self {
            Self::Noop | Self::Names | Self::UncachedNames | Self::Monitor | Self::Stack => {
                METHOD_ENTRY
            }
            Self::Exception => EXCEPTION,
            Self::Alloc | Self::Profile => SAMPLED_OBJECT_ALLOC,
            Self::Gc => GARBAGE_COLLECTION_START,
        }
    }
}

/// What causes the events. The names are those in `java/Turns.java`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Work {
    Calls,
    Throws,
    Allocates,
    Collects,
    /// A C loop calls the callback that the agent gave the JVM.
    Direct,
    /// The same, freeing local references now and then.
    DirectWithLocals,
}

/// What the sides of a case do.
#[derive(Clone, Copy)]
pub(crate) enum Task {
    /// The JVM calls them.
    Callback(Job, Work),
    /// They call the JVM: an operation of `c/calls.c`, which the `jni` crate may have too.
    Call { operation: &'static str, has_peer: bool },
}

/// One row of a table.
pub(crate) struct Case {
    pub(crate) name: &'static str,
    pub(crate) task: Task,
    pub(crate) threads: u64,
    /// Operations by each thread in a turn, chosen so that a turn takes a few milliseconds.
    pub(crate) batch: u64,
    /// The least that an operation adds to the total that a side reports.
    pub(crate) adds: u64,
    /// The most that safe-jvmti is meant to take, over C.
    pub(crate) target: Option<f64>,
}

impl Case {
    const fn within(self, target: f64) -> Self {
        Self { target: Some(target), ..self }
    }
}

const fn case(name: &'static str, job: Job, work: Work, batch: u64, adds: u64) -> Case {
    Case { name, task: Task::Callback(job, work), threads: 1, batch, adds, target: None }
}

/// A call that only C and safe-jvmti make.
const fn call(name: &'static str, batch: u64, adds: u64) -> Case {
    let task = Task::Call { operation: name, has_peer: false };
    Case { name, task, threads: 1, batch, adds, target: Some(1.3) }
}

const fn call_with_peer(name: &'static str, batch: u64, adds: u64) -> Case {
    Case { task: Task::Call { operation: name, has_peer: true }, ..call(name, batch, adds) }
}

/// `run`, and `descend` at each depth from 16 to 0.
const FRAMES: u64 = 18;
const NAMES: Case = case("names", Job::Names, Work::Calls, 10_000, "Turns$Batchmix".len() as u64);
const PROFILER: Case = case("profiler", Job::Profile, Work::Allocates, 2_000, FRAMES).within(0.25);

pub(crate) const CALLBACKS: &[Case] = &[
    case("method_entry", Job::Noop, Work::Calls, 20_000, 0),
    NAMES,
    Case { name: "names_2_threads", threads: 2, ..NAMES },
    case("names_uncached", Job::UncachedNames, Work::Calls, NAMES.batch, NAMES.adds),
    PROFILER,
    Case { name: "profiler_2_threads", threads: 2, ..PROFILER },
    case("exception", Job::Exception, Work::Throws, 500, 1),
    case("sampled_object_alloc", Job::Alloc, Work::Allocates, 10_000, 1),
    case("gc_pause", Job::Gc, Work::Collects, 1, 2),
    case("direct_trampoline", Job::Noop, Work::Direct, 1_000_000, 0),
    case("direct_gc_callback", Job::Gc, Work::Direct, 100_000, 1),
    case("direct_raw_monitor", Job::Monitor, Work::Direct, 50_000, 1),
    case(
        "direct_names",
        Job::Names,
        Work::DirectWithLocals,
        20_000,
        "TurnscallDirectly".len() as u64,
    ),
    case("direct_stack", Job::Stack, Work::Direct, 2_000, FRAMES + 1),
];

pub(crate) const CALLS: &[Case] = &[
    call_with_peer("native_method", 200_000, 1).within(2.0),
    call_with_peer("native_method_3", 200_000, 3).within(2.0),
    call_with_peer("stored_field", 200_000, 1).within(20.0),
    call("typed_field", 200_000, 1).within(1.2),
    call("typed_field_3", 200_000, 1 + 2 + 3).within(1.2),
    call_with_peer("stored_method", 30_000, 2).within(3.5),
    call_with_peer("typed_method", 30_000, 1 + 2).within(1.25),
    call("typed_method_object", 30_000, 2).within(1.25),
    call_with_peer("typed_constructor", 20_000, 1).within(1.25),
    call("thread_name", 20_000, "batch".len() as u64),
    call("thread_storage", 200_000, 1),
    call_with_peer("object_class", 100_000, 1),
    call("object_size", 200_000, 1),
    call("object_tag", 100_000, 7),
    call_with_peer("read_string", 30_000, "select * from orders where id=?".len() as u64),
    call_with_peer("new_string", 30_000, 1),
    call_with_peer("array_copy", 50_000, 5),
    call_with_peer("array_element", 100_000, 1),
    call("local", 300, 1),
    call("method_name", 50_000, "read".len() as u64),
    call("heap_walk", 500_000, 0),
];
