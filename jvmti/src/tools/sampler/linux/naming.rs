//! Turns raw frames into names and lines, on the agent thread.
//!
//! What they point to may have been freed since, so outside the code cache every read is a checked copy. No
//! method ID is
//! made from a sample, because JVMTI crashes on a bad one.

use std::ops::Range;
use std::sync::Arc;

use super::native::NativeFrames;
use super::older;
use super::reach::Mapped;
use super::ring::{Head, MOST_FRAMES, Raw, Taken};
use crate::hotspot::ProcessMemory;
use crate::hotspot::walk::{Layout, Read};
use crate::profile::label::{self, NO_FRAMES, TRUNCATED, UNKNOWN};
use crate::profile::{FrameKind, NamedFrame};
use crate::quirks::Quirk;
use crate::sampler::Quality;
use crate::tools::hash::QuickMap;

/// The caches are emptied when they have this many entries, which is about 20 MB.
const MOST_CACHED: usize = 100_000;
/// The frame below a virtual thread's first.
const CARRIER_BEGINS: &str = "jdk.internal.vm.Continuation.enterSpecial";
/// The innermost frame that a virtual thread leaves in the heap.
const YIELDS: &str = "jdk.internal.vm.Continuation.yield0";

#[derive(Clone)]
struct Method {
    name: Arc<str>,
    file: Option<Arc<str>>,
}

impl Method {
    fn frame(self, kind: FrameKind, line: Option<u32>) -> NamedFrame {
        NamedFrame::new(kind, self.name).with_file(self.file).with_line(line)
    }
}

pub(super) struct Named {
    /// Without the thread's name.
    pub(super) frames: Vec<NamedFrame>,
    pub(super) quality: Quality,
    pub(super) is_biased: bool,
}

pub(super) struct Namer {
    layout: &'static Layout,
    /// By compile id and offset. An id is never used again, so an entry cannot go stale.
    places: QuickMap<(u32, u32), Box<[NamedFrame]>>,
    /// By compile id and address, which holds one method for as long as that code is there.
    inlined: QuickMap<(u32, usize), Method>,
    /// These are by address alone, which another method can take, so they last a round.
    interpreted: QuickMap<(usize, usize), Option<NamedFrame>>,
    names: Names,
    native: NativeFrames,
}

impl Namer {
    pub(super) fn new(layout: &'static Layout) -> Self {
        let (places, inlined, interpreted, names) = Default::default();
        Self { layout, places, inlined, interpreted, names, native: NativeFrames::new(layout) }
    }

    /// Call it whenever the memory is read afresh.
    pub(super) fn begin_round(&mut self) {
        self.interpreted.clear();
        self.names.methods.clear();
        self.names.classes.clear();
        self.native.begin_round();
        if self.places.len() + self.inlined.len() > MOST_CACHED {
            self.places.clear();
            self.inlined.clear();
        }
    }

    /// Has the memory that naming these will read copied in bulk.
    pub(super) fn prepare(&self, memory: &ProcessMemory, samples: &[Taken]) {
        let (layout, mut methods, mut places) = (self.layout, Vec::new(), Vec::new());
        for &frame in samples.iter().flat_map(|it| &it.frames) {
            match frame {
                Raw::Interpreted { method, .. } => methods.push(method),
                Raw::Compiled { id, offset, .. } if self.places.contains_key(&(id, offset)) => {}
                Raw::Compiled { nmethod, offset, .. } => places.push((nmethod, offset as usize)),
            }
        }
        places.sort_unstable();
        places.dedup();
        memory.prefetch(places, |copies, &(nmethod, offset)| {
            let memory = &CodeOrCopies { code: Mapped::code(layout), layout, copies };
            let Some(Some((_, scope))) = layout.place(memory, nmethod, offset) else { return };
            layout.scopes(memory, nmethod, scope, |method, _| {
                methods.push(method);
                Some(())
            });
        });
        methods.sort_unstable();
        methods.dedup();
        memory.prefetch(methods, |memory, &method| {
            layout.methods.names(memory, method);
            layout.methods.source_file(memory, method);
            layout.methods.bytecode(memory, method).map(|code| memory.byte(code.end, 0));
        });
    }

