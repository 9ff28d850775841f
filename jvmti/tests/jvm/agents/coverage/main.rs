//! Exercises the safe API. The Java program `Coverage` names each check, and knows the answers.
//!
//! With the option `offer` it only prints the capabilities on offer, and `hold` also takes them.
#![forbid(unsafe_code)]

#[macro_use]
mod kit;

mod classes;
mod events;
mod frames;
mod heap;
mod jni;
mod patch;
mod suspension;
mod system;
mod threads;

use std::ops::Range;
use std::sync::Mutex;
use std::time::Duration;

use jvmti::prelude::*;

type Action = fn(&Live, &Location<'_>) -> Result;

#[derive(Default)]
struct Coverage {
    /// What the handlers saw. No holder calls the JVM, so a pause may write here too.
    log: Mutex<Vec<String>>,
    at_breakpoint: Mutex<Option<Action>>,
}

impl Coverage {
    fn check(&'static self, vm: &Live, name: String) -> Result {
        let check = match &*name {
            "fields" => jni::fields,
            "calls" => jni::calls,
            "arrays" => jni::arrays,
            "natives" => jni::natives,
            "classes" => classes::classes,
            "code" => classes::code,
            "redefinition" => classes::redefinition,
            "obsolete" => classes::obsolete,
            "modules" => classes::modules,
            "threads" => threads::threads,
            "stacks" => threads::stacks,
            "monitors" => threads::monitors,
            "signals" => threads::signals,
            "storage" => threads::storage,
            "own_storage" => threads::own_storage,
            "suspension" => suspension::overlapping,
            "virtual_suspension" => suspension::all_virtual,
            "suspended_frames" => suspension::frames,
            "locals" => frames::locals,
            "early_returns" => frames::early_returns,
            "frame_pops" => frames::pops,
            "virtual_frames" => frames::on_virtual_thread,
            "tags" => heap::tags,
            "objects" => heap::objects,
            "references" => heap::references,
            "stack_roots" => heap::stack_roots,
            "execution" => events::execution,
            "watches" => events::watches,
            "lives" => events::lives,
            "memory" => events::memory,
            "compilation" => events::compilation,
            "data_dump" => events::data_dump,
            "properties" => system::properties,
            "clocks" => system::clocks,
            "raw_monitors" => system::raw_monitors,
            "extensions" => system::extensions,
            "mounted" => system::mounted,
            _ => return Err(Error::other("there is no such check")),
        };
        check(self, vm)
    }

    fn note(&self, line: impl Into<String>) -> Result {
        self.log.lock()?.push(line.into());
        Ok(())
    }

    /// Notes an event if its subject belongs to the Java program.
    fn note_own(&self, subject: impl ToString, line: impl FnOnce() -> Result<String>) -> Result {
        if subject.to_string().starts_with("Coverage") { self.note(line()?) } else { Ok(()) }
    }

    fn note_monitor(&self, vm: &Live, object: &Object<'_>, what: &str) -> Result {
        let line = || Ok(format!("{} {what}", vm.current_thread()?.name()?));
        self.note_own(object.class()?.name()?, line)
    }

    fn note_allocation(&self, event: &Allocation<'_>) -> Result {
        self.note_own(event.class().name()?, || {
            same!(event.object().class()?, *event.class());
            Ok(format!("{} {}", event.class().name()?, event.size()))
        })
    }

    fn has_noted(&self, line: &str) -> Result<bool> {
        Ok(self.log.lock()?.iter().any(|noted| noted == line))
    }

    fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.log.lock().unwrap())
    }

    /// The log of `events` while `body` runs.
    fn record(
        &self,
        vm: &Live,
        events: &[Event],
        body: impl FnOnce() -> Result,
    ) -> Result<Vec<String>> {
        self.take();
        let guards = events.iter().map(|&event| vm.subscribe(event)).collect::<Result<Vec<_>>>()?;
        body()?;
        drop(guards);
        Ok(self.take())
    }

    /// Runs `action` on entry to `method`, until the guard is dropped.
    fn on_entry(&self, method: &Method<'_>, action: Action) -> Result<Guard> {
        *self.at_breakpoint.lock()? = Some(action);
        method.location(0).set_breakpoint()
    }
}

