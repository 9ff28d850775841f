//! What probes must leave as it is: redefinitions, breakpoints and class archives.

use super::*;

#[test]
fn a_redefinition_stays_whenever_it_is_made() {
    expect(
        "Others.fixes",
        &[
            "before rule-1 1",
            "during rule-2 1",
            "removed rule-2 0",
            "after rule-3 0",
            "again rule-3 1",
            "undone rule-0 0",
        ],
    );
    expect("Others.earlyFix", &["removed rule-1 0"]);
}

#[test]
fn a_failed_redefinition_leaves_its_class_whole() {
    for jdk in jdks() {
        let mut expected = vec!["RedefineClasses failed", "refused rule-1 1"];
        if matches!((jdk.version(), jdk.update()), (8, ..265)) {
            expected.insert(1, "this JDK cannot change Others$Price again");
        }
        assert_eq!(lines(&launch(jdk, "Others.failedFix").run()), expected);
    }
}

#[test]
fn no_class_changes_under_the_lock_that_collections_need() {
    for jdk in jdks().filter(|jdk| jdk.version() == 8) {
        let expected = ["cannot redefine classes", "cannot install a probe here", "changed"];
        assert_eq!(lines(&launch(jdk, "Others.underCollectorsLock").run()), expected);
    }
}

/// Runs a scenario with breakpoints, and names the two lines that it knows.
fn with_breakpoints(jdk: &Jdk, scenario: &str) -> Vec<String> {
    let source = include_str!("../../java/probes/Others.java");
    let line_of = |mark| source.lines().position(|line| line.ends_with(mark)).unwrap() + 1;
    let (first, third) = (line_of("// first"), line_of("// third"));
    let java = without_agent(jdk, scenario)
        .jvm_args([format!("-Dfirst={first}"), format!("-Dthird={third}")]);
    let output = java.agent(build_example("probes"), "breakpoints").run();
    let name = |line: &&str| {
        line.replace(&format!("line {first}"), "first")
            .replace(&format!("line {}", first + 1), "second")
            .replace(&format!("line {third}"), "third")
    };
    lines(&output).iter().map(name).collect()
}

#[test]
fn a_breakpoint_outlives_the_probes_in_its_method() {
    for jdk in jdks() {
        let both = "first,second.";
        assert_eq!(with_breakpoints(jdk, "Others.breakpoints"), ["first.", both, both, both, "."]);
        assert_eq!(with_breakpoints(jdk, "Others.breakpointOnCatch"), ["third,third."]);
    }
}

#[test]
fn no_breakpoint_goes_into_code_that_it_does_not_fit() {
    for jdk in jdks() {
        let refusal = "the JVM would put this breakpoint in old code too";
        let expected = [refusal, "6000", "6000"];
        let expected = &expected[usize::from(jdk.version() >= 17)..];
        assert_eq!(with_breakpoints(jdk, "Others.oldVersion"), expected);
        assert_eq!(with_breakpoints(jdk, "Others.oldVersions"), ["first.", refusal]);
        let refusal = "a breakpoint in an obsolete method can corrupt the code of its successors";
        assert_eq!(with_breakpoints(jdk, "Others.obsolete"), [refusal]);
    }
}

const ATTACHABLE: &str = "-XX:+IgnoreUnrecognizedVMOptions -XX:+EnableDynamicAgentLoading";

#[test]
fn a_class_archive_holds_nothing_that_an_agent_has_changed() {
    for jdk in jdks().since(17) {
        // Only classes from a JAR file are archived, and only on top of a base archive.
        let shown =
            without_agent(jdk, "Others.archived").jvm_arg("-XshowSettings:properties").run();
        let classes =
            shown.stderr().lines().find_map(|it| it.split_once("java.class.path = ")).unwrap().1;
        let folder = tempfile::tempdir().unwrap();
        let exec = |tool, arguments: &[&str]| {
            jdk.exec(jdk.tool(tool)).current_dir(folder.path()).args(arguments)
        };
        exec("jar", &["cf", "app.jar", "-C", classes, "."]).run().assert_clean();
        exec("java", &["-Xshare:dump", "-XX:SharedArchiveFile=base.jsa"]).run().assert_exit(0);
        let java = |flags: &[&str]| {
            let rest =
                ["-Xshare:on", "-Xlog:disable", "-cp", "app.jar", "Probes", "Others.archived"];
            exec("java", &[flags, &rest].concat())
        };
        // Such a JVM takes no agent at launch.
        let flags =
            ["-XX:SharedArchiveFile=base.jsa", "-XX:ArchiveClassesAtExit=app.jsa", "-Dagent=true"];
        let mut jvm = java(&flags).env("JAVA_TOOL_OPTIONS", ATTACHABLE).spawn();
        jvm.wait_for("ready");
        jvm.attach(build_example("probes"), "edit").unwrap();
        let first = jvm.finish();
        let text = if jdk.version() < 25 { "original" } else { "replaced" };
        assert_eq!(first.assert_clean().stdout(), format!("ready\n3 {text} 2\n"));
        assert_eq!(first.stderr().contains("would keep the changed class"), jdk.version() < 25);
        assert_eq!(lines(&java(&["-XX:SharedArchiveFile=base.jsa:app.jsa"]).run()), ["6 original"]);
    }
}
