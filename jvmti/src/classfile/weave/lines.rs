//! Where a probe's calls go at a line, and which variables they pass.
//!
//! With the values goes a text that names them, since they differ from place to place, and between the
//! classes that share a site.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::assembler::{Local, op};
use super::code::Code;
use super::reader::Reader;
use super::slots::States;
use super::splice::Subject;
use super::{MALFORMED, Result};
use crate::classfile::bytecode::flow::{access, first_reached};
use crate::classfile::bytecode::instruction_len;
use crate::java::signature;

/// What is passed at one place.
pub(super) struct Place {
    pub(super) names: String,
    pub(super) variables: Vec<Local>,
}

/// The text that goes with the values, read back.
pub(crate) struct Names<'n> {
    pub(crate) line: u16,
    /// Whether the method has variables that no table names.
    pub(crate) lacks_table: bool,
    /// The descriptor letter and the name of each value.
    pub(crate) variables: Vec<(u8, &'n str)>,
}

impl<'n> Names<'n> {
    /// No name has a semicolon in it.
    pub(crate) fn parse(text: &'n str) -> Option<Self> {
        let mut parts = text.split(';');
        let (line, lacks_table) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
        let variables = parts.map(|it| Some((*it.as_bytes().first()?, it.get(1..)?)));
        Some(Self { line, lacks_table, variables: variables.collect::<Option<_>>()? })
    }
}

struct Variable {
    name: String,
    local: Local,
    scope: std::ops::Range<usize>,
}

/// The places of the subject's lines, by offset.
pub(super) fn places(
    subject: &Subject<'_>,
    method: &Code<'_>,
    states: &States,
) -> Result<BTreeMap<usize, Vec<Place>>> {
    let mut starts = BTreeMap::<u16, Vec<usize>>::new();
    for (at, line) in method.lines(subject.pool)? {
        if subject.lines.contains(&line) {
            starts.entry(line).or_default().push(at);
        }
    }
    let mut variables = declared(subject, method)?;
    let lacks_table = variables.is_empty() && method.max_locals > u16::from(!subject.is_static);
    if variables.is_empty() {
        variables = parameters(subject, method)?;
    }
    variables.sort_by_key(|it| (it.scope.start, it.local.1));

    let mut places = BTreeMap::<usize, Vec<Place>>::new();
    for (line, mut starts) in starts {
        // A line that is come back to, as after an argument on the next one, is still passed once.
        if starts.len() > 1 {
            starts.sort_unstable();
            starts = Vec::from_iter(first_reached(method.code, &starts));
        }
        for at in starts.into_iter().map(|at| outside_own_handler(method, at)) {
            let Some(state) = states.at(at) else { continue };
            let mut place = Place { names: format!("{line};{lacks_table}"), variables: Vec::new() };
            for it in variables.iter().filter(|it| it.scope.contains(&at) && state.has(it.local)) {
                let _ = write!(place.names, ";{}{}", char::from(it.local.0), it.name);
                place.variables.push(it.local);
            }
            places.entry(at).or_default().push(place);
        }
    }
    Ok(places)
}

/// The handlers of `finally` and `synchronized` cover their own first instructions. A call there would
/// loop for ever on a full stack, and keep the method from being compiled.
fn outside_own_handler(method: &Code<'_>, mut at: usize) -> usize {
    let Code { code, ref handlers, .. } = *method;
    while handlers.iter().any(|it| (it.start..=at).contains(&it.target) && at < it.end)
        && (access(code, at).is_some() || code.get(at) == Some(&op::MONITOREXIT))
    {
        at += instruction_len(code, at).unwrap_or(1);
    }
    at
}

fn declared(subject: &Subject<'_>, method: &Code<'_>) -> Result<Vec<Variable>> {
    let row = |row: &mut Reader<'_>| {
        let (start, len) = (usize::from(row.u16()?), usize::from(row.u16()?));
        let mut text = || subject.pool.text(row.u16()?).ok_or(MALFORMED);
        let (name, letter) = (text()?.into_owned(), signature::code(&text()?));
        Ok(Variable { name, local: Local(letter, row.u16()?), scope: start..start + len })
    };
    let mut all = Vec::new();
    for table in method.tables(subject.pool, "LocalVariableTable") {
        all.extend(Reader(table).list(row)?);
    }
    // Kotlin marks the code that it has inlined with variables that hold nothing.
    let is_real = |it: &Variable| !it.name.starts_with("$i$") && !it.name.contains(';');
    all.retain(|it| is_real(it) && b"ZBCSIJFDL".contains(&it.local.0));
    Ok(all)
}

fn parameters(subject: &Subject<'_>, method: &Code<'_>) -> Result<Vec<Variable>> {
    let locals = subject.parameters(method.max_locals)?;
    let given = subject.parameter_names.get(1..).unwrap_or_default().chunks_exact(4);
    let name = |index: usize| {
        let row = given.clone().nth(index).filter(|_| given.len() == locals.len());
        let name = row.and_then(|row| subject.pool.text(u16::from_be_bytes([row[0], row[1]])));
        name.filter(|it| !it.contains(';')).map_or(format!("arg{index}"), String::from)
    };
    let this = (!subject.is_static).then(|| ("this".to_owned(), Local(b'L', 0)));
    let all = this.into_iter().chain(locals.iter().enumerate().map(|(at, &it)| (name(at), it)));
    Ok(all.map(|(name, local)| Variable { name, local, scope: 0..method.code.len() }).collect())
}
