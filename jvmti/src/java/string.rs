//! Java strings.

use std::mem::MaybeUninit;
use std::ops::Range;

use jni_sys::jobject;

use super::Object;
use super::handle::JdkClass;
use crate::context::Need;
use crate::ffi::buffer::with_buffer;
use crate::ffi::call::{jni, length};
use crate::ffi::mutf8;
use crate::{Error, Live, Result};

/// Strings of up to this length pass through the stack.
const SHORT: usize = 128;
/// Those beyond this length are read in pieces.
const PIECE: usize = 1 << 16;

impl Live {
    /// Makes a `java.lang.String`. Calls do this themselves for a `&str` argument.
    #[doc(alias = "NewString", alias = "NewStringUTF")]
    #[inline]
    pub fn new_string(&self, text: &str) -> Result<Object<'_>> {
        // SAFETY: the result is a new reference.
        unsafe { self.as_env().own(self.make_string(text)?) }
    }

    /// The JVM is quickest with the bytes themselves, if they are modified UTF-8 as they are.
    fn make_string(&self, text: &str) -> Result<jobject> {
        if text.len() >= SHORT || !mutf8::is_plain(text) {
            return self.make_any_string(text);
        }
        let mut room = MaybeUninit::<[u8; SHORT]>::uninit();
        let terminated = room.as_mut_ptr().cast::<u8>();
        // SAFETY: the room is longer than the text.
        unsafe {
            terminated.copy_from_nonoverlapping(text.as_ptr(), text.len());
            terminated.add(text.len()).write(0);
        }
        let permit = self.as_env().admit(Need::Allocate(2 * SHORT))?;
        // SAFETY: the JVM reads up to the zero.
        permit.make(|jni| unsafe { jni!(jni, NewStringUTF, terminated.cast()) })
    }

    #[inline(never)]
    fn make_any_string(&self, text: &str) -> Result<jobject> {
        let units: Vec<u16> = text.encode_utf16().collect();
        let len = length(units.len())?;
        let permit = self.admit(Need::Allocate(size_of_val(&*units)))?;
        // SAFETY: the length is the buffer's.
        permit.make(|jni| unsafe { jni!(jni, NewString, units.as_ptr(), len) })
    }
}

impl Object<'_> {
    /// The text of a `java.lang.String`, with U+FFFD for each lone surrogate. Runs no Java.
    ///
    /// Fails with [`TypeMismatch`](crate::ErrorKind::TypeMismatch) for any other object; to describe one,
    /// [`call`](Self::call) its `toString`. It fails too if the process has no memory for the copy.
    #[doc(alias = "GetStringChars", alias = "GetStringUTFChars")]
    #[inline]
    pub fn read_string(&self) -> Result<String> {
        self.read_string_start(usize::MAX)
    }

    /// Like [`read_string`](Self::read_string), for at most the first `max` of its
    /// [`char`s](Self::string_length). It costs only what it reads, and splits no surrogate pair.
    ///
    /// ```
    /// # use jvmti::prelude::*;
    /// fn excerpt(text: &Object<'_>) -> Result<String> {
    ///     Ok(text.read_string_start(80)? + if text.string_length()? > 80 { "…" } else { "" })
    /// }
    /// ```
    #[doc(alias = "GetStringRegion")]
    pub fn read_string_start(&self, max: usize) -> Result<String> {
        let all = self.string_length()?;
        match all.min(max) {
            0 => Ok(String::new()),
            // SAFETY: the object is a string of that length.
            len @ ..=PIECE => Ok(unsafe { self.piece(0..len, all) }.0),
            // SAFETY: the same.
            len => unsafe { self.pieces(len, all) },
        }
    }

    /// The length of a `java.lang.String` as Java counts it, in UTF-16 units. Fails with
    /// [`TypeMismatch`](crate::ErrorKind::TypeMismatch) for any other object.
    #[doc(alias = "GetStringLength")]
    #[inline]
    pub fn string_length(&self) -> Result<usize> {
        static STRING: JdkClass = JdkClass::new("java.lang.String");
        STRING.require(self)?;
        // SAFETY: the object is a string. One whose constructor has not run yet has length zero.
        Ok(unsafe { jni!(self.jni(), GetStringLength, self.as_raw()) } as usize)
    }

    /// The text of these units and their number, without a last one that may begin a pair.
    ///
    /// # Safety
    /// The object is a string of length `all`, and the range lies in it.
    #[inline(always)]
    unsafe fn piece(&self, range: Range<usize>, all: usize) -> (String, usize) {
        let (start, len) = (range.start as i32, range.len() as i32);
        with_buffer::<SHORT, u16, _>(range.len(), u16::default, |units| {
            // SAFETY: the region is in the string and fits the buffer, so nothing is thrown.
            unsafe {
                jni!(self.jni(), GetStringRegion, self.as_raw(), start, len, units.as_mut_ptr())
            };
            self.env().note_nothing_thrown(self.jni());
            let is_split = range.end < all && matches!(units.last(), Some(0xd800..0xdc00));
            let whole = units.len() - usize::from(is_split);
            (decode(&units[..whole]), whole)
        })
    }

    /// # Safety
    /// The object is a string of length `all`, which is at least `len`.
    #[cold]
    unsafe fn pieces(&self, len: usize, all: usize) -> Result<String> {
        let no_room = |_| Error::other(format_args!("no memory to copy a string of length {len}"));
        let (mut text, mut done) = (String::new(), 0);
        text.try_reserve_exact(len).map_err(no_room)?;
        loop {
            let end = len.min(done + PIECE);
            // SAFETY: upheld by the caller.
            let (piece, units) = unsafe { self.piece(done..end, all) };
            text.try_reserve(piece.len()).map_err(no_room)?;
            text.push_str(&piece);
            done += units;
            if end == len {
                return Ok(text);
            }
        }
    }
}

fn decode(units: &[u16]) -> String {
    if units.iter().fold(0, |all, unit| all | unit) >= 0x80 {
        return String::from_utf16_lossy(units);
    }
    // SAFETY: every unit is ASCII.
    unsafe { String::from_utf8_unchecked(units.iter().map(|&unit| unit as u8).collect()) }
}
