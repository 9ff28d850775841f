//! Threads, their groups, their stacks and their frames.

mod arguments;
mod assignment;
pub(crate) mod clock;
mod containers;
pub(crate) mod ends;
mod frame;
mod frame_pops;
mod group;
mod handle;
pub(crate) mod hidden;
mod locals;
mod shutdown;
mod spawn;
pub(crate) mod stack;
mod state;
mod storage;
pub(crate) mod suspended;
mod suspension;

pub use clock::ThreadClock;
pub use frame::Frame;
pub use group::{ThreadGroup, ThreadGroupInfo};
pub(crate) use handle::check_virtual_is_finished;
pub use handle::{Thread, ThreadInfo};
pub use stack::ThreadStack;
pub use state::ThreadState;
pub use storage::StorageRef;
pub use suspension::Suspension;
