//! The numbers and attributes that a class file is made of.

use std::borrow::Cow;

use super::{MALFORMED, Result, TOO_LARGE};

/// What is left to read.
pub(super) struct Reader<'c>(pub(super) &'c [u8]);

pub(super) struct Attribute<'c> {
    pub(super) name: u16,
    pub(super) body: Cow<'c, [u8]>,
}

impl<'c> Reader<'c> {
    pub(super) fn bytes(&mut self, len: usize) -> Result<&'c [u8]> {
        let (taken, rest) = self.0.split_at_checked(len).ok_or(MALFORMED)?;
        self.0 = rest;
        Ok(taken)
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        self.bytes(N)?.try_into().map_err(|_| MALFORMED)
    }

    pub(super) fn u8(&mut self) -> Result<u8> {
        self.array().map(u8::from_be_bytes)
    }

    pub(super) fn u16(&mut self) -> Result<u16> {
        self.array().map(u16::from_be_bytes)
    }

    pub(super) fn i32(&mut self) -> Result<i32> {
        self.array().map(i32::from_be_bytes)
    }

    /// Bytes that follow their 32-bit length.
    pub(super) fn block(&mut self) -> Result<&'c [u8]> {
        let len = self.i32()?.try_into().map_err(|_| MALFORMED)?;
        self.bytes(len)
    }

    /// Items that follow their 16-bit count.
    pub(super) fn list<T>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        (0..self.u16()?).map(|_| item(self)).collect()
    }

    pub(super) fn attributes(&mut self) -> Result<Vec<Attribute<'c>>> {
        self.list(|it| Ok(Attribute { name: it.u16()?, body: it.block()?.into() }))
    }

    pub(super) fn finish(self) -> Result {
        if self.0.is_empty() { Ok(()) } else { Err(MALFORMED) }
    }
}

/// A count or an offset, as the format holds it.
pub(super) fn narrow(number: usize) -> Result<u16> {
    number.try_into().map_err(|_| TOO_LARGE)
}

pub(super) fn put(out: &mut Vec<u8>, numbers: &[u16]) {
    out.extend(numbers.iter().flat_map(|number| number.to_be_bytes()));
}

pub(super) fn put_block(out: &mut Vec<u8>, bytes: &[u8]) {
    out.extend((bytes.len() as u32).to_be_bytes());
    out.extend(bytes);
}

/// There are at most 65,535 of them.
pub(super) fn put_attributes(out: &mut Vec<u8>, attributes: &[Attribute<'_>]) {
    put(out, &[attributes.len() as u16]);
    for attribute in attributes {
        put(out, &[attribute.name]);
        put_block(out, &attribute.body);
    }
}
