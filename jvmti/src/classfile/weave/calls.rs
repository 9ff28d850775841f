//! The instructions that a probe adds to a method, and the variables that they keep.
//!
//! All of a call's state is in its frame, because a virtual thread may leave a method on another
//! carrier than it entered on.

use super::assembler::{Assembler, Local, op};
use super::frames::Kind;
use super::reader::narrow;
use super::{Result, bridge};
use crate::classfile::bytecode::flow::{u16_at, width};
use crate::classfile::bytecode::{Pool, instruction_starts};
use crate::java::signature::code;

/// How many references and primitives are passed by themselves. The rest go in two arrays.
pub(crate) const OBJECTS: usize = 4;
pub(crate) const PRIMITIVES: usize = 4;

/// What the parameters of the plainest exit take.
const EXIT_SLOTS: usize = 9;

pub(super) const OBJECT: &str = "Ljava/lang/Object;";

/// What a probe asks of each of its methods.
#[derive(Clone, Copy, Default)]
pub(crate) struct Plan {
    pub(crate) counts: bool,
    pub(crate) enters: bool,
    pub(crate) exits: bool,
    pub(crate) passes_arguments: bool,
    pub(crate) timing: Timing,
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
        self.enters || self.exits
    }

    /// The most that a method's stack holds with the added instructions, if it held `own` without.
    /// C1 makes room for that much in each frame.
    pub(super) fn stack(self, own: usize, is_constructor: bool) -> usize {
        let arguments = usize::from(self.passes_arguments) * (OBJECTS + 2 + 2 * PRIMITIVES);
        let threshold = 2 * usize::from(matches!(self.timing, Timing::SlowerThan(_)));
        match (self.exits, self.enters) {
            // A handler begins with its exception on the stack.
            (true, _) => own.max(1) + EXIT_SLOTS + arguments + threshold,
            (_, true) if is_constructor => own + 2 + arguments,
            (_, true) => own.max(2 + arguments),
            _ => own.max(2),
        }
    }
}

pub(super) struct Calls<'b> {
    bridge: &'b str,
    site: i32,
    plan: Plan,
    /// The types of the variables that have been set so far. They follow the method's own.
    pub(super) kinds: Vec<Kind>,
    next_slot: usize,
    objects: [Option<Local>; OBJECTS + 2],
    primitives: [Option<Local>; PRIMITIVES],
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
        if self.plan.counts {
            out.int(self.site % bridge::SLOTS).call(self.bridge, "count", "(I)V");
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
            let element = out.constants.class("java/lang/Object");
            out.int(rest.len() as i32).with(op::ANEWARRAY, element);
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

    /// The entry. The clock is read last, so that the callback is not timed.
    pub(super) fn enter(&mut self, out: &mut Assembler<'_>, has_this: bool) -> Result {
        if has_this && self.plan.calls_back() {
            self.this = self.keep(out.load(Local(b'L', 0)), OBJECT)?;
        }
        if self.plan.enters {
            push(out.int(self.site), &[self.this], &[]);
            self.push_arguments(out);
            out.call(self.bridge, "enter", &bridge::enter(self.plan.passes_arguments));
            self.token = self.keep(out, "J")?;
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
                out.long(nanos).call(self.bridge, "exit", &bridge::exit(has_arguments, true))
            }
            _ => out.call(self.bridge, "exit", &bridge::exit(has_arguments, false)),
        };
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
            && pool.member(index).is_some_and(|(_, descriptor)| descriptor.starts_with("(I"))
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
