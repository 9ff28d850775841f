//! The bridge to the `jni` crate.

use jvmti::testing::{Program, build_example, jdks};

const BRIDGED: &str = r#"
    public class Bridged {
        static native String classOf(Object object);

        public static void main(String[] args) {
            System.out.println("native: " + classOf(new int[0][]));
        }
    }"#;

#[test]
fn objects_cross_both_ways_and_no_exception_is_left() {
    let program = Program::source("Bridged", BRIDGED);
    for jdk in jdks() {
        let output = jdk.java(&program).agent(build_example("jni_bridge"), "").run();
        assert_eq!(output.assert_clean().stderr(), "");
        assert_eq!(
            output.stdout().lines().collect::<Vec<_>>(),
            [
                "joined: café 🦀 from caf",
                "null: None",
                "collected: true",
                "passed on: Exception java.lang.NumberFormatException",
                "ignored: Err(Exception)",
                "handled: Ok(true)",
                "not an exception: Err(Other)",
                "panic: Some(\"with an exception pending\")",
                "afterwards: usable",
                "events: 0, then 1",
                "native: int[][]",
            ]
        );
    }
}
