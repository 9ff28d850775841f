//! Runs agents on real JVMs from `cargo test`. Needs the feature `testing`, best enabled in
//! `[dev-dependencies]`.
//!
//! ```no_run
//! use jvmti::testing::{Program, build_agent, jdks};
//!
//! let program = Program::source("Hello", r#"
//!     class Hello {
//!         public static void main(String[] args) throws Exception {
//!             System.out.println("ready");
//!             System.in.read();
//!         }
//!     }"#);
//!
//! for jdk in jdks() {
//!     // At launch.
//!     let output = jdk.java(&program).agent(build_agent(), "file=report.txt").run();
//!     output.assert_clean();
//!     assert!(output.read("report.txt").contains("Hello"));
//!
//!     // Attached to a running JVM.
//!     let mut jvm = jdk.java(&program).spawn();
//!     jvm.wait_for("ready");
//!     jvm.attach(build_agent(), "").unwrap();
//!     jvm.finish().assert_clean();
//! }
//! ```
//!
//! - The JDKs are those in `JVMTI_TEST_JDKS` (a path list), else `JAVA_HOME`, else `java` on `PATH`.
//! - Each JVM runs in an empty folder of its own, under `-Xcheck:jni` and a time limit.
//! - What goes wrong in the kit is a panic that names the cause. When a test fails, it prints the
//!   JDK, the command, the output and, after a crash, the top of the `hs_err` file.
//! - A JVM is killed when its [`Jvm`] is dropped. On Linux that includes the processes that it
//!   started, and the JVM also ends if the test's process is killed.
//! - Compiled classes and other files are kept in `jvmti-testing` in cargo's target folder.

#[cfg_attr(target_os = "linux", path = "attacher/linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "attacher/elsewhere.rs")]
mod attacher;
mod build;
mod files;
mod finished;
mod jdk;
mod jvm;
mod launch;
mod process;
mod program;
mod search;

pub use build::{build_agent, build_example, build_package, build_with};
pub use finished::Finished;
pub use jdk::{Jdk, Jdks, jdks};
pub use jvm::Jvm;
#[cfg(unix)]
pub use jvm::Signal;
pub use launch::Launch;
pub use program::Program;

use crate::runtime::lock;