    pub(super) fn name(&mut self, memory: &ProcessMemory, head: &Head, raw: &[Raw]) -> Named {
        let note = |name: &str| NamedFrame::new(FrameKind::Note, name);
        let mut frames = self.native.name(memory, &head.native);
        let most = frames.len() + MOST_FRAMES;
        frames.reserve(2 * raw.len() + 1);
        let (mut quality, mut is_unnamed, mut is_biased) = (head.quality, false, false);
        for (depth, &frame) in raw.iter().enumerate() {
            let named = match frame {
                Raw::Interpreted { method, bytecode } => {
                    let is_running = depth == 0 && self.layout.interpreter.contains(&head.pc);
                    let exact = is_running.then(|| self.interpreted(memory, method, head.bytecode));
                    let named =
                        exact.flatten().or_else(|| self.interpreted(memory, method, bytecode));
                    named.map(|frame| frames.push(frame))
                }
                Raw::Compiled { nmethod, id, offset } => {
                    let is_older =
                        depth == 0 && older::is_running(self.layout, nmethod, id, head.pc);
                    self.compiled(memory, nmethod, id, offset).map(|all| {
                        // The wrapper of a native method has nothing to describe.
                        is_biased |= is_older && all.iter().all(|it| it.kind() != FrameKind::Java);
                        frames.extend_from_slice(all);
                    })
                }
            };
            if named.is_none() {
                is_unnamed = true;
                frames.push(note(UNKNOWN));
            }
            if depth > 0 && frames.last().is_some_and(|frame| frame.name() == CARRIER_BEGINS) {
                frames.pop();
                quality = if quality == Quality::Approximate { quality } else { Quality::Whole };
                break;
            }
        }
        // Just after a virtual thread's frames have gone to the heap, they are still on the stack.
        let yields = |frame: &NamedFrame| frame.name() == YIELDS;
        if let Some(copies) = frames.iter().position(yields).zip(frames.iter().rposition(yields)) {
            frames.drain(copies.0..copies.1);
        }
        // What a probe counts with is part of counting. What its callback calls is the agent's.
        let counting = |frame: &NamedFrame| is_of_bridge(frame) && frame.name().contains(".count");
        if let Some(at) = frames.iter().rposition(counting) {
            frames.drain(..=at);
            frames.extend(frames.is_empty().then(|| note(NO_FRAMES)));
        }
        frames.retain(|frame| !is_of_bridge(frame));
        if frames.len() > most {
            frames.truncate(most);
            quality = Quality::TooDeep;
        }
        match quality {
            Quality::TooDeep | Quality::Cut => frames.push(note(TRUNCATED)),
            Quality::Unwalkable => frames.push(note(UNKNOWN)),
            _ if is_unnamed => quality = Quality::Unnamed,
            _ => {}
        }
        Named { frames, quality, is_biased }
    }

    /// Having the bytecode in it shows that `method` is a method.
    fn interpreted(
        &mut self,
        memory: &ProcessMemory,
        method: usize,
        at: usize,
    ) -> Option<NamedFrame> {
        let methods = &self.layout.methods;
        let find = || {
            let Range { start, end } = methods.bytecode(memory, method)?;
            let (kind, line) = match at.checked_sub(start) {
                _ if start == end && (at == 0 || at == start) => (FrameKind::Java, None),
                Some(index) if at < end => {
                    (FrameKind::Interpreted, methods.line(memory, method, index as u32))
                }
                _ => return None,
            };
            let name = self.names.get(self.layout, memory, method)?;
            Some(name.frame(kind, line))
        };
        self.interpreted.entry((method, at)).or_insert_with(find).clone()
    }

    fn compiled(
        &mut self,
        memory: &ProcessMemory,
        nmethod: usize,
        id: u32,
        offset: u32,
    ) -> Option<&[NamedFrame]> {
        if !self.places.contains_key(&(id, offset)) {
            let frames = self.expand(memory, nmethod, id, offset as usize)?;
            self.places.insert((id, offset), frames.into());
        }
        self.places.get(&(id, offset)).map(|frames| &**frames)
    }

