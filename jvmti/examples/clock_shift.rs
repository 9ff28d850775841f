//! Shifts `System.currentTimeMillis`, to see how an application behaves on another day.
//!
//! The one example with `unsafe`: nothing can check a function that replaces one of the JDK's own.
//!
//! The JIT compilers read the clock without calling the method, so the `-XX` options must stop
//! them, or hot code sees the real time. From JDK 9, `Instant.now` has a source of its own.
//!
//! ```sh
//! cargo build --example clock_shift
//! java -XX:+UnlockDiagnosticVMOptions -XX:DisableIntrinsic=_currentTimeMillis \
//!     -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,java.lang.System::currentTimeMillis \
//!     -agentpath:target/debug/examples/libclock_shift.so=days=-30 …
//! ```

use std::ffi::c_void;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::time::UNIX_EPOCH;

use jvmti::prelude::*;

static SHIFT_MILLIS: AtomicI64 = AtomicI64::new(0);

/// Shifts `System.currentTimeMillis`.
#[derive(Options)]
struct ClockShift {
    /// Days to add; negative for the past.
    days: i32,
}

extern "system" fn shifted_millis(_jni: *mut c_void, _class: *mut c_void) -> i64 {
    UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as i64 + SHIFT_MILLIS.load(Relaxed)
}

#[jvmti_agent]
impl Agent for ClockShift {
    fn new(load: &mut Load<'_>) -> Result<Self> {
        let options: Self = load.options()?;
        if load.agent_info()?.is_attached() {
            return Err(Error::other("the clock is bound as the JVM starts, so use -agentpath"));
        }
        if load.jdk_version() > 8 {
            // Otherwise the method is bound before the JVM can tell its name.
            load.add_capabilities(Capabilities::GENERATE_EARLY_VMSTART)?.keep();
        }
        SHIFT_MILLIS.store(i64::from(options.days) * 24 * 60 * 60 * 1000, Relaxed);
        Ok(options)
    }

    fn native_method_bind(&self, _: &Env, event: &mut NativeBinding<'_>) -> Result {
        if event.method().to_string() == "java.lang.System.currentTimeMillis" {
            // SAFETY: the function has the JNI signature of `static native long f()`, cannot
            // unwind, and gives a time, which the JDK already allows to jump.
            unsafe { event.rebind(shifted_millis as *const c_void) };
        }
        Ok(())
    }
}
