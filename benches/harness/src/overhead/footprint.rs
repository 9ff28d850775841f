//! What a minimal agent costs to load, to ship and to build.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::fs;
use std::time::Instant;

use anyhow::Result;
use bench_harness::{Estimate, Tools, agent_path, cargo, markdown, root, run};
use tempfile::TempDir;

use crate::contest::{Program, Results, Side};

pub(crate) fn startup(tools: &Tools, rounds: usize) -> Result<String> {
    let mut sides = Side::baseline_and_control(tools)?;
    sides.push(Side::new("minimal Rust agent", agent_path(&tools.build_side("minimal")?, "")));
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
    let (mut seconds, mut bytes, mut crates) = (Vec::new(), 0, 0);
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
        bytes = file(&format!("target/release/{DLL_PREFIX}minimal{DLL_SUFFIX}")).metadata()?.len();
    }
    let (time, show) = (Estimate::of(seconds), |seconds| format!("{seconds:.1}"));
    let time = if rounds > 1 { time.show(show) } else { show(time.median) };
    let row = vec![(bytes / 1024).to_string(), time, crates.to_string()];
    Ok(markdown(&["Stripped size, KiB", "Clean release build, s", "Crates compiled"], &[row]))
}
