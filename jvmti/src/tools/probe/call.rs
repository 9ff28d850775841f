//! What a callback is told of a call.

use std::fmt;
use std::ops::Deref;
use std::time::Duration;

use jni_sys::jobject;

use super::Site;
use super::table::Entry;
use crate::classfile::weave::{OBJECTS, PRIMITIVES, Timing, cell};
use crate::error::fail;
use crate::java::{Array, FromJava, Object, Value};
use crate::{Live, Result};

/// The first references, an array of the other references and one of the other primitives; and the
/// bits of the first primitives.
pub(super) type Arguments = ([jobject; OBJECTS + 2], [i64; PRIMITIVES]);

/// A call of a probed method, on the current thread.
pub struct Call<'a> {
    pub(super) vm: &'a Live,
    pub(super) entry: &'a Entry,
    /// Or the [cell](Self::cell).
    this: jobject,
    arguments: Option<&'a Arguments>,
    pub(super) is_ending: bool,
}

/// A call that is ending. It derefs to its [`Call`].
pub struct Exit<'a> {
    call: Call<'a>,
    end: &'a End,
    nanos: u64,
}

/// What the bridge passes at an exit alone.
pub(super) struct End {
    pub(super) is_thrown: bool,
    pub(super) object: jobject,
    pub(super) bits: i64,
    pub(super) token: u64,
    /// The clock at the entry, or under a threshold the nanoseconds since.
    pub(super) time: i64,
}

/// How a call ended.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Outcome<'a> {
    /// With this result, which is [`Value::Void`] for a constructor or a `void` method.
    Returned(Value<'a>),
    /// With this exception.
    Threw(Object<'a>),
}

impl<'a> Call<'a> {
    /// # Safety
    /// The references are null, or arguments of the native method that `vm` was made for. Nothing
    /// is assumed of their classes.
    #[inline(always)]
    pub(super) unsafe fn new(
        vm: &'a Live,
        entry: &'a Entry,
        this: jobject,
        arguments: Option<&'a Arguments>,
    ) -> Self {
        Self { vm, entry, this, arguments, is_ending: false }
    }

    /// # Safety
    /// As for [`new`](Self::new).
    #[inline(always)]
    pub(super) unsafe fn ending(self, end: &'a End, nanos: u64) -> Exit<'a> {
        Exit { call: Self { is_ending: true, ..self }, end, nanos }
    }

    /// The method.
    #[inline]
    pub fn site(&self) -> &'a Site {
        &self.entry.site
    }

    /// The receiver, or `None` in a static method. A constructor's is not finished yet, and at the entry
    /// of an [acting](super::Builder::acting) probe it is `None`.
    #[inline]
    pub fn this(&self) -> Option<Object<'a>> {
        if self.entry.probe.plan.has_cell() {
            return self.cell().and_then(|it| it.get(cell::THIS)).ok().flatten();
        }
        // SAFETY: promised to `new`.
        unsafe { self.vm.lent_nullable(self.this) }
    }

    /// The array that some probes pass in the place of the receiver.
    pub(super) fn cell(&self) -> Result<Array<'a>> {
        // SAFETY: promised to `new`.
        Array::of_objects(unsafe { self.value(b'L', self.this, 0) }.get()?)
    }

    /// An argument as it was passed, whatever the method has since assigned to its parameter. The
    /// first is 0, and the receiver does not count.
    ///
    /// Needs [`with_arguments`](super::Builder::with_arguments). Fails with
    /// [`NotFound`](crate::ErrorKind::NotFound) if the method takes fewer, and with
    /// [`TypeMismatch`](crate::ErrorKind::TypeMismatch) if it is not a `T`.
    #[inline]
    pub fn argument<T: FromJava<'a>>(&self, index: usize) -> Result<T> {
        let Some((objects, primitives)) = self.arguments else {
            fail!(InvalidInput, "the probe has no arguments; install it `with_arguments()`");
        };
        let Some(&(letter, place)) = self.entry.parameters.get(index) else {
            fail!(NotFound, "{} has no argument {index}", self.site());
        };
        // SAFETY: promised to `new`.
        let object = |place: usize| unsafe { self.value(b'L', objects[place], 0) };
        let rest = |array: usize| object(OBJECTS + array).get::<Array<'a>>();
        match (letter, place) {
            (b'L', ..OBJECTS) => object(place),
            (b'L', _) => rest(0)?.get(place - OBJECTS)?,
            (_, ..PRIMITIVES) => primitive(letter, primitives[place]),
            _ => primitive(letter, rest(1)?.get(place - PRIMITIVES)?),
        }
        .get()
    }

    /// All the arguments. Needs [`with_arguments`](super::Builder::with_arguments).
    pub fn arguments(&self) -> Result<Vec<Value<'a>>> {
        (0..self.entry.parameters.len()).map(|index| self.argument(index)).collect()
    }

    /// The depth of the method's frame in this thread's stack, where its caller is at `depth() + 1`.
    /// No stack shows the probe's own frames, so it is 0.
    ///
    /// Each probed call is heard, even inside another. To leave out those that a method of the
    /// same name passes on:
    ///
    /// ```
    /// # use jvmti::prelude::*;
    /// # use jvmti::probe::Call;
    /// fn is_passed_on(vm: &Live, call: &Call<'_>) -> Result<bool> {
    ///     match vm.frame(call.depth() + 1) {
    ///         Ok(caller) => Ok(caller.location().method().name()? == call.site().name()),
    ///         // A thread's first method has no caller.
    ///         Err(error) if error.kind() == jvmti::ErrorKind::NotFound => Ok(false),
    ///         Err(error) => Err(error),
    ///     }
    /// }
    /// ```
    pub fn depth(&self) -> usize {
        0
    }

    /// # Safety
    /// `object` is one of this call's references.
    #[inline(always)]
    unsafe fn value(&self, letter: u8, object: jobject, bits: i64) -> Value<'a> {
        match letter {
            // SAFETY: upheld by the caller.
            b'L' => unsafe { self.vm.lent_nullable(object) }.map_or(Value::Null, Value::Object),
            _ => primitive(letter, bits),
        }
    }
}

