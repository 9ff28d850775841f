//! The commands that tracer's page gives for Tomcat, as they stand there.

use jvmti::testing::{Jvm, Program, Signal, jdks};

use crate::{TOOL, await_run, ready};

const PAGE: &str = include_str!("../../../../docs/agents/tracer.md");
const JARS: &str = "tomcat10-embed-core tomcat10-annotations-api tomcat10-dbcp tomcat10-jdbc \
    HikariCP slf4j-api h2";
const POOLS: [&str; 3] = ["dbcp", "jdbc", "hikari"];

#[test]
fn one_command_names_the_slow_url_and_one_the_slow_sql() {
    for jdk in jdks().since(17) {
        if std::env::var_os("JVMTI_TEST_TOMCAT").is_none() {
            jdk.skip("JVMTI_TEST_TOMCAT is not set");
            continue;
        }
        let tool = &*TOOL;
        let jars = JARS.split(' ').map(|name| format!("/usr/share/java/{name}.jar"));
        let store = jars.fold(Program::file("tests/cli/Store.java"), Program::class_path);
        let mut jvm = ready(jdk.java(&store).without_options());
        let request = |jvm: &mut Jvm, millis| {
            for pool in POOLS {
                jvm.send_line(&format!("/{pool}?millis={millis}"));
                jvm.wait_for("did /");
            }
        };
        request(&mut jvm, 0);

        let [urls, sql] = ["urls.txt", "sql.txt"].map(|file| {
            let end = PAGE.find(&format!("-o {file}")).unwrap();
            let words = PAGE[..end].rsplit_once("\njvmti attach PID").unwrap().1;
            let script = format!("exec \"$0\" attach {}{words}-o {file}", jvm.pid());
            let command = jdk.exec("/bin/sh").args(["-c", &script]).arg(tool).spawn();
            await_run(&jvm, "tracer");
            request(&mut jvm, 1500);
            // The last answer can arrive before its call has ended.
            request(&mut jvm, 0);
            command.signal(Signal::Interrupt);
            command.finish().assert_clean().read(file)
        });
        println!("{urls}\n{sql}");
        for pool in POOLS {
            let url = format!("buff[start..end] = byte[]: \"/{pool}\"\n");
            let query = "queryMB.byteC.buff[start..end] = byte[]: \"millis=1500\"\n";
            let is_it = |it: &&str| it.contains(&url) && it.contains(query);
            assert_eq!(urls.split("\n\n").filter(is_it).count(), 1);

            // On a busy machine a quick request can be slow too, but it does not take a second.
            let text = format!("  this.command.sql = \"SELECT NAP(?) AS {pool}\"\n  returned ");
            let record = sql.split("\n\n").find(|it| it.contains(&text)).unwrap();
            assert!(record.contains(" s on \"http-nio-") && record.contains("\n  inside "));
        }
        assert_eq!(sql.matches(" s on \"http-nio-").count(), POOLS.len());
        jvm.finish().assert_exit(0);
    }
}
