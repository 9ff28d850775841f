//! Loading an agent.

use std::ffi::{CStr, c_char, c_void};
use std::path::PathBuf;
use std::ptr::null_mut;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Instant, SystemTime};

use jni_sys::{JNI_ERR, JNI_OK, JNI_VERSION_1_8, JavaVM, jint};

use super::{c_api, dispatch};
use crate::context::{Caller, ContextKind};
use crate::error::fail;
use crate::ffi::call::Jvmti;
use crate::ffi::library::Library;
use crate::ffi::os_text;
use crate::output::voice::Loading;
use crate::quirks::{self, Quirk, attaching};
use crate::runtime::contain::contain;
use crate::runtime::worker::Role;
use crate::runtime::{Connection, Runtime, Slot, Stage, lock};
use crate::{Agent, AgentInfo, Env, ErrorKind, Event, Live, Load, Result, output, sys};

/// Every agent in this library that has connected to the JVM.
static AGENTS: Mutex<Vec<&'static Runtime>> = Mutex::new(Vec::new());

pub(super) fn runtimes() -> Vec<&'static Runtime> {
    lock(&AGENTS).clone()
}

/// The agents in this library that are loaded.
pub(crate) fn loaded_agents() -> Vec<AgentInfo> {
    runtimes().iter().filter_map(|runtime| runtime.info()).collect()
}

/// `Agent_OnLoad` and `Agent_OnAttach`. The JVM's phase tells them apart. `linked` is set for the
/// entry points that carry the agent's name: there the process is a host's, and `help` must not end it.
/// `at_launch` comes before the agent's `new`, if the JVM is being launched.
///
/// # Safety
/// The JVM, or an agent that it is loading, calls this with the JVM's own pointer. `options` is
/// null or a terminated string.
pub(crate) unsafe fn on_load<A: Agent>(
    vm: *mut c_void,
    options: *const c_char,
    linked: bool,
    at_launch: fn(&Env) -> Result,
) -> jint {
    // SAFETY: upheld by the caller.
    unsafe { load_and_report::<A>(vm, options, Door::Agent { linked, at_launch }) }
}

/// The entry point that a load came through.
#[derive(Clone, Copy)]
enum Door {
    Agent { linked: bool, at_launch: fn(&Env) -> Result },
    LoadLibrary { note_loader: fn(&Live) -> Result },
}

/// # Safety
/// As for [`on_load`].
unsafe fn load_and_report<A: Agent>(vm: *mut c_void, options: *const c_char, door: Door) -> jint {
    let runtime = &A::slot().runtime;
    // SAFETY: upheld by the caller.
    let options = (!options.is_null()).then(|| unsafe { CStr::from_ptr(options) }.to_bytes());
    // SAFETY: upheld by the caller.
    let loaded = contain(|| unsafe { load::<A>(vm.cast(), options.unwrap_or_default(), door) });
    c_api::record_load(runtime.name, loaded.as_ref().err());
    let is_launch = runtime.stage() == Stage::Starting;
    let status = match loaded {
        Ok(()) => JNI_OK,
        Err(help) if help.kind() == ErrorKind::Help => {
            let text = help.to_string();
            if !runtime.voice.log(text.trim_end()) || is_launch {
                output::print(text.trim_end());
            }
            if matches!(door, Door::Agent { linked: false, .. }) && is_launch {
                std::process::exit(0);
            }
            JNI_OK
        }
        Err(error) => {
            let line = format!("{}: {error}", runtime.name);
            // A JVM that will not start should not seem to give no reason.
            if !runtime.voice.log(&line) || is_launch {
                output::warn(format_args!("{line}"));
            }
            JNI_ERR
        }
    };
    runtime.voice.end_load();
    status
}

/// `JNI_OnLoad`: starts the agent without options, unless it is running.
///
/// # Safety
/// The JVM calls this with its own pointer.
pub unsafe fn on_jni_load<A: Agent>(vm: *mut c_void) -> jint {
    let door = Door::LoadLibrary { note_loader: Live::note_home_loader };
    // SAFETY: upheld by the caller.
    let load = || unsafe { load_and_report::<A>(vm, null_mut(), door) };
    let running = A::slot().agent().is_some() || load() == JNI_OK;
    // A statically linked library must ask for 1.8 or newer.
    if running { JNI_VERSION_1_8 } else { JNI_ERR }
}

