//! The functions that the JVM calls, one for each event. Each wraps the C arguments and no more.
//!
//! The JVM lends every reference, string and array until the callback returns, and no handle
//! outlives its context. The comments below say what else each step relies on.

use std::ffi::{c_char, c_void};
use std::ptr::null_mut;
use std::time::Duration;

use jni_sys::{JNIEnv, jboolean, jfieldID, jint, jlong, jmethodID, jobject, jvalue};

use super::dispatch::{Call, class_event};
use super::{death, load};
use crate::context::state::{self, Marks};
use crate::context::{Caller, ContextKind};
use crate::event::*;
use crate::ffi::memory::{slice, view_string};
use crate::java::breakpoint::deliver;
use crate::java::{Class, Field, Location, Method, MethodId, Value};
use crate::quirks::callbacks::Running;
use crate::quirks::reference_lock::hides_contention;
use crate::quirks::{Quirk, attaching};
use crate::runtime::contain::Culprit;
use crate::runtime::watchdog::Watched;
use crate::sys::{self, jvmtiEnv};
use crate::system::exit::Progress;
use crate::{Agent, Env, Event, Live, Result};

/// Defines trampolines. In each body, `call` holds the event and the leading arguments that are in
/// brackets. The bodies are not `unsafe` blocks.
macro_rules! trampolines {
    ($(
        $event:ident: fn $name:ident[$call:ident $(, $jni:ident $(, $thread:ident)?)?]
        ($($parameter:ident: $type:ty),*) $body:block
    )+) => {$(
        /// # Safety
        /// Only the JVM calls this, for the event of the same name.
        pub(super) unsafe extern "system" fn $name<A: Agent>(
            _: *mut jvmtiEnv,
            $($jni: *mut JNIEnv, $($thread: jobject,)?)?
            $($parameter: $type),*
        ) {
            const { assert!(Event::$event.is_handled_by(&[stringify!($name)])) };
            // SAFETY: upheld by the caller, and the event is the one of that name.
            let $call = unsafe {
                Call::new(Event::$event, or_null!($($jni)?), or_null!($($($thread)?)?))
            };
            $body
        }
    )+};
}

macro_rules! or_null {
    () => {
        null_mut()
    };
    ($value:ident) => {
        $value
    };
}

/// # Safety
/// As for [`Method::lent`].
#[inline(always)]
unsafe fn at(env: &Env, method: jmethodID, index: jlong) -> Location<'_> {
    // SAFETY: upheld by the caller.
    Location::new(unsafe { Method::lent(env, method) }, index)
}

/// # Safety
/// These are the arguments of the field event that is running.
#[inline(always)]
unsafe fn field_use(
    vm: &Live,
    (method, index): (jmethodID, jlong),
    (class, object, field): (jobject, jobject, jfieldID),
) -> FieldUse<'_> {
    // SAFETY: the class has the field, the object is null or has it, and the method is running.
    let (field, object, location) =
        unsafe { (Field::lent(vm, class, field), vm.lent_nullable(object), at(vm, method, index)) };
    FieldUse { field, object, location }
}

/// # Safety
/// These are the arguments of the allocation event that is running.
#[inline(always)]
unsafe fn allocation(
    vm: &Live,
    object: jobject,
    class: jobject,
    size: jlong,
) -> Result<Allocation<'_>> {
    vm.expect_outer_locals_if_redefining();
    // SAFETY: the first is any object, and the second is its class, which is loaded.
    let (object, class) = unsafe { (vm.lent(object)?, vm.lent(class)?) };
    Ok(Allocation { object, class, size: size as u64 })
}

fn deliver_or_hold<A: Agent>(env: &Env, event: Event, class: &Class<'_>) -> Result {
    if env.runtime().is_muted() {
        return env.hold_back(event, class);
    }
    let watched =
        if event == Event::ClassLoad { Watched::ClassLoad } else { Watched::ClassPrepare };
    let _watch = env.live().map(|vm| vm.runtime().watch(watched));
    class_event::<A>(env, event, class)
}

