//! HotSpot's data structures, read by the names of their types and fields.

use once_cell::race::OnceBox;

use super::memory::{Integer, ProcessMemory};
use super::tables::Tables;
use crate::{Env, Result};

/// The tables, and a fresh look at the memory that they describe.
pub(crate) struct View {
    pub(crate) tables: &'static Tables,
    pub(super) memory: ProcessMemory,
}

impl View {
    /// Reads nothing but the tables, so a view made before a pause sees memory as it is in it.
    pub(crate) fn open(env: &Env) -> Result<Self> {
        // Racing threads each load a copy and one is kept, so nobody waits for a stopped thread.
        static TABLES: OnceBox<Tables> = OnceBox::new();
        let tables = TABLES.get_or_try_init(|| Tables::load(env.jvmti()).map(Box::new))?;
        Ok(Self { tables, memory: ProcessMemory::open()? })
    }

    /// The C++ object of type `type_name` at `address`.
    pub(super) fn at<'a>(&'a self, address: usize, type_name: &'a str) -> Struct<'a> {
        Struct { view: self, address, type_name }
    }

    /// The value of a static field.
    pub(super) fn global<T: Integer>(&self, owner: &str, field: &str) -> Result<T> {
        self.memory.read(self.tables.address(owner, field)?)
    }

    /// The object to which a static field points.
    pub(super) fn follow<'a>(
        &'a self,
        owner: &str,
        field: &str,
        to: &'a str,
    ) -> Result<Struct<'a>> {
        Ok(self.at(self.global(owner, field)?, to))
    }
}

/// An address that is believed to hold a C++ object. If it does not, reads fail or give nonsense,
/// so arithmetic on what they return must wrap, and loops must be bounded.
#[derive(Clone, Copy)]
pub(super) struct Struct<'a> {
    view: &'a View,
    pub(super) address: usize,
    type_name: &'a str,
}

impl<'a> Struct<'a> {
    pub(super) fn address_of(self, field: &str) -> Result<usize> {
        Ok(self.address.wrapping_add(self.view.tables.offset(self.type_name, field)?))
    }

    pub(super) fn get<T: Integer>(self, field: &str) -> Result<T> {
        self.view.memory.read(self.address_of(field)?)
    }

    /// The object that is embedded as `field`.
    pub(super) fn member(self, field: &str, type_name: &'a str) -> Result<Self> {
        Ok(self.view.at(self.address_of(field)?, type_name))
    }

    /// The object to which `field` points.
    pub(super) fn follow(self, field: &str, type_name: &'a str) -> Result<Self> {
        Ok(self.view.at(self.get(field)?, type_name))
    }

    /// The same object, as another type of its hierarchy.
    pub(super) fn cast(self, type_name: &'a str) -> Self {
        Self { type_name, ..self }
    }
}
