//! Native methods written in safe Rust.

use std::ffi::c_void;
use std::ptr::{NonNull, null_mut};

use jni_sys::{JNIEnv, JNINativeMethod, jobject, jvalue};
use once_cell::race::OnceBox;

use super::convert::sealed::{FromValue, NativeType, RawValue, ToValue};
use super::signature::OBJECT;
use super::typing::refuse_inexact;
use super::{
    Class, Method, Modifiers, REDEFINITION_COUNT, TypedField, Value, signature, type_name,
};
use crate::context::{Caller, ContextKind, Need};
use crate::error::fail;
use crate::ffi::call::jni;
use crate::ffi::mutf8;
use crate::runtime::contain::contain;
use crate::{Agent, Error, Live, Result};

/// A function that can implement a Java `native` method of the agent `A`. See
/// [`Class::bind_native`]. `Signature` is inferred.
#[diagnostic::on_unimplemented(
    message = "this function cannot implement a native method",
    note = "write `fn(&self, vm: &Live, ...) -> Result<R>`, with at most 12 further parameters whose types, like `R`, are `FromJava`"
)]
pub trait NativeFn<A, Signature>:
    sealed::Shape<A, Signature> + sealed::Trampolines<A, Signature>
{
}

impl<A, S, F: sealed::Shape<A, S> + sealed::Trampolines<A, S>> NativeFn<A, S> for F {}

mod sealed {
    /// Lets the compiler infer the types.
    pub trait Shape<A, Signature> {}

    /// Ties the lifetimes in those types to one call.
    pub trait Trampolines<A, Signature>: Copy + Send + Sync + 'static {
        const PARAMETERS: &'static [&'static str];
        const RETURNS: &'static str;

        /// The C function. With a receiver, the first Rust parameter takes it.
        fn trampoline(with_receiver: bool) -> *mut std::ffi::c_void;
    }
}

/// Whether every Java value declared as `declared` is of the Rust type `rust`.
fn takes(rust: &str, declared: &str) -> bool {
    rust == declared
        || (rust == OBJECT && signature::code(declared) == b'L')
        || (rust == "[" && declared.starts_with('['))
}

/// Whether the Rust type `rust` may be returned as `declared`. The two that stand for many Java
/// types are checked again on each return.
fn gives(rust: &str, declared: &str) -> bool {
    takes(rust, declared) || (declared == OBJECT && signature::code(rust) == b'L')
}

