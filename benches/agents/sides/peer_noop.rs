//! An empty MethodEntry handler on `jvmti-bindings`. It is apart from the other jobs so that it
//! does not pay for choosing one.
#![expect(missing_docs, reason = "`export_agent!` does not document its entry points")]

use jvmti_bindings::prelude::*;

#[derive(Default)]
struct Noop;

impl Agent for Noop {
    fn on_load(&self, context: AgentLoadContext<'_>) -> jni::jint {
        let Ok(env) = context.vm().jvmti() else { return jni::JNI_ERR };
        env.add_capabilities_with(|can| can.set_can_generate_method_entry_events(true))
            .and_then(|_| env.set_default_agent_callbacks())
            .map_or(jni::JNI_ERR, |()| jni::JNI_OK)
    }

    fn method_entry(&self, _: CallbackContext<'_>, _: MethodEvent) {}
}

export_agent!(Noop);
