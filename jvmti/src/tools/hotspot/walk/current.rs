//! The current thread's frames, as GetStackTrace gives them.
//!
//! A thread that has called out of Java keeps every one of its frames, and with them their code and
//! their classes. So this walk reads memory directly. It gives up on anything that it does not know.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};

use once_cell::race::OnceBool;

use super::{End, Frame, Layout, Read};
use crate::ffi::call::jdk;
use crate::java::Method;
use crate::options::OptionValue;
use crate::sys::jvmtiFrameInfo;
use crate::thread::stack::{Buffer, ask_for_frames};
use crate::tools::hash::{hash_all, mix};
use crate::{Live, Result};

const SWITCH: &str = "JVMTI_FAST_STACKS";

/// From JDK 26 a method ID is a number and not a pointer (JDK-8268406), so [`method_of`] would crash.
const NEWEST_JDK: u32 = 25;

static IS_ON: OnceBool = OnceBool::new();
static IS_DISCREDITED: AtomicBool = AtomicBool::new(false);
/// How many more walks are compared with the JVM's answer: without compiled Java frames, and with.
static UNCHECKED: [AtomicUsize; 2] = [const { AtomicUsize::new(256) }; 2];

/// How many frames a walk found, and the count of the checks that are due for its kind.
type Walked = (usize, &'static AtomicUsize);

/// The method IDs that the JVM has given, by the address of their method. An ID points to a word
/// that holds that address, and that is cleared but never freed when the method goes. So an entry
/// proves itself, and needs neither a lock nor removal. HotSpot's own lists of IDs can be freed by a
/// redefinition during a walk.
static IDS: [AtomicUsize; 1 << 18] = [const { AtomicUsize::new(0) }; 1 << 18];
const PROBES: usize = 8;

#[inline(always)]
fn slots(method: usize) -> impl Iterator<Item = &'static AtomicUsize> {
    let first = mix(method as u64) as usize;
    (0..PROBES).map(move |step| &IDS[first.wrapping_add(step) % IDS.len()])
}

#[inline(always)]
fn method_of(id: usize) -> usize {
    // SAFETY: every caller has the ID from the JVM, and up to `NEWEST_JDK` its word stays.
    unsafe { (id as *const usize).read_volatile() }
}

#[inline(always)]
fn id_of(method: usize) -> Option<usize> {
    let mut ids = slots(method).map(|slot| slot.load(Acquire)).take_while(|&id| id != 0);
    ids.find(|&id| method_of(id) == method).filter(|_| method != 0)
}

fn learn(frame: &Method<'_>) {
    let id = frame.as_raw().addr();
    let method = method_of(id);
    // The JVM hides these at the top of a stack, so a walk must give up on them.
    if id_of(method).is_none() && frame.name().is_ok_and(|it| !it.starts_with("notifyJvmti")) {
        let is_free = |slot: &&AtomicUsize| match slot.load(Acquire) {
            0 => true,
            other => method_of(other) == 0,
        };
        // Where all are taken, chance picks one, so that two methods do not evict each other for ever.
        let any = || slots(method).nth(mix(id as u64 ^ ticks()) as usize % PROBES);
        slots(method).find(is_free).or_else(any).inspect(|slot| slot.store(id, Release));
    }
}

fn ticks() -> u64 {
    static TICKS: AtomicUsize = AtomicUsize::new(0);
    TICKS.fetch_add(1, Relaxed) as u64
}

/// Reads whatever it is asked to. Only [`walk`] makes one.
struct Direct(());

impl Read for Direct {
    #[inline(always)]
    fn bytes<const N: usize>(&self, address: usize) -> Option<[u8; N]> {
        // SAFETY: the walk keeps inside this thread's record, its stack and the committed code cache,
        // and follows only what its live frames point to.
        Some(unsafe { (address as *const [u8; N]).read() })
    }

    /// The JVM may write one during the walk, such as a return address, so it is read whole.
    #[inline(always)]
    fn word(&self, base: usize, offset: usize) -> Option<usize> {
        let address = base.wrapping_add(offset) as *const usize;
        // SAFETY: as above.
        address.is_aligned().then(|| unsafe { address.read_volatile() })
    }
}

/// Fills `buffer` from its start, and says with how many frames.
#[inline]
pub(crate) fn frames(vm: &Live, buffer: &mut Buffer) -> Result<usize> {
    if !IS_ON.get_or_init(|| can_switch_on(vm)) || IS_DISCREDITED.load(Relaxed) {
        return ask_for_frames(vm, buffer);
    }
    let layout = Layout::get(vm)?;
    match walk(layout, vm, buffer) {
        Some((count, unchecked)) if unchecked.load(Relaxed) == 0 => Ok(count),
        walked => ask_and_learn(layout, vm, buffer, walked),
    }
}

#[cold]
fn can_switch_on(vm: &Live) -> bool {
    let wish = std::env::var_os(SWITCH).map_or(Ok(true), |it| bool::parse(&it.to_string_lossy()));
    let wish = wish.inspect_err(|error| vm.warn(format_args!("{SWITCH}: {error}; taken as off")));
    // These reads are unchecked, and an emulator cannot show that their order holds on arm64.
    let is_tested = cfg!(target_arch = "x86_64") && jdk() <= NEWEST_JDK;
    wish.unwrap_or(false) && is_tested && Layout::get(vm).is_ok()
}

