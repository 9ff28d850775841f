use std::path::Path;

use jvmti::testing::{Program, build_example, jdks};

/// It uses the class at the first moment that it can. `Counters` is on its class path too, as a stub.
const TILL: &str = r#"
import com.example.agent.Counters;
import java.net.*;

public class Till {
    public static void main(String[] args) throws Exception {
        System.out.println("ready");
        Class<?> found = null;
        for (ClassLoader orphan = new URLClassLoader(new URL[0], null); found == null; Thread.yield()) {
            try {
                found = orphan.loadClass("com.example.agent.Counters");
            } catch (ClassNotFoundException notYet) { }
        }
        System.out.println(Counters.increment("tea") + " " + Counters.add("tea", 4));
        System.out.println(found.getMethod("increment", String.class).invoke(null, "a\nb"));
        try {
            Counters.add("tea", -1);
        } catch (IllegalArgumentException refused) {
            System.out.println(refused.getMessage());
        }
        System.in.read();
    }
}"#;

fn till() -> Program {
    Program::source("Till", TILL).and_file("examples/java_api/Counters.java")
}

#[test]
fn java_api_reaches_every_loader_after_an_attach() {
    for jdk in jdks() {
        let mut jvm = jdk.java(&till()).spawn();
        jvm.wait_for("ready");
        jvm.attach(build_example("java_api"), "file=totals").unwrap();
        let output = jvm.finish();
        let said = crate::lines(output.assert_clean().stdout());
        assert_eq!(said, ["ready", "1 5", "1", "cannot add -1 to tea"]);
        assert_eq!(crate::lines(&output.read("totals")), [r"a\nb 1", "tea 5"]);
        assert!(!output.stderr().contains("java_api: "));
    }
}

/// Compilers number their constants differently, so this compares what `javap` makes of them.
#[test]
fn java_api_embeds_the_class_of_its_source() {
    let embedded = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/java_api/Counters.class");
    assert_eq!(std::fs::read(&embedded).unwrap()[6..8], [0, 52], "it is not for Java 8");
    let jdk = jdks().next().unwrap();
    let listing = |file: &Path| {
        let output = jdk.exec(jdk.tool("javap")).args(["-c", "-p", "-constants"]).arg(file).run();
        let words = output.assert_clean().stdout().split_whitespace();
        let words = words.skip_while(|word| *word != "public").filter(|it| !it.starts_with('#'));
        Vec::from_iter(words).join(" ")
    };
    let compiled = till().classes(jdk).join("com/example/agent/Counters.class");
    assert!(listing(&embedded).contains("native long add"));
    assert_eq!(listing(&embedded), listing(&compiled));
}
