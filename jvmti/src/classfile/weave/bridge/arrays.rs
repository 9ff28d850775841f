//! The bridge's methods for the arrays of cells and lines. In Java they would read:
//!
//! ```text
//! public static Object[] cell(int length) {
//!     try { return gates[HEAP] != 0 ? null : new Object[length]; }
//!     catch (OutOfMemoryError e) { rest(); return null; }
//! }
//!
//! public static Object[] open(int gate, int length) {
//!     the same, but null if gates[gate] != 0 too, and with new long[length] as its first element
//! }
//!
//! public static Object get(Object[] array, int index) {
//!     return array == null ? null : array[index];
//! }
//!
//! public static Object[] put(Object[] array, Object or long value, int index) {
//!     if (array != null) array[index], or array[0][index] = value;
//!     return array;
//! }
//!
//! public static void obey(Object[] cell, long token) {
//!     if (get(cell, THROWN) != null) throw (Throwable) get(cell, THROWN);
//!     if (token == DENIED) throw new SecurityException(…);
//! }
//!
//! public static void line(Object[] values, int names, int site) {
//!     try { if (values != null) enter(site, put(values, names, 0)); }
//!     catch (VirtualMachineError e) {}
//! }
//! ```

use super::super::assembler::{Assembler, Local, op};
use super::super::cell;
use super::{DENIED, GATES, GET, HEAP, Writer, add_words, enter};
use crate::classfile::bytecode::flow::width;

const ARRAY: Local = Local(b'L', 0);
const DENIAL: &str = "an agent's check of this call has failed";

impl Writer<'_> {
    /// Returns null if the gate that `index` loads is shut.
    fn pass(&self, out: &mut Assembler<'_>, index: impl FnOnce(&mut Assembler<'_>)) {
        // A plain read could be lifted out of a loop, which would then never see the gate open.
        self.unsafely(out, ("getLongVolatile", GET.1), |out| {
            index(out.ops(&[op::ACONST_NULL]).long(self.counters.gates as i64));
            add_words(out);
        });
        out.long(0).ops(&[op::LCMP]).unless(op::IFEQ, |out| {
            out.ops(&[op::ACONST_NULL]).give(b'L');
        });
    }

    pub(super) fn cell(&self, out: &mut Assembler<'_>) {
        self.pass(out, |out| _ = out.int(HEAP as i32));
        out.load(Local(b'I', 0)).new_objects().give(b'L');
    }

    pub(super) fn open(&self, out: &mut Assembler<'_>) {
        let (gate, length) = (Local(b'I', 0), Local(b'I', 1));
        self.pass(out, |out| _ = out.load(gate).int(GATES as i32 - 1).ops(&[op::IAND]));
        self.pass(out, |out| _ = out.int(HEAP as i32));
        out.load(length).new_objects().ops(&[op::DUP]).int(0);
        out.load(length).ops(&[op::NEWARRAY, op::OF_LONG, op::AASTORE]).give(b'L');
    }

    pub(super) fn line(&self, out: &mut Assembler<'_>) {
        let (names, site) = (Local(b'I', 1), Local(b'I', 2));
        out.load(ARRAY).unless(op::IFNULL, |out| {
            bits(out).int(0).load(names).ops(&[op::I2L, op::LASTORE]);
            out.load(site).load(ARRAY).call(self.name, "enter", &enter(false)).ops(&[op::POP2]);
        });
        out.give(b'V');
    }

    pub(super) fn obey(&self, out: &mut Assembler<'_>) {
        const EXCEPTION: &str = "java/lang/SecurityException";
        cell::element(out, self.name, ARRAY, cell::THROWN).unless(op::IFNULL, |out| {
            cell::element(out, self.name, ARRAY, cell::THROWN);
            out.cast("Ljava/lang/Throwable;").ops(&[op::ATHROW]);
        });
        out.load(Local(b'J', 1)).long(DENIED as i64).ops(&[op::LCMP]).unless(op::IFNE, |out| {
            let (class, message) = (out.constants.class(EXCEPTION), out.constants.string(DENIAL));
            out.with(op::NEW, class).ops(&[op::DUP]).with(op::LDC_W, message);
            out.member(op::INVOKESPECIAL, EXCEPTION, "<init>", "(Ljava/lang/String;)V");
            out.ops(&[op::ATHROW]);
        });
        out.give(b'V');
    }
}

/// Loads the array that has a line's primitives.
fn bits<'o, 'p>(out: &'o mut Assembler<'p>) -> &'o mut Assembler<'p> {
    out.load(ARRAY).int(0).ops(&[op::AALOAD]).cast("[J")
}

pub(super) fn get_value(out: &mut Assembler<'_>) {
    out.load(ARRAY).unless(op::IFNULL, |out| {
        out.load(ARRAY).load(Local(b'I', 1)).ops(&[op::AALOAD]).give(b'L');
    });
    out.ops(&[op::ACONST_NULL]).give(b'L');
}

pub(super) fn put_value(out: &mut Assembler<'_>, letter: u8) {
    let (value, index) = (Local(letter, 1), Local(b'I', 1 + width(letter) as u16));
    out.load(ARRAY).unless(op::IFNULL, |out| match letter {
        b'L' => _ = out.load(ARRAY).load(index).load(value).ops(&[op::AASTORE]),
        _ => _ = bits(out).load(index).load(value).ops(&[op::LASTORE]),
    });
    out.load(ARRAY).give(b'L');
}
