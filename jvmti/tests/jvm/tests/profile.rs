//! The name cache, stack capture and the stack table.

use std::fs;

use jvmti::testing::{Finished, Jdk, Program, build_example, jdks};

fn program(name: &str) -> Program {
    Program::file(format!("java/profile/{name}.java")).and_file("java/profile/Order.java")
}

/// What follows `key` on its line.
fn said<'o>(output: &'o Finished, key: &str) -> &'o str {
    output.stdout().lines().find_map(|line| line.strip_prefix(key)).expect(key).trim()
}

#[test]
fn dispatch_and_hits_allocate_nothing_and_captures_are_exact() {
    for jdk in jdks() {
        let output = jdk.java(&program("Hits")).agent(build_example("profile"), "").run();
        assert_eq!(output.assert_clean().stderr(), "");
        assert!(output.stdout().starts_with("5 frames\n512 frames\n513 frames\n2502 frames\n"));
        assert_eq!(said(&output, "entries"), "1000");
        let (first, last) = said(&output, "allocations").split_once(" then ").unwrap();
        assert!(first != "0" && first == last);
        assert_eq!(
            output.read("stacks"),
            "Hits.main;Hits.hot 1000\nHits.main;Hits.hot;Hits 2000\n\
             [k=v];Hits.main;Hits.hot 3000\n[k=v];Hits.main;Hits.hot;Hits 4000\n[k=w];[t] 5000\n\
             [t];Hits 6\n"
        );
    }
}

#[test]
fn files_and_lines_follow_redefinition_and_retransformation() {
    let target = |blank_lines: usize, extra: &str| {
        let run = "static void run(String order, Runnable inside)";
        let body = format!("{extra} inside.run(); Order.give(order);");
        let source = format!("{}class Target {{ {run} {{ {body} }} }}", "\n".repeat(blank_lines));
        program("Changes").and_source("Target", source)
    };
    let (old, new) = (target(10, ""), target(20, "order.length();"));
    for jdk in jdks() {
        let dir = tempfile::tempdir().unwrap();
        let mut bytes = fs::read(new.classes(jdk).join("Target.class")).unwrap();
        let file_name = bytes.windows(11).position(|text| text == b"Target.java").unwrap();
        bytes[file_name..][..6].copy_from_slice(b"Second");
        fs::write(dir.path().join("new"), &bytes).unwrap();
        fs::write(dir.path().join("broken"), &bytes[..bytes.len() - 1]).unwrap();

        let launch = jdk.java(&old).current_dir(dir.path()).agent(build_example("profile"), "");
        let output =
            launch.arg(old.classes(jdk).join("Target.class")).args(["new", "broken"]).run();
        assert_eq!(output.assert_clean().stderr(), "");
        // That update keeps a redefined class's first file name.
        let keeps_name = (jdk.version(), jdk.update()) == (17, 3);
        let new =
            if keeps_name { "Target.run(Target.java:21)" } else { "Target.run(Second.java:21)" };
        let old = "Target.run(Target.java:11)";
        let obsolete = "Target.run(Unknown Source:11)";
        let mut expected = vec![old, "redefined: true", obsolete, new, "redefined: false", new];
        expected.extend([old, new].repeat(10));
        assert_eq!(output.stdout().lines().collect::<Vec<_>>(), expected);
    }
}

/// Gives the collapsed stacks, and the bytes that the agent had allocated for them.
fn unload(jdk: &Jdk, classes: usize, options: &str) -> (String, usize) {
    let launch = jdk.java(&program("Unloads")).arg(classes.to_string());
    let launch = launch.time_limit(std::time::Duration::from_secs(600));
    let output = launch.agent(build_example("profile"), options).run();
    assert_eq!(output.assert_clean().stderr(), "");
    assert_eq!(said(&output, "loaded"), "0");
    assert_eq!(said(&output, "first"), "Unloads$C0000001.run(Unloads.java:8)");
    let fixed: usize = said(&output, "fixed").parse().unwrap();
    assert!(fixed < 400_000, "the first stack left {fixed} bytes allocated");
    (output.read("stacks"), said(&output, "bytes").parse().unwrap())
}

/// `JVMTI_TEST_CLASSES=200000` gives the long form.
#[test]
fn frames_keep_their_names_after_unloading_and_memory_grows_in_step() {
    let classes = std::env::var("JVMTI_TEST_CLASSES").map_or(3_000, |text| text.parse().unwrap());
    for jdk in jdks() {
        let (stacks, bytes) = unload(jdk, classes, "");
        let expected = (1..=classes).map(|number| {
            let class = format!("Unloads$C{number:07}");
            format!("Unloads.main;Unloads.run;{class}.run;Order.give;{class} 3")
        });
        assert!(stacks.lines().eq(expected));
        assert!(bytes < classes * 1_000, "{bytes} bytes for {classes} classes");
    }
}

#[test]
fn past_the_limit_weight_goes_to_the_overflow_entry() {
    const LIMIT: usize = 40_000;
    for jdk in jdks() {
        let (stacks, bytes) = unload(jdk, 1_000, &format!("limit={LIMIT}"));
        let weights = stacks.lines().map(|line| line.split_once(' ').unwrap().1.parse::<u64>());
        assert_eq!(weights.sum::<Result<u64, _>>(), Ok(3_000));
        assert!(stacks.lines().count() > 10 && stacks.contains("\n[overflow] "), "{stacks}");
        // The agent has a cache and a table.
        assert!(bytes < 2 * LIMIT, "{bytes}");
    }
}
