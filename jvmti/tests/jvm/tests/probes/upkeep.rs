//! What probes take from the application: constants, memory, stack, carriers and Metaspace.

use super::*;

#[test]
fn stops_and_starts_take_no_constants_and_leave_no_callbacks() {
    expect("Upkeep.cycles", &["1000 m999 1[1, 1, 0]"]);
}

#[test]
fn a_call_that_outlives_its_probe_is_not_heard_by_a_later_one() {
    // It takes long, and tests nothing of the JDK's.
    let output = launch(jdks().last().unwrap(), "Upkeep.outlived").run();
    assert_eq!(lines(&output), ["0", "0", "1"]);
}

#[test]
fn a_callback_is_dropped_only_when_it_has_returned() {
    expect("Upkeep.dropping", &["1"]);
}

#[test]
fn the_sites_of_unloaded_classes_are_merged_and_lose_no_call() {
    expect("Upkeep.unloading", &["3000 m0 1500 true"]);
}

#[test]
fn only_old_code_that_mixes_references_needs_a_retransformation() {
    for jdk in jdks().since(11) {
        let output = launch(jdk, "Upkeep.firstLoads").jvm_arg("-Xlog:redefine+class+load").run();
        let (_, later) = output.assert_clean().stdout().split_once("installed").unwrap();
        let names = later.split("redefined name=").skip(1).filter_map(|it| it.split(',').next());
        let ours = Vec::from_iter(names.filter(|name| name.starts_with("Upkeep")));
        assert_eq!((ours, later.lines().last()), (vec!["Upkeep$Mixed1004"], Some("true")));
    }
}

#[test]
fn a_flood_of_retransformations_is_left_to_a_worker_and_counted() {
    expect("Upkeep.flood", &["late: 500"]);
}

#[test]
fn a_class_that_extends_itself_fails_as_it_would_have() {
    expect("Upkeep.circular", &["circular"]);
}

#[test]
fn a_counted_recursion_goes_as_deep_as_an_interpreted_one() {
    for jdk in jdks() {
        let depth = |flags: &[&str]| -> u32 {
            lines(&launch(jdk, "Upkeep.depth").jvm_args(flags).run())[0].parse().unwrap()
        };
        let plain = depth(&["-Xint"]);
        for tier in ["-Xint", "-XX:TieredStopAtLevel=3", "-Xmixed"] {
            // The innermost call needs room for the frames that count it.
            let counted = depth(&["-Dprobed=true", tier]);
            assert!(counted + 8 >= plain, "{counted} of {plain} under {tier}");
        }
    }
}

#[test]
fn callbacks_that_block_on_every_carrier_get_spare_ones() {
    for jdk in jdks().since(21) {
        let java =
            launch(jdk, "Upkeep.carriers").jvm_arg("-Djdk.virtualThreadScheduler.parallelism=2");
        assert_eq!(java.run().assert_clean().stdout(), "paid 200\n");
    }
}

#[test]
fn a_callback_that_holds_its_carrier_is_named() {
    for jdk in jdks().since(21) {
        let mut jvm = launch(jdk, "Upkeep.blocked").spawn();
        jvm.wait_for("in Upkeep$Account::order()V has not returned from Java after 3 s");
        jvm.finish().assert_clean();
    }
}

#[test]
fn a_probe_that_metaspace_has_no_room_for_is_refused() {
    let refusal = "cannot probe 400 classes: that takes about N of Metaspace, and N can be spared; \
        select fewer classes, or raise -XX:MaxMetaspaceSize";
    for jdk in jdks() {
        let output = launch(jdk, "Upkeep.metaspace").jvm_arg("-XX:MaxMetaspaceSize=32m").run();
        assert_eq!(lines(&output), [refusal, "200"]);
    }
}

#[test]
fn no_stack_has_a_frame_of_the_bridge() {
    expect("Upkeep.stacks", &["around<run around<run around<run around<run 2 [0]"; 2]);
}
