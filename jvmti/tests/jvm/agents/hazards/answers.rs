//! Questions whose right answers Java knows too.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex};

use jvmti::heap::{HeapObject, TagSpace, Visit};
use jvmti::java::Array;
use jvmti::prelude::*;
use jvmti::profile::Names;

use crate::{Hooks, outcome, word_of};

pub(crate) fn members(_: &mut Load<'_>) -> Result<Hooks> {
    Ok(Hooks::of_call(|vm, _, object| {
        for (class, name, descriptor) in [
            ("java.util.ArrayList", "of", "()Ljava/util/List;"),
            ("Answers$Concrete", "helper", "()V"),
            ("java.lang.Runnable", "toString", "()Ljava/lang/String;"),
            ("java.lang.Runnable", "clone", "()Ljava/lang/Object;"),
            ("Answers$Concrete", "greet", "()Ljava/lang/String;"),
            ("int[]", "hashCode", "()I"),
        ] {
            match vm.find_class(class)?.method(name, descriptor) {
                Ok(method) => println!("{method}"),
                Err(error) => println!("{name}: {:?}", error.kind()),
            }
        }
        let object = object.unwrap();
        println!("{}, {}", object.class()?.field("shared")?, object.get_field::<i32>("shared")?);
        Ok(())
    }))
}

pub(crate) fn lines(load: &mut Load<'_>) -> Result<Hooks> {
    load.add_capabilities(Capabilities::GET_LINE_NUMBERS)?.keep();
    Ok(Hooks {
        breakpoint: Some(|vm, _| {
            vm.frame(0).map(|frame| println!("at {}", frame.location().method()))
        }),
        ..Hooks::of_call(|vm, _, _| {
            let (class, source) =
                (vm.find_class("Answers")?, include_str!("../../java/hazards/Answers.java"));
            for (number, line) in (1..).zip(source.lines()) {
                if line.ends_with("// finally") || line.ends_with("// for") {
                    for location in class.locations_of_line(number)? {
                        location.set_breakpoint()?.keep();
                    }
                }
            }
            Ok(())
        })
    })
}

pub(crate) fn odd_names(_: &mut Load<'_>) -> Result<Hooks> {
    Ok(Hooks::of_call(|_, _, class| {
        let class: Class = class.unwrap().cast()?;
        let in_java: String = class.call("getTypeName", "()Ljava/lang/String;", &[])?;
        // JDK 11 gives a lambda's class one number in Java and another in JVMTI.
        let stem = |name: &str| name.split_inclusive('/').next().map(str::to_owned);
        assert_eq!(stem(&class.name()?), stem(&in_java));
        println!("modifiable: {}", class.is_modifiable()?);
        Ok(())
    }))
}

pub(crate) fn odd_boolean(_: &mut Load<'_>) -> Result<Hooks> {
    Ok(Hooks::of_call(|_, _, holder| {
        println!("{}", u8::from(holder.unwrap().get_field::<bool>("flag")?));
        Ok(())
    }))
}

pub(crate) fn full_heap(_: &mut Load<'_>) -> Result<Hooks> {
    Ok(Hooks::of_call(|vm, _, stored| {
        let stored: Array = stored.unwrap().cast()?;
        let (text, class) = (stored.get::<Object>(0)?, vm.frame(1)?.location().method().class()?);
        let takes = "(Ljava/lang/String;Ljava/lang/CharSequence;[Ljava/lang/Object;)I";
        println!("{}", class.call_static::<i32>("measure", takes, &[&text, &text, &stored])?);
        Ok(())
    }))
}

pub(crate) fn arrays_of_lambdas(_: &mut Load<'_>) -> Result<Hooks> {
    Ok(Hooks::of_call(|vm, step, both| {
        let Some(both) = both else { return Ok(()) };
        let both: Array = both.cast()?;
        let array_of = |index| vm.new_object_array(&both.get::<Object>(index)?.class()?, 1);
        let (of_lambda, of_array) = (array_of(0), array_of(1));
        if step == 1 {
            show!("lambda", of_lambda);
            show!("array of lambdas", of_array);
            show!("other", vm.new_object_array(&both.class()?, 1));
        }
        Ok(())
    }))
}

