//! The indexes by which a walk names fields.

use crate::Result;
use crate::java::{Class, Field};

impl<'a> Class<'a> {
    /// The fields in the order of a heap walk's indexes: those of all interfaces, then those of the
    /// superclasses from the top down, then the class's own. The class must be prepared.
    ///
    /// For a [`Field`](super::ReferenceKind::Field), ask the referrer's class. For a
    /// [`StaticField`](super::ReferenceKind::StaticField), the referrer is the class.
    pub fn indexed_fields(&self) -> Result<Vec<Field<'a>>> {
        let lineage: Vec<_> =
            std::iter::successors(Some(self.clone()), Class::superclass).collect();

        // An interface counts once, however many ways it is inherited.
        let (mut interfaces, mut pending) = (Vec::new(), lineage.clone());
        while let Some(class) = pending.pop() {
            for interface in class.interfaces()? {
                if !interfaces.contains(&interface) {
                    pending.push(interface.clone());
                    interfaces.push(interface);
                }
            }
        }

        let mut fields = Vec::new();
        for class in interfaces.iter().chain(lineage.iter().rev()) {
            fields.extend(class.fields()?);
        }
        Ok(fields)
    }
}
