//! Records of slow calls. Making one runs none of the application's code.

use std::collections::VecDeque;
use std::fmt;
use std::time::{Duration, Instant, SystemTime};

use jvmti::output::one_line;
use jvmti::prelude::*;
use jvmti::probe::{Exit, Outcome};
use jvmti::profile::Names;
use jvmti::sync::PauseMutex;
use serde::Serialize;
use serde_json::{Number, Value as Json};

pub(crate) const MOST_CHARACTERS: usize = 200;
const MOST_FRAMES: usize = 32;
/// After a burst of this many records, one more is allowed in each interval.
const BURST: u32 = 100;
const INTERVAL: Duration = Duration::from_millis(100);
const MOST_KEPT: usize = 1000;

#[derive(Clone, Serialize)]
pub(crate) struct Record {
    pub(crate) class: String,
    pub(crate) name: String,
    pub(crate) descriptor: String,
    /// Since 1970.
    ended_ms: u64,
    pub(crate) elapsed_ns: u64,
    pub(crate) thread: String,
    pub(crate) arguments: Vec<Shown>,
    #[serde(flatten)]
    pub(crate) ending: Ending,
    pub(crate) stack: Vec<String>,
    pub(crate) stack_truncated: bool,
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Ending {
    Returned(Shown),
    /// The value is the exception's message.
    Threw(Shown),
}

#[derive(Clone, Serialize)]
pub(crate) struct Shown {
    #[serde(rename = "type")]
    kind: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<Json>,
    /// A string's `length()`, if it was cut.
    #[serde(skip_serializing_if = "Option::is_none")]
    length: Option<usize>,
}

/// The latest records, and how many slow calls are not among them.
#[derive(Clone, Default)]
pub(crate) struct Records {
    pub(crate) kept: VecDeque<Record>,
    pub(crate) dropped: u64,
}

impl Records {
    fn push(&mut self, record: Record) {
        self.kept.push_back(record);
        if self.kept.len() > MOST_KEPT {
            self.kept.pop_front();
            self.dropped += 1;
        }
    }
}

pub(crate) struct SlowCalls {
    names: Names,
    /// With the time at which the whole burst will be allowed again.
    log: PauseMutex<(Records, Instant)>,
}

impl SlowCalls {
    pub(crate) fn new() -> Self {
        Self { names: Names::new(), log: PauseMutex::new((Records::default(), Instant::now())) }
    }

    fn admit(&self) -> bool {
        let now = Instant::now();
        self.log.with(|(records, rested)| {
            let next = now.max(*rested) + INTERVAL;
            let is_admitted = next <= now + INTERVAL * BURST;
            if is_admitted {
                *rested = next
            } else {
                records.dropped += 1
            }
            is_admitted
        })
    }

    pub(crate) fn record(&self, vm: &Live, call: &Exit<'_>) -> Result {
        if !self.admit() {
            return Ok(());
        }
        let (stack, stack_truncated) = vm.with_stack(MOST_FRAMES, |stack| {
            let lines = stack.frames().map(|at| Ok(self.names.location(&at)?.to_string()));
            Ok((lines.collect::<Result<_>>()?, stack.is_truncated()))
        })?;
        let ending = match call.outcome() {
            Outcome::Returned(value) => Ending::Returned(Shown::of(&value)?),
            Outcome::Threw(exception) => Ending::Threw(Shown::thrown(vm, &exception)?),
            _ => return Ok(()),
        };
        let site = call.site();
        let record = Record {
            class: site.class().to_owned(),
            name: site.name().to_owned(),
            descriptor: site.descriptor().to_owned(),
            ended_ms: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64,
            elapsed_ns: call.elapsed()?.as_nanos() as u64,
            thread: vm.current_thread()?.name()?,
            arguments: call.arguments()?.iter().map(Shown::of).collect::<Result<_>>()?,
            ending,
            stack,
            stack_truncated,
        };
        self.log.with(|(records, _)| records.push(record));
        Ok(())
    }

    pub(crate) fn records(&self, takes: bool) -> Records {
        self.log.with(|(records, _)| if takes { std::mem::take(records) } else { records.clone() })
    }
}

impl Record {
    /// Leaves only the types of its arguments and its outcome.
    pub(crate) fn hide_values(&mut self) {
        let (Ending::Returned(outcome) | Ending::Threw(outcome)) = &mut self.ending;
        for shown in self.arguments.iter_mut().chain([outcome]) {
            (shown.value, shown.length) = (None, None);
        }
    }
}

impl Shown {
    fn of(value: &Value<'_>) -> Result<Self> {
        // JSON has no number for NaN or infinity. A float is written with its own few digits.
        let real =
            || value.to_string().parse::<Number>().map_or(value.to_string().into(), Json::Number);
        let (kind, value) = match *value {
            Value::Boolean(it) => ("boolean", Some(it.into())),
            Value::Byte(it) => ("byte", Some(it.into())),
            Value::Char(it) => ("char", Some(String::from_utf16_lossy(&[it]).into())),
            Value::Short(it) => ("short", Some(it.into())),
            Value::Int(it) => ("int", Some(it.into())),
            Value::Long(it) => ("long", Some(it.into())),
            Value::Float(_) => ("float", Some(real())),
            Value::Double(_) => ("double", Some(real())),
            Value::Object(ref object) => return Self::object(object),
            Value::Null => ("null", None),
            _ => ("void", None),
        };
        Ok(Self { kind: kind.to_owned(), value, length: None })
    }

    fn object(object: &Object<'_>) -> Result<Self> {
        let (kind, length) = (object.class()?.name()?, object.string_length().ok());
        let value = length.map(|_| object.read_string_start(MOST_CHARACTERS)).transpose()?;
        let (value, length) = (value.map(Json::from), length.filter(|&it| it > MOST_CHARACTERS));
        Ok(Self { kind, value, length })
    }

    /// `getMessage` could be the application's, so this reads the field.
    fn thrown(vm: &Live, exception: &Object<'_>) -> Result<Self> {
        let field = vm.find_class("java.lang.Throwable")?.field("detailMessage")?;
        Ok(Self { kind: exception.class()?.name()?, ..Self::of(&field.get(Some(exception))?)? })
    }
}

/// `42`, `"text"`, `java.util.HashMap`, or `java.io.IOException: "message"`.
impl fmt::Display for Shown {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(value) = &self.value else { return one_line(&self.kind).fmt(out) };
        match (&*self.kind, value) {
            ("float" | "double", Json::String(special)) => out.write_str(special)?,
            ("char", Json::String(unit)) => write!(out, "'{}'", one_line(unit))?,
            (kind, Json::String(_)) if kind != "java.lang.String" => {
                write!(out, "{}: {}", one_line(kind), one_line(&value.to_string()))?;
            }
            _ => one_line(&value.to_string()).fmt(out)?,
        }
        self.length.map_or(Ok(()), |length| write!(out, "… ({length} characters)"))
    }
}
