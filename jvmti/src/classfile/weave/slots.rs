//! What the variables and the stack hold before each instruction, as far as a probe needs to know.
//!
//! The variable table cannot tell: compilers write ones that name a variable before it is set, or with
//! the wrong type. So this follows the code as a verifier does, but takes all references for one type.
//! Where a stack map frame knows less, the frame holds.

use std::collections::BTreeSet;

use super::assembler::{Local, op};
use super::code::Code;
use super::constants::Constants;
use super::frames::{self, Kind};
use super::subject::Subject;
use super::{MALFORMED, Reason, Result};
use crate::classfile::bytecode::flow::{access, successors, u16_at, width};
use crate::classfile::bytecode::stack::{opcode, operands, shuffle};
use crate::classfile::bytecode::{instruction_len, instruction_starts};

/// How many slots may be visited for one method, which bounds the memory too.
const MOST_WORK: usize = 1 << 24;
const TOO_INTRICATE: Reason = "it has too many instructions, variables and handlers to follow";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Slot {
    Unusable,
    /// A variable's descriptor letter, with `I` for all that are like `int`.
    Holds(u8),
    /// An object whose constructor has not run: `this`, or one from the `new` at this offset.
    Unfinished(Option<u16>),
}

/// On the stack only sizes matter: a whole value, or either half of a `long` or a `double`.
const WHOLE: Slot = Slot::Holds(b'L');
const HALF: Slot = Slot::Holds(b'J');

#[derive(Clone, PartialEq)]
pub(super) struct State {
    locals: Vec<Slot>,
    stack: Vec<Slot>,
    /// How many monitors the method has entered.
    pub(super) monitors: u8,
}

impl State {
    fn of_frame(locals: &[Kind], stack: &[Kind], max_locals: u16, monitors: u8) -> Self {
        let mut state = Self { locals: Vec::new(), stack: Vec::new(), monitors };
        for slot in locals.iter().map(|kind| kind.slot()) {
            state.locals.push(slot);
            state.locals.extend(is_wide(slot).then_some(Slot::Unusable));
        }
        state.locals.resize(max_locals.into(), Slot::Unusable);
        stack.iter().for_each(|kind| state.push(kind.slot()));
        state
    }

    /// Whether the verifier lets a variable be loaded and passed on.
    pub(super) fn has(&self, Local(letter, slot): Local) -> bool {
        let letter = if b"JFDL".contains(&letter) { letter } else { b'I' };
        self.locals.get(usize::from(slot)) == Some(&Slot::Holds(letter))
    }

    /// The instructions that empty the stack, once so many slots have been taken off it.
    pub(super) fn pops(&self, taken: usize) -> Vec<u8> {
        let (mut pops, mut slots) = (Vec::new(), self.stack.iter().rev().skip(taken));
        while let Some(&slot) = slots.next() {
            pops.push(if slot == HALF && slots.next().is_some() { op::POP2 } else { op::POP });
        }
        pops
    }

    fn push(&mut self, slot: Slot) {
        match slot {
            _ if is_wide(slot) => self.stack.extend([HALF; 2]),
            Slot::Holds(_) => self.stack.push(WHOLE),
            _ => self.stack.push(slot),
        }
    }

    /// The deepest comes first.
    fn pop(&mut self, count: usize) -> Option<Vec<Slot>> {
        Some(self.stack.split_off(self.stack.len().checked_sub(count)?))
    }

    fn store(&mut self, index: usize, slot: Slot) -> Option<()> {
        *self.locals.get_mut(index)? = slot;
        if is_wide(slot) {
            *self.locals.get_mut(index + 1)? = Slot::Unusable;
        }
        if index > 0 && is_wide(self.locals[index - 1]) {
            self.locals[index - 1] = Slot::Unusable;
        }
        Some(())
    }

    /// Runs one instruction.
    fn step(&mut self, subject: &Subject<'_>, code: &[u8], at: usize) -> Option<()> {
        let opcode = opcode(code, at)?;
        if let Some((pops, order)) = shuffle(opcode) {
            let popped = self.pop(pops)?;
            self.stack.extend(order.iter().rev().map(|below| popped[pops - 1 - below]));
            return Some(());
        }
        let (pops, pushes) = operands(code, at, subject.pool, "")?;
        let popped = self.pop(pops.len())?;
        match (access(code, at), opcode, popped.first()) {
            (Some(it), _, Some(&value)) if it.is_store => {
                let is_plain = matches!(value, Slot::Holds(_));
                self.store(it.slot.into(), if is_plain { Slot::Holds(it.code) } else { value })?;
            }
            (Some(it), ..) if it.code == b'L' => self.push(*self.locals.get(usize::from(it.slot))?),
            (_, op::MONITORENTER, _) => self.monitors = self.monitors.saturating_add(1),
            // One that is not known yet must stay so, or each turn of a loop would lower it.
            (_, op::MONITOREXIT, _) => {
                self.monitors -= u8::from((1..u8::MAX).contains(&self.monitors))
            }
            (_, op::NEW, _) => self.push(Slot::Unfinished(Some(at.try_into().ok()?))),
            (_, op::JSR | op::JSR_W, _) => self.push(Slot::Unusable),
            (_, op::INVOKESPECIAL, Some(made @ Slot::Unfinished(_)))
                if subject.pool.member(u16_at(code, at + 1)?)?.0 == "<init>" =>
            {
                for slot in self.locals.iter_mut().chain(&mut self.stack).filter(|it| *it == made) {
                    *slot = Slot::Holds(b'L');
                }
            }
            _ => self.stack.extend(vec![if pushes == 2 { HALF } else { WHOLE }; pushes]),
        }
        Some(())
    }

