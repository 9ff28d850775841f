//! What the layers above keep in the runtime and call from it, without its naming them.

use std::any::{Any, TypeId};
use std::sync::Arc;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use once_cell::race::OnceBox;

use super::{Runtime, lock};
use crate::entry::dispatch::Call;
use crate::{Env, Event, Guard, Live, Load, Result};

/// A list with one value of each type. It only grows, so using it takes no lock.
#[derive(Default)]
pub(crate) struct Values(OnceBox<Node>);

struct Node {
    value: Arc<dyn Any + Send + Sync>,
    /// The value's type and address, which would take longer to get from its vtable.
    kind: TypeId,
    address: AtomicPtr<()>,
    next: Values,
}

impl Values {
    pub(super) const fn new() -> Self {
        Self(OnceBox::new())
    }

    /// The node of type `T`, or else the end of the list.
    #[inline]
    fn find<T: Any>(&self) -> Result<&Node, &Self> {
        let mut rest = self;
        while let Some(node) = rest.0.get() {
            if node.kind == TypeId::of::<T>() {
                return Ok(node);
            }
            rest = &node.next;
        }
        Err(rest)
    }

    #[inline]
    pub(crate) fn get<T: Any>(&self) -> Option<&T> {
        // SAFETY: `insert` noted the type and the address of the value that the node keeps.
        self.find::<T>().ok().map(|node| unsafe { &*node.address.load(Relaxed).cast() })
    }

    pub(crate) fn share<T: Any + Send + Sync>(&self) -> Option<Arc<T>> {
        Arc::clone(&self.find::<T>().ok()?.value).downcast().ok()
    }

    /// The value of type `T`, after adding `new` if there is none.
    pub(crate) fn insert<T: Any + Send + Sync>(&self, new: &Arc<T>) -> &Arc<dyn Any + Send + Sync> {
        let node = || Node {
            value: new.clone(),
            kind: TypeId::of::<T>(),
            address: AtomicPtr::new(Arc::as_ptr(new).cast_mut().cast()),
            next: Self::new(),
        };
        loop {
            match self.find::<T>() {
                Ok(node) => return &node.value,
                Err(end) => drop(end.0.set(Box::new(node()))),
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
        let add = || self.parts.insert(&Arc::<T>::default()).downcast_ref();
        self.parts.get().or_else(add).expect("it was found by its type")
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
