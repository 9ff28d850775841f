//! Frames in native code, against libraries whose calls are known. They have no frame pointers.
#![cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use jvmti::testing::{Jdk, Launch, build_agent, jdks};

use crate::{parse, program, weight};

const OPTIONS: &str = "event=cpu,interval=2ms,file=p";

/// A folder of libraries, which is the JVM's current one.
struct Libraries(PathBuf);

impl Libraries {
    fn new(test: &str) -> Self {
        let name = format!("native-{test}-{}", std::process::id());
        let new = Self(Path::new(env!("CARGO_TARGET_TMPDIR")).join(name));
        fs::create_dir_all(&new.0).unwrap();
        new.compile("c++", "natives.cpp", &["-o", "natives.so", "-ldl", "-pthread"]);
        new
    }

    fn run(&self, tool: &str, args: &[&str]) {
        let status = Command::new(tool).args(args).current_dir(&self.0).status();
        assert!(status.expect(tool).success(), "{tool} {args:?}");
    }

    fn compile(&self, compiler: &str, source: &str, args: &[&str]) {
        let source = format!("{}/tests/native/{source}", env!("CARGO_MANIFEST_DIR"));
        let common =
            ["-shared", "-fPIC", "-O1", "-fomit-frame-pointer", "-fno-optimize-sibling-calls"];
        self.run(compiler, &[&common[..], &[&source], args].concat());
    }

    fn plugin(&self, file: &str, inner: &str, build_id: &str) {
        let (inner, build_id) = (format!("-DINNER={inner}"), format!("-Wl,--build-id={build_id}"));
        self.compile("cc", "plugin.c", &[&inner, &build_id, "-o", file]);
    }

    fn launch(&self, jdk: &Jdk, ways: &str) -> Launch {
        let allowed = Some("--enable-native-access=ALL-UNNAMED").filter(|_| jdk.version() >= 22);
        jdk.java(&program("Natives"))
            .jvm_args(allowed)
            .current_dir(&self.0)
            .arg(self.0.join("natives.so"))
            .arg(ways)
    }

    fn profile(&self, jdk: &Jdk, ways: &str) -> String {
        let output = self.launch(jdk, ways).agent(build_agent(), OPTIONS).run();
        assert_eq!(output.assert_clean().stderr(), "");
        self.take_profile()
    }

    fn take_profile(&self) -> String {
        let profile = fs::read_to_string(self.0.join("p")).unwrap();
        fs::remove_file(self.0.join("p")).unwrap();
        profile
    }
}

impl Drop for Libraries {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}

/// Some stacks have `part`, and each of those has all the parts of `chain`, in order.
#[track_caller]
fn assert_always(profile: &str, part: &str, chain: &[&str]) {
    assert!(weight(profile, part) > 0, "no {part} in:\n{profile}");
    for (stack, _) in parse(profile).into_iter().filter(|(stack, _)| stack.contains(part)) {
        let rest = chain.iter().try_fold(stack, |rest, link| Some(rest.split_once(link)?.1));
        assert!(rest.is_some(), "{stack} lacks {chain:?}");
    }
}

/// The C library's `qsort` is between the two.
const SORT: &str = "shop::checkout;shop::Cart<long>::sort;";
const COMPARE: &str = ";shop::compare";

#[test]
fn native_calls_are_named_inside_their_java_frames() {
    let libraries = Libraries::new("calls");
    for jdk in jdks() {
        let profile = libraries.profile(jdk, "sort,clock");
        let whole = format!("Natives.main;Natives.sort;Java_Natives_sort;{SORT}");
        assert_always(&profile, COMPARE, &[&whole, COMPARE]);
        // The C library calls the kernel's, which has no file.
        let clock = "Natives.main;Natives.clock;Java_Natives_clock;clock_gettime;";
        assert!(weight(&profile, clock) > 0, "{profile}");
    }
}

