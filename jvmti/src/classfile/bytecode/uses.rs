//! What a method's code takes for granted about the object in a variable.
//!
//! The verifier infers a variable's type from what is stored in it, which can be narrower than the
//! type that the variable table declares. javac casts before it relies on that; an optimiser may
//! remove the cast. So this follows the object through the code, to each instruction that uses it.

use std::collections::BTreeSet;

use super::flow::{access, successors, u16_at, width};
use super::{Pool, instruction_starts};
use crate::java::{LocalVariable, signature};

/// The descriptors of which the object must fit one. Empty where no object will do.
pub(crate) type Need = Vec<String>;

pub(crate) struct Body<'b> {
    pub(crate) code: &'b [u8],
    pub(crate) pool: Pool<'b>,
    pub(crate) variables: &'b [LocalVariable],
    /// The descriptors of the method's class and of its result.
    pub(crate) class: &'b str,
    pub(crate) returns: &'b str,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Position {
    Local(u16),
    /// So many slots below the top of the operand stack.
    Stack(usize),
}

/// Before the instruction at an index, a position holds the object, or an element that many array
/// dimensions inside it.
type Fact = (usize, Position, u8);

/// What an instruction does with an operand.
enum Fate {
    Goes(Vec<Position>),
    Needs(Need),
    /// It is an array of references, and an element takes its place.
    Indexed,
}

const OBJECTS: &str = "[Ljava/lang/Object;";

/// The slots that opcodes 0x00 to 0xb1 pop, and that they push, 64 to a line. `?` is a [`shuffle`].
const POPS: &[u8; 178] = b"\
    0000000000000000000000000000000000000000000000222222221212111112\
    2221111222211113434333312???????24242424242424242424121223232324\
    24240111222111222111422441111112222222200011121210";
const PUSHES: &[u8; 178] = b"\
    0111111112211122111121212111112222111122221111121211110000000000\
    0000000000000000000000000???????12121212121212121212121212121212\
    12120212112122121111111110000000000000001000000000";

