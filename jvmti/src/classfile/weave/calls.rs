//! The instructions that a probe adds to a method, and the variables that they keep.
//!
//! All of a call's state is in its frame, because a virtual thread may leave a method on another
//! carrier than it entered on.

use super::assembler::{Assembler, Local, op};
use super::frames::Kind;
use super::lines::Place;
use super::reader::narrow;
use super::{Result, bridge, cell};
use crate::classfile::bytecode::flow::{u16_at, width};
use crate::classfile::bytecode::{Pool, instruction_starts};
use crate::java::signature::code;

/// How many references and primitives are passed by themselves. The rest go in two arrays.
pub(crate) const OBJECTS: usize = 4;
pub(crate) const PRIMITIVES: usize = 4;

/// What the parameters of the plainest exit take.
const EXIT_SLOTS: usize = 9;

pub(super) const OBJECT: &str = "Ljava/lang/Object;";
const THIS: Local = Local(b'L', 0);

/// What a probe asks of each of its methods.
#[derive(Clone, Copy, Default)]
pub(crate) struct Plan {
    pub(crate) counts: bool,
    pub(crate) enters: bool,
    pub(crate) exits: bool,
    pub(crate) passes_arguments: bool,
    pub(crate) timing: Timing,
    /// Whether the callbacks can throw, and replace arguments and the result.
    pub(crate) acts: bool,
    /// Whether the agent keeps something until the exit, and so must hear of each.
    pub(crate) has_state: bool,
    /// For a probe at lines, the gate that they pass. It then has no entry and no exit.
    pub(crate) gate: Option<u16>,
    /// Whether the JVM compiles a method of any size.
    pub(crate) compiles_huge: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Timing {
    #[default]
    Untimed,
    /// The exit is given the native clock's reading at the entry.
    Timed,
    /// The exit is called only after this many nanoseconds, and is given how many there were.
    SlowerThan(i64),
}

impl Plan {
    pub(crate) fn calls_back(self) -> bool {
        self.enters || self.exits || self.gate.is_some()
    }

    /// Whether a [cell] is passed in the place of `this`.
    #[inline]
    pub(crate) fn has_cell(self) -> bool {
        self.acts || self.has_state
    }

    /// The most that a method's stack holds with the added instructions, if it held `own` without.
    /// C1 makes room for that much in each frame.
    pub(super) fn stack(self, own: usize, is_constructor: bool) -> usize {
        let arguments = usize::from(self.passes_arguments) * (OBJECTS + 2 + 2 * PRIMITIVES);
        let threshold = 2 * usize::from(matches!(self.timing, Timing::SlowerThan(_)));
        let arguments = arguments + usize::from(self.has_cell());
        match (self.exits, self.enters) {
            _ if self.gate.is_some() => own + 4,
            // A handler begins with its exception on the stack.
            (true, _) => own.max(1) + EXIT_SLOTS + arguments + threshold,
            (_, true) if is_constructor => own + 2 + arguments,
            (_, true) => own.max(2 + arguments),
            _ => own.max(2),
        }
    }
}

pub(super) struct Calls<'b> {
    pub(super) bridge: &'b str,
    site: i32,
    plan: Plan,
    /// The types of the variables that have been set so far. They follow the method's own.
    pub(super) kinds: Vec<Kind>,
    next_slot: usize,
    objects: [Option<Local>; OBJECTS + 2],
    primitives: [Option<Local>; PRIMITIVES],
    /// The receiver, or the cell.
    this: Option<Local>,
    token: Option<Local>,
    start: Option<Local>,
}

impl<'b> Calls<'b> {
    pub(super) fn new(bridge: &'b str, site: i32, plan: Plan, first_slot: u16) -> Self {
        let (objects, primitives, [this, token, start]) = Default::default();
        let (kinds, next_slot) = (Vec::new(), first_slot.into());
        Self { bridge, site, plan, kinds, next_slot, objects, primitives, this, token, start }
    }

    /// Moves the top of the stack, a reference or a `long`, to a new variable.
    fn keep(&mut self, out: &mut Assembler<'_>, descriptor: &str) -> Result<Option<Local>> {
        let local = Local(code(descriptor), narrow(self.next_slot)?);
        self.next_slot += width(local.0);
        self.kinds.push(Kind::of(descriptor, out.constants));
        out.store(local);
        Ok(Some(local))
    }

    /// The variable that holds a result or an exception during the exit.
    pub(super) fn outcome(&self, letter: u8) -> Result<Local> {
        Ok(Local(letter, narrow(self.next_slot)?))
    }

