//! Which methods are probed, and which are skipped.

use super::*;

#[test]
fn a_pattern_covers_subtypes_later_classes_and_the_jdk() {
    expect(
        "Choice.subtypes",
        &[
            "0 < Choice$Early.area() 1",
            "0 < Choice$Early.scaled() 2",
            "0 < Choice$Waiting.area() 2",
            "0 < Choice$Late.area() 3",
            "0 < forLanguageTag() java.util.Locale",
            "cannot probe Choice$$Lambda::area()I: the JVM cannot change its class; for a lambda \
             or a method reference, probe the method that calls it",
            "cannot probe Choice$Shape::area()I: it is abstract, so it has no bytecode",
            "Choice$Shape::aera",
            "Nowhere::*",
        ],
    );
}

#[test]
fn a_pattern_for_an_abstract_method_alone_is_told_of_the_plus() {
    let skipped = "cannot probe Choice$Shape::area()I: it is abstract, so it has no bytecode; a + \
                   after the class selects the methods that implement it";
    expect("Choice.withoutPlus", &[skipped]);
}

#[test]
fn a_later_class_gets_what_one_pattern_asks_by_its_name_and_another_by_its_supertype() {
    expect("Choice.byNameAndType", &["0 < Choice$Twice.sides() 4", "0 < Choice$Twice.area() 6"]);
}

#[test]
fn parameters_choose_an_overload_and_a_site_can_be_pasted() {
    expect(
        "Choice.overloads",
        &[
            "0 > Choice$Cart.<init>(1)",
            "0 > Choice$Cart.add(3, \"b\")",
            "0 > Choice$Cart.add(java.lang.String[])",
            "0 > Choice$Cart.add(null, java.lang.Integer)",
            "Choice$Cart::add(int)",
            "true",
        ],
    );
}

#[test]
fn an_annotation_chooses_methods_without_loading_a_class_and_a_callback_reads_it() {
    let (pay, send) = ("0 > Choice$Service.pay()", "0 > Choice$Service.send()");
    let elements = concat!(
        r#"@Choice$Traced [("value", String("pay")), ("on", Boolean(true)), ("mark", Char(120)), "#,
        r#"("share", Real(0.5)), ("codes", Array([Integer(-7)])), ("type", Class("int[]")), "#,
        r#"("unit", Enum("SECONDS")), ("limit", Annotation(Annotation { class: "Choice$Limit", "#,
        r#"elements: [("value", Integer(1099511627776))] }))]"#
    );
    let chosen = [pay, send, pay, send, "Choice$S*::@Unseen"];
    let read = [
        elements,
        "1 > Choice$Service.pay()",
        "@Choice$Traced []",
        r#"@Choice$Limit [("value", Integer(3))]"#,
        "1 > Choice$Service.poll()",
    ];
    expect("Choice.annotations", &[chosen, read].concat());
}

#[test]
fn an_option_at_launch_takes_parameters_and_annotations() {
    for jdk in jdks() {
        for (scenario, options, calls) in [
            ("Choice.fill", "at_start=Choice$Cart::add(int, String),links=0", 1),
            ("Choice.serve", "at_start=Choice$*::@Traced p*", 2),
        ] {
            let output = without_agent(jdk, scenario).agent(build_example("probes"), options).run();
            assert_eq!(output.assert_clean().stderr(), "probes: entered\n".repeat(calls));
        }
    }
}

#[test]
fn exclusions_hold_for_loaded_classes_later_ones_and_the_jdk() {
    expect(
        "Choice.exclusions",
        &[
            "Choice$Early::area()I",
            "Choice$Shape::scaled()I",
            "Choice$Waiting::area()I",
            "!*::area only leaves out",
            "!*::a* leaves out all of Choice$Disc::area",
            "1 > java.util.concurrent.ConcurrentLinkedDeque.peekLast()",
            "java.util.concurrent.ConcurrentLinkedDeque::peekLast()Ljava/lang/Object;",
        ],
    );
}

