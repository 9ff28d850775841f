//! What a method's code takes for granted about the object in a variable.
//!
//! The verifier infers a variable's type from what is stored in it, which can be narrower than the
//! type that the variable table declares. javac casts before it relies on that; an optimiser may
//! remove the cast. So this follows the object through the code, to each instruction that uses it.

use std::collections::BTreeSet;

use super::flow::{access, successors};
use super::stack::{opcode, operands, shuffle};
use super::{Pool, instruction_starts};
use crate::java::LocalVariable;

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
        let opcode = opcode(self.code, at)?;
        if let Some((pops, order)) = shuffle(opcode) {
            let copies = (0..order.len()).filter(|&to| order[to] == below);
            let moved = below.checked_sub(pops).map(|deeper| deeper + order.len());
            return Some(Fate::Goes(copies.chain(moved).map(Position::Stack).collect()));
        }
        let (operands, pushes) = operands(self.code, at, &self.pool, self.class)?;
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
}
