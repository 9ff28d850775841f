//! Classes, their members and code, redefinition, and modules.

use std::collections::BTreeSet;

use jvmti::java::{Array, ClassLoader, ClassStatus, Modifiers, method_type_names, type_name};
use jvmti::prelude::*;

use crate::Coverage;
use crate::kit::{Fixture, class_bytes};
use crate::patch::patch;

/// The lines that `CoverageClasses.members` writes.
fn members(class: &Class<'_>) -> Result<BTreeSet<String>> {
    let mut lines = BTreeSet::new();
    for field in class.fields()? {
        same!(field.class()?, *class);
        let (kind, flags) = (type_name(&field.descriptor()?), field.modifiers()?.bits());
        lines.insert(format!("{kind} {} {flags} {}", field.name()?, field.is_synthetic()?));
    }
    for method in class.methods()? {
        same!(method.class()?, *class);
        same!(method.is_native()?, method.modifiers()?.contains(Modifiers::NATIVE));
        let (name, flags) = (method.name()?, method.modifiers()?.bits());
        let (parameters, returns) = method_type_names(&method.descriptor()?)?;
        let (parameters, synthetic) = (parameters.join(","), method.is_synthetic()?);
        if !name.starts_with('<') {
            lines.insert(format!("{returns} {name}({parameters}) {flags} {synthetic}"));
        }
    }
    Ok(lines)
}

pub(crate) fn classes(_: &Coverage, vm: &Live) -> Result {
    let fixture = Fixture::new(vm, "CoverageClasses")?;
    let (samples, loaded): (Array, _) = (fixture.get("SAMPLES")?, vm.classes()?);
    for index in 0..samples.len() {
        let class: Class = samples.get(index)?;
        // Reflection also prepares the class.
        let reflected: String = fixture.run("members", &[&class])?;
        same!(members(&class)?, reflected.lines().map(str::to_owned).collect());
        let ask = |question| class.call::<bool>(question, "()Z", &[]);
        let name = class.name()?;
        let java: String = class.call("getTypeName", "()Ljava/lang/String;", &[])?;
        // JDK 11 numbers a lambda's class in one way for Java and in another for agents.
        let parts = if vm.jdk_version() == 11 { 1 } else { 2 };
        let parts = |name: &str| name.split_inclusive('/').take(parts).collect::<String>();
        same!(parts(&name), parts(&java));
        same!((class.is_interface()?, class.is_array()?), (ask("isInterface")?, ask("isArray")?));
        same!(class.status()?.contains(ClassStatus::PRIMITIVE), ask("isPrimitive")?);
        same!(loaded.contains(&class), !ask("isPrimitive")?);
        same!(i32::from(class.modifiers()?.bits()), class.call::<i32>("getModifiers", "()I", &[])?);
        same!(class.superclass(), class.call("getSuperclass", "()Ljava/lang/Class;", &[])?);
        same!(class.loader()?, class.call("getClassLoader", "()Ljava/lang/ClassLoader;", &[])?);
        if !name.contains('/') {
            same!(vm.find_class(&name)?, class);
            same!(class.is_modifiable()?, !ask("isPrimitive")? && !ask("isArray")?);
        }
    }

    let sample = Fixture::new(vm, "CoverageClasses$Sample")?;
    let class = &sample.class;
    let comparable = vm.find_class("java.lang.Comparable")?;
    holds!(class.is_subtype_of(&comparable) && !comparable.is_subtype_of(class));
    same!(class.interfaces()?, [comparable, vm.find_class("java.io.Serializable")?]);
    same!(class.field("items")?.generic_signature()?.unwrap(), "Ljava/util/List<TT;>;");
    same!(sample.method("pick")?.generic_signature()?.unwrap(), "<U:Ljava/lang/Object;>([TU;J)TU;");
    holds!(class.generic_signature()?.unwrap().starts_with("<T:Ljava/lang/Object;>Ljava/util/"));
    same!(fixture.class.generic_signature()?, None);
    same!(class.field("modCount")?.to_string(), "java.util.AbstractList.modCount");
    same!(class.source_file()?.unwrap(), "CoverageClasses.java");
    same!(class.source_debug_extension()?, None);
    same!(sample.method("pick")?.code_range()?, 0..0);
    same!(sample.method("outside")?.line_numbers()?, []);
    fails!(sample.method("outside")?.bytecode(), Unsupported, "native");
    holds!(vm.system_class_loader()?.classes()?.contains(class));

    let lazy: Class = fixture.run("lazy", &[])?;
    holds!(!lazy.status()?.contains(ClassStatus::INITIALIZED));
    holds!(vm.find_class("CoverageClasses$Lazy")?.status()?.contains(ClassStatus::INITIALIZED));

    // The last attribute, `SourceFile`, becomes a debug extension.
    let debugged = Fixture::loose(vm, |bytes| {
        let bytes = patch(&bytes, "\nSourceFile", "\x14SourceDebugExtension");
        [&bytes[..bytes.len() - 6], b"\0\0\0\x04SMAP"].concat()
    })?;
    same!(debugged.class.source_debug_extension()?.unwrap(), "SMAP");
    same!(debugged.class.source_file()?, None);
    Ok(())
}

