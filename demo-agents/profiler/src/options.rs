//! The options, and what they ask for.

use std::sync::Arc;
use std::time::Duration;

use jvmti::java::FramePattern;
use jvmti::options::{OptionValue, Size};
use jvmti::prelude::*;
use jvmti::probe::Methods;
use jvmti::sync::PauseMutex;

use crate::labels::Values;

/// Profiles CPU time, allocations, live objects, wall time or lock contention. A file whose name
/// ends in .html or .svg gets a flame graph, and .pb.gz or .pprof gets pprof.
#[derive(Options)]
pub(crate) struct Settings {
    /// What to profile: bytes allocated (JDK 11+), those of them that are still alive,
    /// CPU time (Linux), the time of all threads whether they run or wait, or time blocked on
    /// monitors and on the locks of java.util.concurrent.
    event: Kind,
    /// Between samples: a size for alloc (512k) and live (64k), a duration for cpu (10ms), wall (20ms)
    /// and lock (0). Zero records every allocation or wait.
    interval: Option<String>,
    /// Put the thread's name at the root of each stack.
    threads: bool,
    /// Put the first string argument of these methods, or else their name, at the root of the stacks
    /// that are inside them, as in com.shop.Server::handle
    label: Vec<Methods>,
    /// Add the line number to each frame.
    lines: bool,
    /// For cpu and wall after an attach: have hot code compiled again, so that its time goes to the right
    /// methods, even where the JVM then discards all its code or leaves a running loop interpreted. By
    /// default it is done where neither happens, and recompile=false never does it.
    recompile: Option<bool>,
    /// Report only the stacks that have such a frame, as in com.shop.* or com.shop.Cart::add
    include: Vec<FramePattern>,
    /// Leave out the stacks that have such a frame.
    exclude: Vec<FramePattern>,
}

#[derive(OptionValue, Clone, Copy, Default)]
enum Kind {
    #[default]
    Alloc,
    Live,
    Cpu,
    Wall,
    Lock,
}

/// An event with its interval.
#[derive(Clone, Copy)]
pub(crate) enum Mode {
    Alloc(usize),
    Live(usize),
    Cpu(Duration),
    Wall(Duration),
    Lock(Duration),
}

/// What a run records and reports.
pub(crate) struct Plan {
    pub(crate) mode: Mode,
    pub(crate) threads: bool,
    pub(crate) label: Vec<Methods>,
    /// There are none without `label`.
    pub(crate) values: Option<Arc<Values>>,
    pub(crate) lines: bool,
    pub(crate) recompile: Option<bool>,
    pub(crate) include: Vec<FramePattern>,
    pub(crate) exclude: Vec<FramePattern>,
    /// What the run has had to do without.
    pub(crate) gap: PauseMutex<Option<String>>,
    /// Why hot code was last left as it is.
    pub(crate) unresolved: PauseMutex<Option<String>>,
}

impl Plan {
    pub(crate) fn lack(&self, gap: String) {
        self.gap.with(move |slot| slot.replace(gap));
    }
}

/// The JVM's own default.
pub(crate) const DEFAULT_ALLOC_INTERVAL: usize = 512 << 10;
/// Far less is alive than was allocated. This gives 10 MB enough samples for an error of about 8%.
const DEFAULT_LIVE_INTERVAL: usize = 64 << 10;

impl Settings {
    pub(crate) fn plan(self, may_show_values: bool) -> Result<Plan> {
        let Self { event, interval, threads, label, lines, recompile, include, exclude } = self;
        let mut mode = match event {
            Kind::Alloc => Mode::Alloc(DEFAULT_ALLOC_INTERVAL),
            Kind::Live => Mode::Live(DEFAULT_LIVE_INTERVAL),
            Kind::Cpu => Mode::Cpu(Duration::from_millis(10)),
            Kind::Wall => Mode::Wall(Duration::from_millis(20)),
            Kind::Lock => Mode::Lock(Duration::ZERO),
        };
        if let Some(text) = interval {
            let place = format!("interval for event={}", mode.name());
            mode = mode.with_interval(&text).map_err(|error| error.context(place))?;
        }
        if recompile == Some(true) && !matches!(mode, Mode::Cpu(_) | Mode::Wall(_)) {
            return Err(Error::invalid_input("recompile works only with event=cpu and event=wall"));
        }
        if !label.is_empty() && !may_show_values {
            let why = "label shows the application's values, so give file=PATH, or file=- for its standard output";
            return Err(Error::invalid_input(why));
        }
        let values = (!label.is_empty()).then(Arc::default);
        Ok(Plan {
            mode,
            threads,
            label,
            values,
            lines,
            recompile,
            include: FramePattern::combine(&include).map_err(|error| error.context("include"))?,
            exclude: FramePattern::combine(&exclude).map_err(|error| error.context("exclude"))?,
            gap: PauseMutex::default(),
            unresolved: PauseMutex::default(),
        })
    }
}

/// Beside `interval=1m` for a size, the same for a time is more likely a slip than a minute.
fn time(text: &str) -> Result<Duration> {
    match text.trim().strip_suffix(['m', 'M']).map(str::trim) {
        Some(number) if number.parse::<f64>().is_ok() => {
            Err(Error::invalid_input(format_args!("write {number}ms, or {number}min for minutes")))
        }
        _ => Duration::parse(text),
    }
}

impl Mode {
    fn with_interval(self, text: &str) -> Result<Self> {
        let bytes = || match i32::try_from(Size::parse(text)?.bytes()) {
            Ok(bytes) => Ok(bytes as usize),
            Err(_) => Err(Error::invalid_input("must be less than 2g")),
        };
        let period = || match time(text)? {
            period if period < Duration::from_micros(100) => {
                Err(Error::invalid_input("must be at least 100us"))
            }
            period => Ok(period),
        };
        match self {
            Self::Alloc(_) => bytes().map(Self::Alloc),
            Self::Live(_) => bytes().map(Self::Live),
            Self::Cpu(_) => period().map(Self::Cpu),
            Self::Wall(_) => period().map(Self::Wall),
            Self::Lock(_) => time(text).map(Self::Lock),
        }
    }

    /// The event's name, its unit, what pprof's readers call it, and the title of its graph.
    fn words(self) -> [&'static str; 4] {
        match self {
            Self::Alloc(_) => ["alloc", "bytes", "alloc_space", "Allocated bytes"],
            Self::Live(_) => ["live", "bytes", "inuse_space", "Live bytes"],
            Self::Cpu(_) => ["cpu", "nanoseconds", "cpu", "CPU time"],
            Self::Wall(_) => ["wall", "nanoseconds", "wall", "Wall time"],
            Self::Lock(_) => ["lock", "nanoseconds", "delay", "Time blocked on locks"],
        }
    }

    pub(crate) fn name(self) -> &'static str {
        self.words()[0]
    }

    pub(crate) fn unit(self) -> &'static str {
        self.words()[1]
    }

    pub(crate) fn pprof_type(self) -> &'static str {
        self.words()[2]
    }

    pub(crate) fn title(self) -> &'static str {
        self.words()[3]
    }
}
