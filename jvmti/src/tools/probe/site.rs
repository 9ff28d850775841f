//! The methods that a probe has met: those that it is in, and those that it skipped.

use std::fmt;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicUsize};

use once_cell::race::{OnceBox, OnceRef};

use super::counts;
use super::handle::Shared;
use crate::classfile::weave::bridge::{PAGE, PAGES};
use crate::classfile::weave::{MALFORMED, Reason};
use crate::java::signature;

/// Every site of this library, by the number that its method passes. A frame that began before a
/// probe was dropped still passes it afterwards, so no site is ever freed or reused.
static SITES: [OnceBox<[OnceRef<'static, Site>; PAGE]>; PAGES] = [const { OnceBox::new() }; PAGES];
static COUNT: AtomicUsize = AtomicUsize::new(0);

/// No code calls the site; the JVM has been offered code that does; or it has taken such code.
pub(super) const UNUSED: u8 = 0;
pub(super) const OFFERED: u8 = 1;
pub(super) const WOVEN: u8 = 2;

/// A class's name, a method's name and its descriptor.
pub(super) type Names = [String; 3];

/// A method that a probe is in. Classes of one name in several loaders share their sites.
///
/// It displays as `java.util.HashMap::put(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;`.
pub struct Site {
    pub(super) probe: &'static Shared,
    pub(super) number: usize,
    index: usize,
    names: Names,
    /// Each parameter's descriptor letter, and its place among the references or the primitives.
    pub(super) parameters: Box<[(u8, usize)]>,
    pub(super) returns: u8,
    /// [`UNUSED`], [`OFFERED`] or [`WOVEN`].
    pub(super) state: AtomicU8,
}

impl Site {
    pub(super) fn new(
        probe: &'static Shared,
        index: usize,
        names: Names,
    ) -> Result<&'static Self, Reason> {
        let (parameters, returns) = signature::split_method(&names[2]).map_err(|_| MALFORMED)?;
        let mut next = [0, 0];
        let place = |descriptor: &&str| {
            let letter = signature::code(descriptor);
            let next = &mut next[usize::from(letter == b'L')];
            (letter, std::mem::replace(next, *next + 1))
        };
        let (parameters, returns) =
            (parameters.iter().map(place).collect(), signature::code(returns));
        let number = COUNT.fetch_add(1, Relaxed);
        let page = SITES.get(number / PAGE).ok_or("this agent has made its 4,194,304 sites")?;
        if probe.plan.counts {
            counts::provide(number);
        }
        let site = Self { probe, number, index, names, parameters, returns, state: UNUSED.into() };
        let page = page.get_or_init(|| Box::new([const { OnceRef::new() }; PAGE]));
        Ok(page[number % PAGE].get_or_init(|| Box::leak(Box::new(site))))
    }

    /// Any Java code can call the bridge, with any number.
    #[inline(always)]
    pub(super) fn find(number: i32) -> Option<&'static Self> {
        let number = number as u32 as usize;
        SITES.get(number / PAGE)?.get()?[number % PAGE].get()
    }

    /// A number for the author's own tables. Each probe counts its sites from 0.
    #[inline]
    pub fn index(&self) -> usize {
        self.index
    }

    /// The declaring class, as in `java.util.Map$Entry`.
    pub fn class(&self) -> &str {
        &self.names[0]
    }

    /// The method's name. A constructor's is `<init>`.
    pub fn name(&self) -> &str {
        &self.names[1]
    }

    /// The method's descriptor, as in `(I)Ljava/lang/String;`.
    pub fn descriptor(&self) -> &str {
        &self.names[2]
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}::{}{}", self.class(), self.name(), self.descriptor())
    }
}

impl fmt::Debug for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Site({self})")
    }
}

/// A method that a pattern selects and that cannot be probed. It displays as a sentence.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Skipped {
    pub(super) names: Names,
    pub(super) reason: String,
}

impl Skipped {
    /// The declaring class. The name of a hidden class ends before its `/`.
    pub fn class(&self) -> &str {
        &self.names[0]
    }

    /// The method's name, or `*` if the class could not be read.
    pub fn name(&self) -> &str {
        &self.names[1]
    }

    /// The method's descriptor, which is empty if the class could not be read.
    pub fn descriptor(&self) -> &str {
        &self.names[2]
    }

    /// Why, in words for the user.
    pub fn reason(&self) -> &str {
        &self.reason
    }
}

impl fmt::Display for Skipped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [class, name, descriptor] = &self.names;
        write!(f, "cannot probe {class}::{name}{descriptor}: {}", self.reason)
    }
}