/// # Safety
/// As for [`on_load`].
unsafe fn load<A: Agent>(vm: *mut JavaVM, options: &[u8], door: Door) -> Result {
    if cfg!(all(target_arch = "x86", not(windows))) {
        fail!(
            Unsupported,
            "32-bit x86 is not supported, because there the JVM does not align the stack as Rust \
             requires; use a 64-bit JVM"
        );
    }
    let (runtime, began) = (&A::slot().runtime, (SystemTime::now(), Instant::now()));
    let path = Library::pin(std::ptr::from_ref(runtime).cast()).and_then(|library| library.path);
    let _one_at_a_time = lock(&runtime.loading);
    // SAFETY: upheld by the caller, and the library has just been pinned.
    runtime.connection.get_or_try_init(|| unsafe { connect(runtime, vm) })?;
    runtime.quieten_panics();
    // SAFETY: the JVM called this thread.
    let (kind, jni) = match (unsafe { runtime.jvmti().phase() }, runtime.current_jni()) {
        (sys::JVMTI_PHASE_ONLOAD, _) => (ContextKind::OnLoad, null_mut()),
        (sys::JVMTI_PHASE_LIVE, Some(jni)) => (ContextKind::Live, jni),
        _ => fail!(WrongPhase, "an agent loads only at launch, or into a JVM that is running"),
    };
    // SAFETY: the phase says so.
    let caller = unsafe { Caller::new(kind, jni, null_mut()) };
    runtime.lend(caller, |env| {
        let loaded = load_with::<A>(env, options, door, path, began);
        env.deliver_held_events();
        loaded
    })
}

/// # Safety
/// As for [`on_load`], and the library is pinned.
unsafe fn connect(runtime: &'static Runtime, vm: *mut JavaVM) -> Result<Connection> {
    // SAFETY: upheld by the caller.
    unsafe {
        attaching::intercept(vm);
        runtime.jvmti.store(Jvmti::create(vm)?.as_raw(), Relaxed);
        #[cfg(unix)]
        super::death::follow_process_exit();
    }
    let mut agents = lock(&AGENTS);
    agents.push(runtime);
    Ok(Connection { vm, bit: 1 << (agents.len() % 64) })
}

fn load_with<A: Agent>(
    env: &Env,
    options: &[u8],
    door: Door,
    path: Option<PathBuf>,
    (began, clock): (SystemTime, Instant),
) -> Result {
    let (slot, runtime, attached) = (A::slot(), env.runtime(), env.live().is_some());
    quirks::resolve(env)?;
    let is_utf8 = attached && !Quirk::AttachInSystemEncoding.applies();
    let options = if is_utf8 { options.into() } else { os_text::from_system(options) };
    let Ok(options) = std::str::from_utf8(&options) else {
        fail!(InvalidInput, "the options are not UTF-8 text");
    };
    let (caller, options) = output::caller::Caller::take(options)?;
    let mut load = Load::new(env, options);
    static LAUNCH_LOADS: AtomicUsize = AtomicUsize::new(0);
    let launch_number = (!attached).then(|| LAUNCH_LOADS.fetch_add(1, Relaxed));
    let _loading = Loading { voice: &runtime.voice, launch_number }.begin();
    if let Some(agent) = slot.agent() {
        // The first load has seen to them.
        load.finish_guards()?;
        let Some(_turn) = runtime.turn() else { fail!(WrongPhase, "the JVM is exiting") };
        // Only now, so that it does not take the messages of a report that was being written.
        runtime.voice.set_caller(caller);
        return contain(|| match runtime.hooks() {
            Some(hooks) => (hooks.load_again)(&load),
            None => agent.load_again(&load),
        });
    }

    runtime.voice.set_caller(caller);
    runtime.ledger.open(env)?;
    if !const { has_only_new::<A>() } {
        load.prepare_guards();
        load.finish_guards()?;
    }
    match (env.live(), door) {
        (Some(vm), Door::LoadLibrary { note_loader }) => note_loader(vm)?,
        (Some(vm), Door::Agent { .. }) => vm.set_home_loader(None),
        (None, Door::Agent { at_launch, .. }) => at_launch(env)?,
        (None, Door::LoadLibrary { .. }) => {}
    }
    if cfg!(panic = "abort") {
        env.warn("built with panic = \"abort\", so a panic in this agent kills the JVM");
    }
    *lock(&runtime.info) = Some(AgentInfo::new(runtime.name, path, options, attached, began));
    let started = contain(|| construct::<A>(&mut load));
    match &started {
        Ok(()) => initialised_for(runtime, clock, attached),
        Err(_) => abandon(slot, env),
    }
    started
}

