//! What the layers above keep in the runtime and call from it, without its naming them.

use std::any::{Any, TypeId};
use std::sync::Arc;

use once_cell::race::OnceBox;

use super::{Runtime, lock};
use crate::entry::dispatch::Call;
use crate::{Env, Event, Guard, Live, Load, Result};

/// A list with one value of each type. It only grows, so using it takes no lock. The type is
/// noted beside each value, because asking the value costs a call.
#[derive(Default)]
pub(crate) struct Values(OnceBox<(TypeId, Arc<dyn Any + Send + Sync>, Values)>);

impl Values {
    pub(super) const fn new() -> Self {
        Self(OnceBox::new())
    }

    /// The value of type `T`, or else the end of the list.
    #[inline]
    pub(crate) fn find<T: Any>(&self) -> Result<&Arc<dyn Any + Send + Sync>, &Self> {
        let mut rest = self;
        while let Some((kind, value, next)) = rest.0.get() {
            if *kind == TypeId::of::<T>() {
                return Ok(value);
            }
            rest = next;
        }
        Err(rest)
    }

    #[inline]
    pub(crate) fn get<T: Any>(&self) -> Option<&T> {
        // SAFETY: `insert` noted the value's own type.
        self.find::<T>().ok().map(|value| unsafe { &*Arc::as_ptr(value).cast() })
    }

    /// The value of type `T`, after adding `new` if there is none.
    pub(crate) fn insert<T: Any + Send + Sync>(&self, new: &Arc<T>) -> &Arc<dyn Any + Send + Sync> {
        loop {
            match self.find::<T>() {
                Ok(value) => return value,
                Err(end) => {
                    drop(end.0.set(Box::new((TypeId::of::<T>(), new.clone(), Self::new()))))
                }
            }
        }
    }
}

/// A function that code in every agent calls, on behalf of something that few agents have. That thing
/// sets it, so the other agents do not link it.
pub(crate) struct Late<F>(OnceBox<F>);

impl<F: Copy> Late<F> {
    pub(crate) const fn new() -> Self {
        Self(OnceBox::new())
    }

    /// The first one stays.
    pub(crate) fn set(&self, function: F) {
        self.0.get_or_init(|| Box::new(function));
    }

    pub(crate) fn get(&self) -> Option<F> {
        self.0.get().copied()
    }
}

/// What stands between the entry points and an agent whose runs the library steers.
#[derive(Clone, Copy)]
pub(crate) struct Hooks {
    /// Follows the agent's own `start`.
    pub(crate) start: fn(&Live) -> Result,
    /// Takes over the subscription of a handler's event.
    pub(crate) hold_event: fn(&Env, Event, Guard),
    /// Enables DataDumpRequest for an agent that has no handler for it.
    pub(crate) hear_dumps: fn(&Load<'_>) -> Result,
    pub(crate) load_again: fn(&Load<'_>) -> Result,
    pub(crate) dump: fn(Call),
    /// Whether `exit` has work to do.
    pub(crate) owes_report: fn(&'static Runtime) -> bool,
    pub(crate) exit: fn(&Live) -> Result,
    /// Undoes a load that failed.
    pub(crate) forget: fn(&Env),
}

impl Runtime {
    /// This agent's value of type `T`.
    pub(crate) fn part<T: Default + Send + Sync + 'static>(&'static self) -> &'static T {
        let value =
            self.parts.find::<T>().unwrap_or_else(|_| self.parts.insert(&Arc::<T>::default()));
        value.downcast_ref().expect("it was found by its type")
    }

    pub(crate) fn hooks(&self) -> Option<Hooks> {
        *lock(&self.hooks)
    }

    /// Whether anything listens to `event`.
    pub(crate) fn handles(&self, event: Event) -> bool {
        event.is_handled_by(self.handlers)
            || event == Event::DataDumpRequest && self.hooks().is_some()
    }
}
