//! Writes the findings, with their values only where those may go.

mod json;
mod text;

use jvmti::control::Destination;
use jvmti::output::{Format, one_line};

use crate::Settings;
use crate::findings::Findings;

pub(crate) const VALUES_HIDDEN: &str = "records show only the types of their values, because \
    standard output is the application's log; give file=PATH, or file=- to have them there";
const RUNNING_LEFT_OUT: &str = "calls that are still running are left out, because of count";

pub(crate) fn write(
    to: &Destination<Format>,
    settings: &Settings,
    mut findings: Findings,
) -> jvmti::Result {
    if settings.records_values() && !to.may_show_values() {
        findings.hide_values();
        to.note(VALUES_HIDDEN);
    }
    if settings.count && settings.slower.is_some() {
        to.note(RUNNING_LEFT_OUT);
    }
    to.file.write_report(|out| match to.format {
        Format::Json => json::write(out, settings, &findings, to.coverage()),
        _ => {
            text::write(out, settings, &findings)?;
            writeln!(out, "\n{}", to.coverage())
        }
    })
}

/// A line for each option that has come to nothing.
pub(crate) fn warnings(findings: &Findings) -> Vec<String> {
    let methods = findings.unmatched.iter().map(|it| {
        unmatched("method", &it.to_string(), "no loaded class itself declares such a method")
    });
    let lines = (findings.lines.iter().filter(|it| !it.has_code))
        .map(|it| unmatched("line", &it.line, "no loaded class has code there"));
    let paths = (findings.unfit.iter())
        .map(|it| format!("show={} has never fitted: {}", it.path, it.reasons.join("; or ")));
    methods.chain(lines).chain(paths).map(|it| one_line(&it).to_string()).collect()
}

fn unmatched(option: &str, pattern: &str, cause: &str) -> String {
    let mut warning = format!("{option}={pattern} has matched nothing: {cause}");
    let class = pattern.split(':').next().unwrap_or(pattern);
    if !class.contains('.') && !class.starts_with('*') {
        warning += &format!("; a class needs its package, as in *.{pattern}");
    }
    if pattern.contains('@') {
        warning += "; only a method's own annotations with RetentionPolicy.RUNTIME count";
    }
    warning
}
