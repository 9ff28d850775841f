//! The table of stacks in pprof's format. Only the fields that are written are declared.

use std::collections::HashMap;
use std::io::{self, Write};

use flate2::{Compression, write::GzEncoder};
use prost::Message;

use super::Stacks;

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
}

impl Stacks {
    /// Writes the [`snapshot`](Self::snapshot) as gzipped pprof, which `go tool pprof` and many
    /// profile stores read. Needs the feature `pprof`.
    ///
    /// `what` and `unit` describe the weights, as in `"cpu"` and `"nanoseconds"`, or `"alloc_space"`
    /// and `"bytes"`.
    pub fn write_pprof(&self, out: impl Write, what: &str, unit: &str) -> io::Result<()> {
        self.write_commented_pprof(out, what, unit, "")
    }

    /// The same with a comment, which `go tool pprof -comments` shows.
    pub fn write_commented_pprof(
        &self,
        out: impl Write,
        what: &str,
        unit: &str,
        comment: &str,
    ) -> io::Result<()> {
        let mut profile = Profile {
            strings: ["", what, unit, comment].map(str::to_owned).into(),
            comments: if comment.is_empty() { Vec::new() } else { vec![3] },
            sample_types: vec![ValueType { what: 1, unit: 2 }],
            mappings: vec![Mapping { id: 1, has_functions: true }],
            ..Profile::default()
        };
        let (stacks, mut functions, mut locations) =
            (self.snapshot(), HashMap::new(), HashMap::new());
        for stack in &stacks {
            let ids = stack.frames().map(|frame| {
                let function = *functions.entry(frame.name()).or_insert_with(|| {
                    let (id, name) =
                        (profile.functions.len() as u64 + 1, profile.strings.len() as u64);
                    profile.strings.push(frame.name().to_owned());
                    profile.functions.push(Function { id, name });
                    id
                });
                *locations.entry((function, frame.line())).or_insert_with(|| {
                    let id = profile.locations.len() as u64 + 1;
                    let lines = vec![Line { function, line: frame.line().unwrap_or(0) }];
                    profile.locations.push(Location { id, mapping: 1, lines });
                    id
                })
            });
            let values = vec![stack.weight().try_into().unwrap_or(i64::MAX)];
            profile.samples.push(Sample { locations: ids.collect(), values });
        }
        let mut zipped = GzEncoder::new(out, Compression::default());
        zipped.write_all(&profile.encode_to_vec())?;
        zipped.finish()?.flush()
    }
}