/// Such an agent can reach the JVM only by way of its `Load`.
const fn has_only_new<A: Agent>() -> bool {
    A::HANDLERS.len() == 1
}

fn construct<A: Agent>(load: &mut Load<'_>) -> Result {
    let env = load.env();
    dispatch::install::<A>(env)?;
    let agent = A::new(load)?;
    load.finish_guards()?;
    let has_events = const { Event::is_any_handled_by(Event::ALL, A::HANDLERS) };
    // Whatever can fail does so before the agent is published, while it can still be dropped.
    let wanted = if has_events { Some(load.prepare_events(A::HANDLERS)?) } else { None };
    let agent = &*Box::leak(Box::new(agent));
    A::slot().publish(Some(agent));
    if let Some(wanted) = wanted {
        load.enable_events(wanted)?;
    }
    if !const { Event::DataDumpRequest.is_handled_by(A::HANDLERS) } {
        env.runtime().hooks().map_or(Ok(()), |hooks| (hooks.hear_dumps)(load))?;
    }
    env.live().map_or(Ok(()), |vm| start(agent, vm))
}

fn start<A: Agent>(agent: &'static A, vm: &Live) -> Result {
    agent.start(vm)?;
    vm.runtime().hooks().map_or(Ok(()), |hooks| (hooks.start)(vm))?;
    // Last, because a thread that is attaching holds up whoever switches an event.
    attaching::prepare_to_pause_sampling();
    Ok(())
}

/// Finishes a load at launch, inside VMInit.
pub(super) fn on_vm_init<A: Agent>(vm: &Live) {
    let (slot, clock) = (A::slot(), Instant::now());
    let runtime = &slot.runtime;
    let prepared = contain(|| runtime.prepare_guards.get().map_or(Ok(()), |prepare| prepare(vm)));
    runtime.worker(Role::Cleanup).run_here(vm);
    let Some(agent) = slot.agent() else { return };
    match prepared.and_then(|()| contain(|| start(agent, vm))) {
        Ok(()) => initialised_for(runtime, clock, true),
        Err(error) => {
            c_api::record_load(runtime.name, Some(&error));
            runtime.say(format!("start: {error}; the application runs without this agent"));
            let _one_at_a_time = lock(&runtime.loading);
            abandon(slot, vm);
        }
    }
}

fn initialised_for(runtime: &Runtime, clock: Instant, finished: bool) {
    if let Some(info) = lock(&runtime.info).as_mut() {
        info.add_time(clock.elapsed(), finished);
    }
}

/// Undoes a load that failed, so that the application is left alone and a later load can work.
fn abandon<A: Agent>(slot: &'static Slot<A>, env: &Env) {
    let has_run = slot.agent().is_some();
    slot.publish(None);
    let hooks = lock(&slot.runtime.hooks).take();
    hooks.inspect(|hooks| (hooks.forget)(env));
    slot.runtime.suspended.resume_everything(env);
    if let (true, Some(remove_tags)) = (has_run, slot.runtime.remove_tags.get()) {
        // It fails only if the JVM is dying.
        let _ = remove_tags(env);
    }
    slot.runtime.ledger.clear(env);
    *lock(&slot.runtime.info) = None;
}
