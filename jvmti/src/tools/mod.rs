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
