//! What events bring, where it is more than a handle or two.
//!
//! The handlers are the methods of [`Agent`](crate::Agent). An event on a Java thread runs on that
//! thread, which [`Env::current_thread`](crate::Env::current_thread) gives.

mod class_file;
mod code;
mod execution;
pub(crate) mod held;
pub(crate) mod kind;
mod memory;
pub(crate) mod pauses;
pub(crate) mod switches;
pub(crate) mod table;

pub use class_file::ClassFile;
pub use code::{CompiledMethod, NativeBinding};
pub use execution::{FieldUse, MethodExit, Thrown};
pub use memory::{Allocation, Exhaustion};

pub use crate::system::extension::ExtensionEvent;

crate::context::opaque_debug!(
    Allocation<'a>,
    ClassFile<'a>,
    CompiledMethod<'a>,
    Exhaustion<'a>,
    FieldUse<'a>,
    MethodExit<'a>,
    NativeBinding<'a>,
    Thrown<'a>
);
