//! Reads the application's values, and runs none of its code.

mod path;
mod show;
mod shown;

pub(crate) use path::Path;
pub(crate) use show::{Show, Unfit};
pub(crate) use shown::{Shown, quoted};
