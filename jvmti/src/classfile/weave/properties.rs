//! What must hold of the weaver for any bytes at all. The seeded tests and the fuzzer share it.

use super::lines::Wanted;
use super::{ClassFile, MALFORMED, Plan, Result, Timing};
use crate::classfile::bytecode::instruction_starts;

/// Each combination of what a probe can ask for has a number.
pub(super) fn plan(number: usize) -> Plan {
    let [counts, enters, exits, passes_arguments, compiles_huge, acts, has_state] =
        [0, 1, 2, 3, 4, 5, 6].map(|bit| number >> bit & 1 == 1);
    let timing = [Timing::Untimed, Timing::Timed, Timing::SlowerThan(1 << 40)][number / 128 % 3];
    let plan = Plan { counts, compiles_huge, ..Plan::default() };
    match enters || exits {
        true => Plan { enters, exits, passes_arguments, timing, acts, has_state, ..plan },
        false => Plan { gate: (!counts || passes_arguments).then_some(7), ..plan },
    }
}

/// Probes a method with the plan of this number, at every line if that has a gate.
pub(super) fn probe(
    class: &mut ClassFile<'_>,
    index: usize,
    (bridge, site): (&str, i32),
    number: usize,
) -> Result {
    let plan = plan(number);
    let lines = Vec::from_iter(class.lines(index).into_iter().map(|it| it.1));
    let wanted = Wanted { lines: &lines, number: &|names| names.line.into() };
    class.probe(index, bridge, site, plan, plan.gate.map(|_| wanted))
}

fn opcodes(class: &ClassFile<'_>, index: usize) -> Vec<u8> {
    let code = class.code(index).unwrap_or_default();
    instruction_starts(code).map(|at| code[at]).collect()
}

/// Panics if a property fails, and gives how many methods were probed.
#[cfg_attr(not(fuzzing), allow(unreachable_pub))]
pub fn check(bytes: &[u8]) -> usize {
    let (Ok(original), Ok(mut class)) = (ClassFile::parse(bytes), ClassFile::parse(bytes)) else {
        return 0;
    };
    assert!(class.to_bytes() == bytes, "a round trip changed the class");
    let methods = 0..class.methods.len();
    let _ =
        (class.name(), class.has_lost_parameters(), class.may_need_more_classes(methods.clone()));
    let probed = Vec::from_iter(methods.clone().map(|index| {
        class.annotations(index);
        probe(&mut class, index, ("B", index as i32 * 9999), bytes.len() + index).is_ok()
    }));
    let Some(woven) = class.finish() else {
        assert!(!probed.contains(&true), "a probe was lost");
        return 0;
    };
    assert!(probed.contains(&true), "a class without probes was changed");

    let mut class = ClassFile::parse(&woven).expect("the result cannot be read");
    for index in methods {
        if !probed[index] {
            assert!(class.code(index) == original.code(index), "a skipped method was changed");
            continue;
        }
        let mut after = opcodes(&class, index).into_iter();
        let is_kept = opcodes(&original, index).into_iter().all(|old| after.any(|new| new == old));
        assert!(is_kept, "an instruction was lost");
        let once = opcodes(&class, index);
        let _ = probe(&mut class, index, ("B", index as i32 * 9999), bytes.len() + index);
        assert!(opcodes(&class, index) == once, "a probe went in twice");
        let again = probe(&mut class, index, ("C", 1), bytes.len() + index);
        assert!(
            again != Err(MALFORMED),
            "the result is malformed, by plan {}",
            (bytes.len() + index) % 384
        );
    }
    probed.iter().filter(|&&is_probed| is_probed).count()
}
