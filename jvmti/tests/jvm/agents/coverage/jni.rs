//! Strings, arrays, fields, calls and native methods.

use jvmti::java::{Array, ClassLoader, Primitive, Weak};
use jvmti::prelude::*;

use crate::Coverage;
use crate::kit::{CHANGES, Fixture, NEW, OLD, each};

pub(crate) fn fields(_: &Coverage, vm: &Live) -> Result {
    let values = Fixture::new(vm, "CoverageValues")?;
    let (class, object) = (&values.class, values.class.new_object("()V", &[])?);
    same!(each(|name| object.get_field(name))?, OLD);
    same!(each(|name| values.get(&format!("s{name}")))?, OLD);
    for (name, value) in CHANGES {
        object.set_field(name, value)?;
        class.field(&format!("s{name}"))?.set(None, value)?;
    }
    same!(object.call::<String>("results", "()Ljava/lang/String;", &[])?, NEW);
    same!(values.run::<String>("statics", &[])?, NEW);

    let (field, text) = (class.field("i")?, vm.new_string("a\0é😀")?);
    fails!(field.get::<i64>(Some(&object)), TypeMismatch, "Java declares int");
    fails!(field.get::<i32>(None), TypeMismatch, "needs an object");
    fails!(field.set(Some(&text), &1), TypeMismatch, "java.lang.String does not have");
    fails!(field.set(Some(&object), &1_i64), TypeMismatch, "expected int, found long");
    fails!(object.set_field("t", &object), TypeMismatch, "found CoverageValues");
    fails!(object.get_field::<i32>("si"), TypeMismatch, "static");
    fails!(object.get_field::<Object>("array"), TypeMismatch, "Option");
    fails!(text.set_field("hash", &1), Refused, "java.lang.String");
    fails!(class.field("none"), NotFound, "has no field none");
    object.set_field("t", &None::<&str>)?;
    same!(object.get_field::<Option<String>>("t")?, None);

    let odd: Object = values.get("ODD")?;
    holds!(odd.call::<bool>("equals", "(Ljava/lang/Object;)Z", &[&text])?);
    same!(odd.read_string()?, "a\0é😀");
    same!(values.get::<String>("LONE")?, "a\u{fffd}");
    // Short ASCII takes a way of its own. The longest comes first, to leave its bytes on the stack.
    for len in (0..130).rev() {
        for made in ["", "\0", "é"].map(|end| "x".repeat(len) + end) {
            same!(vm.new_string(&made)?.read_string()?, made);
        }
    }
    fails!(object.read_string(), TypeMismatch, "found CoverageValues");

    let (strong, weak) = (Global::new(&field)?, Weak::new(&vm.new_string("garbage")?)?);
    vm.collect_garbage()?;
    same!(strong.get(vm)?.get::<i32>(Some(&object))?, -5);
    same!(weak.get(vm)?, None);
    Ok(())
}

