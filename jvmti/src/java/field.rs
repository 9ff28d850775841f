//! Fields: their description, their values, and watches on them.

use std::fmt;
use std::ptr::null_mut;
use std::rc::Rc;
use std::sync::Arc;

use jni_sys::{jfieldID, jobject};

use super::convert::check_readable;
use super::field_access::RawField;
use super::global::{member_handle, sealed::Parts};
use super::known::{Member, Pin};
use super::{Class, FromJava, Modifiers, Object, Storable, ToJava, signature};
use crate::context::Need;
use crate::error::{Tolerate, fail};
use crate::ffi::call::{get, jvmti};
use crate::ffi::memory::take_string;
use crate::runtime::ledger::Claim;
use crate::sys::JVMTI_ERROR_DUPLICATE as DUPLICATE;
use crate::{Capabilities, Env, Guard, Result};

/// The field of `Class` that counts its redefinitions.
pub(crate) const REDEFINITION_COUNT: &str = "classRedefinedCount";

/// The fields that the library's guards read in any callback, so that those reads cannot be watched.
const READ_BY_GUARDS: [(&str, &str); 6] = [
    ("java.lang.Class", REDEFINITION_COUNT),
    ("java.lang.Class", "module"),
    ("java.lang.ClassLoader", "unnamedModule"),
    ("java.lang.Shutdown", "currentRunningHook"),
    ("java.lang.Thread", "holder"),
    ("java.lang.VirtualThread", "cont"),
];

/// A field of a class, which stays loaded while the handle lives.
///
/// ```no_run
/// # use jvmti::prelude::*;
/// # fn example(vm: &Live, order: &Object<'_>) -> Result {
/// let class = vm.find_class("com.example.Order")?;
/// let limit: i32 = class.field("limit")?.get(None)?; // A static field.
///
/// let quantity = class.field("quantity")?;
/// if quantity.get::<i32>(Some(order))? > limit {
///     quantity.set(Some(order), &limit)?;
/// }
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Field<'a> {
    env: &'a Env,
    /// An ID means nothing without its class: on HotSpot it is only an offset.
    class: jobject,
    id: jfieldID,
    /// Owns `class`, unless an event lent it.
    pin: Pin<'a>,
}

impl<'a> Field<'a> {
    /// # Safety
    /// `class` has the field, and is a valid reference for `'a`.
    pub(crate) unsafe fn lent(env: &'a Env, class: jobject, id: jfieldID) -> Self {
        Self { env, class, id, pin: Pin::Lent }
    }

    /// # Safety
    /// `class` is a class that has the field.
    pub(super) unsafe fn pinned(class: &Rc<Object<'a>>, id: jfieldID) -> Self {
        let pin = Pin::Local { _class: Rc::clone(class) };
        Self { env: class.env(), class: class.as_raw(), id, pin }
    }

    /// The JNI field ID.
    pub fn as_raw(&self) -> jfieldID {
        self.id
    }

    pub(super) fn describe(&self) -> Result<Member> {
        let (name, descriptor) = (self.name()?, self.descriptor()?);
        let member =
            Member::new(&self.class()?, self.id as usize, name, descriptor, self.modifiers()?)?;
        Ok(Member { is_writable: self.check_writable().is_ok(), ..member })
    }

    /// One of the three strings of GetFieldName.
    fn text(&self, which: usize) -> Result<Option<String>> {
        let (mut text, mut out) = (null_mut(), [null_mut(); 3]);
        out[which] = &raw mut text;
        // SAFETY: the class has the field, and the string is ours.
        unsafe {
            jvmti!(self.env, GetFieldName, self.class, self.id, out[0], out[1], out[2])?;
            Ok(take_string(self.env.jvmti(), text))
        }
    }

    /// The field's name.
    #[doc(alias = "GetFieldName")]
    pub fn name(&self) -> Result<String> {
        self.text(0).map(Option::unwrap_or_default)
    }

    /// The descriptor of its type. [`type_name`](super::type_name) spells it as Java does.
    pub fn descriptor(&self) -> Result<String> {
        self.text(1).map(Option::unwrap_or_default)
    }

    /// Its type with type arguments, if it has any.
    pub fn generic_signature(&self) -> Result<Option<String>> {
        self.text(2)
    }

