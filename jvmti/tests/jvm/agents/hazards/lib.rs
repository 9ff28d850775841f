//! Does, in safe Rust, what crashes or hangs an agent in C. The options name a scenario and may give
//! it a word: `delivery:omitted`. `Hazards.java` is the application's half.
#![forbid(unsafe_code)]

/// Prints a label, and `ok` or the kind of the error.
macro_rules! show {
    ($label:literal, $result:expr) => {
        println!("{}: {}", format_args!($label), $crate::outcome(&$result))
    };
}

mod answers;
mod arenas;
mod callbacks;
mod class_events;
mod exits;
mod frames;
mod guards;
mod helpers;
mod identifiers;
mod monitors;
mod pauses;
mod phases;
mod quirks;
mod reach;
mod storage;
mod stored;
mod strays;
mod suspensions;
mod threads;

use std::time::Duration;

use jvmti::prelude::*;

/// The native method `Hazards.agent(int step, Object argument)`.
type Call = fn(&Live, i32, Option<Object<'_>>) -> Result;

/// Events that come while the JVM is in the middle of something.
const DELICATE: [Event; 10] = [
    Event::ThreadEnd,
    Event::VirtualThreadStart,
    Event::VirtualThreadEnd,
    Event::ClassLoad,
    Event::ExceptionCatch,
    Event::MonitorWait,
    Event::MonitorWaited,
    Event::MonitorContendedEnter,
    Event::MonitorContendedEntered,
    Event::VmObjectAlloc,
];

/// A scenario's handlers. The events of the others stay off.
#[derive(Default)]
struct Hooks {
    start: Option<fn(&Live) -> Result>,
    call: Option<Call>,
    unload: Option<fn() -> Result>,
    vm_start: Option<fn(&Env) -> Result>,
    vm_death: Option<fn(&Live) -> Result>,
    thread_start: Option<fn(&Live, &Thread<'_>) -> Result>,
    thread_end: Option<fn(&Live, &Thread<'_>) -> Result>,
    virtual_start: Option<fn() -> Result>,
    class_load: Option<fn(&Env, &Class<'_>) -> Result>,
    field_access: Option<fn(&Live, &FieldUse<'_>) -> Result>,
    frame_pop: Option<fn(&Live, &Method<'_>) -> Result>,
    class_file: Option<fn(&Env, &mut ClassFile<'_>) -> Result>,
    class_prepare: Option<fn(&Env, &Class<'_>) -> Result>,
    native_bind: Option<fn(&Env, &Method<'_>) -> Result>,
    compiled: Option<fn(&Env, &Method<'_>) -> Result>,
    method_entry: Option<fn(&Live, &Method<'_>) -> Result>,
    method_exit: Option<fn(&Live) -> Result>,
    single_step: Option<fn(&Live) -> Result>,
    breakpoint: Option<fn(&Live, &Location<'_>) -> Result>,
    exception: Option<fn(&Live) -> Result>,
    sampled: Option<fn(&Live, &Object<'_>) -> Result>,
    exhausted: Option<fn(&Env) -> Result>,
    collection: Option<fn(&Pause) -> Result>,
    object_free: Option<fn(&Pause) -> Result>,
    mounting: Option<fn(&Live) -> Result>,
    /// For each of [`DELICATE`].
    delicate: Option<fn(&Live, Event) -> Result>,
}

impl Hooks {
    fn of_call(call: Call) -> Self {
        Self { call: Some(call), ..Self::default() }
    }

    fn call(&self, vm: &Live, step: i32, argument: Option<Object<'_>>) -> Result {
        self.call.map_or(Ok(()), |hook| hook(vm, step, argument))
    }
}

macro_rules! scenarios {
    ($($module:ident: $($name:ident),+;)+) => {
        fn scenario(name: &str, load: &mut Load<'_>) -> Result<Hooks> {
            match name {
                $($(stringify!($name) => $module::$name(load),)+)+
                _ => Err(Error::other(format_args!("there is no scenario {name}"))),
            }
        }
    };
}
scenarios! {
    callbacks: throwing, muting, exhaustion, stack_end, failing, meddling;
    answers: members, lines, odd_names, odd_boolean, full_heap, arrays_of_lambdas, fillers, unfinished_classes, watched, watching_the_library, pending, cloning;
    arenas: closing_arena;
    class_events: held_back, nested_hook, breeding, retransforming, misfiring, binding;
    exits: exiting_again, exiting_early, exiting_later, allocating, walking_last, cornered, collecting, freeing, outliving, sampling, freezing, stuck, leaving_suspended, exiting_unawares;
    frames: unwinding, optimised, rewriting, marking, counting_frames, breaking, breaking_in_catch, breaking_in_hook;
    suspensions: unattached, storing, exempt, waiter, woken, hidden, stopping, walking, virtual_owner;
    guards: delivery, overlapping, late, newer_events, sole_owner;
    helpers: helping, defining_helpers;
    identifiers: unloading, redefining, fields, calls, frames, boot_classes, locals, names;
    monitors: contending, counting, forgetting, waiting, destroying;
    pauses: dropping, storm, closing, spaces;
    phases: versions, early, unborn_threads, unconstructed, cpu_time;
    quirks: sharing_locks, timing_pauses, switching_frees, failing_attach, busy_at_exit, surrogates, unverified, java_in_frame_pop, redefining_twice, exiting_in_jdk, redefining_beside, java_in_hook, walking_roots, keeping_unfinished, walking_objects, exiting_in_start, compiled_code, replaying, holding_many, breaking_beside, switching_beside, subscribing_on_worker, reading_huge;
    reach: message, chosen_exceptions, early_binding, reflected, staying, staying_at_oom, self_suspension, arguments, os_ids;
    storage: lending, reading_at_exit, lending_at_exit;
    stored: typed_values, typed_mistakes, typed_redefined, typed_unloading, typed_failing;
    strays: everything;
    threads: subscribing, asking_for_waiters, inheriting, spawning, attaching, exiting, asking_blindly;
}

#[jvmti_agent]
impl Agent for Hooks {
    fn new(load: &mut Load<'_>) -> Result<Self> {
        let hooks = scenario(load.raw_options().split(':').next().unwrap_or_default(), load)?;
        let handled = [
            (Event::VmStart, hooks.vm_start.is_some()),
            (Event::ThreadStart, hooks.thread_start.is_some()),
            (Event::ClassFileLoadHook, hooks.class_file.is_some()),
            (Event::FieldAccess, hooks.field_access.is_some()),
            (Event::FramePop, hooks.frame_pop.is_some()),
            (Event::ClassPrepare, hooks.class_prepare.is_some()),
            (Event::NativeMethodBind, hooks.native_bind.is_some()),
            (Event::CompiledMethodLoad, hooks.compiled.is_some()),
            (Event::MethodEntry, hooks.method_entry.is_some()),
            (Event::MethodExit, hooks.method_exit.is_some()),
            (Event::SingleStep, hooks.single_step.is_some()),
            (Event::Breakpoint, hooks.breakpoint.is_some()),
            (Event::Exception, hooks.exception.is_some()),
            (Event::SampledObjectAlloc, hooks.sampled.is_some()),
            (Event::ResourceExhausted, hooks.exhausted.is_some()),
            (Event::GarbageCollectionFinish, hooks.collection.is_some()),
            (Event::ObjectFree, hooks.object_free.is_some()),
        ];
        for (event, _) in handled.into_iter().filter(|(_, is_handled)| !is_handled) {
            load.set_delivery(event, Delivery::Omitted);
        }
        let delivery = hooks.delicate.map_or(Delivery::Omitted, |_| Delivery::Optional);
        DELICATE.into_iter().for_each(|event| load.set_delivery(event, delivery));
        let also = [
            (Event::ThreadEnd, hooks.thread_end.is_some()),
            (Event::VirtualThreadStart, hooks.virtual_start.is_some()),
            (Event::ClassLoad, hooks.class_load.is_some()),
        ];
        for (event, _) in also.into_iter().filter(|&(_, is_handled)| is_handled) {
            load.set_delivery(event, Delivery::Required);
        }
        Ok(hooks)
    }

    fn start(&self, vm: &Live) -> Result {
        let find = || vm.find_class("Hazards");
        let class = if self.class_file.is_some() { vm.with_events(find) } else { find() };
        class?.bind_native("agent", Self::call)?;
        self.start.map_or(Ok(()), |hook| hook(vm))
    }

    fn unload(&self) -> Result {
        self.unload.map_or(Ok(()), |hook| hook())
    }

    fn vm_start(&self, env: &Env) -> Result {
        self.vm_start.unwrap()(env)
    }

    fn vm_death(&self, vm: &Live) -> Result {
        self.vm_death.map_or(Ok(()), |hook| hook(vm))
    }

    fn thread_start(&self, vm: &Live, thread: &Thread<'_>) -> Result {
        self.thread_start.unwrap()(vm, thread)
    }

    fn class_file_load_hook(&self, env: &Env, event: &mut ClassFile<'_>) -> Result {
        self.class_file.unwrap()(env, event)
    }

    fn class_prepare(&self, env: &Env, class: &Class<'_>) -> Result {
        self.class_prepare.unwrap()(env, class)
    }

    fn native_method_bind(&self, env: &Env, event: &mut NativeBinding<'_>) -> Result {
        self.native_bind.unwrap()(env, event.method())
    }

    fn compiled_method_load(&self, env: &Env, event: &CompiledMethod<'_>) -> Result {
        self.compiled.unwrap()(env, event.method())
    }

    fn method_entry(&self, vm: &Live, method: &Method<'_>) -> Result {
        self.method_entry.unwrap()(vm, method)
    }

    fn method_exit(&self, vm: &Live, _: &MethodExit<'_>) -> Result {
        self.method_exit.unwrap()(vm)
    }

    fn single_step(&self, vm: &Live, _: &Location<'_>) -> Result {
        self.single_step.unwrap()(vm)
    }

    fn breakpoint(&self, vm: &Live, location: &Location<'_>) -> Result {
        self.breakpoint.unwrap()(vm, location)
    }

    fn exception(&self, vm: &Live, _: &Thrown<'_>) -> Result {
        self.exception.unwrap()(vm)
    }

    fn sampled_object_alloc(&self, vm: &Live, event: &Allocation<'_>) -> Result {
        self.sampled.unwrap()(vm, event.object())
    }

    fn resource_exhausted(&self, env: &Env, _: &Exhaustion<'_>) -> Result {
        self.exhausted.unwrap()(env)
    }

    fn garbage_collection_finish(&self, pause: &Pause) -> Result {
        self.collection.unwrap()(pause)
    }

    fn object_free(&self, pause: &Pause, _: i64) -> Result {
        self.object_free.unwrap()(pause)
    }

    fn extension_event(&self, _: &Pause, event: &ExtensionEvent<'_>) -> Result {
        event.live().map_or(Ok(()), self.mounting.unwrap())
    }

    fn field_access(&self, vm: &Live, event: &FieldUse<'_>) -> Result {
        self.field_access.unwrap()(vm, event)
    }

    fn frame_pop(&self, vm: &Live, method: &Method<'_>, _: bool) -> Result {
        self.frame_pop.unwrap()(vm, method)
    }

    fn thread_end(&self, vm: &Live, thread: &Thread<'_>) -> Result {
        match self.thread_end {
            Some(hook) => hook(vm, thread),
            None => self.delicate.unwrap()(vm, Event::ThreadEnd),
        }
    }

    fn virtual_thread_start(&self, vm: &Live, _: &Thread<'_>) -> Result {
        match self.virtual_start {
            Some(hook) => hook(),
            None => self.delicate.unwrap()(vm, Event::VirtualThreadStart),
        }
    }

    fn virtual_thread_end(&self, vm: &Live, _: &Thread<'_>) -> Result {
        self.delicate.unwrap()(vm, Event::VirtualThreadEnd)
    }

    fn exception_catch(&self, vm: &Live, _: &Location<'_>, _: &Object<'_>) -> Result {
        self.delicate.unwrap()(vm, Event::ExceptionCatch)
    }

    fn monitor_wait(&self, vm: &Live, _: &Object<'_>, _: Option<Duration>) -> Result {
        self.delicate.unwrap()(vm, Event::MonitorWait)
    }

    fn monitor_waited(&self, vm: &Live, _: &Object<'_>, _: bool) -> Result {
        self.delicate.unwrap()(vm, Event::MonitorWaited)
    }

    fn monitor_contended_enter(&self, vm: &Live, _: &Object<'_>) -> Result {
        self.delicate.unwrap()(vm, Event::MonitorContendedEnter)
    }

    fn monitor_contended_entered(&self, vm: &Live, _: &Object<'_>) -> Result {
        self.delicate.unwrap()(vm, Event::MonitorContendedEntered)
    }

    fn vm_object_alloc(&self, vm: &Live, _: &Allocation<'_>) -> Result {
        self.delicate.unwrap()(vm, Event::VmObjectAlloc)
    }

    fn class_load(&self, env: &Env, class: &Class<'_>) -> Result {
        match self.class_load {
            Some(hook) => hook(env, class),
            None => env.live().map_or(Ok(()), |vm| self.delicate.unwrap()(vm, Event::ClassLoad)),
        }
    }
}

/// What follows the scenario's name in the options.
fn word<'a>(load: &Load<'a>) -> &'a str {
    load.raw_options().split_once(':').map_or("", |(_, word)| word)
}

/// The same, once the agent is loaded.
fn word_of(env: &Env) -> Result<String> {
    Ok(env.agent_info()?.options().split_once(':').map_or("", |(_, word)| word).to_owned())
}

/// Has an agent thread do `round` over and over, whatever comes of it.
fn forever(vm: &Live, round: fn(&Live) -> Result) -> Result {
    let repeat = move |vm: &Live| loop {
        let _ = round(vm);
        std::thread::sleep(Duration::from_millis(1));
    };
    vm.spawn("sampler", repeat).map(drop)
}

fn outcome<T>(result: &Result<T>) -> String {
    result.as_ref().map_or_else(|error| format!("{:?}", error.kind()), |_| "ok".to_owned())
}

/// Waits for something that another thread does. The JVM's time limit ends a wait that is in vain.
fn until(mut condition: impl FnMut() -> Result<bool>) -> Result {
    while !condition()? {
        std::thread::sleep(Duration::from_millis(5));
    }
    Ok(())
}

fn collect_until(vm: &Live, mut condition: impl FnMut() -> Result<bool>) -> Result {
    until(|| vm.collect_garbage().and_then(|()| condition()))
}

/// Runs a little Java, which allocates.
fn run_java(vm: &Live) -> Result<String> {
    vm.find_class("java.lang.Integer")?.call_static("toString", "(I)Ljava/lang/String;", &[&1234])
}
