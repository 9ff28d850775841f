//! Decides what becomes of one class file.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use super::first_loads::{Note, key};
use super::interest::{BUSY, Choice, Interest, UNKNOWN, fingerprint, refused};
use super::refusals::{HIDDEN, INTRINSIC, INTRINSIC_MARKS, NO_LINES, UNSEEING};
use super::roster::State;
use super::shared::{Declared, Shared, names};
use super::{Engine, bridge, fixes, parameters, supertypes};
use crate::classfile::weave::{self, lines::Wanted};
use crate::event::ClassFile;
use crate::java::{Class, Modifiers};
use crate::quirks::Quirk;
use crate::quirks::arenas::IS_JDK_WOVEN;
use crate::quirks::classes::archives_changes;
use crate::runtime::lock;
use crate::{Live, Result};

/// The class in the hook, and the bytes that it has without probes.
struct Subject<'s> {
    vm: &'s Live,
    engine: &'s Engine,
    file: &'s ClassFile<'s>,
    bytes: &'s [u8],
}

/// The class file with every probe that wants it, or `None` to leave it. `prepared` is the class that
/// is being redefined.
pub(super) fn rewrite(
    vm: &Live,
    engine: &Engine,
    file: &ClassFile<'_>,
    prepared: Option<Class<'_>>,
) -> Result<Option<Vec<u8>>> {
    let (Some(class), fixes) = (file.redefined(), engine.fixes.get()) else {
        return Subject { vm, engine, file, bytes: file.bytes() }.at_first_load();
    };
    if let (Some(fixes), None) = (fixes, &prepared) {
        let saved = engine.first_loads.get(&class, false)?.saved;
        saved.map(|digest| fixes.note_change(&class, digest)).transpose()?;
    }
    let fixed = fixes.map(|it| it.instead_of(&class, file.bytes())).transpose()?.flatten();
    let subject = Subject { vm, engine, file, bytes: fixed.as_deref().unwrap_or(file.bytes()) };
    // One that is not prepared is looked at when it is.
    let woven = prepared.map(|class| subject.when_prepared(&class)).transpose()?.flatten();
    if let (Some(fixes), Some(_)) = (fixes, &woven) {
        fixes.note_change(&class, fixes::digest(file.bytes()))?;
    }
    Ok(woven.or_else(|| fixed.map(|bytes| bytes.to_vec())))
}

