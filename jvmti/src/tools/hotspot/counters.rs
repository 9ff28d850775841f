//! HotSpot's performance counters.

use std::fmt;
use std::time::Duration;

use super::view::{Struct, View};
use crate::quirks::flags;
use crate::{Env, Error, ErrorKind, Result};

// Constants of version 2 of the counters' format, which `jstat` reads across JDK releases.
const MAGIC: [u8; 4] = [0xca, 0xfe, 0xc0, 0xc0];
const MAJOR_VERSION: u8 = 2;
const LONG: u8 = b'J';
const BYTE: u8 = b'B';
const UNIT_TICKS: u8 = 3;

/// HotSpot's performance counters at one moment, as `jcmd PID PerfCounter.print` shows them.
///
/// ```no_run
/// # fn report(env: &jvmti::Env) -> jvmti::Result {
/// let counters = jvmti::hotspot::Counters::read(env)?;
/// if let Some(time) = counters.get("sun.cls.classInitTime").and_then(|c| c.as_duration()) {
///     println!("{time:?} in static initialisers");
/// }
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
pub struct Counters(Vec<Counter>);

/// One of the [`Counters`]. It displays as `jcmd` prints it: `name=12` or `name="text"`.
#[derive(Clone, Debug)]
pub struct Counter {
    name: String,
    value: Value,
}

#[derive(Clone, Debug)]
enum Value {
    Number(i64),
    Ticks { count: i64, per_second: i64 },
    Text(String),
}

impl Counters {
    /// Copies every counter. The JVM runs on meanwhile. It needs no capability.
    ///
    /// Fails with [`Unsupported`](ErrorKind::Unsupported) if the JVM is not HotSpot, runs with
    /// `-XX:-UsePerfData`, or has not made its counters yet, as in the constructor of an agent that
    /// is loaded at launch.
    pub fn read(env: &Env) -> Result<Self> {
        let view = View::open(env)?;
        let prologue = view.follow("PerfMemory", "_prologue", "PerfDataPrologue")?;
        if prologue.address == 0 {
            return Err(unavailable(
                if flags::find(c"UsePerfData").is_some_and(|flag| !flag.is_on()) {
                    "the JVM runs with -XX:-UsePerfData"
                } else {
                    "the JVM has not made them yet, or is ending"
                },
            ));
        }
        if prologue.get::<u32>("magic")?.to_ne_bytes() != MAGIC
            || prologue.get::<u8>("major_version")? != MAJOR_VERSION
        {
            return Err(unavailable("their format is not version 2"));
        }

        let used = prologue.get::<u32>("used")? as usize;
        let mut offset = prologue.get::<u32>("entry_offset")? as usize;
        let mut counters = about_the_buffer(&view, prologue)?;
        while offset < used {
            let entry = view.at(prologue.address.wrapping_add(offset), "PerfDataEntry");
            let length = entry.get::<u32>("entry_length")? as usize;
            // The JVM reserves an entry before it fills it in.
            if length == 0 || length > used - offset {
                break;
            }
            counters.extend(Counter::read(&view, entry, length)?);
            offset += length;
        }
        counters.sort_by(|a, b| a.name.cmp(&b.name));

        let mut counters = Self(counters);
        let frequency = counters.get("sun.os.hrt.frequency").and_then(Counter::as_i64);
        for counter in &mut counters.0 {
            if let Value::Ticks { per_second, .. } = &mut counter.value {
                *per_second = frequency.unwrap_or(0);
            }
        }
        Ok(counters)
    }

    /// The counter with this full name, if the JVM has it. Which ones exist depends on the JDK,
    /// the collector and the JVM's options.
    pub fn get(&self, name: &str) -> Option<&Counter> {
        let index = self.0.binary_search_by(|counter| counter.name().cmp(name));
        self.0.get(index.ok()?)
    }

    /// Every counter, in the order of their names.
    pub fn iter(&self) -> std::slice::Iter<'_, Counter> {
        self.0.iter()
    }
}

impl<'a> IntoIterator for &'a Counters {
    type Item = &'a Counter;
    type IntoIter = std::slice::Iter<'a, Counter>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl Counter {
    /// Gives `None` for an entry that is not complete yet, or of a type that `jcmd` does not print.
    fn read(view: &View, entry: Struct<'_>, length: usize) -> Result<Option<Self>> {
        let name = entry.get::<u32>("name_offset")? as usize;
        let data = entry.get::<u32>("data_offset")? as usize;
        let elements = entry.get::<u32>("vector_length")? as usize;
        if name == 0 || data == 0 || data.saturating_add(elements) > length {
            return Ok(None);
        }
        let data = entry.address.wrapping_add(data);
        let value = match (entry.get("data_type")?, elements, entry.get("data_units")?) {
            (LONG, 0, UNIT_TICKS) => Value::Ticks { count: view.memory.read(data)?, per_second: 0 },
            (LONG, 0, _) => Value::Number(view.memory.read(data)?),
            (BYTE, 1.., _) => {
                let mut text = vec![0; elements];
                view.memory.fill(data, &mut text)?;
                let end = text.iter().position(|&byte| byte == 0).unwrap_or(elements);
                Value::Text(String::from_utf8_lossy(&text[..end]).into_owned())
            }
            _ => return Ok(None),
        };
        let name = view.memory.c_string(entry.address.wrapping_add(name))?;
        Ok(Some(Self { name, value }))
    }

    /// The full name, such as `sun.cls.classInitTime`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The raw value, unless the counter is text. A time is in the ticks of the JVM's clock.
    pub fn as_i64(&self) -> Option<i64> {
        match self.value {
            Value::Number(count) | Value::Ticks { count, .. } => Some(count),
            Value::Text(_) => None,
        }
    }

    /// The value as a time, if the counter counts ticks.
    pub fn as_duration(&self) -> Option<Duration> {
        let Value::Ticks { count, per_second } = self.value else {
            return None;
        };
        let nanos = (i128::from(count) * 1_000_000_000).checked_div(per_second.into())?;
        Some(Duration::from_nanos(nanos.try_into().ok()?))
    }

    /// The value, if the counter is text.
    pub fn as_str(&self) -> Option<&str> {
        match &self.value {
            Value::Text(text) => Some(text),
            _ => None,
        }
    }
}

impl fmt::Display for Counter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.value {
            Value::Number(count) | Value::Ticks { count, .. } => write!(f, "{}={count}", self.name),
            Value::Text(text) => write!(f, "{}=\"{text}\"", self.name),
        }
    }
}

/// The counters that `jcmd` makes up from the buffer's header.
fn about_the_buffer(view: &View, prologue: Struct<'_>) -> Result<Vec<Counter>> {
    let values = [
        ("majorVersion", Value::Number(prologue.get::<u8>("major_version")?.into())),
        ("minorVersion", Value::Number(prologue.get::<u8>("minor_version")?.into())),
        ("overflow", Value::Number(prologue.get::<i32>("overflow")?.into())),
        ("size", Value::Number(view.global::<usize>("PerfMemory", "_capacity")? as i64)),
        ("timestamp", Value::Ticks { count: prologue.get("mod_time_stamp")?, per_second: 0 }),
        ("used", Value::Number(prologue.get::<i32>("used")?.into())),
    ];
    Ok(values.map(|(name, value)| Counter { name: format!("sun.perfdata.{name}"), value }).into())
}

fn unavailable(why: &str) -> Error {
    Error::new(ErrorKind::Unsupported, format_args!("cannot read performance counters: {why}"))
}
