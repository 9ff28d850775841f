//! Keeps each loaded class in step with an agent's probes.
//!
//! A private JVMTI environment tags each class with a fingerprint of the probes that are in it. A
//! class whose tag is not what the present probes call for is retransformed, and
//! [`rewrite`](super::rewrite) then applies them all to its original bytes. So installing, removing and catching up with a new
//! class are one operation.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ptr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use once_cell::race::OnceBox;

use super::bridge;
use super::handle::{Declared, Shared};
use super::hook;
use super::refusals::{HIDDEN, UNSEEING};
use super::rewrite::FirstLoads;
use crate::context::Need;
use crate::context::state::{self, Marks};
use crate::ffi::call::{Jvmti, get, jvmti};
use crate::java::{Class, ClassStatus, Global, Method, Object};
use crate::quirks::peers::is_any_redefining;
use crate::runtime::contain::Culprit;
use crate::runtime::worker::Role;
use crate::runtime::{Runtime, lock, poll};
use crate::system::exit::Progress;
use crate::{Capabilities, Env, Error, Live, Result, sys};

/// The tag of a class that a thread is retransforming. That thread looks at it again afterwards.
pub(super) const BUSY: i64 = -1;
/// The tag of a class that another agent began to redefine before it was prepared.
pub(super) const CONTESTED: i64 = -2;
/// The tag of a class that is due a retransformation, whatever is in it. Fingerprints are odd.
pub(super) const UNKNOWN: i64 = 2;
/// The JVM stops for the whole of a batch.
const BATCH: usize = 256;
/// How long an installation waits for another thread, which may need a lock that this one holds.
const PATIENCE: Duration = Duration::from_secs(2);

pub(crate) struct Engine {
    pub(super) runtime: &'static Runtime,
    pub(super) jvmti: Jvmti,
    /// The bridge's name, with slashes.
    pub(super) bridge: OnceBox<String>,
    pub(super) first_loads: FirstLoads,
    /// In the order of their installation.
    probes: Mutex<Arc<Vec<&'static Shared>>>,
}

/// A probe, and the indices of the methods that it wants in some class.
pub(super) type Choice = (&'static Shared, Vec<usize>);

/// A tag for a set of probes: 0 for none, and else above 0.
pub(super) fn fingerprint(choices: &[Choice]) -> i64 {
    let mut hasher = DefaultHasher::new();
    choices.iter().for_each(|(probe, _)| probe.id.hash(&mut hasher));
    if choices.is_empty() { 0 } else { (hasher.finish() >> 1 | 1) as i64 }
}

/// The tag of a class that the JVM would not take with these probes in it. It is below the others.
pub(super) fn refused(choices: &[Choice]) -> i64 {
    CONTESTED - 1 - fingerprint(choices) / 2
}

/// The probes that may want something of a class.
pub(super) struct Interest {
    pub(super) probes: Vec<&'static Shared>,
    pub(super) class: String,
    supertypes: Vec<String>,
}

impl Interest {
    pub(super) fn choose(&self, methods: &[Declared]) -> Vec<Choice> {
        let choose = |&probe: &&'static Shared| {
            let chosen = probe.select(&self.class, &self.supertypes, methods);
            (!chosen.is_empty()).then_some((probe, chosen))
        };
        self.probes.iter().filter_map(choose).collect()
    }

    /// Whether a class with this tag has all that these probes can want, whatever its methods are.
    fn is_met_by(&self, tag: i64) -> bool {
        let all = Vec::from_iter(self.probes.iter().map(|&probe| (probe, Vec::new())));
        tag == fingerprint(&all) && !self.probes.iter().any(|probe| probe.needs_supertypes())
    }

    pub(super) fn skip(&self, choices: &[Choice], methods: &[Declared], reason: &str) {
        for (probe, chosen) in choices {
            chosen.iter().for_each(|&index| probe.skip(&self.class, &methods[index], reason));
        }
    }
}

