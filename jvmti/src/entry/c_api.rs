//! The functions that a C host calls. `cargo generate-headers` turns this file, with its doc
//! comments, into `headers/safe_jvmti.h`.
//!
//! Every agent library exports these names, so the dynamic linker may bind a call to another
//! library's copy. That is why they never call each other, and no Rust code calls them.

#![expect(unreachable_pub, reason = "cbindgen exports only what is `pub`")]

use std::ffi::{CStr, CString, c_char};
use std::sync::Mutex;
use std::time::{Duration, UNIX_EPOCH};

use super::load;
use crate::runtime::contain::contain;
use crate::runtime::lock;
use crate::{AgentInfo, Error};

/// The version of this header. A later version only adds functions, flags and trailing fields.
pub const SAFE_JVMTI_ABI_VERSION: u32 = 1;

/// In `flags`: the agent joined a running JVM, and was not loaded at launch.
pub const SAFE_JVMTI_AGENT_ATTACHED: u64 = 1;

/// A loaded agent. Its strings are UTF-8, never null, and valid until the process ends.
// It must stay free of padding, or a host could not tell a later field from none.
#[repr(C)]
pub struct LoadedAgent {
    /// The `name` given to `#[jvmti_agent]`, or else the crate's name.
    pub name: *const c_char,
    /// The options of the load that started it.
    pub options: *const c_char,
    /// When loading began, in nanoseconds since 1970 (UTC).
    pub initialization_time_ns: i64,
    /// The time spent in loading, `new` and `start`, or -1 until `start` has returned.
    pub initialization_duration_ns: i64,
    /// `SAFE_JVMTI_AGENT_` bits. Ignore those that you do not know.
    pub flags: u64,
}

/// The library's version. It serves a host if it is at least the host's `SAFE_JVMTI_ABI_VERSION`.
#[unsafe(no_mangle)]
pub extern "C" fn safe_jvmti_abi_version() -> u32 {
    SAFE_JVMTI_ABI_VERSION
}

/// Tells why the latest load of the agent `name` failed, or did not start it.
///
/// Returns the length of the whole message in bytes, or 0 if that load worked or there was none.
/// Like `snprintf`, it writes at most `size` bytes to `buffer`, with a terminator. It never cuts
/// inside a UTF-8 character.
///
/// # Safety
/// `name` is null or a terminated string. `buffer` is null or has room for `size` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn safe_jvmti_load_error(
    name: *const c_char,
    buffer: *mut c_char,
    size: usize,
) -> usize {
    // SAFETY: upheld by the caller.
    let name = (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) });
    let length = contain(|| {
        let failures = lock(&FAILURES);
        let failure =
            failures.iter().find(|(agent, _)| Some(agent.as_bytes()) == name.map(CStr::to_bytes));
        let message = failure.map_or("", |(_, message)| message);
        let room = if buffer.is_null() { 0 } else { size.min(message.len() + 1) };
        if let Some(end) = (0..room).rfind(|&end| message.is_char_boundary(end)) {
            // SAFETY: `end` is less than `size`, and no more than the message's length.
            unsafe {
                buffer.copy_from_nonoverlapping(message.as_ptr().cast(), end);
                buffer.add(end).write(0);
            }
        }
        Ok(message.len())
    });
    length.unwrap_or(0)
}

/// Lists this library's loaded agents, in the order of their first attempts to load.
///
/// Returns how many there are, and fills in as many as `capacity` allows. Pass
/// `sizeof(safe_jvmti_agent)` as `entry_size`: fields that the host lacks are left out, and fields
/// that the library lacks are set to zero.
///
/// # Safety
/// `agents` is null or has room for `capacity` entries of `entry_size` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn safe_jvmti_loaded_agents(
    agents: *mut LoadedAgent,
    capacity: usize,
    entry_size: usize,
) -> usize {
    let count = contain(|| {
        let loaded = load::loaded_agents();
        let capacity = if agents.is_null() { 0 } else { capacity };
        for (index, info) in loaded.iter().take(capacity).enumerate() {
            let agent = LoadedAgent::of(info);
            let shared = entry_size.min(size_of::<LoadedAgent>());
            // SAFETY: the entry is inside the caller's array, and `shared` fits both structs.
            unsafe {
                let entry = agents.cast::<u8>().add(index * entry_size);
                entry.write_bytes(0, entry_size);
                entry.copy_from_nonoverlapping((&raw const agent).cast(), shared);
            }
        }
        Ok(loaded.len())
    });
    count.unwrap_or(0)
}

impl LoadedAgent {
    fn of(info: &AgentInfo) -> Self {
        let nanoseconds = |time: Duration| i64::try_from(time.as_nanos()).unwrap_or(i64::MAX);
        let began = info.initialization_time().duration_since(UNIX_EPOCH);
        Self {
            name: permanent(info.name()),
            options: permanent(info.options()),
            initialization_time_ns: began.map_or(0, nanoseconds),
            initialization_duration_ns: info.initialization_duration().map_or(-1, nanoseconds),
            flags: if info.is_attached() { SAFE_JVMTI_AGENT_ATTACHED } else { 0 },
        }
    }
}

/// A copy of `text` that is never freed. Asking again gives the same copy.
fn permanent(text: &str) -> *const c_char {
    static STRINGS: Mutex<Vec<CString>> = Mutex::new(Vec::new());

    // Names are C symbols and options were C strings, so neither holds a NUL.
    let text = CString::new(text).unwrap_or_default();
    let mut strings = lock(&STRINGS);
    let index = strings.iter().position(|kept| *kept == text).unwrap_or(strings.len());
    if index == strings.len() {
        strings.push(text);
    }
    strings[index].as_ptr()
}

/// For each agent whose latest load failed, the reason: never empty, and without a NUL.
static FAILURES: Mutex<Vec<(&str, String)>> = Mutex::new(Vec::new());

/// Keeps the outcome of a load for `safe_jvmti_load_error`.
pub(crate) fn record_load(agent: &'static str, failure: Option<&Error>) {
    let message = failure.map(|error| match error.to_string() {
        message if message.is_empty() => "the agent gave no reason".to_owned(),
        message => message.replace('\0', "\\0"),
    });
    let mut failures = lock(&FAILURES);
    failures.retain(|(other, _)| *other != agent);
    if let Some(message) = message {
        failures.push((agent, message));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load_error(name: &CStr, size: usize) -> (usize, Vec<u8>) {
        let mut buffer = vec![b'#'; 8];
        // SAFETY: every caller's size is at most the buffer's.
        (unsafe { safe_jvmti_load_error(name.as_ptr(), buffer.as_mut_ptr().cast(), size) }, buffer)
    }

    #[test]
    fn a_message_is_cut_between_characters() {
        record_load("cut", Some(&Error::other("aé\0")));
        let expected: [&[u8]; 7] = [
            b"########",
            b"\0#######",
            b"a\0######",
            b"a\0######",
            b"a\xc3\xa9\0####",
            b"a\xc3\xa9\\\0###",
            b"a\xc3\xa9\\0\0##",
        ];
        for (size, expected) in expected.into_iter().enumerate() {
            assert_eq!(load_error(c"cut", size), (5, expected.to_vec()));
        }
        record_load("cut", None);
        assert_eq!(load_error(c"cut", 8), (0, b"\0#######".to_vec()));
    }

    #[test]
    fn an_empty_message_still_counts_as_a_failure() {
        record_load("silent", Some(&Error::other("")));
        assert_eq!(load_error(c"silent", 8), (24, b"the age\0".to_vec()));
    }
}
