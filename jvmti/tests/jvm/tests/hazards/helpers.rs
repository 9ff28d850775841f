use std::time::Duration;

use jvmti::testing::{Jdk, Program, build_example, jdks};

use crate::{expect, launch, lines, program};

const USED: [&str; 4] = ["helper 21 in null", "the same: true", "Throwing$Declined: no", "done"];

fn helping(jdk: &Jdk) -> String {
    format!("helping:{}", program().classes(jdk).display())
}

#[test]
fn helpers_take_the_place_of_their_stubs_for_two_agents() {
    let folder = tempfile::tempdir().unwrap();
    let copy = folder.path().join(format!("rival{}", std::env::consts::DLL_SUFFIX));
    std::fs::copy(build_example("hazards"), &copy).unwrap();
    for jdk in jdks() {
        let java = launch(jdk, &helping(jdk), "Helpers.use").agent(&copy, &helping(jdk));
        // This has the JVM verify the library's own class too.
        assert_eq!(lines(&java.jvm_arg("-Xverify:all").run()), USED);
    }
}

#[test]
fn helpers_come_with_an_attach_unless_their_stub_is_loaded() {
    for jdk in jdks() {
        let attached = |method| {
            let quiet = (jdk.version() >= 21).then_some("-XX:+EnableDynamicAgentLoading");
            let java = jdk.java(&program()).without_options().jvm_args(quiet);
            let mut jvm = java.arg(method).spawn();
            jvm.wait_for("ready");
            jvm.attach(build_example("hazards"), &helping(jdk)).unwrap();
            jvm.finish()
        };
        assert_eq!(lines(&attached("Helpers.useLater"))[1..], USED);

        let output = attached("Helpers.keepStub");
        assert!(output.assert_clean().stdout().lines().eq(["ready", "a stub: true", "done"]));
        let warning = "$AppClassLoader has already loaded its own kit.Api, and keeps that";
        assert!(output.stderr().contains(warning) && output.stderr().lines().count() == 1);
    }
}

/// Asserts that each line has its text.
#[track_caller]
fn assert_each(lines: &[&str], texts: &[&str]) {
    let is_each = lines.iter().zip(texts).all(|(line, text)| line.contains(text));
    assert!(is_each && lines.len() == texts.len(), "{lines:#?}");
}

#[test]
fn a_helper_that_could_harm_the_jvm_is_refused() {
    for jdk in jdks() {
        let magic = match jdk.version() {
            8 => "does not verify a subclass of sun.reflect.MagicAccessorImpl",
            _ => "names sun.reflect.MagicAccessorImpl, which is neither",
        };
        let expected = [
            "InvalidInput: cannot define helper 1: it is not a class file",
            "InvalidInput: cannot define the helper Caster: it is given twice",
            "Exception: cannot define the helper Caster: java.lang.ClassFormatError",
            "InvalidInput: cannot define helpers: one of them inherits from itself",
            "Exception: cannot define the helper Caster: java.lang.VerifyError",
            "Exception: cannot define the helper Casting: java.lang.VerifyError",
            magic,
            "Refused: cannot define the helper java.lang.String: its package is reserved",
            "Refused: cannot define the helper java.util.zip.Adler32: its package is reserved",
            "Refused: cannot define the helper sun.misc.Mine: its package is reserved",
            "Refused: cannot define the helper javax.sql.Mine: its package is reserved",
            "Refused: cannot define the helper Marked: it names java.lang.invoke.LambdaForm$Compiled",
            "NotFound: cannot define the helper User: it names Failure, which is neither",
            "Exception: cannot define the helper User: java.lang.VerifyError",
            "ok",
            "ok",
            "Refused: cannot define the helper Caster: this JVM already has a helper of that name",
            "Refused: cannot bind a native method of java.lang.Object",
            "done",
        ];
        assert_each(&lines(&launch(jdk, "defining_helpers", "Helpers.refused").run()), &expected);
    }
}

/// `JVMTI_DAMAGED_HELPERS` asks for more rounds.
#[test]
fn a_damaged_helper_is_refused_or_runs_without_harm() {
    let rounds = std::env::var("JVMTI_DAMAGED_HELPERS").map_or(60, |it| it.parse().unwrap());
    for jdk in jdks() {
        let java = launch(jdk, "defining_helpers", "Helpers.damaged");
        let java = java.time_limit(Duration::from_secs(20 + rounds));
        let output = java.jvm_arg(format!("-Drounds={rounds}")).run();
        let said = output.assert_clean().stdout();
        assert!(said.contains("Exception: cannot define") && said.lines().any(|it| it == "ran"));
    }
}

#[test]
fn a_class_on_the_boot_class_path_is_no_helper() {
    for jdk in jdks() {
        let folder = tempfile::tempdir().unwrap();
        let file = "Caster.class";
        std::fs::copy(program().classes(jdk).join(file), folder.path().join(file)).unwrap();
        let java = launch(jdk, "defining_helpers", "Helpers.onBootPath");
        let output = java.jvm_arg(format!("-Xbootclasspath/a:{}", folder.path().display())).run();
        let expected = ["the boot loader has a class of that name", "cannot bind", "done"];
        assert_each(&lines(&output), &expected);
    }
}

#[test]
fn helpers_are_refused_where_nothing_is_verified() {
    for jdk in jdks() {
        let java = launch(jdk, &helping(jdk), "number");
        let flags = ["-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote"];
        let output = java.jvm_args(flags).run();
        assert!(output.assert_clean().stderr().contains("this JVM verifies no class"));
    }
}

#[test]
fn threads_that_race_define_a_helper_once() {
    expect("defining_helpers", "Helpers.racing", &[["ok"; 8].as_slice(), &["done"]].concat());
}

#[test]
fn a_named_module_reads_the_helpers_and_keeps_its_packages() {
    const MAIN: &str = "package app; public class Main {
        public static void main(String[] args) { System.out.println(kit.Api.describe()); } }";
    for jdk in jdks().since(11) {
        let app = Program::source("app.Main", MAIN).and_source("module-info", "module app { }");
        let app = app.class_path(program().classes(jdk));
        let app = app.javac_args(["--add-reads", "app=ALL-UNNAMED"]);
        let modules = format!("--module-path={}", app.classes(jdk).display());
        let java = || {
            let java = jdk.java(&app).jvm_args([&modules, "--add-modules=app"]);
            java.agent(build_example("hazards"), &helping(jdk))
        };
        assert_eq!(lines(&java().run()), USED[..1]);

        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir(folder.path().join("kit")).unwrap();
        let stub = "kit/Api.class";
        std::fs::copy(program().classes(jdk).join(stub), folder.path().join(stub)).unwrap();
        let output =
            java().jvm_arg(format!("--patch-module=app={}", folder.path().display())).run();
        assert!(output.stderr().contains("its package belongs to the module app"));
    }
}
