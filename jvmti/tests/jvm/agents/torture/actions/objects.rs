//! Objects, their fields, and calls into Java.

use std::sync::OnceLock;

use jvmti::java::{Array, ClassLoader, Module, TypedField, TypedMethod, Weak};
use jvmti::prelude::*;
use jvmti::thread::ThreadGroup;

use crate::scene::Scene;

actions!(
    describe_object,
    read_field,
    write_field,
    use_arrays,
    allocate,
    call_java,
    call_to_string,
    catch_exception,
    store_reference,
    monitor_usage,
    use_typed_field,
    use_typed_method,
    use_reflection,
    set_message,
    make_exception,
);

/// Asks an object what can be asked of its kind.
pub(super) fn describe(object: &Object<'_>) -> Result {
    let _ = (format!("{object:?}"), object.read_string(), object.is_instance_of(&object.class()?));
    let _ = (object.string_length(), object.read_string_start(2));
    let _ = object.clone().cast().map(|class| super::classes::describe(&class));
    let _ = object.clone().cast().map(|thread| super::threads::describe(&thread));
    let _ =
        object.clone().cast().map(|array: Array| array.get::<Value>(0).map(|it| it.to_string()));
    let _ = object.clone().cast().map(|loader: ClassLoader| loader.classes());
    let _ = object.clone().cast().map(|group: ThreadGroup| (group.info(), group.children()));
    let _ = object.clone().cast().map(|module: Module| module.is_modifiable());
    all![object.size(), object.identity_hash()]
}

fn describe_object(scene: &Scene<'_>) -> Result {
    describe(&scene.object()?)
}

fn read_field(scene: &Scene<'_>) -> Result {
    let object = scene.object()?;
    let field =
        scene.about.field.cloned().map_or_else(|| scene.pick(object.class()?.fields()?), Ok)?;
    let is_shared = !scene.agent.settings.alone && field.name()? == "sink";
    if is_shared && crate::crashes_on_watched_fields(scene.env) {
        return Err(Error::other("the other agent may be watching it"));
    }
    let stored = Global::new(&field)?;
    let field = stored.get(scene.env).and_then(|_| stored.get(scene.env))?;
    let holder = (!field.modifiers()?.contains(jvmti::java::Modifiers::STATIC)).then_some(&object);
    all![
        field.generic_signature(),
        field.is_synthetic(),
        field.get::<Value>(holder).map(|it| it.to_string())
    ]
}

fn write_field(scene: &Scene<'_>) -> Result {
    let scratch: Object = scene.get("SCRATCH")?;
    // Some of these have the wrong type.
    let _ = scratch.set_field("text", &scene.object()?);
    let text: Option<String> = scratch.get_field("text").unwrap_or_default();
    all![
        scratch.set_field("wide", &7_i64),
        scratch.class()?.field("text")?.set(Some(&scratch), &text)
    ]
}

fn use_arrays(scene: &Scene<'_>) -> Result {
    let vm = scene.vm()?;
    let (numbers, objects) = (vm.new_array(&[1, 2, 3])?, vm.new_object_array(&scene.class()?, 2)?);
    let _ = (objects.set(0, &scene.object()?), objects.is_empty());
    all![numbers.write(1, &[5]), numbers.read::<i32>(1, 2), numbers.to_vec::<i32>()]
}

/// At the exit, more than the heap has room for.
fn allocate(scene: &Scene<'_>) -> Result {
    let rounds = if matches!(scene.place, "vm_death") { 300 } else { 1 };
    let (vm, bytes) = (scene.vm()?, vec![0_u8; scene.pick([10, 100_000, 500_000])?]);
    (0..rounds).try_for_each(|_| vm.new_array(&bytes).map(drop))
}

fn call_java(scene: &Scene<'_>) -> Result {
    let (vm, program) = (scene.vm()?, scene.program()?);
    let twice = || {
        program
            .method("twice", "(Ljava/lang/String;)I")?
            .call::<i32>(None, &[&vm.new_string("ab")?])
    };
    assert_eq!(if scene.below(2) == 0 { vm.with_events(twice) } else { twice() }?, 4);
    Ok(())
}

