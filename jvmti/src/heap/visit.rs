//! What a walk shows to its closures.

use std::cell::Cell;

use crate::java::MethodId;

/// What a walk should do next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Visit {
    /// Go on.
    Continue,
    /// Go on, but do not follow this reference. Where nothing is being followed, like `Continue`.
    Skip,
    /// End the walk.
    Stop,
}

/// An object during a walk.
#[derive(Debug)]
pub struct HeapObject<'w> {
    pub(super) class_tag: i64,
    pub(super) size: Option<u64>,
    pub(super) length: Option<usize>,
    /// A cell, because an object that refers to itself has one tag under two names.
    pub(super) tag: &'w Cell<i64>,
}

impl HeapObject<'_> {
    /// Its tag, or 0.
    #[inline]
    pub fn tag(&self) -> i64 {
        self.tag.get()
    }

    /// Tags it. 0 removes its tag.
    #[inline]
    pub fn set_tag(&self, tag: i64) {
        self.tag.set(tag);
    }

    /// The tag of its class, or 0. Tag classes before the walk to tell objects apart.
    #[inline]
    pub fn class_tag(&self) -> i64 {
        self.class_tag
    }

    /// Its size in bytes. The JVM gives none for a referrer, or for the holder of a primitive field;
    /// this is then 0.
    #[inline]
    pub fn size(&self) -> u64 {
        self.size.unwrap_or(0)
    }

    /// Its length, if it is an array and the JVM says.
    #[inline]
    pub fn array_length(&self) -> Option<usize> {
        self.length
    }
}

/// A reference during a walk, from a root or from another object.
#[derive(Debug)]
pub struct HeapReference<'w> {
    pub(super) kind: ReferenceKind,
    pub(super) referrer: Option<HeapObject<'w>>,
    pub(super) target: HeapObject<'w>,
}

impl<'w> HeapReference<'w> {
    /// What sort of reference it is.
    #[inline]
    pub fn kind(&self) -> &ReferenceKind {
        &self.kind
    }

    /// The object that holds the reference, or `None` for a root.
    #[inline]
    pub fn referrer(&self) -> Option<&HeapObject<'w>> {
        self.referrer.as_ref()
    }

    /// The object that is referred to.
    #[inline]
    pub fn target(&self) -> &HeapObject<'w> {
        &self.target
    }
}

/// How one object refers to another, or why an object is a root.
///
/// [`Class::indexed_fields`](crate::java::Class::indexed_fields) turns an index into a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ReferenceKind {
    /// From an object to its class.
    Class,
    /// An instance field, by index.
    Field(usize),
    /// An array element, by index.
    ArrayElement(usize),
    /// From a class to its loader.
    ClassLoader,
    /// From a class to its signers.
    Signers,
    /// From a class to its protection domain.
    ProtectionDomain,
    /// From a class to one of its interfaces.
    Interface,
    /// A static field of a class, by index.
    StaticField(usize),
    /// An entry of a class's constant pool, by index.
    ConstantPool(usize),
    /// From a class to its superclass.
    Superclass,
    /// Root: a JNI global reference.
    JniGlobal,
    /// Root: a class that the JVM holds.
    SystemClass,
    /// Root: a monitor that is in use.
    Monitor,
    /// Root: a local variable.
    StackLocal(StackRoot),
    /// Root: a JNI local reference, such as one of the agent's own handles.
    JniLocal(StackRoot),
    /// Root: a thread.
    Thread,
    /// Any other root, or a kind that is newer than this crate.
    Other,
}

/// The frame that holds a root.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StackRoot {
    /// The tag of the thread, or 0.
    pub thread_tag: i64,
    /// The thread's [id](crate::thread::Thread::id). A legacy walk gives none.
    pub thread_id: Option<u64>,
    /// The frame's depth.
    pub depth: usize,
    /// The frame's method, if it has one.
    pub method: Option<MethodId>,
    /// The bytecode index, in a Java frame.
    pub index: Option<u32>,
    /// The variable's slot, if the root is one.
    pub slot: Option<u16>,
}

/// The elements of a primitive array, during a walk.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum PrimitiveArray<'w> {
    /// A `boolean[]`, as bytes.
    Boolean(&'w [u8]),
    /// A `byte[]`.
    Byte(&'w [i8]),
    /// A `char[]`.
    Char(&'w [u16]),
    /// A `short[]`.
    Short(&'w [i16]),
    /// An `int[]`.
    Int(&'w [i32]),
    /// A `long[]`.
    Long(&'w [i64]),
    /// A `float[]`.
    Float(&'w [f32]),
    /// A `double[]`.
    Double(&'w [f64]),
}
