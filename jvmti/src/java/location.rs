//! Places in bytecode, and breakpoints on them.

use std::fmt;

use jni_sys::jmethodID;

use super::{Class, Method};
use crate::classfile::bytecode;
use crate::error::{Tolerate, fail};
use crate::ffi::call::jvmti;
use crate::quirks::classes;
use crate::runtime::ledger::Claim;
use crate::sys::JVMTI_ERROR_DUPLICATE as DUPLICATE;
use crate::{Capabilities, Env, ErrorKind, Guard, Result};

/// A place in a method's bytecode.
#[derive(Clone, PartialEq, Eq)]
pub struct Location<'a> {
    method: Method<'a>,
    /// Negative in a native method.
    index: i64,
}

impl<'a> Method<'a> {
    /// The location at a bytecode index; 0 is the method's entry.
    pub fn location(&self, index: u32) -> Location<'a> {
        Location::new(self.clone(), index.into())
    }
}

impl<'a> Class<'a> {
    /// Where the code of a source line begins, in each method of this class that has some. Empty if
    /// the line has none here: a nested class is a class of its own. Needs
    /// [`Capabilities::GET_LINE_NUMBERS`].
    ///
    /// A line that the compiler has copied, as in a `finally` block, has a location for each copy.
    /// Where control only comes back to a line, as to the head of a `for` loop, there is none.
    pub fn locations_of_line(&self, line: u32) -> Result<Vec<Location<'a>>> {
        let mut locations = Vec::new();
        for method in self.methods()? {
            let entries = method.line_numbers()?.into_iter().filter(|entry| entry.line == line);
            let mut starts: Vec<_> = entries.map(|entry| entry.start as usize).collect();
            starts.dedup();
            let read = || {
                borrowing(self.env(), Capabilities::GET_BYTECODES, || method.bytecode().map(Some))
            };
            // While the JVM starts there may be no code to read, and one too many is the lesser harm.
            if let Some(code) = (starts.len() > 1).then(read).flatten() {
                let (first, copies) = (starts[0], bytecode::flow::first_reached(&code, &starts));
                starts.retain(|start| *start == first || copies.contains(start));
            }
            locations.extend(starts.into_iter().map(|start| method.location(start as u32)));
        }
        Ok(locations)
    }
}

impl<'a> Location<'a> {
    #[inline(always)]
    pub(crate) fn new(method: Method<'a>, index: i64) -> Self {
        Self { method, index }
    }

    /// The method.
    #[inline]
    pub fn method(&self) -> &Method<'a> {
        &self.method
    }

    /// The bytecode index, or `None` in a native method.
    #[inline]
    pub fn index(&self) -> Option<u32> {
        self.index.try_into().ok()
    }

    /// The source line, if the class records lines. Needs [`Capabilities::GET_LINE_NUMBERS`].
    pub fn line(&self) -> Result<Option<u32>> {
        let Some(index) = self.index() else { return Ok(None) };
        let lines = self.method.line_numbers()?;
        Ok(lines.iter().rfind(|entry| entry.start <= index).map(|entry| entry.line))
    }

    /// Calls [`Agent::breakpoint`](crate::Agent::breakpoint) whenever a thread gets here, until the
    /// guard is dropped or the class is redefined. The class stays loaded while the guard lives.
    /// Adds [`Capabilities::GENERATE_BREAKPOINT_EVENTS`].
    ///
    /// Fails with [`InvalidInput`](ErrorKind::InvalidInput) unless an instruction begins here, and
    /// with [`WrongPhase`](ErrorKind::WrongPhase) before the JVM has started: catch up with the
    /// earliest classes through [`Live::prepared_classes`](crate::Live::prepared_classes). Fails
    /// with [`Refused`](ErrorKind::Refused) after waiting a second for another thread's redefinition.
    #[doc(alias = "SetBreakpoint", alias = "ClearBreakpoint")]
    pub fn set_breakpoint(&self) -> Result<Guard> {
        let (env, method, index) = (self.method.env(), self.method.as_raw() as usize, self.index);
        let _reading = env.add_capabilities(Capabilities::GET_BYTECODES)?;
        let _apart = classes::hold_off_redefining()?;
        let code = self.method.bytecode()?;
        if !usize::try_from(index).is_ok_and(|index| bytecode::is_instruction_start(&code, index)) {
            fail!(InvalidInput, "no instruction of {} begins at index {index}", self.method);
        }
        env.add_capabilities(Capabilities::GENERATE_BREAKPOINT_EVENTS)?.claim(
            env,
            Claim::Breakpoint { method, index },
            Some(&*self.method.class()?),
            || {
                // SAFETY: the class is loaded, and an instruction begins at the index.
                unsafe { jvmti!(env, SetBreakpoint, method as jmethodID, index) }
                    .tolerate(DUPLICATE)
                    .map(drop)
            },
            move |env, _| {
                let _apart = classes::hold_off_redefining()?;
                // SAFETY: the ledger keeps the class loaded.
                unsafe { jvmti!(env, ClearBreakpoint, method as jmethodID, index) }
            },
        )
    }
}

/// Writes a line of a Java stack trace: `pkg.Class.method(File.java:12)`.
///
/// It borrows [`Capabilities::GET_SOURCE_FILE_NAME`] and [`Capabilities::GET_LINE_NUMBERS`] if the
/// agent lacks them, which takes a lock. Hold them to print often, or where [`Env::live`] gives
/// `None`: there it cannot borrow, and leaves out the file and line.
impl fmt::Display for Location<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.index().is_none() {
            return write!(f, "{}(Native Method)", self.method);
        }
        let env = self.method.env();
        let file = borrowing(env, Capabilities::GET_SOURCE_FILE_NAME, || {
            self.method.class()?.source_file()
        });
        let file = file.as_deref().unwrap_or("Unknown Source");
        match borrowing(env, Capabilities::GET_LINE_NUMBERS, || self.line()) {
            Some(line) => write!(f, "{}({file}:{line})", self.method),
            None => write!(f, "{}({file})", self.method),
        }
    }
}

/// The answer to `query`, if there is one. It asks first and borrows afterwards, because a
/// capability that is held now may be another thread's loan.
fn borrowing<T>(
    env: &Env,
    needed: Capabilities,
    query: impl Fn() -> Result<Option<T>>,
) -> Option<T> {
    match query() {
        Err(error) if error.kind() == ErrorKind::MissingCapability => {
            let _loan = env.add_capabilities(needed).ok()?;
            query().ok()?
        }
        answer => answer.ok()?,
    }
}

impl fmt::Debug for Location<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Location({}@{})", self.method, self.index)
    }
}