    pub(super) fn max_locals(&self, result: u8) -> usize {
        self.next_slot + if self.plan.exits { width(result).max(1) } else { 0 }
    }

    /// What comes first: counting, and copying the arguments before the method can change them.
    pub(super) fn begin(&mut self, out: &mut Assembler<'_>, parameters: &[Local]) -> Result {
        self.count(out);
        if self.plan.has_cell() {
            let len = if self.plan.acts { cell::ARGUMENTS + parameters.len() } else { 1 };
            self.this =
                self.keep(out.int(len as i32).call(self.bridge, "cell", bridge::CELL), cell::TYPE)?;
        }
        if !self.plan.passes_arguments || !self.plan.calls_back() {
            return Ok(());
        }
        let (objects, primitives): (Vec<Local>, _) = parameters.iter().partition(|it| it.0 == b'L');
        for (index, &object) in objects.iter().take(OBJECTS).enumerate() {
            self.objects[index] = self.keep(out.load(object), OBJECT)?;
        }
        for (index, &primitive) in primitives.iter().take(PRIMITIVES).enumerate() {
            self.primitives[index] = self.keep(load_bits(out, primitive), "J")?;
        }
        if let Some(rest @ [_, ..]) = objects.get(OBJECTS..) {
            out.int(rest.len() as i32).new_objects();
            for (index, &object) in (0..).zip(rest) {
                out.ops(&[op::DUP]).int(index).load(object).ops(&[op::AASTORE]);
            }
            self.objects[OBJECTS] = self.keep(out, OBJECT)?;
        }
        if let Some(rest @ [_, ..]) = primitives.get(PRIMITIVES..) {
            out.int(rest.len() as i32).ops(&[op::NEWARRAY, op::OF_LONG]);
            for (index, &primitive) in (0..).zip(rest) {
                load_bits(out.ops(&[op::DUP]).int(index), primitive).ops(&[op::LASTORE]);
            }
            self.objects[OBJECTS + 1] = self.keep(out, OBJECT)?;
        }
        Ok(())
    }

    fn keep_this(&mut self, out: &mut Assembler<'_>) -> Result {
        match self.this {
            Some(cell) => {
                out.load(cell).load(THIS).int(cell::THIS as i32);
                out.call(self.bridge, "put", bridge::PUT_OBJECT).ops(&[op::POP]);
            }
            None => self.this = self.keep(out.load(THIS), OBJECT)?,
        }
        Ok(())
    }

    fn call_enter(&mut self, out: &mut Assembler<'_>) -> Result {
        push(out.int(self.site), &[self.this], &[]);
        self.push_arguments(out);
        out.call(self.bridge, "enter", &bridge::enter(self.plan.passes_arguments));
        self.token = self.keep(out, "J")?;
        Ok(())
    }

    /// The entry of a probe that acts. It comes before `super(…)`, which could else do what is to be
    /// refused. Gives the offsets that branches lead to, where the frame is as at the method's start.
    pub(super) fn act(
        &mut self,
        out: &mut Assembler<'_>,
        parameters: &[(Local, &str)],
        has_this: bool,
    ) -> Result<Vec<usize>> {
        let mut joins = Vec::new();
        let Some(cell) = self.this.filter(|_| self.plan.acts && self.plan.enters) else {
            return Ok(joins);
        };
        if has_this {
            self.keep_this(out)?;
        }
        self.call_enter(out)?;
        push(out, &[self.this], &[self.token]);
        out.call(self.bridge, "obey", bridge::OBEY).aside(|out| {
            for (index, &(local, declared)) in (cell::ARGUMENTS..).zip(parameters) {
                cell::element(out, self.bridge, cell, index).unless(op::IFNULL, |out| {
                    cell::replacement(out, cell, index, declared).store(local);
                });
                joins.push(out.here());
            }
        });
        Ok(joins)
    }

    /// The cell, if a callback may leave a result in it.
    pub(super) fn cell_for_result(&self, letter: u8) -> Option<Local> {
        self.this.filter(|_| self.plan.acts && letter != b'V')
    }

    /// The entry. The clock is read last, so that the callback is not timed.
    pub(super) fn enter(&mut self, out: &mut Assembler<'_>, lacks_this: bool) -> Result {
        if lacks_this && (self.plan.enters || self.plan.exits) {
            self.keep_this(out)?;
        }
        if self.plan.enters && self.token.is_none() {
            self.call_enter(out)?;
        }
        self.start = match self.plan.timing {
            _ if !self.plan.exits => None,
            Timing::Untimed => None,
            Timing::Timed => self.keep(out.call(self.bridge, "now", "()J"), "J")?,
            Timing::SlowerThan(_) => self.keep(out.call(bridge::SYSTEM, "nanoTime", "()J"), "J")?,
        };
        Ok(())
    }