    /// What is left after the subroutine that was just called, which may have set any variable.
    fn after_subroutine(mut self, code: &[u8]) -> Option<Self> {
        self.pop(1)?;
        let stores = instruction_starts(code).filter_map(|at| access(code, at));
        for store in stores.filter(|it| it.is_store) {
            let first = usize::from(store.slot);
            (first..first + width(store.code)).try_for_each(|it| self.store(it, Slot::Unusable))?;
        }
        Some(self)
    }
}

/// Whether control can pass to the instruction that follows. A subroutine need not return.
fn goes_on(code: &[u8], at: usize) -> bool {
    !matches!(opcode(code, at), Some(op::GOTO..=op::RETURN | op::ATHROW | op::GOTO_W | op::JSR_W))
}

fn is_wide(slot: Slot) -> bool {
    matches!(slot, Slot::Holds(b'J' | b'D'))
}

/// By offset. Code that nothing reaches and no frame describes has no state.
#[derive(Default)]
pub(super) struct States {
    all: Vec<Option<State>>,
    /// What can follow each instruction, by a throw too.
    next: Vec<Vec<usize>>,
    pending: Vec<usize>,
    work: usize,
}

impl States {
    pub(super) fn of(
        subject: &Subject<'_>,
        method: &Code<'_>,
        constants: &mut Constants,
    ) -> Result<Self> {
        let Code { code, max_locals, .. } = *method;
        let (all, next) = (vec![None; code.len()], vec![Vec::new(); code.len()]);
        let mut states = Self { all, next, ..Self::default() };
        let first = subject.first_frame(constants)?;
        states.reach(0, State::of_frame(&first, &[], max_locals, 0))?;
        for table in method.tables(subject.pool, "StackMapTable").filter(|_| subject.has_frames) {
            let add = |at, locals: &[Kind], stack: &[Kind]| {
                // A frame does not tell of monitors, so the ways to it decide.
                states.reach(at, State::of_frame(locals, stack, max_locals, u8::MAX))
            };
            frames::expand(table, first.clone(), |at| Ok(at as u16), add)?;
        }
        while let Some(at) = states.pending.pop() {
            let before = states.at(at).cloned().ok_or(MALFORMED)?;
            let mut after = before.clone();
            after.step(subject, code, at).ok_or(MALFORMED)?;
            states.charge(method.handlers.len())?;
            states.next[at] = successors(code, at);
            // It would run on into what a probe appends.
            if instruction_len(code, at).is_none_or(|len| at + len >= code.len())
                && goes_on(code, at)
            {
                return Err(MALFORMED);
            }
            for nth in 0..states.next[at].len() {
                let state = match (code[at], nth) {
                    (op::JSR | op::JSR_W, 1) => {
                        states.charge(code.len())?;
                        after.clone().after_subroutine(code).ok_or(MALFORMED)?
                    }
                    _ => after.clone(),
                };
                states.reach(states.next[at][nth], state)?;
            }
            for handler in method.handlers.iter().filter(|it| (it.start..it.end).contains(&at)) {
                // Some verifiers take the variables after the instruction, and some those before.
                for State { locals, .. } in [&before, &after] {
                    let caught = State { locals: locals.clone(), stack: vec![WHOLE], ..before };
                    states.reach(handler.target, caught)?;
                }
                states.next[at].push(handler.target);
            }
        }
        Ok(states)
    }

    pub(super) fn at(&self, at: usize) -> Option<&State> {
        self.all.get(at)?.as_ref()
    }

    /// Those of `starts` that control can reach without passing another of them.
    pub(super) fn first_reached(&mut self, starts: &BTreeSet<usize>) -> Result<Vec<usize>> {
        let (mut is_seen, mut pending, mut found) = (vec![false; self.all.len()], vec![0], vec![]);
        while let Some(at) = pending.pop() {
            self.charge(1)?;
            match std::mem::replace(&mut is_seen[at], true) {
                true => {}
                false if starts.contains(&at) => found.push(at),
                false => pending.extend(&self.next[at]),
            }
        }
        Ok(found)
    }

    pub(super) fn charge(&mut self, work: usize) -> Result {
        self.work += work;
        if self.work > MOST_WORK { Err(TOO_INTRICATE) } else { Ok(()) }
    }

    /// Keeps at `at` only what is true of this way there too.
    fn reach(&mut self, at: usize, mut state: State) -> Result {
        self.charge(1 + state.locals.len() + state.stack.len())?;
        let known = self.all.get_mut(at).ok_or(MALFORMED)?;
        if let Some(known) = known {
            if known.stack.len() != state.stack.len() {
                return Err(MALFORMED);
            }
            state.monitors = state.monitors.min(known.monitors);
            let slots = state.locals.iter_mut().chain(&mut state.stack);
            for (slot, other) in slots.zip(known.locals.iter().chain(&known.stack)) {
                if slot != other {
                    *slot = Slot::Unusable;
                }
            }
        }
        if known.as_ref() != Some(&state) {
            *known = Some(state);
            self.pending.push(at);
        }
        Ok(())
    }
}
