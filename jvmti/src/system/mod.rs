//! The JVM as a whole: its version, clocks, properties, search paths and extensions.
//!
//! The functions are methods of [`Pause`](crate::Pause), [`Env`](crate::Env),
//! [`Load`](crate::Load) and [`Live`](crate::Live). This module holds the types that they use.

pub(crate) mod exit;
pub(crate) mod extension;
mod intercept;
mod properties;
pub(crate) mod timers;
mod vm;

pub use extension::ExtensionInfo;
pub use timers::{Timer, TimerInfo, TimerKind};
pub use vm::{LocationFormat, Phase, Verbose};
