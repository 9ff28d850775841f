//! The methods that are never probed, whatever their code.

use crate::Env;
use crate::classfile::weave::{Plan, Reason};
use crate::ffi::call::has;
use crate::java::Modifiers;
use crate::java::pattern::Name;
use crate::quirks::Quirk;

pub(super) const HIDDEN: Reason = "the JVM cannot change its class; for a lambda or a method \
                                   reference, probe the method that calls it";
pub(super) const INTRINSIC: Reason =
    "it is an intrinsic: compiled callers do not run its bytecode, so most calls would be missed";
pub(super) const BRIDGE: Reason =
    "it is a bridge that the compiler made, so each call would be seen twice";
pub(super) const NO_LINES: Reason = "it was compiled without line numbers";
pub(super) const ABSTRACT: Reason = "it is abstract, so it has no bytecode";
pub(super) const UNSEEING: Reason = "its loader does not find the class that probes call";
const UNEXAMINED: Reason = "this JDK is newer than the library, which cannot tell which of its methods \
    must run undisturbed";
const PINNED: Reason = "under -Djdk.tracePinnedThreads the JDK's code runs where a \
                                   callback would deadlock; only counting is possible";
const VITAL: Reason = "the JVM, or probes themselves, depend on its running undisturbed";

/// The annotations by which JDK 9 and later mark an intrinsic.
pub(super) const INTRINSIC_MARKS: [&str; 2] =
    ["jdk.internal.vm.annotation.IntrinsicCandidate", "jdk.internal.HotSpotIntrinsicCandidate"];

/// Rows of class patterns and name patterns.
pub(super) type List = &'static [(&'static str, &'static str)];

const VITAL_METHODS: List = &[
    // The compiler of JDK 8 crashes on a probed `Object.<init>`.
    ("java.lang.Object", "*"),
    // A call of JVMTI while a virtual thread is mounted or unmounted deadlocks.
    ("java.lang.VirtualThread* jdk.internal.vm.* java.lang.invoke.*", "*"),
    // What a bridge calls, and the bridges of all agents.
    ("sun.misc.Unsafe jdk.internal.misc.Unsafe java.lang.JvmtiProbes*", "*"),
    // Closing shared memory looks for its users only among a thread's top few frames. Callbacks
    // in what these call are covered by `quirks/arenas.rs`.
    ("jdk.internal.misc.ScopedMemoryAccess jdk.internal.foreign.MemorySessionImpl", "*"),
];

/// What else runs while a virtual thread is mounted or unmounted.
const VITAL_TO_MOUNTING: List = &[
    ("java.lang.System$1 java.lang.System$2", "*"),
    ("java.lang.Thread", "is*Interrupted isVirtual *Interrupt *Continuation threadId"),
];

/// JDK 8 marks no intrinsic, so these are the ones that have bytecode.
const UNMARKED_INTRINSICS: List = &[
    ("java.lang.Math", "abs sin cos tan atan2 sqrt log log10 pow exp min max *Exact"),
    ("java.lang.Integer java.lang.Long", "numberOf*Zeros bitCount reverseBytes valueOf"),
    ("java.lang.Short java.lang.Character", "reverseBytes valueOf"),
    ("java.lang.Boolean java.lang.Byte java.lang.Float java.lang.Double", "valueOf"),
    ("java.lang.Boolean", "booleanValue"),
    ("java.lang.Byte", "byteValue"),
    ("java.lang.Character", "charValue"),
    ("java.lang.Short", "shortValue"),
    ("java.lang.Integer", "intValue toString"),
    ("java.lang.Long", "longValue"),
    ("java.lang.Float", "floatValue floatToIntBits"),
    ("java.lang.Double", "doubleValue doubleToLongBits"),
    ("java.lang.String", "<init> compareTo indexOf equals"),
    ("java.lang.StringBuilder java.lang.StringBuffer", "<init> append toString"),
    ("java.lang.ref.Reference", "get"),
    ("java.lang.reflect.Method", "invoke"),
    ("java.math.BigInteger", "multiplyToLen impl*"),
    ("java.nio.Buffer", "checkIndex"),
    ("java.util.Arrays", "copyOf copyOfRange equals"),
    ("com.sun.crypto.provider.AESCrypt com.sun.crypto.provider.CipherBlockChaining", "impl*"),
    ("com.sun.crypto.provider.GHASH", "processBlocks"),
    ("sun.nio.cs.ISO_8859_1$Encoder", "*ncodeISOArray"),
    ("sun.security.provider.SHA* sun.security.provider.DigestBase", "implCompress*"),
];

pub(super) fn is_listed(list: List, class: &str, name: &str) -> bool {
    let has = |patterns: &str, text| patterns.split(' ').any(|it| Name::is_like(it, text));
    list.iter().any(|(classes, names)| has(classes, class) && has(names, name))
}

/// Why a probe must stay out of all the JDK's classes, if it must.
pub(super) fn of_whole_jdk(env: &Env, plan: Plan) -> Option<Reason> {
    let is_traced = || matches!(env.property("jdk.tracePinnedThreads"), Ok(Some(_)));
    let is_pinned = plan.calls_back() && Quirk::PinnedTraces.applies() && is_traced();
    Quirk::Unexamined.applies().then_some(UNEXAMINED).or(is_pinned.then_some(PINNED))
}

pub(super) fn is_of_jdk(class: &str) -> bool {
    ["java.", "jdk.", "sun."].iter().any(|package| class.starts_with(package))
}

/// Why a method is left alone, as far as its declaration tells.
pub(super) fn refusal(class: &str, name: &str, modifiers: Modifiers) -> Option<Reason> {
    let is_listed = |list| is_listed(list, class, name);
    if modifiers.contains(Modifiers::NATIVE) {
        Some("it is native, so it has no bytecode")
    } else if modifiers.contains(Modifiers::ABSTRACT) {
        Some(ABSTRACT)
    } else if is_listed(VITAL_METHODS) || (has!(IsVirtualThread) && is_listed(VITAL_TO_MOUNTING)) {
        Some(VITAL)
    } else if Quirk::UnmarkedIntrinsics.applies() && is_listed(UNMARKED_INTRINSICS) {
        Some(INTRINSIC)
    } else {
        None
    }
}
