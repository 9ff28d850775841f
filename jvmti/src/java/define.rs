//! Defining, redefining and retransforming classes.

use std::ptr::{null, null_mut};

use super::{Class, ClassLoader};
use crate::context::Need;
use crate::error::fail;
use crate::ffi::call::{Jvmti, jni, jvmti, length};
use crate::quirks::{classes, flags};
use crate::{Env, Live, Result, sys};

pub(super) fn is_verification_off() -> bool {
    flags::find(c"BytecodeVerificationRemote").is_some_and(|flag| !flag.is_on())
}

/// The JVM runs the classes of these loaders unverified, so bad bytes would crash it.
pub(crate) fn refuse_unverified(loader: Option<&ClassLoader<'_>>, instead: &str) -> Result {
    let whose = match loader {
        _ if is_verification_off() => "any class under the options that it was given",
        None => "the boot loader's classes",
        Some(loader) if loader.class()?.name()?.ends_with(".reflect.DelegatingClassLoader") => {
            "reflection's accessors"
        }
        Some(_) => return Ok(()),
    };
    fail!(
        Refused,
        "the JVM does not verify {whose}, so supplying their bytes needs the unsafe `{instead}`"
    )
}

impl<'a> ClassLoader<'a> {
    /// Defines a class in this loader. Fails with [`Exception`](crate::ErrorKind::Exception) if the
    /// bytes are not a valid class, though some faults show only when the class is first used.
    ///
    /// For a class that every loader sees, use [`Live::define_helpers`].
    #[doc(alias = "DefineClass")]
    pub fn define_class(&self, bytes: &[u8]) -> Result<Class<'a>> {
        refuse_unverified(Some(self), "sys")?;
        if self.is_trial()? {
            fail!(Refused, "this loader is the library's own, in which it verifies helpers");
        }
        // SAFETY: the JVM verifies this loader's classes.
        unsafe { self.env().define_in(Some(self), bytes) }
    }
}

impl Env {
    /// # Safety
    /// The JVM verifies this loader's classes, or the bytes would pass.
    pub(super) unsafe fn define_in(
        &self,
        loader: Option<&ClassLoader<'_>>,
        bytes: &[u8],
    ) -> Result<Class<'_>> {
        let (loader, len) = (loader.map_or(null_mut(), |it| it.as_raw()), length(bytes.len())?);
        let permit = self.admit(Need::JavaAllocating(0))?;
        // SAFETY: upheld by the caller, and the result is a new reference.
        unsafe {
            self.own(
                permit.run(|jni| {
                    jni!(jni, DefineClass, null(), loader, bytes.as_ptr().cast(), len)
                })?,
            )
        }
    }
}

impl Live {
    /// Replaces the code of loaded classes, all or none. Needs
    /// [`REDEFINE_CLASSES`](crate::Capabilities::REDEFINE_CLASSES).
    ///
    /// Fails with [`Refused`](crate::ErrorKind::Refused) for a class that the JVM would not verify,
    /// such as the boot loader's, and in a handler that a redefinition or a retransformation is calling.
    #[doc(alias = "RedefineClasses")]
    pub fn redefine_classes(&self, definitions: &[(&Class<'_>, &[u8])]) -> Result {
        for (class, _) in definitions {
            refuse_unverified(class.loader()?.as_ref(), "redefine_classes_unchecked")?;
        }
        // SAFETY: the JVM verifies these classes.
        unsafe { self.redefine_classes_unchecked(definitions) }
    }

    /// Like [`redefine_classes`](Self::redefine_classes), for any class.
    ///
    /// # Safety
    /// The bytes would pass verification, and keep whatever the JVM assumes about those classes.
    pub unsafe fn redefine_classes_unchecked(&self, definitions: &[(&Class<'_>, &[u8])]) -> Result {
        let raw = definitions.iter().map(|(class, bytes)| {
            class.refuse_anonymous("redefine")?;
            let (class_byte_count, class_bytes) = (length(bytes.len())?, bytes.as_ptr());
            Ok(sys::jvmtiClassDefinition { klass: class.as_raw(), class_byte_count, class_bytes })
        });
        let raw = raw.collect::<Result<Vec<_>>>()?;
        let classes = Vec::from_iter(definitions.iter().map(|&(class, _)| class));
        // SAFETY: the classes and bytes are borrowed, and the caller vouches for their content.
        classes::redefine(self, &classes, false, || unsafe {
            jvmti!(self, RedefineClasses, length(raw.len())?, raw.as_ptr())
        })
    }

    /// Passes loaded classes through [`class_file_load_hook`](crate::Agent::class_file_load_hook)
    /// again. Needs [`RETRANSFORM_CLASSES`](crate::Capabilities::RETRANSFORM_CLASSES).
    ///
    /// Fails with [`Refused`](crate::ErrorKind::Refused) in a handler that a redefinition or a
    /// retransformation is calling.
    #[doc(alias = "RetransformClasses")]
    pub fn retransform_classes(&self, classes: &[Class<'_>]) -> Result {
        self.retransform_in(None, &Vec::from_iter(classes))
    }

    /// A `private` environment does it without ending the agent's breakpoints.
    pub(crate) fn retransform_in(&self, private: Option<Jvmti>, classes: &[&Class<'_>]) -> Result {
        classes.iter().try_for_each(|class| class.refuse_anonymous("retransform"))?;
        let raw: Vec<_> = classes.iter().map(|class| class.as_raw()).collect();
        let jvmti = private.unwrap_or(self.jvmti());
        // SAFETY: the classes are live.
        classes::redefine(self, classes, private.is_some(), || unsafe {
            jvmti!(jvmti, RetransformClasses, length(raw.len())?, raw.as_ptr())
        })
    }
}
