//! Short tests that hold on every platform. `.ci/platforms` also runs them under wine and qemu, where
//! `JVMTI_TEST_AGENTS` names the folder of the libraries that it built.

mod agents;
#[cfg(target_os = "linux")]
mod sampler;
mod system;

use std::env::{self, consts};
use std::path::{Path, PathBuf};
use std::time::Duration;

use jvmti::testing::{Jdk, Launch, Program};

/// Valid in the code page 1252, where its bytes are not UTF-8.
const ACCENTED: &str = "déjà";

/// The library that was built for another platform, if the tests are run for one.
fn prebuilt(folder: &str, name: &str) -> Option<PathBuf> {
    let file = format!("{}{name}{}", consts::DLL_PREFIX, consts::DLL_SUFFIX);
    Some(Path::new(&env::var_os("JVMTI_TEST_AGENTS")?).join(folder).join(file))
}

fn agent(package: &str) -> PathBuf {
    prebuilt("", package).unwrap_or_else(|| jvmti::testing::build_package(package))
}

/// The limit allows for an emulated processor.
fn java(jdk: &Jdk, program: &Program) -> Launch {
    jdk.java(program).env("LC_ALL", "C.UTF-8").time_limit(Duration::from_secs(600))
}
