//! Classes.

use std::ptr::null_mut;
use std::rc::Rc;

use once_cell::race::OnceBox;

use super::handle::{JdkClass, handle};
use super::{ClassLoader, ClassStatus, Field, Global, Method, Modifiers, Object, signature};
use crate::error::{Tolerate, fail};
use crate::ffi::call::{get, has, jni, jvmti, list};
use crate::ffi::memory::{JvmtiArray, take_string};
use crate::quirks::Quirk;
use crate::sys::JVMTI_ERROR_ABSENT_INFORMATION as ABSENT;
use crate::{Env, Result};

handle! {
    /// A class, an interface, an array class or a primitive type. It stays loaded while the handle
    /// lives.
    ///
    /// ```no_run
    /// # use jvmti::prelude::*;
    /// # fn example(vm: &Live) -> Result {
    /// let loader = vm.find_class("java.lang.ClassLoader")?;
    /// for class in vm.prepared_classes()? {
    ///     if class.is_subtype_of(&loader) {
    ///         vm.warn(format_args!("{} has {} methods", class.name()?, class.methods()?.len()));
    ///     }
    /// }
    /// # Ok(()) }
    /// ```
    Class = "java.lang.Class", is_loaded_class
}

/// Allocation events and heap walks also show `Class` objects that stand for no loaded class: one
/// that is being built, one that the JVM has archived, or the working copy of a redefinition. The
/// JVM crashes on them.
fn is_loaded_class(object: &Object<'_>) -> Result<bool> {
    static CLASS: JdkClass = JdkClass::new("java.lang.Class");
    let env = object.env();
    if !CLASS.is_known() {
        CLASS.has_instance(&*object.class()?)?;
    }
    let is_class = match has!(GetModule) {
        false => CLASS.has_instance(object)?,
        true => CLASS.has_finished_instance(object, c"module", c"Ljava/lang/Module;")?,
    };
    let class = Class(object.alias());
    if !is_class {
        return Ok(false);
    }
    let is_loaded = match class.status()? {
        // One whose class has been freed passes for `void`.
        ClassStatus::PRIMITIVE => primitives(env)?.iter().any(|it| it.refers_to(&class)),
        status if status.is_empty() => {
            // SAFETY: the results are new references to classes.
            unsafe { env.own_all::<Class<'_>>(list!(env, GetLoadedClasses)?) }.contains(&class)
        }
        _ => true,
    };
    if !is_loaded {
        fail!(Refused, "this java.lang.Class is the JVM's own, and stands for no loaded class");
    }
    Ok(true)
}

fn primitives(env: &Env) -> Result<&'static Vec<Global>> {
    static ALL: OnceBox<Vec<Global>> = OnceBox::new();
    let find = |name| {
        let class = env.resolve(None, &format!("Ljava/lang/{name};"), true)?;
        Global::new(&class.field("TYPE")?.get::<Object<'_>>(None)?)
    };
    let boxes =
        ["Boolean", "Byte", "Character", "Short", "Integer", "Long", "Float", "Double", "Void"];
    ALL.get_or_try_init(|| boxes.into_iter().map(find).collect::<Result<_>>().map(Box::new))
}

impl Object<'_> {
    /// Fails for a `Class` object that stands for no loaded class. Java that met one, if only to ask
    /// its name, would spoil it for good.
    #[inline]
    pub(super) fn refuse_unloaded_class(&self) -> Result {
        if self.is_checked { Ok(()) } else { is_loaded_class(self).map(drop) }
    }
}

impl<'a> Class<'a> {
    /// The name as Java spells it: `java.util.Map$Entry`, `int[][]`, `Main$$Lambda/0x7f0010`.
    pub fn name(&self) -> Result<String> {
        let descriptor = self.descriptor()?;
        Ok(signature::name_of_type(&descriptor, self.is_anonymous(&descriptor)?))
    }

    /// An anonymous class has a descriptor such as `La/B/123;`, and so may a
    /// class `123` in the package `a.B`.
    fn is_anonymous(&self, descriptor: &str) -> Result<bool> {
        let is_class = Quirk::AnonymousClasses.applies() && descriptor.starts_with('L');
        let Some(number) = is_class.then(|| signature::trailing_number(descriptor)).flatten()
        else {
            return Ok(false);
        };
        if Quirk::FragileAnonymousClasses.applies() {
            return Ok(number == self.identity_hash()? as u64);
        }
        // SAFETY: the class is live.
        unsafe { get!(self, IsModifiableClass, self.as_raw()) }.map(|modifiable: bool| !modifiable)
    }

