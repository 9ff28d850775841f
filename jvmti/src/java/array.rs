//! Java arrays.

use jni_sys::{jint, jobject, jvalue};

use self::sealed::Element;
use super::handle::{JdkClass, handle};
use super::{Class, FromJava, ToJava, Value, signature};
use crate::context::Need;
use crate::error::fail;
use crate::ffi::call::{Jni, jni, length};
use crate::{ErrorKind, Live, Result};

handle! {
    /// An array of any type.
    Array = "an array", |object| object.class()?.is_array()
}

/// The element of a primitive array: `bool`, `i8` or `u8` for `byte`, `u16` for `char`, `i16`,
/// `i32`, `i64`, `f32` or `f64`.
pub trait Primitive: Element {}

mod sealed {
    use super::*;

    pub trait Element: Copy + Default + 'static {
        /// The descriptor of the array.
        const ARRAY: &'static str;

        /// Fails unless the array has this element type.
        fn check(array: &Array<'_>) -> Result;

        /// # Safety
        /// `jni` is this thread's. The caller checks for an exception, here and below.
        unsafe fn allocate(jni: *mut jni_sys::JNIEnv, len: jint) -> jobject;

        /// `None` if there is no memory for the copy.
        ///
        /// # Safety
        /// As for `allocate`, and `array` has this element type and these elements.
        unsafe fn read(
            jni: *mut jni_sys::JNIEnv,
            array: jobject,
            start: jint,
            len: jint,
        ) -> Option<Vec<Self>>;

        /// # Safety
        /// As for `read`.
        unsafe fn get(jni: *mut jni_sys::JNIEnv, array: jobject, index: jint) -> Self;

        /// # Safety
        /// As for `read`, and the length fits a `jint`.
        unsafe fn write(jni: *mut jni_sys::JNIEnv, array: jobject, start: jint, items: &[Self]);
    }
}

macro_rules! elements {
    ($($type:ty, $array:literal $name:literal, $new:ident $get:ident $set:ident $(, read as $raw:ty: $convert:expr)?;)+) => {$(
        impl Primitive for $type {}

        impl Element for $type {
            const ARRAY: &'static str = $array;

            #[inline]
            fn check(array: &Array<'_>) -> Result {
                static CLASS: JdkClass = JdkClass::new($name);
                if array.element.get() == $array.as_bytes()[1] { Ok(()) } else { CLASS.require(array) }
            }

            unsafe fn allocate(jni: *mut jni_sys::JNIEnv, len: jint) -> jobject {
                // SAFETY: upheld by the caller.
                unsafe { ((**jni).v1_6.$new)(jni, len) }
            }

            #[inline]
            unsafe fn read(jni: *mut jni_sys::JNIEnv, array: jobject, start: jint, len: jint) -> Option<Vec<Self>> {
                let mut items = Vec::<elements!(@raw $type $(, $raw)?)>::new();
                items.try_reserve_exact(len as usize).ok()?;
                // SAFETY: upheld by the caller; the JVM fills the buffer, whose elements have its size.
                unsafe {
                    ((**jni).v1_6.$get)(jni, array, start, len, items.as_mut_ptr().cast());
                    items.set_len(len as usize);
                }
                $(let items = items.into_iter().map($convert).collect();)?
                Some(items)
            }

            #[inline]
            unsafe fn get(jni: *mut jni_sys::JNIEnv, array: jobject, index: jint) -> Self {
                let mut item = <elements!(@raw $type $(, $raw)?)>::default();
                // SAFETY: upheld by the caller; the element has this size.
                unsafe { ((**jni).v1_6.$get)(jni, array, index, 1, (&raw mut item).cast()) };
                $(let item = $convert(item);)?
                item
            }

            unsafe fn write(jni: *mut jni_sys::JNIEnv, array: jobject, start: jint, items: &[Self]) {
                // SAFETY: upheld by the caller.
                unsafe { ((**jni).v1_6.$set)(jni, array, start, items.len() as jint, items.as_ptr().cast()) }
            }
        }
    )+};
    (@raw $type:ty) => { $type };
    (@raw $type:ty, $raw:ty) => { $raw };
}
elements! {
    // `Unsafe` can put any byte in a boolean array, and Rust allows only two.
    bool, "[Z" "boolean[]", NewBooleanArray GetBooleanArrayRegion SetBooleanArrayRegion, read as u8: is_true;
    i8, "[B" "byte[]", NewByteArray GetByteArrayRegion SetByteArrayRegion;
    u8, "[B" "byte[]", NewByteArray GetByteArrayRegion SetByteArrayRegion;
    u16, "[C" "char[]", NewCharArray GetCharArrayRegion SetCharArrayRegion;
    i16, "[S" "short[]", NewShortArray GetShortArrayRegion SetShortArrayRegion;
    i32, "[I" "int[]", NewIntArray GetIntArrayRegion SetIntArrayRegion;
    i64, "[J" "long[]", NewLongArray GetLongArrayRegion SetLongArrayRegion;
    f32, "[F" "float[]", NewFloatArray GetFloatArrayRegion SetFloatArrayRegion;
    f64, "[D" "double[]", NewDoubleArray GetDoubleArrayRegion SetDoubleArrayRegion;
}

