//! The weaver on the JDK's own class files, whole and damaged. That a JVM verifies the results is
//! tested in `tests/jvm`.

use super::constants::Constants;
use super::properties::{check, plan, probe};
use super::reader::{put, put_block};
use super::{ClassFile, MALFORMED, Result, TOO_LARGE, constructor};
use crate::classfile::bytecode::{ASIDE_BEGINS, ASIDE_ENDS, follow, instruction_starts};
use crate::testing::{Jdk, Program, jdks};

/// Several hundred classes of `java.util` and `java.lang`.
fn samples(jdk: &Jdk) -> Vec<Vec<u8>> {
    let program = Program::file("tests/jvm/java/probes/JdkClasses.java");
    let output = jdk.java(&program).args(["copy", "java\\.(util|lang)\\.[^.]*"]).run();
    let files = std::fs::read_dir(output.assert_clean().dir().join("classes")).unwrap();
    let mut all: Vec<_> = files.map(|file| std::fs::read(file.unwrap().path()).unwrap()).collect();
    all.sort();
    all
}

#[test]
fn real_classes_whole_or_damaged_keep_every_property() {
    let jdk = jdks().last().unwrap();
    let samples = samples(jdk);
    let probed: usize = samples.iter().map(|class| check(class)).sum();
    let with_code =
        |class: ClassFile<'_>| (0..class.methods.len()).filter_map(|it| class.code(it)).count();
    let all: usize = samples.iter().map(|class| with_code(ClassFile::parse(class).unwrap())).sum();
    assert!(all > 6000 && probed * 100 > all * 99, "{probed} of {all}");

    let small = Vec::from_iter(samples.iter().filter(|class| class.len() < 3000));
    let (mut random, mut survivors) = (fastrand::Rng::with_seed(13), 0);
    for _ in 0..10_000 {
        let mut class = small[random.usize(..small.len())].clone();
        assert!(ClassFile::parse(&class[..random.usize(..class.len())]).is_err());
        for _ in 0..random.usize(1..4) {
            // The code is in the second half.
            let from = if random.bool() { class.len() / 2 } else { 0 };
            let at = random.usize(from..class.len());
            class[at] = [0, 0xff, class[at].wrapping_add(1), random.u8(..)][random.usize(..4)];
        }
        survivors += usize::from(check(&class) > 0);
    }
    assert!((1000..9000).contains(&survivors), "{survivors}");
}

/// Probes the only method of a class, which has this code. Constant 6 is `Object.<init>`.
fn probe_one(name: &str, code: &[u8], constants: u16) -> Result {
    let mut pool = Constants::after(1);
    assert_eq!(pool.member("java/lang/Object", "<init>", "()V"), 6);
    let [this, name, descriptor, attribute] =
        [pool.class("A"), pool.text(name), pool.text("()V"), pool.text("Code")];
    (pool.count..constants).for_each(|filler| _ = pool.text(&filler.to_string()));
    let (mut class, mut body) = (Vec::new(), Vec::new());
    put(&mut body, &[2, 1]);
    put_block(&mut body, code);
    put(&mut body, &[0, 0]);
    put(&mut class, &[0xcafe, 0xbabe, 0, 49, pool.count]);
    class.extend(pool.added);
    put(&mut class, &[0, this, 2, 0, 0, 1, 0, name, descriptor, 1, attribute]);
    put_block(&mut class, &body);
    put(&mut class, &[0]);
    ClassFile::parse(&class)?.probe(0, "B", 0, plan(31), None)
}

#[test]
fn a_method_that_would_outgrow_the_format_is_skipped() {
    let nops = |count| vec![0; count];
    assert_eq!(probe_one("m", &[nops(65_000), vec![0xb1]].concat(), 0), Ok(()));
    assert_eq!(probe_one("m", &[nops(65_530), vec![0xb1]].concat(), 0), Err(TOO_LARGE));
    // A `goto` over a `return`, which grows.
    let leap = |distance: u16| {
        let [high, low] = distance.to_be_bytes();
        [vec![0xa7, high, low, 0xb1], nops(usize::from(distance) - 4), vec![0xb1]].concat()
    };
    assert_eq!(probe_one("m", &leap(32_000), 0), Ok(()));
    assert_eq!(probe_one("m", &leap(32_767), 0), Err(TOO_LARGE));
    assert_eq!(probe_one("m", &[0xb1], 65_000), Ok(()));
    assert_eq!(probe_one("m", &[0xb1], 65_530), Err(TOO_LARGE));
}

#[test]
fn a_constructor_needs_one_path_through_its_call_of_super() {
    let finish = [0x2a, 0xb7, 0, 6, 0xb1];
    assert_eq!(probe_one("<init>", &finish, 0), Ok(()));
    // `ifeq` to a second such call.
    let either = [&[0x03, 0x99, 0, 8][..], &finish, &finish].concat();
    assert_eq!(probe_one("<init>", &either, 0), Err(constructor::TANGLED));
    // A `tableswitch` that claims two billion cases.
    let endless = [&finish[..4], &[0xaa], &[0; 11], &[0x7f, 0xff, 0xff, 0xf0]].concat();
    assert_eq!(probe_one("<init>", &endless, 0), Err(MALFORMED));
    let never = [0x01, 0xbf];
    assert_eq!(probe_one("<init>", &never, 0), Err(constructor::TANGLED));
}

#[test]
fn the_start_of_each_line_is_followed_into_probed_code_and_back() {
    let mut followed = 0;
    for (number, bytes) in samples(jdks().last().unwrap()).iter().enumerate().step_by(4) {
        let (old, mut new) = (ClassFile::parse(bytes).unwrap(), ClassFile::parse(bytes).unwrap());
        for index in 0..old.methods.len() {
            if probe(&mut new, index, ("B", 70_000), number + index).is_err() {
                continue;
            }
            let (before, after) = (old.code(index).unwrap(), new.code(index).unwrap());
            // The first line takes in the probe's entry, and one that begins with a return its exit.
            let is_plain = |&(from, _): &(usize, usize)| from > 0 && before[from] < 0xac;
            let starts =
                old.lines(index).into_iter().zip(new.lines(index)).map(|(a, b)| (a.0, b.0));
            for (from, to) in starts.filter(is_plain) {
                let found = [follow(before, from, after), follow(after, to, before)];
                // A line now begins with the calls of a probe there, and its instruction comes after.
                let ends = |&at: &usize| at > to && after[at..].starts_with(ASIDE_ENDS);
                let to = match after[to..].starts_with(ASIDE_BEGINS) {
                    true => instruction_starts(after).find(ends).unwrap() + 1,
                    false => to,
                };
                assert_eq!(
                    found,
                    [Some(to), Some(from)],
                    "{} {}",
                    old.name(),
                    old.methods[index].name
                );
                followed += 1;
            }
        }
    }
    assert!(followed > 5000, "{followed}");
}