impl Body<'_> {
    /// Each use of an object that is put in `variable`, with the index of its instruction.
    pub(crate) fn needs(&self, variable: &LocalVariable) -> BTreeSet<(Need, usize)> {
        let (mut needs, mut seen) = (BTreeSet::new(), BTreeSet::new());
        let mut pending = self.throughout(variable, 0);
        let mut entered = BTreeSet::from([(variable.slot, &variable.descriptor, 0)]);
        while let Some(fact @ (at, position, depth)) = pending.pop() {
            if !seen.insert(fact) {
                continue;
            }
            let mut require = |need: Need| {
                let outer = "[".repeat(depth.into());
                needs.insert((need.iter().map(|one| format!("{outer}{one}")).collect(), at));
            };
            let (positions, depth) =
                match self.fate(at, position).unwrap_or(Fate::Needs(Vec::new())) {
                    Fate::Goes(positions) => (positions, depth),
                    Fate::Needs(need) => {
                        require(need);
                        continue;
                    }
                    Fate::Indexed => {
                        require(vec![OBJECTS.to_owned()]);
                        (vec![Position::Stack(0)], depth.saturating_add(1))
                    }
                };
            for next in successors(self.code, at) {
                pending.extend(positions.iter().map(|&position| (next, position, depth)));
                for copy in self.variables.iter().filter(|it| it.scope.contains(&(next as u32))) {
                    if positions.contains(&Position::Local(copy.slot))
                        && entered.insert((copy.slot, &copy.descriptor, depth))
                    {
                        pending.extend(self.throughout(copy, depth));
                    }
                }
            }
        }
        needs
    }

    /// Any instruction in a variable's scope may be a handler's, so the object may be at each.
    fn throughout(&self, variable: &LocalVariable, depth: u8) -> Vec<Fact> {
        let is_in_scope = |at: &usize| {
            let mut alike = self.variables.iter().filter(|it| it.slot == variable.slot);
            alike.any(|it| it.descriptor == variable.descriptor && it.scope.contains(&(*at as u32)))
        };
        let starts = instruction_starts(self.code).filter(is_in_scope);
        starts.map(|at| (at, Position::Local(variable.slot), depth)).collect()
    }

    /// `None` if the instruction takes it for a number, or cannot be read.
    fn fate(&self, at: usize, position: Position) -> Option<Fate> {
        let local = access(self.code, at);
        let below = match (position, local) {
            (Position::Stack(below), _) => below,
            (Position::Local(slot), Some(local)) if local.touches(slot.into()) => {
                return match (local.is_store, local.code) {
                    (true, _) => Some(Fate::Goes(Vec::new())),
                    (false, b'L') => Some(Fate::Goes(vec![position, Position::Stack(0)])),
                    (false, _) => None,
                };
            }
            (Position::Local(_), _) => return Some(Fate::Goes(vec![position])),
        };
        let opcode = self.code[if self.code[at] == 0xc4 { at + 1 } else { at }];
        if let Some((pops, order)) = shuffle(opcode) {
            let copies = (0..order.len()).filter(|&to| order[to] == below);
            let moved = below.checked_sub(pops).map(|deeper| deeper + order.len());
            return Some(Fate::Goes(copies.chain(moved).map(Position::Stack).collect()));
        }
        let (operands, pushes) = self.operands(at, opcode)?;
        let Some(operand) = operands.iter().rev().nth(below) else {
            return Some(Fate::Goes(vec![Position::Stack(below - operands.len() + pushes)]));
        };
        let is_array = below + 1 == operands.len();
        let one_of = |all: &[&str]| Fate::Needs(all.iter().map(|&one| one.to_owned()).collect());
        Some(match (opcode, local) {
            (_, Some(local)) if local.code == b'L' => Fate::Goes(vec![Position::Local(local.slot)]),
            (0x32, _) if is_array => Fate::Indexed,
            (0x33 | 0x54, _) if is_array => one_of(&["[B", "[Z"]),
            (0x2e..=0x35 | 0x4f..=0x56, _) if is_array => {
                let kind = opcode - if opcode < 0x4f { 0x2e } else { 0x4f };
                one_of(&[["[I", "[J", "[F", "[D", OBJECTS, "[B", "[C", "[S"][usize::from(kind)]])
            }
            (0xb0, _) => one_of(&[self.returns]),
            (0xbe, _) => one_of(&[OBJECTS, "[B", "[I", "[C", "[J", "[Z", "[S", "[F", "[D"]),
            (0xbf, _) => one_of(&["Ljava/lang/Throwable;"]),
            // These take any object: aastore, the pops, comparisons, casts and monitors.
            (0x53 | 0x57 | 0x58 | 0xa5 | 0xa6 | 0xc0..=0xc3 | 0xc6 | 0xc7, _) => {
                Fate::Goes(Vec::new())
            }
            _ => Fate::Needs(vec![operand.clone()?]),
        })
    }

    /// The slots that the instruction pops, deepest first, each with the type of reference that the
    /// constant pool declares for it; and how many slots it pushes.
    fn operands(&self, at: usize, opcode: u8) -> Option<(Vec<Option<String>>, usize)> {
        let (pops, pushes) = match opcode {
            ..=0xb1 => (POPS[usize::from(opcode)] - b'0', PUSHES[usize::from(opcode)] - b'0'),
            0xb2..=0xba => return self.member_operands(opcode, u16_at(self.code, at + 1)?),
            0xbb | 0xc9 => (0, 1),
            0xbc..=0xbe | 0xc0 | 0xc1 => (1, 1),
            0xc5 => (*self.code.get(at + 3)?, 1),
            0xc8 => (0, 0),
            _ => (1, 0),
        };
        Some((vec![None; pops.into()], pushes.into()))
    }

    fn member_operands(&self, opcode: u8, index: u16) -> Option<(Vec<Option<String>>, usize)> {
        let (name, descriptor) = self.pool.member(index)?;
        let (takes, gives) = match opcode {
            0xb2 | 0xb4 => (Vec::new(), &*descriptor),
            0xb3 | 0xb5 => (vec![&*descriptor], "V"),
            _ => signature::split_method(&descriptor).ok()?,
        };
        let mut operands = match opcode {
            0xb2 | 0xb3 | 0xb8 | 0xba => Vec::new(),
            0xb7 => vec![(name != "<init>").then(|| self.class.to_owned())],
            _ => vec![Some(self.pool.holder(index)?)],
        };
        for declared in takes {
            let code = signature::code(declared);
            operands.extend(vec![(code == b'L').then(|| declared.to_owned()); width(code)]);
        }
        Some((operands, width(signature::code(gives))))
    }
}

/// For `dup` and its like: the slots that it pops, and from the top down, which of them it pushes.
fn shuffle(opcode: u8) -> Option<(usize, &'static [usize])> {
    Some(match opcode {
        0x59 => (1, &[0, 0]),
        0x5a => (2, &[0, 1, 0]),
        0x5b => (3, &[0, 1, 2, 0]),
        0x5c => (2, &[0, 1, 0, 1]),
        0x5d => (3, &[0, 1, 2, 0, 1]),
        0x5e => (4, &[0, 1, 2, 3, 0, 1]),
        0x5f => (2, &[1, 0]),
        _ => return None,
    })
}
