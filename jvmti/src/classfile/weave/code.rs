//! A `Code` attribute, and what the JVM's verifiers will make of it.

use std::collections::BTreeSet;

use super::Result;
use super::assembler::{Local, op};
use super::reader::{Attribute, Reader};
use crate::classfile::bytecode::flow::{access, successors};
use crate::classfile::bytecode::{Pool, has_subroutines, instruction_len, instruction_starts};

pub(super) struct Code<'c> {
    pub(super) max_stack: u16,
    pub(super) max_locals: u16,
    pub(super) code: &'c [u8],
    pub(super) handlers: Vec<Handler>,
    pub(super) attributes: Vec<Attribute<'c>>,
}

pub(super) struct Handler {
    pub(super) start: usize,
    pub(super) end: usize,
    pub(super) target: usize,
    pub(super) class: u16,
}

impl<'c> Code<'c> {
    pub(super) fn parse(body: &'c [u8]) -> Result<Self> {
        let mut reader = Reader(body);
        let (max_stack, max_locals, code) = (reader.u16()?, reader.u16()?, reader.block()?);
        let handlers = reader.list(|it| {
            let [start, end, target] = [it.u16()?, it.u16()?, it.u16()?].map(usize::from);
            Ok(Handler { start, end, target, class: it.u16()? })
        })?;
        let attributes = reader.attributes()?;
        reader.finish().map(|()| Self { max_stack, max_locals, code, handlers, attributes })
    }

    /// The bodies of its attributes of this name.
    pub(super) fn tables<'t>(
        &'t self,
        pool: &'t Pool<'_>,
        name: &'t str,
    ) -> impl Iterator<Item = &'t [u8]> {
        let named =
            self.attributes.iter().filter(move |it| pool.text(it.name) == Some(name.into()));
        named.map(|it| &*it.body)
    }

    /// Where each line begins, and its number.
    pub(super) fn lines(&self, pool: &Pool<'_>) -> Result<Vec<(usize, u16)>> {
        let read = |table| Reader(table).list(|row| Ok((row.u16()?.into(), row.u16()?)));
        Ok(self.tables(pool, "LineNumberTable").map(read).collect::<Result<Vec<_>>>()?.concat())
    }

    /// Whether the verifier that reads stack map frames will give up on it.
    pub(super) fn lacks_frames(&self, pool: &Pool<'_>) -> bool {
        let is_straight = |at| {
            let next = at + instruction_len(self.code, at).unwrap_or(0);
            successors(self.code, at) == Vec::from_iter((next < self.code.len()).then_some(next))
        };
        let needs_frames =
            || !self.handlers.is_empty() || !instruction_starts(self.code).all(is_straight);
        has_subroutines(self.code)
            || (self.tables(pool, "StackMapTable").next().is_none() && needs_frames())
    }

    /// Whether references from two places can meet in a variable, or as the result.
    pub(super) fn mixes_references(&self, parameters: &[Local]) -> bool {
        let given = parameters.iter().filter(|it| it.0 == b'L').map(|it| Some(it.1));
        let mut filled = BTreeSet::from_iter(given);
        let fills = |at| match access(self.code, at) {
            Some(it) if it.is_store && it.code == b'L' => Some(Some(it.slot)),
            _ => (self.code[at] == op::ARETURN).then_some(None),
        };
        instruction_starts(self.code).filter_map(fills).any(|slot| !filled.insert(slot))
    }
}
