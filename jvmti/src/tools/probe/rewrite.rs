//! Decides what becomes of one class file.

use std::collections::HashMap;
use std::sync::Mutex;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use super::engine::{BUSY, Choice, Interest, UNKNOWN, fingerprint, refused};
use super::handle::Declared;
use super::refusals::{HIDDEN, INTRINSIC, INTRINSIC_MARKS, UNSEEING};
use super::site::{OFFERED, WOVEN};
use super::{Engine, bridge, parameters};
use crate::classfile::weave;
use crate::event::ClassFile;
use crate::java::{Class, ClassLoader, Modifiers};
use crate::quirks::Quirk;
use crate::quirks::arenas::IS_JDK_WOVEN;
use crate::runtime::lock;
use crate::{Live, Result};

/// A class that is loaded and never prepared leaves its note behind.
const MOST_NOTES: usize = 1 << 16;

/// The tags of classes that were probed before they could be tagged, by their loader's hash
/// and their name. A note that is lost costs a retransformation.
#[derive(Default)]
pub(super) struct FirstLoads(Mutex<HashMap<(i32, String), i64>>);

fn key(loader: Option<ClassLoader<'_>>, name: String) -> Result<(i32, String)> {
    Ok((loader.map_or(Ok(0), |loader| loader.identity_hash())?, name))
}

impl FirstLoads {
    fn note(&self, key: (i32, String), tag: i64) {
        let notes = &mut lock(&self.0);
        if notes.len() == MOST_NOTES {
            notes.clear();
        }
        notes.insert(key, tag);
    }

    pub(super) fn take(&self, class: &Class<'_>) -> Result<Option<i64>> {
        let key = key(class.loader()?, class.name()?)?;
        Ok(lock(&self.0).remove(&key))
    }
}

/// The class file with every probe that wants it, or `None` to leave it. `prepared` is the class that
/// is being redefined.
pub(super) fn rewrite(
    vm: &Live,
    engine: &Engine,
    file: &ClassFile<'_>,
    prepared: Option<Class<'_>>,
) -> Result<Option<Vec<u8>>> {
    let parse = || weave::ClassFile::parse(file.bytes());
    let (Some(bridge), Some(name)) =
        (engine.bridge.get(), file.name().or_else(|| Some(parse().ok()?.name())))
    else {
        return Ok(None);
    };
    let interest = engine.interest(name, prepared.as_ref())?;
    let tag = prepared.as_ref().map_or(Ok(0), |class| engine.tag(class))?;
    let undecided = if prepared.is_none() { engine.of_subtypes() } else { Vec::new() };
    if interest.probes.is_empty() && undecided.is_empty() && tag == 0 {
        return Ok(None);
    }
    let mut class = match parse() {
        Ok(class) => class,
        Err(reason) => {
            let whole = ("*".to_owned(), String::new(), Modifiers::empty());
            interest.probes.iter().for_each(|probe| probe.skip(&interest.class, &whole, reason));
            return Ok(None);
        }
    };
    let declare = |it: &weave::MethodInfo<'_>| {
        (it.name.to_string(), it.descriptor.to_string(), it.modifiers())
    };
    let methods = Vec::from_iter(class.methods.iter().map(declare));
    let choices = interest.choose(&methods);
    // JDK 8 shows the hook the classes behind lambdas, and crashes if they are retransformed.
    if Quirk::FragileAnonymousClasses.applies() && interest.class.contains("$$Lambda$") {
        interest.skip(&choices, &methods, HIDDEN);
        return Ok(None);
    }
    // If the probes make it fail verification, a retransformation fails, and not the application.
    let has_exits = choices.iter().any(|(probe, _)| probe.plan.exits);
    let waits = prepared.is_none() && has_exits && class.is_verified_by_inference();
    let may_come_back =
        waits || undecided.iter().any(|probe| methods.iter().any(|it| probe.may_want(&it.0)));

    if let Some(loaded) = prepared.as_ref().filter(|_| tag != 0 && class.has_lost_parameters()) {
        parameters::put_back(loaded, &mut class)?;
    }
    // Given a copy, the JVM keeps the original for a retransformation, with the parameters' names.
    let is_to_keep = may_come_back && Quirk::LostParameterNames.applies() && class.has_parameters();
    let plain = class.finish().or_else(|| is_to_keep.then(|| file.bytes().to_vec()));
    if (choices.is_empty() && !may_come_back) || tag == refused(&choices) {
        return Ok(plain);
    }
    match bridge::show(vm, engine, file.loader().as_ref()) {
        Ok(true) if !waits && !choices.is_empty() => {}
        // A new class is looked at again when it is prepared.
        _ if prepared.is_none() => return Ok(plain),
        seen => {
            let cause = seen.err().map_or(String::new(), |error| format!(": {error}"));
            interest.skip(&choices, &methods, &format!("{UNSEEING}{cause}"));
            return Ok(plain);
        }
    }
    if file.redefined().is_none() {
        // A fingerprint names probes, and would hide that one wants more once it knows the supertypes.
        let may_want_more = |(probe, chosen): &Choice| {
            (0..methods.len()).any(|at| probe.may_want(&methods[at].0) && !chosen.contains(&at))
        };
        let tag = if choices.iter().any(may_want_more) { UNKNOWN } else { fingerprint(&choices) };
        engine.first_loads.note(key(file.loader(), interest.class.clone())?, tag);
    }
    IS_JDK_WOVEN.fetch_or(file.loader().is_none(), SeqCst);
    let state = if tag == BUSY { OFFERED } else { WOVEN };
    Ok(choices.iter().fold(plain, |bytes, choice| {
        let so_far = bytes.as_deref().unwrap_or(file.bytes());
        apply(so_far, bridge, &interest, choice, &methods, state).or(bytes)
    }))
}

/// Adds one probe. A later one goes around an earlier one, as if that were the method's own code.
fn apply(
    bytes: &[u8],
    bridge: &str,
    interest: &Interest,
    (probe, chosen): &Choice,
    methods: &[Declared],
    state: u8,
) -> Option<Vec<u8>> {
    let mut class = weave::ClassFile::parse(bytes).ok()?;
    for &index in chosen {
        let mut weave = || {
            if INTRINSIC_MARKS.iter().any(|mark| class.is_marked(&class.methods[index], mark)) {
                return Err(INTRINSIC);
            }
            let site = probe.site(&interest.class, &methods[index])?;
            class.probe(index, bridge, site.number as i32, probe.plan).map(|()| site)
        };
        match weave() {
            Ok(site) => _ = site.state.fetch_max(state, Relaxed),
            Err(reason) => probe.skip(&interest.class, &methods[index], reason),
        }
    }
    class.finish()
}
