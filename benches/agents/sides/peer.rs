//! The jobs of `c/jobs.c` on `jvmti-bindings`. The option names the job, and the referee enables
//! its event.
#![expect(missing_docs, reason = "`export_agent!` does not document its entry points")]

use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, AtomicU64, Ordering::Relaxed};

use jvmti_bindings::prelude::*;

#[derive(Clone, Copy)]
enum OnEntry {
    Names,
    Monitor,
    Stack,
}

/// Has its cache lines to itself, so that threads that add to it slow nothing else.
#[derive(Default)]
#[repr(align(128))]
struct Total(AtomicU64);

#[derive(Default)]
struct Peer {
    on_entry: OnceLock<OnEntry>,
    /// The crate's owning monitor borrows an environment, so an agent has to store the raw one.
    monitor: AtomicPtr<()>,
    total: Total,
}

impl Peer {
    fn load(&self, env: &Jvmti, job: &str) -> Result<(), jvmti::jvmtiError> {
        let on_entry = match job {
            "names" => Some(OnEntry::Names),
            "monitor" => Some(OnEntry::Monitor),
            "stack" => Some(OnEntry::Stack),
            _ => None,
        };
        if let Some(on_entry) = on_entry {
            self.on_entry.get_or_init(|| on_entry);
        }
        env.add_capabilities_with(|can| {
            can.set_can_generate_method_entry_events(on_entry.is_some());
            can.set_can_generate_exception_events(job == "exception");
            can.set_can_generate_sampled_object_alloc_events(job == "alloc");
            can.set_can_generate_garbage_collection_events(job == "gc");
        })?;
        // SAFETY: the monitor is never destroyed.
        self.monitor.store(unsafe { env.create_raw_monitor_raw("guarded") }?.cast(), Relaxed);
        env.set_default_agent_callbacks()?;
        env.enable_events_global(&[jvmti::JVMTI_EVENT_VM_DEATH])
    }

    fn add(&self, amount: usize) {
        self.total.0.fetch_add(amount as u64, Relaxed);
    }

    fn enter(&self, env: &Jvmti, event: MethodEvent) -> Result<(), jvmti::jvmtiError> {
        match self.on_entry.get() {
            // SAFETY: the method is running, so its class is loaded.
            Some(OnEntry::Names) => unsafe {
                let class = env.get_method_declaring_class(event.method())?;
                let (class_name, _) = env.get_class_signature(class)?;
                let (method_name, ..) = env.get_method_name(event.method())?;
                self.add(class_name.len() + method_name.len());
            },
            // SAFETY: `load` made the monitor in this environment.
            Some(OnEntry::Monitor) => unsafe {
                let monitor = self.monitor.load(Relaxed).cast();
                env.raw_monitor_enter(monitor)?;
                self.total.0.store(self.total.0.load(Relaxed) + 1, Relaxed);
                env.raw_monitor_exit(monitor)?;
            },
            // SAFETY: a null thread is the current one.
            Some(OnEntry::Stack) => unsafe {
                self.add(env.get_stack_trace(std::ptr::null_mut(), 0, 256)?.len());
            },
            None => {}
        }
        Ok(())
    }
}

impl Agent for Peer {
    fn on_load(&self, context: AgentLoadContext<'_>) -> jni::jint {
        let (Ok(env), Ok(Some(job))) = (context.vm().jvmti(), context.options_str()) else {
            return jni::JNI_ERR;
        };
        self.load(&env, &job).map_or(jni::JNI_ERR, |()| jni::JNI_OK)
    }

    fn method_entry(&self, context: CallbackContext<'_>, event: MethodEvent) {
        if let Err(error) = self.enter(context.jvmti(), event) {
            eprintln!("peer: {error:?}");
        }
    }

    fn exception(&self, _: CallbackContext<'_>, _: ExceptionEvent) {
        self.add(1);
    }

    fn sampled_object_alloc(&self, _: CallbackContext<'_>, _: ObjectAllocationEvent) {
        self.add(1);
    }

    fn garbage_collection_start(&self, _: CallbackContext<'_>) {
        self.add(1);
    }

    fn garbage_collection_finish(&self, _: CallbackContext<'_>) {
        self.add(1);
    }

    fn vm_death(&self, _: CallbackContext<'_>) {
        println!("peer total {}", self.total.0.load(Relaxed));
    }
}

export_agent!(Peer);
