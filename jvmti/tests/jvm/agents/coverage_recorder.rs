//! Loaded first, this stands between every later agent and the JVM, and writes to `recorded.txt`
//! which slots of the function table exist, which have succeeded, and which events were delivered.
//!
//! It relies on HotSpot's one writable table, and on the C conventions of 64-bit Linux, where a
//! function can forward more arguments than it was given.

use std::ffi::{c_char, c_void};
use std::fs::File;
use std::io::Write;
use std::mem::transmute;
use std::sync::Mutex;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use jvmti::sys::{self, jni_sys::JavaVM, jvmtiEventCallbacks, jvmtiInterface_1_};

const FUNCTIONS: usize = size_of::<jvmtiInterface_1_>() / size_of::<usize>();
const EVENTS: usize = size_of::<jvmtiEventCallbacks>() / size_of::<usize>();
const SET_CALLBACKS: usize =
    std::mem::offset_of!(jvmtiInterface_1_, SetEventCallbacks) / size_of::<usize>();

type Word = usize;
type Function = unsafe extern "C" fn(Word, Word, Word, Word, Word, Word, f64) -> i32;
type Callback = unsafe extern "C" fn(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word);

static ORIGINALS: [AtomicUsize; FUNCTIONS] = [const { AtomicUsize::new(0) }; FUNCTIONS];
static SUCCEEDED: [AtomicBool; FUNCTIONS] = [const { AtomicBool::new(false) }; FUNCTIONS];
static DELIVERED: [AtomicBool; EVENTS] = [const { AtomicBool::new(false) }; EVENTS];
/// Each environment's own callbacks, the newest last.
static CALLBACKS: Mutex<Vec<(Word, [Word; EVENTS])>> = Mutex::new(Vec::new());

fn record(what: &str, slot: usize) {
    let mut file = File::options().create(true).append(true).open("recorded.txt").unwrap();
    file.write_all(format!("{what} {slot}\n").as_bytes()).unwrap();
}

/// The instances of `$thunk` for the slots in the given rows of eight.
macro_rules! thunks {
    ($thunk:ident as $type:ty: $($row:literal)+) => {
        [$(thunks!(@row $thunk, $type, $row, 0 1 2 3 4 5 6 7)),+].concat()
    };
    (@row $thunk:ident, $type:ty, $row:literal, $($column:literal)+) => {
        [$($thunk::<{ ($row << 3) + $column }> as $type as Word),+]
    };
}

unsafe extern "C" fn function<const SLOT: usize>(
    env: Word,
    mut a: Word,
    b: Word,
    c: Word,
    d: Word,
    e: Word,
    float: f64,
) -> i32 {
    let wrapped: Vec<Word>;
    // SAFETY: the slot held this function, and the arguments go on as they came. The agents under
    // test pass whole tables of callbacks.
    let code = unsafe {
        if SLOT == SET_CALLBACKS && a != 0 {
            let own = *(a as *const [Word; EVENTS]);
            CALLBACKS.lock().unwrap().push((env, own));
            let thunks = thunks!(callback as Callback: 0 1 2 3 4);
            wrapped = own.iter().zip(thunks).map(|(&own, thunk)| own.min(1) * thunk).collect();
            a = wrapped.as_ptr() as Word;
        }
        let original = ORIGINALS.get(SLOT).unwrap().load(SeqCst);
        transmute::<Word, Function>(original)(env, a, b, c, d, e, float)
    };
    if code == 0 && !SUCCEEDED.get(SLOT).unwrap().swap(true, SeqCst) {
        record("succeeded", SLOT);
    }
    code
}

unsafe extern "C" fn callback<const SLOT: usize>(
    env: Word,
    a: Word,
    b: Word,
    c: Word,
    d: Word,
    e: Word,
    f: Word,
    g: Word,
    h: Word,
    i: Word,
) {
    if !DELIVERED.get(SLOT).unwrap().swap(true, SeqCst) {
        record("delivered", SLOT);
    }
    let (_, own) = *CALLBACKS.lock().unwrap().iter().rfind(|entry| entry.0 == env).unwrap();
    // SAFETY: this is the agent's callback for the event, and the arguments go on as they came.
    unsafe { transmute::<Word, Callback>(*own.get(SLOT).unwrap())(env, a, b, c, d, e, f, g, h, i) }
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Agent_OnLoad(vm: *mut JavaVM, _: *mut c_char, _: *mut c_void) -> i32 {
    let thunks = thunks!(function as Function: 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19);
    let (mut env, mut version) = (std::ptr::null_mut(), 0);
    // SAFETY: no other thread runs yet, and only slots that this JDK has are touched.
    unsafe {
        assert_eq!(((**vm).v1_2.GetEnv)(vm, &mut env, sys::JVMTI_VERSION_1_2), 0);
        let env = env.cast::<sys::jvmtiEnv>();
        (**env).GetVersionNumber.unwrap()(env, &mut version);
        let slots = if (version >> 16) & 0xfff < 11 { FUNCTIONS - 1 } else { FUNCTIONS };
        let table = std::slice::from_raw_parts_mut((*env).cast::<Word>().cast_mut(), slots);
        for (slot, entry) in table.iter_mut().enumerate().filter(|(_, entry)| **entry != 0) {
            record("exists", slot);
            ORIGINALS[slot].store(std::mem::replace(entry, thunks[slot]), SeqCst);
        }
    }
    0
}
