//! Rewrites one `Code` attribute: copies its instructions with a probe's calls between them, and
//! moves every offset to match.

use std::collections::BTreeMap;

use super::assembler::{Assembler, Local, op};
use super::calls::{self, Calls};
use super::code::{Code, Handler};
use super::constants::Constants;
use super::frames::{self, Kind, Table};
use super::lines::{self, Place};
use super::reader::{Attribute, Reader, narrow, put, put_attributes, put_block};
use super::slots::States;
use super::subject::Subject;
use super::{MALFORMED, Plan, Reason, Result, TOO_LARGE, bridge, cell, constructor};
use crate::classfile::bytecode::flow::{access, width};
use crate::classfile::bytecode::instruction_len;
use crate::java::signature;

/// HotSpot compiles no method that is longer.
const MOST_COMPILED: usize = 8000;
const HUGE: Reason = "it would grow past 8,000 bytes and never be compiled; \
                      -XX:-DontCompileHugeMethods lifts that limit";
const FINALIZER: Reason = "it is an empty finalizer, which the JVM would then begin to run";
const THROWABLE: &str = "Ljava/lang/Throwable;";

/// An operand to fill in, once the instruction that it leads to has its place.
struct Jump {
    from: usize,
    operand: std::ops::Range<usize>,
    old_target: Option<usize>,
}

/// The offset of added code that is jumped to, the type of the outcome if that is stored, and for a
/// handler the class that it catches.
type Landing = (usize, Option<Kind>, Option<Kind>);

struct Splice<'s> {
    out: Assembler<'s>,
    calls: Calls<'s>,
    /// By the old offset of each instruction, and of the end: where a jump to it now leads.
    moved: Vec<Option<usize>>,
    /// The instructions that a line's calls now stand in front of, and where they are themselves.
    displaced: BTreeMap<usize, usize>,
    jumps: Vec<Jump>,
    /// Empty unless the probe is at lines, or can replace the result.
    states: States,
    /// The branches that are taken when the result has been replaced.
    replacing: Vec<usize>,
    /// The method's own code after the entry, and the exit calls before its returns.
    own: Vec<(usize, usize)>,
    exits: Vec<(usize, usize)>,
}

