//! The code cache.

use super::place::{Blob, Detail};
use super::view::View;
use super::walk::{CodeCache, Methods};
use crate::Result;

/// The place of `address` in the code cache, if it is there.
pub(super) fn find(view: &View, address: usize) -> Result<Option<Detail>> {
    let cache = CodeCache::read(view)?;
    // Blobs are made and freed even during a pause, so one may be unreadable.
    Ok(cache.contains(address).then(|| Detail::CodeCache(blob(view, &cache, address))))
}

fn blob(view: &View, cache: &CodeCache, address: usize) -> Option<Blob> {
    let (start, end) = cache.blob(&view.memory, address)?;
    let mut name = view.memory.c_string(view.at(start, "CodeBlob").get("_name").ok()?).ok()?;
    if name == "nmethod" || name == "native nmethod" {
        name = method_name(view, start).unwrap_or(name);
    }
    Some(Blob { name, start, end })
}

fn method_name(view: &View, nmethod: usize) -> Option<String> {
    let method = view.at(nmethod, "nmethod").get("_method").ok()?;
    let names = Methods::read(view).ok()?.names(&view.memory, method)?;
    let [class, name] = names.map(|text| view.memory.java_string(text).ok());
    Some(format!("{}.{}", class?.replace('/', "."), name?))
}
