//! Wall-clock samples of the virtual threads that have no carrier. There may be millions, so each
//! look takes a few by chance, which stand for all.

use std::time::Duration;

use once_cell::unsync::OnceCell;

use super::ring::MOST_FRAMES;
use super::timer;
use crate::java::{Array, Class, ClassStatus, Field, Object};
use crate::profile::label::{self, TRUNCATED};
use crate::profile::{FrameKind, NamedFrame};
use crate::sampler::{Quality, Sample, mounts};
use crate::thread::Thread;
use crate::tools::hash::mix;
use crate::{ErrorKind, Live, Result};

/// How many threads of either kind one look asks what they are, and of how many it takes the stack.
const MOST_ASKED: usize = 256;
const MOST_TAKEN: usize = 16;
/// How often it tries for a thread that moves meanwhile.
const TRIES: usize = 3;
/// A look is followed by a rest this many times as long.
const REST: u32 = 50;
/// A report does not wait for a look that takes longer.
const LONGEST_AWAITED: Duration = Duration::from_millis(250);

pub(super) struct Unmounted<'a> {
    vm: &'a Live,
    /// `VirtualThread`.
    class: OnceCell<Class<'a>>,
    previous: Duration,
    /// The CPU time of the last two looks. The first loads classes, and says nothing of the next.
    costs: [Duration; 2],
}

impl<'a> Unmounted<'a> {
    pub(super) fn new(vm: &'a Live) -> Self {
        Self { vm, class: OnceCell::new(), previous: timer::now(), costs: Default::default() }
    }

    /// Takes samples if it is time to. Before a report, it is whenever an interval has passed.
    pub(super) fn sample(
        &mut self,
        interval: Duration,
        is_for_report: bool,
    ) -> Result<Vec<Sample>> {
        let (now, cost) = (timer::now(), self.costs[0].min(self.costs[1]));
        let passed = now.saturating_sub(self.previous);
        if passed < interval || passed < cost * REST && !(is_for_report && cost < LONGEST_AWAITED) {
            return Ok(Vec::new());
        }
        self.previous = now;
        // A program that has made none pays nothing.
        let class = self
            .class
            .get_or_try_init(|| self.vm.resolve(None, "Ljava/lang/VirtualThread;", false))?;
        if !class.status()?.contains(ClassStatus::INITIALIZED) {
            return Ok(Vec::new());
        }
        let used = || timer::cpu_time(timer::current_os_id()).unwrap_or_default();
        let (before, samples) = (used(), self.look(class, now, passed));
        self.costs = [self.costs[1], used().saturating_sub(before)];
        samples
    }

    fn look(&self, class: &Class<'_>, time: Duration, passed: Duration) -> Result<Vec<Sample>> {
        let (arrays, carrier) = (self.vm.threads_by_container()?, class.field("carrierThread")?);
        let (asked, each_asked) = some_of(arrays.iter().map(Array::len).sum(), MOST_ASKED);
        let (mut threads, mut rest, mut first) = (Vec::new(), &arrays[..], 0);
        self.vm.expect_locals(MOST_ASKED);
        for index in asked {
            while index >= first + rest[0].len() {
                (first, rest) = (first + rest[0].len(), &rest[1..]);
            }
            let thread: Thread<'_> = rest[0].get(index - first)?;
            if thread.is_instance_of(class) {
                threads.push(thread);
            }
        }
        let (taken, each_taken) = some_of(threads.len(), MOST_TAKEN);
        let (elements, mut samples) = (Elements::new(self.vm)?, Vec::new());
        for thread in taken.map(|index| &threads[index]) {
            let Some((trace, label)) = trace(thread, &carrier)? else { continue };
            let (frames, quality) = elements.frames(&trace)?;
            let (thread_name, weight) =
                (thread.name()?.into(), passed.mul_f64(each_asked * each_taken));
            samples.push(Sample {
                thread_name,
                os_id: 0,
                time,
                weight,
                label,
                quality,
                frames,
                is_biased: false,
            });
        }
        Ok(samples)
    }
}

/// A thread's stack and label. `None` if it has no frames, or has a carrier and is sampled there.
fn trace<'t>(thread: &Thread<'t>, carrier: &Field<'_>) -> Result<Option<(Array<'t>, u64)>> {
    let label = || -> Result<Option<u64>> {
        let label = mounts::label_of(thread.id()?);
        Ok(carrier.get::<Option<Object<'_>>>(Some(thread))?.is_none().then_some(label))
    };
    for _ in 0..TRIES {
        let Some(before) = label()? else { break };
        // JVMTI's own call would stop the JVM on JDK 21. The JDK's public method calls this one, where it
        // has it, until that works: for ever, if the thread is suspended as it is being mounted.
        let call = |name| thread.call(name, "()[Ljava/lang/StackTraceElement;", &[]);
        let trace: Option<Array<'t>> = match call("tryGetStackTrace") {
            Err(error) if error.kind() == ErrorKind::NotFound => call("getStackTrace"),
            trace => trace,
        }?;
        if let (Some(trace), true) = (trace, label()? == Some(before)) {
            return Ok(Some((trace, before)).filter(|it| !it.0.is_empty()));
        }
    }
    Ok(None)
}

/// At most `most` rising numbers below `count`, each as likely as any other, and for how many each stands.
fn some_of(count: usize, most: usize) -> (impl Iterator<Item = usize>, f64) {
    let chosen = count.min(most);
    let offset = (mix(timer::now().as_nanos() as u64) >> 16) as usize % count.max(1);
    ((0..chosen).map(move |step| (step * count + offset) / chosen), count as f64 / chosen as f64)
}

/// The fields of a `StackTraceElement`.
struct Elements<'a>([Field<'a>; 4]);

impl<'a> Elements<'a> {
    fn new(vm: &'a Live) -> Result<Self> {
        let class = vm.find_class("java.lang.StackTraceElement")?;
        let [a, b, c, d] =
            ["declaringClass", "methodName", "fileName", "lineNumber"].map(|it| class.field(it));
        Ok(Self([a?, b?, c?, d?]))
    }

    fn frames(&self, trace: &Array<'_>) -> Result<(Vec<NamedFrame>, Quality)> {
        let ([class, method, file, line], mut frames) = (&self.0, Vec::new());
        for index in 0..trace.len().min(MOST_FRAMES) {
            let element: Object<'_> = trace.get(index)?;
            let element = Some(&element);
            let name =
                label::method(&class.get::<String>(element)?, &method.get::<String>(element)?);
            let frame = NamedFrame::new(FrameKind::Java, name)
                .with_line(line.get::<i32>(element)?.try_into().ok());
            frames.push(frame.with_file(file.get::<Option<String>>(element)?.map(Into::into)));
        }
        if trace.len() <= MOST_FRAMES {
            return Ok((frames, Quality::Whole));
        }
        frames.push(NamedFrame::new(FrameKind::Note, TRUNCATED));
        Ok((frames, Quality::TooDeep))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_chosen_are_distinct_and_stand_for_all() {
        for count in [0, 1, 15, 16, 17, 1_000_003] {
            let (chosen, each) = super::some_of(count, 16);
            let chosen = Vec::from_iter(chosen);
            assert!(chosen.is_sorted_by(|a, b| a < b) && chosen.iter().all(|&it| it < count));
            assert_eq!((chosen.len() as f64 * each).round() as usize, count);
        }
    }
}
