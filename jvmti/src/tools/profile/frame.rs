//! A frame as plain data.

use std::fmt;
use std::sync::Arc;

use super::{MethodName, SourceLocation, label};
use crate::Result;
use crate::java::Class;

/// A frame that needs no JVM to be read: what it is, its name, its file and its line.
///
/// It displays as in a report: `pkg.Class.method`, and `:12` after that if it has a line.
///
/// ```
/// use jvmti::profile::{FrameKind, NamedFrame, Stacks};
///
/// let stacks = Stacks::new();
/// let query = NamedFrame::new(FrameKind::Java, "shop.Cart.load").with_line(Some(12));
/// stacks.add(&[query, NamedFrame::thread("worker-1")], 5)?;
///
/// let mut text = Vec::new();
/// stacks.write_collapsed(&mut text)?;
/// assert_eq!(text, b"[worker-1];shop.Cart.load:12 5\n");
/// # Ok::<(), jvmti::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct NamedFrame {
    kind: FrameKind,
    name: Arc<str>,
    file: Option<Arc<str>>,
    line: Option<u32>,
}

/// What a [`NamedFrame`] stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FrameKind {
    /// A Java method, where it is not known how it ran, or a `native` one.
    Java,
    /// A Java method in the interpreter.
    Interpreted,
    /// A compiled Java method.
    Compiled,
    /// A Java method that was compiled into its caller.
    Inlined,
    /// Native code whose function has no name. The name is that of the library's file.
    Library,
    /// The class that was allocated, thrown or locked.
    Class,
    /// The thread. The name is in square brackets.
    Thread,
    /// A remark in square brackets, such as `[truncated]`.
    Note,
    /// A [label](NamedFrame::label), which reads `[key=value]`.
    Label,
    /// A function in native code.
    Native,
}

impl NamedFrame {
    /// A frame without a file or a line.
    pub fn new(kind: FrameKind, name: impl Into<Arc<str>>) -> Self {
        Self { kind, name: name.into(), file: None, line: None }
    }

    /// The frame `[name]`, to put at the root of a thread's stacks.
    pub fn thread(name: &str) -> Self {
        Self::new(FrameKind::Thread, format!("[{name}]"))
    }

    /// The frame `[key=value]`, to put at the root of a stack, as
    /// [`Entry::with_label`](super::Entry::with_label) does. In pprof it is a tag and not a frame, and
    /// its key ends at the first `=`.
    pub fn label(key: &str, value: &str) -> Self {
        Self::new(FrameKind::Label, format!("[{key}={value}]"))
    }

    /// The frame of a class that was allocated, thrown or locked.
    pub fn class(class: &Class<'_>) -> Result<Self> {
        Ok(Self::new(FrameKind::Class, label::stable(&class.name()?)))
    }

    /// The same frame with this line, or with none.
    #[must_use]
    pub fn with_line(self, line: Option<u32>) -> Self {
        Self { line, ..self }
    }

    /// The same frame with this source file, or with none. The name is as the class records it,
    /// without folders: `Cart.java`.
    #[must_use]
    pub fn with_file(self, file: Option<Arc<str>>) -> Self {
        Self { file, ..self }
    }

    /// What it stands for.
    pub fn kind(&self) -> FrameKind {
        self.kind
    }

    /// A method's is `pkg.Class.method`, as in [`Stacks::snapshot`](super::Stacks::snapshot).
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The name of a thread, or the `key=value` of a label.
    pub(super) fn unbracketed(&self) -> &str {
        self.name.strip_prefix('[').and_then(|it| it.strip_suffix(']')).unwrap_or(&self.name)
    }

    /// The name of the source file, if it is known.
    pub fn file(&self) -> Option<&str> {
        self.file.as_deref()
    }

    /// The line in the source, if it is known.
    pub fn line(&self) -> Option<u32> {
        self.line
    }
}

impl From<&MethodName> for NamedFrame {
    fn from(method: &MethodName) -> Self {
        match method.class() {
            label::OVERFLOW => Self::new(FrameKind::Note, label::OVERFLOW),
            class => Self::new(FrameKind::Java, label::method(class, method.name())),
        }
    }
}

impl From<SourceLocation<'_>> for NamedFrame {
    fn from(location: SourceLocation<'_>) -> Self {
        Self::from(location.method())
            .with_file(location.file().map(Arc::from))
            .with_line(location.line())
    }
}

impl fmt::Display for NamedFrame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => f.pad(&format!("{}:{line}", self.name)),
            None => f.pad(&self.name),
        }
    }
}