    /// The class that declares it.
    #[doc(alias = "GetFieldDeclaringClass")]
    pub fn class(&self) -> Result<Class<'a>> {
        // SAFETY: the class has the field, and the result is a new reference to a class.
        unsafe { self.env.own(get!(self.env, GetFieldDeclaringClass, self.class, self.id)?) }
    }

    /// The access flags.
    #[doc(alias = "GetFieldModifiers")]
    pub fn modifiers(&self) -> Result<Modifiers> {
        // SAFETY: the class has the field.
        let raw = unsafe { get!(self.env, GetFieldModifiers, self.class, self.id) }?;
        // HotSpot can leak flags of its own, such as "has a generic signature" or "is watched".
        Ok(Modifiers::from_raw(raw) & Modifiers::OF_FIELDS)
    }

    /// Whether the compiler made it up. Needs [`Capabilities::GET_SYNTHETIC_ATTRIBUTE`].
    #[doc(alias = "IsFieldSynthetic")]
    pub fn is_synthetic(&self) -> Result<bool> {
        // SAFETY: the class has the field.
        unsafe { get!(self.env, IsFieldSynthetic, self.class, self.id) }
    }

    /// Reads the field of `object`, or with `None` a static field, whatever its access. It does not
    /// initialise the class.
    #[doc(alias = "GetObjectField", alias = "GetStaticObjectField")]
    #[inline(always)]
    pub fn get<T: FromJava<'a>>(&self, object: Option<&Object<'_>>) -> Result<T> {
        let read = match &self.pin {
            Pin::Stored(member) => member.read(self.env, object),
            _ => None,
        };
        match read {
            Some(value) => value.map_err(|error| error.context(self)),
            None => self.get_checking_all(object),
        }
    }

    #[inline(never)]
    fn get_checking_all<T: FromJava<'a>>(&self, object: Option<&Object<'_>>) -> Result<T> {
        let read = || {
            let (class, descriptor) = (self.check_holder(object)?, self.descriptor()?);
            check_readable::<T>(&descriptor)?;
            let (field, holder) = (self.raw(&descriptor, object), object.unwrap_or(&class));
            let permit = self.env.admit(Need::Jni)?;
            // SAFETY: the holder has the field.
            T::from_value(permit.run(|_| unsafe { field.access(self.env, &class, holder, None) })??)
        };
        read().map_err(|error| error.context(self))
    }

    /// Writes the field of `object`, or with `None` a static field, whatever its access.
    ///
    /// Fails with [`Refused`](crate::ErrorKind::Refused) for a field of one of the boot loader's
    /// classes, unless Java code could write it too: some of them hold native addresses. For those
    /// there are [`Object::set_exception_message`] and [`set_unchecked`](Self::set_unchecked).
    #[doc(alias = "SetObjectField", alias = "SetStaticObjectField")]
    pub fn set(&self, object: Option<&Object<'_>>, value: &dyn ToJava) -> Result {
        let written = match &self.pin {
            Pin::Stored(member) => member.write(self.env, object, value),
            _ => None,
        };
        if let Some(written) = written {
            return written.map_err(|error| error.context(self));
        }
        if let Err(refusal) = self.check_writable() {
            return Err(self.check_holder(object).err().unwrap_or(refusal).context(self));
        }
        // SAFETY: the class is not the boot loader's, or Java code could write the field too.
        unsafe { self.set_unchecked(object, value) }
    }

    fn check_writable(&self) -> Result {
        if self.modifiers()? & (Modifiers::PUBLIC | Modifiers::FINAL) == Modifiers::PUBLIC {
            return Ok(());
        }
        self.class()?
            .refuse_boot("write, without the unsafe `set_unchecked`, a hidden or final field")
    }

    /// Like [`set`](Self::set), for the hidden and final fields of the boot loader's classes too.
    /// The holder and the value's type are still checked.
    ///
    /// ```
    /// # use jvmti::prelude::*;
    /// # fn example(vm: &Live, list: &Object<'_>) -> Result {
    /// let changes = vm.find_class("java.util.AbstractList")?.field("modCount")?;
    /// // SAFETY: iterators only compare this number with their own copy.
    /// unsafe { changes.set_unchecked(Some(list), &0) }?;
    /// # Ok(()) }
    /// ```
    ///
    /// # Safety
    /// The value keeps whatever the JVM and the JDK assume about the field. Some take a number for
    /// an address or a length, and compiled code may go on using the old value of a final one.
    pub unsafe fn set_unchecked(&self, object: Option<&Object<'_>>, value: &dyn ToJava) -> Result {
        let write = || {
            let (class, value) = (self.check_holder(object)?, value.to_value(self.env)?);
            let descriptor = self.descriptor()?;
            value.check_assignable(&descriptor, &class)?;
            let (field, holder) = (self.raw(&descriptor, object), object.unwrap_or(&class));
            let permit = self.env.admit(Need::Jni)?;
            // SAFETY: the holder has the field, the value has its type, and the caller vouches for it.
            permit
                .run(|_| unsafe { field.access(self.env, &class, holder, Some(&value)) })?
                .map(drop)
        };
        write().map_err(|error| error.context(self))
    }

    fn raw(&self, descriptor: &str, object: Option<&Object<'_>>) -> RawField {
        let code = signature::code(descriptor);
        RawField { id: self.id as usize, code, is_static: object.is_none() }
    }

    /// Checks that `object` has this field, and gives the declaring class.
    fn check_holder(&self, object: Option<&Object<'_>>) -> Result<Class<'a>> {
        let class = self.class()?;
        match (self.modifiers()?.contains(Modifiers::STATIC), object) {
            (true, None) => Ok(class),
            (false, Some(object)) if object.is_instance_of(&class) => Ok(class),
            (true, Some(_)) => {
                fail!(TypeMismatch, "the field is static, so it belongs to no object")
            }
            (false, None) => fail!(TypeMismatch, "the field is not static, so it needs an object"),
            (false, Some(object)) => {
                fail!(TypeMismatch, "a {} does not have this field", object.class()?.name()?)
            }
        }
    }

    /// Calls [`Agent::field_access`](crate::Agent::field_access) before each read of the field,
    /// until the guard is dropped. The class stays loaded as long. Adds
    /// [`Capabilities::GENERATE_FIELD_ACCESS_EVENTS`]. Only with a [`Live`](crate::Live). Fails with
    /// [`Refused`](crate::ErrorKind::Refused) for the six fields of the JDK that the library reads.
    ///
    /// Before JDK 26, the agent itself can read a watched field only in a handler of a field, method,
    /// step, breakpoint or frame event, or on a thread without Java frames. Elsewhere that is refused.
    #[doc(alias = "SetFieldAccessWatch", alias = "ClearFieldAccessWatch")]
    pub fn watch_access(&self) -> Result<Guard> {
        if READ_BY_GUARDS.contains(&(&self.class()?.name()?, &self.name()?)) {
            fail!(Refused, "cannot watch the reads of {self}: the library makes them itself");
        }
        self.watch(false)
    }

    /// Calls [`Agent::field_modification`](crate::Agent::field_modification) before each write of
    /// the field, until the guard is dropped. The class stays loaded as long. Adds
    /// [`Capabilities::GENERATE_FIELD_MODIFICATION_EVENTS`]. Only with a [`Live`](crate::Live).
    /// The agent's own writes are limited as its reads are by [`watch_access`](Self::watch_access).
    #[doc(alias = "SetFieldModificationWatch", alias = "ClearFieldModificationWatch")]
    pub fn watch_modification(&self) -> Result<Guard> {
        self.watch(true)
    }

    fn watch(&self, writes: bool) -> Result<Guard> {
        let (class, field) = (self.class()?, self.id as usize);
        let switch = move |env: &Env, class: jobject, is_on| {
            let id = field as jfieldID;
            // SAFETY: both here and in the ledger, it is the class that declares the field.
            env.switching(|| unsafe {
                match (writes, is_on) {
                    (false, true) => jvmti!(env, SetFieldAccessWatch, class, id),
                    (false, false) => jvmti!(env, ClearFieldAccessWatch, class, id),
                    (true, true) => jvmti!(env, SetFieldModificationWatch, class, id),
                    (true, false) => jvmti!(env, ClearFieldModificationWatch, class, id),
                }
            })
        };
        let needs = match writes {
            true => Capabilities::GENERATE_FIELD_MODIFICATION_EVENTS,
            false => Capabilities::GENERATE_FIELD_ACCESS_EVENTS,
        };
        let (env, claim) = (self.env, Claim::Watch { field, writes });
        let set = || switch(env, class.as_raw(), true).tolerate(DUPLICATE).map(drop);
        let clear = move |env: &Env, class| switch(env, class, false);
        env.add_capabilities(needs)?.claim(env, claim, Some(&class), set, clear)
    }
}

impl<'a> Object<'a> {
    /// Reads the instance field of this name. For many reads, look the [`Field`] up once.
    pub fn get_field<T: FromJava<'a>>(&self, name: &str) -> Result<T> {
        self.class()?.instance_field(name)?.get(Some(self))
    }

    /// Writes the instance field of this name, as [`Field::set`] does.
    pub fn set_field(&self, name: &str, value: &dyn ToJava) -> Result {
        self.class()?.instance_field(name)?.set(Some(self), value)
    }
}

member_handle!(Field, Result::<_>::Ok, |env, member| {
    let (class, id) = (member.owner.as_raw(), member.id as jfieldID);
    Some(Field { env, class, id, pin: Pin::Stored(Arc::clone(member)) })
});

impl PartialEq for Field<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id && self.class().ok() == other.class().ok()
    }
}

impl Eq for Field<'_> {}
