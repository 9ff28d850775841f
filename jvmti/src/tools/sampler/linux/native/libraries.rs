//! Which library was at an address when a sample was taken.
//!
//! The loader counts loads and unloads, and lists libraries in the order of their loading. So after
//! `n` loads only the last `n` in the list can have taken another's place, and only if there was an
//! unload. Those are not believed for any sample from before.

use std::ffi::{CStr, OsStr, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use super::image::{Image, Unwinder};
use super::symbols::Symbols;
use crate::hotspot::Copier;

/// Goes up after a sampler has seen that a library was unloaded. It dates samples.
pub(super) static LISTINGS: AtomicU64 = AtomicU64::new(0);

pub(super) struct Libraries {
    /// In the loader's order.
    all: Vec<Library>,
    /// Addresses in libraries that are never unloaded.
    lasting: [usize; 2],
    counts: Counts,
    /// The listing that last found an unload.
    last_unload: u64,
}

struct Library {
    image: Image,
    /// It is believed for samples from this listing on.
    since: u64,
    contents: Option<Contents>,
}

pub(super) struct Contents {
    pub(super) unwinder: Unwinder,
    pub(super) symbols: Symbols,
}

#[derive(Clone, Copy, PartialEq)]
struct Counts {
    loads: u64,
    unloads: u64,
}

/// What the loader says of a library.
pub(super) struct Entry {
    pub(super) path: PathBuf,
    /// What is added to the addresses in its file.
    pub(super) bias: usize,
    /// The address and the number of its program headers.
    pub(super) headers: (usize, usize),
}

impl Libraries {
    pub(super) fn new(lasting: [usize; 2]) -> Self {
        // musl does not count the libraries that a program starts with.
        let counts = Counts { loads: u64::MAX, unloads: 0 };
        let mut new = Self { all: Vec::new(), lasting, counts, last_unload: 0 };
        new.refresh();
        new
    }

    /// It is cheap unless a library has come or gone.
    pub(super) fn refresh(&mut self) {
        let (mut counts, mut entries) = (self.counts, Vec::new());
        each_loaded(|info| {
            counts = Counts { loads: info.dlpi_adds, unloads: info.dlpi_subs };
            if counts != self.counts {
                // SAFETY: the loader keeps the name while it lends `info`.
                let name = unsafe { info.dlpi_name.as_ref().map(|name| CStr::from_ptr(name)) };
                entries.push(Entry {
                    path: OsStr::from_bytes(name.unwrap_or_default().to_bytes()).into(),
                    bias: info.dlpi_addr as usize,
                    headers: (info.dlpi_phdr.addr(), info.dlpi_phnum.into()),
                });
            }
            counts != self.counts
        });
        if counts == self.counts {
            return;
        }
        let mut unchanged = entries.len();
        if counts.unloads != self.counts.unloads {
            self.last_unload = LISTINGS.fetch_add(1, SeqCst) + 1;
            let loads = counts.loads.wrapping_sub(self.counts.loads) as usize;
            // Whatever is listed before a lasting library was loaded before it.
            let lasts =
                |entry: &Entry| self.all.iter().any(|it| it.image.lasts && it.image.is(entry));
            let oldest = entries.iter().rposition(lasts).map_or(0, |index| index + 1);
            unchanged = unchanged.saturating_sub(loads).max(oldest);
        }
        let (mut known, pipe) = (std::mem::take(&mut self.all), Copier::new().ok());
        for (index, entry) in entries.into_iter().enumerate() {
            let same = known.iter().position(|it| index < unchanged && it.image.is(&entry));
            self.all.extend(same.map(|same| known.swap_remove(same)).or_else(|| {
                let image = Image::read(pipe.as_ref()?, entry, &self.lasting)?;
                Some(Library { image, since: self.last_unload, contents: None })
            }));
        }
        // Without a pipe the new ones were left out, so the next call tries again.
        if pipe.is_some() {
            self.counts = counts;
        }
    }

    /// The library that had code at `address` for a sample of that `listing`.
    pub(super) fn find(&mut self, address: usize, listing: u64) -> Option<&mut Contents> {
        let is_it = |it: &&mut Library| it.image.code.contains(&address) && it.since <= listing;
        let library = self.all.iter_mut().find(is_it)?;
        if library.contents.is_none() {
            let (image, pipe) = (&library.image, Copier::new().ok()?);
            let symbols = Symbols::read(&pipe, image).ok()?;
            library.contents = Some(Contents { unwinder: image.unwinder(&pipe), symbols });
            // Another library may have taken its place during the reading.
            self.refresh();
        }
        self.all.iter_mut().find(is_it)?.contents.as_mut()
    }
}

/// Goes on while `visit` returns true. It holds a lock of the loader's, so `visit` must be quick.
fn each_loaded<F: FnMut(&libc::dl_phdr_info) -> bool>(mut visit: F) {
    unsafe extern "C" fn call<F: FnMut(&libc::dl_phdr_info) -> bool>(
        info: *mut libc::dl_phdr_info,
        _: usize,
        visit: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader lends the one, and `each_loaded` the other.
        c_int::from(!unsafe { (*visit.cast::<F>())(&*info) })
    }
    // SAFETY: the callback gets the type that it expects, which outlasts the call.
    unsafe { libc::dl_iterate_phdr(Some(call::<F>), (&raw mut visit).cast()) };
}