    /// The name as a class file spells it: `Ljava/util/Map$Entry;`, `[[I`.
    #[doc(alias = "GetClassSignature")]
    pub fn descriptor(&self) -> Result<String> {
        let mut text = null_mut();
        // SAFETY: the class is live, and the string is ours.
        unsafe {
            jvmti!(self, GetClassSignature, self.as_raw(), &mut text, null_mut())?;
            Ok(take_string(self.jvmti(), text).unwrap_or_default())
        }
    }

    /// The signature with type parameters, if the class has one.
    pub fn generic_signature(&self) -> Result<Option<String>> {
        // SAFETY: the class is live, and the string is ours.
        unsafe {
            Ok(take_string(self.jvmti(), get!(self, GetClassSignature, self.as_raw(), null_mut())?))
        }
    }

    /// How far the class has come.
    #[doc(alias = "GetClassStatus")]
    pub fn status(&self) -> Result<ClassStatus> {
        // SAFETY: the class is live.
        unsafe { get!(self, GetClassStatus, self.as_raw()) }.map(ClassStatus::from_bits_retain)
    }

    /// The access flags.
    #[doc(alias = "GetClassModifiers")]
    pub fn modifiers(&self) -> Result<Modifiers> {
        // SAFETY: the class is live.
        let raw = unsafe { get!(self, GetClassModifiers, self.as_raw()) }?;
        // On a class this bit is ACC_SUPER, which says nothing about the source.
        Ok(Modifiers::from_raw(raw).difference(Modifiers::SYNCHRONIZED))
    }

    /// Whether this is an interface.
    #[doc(alias = "IsInterface")]
    pub fn is_interface(&self) -> Result<bool> {
        // SAFETY: the class is live.
        unsafe { get!(self, IsInterface, self.as_raw()) }
    }

    /// Whether this is an array class.
    #[doc(alias = "IsArrayClass")]
    pub fn is_array(&self) -> Result<bool> {
        // SAFETY: the class is live.
        unsafe { get!(self, IsArrayClass, self.as_raw()) }
    }

    /// Whether the class can be redefined or retransformed.
    #[doc(alias = "IsModifiableClass")]
    pub fn is_modifiable(&self) -> Result<bool> {
        // SAFETY: the class is live.
        let modifiable: bool = unsafe { get!(self, IsModifiableClass, self.as_raw()) }?;
        Ok(modifiable && !self.is_fragile()?)
    }

    /// Whether this is `other`, or extends or implements it.
    #[doc(alias = "IsAssignableFrom")]
    pub fn is_subtype_of(&self, other: &Class<'_>) -> bool {
        // SAFETY: both classes are live.
        unsafe { jni!(self.jni(), IsAssignableFrom, self.as_raw(), other.as_raw()) }
    }

