//! Building agents.

use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use jvmti::testing::{build_agent, build_example, build_package, build_with};

use crate::{any_jdk, assert_has, is_child, panic_of, scratch};

#[test]
fn names_what_cannot_be_built() {
    assert_has(&panic_of(|| build_package("absent")), &["no package named `absent`"]);
    assert_has(&panic_of(|| build_package("safe-jvmti-sys")), &["crate-type"]);
    assert_has(&panic_of(|| build_example("absent")), &["no [[example]] \"absent\""]);
}

/// The outer `cargo test` gives the agent's dependency a feature that the kit's build does not.
#[test]
fn builds_agents_without_undoing_the_build_of_the_tests() {
    if is_child() {
        let agents = std::thread::scope(|scope| {
            [(); 3].map(|()| scope.spawn(build_agent)).map(|thread| thread.join().unwrap())
        });
        assert!(agents.iter().all(|agent| *agent == agents[0]));
        let built = [build_agent(), build_package("other"), build_example("sample")];
        for library in built.iter().chain([&build_with(["-p", "other", "--release"])]) {
            let modified = fs::metadata(library).unwrap().modified().unwrap();
            let name = library.file_stem().unwrap().to_str().unwrap();
            let line = format!("built {name} {modified:?}\n");
            std::io::Write::write_all(&mut std::io::stderr(), line.as_bytes()).unwrap();
        }
        return;
    }

    let root = scratch("workspace");
    let package = |name: &str, rest: &str| {
        format!("[package]\nname = '{name}'\nversion = '0.0.0'\nedition = '2021'\n{rest}")
    };
    let agent = "[workspace]\nmembers = ['other']\n[lib]\ncrate-type = ['cdylib', 'rlib']\n\
                 [features]\nextra = []\n\
                 [[example]]\nname = 'sample'\ncrate-type = ['cdylib']\n\
                 [dependencies]\nshared.path = 'shared'\n\
                 [dev-dependencies]\nshared = { path = 'shared', features = ['more'] }\n";
    let other = "[lib]\ncrate-type = ['cdylib']\n[dependencies]\nshared.path = '../shared'\n";
    for (file, text) in [
        ("Cargo.toml", package("agent", agent)),
        ("other/Cargo.toml", package("other", other)),
        ("shared/Cargo.toml", package("shared", "[features]\nmore = []\n")),
        ("src/lib.rs", String::new()),
        ("other/src/lib.rs", String::new()),
        ("other/tests/empty.rs", String::new()),
        ("shared/src/lib.rs", String::new()),
        ("examples/sample.rs", String::new()),
        ("tests/empty.rs", String::new()),
    ] {
        let path = root.join(file);
        if fs::read_to_string(&path).ok().as_ref() != Some(&text) {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
    }
    let target = root.join("moved target");
    let outer = || {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["test", "--no-run", "--workspace", "--features", "extra"]);
        let output = cargo.env("CARGO_TARGET_DIR", &target).current_dir(&root).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stderr).unwrap()
    };
    let inner = || {
        // The kit takes the target folder and the profile from the place of the test's executable.
        let exe = target.join("debug/deps/kit");
        _ = fs::remove_file(&exe);
        fs::hard_link(env::current_exe().unwrap(), &exe).unwrap();
        let launch = any_jdk().exec(exe).time_limit(Duration::from_secs(600));
        let launch = launch.env("KIT_CHILD", "1").env("CARGO_MANIFEST_DIR", &root);
        let output = launch.arg("builds_agents_without").run();
        output.assert_clean().stderr().to_owned()
    };

    outer();
    let built = inner();
    assert_has(&built, &["built libagent ", "built libother ", "built libsample "]);
    let second = outer();
    assert!(!second.contains("Compiling"), "{second}");
    assert_eq!(inner(), built);
}
