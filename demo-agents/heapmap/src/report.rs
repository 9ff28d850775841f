//! Writes a report as text or as JSON.

use std::io::{self, Write};

use jvmti::Result;
use jvmti::control::Coverage;
use jvmti::hotspot::{Area, Place};
use jvmti::output::one_line;
use serde::Serialize;

use crate::census::Count;
use crate::find::Found;
use crate::group::Group;
use crate::histogram::{Histogram, Row};

const UNREACHED: &str = "garbage, or held by references that JVMTI hides; `collect` tells which";

#[derive(Default)]
pub(crate) struct Report {
    pub(crate) histogram: Option<Histogram>,
    pub(crate) found: Option<Found>,
    pub(crate) address: Option<(usize, Result<Place>)>,
}

impl Report {
    pub(crate) fn write_text(&self, out: &mut dyn Write, verbose: bool) -> io::Result<()> {
        match &self.address {
            Some((_, Ok(place))) => writeln!(out, "{}", describe(place, verbose))?,
            Some((address, Err(error))) => writeln!(out, "{address:#018x}: {error}")?,
            None => {}
        }
        if let Some(histogram) = &self.histogram {
            write_histogram(out, histogram)?;
        }
        self.found.iter().try_for_each(|found| write_found(out, found, verbose))
    }

    pub(crate) fn write_json(
        &self,
        out: &mut dyn Write,
        verbose: bool,
        covers: Coverage,
    ) -> io::Result<()> {
        let found = self.found.as_ref().map(|found| JsonFound {
            class: &found.class,
            instances: found.instances,
            unreached: found.unreached,
            note: (!found.notes.is_empty()).then(|| found.notes.join("; ")),
            walks: found.walks,
            visited: found.visited,
            partial: found.is_partial,
            groups: found.groups.as_ref().map(|(groups, count)| JsonGroups {
                estimated: found.is_estimate,
                group_count: *count,
                groups,
            }),
            objects: (found.objects.iter())
                .map(|object| JsonObject {
                    place: object
                        .place
                        .as_ref()
                        .map_or_else(JsonPlace::unknown, |place| JsonPlace::new(place, verbose)),
                    path: &object.path,
                })
                .collect(),
        });
        let place = self.address.as_ref().map(|(address, place)| match place {
            Ok(place) => JsonPlace::new(place, verbose),
            Err(error) => JsonPlace {
                address: Some(hex(*address)),
                description: error.to_string(),
                ..JsonPlace::unknown()
            },
        });
        serde_json::to_writer(
            &mut *out,
            &Json { histogram: self.histogram.as_ref(), found, place, covers },
        )?;
        writeln!(out)
    }
}

fn write_histogram(out: &mut dyn Write, histogram: &Histogram) -> io::Result<()> {
    writeln!(out, "{:>12} {:>15}  class", "instances", "bytes")?;
    let mut write_row = |Count { instances, bytes }, label: &str| {
        writeln!(out, "{instances:>12} {bytes:>15}  {}", one_line(label))
    };
    let mut total = Count::default();
    for Row { name, loader, count } in &histogram.classes {
        match loader {
            Some(loader) => write_row(*count, &format!("{name} (loader {loader})"))?,
            None => write_row(*count, name)?,
        }
        total.add(count.instances, count.bytes);
    }
    if let Some(unreached) = histogram.unreached {
        write_row(unreached, &format!("(not reached, and not in the total: {UNREACHED})"))?;
    }
    write_row(total, "total reachable")
}

fn write_found(out: &mut dyn Write, found: &Found, verbose: bool) -> io::Result<()> {
    let Found { class, instances, objects, groups, notes, .. } = found;
    // "0 reachable" would be a claim that no walk can back.
    match (instances, found.unreached) {
        (0, 1..) => write!(out, "{}: no path found, ", one_line(class))?,
        _ => write!(out, "{}: {instances} reachable, ", one_line(class))?,
    }
    match groups {
        Some((groups, count)) => writeln!(out, "{} of {count} groups listed", groups.len())?,
        None => writeln!(out, "{} listed", objects.len())?,
    }
    if found.unreached > 0 {
        let why = if found.is_collected {
            "held by references that JVMTI hides, or new"
        } else {
            UNREACHED
        };
        writeln!(out, "{} in the heap but not reached: {why}", found.unreached)?;
    }
    notes.iter().try_for_each(|note| writeln!(out, "{}", one_line(note)))?;

    let mut write_path = |heading: &str, path: &[String]| {
        writeln!(out, "\n{heading}")?;
        path.iter().try_for_each(|step| writeln!(out, "    {}", one_line(step)))
    };
    for object in objects {
        let place = object.place.as_ref().map(|place| describe(place, verbose));
        write_path(place.as_deref().unwrap_or("address unknown"), &object.path)?;
    }
    let about = if found.is_estimate { "about " } else { "" };
    for Group { instances, bytes, holder, path } in groups.iter().flat_map(|(groups, _)| groups) {
        let (noun, holder) =
            (if *instances == 1 { "instance" } else { "instances" }, one_line(holder));
        write_path(&format!("{about}{bytes} bytes in {instances} {noun}, under {holder}"), path)?;
    }
    Ok(())
}

fn describe(place: &Place, verbose: bool) -> String {
    if verbose { format!("{place:#}") } else { format!("{place}") }
}

fn hex(address: usize) -> String {
    format!("{address:#018x}")
}

#[derive(Serialize)]
struct Json<'a> {
    #[serde(flatten)]
    histogram: Option<&'a Histogram>,
    #[serde(flatten)]
    found: Option<JsonFound<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    place: Option<JsonPlace<'a>>,
    covers: Coverage,
}

#[derive(Serialize)]
struct JsonFound<'a> {
    class: &'a str,
    instances: u64,
    unreached: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
    walks: u32,
    visited: u64,
    partial: bool,
    objects: Vec<JsonObject<'a>>,
    #[serde(flatten)]
    groups: Option<JsonGroups<'a>>,
}

#[derive(Serialize)]
struct JsonGroups<'a> {
    estimated: bool,
    group_count: usize,
    groups: &'a [Group],
}

#[derive(Serialize)]
struct JsonObject<'a> {
    #[serde(flatten)]
    place: JsonPlace<'a>,
    path: &'a [String],
}

#[derive(Serialize)]
struct JsonPlace<'a> {
    address: Option<String>,
    area: &'static str,
    space: String,
    tlab: Option<&'a str>,
    description: String,
}

impl<'a> JsonPlace<'a> {
    fn new(place: &'a Place, verbose: bool) -> Self {
        Self {
            address: Some(hex(place.address())),
            area: match place.area() {
                Area::Heap => "heap",
                Area::Stack => "stack",
                Area::CodeCache => "code_cache",
                Area::Library => "library",
                _ => "unknown",
            },
            space: place.space().map_or_else(|| "unknown".into(), |space| space.to_string()),
            tlab: place.tlab().and(place.thread_name()),
            description: describe(place, verbose),
        }
    }

    fn unknown() -> Self {
        Self {
            address: None,
            area: "unknown",
            space: "unknown".into(),
            tlab: None,
            description: "unknown".into(),
        }
    }
}
