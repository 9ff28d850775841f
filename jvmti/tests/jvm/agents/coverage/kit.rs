//! What the checks share. A failed expectation prints `FAILED` and the check goes on.

use std::time::{Duration, Instant};

use jvmti::java::{FromJava, ToJava};
use jvmti::prelude::*;

macro_rules! same {
    ($actual:expr, $expected:expr) => {
        match (&$actual, &$expected) {
            (actual, expected) if actual == expected => {}
            (actual, expected) => {
                println!("FAILED {}:{}: {actual:?} is not {expected:?}", file!(), line!())
            }
        }
    };
}

macro_rules! holds {
    ($condition:expr) => {
        same!($condition, true)
    };
}

/// Expects an error of this kind whose message has this text.
macro_rules! fails {
    ($result:expr, $kind:ident, $text:expr) => {
        match $result.map(drop) {
            Err(error) if error.kind() == ErrorKind::$kind && error.to_string().contains($text) => {
            }
            other => println!("FAILED {}:{}: {other:?}", file!(), line!()),
        }
    };
}

/// The fields of a new `CoverageValues`, as its `join` and as `Value` spell them.
pub(crate) const OLD: &str = "true -2 '€' -300 70000 1099511627776 1.5 -2.25 \"text\"";
/// The same, after its `overwrite`.
pub(crate) const NEW: &str = "false 3 'x' 4 -5 -6 7.5 8.5 \"new\"";
/// The names of those fields, each with its new value.
pub(crate) const CHANGES: [(&str, &dyn ToJava); 9] = [
    ("z", &false),
    ("b", &3_i8),
    ("c", &(b'x' as u16)),
    ("s", &4_i16),
    ("i", &-5),
    ("j", &-6_i64),
    ("f", &7.5_f32),
    ("d", &8.5),
    ("t", &"new"),
];

/// Joins a value for each name in `CHANGES`.
pub(crate) fn each<'a>(read: impl Fn(&str) -> Result<Value<'a>>) -> Result<String> {
    let values = CHANGES.iter().map(|(name, _)| Ok(read(name)?.to_string()));
    Ok(values.collect::<Result<Vec<_>>>()?.join(" "))
}

/// A class of the Java program.
pub(crate) struct Fixture<'a> {
    vm: &'a Live,
    pub(crate) class: Class<'a>,
}

impl<'a> Fixture<'a> {
    pub(crate) fn new(vm: &'a Live, name: &str) -> Result<Self> {
        Ok(Self { vm, class: vm.find_class(name)? })
    }

    /// A copy of `CoverageLoose` in a loader of its own, from bytes that `edit` may change.
    pub(crate) fn loose(vm: &'a Live, edit: impl FnOnce(Vec<u8>) -> Vec<u8>) -> Result<Self> {
        let loader: jvmti::java::ClassLoader = Self::new(vm, "Coverage")?.run("newLoader", &[])?;
        loader.define_class(&edit(class_bytes(vm, "CoverageLoose")?))?;
        Ok(Self { vm, class: loader.find_class("CoverageLoose")? })
    }

    pub(crate) fn method(&self, name: &str) -> Result<Method<'a>> {
        let is_it = |method: &Method| method.name().is_ok_and(|own| own == name);
        self.class.methods()?.into_iter().find(is_it).ok_or_else(|| Error::other(name))
    }

    /// Calls a static method, with the agent's events on.
    pub(crate) fn run<R: FromJava<'a>>(&self, name: &str, arguments: &[&dyn ToJava]) -> Result<R> {
        let method = self.method(name)?;
        self.vm.with_events(|| method.call(None, arguments))
    }

    /// Calls a method of a new instance, with the agent's events on.
    pub(crate) fn run_on_new<R: FromJava<'a>>(&self, name: &str) -> Result<R> {
        let (method, object) = (self.method(name)?, self.class.new_object("()V", &[])?);
        self.vm.with_events(|| method.call(Some(&object), &[]))
    }

    pub(crate) fn get<T: FromJava<'a>>(&self, field: &str) -> Result<T> {
        self.class.field(field)?.get(None)
    }
}

pub(crate) fn class_bytes(vm: &Live, name: &str) -> Result<Vec<u8>> {
    Fixture::new(vm, "Coverage")?.run("bytes", &[&name])
}

pub(crate) fn until(what: &str, mut condition: impl FnMut() -> Result<bool>) -> Result {
    let began = Instant::now();
    while !condition()? {
        if began.elapsed() > Duration::from_secs(30) {
            return Err(Error::other(format_args!("waited in vain until {what}")));
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    Ok(())
}

pub(crate) fn join(thread: &Thread<'_>) -> Result {
    thread.call("join", "()V", &[])
}
