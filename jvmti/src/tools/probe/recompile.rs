//! Has hot code that is older than the sampler compiled again, by retransforming its class unchanged.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use super::refusals::refusal;
use super::{Engine, fixes};
use crate::error::fail;
use crate::hotspot::compiled_loops;
use crate::java::{Class, ClassStatus, Global, Modifiers};
use crate::profile::FrameKind;
use crate::sampler::{Quality, Sample};
use crate::system::exit::Progress;
use crate::{Live, Result};

/// A batch waits for this many biased samples, so that they show which loops are hot.
const SAMPLES_IN_BATCH: usize = 8;
/// How many samples make a class hot.
const HOT: usize = 2;
/// A batch stops the JVM, so the rest after each is twice as long as the one before.
const FIRST_REST: Duration = Duration::from_millis(50);
/// Threads come and go. One that is in an endless loop is among the first to be seen.
const MOST_THREADS: usize = 1024;

/// Resolves [biased](Sample::is_biased) samples after an attach, by having the JVM compile the code
/// that they are in again. Needs the features `probe` and `sampler`.
///
/// ```no_run
/// # use jvmti::prelude::*;
/// # use jvmti::probe::Recompiler;
/// # fn example(vm: &Live) -> Result {
/// let mut recompiler = Recompiler::new();
/// vm.sample_cpu(std::time::Duration::from_millis(10), move |vm, sample| {
///     if let Err(why) = recompiler.resolve(vm, &sample) {
///         vm.warn(why);
///     }
///     Ok(())
/// })?
/// .keep();
/// # Ok(()) }
/// ```
///
/// It retransforms the hot classes as removing a probe does, in batches that grow ever rarer. It takes
/// a class at most once, and none that any tool has redefined or retransformed. A call that is running
/// in such a class goes on in the interpreter, and from JDK 11 shows `Unknown Source` in stack traces.
#[derive(Debug, Default)]
pub struct Recompiler {
    is_forced: bool,
    /// The biased samples, by class.
    hits: HashMap<String, usize>,
    /// The classes that have been retransformed or cannot be, and those that wait for a call to end.
    settled: HashSet<String>,
    waiting: HashSet<String>,
    calls: Calls,
    gathered: usize,
    batches: u32,
    /// When the last batch ended. The samples before that are out of date.
    ended: Duration,
}

/// What the samples tell of the calls of old code. The JVM never compiles the old version of a method,
/// so a loop that is running when its class is retransformed is interpreted for the rest of its call.
#[derive(Debug, Default)]
struct Calls {
    /// By thread, the methods that it has been seen in since the last batch, and never outside.
    open: HashMap<u64, HashSet<String>>,
    returned: HashSet<String>,
}

impl Calls {
    fn note_call(&mut self, thread: u64, method: &str) {
        if self.open.len() < MOST_THREADS || self.open.contains_key(&thread) {
            self.open.entry(thread).or_default().insert(method.to_owned());
        }
    }

    fn note_returns(&mut self, sample: &Sample) {
        let Some(open) = self.open.get_mut(&sample.os_id()) else { return };
        open.retain(|method| {
            let is_open = sample.quality() != Quality::Whole
                || sample.frames().iter().any(|frame| frame.name() == method);
            if !is_open {
                self.returned.insert(method.clone());
            }
            is_open
        });
    }

    /// A hot method of the class whose call may never end.
    fn endless(&self, class: &Class<'_>, name: &str) -> Result<Option<String>> {
        // It fails if the JVM changes what it is reading.
        for it in compiled_loops(class).or_else(|_| compiled_loops(class))? {
            let method = format!("{name}.{}", it.method);
            let threads = self.open.values().filter(|open| open.contains(&method)).count();
            // A second call shows that the first has returned, unless it is another thread's.
            if threads > usize::from(it.is_called_again) && !self.returned.contains(&method) {
                return Ok(Some(method));
            }
        }
        Ok(None)
    }
}

impl Recompiler {
    /// One that does only what costs the application little. It leaves alone:
    ///
    /// - everything, where the JVM would discard all its compiled code. That is before JDK 23, unless
    ///   the agent was loaded at launch or has had a probe;
    /// - a class with a hot loop whose call is not seen to end, since the loop would be interpreted until then.
    pub fn new() -> Self {
        Self::default()
    }