#[inline(never)]
fn walk(layout: &Layout, vm: &Live, buffer: &mut Buffer) -> Option<Walked> {
    let memory = &Direct(());
    let thread = vm.as_raw_jni().addr().wrapping_sub(layout.thread.jni);
    let at = layout.anchor(memory, thread.wrapping_add(layout.thread.anchor))?;
    // Code that runs on a stack of its own making is left to the JVM.
    let here = (&raw const thread).addr();
    let stack = here..layout.stack(memory, thread).filter(|stack| stack.contains(&here))?.end;

    let mut out = Filling { layout, buffer, count: 0, has_compiled: false, is_whole: false };
    let end = layout.walk(
        memory,
        &stack,
        at,
        #[inline(always)]
        |frame| out.add(memory, frame).is_some(),
    );
    // A virtual thread that seems to have no frames may have them in the heap.
    (out.count > 0 && (out.is_whole || end == End::Bottom))
        .then_some((out.count, &UNCHECKED[usize::from(out.has_compiled)]))
}

/// Its methods give `None` to end the walk, which has then failed unless `is_whole` is set.
struct Filling<'f> {
    layout: &'f Layout,
    buffer: &'f mut Buffer,
    count: usize,
    has_compiled: bool,
    is_whole: bool,
}

impl Filling<'_> {
    #[inline(always)]
    fn push(&mut self, id: usize, location: i64) -> Option<()> {
        self.buffer.get_mut(self.count)?.write(jvmtiFrameInfo { method: id as _, location });
        self.count += 1;
        self.is_whole = self.count == self.buffer.len();
        (!self.is_whole).then_some(())
    }

    #[inline(always)]
    fn add(&mut self, memory: &Direct, frame: Frame) -> Option<()> {
        let layout = self.layout;
        match frame {
            Frame::Interpreted { method, bytecode } => {
                // Having an ID shows that it is a method.
                let (id, code) = (id_of(method)?, layout.methods.bytecode(memory, method)?);
                match code.contains(&bytecode) {
                    true => self.push(id, (bytecode - code.start) as i64),
                    false => code.is_empty().then(|| self.push(id, -1))?,
                }
            }
            Frame::Compiled { nmethod, offset } => match layout.place(memory, nmethod, offset)? {
                Some((found, scope)) if found == offset && scope != 0 => {
                    self.has_compiled = true;
                    layout.scopes(
                        memory,
                        nmethod,
                        scope,
                        #[inline(always)]
                        |method, index| self.push(id_of(method)?, index.into()),
                    )
                }
                Some(_) => None,
                None => {
                    let method = memory.word(nmethod, layout.blob.method).filter(|&it| it != 0)?;
                    if let Some(id) = id_of(method) {
                        return self.push(id, -1);
                    }
                    self.is_whole = layout.methods.enters_virtual_thread(memory, method)?;
                    None
                }
            },
        }
    }
}

/// Asks the JVM, because the walk gave up or is to be checked.
#[cold]
#[inline(never)]
fn ask_and_learn(
    layout: &Layout,
    vm: &Live,
    buffer: &mut Buffer,
    mut walked: Option<Walked>,
) -> Result<usize> {
    /// # Safety
    /// The first `count` frames have been written.
    unsafe fn written(buffer: &Buffer, count: usize) -> impl Iterator<Item = &jvmtiFrameInfo> {
        // SAFETY: upheld by the caller.
        buffer[..count].iter().map(|frame| unsafe { frame.assume_init_ref() })
    }
    // A second buffer would not fit on the stack.
    let digest = |buffer: &Buffer, count| {
        // SAFETY: each count below is that of the latest writing.
        let frames = unsafe { written(buffer, count) };
        hash_all(0, frames.flat_map(|frame| [frame.method as u64, frame.location as u64]))
    };
    loop {
        let ours = walked.map(|(count, unchecked)| (digest(buffer, count), unchecked));
        let count = ask_for_frames(vm, buffer)?;
        match ours {
            // SAFETY: the JVM has written them, and their methods are on this thread's stack.
            None => unsafe {
                let frames = written(buffer, count).filter(|frame| !frame.method.is_null());
                frames.for_each(|frame| learn(&Method::lent(vm, frame.method)));
            },
            Some((ours, unchecked)) if ours == digest(buffer, count) => {
                let _ = unchecked.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1));
            }
            Some((ours, _)) => {
                // A redefinition between the two would also change the next walk.
                walked = walk(layout, vm, buffer);
                if walked.is_some_and(|(count, _)| digest(buffer, count) == ours) {
                    walked = None;
                    if !IS_DISCREDITED.swap(true, Relaxed) {
                        vm.warn("fast stacks are off from now on: one differed from the JVM's");
                    }
                }
                continue;
            }
        }
        return Ok(count);
    }
}