pub(crate) fn calls(_: &Coverage, vm: &Live) -> Result {
    let values = Fixture::new(vm, "CoverageValues")?;
    let class = &values.class;
    same!(each(|name| values.run_on_new(name))?, OLD);
    same!(
        each(|name| values.run(&format!("s{name}"), &[]))?,
        values.run::<String>("statics", &[])?
    );
    same!(values.run::<String>("join", &CHANGES.map(|(_, value)| value))?, NEW);
    let made = class.new_object("(ILjava/lang/String;)V", &[&8, &"eight"])?;
    same!((made.get_field::<i32>("i")?, made.get_field::<String>("t")?), (8, "eight".into()));
    let child = vm.find_class("CoverageValues$Child")?.new_object("()V", &[])?;
    same!(values.method("i")?.call::<i32>(Some(&child), &[])?, -1);
    same!(child.class()?.method("j", "()J")?, values.method("j")?);
    let list = vm.find_class("java.util.ArrayList")?.new_object("()V", &[])?;
    same!(values.run::<i32>("count", &[&list])?, 0);

    fails!(values.run::<i32>("count", &[&"text"]), TypeMismatch, "argument 1: expected java.util");
    fails!(values.run::<i32>("count", &[]), InvalidInput, "takes 1 arguments, not 0");
    fails!(values.run::<i64>("count", &[&list]), TypeMismatch, "Java declares int");
    fails!(values.run::<i32>("count", &[&Value::Null]), Exception, "NullPointerException");
    fails!(values.method("i")?.call::<i32>(Some(&list), &[]), TypeMismatch, "receiver");
    fails!(made.call::<i32>("si", "()I", &[]), NotFound, "no such instance method");
    fails!(class.call_static::<i32>("i", "()I", &[]), NotFound, "no such static method");
    fails!(made.call::<()>("i", "I", &[]), InvalidInput, "not a method descriptor");
    fails!(made.call::<()>("<init>", "()V", &[]), Refused, "initialiser");
    fails!(vm.find_class("java.util.List")?.new_object("()V", &[]), NotFound, "no such");
    fails!(vm.find_class("java.lang.Number")?.new_object("()V", &[]), Exception, "Instantiation");
    fails!(vm.find_class("int")?.new_object("()V", &[]), InvalidInput, "primitive");
    fails!(vm.find_class("no.Such"), NotFound, "no.Such");
    fails!(vm.find_class("void[]"), NotFound, "void[]");
    let thrown = values.run::<()>("fail", &[]).expect_err("it throws");
    same!(thrown.to_string(), "CoverageValues.fail: java.lang.IllegalStateException: as planned");
    same!(thrown.exception(vm), Some(values.get("FAILURE")?));

    let loader: ClassLoader = Fixture::new(vm, "Coverage")?.run("newLoader", &[])?;
    let twin = loader.find_class("CoverageValues")?.new_object("()V", &[])?;
    fails!(values.run::<i32>("own", &[&twin]), TypeMismatch, "of another class loader");
    fails!(loader.define_class(b"\xca\xfe\xba\xbe"), Exception, "ClassFormatError");
    fails!(loader.define_class(b""), Exception, "ClassFormatError");
    same!(Fixture::loose(vm, |bytes| bytes)?.run::<String>("version", &[])?, "version-1");
    Ok(())
}

pub(crate) fn arrays(_: &Coverage, vm: &Live) -> Result {
    fn round_trip<P>(vm: &Live, [a, b]: [P; 2], shown: &str) -> Result
    where
        P: Primitive + PartialEq + std::fmt::Debug,
    {
        let array = vm.new_array(&[a, a, a])?;
        array.write(1, &[b])?;
        array.set(2, &array.get::<Value>(1)?)?;
        same!(Fixture::new(vm, "CoverageValues")?.run::<String>("show", &[&array])?, shown);
        same!((array.to_vec::<P>()?, array.read::<P>(1, 1)?), (vec![a, b, b], vec![b]));
        Ok(())
    }
    round_trip(vm, [true, false], "[[true, false, false]]")?;
    round_trip(vm, [1_i8, -1], "[[1, -1, -1]]")?;
    round_trip(vm, [1_u8, 255], "[[1, -1, -1]]")?;
    round_trip(vm, [97_u16, 0x20ac], "[[a, €, €]]")?;
    round_trip(vm, [1_i16, -300], "[[1, -300, -300]]")?;
    round_trip(vm, [1, 70000], "[[1, 70000, 70000]]")?;
    round_trip(vm, [1_i64, -1 << 32], "[[1, -4294967296, -4294967296]]")?;
    round_trip(vm, [1_f32, 1.5], "[[1.0, 1.5, 1.5]]")?;
    round_trip(vm, [1_f64, -2.25], "[[1.0, -2.25, -2.25]]")?;

    let (ints, texts) =
        (vm.new_array(&[1, 2])?, vm.new_object_array(&vm.find_class("java.lang.String")?, 2)?);
    texts.set(1, &"b")?;
    same!(Fixture::new(vm, "CoverageValues")?.run::<String>("show", &[&texts])?, "[[null, b]]");
    same!((texts.get::<Value>(0)?, texts.get::<String>(1)?), (Value::Null, "b".into()));
    holds!(vm.new_array::<i32>(&[])?.is_empty());
    fails!(texts.set(0, &ints), Exception, "ArrayStoreException");
    fails!(texts.set(0, &1), TypeMismatch, "java.lang.String[]");
    fails!(texts.get::<Value>(2), InvalidInput, "length 2");
    fails!(ints.set(0, &"a"), TypeMismatch, "int[]");
    fails!(ints.to_vec::<i64>(), TypeMismatch, "expected long[], found int[]");
    fails!(ints.read::<i32>(1, usize::MAX), InvalidInput, "length 2");
    fails!(vm.new_string("a")?.cast::<Array>(), TypeMismatch, "an array");
    fails!(vm.new_object_array(&vm.find_class("int")?, 1), InvalidInput, "primitive");
    Ok(())
}