    /// The exit, once the [`outcome`](Self::outcome) is stored. A throw inverts the site's number.
    pub(super) fn exit(&self, out: &mut Assembler<'_>, outcome: Local, is_thrown: bool) {
        out.int(if is_thrown { !self.site } else { self.site });
        push(out, &[self.this, Some(outcome).filter(|it| it.0 == b'L')], &[]);
        match outcome.0 {
            b'L' | b'V' => out.long(0),
            _ => load_bits(out, outcome),
        };
        push(out, &[], &[self.token, self.start]);
        self.push_arguments(out);
        let has_arguments = self.plan.passes_arguments;
        match self.plan.timing {
            Timing::SlowerThan(nanos) => {
                let nanos = if self.plan.has_state { 0 } else { nanos };
                out.long(nanos).call(self.bridge, "exit", &bridge::exit(has_arguments, true))
            }
            _ => out.call(self.bridge, "exit", &bridge::exit(has_arguments, false)),
        };
    }

    /// Hands the variables one by one to the bridge, which ignores them while the gate is shut. So this
    /// needs no branch, no frame and no variable, and can stand above whatever the stack holds.
    pub(super) fn line(&self, out: &mut Assembler<'_>, Place { names, variables }: &Place) {
        out.aside(|out| {
            self.count(out);
            out.int(self.plan.gate.unwrap_or(0).into()).int(variables.len() as i32 + 1);
            out.call(self.bridge, "open", bridge::OPEN);
            for (index, &local) in (1..).zip(variables) {
                match local.0 {
                    b'L' => out.load(local).int(index).call(self.bridge, "put", bridge::PUT_OBJECT),
                    _ => {
                        load_bits(out, local).int(index).call(self.bridge, "put", bridge::PUT_BITS)
                    }
                };
            }
            out.int(*names).int(self.site).call(self.bridge, "line", bridge::LINE);
        });
    }

    fn count(&self, out: &mut Assembler<'_>) {
        if self.plan.counts {
            out.int(self.site % bridge::SLOTS).call(self.bridge, "count", "(I)V");
        }
    }

    fn push_arguments(&self, out: &mut Assembler<'_>) {
        if self.plan.passes_arguments {
            push(out, &self.objects, &self.primitives);
        }
    }
}

/// Whether the code makes these calls for `site` already.
pub(super) fn are_in(code: &[u8], pool: &Pool<'_>, bridge: &str, site: i32, plan: Plan) -> bool {
    let site = if plan.calls_back() { site } else { site % bridge::SLOTS };
    let takes_site = |index| {
        pool.link(index, 0).and_then(|class| pool.class(class)).is_some_and(|it| it == bridge)
            && pool
                .member(index)
                .is_some_and(|it| ["count", "enter", "exit", "line"].contains(&&*it.0))
    };
    // The site is the last `int` constant before each call.
    let (mut high, mut last) = (0_i32, None);
    instruction_starts(code).any(|at| {
        match (code[at], u16_at(code, at + 1)) {
            (op::SIPUSH, Some(value)) => high = last.replace(i32::from(value as i16)).unwrap_or(0),
            (op::IADD, _) => last = last.map(|low| (high << 16).wrapping_add(low)),
            (op::INVOKESTATIC, Some(index)) if last == Some(site) || last == Some(!site) => {
                return takes_site(index);
            }
            _ => {}
        }
        false
    })
}

/// Loads variables, with null or zero for each that there is not.
fn push(out: &mut Assembler<'_>, objects: &[Option<Local>], longs: &[Option<Local>]) {
    for (locals, nothing) in [(objects, op::ACONST_NULL), (longs, op::LCONST_0)] {
        for local in locals {
            match *local {
                Some(local) => out.load(local),
                None => out.ops(&[nothing]),
            };
        }
    }
}

/// Loads a primitive as a `long`. The two conversions are native methods, so never probed.
fn load_bits<'o, 'p>(out: &'o mut Assembler<'p>, local: Local) -> &'o mut Assembler<'p> {
    out.load(local);
    match local.0 {
        b'J' => out,
        b'D' => out.call("java/lang/Double", "doubleToRawLongBits", "(D)J"),
        b'F' => out.call("java/lang/Float", "floatToRawIntBits", "(F)I").ops(&[op::I2L]),
        _ => out.ops(&[op::I2L]),
    }
}
