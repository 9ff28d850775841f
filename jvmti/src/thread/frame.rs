//! Frames that stand still: the current thread's, and a suspended thread's.

use std::ptr::null_mut;

use jni_sys::{jint, jobject};

use super::stack::real_depth;
use super::suspended::Ticket;
use super::{Thread, ThreadState};
use crate::context::state::{self, Marks};
use crate::context::{ContextKind, Need, opaque_debug};
use crate::error::fail;
use crate::ffi::call::{Jvmti, get, jvmti, length};
use crate::java::{Class, Location, Method, ToJava, Value, signature};
use crate::{Env, Live, Result};

/// A running method's frame, with its local variables. It comes from [`Live::frame`] or
/// [`Suspension::frame`](super::Suspension::frame), which both keep the thread where it is.
pub struct Frame<'a> {
    pub(super) env: &'a Env,
    /// `None` is the current thread.
    held: Option<(&'a Thread<'a>, &'a Ticket)>,
    pub(super) depth: jint,
    location: Location<'a>,
}

opaque_debug!(Frame<'a>);

impl Live {
    /// The current thread's frame at `depth`; 0 is the innermost. Fails with
    /// [`NotFound`](crate::ErrorKind::NotFound) beyond the last.
    pub fn frame(&self, depth: usize) -> Result<Frame<'_>> {
        // SAFETY: it is the current thread's.
        unsafe { Frame::new(self, None, real_depth(self, null_mut(), depth)?) }
    }
}

impl<'a> Frame<'a> {
    /// # Safety
    /// `held` is `None` for the current thread, or a thread with the suspension that holds it.
    pub(super) unsafe fn new(
        env: &'a Env,
        held: Option<(&'a Thread<'a>, &'a Ticket)>,
        depth: usize,
    ) -> Result<Self> {
        let _still = held.map(|(_, ticket)| ticket.keep_still()).transpose()?;
        let thread = held.map_or(null_mut(), |(thread, _)| thread.as_raw());
        let (depth, mut method) = (length(depth)?, null_mut());
        // SAFETY: the thread is live or null.
        let index = unsafe { get!(env, GetFrameLocation, thread, depth, &mut method) }?;
        let method = match held {
            // SAFETY: the current thread's frame keeps the class loaded until its callback returns.
            None => unsafe { Method::lent(env, method) },
            // SAFETY: the frame keeps the class loaded for now. The library may resume the thread.
            Some(_) => unsafe { Method::from_raw(env, method) }?,
        };
        Ok(Self { env, held, depth, location: Location::new(method, index) })
    }

    pub(super) fn jvmti(&self) -> Jvmti {
        self.env.jvmti()
    }

    pub(super) fn thread(&self) -> Result<Thread<'a>> {
        self.held.map_or_else(|| self.env.current_thread(), |(thread, _)| Ok(thread.clone()))
    }

    pub(super) fn raw_thread(&self) -> jobject {
        self.held.map_or(null_mut(), |(thread, _)| thread.as_raw())
    }

    /// Keeps the frame where it is until the result is dropped. Call no Java meanwhile.
    pub(super) fn keep_still(&self) -> Result<impl Sized> {
        self.held.map(|(_, ticket)| ticket.keep_still()).transpose()
    }

