//! Naming events.

use super::table::with_event_table;
use crate::error::fail;
use crate::ffi::call::{jdk, jvmti, same};
use crate::{Capabilities, Live, Result, sys};

/// The first JDK that can run a virtual thread.
const VIRTUAL_THREADS_PREVIEW: u32 = 19;

pub(super) struct Row {
    pub(super) raw: sys::jvmtiEvent,
    handler: &'static str,
    pub(super) needs: Capabilities,
    pub(super) since: u32,
}

macro_rules! define_event {
    ($(
        $(#[$doc:meta])* $variant:ident, $slot:ident, $raw:ident, [$($needs:ident),*], $since:literal;
        fn $handler:ident $parameters:tt;
    )+) => {
        /// An event that has a handler in [`Agent`](crate::Agent).
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Event {$(
            #[doc = concat!("[`Agent::", stringify!($handler), "`](crate::Agent::", stringify!($handler), ")")]
            $variant,
        )+}

        impl Event {
            pub(crate) const ALL: &[Event] = &[$(Event::$variant),+];

            pub(super) const fn row(self) -> Row {
                match self {$(
                    Event::$variant => Row {
                        raw: sys::$raw,
                        handler: stringify!($handler),
                        needs: Capabilities::empty()$(.union(Capabilities::$needs))*,
                        since: $since,
                    },
                )+}
            }
        }
    };
}
with_event_table!(define_event);

/// Whether `name` is among the methods that an agent wrote.
pub(crate) const fn is_written(methods: &[&str], name: &str) -> bool {
    match methods {
        [] => false,
        [first, rest @ ..] => same(first, name) || is_written(rest, name),
    }
}

impl Event {
    pub(crate) const fn handler(self) -> &'static str {
        self.row().handler
    }

    pub(crate) const fn is_handled_by(self, methods: &[&str]) -> bool {
        is_written(methods, self.handler())
    }

    pub(crate) const fn is_any_handled_by(events: &[Self], methods: &[&str]) -> bool {
        match events {
            [] => false,
            [first, rest @ ..] => {
                first.is_handled_by(methods) || Self::is_any_handled_by(rest, methods)
            }
        }
    }

    /// Whether this JDK has the event.
    pub(crate) fn exists(self) -> bool {
        jdk() >= self.since()
    }

    pub(crate) const fn since(self) -> u32 {
        self.row().since
    }

    /// Whether what it reports can happen on this JDK, though that lacks the event.
    pub(crate) fn is_missed(self) -> bool {
        match self {
            Self::VirtualThreadStart | Self::VirtualThreadEnd => jdk() >= VIRTUAL_THREADS_PREVIEW,
            _ => true,
        }
    }
}

impl Live {
    /// Sends the past occurrences of [`Event::CompiledMethodLoad`] or
    /// [`Event::DynamicCodeGenerated`] to the handler, for an agent that was attached late. Fails
    /// with [`InvalidInput`](crate::ErrorKind::InvalidInput) for any other event.
    #[doc(alias = "GenerateEvents")]
    pub fn replay(&self, event: Event) -> Result {
        if !matches!(event, Event::CompiledMethodLoad | Event::DynamicCodeGenerated) {
            fail!(InvalidInput, "the JVM replays only CompiledMethodLoad and DynamicCodeGenerated");
        }
        // Some JDKs would unload a class while its method is lent to the handler.
        let _kept = (event == Event::CompiledMethodLoad).then(|| self.classes()).transpose()?;
        // SAFETY: takes only a number.
        unsafe { jvmti!(self, GenerateEvents, event.row().raw) }
    }
}
