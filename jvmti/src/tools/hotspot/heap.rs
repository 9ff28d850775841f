//! The layout of the Java heap under each collector.

use std::ops::Range;

use super::place::{Extent, Region, RegionKind, Space};
use super::view::{Struct, View};
use crate::Result;
use crate::quirks::flags::{self, Flag};

/// The heap, as it is in one pause.
pub(super) struct Layout<'a> {
    view: &'a View,
    reserved: Range<usize>,
    collector: Collector<'a>,
}

enum Collector<'a> {
    /// The table of regions.
    G1(Struct<'a>),
    /// The four spaces of Serial or Parallel.
    Generational(Vec<Region>),
    Z(ZPages),
    Other,
}

impl<'a> Layout<'a> {
    pub(super) fn read(view: &'a View) -> Result<Self> {
        let heap = view.follow("Universe", "_collectedHeap", "CollectedHeap")?;
        let reserved = heap.member("_reserved", "MemRegion")?;
        let start: usize = reserved.get("_start")?;
        let bytes = reserved.get::<usize>("_word_size")?.wrapping_mul(size_of::<usize>());

        let flag = |name| flags::find(name).map(Flag::is_on);
        let on = |name| flag(name) == Some(true);
        // JDK 8 falls back on Serial without setting its flag.
        let generic = view.global::<usize>("GenCollectedHeap", "_gch").is_ok_and(|heap| heap != 0);

        let collector = if on(c"UseG1GC") {
            let manager = view.tables.type_named(&["G1HeapRegionManager", "HeapRegionManager"])?;
            let manager = heap.cast("G1CollectedHeap").member("_hrm", manager)?;
            Collector::G1(manager.member("_regions", "G1HeapRegionTable")?)
        } else if on(c"UseParallelGC") {
            Collector::Generational(parallel(view)?)
        } else if on(c"UseSerialGC") || (generic && !on(c"UseConcMarkSweepGC")) {
            Collector::Generational(serial(view, heap)?)
        } else if on(c"UseZGC") && bytes == 0 {
            // Where a JDK has two ZGCs, the types of the older one begin with X.
            let prefix = if flag(c"ZGenerational") == Some(false) { 'X' } else { 'Z' };
            Collector::Z(ZPages::read(view, heap.address, prefix)?)
        } else {
            Collector::Other
        };
        Ok(Self { view, reserved: start..start.wrapping_add(bytes), collector })
    }

    pub(super) fn contains(&self, address: usize) -> Result<bool> {
        match &self.collector {
            Collector::Z(pages) => pages.contain(self.view, address),
            _ => Ok(self.reserved.contains(&address)),
        }
    }

    /// The region or space of an address in the heap. Memory that was never committed has none.
    pub(super) fn region(&self, address: usize) -> Result<Option<Region>> {
        match &self.collector {
            Collector::G1(table) => g1_region(self.view, *table, address),
            Collector::Generational(spaces) => {
                Ok(spaces.iter().find(|space| space.extent.contains(address)).cloned())
            }
            Collector::Z(_) | Collector::Other => Ok(None),
        }
    }
}

fn extent(space: Struct<'_>) -> Result<Extent> {
    Ok(Extent { bottom: space.get("_bottom")?, top: space.get("_top")?, end: space.get("_end")? })
}

fn g1_region(view: &View, table: Struct<'_>, address: usize) -> Result<Option<Region>> {
    let index = address.wrapping_shr(table.get("_shift_by")?).wrapping_sub(table.get("_bias")?);
    if index >= table.get("_length")? {
        return Ok(None);
    }
    let region = view.at(
        view.memory.element(table.get("_base")?, index)?,
        view.tables.type_named(&["G1HeapRegion", "HeapRegion"])?,
    );
    if region.address == 0 {
        return Ok(None);
    }
    let space = match view.tables.type_named(&["G1HeapRegionType", "HeapRegionType"]) {
        Ok(tags) => g1_space(view, tags, region.member("_type", tags)?.get("_tag")?),
        Err(_) => None,
    };
    Ok(Some(Region { kind: RegionKind::G1 { index }, space, extent: extent(region)? }))
}

