//! The variables at a line, on real JVMs.

use jvmti::testing::{Program, build_agent, jdks};
use serde_json::{Value, json};

const SOURCE: &str = r#"public class Till {
    final String owner = "a\nb";
    long add(Till other, int item) {
        long total = item * 3L;
        String note = "item " + item;
        return total + note.length(); // 6
    }
    public static void main(String[] args) throws Exception {
        Till till = new Till();
        till.add(till, -1);
        System.out.println("ready");
        System.in.read();
        for (int item = 0; item < 100000; item++) till.add(till, item);
        int last = 7;
        System.out.println("done"); // 15
    }
}"#;

fn now_ms() -> u64 {
    std::time::UNIX_EPOCH.elapsed().unwrap().as_millis() as u64
}

#[test]
fn a_line_is_logged_at_a_limited_rate_after_an_attach() {
    for jdk in jdks() {
        let mut jvm = jdk.java(&Program::source("Till", SOURCE)).without_options().spawn();
        jvm.wait_for("ready");
        let began = now_ms();
        let options = "line=Till:6,line=Till:15,line=Till:7,rate=3,show=other.owner,file=r.json";
        jvm.attach(build_agent(), options).unwrap();
        jvm.send_line("");
        let (output, ended) = (jvm.finish(), now_ms());
        let report: Value = serde_json::from_str(&output.assert_clean().read("r.json")).unwrap();
        let [hot, rare, blank] = &report["lines"].as_array().unwrap()[..] else { panic!() };

        let hits = hot["hits"].as_array().unwrap();
        assert!((3..=3 + 3 * (ended - began) as usize / 1000).contains(&hits.len()));
        assert!(hot["passes"] == 100_000 && hot["dropped"] == 100_000 - hits.len());
        let locals = json!({
            "this": {"type": "Till"},
            "other": {"type": "Till"},
            "item": {"type": "int", "value": 2},
            "total": {"type": "long", "value": 6},
            "note": {"type": "java.lang.String", "value": "item 2"},
        });
        assert_eq!((&hits[2]["locals"], &hits[2]["thread"]), (&locals, &json!("main")));
        assert_eq!(hits[2]["shown"]["other.owner"]["value"], "a\nb");
        assert!((began..=ended).contains(&hits[2]["time_ms"].as_u64().unwrap()));

        // `main` was already running.
        assert!(rare["has_code"] == true && rare["passes"] == 0);
        assert!(blank["has_code"] == false);
        assert!(output.stderr().contains("line=Till:7 has matched nothing"));
    }
}

#[test]
fn a_line_in_text_says_what_it_leaves_out() {
    let till = Program::source("Till", SOURCE);
    let bare = till.clone().without_debug_info().javac_args(["-g:lines"]);
    for (program, file, expected) in [
        (
            &till,
            ",file=-",
            &["  note = \"item -1\"\n  this.owner = \"a\\nb\"\n", "  last = 7\n"][..],
        ),
        (&till, "", &["  note = java.lang.String\n  this.owner = java.lang.String\n"]),
        (&bare, ",file=-", &["only arguments, because its class was compiled", "  arg1 = -1\n"]),
    ] {
        let options = format!("line=Till:6,line=Till:15,method=Till::add,show=this.owner{file}");
        let output = jdks().next().unwrap().java(program).agent(build_agent(), &options).run();
        let report = output.assert_clean().stdout();
        let always = ["Passes of Till:6: 100001, ", "Z on \"main\": Till::add, line 6\n"];
        assert!(expected.iter().chain(&always).all(|it| report.contains(it)), "{report}");
    }
}
