//! Holds `docs/hazards.md` to the tests that it names, and to the table of quirks.

use std::fs;
use std::path::Path;

/// Whether a Rust file under `folder` has this test function, or is a compile-fail case of this name.
fn has_test(folder: &Path, name: &str) -> bool {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).any(|path| {
        if path.is_dir() {
            return has_test(&path, name);
        }
        let source = fs::read_to_string(&path).unwrap_or_default().replace('\r', "");
        let is_case =
            path.ends_with(format!("{name}.rs")) && path.with_extension("stderr").exists();
        // It may be in a module.
        is_case || source.replace("\n    ", "\n").contains(&format!("#[test]\nfn {name}("))
    })
}

#[test]
fn every_hazard_in_the_manual_names_tests_that_exist() {
    let tests = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let manual = fs::read_to_string(tests.join("../../docs/hazards.md")).unwrap();
    let mut numbers = Vec::new();
    for row in manual.lines().filter(|line| line.starts_with('|')) {
        let cells: Vec<&str> = row.trim_matches('|').split('|').map(str::trim).collect();
        let Ok(number) = cells[0].parse::<usize>() else { continue };
        numbers.push(number);
        let names: Vec<&str> = cells[3].split('`').skip(1).step_by(2).collect();
        assert!(!names.is_empty(), "hazard {number} names no test");
        for name in names {
            let is_test = has_test(tests, name)
                || has_test(&tests.join("../../demo-agents/profiler/tests"), name);
            assert!(is_test, "hazard {number} names `{name}`, which is not a test");
        }
    }
    assert!(numbers.len() >= 33 && numbers.iter().copied().eq(1..=numbers.len()), "{numbers:?}");
    assert!(!has_test(tests, "has_test"), "a helper passed for a test");
}

#[test]
fn the_manual_lists_exactly_the_faults_that_have_a_notice() {
    let manual = include_str!("../../../../../docs/hazards.md");
    let section = manual.split("\n## ").find(|it| it.starts_with("Faults of the JVM")).unwrap();
    let listed: Vec<_> =
        section.lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next()).collect();
    let table = include_str!("../../../../src/quirks/table.rs");
    let noticed: Vec<_> = table
        .lines()
        .filter_map(|it| it.trim().strip_prefix("Self::")?.split(' ').next())
        .collect();
    assert_eq!(listed, noticed);
    assert!((1..=5).contains(&listed.len()));
}