    /// The defining loader, or `None` for the boot loader.
    #[doc(alias = "GetClassLoader")]
    pub fn loader(&self) -> Result<Option<ClassLoader<'a>>> {
        // SAFETY: the class is live, and the result is null or a new reference to a loader.
        unsafe { Ok(self.env().own_nullable(get!(self, GetClassLoader, self.as_raw())?)) }
    }

    /// The superclass. `Object`, interfaces and primitive types have none.
    #[doc(alias = "GetSuperclass")]
    pub fn superclass(&self) -> Option<Class<'a>> {
        // SAFETY: the class is live, and the result is null or a new reference to a class.
        unsafe { self.env().own_nullable(jni!(self.jni(), GetSuperclass, self.as_raw())) }
    }

    /// The interfaces that the class itself declares. It must be prepared.
    #[doc(alias = "GetImplementedInterfaces")]
    pub fn interfaces(&self) -> Result<Vec<Class<'a>>> {
        // SAFETY: the class is live, and the results are new references to classes.
        unsafe { Ok(self.env().own_all(list!(self, GetImplementedInterfaces, self.as_raw())?)) }
    }

    /// The methods and constructors that the class itself declares. It must be prepared.
    #[doc(alias = "GetClassMethods")]
    pub fn methods(&self) -> Result<Vec<Method<'a>>> {
        let pin = self.pin();
        // SAFETY: the class is live, and it declares these methods.
        unsafe {
            let ids = list!(self, GetClassMethods, self.as_raw())?;
            Ok(ids.iter().map(|&id| Method::pinned(&pin, id)).collect())
        }
    }

    /// The fields that the class itself declares, in class file order. It must be prepared.
    #[doc(alias = "GetClassFields")]
    pub fn fields(&self) -> Result<Vec<Field<'a>>> {
        let pin = self.pin();
        // SAFETY: the class is live, and it declares these fields.
        unsafe {
            let ids = list!(self, GetClassFields, self.as_raw())?;
            Ok(ids.iter().map(|&id| Field::pinned(&pin, id)).collect())
        }
    }

    /// The name of the source file, without its directory, if the class records one. Needs
    /// [`GET_SOURCE_FILE_NAME`](crate::Capabilities::GET_SOURCE_FILE_NAME).
    #[doc(alias = "GetSourceFileName")]
    pub fn source_file(&self) -> Result<Option<String>> {
        // SAFETY: the class is live, and the string is ours.
        unsafe {
            let text = get!(self, GetSourceFileName, self.as_raw()).tolerate(ABSENT)?;
            Ok(text.and_then(|text| take_string(self.jvmti(), text)))
        }
    }

    /// The `SourceDebugExtension` attribute, in which other languages map their lines. Needs
    /// [`GET_SOURCE_DEBUG_EXTENSION`](crate::Capabilities::GET_SOURCE_DEBUG_EXTENSION).
    #[doc(alias = "GetSourceDebugExtension")]
    pub fn source_debug_extension(&self) -> Result<Option<String>> {
        // SAFETY: the class is live, and the string is ours.
        unsafe {
            let text = get!(self, GetSourceDebugExtension, self.as_raw()).tolerate(ABSENT)?;
            Ok(text.and_then(|text| take_string(self.jvmti(), text)))
        }
    }

    /// The class file's major and minor version. Fails with
    /// [`NotFound`](crate::ErrorKind::NotFound) for array and primitive classes.
    #[doc(alias = "GetClassVersionNumbers")]
    pub fn version(&self) -> Result<(u16, u16)> {
        let mut minor = 0;
        // SAFETY: the class is live.
        let major = unsafe { get!(self, GetClassVersionNumbers, self.as_raw(), &mut minor) }?;
        Ok((major as u16, minor as u16))
    }

    /// The constant pool as in a class file: its count (one more than its entries), and its bytes.
    /// Needs [`GET_CONSTANT_POOL`](crate::Capabilities::GET_CONSTANT_POOL).
    #[doc(alias = "GetConstantPool")]
    pub fn constant_pool(&self) -> Result<(usize, Vec<u8>)> {
        self.refuse_anonymous("read the constant pool of")?;
        let mut count = 0;
        // SAFETY: the class is live.
        let bytes: JvmtiArray<u8> =
            unsafe { list!(self, GetConstantPool, self.as_raw(), &mut count) }?;
        Ok((count as usize, bytes.to_vec()))
    }

    /// One reference that many members can share.
    pub(crate) fn pin(&self) -> Rc<Object<'a>> {
        Rc::new(self.0.clone())
    }

    /// JNI crashes on a primitive class in most places.
    pub(crate) fn refuse_primitive(&self) -> Result {
        if self.status()?.contains(ClassStatus::PRIMITIVE) {
            fail!(InvalidInput, "{} is a primitive type, not a class", self.name()?);
        }
        Ok(())
    }

    /// Whether this is a class behind a lambda or a method handle on JDK 8, which crashes when it
    /// writes out the constants of one. Later JDKs cope, and call such classes unmodifiable.
    fn is_fragile(&self) -> Result<bool> {
        Ok(Quirk::FragileAnonymousClasses.applies() && self.is_anonymous(&self.descriptor()?)?)
    }

    pub(crate) fn refuse_anonymous(&self, what: &str) -> Result {
        if self.is_fragile()? {
            fail!(Unsupported, "JDK 8 cannot {what} the generated class {}", self.name()?);
        }
        Ok(())
    }

    /// Fails where making the class of this one's arrays could crash the JVM.
    pub(super) fn check_element(&self) -> Result {
        if !Quirk::ArraysOfAnonymous.applies() {
            return Ok(());
        }
        let mut element = self.clone();
        while element.is_array()? {
            element = element.call("getComponentType", "()Ljava/lang/Class;", &[])?;
        }
        if element.is_anonymous(&element.descriptor()?)? {
            fail!(
                Unsupported,
                "before JDK 11, an array of the generated class {} can crash the collector; \
                 make an array of its interface, or of java.lang.Object",
                element.name()?
            );
        }
        Ok(())
    }

    /// The JVM trusts the boot loader's classes with raw memory, so their state is not ours to
    /// change: a wrong `long` there can be a wild pointer.
    pub(crate) fn refuse_boot(&self, what: &str) -> Result {
        if self.loader()?.is_none() {
            fail!(
                Refused,
                "cannot {what} of {}: the JVM depends on the boot loader's classes",
                self.name()?
            );
        }
        Ok(())
    }
}
