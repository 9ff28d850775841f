//! The programs that the demo runs: cargo and the JDK.

use std::env::{self, consts};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::search::Installation as Jdk;

pub(crate) type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

pub(crate) fn compile(jdk: &Jdk, source: &Path, classes: &Path) -> Result {
    fs::create_dir_all(classes)
        .map_err(|cause| format!("cannot create {}: {cause}", classes.display()))?;
    output(Command::new(jdk.tool("javac")).arg("-d").arg(classes).arg(source)).map(drop)
}

/// Builds these packages, and gives the library of each.
pub(crate) fn build<'a>(agents: impl Iterator<Item = &'a str> + Clone) -> Result<Vec<PathBuf>> {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.current_dir(env!("CARGO_MANIFEST_DIR"));
    cargo.args(["build", "--message-format=json-render-diagnostics"]);
    // The same profile as this program. `cargo demo` takes the debug one, which the tests use too.
    cargo.args((!cfg!(debug_assertions)).then_some("--release"));
    let messages = output(cargo.args(agents.clone().flat_map(|agent| ["--package", agent])))?;
    let messages = messages.lines().filter_map(|line| serde_json::from_str(line).ok());
    let files: Vec<PathBuf> = messages
        .filter_map(|mut it: serde_json::Value| serde_json::from_value(it["filenames"].take()).ok())
        .flat_map(|files: Vec<PathBuf>| files)
        .collect();
    let library = |agent| {
        let name = format!("{}{agent}{}", consts::DLL_PREFIX, consts::DLL_SUFFIX);
        let found = files.iter().find(|file| file.ends_with(&name)).cloned();
        found.ok_or_else(|| format!("cargo did not build {name}").into())
    };
    agents.map(library).collect()
}

/// Runs a command that must succeed, and gives its standard output. Its errors go to the user.
pub(crate) fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().to_string_lossy().into_owned();
    let finished = command.stderr(Stdio::inherit()).output();
    let finished = finished.map_err(|cause| format!("cannot run {program}: {cause}"))?;
    let text = String::from_utf8_lossy(&finished.stdout).into_owned();
    if finished.status.success() {
        return Ok(text);
    }
    let said = text.lines().filter(|line| !line.starts_with(r#"{"reason""#));
    let said = said.fold(String::new(), |all, line| all + "\n" + line);
    Err(format!("{program} failed ({}){said}", finished.status).into())
}