/// A walk tags every large array, and one of those is the rest of this thread's allocation buffer.
pub(crate) fn fillers(_: &mut Load<'_>) -> Result<Hooks> {
    static PAUSES: AtomicU64 = AtomicU64::new(0);

    Ok(Hooks {
        collection: Some(|_| {
            PAUSES.fetch_add(1, Relaxed);
            Ok(())
        }),
        ..Hooks::of_call(|vm, _, _| {
            let kept: Array = vm.find_class("Answers")?.field("kept")?.get(None)?;
            let (strings, space) = (vm.find_class("java.lang.String")?, TagSpace::new(vm)?);
            let (heap, pauses) = (space.heap(vm), PAUSES.load(Relaxed));
            heap.walk().objects(|_| Visit::Continue)?;
            heap.walk().of_class(&strings).objects(|it| (it.set_tag(2), Visit::Stop).1)?;
            heap.walk().references(None, |it| (it.target().set_tag(2), Visit::Stop).1)?;
            heap.tagged(vm, &[2])?;
            println!("pauses for harmless walks: {}", PAUSES.load(Relaxed) - pauses);

            vm.new_string("in a buffer")?;
            let tag =
                |it: &HeapObject<'_>| (it.set_tag((it.size() >= 1024).into()), Visit::Continue).1;
            show!("all", heap.walk().objects(tag));
            show!("int[]", heap.walk().of_class(&kept.class()?).objects(tag));
            show!("legacy", heap.walk().legacy().objects(tag));
            let found = heap.tagged(vm, &[1])?;
            println!("kept: {}", found.iter().any(|(it, _)| *it == *kept));
            Ok(())
        })
    })
}

/// Describes each new object, as its own receiver and as an argument.
pub(crate) fn unfinished_classes(_: &mut Load<'_>) -> Result<Hooks> {
    static IS_ON: AtomicBool = AtomicBool::new(false);
    static SEEN: AtomicU64 = AtomicU64::new(0);
    static REFUSED: AtomicU64 = AtomicU64::new(0);

    fn describe(vm: &Live, object: &Object<'_>) -> Result {
        if IS_ON.load(Relaxed) && object.class()?.name()? == "java.lang.Class" {
            let takes = "(Ljava/lang/Object;)Ljava/lang/String;";
            let outcomes = [
                object.call::<String>("toString", "()Ljava/lang/String;", &[]),
                vm.find_class("java.lang.String")?.call_static("valueOf", takes, &[object]),
                vm.new_object_array(&object.class()?, 1)?.set(0, object).map(|()| String::new()),
            ];
            let is_refused =
                |it: &Result<String>| it.as_ref().is_err_and(|it| it.kind() == ErrorKind::Refused);
            SEEN.fetch_add(1, Relaxed);
            REFUSED.fetch_add(outcomes.iter().all(is_refused).into(), Relaxed);
        }
        Ok(())
    }

    Ok(Hooks {
        sampled: Some(describe),
        vm_death: Some(|_| {
            println!("{} {}", SEEN.load(Relaxed), REFUSED.load(Relaxed));
            Ok(())
        }),
        start: Some(|vm| vm.set_sampling_interval(0)),
        ..Hooks::of_call(|_, _, _| {
            IS_ON.store(true, Relaxed);
            Ok(())
        })
    })
}

