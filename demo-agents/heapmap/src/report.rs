//! Writes a report as text or as JSON.

use std::io::{self, Write};

use jvmti::Result;
use jvmti::hotspot::{Area, Place};
use jvmti::output::one_line;
use serde::Serialize;

use crate::find::Found;
use crate::histogram::Row;

#[derive(Default)]
pub(crate) struct Report {
    pub(crate) histogram: Option<Vec<Row>>,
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
        if let Some(rows) = &self.histogram {
            writeln!(out, "{:>12} {:>15}  class", "instances", "bytes")?;
            for Row { name, instances, bytes } in rows {
                writeln!(out, "{instances:>12} {bytes:>15}  {}", one_line(name))?;
            }
            let total = |of: fn(&Row) -> u64| rows.iter().map(of).sum::<u64>();
            writeln!(
                out,
                "{:>12} {:>15}  total reachable",
                total(|row| row.instances),
                total(|row| row.bytes)
            )?;
        }
        if let Some(Found { class, instances, objects, note }) = &self.found {
            writeln!(out, "{}: {instances} reachable, {} listed", one_line(class), objects.len())?;
            if let Some(note) = note {
                writeln!(out, "{}", one_line(note))?;
            }
            for object in objects {
                let place = object.place.as_ref().map(|place| describe(place, verbose));
                writeln!(out, "\n{}", place.as_deref().unwrap_or("address unknown"))?;
                for step in &object.path {
                    writeln!(out, "    {}", one_line(step))?;
                }
            }
        }
        Ok(())
    }

    pub(crate) fn write_json(&self, out: &mut dyn Write, verbose: bool) -> io::Result<()> {
        let found = self.found.as_ref().map(|found| JsonFound {
            class: &found.class,
            instances: found.instances,
            note: found.note.as_deref(),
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
            &Json { classes: self.histogram.as_deref(), found, place },
        )?;
        writeln!(out)
    }
}

fn describe(place: &Place, verbose: bool) -> String {
    if verbose { format!("{place:#}") } else { format!("{place}") }
}

fn hex(address: usize) -> String {
    format!("{address:#018x}")
}

#[derive(Serialize)]
struct Json<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    classes: Option<&'a [Row]>,
    #[serde(flatten)]
    found: Option<JsonFound<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    place: Option<JsonPlace<'a>>,
}

#[derive(Serialize)]
struct JsonFound<'a> {
    class: &'a str,
    instances: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<&'a str>,
    objects: Vec<JsonObject<'a>>,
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
