//! Where an address lies, and how that is put in words.

use std::fmt;
use std::path::Path;

use super::os::Mapping;

/// Where an object or an address lay during one pause. Objects move, so it is a record, not a handle.
///
/// It displays as one line that names the innermost place. The alternate form, `{:#}`, adds bounds
/// and gives each enclosing place on a further line:
///
/// ```text
/// 0x00000000ffe01230: in the TLAB of thread "main"
///
/// 0x00000000ffe01230: in the TLAB of thread "main" (bottom 0x…, top 0x…, end 0x…)
///   in G1 region 254, eden (bottom 0x…, top 0x…, end 0x…)
/// ```
#[derive(Clone, Debug)]
pub struct Place {
    pub(super) address: usize,
    pub(super) detail: Detail,
}

/// The part of the process in which a [`Place`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Area {
    /// The Java heap.
    Heap,
    /// The stack of a Java thread.
    Stack,
    /// The code cache: compiled methods, the interpreter and stubs.
    CodeCache,
    /// A native library, or the executable.
    Library,
    /// None of these, such as memory from `malloc`, Metaspace, or no memory at all.
    Unknown,
}

/// What a part of the Java heap is used for. It displays as its name in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Space {
    /// New objects.
    Eden,
    /// Young objects that have survived a collection.
    Survivor,
    /// The old generation. G1's archive regions count as old.
    Old,
    /// G1 regions that hold one large object.
    Humongous,
    /// A G1 region that is not in use.
    Free,
}

/// A range of the heap that fills from the bottom: a TLAB, a G1 region, or a space of a generation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Extent {
    pub(super) bottom: usize,
    pub(super) top: usize,
    pub(super) end: usize,
}

#[derive(Clone, Debug)]
pub(super) enum Detail {
    Heap { tlab: Option<(Owner, Extent)>, region: Option<Region> },
    Stack { owner: Owner, low: usize, high: usize },
    CodeCache(Option<Blob>),
    Library(Mapping),
    Unknown,
}

/// The thread that has a TLAB or a stack.
#[derive(Clone, Debug)]
pub(super) struct Owner {
    /// The address of HotSpot's `JavaThread`.
    pub(super) java_thread: usize,
    pub(super) name: Option<String>,
}

#[derive(Clone, Debug)]
pub(super) struct Region {
    pub(super) kind: RegionKind,
    pub(super) space: Option<Space>,
    pub(super) extent: Extent,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum RegionKind {
    G1 { index: usize },
    Generational { collector: &'static str, name: &'static str },
}

#[derive(Clone, Debug)]
pub(super) struct Blob {
    pub(super) name: String,
    pub(super) start: usize,
    pub(super) end: usize,
}

impl Place {
    /// The address that was asked about, or at which the object began.
    pub fn address(&self) -> usize {
        self.address
    }

    /// The part of the process.
    pub fn area(&self) -> Area {
        match self.detail {
            Detail::Heap { .. } => Area::Heap,
            Detail::Stack { .. } => Area::Stack,
            Detail::CodeCache(_) => Area::CodeCache,
            Detail::Library(_) => Area::Library,
            Detail::Unknown => Area::Unknown,
        }
    }

    /// The use of this part of the heap. Known under Serial, Parallel, and G1 from JDK 11.
    pub fn space(&self) -> Option<Space> {
        self.heap_region()?.space
    }

    /// The G1 region, or the space of a Serial or Parallel generation.
    pub fn region(&self) -> Option<Extent> {
        Some(self.heap_region()?.extent)
    }

    /// The thread-local allocation buffer, if a thread is still allocating from it.
    pub fn tlab(&self) -> Option<Extent> {
        match &self.detail {
            Detail::Heap { tlab, .. } => Some(tlab.as_ref()?.1),
            _ => None,
        }
    }

    /// The name of the thread whose TLAB or stack this is.
    ///
    /// A thread has none here if the JVM hides it, as it does its compilers, or if it began or ended
    /// while the place was being taken. A virtual thread uses the TLAB and stack of its carrier.
    pub fn thread_name(&self) -> Option<&str> {
        match &self.detail {
            Detail::Heap { tlab: Some((owner, _)), .. } | Detail::Stack { owner, .. } => {
                owner.name.as_deref()
            }
            _ => None,
        }
    }

