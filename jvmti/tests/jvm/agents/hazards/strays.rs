//! What the JVM keeps in the heap for itself, which a walk finds among the application's objects.

use jvmti::heap::{HeapObject, TagSpace, Visit};
use jvmti::java::{Array, ClassLoader, Module};
use jvmti::prelude::*;
use jvmti::thread::ThreadGroup;

use crate::Hooks;

/// Asks an object all that can be asked of its kind.
fn inspect(vm: &Live, object: &Object<'_>) -> Result {
    let _ = (object.size(), object.read_string(), object.identity_hash());
    if let Ok(array) = object.clone().cast::<Array>() {
        assert!(array.is_empty() || array.get::<Value>(0).map(|it| it.to_string()).is_ok());
    }
    if let Ok(class) = object.clone().cast::<Class>() {
        let _ = (class.name(), class.status(), class.methods(), class.fields(), class.loader());
        let _ = (class.superclass(), class.modifiers(), class.version(), class.is_modifiable());
        let _ = (class.constant_pool(), class.source_file(), object.is_instance_of(&class));
        if class.name()? == "Victim" {
            class.call_static::<i32>("answer", "()I", &[])?;
            class.new_object("()V", &[])?;
        }
    }
    if let Ok(thread) = object.clone().cast::<Thread>() {
        let _ = (thread.info(), thread.id(), thread.state(), thread.stack(4));
        let _ = (vm.stacks_of(std::slice::from_ref(&thread), 4), thread.storage::<u8>());
        let _ = thread.suspend().map(|held| held.frame(&thread, 0).map(drop));
    }
    if let Ok(group) = object.clone().cast::<ThreadGroup>() {
        let _ = (group.info(), group.children());
    }
    if let Ok(module) = object.clone().cast::<Module>() {
        let _ = (module.name(), module.is_modifiable());
    }
    if let Ok(loader) = object.clone().cast::<ClassLoader>() {
        let _ = (loader.classes(), vm.module_of_package(Some(&loader), "java.lang"));
    }
    Ok(())
}

pub(crate) fn everything(load: &mut Load<'_>) -> Result<Hooks> {
    // `-Xcheck:jni` searches all local references at each call, so few are held at a time.
    const BATCHES: i64 = 128;

    let needed = Capabilities::REDEFINE_CLASSES
        | Capabilities::RETRANSFORM_CLASSES
        | Capabilities::GET_CONSTANT_POOL
        | Capabilities::GET_SOURCE_FILE_NAME;
    load.add_capabilities(needed)?.keep();
    Ok(Hooks::of_call(|vm, _, bytes| {
        // A redefinition leaves a second `Class` object behind, for its working copy.
        let (victim, bytes) = (vm.find_class("Victim")?, bytes.unwrap().cast::<Array>()?);
        vm.redefine_classes(&[(&victim, &bytes.to_vec()?)])?;

        let (space, mut count) = (TagSpace::new(vm)?, 0);
        let mut tag = |object: &HeapObject<'_>| {
            count += 1;
            object.set_tag(count % BATCHES + 1);
            Visit::Continue
        };
        space.heap(vm).walk().of_class(&victim.class()?).objects(&mut tag)?;
        space.heap(vm).walk().references(None, |reference| tag(reference.target()))?;
        let batches = (1..=BATCHES).map(|tag| space.heap(vm).tagged(vm, &[tag]));
        let mut victims = 0;
        for batch in batches {
            for (object, _) in batch? {
                inspect(vm, &object)?;
                let name = object.cast::<Class>().and_then(|class| class.name());
                victims += i32::from(name.is_ok_and(|name| name == "Victim"));
            }
        }
        println!("classes named Victim: {victims}");
        show!("none", vm.retransform_classes(&[]).and(vm.redefine_classes(&[])));
        show!("twice", vm.retransform_classes(&[victim.clone(), victim]));
        for class in vm.classes()? {
            // The classes behind lambdas and method handles.
            if class.name()?.contains('/') {
                assert!(!class.is_modifiable()?);
                vm.retransform_classes(std::slice::from_ref(&class)).unwrap_err();
            }
            Object::from(class).cast::<Class>()?;
        }
        println!("{}", Object::from(vm.find_class("void")?).cast::<Class>()?.name()?);
        Ok(())
    }))
}
