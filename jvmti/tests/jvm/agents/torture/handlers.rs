//! Every handler, as a place for actions.

use std::ops::Range;
use std::time::{Duration, Instant};

use jvmti::control::{Controlled, Destination, Reason};
use jvmti::output::Format;
use jvmti::prelude::*;

use crate::Torture;
use crate::scene::About;

const EVENTS: &[(&str, Event)] = &[
    ("vm_start", Event::VmStart),
    ("vm_death", Event::VmDeath),
    ("thread_start", Event::ThreadStart),
    ("thread_end", Event::ThreadEnd),
    ("virtual_thread_start", Event::VirtualThreadStart),
    ("virtual_thread_end", Event::VirtualThreadEnd),
    ("class_file_load_hook", Event::ClassFileLoadHook),
    ("class_load", Event::ClassLoad),
    ("class_prepare", Event::ClassPrepare),
    ("exception", Event::Exception),
    ("exception_catch", Event::ExceptionCatch),
    ("single_step", Event::SingleStep),
    ("frame_pop", Event::FramePop),
    ("breakpoint", Event::Breakpoint),
    ("field_access", Event::FieldAccess),
    ("field_modification", Event::FieldModification),
    ("method_entry", Event::MethodEntry),
    ("method_exit", Event::MethodExit),
    ("native_method_bind", Event::NativeMethodBind),
    ("compiled_method_load", Event::CompiledMethodLoad),
    ("compiled_method_unload", Event::CompiledMethodUnload),
    ("dynamic_code_generated", Event::DynamicCodeGenerated),
    ("data_dump_request", Event::DataDumpRequest),
    ("monitor_wait", Event::MonitorWait),
    ("monitor_waited", Event::MonitorWaited),
    ("monitor_contended_enter", Event::MonitorContendedEnter),
    ("monitor_contended_entered", Event::MonitorContendedEntered),
    ("resource_exhausted", Event::ResourceExhausted),
    ("garbage_collection_start", Event::GarbageCollectionStart),
    ("garbage_collection_finish", Event::GarbageCollectionFinish),
    ("object_free", Event::ObjectFree),
    ("vm_object_alloc", Event::VmObjectAlloc),
    ("sampled_object_alloc", Event::SampledObjectAlloc),
];

const OTHERS: [&str; 8] = [
    "start",
    "agent_thread",
    "unattached_thread",
    "native_method",
    "mount",
    "class_unload",
    "report",
    "probe",
];

pub(crate) fn places() -> Vec<&'static str> {
    EVENTS.iter().map(|&(name, _)| name).chain(OTHERS).collect()
}

/// Asks for the events of these places, and for every capability that the actions may need.
pub(crate) fn request(load: &mut Load<'_>, places: &[&str]) -> Result {
    let offered = load.potential_capabilities()?;
    // These are left for the guards that borrow them, and for the other agent.
    let borrowed = Capabilities::SUSPEND | Capabilities::GET_BYTECODES;
    let for_events =
        Capabilities::all().iter_names().filter(|(name, _)| name.starts_with("GENERATE_"));
    let for_events: Capabilities = for_events.map(|(_, flag)| flag).collect();
    load.add_capabilities(offered - borrowed - for_events)?.keep();
    drop(load.add_capabilities(
        offered
            & (Capabilities::GENERATE_FRAME_POP_EVENTS | Capabilities::GENERATE_SINGLE_STEP_EVENTS),
    )?);
    for &(name, event) in EVENTS {
        // The actions find the threads that have just started, or ended, through these.
        let is_wanted =
            places.contains(&name) || name.ends_with("thread_start") || name == "frame_pop";
        let is_on = is_wanted && event != Event::SingleStep;
        load.set_delivery(event, if is_on { Delivery::Optional } else { Delivery::Omitted });
    }
    Ok(())
}

impl Torture {
    /// `static native void poke()`
    pub(crate) fn poke(&'static self, vm: &Live) -> Result {
        self.act("native_method", vm, About::default())
    }

    fn in_pause(&self, place: &str, pause: &Pause) -> Result {
        if self.has(place) {
            self.props.use_in_pause(pause);
        }
        Ok(())
    }

