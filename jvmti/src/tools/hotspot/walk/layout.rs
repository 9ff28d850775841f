//! All that the walker needs from HotSpot's tables, looked up once.

use std::ops::Range;

use once_cell::race::OnceBox;

use super::blobs::{CodeCache, CodeHeap, Space};
use super::frames::Part;
use super::{Methods, Read, WORD};
use crate::error::fail;
use crate::ffi::call::jdk;
use crate::hotspot::tables::unsupported;
use crate::hotspot::view::{Struct, View};
use crate::{Live, Result};

pub(super) const IS_ARM: bool = cfg!(target_arch = "aarch64");
/// Some facts about frames are in no table, so only the JDKs that the tests have seen are walked.
const KNOWN_JDKS: &[u32] = match cfg!(target_os = "linux") {
    true if cfg!(target_arch = "x86_64") => &[8, 11, 17, 21, 22, 23, 24, 25, 26, 27],
    true if IS_ARM => &[8, 11, 17, 21, 25, 26, 27],
    _ => &[],
};
/// HotSpot divides the code cache into three heaps at most.
const MOST_HEAPS: usize = 16;

/// Numbers are the offsets of fields, unless they say otherwise.
pub(crate) struct Layout {
    pub(crate) code: CodeCache,
    pub(crate) methods: Methods,
    pub(crate) thread: ThreadFields,
    pub(crate) blob: BlobFields,
    /// The addresses of the interpreter's code, and the one to which Java returns when C++ called it.
    pub(crate) interpreter: Range<usize>,
    pub(crate) call_stub_return: usize,
    /// The slot of an interpreted frame that points into its bytecode.
    pub(crate) bytecode_slot: isize,
    /// Those of `pc`, `sp` and `fp`.
    pub(super) anchor: [usize; 3],
    pub(super) wrapper_anchor: usize,
}

pub(crate) struct ThreadFields {
    /// The size of a `JavaThread`.
    pub(crate) size: usize,
    pub(crate) jni: usize,
    pub(crate) anchor: usize,
    pub(crate) state: usize,
    pub(super) stack_base: usize,
    pub(super) stack_size: usize,
}

pub(crate) struct BlobFields {
    pub(crate) code: Part,
    pub(crate) frame_size: usize,
    /// This and `header_size` have 16 bits from JDK 23, and only those are read elsewhere.
    pub(crate) frame_complete: usize,
    pub(super) header_size: usize,
    /// The `header_size` of compiled Java. The fields below are only in such a blob.
    pub(super) nmethod_header: usize,
    pub(crate) method: usize,
    pub(crate) compile_id: usize,
    pub(super) saved_pc: usize,
    pub(super) deopt_handlers: [Part; 2],
    pub(super) places: [Part; 2],
    pub(super) scopes: Part,
    pub(super) metadata: Part,
    /// Where 16 bits say how far into that part the metadata begins, if not at its start.
    pub(super) before_metadata: Option<usize>,
}

impl Layout {
    #[inline]
    pub(crate) fn get(vm: &Live) -> Result<&'static Self> {
        static LAYOUT: OnceBox<Layout> = OnceBox::new();
        LAYOUT.get_or_try_init(|| Self::read(vm).map(Box::new))
    }

    #[cold]
    fn read(vm: &Live) -> Result<Self> {
        if KNOWN_JDKS.is_empty() {
            fail!(Unsupported, "unsupported: stacks are walked only on Linux x86-64 and arm64");
        }
        if !KNOWN_JDKS.contains(&jdk()) {
            let running = jdk();
            fail!(
                Unsupported,
                "unsupported: stacks are walked on JDK {KNOWN_JDKS:?}, not {running}"
            );
        }
        let view = &View::open(vm)?;
        let anchor = |field| view.tables.offset("JavaFrameAnchor", field);
        let stubs = view.follow("AbstractInterpreter", "_code", "StubQueue")?;
        let start: usize = stubs.get("_stub_buffer")?;
        Ok(Self {
            code: CodeCache::read(view)?,
            methods: Methods::read(view)?,
            thread: ThreadFields::read(vm, view)?,
            blob: BlobFields::read(view)?,
            interpreter: start..start.wrapping_add(stubs.get::<u32>("_buffer_limit")? as usize),
            call_stub_return: view.global("StubRoutines", "_call_stub_return_address")?,
            bytecode_slot: match jdk() {
                8 => -7,
                _ if IS_ARM => -9,
                _ => -8,
            },
            anchor: [anchor("_last_Java_pc")?, anchor("_last_Java_sp")?, anchor("_last_Java_fp")?],
            wrapper_anchor: view.tables.offset("JavaCallWrapper", "_anchor")?,
        })
    }
}

impl ThreadFields {
    /// No table says where in a `JavaThread` its JNI environment is. So this looks before the current
    /// one for a thread whose stack this is. That needs no Java, and works on a virtual thread.
    fn read(vm: &Live, view: &View) -> Result<Self> {
        let offset = |field| view.tables.offset("JavaThread", field);
        let (size, state) = (view.tables.size("JavaThread")?, offset("_thread_state")?);
        let (stack_base, stack_size) = (offset("_stack_base")?, offset("_stack_size")?);
        let (memory, in_native) = (&view.memory, view.tables.constant("_thread_in_native")?);
        let here = (&raw const size).addr();
        let is_ours = |thread: usize| {
            let depth = memory.word(thread, stack_base)?.checked_sub(here)?;
            let is_in_native = memory.int(thread, state)? as i64 == in_native;
            Some(is_in_native && (depth..1 << 31).contains(&memory.word(thread, stack_size)?))
        };
        let mut found = (0..size)
            .step_by(WORD)
            .filter(|&offset| is_ours(vm.as_raw_jni().addr().wrapping_sub(offset)) == Some(true));
        let (Some(jni), None) = (found.next(), found.next()) else {
            return Err(unsupported("a thread's own record"));
        };
        Ok(Self { size, jni, anchor: offset("_anchor")?, state, stack_base, stack_size })
    }
}

