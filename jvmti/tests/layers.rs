//! Holds the source to the layers in `docs/architecture.md`.

use std::fs;
use std::path::Path;

/// Each line of code under `path` that `is_wrong` picks, with its file.
fn lines_in(path: &Path, is_wrong: &dyn Fn(&str) -> bool) -> Vec<String> {
    if let Ok(entries) = fs::read_dir(path) {
        return entries.flat_map(|entry| lines_in(&entry.unwrap().path(), is_wrong)).collect();
    }
    let source = fs::read_to_string(path).unwrap();
    let code = source.lines().map(str::trim).filter(|line| !line.starts_with("//"));
    code.filter(|line| is_wrong(line)).map(|line| format!("{}: {line}", path.display())).collect()
}

fn find(folders: &str, is_wrong: impl Fn(&str) -> bool) -> Vec<String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    folders.split(' ').flat_map(|folder| lines_in(&root.join(folder), &is_wrong)).collect()
}

const BINDING: &str =
    "entry event java thread heap system sync capability context quirks runtime ffi";

#[test]
fn the_binding_names_no_tool_and_not_control() {
    let names_one = |line: &str| {
        let modules = ["tools", "control", "profile", "hotspot", "sampler", "probe"];
        let is_used =
            |name| [":", " ", "{"].iter().any(|it| line.contains(&format!("{it}{name}::")));
        modules.into_iter().any(is_used)
    };
    assert_eq!(find(BINDING, names_one), [""; 0]);
    assert!(!find("tools", names_one).is_empty());
    assert_eq!(find("ffi classfile", |line| line.contains("quirks")), [""; 0]);
}

#[test]
fn the_binding_compares_the_jdks_version_with_no_number() {
    let compares = |line: &str| {
        let mut rests = ["jdk() ", "jdk_version() "].iter().flat_map(|it| line.split(it).skip(1));
        rests.any(|rest| {
            rest.trim_start_matches(['<', '>', '=', '!', ' ']).starts_with(char::is_numeric)
        })
    };
    assert!(compares("if jdk() >= 17 {"));
    assert_eq!(find(BINDING, compares), [""; 0]);
}