#[jvmti_agent]
impl Agent for Coverage {
    fn new(load: &mut Load<'_>) -> Result<Self> {
        let (mode, offered) = (load.raw_options(), load.potential_capabilities()?);
        if mode.is_empty() {
            system::at_launch(load)?;
        } else {
            println!("{mode}: {offered}");
        }
        if mode != "offer" {
            let early = Capabilities::GENERATE_EARLY_VMSTART
                | Capabilities::GENERATE_EARLY_CLASS_HOOK_EVENTS;
            let spared = if mode == "hold" { Capabilities::empty() } else { early | system::SPARE };
            load.add_capabilities(offered - spared)?.keep();
        }
        for event in events::ON_DEMAND {
            load.set_delivery(event, Delivery::Omitted);
        }
        if !mode.is_empty() {
            load.set_delivery(Event::Breakpoint, Delivery::Omitted);
        }
        Ok(Self::default())
    }

    fn vm_start(&self, env: &Env) -> Result {
        println!("vm_start {:?} {}", env.phase(), env.live().is_some());
        Ok(())
    }

    fn start(&self, vm: &Live) -> Result {
        if vm.agent_info()?.options().is_empty() {
            println!("start {:?}", vm.phase());
            vm.find_class("Coverage")?.bind_native("check", Self::check)?;
        }
        Ok(())
    }

    fn vm_death(&self, vm: &Live) -> Result {
        println!("vm_death {:?}", vm.phase());
        Ok(())
    }

    fn thread_start(&self, _: &Live, thread: &Thread<'_>) -> Result {
        self.note(format!("{} starts", thread.name()?))
    }

    fn thread_end(&self, _: &Live, thread: &Thread<'_>) -> Result {
        self.note(format!("{} ends with {}", thread.name()?, threads::stored(thread)?))
    }

    fn virtual_thread_start(&self, _: &Live, thread: &Thread<'_>) -> Result {
        self.note(format!("{} starts virtually", thread.name()?))
    }

    fn virtual_thread_end(&self, _: &Live, thread: &Thread<'_>) -> Result {
        self.note(format!("{} ends virtually with {}", thread.name()?, threads::stored(thread)?))
    }

    fn class_file_load_hook(&self, _: &Env, event: &mut ClassFile<'_>) -> Result {
        if event.name().as_deref() != Some("CoverageLoose") {
            return Ok(());
        }
        event.replace(b"superseded")?;
        event.replace(&patch::patch(event.bytes(), "version-", "patched-"))?;
        holds!(event.loader().is_some());
        if let Some(class) = event.redefined() {
            same!(class.loader()?, event.loader());
            return self.note("hook again");
        }
        self.note(format!("hook, domain {}", event.protection_domain().is_some()))
    }

    fn class_load(&self, _: &Env, class: &Class<'_>) -> Result {
        self.note_own(class.name()?, || Ok(format!("load {}", class.name()?)))
    }

    fn class_prepare(&self, _: &Env, class: &Class<'_>) -> Result {
        self.note_own(class.name()?, || Ok(format!("prepare {}", class.name()?)))
    }

    fn exception(&self, _: &Live, event: &Thrown<'_>) -> Result {
        self.note_own(event.location(), || {
            let catcher = event.catch_location().map(Location::to_string).unwrap_or_default();
            let class = event.exception().class()?.name()?;
            Ok(format!("thrown {class} at {} for {catcher}", event.location()))
        })
    }

    fn exception_catch(&self, _: &Live, at: &Location<'_>, exception: &Object<'_>) -> Result {
        self.note_own(at, || Ok(format!("caught {} at {at}", exception.class()?.name()?)))
    }

    fn single_step(&self, vm: &Live, at: &Location<'_>) -> Result {
        frames::cut_short(vm, at.method())?;
        self.note_own(at, || Ok(format!("{at:?}")))
    }

    fn frame_pop(&self, _: &Live, method: &Method<'_>, by_exception: bool) -> Result {
        self.note(format!("pop {method} {by_exception}"))
    }

    fn breakpoint(&self, vm: &Live, at: &Location<'_>) -> Result {
        let action = *self.at_breakpoint.lock()?;
        self.note(format!("break {}", at.method()))?;
        action.map_or(Ok(()), |action| action(vm, at))
    }

