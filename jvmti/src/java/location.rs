//! Places in bytecode.

use std::fmt;

use super::{Class, Method};
use crate::classfile::bytecode;
use crate::{Capabilities, Env, ErrorKind, Result};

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