type Held = Global<Class<'static>>;

/// What a loaded class should have.
struct Wanted {
    interest: Interest,
    methods: Vec<Declared>,
    choices: Vec<Choice>,
}

/// Who is to bring a class up to date.
enum Turn {
    Mine(Wanted),
    Anothers,
    Nobodys,
}

impl Engine {
    pub(crate) fn of(env: &Env) -> Result<&'static Self> {
        let runtime = env.runtime();
        runtime.part::<OnceBox<Self>>().get_or_try_init(|| {
            let needs = Capabilities::RETRANSFORM_CLASSES | Capabilities::TAG_OBJECTS;
            let (jvmti, bridge) = (env.private_environment(needs)?, OnceBox::new());
            let (first_loads, probes) = Default::default();
            Ok(Box::new(Self { runtime, jvmti, bridge, first_loads, probes }))
        })
    }

    /// Enables the events, for good, and defines the bridge.
    pub(super) fn open(&'static self, vm: &Live) -> Result {
        let open = || {
            hook::listen(vm, self)?;
            bridge::define(vm, self).map(Box::new)
        };
        self.bridge.get_or_try_init(open).map(drop)
    }

    /// Puts a probe in the loaded classes: now if possible, and else soon.
    pub(super) fn add(&'static self, vm: &Live, probe: &'static Shared) -> Result {
        Arc::make_mut(&mut lock(&self.probes)).push(probe);
        let mut awaited = Vec::new();
        for class in self.update(vm, None)? {
            let loaded = class.get(vm)?;
            let wanting = self.interest(loaded.name()?, Some(&loaded))?.probes;
            awaited.extend(wanting.iter().any(|it| ptr::eq(*it, probe)).then_some(class));
        }
        let look = || match self.catch_up(vm, std::mem::take(&mut awaited)) {
            Ok(left) if !left.is_empty() => {
                awaited = left;
                None
            }
            ended => Some(ended.map(drop)),
        };
        poll(PATIENCE, look).unwrap_or(Ok(()))
    }

    pub(super) fn remove(&self, probe: &Shared) {
        Arc::make_mut(&mut lock(&self.probes)).retain(|it| !ptr::eq(*it, probe));
    }

    pub(super) fn is_counting(&self) -> bool {
        lock(&self.probes).iter().any(|probe| probe.plan.counts)
    }

    /// The probes that cannot tell from a class's name whether they want it.
    pub(super) fn of_subtypes(&self) -> Vec<&'static Shared> {
        lock(&self.probes).iter().copied().filter(|probe| probe.needs_supertypes()).collect()
    }

    /// `loaded` gives the supertypes, which a class has only once it is prepared.
    pub(super) fn interest(&self, class: String, loaded: Option<&Class<'_>>) -> Result<Interest> {
        let all = lock(&self.probes).clone();
        let supertypes = match loaded.filter(|_| all.iter().any(|probe| probe.needs_supertypes())) {
            Some(class) => class.supertypes()?.iter().map(Class::name).collect::<Result<_>>()?,
            None => Vec::new(),
        };
        let probes = all.iter().copied().filter(|it| it.takes_class(&class, &supertypes)).collect();
        Ok(Interest { probes, class, supertypes })
    }

    pub(super) fn tag(&self, object: &Object<'_>) -> Result<i64> {
        // SAFETY: the object is live.
        unsafe { get!(self.jvmti, GetTag, object.as_raw()) }
    }

    pub(super) fn set_tag(&self, object: &Object<'_>, tag: i64) -> Result {
        // SAFETY: the object is live.
        unsafe { jvmti!(self.jvmti, SetTag, object.as_raw(), tag) }
    }

    /// `None` if the class has what it should.
    fn lack(&self, class: &Class<'_>) -> Result<Option<Wanted>> {
        let interest = self.interest(class.name()?, Some(class))?;
        // Listing methods gives each an ID. On JDK 8, each ID takes longer to make than the one before.
        if interest.is_met_by(self.tag(class)?) {
            return Ok(None);
        }
        let declare = |it: &Method<'_>| Ok((it.name()?, it.descriptor()?, it.modifiers()?));
        let methods = match interest.probes.is_empty() {
            true => Vec::new(),
            false => class.methods()?.iter().map(declare).collect::<Result<_>>()?,
        };
        let mut choices = interest.choose(&methods);
        if !choices.is_empty() && !class.is_modifiable()? {
            interest.skip(&std::mem::take(&mut choices), &methods, HIDDEN);
        }
        if !choices.is_empty() && bridge::is_seen(self, class.loader()?.as_ref())? == Some(false) {
            interest.skip(&std::mem::take(&mut choices), &methods, UNSEEING);
        }
        let is_settled = [fingerprint(&choices), refused(&choices)].contains(&self.tag(class)?);
        Ok((!is_settled).then_some(Wanted { interest, methods, choices }))
    }

    /// Whether this thread can retransform with no risk of waiting for itself.
    fn can_retransform(&self, vm: &Live) -> bool {
        // The author's hook does not see what its own Java leads to, so its changes would be undone.
        let is_hooking = state::current().hooking.get() & self.runtime.connection().bit != 0;
        !(is_hooking
            || state::has(Marks::REDEFINING | Marks::WORKER)
            || is_any_redefining()
            || self.runtime.suspended.is_by_this_thread())
            && vm.admit(Need::Java).is_ok()
    }

    /// Brings one prepared class up to date, or all of them: now if possible, and else soon. Gives
    /// those that it found in another thread's hands.
    pub(super) fn update(&'static self, env: &Env, only: Option<&Class<'_>>) -> Result<Vec<Held>> {
        if only.map(|class| self.lack(class)).transpose()?.is_some_and(|lack| lack.is_none()) {
            return Ok(Vec::new());
        }
        if let Some(vm) = env.live().filter(|vm| self.can_retransform(vm)) {
            return self.catch_up(vm, self.stale(vm, only)?);
        }
        self.update_later(only.map(Global::new).transpose()?);
        Ok(Vec::new())
    }

    pub(super) fn update_later(&'static self, only: Option<Held>) {
        self.runtime.worker(Role::Handlers).submit(Box::new(move |vm| {
            self.runtime.run(Culprit::Other("a probe"), || {
                let only = only.map(|it| it.get(vm)).transpose()?;
                self.catch_up(vm, self.stale(vm, only.as_ref())?).map(drop)
            });
        }));
    }

    /// Follows a removal. A JVM that is exiting would gain nothing.
    pub(super) fn restore(&'static self, env: &Env) {
        if !self.runtime.exit.has_reached(Progress::Hooks) {
            self.runtime
                .run(Culprit::Other("removing a probe"), || self.update(env, None).map(drop));
        }
    }

    fn stale(&self, vm: &Live, only: Option<&Class<'_>>) -> Result<Vec<Held>> {
        let mut stale = Vec::new();
        for class in only.map_or_else(|| vm.classes(), |class| Ok(vec![class.clone()]))? {
            let status = class.status()?;
            if status.contains(ClassStatus::PREPARED) {
                stale.extend(self.lack(&class)?.map(|_| Global::new(&class)).transpose()?);
            } else if status.is_empty() && self.may_be_wanted(&class)? {
                // It might not link, and so fail its batch. It waits for ClassPrepare.
                let _ = bridge::show(vm, self, class.loader()?.as_ref());
            }
        }
        Ok(stale)
    }

    /// Retransforms the classes, except those that another thread is seeing to, which it gives back.
    fn catch_up(&'static self, vm: &Live, mut stale: Vec<Held>) -> Result<Vec<Held>> {
        let mut left = Vec::new();
        while !stale.is_empty() {
            let (batch, mut claimed) = (stale.split_off(stale.len().saturating_sub(BATCH)), vec![]);
            let claiming = batch.into_iter().try_for_each(|class| -> Result {
                match self.claim(vm, &class.get(vm)?)? {
                    Turn::Mine(wanted) => claimed.push((class, wanted)),
                    Turn::Anothers => left.push(class),
                    Turn::Nobodys => {}
                }
                Ok(())
            });
            // The probes may change meanwhile, so each class is looked at again.
            self.retransform(vm, claimed, &mut stale);
            claiming?;
        }
        Ok(left)
    }

    fn may_be_wanted(&self, unprepared: &Class<'_>) -> Result<bool> {
        let by_name = self.interest(unprepared.name()?, None)?.probes;
        Ok(!by_name.is_empty() || !self.of_subtypes().is_empty())
    }

    /// A thread that prepares a class holds its lock, and must not wait for another's retransformation.
    fn claim(&self, vm: &Live, class: &Class<'_>) -> Result<Turn> {
        if self.tag(class)? == BUSY {
            return Ok(Turn::Anothers);
        }
        // The hook would ask too, but while the JVM keeps other threads from the whole batch.
        let _ = bridge::show(vm, self, class.loader()?.as_ref());
        let Some(wanted) = self.lack(class)? else { return Ok(Turn::Nobodys) };
        let _exclusive = self.runtime.ledger.exclusive(vm)?;
        if self.tag(class)? == BUSY {
            return Ok(Turn::Anothers);
        }
        self.set_tag(class, BUSY).map(|()| Turn::Mine(wanted))
    }

    /// A batch fails as a whole, so it is halved until the class that is to blame stands alone.
    fn retransform(&'static self, vm: &Live, mut batch: Vec<(Held, Wanted)>, done: &mut Vec<Held>) {
        // SAFETY: these are references to classes, and the batch outlives the handles.
        let classes =
            batch.iter().filter_map(|(class, _)| unsafe { vm.lent_nullable(class.as_raw()) });
        let classes: Vec<Class<'_>> = classes.collect();
        let call = || vm.retransform_in(self.jvmti, &Vec::from_iter(&classes));
        let failure = (!batch.is_empty()).then(call).and_then(Result::err);
        drop(classes);
        // With the heap full each half would fail too, after a full collection.
        let may_be_one_class = |error: &Error| error.code() != Some(sys::JVMTI_ERROR_OUT_OF_MEMORY);
        if failure.as_ref().is_some_and(may_be_one_class) && batch.len() > 1 {
            let half = batch.split_off(batch.len() / 2);
            return [batch, half].into_iter().for_each(|half| self.retransform(vm, half, done));
        }
        for (held, Wanted { interest, methods, choices }) in batch {
            let Ok(class) = held.get(vm) else { continue };
            let is_broken = class.status().is_ok_and(|it| it.contains(ClassStatus::ERROR));
            let reason = failure.as_ref().map(|error| match is_broken {
                true => "it has failed to initialise".to_owned(),
                false => error.to_string(),
            });
            for (probe, chosen) in &choices {
                let settle = |&index: &usize| {
                    probe.settle(&interest.class, &methods[index], reason.as_deref())
                };
                chosen.iter().for_each(settle);
            }
            // This thread may be short of stack, or the heap full for now, so a worker tries again.
            let tries_again = failure.is_some() && !is_broken && !state::has(Marks::WORKER);
            let tag = match failure {
                None => fingerprint(&choices),
                Some(_) if tries_again => UNKNOWN,
                Some(_) => refused(&choices),
            };
            // It fails only in a JVM that has died.
            let is_tagged = self.set_tag(&class, tag).is_ok();
            drop(class);
            match (is_tagged, tries_again) {
                (true, true) => self.update_later(Some(held)),
                (true, false) => done.push(held),
                (false, _) => {}
            }
        }
    }
}
