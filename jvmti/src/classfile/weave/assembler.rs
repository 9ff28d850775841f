//! Writes instructions.

use super::constants::Constants;
use super::reader::put;
use crate::classfile::bytecode::{ASIDE_BEGINS, ASIDE_ENDS};
use crate::java::signature;

/// The opcodes that are named outside this file.
pub(super) mod op {
    macro_rules! opcodes {
        ($($name:ident = $value:literal),+ $(,)?) => {
            $(pub(in super::super) const $name: u8 = $value;)+
        };
    }

    opcodes! {
        ACONST_NULL = 0x01, LCONST_0 = 0x09, BIPUSH = 0x10, SIPUSH = 0x11, LDC_W = 0x13,
        IALOAD = 0x2e, LALOAD = 0x2f, FALOAD = 0x30, DALOAD = 0x31, AALOAD = 0x32,
        LASTORE = 0x50, AASTORE = 0x53, POP = 0x57, POP2 = 0x58, DUP = 0x59, DUP2 = 0x5c,
        SWAP = 0x5f, IADD = 0x60, LADD = 0x61, LSUB = 0x65, LMUL = 0x69, ISHL = 0x78, IUSHR = 0x7c, IAND = 0x7e,
        LAND = 0x7f, I2L = 0x85, L2I = 0x88, LCMP = 0x94, IFEQ = 0x99, IFNE = 0x9a, IFLT = 0x9b,
        GOTO = 0xa7, JSR = 0xa8,
        TABLESWITCH = 0xaa, LOOKUPSWITCH = 0xab, IRETURN = 0xac, ARETURN = 0xb0, RETURN = 0xb1, GETSTATIC = 0xb2,
        PUTSTATIC = 0xb3, INVOKEVIRTUAL = 0xb6, INVOKESPECIAL = 0xb7, INVOKESTATIC = 0xb8,
        NEW = 0xbb, NEWARRAY = 0xbc, ANEWARRAY = 0xbd, ATHROW = 0xbf, CHECKCAST = 0xc0,
        MONITORENTER = 0xc2, MONITOREXIT = 0xc3, IFNULL = 0xc6, IFNONNULL = 0xc7, GOTO_W = 0xc8, JSR_W = 0xc9,
    }

    /// The operand of `newarray`.
    pub(in super::super) const OF_LONG: u8 = 11;

    /// The one that returns a value of this type.
    pub(in super::super) fn returning(letter: u8) -> u8 {
        IRETURN + super::rank(letter)
    }
}

/// A local variable: the descriptor letter of its type, and its slot.
#[derive(Clone, Copy)]
pub(super) struct Local(pub(super) u8, pub(super) u16);

/// The place of a type in each family of opcodes.
fn rank(letter: u8) -> u8 {
    match letter {
        b'J' => 1,
        b'F' => 2,
        b'D' => 3,
        b'L' => 4,
        b'V' => 5,
        _ => 0,
    }
}

pub(super) struct Assembler<'p> {
    pub(super) code: Vec<u8>,
    pub(super) constants: &'p mut Constants,
}

impl<'p> Assembler<'p> {
    pub(super) fn new(constants: &'p mut Constants) -> Self {
        Self { code: Vec::new(), constants }
    }

    pub(super) fn here(&self) -> usize {
        self.code.len()
    }

    pub(super) fn ops(&mut self, bytes: &[u8]) -> &mut Self {
        self.code.extend(bytes);
        self
    }

    pub(super) fn with(&mut self, opcode: u8, operand: u16) -> &mut Self {
        self.code.push(opcode);
        put(&mut self.code, &[operand]);
        self
    }

    /// It takes no constant: HotSpot merges the pools of a class's versions, and crashes once they
    /// overflow (JDK-8311076).
    pub(super) fn int(&mut self, value: i32) -> &mut Self {
        let low = value as i16;
        let high = value.wrapping_sub(low.into()) >> 16;
        if high == 0 {
            return self.with(op::SIPUSH, low as u16);
        }
        self.with(op::SIPUSH, high as u16).ops(&[op::BIPUSH, 16, op::ISHL]);
        self.with(op::SIPUSH, low as u16).ops(&[op::IADD])
    }

    pub(super) fn long(&mut self, value: i64) -> &mut Self {
        if let 0 | 1 = value {
            return self.ops(&[op::LCONST_0 + value as u8]);
        }
        let index = self.constants.long(value);
        self.with(0x14, index) // ldc2_w
    }

    pub(super) fn load(&mut self, local: Local) -> &mut Self {
        self.variable(0x15, 0x1a, local)
    }

    pub(super) fn store(&mut self, local: Local) -> &mut Self {
        self.variable(0x36, 0x3b, local)
    }

    fn variable(&mut self, plain: u8, short: u8, Local(letter, slot): Local) -> &mut Self {
        match u8::try_from(slot) {
            Ok(slot @ ..4) => self.ops(&[short + 4 * rank(letter) + slot]),
            Ok(slot) => self.ops(&[plain + rank(letter), slot]),
            Err(_) => self.ops(&[0xc4]).with(plain + rank(letter), slot), // wide
        }
    }

    /// Returns a value of this type.
    pub(super) fn give(&mut self, letter: u8) -> &mut Self {
        self.ops(&[op::returning(letter)])
    }

    /// An instruction about a field or a method.
    pub(super) fn member(&mut self, opcode: u8, class: &str, name: &str, kind: &str) -> &mut Self {
        let index = self.constants.member(class, name, kind);
        self.with(opcode, index)
    }

    pub(super) fn call(&mut self, class: &str, name: &str, descriptor: &str) -> &mut Self {
        self.member(op::INVOKESTATIC, class, name, descriptor)
    }

    pub(super) fn cast(&mut self, descriptor: &str) -> &mut Self {
        let class = self.constants.class(signature::internal_name(descriptor));
        self.with(op::CHECKCAST, class)
    }

    /// Takes a length off the stack, and leaves an `Object[]`.
    pub(super) fn new_objects(&mut self) -> &mut Self {
        let element = self.constants.class("java/lang/Object");
        self.with(op::ANEWARRAY, element)
    }

    /// Marks code that has a branch, or stands amid the method's own, so that a breakpoint can be
    /// followed past it.
    pub(super) fn aside(&mut self, body: impl FnOnce(&mut Self)) -> &mut Self {
        body(self.ops(ASIDE_BEGINS));
        self.ops(ASIDE_ENDS)
    }

    /// Writes `body` after a branch that leaps over it.
    pub(super) fn unless(&mut self, branch: u8, body: impl FnOnce(&mut Self)) -> &mut Self {
        let at = self.here();
        body(self.with(branch, 0));
        let distance = (self.here() - at) as u16;
        self.code[at + 1..at + 3].copy_from_slice(&distance.to_be_bytes());
        self
    }
}
