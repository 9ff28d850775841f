//! Threads, their groups, their stacks and their frames.

mod frame;
mod group;
mod handle;
mod locals;
mod spawn;
pub(crate) mod stack;
mod state;
pub(crate) mod storage;
pub(crate) mod suspension;

pub use frame::Frame;
pub use group::{ThreadGroup, ThreadGroupInfo};
pub use handle::{Thread, ThreadInfo};
pub use stack::ThreadStack;
pub use state::ThreadState;
pub use suspension::Suspension;
