//! Objects, classes, methods and fields, and calls into Java.
//!
//! A handle such as [`Object<'a>`](Object) borrows the context that it came from, so it cannot
//! outlive its callback or reach another thread. To keep one, make a [`Global`] or a [`Weak`].
//!
//! Class names are spelled as in Java (`java.util.Map$Entry`, `int[][]`), and method descriptors as
//! in class files (`(ILjava/lang/String;)V`; `javap -s` prints them).

mod array;
pub(crate) mod breakpoint;
mod class;
pub(crate) mod convert;
mod define;
pub(crate) mod exception;
mod field;
mod field_access;
mod global;
pub(crate) mod handle;
mod helper;
mod invoke;
mod known;
mod known_call;
mod loader;
mod location;
mod member;
mod method;
mod modifiers;
mod module;
mod native;
mod object;
pub(crate) mod pattern;
mod pending;
mod reflection;
pub(crate) mod signature;
mod string;
mod typed;
mod typing;
mod value;

pub use array::{Array, Primitive};
pub use class::Class;
pub use convert::{FromJava, JavaType, ToJava};
pub(crate) use define::refuse_unverified;
pub use field::Field;
pub(crate) use field::REDEFINITION_COUNT;
pub use global::{Global, Storable, Weak};
pub use handle::Reference;
pub use loader::ClassLoader;
pub use location::Location;
pub use method::{LineNumber, LocalVariable, Method, MethodId};
pub use modifiers::{ClassStatus, Modifiers};
pub use module::Module;
pub use native::NativeFn;
pub use object::{MonitorUsage, Object};
pub use pattern::{ClassPattern, FramePattern};
pub use signature::{method_type_names, type_name};
pub use typed::{Arguments, TypedField, TypedMethod};
pub use value::Value;