impl Class<'_> {
    /// Implements this class's `native` method `name` with a method of the agent.
    ///
    /// The function takes the agent, the context, the receiver (an [`Object`](super::Object), only
    /// if the Java method is not static), and the Java parameters as [`FromJava`](super::FromJava)
    /// types. Among overloads, those whose declarations fit are bound.
    ///
    /// Fails with [`NotFound`](crate::ErrorKind::NotFound) if the class declares no such native
    /// method, with [`TypeMismatch`](crate::ErrorKind::TypeMismatch) if none fits, and with
    /// [`Refused`](crate::ErrorKind::Refused) for a class of the boot loader, unless it is a
    /// [helper](Live::define_helpers).
    ///
    /// If the class was only just [defined](super::ClassLoader::define_class), this links it, which
    /// may load other classes. It does not initialise it, so a static initialiser can call the method.
    ///
    /// An error or a panic reaches the Java caller as a `RuntimeException`, or as the exception
    /// behind the error. To choose one, return [`Error::from_exception`].
    ///
    /// ```standalone_crate
    /// use jvmti::prelude::*;
    /// use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
    ///
    /// struct Counter(AtomicI64);
    ///
    /// impl Counter {
    ///     // static native long add(int amount);
    ///     fn add(&self, _: &Live, amount: i32) -> Result<i64> {
    ///         Ok(self.0.fetch_add(amount.into(), Relaxed))
    ///     }
    /// }
    ///
    /// #[jvmti_agent]
    /// impl Agent for Counter {
    ///     fn new(_: &mut Load<'_>) -> Result<Self> {
    ///         Ok(Self(AtomicI64::new(0)))
    ///     }
    ///
    ///     fn class_prepare(&self, _: &Env, class: &Class<'_>) -> Result {
    ///         if class.name()? == "com.example.Counter" {
    ///             class.bind_native("add", Self::add)?;
    ///         }
    ///         Ok(())
    ///     }
    /// }
    /// ```
    #[doc(alias = "RegisterNatives")]
    pub fn bind_native<A: Agent, S, F: NativeFn<A, S>>(&self, name: &str, _function: F) -> Result {
        const {
            assert!(
                size_of::<F>() == 0,
                "a native method cannot capture; keep its state in the agent"
            )
        };
        if !std::ptr::eq(self.env().runtime(), &A::slot().runtime) {
            fail!(
                InvalidInput,
                "cannot bind {name}: the function takes another agent than this one"
            );
        }
        self.bind_fitting(name, F::PARAMETERS, F::RETURNS, F::trampoline)
    }

    fn bind_fitting(
        &self,
        name: &str,
        rust: &[&str],
        returns: &str,
        trampoline: fn(bool) -> *mut c_void,
    ) -> Result {
        if !self.is_helper()? {
            self.refuse_boot("bind a native method")?;
        }
        self.link()?;
        let (mut unfit, mut bound) = (Vec::new(), false);
        for method in self.methods()? {
            if !method.is_native()? || method.name()? != name {
                continue;
            }
            let (descriptor, has_receiver) =
                (method.descriptor()?, !method.modifiers()?.contains(Modifiers::STATIC));
            let (mut java, java_returns) = signature::split_method(&descriptor)?;
            let receiver = self.descriptor()?;
            java.splice(..0, has_receiver.then_some(receiver.as_str()));
            if java.len() == rust.len()
                && rust.iter().zip(&java).all(|(rust, java)| takes(rust, java))
                && gives(returns, java_returns)
            {
                // SAFETY: the signatures were just compared.
                unsafe { self.register(name, &descriptor, trampoline(has_receiver)) }?;
                bound = true;
            } else {
                unfit.push(spell(&java, java_returns));
            }
        }
        match (bound, unfit.is_empty()) {
            (true, _) => Ok(()),
            (false, true) => fail!(NotFound, "{} declares no native method {name}", self.name()?),
            (false, false) => {
                let (class, java, rust) = (self.name()?, unfit.join(" or "), spell(rust, returns));
                fail!(
                    TypeMismatch,
                    "{class}.{name} needs a function of {java}, but the Rust one is of {rust}"
                )
            }
        }
    }

    /// Has the JVM verify and prepare the class, without initialising it. JNI cannot ask for that,
    /// but reflection does it first. What reflection does next may fail without harm.
    pub(crate) fn link(&self) -> Result {
        let is_unlinked = || Ok::<_, Error>(self.status()?.is_empty());
        if !is_unlinked()? {
            return Ok(());
        }
        let reflected: Result = self.call("getFields", "()[Ljava/lang/reflect/Field;", &[]);
        let (Err(error), true) = (reflected, is_unlinked()?) else { return Ok(()) };
        // The caller knows nothing of that method.
        let thrown = self.env().live().and_then(|vm| error.exception(vm));
        Err(thrown.map_or(error, |thrown| Error::from_exception(&thrown)))
    }

    /// # Safety
    /// `code` has the JNI signature of this native method.
    pub(crate) unsafe fn register(
        &self,
        name: &str,
        descriptor: &str,
        code: *mut c_void,
    ) -> Result {
        [name, descriptor].into_iter().try_for_each(refuse_inexact)?;
        let (name, descriptor) = (mutf8::encode(name), mutf8::encode(descriptor));
        let entry = JNINativeMethod {
            name: name.as_ptr().cast_mut(),
            signature: descriptor.as_ptr().cast_mut(),
            fnPtr: code,
        };
        // HotSpot binds the version of the method that it had in hand before NativeMethodBind.
        loop {
            let (before, permit) = (self.redefinitions(), self.env().admit(Need::Jni)?);
            // SAFETY: upheld by the caller. The library is pinned, so the code stays.
            permit.run(|jni| unsafe { jni!(jni, RegisterNatives, self.as_raw(), &entry, 1) })?;
            if self.redefinitions() == before {
                return Ok(());
            }
        }
    }

    /// How often this class or a superclass has been redefined, by whichever agent.
    pub(crate) fn redefinitions(&self) -> Option<i32> {
        static COUNT: OnceBox<TypedField<i32>> = OnceBox::new();
        let look_up = || self.class()?.field(REDEFINITION_COUNT)?.typed().map(Box::new);
        COUNT.get_or_try_init(look_up).ok()?.get(self.env().live()?, Some(self)).ok()
    }
}

fn spell(parameters: &[&str], returns: &str) -> String {
    let name = |descriptor: &str| {
        if descriptor == "[" { "any array".to_owned() } else { type_name(descriptor) }
    };
    let parameters: Vec<String> = parameters.iter().map(|descriptor| name(descriptor)).collect();
    format!("({}) -> {}", parameters.join(", "), name(returns))
}

/// # Safety
/// `raw` is an argument of the running native method, whose declaration fits `P`.
#[inline(always)]
unsafe fn argument<P: NativeType>(vm: &Live, raw: P::Raw) -> Result<P::At<'_>> {
    let code = signature::code(<P::At<'_>>::DESCRIPTOR);
    // SAFETY: upheld by the caller.
    unsafe { FromValue::from_jni(vm, code, raw.into_jvalue(), false) }
}

