//! Compares the tables in jvmti-sys with the library's sources and with docs/coverage.md.

use std::collections::BTreeSet;
use std::path::Path;

const BINDINGS: &str = include_str!("../../../../../jvmti-sys/src/bindings.rs");
const DOCS: &str = include_str!("../../../../../docs/coverage.md");

/// The members of a struct in jvmti-sys, in order.
fn slots(name: &str) -> Vec<&'static str> {
    let body = BINDINGS.split_once(&format!("pub struct {name} {{")).unwrap().1;
    let lines = body.lines().take_while(|line| *line != "}");
    lines.filter_map(|line| Some(line.strip_prefix("    pub ")?.split_once(':')?.0)).collect()
}

pub(crate) fn function_slots() -> Vec<&'static str> {
    slots("jvmtiInterface_1_")
}

pub(crate) fn event_slots() -> Vec<&'static str> {
    slots("jvmtiEventCallbacks")
}

pub(crate) fn named<'t>(slots: &[&'t str]) -> BTreeSet<&'t str> {
    slots.iter().copied().filter(|slot| !slot.starts_with("reserved")).collect()
}

/// The library's code without comments, with one space for each run of white space.
fn sources(folder: &Path) -> String {
    let read = |path: &Path| {
        let text = std::fs::read_to_string(path).unwrap();
        let code = text.lines().filter(|line| !line.trim_start().starts_with("//"));
        code.flat_map(str::split_whitespace).flat_map(|word| [word, " "]).collect()
    };
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| if path.is_dir() { sources(&path) } else { read(&path) }).collect()
}

fn library() -> String {
    sources(Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../src")))
}

/// The text from the start of each item that has this alias.
fn aliased<'s>(code: &'s str, name: &str) -> Vec<&'s str> {
    let item = |(at, _): (usize, &str)| {
        let mut rest = code[at..].split_once("] ").unwrap().1;
        while rest.starts_with("#[") {
            rest = rest.split_once("] ").unwrap().1;
        }
        rest
    };
    code.match_indices(&format!("alias = \"{name}\"")).map(item).collect()
}

/// Whether the function is the second argument of a macro that calls it, or is read from the table.
fn is_called(code: &str, name: &str) -> bool {
    let mut calls =
        ["jvmti!(", "get!(", "list!("].into_iter().flat_map(|call| code.split(call).skip(1));
    code.contains(&format!(".{name} "))
        || calls
            .any(|call| call.split([',', ')']).nth(1).is_some_and(|second| second.trim() == name))
}

/// The functions in the first column of the table under this heading, each of which has a reason.
fn listed(heading: &str) -> BTreeSet<&'static str> {
    let section = DOCS.split_once(heading).unwrap().1.split("\n## ").next().unwrap();
    let rows = section.lines().filter(|line| line.starts_with("| `"));
    let names = rows.flat_map(|row| {
        let cells: Vec<_> = row.trim_matches('|').split('|').collect();
        assert!(cells.last().unwrap().trim().len() > 10, "no reason in {row}");
        cells[0].split('`').skip(1).step_by(2)
    });
    names.collect()
}

#[test]
fn every_function_is_wrapped_and_at_least_145_are_safe() {
    let (code, functions) = (library(), named(&function_slots()));
    assert_eq!(functions.len(), 151);
    let mut needs_unsafe = BTreeSet::new();
    for &function in &functions {
        assert!(is_called(&code, function), "the library never calls {function}");
        let items = aliased(&code, function);
        let has = |starts: &[&str]| {
            items.iter().any(|item| starts.iter().any(|start| item.starts_with(start)))
        };
        // A bare `fn` with an alias is a method of the trait `Agent`.
        if !has(&["pub fn ", "pub struct ", "fn new(load"]) {
            assert!(has(&["pub unsafe fn "]), "no public item has the alias {function}");
            needs_unsafe.insert(function);
        }
    }
    assert_eq!(needs_unsafe, listed("## Functions that need `unsafe`"));
    assert!(listed("## Functions that the library calls for you").is_subset(&functions));
    let safe = functions.len() - needs_unsafe.len();
    assert!(safe >= 145 && DOCS.contains(&format!("{safe} of the 151 functions")), "{safe}");
}

#[test]
fn every_unsafe_method_is_listed() {
    let code = library();
    let functions = code.split("pub unsafe fn ").skip(1).map(|rest| rest.split_once('(').unwrap());
    // The rest are entry points, which only the macros call.
    let is_method = |(name, rest): &(&str, &str)| {
        *name == "from_raw" || rest.split([',', ')']).next().unwrap().ends_with("self")
    };
    let methods = Vec::from_iter(functions.filter(is_method).map(|(name, _)| name));
    assert!(methods.contains(&"intercept_jni") && methods.contains(&"pop_unchecked"));
    let unlisted = methods.iter().filter(|name| !DOCS.contains(&format!("::{name}`")));
    assert_eq!(Vec::from_iter(unlisted), [&""; 0]);
}

#[test]
fn every_event_has_a_handler() {
    let (code, events) = (library(), named(&event_slots()));
    assert_eq!(events.len(), 34);
    for event in events {
        // A row of the event table names its C slot second, and VMInit is `start`.
        let is_handler =
            |item: &&str| item.starts_with("fn start(") || item.split(", ").nth(1) == Some(event);
        assert!(aliased(&code, event).iter().any(is_handler), "{event} has no handler");
    }
}
