//! JDK 8 to 17 leave the names of parameters out of the class file that they write for a
//! retransformation, so the class would lose them for good. Frameworks bind by those names.

use crate::Result;
use crate::classfile::weave::ClassFile;
use crate::ffi::call::jni;
use crate::java::{Array, Class, Method, Modifiers, Object};

/// Copies the names from the class as it is now into its new class file.
pub(super) fn put_back(class: &Class<'_>, file: &mut ClassFile<'_>) -> Result {
    for method in class.methods()? {
        let (name, descriptor) = (method.name()?, method.descriptor()?);
        let index =
            file.methods.iter().position(|it| it.name == name && it.descriptor == descriptor);
        // Where reflection fails here, as for a parameter of a missing type, it does for everyone.
        let has_parameters = !descriptor.starts_with("()");
        if let Some((index, Ok(Some(all)))) =
            index.filter(|_| has_parameters).map(|index| (index, read(class, &method)))
        {
            // With the constant pool full, the names are lost as they would have been.
            let _ = file.set_parameters(index, &all);
        }
    }
    Ok(())
}

type Parameter = (Option<String>, u16);

fn read(class: &Class<'_>, method: &Method<'_>) -> Result<Option<Vec<Parameter>>> {
    let (env, is_static) = (class.env(), method.modifiers()?.contains(Modifiers::STATIC));
    // SAFETY: the class declares the method, and the result is a new reference.
    let reflected: Object<'_> =
        unsafe {
            env.own(env.java(|jni| {
                jni!(jni, ToReflectedMethod, class.as_raw(), method.as_raw(), is_static)
            })?)
        }?;
    // `getParameters` would invent names where the class has none.
    let all: Option<Array<'_>> =
        reflected.call("getParameters0", "()[Ljava/lang/reflect/Parameter;", &[])?;
    let one = |parameter: Object<'_>| {
        let name = parameter.class()?.field("name")?.get(Some(&parameter))?;
        Ok((name, parameter.call::<i32>("getModifiers", "()I", &[])? as u16))
    };
    all.map(|all| (0..all.len()).map(|index| one(all.get(index)?)).collect()).transpose()
}
