//! What `cargo bench` and `cargo overhead` share: building the agents, and summarising timings.

mod parts;
#[path = "../../../jvmti/src/testing/search.rs"]
mod search;
mod stats;
mod table;
mod tools;

pub use parts::{Part, h2_jar, run_parts};
pub use stats::Estimate;
pub use table::{against, markdown, three_digits};
pub use tools::{Tools, agent_path, build_agent, cargo, root, run};
