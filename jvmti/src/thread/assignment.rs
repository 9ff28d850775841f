//! Checks that a frame's code can take the values in its variables. The JVM makes neither check.

use super::Frame;
use crate::classfile::bytecode::{Body, Pool};
use crate::error::fail;
use crate::java::{LocalVariable, Value, signature, type_name};
use crate::{Capabilities, Result};

impl Frame<'_> {
    /// Fails if the code relies on more than `variable` declares, and `value` is not that.
    pub(super) fn check_uses(&self, variable: &LocalVariable, value: &Value<'_>) -> Result {
        if !matches!(value, Value::Object(_)) {
            return Ok(());
        }
        let _loan = self
            .env
            .add_capabilities(Capabilities::GET_BYTECODES | Capabilities::GET_CONSTANT_POOL)?;
        let (method, class) = (self.location().method(), self.location().method().class()?);
        let (descriptor, (_, pool)) = (method.descriptor()?, class.constant_pool()?);
        let body = Body {
            code: &method.bytecode()?,
            pool: Pool::new(&pool),
            variables: &method.local_variables()?,
            class: &class.descriptor()?,
            returns: signature::split_method(&descriptor)?.1,
        };
        let mut needs = Vec::from_iter(body.needs(variable));
        needs.dedup_by(|later, first| later.0 == first.0);
        for (need, at) in needs {
            let fits = |one: &String| value.check_assignable(one, &class).is_ok();
            if !need.contains(&variable.descriptor) && !need.iter().any(fits) {
                let used_as =
                    need.first().map_or("something else".to_owned(), |one| type_name(one));
                fail!(
                    Refused,
                    "{method} uses it as {used_as} without a cast, at index {at}, so it cannot hold {}",
                    value.type_name()
                );
            }
        }
        Ok(())
    }

    /// Fails unless the call could be made again with what the parameters' slots hold now.
    pub(super) fn check_parameters(&self) -> Result {
        let (method, class) = (self.location().method(), self.location().method().class()?);
        for parameter in self.parameters()?.iter().filter(|it| it.may_be_changed) {
            let (slot, declared) = (parameter.slot, &*parameter.descriptor);
            let mut fits = !parameter.is_this && parameter.keeps_its_kind;
            if fits && signature::code(declared) == b'L' {
                let _loan = self.env.add_capabilities(Capabilities::ACCESS_LOCAL_VARIABLES)?;
                // SAFETY: the slot began as a reference, and nothing else has been stored in it.
                let value = unsafe { self.read(slot, declared) };
                fits = value.and_then(|value| value.check_assignable(declared, &class)).is_ok();
            }
            if !fits {
                fail!(
                    Refused,
                    "{method} has reused slot {slot} of its parameters, so it cannot be called again"
                );
            }
        }
        Ok(())
    }
}