fn is_true(byte: u8) -> bool {
    byte != 0
}

impl Live {
    /// Makes a primitive array with these elements.
    #[doc(alias = "NewByteArray", alias = "NewIntArray")]
    pub fn new_array<P: Primitive>(&self, items: &[P]) -> Result<Array<'_>> {
        let len = length(items.len())?;
        let permit = self.admit(Need::Allocate(size_of_val(items)))?;
        // SAFETY: the gate checks for an exception, and the result is a new reference to an array.
        let array: Array<'_> =
            unsafe { self.own(permit.run(|jni| P::allocate(jni.as_raw(), len))?) }?;
        array.write(0, items)?;
        Ok(array)
    }

    /// Whether a small allocation fails, for what must not begin if it would.
    pub(crate) fn is_heap_full(&self) -> bool {
        self.new_array(&vec![0_u8; 16 << 10])
            .is_err_and(|error| error.kind() == ErrorKind::Exception)
    }

    /// Makes an array of `len` nulls, for elements of class `element`. Before JDK 11, a lambda's own class
    /// is `Unsupported`: give its interface.
    #[doc(alias = "NewObjectArray")]
    pub fn new_object_array(&self, element: &Class<'_>, len: usize) -> Result<Array<'_>> {
        element.refuse_primitive()?;
        // JNI would go on, to classes whose names the JVM cannot hold.
        if element.descriptor()?.bytes().take_while(|&byte| byte == b'[').count() >= 255 {
            fail!(InvalidInput, "an array has at most 255 dimensions");
        }
        element.check_element()?;
        // It also initialises the class.
        let permit = self.admit(Need::JavaAllocating(len.saturating_mul(size_of::<jobject>())))?;
        let len = length(len)?;
        // SAFETY: the class is live and not primitive, and the result is a new reference.
        unsafe {
            self.own(permit.run(|jni| {
                jni!(jni, NewObjectArray, len, element.as_raw(), std::ptr::null_mut())
            })?)
        }
    }
}

impl<'a> Array<'a> {
    /// A cast to `Object[]`, which spares the array's first use a look at its class.
    #[cfg(feature = "probe")]
    pub(crate) fn of_objects(object: super::Object<'a>) -> Result<Self> {
        static CLASS: JdkClass = JdkClass::new("java.lang.Object[]");
        CLASS.require(&object)?;
        // SAFETY: it is an array.
        let array: Self = unsafe { super::handle::sealed::Typed::wrap(object) };
        array.element.set(b'L');
        Ok(array)
    }

    /// The number of elements.
    #[doc(alias = "GetArrayLength")]
    #[inline]
    pub fn len(&self) -> usize {
        // SAFETY: the object is an array.
        unsafe { jni!(self.jni(), GetArrayLength, self.as_raw()) as usize }
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// One element.
    #[doc(alias = "GetObjectArrayElement")]
    #[inline]
    pub fn get<T: FromJava<'a>>(&self, index: usize) -> Result<T> {
        let (element, array, region) = (self.element()?, self.as_raw(), Some((index, 1)));
        // SAFETY: the array has this element, of this type.
        let raw = self.copy(region, |jni, at, _| unsafe {
            let env = jni.as_raw();
            match element {
                b'Z' => jvalue { z: Element::get(env, array, at) },
                b'B' => jvalue { b: Element::get(env, array, at) },
                b'C' => jvalue { c: Element::get(env, array, at) },
                b'S' => jvalue { s: Element::get(env, array, at) },
                b'I' => jvalue { i: Element::get(env, array, at) },
                b'J' => jvalue { j: Element::get(env, array, at) },
                b'F' => jvalue { f: Element::get(env, array, at) },
                b'D' => jvalue { d: Element::get(env, array, at) },
                _ => jvalue { l: jni!(jni, GetObjectArrayElement, array, at) },
            }
        })?;
        // SAFETY: that member was just set, and a reference is new.
        T::from_value(unsafe { Value::own(self.env(), element, raw) })
    }