    fn field_access(&self, _: &Live, event: &FieldUse<'_>) -> Result {
        let value: Value = event.field().get(event.object())?;
        self.note(format!("{} reads {} {value}", event.location().method(), event.field()))
    }

    fn field_modification(&self, _: &Live, event: &FieldUse<'_>, value: &Value<'_>) -> Result {
        let old: Value = event.field().get(event.object())?;
        self.note(format!("{} {old} to {value}", event.field().name()?))
    }

    fn method_entry(&self, vm: &Live, method: &Method<'_>) -> Result {
        frames::cut_short(vm, method)?;
        self.note_own(method, || Ok(format!("enter {}", method.name()?)))
    }

    fn method_exit(&self, _: &Live, event: &MethodExit<'_>) -> Result {
        self.note_own(event.method(), || {
            let value = event.return_value()?;
            same!(value.is_none(), event.by_exception());
            let value = value.map_or("throws".to_owned(), |value| value.to_string());
            Ok(format!("{} {value}", event.method().name()?))
        })
    }

    fn native_method_bind(&self, _: &Env, event: &mut NativeBinding<'_>) -> Result {
        holds!(!event.address().is_null());
        self.note_own(event.method(), || Ok(format!("bind {}", event.method().name()?)))
    }

    fn compiled_method_load(&self, _: &Env, event: &CompiledMethod<'_>) -> Result {
        events::describe_compiled(event)?.into_iter().try_for_each(|line| self.note(line))
    }

    fn compiled_method_unload(&self, _: &Env, method: MethodId, address: usize) -> Result {
        self.note(format!("unloaded {method:?} {address}"))
    }

    fn dynamic_code_generated(&self, _: &Env, name: &str, code: Range<usize>) -> Result {
        self.note(format!("{name} {}", !code.is_empty()))
    }

    fn data_dump_request(&self, vm: &Live) -> Result {
        self.note(format!("dump {:?}", vm.phase()))
    }

    fn monitor_wait(&self, vm: &Live, object: &Object<'_>, limit: Option<Duration>) -> Result {
        self.note_monitor(vm, object, &format!("waits {limit:?}"))
    }

    fn monitor_waited(&self, vm: &Live, object: &Object<'_>, timed_out: bool) -> Result {
        self.note_monitor(vm, object, &format!("waited {timed_out}"))
    }

    fn monitor_contended_enter(&self, vm: &Live, object: &Object<'_>) -> Result {
        self.note_monitor(vm, object, "contends")
    }

    fn monitor_contended_entered(&self, vm: &Live, object: &Object<'_>) -> Result {
        self.note_monitor(vm, object, "entered")
    }

    fn resource_exhausted(&self, env: &Env, event: &Exhaustion<'_>) -> Result {
        holds!(env.live().is_some() && event.is_java_heap() && event.will_throw());
        holds!(!event.is_threads());
        self.note(event.description())
    }

    fn garbage_collection_start(&self, _: &Pause) -> Result {
        self.note("pause")
    }

    fn garbage_collection_finish(&self, _: &Pause) -> Result {
        self.note("resume")
    }

    fn object_free(&self, _: &Pause, tag: i64) -> Result {
        self.note(format!("freed {tag}"))
    }

    fn vm_object_alloc(&self, _: &Live, event: &Allocation<'_>) -> Result {
        self.note_allocation(event)
    }

    fn sampled_object_alloc(&self, _: &Live, event: &Allocation<'_>) -> Result {
        self.note_allocation(event)
    }

    fn extension_event(&self, _: &Pause, event: &ExtensionEvent<'_>) -> Result {
        if let Some(vm) = event.live() {
            let called = vm.current_thread()?.call::<i64>("threadId", "()J", &[]);
            let is_refused = called.is_err_and(|it| it.to_string().contains("being unmounted"));
            assert_eq!(is_refused, event.id().ends_with("Unmount"));
        }
        let thread = event.live().map(|vm| vm.current_thread()?.name()).transpose()?;
        self.note(format!("{} {}", event.id(), thread.as_deref().or(event.text()).unwrap_or("-")))
    }
}