pub(super) fn rewrite(
    subject: &Subject<'_>,
    constants: &mut Constants,
    bridge: &str,
    site: i32,
    plan: Plan,
) -> Result<Vec<u8>> {
    let method = Code::parse(subject.code)?;
    let Code { max_stack, max_locals, code, ref handlers, ref attributes } = method;
    let (types, returns) = subject.types()?;
    // A lone surrogate in a class's name would not be written back as it was.
    if code.is_empty() || code.len() > 0xffff || subject.descriptor.contains('\u{fffd}') {
        return Err(MALFORMED);
    }
    if (subject.name, subject.descriptor, code) == ("finalize", "()V", &[op::RETURN]) {
        return Err(FINALIZER);
    }
    // Of two retransformations at once, the JVM may give one what the other has just made.
    if calls::are_in(code, subject.pool, bridge, site, plan) {
        return Ok(subject.code.to_vec());
    }
    let is_constructor = subject.name == "<init>";
    let entry = match is_constructor && (plan.enters || plan.exits) {
        true => constructor::entry(subject, code, handlers)?,
        false => 0,
    };
    let mut states = match subject.lines.is_some() || (plan.acts && plan.exits && returns != "V") {
        true => States::of(subject, &method, constants)?,
        false => States::default(),
    };
    let places = match subject.lines {
        None => BTreeMap::new(),
        Some(wanted) => lines::places(subject, &method, &mut states, wanted)?,
    };

    let mut splice = Splice {
        out: Assembler::new(constants),
        calls: Calls::new(bridge, site, plan, max_locals),
        moved: vec![None; code.len() + 1],
        displaced: BTreeMap::new(),
        jumps: Vec::new(),
        states,
        replacing: Vec::new(),
        own: Vec::new(),
        exits: Vec::new(),
    };
    let parameters = subject.parameters(max_locals)?;
    if subject.lines.is_none() {
        splice.calls.begin(&mut splice.out, &parameters)?;
    }
    let has_this_early = plan.acts && plan.enters && !subject.is_static && !is_constructor;
    let typed = Vec::from_iter(parameters.into_iter().zip(types));
    let joins = splice.calls.act(&mut splice.out, &typed, has_this_early)?;
    let kept_before_entry = splice.calls.kinds.len();
    let leaves = plan.exits.then(|| signature::code(returns));
    let lacks_this = !subject.is_static && !has_this_early;
    splice.copy(code, max_locals, (entry, lacks_this), &places, leaves)?;

    let old = |it: &Handler| {
        let [start, end, target] = [it.start, it.end, it.target].map(|at| splice.moved(at));
        Ok(Handler { start: start?.into(), end: end?.into(), target: target?.into(), ..*it })
    };
    let mut handlers = handlers.iter().map(old).collect::<Result<Vec<_>>>()?;
    let landings = if plan.exits { splice.add_handlers(&mut handlers, returns)? } else { vec![] };
    narrow(splice.out.here())?;
    if !plan.compiles_huge && (code.len()..splice.out.here()).contains(&MOST_COMPILED) {
        return Err(HUGE);
    }

    // Other attributes, such as type annotations, hold offsets too. Nothing reads them at run time.
    let (mut kept, mut table) = (Vec::new(), Table::default());
    for at in joins.into_iter().filter(|_| subject.has_frames) {
        let (first, added) = (subject.first_frame(splice.out.constants)?, &splice.calls.kinds);
        table.add(at, frames::extended(&first, max_locals, &added[..kept_before_entry])?, &[])?;
    }
    for Attribute { name, body } in attributes {
        let body = match subject.pool.text(*name).as_deref() {
            Some("LineNumberTable") => splice.move_lines(body)?,
            Some("LocalVariableTable" | "LocalVariableTypeTable") => splice.move_variables(body)?,
            Some("StackMapTable") if subject.has_frames => {
                let first = subject.first_frame(splice.out.constants)?;
                let add = |at: usize, locals: &[Kind], stack: &[Kind]| {
                    let added = &splice.calls.kinds[..];
                    let added = if at < entry { &added[..kept_before_entry] } else { added };
                    if entry > 0 && at >= entry && locals.contains(&Kind::UNFINISHED_THIS) {
                        return Err(constructor::TANGLED);
                    }
                    let locals = frames::extended(locals, max_locals, added)?;
                    table.add(splice.moved(at)?.into(), locals, stack)
                };
                frames::expand(body, first, |at| splice.instruction(at), add)?;
                continue;
            }
            _ => continue,
        };
        kept.push(Attribute { name: *name, body: body.into() });
    }
    for (at, outcome, caught) in landings.into_iter().filter(|_| subject.has_frames) {
        let added = [&splice.calls.kinds[..], outcome.as_slice()].concat();
        table.add(at, frames::extended(&[], max_locals, &added)?, caught.as_slice())?;
    }
    if let Some(body) = table.finish()? {
        let name = splice.out.constants.text("StackMapTable");
        kept.push(Attribute { name, body: body.into() });
    }

    let mut out = Vec::new();
    let max_stack = plan.stack(max_stack.into(), is_constructor);
    put(
        &mut out,
        &[narrow(max_stack)?, narrow(splice.calls.max_locals(signature::code(returns)))?],
    );
    put_block(&mut out, &splice.out.code);
    put(&mut out, &[narrow(handlers.len())?]);
    for Handler { start, end, target, class } in handlers {
        put(&mut out, &[narrow(start)?, narrow(end)?, narrow(target)?, class]);
    }
    narrow(kept.len())?;
    put_attributes(&mut out, &kept);
    Ok(out)
}

