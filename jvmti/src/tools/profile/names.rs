//! The name cache.

use std::borrow::Cow;
use std::fmt;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use super::label::OVERFLOW;
use super::redefinition::{self, UNCONFIRMED};
use super::table::{BLOCK_OVERHEAD, Budget, Link, Table};
use crate::Result;
use crate::java::{LineNumber, Location, Method, MethodId};
use crate::runtime::lock;
use crate::tools::hash::{hash_all, mix};

/// Remembers the names, source files and lines of methods.
///
/// The first question about a method goes to the JVM. Later ones take a few nanoseconds, with no
/// lock and no allocation. It keeps no class loaded, and forgets nothing until it is dropped.
///
/// It uses at most 256 MiB, which holds about a million methods; see
/// [`with_limit`](Self::with_limit). Past that, each new method is named `[overflow]`.
pub struct Names {
    methods: Table<MethodName>,
    /// Every version that was seen, because a caller may still borrow an old one.
    sources: Table<SourceInfo>,
    /// Orders changes to a method's `source` and `confirmed`. Never held across a call to the JVM.
    updating: Mutex<()>,
    pub(super) budget: Budget,
}

/// The names of a method and of its class. It displays as `pkg.Class.method`.
pub struct MethodName {
    id: MethodId,
    class: Cow<'static, str>,
    name: Cow<'static, str>,
    source: Link<SourceInfo>,
    /// The redefinition epoch in which `source` is known to be right.
    confirmed: AtomicU64,
}

#[derive(PartialEq)]
struct SourceInfo {
    file: Option<Box<str>>,
    lines: Box<[LineNumber]>,
}

/// A place in source code. It displays as in a Java stack trace: `pkg.Class.method(File.java:12)`.
#[derive(Clone, Copy, Debug)]
pub struct SourceLocation<'a> {
    method: &'a MethodName,
    file: Option<&'a str>,
    line: Option<u32>,
    is_native: bool,
}

static OVERFLOWED: MethodName =
    MethodName::new(MethodId(0), Cow::Borrowed(OVERFLOW), Cow::Borrowed(OVERFLOW));

impl Names {
    /// An empty cache with the default limit.
    pub const fn new() -> Self {
        Self::with_limit(256 << 20)
    }

    /// An empty cache that allocates at most `bytes`.
    pub const fn with_limit(bytes: usize) -> Self {
        let budget = Budget::new(bytes);
        Self { methods: Table::new(), sources: Table::new(), updating: Mutex::new(()), budget }
    }

    /// The names of a method and of its class.
    #[inline]
    pub fn method(&self, method: &Method<'_>) -> Result<&MethodName> {
        match self.get(method.id()) {
            Some(known) => Ok(known),
            None => Ok(self.learn(method)?.unwrap_or(&OVERFLOWED)),
        }
    }

    /// The names that were recorded for a method, whose class may be gone by now. It never calls
    /// the JVM, so it works on any thread and in a pause.
    #[inline]
    pub fn get(&self, id: MethodId) -> Option<&MethodName> {
        self.methods.find(mix(id.0 as u64), |known| known.id == id)
    }

