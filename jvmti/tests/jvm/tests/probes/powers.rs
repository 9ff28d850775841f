//! Probes that act, have state, or sit on a line. Each test runs methods of `Acts` or `Lined`.

use super::*;

fn program() -> Program {
    let file = |class| format!("java/probes/{class}.java");
    let others = ["Acts", "Cart", "Forger", "JdkClasses", "Lined"].map(file);
    others.iter().fold(Program::file(file("Powers")), Program::and_file)
}

fn launch(jdk: &Jdk, program: &Program, scenario: &str) -> Launch {
    jdk.java(program).env("RUST_BACKTRACE", "0").arg(scenario).agent(build_example("powers"), "")
}

#[track_caller]
fn expect(scenario: &str, expected: &[&str]) {
    for jdk in jdks() {
        assert_eq!(lines(&launch(jdk, &program(), scenario).run()), expected);
    }
}

const ARGUMENTS: &[&str] = &[
    "true -2 z -3 -4 1099511627776 0.5 -2.25 new [7] null",
    "false 1 a 1 9 1 1.0 1.0 own null own",
    "false 1 a 1 1 1 1.0 1.0 own null own",
    // The method begins with a loop. Callbacks still see what was passed.
    "> null 1",
    "< null 1",
    "7",
    // The superclass gets the new argument.
    "> null \"own\"",
    "< Acts$Shop \"own\"",
    "new",
];
const RESULTS: &[&str] =
    &["true", "-2", "z", "1099511627776", "0.5", "-2.25", "[1, 2]", "null", "8"];
const THROWING: &[&str] =
    &["> null 1", "java.io.IOException: refused", "0", "java.lang.SecurityException: no", "false"];
const LOCALS: &[&str] = &[
    "total:9 this count=2 text=\"t\"",
    "total:14 this count=2 text=\"t\" sum=1099511627776 z=true b=-2 c='c' s=-3 f=0.5 d=2.25 none=null i=0",
    "total:14 this count=2 text=\"t\" sum=1099511627776 z=true b=-2 c='c' s=-3 f=0.5 d=2.25 none=null i=1",
    "total:17 this count=9 text=\"t\" sum=1099511627777 z=true b=-2 c='c' s=-3 f=0.5 d=2.25 none=null later=4",
    "1099511627777",
    "<init>:4 name=\"a\"",
    "<init>:5 this name=\"a\"",
    "a",
    "nested:21",
    "nested:24 base=3 lambda=Cart",
    "<init>:24",
    "lambda$nested$0:23 base=3 it=4",
    "get:24 this more=7",
    "7",
    "Cart:1000",
    "Absent:3",
    // The first begins with a `new` that a frame names, and the second is come back to.
    "spread:28 flag=true",
    "spread:29 flag=true text=java.lang.StringBuilder",
    "yes",
    // Both copies of a `finally`.
    "lastly:34 divisor=1",
    "10",
    "lastly:34 divisor=0",
    "java.lang.ArithmeticException: / by zero",
    "locked:38 divisor=0",
    "locked:39 divisor=0",
    "java.lang.ArithmeticException: / by zero",
    // The handler that closes the resource has this line too.
    "closing:49",
    "java.lang.IllegalStateException",
];

#[test]
fn an_argument_of_each_type_is_replaced() {
    expect("Acts.arguments", ARGUMENTS);
}

#[test]
fn a_result_of_each_type_is_replaced_whatever_lies_below_it() {
    expect("Acts.results", RESULTS);
}

#[test]
fn a_call_that_is_made_to_throw_runs_nothing_not_even_another_constructor() {
    expect("Acts.throwing", THROWING);
}

#[test]
fn no_callback_spoils_the_own_work_of_the_jvm() {
    let refusal =
        |what| format!("Refused: cannot throw under {what}, which is doing the JVM's own work");
    let (class, exit) = (refusal("java.time.Month::<clinit>"), refusal("java.lang.Thread::exit"));
    let platform = refusal("java.sql.DriverManager::<clinit>");
    let no_frame = "Refused: only a guard can throw on a thread that is running none of the application's code";
    for jdk in jdks() {
        let output = launch(jdk, &program(), "Acts.ownWork").run();
        let said = Vec::from_iter(output.assert_clean().stdout().lines());
        let (start, rest) = said.split_at(5);
        assert_eq!(start, ["true", "true", &class, "MAY", &exit]);
        assert_eq!(rest, [&platform, "0", no_frame, "java.lang.Error: thrown"]);
    }
    for jdk in jdks().since(21) {
        let output = launch(jdk, &program(), "Acts.ownThreads").run();
        let listing = "Refused: cannot list virtual threads under java.time.Month.<clinit>; use an agent thread";
        assert_eq!(Vec::from_iter(output.assert_clean().stdout().lines()), ["2", listing, "MAY"]);
        assert!(output.stderr().contains("in sun.nio.ch.Poller::polled"));
        assert!(jdk.version() < 25 || output.stderr().contains("DelayScheduler::replace("));
    }
}

