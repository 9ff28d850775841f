//! A frame's parameters, which its descriptor places and types without a variable table.

use super::Frame;
use crate::classfile::bytecode::{flow, has_subroutines};
use crate::error::fail;
use crate::java::{Modifiers, Value, signature};
use crate::{Capabilities, Result};

/// A parameter or `this`. An optimiser gives the slot of one that is no longer needed to any other
/// variable.
pub(super) struct Parameter {
    pub(super) slot: u16,
    pub(super) descriptor: String,
    pub(super) is_this: bool,
    /// Whether the code can have stored anything there on its way to the frame's location.
    pub(super) may_be_changed: bool,
    /// Whether all that it can have stored is of the same kind: a reference, an `int` and so on.
    pub(super) keeps_its_kind: bool,
}

impl<'a> Frame<'a> {
    /// The values that the method's parameters have now, without `this`. Needs
    /// [`ACCESS_LOCAL_VARIABLES`](Capabilities::ACCESS_LOCAL_VARIABLES), but no `javac -g`.
    ///
    /// Fails with [`Unsupported`](crate::ErrorKind::Unsupported) for a native method, and with
    /// [`NotFound`](crate::ErrorKind::NotFound) if optimised bytecode may have put another kind of
    /// value in a parameter's place. If the method does have a variable table, the JVM refuses the
    /// parameters that are missing from it, such as the first two of an enum's constructor.
    ///
    /// ```
    /// # use jvmti::prelude::*;
    /// # fn method_entry(vm: &Live, method: &Method<'_>) -> Result {
    /// let arguments: Vec<String> = vm.frame(0)?.arguments()?.iter().map(Value::to_string).collect();
    /// vm.warn(format_args!("{method}({})", arguments.join(", ")));
    /// # Ok(()) }
    /// ```
    pub fn arguments(&self) -> Result<Vec<Value<'a>>> {
        let method = self.location().method();
        if self.location().index().is_none() {
            fail!(Unsupported, "the JVM does not show the arguments of the native method {method}");
        }
        let parameters = self.parameters()?;
        self.check_unchanged()?;
        let read = |parameter: &Parameter| {
            if !parameter.keeps_its_kind {
                fail!(NotFound, "the code has reused its slot for another kind of value");
            }
            // SAFETY: the slot began with this kind of value, and no other has been stored in it.
            unsafe { self.read(parameter.slot, &parameter.descriptor) }
        };
        let numbered = (1..).zip(parameters.iter().filter(|it| !it.is_this));
        numbered
            .map(|(position, parameter)| {
                read(parameter)
                    .map_err(|error| error.context(format_args!("argument {position} of {method}")))
            })
            .collect()
    }

    /// Empty for a native method.
    pub(super) fn parameters(&self) -> Result<Vec<Parameter>> {
        let method = self.location().method();
        let Some(index) = self.location().index() else { return Ok(Vec::new()) };
        let _loan = self.env.add_capabilities(Capabilities::GET_BYTECODES)?;
        let (descriptor, receiver, slots) =
            (method.descriptor()?, method.class()?.descriptor()?, method.argument_slots()?);
        let is_parameter = |store: flow::Access| usize::from(store.slot) < slots;
        let bytecode = method.bytecode()?;
        let stores = flow::stores_before(&bytecode, index as usize, is_parameter);
        let is_sure = |store: &flow::Access| store.code != b'L' || !has_subroutines(&bytecode);
        let receiver = (!method.modifiers()?.contains(Modifiers::STATIC)).then_some(&*receiver);
        let mut next = 0;
        let describe = |declared: &str| {
            let code = match signature::code(declared) {
                b'Z' | b'B' | b'C' | b'S' => b'I',
                code => code,
            };
            let (slot, own) = (next as u16, next..next + flow::width(code));
            next = own.end;
            let mut stores = stores.iter().filter(|it| own.clone().any(|slot| it.touches(slot)));
            Parameter {
                slot,
                descriptor: declared.to_owned(),
                is_this: slot == 0 && receiver.is_some(),
                may_be_changed: stores.clone().next().is_some(),
                keeps_its_kind: stores
                    .all(|store| (store.slot, store.code) == (slot, code) && is_sure(store)),
            }
        };
        let declared = receiver.into_iter().chain(signature::split_method(&descriptor)?.0);
        Ok(declared.map(describe).collect())
    }
}
