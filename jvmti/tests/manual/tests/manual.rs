//! Checks the manual's links, and that its Rust is compiled. The command's tests follow the tutorial.

use std::fs;
use std::path::{Path, PathBuf};

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(3).unwrap().to_owned()
}

/// The README and every page under `docs`, relative to the repository.
fn pages() -> Vec<PathBuf> {
    let folders =
        ["docs", "docs/agents"].map(|folder| fs::read_dir(repository().join(folder)).unwrap());
    let files = folders.into_iter().flatten().map(|entry| entry.unwrap().path());
    let pages = files.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    pages
        .map(|path| path.strip_prefix(repository()).unwrap().to_owned())
        .chain(["README.md".into()])
        .collect()
}

fn read(page: impl AsRef<Path>) -> String {
    fs::read_to_string(repository().join(page)).unwrap()
}

/// The language and the text of each fenced block.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap())
}

#[test]
fn every_page_with_rust_is_compiled() {
    let compiled = read("jvmti/tests/manual/src/lib.rs");
    for page in pages() {
        let has_rust = blocks(&read(&page)).any(|(language, _)| language.starts_with("rust"));
        let name = page.display().to_string().replace('\\', "/");
        assert!(
            !has_rust || compiled.contains(&format!("\"{name}\"")),
            "{name} is not in src/lib.rs"
        );
    }
}

/// What GitHub makes of a page's headings.
fn anchors(page: &str) -> Vec<String> {
    let lines = page.split("```").step_by(2).flat_map(str::lines);
    let is_kept = |c: &char| c.is_alphanumeric() || "-_ ".contains(*c);
    let anchor =
        |line: &str| String::from_iter(line.chars().filter(is_kept)).trim().replace(' ', "-");
    lines.filter(|line| line.starts_with('#')).map(|line| anchor(&line.to_lowercase())).collect()
}

#[test]
fn every_link_leads_to_a_file_or_a_heading() {
    let others = ["CHANGELOG.md", "CONTRIBUTING.md", "SECURITY.md", "jvmti/README.md"];
    let others = others.into_iter().chain(["jvmti-sys/README.md", "jvmti-macros/README.md"]);
    for page in pages().into_iter().chain(others.map(PathBuf::from)) {
        let text = read(&page);
        let prose = text.split("```").step_by(2);
        let links = prose
            .flat_map(|part| part.split("](").skip(1))
            .map(|rest| rest.split(')').next().unwrap());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let is_there = repository().join(&target).exists()
                && (anchor.is_empty() || anchors(&read(&target)).iter().any(|it| it == anchor));
            assert!(is_there, "{} links to {link}", page.display());
        }
    }
}