#[test]
fn each_power_works_after_an_attach_to_a_jvm_with_no_options() {
    for jdk in jdks() {
        let scenarios =
            ["waits", "Acts.arguments", "Acts.results", "Acts.throwing", "Lined.locals"];
        let mut jvm = jdk.java(&program()).without_options().args(scenarios).spawn();
        jvm.wait_for("ready");
        jvm.attach(build_example("powers"), "").unwrap();
        jvm.send_line("");
        let output = jvm.finish();
        let said = Vec::from_iter(output.assert_clean().stdout().lines());
        assert_eq!(said, [&["ready"], ARGUMENTS, RESULTS, THROWING, LOCALS].concat());
    }
}

#[test]
fn a_change_of_the_wrong_type_or_in_the_wrong_place_is_refused() {
    let boot = "of a method of java.util.BitSet: the JVM depends on the boot loader's classes";
    expect(
        "Acts.types",
        &[
            "TypeMismatch: expected java.lang.Throwable, found java.lang.String",
            "TypeMismatch: cannot replace argument 0: expected int, found long",
            "NotFound: Acts$Shop::twice(I)I has no argument 1",
            "TypeMismatch: cannot replace the result: expected int, found java.lang.String",
            "2",
            "TypeMismatch: cannot replace the result: expected int, found null",
            "2",
            "TypeMismatch: cannot replace argument 0: expected Acts$Item, found Acts$Item of another class loader",
            "TypeMismatch: cannot replace the result: expected Acts$Item, found java.lang.String",
            "null",
            "InvalidInput: the method returns nothing",
            "InvalidInput: the call threw, so it has no result to replace",
            "java.lang.IllegalStateException: its own",
            "InvalidInput: cannot throw at the exit, since the method has run",
            "InvalidInput: cannot replace an argument at the exit, since the method has run",
            "2",
            "InvalidInput: the probe cannot throw; install it `acting()`",
            "InvalidInput: the probe cannot replace an argument; install it `acting()`",
            "InvalidInput: the probe cannot replace the result; install it `acting()`",
            "2",
            &format!("Refused: cannot replace an argument {boot}"),
            &format!("Refused: cannot replace the result {boot}"),
            "1",
            "5",
        ],
    );
}

#[test]
fn a_callback_that_fails_changes_nothing_unless_the_probe_fails_closed() {
    let denied = "java.lang.SecurityException: an agent's check of this call has failed";
    let gap = |method| {
        format!(
            "java.lang.RuntimeException: cannot probe {method}: it is native, so it has no bytecode; so \
             the probe could not fail closed"
        )
    };
    let gaps = ["Acts$Shop::outside()V", "java.util.zip.Adler32::updateBytes(I[BII)I"].map(gap);
    for jdk in jdks() {
        let output = launch(jdk, &program(), "Acts.failures").run();
        let said = Vec::from_iter(output.assert_clean().stdout().lines());
        assert_eq!(said, ["2", "2", "2", "2", denied, denied, "2", "1", &gaps[0], &gaps[1]]);
        // One probe's failures do not hide another's.
        assert_eq!(
            output.stderr().matches("on_enter of the probe Acts$Shop::twice, in").count(),
            4
        );
        assert!(output.stderr().contains("on_exit of the probe Acts$Shop::twice, in"));
        assert!(output.stderr().contains("a guard has a gap: cannot probe Acts$Later::outside()V"));
    }
}

#[test]
fn acting_probes_nest_and_a_line_sees_their_arguments() {
    expect("Acts.layers", &["> null 1", "< null 1", "-1", "140000", "lastly:33 divisor=5", "9"]);
}

#[test]
fn state_reaches_its_own_exit_or_is_dropped() {
    expect(
        "Acts.state",
        &[
            "left 0",
            "left 1",
            "left 2",
            "2",
            "java.lang.IllegalStateException: refused",
            "2",
            "after quick and refused calls: 0",
            "lost: true",
            "after a collection: 0",
            "after the removal: 0",
            "java.lang.RuntimeException: `around` sets both callbacks, so a probe cannot have others too",
        ],
    );
    for jdk in jdks().since(21) {
        // 198 threads make 5 calls each.
        assert_eq!(lines(&launch(jdk, &program(), "Acts.stateOnVirtualThreads").run()), ["990 0"]);
    }
}

