//! The table of stacks in pprof's format. Only the fields that are written are declared.

use std::collections::HashMap;
use std::io::{self, Write};
use std::time::{Duration, SystemTime};

use flate2::{Compression, write::GzEncoder};
use prost::Message;

use super::label::NO_FRAMES;
use super::{FrameKind, NamedFrame, Stacks, WeightedStack};

/// What a pprof file says about its stacks. [`Stacks::write_pprof`] has an example.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Pprof<'a> {
    weights: [&'a str; 2],
    period_type: [&'a str; 2],
    period: u64,
    time: Option<(SystemTime, SystemTime)>,
    comment: &'a str,
}

impl<'a> Pprof<'a> {
    /// `what` and `unit` describe the weights, as in `"cpu"` and `"nanoseconds"`, or `"alloc_space"`
    /// and `"bytes"`.
    pub fn new(what: &'a str, unit: &'a str) -> Self {
        let weights = [what, unit];
        Self { weights, period_type: weights, period: 0, time: None, comment: "" }
    }

    /// How much of what lies between two samples. Stores tell kinds of profile apart by it, and expect
    /// `"cpu"` and `"nanoseconds"`, or `"space"` and `"bytes"`. The default is 0, of the weights' type.
    pub fn with_period(self, period: u64, what: &'a str, unit: &'a str) -> Self {
        Self { period, period_type: [what, unit], ..self }
    }

    /// The time that the profile covers. The default is from when the table was made or cleared until
    /// it is written. For the state at one moment, such as live objects, give that moment twice.
    pub fn with_time(self, from: SystemTime, to: SystemTime) -> Self {
        Self { time: Some((from, to)), ..self }
    }

    /// A text that `go tool pprof` shows above its reports.
    pub fn with_comment(self, comment: &'a str) -> Self {
        Self { comment, ..self }
    }
}

/// Text is given as an index into `strings`. Ids count from one.
#[derive(Message)]
struct Profile {
    #[prost(message, repeated, tag = "1")]
    sample_types: Vec<ValueType>,
    #[prost(message, repeated, tag = "2")]
    samples: Vec<Sample>,
    #[prost(message, repeated, tag = "3")]
    mappings: Vec<Mapping>,
    #[prost(message, repeated, tag = "4")]
    locations: Vec<Location>,
    #[prost(message, repeated, tag = "5")]
    functions: Vec<Function>,
    #[prost(string, repeated, tag = "6")]
    strings: Vec<String>,
    #[prost(int64, tag = "9")]
    nanos_since_1970: i64,
    #[prost(int64, tag = "10")]
    duration_nanos: i64,
    #[prost(message, optional, tag = "11")]
    period_type: Option<ValueType>,
    #[prost(int64, tag = "12")]
    period: i64,
    #[prost(uint64, repeated, tag = "13")]
    comments: Vec<u64>,
}

#[derive(Message)]
struct ValueType {
    #[prost(uint64, tag = "1")]
    what: u64,
    #[prost(uint64, tag = "2")]
    unit: u64,
}

#[derive(Message)]
struct Sample {
    /// Innermost first.
    #[prost(uint64, repeated, tag = "1")]
    locations: Vec<u64>,
    #[prost(int64, repeated, tag = "2")]
    values: Vec<i64>,
    #[prost(message, repeated, tag = "3")]
    tags: Vec<Tag>,
}

#[derive(Message, PartialEq)]
struct Tag {
    #[prost(uint64, tag = "1")]
    key: u64,
    #[prost(uint64, tag = "2")]
    value: u64,
}

/// It tells a reader not to look for a program in which to find the names.
#[derive(Message)]
struct Mapping {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(bool, tag = "7")]
    has_functions: bool,
}

#[derive(Message)]
struct Location {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(uint64, tag = "2")]
    mapping: u64,
    #[prost(message, repeated, tag = "4")]
    lines: Vec<Line>,
}

#[derive(Message)]
struct Line {
    #[prost(uint64, tag = "1")]
    function: u64,
    #[prost(uint32, tag = "2")]
    line: u32,
}

#[derive(Message)]
struct Function {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(uint64, tag = "2")]
    name: u64,
    #[prost(uint64, tag = "4")]
    file: u64,
}

/// A profile, with the numbers of what it holds already.
#[derive(Default)]
struct Builder<'a> {
    profile: Profile,
    strings: HashMap<String, u64>,
    functions: HashMap<(&'a str, Option<&'a str>), u64>,
    locations: HashMap<(u64, u32), u64>,
}

impl<'a> Builder<'a> {
    fn string(&mut self, text: &str) -> u64 {
        if let Some(&known) = self.strings.get(text) {
            return known;
        }
        let index = self.profile.strings.len() as u64;
        self.profile.strings.push(text.to_owned());
        self.strings.insert(text.to_owned(), index);
        index
    }

    fn value_type(&mut self, [what, unit]: [&str; 2]) -> ValueType {
        ValueType { what: self.string(what), unit: self.string(unit) }
    }