/// Hands a result to the JVM, which would trust an object of any class.
#[inline(always)]
fn result<'a, R: NativeType>(vm: &'a Live, result: R::At<'a>) -> Result<jvalue> {
    let value = result.to_value(vm)?;
    let Value::Object(object) = &value else { return Ok(value.to_raw().1) };
    if matches!(<R::At<'_>>::DESCRIPTOR, OBJECT | "[") {
        let running: Method<'_> = vm.frame(0)?.location().method().clone();
        let descriptor = running.descriptor()?;
        let checked =
            value.check_assignable(signature::split_method(&descriptor)?.1, &running.class()?);
        checked.map_err(|error| error.context(format_args!("the result of {running}")))?;
    }
    // SAFETY: the reference is live. The copy outlives its handle, and the JVM deletes it.
    Ok(jvalue { l: unsafe { jni!(object.jni(), NewLocalRef, object.as_raw()) } })
}

/// # Safety
/// The JVM has called a native method with `jni`, and `body` gives a value of type `Raw`.
#[inline(always)]
unsafe fn run<A: Agent, Raw: RawValue>(
    jni: *mut JNIEnv,
    body: impl FnOnce(&'static A, &Live) -> Result<jvalue>,
) -> Raw {
    let slot = A::slot();
    let mut returned = jvalue { j: 0 };
    // SAFETY: binding needed a live JVM, and a native method runs on a Java thread. Those of the JDK's
    // classes in the boot loader cannot be bound.
    let caller = unsafe { Caller::new(ContextKind::Native, jni, null_mut()) };
    slot.runtime.lend_live(
        caller,
        #[inline(always)]
        |vm| {
            let outcome = contain(|| match slot.agent() {
                Some(agent) => body(agent, vm),
                None => fail!(NotFound, "the agent {} failed to start", slot.runtime.name),
            });
            vm.deliver_held_events();
            match outcome {
                Ok(value) => returned = value,
                Err(error) => vm.throw(&error),
            }
        },
    );
    // SAFETY: the value has this type, or is all zeros, which the JVM ignores beside an exception.
    unsafe { Raw::from_jvalue(returned) }
}

macro_rules! arities {
    () => { arities!(@one); };
    ($first:ident $first_raw:ident $(, $rest:ident $rest_raw:ident)*) => {
        arities!(@one $first $first_raw $(, $rest $rest_raw)*);
        arities!($($rest $rest_raw),*);
    };
    (@one $($P:ident $raw:ident),*) => {
        impl<A: Agent, F, R, $($P),*> sealed::Shape<A, fn($($P),*) -> R> for F
        where
            F: Fn(&'static A, &'static Live, $($P),*) -> Result<R>,
        {
        }

        impl<A: Agent, F, R: NativeType, $($P: NativeType),*> sealed::Trampolines<A, fn($($P),*) -> R> for F
        where
            F: Copy + Send + Sync + 'static
                + for<'a> Fn(&'static A, &'a Live, $($P::At<'a>),*) -> Result<R::At<'a>>,
        {
            const PARAMETERS: &'static [&'static str] = &[$(<$P::At<'static>>::DESCRIPTOR),*];
            const RETURNS: &'static str = <R::At<'static>>::DESCRIPTOR;

            fn trampoline(with_receiver: bool) -> *mut c_void {
                unsafe extern "system" fn instance<A: Agent, F, R: NativeType, $($P: NativeType),*>(
                    jni: *mut JNIEnv, $($raw: $P::Raw),*
                ) -> R::Raw
                where
                    F: for<'a> Fn(&'static A, &'a Live, $($P::At<'a>),*) -> Result<R::At<'a>>,
                {
                    // SAFETY: `bind_native` compared the signatures. It was also given an `F`, which
                    // is `Copy` and has no bytes, so this is a copy of that one.
                    unsafe {
                        let function = NonNull::<F>::dangling().as_ref();
                        // Where it knows that none is null, the compiler builds each handle in place.
                        if $(!RawValue::is_null($raw) &&)* true {
                            run::<A, _>(jni, |agent, vm| {
                                result::<R>(vm, function(agent, vm, $(argument::<$P>(vm, $raw)?),*)?)
                            })
                        } else {
                            run::<A, _>(jni, |agent, vm| {
                                result::<R>(vm, function(agent, vm, $(argument::<$P>(vm, $raw)?),*)?)
                            })
                        }
                    }
                }

                unsafe extern "system" fn of_class<A: Agent, F, R: NativeType, $($P: NativeType),*>(
                    jni: *mut JNIEnv, _class: jobject, $($raw: $P::Raw),*
                ) -> R::Raw
                where
                    F: for<'a> Fn(&'static A, &'a Live, $($P::At<'a>),*) -> Result<R::At<'a>>,
                {
                    // SAFETY: the same call, without the class.
                    unsafe { instance::<A, F, R, $($P),*>(jni, $($raw),*) }
                }

                if with_receiver {
                    instance::<A, F, R, $($P),*> as *mut c_void
                } else {
                    of_class::<A, F, R, $($P),*> as *mut c_void
                }
            }
        }
    };
}
arities!(P1 p1, P2 p2, P3 p3, P4 p4, P5 p5, P6 p6, P7 p7, P8 p8, P9 p9, P10 p10, P11 p11, P12 p12);
