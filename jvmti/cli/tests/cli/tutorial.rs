//! Follows the tutorial and the README as a reader would. It is here because the tutorial ends with the command.

use std::fs;
use std::path::Path;
use std::process::Command;

use jvmti::testing::{Program, jdks};

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

fn read(file: &str) -> String {
    fs::read_to_string(repository().join(file)).unwrap()
}

/// The language and the text of each fenced block.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap())
}

fn cargo(project: &Path, arguments: &[&str]) -> String {
    let mut command = Command::new(env!("CARGO"));
    command.args(arguments).arg("--offline").current_dir(project);
    let output = command.env("CARGO_TARGET_DIR", project.join("target")).output().unwrap();
    let text = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && !text.contains("warning"), "{text}");
    text.into_owned()
}

/// The tutorial's last step. It takes the debug build that the step before it has made.
fn attach(tutorial: &str, project: &Path) {
    let after = |start| tutorial.lines().find_map(|line| line.strip_prefix(start)).unwrap();
    let orders = after("$ java -cp target Shop ").trim_end_matches(" &");
    let words = after("$ jvmti ").replace("release", "debug");
    for jdk in jdks() {
        let shop = Program::file(project.join("tests/Shop.java"));
        let mut jvm = jdk.java(&shop).without_options().arg(orders).spawn();
        jvm.wait_for("open");
        let words = words.replace("$!", &jvm.pid().to_string());
        let command = jdk.exec(env!("CARGO_BIN_EXE_jvmti")).args(words.split(' '));
        let output = command.current_dir(project).run();
        let (count, covers) = output.assert_clean().stdout().split_once(" order\n").unwrap();
        assert!(count.parse::<u32>().unwrap() > 0);
        assert!(covers.starts_with(&format!("Covers process {} (Shop, ", jvm.pid())));
    }
}

/// One project serves both, so that the dependencies are built once.
#[test]
fn the_tutorial_and_the_readme_work_as_written() {
    let project = Path::new(env!("CARGO_TARGET_TMPDIR")).join("spawns");
    let write = |name: &str, text: &str| {
        fs::create_dir_all(project.join(name).parent().unwrap()).unwrap();
        fs::write(project.join(name), text).unwrap();
    };
    let tutorial = read("docs/tutorial.md");
    // A block that is a file names it in a comment on its first line.
    for (_, text) in blocks(&tutorial) {
        let first = text.lines().next().unwrap();
        match first.strip_prefix("// ").or(first.strip_prefix("# ")) {
            Some(name @ "Cargo.toml") => {
                let text = text.replace("../safe-jvmti", repository().to_str().unwrap());
                write(name, &(text + "\n[workspace]\n"));
            }
            Some(name) => write(name, text),
            None => {}
        }
    }
    write("Cargo.lock", &read("Cargo.lock"));
    let tested = cargo(&project, &["test", "--test", "spawns"]);
    assert!(tested.contains("counts_a_thread_for_each_order ... ok"), "{tested}");
    attach(&tutorial, &project);

    let readme = read("README.md");
    write("src/lib.rs", blocks(&readme).find(|(language, _)| *language == "rust").unwrap().1);
    cargo(&project, &["build"]);
    let agent = project.join("target/debug/libspawns.so");
    let source = r#"class Two {
        public static void main(String[] args) throws Exception {
            Thread worker = new Thread("worker");
            worker.start();
            worker.join();
        }
    }"#;
    for jdk in jdks() {
        let output = jdk.java(&Program::source("Two", source)).agent(&agent, "").run();
        let lines = output.assert_clean().stdout().lines();
        let names: Vec<_> = lines.filter_map(|line| Some(line.split_once(" used ")?.0)).collect();
        assert!(names.contains(&"worker") && names.contains(&"main"), "{names:?}");
    }
}