/// Compares a class with its file, and prints what the test compares with `javap`.
pub(crate) fn code(_: &Coverage, vm: &Live) -> Result {
    let (fixture, file) = (Fixture::new(vm, "CoverageCode")?, class_bytes(vm, "CoverageCode")?);
    let number = |at: usize| u16::from_be_bytes([file[at], file[at + 1]]);
    same!(fixture.class.version()?, (number(6), number(4)));
    let (count, pool) = fixture.class.constant_pool()?;
    same!(count, usize::from(number(8)));
    holds!(pool.len() > count && file[10..].starts_with(&pool));

    let method = fixture.method("tangle")?;
    let code = method.bytecode()?;
    holds!(file.windows(code.len()).any(|window| window == code));
    same!(method.code_range()?, 0..code.len() as u32);
    println!("code: locals={} slots={}", method.max_locals()?, method.argument_slots()?);
    for index in 0..=code.len() as u32 {
        match method.location(index).set_breakpoint() {
            Ok(_guard) => println!("code: instruction {index}"),
            refused => fails!(refused, InvalidInput, "no instruction"),
        }
    }
    for entry in method.line_numbers()? {
        println!("code: line {}: {}", entry.line, entry.start);
        same!(method.location(entry.start).line()?, Some(entry.line));
    }
    for variable in method.local_variables()? {
        let (start, length, slot) = (variable.scope.start, variable.scope.len(), variable.slot);
        println!("code: {start} {length} {slot} {} {}", variable.name, variable.descriptor);
    }
    let first = method.line_numbers()?[0].line;
    same!(fixture.class.locations_of_line(first)?, [method.location(0)]);
    same!(fixture.class.locations_of_line(9999)?, []);
    Ok(())
}

pub(crate) fn redefinition(agent: &Coverage, vm: &Live) -> Result {
    let loader: ClassLoader = Fixture::new(vm, "Coverage")?.run("newLoader", &[])?;
    let events = [Event::ClassFileLoadHook, Event::ClassLoad, Event::ClassPrepare];
    let load = || vm.with_events(|| loader.find_class("CoverageLoose").map(drop));
    let log = agent.record(vm, &events, load)?;
    same!(log, ["hook, domain true", "load CoverageLoose", "prepare CoverageLoose"]);
    let class = loader.find_class("CoverageLoose")?;
    let version = || class.call_static::<String>("version", "()Ljava/lang/String;", &[]);
    same!(version()?, "patched-1");

    let retransform = || vm.retransform_classes(std::slice::from_ref(&class));
    retransform()?;
    same!(version()?, "version-1");
    same!(agent.record(vm, &events[..1], retransform)?, ["hook again"]);
    same!(version()?, "patched-1");
    let bytes = class_bytes(vm, "CoverageLoose")?;
    vm.redefine_classes(&[(&class, &patch(&bytes, "version-1", "version-2"))])?;
    same!(version()?, "version-2");

    // Old updates of JDK 8 allow a class one failure.
    let redefine =
        |bytes: &[u8]| vm.redefine_classes(&[(&Fixture::loose(vm, |it| it)?.class, bytes)]);
    fails!(redefine(&bytes[..40]), InvalidInput, "not a class file");
    fails!(redefine(&patch(&bytes, "heat", "cool")), Unsupported, "not its shape");
    fails!(redefine(&class_bytes(vm, "CoverageHeap")?), InvalidInput, "another class");
    fails!(vm.redefine_classes(&[(&class.class()?, &bytes)]), Refused, "boot loader");
    fails!(vm.retransform_classes(&[vm.find_class("int[]")?]), Unsupported, "cannot be changed");
    vm.retransform_classes(&[])?;
    vm.redefine_classes(&[])?;

    let inside: Object = Fixture::new(vm, "CoverageClasses")?.run("checking", &[&"obsolete"])?;
    let loose = Fixture::loose(vm, |bytes| bytes)?;
    same!(loose.run::<String>("around", &[&inside])?, "version-1");
    same!(loose.run::<String>("version", &[])?, "version-3");
    same!(agent.take(), ["obsolete"]);
    Ok(())
}

