//! The class that probed methods call. In Java it would read:
//!
//! ```text
//! public final class JvmtiProbes… {
//!     public static native long now();
//!     public static native long enter(int site, Object self, ARGUMENTS);
//!     public static native void exit(int site, Object self, Object outcome, long bits,
//!                                    long token, long time, ARGUMENTS);
//!
//!     public static void exit(…the same…, long threshold) {
//!         time = System.nanoTime() - time;
//!         if (time >= threshold) exit(…the same…);
//!     }
//!
//!     public static Object[] cell(int length) {
//!         try { return gates[HEAP] != 0 ? null : new Object[length]; }
//!         catch (OutOfMemoryError e) { rest(); return null; }
//!     }
//!
//!     public static Object[] open(int gate, int length) {
//!         the same, but null if gates[gate] != 0 too, and with new long[length] as its first element
//!     }
//!
//!     public static Object get(Object[] array, int index) {
//!         return array == null ? null : array[index];
//!     }
//!
//!     public static Object[] put(Object[] array, Object or long value, int index) {
//!         if (array != null) array[index], or array[0][index] = value;
//!         return array;
//!     }
//!
//!     public static void obey(Object[] cell, long token) {
//!         if (get(cell, THROWN) != null) throw (Throwable) get(cell, THROWN);
//!         if (token == DENIED) throw new SecurityException(…);
//!     }
//!
//!     public static void line(Object[] values, int names, int site) {
//!         try { if (values != null) enter(site, put(values, names, 0)); }
//!         catch (VirtualMachineError e) {}
//!     }
//!
//!     public static void count(int site) {
//!         long id = Thread.currentThread().tid;
//!         if (OWNERS[id % LANES] == id) counter(site)[id % LANES]++;
//!         else countApart(site);
//!     }
//!
//!     private static void countApart(int site) {
//!         long id = Thread.currentCarrierThread().tid;
//!         if (owners[id % LANES] == FREE) claim(id);
//!         if (OWNERS[id % LANES] != id && owners[id % LANES] == id) OWNERS[id % LANES] = id;
//!         if (OWNERS[id % LANES] == id) counter(site)[id % LANES]++;
//!         else atomically: counter(site)[LANES + id % SHARED_LANES]++;
//!     }
//!
//!     private static long counter(int site) {
//!         long page = KNOWN[site / PAGE];
//!         return (page != 0 ? page : findPage(site / PAGE)) + 8 * (site % PAGE);
//!     }
//!
//!     private static long findPage(int index) {
//!         return pages[index] == 0 ? nowhere : (KNOWN[index] = pages[index]);
//!     }
//!
//!     private static native void claim(long id);
//!     private static native void rest();
//! }
//! ```
//!
//! `enter` and `exit` each come with and without the arguments. The counters and the gates are
//! native memory, and every index into it is masked, because any Java code can call these methods. Only `obey` calls what can be probed.
//!
//! The compiler takes `currentThread` and the elements of `KNOWN` for constants, and knows that a
//! counter is not in `OWNERS`. So methods that are inlined together share most of the work. It cannot
//! do so with the carrier or with native memory. No id is used twice, so `OWNERS` is never cleared.

use super::assembler::{Assembler, Local, op};
use super::calls::{OBJECT, OBJECTS, PRIMITIVES};
use super::cell;
use super::constants::Constants;
use super::reader::{Attribute, put, put_attributes, put_block};
use super::splice::slots;
use crate::classfile::Dialect;
use crate::classfile::bytecode::flow::width;
use crate::java::signature;

pub(super) const SYSTEM: &str = "java/lang/System";
pub(super) const VM_ERROR: &str = "java/lang/VirtualMachineError";
const THREAD: &str = "java/lang/Thread";
const PUBLIC_STATIC: u16 = 0x0009;
const PRIVATE_STATIC: u16 = 0x000a;
const FINAL: u16 = 0x0010;
const NATIVE: u16 = 0x0100;

/// Sites in a page, pages, lanes that one thread owns, and lanes for the others. All are powers of 2.
pub(crate) const PAGE: usize = 512;
pub(crate) const PAGES: usize = 8192;
pub(crate) const LANES: usize = 256;
pub(crate) const SHARED_LANES: usize = 8;
/// A site's number, modulo this, is its place in the pages.
pub(crate) const SLOTS: i32 = (PAGE * PAGES) as i32;
/// The owner of a lane that has none.
pub(crate) const FREE: i64 = -1;

