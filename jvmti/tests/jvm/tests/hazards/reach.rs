use jvmti::testing::{Program, build_example, jdks};

use crate::{expect, launch, lines, program};

const ARGUMENTS: [&str; 7] = ["true", "1099511627776", "'x'", "\"text\"", "0.5", "null", "2.0"];

#[test]
fn an_exception_gets_a_new_message() {
    let expected = [
        "set: ok",
        "java.lang.NullPointerException: new",
        "set: ok",
        "Reach$Hiding: new",
        "set: TypeMismatch",
        "no exception",
        "own",
        "done",
    ];
    expect("message", "Reach.message", &expected);
}

#[test]
fn a_native_method_throws_the_exception_that_the_agent_chose() {
    let expected = [
        "java.io.IOException: no",
        "java.sql.SQLException: no",
        "java.lang.AssertionError: no",
        "Throwing$Declined: no",
        "Throwing$Caused: no",
        "Throwing$Bare: no",
        "java.lang.RuntimeException: Throwing$Coded has no constructor that takes a message or \
         nothing; use `new_object`",
        "java.lang.RuntimeException: Throwing$Plain is no exception: it does not extend \
         java.lang.Throwable",
        "java.lang.RuntimeException: int is no exception: it does not extend java.lang.Throwable",
        "java.lang.RuntimeException: cannot find class no.Such",
        "the same: true",
        "java.lang.RuntimeException: the exception: expected java.lang.Throwable, found \
         java.lang.Integer",
        "its own: true",
        "done",
    ];
    expect("chosen_exceptions", "Throwing.choose", &expected);
}

#[test]
fn a_native_method_throws_under_a_security_manager() {
    for jdk in jdks() {
        if jdk.version() >= 24 {
            jdk.skip("it has no security manager");
            continue;
        }
        let java = launch(jdk, "chosen_exceptions", "Throwing.inWebApp");
        let output = java.jvm_arg("-Djava.security.manager").run();
        assert!(output.assert_clean().stdout().lines().eq(["its own: true", "done"]));
    }
}

#[test]
fn a_native_method_is_bound_before_its_class_is_initialised() {
    expect("early_binding", "Reach.early", &["bind: ok", "initialised with 42", "done"]);
}

#[test]
fn members_come_from_reflection_without_initialising_their_class() {
    let expected = [
        "Reach$Lazy.grid [[J",
        "Reach$Lazy.get (LReach$Lazy;[D)Ljava/lang/String;",
        "Reach$Lazy.<init> (I)V",
        "java.util.List.size ()I",
        "TypeMismatch",
        "TypeMismatch",
        "done",
    ];
    expect("reflected", "Reach.reflected", &expected);
}

#[test]
fn a_thread_that_stays_attached_is_one_java_thread_until_it_ends() {
    let stayed = "3 visits by 1, alive false";
    expect("staying", "Reach.visited", &["3 visits by 3, alive false", stayed, stayed, "done"]);
}

#[test]
fn a_thread_that_stays_attached_is_not_detached_inside_a_call() {
    for jdk in jdks() {
        let output =
            launch(jdk, "staying_at_oom", "once").jvm_arg("-XX:+ExitOnOutOfMemoryError").run();
        assert!(!output.assert_exit(3).stdout().contains("a thread ended"));
    }
}

#[test]
fn a_thread_suspends_itself_until_another_resumes_it() {
    let stops = (0..3).map(|passed| format!("{passed} true: {}", ARGUMENTS.join(" ")));
    let expected: Vec<_> =
        stops.flat_map(|stop| [stop, "resumed".into()]).chain(["done".into()]).collect();
    for jdk in jdks() {
        assert_eq!(lines(&launch(jdk, "self_suspension", "Reach.stops").run()), expected);
        assert_eq!(lines(&launch(jdk, "self_suspension:drop", "Reach.stops").run()), ["done"]);
    }
    for jdk in jdks().since(21) {
        assert_eq!(lines(&launch(jdk, "self_suspension", "Reach.virtualStops").run()), expected);
    }
}

#[test]
fn a_thread_that_has_suspended_itself_does_not_block_the_exit() {
    for jdk in jdks() {
        let output = launch(jdk, "self_suspension:keep", "Reach.stoppedAtExit").run();
        assert!(output.assert_clean().stderr().ends_with("because the JVM is exiting\n"));
    }
}

#[test]
fn arguments_are_read_with_or_without_a_variable_table() {
    for jdk in jdks() {
        for program in [program(), program().without_debug_info()] {
            let java = jdk.java(&program).agent(build_example("hazards"), "arguments");
            let expected = ["native: Unsupported", &format!("{ARGUMENTS:?}"), "done"];
            assert_eq!(lines(&java.arg("Reach.stop").run()), expected);
        }
    }
}

#[test]
fn an_argument_whose_slot_was_reused_is_not_read() {
    let expected = ["reuse: NotFound", "swap: ok", "trim: ok", "29237 1 4 5 2", "done"];
    for jdk in jdks() {
        let program = program().without_debug_info().javac_args(["-g:lines"]);
        let java = jdk.java(&program).agent(build_example("hazards"), "optimised:arguments");
        assert_eq!(lines(&java.arg("Frames.optimised").run()), expected);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_threads_os_id_is_the_kernels() {
    expect("os_ids", "Reach.osIds", &["true", "ThreadNotAlive", "true", "ThreadNotAlive", "done"]);
    for jdk in jdks().since(21) {
        assert_eq!(
            lines(&launch(jdk, "os_ids", "Reach.virtualOsId").run()),
            ["Unsupported", "done"]
        );
    }
}

#[test]
fn load_library_finds_classes_through_its_callers_loader() {
    let (program, library) = (Program::file("java/Library.java"), build_example("library"));
    for jdk in jdks() {
        let output = jdk
            .java(&program)
            .jvm_args((jdk.version() >= 22).then_some("--enable-native-access=ALL-UNNAMED"))
            .arg(&library)
            .run();
        assert_eq!(
            lines(&output),
            ["Library$Ghost: the child's", "Library$Twin: the child's", "Library: the system's"]
        );
    }
}
