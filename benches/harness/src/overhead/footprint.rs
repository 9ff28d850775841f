//! What a minimal agent costs to load, to ship and to build.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::fs;
use std::time::Instant;

use anyhow::Result;
use bench_harness::{
    Estimate, Tools, against, agent_path, build_agent, cargo, markdown, root, run,
};
use tempfile::TempDir;

use crate::contest::{Program, Results, Side};

pub(crate) fn startup(tools: &Tools, rounds: usize) -> Result<String> {
    let mut sides = Side::baseline_and_control(tools)?;
    sides.push(Side::new("Minimal Rust agent", agent_path(&build_agent("minimal")?, "")));
    sides.push(Side::no_agent());
    let results = Results::measure(tools, &Program::bundled(tools, "Hello", &[])?, &sides, rounds)?;
    Ok(results.table(&sides, |side, baseline| side - baseline, |change| format!("{change:+.2}")))
}

/// Builds the agent as an author would: in a package of its own, with cargo's release defaults.
pub(crate) fn build(_: &Tools, rounds: usize) -> Result<String> {
    let manifest = format!(
        r#"
        package = {{ name = "minimal", version = "0.0.0", edition = "2024" }}
        lib = {{ path = "minimal.rs", crate-type = ["cdylib"] }}
        dependencies.jvmti = {{ package = "safe-jvmti", path = {:?} }}
        profile.release.strip = true
        workspace = {{}}
        "#,
        root().join("jvmti")
    );
    let (mut seconds, mut bytes, mut crates) = (Vec::new(), [0, 0], 0);
    for _ in 0..rounds {
        let package = TempDir::new()?;
        let file = |name: &str| package.path().join(name);
        fs::write(file("Cargo.toml"), &manifest)?;
        fs::copy(root().join("Cargo.lock"), file("Cargo.lock"))?;
        fs::copy(root().join("benches/agents/sides/minimal.rs"), file("minimal.rs"))?;
        run(cargo().current_dir(&package).arg("fetch"))?;

        let began = Instant::now();
        let args = ["build", "--release", "--offline", "--color=never", "--target-dir=target"];
        let log = run(cargo().current_dir(&package).args(args))?;
        seconds.push(began.elapsed().as_secs_f64());
        crates = log.matches("Compiling ").count();
        let library = file(&format!("target/release/{DLL_PREFIX}minimal{DLL_SUFFIX}"));
        bytes[0] = library.metadata()?.len();

        fs::write(file("minimal.rs"), fs::read(root().join("benches/agents/noop/src/lib.rs"))?)?;
        run(cargo().current_dir(&package).args(args))?;
        bytes[1] = library.metadata()?.len();
    }
    let (time, show) = (Estimate::of(seconds), |seconds| format!("{seconds:.1}"));
    let time = if rounds > 1 { time.show(show) } else { show(time.median) };
    let cell = |target, figure: u64| against(Some(target), figure as f64, figure.to_string());
    let row = vec![
        cell(600.0, bytes[0] / 1024),
        (bytes[1] / 1024).to_string(),
        cell(15.0, crates as u64),
        time,
    ];
    let header = [
        "Stripped size, KiB; target 600",
        "With a handler",
        "Crates compiled; target 15",
        "Clean release build, s",
    ];
    Ok(markdown(&header, &[row]))
}