#[inline(always)]
pub(super) fn primitive(letter: u8, bits: i64) -> Value<'static> {
    match letter {
        b'Z' => Value::Boolean(bits & 1 != 0),
        b'B' => Value::Byte(bits as i8),
        b'C' => Value::Char(bits as u16),
        b'S' => Value::Short(bits as i16),
        b'I' => Value::Int(bits as i32),
        b'J' => Value::Long(bits),
        b'F' => Value::Float(f32::from_bits(bits as u32)),
        b'D' => Value::Double(f64::from_bits(bits as u64)),
        _ => Value::Void,
    }
}

impl<'a> Exit<'a> {
    /// The result or the exception.
    #[inline]
    pub fn outcome(&self) -> Outcome<'a> {
        let End { is_thrown, object, bits, .. } = *self.end;
        // SAFETY: promised to `ending`.
        match unsafe { self.value(if is_thrown { b'L' } else { self.entry.returns }, object, bits) }
        {
            Value::Object(exception) if is_thrown => Outcome::Threw(exception),
            result => Outcome::Returned(result),
        }
    }

    /// The wall-clock time since the entry, without this probe's own callback there.
    ///
    /// Needs [`timed`](super::Builder::timed) or [`slower_than`](super::Builder::slower_than).
    #[inline]
    pub fn elapsed(&self) -> Result<Duration> {
        if self.entry.probe.plan.timing == Timing::Untimed {
            fail!(InvalidInput, "the probe has no clock; install it `timed()`");
        }
        Ok(Duration::from_nanos(self.nanos))
    }

    /// The number that [`on_enter`](super::Builder::on_enter) returned for this call, or 0 if there is
    /// none. To carry more than a number, use [`around`](super::Builder::around).
    #[inline]
    pub fn token(&self) -> u64 {
        self.end.token
    }
}

impl<'a> Deref for Exit<'a> {
    type Target = Call<'a>;

    #[inline(always)]
    fn deref(&self) -> &Call<'a> {
        &self.call
    }
}

impl fmt::Debug for Call<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Call").field("site", self.site()).finish_non_exhaustive()
    }
}

impl fmt::Debug for Exit<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Exit");
        fields.field("site", self.site()).field("outcome", &self.outcome()).finish_non_exhaustive()
    }
}