    fn expand(
        &mut self,
        memory: &ProcessMemory,
        nmethod: usize,
        id: u32,
        offset: usize,
    ) -> Option<Vec<NamedFrame>> {
        let (layout, copies) = (self.layout, memory);
        let memory = &CodeOrCopies { code: Mapped::code(layout), layout, copies };
        let is_there = || {
            let (start, _) = layout.code.blob(&memory.code, nmethod)?;
            let is_it =
                start == nmethod && memory.int(nmethod, layout.blob.compile_id)? as u32 == id;
            is_it.then_some(())
        };
        is_there()?;
        let (place, mut scopes) = (layout.place(memory, nmethod, offset)?, Vec::new());
        if let Some((_, scope)) = place.filter(|_| offset != 0) {
            layout.scopes(memory, nmethod, scope, |method, index| {
                scopes.push((method, Some(index)));
                (scopes.len() <= MOST_FRAMES).then_some(())
            })?;
        }
        // As it is entered, in a native method, and in code after the last record.
        if scopes.is_empty() {
            scopes.push((memory.word(nmethod, layout.blob.method)?, (offset == 0).then_some(0)));
        }
        let (mut frames, mut learnt) = (Vec::new(), Vec::new());
        for (depth, &(method, index)) in scopes.iter().enumerate() {
            let name = self.inlined.get(&(id, method)).cloned().or_else(|| {
                self.names
                    .get(layout, copies, method)
                    .inspect(|name| learnt.push((method, name.clone())))
            })?;
            let kind = match place {
                None => FrameKind::Java,
                _ if depth + 1 < scopes.len() => FrameKind::Inlined,
                _ => FrameKind::Compiled,
            };
            let line = index.and_then(|index| layout.methods.line(copies, method, index));
            frames.push(name.frame(kind, line));
        }
        // The code may have been freed while it was being read.
        is_there()?;
        self.inlined.extend(learnt.into_iter().map(|(method, name)| ((id, method), name)));
        Some(frames)
    }
}

fn is_of_bridge(frame: &NamedFrame) -> bool {
    frame.name().starts_with(crate::tools::BRIDGE)
}

/// The code cache stays mapped, so it needs no copy.
struct CodeOrCopies<'m, M> {
    layout: &'m Layout,
    code: Mapped<'m>,
    copies: &'m M,
}

impl<M: Read> Read for CodeOrCopies<'_, M> {
    fn bytes<const N: usize>(&self, address: usize) -> Option<[u8; N]> {
        if self.layout.code.contains(address) {
            self.code.bytes(address)
        } else {
            self.copies.bytes(address)
        }
    }
}

#[derive(Default)]
struct Names {
    methods: QuickMap<usize, Option<Method>>,
    /// By the place of the class's name. Each is what its methods have before their own names.
    classes: QuickMap<usize, Option<Method>>,
}

impl Names {
    fn get(&mut self, layout: &Layout, memory: &ProcessMemory, method: usize) -> Option<Method> {
        // No name has these, and freed memory mostly does.
        let is_name = |name: &String| !name.is_empty() && !name.contains(['.', ';', '[']);
        let text = |place| memory.java_string(place).ok();
        let read = || {
            let [class, name] = layout.methods.names(memory, method)?;
            let class = self.classes.entry(class.start).or_insert_with(|| {
                let name = label::method(&java_name(&text(class).filter(is_name)?), "").into();
                let file = layout.methods.source_file(memory, method).and_then(text);
                Some(Method { name, file: file.map(Into::into) })
            });
            let Method { name: start, file } = class.as_ref()?;
            let name = [start, &*text(name).filter(is_name)?].concat().into();
            Some(Method { name, file: file.clone() })
        };
        self.methods.entry(method).or_insert_with(read).clone()
    }
}

/// A class's name as Java spells it. HotSpot has `+` for the `/` in that of a hidden class, and before
/// JDK 15 nothing after a lambda's number.
fn java_name(internal: &str) -> String {
    let name = internal.replace('/', ".");
    match name.rsplit_once("+0x") {
        Some((visible, address)) if !Quirk::AnonymousClasses.applies() => {
            format!("{visible}/0x{address}")
        }
        _ if Quirk::AnonymousClasses.applies() && name.contains("$$Lambda$") => name + "/0",
        _ => name,
    }
}