#[test]
fn java_that_forges_a_cell_or_a_line_does_no_harm() {
    for jdk in jdks() {
        assert_eq!(launch(jdk, &program(), "Acts.forged").run().assert_clean().stdout(), "true\n");
    }
}

#[test]
fn a_line_is_heard_once_a_pass_with_the_variables_that_are_set() {
    expect("Lined.locals", LOCALS);
}

#[test]
fn a_class_without_its_tables_gives_what_it_can_and_says_why() {
    let why = "(its class was compiled without the names of its variables; use javac -g)";
    let total = "1099511627776";
    let no_lines = "cannot probe Cart::*: it was compiled without line numbers";
    let cases: [(&[&str], &[&str]); 3] = [
        (&["-g:lines"], &[&format!("total:14 this arg0=1 arg1=\"t\" {why}"), total]),
        (
            &["-g:lines", "-parameters"],
            &[&format!("total:14 this count=1 text=\"t\" {why}"), total],
        ),
        (&["-g:none"], &[total, no_lines, "Cart:14"]),
    ];
    for jdk in jdks() {
        for (flags, expected) in cases {
            let flags = flags.iter().copied();
            let cart =
                Program::file("java/probes/Cart.java").without_debug_info().javac_args(flags);
            let java = launch(jdk, &program(), "Lined.withoutTable")
                .jvm_arg(format!("-Dcart={}", cart.classes(jdk).display()));
            assert_eq!(lines(&java.run()), expected);
        }
    }
}

#[test]
fn a_variable_table_that_is_wrong_gives_no_wrong_value_and_no_verify_error() {
    let set = "a=7 b=java.lang.Object";
    let start = ["run:1", "run:2", "run:3", "run:4 b=java.lang.Object", &format!("run:5 {set}")];
    let subroutine = ["run:1", "run:3 a=7", "run:4", "run:2", "7", "run:1", "1"];
    let without_frames = [&format!("run:6 {set}"), "7"];
    expect(
        "Lined.oddCode",
        &[&start[..], &["run:6", "7"], &start, &without_frames, &subroutine].concat(),
    );
}

#[test]
fn a_line_keeps_to_its_rate_and_counts_every_pass() {
    let wrong = |why| {
        format!("java.lang.RuntimeException: expected CLASS:LINE, such as com.shop.Cart:42{why}")
    };
    let (number, class) = (", with a line from 1 to 65535", ", with only a class before the colon");
    let refusals = ["", number, number, number, class, class].map(wrong);
    let start = ["limited: true", "counted: true", "1", "spin:44 times=1 done=0 i=0", "1"];
    let zero = ["java.lang.RuntimeException: a limit of 0 a second would allow no callback"];
    expect("Lined.rate", &[&start[..], &refusals.each_ref().map(String::as_str), &zero].concat());
}

#[test]
fn a_line_in_a_handler_that_covers_itself_survives_a_full_stack() {
    expect("Lined.overflow", &["true"]);
}

#[test]
fn no_bridge_and_no_other_probe_gets_round_a_guard() {
    let guarded = "java.lang.Error: guarded";
    expect("Acts.guards", &[guarded, guarded, "> null 4", "< null 4", "8"]);
}

/// A collection for each of its 20,000 calls and lines would take far longer than the time limit.
#[test]
fn a_program_recovers_from_a_full_heap_under_probes_that_allocate() {
    for jdk in jdks() {
        let java = launch(jdk, &program(), "Lined.fullHeap");
        let output = java.jvm_args(["-Xmx16m", "-XX:+UseSerialGC"]).run();
        assert_eq!(output.assert_clean().stdout(), "recovered\n");
        assert!(output.stderr().contains("it was not run, because the heap has just been full"));
    }
}

#[test]
fn a_method_that_leaves_a_monitor_outside_any_handler_is_still_compiled() {
    for jdk in jdks() {
        let flags = ["-Xcomp", "-XX:+PrintCompilation", "-XX:CompileCommand=compileonly,Bare::run"];
        let output = launch(jdk, &program(), "Lined.bareMonitor").jvm_args(flags).run();
        let said = output.assert_clean().stdout();
        assert!(said.contains("run:2 arg0=7") && said.contains(" Bare::run ("));
        assert!(!said.contains("SKIPPED"));
    }
}