    /// The file of the native library or executable.
    pub fn library(&self) -> Option<&Path> {
        match &self.detail {
            Detail::Library(mapping) => Some(Path::new(&mapping.path)),
            _ => None,
        }
    }

    /// The symbol that a native library exports at this address, or in the code cache the name of
    /// the compiled method or stub.
    pub fn symbol(&self) -> Option<&str> {
        match &self.detail {
            Detail::Library(mapping) => Some(&mapping.symbol.as_ref()?.0),
            Detail::CodeCache(blob) => Some(&blob.as_ref()?.name),
            _ => None,
        }
    }

    fn heap_region(&self) -> Option<&Region> {
        match &self.detail {
            Detail::Heap { region, .. } => region.as_ref(),
            _ => None,
        }
    }

    pub(super) fn owner_mut(&mut self) -> Option<&mut Owner> {
        match &mut self.detail {
            Detail::Heap { tlab: Some((owner, _)), .. } | Detail::Stack { owner, .. } => {
                Some(owner)
            }
            _ => None,
        }
    }
}

impl Extent {
    /// The first address.
    pub fn bottom(&self) -> usize {
        self.bottom
    }

    /// The first address that is not allocated.
    pub fn top(&self) -> usize {
        self.top
    }

    /// The address after the last.
    pub fn end(&self) -> usize {
        self.end
    }

    pub(super) fn contains(&self, address: usize) -> bool {
        (self.bottom..self.end).contains(&address)
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (address, verbose) = (self.address, f.alternate());
        write!(f, "{address:#018x}: ")?;
        match &self.detail {
            Detail::Heap { tlab, region } => {
                if let Some((owner, extent)) = tlab {
                    write!(f, "in the TLAB of {owner}")?;
                    if !verbose {
                        return Ok(());
                    }
                    write!(f, " ({extent})\n  ")?;
                }
                match region {
                    Some(region) if verbose => write!(f, "in {region} ({})", region.extent),
                    Some(region) => write!(f, "in {region}"),
                    None => f.write_str("in the Java heap"),
                }
            }
            Detail::Stack { owner, low, high } if verbose => {
                write!(f, "in the stack of {owner} ({low:#018x} to {high:#018x})")
            }
            Detail::Stack { owner, .. } => write!(f, "in the stack of {owner}"),
            Detail::CodeCache(None) => f.write_str("in the code cache"),
            Detail::CodeCache(Some(Blob { name, start, end })) => {
                write!(f, "in the code cache, {}", name.escape_debug())?;
                if verbose {
                    write!(f, " ({start:#018x} to {end:#018x})")?;
                }
                Ok(())
            }
            Detail::Library(Mapping { path, base, symbol }) => {
                let file = Path::new(path).file_name().filter(|_| !verbose);
                write!(f, "in {}", file.map_or(Path::new(path), Path::new).display())?;
                match symbol {
                    Some((name, at)) => write!(f, ", {name}+{:#x}", address.wrapping_sub(*at)),
                    None => write!(f, ", offset {:#x}", address.wrapping_sub(*base)),
                }?;
                if verbose {
                    write!(f, " (loaded at {base:#018x})")?;
                }
                Ok(())
            }
            Detail::Unknown => f.write_str("unknown"),
        }
    }
}

impl fmt::Display for Space {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Eden => "eden",
            Self::Survivor => "survivor",
            Self::Old => "old",
            Self::Humongous => "humongous",
            Self::Free => "free",
        })
    }
}

impl fmt::Display for Extent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { bottom, top, end } = self;
        write!(f, "bottom {bottom:#018x}, top {top:#018x}, end {end:#018x}")
    }
}

impl fmt::Display for Owner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.name {
            Some(name) => write!(f, "thread {name:?}"),
            // Thread dumps show this address as `tid`.
            None => write!(f, "the thread with tid={:#018x}", self.java_thread),
        }
    }
}

impl fmt::Display for Region {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.kind, self.space) {
            (RegionKind::G1 { index }, Some(space)) => write!(f, "G1 region {index}, {space}"),
            (RegionKind::G1 { index }, None) => write!(f, "G1 region {index}, type unsupported"),
            (RegionKind::Generational { collector, name }, _) => {
                write!(f, "the {collector} {name}")
            }
        }
    }
}