#[allow(clippy::too_many_arguments)]
fn all(
    _: &Coverage,
    _: &Live,
    this: Object<'_>,
    z: bool,
    b: i8,
    c: u16,
    s: i16,
    i: i32,
    j: i64,
    f: f32,
    d: f64,
    t: String,
) -> Result<String> {
    same!(this.class()?.name()?, "CoverageValues$Natives");
    Ok(format!("{z} {b} {} {s} {i} {j} {f} {d} {t:?}", Value::Char(c)))
}

fn echo<T>(_: &Coverage, _: &Live, value: T) -> Result<T> {
    Ok(value)
}

fn echo_object<'a>(_: &Coverage, _: &'a Live, value: Object<'a>) -> Result<Object<'a>> {
    Ok(value)
}

fn nothing(agent: &Coverage, _: &Live) -> Result {
    agent.note("nothing")
}

fn failing(_: &Coverage, vm: &Live, how: i32) -> Result {
    match how {
        0 => Err(Error::other("no luck")),
        1 => Fixture::new(vm, "CoverageValues")?.run("fail", &[]),
        _ => std::panic::resume_unwind(Box::new("out of luck")),
    }
}

pub(crate) fn natives(agent: &Coverage, vm: &Live) -> Result {
    let natives = Fixture::new(vm, "CoverageValues$Natives")?;
    let class = &natives.class;
    fails!(class.bind_native("nj", echo::<i32>), TypeMismatch, "(long) -> long");
    fails!(class.bind_native("nt", echo::<Vec<i32>>), TypeMismatch, "(int[]) -> int[]");
    fails!(class.bind_native("ni", nothing), TypeMismatch, "() -> void");
    fails!(class.bind_native("narrow", echo::<String>), TypeMismatch, "(java.lang.Object)");
    fails!(class.bind_native("echo", nothing), NotFound, "no native method echo");
    fails!(natives.run::<i64>("nj", &[&1_i64]), Exception, "UnsatisfiedLinkError");

    let bound = agent.record(vm, &[Event::NativeMethodBind], || {
        vm.with_events(|| class.bind_native("nothing", nothing))
    })?;
    same!(bound, ["bind nothing"]);
    class.bind_native("nz", echo::<bool>)?;
    class.bind_native("nb", echo::<i8>)?;
    class.bind_native("nc", echo::<u16>)?;
    class.bind_native("ns", echo::<i16>)?;
    class.bind_native("ni", echo::<i32>)?;
    class.bind_native("nj", echo::<i64>)?;
    class.bind_native("nf", echo::<f32>)?;
    class.bind_native("nd", echo::<f64>)?;
    class.bind_native("nt", echo::<String>)?;
    class.bind_native("na", echo::<Option<Vec<i32>>>)?;
    class.bind_native("overloaded", echo::<i64>)?;
    class.bind_native("narrow", echo_object)?;
    class.bind_native("failing", failing)?;
    class.bind_native("all", all)?;

    same!(natives.run::<String>("echo", &[])?, OLD);
    same!(agent.take(), ["nothing"]);
    same!(natives.run::<String>("passAll", &[])?, OLD);
    same!(natives.run::<Vec<i32>>("na", &[&vec![1, 2]])?, [1, 2]);
    same!(natives.run::<Value>("na", &[&Value::Null])?, Value::Null);
    same!(natives.run::<String>("narrow", &[&"text"])?, "text");
    same!(class.call_static::<i64>("overloaded", "(J)J", &[&7_i64])?, 7);
    fails!(class.call_static::<i32>("overloaded", "(I)I", &[&7]), Exception, "UnsatisfiedLink");
    fails!(natives.run::<Value>("narrow", &[class]), Exception, "found java.lang.Class");
    fails!(natives.run::<Value>("nt", &[&Value::Null]), Exception, "found null");
    fails!(natives.run::<()>("failing", &[&0]), Exception, "RuntimeException: no luck");
    fails!(natives.run::<()>("failing", &[&1]), Exception, "failing: java.lang.IllegalState");
    fails!(natives.run::<()>("failing", &[&2]), Exception, "panicked: out of luck");
    Ok(())
}