    /// Switches on the events that need more than a handler, where the JVM offers them.
    fn arm(&'static self, vm: &Live) -> Result {
        let subject = self.props.subject(vm)?;
        if self.has("breakpoint") {
            for method in subject.methods()? {
                for line in method.line_numbers()? {
                    let _ = method.location(line.start).set_breakpoint().map(Guard::keep);
                }
            }
        }
        // Another agent must not read a field that this one watches, so both keep to `sink`.
        for field in self.props.program(vm)?.fields()? {
            let is_shared = !self.settings.alone && field.name()? != "sink";
            if is_shared && crate::crashes_on_watched_fields(vm) {
                continue;
            }
            let _ = self.has("field_access").then(|| field.watch_access().map(Guard::keep));
            let _ =
                self.has("field_modification").then(|| field.watch_modification().map(Guard::keep));
        }
        for (place, id) in [
            ("mount", "VirtualThreadMount"),
            ("mount", "VirtualThreadUnmount"),
            ("class_unload", "ClassUnload"),
        ] {
            let id = format!("com.sun.hotspot.events.{id}");
            let _ = self.has(place).then(|| vm.subscribe_extension(&id).map(Guard::keep));
        }
        if self.has("probe") {
            let act = move |vm: &Live, call: &Call<'_>| {
                let this = call.this();
                self.act("probe", vm, About { object: this.as_ref(), ..About::default() })
            };
            let install = || {
                let probe = vm.probe("Torture::*".parse()?).also("java.lang.Thread::*".parse()?);
                let probe = probe.on_enter(move |vm, call| act(vm, call));
                probe.on_exit(move |vm, call| act(vm, call)).install()
            };
            let at_lines = || {
                let probe = vm.probe_line("Torture:*".parse()?).at_most_per_second(300);
                let act = move |vm: &Live, hit: &Hit<'_>| {
                    let this = hit.this();
                    self.act("probe", vm, About { object: this.as_ref(), ..About::default() })
                };
                probe.on_hit(act).install()
            };
            // A guard refuses while another handler keeps an attaching thread from going on. That can
            // last seconds, and after the first two refusals come at once.
            let is_refused = |error: &Error| error.kind() == ErrorKind::Refused;
            let began = Instant::now();
            for install in [&install as &dyn Fn() -> Result<Probe>, &at_lines] {
                let mut installed = install();
                while installed.as_ref().is_err_and(is_refused) && began.elapsed().as_secs() < 30 {
                    std::thread::sleep(Duration::from_millis(50));
                    installed = install();
                }
                installed?.keep();
            }
        }
        Ok(())
    }
}

impl Controlled for Torture {
    type Settings = crate::Settings;
    type Format = Format;

    fn report(&'static self, vm: &Live, to: &Destination<Format>, _: Reason) -> Result {
        // Otherwise the library would log it.
        to.coverage();
        self.act("report", vm, About::default())
    }
}

#[jvmti_agent]
impl Agent for Torture {
    fn new(load: &mut Load<'_>) -> Result<Self> {
        Self::plan(load)
    }

    fn start(&self, vm: &Live) -> Result {
        self.props.find(vm)?;
        self.props.program(vm)?.bind_native("poke", Self::poke)?;
        self.arm(vm)?;
        self.start_threads(vm)?;
        self.act_fully("start", vm, About::default())
    }

    fn unload(&self) -> Result {
        self.props.sweep();
        self.write_counts()
    }

    fn vm_start(&self, env: &Env) -> Result {
        self.act_fully("vm_start", env, About::default())
    }

    fn vm_death(&self, vm: &Live) -> Result {
        self.act_fully("vm_death", vm, About::default())
    }

    fn data_dump_request(&self, vm: &Live) -> Result {
        self.act_fully("data_dump_request", vm, About::default())
    }

    fn thread_start(&self, vm: &Live, thread: &Thread<'_>) -> Result {
        self.props.remember(thread)?;
        self.act("thread_start", vm, About::object(thread))
    }

    fn thread_end(&self, vm: &Live, thread: &Thread<'_>) -> Result {
        if thread.name()? == "DestroyJavaVM" || vm.frame(0).is_ok() {
            return self.act_fully("thread_end", vm, About::object(thread));
        }
        self.act("thread_end", vm, About::object(thread))
    }

    fn virtual_thread_start(&self, vm: &Live, thread: &Thread<'_>) -> Result {
        self.props.remember(thread)?;
        self.act("virtual_thread_start", vm, About::object(thread))
    }

    fn virtual_thread_end(&self, vm: &Live, thread: &Thread<'_>) -> Result {
        self.act("virtual_thread_end", vm, About::object(thread))
    }

    fn class_file_load_hook(&self, env: &Env, file: &mut ClassFile<'_>) -> Result {
        if file.loader().is_some() {
            let _ = file.replace(file.bytes());
        }
        let (object, class) = (file.protection_domain(), file.redefined());
        let about = About { object: object.as_ref(), class: class.as_ref(), ..About::default() };
        self.act("class_file_load_hook", env, about)
    }

    fn class_load(&self, env: &Env, class: &Class<'_>) -> Result {
        self.act("class_load", env, About { class: Some(class), ..About::default() })
    }

