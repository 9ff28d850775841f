//! Loading and unloading.

use jvmti::testing::{Program, build_example, jdks};

const HELLO: &str =
    r#"public class Hello { public static void main(String[] a) { System.out.println("main"); } }"#;

#[test]
fn hooks_run_once_and_in_order() {
    for jdk in jdks() {
        let program = Program::source("Hello", HELLO);
        let output = jdk.java(&program).agent(build_example("lifecycle"), "").run();
        output.assert_clean();
        let lines: Vec<_> = output.stdout().lines().collect();
        assert_eq!(lines, ["new OnLoad", "start Live", "main", "vm_death", "unload"]);
    }
}
