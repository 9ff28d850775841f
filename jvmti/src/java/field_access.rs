//! The one place where a field is read or written through JNI.
//!
//! For a field that is watched, HotSpot can take the thread's last Java frame to be interpreted, and
//! crash if it is compiled. So unless the event shows that it is interpreted, that is refused.

use std::sync::atomic::Ordering::Relaxed;

use jni_sys::{jfieldID, jobject, jvalue};

use super::convert::letter_for;
use super::known::Member;
use super::value::by_type;
use super::{Class, FromJava, Object, ToJava, Value};
use crate::context::{ContextKind, Need};
use crate::error::fail;
use crate::ffi::call::Jni;
use crate::quirks::Quirk;
use crate::runtime::ledger::Claim;
use crate::{Env, Result};

/// A field, as JNI takes it.
#[derive(Clone, Copy)]
pub(crate) struct RawField {
    pub(crate) id: usize,
    /// The letter of its descriptor.
    pub(crate) code: u8,
    pub(crate) is_static: bool,
}

/// The quick way to a stored field. It gives `None` for a mistake of the caller's other than a
/// value's type, and for a write that could be watched, which leaves both to the full checks.
impl Member {
    #[inline(always)]
    pub(super) fn read<'a, T: FromJava<'a>>(
        &self,
        env: &'a Env,
        object: Option<&Object<'_>>,
    ) -> Option<Result<T>> {
        let code = letter_for::<T>(self.value.code);
        let (jni, field, holder) = self.reach(env, object, code)?;
        if env.runtime().may_watch_fields.load(Relaxed) {
            // SAFETY: the holder has the field.
            return Some(
                unsafe { self.read_if_watched(env, field, object) }.and_then(T::from_value),
            );
        }
        // SAFETY: the holder has the field, which has this letter. A reference that was read is new.
        Some(unsafe { T::from_jni(env, code, field.call(jni, holder, None), true) })
    }

    /// # Safety
    /// `field` is this one, and `object` has it.
    #[cold]
    unsafe fn read_if_watched<'a>(
        &self,
        env: &'a Env,
        field: RawField,
        object: Option<&Object<'_>>,
    ) -> Result<Value<'a>> {
        let class = self.owner.lend(env)?;
        let permit = env.admit(Need::Jni)?;
        // SAFETY: upheld by the caller.
        permit.run(|_| unsafe { field.access(env, &class, object.unwrap_or(&class), None) })?
    }

    #[inline(always)]
    pub(super) fn write(
        &self,
        env: &Env,
        object: Option<&Object<'_>>,
        value: &(impl ToJava + ?Sized),
    ) -> Option<Result> {
        let is_plain = self.is_writable && !env.runtime().may_watch_fields.load(Relaxed);
        let (jni, field, holder) = self.reach(env, object, self.value.code).filter(|_| is_plain)?;
        // SAFETY: the holder has the field, safe code may write it, and the value has been checked.
        let store = |raw| unsafe { field.call(jni, holder, Some(raw)) };
        let stored = match value.to_jni(&self.value) {
            Some(fitting) => Ok(store(fitting)),
            None => value.to_value(env).and_then(|value| {
                self.value.check(&value, &self.owner.lend(env)?).map(|()| store(raw(&value)))
            }),
        };
        Some(stored.map(drop))
    }

    #[inline(always)]
    fn reach(
        &self,
        env: &Env,
        object: Option<&Object<'_>>,
        code: u8,
    ) -> Option<(Jni, RawField, jobject)> {
        let jni = env.live()?.jni_if_any()?;
        if code != self.value.code || !self.belongs_to(object) {
            return None;
        }
        let field = RawField { id: self.id, code, is_static: object.is_none() };
        Some((jni, field, object.map_or(self.owner.as_raw(), Object::as_raw)))
    }
}

impl RawField {
    /// Reads the field, or with `new` writes it. `class` declares it, and is the `holder` if the
    /// field is static.
    ///
    /// # Safety
    /// `holder` has the field, and `new` has its type and may be stored there.
    pub(crate) unsafe fn access<'a>(
        self,
        env: &'a Env,
        class: &Class<'_>,
        holder: &Object<'_>,
        new: Option<&Value<'_>>,
    ) -> Result<Value<'a>> {
        let is_interpreted = matches!(env.kind(), ContextKind::Interpreter | ContextKind::Bytecode);
        let may_be_watched = env.runtime().may_watch_fields.load(Relaxed)
            && !is_interpreted
            && Quirk::WatchedFieldInNative.applies();
        // The monitor keeps a watch from being set between the question and the access.
        let exclusive = may_be_watched.then(|| env.runtime().ledger.exclusive(env)).transpose()?;
        let watch = Claim::Watch { field: self.id, writes: new.is_some() };
        let is_watched = exclusive.is_some() && env.runtime().ledger.holds_for(watch, Some(class));
        if is_watched && env.live().is_some_and(|vm| vm.frame(0).is_ok()) {
            fail!(
                Refused,
                "it is watched, and this JDK can crash on reaching it here; do that in a field \
                 event's handler, or on an agent thread"
            );
        }
        let code = if new.is_some() { b'V' } else { self.code };
        // SAFETY: upheld by the caller, and a reference that was read is new.
        unsafe { Ok(Value::own(env, code, self.call(env.jni()?, holder.as_raw(), new.map(raw)))) }
    }

    /// # Safety
    /// As for [`access`](Self::access).
    #[inline(always)]
    unsafe fn call(self, jni: Jni, holder: jobject, new: Option<jvalue>) -> jvalue {
        let (code, id) = (self.code, self.id as jfieldID);
        // SAFETY: upheld by the caller.
        unsafe {
            match (new, self.is_static) {
                (None, false) => {
                    return by_type!(get code, jni, [
                    GetBooleanField GetByteField GetCharField GetShortField GetIntField
                    GetLongField GetFloatField GetDoubleField GetObjectField
                ], (holder, id));
                }
                (None, true) => {
                    return by_type!(get code, jni, [
                    GetStaticBooleanField GetStaticByteField GetStaticCharField
                    GetStaticShortField GetStaticIntField GetStaticLongField
                    GetStaticFloatField GetStaticDoubleField GetStaticObjectField
                ], (holder, id));
                }
                (Some(raw), false) => by_type!(set code, jni, raw, [
                    SetBooleanField SetByteField SetCharField SetShortField SetIntField
                    SetLongField SetFloatField SetDoubleField SetObjectField
                ], (holder, id)),
                (Some(raw), true) => by_type!(set code, jni, raw, [
                    SetStaticBooleanField SetStaticByteField SetStaticCharField
                    SetStaticShortField SetStaticIntField SetStaticLongField
                    SetStaticFloatField SetStaticDoubleField SetStaticObjectField
                ], (holder, id)),
            }
        }
        jvalue { j: 0 }
    }
}

fn raw(value: &Value<'_>) -> jvalue {
    value.to_raw().1
}
