//! Methods.

use std::fmt;
use std::ops::Range;
use std::ptr::null_mut;
use std::rc::Rc;
use std::sync::Arc;

use jni_sys::jmethodID;

use super::global::{member_handle, sealed::Parts};
use super::known::{Member, Pin};
use super::{Class, Modifiers, Object, Storable};
use crate::error::{Tolerate, fail};
use crate::ffi::call::{Jvmti, get, jvmti, list};
use crate::ffi::memory::take_string;
use crate::quirks::Quirk;
use crate::sys::{JVMTI_ERROR_ABSENT_INFORMATION as ABSENT, JVMTI_ERROR_NATIVE_METHOD as NATIVE};
use crate::{Env, Result};

/// A method or constructor of a class, which stays loaded while the handle lives.
///
/// Once its class has been redefined, queries about a method that was running may fail with
/// [`NotFound`](crate::ErrorKind::NotFound).
///
/// ```no_run
/// # use jvmti::prelude::*;
/// # fn example(vm: &Live) -> Result {
/// let parse = vm.find_class("java.lang.Integer")?.method("parseInt", "(Ljava/lang/String;)I")?;
/// let number: i32 = parse.call(None, &[&"42"])?;
///
/// vm.add_capabilities(Capabilities::GET_LINE_NUMBERS)?.keep();
/// if let Some(line) = parse.location(0).line()? {
///     vm.warn(format_args!("{parse} begins at line {line}, and gave {number}"));
/// }
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Method<'a> {
    env: &'a Env,
    id: jmethodID,
    pub(super) pin: Pin<'a>,
}

/// A method's identity as a plain key, for maps. It holds nothing and cannot reach the JVM, so
/// record the name while you have the [`Method`], or store a [`Weak`](super::Weak) to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MethodId(pub(crate) usize);

impl MethodId {
    #[inline(always)]
    pub(crate) fn of(raw: jmethodID) -> Self {
        Self(raw as usize)
    }
}

/// An entry of a line table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LineNumber {
    /// The bytecode index at which a stretch of the line's code begins.
    pub start: u32,
    /// The source line.
    pub line: u32,
}

/// An entry of a local variable table.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LocalVariable {
    /// The variable's name.
    pub name: String,
    /// The descriptor of its type.
    pub descriptor: String,
    /// Its type with type arguments, if it has any.
    pub generic_signature: Option<String>,
    /// Its slot in the frame.
    pub slot: u16,
    /// The bytecode indices at which it has a value.
    pub scope: Range<u32>,
}

impl<'a> Method<'a> {
    /// # Safety
    /// `id` is a method whose class stays loaded for `'a`.
    #[inline(always)]
    pub(crate) unsafe fn lent(env: &'a Env, id: jmethodID) -> Self {
        Self { env, id, pin: Pin::Lent }
    }

    /// # Safety
    /// `class` is the class that declares the method.
    pub(crate) unsafe fn pinned(class: &Rc<Object<'a>>, id: jmethodID) -> Self {
        Self { env: class.env(), id, pin: Pin::Local { _class: Rc::clone(class) } }
    }

    /// Makes a handle, which keeps the method's class loaded.
    ///
    /// # Safety
    /// `id` is a method of a class that is loaded.
    pub unsafe fn from_raw(env: &'a Env, id: jmethodID) -> Result<Self> {
        // SAFETY: upheld by the caller.
        unsafe { Ok(Self::pinned(&Rc::new(Self::lent(env, id).class()?.into()), id)) }
    }

    /// The JNI method ID.
    #[inline(always)]
    pub fn as_raw(&self) -> jmethodID {
        self.id
    }

    /// A key for this method.
    #[inline(always)]
    pub fn id(&self) -> MethodId {
        MethodId::of(self.id)
    }

