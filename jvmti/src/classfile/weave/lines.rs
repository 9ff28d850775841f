//! Where a probe's calls go at a line, and which variables they pass.

use std::collections::{BTreeMap, BTreeSet};

use super::assembler::{Local, op};
use super::code::Code;
use super::reader::Reader;
use super::slots::States;
use super::subject::Subject;
use super::{MALFORMED, Result, TOO_LARGE};
use crate::classfile::bytecode::flow::access;
use crate::classfile::bytecode::{has_subroutines, instruction_len, instruction_starts};
use crate::java::signature;

/// No compiler gives a variable a longer name, and many of them could take gigabytes.
const LONGEST_NAME: usize = 1024;
/// Passing each takes at least 7 bytes.
const MOST_PASSED: usize = 0xffff / 7;

/// The lines to probe in one method.
#[derive(Clone, Copy)]
pub(crate) struct Wanted<'w> {
    pub(crate) lines: &'w [u16],
    /// Keeps the names for the callback, and gives the number that the place is to pass for them.
    pub(crate) number: &'w dyn Fn(Names) -> i32,
}

/// What the values of a place are. They differ from place to place, and between the classes that share
/// a site. A constant would not do for them, since its first use allocates.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct Names {
    pub(crate) line: u16,
    /// Whether the method has variables that no table names.
    pub(crate) lacks_table: bool,
    /// The descriptor letter and the name of each value.
    pub(crate) variables: Vec<(u8, String)>,
}

/// What is passed at one place.
pub(super) struct Place {
    pub(super) names: i32,
    pub(super) variables: Vec<Local>,
}

struct Variable {
    name: String,
    local: Local,
    scope: std::ops::Range<usize>,
}

/// The places of the wanted lines, by offset.
pub(super) fn places(
    subject: &Subject<'_>,
    method: &Code<'_>,
    states: &mut States,
    wanted: Wanted<'_>,
) -> Result<BTreeMap<usize, Vec<Place>>> {
    let mut starts = BTreeMap::from_iter(wanted.lines.iter().map(|&it| (it, BTreeSet::new())));
    for (at, line) in method.lines(subject.pool)? {
        starts.get_mut(&line).map(|starts| starts.insert(at));
    }
    let mut variables = declared(subject, method)?;
    let lacks_table = variables.is_empty() && method.max_locals > u16::from(!subject.is_static);
    if variables.is_empty() {
        variables = parameters(subject, method)?;
    }
    if has_subroutines(method.code) {
        // A load in a subroutine gives the variable, for all its callers, the type that they share.
        let stores = instruction_starts(method.code).filter_map(|at| access(method.code, at));
        let stored = BTreeSet::from_iter(stores.filter(|it| it.is_store).map(|it| it.slot));
        variables.retain(|it| it.local.0 != b'L' || !stored.contains(&it.local.1));
    }
    variables.sort_by_key(|it| (it.scope.start, it.local.1));

    let (mut places, mut passed) = (BTreeMap::<usize, Vec<Place>>::new(), 0);
    for (line, starts) in starts {
        // A line that is come back to, as after an argument on the next one, is still passed once.
        let starts = match starts.len() {
            ..2 => Vec::from_iter(starts),
            _ => states.first_reached(&starts)?,
        };
        for at in starts {
            let at = where_calls_are_safe(method, states, at)?;
            states.charge(variables.len())?;
            let Some(state) = states.at(at) else { continue };
            let is_set = |it: &&Variable| it.scope.contains(&at) && state.has(it.local);
            let set = Vec::from_iter(variables.iter().filter(is_set));
            passed += set.len();
            if passed > MOST_PASSED {
                return Err(TOO_LARGE);
            }
            let variables = set.iter().map(|it| (it.local.0, it.name.clone())).collect();
            let names = (wanted.number)(Names { line, lacks_table, variables });
            let variables = set.iter().map(|it| it.local).collect();
            places.entry(at).or_default().push(Place { names, variables });
        }
    }
    Ok(places)
}

/// Moves on past the few instructions that compilers rely on not to throw. With a call there the method
/// would never be compiled, and in a handler that covers itself it would loop for ever on a full stack.
fn where_calls_are_safe(method: &Code<'_>, states: &mut States, mut at: usize) -> Result<usize> {
    loop {
        states.charge(1 + method.handlers.len())?;
        let Some(state) = states.at(at) else { return Ok(at) };
        let mut covering = method.handlers.iter().filter(|it| (it.start..it.end).contains(&at));
        let covers_itself = covering.clone().any(|it| (it.start..=at).contains(&it.target));
        let leaks_monitor = state.monitors > 0 && !covering.any(|it| it.class == 0);
        let is_plain = access(method.code, at).is_some()
            || matches!(method.code[at], 0..=op::SIPUSH | op::POP..=op::SWAP | op::MONITOREXIT);
        if !(is_plain && (covers_itself || leaks_monitor)) {
            return Ok(at);
        }
        at += instruction_len(method.code, at).ok_or(MALFORMED)?;
    }
}

fn name(subject: &Subject<'_>, index: u16) -> Option<String> {
    let entry = subject.pool.entries().get(usize::from(index))?;
    subject.pool.text(if entry.len() > LONGEST_NAME { 0 } else { index }).map(String::from)
}

fn declared(subject: &Subject<'_>, method: &Code<'_>) -> Result<Vec<Variable>> {
    let row = |row: &mut Reader<'_>| {
        let (start, len) = (usize::from(row.u16()?), usize::from(row.u16()?));
        let (name, descriptor) = (name(subject, row.u16()?), name(subject, row.u16()?));
        let local = Local(signature::code(&descriptor.unwrap_or_default()), row.u16()?);
        // Kotlin marks the code that it has inlined with variables that hold nothing.
        let name = name.filter(|it| !it.starts_with("$i$") && b"ZBCSIJFDL".contains(&local.0));
        Ok(name.map(|name| Variable { name, local, scope: start..start + len }))
    };
    let mut all = Vec::new();
    for table in method.tables(subject.pool, "LocalVariableTable") {
        all.extend(Reader(table).list(row)?.into_iter().flatten());
    }
    Ok(all)
}

fn parameters(subject: &Subject<'_>, method: &Code<'_>) -> Result<Vec<Variable>> {
    let locals = subject.parameters(method.max_locals)?;
    let given = subject.parameter_names.get(1..).unwrap_or_default().chunks_exact(4);
    let name_of = |index: usize| {
        let row = given.clone().nth(index).filter(|_| given.len() == locals.len());
        let given = row.and_then(|row| name(subject, u16::from_be_bytes([row[0], row[1]])));
        given.unwrap_or_else(|| format!("arg{index}"))
    };
    let this = (!subject.is_static).then(|| ("this".to_owned(), Local(b'L', 0)));
    let all = this.into_iter().chain(locals.iter().enumerate().map(|(at, &it)| (name_of(at), it)));
    Ok(all.map(|(name, local)| Variable { name, local, scope: 0..method.code.len() }).collect())
}