/// A power of 2. Each probe at lines has one, and `HEAP` is shut for a while after an allocation has failed.
pub(crate) const GATES: usize = 1024;
pub(crate) const HEAP: usize = 0;

/// The token of a call that is refused because its callback has failed. No author will pick it.
pub(crate) const DENIED: u64 = 0x9c3e_51d7_a486_0bf3;
const DENIAL: &str = "an agent's check of this call has failed";

pub(super) const OBEY: &str = "([Ljava/lang/Object;J)V";
pub(super) const OPEN: &str = "(II)[Ljava/lang/Object;";
pub(super) const PUT_OBJECT: &str = "([Ljava/lang/Object;Ljava/lang/Object;I)[Ljava/lang/Object;";
pub(super) const PUT_BITS: &str = "([Ljava/lang/Object;JI)[Ljava/lang/Object;";
pub(super) const LINE: &str = "([Ljava/lang/Object;II)V";
pub(super) const CELL: &str = "(I)[Ljava/lang/Object;";
pub(super) const GET_OBJECT: &str = "([Ljava/lang/Object;I)Ljava/lang/Object;";

/// The addresses of four arrays of 64-bit words.
#[derive(Clone, Copy)]
pub(crate) struct Counters {
    /// Each lane's owner.
    pub(crate) owners: usize,
    /// Each page's address, or 0 while there is no such page.
    pub(crate) pages: usize,
    /// The page that takes the counts of those that are not there.
    pub(crate) nowhere: usize,
    /// Each gate, which is 0 while it is open.
    pub(crate) gates: usize,
}

fn arguments(is_wanted: bool) -> String {
    if is_wanted { OBJECT.repeat(OBJECTS + 2) + &"J".repeat(PRIMITIVES) } else { String::new() }
}

pub(crate) fn enter(has_arguments: bool) -> String {
    format!("(I{OBJECT}{})J", arguments(has_arguments))
}

pub(crate) fn exit(has_arguments: bool, has_threshold: bool) -> String {
    let threshold = if has_threshold { "J" } else { "" };
    format!("(I{OBJECT}{OBJECT}JJJ{}{threshold})V", arguments(has_arguments))
}

struct Writer<'n> {
    name: &'n str,
    dialect: Dialect,
    counters: Counters,
}

/// The class file. `name` has slashes.
pub(crate) fn generate(name: &str, dialect: Dialect, counters: Counters) -> Vec<u8> {
    let (writer, mut constants) = (Writer { name, dialect, counters }, Constants::after(1));
    let mut methods = Vec::new();
    let mut add = |flags, name: &str, descriptor: &str, write: &dyn Fn(&mut Assembler<'_>)| {
        let mut out = Assembler::new(&mut constants);
        write(&mut out);
        let code = out.code;
        methods.push(writer.method(&mut constants, flags, name, descriptor, &code));
    };
    add(PUBLIC_STATIC | NATIVE, "now", "()J", &|_| {});
    for wide in [false, true] {
        add(PUBLIC_STATIC | NATIVE, "enter", &enter(wide), &|_| {});
        add(PUBLIC_STATIC | NATIVE, "exit", &exit(wide, false), &|_| {});
        add(PUBLIC_STATIC, "exit", &exit(wide, true), &|out| writer.exit_if_slow(out, wide));
    }
    add(PUBLIC_STATIC, "obey", OBEY, &|out| writer.obey(out));
    add(PUBLIC_STATIC, "cell", CELL, &|out| writer.cell(out));
    add(PUBLIC_STATIC, "get", GET_OBJECT, &get_value);
    add(PRIVATE_STATIC | NATIVE, "rest", "()V", &|_| {});
    add(PUBLIC_STATIC, "open", OPEN, &|out| writer.open(out));
    add(PUBLIC_STATIC, "put", PUT_OBJECT, &|out| put_value(out, b'L'));
    add(PUBLIC_STATIC, "put", PUT_BITS, &|out| put_value(out, b'J'));
    add(PUBLIC_STATIC, "line", LINE, &|out| writer.line(out));
    add(PRIVATE_STATIC | NATIVE, "claim", "(J)V", &|_| {});
    add(PUBLIC_STATIC, "count", "(I)V", &|out| writer.count(out));
    add(PRIVATE_STATIC, "countApart", "(I)V", &|out| writer.count_apart(out));
    add(PRIVATE_STATIC, "counter", "(I)J", &|out| writer.counter(out));
    add(PRIVATE_STATIC, "findPage", "(I)J", &|out| writer.find_page(out));
    add(PRIVATE_STATIC, "<clinit>", "()V", &|out| writer.initialise(out));

    let mut body = Vec::new();
    let classes = [constants.class(name), constants.class("java/lang/Object")];
    put(&mut body, &[0x0001 | FINAL, classes[0], classes[1], 0, 4]);
    let fields = [("UNSAFE", dialect.unsafe_type), ("ID", "J"), ("KNOWN", "[J"), ("OWNERS", "[J")];
    for (name, descriptor) in fields {
        put(&mut body, &[PRIVATE_STATIC | FINAL, constants.text(name), constants.text(descriptor)]);
        let stable = Vec::from_iter((name == "KNOWN").then(|| writer.mark("Stable")));
        put_attributes(&mut body, &[marks(&mut constants, &stable)]);
    }
    put(&mut body, &[methods.len() as u16]);
    body.extend(methods.concat());
    put(&mut body, &[0]);
    let mut out = Vec::new();
    // Java 5's format has annotations, and needs no stack map frames.
    put(&mut out, &[0xcafe, 0xbabe, 0, 49, constants.count]);
    [out, constants.added, body].concat()
}

