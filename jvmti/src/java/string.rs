//! Java strings.

use super::Object;
use super::handle::JdkClass;
use crate::context::Need;
use crate::ffi::buffer::with_buffer;
use crate::ffi::call::{jni, length};
use crate::{Live, Result};

/// Strings of up to this length pass through the stack.
const SHORT: usize = 128;

impl Live {
    /// Makes a `java.lang.String`. Calls do this themselves for a `&str` argument.
    #[doc(alias = "NewString", alias = "NewStringUTF")]
    pub fn new_string(&self, text: &str) -> Result<Object<'_>> {
        // The JVM is quickest with the bytes themselves, if they are modified UTF-8 as they are.
        let made = if text.len() < SHORT && text.is_ascii() && !text.contains('\0') {
            let mut terminated = [0_u8; SHORT];
            terminated[..text.len()].copy_from_slice(text.as_bytes());
            let permit = self.admit(Need::Allocate(2 * SHORT))?;
            // SAFETY: the buffer is longer than the text, so a zero follows it.
            permit.make(|jni| unsafe { jni!(jni, NewStringUTF, terminated.as_ptr().cast()) })
        } else {
            let units: Vec<u16> = text.encode_utf16().collect();
            let len = length(units.len())?;
            let permit = self.admit(Need::Allocate(size_of_val(&*units)))?;
            // SAFETY: the length is the buffer's.
            permit.make(|jni| unsafe { jni!(jni, NewString, units.as_ptr(), len) })
        };
        // SAFETY: the result is a new reference.
        unsafe { self.own(made?) }
    }
}

impl Object<'_> {
    /// The text of a `java.lang.String`, with U+FFFD for each lone surrogate. Runs no Java.
    ///
    /// Fails with [`TypeMismatch`](crate::ErrorKind::TypeMismatch) for any other object; to describe one,
    /// [`call`](Self::call) its `toString`.
    #[doc(alias = "GetStringChars", alias = "GetStringUTFChars")]
    pub fn read_string(&self) -> Result<String> {
        static STRING: JdkClass = JdkClass::new("java.lang.String");
        STRING.require(self)?;
        // SAFETY: the object is a string. One whose constructor has not run yet has length zero.
        let len = unsafe { jni!(self.jni(), GetStringLength, self.as_raw()) };
        if len == 0 {
            return Ok(String::new());
        }
        with_buffer::<SHORT, u16, _>(len as usize, u16::default, |units| {
            // SAFETY: the region is the whole string and fits the buffer, so nothing is thrown.
            unsafe { jni!(self.jni(), GetStringRegion, self.as_raw(), 0, len, units.as_mut_ptr()) };
            self.env().note_nothing_thrown(self.jni());
            Ok(decode(units))
        })
    }
}

fn decode(units: &[u16]) -> String {
    if units.iter().fold(0, |all, unit| all | unit) >= 0x80 {
        return String::from_utf16_lossy(units);
    }
    // SAFETY: every unit is ASCII.
    unsafe { String::from_utf8_unchecked(units.iter().map(|&unit| unit as u8).collect()) }
}
