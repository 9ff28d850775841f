//! Local variables.

use jni_sys::jvalue;

use super::Frame;
use crate::Result;
use crate::error::fail;
use crate::ffi::call::{get, jdk, jvmti};
use crate::java::convert::check_readable;
use crate::java::{FromJava, LocalVariable, Modifiers, Object, ToJava, Value, signature};
use crate::quirks::Quirk;

/// All of these need [`ACCESS_LOCAL_VARIABLES`](crate::Capabilities::ACCESS_LOCAL_VARIABLES).
impl<'a> Frame<'a> {
    /// The frame's `this`, or `None` in a static method. Fails with
    /// [`Unsupported`](crate::ErrorKind::Unsupported) from JDK 24 for the native frame under a
    /// virtual thread's `Object.wait`. The frame of its caller has the same `this`.
    #[doc(alias = "GetLocalInstance")]
    pub fn this(&self) -> Result<Option<Object<'a>>> {
        if self.location().method().modifiers()?.contains(Modifiers::STATIC) {
            return Ok(None);
        }
        let (thread, _still) = (self.thread()?, self.keep_still()?);
        // That frame can be in the heap even while its thread runs a handler, as in `monitor_waited`.
        if Quirk::ThisOfWait.applies()
            && self.location().index().is_none()
            && thread.is_virtual()
            && self.location().method().name()? == "wait0"
        {
            fail!(
                Unsupported,
                "the JVM cannot read `this` in the native frame of a virtual thread's wait"
            );
        }
        self.env.check_heap_for_frame()?;
        // SAFETY: the thread is live or null, and the result is null or a new reference.
        unsafe {
            Ok(self.env.own_nullable(get!(self, GetLocalInstance, self.raw_thread(), self.depth)?))
        }
    }

    /// The variables that have a value here, in slot order. Empty unless the class was compiled
    /// with `javac -g`.
    pub fn locals(&self) -> Result<Vec<(String, Value<'a>)>> {
        let read = |variable: LocalVariable| {
            let value = self.read_variable(&variable)?;
            Ok((variable.name, value))
        };
        self.in_scope()?.into_iter().map(read).collect()
    }

    /// The variable of this name. The class must have been compiled with `javac -g`.
    #[doc(alias = "GetLocalObject", alias = "GetLocalInt", alias = "GetLocalLong")]
    #[doc(alias = "GetLocalFloat", alias = "GetLocalDouble")]
    pub fn local<T: FromJava<'a>>(&self, name: &str) -> Result<T> {
        self.read_as(&self.variable(name, |variable| variable.name == name)?)
    }

    /// The variable in this slot. Without `javac -g` its type is taken from `T`: a primitive of
    /// the wrong type gives meaningless bits, and a reference needs JDK 17, which checks it.
    pub fn local_at<T: FromJava<'a>>(&self, slot: u16) -> Result<T> {
        if !self.location().method().local_variables()?.is_empty() {
            return self.read_as(&self.variable_at(slot)?);
        }
        match signature::code(T::DESCRIPTOR) {
            b'V' => fail!(InvalidInput, "{}, so name the type of slot {slot}", self.no_table()),
            b'L' if Quirk::UncheckedSlots.applies() => fail!(
                Refused,
                "{}, and JDK {} cannot tell whether slot {slot} holds a reference",
                self.no_table(),
                jdk()
            ),
            // SAFETY: it is a primitive, or this JVM checks that the slot holds a reference.
            _ => unsafe { self.read(slot, T::DESCRIPTOR) }?.get(),
        }
    }

    /// Gives the variable of this name a new value of its declared type. The class must have been
    /// compiled with `javac -g`.
    ///
    /// Fails with [`Refused`](crate::ErrorKind::Refused) for `this`, in a frame of one of the boot
    /// loader's classes, and if optimised bytecode relies on a narrower type than the object has.
    /// In a virtual thread's frame it can fail with [`Unsupported`](crate::ErrorKind::Unsupported),
    /// unless that is the innermost one at a breakpoint or a step.
    #[doc(alias = "SetLocalObject", alias = "SetLocalInt", alias = "SetLocalLong")]
    #[doc(alias = "SetLocalFloat", alias = "SetLocalDouble")]
    pub fn set_local(&self, name: &str, value: &dyn ToJava) -> Result {
        self.write(&self.variable(name, |variable| variable.name == name)?, value)
    }

    /// Like [`set_local`](Self::set_local), by slot.
    pub fn set_local_at(&self, slot: u16, value: &dyn ToJava) -> Result {
        self.write(&self.variable_at(slot)?, value)
    }

    fn no_table(&self) -> String {
        format!("{} has no variable table (compile it with `javac -g`)", self.location().method())
    }

    fn in_scope(&self) -> Result<Vec<LocalVariable>> {
        let mut variables = self.location().method().local_variables()?;
        self.check_unchanged()?;
        variables.retain(|variable| {
            self.location().index().is_some_and(|index| variable.scope.contains(&index))
        });
        variables.sort_by_key(|variable| variable.slot);
        Ok(variables)
    }

    fn variable_at(&self, slot: u16) -> Result<LocalVariable> {
        self.variable(&format!("in slot {slot}"), |variable| variable.slot == slot)
    }

    fn variable(
        &self,
        what: &str,
        is_it: impl FnMut(&LocalVariable) -> bool,
    ) -> Result<LocalVariable> {
        match self.in_scope()?.into_iter().find(is_it) {
            Some(variable) => Ok(variable),
            None if self.location().method().local_variables()?.is_empty() => {
                fail!(NotFound, "{}", self.no_table())
            }
            None => fail!(NotFound, "no variable {what} has a value at {}", self.location()),
        }
    }

    fn read_as<T: FromJava<'a>>(&self, variable: &LocalVariable) -> Result<T> {
        let read = check_readable::<T>(&variable.descriptor)
            .and_then(|()| self.read_variable(variable)?.get());
        read.map_err(|error| error.context(format_args!("variable {}", variable.name)))
    }

    fn read_variable(&self, variable: &LocalVariable) -> Result<Value<'a>> {
        // SAFETY: the JVM checks the slot against the method's variable table.
        unsafe { self.read(variable.slot, &variable.descriptor) }
    }

    /// # Safety
    /// If `descriptor` is a reference's, the slot holds one, or the JVM checks that: always from
    /// JDK 17, and before that if the method has a variable table.
    pub(super) unsafe fn read(&self, slot: u16, descriptor: &str) -> Result<Value<'a>> {
        let _still = self.keep_still()?;
        let (thread, depth, slot) = (self.raw_thread(), self.depth, i32::from(slot));
        // SAFETY: the thread is live or null, the caller vouches for the slot, and a reference is new.
        unsafe {
            let int = || get!(self, GetLocalInt, thread, depth, slot);
            Ok(match signature::code(descriptor) {
                b'Z' => Value::Boolean(int()? != 0),
                b'B' => Value::Byte(int()? as i8),
                b'C' => Value::Char(int()? as u16),
                b'S' => Value::Short(int()? as i16),
                b'I' => Value::Int(int()?),
                b'J' => Value::Long(get!(self, GetLocalLong, thread, depth, slot)?),
                b'F' => Value::Float(get!(self, GetLocalFloat, thread, depth, slot)?),
                b'D' => Value::Double(get!(self, GetLocalDouble, thread, depth, slot)?),
                _ => {
                    self.env.check_heap_for_frame()?;
                    let l = get!(self, GetLocalObject, thread, depth, slot)?;
                    Value::own(self.env, b'L', jvalue { l })
                }
            })
        }
    }

    fn write(&self, variable: &LocalVariable, value: &dyn ToJava) -> Result {
        let (method, value) = (self.location().method(), value.to_value(self.env)?);
        let class = method.class()?;
        class.refuse_boot("change a variable in a method")?;
        if variable.slot == 0 && !method.modifiers()?.contains(Modifiers::STATIC) {
            fail!(Refused, "`this` cannot be changed");
        }
        let checked = value
            .check_assignable(&variable.descriptor, &class)
            .and_then(|()| self.check_uses(variable, &value));
        checked.map_err(|error| error.context(format_args!("variable {}", variable.name)))?;
        self.env.check_heap_for_frame()?;
        let _still = self.keep_still()?;
        let (thread, depth, slot) = (self.raw_thread(), self.depth, i32::from(variable.slot));
        // SAFETY: the variable is in scope in a frame that stands still, and the value has its type.
        unsafe {
            match (&value, value.as_int()) {
                (_, Some(int)) => jvmti!(self, SetLocalInt, thread, depth, slot, int),
                (&Value::Long(it), _) => jvmti!(self, SetLocalLong, thread, depth, slot, it),
                (&Value::Float(it), _) => jvmti!(self, SetLocalFloat, thread, depth, slot, it),
                (&Value::Double(it), _) => jvmti!(self, SetLocalDouble, thread, depth, slot, it),
                _ => jvmti!(self, SetLocalObject, thread, depth, slot, value.to_raw().1.l),
            }
        }
    }
}