/// Reads and writes watched fields in an event that comes from compiled code.
pub(crate) fn watched(load: &mut Load<'_>) -> Result<Hooks> {
    static HOLDER: Mutex<Option<Global>> = Mutex::new(None);

    fn reach(vm: &Live) -> Result {
        let holder = HOLDER.lock()?.take();
        let Some(holder) = holder.map(|holder| holder.get(vm)).transpose()? else { return Ok(()) };
        let (flag, kept) = (holder.class()?.field("flag")?, holder.class()?.field("kept")?);
        let tid = vm.current_thread()?.class()?.field("tid")?;
        for field in [&flag, &kept, &tid] {
            field.watch_access()?.keep();
            field.watch_modification()?.keep();
        }
        let flag = flag.typed::<bool>()?;
        flag.set(vm, Some(&holder), !flag.get(vm, Some(&holder))?)?;
        kept.set(None, &vec![0; kept.get::<Array>(None)?.len() + 1])?;
        vm.current_thread()?.id().map(drop)
    }

    load.set_delivery(Event::FieldAccess, Delivery::Deferred);
    load.add_capabilities(Capabilities::GENERATE_FIELD_MODIFICATION_EVENTS)?.keep();
    Ok(Hooks {
        field_access: Some(|_, _| Ok(())),
        delicate: Some(|vm, event| if event == Event::VmObjectAlloc { reach(vm) } else { Ok(()) }),
        ..Hooks::of_call(|vm, step, holder| {
            if step == 1 {
                // The event is on, but not for this thread, which so goes on running compiled code.
                return vm
                    .spawn("other", |vm| vm.current_thread()?.call("join", "()V", &[]))?
                    .subscribe(Event::FieldAccess)
                    .map(Guard::keep);
            }
            *HOLDER.lock()? = holder.as_ref().map(Global::new).transpose()?;
            Ok(())
        })
    })
}

/// Watches fields that the library reads for itself, and has it read them in the handler.
pub(crate) fn watching_the_library(load: &mut Load<'_>) -> Result<Hooks> {
    static NAMES: LazyLock<Names> = LazyLock::new(Names::new);

    fn provoke(vm: &Live, event: &FieldUse<'_>) -> Result {
        NAMES.location(event.location())?;
        vm.find_class("Answers")?.call::<Class<'_>>("getClass", "()Ljava/lang/Class;", &[])?;
        println!("read {}", event.field());
        Ok(())
    }

    let to_name = Capabilities::GET_SOURCE_FILE_NAME | Capabilities::GET_LINE_NUMBERS;
    load.add_capabilities(to_name | Capabilities::RETRANSFORM_CLASSES)?.keep();
    Ok(Hooks {
        field_access: Some(provoke),
        ..Hooks::of_call(|vm, _, _| {
            // `Names` asks for the count of a class that has changed since it named any location.
            let answers = vm.find_class("Answers")?;
            NAMES.location(vm.frame(1)?.location())?;
            vm.retransform_classes(std::slice::from_ref(&answers))?;
            let _own = answers.field("kept")?.watch_access()?;
            let watch = vm.find_class("java.lang.Class")?.field(&word_of(vm)?)?.watch_access();
            vm.with_events(|| answers.call_static::<()>("readKept", "()V", &[]))?;
            show!("watch", watch);
            Ok(())
        })
    })
}

pub(crate) fn pending(_: &mut Load<'_>) -> Result<Hooks> {
    Ok(Hooks {
        delicate: Some(|vm, event| {
            if event == Event::VmObjectAlloc {
                // One more than these would have to be announced, which a pending exception forbids.
                let _held: Vec<_> = (0..16).map(|_| vm.top_thread_groups()).collect();
                vm.new_string("")?.class()?;
            }
            Ok(())
        }),
        ..Hooks::default()
    })
}

/// Collects while a clone is allocated but not yet filled, and in the allocation of a plain object.
pub(crate) fn cloning(_: &mut Load<'_>) -> Result<Hooks> {
    Ok(Hooks {
        start: Some(|vm| vm.set_sampling_interval(0)),
        sampled: Some(|vm, object| {
            let name = if object.size()? <= 24 { object.class()?.name()? } else { String::new() };
            if let Some(name) = name.strip_prefix("Answers$") {
                let by_java =
                    vm.find_class("java.lang.System")?.call_static::<()>("gc", "()V", &[]);
                println!("{name}: {}, {}", outcome(&vm.collect_garbage()), outcome(&by_java));
            }
            Ok(())
        }),
        ..Hooks::default()
    })
}