const SITE: Local = Local(b'I', 0);
const ARRAY: Local = Local(b'L', 0);
const ID: Local = Local(b'J', 1);
const ADDRESS: Local = Local(b'J', 3);

impl Writer<'_> {
    fn method(
        &self,
        constants: &mut Constants,
        flags: u16,
        name: &str,
        descriptor: &str,
        code: &[u8],
    ) -> Vec<u8> {
        let (mut out, mut attributes) = (Vec::new(), Vec::new());
        put(&mut out, &[flags, constants.text(name), constants.text(descriptor)]);
        if !code.is_empty() {
            let mut body = Vec::new();
            let parameters = signature::split_method(descriptor).unwrap_or_default().0;
            let taken = parameters.iter().map(|it| width(signature::code(it)) as u16).sum();
            // C1 adds an inlined method's stack to the frame of its caller.
            let size = match name {
                "exit" => taken,
                "obey" | "get" | "put" | "line" => 4,
                "cell" => 8,
                _ => 12,
            };
            put(&mut body, &[size, size]);
            let mut handler = Assembler::new(constants);
            let caught = match name {
                "cell" | "open" => {
                    handler.ops(&[op::POP]).call(self.name, "rest", "()V");
                    handler.ops(&[op::ACONST_NULL]).give(b'L');
                    Some("java/lang/OutOfMemoryError")
                }
                "line" => {
                    handler.ops(&[op::POP]).give(b'V');
                    Some(VM_ERROR)
                }
                _ => None,
            };
            put_block(&mut body, &[code, &handler.code].concat());
            match (caught, code.len() as u16) {
                (None, _) => put(&mut body, &[0]),
                (Some(class), end) => put(&mut body, &[1, 0, end, end, constants.class(class)]),
            }
            put(&mut body, &[0]);
            attributes.push(Attribute { name: constants.text("Code"), body: body.into() });
        }
        let hidden = self.dialect.hidden.to_owned();
        let is_rare = matches!(name, "countApart" | "findPage");
        let inlining = self.mark(if is_rare { "DontInline" } else { "ForceInline" });
        attributes.push(marks(constants, &[hidden, inlining]));
        put_attributes(&mut out, &attributes);
        out
    }

    /// An annotation that HotSpot obeys in the boot loader's classes.
    fn mark(&self, name: &str) -> String {
        format!("L{}/{name};", self.dialect.annotations)
    }

    /// Calls a method of `Unsafe`, with what `arguments` loads.
    fn unsafely<'o, 'p>(
        &self,
        out: &'o mut Assembler<'p>,
        (name, descriptor): (&str, &str),
        arguments: impl FnOnce(&mut Assembler<'p>),
    ) -> &'o mut Assembler<'p> {
        arguments(out.member(op::GETSTATIC, self.name, "UNSAFE", self.dialect.unsafe_type));
        let class = signature::internal_name(self.dialect.unsafe_type);
        out.member(op::INVOKEVIRTUAL, class, name, descriptor)
    }

    /// Loads the word at the address that `address` loads.
    fn read<'o, 'p>(
        &self,
        out: &'o mut Assembler<'p>,
        address: impl FnOnce(&mut Assembler<'p>),
    ) -> &'o mut Assembler<'p> {
        self.unsafely(out, GET, |out| address(out.ops(&[op::ACONST_NULL])))
    }

    fn initialise(&self, out: &mut Assembler<'_>) {
        let kind = self.dialect.unsafe_type;
        out.call(signature::internal_name(kind), "getUnsafe", &format!("(){kind}"));
        out.member(op::PUTSTATIC, self.name, "UNSAFE", kind);
        self.unsafely(out, ("objectFieldOffset", "(Ljava/lang/reflect/Field;)J"), |out| {
            let (class, name) = (out.constants.class(THREAD), out.constants.string("tid"));
            let descriptor = "(Ljava/lang/String;)Ljava/lang/reflect/Field;";
            out.with(op::LDC_W, class).with(op::LDC_W, name);
            out.member(op::INVOKEVIRTUAL, "java/lang/Class", "getDeclaredField", descriptor);
        });
        out.member(op::PUTSTATIC, self.name, "ID", "J");
        out.int(PAGES as i32).ops(&[op::NEWARRAY, op::OF_LONG]);
        out.member(op::PUTSTATIC, self.name, "KNOWN", "[J");
        // Every thread that is attaching has the id 0 at first.
        out.int(LANES as i32).ops(&[op::NEWARRAY, op::OF_LONG, op::DUP]);
        out.int(0).long(FREE).ops(&[op::LASTORE]);
        out.member(op::PUTSTATIC, self.name, "OWNERS", "[J").give(b'V');
    }

    fn exit_if_slow(&self, out: &mut Assembler<'_>, has_arguments: bool) {
        let (native, own) = (exit(has_arguments, false), exit(has_arguments, true));
        let parameters = signature::split_method(&own).unwrap_or_default().0;
        let mut locals = slots(&parameters, true, u16::MAX).unwrap_or_default();
        let (time, threshold) = (locals[5], locals.remove(locals.len() - 1));
        out.call(SYSTEM, "nanoTime", "()J").load(time).ops(&[op::LSUB]).store(time);
        out.load(time).load(threshold).ops(&[op::LCMP]).unless(op::IFLT, |out| {
            locals.iter().fold(out, |out, &local| out.load(local)).call(self.name, "exit", &native);
        });
        out.give(b'V');
    }

    /// Returns null if the gate that `index` loads is shut.
    fn pass(&self, out: &mut Assembler<'_>, index: impl FnOnce(&mut Assembler<'_>)) {
        // A plain read could be lifted out of a loop, which would then never see the gate open.
        self.unsafely(out, ("getLongVolatile", GET.1), |out| {
            index(out.ops(&[op::ACONST_NULL]).long(self.counters.gates as i64));
            add_words(out);
        });
        out.long(0).ops(&[op::LCMP]).unless(op::IFEQ, |out| {
            out.ops(&[op::ACONST_NULL]).give(b'L');
        });
    }

    fn cell(&self, out: &mut Assembler<'_>) {
        self.pass(out, |out| _ = out.int(HEAP as i32));
        out.load(Local(b'I', 0)).new_objects().give(b'L');
    }

    fn open(&self, out: &mut Assembler<'_>) {
        let (gate, length) = (Local(b'I', 0), Local(b'I', 1));
        self.pass(out, |out| _ = out.load(gate).int(GATES as i32 - 1).ops(&[op::IAND]));
        self.pass(out, |out| _ = out.int(HEAP as i32));
        out.load(length).new_objects().ops(&[op::DUP]).int(0);
        out.load(length).ops(&[op::NEWARRAY, op::OF_LONG, op::AASTORE]).give(b'L');
    }

    fn line(&self, out: &mut Assembler<'_>) {
        let (names, site) = (Local(b'I', 1), Local(b'I', 2));
        out.load(ARRAY).unless(op::IFNULL, |out| {
            bits(out).int(0).load(names).ops(&[op::I2L, op::LASTORE]);
            out.load(site).load(ARRAY).call(self.name, "enter", &enter(false)).ops(&[op::POP2]);
        });
        out.give(b'V');
    }

    fn obey(&self, out: &mut Assembler<'_>) {
        const EXCEPTION: &str = "java/lang/SecurityException";
        cell::element(out, self.name, ARRAY, cell::THROWN).unless(op::IFNULL, |out| {
            cell::element(out, self.name, ARRAY, cell::THROWN);
            out.cast("Ljava/lang/Throwable;").ops(&[op::ATHROW]);
        });
        out.load(Local(b'J', 1)).long(DENIED as i64).ops(&[op::LCMP]).unless(op::IFNE, |out| {
            let (class, message) = (out.constants.class(EXCEPTION), out.constants.string(DENIAL));
            out.with(op::NEW, class).ops(&[op::DUP]).with(op::LDC_W, message);
            out.member(op::INVOKESPECIAL, EXCEPTION, "<init>", "(Ljava/lang/String;)V");
            out.ops(&[op::ATHROW]);
        });
        out.give(b'V');
    }

    /// Loads the owner of this thread's lane.
    fn owner<'o, 'p>(&self, out: &'o mut Assembler<'p>) -> &'o mut Assembler<'p> {
        self.read(out, |out| add_lane(out.long(self.counters.owners as i64), LANES, 8))
    }

    /// Gives the address of the site's counter in the first lane.
    fn counter(&self, out: &mut Assembler<'_>) {
        let index = Local(b'I', 1);
        out.load(SITE).int(PAGE.ilog2() as i32).ops(&[op::IUSHR]);
        out.int(PAGES as i32 - 1).ops(&[op::IAND]).store(index);
        out.member(op::GETSTATIC, self.name, "KNOWN", "[J").load(index).ops(&[op::LALOAD]);
        out.ops(&[op::DUP2]).long(0).ops(&[op::LCMP]).unless(op::IFNE, |out| {
            out.ops(&[op::POP2]).load(index).call(self.name, "findPage", "(I)J");
        });
        add_words(out.load(SITE).int(PAGE as i32 - 1).ops(&[op::IAND]));
        out.give(b'J');
    }

    fn find_page(&self, out: &mut Assembler<'_>) {
        let index = Local(b'I', 0);
        self.read(out, |out| add_words(out.long(self.counters.pages as i64).load(index)));
        // The page may still come, and an element of `KNOWN` must never change.
        out.store(ADDRESS).load(ADDRESS).long(0).ops(&[op::LCMP]).unless(op::IFNE, |out| {
            out.long(self.counters.nowhere as i64).give(b'J');
        });
        out.member(op::GETSTATIC, self.name, "KNOWN", "[J");
        out.load(index).load(ADDRESS).ops(&[op::LASTORE]).load(ADDRESS).give(b'J');
    }

    /// Loads `OWNERS`, and the index of this thread's lane.
    fn lane<'o, 'p>(&self, out: &'o mut Assembler<'p>) -> &'o mut Assembler<'p> {
        out.member(op::GETSTATIC, self.name, "OWNERS", "[J").load(ID).ops(&[op::L2I]);
        out.int(LANES as i32 - 1).ops(&[op::IAND])
    }

    /// Stores the id of the thread that this method of `Thread` gives.
    fn identify(&self, out: &mut Assembler<'_>, current: &str) {
        self.unsafely(out, GET, |out| {
            out.call(THREAD, current, "()Ljava/lang/Thread;");
            out.member(op::GETSTATIC, self.name, "ID", "J");
        });
        out.store(ID);
    }

    /// Counts and returns, if the thread owns its lane.
    fn count_if_owner(&self, out: &mut Assembler<'_>) {
        self.lane(out).ops(&[op::LALOAD]).load(ID).ops(&[op::LCMP]).unless(op::IFNE, |out| {
            add_lane(out.load(SITE).call(self.name, "counter", "(I)J"), LANES, 8 * PAGE);
            self.unsafely(out.store(ADDRESS), ("putLong", "(Ljava/lang/Object;JJ)V"), |out| {
                out.ops(&[op::ACONST_NULL]).load(ADDRESS);
                self.read(out, |out| _ = out.load(ADDRESS)).long(1).ops(&[op::LADD]);
            });
            out.give(b'V');
        });
    }

    fn count(&self, out: &mut Assembler<'_>) {
        self.identify(out, "currentThread");
        self.count_if_owner(out);
        out.load(SITE).call(self.name, "countApart", "(I)V").give(b'V');
        // Inlined by C1, all this would double the caller's frame, and overflow recursions that fitted.
        // C1 inlines no method that has a subroutine, even a dead one. C2 does.
        out.with(op::JSR, 3).ops(&[op::POP]).give(b'V');
    }

    fn count_apart(&self, out: &mut Assembler<'_>) {
        // A virtual thread cannot change carriers in here, and lanes are too few for its kind.
        self.identify(out, self.dialect.current_carrier);
        self.owner(out).long(FREE).ops(&[op::LCMP]).unless(op::IFNE, |out| {
            out.load(ID).call(self.name, "claim", "(J)V");
        });
        self.lane(out).ops(&[op::LALOAD]).load(ID).ops(&[op::LCMP]).unless(op::IFEQ, |out| {
            self.owner(out).load(ID).ops(&[op::LCMP]).unless(op::IFNE, |out| {
                self.lane(out).load(ID).ops(&[op::LASTORE]);
            });
        });
        self.count_if_owner(out);
        self.unsafely(out, ("getAndAddLong", "(Ljava/lang/Object;JJ)J"), |out| {
            out.ops(&[op::ACONST_NULL]).load(SITE).call(self.name, "counter", "(I)J");
            out.long((8 * PAGE * LANES) as i64);
            add_lane(out.ops(&[op::LADD]), SHARED_LANES, 8 * PAGE);
            out.long(1);
        });
        out.ops(&[op::POP2]).give(b'V');
    }
}

