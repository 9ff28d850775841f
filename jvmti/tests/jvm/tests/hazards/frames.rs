use crate::expect;

#[test]
fn a_call_is_not_repeated_with_a_parameters_slot_reused() {
    // `trim` runs twice, the second time with the count that it has raised.
    let expected = ["reuse: Refused", "swap: Refused", "trim: ok", "29237 1 4 5 3", "done"];
    expect("optimised:pop", "Frames.optimised", &expected);
}

#[test]
fn a_variable_takes_only_what_its_uses_allow() {
    let expected = [
        "bytes: Refused",
        "string: ok",
        "objects: Refused",
        "strings: ok",
        "29237 1 6 3 2",
        "done",
    ];
    expect("optimised:set", "Frames.optimised", &expected);
}

#[test]
fn every_variable_in_javacs_code_can_be_written() {
    let names = "bytes caught copy flags grid later node reals result reused scoped text things thrown total";
    expect("rewriting", "Frames.rewritten", &["same: true", "done", names]);
}

#[test]
fn a_frames_mark_outlives_the_subscription() {
    expect("marking", "Frames.mark", &["popped Frames.marked", "popped Frames.marked", "done"]);
}

#[test]
fn a_thread_can_be_asked_about_while_it_ends() {
    expect("counting_frames", "Workers.churn", &["from outside as from inside: true", "done"]);
}

#[test]
fn breakpoints_change_while_their_class_is_retransformed() {
    expect("breaking", "Workers.call", &["done"]);
}

#[test]
fn a_breakpoint_from_inside_one_retransformation_waits_for_another() {
    expect("breaking_in_hook", "Workers.retransformBeside", &["done"]);
}

#[test]
fn a_breakpoint_on_a_catch_clause_is_hit_and_can_be_dropped_as_it_is_entered() {
    let steps = [
        &["catch: ok", "at catch", "2"][..],
        &["body: ok", "catch: ok", "at catch", "at body", "2"],
        &["body: ok", "at body", "2"],
        &["empty: Refused", "2"],
        &["catch: ok", "at catch", "at body", "2"],
        &["catch: ok", "2", "done"],
    ];
    expect("breaking_in_catch", "Frames.catches", &steps.concat());
}
