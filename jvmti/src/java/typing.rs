//! The type check that JNI and JVMTI leave to their caller.

use super::signature::OBJECT;
use super::{Class, ClassLoader, Value, signature, type_name};
use crate::Result;
use crate::error::fail;

/// Names are decoded with U+FFFD for each lone surrogate, so one that has it can stand for several.
pub(super) fn refuse_inexact(name: &str) -> Result {
    if name.contains(char::REPLACEMENT_CHARACTER) {
        fail!(
            Refused,
            "{name} may have a lone surrogate in it, and cannot be told from its namesakes"
        );
    }
    Ok(())
}

impl<'a> Value<'a> {
    /// Fails unless this value may be stored where `owner` declares the type `declared`.
    ///
    /// A name is not enough, because two loaders can each define a class under it. So the name is
    /// resolved through the loader of `owner`, as the JVM would.
    pub(crate) fn check_assignable(&self, declared: &str, owner: &Class<'_>) -> Result {
        self.assignable_as(declared, owner).map(drop)
    }

    /// The same check, which for an object also gives a class all of whose instances would pass.
    pub(super) fn assignable_as(
        &self,
        declared: &str,
        owner: &Class<'a>,
    ) -> Result<Option<Class<'a>>> {
        match self {
            _ if self.to_raw().0 != signature::code(declared) => {}
            Value::Object(object) => {
                object.refuse_unloaded_class()?;
                if declared == OBJECT {
                    return Ok(None);
                }
                refuse_inexact(declared)?;
                if let Some(class) = object.class()?.fitting(declared, owner)? {
                    return Ok(Some(class));
                }
            }
            _ => return Ok(None),
        }
        let (expected, found) = (type_name(declared), self.type_name());
        let hint = if expected == found { " of another class loader" } else { "" };
        fail!(TypeMismatch, "expected {expected}, found {found}{hint}");
    }
}

impl<'a> Class<'a> {
    /// This class or a supertype, if it is what `owner` means by `declared` or a subtype of that.
    /// Asking the loader allocates, so that is left for the names that it could mean otherwise.
    fn fitting(self, declared: &str, owner: &Self) -> Result<Option<Self>> {
        let (own, loader) = (self.descriptor()?, owner.loader()?);
        let namesake = match own == declared {
            true => Some(self.clone()),
            false if declared == "[Ljava/lang/Object;" => {
                // The gaps in the heap are named like arrays of objects.
                let is_of_objects =
                    own.starts_with("[L") && !own.starts_with("[Ljdk/internal/vm/Filler");
                return Ok((is_of_objects || own.starts_with("[[")).then_some(self));
            }
            false => {
                let mut supertypes = self.supertypes().unwrap_or_default().into_iter();
                supertypes.find(|class| class.descriptor().is_ok_and(|it| it == declared))
            }
        };
        if let Some(class) = &namesake {
            // The JVM lets no loader of the application's define a class in `java`.
            let element = declared.trim_start_matches('[');
            let is_reserved = element.len() == 1 || element.starts_with("Ljava/");
            if class.loader().is_ok_and(|its| its == loader || (its.is_none() && is_reserved)) {
                return Ok(namesake);
            }
        }
        match (owner.env().resolve(loader.as_ref(), declared, false), namesake) {
            (Ok(class), _) => Ok(self.is_subtype_of(&class).then_some(class)),
            // With the heap full, the JVM can still list what the loader has resolved before.
            (Err(_), Some(class)) if has_resolved(loader.as_ref(), &class) => Ok(Some(class)),
            (Err(error), _) => Err(error),
        }
    }
}

fn has_resolved(loader: Option<&ClassLoader<'_>>, class: &Class<'_>) -> bool {
    loader.is_some_and(|loader| loader.classes().is_ok_and(|classes| classes.contains(class)))
}