/// Loads the array that has a line's primitives.
fn bits<'o, 'p>(out: &'o mut Assembler<'p>) -> &'o mut Assembler<'p> {
    out.load(ARRAY).int(0).ops(&[op::AALOAD]).cast("[J")
}

fn get_value(out: &mut Assembler<'_>) {
    out.load(ARRAY).unless(op::IFNULL, |out| {
        out.load(ARRAY).load(Local(b'I', 1)).ops(&[op::AALOAD]).give(b'L');
    });
    out.ops(&[op::ACONST_NULL]).give(b'L');
}

fn put_value(out: &mut Assembler<'_>, letter: u8) {
    let (value, index) = (Local(letter, 1), Local(b'I', 1 + width(letter) as u16));
    out.load(ARRAY).unless(op::IFNULL, |out| match letter {
        b'L' => _ = out.load(ARRAY).load(index).load(value).ops(&[op::AASTORE]),
        _ => _ = bits(out).load(index).load(value).ops(&[op::LASTORE]),
    });
    out.load(ARRAY).give(b'L');
}

fn marks(constants: &mut Constants, marks: &[String]) -> Attribute<'static> {
    let mut body = Vec::new();
    put(&mut body, &[marks.len() as u16]);
    marks.iter().for_each(|mark| put(&mut body, &[constants.text(mark), 0]));
    Attribute { name: constants.text("RuntimeVisibleAnnotations"), body: body.into() }
}

/// Takes an address and an `int` off the stack, and leaves the address that many words on.
fn add_words(out: &mut Assembler<'_>) {
    out.ops(&[op::I2L]).long(8).ops(&[op::LMUL, op::LADD]);
}

const GET: (&str, &str) = ("getLong", "(Ljava/lang/Object;J)J");

/// Adds the offset of this thread's lane, among `count` that are `size` bytes apart.
fn add_lane(out: &mut Assembler<'_>, count: usize, size: usize) {
    out.load(ID).long(count as i64 - 1).ops(&[op::LAND]).long(size as i64);
    out.ops(&[op::LMUL, op::LADD]);
}