impl BlobFields {
    fn read(view: &View) -> Result<Self> {
        let field = |name| view.tables.offset("nmethod", name);
        let part = |pointer: Option<&'static str>, offset: Option<&'static str>| -> Result<Part> {
            let [pointer, offset] = [pointer, offset].map(|name| name.map(field).transpose());
            Ok(Part { pointer: pointer?, offset: offset? })
        };
        let (pointer, offset) = (|name| part(Some(name), None), |name| part(None, Some(name)));
        let immutable = |name| part(Some("_immutable_data"), Some(name));
        let code = match jdk() {
            9..=22 => pointer("_code_begin")?,
            _ => offset("_code_offset")?,
        };
        let deopt_handlers = match jdk() {
            ..=8 => [offset("_deoptimize_offset")?, offset("_deoptimize_mh_offset")?],
            9..=22 => [pointer("_deopt_handler_begin")?, pointer("_deopt_mh_handler_begin")?],
            23..=25 => [offset("_deopt_handler_offset")?, offset("_deopt_mh_handler_offset")?],
            // Calls of method handles no longer have their own.
            26.. => [offset("_deopt_handler_entry_offset")?; 2],
        };
        let scopes = match jdk() {
            ..=8 => offset("_scopes_data_offset")?,
            9..=22 => pointer("_scopes_data_begin")?,
            23.. => immutable("_scopes_data_offset")?,
        };
        let places = match jdk() {
            ..=22 => [offset("_scopes_pcs_offset")?, offset("_dependencies_offset")?],
            23.. => [immutable("_scopes_pcs_offset")?, scopes],
        };
        let (metadata, before_metadata) = match jdk() {
            ..=22 => (offset("_metadata_offset")?, None),
            23 | 24 => (offset("_data_offset")?, Some(field("_metadata_offset")?)),
            25.. => (part(Some("_mutable_data"), Some("_relocation_size"))?, None),
        };
        Ok(Self {
            code,
            frame_size: field("_frame_size")?,
            frame_complete: field("_frame_complete_offset")?,
            header_size: field("_header_size")?,
            nmethod_header: view.tables.size("nmethod")?,
            method: field("_method")?,
            compile_id: field("_compile_id")?,
            saved_pc: field("_orig_pc_offset")?,
            deopt_handlers,
            places,
            scopes,
            metadata,
            before_metadata,
        })
    }
}

impl CodeCache {
    pub(in crate::tools::hotspot) fn read(view: &View) -> Result<Self> {
        let space = |space: Struct<'_>| -> Result<Space> {
            let (start, reserved_end) = (space.get("_low")?, space.get("_high_boundary")?);
            Ok(Space { start, reserved_end, end_field: space.address_of("_high")? })
        };
        let heap = |address| -> Result<CodeHeap> {
            let heap = view.at(address, "CodeHeap");
            Ok(CodeHeap {
                code: space(heap.member("_memory", "VirtualSpace")?)?,
                map: space(heap.member("_segmap", "VirtualSpace")?)?,
                segment_bits: heap.get("_log2_segment_size")?,
            })
        };
        let header = view.at(0, "HeapBlock").member("_header", "HeapBlock::Header")?;
        Ok(Self {
            heaps: heaps(view)?.into_iter().map(heap).collect::<Result<_>>()?,
            used: header.address_of("_used")?,
            blob: view.tables.size("HeapBlock")?,
            size: view.tables.offset("CodeBlob", "_size")?,
        })
    }
}

fn heaps(view: &View) -> Result<Vec<usize>> {
    if let Ok(only) = view.global("CodeCache", "_heap") {
        return Ok(vec![only]);
    }
    // Every GrowableArray has the layout that is exported for this one.
    let array = view.follow("CodeCache", "_heaps", "GrowableArray<int>")?;
    let base = view.tables.type_named(&["GrowableArrayBase", "GenericGrowableArray"])?;
    let (data, length) = (array.get("_data")?, array.cast(base).get::<u32>("_len")? as usize);
    (0..length.min(MOST_HEAPS)).map(|index| view.memory.element(data, index)).collect()
}

impl Methods {
    pub(in crate::tools::hotspot) fn read(view: &View) -> Result<Self> {
        let tables = view.tables;
        let part = |field| tables.offset("ConstMethod", field);
        let source = |owner| tables.offset(owner, "_source_file_name_index");
        let (source_index, class_pool) = match source("ConstantPool") {
            Ok(index) => (index, None),
            _ => (source("InstanceKlass")?, Some(tables.offset("InstanceKlass", "_constants")?)),
        };
        Ok(Self {
            constant_part: tables.offset("Method", "_constMethod")?,
            header: tables.size("ConstMethod")?,
            code_size: part("_code_size")?,
            flags: part("_flags").or_else(|_| part("_flags._flags"))?,
            name_index: part("_name_index")?,
            pool: part("_constants")?,
            pool_header: tables.size("ConstantPool")?,
            holder: tables.offset("ConstantPool", "_pool_holder")?,
            class_name: tables.offset("Klass", "_name")?,
            source_index,
            class_pool,
            text_length: tables.offset("Symbol", "_length")?,
            text: tables.offset("Symbol", "_body")?,
            excess: u8::from(jdk() >= 21),
        })
    }
}
