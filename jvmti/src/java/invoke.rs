//! Checked calls of methods and constructors.

use jni_sys::{jmethodID, jobject, jvalue};

use super::convert::check_readable;
use super::known::Pin;
use super::signature::{self, OBJECT};
use super::typing::refuse_inexact;
use super::value::by_type;
use super::{Class, FromJava, Method, Modifiers, Object, ToJava, Value};
use crate::context::Need;
use crate::error::fail;
use crate::ffi::buffer::with_buffer;
use crate::ffi::call::jni;
use crate::ffi::mutf8;
use crate::{Env, Error, ErrorKind, Result};

/// How a method is reached.
#[derive(Clone, Copy)]
pub(super) enum Target<'t> {
    Static,
    Virtual(&'t Object<'t>),
    Constructor,
}

impl<'a> Object<'a> {
    /// Calls an instance method, whatever its access. The arguments are checked against the
    /// descriptor, and an exception becomes an error.
    ///
    /// ```
    /// # use jvmti::prelude::*;
    /// # fn example(map: &Object<'_>) -> Result {
    /// let size: i32 = map.call("size", "()I", &[])?;
    /// let old: Option<Object> = map.call("remove", "(Ljava/lang/Object;)Ljava/lang/Object;", &[&"key"])?;
    /// # Ok(()) }
    /// ```
    #[doc(alias = "CallObjectMethod", alias = "CallVoidMethod", alias = "GetMethodID")]
    pub fn call<R: FromJava<'a>>(
        &self,
        name: &str,
        descriptor: &str,
        arguments: &[&dyn ToJava],
    ) -> Result<R> {
        self.class()?.invoke(Target::Virtual(self), name, descriptor, arguments)
    }
}

impl<'a> Class<'a> {
    /// Calls a static method, as [`Object::call`] does an instance method. It initialises the class.
    #[doc(alias = "CallStaticObjectMethod", alias = "GetStaticMethodID")]
    pub fn call_static<R: FromJava<'a>>(
        &self,
        name: &str,
        descriptor: &str,
        arguments: &[&dyn ToJava],
    ) -> Result<R> {
        self.invoke(Target::Static, name, descriptor, arguments)
    }

    /// Makes an instance with the constructor of this descriptor, such as `(I)V`.
    #[doc(alias = "NewObject")]
    pub fn new_object(&self, descriptor: &str, arguments: &[&dyn ToJava]) -> Result<Object<'a>> {
        self.invoke(Target::Constructor, "<init>", descriptor, arguments)
    }

    fn invoke<R: FromJava<'a>>(
        &self,
        target: Target<'_>,
        name: &str,
        descriptor: &str,
        arguments: &[&dyn ToJava],
    ) -> Result<R> {
        let result = self
            .call_checked(target, name, descriptor, arguments, check_readable::<R>)
            .and_then(R::from_value);
        result.map_err(|error| self.blame(name, error))
    }

    #[cold]
    pub(super) fn blame(&self, method: &str, error: Error) -> Error {
        error.context(format_args!("{}.{method}", self.name().unwrap_or_default()))
    }

    fn call_checked(
        &self,
        target: Target<'_>,
        name: &str,
        descriptor: &str,
        arguments: &[&dyn ToJava],
        check_result: fn(&str) -> Result,
    ) -> Result<Value<'a>> {
        let (env, (parameters, returns)) = (self.env(), signature::split_method(descriptor)?);
        let returns = if matches!(target, Target::Constructor) { OBJECT } else { returns };
        check_result(returns)?;
        check_count(descriptor, parameters.len(), arguments.len())?;
        env.need_live("run Java")?.check_call(self, name)?;
        let id = self.method_id(target, name, descriptor)?;
        if let Target::Virtual(receiver) = target {
            receiver.refuse_unloaded_class()?;
        }
        // SAFETY: this class declares or inherits the method, and so keeps it loaded.
        let owner = (!arguments.is_empty()).then(|| unsafe { Method::lent(env, id) }.class());
        let owner = owner.transpose()?;
        let check = |index: usize, value: &Value<'_>| {
            value.check_assignable(parameters[index], owner.as_ref().unwrap_or(self))
        };
        with_checked(env, arguments, check, |raw| {
            let letter = signature::code(returns);
            // SAFETY: the ID was just looked up for this target, and every argument is checked. A
            // reference that comes back is new.
            unsafe {
                Ok(Value::own(env, letter, call(env, self.as_raw(), target, id, letter, raw)?))
            }
        })
    }

    /// Looks the method up afresh, which initialises the class and never gives an obsolete method.
    pub(super) fn method_id(
        &self,
        target: Target<'_>,
        name: &str,
        descriptor: &str,
    ) -> Result<jmethodID> {
        self.refuse_primitive()?;
        [name, descriptor].into_iter().try_for_each(refuse_inexact)?;
        match target {
            Target::Constructor if self.is_array()? => {
                fail!(InvalidInput, "an array has no constructor")
            }
            Target::Static | Target::Virtual(_) if name.starts_with('<') => {
                fail!(Refused, "only the JVM may call an initialiser; use `new_object`")
            }
            _ => {}
        }
        let (c_name, c_descriptor) = (mutf8::encode(name), mutf8::encode(descriptor));
        let (class, c_name, c_descriptor) = (self.as_raw(), c_name.as_ptr(), c_descriptor.as_ptr());
        // SAFETY: the class is live and not primitive, and the strings are terminated.
        let found = self.env().admit(Need::Java)?.run(|jni| unsafe {
            match target {
                Target::Static => jni!(jni, GetStaticMethodID, class, c_name, c_descriptor),
                _ => jni!(jni, GetMethodID, class, c_name, c_descriptor),
            }
        });
        match found {
            Err(error) if error.is_exception(self.env(), "java.lang.NoSuchMethodError") => {
                let kind = if matches!(target, Target::Static) { "static" } else { "instance" };
                fail!(NotFound, "there is no such {kind} method with the descriptor {descriptor}")
            }
            other => other,
        }
    }
}

