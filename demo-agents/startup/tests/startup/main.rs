//! Runs the agent on real JVMs, and compares it with the JVM's own log and counters.

mod classes;
mod counters;
mod formats;

use jvmti::testing::{Finished, Jdk, Launch, Program, build_agent};
use serde_json::Value;

/// `Boot.ODD`, with the lone surrogate replaced.
const ODD: &str = "odd😀\0\u{fffd}\n\"'<script>";

fn program() -> Program {
    Program::source("Boot", include_str!("Boot.java"))
}

/// Runs a scene of `Boot`, with a JSON report.
fn launch(jdk: &Jdk, scene: &str, options: &str) -> Launch {
    let options = format!("format=json,file=report,{options}");
    jdk.java(&program()).agent(build_agent(), &options).arg(scene)
}

fn report(output: &Finished) -> Value {
    assert_eq!(output.stderr(), "");
    serde_json::from_str(&output.read("report")).unwrap()
}

fn list(array: &Value) -> &[Value] {
    array.as_array().unwrap()
}

fn named<'a>(array: &'a Value, name: &str) -> Vec<&'a Value> {
    list(array).iter().filter(|item| item["name"] == name).collect()
}

#[track_caller]
fn only<'a>(array: &'a Value, name: &str) -> &'a Value {
    match named(array, name)[..] {
        [item] => item,
        ref other => panic!("expected one {name}, found {other:?}"),
    }
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap_or_else(|| panic!("{value} is not a number"))
}