    /// One that does those too. Where the JVM discards all its code, no loop stays interpreted.
    pub fn forced() -> Self {
        Self { is_forced: true, ..Self::default() }
    }

    /// Takes note of a sample, and now and then has code compiled again. Give it every sample.
    ///
    /// An error says why some hot code stays as it is, and need not end the sampling. It is
    /// [`Refused`](crate::ErrorKind::Refused) for what is left alone, and where
    /// `-XX:MaxMetaspaceSize` leaves too little room.
    pub fn resolve(&mut self, vm: &Live, sample: &Sample) -> Result {
        self.calls.note_returns(sample);
        if !sample.is_biased() || sample.time() < self.ended {
            return Ok(());
        }
        self.count(sample);
        let rest = FIRST_REST.saturating_mul(2u32.saturating_pow(self.batches) - 1);
        if self.gathered < SAMPLES_IN_BATCH || sample.time() - self.ended < rest {
            return Ok(());
        }
        let hot =
            self.hits.iter().filter(|(_, hits)| **hits >= HOT).map(|(class, _)| class.clone());
        let hot = HashSet::from_iter(hot);
        if hot.is_empty() || vm.exit_has_reached(Progress::Hooks) {
            return Ok(());
        }
        self.hits.retain(|class, _| !hot.contains(class));
        let result = self.recompile(vm, hot);
        self.calls.open.clear();
        (self.gathered, self.batches, self.ended) = (0, self.batches + 1, vm.time()?);
        result
    }

    /// The JVM also discards code for a class that was inlined in it, so that is the next choice.
    fn count(&mut self, sample: &Sample) {
        let frames = sample.frames();
        let Some(own) = frames.iter().position(|it| it.kind() == FrameKind::Compiled) else {
            return;
        };
        self.calls.note_call(sample.os_id(), frames[own].name());
        let classes = frames[..=own].iter().rev().filter_map(|it| it.name().rsplit_once('.'));
        // The class behind a lambda cannot change, but its code has the lambda's body in it.
        let classes = classes.filter_map(|(class, _)| class.split("$$Lambda").next());
        for class in classes.filter(|class| !self.settled.contains(*class)) {
            *self.hits.entry(class.to_owned()).or_default() += 1;
            if !self.waiting.contains(class) {
                break;
            }
        }
        self.gathered += 1;
    }

    fn recompile(&mut self, vm: &Live, hot: HashSet<String>) -> Result {
        if Engine::would_discard_all() {
            if !self.is_forced {
                fail!(Refused, "this JVM would have to discard all its compiled code");
            }
            // Any class does that, and nothing runs in this one.
            self.hits.clear();
            let idle = Arc::new(Global::new(&vm.find_class("java.lang.Void")?)?);
            return Engine::of(vm)?.refresh(vm, vec![idle]);
        }
        let (mut batch, mut obstacle) = (Vec::new(), Ok(()));
        self.settled.extend(hot.iter().cloned());
        for class in vm.classes()? {
            let name = class.name()?;
            if !hot.contains(&name) || !is_changeable(&class, &name)? {
                continue;
            }
            // The JVM would begin from the class's first bytes, and that tool may not change them again.
            if fixes::version(&class).is_none_or(|version| version > 0) {
                obstacle = refuse(format!("a tool has changed {name}, and that could be undone"));
                continue;
            }
            let endless = if self.is_forced { None } else { self.calls.endless(&class, &name)? };
            if let Some(method) = endless {
                obstacle =
                    refuse(format!("the loop in {method} would be interpreted until it ends"));
                self.settled.remove(&name);
                self.waiting.insert(name);
            } else {
                batch.push(Arc::new(Global::new(&class)?));
            }
        }
        if !batch.is_empty() {
            Engine::of(vm)?.refresh(vm, batch)?;
        }
        obstacle
    }
}

fn refuse(why: String) -> Result {
    fail!(Refused, "{why}")
}

fn is_changeable(class: &Class<'_>, name: &str) -> Result<bool> {
    let status = class.status()?;
    Ok(status.contains(ClassStatus::PREPARED)
        && !status.contains(ClassStatus::ERROR)
        && class.is_modifiable()?
        && refusal(name, "*", Modifiers::empty()).is_none())
}