impl<'s> Subject<'s> {
    /// `None` if it is malformed, which the interested probes are told.
    fn parse(&self, interest: &Interest) -> Option<(weave::ClassFile<'s>, Vec<Declared>)> {
        let whole = whole_class();
        let tell = |reason: &weave::Reason| {
            interest.probes.iter().for_each(|probe| probe.skip(&interest.class, &whole, reason));
        };
        let class = weave::ClassFile::parse(self.bytes).inspect_err(tell).ok()?;
        let declare = |it: &weave::MethodInfo<'_>| {
            (it.name.to_string(), it.descriptor.to_string(), it.modifiers())
        };
        let methods = class.methods.iter().map(declare).collect();
        Some((class, methods))
    }

    /// Whatever is left undone here is done when the class is prepared.
    fn at_first_load(&self) -> Result<Option<Vec<u8>>> {
        let Self { vm, engine, file, bytes } = *self;
        let name = || file.name().or_else(|| Some(weave::ClassFile::parse(bytes).ok()?.name()));
        let (version, all) = engine.probes();
        let Some(name) = (!all.is_empty()).then(name).flatten() else { return Ok(None) };
        let mut interest = Interest::new(&all, name, Vec::new());
        let is_parsed =
            !interest.probes.is_empty() || all.iter().any(|it| it.selection.needs_supertypes());
        let Some(Some((class, methods))) = is_parsed.then(|| self.parse(&interest)) else {
            return Ok(None);
        };
        // JDK 8 shows the hook the classes behind lambdas, and crashes if they are retransformed.
        if Quirk::FragileAnonymousClasses.applies() && interest.class.contains("$$Lambda$") {
            interest.skip(&interest.choose(&methods), &methods, HIDDEN);
            return Ok(None);
        }
        let may_want =
            |probe: &Arc<Shared>| methods.iter().any(|it| probe.selection.may_want(&it.0));
        let mut is_undecided = all.iter().any(may_want);
        // Java could spoil the JDK's linking while the boot loader loads a class.
        if let Some(found) =
            file.loader().filter(|_| is_undecided).and_then(|it| supertypes::of(vm, &it, &class))
        {
            (interest, is_undecided) = (Interest::new(&all, interest.class, found), false);
        }
        let choices = interest.choose(&methods);
        // If the probes make it fail verification, a retransformation fails, and not the application.
        let with_exits =
            choices.iter().filter(|it| it.0.plan.exits).flat_map(|it| it.1.iter().copied());
        let waits = archives_changes() || class.may_need_more_classes(with_exits);
        let is_wanted = !choices.is_empty() || is_undecided;
        let is_seen =
            is_wanted && matches!(bridge::show(vm, engine, file.loader().as_ref()), Ok(true));
        let weaves = is_seen && !waits && !choices.is_empty();
        let is_complete = !is_undecided && (weaves || choices.is_empty());
        // Given a copy, the JVM keeps the original for a retransformation, with the parameters' names.
        let is_to_keep = !is_complete
            && !archives_changes()
            && Quirk::LostParameterNames.applies()
            && class.has_parameters();
        let note = Note {
            // A fingerprint names probes, and would hide that one wants more once it knows the supertypes.
            tag: match (weaves, is_undecided) {
                (false, _) => 0,
                (true, true) => UNKNOWN,
                (true, false) => fingerprint(&choices),
            },
            complete_for: is_complete.then_some(version),
            saved: engine
                .fixes
                .get()
                .filter(|_| weaves || is_to_keep)
                .map(|_| fixes::digest(bytes)),
        };
        engine.first_loads.put(key(file.loader(), interest.class.clone())?, note);
        let plain = is_to_keep.then(|| bytes.to_vec());
        Ok(if weaves {
            self.weave(plain, &interest, &choices, &methods, State::Woven)
        } else {
            plain
        })
    }

    fn when_prepared(&self, loaded: &Class<'_>) -> Result<Option<Vec<u8>>> {
        let (interest, tag) = (self.engine.interest(loaded)?, self.engine.tag(loaded)?);
        let is_parsed = !interest.probes.is_empty() || tag != 0;
        let Some(Some((mut class, methods))) = is_parsed.then(|| self.parse(&interest)) else {
            return Ok(None);
        };
        if tag != 0 && class.has_lost_parameters() {
            parameters::put_back(loaded, &mut class)?;
        }
        let (plain, choices) = (class.finish(), interest.choose(&methods));
        if choices.is_empty() || tag == refused(&choices) {
            return Ok(plain);
        }
        match bridge::show(self.vm, self.engine, self.file.loader().as_ref()) {
            Ok(true) => {}
            seen => {
                let cause = seen.err().map_or(String::new(), |error| format!(": {error}"));
                interest.skip(&choices, &methods, &format!("{UNSEEING}{cause}"));
                return Ok(plain);
            }
        }
        let state = if tag == BUSY { State::Offered } else { State::Woven };
        Ok(self.weave(plain, &interest, &choices, &methods, state))
    }

    /// `plain` is what the class is to have without probes, if not its own bytes.
    fn weave(
        &self,
        plain: Option<Vec<u8>>,
        interest: &Interest,
        choices: &[Choice],
        methods: &[Declared],
        state: State,
    ) -> Option<Vec<u8>> {
        let bridge = &self.engine.bridge.get()?.name;
        IS_JDK_WOVEN.fetch_or(self.file.loader().is_none(), SeqCst);
        // A guard must check what is really run, and no other probe may take the room that it needs. A
        // line belongs to the method's own code, so it comes after any other entry's changes.
        let mut ordered = Vec::from_iter(choices);
        ordered.sort_by_key(|(probe, _)| (!probe.fails_closed, probe.lines.is_none()));
        ordered.into_iter().fold(plain, |bytes, choice| {
            let so_far = bytes.as_deref().unwrap_or(self.bytes);
            apply(so_far, bridge, interest, choice, methods, state).or(bytes)
        })
    }
}

fn whole_class() -> Declared {
    ("*".to_owned(), String::new(), Modifiers::empty())
}

/// Adds one probe. A later one goes around an earlier one, as if that were the method's own code.
fn apply(
    bytes: &[u8],
    bridge: &str,
    interest: &Interest,
    (probe, chosen): &Choice,
    methods: &[Declared],
    state: State,
) -> Option<Vec<u8>> {
    let mut class = weave::ClassFile::parse(bytes).ok()?;
    let has_lines = |index| !class.lines(index).is_empty();
    let has_code = |it: &Declared| !it.2.intersects(Modifiers::ABSTRACT | Modifiers::NATIVE);
    // Proxies are named as if they were nested in the class that they extend.
    if probe.lines.is_some()
        && !(0..methods.len()).any(has_lines)
        && methods.iter().any(has_code)
        && !interest.class.contains("$$")
    {
        probe.skip(&interest.class, &whole_class(), NO_LINES);
    }
    for &index in chosen {
        let lines = probe.lines.as_ref().map(|it| it.take(&interest.class, &class.lines(index)));
        if lines.as_ref().is_some_and(Vec::is_empty) {
            continue;
        }
        let names = names(&interest.class, &methods[index]);
        let marks = class.annotations(index);
        if probe.reads_class_files() && !probe.accepts(interest.owner(methods), index, &marks) {
            continue;
        }
        let weave = || {
            if marks.iter().any(|mark| INTRINSIC_MARKS.contains(&mark.class())) {
                return Err(INTRINSIC);
            }
            let number = lock(&probe.roster).number(probe, &names, marks)?;
            probe.engine.note_growth();
            let number_names = |names| probe.lines.as_ref().map_or(0, |it| it.number(names));
            let wanted = lines.as_deref().map(|lines| Wanted { lines, number: &number_names });
            class.probe(index, bridge, number, probe.plan, wanted)
        };
        match weave() {
            Ok(()) => lock(&probe.roster).advance(&names, state),
            Err(reason) => probe.skip(&interest.class, &methods[index], reason),
        }
    }
    class.finish()
}
