//! `label=`: which call each thread is in.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock, RwLock};

use jvmti::control;
use jvmti::java::method_type_names;
use jvmti::prelude::*;
use jvmti::probe::{Call, Methods};

/// Each value makes stacks of its own, so later ones share the last place.
const MOST_VALUES: usize = 1000;
const OTHER: &str = "(other)";
/// In UTF-16 units. The rest of a value is left out.
const LONGEST: usize = 200;

/// The values of one run. A thread's label is `first` plus a value's place.
pub(crate) struct Values {
    /// A label that an earlier run has left on a thread is below it.
    first: u64,
    places: RwLock<HashMap<Arc<str>, usize>>,
    texts: Box<[OnceLock<Arc<str>>]>,
    has_overflowed: AtomicBool,
}

impl Values {
    pub(crate) fn new() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Self {
            first: NEXT.fetch_add(MOST_VALUES as u64 + 1, Relaxed),
            places: RwLock::default(),
            texts: (0..MOST_VALUES)
                .map(|_| OnceLock::new())
                .chain([OnceLock::from(Arc::from(OTHER))])
                .collect(),
            has_overflowed: false.into(),
        }
    }

    #[inline]
    pub(crate) fn text(&self, label: u64) -> Option<&str> {
        Some(self.texts.get(usize::try_from(label.checked_sub(self.first)?).ok()?)?.get()?)
    }

    fn label(&self, text: &str) -> Result<u64> {
        let places = self.places.read()?;
        let known =
            places.get(text).copied().or((places.len() == MOST_VALUES).then_some(MOST_VALUES));
        drop(places);
        let place = known.map_or_else(|| self.insert(text), Ok)?;
        if place == MOST_VALUES && !self.has_overflowed.load(Relaxed) {
            self.has_overflowed.store(true, Relaxed);
        }
        Ok(self.first + place as u64)
    }

    fn insert(&self, text: &str) -> Result<usize> {
        let mut places = self.places.write()?;
        let (count, text) = (places.len(), Arc::<str>::from(text));
        if count < MOST_VALUES && !places.contains_key(&text) {
            self.texts[count].get_or_init(|| Arc::clone(&text));
            places.insert(Arc::clone(&text), count);
        }
        Ok(places.get(&text).copied().unwrap_or(MOST_VALUES))
    }

    /// What a report should say of them.
    pub(crate) fn gap(&self) -> Option<String> {
        if self.texts[0].get().is_none() {
            return Some("no call has matched `label`".to_owned());
        }
        let gap =
            format!("`label` met more than {MOST_VALUES} values, and the later ones read {OTHER}");
        self.has_overflowed.load(Relaxed).then_some(gap)
    }
}

/// Labels each thread while it is in one of these methods, until the run ends.
pub(crate) fn start(vm: &Live, patterns: &[Methods], values: &Arc<Values>) -> Result {
    let Some((first, others)) = patterns.split_first() else { return Ok(()) };
    let (labels, values) = (Arc::new(vm.labels()?), Arc::clone(values));
    let restoring = Arc::clone(&labels);
    let probe = others.iter().cloned().fold(vm.probe(first.clone()), |probe, it| probe.also(it));
    let probe = probe
        .with_arguments()
        .on_enter(move |_, call| Ok(labels.set(values.label(&value(call)?)?)));
    let probe = probe.on_exit(move |_, exit| Ok(_ = restoring.set(exit.token()))).install()?;
    for skipped in probe.skipped() {
        vm.warn(format_args!("label: {skipped}"));
    }
    control::hold(vm, probe)
}

/// The first parameter that is declared as a string, unless that is null, or else the method's name.
fn value(call: &Call<'_>) -> Result<String> {
    let site = call.site();
    if site.descriptor().contains("Ljava/lang/String;") {
        let (parameters, _) = method_type_names(site.descriptor())?;
        let index = parameters.iter().position(|it| it == "java.lang.String");
        if let Some(text) =
            index.map(|it| call.argument::<Option<Object<'_>>>(it)).transpose()?.flatten()
        {
            return text.read_string_start(LONGEST);
        }
    }
    Ok(format!("{}.{}", site.class(), site.name()))
}
