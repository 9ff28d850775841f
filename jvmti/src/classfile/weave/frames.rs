//! Reads and writes a method's stack map frames.

use super::constants::Constants;
use super::reader::{Reader, narrow, put};
use super::slots::Slot;
use super::{MALFORMED, Result, TOO_LARGE};
use crate::java::signature;

/// A frame takes a byte for each variable, so many frames of many variables could take gigabytes.
const MOST_BYTES: usize = 1 << 22;

/// The type of a variable or of a value on the stack: a tag, and the index or offset that some have.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Kind(u8, u16);

const OBJECT: u8 = 7;
const NEW: u8 = 8;

impl Kind {
    const UNUSABLE: Self = Self(0, 0);
    pub(super) const UNFINISHED_THIS: Self = Self(6, 0);

    pub(super) fn class(index: u16) -> Self {
        Self(OBJECT, index)
    }

    pub(super) fn of(descriptor: &str, constants: &mut Constants) -> Self {
        match signature::code(descriptor) {
            b'L' => Self::class(constants.class(signature::internal_name(descriptor))),
            b'F' => Self(2, 0),
            b'D' => Self(3, 0),
            b'J' => Self(4, 0),
            _ => Self(1, 0),
        }
    }

    pub(super) fn slot(self) -> Slot {
        match self {
            Self::UNUSABLE => Slot::Unusable,
            Self::UNFINISHED_THIS => Slot::Unfinished(None),
            Self(NEW, at) => Slot::Unfinished(Some(at)),
            Self(tag @ 1..=4, _) => Slot::Holds(b"IFDJ"[usize::from(tag) - 1]),
            _ => Slot::Holds(b'L'),
        }
    }

    fn read(reader: &mut Reader<'_>, moved: &impl Fn(usize) -> Result<u16>) -> Result<Self> {
        match reader.u8()? {
            tag @ ..OBJECT => Ok(Self(tag, 0)),
            OBJECT => Ok(Self(OBJECT, reader.u16()?)),
            NEW => Ok(Self(NEW, moved(reader.u16()?.into())?)),
            _ => Err(MALFORMED),
        }
    }
}

/// `locals`, with `added` from the slot `first` on.
pub(super) fn extended(locals: &[Kind], first: u16, added: &[Kind]) -> Result<Vec<Kind>> {
    let used: usize = locals.iter().map(|kind| if let 3 | 4 = kind.0 { 2 } else { 1 }).sum();
    let gap = usize::from(first).checked_sub(used).ok_or(MALFORMED)?;
    let gap = vec![Kind::UNUSABLE; if added.is_empty() { 0 } else { gap }];
    Ok([locals, &gap, added].concat())
}

/// Calls `each` with the offset, the variables and the stack of each frame in `table`. The method
/// begins with `locals`. `moved` gives the new offset of an instruction.
pub(super) fn expand(
    table: &[u8],
    mut locals: Vec<Kind>,
    moved: impl Fn(usize) -> Result<u16>,
    mut each: impl FnMut(usize, &[Kind], &[Kind]) -> Result,
) -> Result {
    let (mut reader, mut next) = (Reader(table), 0);
    let kind = |reader: &mut Reader<'_>| Kind::read(reader, &moved);
    for _ in 0..reader.u16()? {
        let form = reader.u8()?;
        let distance = if form < 128 { u16::from(form % 64) } else { reader.u16()? };
        let mut stack = Vec::new();
        match form {
            0..64 | 251 => {}
            64..128 | 247 => stack.push(kind(&mut reader)?),
            128..247 => return Err(MALFORMED),
            248..251 => {
                locals.truncate(locals.len().checked_sub((251 - form).into()).ok_or(MALFORMED)?)
            }
            252..255 => {
                (251..form).try_for_each(|_| kind(&mut reader).map(|it| locals.push(it)))?
            }
            255 => (locals, stack) = (reader.list(kind)?, reader.list(kind)?),
        }
        let at = next + usize::from(distance);
        each(at, &locals, &stack)?;
        next = at + 1;
    }
    reader.finish()
}

/// A new table. Frames are added in the order of their offsets.
#[derive(Default)]
pub(super) struct Table {
    bytes: Vec<u8>,
    count: usize,
    next: usize,
    locals: Option<Vec<Kind>>,
    /// How many variables all the frames have had.
    work: usize,
}

impl Table {
    pub(super) fn add(&mut self, at: usize, locals: Vec<Kind>, stack: &[Kind]) -> Result {
        let distance = narrow(at.checked_sub(self.next).ok_or(MALFORMED)?)?;
        let is_short = self.locals.as_ref() == Some(&locals) && stack.len() < 2;
        self.bytes.push(if is_short { [251, 247][stack.len()] } else { 255 });
        put(&mut self.bytes, &[distance]);
        if !is_short {
            put(&mut self.bytes, &[narrow(locals.len())?]);
            self.write(&locals);
            put(&mut self.bytes, &[narrow(stack.len())?]);
        }
        self.write(stack);
        (self.count, self.next, self.work) = (self.count + 1, at + 1, self.work + locals.len());
        self.locals = Some(locals);
        if self.work > MOST_BYTES { Err(TOO_LARGE) } else { Ok(()) }
    }

    fn write(&mut self, kinds: &[Kind]) {
        for &Kind(tag, number) in kinds {
            self.bytes.push(tag);
            if tag >= OBJECT {
                put(&mut self.bytes, &[number]);
            }
        }
    }

    /// The attribute's body, unless there are no frames.
    pub(super) fn finish(self) -> Result<Option<Vec<u8>>> {
        let count = narrow(self.count)?;
        Ok((count > 0).then(|| [&count.to_be_bytes(), &self.bytes[..]].concat()))
    }
}