impl Splice<'_> {
    fn moved(&self, old: usize) -> Result<u16> {
        narrow(self.moved.get(old).copied().flatten().ok_or(MALFORMED)?)
    }

    /// Where an instruction itself is now.
    fn instruction(&self, old: usize) -> Result<u16> {
        self.displaced.get(&old).map_or_else(|| self.moved(old), |&at| narrow(at))
    }

    /// Copies the code, with the entry before the offset `entry`, the calls of `places`, and an exit
    /// before each return if `leaves` has the result's letter.
    fn copy(
        &mut self,
        code: &[u8],
        max_locals: u16,
        (entry, lacks_this): (usize, bool),
        places: &BTreeMap<usize, Vec<Place>>,
        leaves: Option<u8>,
    ) -> Result {
        let (mut at, mut own_since) = (0, None);
        while at < code.len() {
            let len = instruction_len(code, at).ok_or(MALFORMED)?;
            let instruction = Reader(&code[at..]).bytes(len)?;
            // It would reach the probe's variables, where the verifier was going to refuse it.
            if access(code, at)
                .is_some_and(|it| usize::from(it.slot) + width(it.code) > max_locals.into())
            {
                return Err(MALFORMED);
            }
            if at == entry {
                self.calls.enter(&mut self.out, lacks_this)?;
                own_since = Some(self.out.here());
            }
            let here = usize::from(narrow(self.out.here())?);
            self.moved[at] = Some(here);
            for place in places.get(&at).into_iter().flatten() {
                self.calls.line(&mut self.out, place);
                self.displaced.insert(at, self.out.here());
            }
            match (instruction[0], leaves) {
                (op::IRETURN..=op::RETURN, Some(letter)) => {
                    if instruction[0] != op::returning(letter) {
                        return Err(MALFORMED);
                    }
                    self.own.extend(own_since.map(|start| (start, here)));
                    let exit = match self.calls.cell_for_result(letter) {
                        Some(cell) => self.exit_or_replace(letter, cell, at)?,
                        None => self.exit(letter, false)?,
                    };
                    self.exits.push(exit);
                    own_since = Some(self.out.ops(instruction).here());
                }
                _ => self.copy_one(instruction, at)?,
            }
            at += len;
        }
        self.own.push((own_since.ok_or(MALFORMED)?, self.out.here()));
        self.own.retain(|(start, end)| start < end);
        // No jump leads to the end, though a range may stop there.
        self.fill_jumps()?;
        self.moved[at] = Some(self.out.here());
        Ok(())
    }

    fn copy_one(&mut self, instruction: &[u8], at: usize) -> Result {
        let (opcode, from) = (instruction[0], self.out.here());
        let mut operands = Reader(&instruction[1..]);
        self.out.code.push(opcode);
        let mut jump = |out: &mut Assembler<'_>, len: usize, distance: i32| {
            let operand = out.here()..out.here() + len;
            out.code.resize(operand.end, 0);
            let old_target = at.checked_add_signed(distance as isize);
            self.jumps.push(Jump { from, operand, old_target });
        };
        match opcode {
            op::IFEQ..=op::JSR | op::IFNULL | op::IFNONNULL => {
                jump(&mut self.out, 2, (operands.u16()? as i16).into());
            }
            op::GOTO_W | op::JSR_W => jump(&mut self.out, 4, operands.i32()?),
            op::TABLESWITCH | op::LOOKUPSWITCH => {
                operands.bytes(3 - at % 4)?;
                self.out.code.resize((from + 4) & !3, 0);
                jump(&mut self.out, 4, operands.i32()?);
                // The bounds of a table, or the count of pairs. Each pair begins with its key.
                let (header, key) = if opcode == op::TABLESWITCH { (8, 0) } else { (4, 4) };
                self.out.ops(operands.bytes(header)?);
                while !operands.0.is_empty() {
                    self.out.ops(operands.bytes(key)?);
                    jump(&mut self.out, 4, operands.i32()?);
                }
            }
            _ => self.out.code.extend(operands.0),
        }
        Ok(())
    }

    fn fill_jumps(&mut self) -> Result {
        for Jump { from, operand, old_target } in std::mem::take(&mut self.jumps) {
            self.aim(from, operand, self.moved(old_target.ok_or(MALFORMED)?)?)?;
        }
        Ok(())
    }

    fn aim(&mut self, from: usize, operand: std::ops::Range<usize>, target: u16) -> Result {
        let distance = i32::from(target) - from as i32;
        if operand.len() == 2 && i16::try_from(distance).is_err() {
            return Err(TOO_LARGE);
        }
        let bytes = &distance.to_be_bytes()[4 - operand.len()..];
        self.out.code[operand].copy_from_slice(bytes);
        Ok(())
    }

    /// Reports the value on top of the stack, and leaves it there. Gives the range of the call.
    fn exit(&mut self, letter: u8, is_thrown: bool) -> Result<(usize, usize)> {
        let outcome = self.calls.outcome(letter)?;
        if letter != b'V' {
            self.out.ops(&[if width(letter) == 2 { op::DUP2 } else { op::DUP }]).store(outcome);
        }
        let start = self.out.here();
        self.calls.exit(&mut self.out, outcome, is_thrown);
        Ok((start, self.out.here()))
    }

    /// The same for the return at `at`, which is not reached if the callback replaces the result. That
    /// branch needs an empty stack, and some compilers return from the middle of an expression.
    fn exit_or_replace(&mut self, letter: u8, cell: Local, at: usize) -> Result<(usize, usize)> {
        let outcome = self.calls.outcome(letter)?;
        let pops = self.states.at(at).map_or(Vec::new(), |state| state.pops(width(letter)));
        let start = self.out.store(outcome).ops(&pops).here();
        self.calls.exit(&mut self.out, outcome, false);
        let mut end = 0;
        self.out.aside(|out| {
            end = cell::element(out, self.calls.bridge, cell, cell::RESULT).here();
            out.with(op::IFNONNULL, 0);
        });
        self.replacing.push(end);
        self.out.load(outcome);
        Ok((start, end))
    }

    /// Appends the return of a replaced result, if there can be one.
    fn add_replacement(&mut self, returns: &str) -> Result<Option<Landing>> {
        let (target, letter) = (self.out.here(), signature::code(returns));
        let cell = self.calls.cell_for_result(letter).filter(|_| !self.replacing.is_empty());
        let Some(cell) = cell else { return Ok(None) };
        cell::replacement(&mut self.out, cell, cell::RESULT, returns).give(letter);
        for from in std::mem::take(&mut self.replacing) {
            self.aim(from, from + 1..from + 3, narrow(target)?)?;
        }
        Ok(Some((target, None, None)))
    }

    /// Appends a handler that reports any throw, and two that go on as if an exit call had worked
    /// when it runs out of stack: a `lock()` that has finished must not throw.
    fn add_handlers(&mut self, handlers: &mut Vec<Handler>, returns: &str) -> Result<Vec<Landing>> {
        let error = self.out.constants.class(bridge::VM_ERROR);
        let throwable = Kind::of(THROWABLE, self.out.constants);
        let over = |ranges: &[(usize, usize)], target, class| {
            Vec::from_iter(ranges.iter().map(|&(start, end)| Handler { start, end, target, class }))
        };
        let mut landings = Vec::from_iter(self.add_replacement(returns)?);
        if !self.exits.is_empty() {
            let (target, letter) = (self.out.here(), signature::code(returns));
            let result = (letter != b'V').then(|| Kind::of(returns, self.out.constants));
            self.out.ops(&[op::POP]);
            if result.is_some() {
                self.out.load(self.calls.outcome(letter)?);
            }
            self.out.give(letter);
            // First, so that the method's own handlers do not take the error.
            handlers.splice(..0, over(&self.exits, target, error));
            landings.push((target, result, Some(Kind::class(error))));
        }
        if !self.own.is_empty() {
            let catcher = self.out.here();
            let call = self.exit(b'L', true)?;
            let second = self.out.ops(&[op::ATHROW]).here();
            self.out.ops(&[op::POP]).load(self.calls.outcome(b'L')?).ops(&[op::ATHROW]);
            handlers.extend(over(&self.own, catcher, 0));
            handlers.extend(over(&[call], second, error));
            landings.push((catcher, None, Some(throwable)));
            landings.push((second, Some(throwable), Some(Kind::class(error))));
        }
        Ok(landings)
    }

    /// What began with the method still does, so the entry has a line, and sees the parameters.
    fn moved_start(&self, old: u16) -> Result<u16> {
        if old == 0 { Ok(0) } else { self.moved(old.into()) }
    }

    fn move_lines(&self, table: &[u8]) -> Result<Vec<u8>> {
        move_rows(table, |row| Ok([self.moved_start(row.u16()?)?, row.u16()?]))
    }

    fn move_variables(&self, table: &[u8]) -> Result<Vec<u8>> {
        move_rows(table, |row| {
            let (old, len) = (row.u16()?, row.u16()?);
            let (start, end) = (self.moved_start(old)?, usize::from(old) + usize::from(len));
            let len = if len == 0 { 0 } else { self.moved(end)? - start };
            Ok([start, len, row.u16()?, row.u16()?, row.u16()?])
        })
    }
}

fn move_rows<const N: usize>(
    table: &[u8],
    row: impl FnMut(&mut Reader<'_>) -> Result<[u16; N]>,
) -> Result<Vec<u8>> {
    let (mut reader, mut out) = (Reader(table), Vec::new());
    let rows = reader.list(row)?;
    put(&mut out, &[rows.len() as u16]);
    put(&mut out, rows.as_flattened());
    reader.finish().map(|()| out)
}
