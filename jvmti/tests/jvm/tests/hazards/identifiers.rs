use jvmti::testing::{build_example, jdks};

use crate::{expect, launch, lines, program};

#[test]
fn a_stored_method_pins_its_class_or_knows_that_it_is_gone() {
    expect("unloading", "unloading", &["weak: None", "pinned: answer gives 12345", "done"]);
}

#[test]
fn an_obsolete_method_answers_or_fails() {
    for jdk in jdks() {
        let is_old = matches!((jdk.version(), jdk.update()), (11, ..23) | (17, ..11) | (21, ..3));
        let expected = [
            "a frame from before: NotFound",
            "whileRunning is obsolete: true",
            if is_old { "store: Refused" } else { "store: ok" },
            "12345 then 12346",
            "answers or NotFound: true",
            "done",
        ];
        assert_eq!(lines(&launch(jdk, "redefining", "redefining").run()), expected);
    }
}

#[test]
fn a_field_checks_its_holder_and_its_value() {
    let expected = [
        "array class: NotFound",
        "array: TypeMismatch",
        "other object: TypeMismatch",
        "no object: TypeMismatch",
        "other class of value: TypeMismatch",
        "primitive value: TypeMismatch",
        "read as primitive: TypeMismatch",
        "right: ok",
        "new",
        "done",
    ];
    expect("fields", "fields", &expected);
}

#[test]
fn a_call_checks_its_receiver_arguments_and_result() {
    let expected = [
        "other class: TypeMismatch",
        "other loader: TypeMismatch",
        "primitive: TypeMismatch",
        "256 dimensions: InvalidInput",
        "too few: InvalidInput",
        "other receiver: TypeMismatch",
        "other result: TypeMismatch",
        "right: 3",
        "done",
    ];
    expect("calls", "twin", &expected);
}

#[test]
fn a_frame_takes_no_value_of_another_type_or_loader() {
    for jdk in jdks() {
        for (program, refusal) in
            [(program(), "TypeMismatch"), (program().without_debug_info(), "NotFound")]
        {
            let output = jdk.java(&program).agent(build_example("hazards"), "frames").arg("frames");
            let expected = [
                &format!("set another class: {refusal}"),
                &format!("set another loader's: {refusal}"),
                "return another loader's: TypeMismatch",
                "unchanged: true",
                "done",
            ];
            assert_eq!(lines(&output.run()), expected);
        }
    }
}

#[test]
fn only_verified_classes_can_be_replaced() {
    let expected = [
        "replace Victim: ok",
        "replace java.util.zip.Adler32: Refused",
        "redefine: Refused",
        "VerifyError",
        "done",
    ];
    expect("boot_classes", "bootClasses", &expected);
}

#[test]
fn local_references_are_deleted_on_drop() {
    expect("locals", "once", &["listed 1000 times, and collected", "done"]);
}

#[test]
fn names_with_nul_emoji_and_lone_surrogates_are_decoded() {
    expect("names", "names", &[r"a\u{0}b\u{1f600}c\u{fffd}d", "back: true", "done"]);
}

#[test]
fn a_suspended_thread_is_not_made_to_leave_its_frame() {
    let expected = ["return: Refused", "pop: Refused", "the handler's own call: 1234", "7", "done"];
    expect("unwinding", "unwinding", &expected);
}

#[test]
fn every_object_that_a_heap_walk_finds_can_be_inspected() {
    let expected = ["classes named Victim: 1", "none: ok", "twice: ok", "void", "done"];
    expect("everything", "strays", &expected);
}
