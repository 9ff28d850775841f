//! The JVM's `-XX` flags, from the table that HotSpot exports for debuggers. That takes no Java, and
//! has what the JVM chose for itself too.

use std::ffi::{CStr, c_char};
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use once_cell::sync::OnceCell;

use crate::Env;
use crate::ffi::library::Library;

/// The bits of an entry's word that say who set the flag. Zero is nobody.
const ORIGIN: u32 = 15;

/// The array of flags, and the offsets in an entry.
struct Table {
    first: usize,
    count: usize,
    stride: usize,
    name: usize,
    value: usize,
    origin: usize,
}

static TABLE: OnceCell<Option<Table>> = OnceCell::new();

/// A flag that is either on or off.
#[derive(Clone, Copy)]
pub(crate) struct Flag {
    value: &'static AtomicU8,
    is_default: bool,
}

impl Flag {
    pub(crate) fn is_on(self) -> bool {
        self.value.load(Relaxed) != 0
    }

    /// What the user or the JVM's ergonomics set it to, if anything.
    #[allow(dead_code, reason = "only a feature asks")]
    pub(crate) fn given(self) -> Option<bool> {
        (!self.is_default).then(|| self.is_on())
    }

    /// # Safety
    /// The JVM copes with a change of this flag at any time.
    #[allow(dead_code, reason = "only a feature asks")]
    pub(crate) unsafe fn switch_on(self) {
        self.value.store(1, Relaxed);
    }
}

/// # Safety
/// HotSpot's tables say that there is a `T` at this address.
pub(super) unsafe fn read<T>(address: usize) -> T {
    // SAFETY: upheld by the caller.
    unsafe { (address as *const T).read() }
}

/// # Safety
/// They say that there is a pointer to a name, or null.
unsafe fn is_named(address: usize, name: &CStr) -> bool {
    // SAFETY: upheld by the caller, and the names are literals.
    unsafe { read::<*const c_char>(address).as_ref().is_some_and(|it| CStr::from_ptr(it) == name) }
}

/// The address of a flag's value, and whether nobody has set it.
fn entry(name: &CStr) -> Option<(usize, bool)> {
    let table = TABLE.get()?.as_ref()?;
    let mut entries = (0..table.count).map(|index| table.first + index * table.stride);
    // SAFETY: these are entries of the table.
    unsafe {
        let entry = entries.find(|entry| is_named(entry + table.name, name))?;
        Some((read(entry + table.value), read::<u32>(entry + table.origin) & ORIGIN == 0))
    }
}

/// The flag of this name, which must be a boolean one.
pub(crate) fn find(name: &CStr) -> Option<Flag> {
    let (value, is_default) = entry(name)?;
    // SAFETY: a flag's value is a static of the JVM's.
    Some(Flag { value: unsafe { (value as *const AtomicU8).as_ref() }?, is_default })
}

/// The value of the flag of this name, which must be a size, or a text's address.
pub(crate) fn word(name: &CStr) -> Option<usize> {
    // SAFETY: a flag's value is a static of the JVM's.
    entry(name).and_then(|(value, _)| unsafe { (value as *const usize).as_ref() }.copied())
}

/// Looks for the table, and tells whether this JVM has one.
pub(super) fn locate(env: &Env) -> bool {
    TABLE.get_or_init(|| describe(&Library::of_jvm(env.jvmti())?)).is_some()
}

/// One column of the row about a type that has one of these names, or about one of its fields.
pub(super) fn cell(
    jvm: &Library,
    table: &str,
    owners: &[&CStr],
    field: Option<&CStr>,
    column: &str,
) -> Option<usize> {
    // SAFETY: each of these exports is a word.
    let export =
        |name: String| Some(unsafe { read::<usize>(jvm.export(&format!("gHotSpotVM{name}"))?) });
    let offset = |column: &str| export(format!("{table}Entry{column}Offset"));
    let (first, stride) =
        (export(format!("{table}s"))?, export(format!("{table}EntryArrayStride"))?);
    let (owner, name) = (offset("TypeName")?, offset("FieldName").unwrap_or(0));
    // SAFETY: the exports describe the rows, of which the last has no type's name.
    unsafe {
        let rows = (first..).step_by(stride).take_while(|row| read::<usize>(row + owner) != 0);
        let mut rows = rows.filter(|row| owners.iter().any(|it| is_named(row + owner, it)));
        let row = rows.find(|row| field.is_none_or(|field| is_named(row + name, field)))?;
        Some(read::<usize>(row + offset(column)?))
    }
}

fn describe(jvm: &Library) -> Option<Table> {
    let cell = |table, field, column| cell(jvm, table, &[c"JVMFlag", c"Flag"], field, column);
    let offset = |field| cell("Struct", Some(field), "Offset");
    // SAFETY: both of the statics that are asked for are words.
    let value = |field| cell("Struct", Some(field), "Address").map(|at| unsafe { read(at) });
    Some(Table {
        first: value(c"flags")?,
        count: value(c"numFlags")?,
        stride: cell("Type", None, "Size")?,
        name: offset(c"_name")?,
        value: offset(c"_addr")?,
        origin: offset(c"_flags")?,
    })
}
