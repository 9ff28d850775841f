//! Where exceptions become errors, and errors exceptions.

use super::handle::JdkClass;
use super::{Global, Object, Value};
use crate::context::Need;
use crate::context::state::{self, Marks};
use crate::error::fail;
use crate::ffi::call::{Jni, jni};
use crate::{Env, Error, ErrorKind, Live, Result};

/// How much of what an exception says of itself goes into an error.
const LONGEST_MESSAGE: usize = 1 << 16;

pub(crate) static THROWABLE: JdkClass = JdkClass::new("java.lang.Throwable");

impl Env {
    pub(super) fn clear_exception(&self, jni: Jni) -> Option<Object<'_>> {
        // SAFETY: both are legal with an exception pending, and the reference is new.
        unsafe {
            let raw = jni!(jni, ExceptionOccurred);
            jni!(jni, ExceptionClear);
            self.own_nullable(raw)
        }
    }

    /// Like [`java`](Self::java), for a JVMTI function that runs Java and turns an exception into
    /// an error code.
    pub(crate) fn java_in_jvmti(&self, call: impl FnOnce() -> Result) -> Result {
        self.java(|jni| call().inspect_err(|_| mark_caught(jni)))?
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn take_exception(&self, jni: Jni) -> Error {
        let exception = self.clear_exception(jni);
        let text = exception.as_ref().and_then(|exception| self.describe(jni, exception));
        Error::new(ErrorKind::Exception, text.as_deref().unwrap_or("Java threw an exception"))
            .with_exception(exception.and_then(|exception| Global::new(&exception).ok()))
    }

    /// `toString()`, or the class's name if that throws too, as it does when the stack is full. It
    /// avoids the gate, which would come back here.
    fn describe(&self, jni: Jni, exception: &Object<'_>) -> Option<String> {
        let class = exception.class().ok()?;
        if state::has(Marks::NO_BYTECODE) || self.runtime().may_lack_room() {
            return class.name().ok();
        }
        let (name, takes) = (c"toString", c"()Ljava/lang/String;");
        // SAFETY: every object has this method. Each call is checked before the next, and the
        // result is null or a new reference.
        let text: Option<Object<'_>> = unsafe {
            let method = jni!(jni, GetMethodID, class.as_raw(), name.as_ptr(), takes.as_ptr());
            let text = (!jni!(jni, ExceptionCheck))
                .then(|| jni!(jni, CallObjectMethodA, exception.as_raw(), method, [].as_ptr()));
            jni!(jni, ExceptionClear);
            text.and_then(|text| self.own_nullable(text))
        };
        text.and_then(|text| text.read_string_start(LONGEST_MESSAGE).ok())
            .or_else(|| class.name().ok())
    }
}

/// HotSpot goes on believing that an exception which it swallowed is in flight. It would then miss
/// the thread's next throw, and report each return as a throw.
pub(crate) fn mark_caught(jni: Jni) {
    // SAFETY: takes no arguments.
    unsafe { jni!(jni, ExceptionClear) }
}

impl Object<'_> {
    /// Replaces the message that an exception was made with. A class that overrides `getMessage`
    /// may ignore it, and some exceptions are shared, such as the JVM's spare `OutOfMemoryError`s.
    ///
    /// Fails with [`TypeMismatch`](ErrorKind::TypeMismatch) unless the object is a `Throwable`.
    ///
    /// ```
    /// # use jvmti::prelude::*;
    /// # fn exception(_: &Live, thrown: &Thrown<'_>) -> Result {
    /// let message = format!("thrown at {}", thrown.location());
    /// thrown.exception().set_exception_message(&message)?;
    /// # Ok(()) }
    /// ```
    pub fn set_exception_message(&self, message: &str) -> Result {
        THROWABLE.require(self)?;
        let class = self.env().resolve(None, "Ljava/lang/Throwable;", false)?;
        // SAFETY: the JVM and the JDK take any string there, as the constructors do.
        unsafe { class.field("detailMessage")?.set_unchecked(Some(self), &message) }
    }
}