/// # Safety
/// Only the JVM calls this, for VMInit.
pub(super) unsafe extern "system" fn vm_init<A: Agent>(
    _: *mut jvmtiEnv,
    jni: *mut JNIEnv,
    thread: jobject,
) {
    // SAFETY: the JVM has just become live, and calls on its main thread with these arguments.
    let caller = unsafe { Caller::new(ContextKind::Live, jni, thread) };
    let _running = Running::begin();
    A::slot().runtime.serve(caller, Culprit::Other("start"), |vm| {
        load::on_vm_init::<A>(vm);
        Ok(())
    });
}

/// Marks the thread on a JVM that has the quirk, until the result is dropped.
#[inline(always)]
fn mark_for(quirk: Quirk, marks: Marks) -> Option<state::Marked> {
    quirk.applies().then(|| state::mark(marks))
}

trampolines! {
    VmDeath: fn vm_death[call, jni]() {
        death::on_vm_death::<A>(call.caller(&A::slot().runtime));
    }

    VmStart: fn vm_start[call, jni]() {
        call.any_phase::<A>(|agent, env| agent.vm_start(env));
    }

    ThreadStart: fn thread_start[call, jni, thread]() {
        attaching::has_attached();
        call.live::<A>(|agent, vm| agent.thread_start(vm, &vm.current_thread()?));
    }

    ThreadEnd: fn thread_end[call, jni, thread]() {
        call.live::<A>(|agent, vm| {
            let is_last = vm.notice_exiting_thread() || vm.exit_has_reached(Progress::Halting);
            let _watch = is_last.then(|| vm.runtime().watch(Watched::LastThreadEnd));
            agent.thread_end(vm, &vm.current_thread()?)
        });
    }

    VirtualThreadStart: fn virtual_thread_start[call, jni, thread]() {
        call.live::<A>(|agent, vm| agent.virtual_thread_start(vm, &vm.current_thread()?));
    }

    VirtualThreadEnd: fn virtual_thread_end[call, jni, thread]() {
        call.live::<A>(|agent, vm| agent.virtual_thread_end(vm, &vm.current_thread()?));
    }

    ClassFileLoadHook: fn class_file_load_hook[call, jni](
        redefined: jobject, loader: jobject, name: *const c_char, domain: jobject, len: jint,
        bytes: *const u8, new_len: *mut jint, new_bytes: *mut *mut u8
    ) {
        let _marked = match (redefined.is_null(), loader.is_null()) {
            (false, _) => Some(state::mark(Marks::REDEFINING)),
            (true, is_boot) => is_boot.then(|| state::mark(Marks::BOOT_HOOK)),
        };
        call.any_phase::<A>(|agent, env| {
            // SAFETY: the JVM lends the bytes, and the two places for new ones to this agent alone.
            let (bytes, new) = unsafe { (slice(bytes, len), (&mut *new_len, &mut *new_bytes)) };
            // SAFETY: these are the event's own arguments.
            let mut file = unsafe { ClassFile::new(env, redefined, loader, name, domain, bytes, new) };
            let _watch = env.live().map(|vm| vm.runtime().watch(Watched::ClassFileHook));
            let (hooking, bit) = (&state::current().hooking, env.runtime().connection().bit);
            // The hook would recurse on the classes that it loads itself.
            if hooking.get() & bit != 0 && env.runtime().is_muted() {
                return Ok(());
            }
            let _hooking = state::with(hooking, hooking.get() | bit);
            agent.class_file_load_hook(env, &mut file)
        });
    }

    ClassLoad: fn class_load[call, jni, thread](class: jobject) {
        call.any_phase::<A>(|_, env| {
            // SAFETY: it is a class that is loaded.
            deliver_or_hold::<A>(env, Event::ClassLoad, &unsafe { env.lent(class) }?)
        });
    }

    ClassPrepare: fn class_prepare[call, jni, thread](class: jobject) {
        call.any_phase::<A>(|_, env| {
            // SAFETY: it is a class that is loaded.
            deliver_or_hold::<A>(env, Event::ClassPrepare, &unsafe { env.lent(class) }?)
        });
    }

    Exception: fn exception[call, jni, thread](
        method: jmethodID, index: jlong, exception: jobject, catcher: jmethodID, catch_index: jlong
    ) {
        call.live::<A>(|agent, vm| {
            // SAFETY: it is an object, and the method is on this thread's stack.
            let (exception, location) = unsafe { (vm.lent(exception)?, at(vm, method, index)) };
            // SAFETY: the catcher is on this thread's stack too.
            let catch = (!catcher.is_null()).then(|| unsafe { at(vm, catcher, catch_index) });
            agent.exception(vm, &Thrown { exception, location, catch })
        });
    }

    ExceptionCatch: fn exception_catch[call, jni, thread](
        method: jmethodID, index: jlong, exception: jobject
    ) {
        call.live::<A>(|agent, vm| {
            // SAFETY: it is an object, and the method is on this thread's stack.
            let (exception, location) = unsafe { (vm.lent(exception)?, at(vm, method, index)) };
            agent.exception_catch(vm, &location, &exception)
        });
    }

    SingleStep: fn single_step[call, jni, thread](method: jmethodID, index: jlong) {
        // SAFETY: the method is on this thread's stack.
        call.live::<A>(|agent, vm| agent.single_step(vm, &unsafe { at(vm, method, index) }));
    }

    FramePop: fn frame_pop[call, jni, thread](method: jmethodID, by_exception: jboolean) {
        let _marked = mark_for(Quirk::FramePopTwice, Marks::FRAME_POP);
        call.live::<A>(|agent, vm| {
            // SAFETY: the method is still on this thread's stack.
            agent.frame_pop(vm, &unsafe { Method::lent(vm, method) }, by_exception)
        });
    }

    Breakpoint: fn breakpoint[call, jni, thread](method: jmethodID, index: jlong) {
        call.live::<A>(|agent, vm| {
            // SAFETY: the method is on this thread's stack.
            deliver(&unsafe { at(vm, method, index) }, |location| agent.breakpoint(vm, location))
        });
    }

    FieldAccess: fn field_access[call, jni, thread](
        method: jmethodID, index: jlong, class: jobject, object: jobject, field: jfieldID
    ) {
        call.live::<A>(|agent, vm| {
            // SAFETY: these are the event's own arguments.
            agent.field_access(vm, &unsafe { field_use(vm, (method, index), (class, object, field)) })
        });
    }

    FieldModification: fn field_modification[call, jni, thread](
        method: jmethodID, index: jlong, class: jobject, object: jobject, field: jfieldID,
        code: c_char, value: jvalue
    ) {
        call.live::<A>(|agent, vm| {
            // SAFETY: these are the event's own arguments.
            let event = unsafe { field_use(vm, (method, index), (class, object, field)) };
            // SAFETY: the JVM set the member that `code` names.
            let value = unsafe { Value::lent(vm, u8::from_ne_bytes(code.to_ne_bytes()), value) };
            agent.field_modification(vm, &event, &value)
        });
    }

    MethodEntry: fn method_entry[call, jni, thread](method: jmethodID) {
        // SAFETY: the method is on this thread's stack.
        call.live::<A>(|agent, vm| agent.method_entry(vm, &unsafe { Method::lent(vm, method) }));
    }

    MethodExit: fn method_exit[call, jni, thread](
        method: jmethodID, by_exception: jboolean, value: jvalue
    ) {
        call.live::<A>(|agent, vm| {
            let returned = (!by_exception).then_some(value);
            // SAFETY: the method is still on this thread's stack, and that is its result.
            agent.method_exit(vm, &unsafe { MethodExit::new(Method::lent(vm, method), returned) })
        });
    }

    NativeMethodBind: fn native_method_bind[call, jni, thread](
        method: jmethodID, address: *mut c_void, new_address: *mut *mut c_void
    ) {
        call.any_phase::<A>(|agent, env| {
            // SAFETY: whoever binds the method keeps its class loaded, and the JVM lends the place
            // for a new address to this agent alone.
            let (method, new_address) = unsafe { (Method::lent(env, method), &mut *new_address) };
            agent.native_method_bind(env, &mut NativeBinding::new(method, address, new_address))
        });
    }

    CompiledMethodLoad: fn compiled_method_load[call](
        method: jmethodID, size: jint, address: *const c_void, map_len: jint,
        map: *const sys::jvmtiAddrLocationMap, records: *const c_void
    ) {
        call.with_current_jni(&A::slot().runtime).any_phase::<A>(|agent, env| {
            let code = address as usize..address as usize + size as usize;
            // SAFETY: the JVM keeps the code, and so its class, while it reports it.
            let (method, map) = unsafe { (Method::lent(env, method), slice(map, map_len)) };
            // SAFETY: these are the event's own records.
            let event = unsafe { CompiledMethod::new(method, code, map, records.cast()) };
            agent.compiled_method_load(env, &event)
        });
    }

    CompiledMethodUnload: fn compiled_method_unload[call](method: jmethodID, address: *const c_void) {
        call.any_phase::<A>(|agent, env| {
            agent.compiled_method_unload(env, MethodId::of(method), address as usize)
        });
    }

    DynamicCodeGenerated: fn dynamic_code_generated[call](
        name: *const c_char, address: *const c_void, size: jint
    ) {
        call.any_phase::<A>(|agent, env| {
            let code = address as usize..address as usize + size as usize;
            // SAFETY: the name is null or a terminated string.
            let name = unsafe { view_string(name) }.unwrap_or_default();
            agent.dynamic_code_generated(env, &name, code)
        });
    }

    DataDumpRequest: fn data_dump_request[call]() {
        if const { Event::DataDumpRequest.is_handled_by(A::HANDLERS) } {
            call.dump::<A>(|agent, vm| agent.data_dump_request(vm));
        } else if let Some(hooks) = A::slot().runtime.hooks() {
            (hooks.dump)(call);
        }
    }

    MonitorWait: fn monitor_wait[call, jni, thread](object: jobject, millis: jlong) {
        let timeout = (millis > 0).then(|| Duration::from_millis(millis as u64));
        // SAFETY: it is an object.
        call.live::<A>(|agent, vm| agent.monitor_wait(vm, &unsafe { vm.lent(object) }?, timeout));
    }

    MonitorWaited: fn monitor_waited[call, jni, thread](object: jobject, timed_out: jboolean) {
        // SAFETY: it is an object.
        call.live::<A>(|agent, vm| agent.monitor_waited(vm, &unsafe { vm.lent(object) }?, timed_out));
    }

    MonitorContendedEnter: fn monitor_contended_enter[call, jni, thread](object: jobject) {
        call.live::<A>(|agent, vm| {
            // SAFETY: it is an object.
            let object = unsafe { vm.lent(object) }?;
            if hides_contention(&object)? { Ok(()) } else { agent.monitor_contended_enter(vm, &object) }
        });
    }

    MonitorContendedEntered: fn monitor_contended_entered[call, jni, thread](object: jobject) {
        call.live::<A>(|agent, vm| {
            // SAFETY: it is an object.
            let object = unsafe { vm.lent(object) }?;
            if hides_contention(&object)? { Ok(()) } else { agent.monitor_contended_entered(vm, &object) }
        });
    }

    ResourceExhausted: fn resource_exhausted[call, jni](
        flags: jint, _reserved: *const c_void, description: *const c_char
    ) {
        call.any_phase::<A>(|agent, env| {
            // SAFETY: the description is null or a terminated string.
            let description = unsafe { view_string(description) }.unwrap_or_default();
            agent.resource_exhausted(env, &Exhaustion { flags, description })
        });
    }

    GarbageCollectionStart: fn garbage_collection_start[call]() {
        call.pause::<A>(|agent, pause| agent.garbage_collection_start(pause));
    }

    GarbageCollectionFinish: fn garbage_collection_finish[call]() {
        call.pause::<A>(|agent, pause| agent.garbage_collection_finish(pause));
    }

    ObjectFree: fn object_free[call](tag: jlong) {
        call.pause::<A>(move |agent, pause| agent.object_free(pause, tag));
    }

    VmObjectAlloc: fn vm_object_alloc[call, jni, thread](object: jobject, class: jobject, size: jlong) {
        call.live::<A>(|agent, vm| {
            // The JVM reports these as its function returns, even if that throws.
            vm.with_pending_aside(|| {
                // SAFETY: these are the event's own arguments.
                agent.vm_object_alloc(vm, &unsafe { allocation(vm, object, class, size) }?)
            })
        });
    }

    SampledObjectAlloc: fn sampled_object_alloc[call, jni, thread](
        object: jobject, class: jobject, size: jlong
    ) {
        let _marked = mark_for(Quirk::AgedClones, Marks::ALLOCATING);
        call.live::<A>(|agent, vm| {
            // SAFETY: these are the event's own arguments.
            agent.sampled_object_alloc(vm, &unsafe { allocation(vm, object, class, size) }?)
        });
    }
}
