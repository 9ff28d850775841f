//! Events about memory.

use std::borrow::Cow;

use crate::ffi::call::{jvmti, length, require};
use crate::java::{Class, Object};
use crate::{Capabilities, Env, Result, sys};

/// An object that was just allocated. Its constructor has not run.
pub struct Allocation<'a> {
    pub(crate) object: Object<'a>,
    pub(crate) class: Class<'a>,
    pub(crate) size: u64,
}

impl<'a> Allocation<'a> {
    /// The new object.
    #[inline]
    pub fn object(&self) -> &Object<'a> {
        &self.object
    }

    /// Its class.
    #[inline]
    pub fn class(&self) -> &Class<'a> {
        &self.class
    }

    /// Its size in bytes.
    #[inline]
    pub fn size(&self) -> u64 {
        self.size
    }
}

impl Env {
    /// Sets the mean number of bytes that a thread allocates between two
    /// [samples](crate::Agent::sampled_object_alloc). The JVM's default is 512 KiB. The setting is
    /// the JVM's, not the agent's. Needs JDK 11.
    ///
    /// Zero asks for every allocation. HotSpot 11 to 21 can still miss some; `-XX:-UseTLAB` made
    /// the count exact on 17 and 21.
    #[doc(alias = "SetHeapSamplingInterval")]
    pub fn set_sampling_interval(&self, bytes: usize) -> Result {
        require("SetHeapSamplingInterval", "sampling allocations")?;
        let bytes = length(bytes).map_err(|error| error.context("sampling interval"))?;
        // In `new`, the handler has not added its capability yet.
        let _needed = self.add_capabilities(Capabilities::GENERATE_SAMPLED_OBJECT_ALLOC_EVENTS)?;
        // SAFETY: takes only a number.
        unsafe { jvmti!(self, SetHeapSamplingInterval, bytes) }
    }
}

/// What the JVM ran out of.
pub struct Exhaustion<'a> {
    pub(crate) flags: i32,
    pub(crate) description: Cow<'a, str>,
}

impl Exhaustion<'_> {
    /// The JVM's own words, such as `Java heap space` or `Metaspace`.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// Whether the Java heap is full.
    pub fn is_java_heap(&self) -> bool {
        self.flags & sys::JVMTI_RESOURCE_EXHAUSTED_JAVA_HEAP != 0
    }

    /// Whether a thread could not be created.
    pub fn is_threads(&self) -> bool {
        self.flags & sys::JVMTI_RESOURCE_EXHAUSTED_THREADS != 0
    }

    /// Whether an `OutOfMemoryError` follows.
    pub fn will_throw(&self) -> bool {
        self.flags & sys::JVMTI_RESOURCE_EXHAUSTED_OOM_ERROR != 0
    }
}