/// Of the objects whose `toString` takes no lock, and cannot mind an unfinished state.
fn call_to_string(scene: &Scene<'_>) -> Result {
    let object = scene.object()?;
    let name = object.class()?.name()?;
    if !["java.lang.Class", "java.lang.Object", "Torture"].contains(&&*name)
        && !name.ends_with("[]")
    {
        return Err(Error::other("not this one"));
    }
    object.call::<String>("toString", "()Ljava/lang/String;", &[]).map(drop)
}

fn catch_exception(scene: &Scene<'_>) -> Result {
    let error =
        scene.program()?.call_static::<()>("thrower", "(I)V", &[&1]).expect_err("it throws");
    error.exception(scene.vm()?).map(drop).ok_or(error)
}

fn store_reference(scene: &Scene<'_>) -> Result {
    let (object, method) = (scene.object()?, scene.method()?);
    let stored =
        (Global::new(&object)?, Weak::new(&object)?, Global::new(&method)?, Weak::new(&method)?);
    assert!(stored.0.refers_to(&object) && stored.1.get(scene.env)? == Some(object));
    scene.props().leave(stored);
    Ok(())
}

fn monitor_usage(scene: &Scene<'_>) -> Result {
    all![scene.object()?.monitor_usage(), scene.get::<Object>("LOCK")?.monitor_usage()]
}

fn use_typed_field(scene: &Scene<'_>) -> Result {
    let (vm, scratch, any) = (scene.vm()?, scene.get::<Object>("SCRATCH")?, scene.object()?);
    let wide: TypedField<i64> = scratch.class()?.field("wide")?.typed()?;
    let text: TypedField<Object<'static>> = scratch.class()?.field("text")?.typed()?;
    let result = all![
        wide.set(vm, Some(&scratch), 7),
        wide.get(vm, Some(&scratch)),
        text.set(vm, Some(&scratch), &vm.new_string("text")?)
    ];
    // Most of these have the wrong holder or type.
    let _ = (wide.get(vm, Some(&any)), text.set(vm, Some(&scratch), &any));
    scene.props().leave((wide, text));
    result
}

/// One method is kept for the whole run, in a class that is redefined. The other's class unloads.
fn use_typed_method(scene: &Scene<'_>) -> Result {
    type Apply = TypedMethod<(i32,), i32>;
    static KEPT: OnceLock<(Apply, Global)> = OnceLock::new();

    let (vm, plugin) = (scene.vm()?, scene.get::<Object>("plugin")?);
    let apply = plugin.class()?.method("doubled", "(I)I")?;
    let (fresh, spare): (Apply, _) = (apply.typed()?, (apply.typed()?, Global::new(&plugin)?));
    let _ = KEPT.set(spare);
    let (kept, first) = KEPT.get().expect("it was just set");
    assert_eq!(
        (fresh.call(vm, Some(&plugin), (1,))?, kept.call(vm, Some(&first.get(vm)?), (2,))?),
        (2, 4)
    );
    let _ = fresh.call(vm, Some(&scene.object()?), (0,));
    scene.props().leave(fresh);
    Ok(())
}

fn use_reflection(scene: &Scene<'_>) -> Result {
    let any = scene.object()?;
    let _ = (Field::from_reflected(&any), Method::from_reflected(&any));
    all![Field::from_reflected(&scene.get("FIELD")?), Method::from_reflected(&scene.get("METHOD")?)]
}

fn set_message(scene: &Scene<'_>) -> Result {
    let _ = scene.object()?.set_exception_message("changed");
    scene.get::<Object>("STOP")?.set_exception_message("stop")
}

fn make_exception(scene: &Scene<'_>) -> Result {
    let vm = scene.vm()?;
    // Until `start` has initialised the program, naming it would wait for that, perhaps under a lock that it needs.
    scene.program()?;
    let class = scene.pick(["java.io.IOException", "Torture", "no.Such"])?;
    let made = vm.new_exception(class, "made").or_else(|_| scene.get::<Object>("STOP"))?;
    let error = Error::from_exception(&made);
    assert!(error.exception(vm).is_none_or(|kept| kept == made));
    Ok(())
}
