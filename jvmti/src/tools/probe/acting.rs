//! Changing a call. A callback writes into the call's [cell], and the method obeys once it has returned.

use once_cell::race::OnceBox;

use super::{Call, Exit, Outcome, throwing};
use crate::Result;
use crate::classfile::weave::cell::{ARGUMENTS, RESULT, THROWN};
use crate::error::fail;
use crate::java::exception::THROWABLE;
use crate::java::{Array, Class, Global, Object, ToJava, Value, signature};

impl<'a> Call<'a> {
    /// Has the method throw `exception` in place of running, once this entry callback has returned
    /// `Ok`. The call then gets no exit callback from this probe.
    ///
    /// Needs [`acting`](super::Builder::acting). Fails with
    /// [`TypeMismatch`](crate::ErrorKind::TypeMismatch) unless it is a `Throwable`. As in the JVM, a
    /// checked exception need not be declared.
    ///
    /// In a class of the JDK's it fails with [`Refused`](crate::ErrorKind::Refused) if this call is part
    /// of the JVM's own work, such as initialising another such class or processing references. Unless the
    /// probe [fails closed](super::Builder::fail_closed), it also does if no frame is the application's.
    ///
    /// ```
    /// # use jvmti::prelude::*;
    /// # fn example(vm: &Live) -> Result {
    /// let probe = vm.probe("com.shop.Bank::pay".parse()?).acting().on_enter(|vm, call| {
    ///     call.throw(&vm.new_exception("java.io.IOException", "the bank is down")?)
    /// });
    /// probe.install()?.keep();
    /// # Ok(()) }
    /// ```
    pub fn throw(&self, exception: &Object<'_>) -> Result {
        let cell = self.cell_to_change("throw", false)?;
        THROWABLE.require(exception)?;
        throwing::check(self.vm, self.entry.probe.fails_closed)?;
        cell.set(THROWN, exception)
    }

    /// Gives the method `value` in place of an argument, once this entry callback has returned `Ok`.
    /// [`argument`](Self::argument) still gives what was passed.
    ///
    /// Needs [`acting`](super::Builder::acting). Fails with
    /// [`TypeMismatch`](crate::ErrorKind::TypeMismatch) unless the value has the declared type, as the
    /// method's own loader understands it, and with [`Refused`](crate::ErrorKind::Refused) in a class
    /// of the boot loader.
    pub fn set_argument(&self, index: usize, value: &dyn ToJava) -> Result {
        self.class()?.refuse_boot("replace an argument of a method")?;
        // SAFETY: the JVM trusts no other class.
        unsafe { self.set_argument_unchecked(index, value) }
    }

    /// Like [`set_argument`](Self::set_argument), for any class. The type is still checked.
    ///
    /// # Safety
    /// The method's callers could have passed that value. In the JDK's classes they may have checked a
    /// length or an index that the method then uses on raw memory.
    pub unsafe fn set_argument_unchecked(&self, index: usize, value: &dyn ToJava) -> Result {
        let cell = self.cell_to_change("replace an argument", false)?;
        let parameters = signature::split_method(self.site().descriptor())?.0;
        let Some(declared) = parameters.get(index) else {
            fail!(NotFound, "{} has no argument {index}", self.site());
        };
        let replaced = self.replace(&cell, ARGUMENTS + index, declared, value);
        replaced.map_err(|error| error.context(format_args!("cannot replace argument {index}")))
    }

    /// Takes back what a callback had changed before it failed.
    pub(super) fn undo_changes(&self) -> Result {
        let cell = self.cell()?;
        for index in THROWN..cell.len() {
            if cell.get::<Value<'_>>(index)? != Value::Null {
                cell.set(index, &Value::Null)?;
            }
        }
        Ok(())
    }

    pub(super) fn is_to_throw(&self) -> Result<bool> {
        Ok(self.entry.probe.plan.acts && self.cell()?.get::<Value<'_>>(THROWN)? != Value::Null)
    }

    /// A site can stand for several classes, so this asks the stack.
    fn class(&self) -> Result<Class<'a>> {
        self.vm.frame(self.depth())?.location().method().class()
    }

    fn cell_to_change(&self, what: &str, is_for_exit: bool) -> Result<Array<'a>> {
        if !self.entry.probe.plan.acts {
            fail!(InvalidInput, "the probe cannot {what}; install it `acting()`");
        }
        if self.is_ending != is_for_exit {
            fail!(InvalidInput, "cannot {what} at the exit, since the method has run");
        }
        self.cell()
    }

    fn replace(&self, cell: &Array<'_>, at: usize, declared: &str, value: &dyn ToJava) -> Result {
        let (vm, value) = (self.vm, value.to_value(self.vm)?);
        value.check_assignable(declared, &self.class()?)?;
        let holder = match (value.as_int(), &value) {
            (Some(it), _) => vm.new_array(&[it])?,
            (_, &Value::Long(it)) => vm.new_array(&[it])?,
            (_, &Value::Float(it)) => vm.new_array(&[it])?,
            (_, &Value::Double(it)) => vm.new_array(&[it])?,
            _ => {
                static OBJECT: OnceBox<Global<Class<'static>>> = OnceBox::new();
                let find =
                    || Global::new(&vm.resolve(None, signature::OBJECT, false)?).map(Box::new);
                let holder = vm.new_object_array(&OBJECT.get_or_try_init(find)?.get(vm)?, 1)?;
                holder.set(0, &value).map(|()| holder)?
            }
        };
        cell.set(at, &holder)
    }
}

impl Exit<'_> {
    /// Has the method return `value`, once this callback has returned `Ok`.
    /// [`outcome`](Self::outcome) still gives the method's own.
    ///
    /// It needs what [`set_argument`](Call::set_argument) does, and fails in the same ways. It also fails
    /// with [`InvalidInput`](crate::ErrorKind::InvalidInput) if the call threw, or returns nothing.
    ///
    /// ```
    /// # use jvmti::prelude::*;
    /// # fn example(vm: &Live) -> Result {
    /// let flags = vm.probe("com.shop.Flags::isOn".parse()?).acting();
    /// flags.on_exit(|_, exit| exit.set_result(&true)).install()?.keep();
    /// # Ok(()) }
    /// ```
    pub fn set_result(&self, value: &dyn ToJava) -> Result {
        self.class()?.refuse_boot("replace the result of a method")?;
        // SAFETY: the JVM trusts no other class.
        unsafe { self.set_result_unchecked(value) }
    }

    /// Like [`set_result`](Self::set_result), for any class. The type is still checked.
    ///
    /// # Safety
    /// The method could have returned that value. The JDK's classes use one another's results on raw
    /// memory without a check.
    pub unsafe fn set_result_unchecked(&self, value: &dyn ToJava) -> Result {
        let cell = self.cell_to_change("replace the result", true)?;
        match self.outcome() {
            Outcome::Threw(_) => {
                fail!(InvalidInput, "the call threw, so it has no result to replace")
            }
            Outcome::Returned(Value::Void) => fail!(InvalidInput, "the method returns nothing"),
            Outcome::Returned(_) => {}
        }
        let declared = signature::split_method(self.site().descriptor())?.1;
        let replaced = self.replace(&cell, RESULT, declared, value);
        replaced.map_err(|error| error.context("cannot replace the result"))
    }
}
