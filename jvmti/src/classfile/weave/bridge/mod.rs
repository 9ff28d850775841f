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
//!     private static native void claim(long id);
//!     private static native void rest();
//!
//!     and the methods of `arrays.rs` and `counting.rs`
//! }
//! ```
//!
//! `enter` and `exit` each come with and without the arguments. The counters and the gates are
//! native memory, and every index into it is masked, because any Java code can call these methods. Only `obey` calls what can be probed.

mod arrays;
mod counting;

use arrays::{get_value, put_value};

use super::assembler::{Assembler, op};
use super::calls::{OBJECT, OBJECTS, PRIMITIVES};
use super::constants::Constants;
use super::reader::{Attribute, put, put_attributes, put_block};
use super::subject::slots;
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