    /// The names, source file and line of a location. Needs
    /// [`GET_SOURCE_FILE_NAME`](crate::Capabilities::GET_SOURCE_FILE_NAME) and
    /// [`GET_LINE_NUMBERS`](crate::Capabilities::GET_LINE_NUMBERS).
    ///
    /// The answer follows each redefinition and retransformation, by any agent, that begins after
    /// the first call. To hear of them, that call enables a class file hook for good. A frame that
    /// still runs replaced code has its old line, and no file, as the JVM keeps only the new one.
    #[inline]
    pub fn location(&self, location: &Location<'_>) -> Result<SourceLocation<'_>> {
        let method = self.method(location.method())?;
        let source = if method.confirmed.load(SeqCst) == redefinition::epoch() {
            method.source.get()
        } else {
            self.read_source(method, location.method())?
        };
        Ok(method.place(source, location.index()))
    }

    /// `None` if there is no room.
    #[cold]
    #[inline(never)]
    pub(super) fn learn(&self, method: &Method<'_>) -> Result<Option<&MethodName>> {
        if self.budget.is_spent() {
            return Ok(self.get(method.id()));
        }
        let (class, name) = (method.class()?.name()?, method.name()?);
        let owned = class.capacity() + name.capacity() + 2 * BLOCK_OVERHEAD;
        let new = MethodName::new(method.id(), class.into(), name.into());
        Ok(self.methods.insert(mix(new.id.0 as u64), new, owned, &self.budget, |a, b| a.id == b.id))
    }

    #[cold]
    #[inline(never)]
    fn read_source(&self, known: &MethodName, method: &Method<'_>) -> Result<Option<&SourceInfo>> {
        if std::ptr::eq(known, &OVERFLOWED) {
            return Ok(None);
        }
        let (began, class) = (redefinition::epoch(), method.class()?);
        let settled = redefinition::settled_epoch(&class);
        let (file, lines) = (class.source_file()?, method.line_numbers()?);
        let is_obsolete = method.is_obsolete()?;
        let file = file.filter(|_| !is_obsolete).map(String::into_boxed_str);
        let source = self.intern(SourceInfo { file, lines: lines.into() });

        let _updating = lock(&self.updating);
        // Otherwise this reading may be older than the one that is there.
        if began == redefinition::epoch() && known.confirmed.load(SeqCst) != began {
            // SAFETY: the source is in a table of this cache, as is the method.
            unsafe { known.source.set(source) };
            known.confirmed.store(settled, SeqCst);
        }
        Ok(source)
    }

    fn intern(&self, source: SourceInfo) -> Option<&SourceInfo> {
        let file = source.file.as_deref().unwrap_or_default();
        let lines = source.lines.iter().map(|at| u64::from(at.start) << 32 | u64::from(at.line));
        let hash = hash_all(0, file.bytes().map(u64::from).chain(lines));
        let owned = file.len() + size_of_val(&*source.lines) + 2 * BLOCK_OVERHEAD;
        self.sources.insert(hash, source, owned, &self.budget, SourceInfo::eq)
    }
}

impl Default for Names {
    fn default() -> Self {
        Self::new()
    }
}

crate::context::opaque_debug!(Names);

impl MethodName {
    const fn new(id: MethodId, class: Cow<'static, str>, name: Cow<'static, str>) -> Self {
        Self { id, class, name, source: Link::new(), confirmed: AtomicU64::new(UNCONFIRMED) }
    }

    /// The declaring class, as [`Class::name`](crate::java::Class::name) spells it.
    #[inline]
    pub fn class(&self) -> &str {
        &self.class
    }

    /// The method's own name.
    #[inline]
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The place of a bytecode index, as in [`Location::index`], without asking the JVM. The file
    /// and lines are those that [`Names::location`] last saw for this method; until then there are
    /// none.
    #[inline]
    pub fn at(&self, index: Option<u32>) -> SourceLocation<'_> {
        self.place(self.source.get(), index)
    }

    #[inline]
    fn place<'a>(
        &'a self,
        source: Option<&'a SourceInfo>,
        index: Option<u32>,
    ) -> SourceLocation<'a> {
        let line = source.zip(index).and_then(|(source, index)| {
            let after = source.lines.partition_point(|entry| entry.start <= index);
            Some(source.lines.get(after.checked_sub(1)?)?.line)
        });
        let file = source.and_then(|source| source.file.as_deref());
        SourceLocation { method: self, file, line, is_native: index.is_none() }
    }
}

impl fmt::Display for MethodName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match f.width().or(f.precision()) {
            _ if std::ptr::eq(self, &OVERFLOWED) => f.pad(OVERFLOW),
            Some(_) => f.pad(&format!("{}.{}", self.class, self.name)),
            None => write!(f, "{}.{}", self.class, self.name),
        }
    }
}

impl fmt::Debug for MethodName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "MethodName({self})")
    }
}

impl<'a> SourceLocation<'a> {
    /// The method and its class.
    #[inline]
    pub fn method(&self) -> &'a MethodName {
        self.method
    }

    /// The name of the source file, if the class records one and the cache had room for it.
    #[inline]
    pub fn file(&self) -> Option<&'a str> {
        self.file
    }

    /// The line, if the class records lines and the cache had room for them.
    #[inline]
    pub fn line(&self) -> Option<u32> {
        self.line
    }
}

impl fmt::Display for SourceLocation<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (method, file) = (self.method, self.file.unwrap_or("Unknown Source"));
        match self.line {
            _ if self.is_native => write!(f, "{method}(Native Method)"),
            Some(line) => write!(f, "{method}({file}:{line})"),
            None => write!(f, "{method}({file})"),
        }
    }
}