/// Redefines `CoverageLoose` under its running method `around`.
pub(crate) fn obsolete(agent: &Coverage, vm: &Live) -> Result {
    let stack = vm.current_thread()?.stack(9)?;
    let depth = stack.iter().position(|at| at.method().to_string() == "CoverageLoose.around");
    let depth = depth.expect("it is a caller");
    let running = stack[depth].method();
    holds!(!running.is_obsolete()?);
    let bytes = patch(&class_bytes(vm, "CoverageLoose")?, "version-1", "version-3");
    vm.redefine_classes(&[(&running.class()?, &bytes)])?;
    holds!(vm.frame(depth)?.location().method().is_obsolete()?);
    agent.note("obsolete")
}

pub(crate) fn modules(agent: &Coverage, vm: &Live) -> Result {
    let (object, program) = (vm.find_class("java.lang.Object")?, vm.find_class("Coverage")?);
    if vm.jdk_version() < 9 {
        fails!(vm.modules(), Unsupported, "GetAllModules needs JDK 9 or newer, running 8");
        fails!(vm.module_of_package(None, "java.lang"), Unsupported, "GetNamedModule needs JDK 9");
        fails!(object.module(), Unsupported, "needs JDK 9");
        return Ok(());
    }
    let (base, own, all) = (object.module()?, program.module()?, vm.modules()?);
    same!((base.name()?.unwrap(), own.name()?), ("java.base".to_owned(), None));
    holds!(all.contains(&base) && all.contains(&own) && base.is_modifiable()?);
    same!(vm.module_of_package(None, "java.util.zip")?, Some(base.clone()));
    same!(vm.module_of_package(Some(&vm.system_class_loader()?), "no.such")?, None);

    let (service, provider) =
        (vm.find_class("java.lang.Runnable")?, vm.find_class("java.lang.Thread")?);
    let about_package = "(Ljava/lang/String;Ljava/lang/Module;)Z";
    let rights = || {
        Result::<[bool; 4]>::Ok([
            base.call("canRead", "(Ljava/lang/Module;)Z", &[&own])?,
            base.call("isExported", about_package, &[&"jdk.internal.misc", &own])?,
            base.call("isOpen", about_package, &[&"jdk.internal.ref", &own])?,
            base.call("canUse", "(Ljava/lang/Class;)Z", &[&service])?,
        ])
    };
    same!(rights()?, [false; 4]);
    base.add_reads(&own)?;
    base.add_exports("jdk.internal.misc", &own)?;
    base.add_opens("jdk.internal.ref", &own)?;
    base.add_uses(&service)?;
    same!(rights()?, [true; 4]);
    fails!(base.add_opens("no.such", &own), InvalidInput, "cannot open package no.such");
    // The exception behind that error must not linger in the JVM's idea of this thread.
    let events = Fixture::new(vm, "CoverageEvents")?;
    same!(agent.record(vm, &[Event::MethodExit], || events.run("add", &[&1, &2]))?, ["add 3"]);

    base.add_provides(&service, &provider)?;
    let takes = "(Ljava/lang/Class;)Ljava/util/ServiceLoader;";
    let loader: Object =
        vm.find_class("java.util.ServiceLoader")?.call_static("load", takes, &[&service])?;
    let found: Object = loader.call("findFirst", "()Ljava/util/Optional;", &[])?;
    same!(found.call::<Object>("get", "()Ljava/lang/Object;", &[])?.class()?, provider);
    Ok(())
}