    /// Where the frame's method has got to.
    #[doc(alias = "GetFrameLocation")]
    pub fn location(&self) -> &Location<'a> {
        &self.location
    }

    /// Discards the current thread's frame once the handler returns, so that the caller makes the
    /// call again. Needs [`POP_FRAME`](crate::Capabilities::POP_FRAME), and has the conditions of
    /// [`force_return`](Self::force_return).
    ///
    /// The call gets the parameters' present values. Fails with
    /// [`Refused`](crate::ErrorKind::Refused) if optimised bytecode has put a value of another type
    /// in the slot of one.
    #[doc(alias = "PopFrame")]
    pub fn pop(self) -> Result {
        self.refuse_suspended("pop_unchecked")?;
        // SAFETY: the frame is the current thread's.
        unsafe { self.pop_unchecked() }
    }

    /// Like [`pop`](Self::pop), for a suspended thread's frame too.
    ///
    /// # Safety
    /// As for [`force_return_unchecked`](Self::force_return_unchecked).
    pub unsafe fn pop_unchecked(self) -> Result {
        self.check_unwindable()?;
        // SAFETY: promised when this frame was made. After a redefinition, only a new one has the ID
        // of the code that is running.
        unsafe { Self::new(self.env, self.held, 0) }?.check_parameters()?;
        let (thread, _still) = (self.thread()?, self.keep_still()?);
        // SAFETY: the thread is live, and will run no other Java before it leaves the frame.
        unsafe { jvmti!(self, PopFrame, thread.as_raw()) }.map(|()| self.begin_unwinding())
    }

    /// Makes the current thread's method return `value` once the handler returns; `&()` for a `void`
    /// method. Its `finally` blocks do not run. Needs
    /// [`FORCE_EARLY_RETURN`](crate::Capabilities::FORCE_EARLY_RETURN).
    ///
    /// The frame must be the innermost, and not of one of the boot loader's classes. The handler must
    /// be `breakpoint`, `single_step` or `method_entry`, and can run no more Java. A constructor can
    /// be left only if its class inherits from none of the boot loader's classes but `Object`.
    ///
    /// Fails with [`Refused`](crate::ErrorKind::Refused) for a suspended thread's frame: have that
    /// thread leave it itself, at a breakpoint or a step.
    #[doc(alias = "ForceEarlyReturnObject", alias = "ForceEarlyReturnVoid")]
    #[doc(alias = "ForceEarlyReturnInt", alias = "ForceEarlyReturnLong")]
    #[doc(alias = "ForceEarlyReturnFloat", alias = "ForceEarlyReturnDouble")]
    pub fn force_return(self, value: &dyn ToJava) -> Result {
        self.refuse_suspended("force_return_unchecked")?;
        // SAFETY: the frame is the current thread's.
        unsafe { self.force_return_unchecked(value) }
    }

    /// Like [`force_return`](Self::force_return), for a suspended thread's frame too.
    ///
    /// # Safety
    /// The JVM applies the request to the next Java frame that the thread runs, whatever that
    /// returns. So a suspended thread is not inside an agent's callback, is not loading, linking or
    /// initialising a class, and has no earlier request pending. None of these can be seen from
    /// another thread.
    pub unsafe fn force_return_unchecked(self, value: &dyn ToJava) -> Result {
        self.check_unwindable()?;
        let (method, value, thread) =
            (self.location.method(), value.to_value(self.env)?, self.raw_thread());
        let checked = value
            .check_assignable(signature::split_method(&method.descriptor()?)?.1, &method.class()?);
        checked.map_err(|error| error.context(format_args!("the result of {method}")))?;
        let _still = self.keep_still()?;
        // SAFETY: the value has the method's return type, and the thread will run no other Java
        // before it leaves the frame.
        unsafe {
            match (&value, value.as_int()) {
                (_, Some(int)) => jvmti!(self, ForceEarlyReturnInt, thread, int),
                (Value::Void, _) => jvmti!(self, ForceEarlyReturnVoid, thread),
                (Value::Long(long), _) => jvmti!(self, ForceEarlyReturnLong, thread, *long),
                (Value::Float(float), _) => jvmti!(self, ForceEarlyReturnFloat, thread, *float),
                (Value::Double(double), _) => jvmti!(self, ForceEarlyReturnDouble, thread, *double),
                _ => jvmti!(self, ForceEarlyReturnObject, thread, value.to_raw().1.l),
            }
        }
        .map(|()| self.begin_unwinding())
    }

    /// The JVM only notes the request, and applies it to whichever Java frame the thread runs next.
    /// That must be this one.
    fn check_unwindable(&self) -> Result {
        if self.depth != 0 {
            fail!(
                InvalidInput,
                "only the innermost frame can be left, not the one at depth {}",
                self.depth
            );
        }
        match self.held {
            None if self.env.kind() != ContextKind::Bytecode => {
                fail!(
                    WrongPhase,
                    "a thread can leave its own frame only in `breakpoint`, `single_step` or `method_entry`"
                )
            }
            None => drop(self.env.admit(Need::Java)?),
            Some((thread, _)) if thread.state()?.contains(ThreadState::IN_NATIVE) => {
                fail!(Refused, "the thread was suspended in native code or in an agent's callback")
            }
            Some(_) => {}
        }
        self.env.check_heap_for_frame()?;
        let (method, class) = (self.location.method(), self.location.method().class()?);
        class.refuse_boot("cut short a method")?;
        // The JVM and the JDK rely on the constructors of `Thread` and its like to run exactly once.
        if method.name()? == "<init>" && extends_boot_class(&class)? {
            fail!(Refused, "leaving {method} early may skip or repeat a constructor of the JDK");
        }
        Ok(())
    }

    fn refuse_suspended(&self, instead: &str) -> Result {
        if self.held.is_some() {
            fail!(
                Refused,
                "a suspended thread may be about to run other Java than this frame's, so leaving \
                 the frame needs the unsafe `{instead}`"
            );
        }
        Ok(())
    }

    /// Fails unless the frame still runs the code that its location names. A redefinition gives the
    /// method's ID to the new code, whose variable table says nothing about this frame.
    pub(super) fn check_unchanged(&self) -> Result {
        // SAFETY: promised when this frame was made.
        let now = unsafe { Self::new(self.env, self.held, self.depth as usize) }?;
        if now.location != self.location {
            fail!(NotFound, "the frame has changed, as after a redefinition; get it again");
        }
        Ok(())
    }

    fn begin_unwinding(&self) {
        if self.held.is_none() {
            self.env.unwinding.set(true);
            state::set(Marks::UNWINDING, true);
        }
    }
}

/// Whether a superclass other than `Object` belongs to the boot loader.
fn extends_boot_class(class: &Class<'_>) -> Result<bool> {
    for ancestor in std::iter::successors(class.superclass(), Class::superclass) {
        if ancestor.loader()?.is_none() {
            return Ok(ancestor.superclass().is_some());
        }
    }
    Ok(false)
}
