//! A method with awkward bytecode, and what `javap` says of it.

use std::path::Path;

use jvmti::testing::Jdk;

/// It has enough variables to need `wide`, and both kinds of switch at each alignment.
pub(crate) fn source() -> String {
    let variables: String = (0..130).map(|n| format!("long v{n} = {};\n", n % 2)).collect();
    let switches = (0..4).map(|padding| {
        let padding = "a++;".repeat(padding);
        format!(
            "{padding} switch (a) {{ case -1: a--; case 0: a--; case 1: a--; }}
             {padding} switch (a) {{ case -9000: a--; case 0: a--; case 9000: a--; }}\n"
        )
    });
    format!(
        "class CoverageCode {{ Object tangle(int a, double b, java.util.List<Object> list) {{
            {variables} int far = a; far += 1000; {}
            Runnable task = () -> {{}};
            list.add(list instanceof Runnable ? new int[far][300] : new long[100]);
            return (String) list.get((int) (v129 * 1234567890123L)) + 1.5f;
        }} }}",
        switches.collect::<String>()
    )
}

/// Compares the agent's `code:` lines with the listing of the method.
pub(crate) fn assert_as_javap_says(jdk: &Jdk, classes: &Path, stdout: &str) {
    let javap = jdk.exec(jdk.tool("javap")).args(["-v", "-J-XX:TieredStopAtLevel=1"]);
    let javap = javap.arg(classes.join("CoverageCode.class")).run();
    let listing = javap.stdout().split_once(" tangle(").unwrap().1;
    let listing = listing.split_once("LocalVariableTypeTable:").unwrap().0;
    for instruction in ["tableswitch", "lookupswitch", "iinc_w", "lload_w", "invokedynamic"] {
        assert!(listing.contains(instruction), "the method has no {instruction}");
    }

    let is_number = |word: &str| word.parse::<u32>().is_ok();
    let facts = listing.lines().filter_map(|line| {
        match *line.split_whitespace().collect::<Vec<_>>() {
            // `javap` counts arguments, and the `double` takes two slots.
            [_, locals, "args_size=4"] => Some(format!("{} slots=5", locals.trim_matches(','))),
            ["line", line, start] => Some(format!("line {line} {start}")),
            ref row @ [start, _, _, _, _] if is_number(start) => Some(row.join(" ")),
            [index, opcode, ..] if !is_number(opcode) => {
                let index = index.strip_suffix(':').filter(|index| is_number(index))?;
                Some(format!("instruction {index}"))
            }
            _ => None,
        }
    });
    let printed: Vec<_> = stdout.lines().filter_map(|line| line.strip_prefix("code: ")).collect();
    assert_eq!(printed, facts.collect::<Vec<_>>(), "{jdk}");
}
