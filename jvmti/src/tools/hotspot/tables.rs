//! The tables in which HotSpot describes its own types, fields and constants.

use std::collections::HashMap;
use std::fmt;

use super::memory::ProcessMemory;
use crate::ffi::call::Jvmti;
use crate::ffi::library::Library;
use crate::{Error, ErrorKind, Result};

/// Many times the longest table of any JDK; it ends the walk of a table without a terminator.
const MOST_ROWS: usize = 1 << 16;
const DEEPEST_HIERARCHY: usize = 32;

/// Our copy of the tables. They do not change while the JVM runs.
#[derive(Default)]
pub(crate) struct Tables {
    types: HashMap<String, Type>,
    constants: HashMap<String, i64>,
}

#[derive(Default)]
struct Type {
    size: Option<usize>,
    parent: Option<String>,
    offsets: HashMap<String, usize>,
    statics: HashMap<String, usize>,
}

/// The error for anything that the tables lack.
pub(super) fn unsupported(what: impl fmt::Display) -> Error {
    Error::new(ErrorKind::Unsupported, format_args!("unsupported: this JVM does not export {what}"))
}

impl Tables {
    pub(super) fn load(jvmti: Jvmti) -> Result<Self> {
        let memory = &ProcessMemory::open()?;
        let library = Library::of_jvm(jvmti).ok_or_else(|| unsupported("gHotSpotVMStructs"))?;
        let exports = Exports { memory, library };
        let mut tables = Self::default();

        let columns = ["TypeName", "FieldName", "IsStatic", "Offset", "Address"];
        for [owner, name, is_static, offset, address] in exports.rows("Struct", columns)? {
            let owner = tables.types.entry(exports.text(owner)?).or_default();
            if memory.read::<i32>(is_static)? == 0 {
                owner.offsets.insert(exports.text(name)?, memory.read::<u64>(offset)? as usize);
            } else {
                owner.statics.insert(exports.text(name)?, memory.read(address)?);
            }
        }
        for [name, parent, size] in exports.rows("Type", ["TypeName", "SuperclassName", "Size"])? {
            let entry = tables.types.entry(exports.text(name)?).or_default();
            entry.size = Some(memory.read::<u64>(size)? as usize);
            if memory.read::<usize>(parent)? != 0 {
                entry.parent = Some(exports.text(parent)?);
            }
        }
        for [name, value] in exports.rows("IntConstant", ["Name", "Value"])? {
            tables.constants.insert(exports.text(name)?, memory.read::<i32>(value)?.into());
        }
        for [name, value] in exports.rows("LongConstant", ["Name", "Value"])? {
            tables.constants.insert(exports.text(name)?, memory.read(value)?);
        }
        Ok(tables)
    }

    /// Of the names that a type has had, the one that this JVM uses.
    pub(super) fn type_named<'a>(&self, names: &[&'a str]) -> Result<&'a str> {
        (names.iter().copied().find(|&name| self.types.contains_key(name)))
            .ok_or_else(|| unsupported(names.join(" or ")))
    }

    pub(super) fn size(&self, name: &str) -> Result<usize> {
        (self.types.get(name).and_then(|found| found.size))
            .ok_or_else(|| unsupported(format_args!("the size of {name}")))
    }

    /// The offset of a field that `owner` declares or inherits.
    pub(super) fn offset(&self, owner: &str, field: &str) -> Result<usize> {
        self.inherited(owner, field, |found| &found.offsets)
    }

    /// The address of a static field that `owner` declares or inherits.
    pub(super) fn address(&self, owner: &str, field: &str) -> Result<usize> {
        self.inherited(owner, field, |found| &found.statics)
    }

    pub(crate) fn constant(&self, name: &str) -> Result<i64> {
        self.constants.get(name).copied().ok_or_else(|| unsupported(name))
    }

    fn inherited(
        &self,
        owner: &str,
        field: &str,
        fields: fn(&Type) -> &HashMap<String, usize>,
    ) -> Result<usize> {
        std::iter::successors(self.types.get(owner), |child| self.types.get(child.parent.as_ref()?))
            .take(DEEPEST_HIERARCHY)
            .find_map(|found| fields(found).get(field).copied())
            .ok_or_else(|| unsupported(format_args!("{owner}::{field}")))
    }
}

/// The exported variables, which give each table's address and the layout of its rows.
struct Exports<'a> {
    memory: &'a ProcessMemory,
    library: Library,
}

impl Exports<'_> {
    fn variable(&self, name: fmt::Arguments<'_>) -> Result<usize> {
        let name = format!("gHotSpotVM{name}");
        self.library.export(&name).ok_or_else(|| unsupported(name))
    }

    /// For each row, the addresses of its cells. A null in the first column ends a table.
    fn rows<const N: usize>(&self, table: &str, columns: [&str; N]) -> Result<Vec<[usize; N]>> {
        let layout = |what: &str, suffix: &str| -> Result<usize> {
            let variable = self.variable(format_args!("{table}Entry{what}{suffix}"))?;
            Ok(self.memory.read::<u64>(variable)? as usize)
        };
        let mut row: usize = self.memory.read(self.variable(format_args!("{table}s"))?)?;
        let stride = layout("Array", "Stride")?;
        let mut offsets = [0; N];
        for (offset, column) in offsets.iter_mut().zip(columns) {
            *offset = layout(column, "Offset")?;
        }
        let mut rows = Vec::new();
        while rows.len() < MOST_ROWS {
            let cells = offsets.map(|offset| row.wrapping_add(offset));
            if self.memory.read::<usize>(cells[0])? == 0 {
                return Ok(rows);
            }
            rows.push(cells);
            row = row.wrapping_add(stride);
        }
        Err(unsupported(format_args!("an end to gHotSpotVM{table}s")))
    }

    fn text(&self, cell: usize) -> Result<String> {
        self.memory.c_string(self.memory.read(cell)?)
    }
}
