//! Keeps each loaded class in step with an agent's probes.
//!
//! A private JVMTI environment tags each class with a fingerprint of the probes that are in it. A
//! class whose tag is not what the present probes call for is retransformed, and
//! [`rewrite`](super::rewrite) then applies them all to its original bytes. So installing, removing and catching up with a new
//! class are one operation.

use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicIsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use once_cell::race::OnceBox;

use super::backlog::Backlog;
use super::bridge::{self, Bridge};
use super::first_loads::FirstLoads;
use super::fixes::Fixes;
use super::interest::{BUSY, Choice, Interest, UNKNOWN, fingerprint, refused};
use super::metaspace::{self, Change};
use super::refusals::{HIDDEN, UNSEEING};
use super::shared::{Declared, Shared, names};
use super::{hook, unloading};
use crate::context::Need;
use crate::context::state::{self, Marks};
use crate::error::fail;
use crate::ffi::call::{Jvmti, get, jvmti};
use crate::java::{Class, ClassStatus, Global, Method, Object};
use crate::quirks::peers::is_any_redefining;
use crate::quirks::{Quirk, reference_lock};
use crate::runtime::contain::Culprit;
use crate::runtime::{Runtime, lock, poll};
use crate::system::Phase;
use crate::system::exit::Progress;
use crate::{Capabilities, Env, Error, Live, Result, sys};

/// The JVM stops for the whole of a batch.
const BATCH: usize = 256;
/// How often one thread looks at a class whose probes others keep changing.
const ROUNDS: usize = 3;
/// How long an installation waits for another thread, which may need a lock that this one holds.
const PATIENCE: Duration = Duration::from_secs(5);

/// How often the probes have changed, and those that there are, in the order of their installation.
pub(super) type Probes = (u64, Arc<Vec<Arc<Shared>>>);

/// Whether the JVM is known to have recorded which classes each piece of compiled code depends on.
static KNOWS_DEPENDENCIES: AtomicBool = AtomicBool::new(false);

pub(crate) struct Engine {
    pub(super) runtime: &'static Runtime,
    pub(super) jvmti: Jvmti,
    pub(super) bridge: OnceBox<Bridge>,
    /// Only on a JDK that needs them.
    pub(super) fixes: OnceBox<Fixes>,
    pub(super) first_loads: FirstLoads,
    pub(super) backlog: Backlog,
    pub(super) until_sweep: AtomicIsize,
    probes: Mutex<Probes>,
}