#[test]
fn a_native_stack_that_is_too_deep_keeps_its_top_and_its_java_frames() {
    let profile = Libraries::new("deep").profile(jdks().last().unwrap(), "deep");
    let cut = "Natives.main;Natives.deep;[unknown_native];dive;dive;";
    assert_always(&profile, COMPARE, &[cut, SORT, COMPARE]);
}

#[test]
fn threads_and_stacks_that_native_code_has_made_are_unwound() {
    let profile = Libraries::new("stacks").profile(jdks().last().unwrap(), "thread,fiber");
    assert_always(&profile, COMPARE, &[SORT, COMPARE]);
    assert_always(&profile, ";on_fiber", &["Natives.main;Natives.fiber;", ";on_fiber"]);
    for start in ["unattached", "on_fiber"] {
        assert!(weight(&profile, &format!(";{start};{SORT}")) > 0, "no {start} in:\n{profile}");
    }
}

#[test]
fn a_stripped_library_is_named_from_its_debug_file_and_never_by_a_near_symbol() {
    let libraries = Libraries::new("stripped");
    libraries.plugin("full.so", "hidden", "0x600d");
    libraries.run("objcopy", &["--only-keep-debug", "full.so", "linked.debug"]);
    libraries.run("objcopy", &["-S", "--add-gnu-debuglink=linked.debug", "full.so", "linked.so"]);
    // This one's debug file is of another build.
    libraries.plugin("bare.debug", "untrue", "0xbad0");
    libraries.run("objcopy", &["-S", "--add-gnu-debuglink=bare.debug", "full.so", "bare.so"]);
    let profile = libraries.profile(jdks().last().unwrap(), "stripped");
    assert_always(&profile, ";hidden", &["use_linked;work;between;hidden"]);
    assert!(weight(&profile, "use_bare;work;bare.so") > 0, "{profile}");
    assert_eq!(weight(&profile, "bare.so;bare.so") + weight(&profile, "untrue"), 0, "{profile}");
}

#[test]
fn a_library_whose_file_is_deleted_replaced_or_truncated_gets_no_wrong_names() {
    let (libraries, agent) = (Libraries::new("files"), build_agent());
    libraries.plugin("deleted.so", "hidden", "0x600d");
    for copy in ["replaced.so", "truncated.so", "unused.so"] {
        fs::copy(libraries.0.join("deleted.so"), libraries.0.join(copy)).unwrap();
    }
    libraries.plugin("replacement.so", "untrue", "0xbad0");
    libraries.plugin("anonymous.so", "hidden", "none");
    libraries.plugin("anonymous-replacement.so", "untrue_and_a_little_longer", "none");
    // The loader itself would crash on the truncated library at the exit.
    let launch = libraries.launch(jdks().last().unwrap(), "ready,files,done,quit");
    let mut jvm = launch.without_options().spawn();
    jvm.wait_for("ready");
    jvm.attach(&agent, OPTIONS).unwrap();
    jvm.send_line("");
    jvm.wait_for("done");
    jvm.attach(&agent, "stop").unwrap();
    jvm.send_line("");
    jvm.finish().assert_clean();
    let profile = libraries.take_profile();
    // What they export is still in memory.
    for file in ["deleted.so", "replaced.so", "anonymous.so"] {
        assert!(weight(&profile, &format!(";work;{file}")) > 0, "no {file} in:\n{profile}");
    }
    assert_eq!(weight(&profile, "untrue"), 0, "{profile}");
}

#[test]
fn libraries_that_take_turns_at_one_address_never_get_each_others_names() {
    let libraries = Libraries::new("swap");
    libraries.plugin("first.so", "in_first", "0x600d");
    libraries.plugin("other.so", "in_other", "0x0123");
    let profile = libraries.profile(jdks().last().unwrap(), "swap");
    for wrong in ["use_first;work;between;in_other", "use_other;work;between;in_first"] {
        assert_eq!(weight(&profile, wrong), 0, "{profile}");
    }
    assert!(weight(&profile, "Natives.main;Natives.swap") > 1_200_000_000, "{profile}");
    assert!(weight(&profile, "use_last;work;between;in_other") > 0, "{profile}");
}
