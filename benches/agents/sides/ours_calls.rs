//! The operations of `c/calls.c`.
#![forbid(unsafe_code)]

use std::hint::black_box;

use jvmti::heap::Visit;
use jvmti::java::{Array, TypedField, TypedMethod};
use jvmti::prelude::*;

const TEXT: &str = "select * from orders where id=?";

/// Fields and parameters take turns between two classes. A handle remembers only the last class that
/// it passed for, so each turn pays for its check.
struct Calls {
    stored_fields: [Global<Field<'static>>; 2],
    fields: [[TypedField<i32>; 3]; 2],
    stored_reads: [Global<Method<'static>>; 2],
    reads: [TypedMethod<(Object<'static>,), i32>; 2],
    add: TypedMethod<(i32, i32), i32>,
    constructor: TypedMethod<(i32,), Object<'static>>,
}

#[derive(Default)]
struct Stored(i64);

/// Each operation gets a loop of its own, as in C.
#[inline(never)]
fn sum(count: i32, mut operation: impl FnMut(usize) -> Result<i64>) -> Result<i64> {
    (0..count as usize).try_fold(0, |sum, index| Ok(sum + operation(index & 1)?))
}

impl Calls {
    // The library tests these for null, as C does by hand.
    fn one(&self, _: &Live, first: Object<'_>) -> Result<i32> {
        black_box(&first);
        Ok(1)
    }

    fn three(
        &self,
        _: &Live,
        first: Object<'_>,
        second: Object<'_>,
        third: Object<'_>,
    ) -> Result<i32> {
        black_box((&first, &second, &third));
        Ok(3)
    }

    #[expect(clippy::too_many_arguments, reason = "the Java method has these")]
    fn repeat(
        &self,
        vm: &Live,
        operation: String,
        count: i32,
        subject: Object<'_>,
        text: Object<'_>,
        numbers: Array<'_>,
        things: Array<'_>,
    ) -> Result<i64> {
        let (thread, holder) = (vm.current_thread()?, Some(&subject));
        match &*operation {
            "stored_field" => sum(count, |turn| {
                self.stored_fields[turn].get(vm)?.get::<i32>(holder).map(i64::from)
            }),
            "typed_field" => sum(count, |turn| self.fields[turn][0].get(vm, holder).map(i64::from)),
            "typed_field_3" => sum(count, |turn| {
                let [first, second, third] = &self.fields[turn];
                Ok((first.get(vm, holder)? + second.get(vm, holder)? + third.get(vm, holder)?)
                    .into())
            }),
            "stored_method" => sum(count, |turn| {
                self.stored_reads[turn].get(vm)?.call::<i32>(None, &[&subject]).map(i64::from)
            }),
            "typed_method" => sum(count, |_| self.add.call(vm, None, (1, 2)).map(i64::from)),
            "typed_method_object" => {
                sum(count, |turn| self.reads[turn].call(vm, None, (&subject,)).map(i64::from))
            }
            "typed_constructor" => sum(count, |_| self.constructor.call(vm, None, (1,)).map(|_| 1)),
            "thread_name" => sum(count, |_| Ok(black_box(thread.name()?).len() as i64)),
            "thread_storage" => sum(count, |_| Ok(vm.thread_storage::<Stored>()?.0 + 1)),
            "object_class" => sum(count, |_| subject.class().map(|_| 1)),
            "object_size" => sum(count, |_| Ok((subject.size()? > 0).into())),
            "object_tag" => {
                vm.heap().set_tag(&subject, 7)?;
                sum(count, |_| vm.heap().tag(&subject))
            }
            "read_string" => sum(count, |_| Ok(black_box(text.read_string()?).len() as i64)),
            "new_string" => sum(count, |_| vm.new_string(black_box(TEXT)).map(|_| 1)),
            "array_copy" => sum(count, |_| Ok(numbers.to_vec::<i32>()?[15].into())),
            "array_element" => sum(count, |turn| things.get::<Object<'_>>(turn).map(|_| 1)),
            "local" => sum(count, |_| Ok((vm.frame(1)?.local_at::<i32>(1)? == count).into())),
            "method_name" => {
                // One that has just been found, as in an event.
                let method =
                    vm.frame(0)?.location().method().class()?.method("read", "(LSide$Base;)I")?;
                sum(count, |_| Ok(black_box(method.name()?).len() as i64))
            }
            "heap_walk" => {
                let mut objects = 0;
                vm.heap().walk().objects(|object| {
                    objects += i64::from(object.size() > 0);
                    Visit::Continue
                })?;
                Ok(objects)
            }
            _ => Err(Error::invalid_input(format_args!("there is no operation {operation}"))),
        }
    }
}

#[jvmti_agent(jni_on_load)]
impl Agent for Calls {
    fn new(load: &mut Load<'_>) -> Result<Self> {
        load.add_capabilities(Capabilities::TAG_OBJECTS | Capabilities::ACCESS_LOCAL_VARIABLES)?
            .keep();
        let vm = load.live().ok_or(Error::other("load this with System.load"))?;
        let (side, subject) = (vm.find_class("Side")?, vm.find_class("Side$Subject")?);
        let typed = |name| subject.field(name)?.typed();
        let reads =
            [side.method("read", "(LSide$Base;)I")?, side.method("read", "(LSide$Subject;)I")?];
        Ok(Self {
            stored_fields: [Global::new(&subject.field("a")?)?, Global::new(&subject.field("x")?)?],
            fields: [
                [typed("a")?, typed("b")?, typed("c")?],
                [typed("x")?, typed("y")?, typed("z")?],
            ],
            stored_reads: [Global::new(&reads[0])?, Global::new(&reads[1])?],
            reads: [reads[0].typed()?, reads[1].typed()?],
            add: side.method("add", "(II)I")?.typed()?,
            constructor: subject.method("<init>", "(I)V")?.typed()?,
        })
    }

    fn start(&self, vm: &Live) -> Result {
        let side = vm.find_class("Side")?;
        side.bind_native("one", Self::one)?;
        side.bind_native("three", Self::three)?;
        side.bind_native("repeat", Self::repeat)
    }
}
