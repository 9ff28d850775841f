//! Adding capabilities and giving them back.

mod flags;

use std::sync::atomic::Ordering::Relaxed;

pub use flags::Capabilities;

use crate::error::fail;
use crate::ffi::call::{get, jdk, jvmti};
use crate::heap::Visit;
use crate::quirks::peers;
use crate::runtime::ledger::Claim;
use crate::{Env, Guard, Result};

impl Env {
    /// The capabilities that the agent holds.
    #[doc(alias = "GetCapabilities")]
    pub fn capabilities(&self) -> Result<Capabilities> {
        // SAFETY: takes only an out-parameter.
        unsafe { get!(self, GetCapabilities) }.map(Capabilities::from_raw)
    }

    /// The capabilities that the agent holds or could add now.
    #[doc(alias = "GetPotentialCapabilities")]
    pub fn potential_capabilities(&self) -> Result<Capabilities> {
        // SAFETY: takes only an out-parameter.
        unsafe { get!(self, GetPotentialCapabilities) }.map(Capabilities::from_raw)
    }

    /// Holds `wanted` until the guard is dropped. Only in `new`, or with a [`Live`](crate::Live).
    ///
    /// It adds all of them or none. Fails with
    /// [`MissingCapability`](crate::ErrorKind::MissingCapability) if any cannot be had, and the
    /// message names each of those and says why.
    #[doc(alias = "AddCapabilities", alias = "RelinquishCapabilities")]
    #[inline]
    pub fn add_capabilities(&self, wanted: Capabilities) -> Result<Guard> {
        // Inlined, this is decided by the compiler, and an agent without tags links no heap walk.
        if wanted.contains(Capabilities::TAG_OBJECTS) {
            self.runtime().remove_tags.set(Self::remove_tags);
        }
        self.hold_capabilities(wanted)
    }

    /// Follows a failed load. The next reuses the environment, and would take these tags for its own.
    pub(crate) fn remove_tags(&self) -> Result {
        if !self.runtime().may_have_tags.load(Relaxed) {
            return Ok(());
        }
        let _needed = self.hold_capabilities(Capabilities::TAG_OBJECTS)?;
        self.runtime().may_have_tags.store(false, Relaxed);
        self.heap().walk().tagged(true).objects(|object| {
            object.set_tag(0);
            Visit::Continue
        })
    }

    /// For a caller that has seen to [`remove_tags`](Self::remove_tags) itself.
    pub(crate) fn hold_capabilities(&self, wanted: Capabilities) -> Result<Guard> {
        let missing = wanted.difference(self.potential_capabilities()?);
        if !missing.is_empty() {
            let causes: Vec<String> = missing.iter().map(|one| self.why_missing(one)).collect();
            fail!(MissingCapability, "{}", causes.join("; "));
        }
        if wanted.contains(Capabilities::TAG_OBJECTS) {
            self.runtime().may_have_tags.store(true, Relaxed);
        }
        if wanted.intersects(
            Capabilities::GENERATE_FIELD_ACCESS_EVENTS
                | Capabilities::GENERATE_FIELD_MODIFICATION_EVENTS,
        ) {
            self.runtime().may_watch_fields.store(true, Relaxed);
        }
        if wanted.contains(Capabilities::GENERATE_BREAKPOINT_EVENTS) {
            peers::common().has_breakpoints.store(true, Relaxed);
        }
        // `Frame::pop` borrows this one, which HotSpot offers later only if it was held at launch.
        if wanted.contains(Capabilities::POP_FRAME) {
            drop(self.add_capabilities(Capabilities::ACCESS_LOCAL_VARIABLES));
        }
        let mut bits = (0..u128::BITS).filter(|bit| wanted.bits() >> bit & 1 == 1);
        bits.try_fold(Guard::empty(self), |guard, bit| {
            let raw = Capabilities::from_bits_retain(1 << bit).to_raw();
            // SAFETY: the JVM only reads the set.
            let add = || unsafe { jvmti!(self, AddCapabilities, &raw) };
            // SAFETY: the JVM only reads the set.
            let undo = move |env: &Env, _| unsafe { jvmti!(env, RelinquishCapabilities, &raw) };
            guard.claim(self, Claim::Capability(bit.into()), None, add, undo)
        })
    }

    fn why_missing(&self, one: Capabilities) -> String {
        const TAKEN: &str = "another agent holds it (a debugger or a profiler), and only one may";
        const LATE: &str = "the JVM offers it only at launch, so load the agent with \
                            -agentpath and add it in `new`";
        let always_offered =
            Capabilities::SUSPEND | Capabilities::GENERATE_SAMPLED_OBJECT_ALLOC_EVENTS;
        let late = self.live().is_some() && !always_offered.contains(one);
        let cause = match (late, one.has_one_owner()) {
            _ if jdk() < one.since() => {
                format!("needs JDK {} or newer, running {}", one.since(), jdk())
            }
            _ if one == Capabilities::RETRANSFORM_CLASSES => {
                "it must be added before the class file hook is first enabled, in `new`".to_owned()
            }
            (true, true) => format!("{LATE}; or {TAKEN}"),
            (true, false) => LATE.to_owned(),
            (false, true) => TAKEN.to_owned(),
            (false, false) => "this JVM does not offer it".to_owned(),
        };
        format!("cannot get Capabilities::{one}: {cause}")
    }
}
