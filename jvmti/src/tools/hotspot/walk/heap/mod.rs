//! What the sampler reads from the Java heap: the `names` of threads, and the frames that virtual
//! threads have left in `chunks`.
//!
//! Both are reached from a thread's record, so nothing here depends on a guess at its registers.
//! `reader` says why no read can fault, and `references` follows pointers under each collector.

mod chunks;
mod names;
mod reader;
mod references;

use once_cell::race::OnceBox;

pub(crate) use chunks::Chunks;
pub(crate) use names::Name;
pub(crate) use reader::Pipes;

use super::{Layout, Read};
use crate::ffi::call::jdk;
use crate::hotspot::tables::{Tables, unsupported};
use crate::hotspot::view::View;
use crate::java::{Class, Field, Global};
use crate::{Live, Result};
use names::NameFields;
use references::References;

/// How often a look at a class is begun again because a collection came between.
const TRIES: usize = 100;

static HEAP: OnceBox<Heap> = OnceBox::new();

/// Numbers are the offsets of fields, unless they say otherwise.
pub(crate) struct Heap {
    layout: &'static Layout,
    tables: &'static Tables,
    references: References,
    /// The fields of a `JavaThread` that can lead to its `Thread`.
    roots: Box<[usize]>,
    /// Whether they do so through a word elsewhere.
    has_handles: bool,
    /// The field of a `Thread` that leads back.
    record: usize,
    /// The state of a thread for which every pause waits.
    in_java: Option<isize>,
    names: NameFields,
}

impl Heap {
    /// Looks everything up, once. What a JVM lacks stays unknown, and the sampler does without.
    pub(crate) fn prepare(vm: &Live) {
        if let Ok(heap) = HEAP.get_or_try_init(|| Self::read(vm).map(Box::new)) {
            Chunks::prepare(vm, heap);
        }
    }

    pub(crate) fn get() -> Option<&'static Self> {
        HEAP.get()
    }

    fn read(vm: &Live) -> Result<Self> {
        let (view, thread) = (View::open(vm)?, vm.current_thread()?);
        let (tables, references) = (view.tables, References::read(&view)?);
        let root = |field| tables.offset("JavaThread", field).ok();
        // It is through this state that a thread comes back to Java, once any pause is over.
        let in_java =
            tables.constant("_thread_in_native_trans").and(tables.constant("_thread_in_Java"));
        Ok(Self {
            layout: Layout::get(vm)?,
            tables,
            references,
            roots: ["_threadObj", "_vthread"].into_iter().filter_map(root).collect(),
            has_handles: jdk() >= 16,
            record: offset_of(&thread.base_field("eetop")?, "J")?,
            in_java: in_java.ok().map(|state| state as isize),
            names: NameFields::read(vm, &view, &references, &thread)?,
        })
    }

    /// The `Thread` of a `JavaThread`, which for a virtual thread is its carrier.
    ///
    /// ZGC brings only those roots up to date that are used, so both are tried.
    fn thread(
        &self,
        references: &References,
        records: &impl Read,
        objects: &impl Read,
        record: usize,
    ) -> Option<usize> {
        self.roots.iter().find_map(|&root| {
            let mut pointer = records.word(record, root).filter(|&it| it != 0)?;
            if self.has_handles {
                pointer = records.word(pointer, 0)?;
            }
            let thread = references.follow(objects, pointer).filter(|&it| it != 0)?;
            (objects.word(thread, self.record)? == record).then_some(thread)
        })
    }
}

/// The ID of an instance's field is its offset, above two bits that say so.
fn offset_of(field: &Field<'_>, descriptor: &str) -> Result<usize> {
    let id = field.as_raw().addr();
    if id & 3 != 2 || field.descriptor()? != descriptor {
        return Err(unsupported(format_args!("the place of the field {}", field.name()?)));
    }
    Ok(id >> 2)
}

/// The word in which HotSpot describes a class's instances: their size, or an array's header.
fn shape_of(view: &View, references: &References, class: &Class<'_>) -> Result<usize> {
    let record = view.global::<u32>("java_lang_Class", "_klass_offset")? as usize;
    let shape = view.tables.offset("Klass", "_layout_helper")?;
    for _ in 0..TRIES {
        // Making it waits for the end of a pause. It points to the object's address, but for a tag.
        let global = Global::new(class)?;
        let found = references.between_pauses(|| {
            view.memory.afresh(|memory| {
                let object =
                    references.follow(memory, memory.word(global.as_raw().addr() & !3, 0)?);
                memory.int(memory.word(object?, record)?, shape)
            })
        });
        if let Some(shape) = found {
            return Ok(shape as u32 as usize);
        }
    }
    Err(unsupported("the shape of a class"))
}
