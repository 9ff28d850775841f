//! What JVMTI itself does not offer, built on the binding. Nothing in the binding imports it.

mod hash;
#[cfg(feature = "hotspot")]
pub mod hotspot;
mod os_id;
#[cfg(feature = "probe")]
pub mod probe;
pub mod profile;
#[cfg(feature = "sampler")]
pub mod sampler;

use std::ffi::{c_char, c_void};

use crate::{Agent, Env, Result};

/// How the name begins of each class that probed methods call, whichever agent made it.
#[allow(dead_code, reason = "only features ask")]
const BRIDGE: &str = "java.lang.JvmtiProbes";

/// `Agent_OnLoad` and `Agent_OnAttach`. `linked` is set for the entry points that carry the agent's
/// name.
///
/// # Safety
/// The JVM, or an agent that it is loading, calls this with the JVM's own pointer. `options` is
/// null or a terminated string.
pub unsafe fn on_load<A: Agent>(vm: *mut c_void, options: *const c_char, linked: bool) -> i32 {
    // SAFETY: upheld by the caller.
    unsafe { crate::entry::load::on_load::<A>(vm, options, linked, at_launch) }
}

/// Tells the JVM that classes may be retransformed. Otherwise it would discard all its compiled code
/// at the first probe, as it does after an attach.
fn at_launch(_env: &Env) -> Result {
    #[cfg(feature = "probe")]
    probe::Engine::of(_env)?;
    Ok(())
}