fn g1_space(view: &View, tags: &str, tag: i32) -> Option<Space> {
    let constant = |name| view.tables.constant(&format!("{tags}::{name}")).ok();
    let is = |name| constant(name) == Some(tag.into());
    let has = |name| constant(name).is_some_and(|mask| mask & i64::from(tag) != 0);
    if is("EdenTag") {
        Some(Space::Eden)
    } else if has("OldMask") || has("ArchiveMask") {
        Some(Space::Old)
    } else if is("SurvTag") {
        Some(Space::Survivor)
    } else if has("HumongousMask") {
        Some(Space::Humongous)
    } else {
        is("FreeTag").then_some(Space::Free)
    }
}

fn parallel(view: &View) -> Result<Vec<Region>> {
    let young = view.follow("ParallelScavengeHeap", "_young_gen", "PSYoungGen")?;
    let old = view.follow("ParallelScavengeHeap", "_old_gen", "PSOldGen")?;
    spaces("Parallel", young, old.get("_object_space")?, view, "MutableSpace")
}

fn serial(view: &View, heap: Struct<'_>) -> Result<Vec<Region>> {
    let heap = heap.cast(view.tables.type_named(&["SerialHeap", "GenCollectedHeap"])?);
    let (young, old) = match heap.address_of("_gens") {
        Ok(array) => (view.memory.element(array, 0)?, view.memory.element(array, 1)?),
        Err(_) => (heap.get("_young_gen")?, heap.get("_old_gen")?),
    };
    let old = view.at(old, "TenuredGeneration").get("_the_space")?;
    spaces("Serial", view.at(young, "DefNewGeneration"), old, view, "ContiguousSpace")
}

fn spaces(
    collector: &'static str,
    young: Struct<'_>,
    old: usize,
    view: &View,
    space_type: &str,
) -> Result<Vec<Region>> {
    [
        (young.get("_eden_space")?, Space::Eden, "young generation, eden"),
        (young.get("_from_space")?, Space::Survivor, "young generation, survivor (from)"),
        (young.get("_to_space")?, Space::Survivor, "young generation, survivor (to)"),
        (old, Space::Old, "old generation"),
    ]
    .into_iter()
    .map(|(address, space, name)| {
        Ok(Region {
            kind: RegionKind::Generational { collector, name },
            space: Some(space),
            extent: extent(view.at(address, space_type))?,
        })
    })
    .collect()
}

/// ZGC's table of pages, for the JDKs in which its heap is not one reserved range.
struct ZPages {
    map: usize,
    granules: usize,
    granule_shift: u32,
    offset_mask: usize,
    /// The bits above the offset, exactly one of which is set in an address of the heap.
    view_bits: usize,
}

impl ZPages {
    fn read(view: &View, heap: usize, z: char) -> Result<Self> {
        let mut map = heap;
        for (owner, field) in
            [("CollectedHeap", "_heap"), ("Heap", "_page_table"), ("PageTable", "_map")]
        {
            map = view.at(map, &format!("{z}{owner}")).address_of(field)?;
        }
        let globals = format!("{z}GlobalsForVMStructs");
        let globals = view.follow(&globals, "_instance_p", &globals)?;
        let mask =
            |name| view.memory.read::<usize>(globals.get(&format!("_{z}Address{name}Mask"))?);
        let offset_mask = mask("Offset")?;
        let table = format!("{z}GranuleMapForPageTable");
        let table = view.at(map, &table);
        Ok(Self {
            map: table.get("_map")?,
            // The length is not exported. It is the word before the pointer, and from JDK 25 the
            // table ends with the heap's reservation, short of what the mask allows.
            granules: view
                .memory
                .read(table.address_of("_map")?.wrapping_sub(size_of::<usize>()))?,
            granule_shift: view.tables.constant(&format!("{z}GranuleSizeShift"))? as u32,
            offset_mask,
            // The older ZGC maps the heap once for each colour; the generational one maps it once.
            view_bits: mask("Metadata").unwrap_or(offset_mask.wrapping_add(1)),
        })
    }

    fn contain(&self, view: &View, address: usize) -> Result<bool> {
        let high = address & !self.offset_mask;
        let granule = (address & self.offset_mask).wrapping_shr(self.granule_shift);
        Ok(high.is_power_of_two()
            && high & self.view_bits != 0
            && granule < self.granules
            && view.memory.element::<usize>(self.map, granule)? != 0)
    }
}
