//! For the benchmarks that print tables of their own, which criterion has no way to express.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::{Tools, build_agent};

/// Measures the agent in this library, and gives a table.
pub type Part = fn(&Tools, &Path) -> Result<String>;

/// Runs the parts that the command line chooses, on the agent of `package`, with `class` compiled.
pub fn run_parts(parts: &[(&str, Part)], package: &str, class: &str) -> Result<()> {
    // The other arguments are criterion's options, and their numbers.
    let arguments = Vec::from_iter(env::args().skip(1));
    let filter = arguments.iter().find(|it| it.starts_with(char::is_alphabetic));
    let mut parts = parts.to_vec();
    parts.retain(|(name, _)| filter.is_none_or(|filter| name.contains(filter)));
    let has = |flag| arguments.iter().any(|it| it == flag);
    if parts.is_empty() || has("--list") || !has("--bench") {
        parts.iter().for_each(|(name, _)| println!("{name}: benchmark"));
        return Ok(());
    }
    let tools = Tools::find()?;
    tools.compile_java(class)?;
    let agent = build_agent(package)?;
    println!("\n{}", tools.describe());
    parts.iter().try_for_each(|(_, part)| part(&tools, &agent).map(|table| print!("\n{table}")))
}

/// The jar of H2. If there is none, that is said.
pub fn h2_jar() -> Result<Option<PathBuf>> {
    let jar = env::var_os("H2_JAR").map_or("/usr/share/java/h2.jar".into(), PathBuf::from);
    let jar = std::path::absolute(jar)?;
    if !jar.exists() {
        println!("Skipped H2: there is no {}. Set H2_JAR.", jar.display());
        return Ok(None);
    }
    Ok(Some(jar))
}
