//! What the calls of one probe keep from their entry to their exit.
//!
//! An exit can be lost in several ways, and the JVM reports none of them. But a call's cell is reachable
//! only from its frame. So a state whose cell has been collected belongs to a call that is over.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use super::Call;
use crate::java::{Array, Weak};
use crate::runtime::lock;
use crate::{Live, Result};

/// The fewest entries between two searches for lost exits.
const LEAST_PERIOD: u64 = 64;

type Cell = Arc<Weak<Array<'static>>>;

/// The lock is never held across a call into the JVM or the author's code.
pub(super) struct States<S>(Mutex<Open<S>>);

struct Open<S> {
    by_token: BTreeMap<u64, (S, Cell)>,
    last_token: u64,
    search_at: u64,
}

impl<S> States<S> {
    pub(super) fn new() -> Self {
        Self(Mutex::new(Open { by_token: BTreeMap::new(), last_token: 0, search_at: LEAST_PERIOD }))
    }

    /// Gives the token that takes it out again.
    pub(super) fn put(&self, vm: &Live, call: &Call<'_>, state: S) -> Result<u64> {
        let cell = Arc::new(Weak::new(&call.cell()?)?);
        let (mut open, mut suspects) = (lock(&self.0), Vec::new());
        open.last_token += 1;
        let token = open.last_token;
        if token >= open.search_at {
            suspects.extend(open.by_token.iter().map(|(&token, it)| (token, it.1.clone())));
            open.search_at = token + LEAST_PERIOD.max(suspects.len() as u64 / 2);
        }
        open.by_token.insert(token, (state, cell));
        drop(open);
        for (token, cell) in suspects {
            if cell.is_collected(vm)? {
                self.take(token);
            }
        }
        Ok(token)
    }

    pub(super) fn take(&self, token: u64) -> Option<S> {
        let taken = lock(&self.0).by_token.remove(&token);
        taken.map(|(state, _)| state)
    }
}
