//! Classes, their members, their loaders and their modules.

use jvmti::java::{ClassLoader, ClassPattern};
use jvmti::prelude::*;

use crate::Torture;
use crate::scene::Scene;

actions!(
    describe_class,
    describe_method,
    describe_code,
    list_classes,
    select_classes,
    find_class,
    define_class,
    redefine,
    retransform,
    bind_native,
    set_breakpoint,
    watch_field,
    change_modules,
);

pub(super) fn describe(class: &Class<'_>) -> Result {
    class.is_subtype_of(&class.superclass().unwrap_or_else(|| class.clone()));
    all![
        class.name(),
        class.descriptor(),
        class.generic_signature(),
        class.status(),
        class.modifiers(),
        class.is_interface(),
        class.is_array(),
        class.is_modifiable(),
        class.loader(),
        class.interfaces(),
        class.fields(),
        class.indexed_fields(),
        class.source_file(),
        class.source_debug_extension(),
        class.version(),
        class.constant_pool(),
        class.locations_of_line(30),
        class.method("hashCode", "()I"),
        Object::from(class.clone()).cast::<Class>(),
    ]
}

fn describe_class(scene: &Scene<'_>) -> Result {
    describe(&scene.class()?)
}

fn describe_method(scene: &Scene<'_>) -> Result {
    let method = scene.method()?;
    let (location, _loan) =
        (method.location(0), scene.env.add_capabilities(Capabilities::GET_BYTECODES));
    drop(location.to_string());
    all![
        method.name(),
        method.descriptor(),
        method.generic_signature(),
        method.class(),
        method.modifiers(),
        method.is_native(),
        method.is_synthetic(),
        method.is_obsolete(),
        method.max_locals(),
        method.argument_slots(),
        method.code_range(),
        method.bytecode(),
        method.line_numbers(),
        method.local_variables(),
        location.line(),
        scene.props().names.location(&location),
    ]
}

/// What only the events about code bring.
fn describe_code(scene: &Scene<'_>) -> Result {
    if let Some(exit) = scene.about.exit {
        return exit.return_value().map(|value| drop(format!("{value:?}")));
    }
    let code = scene.about.code.ok_or(Error::other("no code here"))?;
    let inlined = code.inlining().into_iter().take(4).flat_map(|(_, frames)| frames);
    inlined.chain(code.locations().pop().map(|(_, at)| at)).for_each(|at| drop(at.to_string()));
    Ok(())
}

fn list_classes(scene: &Scene<'_>) -> Result {
    let loader = scene.class()?.loader()?;
    all![scene.vm()?.prepared_classes(), loader.map(|loader| loader.classes()).transpose()]
}

fn select_classes(scene: &Scene<'_>) -> Result {
    let names =
        ["java.lang.Object+", "java.util.Map", "Torture+", "[I", "java.util.*+!*Map", "torture"];
    let pattern: ClassPattern = jvmti::options::OptionValue::parse(scene.pick(names)?)?;
    let mut classes = scene.vm()?.classes()?;
    classes.extend(scene.class());
    let one = classes.last().map(|class| pattern.matches(class)).transpose();
    all![pattern.select(&classes), pattern.advice(&classes), one]
}

fn find_class(scene: &Scene<'_>) -> Result {
    let vm = scene.vm()?;
    let name = scene.pick(["Torture", "int[]", "java.lang.Integer", "Torture$Late"])?;
    // Until `start` has loaded the program, this could ask for a class that is being defined.
    scene.program()?;
    all![vm.find_class(name), vm.system_class_loader()?.find_class("Torture")]
}

fn define_class(scene: &Scene<'_>) -> Result {
    let loader =
        scene.get::<Object>("plugin")?.class()?.loader()?.ok_or(Error::other("no loader"))?;
    let loader: ClassLoader = loader.class()?.new_object("()V", &[])?.cast()?;
    let mut bytes: Vec<u8> = scene.get("PLUGIN")?;
    // The older formats have another verifier.
    bytes[7] = scene.pick([49, 50, bytes[7]])?;
    let class = loader.define_class(&bytes)?;
    // It has no such method, but is linked to find that out.
    let _ = (scene.below(2) == 0).then(|| class.bind_native("poke", Torture::poke));
    class.new_object("()V", &[]).map(drop)
}

/// Changes a constant that does not count, so that running methods become obsolete.
fn redefine(scene: &Scene<'_>) -> Result {
    let mut bytes: Vec<u8> = scene.get("PLUGIN")?;
    let at = bytes.windows(7).position(|text| text == b"version").expect("the constant");
    bytes[at] = b'a' + scene.below(26) as u8;
    scene.vm()?.redefine_classes(&[(&scene.get::<Object>("plugin")?.class()?, &bytes)])
}

fn retransform(scene: &Scene<'_>) -> Result {
    let class = scene.class()?;
    scene.vm()?.retransform_classes(&[class])
}

fn bind_native(scene: &Scene<'_>) -> Result {
    let _ = scene.about.class.map(|class| class.bind_native("none", Torture::poke));
    scene.program()?.bind_native("poke", Torture::poke)
}

fn set_breakpoint(scene: &Scene<'_>) -> Result {
    let method = scene.method()?;
    let index = scene.pick(method.line_numbers()?)?.start + u32::from(scene.below(4) == 0);
    method.location(index).set_breakpoint().map(|guard| scene.props().leave(guard))
}

fn watch_field(scene: &Scene<'_>) -> Result {
    let class = if scene.below(2) == 0 { scene.program()? } else { scene.class()? };
    let is_reached_by_others = !scene.agent.settings.alone || class.loader()?.is_none();
    if is_reached_by_others && crate::crashes_on_watched_fields(scene.env) {
        return Err(Error::other("not this one"));
    }
    let field = scene.pick(class.fields()?)?;
    let guard = if scene.below(2) == 0 { field.watch_access() } else { field.watch_modification() };
    guard.map(|guard| scene.props().leave(guard))
}

fn change_modules(scene: &Scene<'_>) -> Result {
    let program = scene.program()?;
    let vm = scene.vm()?;
    let (ours, any) = (program.module()?, scene.pick(vm.modules()?)?);
    let base = vm.module_of_package(None, "java.lang")?.ok_or(Error::other("no java.base"))?;
    all![
        any.name(),
        any.is_modifiable(),
        any.add_reads(&ours),
        base.add_exports("sun.nio.ch", &ours),
        base.add_opens("java.lang", &ours),
        ours.add_uses(&program),
        ours.add_provides(&program, &program),
    ]
}