    /// Replaces one element. An object of the wrong class gives Java's `ArrayStoreException`.
    #[doc(alias = "SetObjectArrayElement")]
    pub fn set(&self, index: usize, value: &dyn ToJava) -> Result {
        match value.to_value(self.env())? {
            Value::Boolean(item) => self.write(index, &[item]),
            Value::Byte(item) => self.write(index, &[item]),
            Value::Char(item) => self.write(index, &[item]),
            Value::Short(item) => self.write(index, &[item]),
            Value::Int(item) => self.write(index, &[item]),
            Value::Long(item) => self.write(index, &[item]),
            Value::Float(item) => self.write(index, &[item]),
            Value::Double(item) => self.write(index, &[item]),
            other => {
                let (code, raw) = other.to_raw();
                if code != b'L' || self.element()? != b'L' {
                    fail!(
                        TypeMismatch,
                        "cannot store {} in {}",
                        other.type_name(),
                        self.class()?.name()?
                    );
                }
                if let Value::Object(object) = &other {
                    object.refuse_unloaded_class()?;
                }
                let (at, _) = within(index, 1, self.len())?;
                // SAFETY: the array holds references, and the JVM checks the element's class.
                self.env().java(|jni| unsafe {
                    jni!(jni, SetObjectArrayElement, self.as_raw(), at, raw.l);
                })
            }
        }
    }

    /// Copies out the whole of a primitive array.
    #[doc(alias = "GetByteArrayRegion", alias = "GetIntArrayRegion")]
    pub fn to_vec<P: Primitive>(&self) -> Result<Vec<P>> {
        self.read_region(None)
    }

    /// Copies out `len` elements of a primitive array, from `start` on.
    pub fn read<P: Primitive>(&self, start: usize, len: usize) -> Result<Vec<P>> {
        self.read_region(Some((start, len)))
    }

    #[inline]
    fn read_region<P: Primitive>(&self, region: Option<(usize, usize)>) -> Result<Vec<P>> {
        P::check(self)?;
        // SAFETY: the element type was just checked, and `copy` checks the region.
        let items = self.copy(region, |jni, start, len| unsafe {
            P::read(jni.as_raw(), self.as_raw(), start, len)
        });
        items?.ok_or_else(|| crate::Error::other("no memory to copy that much of an array"))
    }

    /// Copies `items` into a primitive array, from `start` on.
    #[doc(alias = "SetByteArrayRegion", alias = "SetIntArrayRegion")]
    pub fn write<P: Primitive>(&self, start: usize, items: &[P]) -> Result {
        P::check(self)?;
        // SAFETY: the element type was just checked, and `copy` checks the region.
        self.copy(Some((start, items.len())), |jni, start, _| unsafe {
            P::write(jni.as_raw(), self.as_raw(), start, items)
        })
    }

    /// The letter of the elements' descriptor.
    #[inline]
    fn element(&self) -> Result<u8> {
        match self.element.get() {
            0 => self.look_up_element().inspect(|&letter| self.element.set(letter)),
            known => Ok(known),
        }
    }

    fn look_up_element(&self) -> Result<u8> {
        let descriptor = self.class()?.descriptor()?;
        // A heap walk finds these. They are named like arrays of objects, and hold stale bytes.
        if descriptor.contains("Ljdk/internal/vm/Filler") {
            fail!(Refused, "this array only fills a gap in the heap, and has no elements to use");
        }
        Ok(signature::code(&descriptor[1..]))
    }

    /// Makes a call that cannot throw if it keeps to the array: to a start and a length, or to all.
    #[inline(always)]
    fn copy<T>(
        &self,
        region: Option<(usize, usize)>,
        call: impl FnOnce(Jni, jint, jint) -> T,
    ) -> Result<T> {
        let (vm, all) = (self.env().need_live("use an array's elements")?, self.len());
        let (start, len) = region.unwrap_or((0, all));
        let (start, len) = within(start, len, all)?;
        let result = call(self.jni(), start, len);
        vm.note_nothing_thrown(self.jni());
        Ok(result)
    }
}

/// A region as JNI takes it, if it lies in an array of length `all`.
#[inline]
fn within(start: usize, len: usize, all: usize) -> Result<(jint, jint)> {
    if start.checked_add(len).is_none_or(|end| end > all) {
        fail!(
            InvalidInput,
            "{len} elements from index {start} do not fit an array of length {all}"
        );
    }
    Ok((start as jint, len as jint))
}