/// Asserts that each line begins with the first text of its pair, and contains the second.
#[track_caller]
fn assert_like(found: &[&str], expected: &[(&str, &str)]) {
    let is_like = |(line, (start, part)): (&&str, &(&str, &str))| {
        line.trim_start_matches("cannot probe ").starts_with(start) && line.contains(part)
    };
    assert!(found.len() == expected.len() && found.iter().zip(expected).all(is_like), "{found:#?}");
}

#[test]
fn what_the_jvm_depends_on_is_skipped_with_its_reason() {
    for jdk in jdks() {
        let expected = [
            ("Choice$Finalized::finalize", "an empty finalizer"),
            ("java.lang.Integer::bitCount", "an intrinsic"),
            ("java.lang.JvmtiProbes::count", "undisturbed"),
            ("java.lang.Math::sqrt", "an intrinsic"),
            ("java.lang.Object::<init>", "undisturbed"),
            ("java.lang.System::nanoTime", "native"),
            ("java.lang.invoke.MethodType::parameterCount", "undisturbed"),
            ("0", ""),
        ];
        assert_like(&lines(&launch(jdk, "Choice.refusals").run()), &expected);
    }
}

#[test]
fn a_loader_that_hides_the_bridge_keeps_its_classes_unprobed() {
    expect(
        "Choice.loaders",
        &[
            "104",
            "0 < Choice$Plugin.applyAsInt() 11",
            "0 < Choice$Plugin.applyAsInt() 31",
            "cannot probe Choice$Plugin::applyAsInt(I)I: its loader does not find the class that \
             probes call",
        ],
    );
}

#[test]
fn old_wide_huge_and_malformed_code_is_probed_or_left_alone() {
    for jdk in jdks() {
        let results = [("java.lang.VerifyError 5", ""), ("5", ""), ("5", ""), ("5", ""), ("5", "")];
        let cut = [("Truncated class file", "")];
        let (malformed, large) = (("OddCut::*", "malformed"), ("OddLarge::run", "outgrow a limit"));
        let rest = [("+++", ""), malformed, ("OddHuge::run", "never be compiled"), large];
        let output = launch(jdk, "Choice.oddCode").run();
        assert_like(&lines(&output), &[&results[..], &cut, &rest].concat());
        assert!(!output.stdout().contains("++++"));

        let output = launch(jdk, "Choice.oddCode").jvm_arg("-XX:-DontCompileHugeMethods").run();
        assert_like(&lines(&output)[6..], &[("++++", ""), malformed, large]);
    }
}

#[test]
fn a_class_that_cannot_be_retransformed_does_not_fail_the_others() {
    let skipped = "cannot probe Choice$Failed::run()V: the JVM did not change its class: it has failed \
                   to initialise";
    expect("Choice.failedClass", &["0 > run()", skipped]);
}

#[test]
fn no_class_is_missed_that_loads_during_the_installation() {
    expect("Choice.race", &["applyAsInt 120", "applyAsInt 120"]);
}

#[test]
fn a_call_through_a_bridge_method_is_heard_once() {
    let skipped = "cannot probe Choice$Typed::call()Ljava/lang/Object;: it is a bridge that the \
                   compiler made, so each call would be seen twice";
    expect("Choice.bridges", &["0 < Choice$Typed.call() \"once\"", skipped]);
}

#[test]
fn an_old_class_that_would_fail_verification_is_skipped() {
    let skipped =
        "cannot probe Choice$Optional::pick(I)Ljava/lang/Object;: the JVM did not change its class";
    expect("Choice.oldVerifier", &["none", skipped]);
}

#[test]
fn a_subtype_is_probed_without_asking_its_loader_as_it_is_prepared() {
    expect("Choice.lockedLoader", &["true"]);
}

#[test]
fn a_subtype_that_is_prepared_at_the_end_of_the_stack_is_probed() {
    expect("Choice.deep", &["0 < Choice$Deep.applyAsInt() 7"]);
}

#[test]
fn what_runs_while_a_virtual_thread_parks_is_neither_missed_nor_deadlocked() {
    for jdk in jdks().since(21) {
        let output = launch(jdk, "Choice.parking").jvm_arg("-Djdk.tracePinnedThreads=full").run();
        assert_eq!(lines(&output).last(), Some(&"1"));
    }
}
