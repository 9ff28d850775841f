//! Counts the native memory that a search takes.
//!
//! Most of it is HotSpot's table of tags, and HotSpot ends the process if it cannot allocate one. So
//! the search must stop by its own count, before any allocation fails.

use std::hint::black_box;

use jvmti::prelude::*;

use super::Request;

/// The JVM's tag, our node, and the node's share of the searches between walks.
const OBJECT_BYTES: u64 = 128;
const TAG_BYTES: u64 = 64;
const REFERENCE_BYTES: u64 = 20;
const ROOT_BYTES: u64 = 128;

pub(crate) const SMALLEST: u64 = 1 << 20;

pub(super) struct Budget {
    pub(super) bytes: u64,
    objects: u64,
    references: u64,
    /// What the previous walk's references took, and this walk's will probably take.
    expected_references: u64,
    /// Whether an object went without a tag that it should have had.
    pub(super) is_spent: bool,
    /// Whether a reference went unrecorded, so that nothing is proved about shorter paths.
    pub(super) has_gaps: bool,
}

impl Budget {
    /// Halves `bytes` until the process can allocate twice as much, since tables grow by doubling
    /// and the JVM's walk needs memory too. The trial touches no page.
    pub(super) fn new(mut bytes: u64) -> Result<Self> {
        let can_allocate = |bytes: u64| {
            let mut trial = Vec::<u8>::new();
            let fits = usize::try_from(bytes).is_ok_and(|it| trial.try_reserve_exact(it).is_ok());
            black_box(&trial);
            fits
        };
        while !can_allocate(bytes.saturating_mul(2).saturating_add(32 << 20)) {
            bytes /= 2;
            if bytes < SMALLEST {
                return Err(Error::other("the process has too little memory left for `find`"));
            }
        }
        let (is_spent, has_gaps) = (false, false);
        Ok(Self { bytes, objects: 0, references: 0, expected_references: 0, is_spent, has_gaps })
    }

    pub(super) fn price(objects: u64, references: u64) -> u64 {
        objects * OBJECT_BYTES + references * REFERENCE_BYTES
    }

    pub(super) fn used(&self) -> u64 {
        self.objects + self.references.max(self.expected_references)
    }

    /// What is left for objects. The last eighth is kept for references that are still to come.
    pub(super) fn left(&self) -> u64 {
        (self.bytes - self.bytes / 8).saturating_sub(self.used())
    }

    /// Whether less than so many eighths are used.
    pub(super) fn is_under(&self, eighths: u64) -> bool {
        self.used() < self.bytes / 8 * eighths
    }

    pub(super) fn charge_objects(&mut self, count: usize) {
        self.objects += count as u64 * OBJECT_BYTES;
    }

    /// For a tag that has no node.
    pub(super) fn charge_tag(&mut self) {
        self.objects += TAG_BYTES;
    }

    pub(super) fn refund_tag(&mut self) {
        self.objects -= TAG_BYTES;
    }

    pub(super) fn refund_references(&mut self) {
        self.expected_references = std::mem::take(&mut self.references);
    }

    pub(super) fn take_object(&mut self, has_memory: bool) -> bool {
        let fits = has_memory && self.left() >= OBJECT_BYTES;
        self.charge_objects(fits.into());
        self.is_spent |= !fits;
        fits
    }

    pub(super) fn take_reference(&mut self, has_memory: bool) -> bool {
        self.take(REFERENCE_BYTES, has_memory)
    }

    pub(super) fn take_root(&mut self) -> bool {
        self.take(ROOT_BYTES, true)
    }

    fn take(&mut self, bytes: u64, has_memory: bool) -> bool {
        let fits = has_memory && self.objects + self.references + bytes <= self.bytes;
        if fits {
            self.references += bytes;
        } else {
            (self.is_spent, self.has_gaps) = (true, true);
        }
        fits
    }

    /// The note on a partial answer: what it `lacks`, and the `effort` and `bytes` that would give more.
    pub(super) fn explain(
        &self,
        request: Request,
        lacks: &str,
        effort: Option<u32>,
        bytes: u64,
    ) -> String {
        let megabytes = |bytes: u64| bytes.div_ceil(1 << 20);
        let (given, asked) = (megabytes(self.bytes), megabytes(request.budget));
        if given < asked {
            return format!(
                "partial answer, as the process could spare only {given}M of budget={asked}M: {lacks}"
            );
        }
        let enough = megabytes(bytes + bytes / 4);
        let advice = match effort {
            Some(effort) if enough <= given => format!("effort={effort}"),
            Some(effort) => format!("effort={effort},budget={enough}M"),
            None => format!("budget={}M", enough.max(2 * given)),
        };
        let effort = request.effort;
        format!("partial answer within effort={effort},budget={given}M: {lacks}. Try {advice}")
    }
}

/// Like `vec!`, which would abort the JVM when memory runs out.
pub(crate) fn filled<T: Clone>(value: T, length: usize) -> Result<Vec<T>> {
    let mut items = Vec::new();
    items.try_reserve_exact(length).map_err(no_memory)?;
    items.resize(length, value);
    Ok(items)
}

pub(crate) fn no_memory(error: std::collections::TryReserveError) -> Error {
    Error::other(format_args!("cannot search the heap's references: {error}"))
}
