//! The *cell*: an array in the frame of a call that can be changed, or that has state.
//!
//! It is passed in the place of `this`, so those probes need no native methods of their own. A callback
//! leaves its changes there, each in an array of one element, and the method takes them out. Only a
//! value that was replaced is cast, since a cast can load a class, or fail.
//!
//! A call has no cell while the heap is full. It then runs unheard, and the bridge takes the null.

use super::assembler::{Assembler, Local, op};
use super::bridge;
use super::calls::OBJECT;
use crate::java::signature;

/// The indices of the receiver, of the exception to throw, of the result and of the first argument.
pub(crate) const THIS: usize = 0;
pub(crate) const THROWN: usize = 1;
pub(crate) const RESULT: usize = 2;
pub(crate) const ARGUMENTS: usize = 3;

pub(super) const TYPE: &str = "[Ljava/lang/Object;";

/// Loads what a callback has left at `index`, or null.
pub(super) fn element<'o, 'p>(
    out: &'o mut Assembler<'p>,
    bridge: &str,
    cell: Local,
    index: usize,
) -> &'o mut Assembler<'p> {
    out.load(cell).int(index as i32).call(bridge, "get", bridge::GET_OBJECT)
}

/// Loads the replacement at `index`, as the type `declared`.
pub(super) fn replacement<'o, 'p>(
    out: &'o mut Assembler<'p>,
    cell: Local,
    index: usize,
    declared: &str,
) -> &'o mut Assembler<'p> {
    let letter = signature::code(declared);
    let (array, load) = match letter {
        b'L' => (TYPE, op::AALOAD),
        b'J' => ("[J", op::LALOAD),
        b'F' => ("[F", op::FALOAD),
        b'D' => ("[D", op::DALOAD),
        _ => ("[I", op::IALOAD),
    };
    out.load(cell).int(index as i32).ops(&[op::AALOAD]).cast(array).int(0).ops(&[load]);
    if letter == b'L' && declared != OBJECT { out.cast(declared) } else { out }
}
