//! Flame graphs, as a page or as an image.

mod graph;
mod image;
mod mix;
mod page;

pub(crate) use image::write as write_image;
pub(crate) use page::write as write_page;

/// The script by which both read a search.
const SEARCH: &str = include_str!("flame/search.js");
