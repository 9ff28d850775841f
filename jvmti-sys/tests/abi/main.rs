//! Compares every struct, enum, constant and capability with the C compiler's view of each JDK's
//! headers. A function's slot number is its offset in `jvmtiInterface_1_`, so those are covered too.

mod header;

use std::collections::BTreeMap;
use std::fmt::Write;
use std::mem::offset_of;
use std::{env, fs};

use header::Header;
use jvmti::testing::{Jdk, jdks};
use jvmti_sys::*;

/// The JDK whose headers the crate was generated from.
const GENERATED_FROM: u32 = (JVMTI_VERSION as u32 >> 16) & 0xfff;

/// Values by the C expression that computes them.
type Facts = BTreeMap<String, i64>;

fn size_of_field<Record, Field>(_: fn(&Record) -> *const Field) -> usize {
    size_of::<Field>()
}

/// Reads a constant, whether it is a `jint` or a newtype.
trait Integer {
    fn value(self) -> i64;
}

impl Integer for jni_sys::jint {
    fn value(self) -> i64 {
        self.into()
    }
}

macro_rules! inventory {
    (
        records { $($kind:ident $record:ident { $($field:ident)* })* }
        enums { $($enum:ident)* }
        constants { $($constant:ident)* }
        capabilities { $($capability:ident)* }
    ) => {
        $(impl Integer for $enum {
            fn value(self) -> i64 {
                self.0.value()
            }
        })*

        fn rust_facts() -> Facts {
            let mut facts = Facts::new();
            let mut add = |expression: String, value: usize| facts.insert(expression, value as i64);
            $(
                let record = stringify!($record);
                add(format!("sizeof({record})"), size_of::<$record>());
                add(format!("ALIGN({record})"), align_of::<$record>());
                $(
                    let field = stringify!($field);
                    add(format!("offsetof({record}, {field})"), offset_of!($record, $field));
                    #[allow(unused_unsafe)]
                    // SAFETY: this takes the address of a union's field, and reads nothing.
                    let size = size_of_field(|r: &$record| unsafe { &raw const r.$field });
                    add(format!("FIELD_SIZE({record}, {field})"), size);
                )*
            )*
            $(add(format!("sizeof({})", stringify!($enum)), size_of::<$enum>());)*
            add("sizeof(jvmtiCapabilities)".into(), size_of::<jvmtiCapabilities>());
            add("ALIGN(jvmtiCapabilities)".into(), align_of::<jvmtiCapabilities>());
            $(add(format!("BIT({})", stringify!($capability)), capability::$capability);)*
            $(facts.insert(stringify!($constant).into(), $constant.value());)*
            facts
        }
    };
}

include!("inventory.rs");

/// Asks the C compiler about all that the JDK's headers declare.
fn c_facts(jdk: &Jdk) -> Facts {
    let include = jdk.home().join("include");
    let compiler = env::var_os("CC").unwrap_or_else(|| "cc".into());
    let cc = || {
        let folders = ["", "linux", "darwin", "win32"].map(|folder| include.join(folder));
        let flags = folders.map(|folder| format!("-I{}", folder.display()));
        jdk.exec(&compiler).args(flags)
    };
    let read = |name| fs::read_to_string(include.join(name)).unwrap();
    let header = Header::parse(&(read("jvmti.h") + &read("jvmticmlr.h")));

    let mut source = String::from(include_str!("prelude.c"));
    let mut show = |expression: String| writeln!(source, "SHOW({expression});").unwrap();
    let mut typedefs = String::new();
    for (kind, record, fields) in &header.records {
        // Some have a tag, but no typedef of that name.
        if !header.typedefs.contains(record) {
            writeln!(typedefs, "typedef {kind} {record} {record};").unwrap();
        }
        show(format!("sizeof({record})"));
        show(format!("ALIGN({record})"));
        for field in fields {
            show(format!("offsetof({record}, {field})"));
            show(format!("FIELD_SIZE({record}, {field})"));
        }
    }
    header.enums.iter().for_each(|name| show(format!("sizeof({name})")));
    header.capabilities.iter().for_each(|name| show(format!("BIT({name})")));
    header.constants.iter().cloned().for_each(show);
    let source = source.replace("/* typedefs */", &typedefs) + "return 0;\n}\n";

    let mut build = cc().args(["-x", "c", "-o", "facts", "-"]).spawn();
    build.send_line(&source);
    let build = build.finish();
    let output = jdk.exec(build.assert_clean().dir().join("facts")).run();
    let lines = output.assert_clean().stdout().lines();
    let facts = lines.map(|line| line.split_once(" = ").unwrap());
    facts.map(|(name, value)| (name.to_owned(), value.parse().unwrap())).collect()
}

#[test]
fn declarations_match_the_c_compilers_view() {
    let mut rust = rust_facts();
    // C leaves this struct incomplete.
    rust.retain(|expression, _| !expression.contains("_jrawMonitorID"));

    for jdk in jdks() {
        let c = c_facts(jdk);
        let (older, newer) = match jdk.version() {
            GENERATED_FROM => {
                assert_eq!(differences(&rust, &c), [""; 0]);
                assert_eq!(differences(&c, &rust), [""; 0]);
                continue;
            }
            ..GENERATED_FROM => (&c, &rust),
            _ => (&rust, &c),
        };
        let mut lasting = older.clone();
        lasting.retain(|expression, value| match newer.get(expression) {
            // A reserved slot has since got a function.
            None => !expression.contains(", reserved"),
            Some(now) => !(GROWING.contains(&expression.as_str()) && now > value),
        });
        assert!(lasting.len() > 800, "only {} facts", lasting.len());
        assert_eq!(differences(&lasting, newer), [""; 0]);
    }
}

/// What a later version may increase.
const GROWING: [&str; 4] = [
    "JVMTI_VERSION",
    "JVMTI_MAX_EVENT_TYPE_VAL",
    "sizeof(jvmtiEventCallbacks)",
    "sizeof(jvmtiInterface_1_)",
];

/// The facts of `expected` that `actual` lacks or contradicts.
fn differences(expected: &Facts, actual: &Facts) -> Vec<String> {
    let pairs = expected.iter().map(|(name, value)| (name, value, actual.get(name)));
    pairs
        .filter(|&(_, value, other)| other != Some(value))
        .map(|(name, value, other)| format!("{name}: {value} against {other:?}"))
        .collect()
}
