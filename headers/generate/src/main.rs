//! Regenerates the checked-in declarations: `cargo generate-headers [--check]`.
//!
//! Needs libclang, and JDK 25 in `JAVA_HOME`.

mod c_api;
mod sys;

use std::io::Write;
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};
use std::{env, fs};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// A generated file.
struct File {
    /// Relative to the root of the repository.
    path: &'static str,
    text: String,
}

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result {
    let check = match env::args().skip(1).collect::<Vec<_>>().as_slice() {
        [] => false,
        [flag] if flag == "--check" => true,
        _ => return Err("usage: cargo generate-headers [--check]".into()),
    };
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let mut files = vec![c_api::generate(&root)?];
    files.extend(sys::generate(&root)?);

    let mut stale = Vec::new();
    for File { path, text } in files {
        // Git may have checked the file out with Windows line ends.
        if fs::read_to_string(root.join(path)).is_ok_and(|old| old.lines().eq(text.lines())) {
            continue;
        }
        if check {
            stale.push(path);
        } else {
            fs::write(root.join(path), text).map_err(|e| format!("cannot write {path}: {e}"))?;
            println!("wrote {path}");
        }
    }
    if !stale.is_empty() {
        let stale = stale.join(", ");
        return Err(format!("out of date: {stale}; run `cargo generate-headers`").into());
    }
    Ok(())
}

/// Formats Rust source as `cargo fmt` would.
fn rustfmt(source: &str) -> Result<String> {
    let mut child = Command::new("rustfmt")
        .args(["--edition", "2024"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .map_err(|e| format!("cannot run rustfmt: {e}"))?;
    // rustfmt reads all of its input before it writes, so the pipes cannot block each other.
    let mut input = child.stdin.take().expect("stdin is piped");
    input.write_all(source.as_bytes())?;
    drop(input);
    let output = child.wait_with_output()?;
    if !output.status.success() {
        return Err("rustfmt refused the generated source".into());
    }
    Ok(String::from_utf8(output.stdout)?)
}