pub(super) fn check_count(descriptor: &str, parameters: usize, arguments: usize) -> Result {
    if parameters != arguments {
        fail!(InvalidInput, "{descriptor} takes {parameters} arguments, not {arguments}");
    }
    Ok(())
}

/// This many arguments pass through the stack.
pub(super) const FEW: usize = 6;

/// Lends `body` the arguments as JNI takes them, once `check` has passed each with its index.
pub(super) fn with_checked<R>(
    env: &Env,
    arguments: &[&dyn ToJava],
    check: impl Fn(usize, &Value<'_>) -> Result,
    body: impl FnOnce(&[jvalue]) -> Result<R>,
) -> Result<R> {
    let (len, no_value, no_raw) = (arguments.len(), || Value::Void, || jvalue { j: 0 });
    with_buffer::<FEW, _, _>(len, no_value, |values| {
        with_buffer::<FEW, _, _>(len, no_raw, |raw| {
            for (index, given) in arguments.iter().enumerate() {
                values[index] = given.to_value(env)?;
                check(index, &values[index])
                    .map_err(|error| error.context(format_args!("argument {}", index + 1)))?;
                raw[index] = values[index].to_raw().1;
            }
            body(raw)
        })
    })
}

/// # Safety
/// `id` is a current method of `class` of the kind that `target` says, `returns` is its result's
/// letter, and `arguments` fit its parameters.
#[inline(always)]
pub(super) unsafe fn call(
    env: &Env,
    class: jobject,
    target: Target<'_>,
    id: jmethodID,
    returns: u8,
    arguments: &[jvalue],
) -> Result<jvalue> {
    let (arguments, nothing) = (arguments.as_ptr(), jvalue { j: 0 });
    let permit = env.admit(Need::Java)?;
    let _pinned = permit.may_block();
    // SAFETY: upheld by the caller.
    unsafe {
        let receiver = match target {
            Target::Static => None,
            Target::Virtual(object) => Some(object),
            Target::Constructor => {
                let l = permit.make(|jni| jni!(jni, NewObjectA, class, id, arguments))?;
                return Ok(jvalue { l });
            }
        };
        permit.run(
            #[inline(always)]
            |jni| match (receiver, returns) {
                (None, b'V') => (jni!(jni, CallStaticVoidMethodA, class, id, arguments), nothing).1,
                (Some(object), b'V') => {
                    (jni!(jni, CallVoidMethodA, object.as_raw(), id, arguments), nothing).1
                }
                (None, _) => by_type!(get returns, jni, [
                CallStaticBooleanMethodA CallStaticByteMethodA CallStaticCharMethodA
                CallStaticShortMethodA CallStaticIntMethodA CallStaticLongMethodA
                CallStaticFloatMethodA CallStaticDoubleMethodA CallStaticObjectMethodA
            ], (class, id, arguments)),
                (Some(object), _) => by_type!(get returns, jni, [
                CallBooleanMethodA CallByteMethodA CallCharMethodA CallShortMethodA CallIntMethodA
                CallLongMethodA CallFloatMethodA CallDoubleMethodA CallObjectMethodA
            ], (object.as_raw(), id, arguments)),
            },
        )
    }
}

impl<'a> Method<'a> {
    /// Calls the method on `receiver`, or with `None` if it is static. An overriding method runs in
    /// its place, as in Java. Otherwise like [`Object::call`].
    ///
    /// A handle from a [`Global`](super::Global) looks the method up once, and any other each time.
    pub fn call<R: FromJava<'a>>(
        &self,
        receiver: Option<&Object<'_>>,
        arguments: &[&dyn ToJava],
    ) -> Result<R> {
        let target = receiver.map_or(Target::Static, Target::Virtual);
        if let Pin::Stored(member) = &self.pin {
            return member.call(self.env(), target, arguments);
        }
        let (class, name) = (self.class()?, self.name()?);
        match (self.modifiers()?.contains(Modifiers::STATIC), receiver) {
            (true, None) => {}
            (false, Some(object)) if object.is_instance_of(&class) => {}
            (is_static, _) => return Err(wrong_receiver(&class, &name, is_static)),
        }
        class.invoke(target, &name, &self.descriptor()?, arguments)
    }
}

#[cold]
pub(super) fn wrong_receiver(class: &Class<'_>, method: &str, is_static: bool) -> Error {
    let class = class.name().unwrap_or_default();
    let what = match is_static {
        true => "is static, so it takes no receiver".to_owned(),
        false => format!("needs an instance of {class} as its receiver"),
    };
    Error::new(ErrorKind::TypeMismatch, format_args!("{class}.{method} {what}"))
}