    fn function(&mut self, frame: &'a NamedFrame) -> u64 {
        if let Some(&known) = self.functions.get(&(frame.name(), frame.file())) {
            return known;
        }
        let (name, file) = (self.string(frame.name()), self.string(&path(frame)));
        let id = self.profile.functions.len() as u64 + 1;
        self.profile.functions.push(Function { id, name, file });
        self.functions.insert((frame.name(), frame.file()), id);
        id
    }

    fn location(&mut self, frame: &'a NamedFrame) -> u64 {
        let (function, line) = (self.function(frame), frame.line().unwrap_or(0));
        *self.locations.entry((function, line)).or_insert_with(|| {
            let (id, lines) =
                (self.profile.locations.len() as u64 + 1, vec![Line { function, line }]);
            self.profile.locations.push(Location { id, mapping: 1, lines });
            id
        })
    }

    fn add(&mut self, stack: &'a WeightedStack, no_frames: &'a NamedFrame) {
        let (mut locations, mut tags) = (Vec::new(), Vec::new());
        for frame in stack.frames() {
            let text = frame.unbracketed();
            let tag = match frame.kind() {
                FrameKind::Label => Some(text.split_once('=').unwrap_or(("label", text))),
                FrameKind::Thread => Some(("thread", text)),
                _ => None,
            };
            if let Some((key, value)) = tag {
                tags.push(Tag { key: self.string(key), value: self.string(value) });
            }
            if frame.kind() != FrameKind::Label {
                locations.push(self.location(frame));
            }
        }
        if locations.is_empty() {
            locations.push(self.location(no_frames));
        }
        let weight = signed(stack.weight());
        match self.profile.samples.last_mut() {
            // The format has no kinds of frame.
            Some(last) if last.locations == locations && last.tags == tags => {
                last.values[0] = last.values[0].saturating_add(weight);
            }
            _ => self.profile.samples.push(Sample { locations, values: vec![weight], tags }),
        }
    }
}

fn signed(number: impl TryInto<i64>) -> i64 {
    number.try_into().unwrap_or(i64::MAX)
}

/// A frame's file below the root of the sources: `com/shop/Cart.java` for `com.shop.Cart.load`.
fn path(frame: &NamedFrame) -> String {
    use FrameKind::{Compiled, Inlined, Interpreted, Java};
    let Some(file) = frame.file() else { return String::new() };
    let is_method = matches!(frame.kind(), Java | Interpreted | Compiled | Inlined);
    match frame.name().rsplitn(3, '.').nth(2) {
        // Some languages' compilers record a path.
        Some(package) if is_method && !file.contains(['/', '\\']) => {
            format!("{}/{file}", package.replace('.', "/"))
        }
        _ => file.to_owned(),
    }
}

impl Stacks {
    /// Writes the [`snapshot`](Self::snapshot) as gzipped pprof, which `go tool pprof` and many
    /// profile stores read. Needs the feature `pprof`.
    ///
    /// A [label](NamedFrame::label) becomes a tag, which `-tagfocus=key=value` selects. A
    /// [thread](NamedFrame::thread) stays a frame, and gives the tag `thread` too. A method's
    /// [file](NamedFrame::file) gets its package's folders, so that `-source_path=src/main/java -list`
    /// finds it. Only [`NamedFrame`]s have files and lines; a [`Stack`](super::Stack) is kept without.
    ///
    /// ```
    /// use jvmti::profile::{Pprof, Stacks};
    ///
    /// let about = Pprof::new("cpu", "nanoseconds").with_period(10_000_000, "cpu", "nanoseconds");
    /// let mut file = Vec::new();
    /// Stacks::new().write_pprof(&mut file, about)?;
    /// # Ok::<(), std::io::Error>(())
    /// ```
    pub fn write_pprof(&self, out: impl Write, about: Pprof<'_>) -> io::Result<()> {
        let (from, to) = about.time.unwrap_or_else(|| (self.since, SystemTime::now()));
        let (stacks, no_frames) = (self.snapshot(), NamedFrame::new(FrameKind::Note, NO_FRAMES));
        let mut builder = Builder::default();
        // The format wants this one first.
        builder.string("");
        for stack in &stacks {
            builder.add(stack, &no_frames);
        }
        let nanos = |from, to: SystemTime| {
            signed(to.duration_since(from).unwrap_or(Duration::ZERO).as_nanos())
        };
        let profile = Profile {
            sample_types: vec![builder.value_type(about.weights)],
            mappings: vec![Mapping { id: 1, has_functions: true }],
            nanos_since_1970: nanos(SystemTime::UNIX_EPOCH, from),
            duration_nanos: nanos(from, to),
            period_type: Some(builder.value_type(about.period_type)),
            period: signed(about.period),
            comments: Vec::from_iter(Some(builder.string(about.comment)).filter(|&it| it != 0)),
            ..builder.profile
        };
        let mut zipped = GzEncoder::new(out, Compression::default());
        zipped.write_all(&profile.encode_to_vec())?;
        zipped.finish()?.flush()
    }
}