impl Error {
    /// Makes an error of kind [`Exception`](ErrorKind::Exception). A
    /// [native method](super::Class::bind_native) that returns it throws that very object.
    ///
    /// If the object is no `Throwable`, the error is a [`TypeMismatch`](ErrorKind::TypeMismatch) that
    /// says so.
    ///
    /// ```
    /// # use jvmti::prelude::*;
    /// # struct Gate;
    /// # impl Gate {
    /// // static native void open(String path) throws IOException;
    /// fn open(&self, vm: &Live, path: String) -> Result {
    ///     Err(Error::from_exception(&vm.new_exception("java.io.FileNotFoundException", &path)?))
    /// }
    /// # }
    /// ```
    #[doc(alias = "Throw")]
    pub fn from_exception(exception: &Object<'_>) -> Self {
        let env = exception.env();
        let kept = match THROWABLE.require(exception).and_then(|()| Global::new(exception)) {
            Ok(kept) => kept,
            Err(error) => return error.context("the exception"),
        };
        let text = env.java(|jni| env.describe(jni, exception)).ok().flatten();
        let text = text.or_else(|| exception.class().ok()?.name().ok());
        Self::new(ErrorKind::Exception, text.as_deref().unwrap_or("an exception"))
            .with_exception(Some(kept))
    }

    /// Whether Java threw exactly this class.
    pub(crate) fn is_exception(&self, env: &Env, class: &str) -> bool {
        env.live()
            .and_then(|vm| self.exception(vm)?.class().ok()?.name().ok())
            .is_some_and(|name| name == class)
    }
}

impl Live {
    /// Makes an exception, for [`Error::from_exception`] or a probe to throw.
    ///
    /// The name means what it does to the running method: in a native method, that method, and in a
    /// probe's callback, the probed one. If its loader has no such class, those of its callers are
    /// asked, and then [`find_class`](Self::find_class).
    ///
    /// It uses the constructor that takes a `String`, a `String` and a cause, or nothing. Fails with
    /// [`NotFound`](ErrorKind::NotFound) if there is no such class or constructor, and with
    /// [`TypeMismatch`](ErrorKind::TypeMismatch) if the class is no `Throwable`.
    #[doc(alias = "ThrowNew")]
    pub fn new_exception(&self, class: &str, message: &str) -> Result<Object<'_>> {
        let found = self.find_class_as_caller(class)?;
        if !found.is_subtype_of(&self.resolve(None, "Ljava/lang/Throwable;", false)?) {
            fail!(TypeMismatch, "{class} is no exception: it does not extend java.lang.Throwable");
        }
        let is_absent =
            |made: &Result<_>| matches!(made, Err(e) if e.kind() == ErrorKind::NotFound);
        let mut made = found.new_object("(Ljava/lang/String;)V", &[&message]);
        if is_absent(&made) {
            let takes = "(Ljava/lang/String;Ljava/lang/Throwable;)V";
            made = found.new_object(takes, &[&message, &Value::Null]);
        }
        if is_absent(&made) {
            made = found.new_object("()V", &[]);
            made = made.and_then(|it| it.set_exception_message(message).map(|()| it));
        }
        if is_absent(&made) {
            fail!(
                NotFound,
                "{class} has no constructor that takes a message or nothing; use `new_object`"
            );
        }
        made
    }

    /// Lets the Java that `body` calls through this context raise the agent's own events, which are
    /// otherwise dropped or delayed. A handler that does this for its own event will recurse.
    pub fn with_events<T>(&self, body: impl FnOnce() -> T) -> T {
        let _unmuted = state::with(&self.unmuted, true);
        let _under_author = state::mark(Marks::UNDER_AUTHOR);
        body()
    }

    /// Throws `error` from a native method: the Java exception behind it, or else a
    /// `RuntimeException` with its message.
    pub(super) fn throw(&self, error: &Error) {
        let wrap = || {
            let class = self.find_class("java.lang.RuntimeException")?;
            class.new_object("(Ljava/lang/String;)V", &[&error.to_string()])
        };
        let thrown = error.exception(self).map_or_else(wrap, Ok);
        // If that failed for want of stack or heap, the exception that says so will do.
        match (thrown.map_or_else(|failure| failure.exception(self), Some), self.admit(Need::Jni)) {
            // SAFETY: the object is a Throwable, and the JVM handles it when the method returns.
            (Some(thrown), Ok(permit)) => drop(unsafe { jni!(permit.jni, Throw, thrown.as_raw()) }),
            _ => self.warn(format_args!("a native method failed and could not throw: {error}")),
        }
    }
}