pub(super) type Held = Arc<Global<Class<'static>>>;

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
            KNOWS_DEPENDENCIES.fetch_or(env.phase() == Phase::OnLoad, Relaxed);
            let (fixes, first_loads, backlog, probes) = Default::default();
            let until_sweep = unloading::WINDOW.into();
            Ok(Box::new(Self {
                runtime,
                jvmti,
                bridge,
                fixes,
                first_loads,
                backlog,
                until_sweep,
                probes,
            }))
        })
    }

    /// Enables the events, for good, and defines the bridge.
    pub(super) fn open(&'static self, vm: &Live) -> Result {
        let open = || {
            metaspace::prepare(vm);
            hook::listen(vm, self)?;
            if Quirk::StaleSavedBytes.applies() {
                self.fixes.get_or_try_init(|| Fixes::open(vm).map(Box::new))?;
            }
            bridge::define(vm, self).map(Box::new)
        };
        self.bridge.get_or_try_init(open).map(drop)
    }

    pub(super) fn probes(&self) -> Probes {
        lock(&self.probes).clone()
    }

    fn edit(&self, change: impl FnOnce(&mut Vec<Arc<Shared>>)) {
        let (version, probes) = &mut *lock(&self.probes);
        change(Arc::make_mut(probes));
        *version += 1;
    }

    /// Puts a probe in the prepared classes, or says why not.
    pub(super) fn add(&'static self, vm: &Live, probe: &Arc<Shared>) -> Result {
        // Another thread can put it in a class as soon as it is listed.
        *lock(&probe.given) = Some(Vec::new());
        self.edit(|probes| probes.push(probe.clone()));
        let result = self.spread(vm, probe);
        let _given = lock(&probe.given).take();
        result
    }

    fn spread(&'static self, vm: &Live, probe: &Arc<Shared>) -> Result {
        let mut wanted = Vec::new();
        for class in self.stale(vm)? {
            let wanting = self.interest(&class.get(vm)?)?.probes;
            wanted.extend(wanting.iter().any(|it| Arc::ptr_eq(it, probe)).then_some(class));
        }
        if !wanted.is_empty() && !self.can_retransform(vm) {
            fail!(
                Refused,
                "cannot install a probe here: this thread is redefining classes, has others \
                 suspended, holds up collections or cannot run Java; install it from another thread"
            );
        }
        let what = format!("cannot probe {} classes", wanted.len());
        metaspace::check(vm, wanted.iter().map(|it| &**it), Change::Install)
            .map_err(|error| error.context(what))?;
        let left = self.catch_up(vm, wanted)?;
        left.iter().try_for_each(|class| self.wait_for(vm, probe, &class.get(vm)?))
    }

    /// Waits until another thread has put the probe in the class. That class may never be up to date,
    /// if other probes keep changing.
    fn wait_for(&self, vm: &Live, probe: &Shared, class: &Class<'_>) -> Result {
        let has_it = || -> Result<bool> {
            let given = || lock(&probe.given).clone().unwrap_or_default();
            Ok(self.lack(class)?.is_none()
                || given().iter().any(|it| it.get(vm).is_ok_and(|it| it == *class)))
        };
        if poll(PATIENCE, || has_it().map(|it| it.then_some(())).transpose()).transpose()?.is_none()
        {
            fail!(
                Refused,
                "cannot probe {}: another thread is slow to retransform it",
                class.name()?
            );
        }
        Ok(())
    }

    /// Whether the next retransformation makes the JVM discard all compiled code, as far as is known.
    #[cfg(feature = "sampler")]
    pub(super) fn would_discard_all() -> bool {
        // The flag came with the fix, which some vendors have in older JDKs.
        let flag = crate::quirks::flags::find(c"AlwaysRecordEvolDependencies");
        flag.map_or(Quirk::DiscardsAllCode.applies(), |flag| !flag.is_on())
            && !KNOWS_DEPENDENCIES.load(Relaxed)
    }

    /// Retransforms prepared classes that lack nothing, so that the JVM discards their compiled code.
    #[cfg(feature = "sampler")]
    pub(super) fn refresh(&'static self, vm: &Live, classes: Vec<Held>) -> Result {
        if !self.can_retransform(vm) {
            fail!(Refused, "this thread cannot retransform classes");
        }
        self.open(vm)?;
        metaspace::check(vm, classes.iter().map(|it| &**it), Change::Install)?;
        let exclusive = self.runtime.ledger.exclusive(vm)?;
        for class in &classes {
            let class = class.get(vm)?;
            if self.tag(&class)? != BUSY {
                self.set_tag(&class, UNKNOWN)?;
            }
        }
        drop(exclusive);
        self.catch_up(vm, classes).map(drop)
    }

    pub(super) fn remove(&self, probe: &Shared) {
        self.edit(|probes| probes.retain(|it| !ptr::eq(&**it, probe)));
    }

    /// The class must be prepared.
    pub(super) fn interest(&self, class: &Class<'_>) -> Result<Interest> {
        let (_, all) = self.probes();
        let supertypes = match all.iter().any(|probe| probe.selection.needs_supertypes()) {
            true => match class.supertypes()? {
                // As an interface's class file says. An empty list means that they are not known.
                none if none.is_empty() => vec!["java.lang.Object".to_owned()],
                all => all.iter().map(Class::name).collect::<Result<_>>()?,
            },
            false => Vec::new(),
        };
        Ok(Interest::new(&all, class.name()?, supertypes))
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
        let interest = self.interest(class)?;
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
            || state::has(Marks::REDEFINING)
            || is_any_redefining()
            || self.runtime.suspended.is_by_this_thread())
            && vm.admit(Need::Java).is_ok()
            && reference_lock::check_lets_collect(vm).is_ok()
    }

    /// A worker may be the one that has to end a suspension, which a retransformation can wait for.
    fn may_retransform_unasked(&self, vm: &Live) -> bool {
        !state::has(Marks::WORKER) && self.can_retransform(vm)
    }

    /// Brings a class that has just been prepared up to date: now if possible, and else soon.
    pub(super) fn update(&'static self, vm: &Live, class: &Class<'_>) -> Result {
        let Some(wanted) = self.lack(class)? else { return Ok(()) };
        let held = Arc::new(Global::new(class)?);
        let is_guarded = wanted.choices.iter().any(|(probe, _)| probe.fails_closed);
        let has_time = is_guarded || self.backlog.has_time();
        let is_late = if self.may_retransform_unasked(vm) && has_time {
            !self.backlog.charged(|| self.catch_up(vm, vec![held]))?.is_empty()
        } else {
            self.update_later(Some(held));
            true
        };
        wanted
            .choices
            .iter()
            .for_each(|(probe, _)| _ = probe.late.fetch_add(is_late.into(), Relaxed));
        Ok(())
    }

    /// Follows a removal. A JVM that is exiting would gain nothing.
    pub(super) fn restore(&'static self, env: &Env) {
        match env.live().filter(|vm| self.may_retransform_unasked(vm)) {
            _ if self.runtime.exit.has_reached(Progress::Hooks) => {}
            Some(vm) => self.runtime.run(Culprit::Other("removing a probe"), || {
                self.catch_up(vm, self.stale(vm)?).map(drop)
            }),
            None => self.update_later(None),
        }
    }

    /// The prepared classes that are not as they should be.
    pub(super) fn stale(&self, vm: &Live) -> Result<Vec<Held>> {
        let mut stale = Vec::new();
        for class in vm.classes()? {
            let status = class.status()?;
            if status.contains(ClassStatus::PREPARED) {
                stale.extend(
                    self.lack(&class)?.map(|_| Global::new(&class).map(Arc::new)).transpose()?,
                );
            } else if status.is_empty() && self.may_be_wanted(&class.name()?) {
                // It might not link, and so fail its batch. It waits for ClassPrepare.
                let _ = bridge::show(vm, self, class.loader()?.as_ref());
            }
        }
        Ok(stale)
    }

    /// Retransforms the classes, and gives back those that another thread is seeing to.
    pub(super) fn catch_up(&'static self, vm: &Live, mut stale: Vec<Held>) -> Result<Vec<Held>> {
        let mut left = Vec::new();
        for _ in 0..ROUNDS {
            for batch in std::mem::take(&mut stale).chunks(BATCH) {
                let mut claimed = Vec::new();
                let claiming = batch.iter().cloned().try_for_each(|class| -> Result {
                    match self.claim(vm, &class.get(vm)?)? {
                        Turn::Mine(wanted) => claimed.push((class, wanted)),
                        Turn::Anothers => left.push(class),
                        Turn::Nobodys => {}
                    }
                    Ok(())
                });
                // The probes may change meanwhile, so each class is looked at again.
                self.retransform(vm, claimed, &mut stale, &mut left);
                claiming?;
            }
        }
        stale.into_iter().for_each(|class| self.update_later(Some(class)));
        Ok(left)
    }

    fn may_be_wanted(&self, class: &str) -> bool {
        self.probes().1.iter().any(|probe| {
            probe.selection.needs_supertypes() || probe.selection.takes_class(class, &[])
        })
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
    fn retransform(
        &'static self,
        vm: &Live,
        mut batch: Vec<(Held, Wanted)>,
        done: &mut Vec<Held>,
        left: &mut Vec<Held>,
    ) {
        // SAFETY: these are references to classes, and the batch outlives the handles.
        let classes =
            batch.iter().filter_map(|(class, _)| unsafe { vm.lent_nullable(class.as_raw()) });
        let classes: Vec<Class<'_>> = classes.collect();
        let room = metaspace::check(vm, batch.iter().map(|it| &*it.0), Change::Later);
        let lacks_room =
            room.as_ref().is_err_and(|it| it.code() == Some(sys::JVMTI_ERROR_OUT_OF_MEMORY));
        let call =
            || room.and_then(|()| vm.retransform_in(Some(self.jvmti), &Vec::from_iter(&classes)));
        let failure = (!batch.is_empty()).then(call).and_then(Result::err);
        drop(classes);
        KNOWS_DEPENDENCIES.fetch_or(!batch.is_empty() && failure.is_none(), Relaxed);
        // With the heap full each half would fail too, after a full collection.
        let may_be_one_class = |error: &Error| error.code() != Some(sys::JVMTI_ERROR_OUT_OF_MEMORY);
        if failure.as_ref().is_some_and(may_be_one_class) && batch.len() > 1 {
            let half = batch.split_off(batch.len() / 2);
            return [batch, half]
                .into_iter()
                .for_each(|half| self.retransform(vm, half, done, left));
        }
        if let Some(error) = failure.as_ref().filter(|_| lacks_room && state::has(Marks::WORKER)) {
            let what = "some classes stay as they are until the probes next change";
            self.runtime.run(Culprit::Other(what), || Err(Error::other(error)));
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
                    lock(&probe.roster)
                        .settle(names(&interest.class, &methods[index]), reason.as_deref())
                };
                chosen.iter().for_each(settle);
            }
            // This thread may be short of stack, or the heap full for now, so a worker tries again.
            let tries_again = failure.is_some() && !is_broken && !state::has(Marks::WORKER);
            let tag = match failure {
                None => fingerprint(&choices),
                Some(_) if tries_again || lacks_room => UNKNOWN,
                Some(_) => refused(&choices),
            };
            // It fails only in a JVM that has died.
            let is_tagged = self.set_tag(&class, tag).is_ok();
            drop(class);
            match (is_tagged, tries_again) {
                (true, true) => {
                    self.update_later(Some(held.clone()));
                    left.push(held);
                }
                (true, false) if !lacks_room => {
                    for (probe, _) in &choices {
                        lock(&probe.given).iter_mut().for_each(|given| given.push(held.clone()));
                    }
                    done.push(held);
                }
                (true, false) => left.push(held),
                (false, _) => {}
            }
        }
    }
}