    fn class_prepare(&self, env: &Env, class: &Class<'_>) -> Result {
        self.act("class_prepare", env, About { class: Some(class), ..About::default() })
    }

    fn exception(&self, vm: &Live, event: &Thrown<'_>) -> Result {
        let method = event.catch_location().unwrap_or(event.location()).method();
        self.act(
            "exception",
            vm,
            About { object: Some(event.exception()), ..About::method(method) },
        )
    }

    fn exception_catch(&self, vm: &Live, at: &Location<'_>, exception: &Object<'_>) -> Result {
        self.act(
            "exception_catch",
            vm,
            About { object: Some(exception), ..About::method(at.method()) },
        )
    }

    fn single_step(&self, vm: &Live, at: &Location<'_>) -> Result {
        self.props.count_step();
        self.act("single_step", vm, About::method(at.method()))
    }

    fn frame_pop(&self, vm: &Live, method: &Method<'_>, _: bool) -> Result {
        self.act("frame_pop", vm, About::method(method))
    }

    fn breakpoint(&self, vm: &Live, at: &Location<'_>) -> Result {
        self.act_on_frame(vm);
        self.act("breakpoint", vm, About::method(at.method()))
    }

    fn field_access(&self, vm: &Live, event: &FieldUse<'_>) -> Result {
        let about =
            About { object: event.object(), field: Some(event.field()), ..About::default() };
        self.act("field_access", vm, about)
    }

    fn field_modification(&self, vm: &Live, event: &FieldUse<'_>, _: &Value<'_>) -> Result {
        let about =
            About { object: event.object(), field: Some(event.field()), ..About::default() };
        self.act("field_modification", vm, about)
    }

    fn method_entry(&self, vm: &Live, method: &Method<'_>) -> Result {
        self.act("method_entry", vm, About::method(method))
    }

    fn method_exit(&self, vm: &Live, event: &MethodExit<'_>) -> Result {
        self.act("method_exit", vm, About { exit: Some(event), ..About::method(event.method()) })
    }

    fn native_method_bind(&self, env: &Env, event: &mut NativeBinding<'_>) -> Result {
        self.act("native_method_bind", env, About::method(event.method()))
    }

    fn compiled_method_load(&self, env: &Env, event: &CompiledMethod<'_>) -> Result {
        self.act(
            "compiled_method_load",
            env,
            About { code: Some(event), ..About::method(event.method()) },
        )
    }

    fn compiled_method_unload(&self, env: &Env, _: MethodId, _: usize) -> Result {
        self.act("compiled_method_unload", env, About::default())
    }

    fn dynamic_code_generated(&self, env: &Env, _: &str, _: Range<usize>) -> Result {
        self.act("dynamic_code_generated", env, About::default())
    }

    fn monitor_wait(&self, vm: &Live, object: &Object<'_>, _: Option<Duration>) -> Result {
        self.act("monitor_wait", vm, About::object(object))
    }

    fn monitor_waited(&self, vm: &Live, object: &Object<'_>, _: bool) -> Result {
        self.act("monitor_waited", vm, About::object(object))
    }

    fn monitor_contended_enter(&self, vm: &Live, object: &Object<'_>) -> Result {
        self.act("monitor_contended_enter", vm, About::object(object))
    }

    fn monitor_contended_entered(&self, vm: &Live, object: &Object<'_>) -> Result {
        self.act("monitor_contended_entered", vm, About::object(object))
    }

    fn resource_exhausted(&self, env: &Env, _: &Exhaustion<'_>) -> Result {
        self.act("resource_exhausted", env, About::default())
    }

    fn garbage_collection_start(&self, pause: &Pause) -> Result {
        self.in_pause("garbage_collection_start", pause)
    }

    fn garbage_collection_finish(&self, pause: &Pause) -> Result {
        self.in_pause("garbage_collection_finish", pause)
    }

    fn object_free(&self, pause: &Pause, _: i64) -> Result {
        self.in_pause("object_free", pause)
    }

    fn vm_object_alloc(&self, vm: &Live, event: &Allocation<'_>) -> Result {
        self.act("vm_object_alloc", vm, About::object(event.object()))
    }

    fn sampled_object_alloc(&self, vm: &Live, event: &Allocation<'_>) -> Result {
        self.act(
            "sampled_object_alloc",
            vm,
            About { class: Some(event.class()), ..About::object(event.object()) },
        )
    }

    fn extension_event(&self, pause: &Pause, event: &ExtensionEvent<'_>) -> Result {
        match event.live() {
            Some(vm) => self.act("mount", vm, About::default()),
            None => self.in_pause("class_unload", pause),
        }
    }
}
