//! Root attaches to another user's JVM, which has its own processes and its own `/tmp`.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::process::Command;

use jvmti::testing::{Jdk, Jvm, jdks};
use serde_json::Value;

use crate::{TOOL, assert_refused, assert_undisturbed, names, program, ready, tool};

const NOBODY: u32 = 65534;
const NAMESPACES: [&str; 4] = ["--pid", "--mount", "--kill-child", "--mount-proc"];

/// That user may not be let into the folders that the JDK and the classes are in, so they are mounted anew.
/// The capability is for a JDK that names its libraries by their paths there.
const SCRIPT: &str = r#"set -e
exec 3< "$1" 4< "$2"
mount -t tmpfs -o "$3" none /tmp
mount -t tmpfs none /mnt
mkdir /mnt/jdk /mnt/classes
mount --no-canonicalize --bind /proc/self/fd/3 /mnt/jdk
cp /proc/self/fd/4/* /mnt/classes
cd /
exec setpriv --reuid 65534 --regid 65534 --clear-groups --inh-caps +dac_read_search \
    --ambient-caps +dac_read_search "/mnt/jdk/$4" -cp /mnt/classes App"#;

/// The process that `unshare` is, and the id of the JVM in it.
fn contained(jdk: &Jdk, tmp_options: &str) -> Option<(Jvm, u32)> {
    let can_unshare = Command::new("unshare").args(NAMESPACES).arg("true").output();
    if !rustix::process::geteuid().is_root() || !can_unshare.is_ok_and(|it| it.status.success()) {
        jdk.skip("needs root, and `unshare`");
        return None;
    }
    std::sync::LazyLock::force(&TOOL);
    // A JDK's links can lead two folders up, as those of conda-forge's do.
    let top =
        if jdk.home().ends_with("lib/jvm") { jdk.home().ancestors().nth(2)? } else { jdk.home() };
    let (classes, java) = (program("App").classes(jdk), jdk.tool("java"));
    let launch = jdk.exec("unshare").args(NAMESPACES).args(["sh", "-c", SCRIPT, "sh"]);
    let outer =
        ready(launch.args([top, &classes, tmp_options.as_ref(), java.strip_prefix(top).unwrap()]));
    let children = fs::read_to_string(format!("/proc/{0}/task/{0}/children", outer.pid())).unwrap();
    Some((outer, children.trim().parse().unwrap()))
}

#[test]
fn root_gets_a_report_from_another_users_container() {
    for jdk in jdks() {
        let Some((outer, pid)) = contained(jdk, "exec") else { continue };
        assert_eq!(fs::metadata(format!("/proc/{pid}")).unwrap().uid(), NOBODY);
        for _ in 0..2 {
            let output = tool(&outer, &format!("attach {pid} timers -d 50ms -o cpu.json")).run();
            let report: Value =
                serde_json::from_str(&output.assert_clean().read("cpu.json")).unwrap();
            assert!(report["covers"]["pid"] == 1 && report["threads"].to_string().contains("main"));
            assert_eq!(fs::metadata(output.dir().join("cpu.json")).unwrap().uid(), 0);
        }
        let mut left = names(format!("/proc/{pid}/root/tmp"));
        left.retain(|it| !it.starts_with("hsperfdata_"));
        assert_eq!(left, [".java_pid1"]);
        assert_undisturbed(outer);
    }
}

#[test]
fn a_tmp_that_runs_nothing_is_named_and_another_folder_serves() {
    let Some((outer, pid)) = contained(jdks().next().unwrap(), "noexec") else { return };
    let words = format!("attach {pid} timers -d 1ms");
    assert_refused(&tool(&outer, &words).run(), "mounted noexec");
    assert_refused(&tool(&outer, &format!("{words} --dir /usr")).run(), "Permission denied");
    let output = tool(&outer, &format!("{words} --dir /mnt")).run();
    assert!(output.assert_clean().stdout().starts_with("CPU time by thread"));
    assert_eq!(names(format!("/proc/{pid}/root/mnt")), ["classes", "jdk"]);
    assert_undisturbed(outer);
}
