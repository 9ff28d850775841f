//! The type check that JNI and JVMTI leave to their caller.

use super::{Class, Value, signature, type_name};
use crate::Result;
use crate::error::fail;

impl Value<'_> {
    /// Fails unless this value may be stored where `owner` declares the type `declared`.
    ///
    /// A name is not enough, because two loaders can each define a class under it. So the name is
    /// resolved through the loader of `owner`, as the JVM would.
    pub(crate) fn check_assignable(&self, declared: &str, owner: &Class<'_>) -> Result {
        let fits = match self {
            _ if self.to_raw().0 != signature::code(declared) => false,
            Value::Object(object) if declared != "Ljava/lang/Object;" => {
                let (class, loader) = (object.class()?, owner.loader()?);
                let is_exact = class.descriptor()? == declared && class.loader()? == loader;
                is_exact
                    || class.is_subtype_of(&owner.env().resolve(
                        loader.as_ref(),
                        declared,
                        false,
                    )?)
            }
            _ => true,
        };
        if !fits {
            let (expected, found) = (type_name(declared), self.type_name());
            let hint = if expected == found { " of another class loader" } else { "" };
            fail!(TypeMismatch, "expected {expected}, found {found}{hint}");
        }
        Ok(())
    }
}
