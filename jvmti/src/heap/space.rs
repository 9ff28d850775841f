//! Extra JVMTI environments, for tags that come and go together.

use super::Heap;
use crate::ffi::call::{Jvmti, jvmti};
use crate::runtime::ledger::Claim;
use crate::{Capabilities, Env, Guard, Live, Result};

/// A private set of tags, all removed on drop. It needs no capability of the agent, and does not
/// mix with the agent's own tags.
///
/// It is a JVMTI environment of its own. It never has events, which is what makes disposing of it
/// safe.
#[must_use = "dropping a tag space removes its tags"]
pub struct TagSpace {
    jvmti: Jvmti,
    _disposal: Guard,
}

impl TagSpace {
    /// Makes a space without tags.
    #[doc(alias = "GetEnv", alias = "DisposeEnvironment")]
    pub fn new(vm: &Live) -> Result<Self> {
        let jvmti = vm.private_environment(Capabilities::TAG_OBJECTS)?;
        // SAFETY: every user of the environment borrowed this value, and it has no callbacks.
        let dispose =
            move |env: &Env, _| env.switching(|| unsafe { jvmti!(jvmti, DisposeEnvironment) });
        let claim = Claim::Environment(jvmti.as_raw().addr());
        Ok(Self { jvmti, _disposal: Guard::empty(vm).claim(vm, claim, None, || Ok(()), dispose)? })
    }

    /// The heap with this space's tags.
    pub fn heap<'a>(&'a self, env: &'a Env) -> Heap<'a> {
        Heap { env, jvmti: self.jvmti }
    }
}