    #[inline(always)]
    pub(crate) fn env(&self) -> &'a Env {
        self.env
    }

    pub(crate) fn jvmti(&self) -> Jvmti {
        self.env.jvmti()
    }

    pub(super) fn describe(&self) -> Result<Member> {
        let (name, descriptor) = (self.name()?, self.descriptor()?);
        Member::new(&self.class()?, self.id as usize, name, descriptor, self.modifiers()?)
    }

    /// One of the three strings of GetMethodName.
    #[inline]
    fn text(&self, which: usize) -> Result<Option<String>> {
        let (mut text, mut out) = (null_mut(), [null_mut(); 3]);
        out[which] = &raw mut text;
        // SAFETY: the class is loaded, and the string is ours.
        unsafe {
            jvmti!(self, GetMethodName, self.id, out[0], out[1], out[2])?;
            Ok(take_string(self.jvmti(), text))
        }
    }

    /// The method's name. A constructor's is `<init>`.
    #[doc(alias = "GetMethodName")]
    pub fn name(&self) -> Result<String> {
        self.text(0).map(Option::unwrap_or_default)
    }

    /// Its parameter and return types, as in `(ILjava/lang/String;)V`.
    /// [`method_type_names`](super::method_type_names) spells them as Java does.
    pub fn descriptor(&self) -> Result<String> {
        self.text(1).map(Option::unwrap_or_default)
    }

    /// Its signature with type parameters, if it has one.
    pub fn generic_signature(&self) -> Result<Option<String>> {
        self.text(2)
    }

    /// The class that declares it.
    #[doc(alias = "GetMethodDeclaringClass")]
    pub fn class(&self) -> Result<Class<'a>> {
        // SAFETY: the class is loaded, and the result is a new reference to it.
        unsafe { self.env.own(get!(self, GetMethodDeclaringClass, self.id)?) }
    }

    /// The access flags.
    #[doc(alias = "GetMethodModifiers")]
    pub fn modifiers(&self) -> Result<Modifiers> {
        // SAFETY: the class is loaded.
        unsafe { get!(self, GetMethodModifiers, self.id) }.map(Modifiers::from_raw)
    }

    /// Whether it is native.
    #[doc(alias = "IsMethodNative")]
    pub fn is_native(&self) -> Result<bool> {
        // SAFETY: the class is loaded.
        unsafe { get!(self, IsMethodNative, self.id) }
    }

    /// Whether the compiler made it up. Needs
    /// [`GET_SYNTHETIC_ATTRIBUTE`](crate::Capabilities::GET_SYNTHETIC_ATTRIBUTE).
    #[doc(alias = "IsMethodSynthetic")]
    pub fn is_synthetic(&self) -> Result<bool> {
        // SAFETY: the class is loaded.
        unsafe { get!(self, IsMethodSynthetic, self.id) }
    }

    /// Whether this is the old version of a method that was running when its class was redefined.
    #[doc(alias = "IsMethodObsolete")]
    pub fn is_obsolete(&self) -> Result<bool> {
        // SAFETY: the class is loaded.
        unsafe { get!(self, IsMethodObsolete, self.id) }
    }

    /// The number of local variable slots in its frame. Fails with
    /// [`Unsupported`](crate::ErrorKind::Unsupported) for a native method.
    #[doc(alias = "GetMaxLocals")]
    pub fn max_locals(&self) -> Result<usize> {
        // SAFETY: the class is loaded.
        unsafe { get!(self, GetMaxLocals, self.id) }.map(|slots| slots as usize)
    }

    /// The number of slots that `this` and the arguments take. Fails with
    /// [`Unsupported`](crate::ErrorKind::Unsupported) for a native method.
    #[doc(alias = "GetArgumentsSize")]
    pub fn argument_slots(&self) -> Result<usize> {
        // SAFETY: the class is loaded.
        unsafe { get!(self, GetArgumentsSize, self.id) }.map(|slots| slots as usize)
    }

    /// The indices of its bytecode; empty for an abstract method. Fails with
    /// [`Unsupported`](crate::ErrorKind::Unsupported) for a native method.
    #[doc(alias = "GetMethodLocation")]
    pub fn code_range(&self) -> Result<Range<u32>> {
        let mut first = 0;
        // SAFETY: the class is loaded.
        let last = unsafe { get!(self, GetMethodLocation, self.id, &mut first) }?;
        Ok(first.max(0) as u32..(last + 1) as u32)
    }

    /// Its bytecode. Needs [`GET_BYTECODES`](crate::Capabilities::GET_BYTECODES). Fails with
    /// [`Unsupported`](crate::ErrorKind::Unsupported) for a native method.
    #[doc(alias = "GetBytecodes")]
    pub fn bytecode(&self) -> Result<Vec<u8>> {
        // SAFETY: the class is loaded.
        Ok(unsafe { list!(self, GetBytecodes, self.id) }?.to_vec())
    }

    /// Its line table, in bytecode order; empty if the class records none. Needs
    /// [`GET_LINE_NUMBERS`](crate::Capabilities::GET_LINE_NUMBERS).
    #[doc(alias = "GetLineNumberTable")]
    pub fn line_numbers(&self) -> Result<Vec<LineNumber>> {
        // SAFETY: the class is loaded.
        let table = if_recorded(unsafe { list!(self, GetLineNumberTable, self.id) })?;
        let entries = table.iter().flat_map(|table| table.iter());
        let mut lines: Vec<_> = entries
            .map(|entry| LineNumber {
                start: entry.start_location as u32,
                line: entry.line_number as u32,
            })
            .collect();
        lines.sort_by_key(|entry| entry.start);
        Ok(lines)
    }

    /// Its local variable table; empty unless the class was compiled with `javac -g`. Needs
    /// [`ACCESS_LOCAL_VARIABLES`](crate::Capabilities::ACCESS_LOCAL_VARIABLES).
    #[doc(alias = "GetLocalVariableTable")]
    pub fn local_variables(&self) -> Result<Vec<LocalVariable>> {
        // SAFETY: the class is loaded.
        let table = if_recorded(unsafe { list!(self, GetLocalVariableTable, self.id) })?;
        // SAFETY: each string in the table is ours, and is taken once.
        let text = |text| unsafe { take_string(self.jvmti(), text) };
        let variables = table.iter().flat_map(|table| table.iter()).map(|entry| LocalVariable {
            name: text(entry.name).unwrap_or_default(),
            descriptor: text(entry.signature).unwrap_or_default(),
            generic_signature: text(entry.generic_signature),
            slot: entry.slot as u16,
            scope: entry.start_location as u32
                ..(entry.start_location + i64::from(entry.length)) as u32,
        });
        Ok(variables.collect())
    }
}

/// `None` if the method is native, or its class file lacks the table.
fn if_recorded<T>(table: Result<T>) -> Result<Option<T>> {
    Ok(table.tolerate(ABSENT).tolerate(NATIVE)?.flatten())
}

impl Method<'_> {
    fn check_storable(&self) -> Result {
        if Quirk::StaleObsoleteIds.applies() && self.is_obsolete()? {
            fail!(
                Refused,
                "cannot store an obsolete method: this update of the JDK would crash on it"
            );
        }
        Ok(())
    }
}

member_handle!(Method, Method::check_storable, |env, member| {
    Some(Method { env, id: member.id as jmethodID, pin: Pin::Stored(Arc::clone(member)) })
});

impl PartialEq for Method<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Method<'_> {}
