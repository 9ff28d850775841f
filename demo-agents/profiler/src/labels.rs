//! `label=`: which call each thread is in.

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, RwLock};

use jvmti::control;
use jvmti::java::method_type_names;
use jvmti::output::one_line;
use jvmti::prelude::*;
use jvmti::probe::{Call, Methods};

/// Each value makes stacks of its own, so the later ones of a period share one.
const MOST_VALUES: usize = 1000;
const OTHER: &str = "(other)";
/// A call can outlast its period, so the texts of this many labels are kept.
const MOST_KEPT: usize = 16 * MOST_VALUES;
/// In UTF-16 units. The rest of a value is left out.
const LONGEST: usize = 200;

/// The values of one run, and the labels that stand for them.
#[derive(Default)]
pub(crate) struct Values {
    known: RwLock<Known>,
    has_overflowed: AtomicBool,
}

#[derive(Default)]
struct Known {
    labels: HashMap<Arc<str>, u64>,
    texts: BTreeMap<u64, Arc<str>>,
}

impl Values {
    pub(crate) fn text(&self, label: u64) -> Option<Arc<str>> {
        self.known.read().ok()?.texts.get(&label).cloned()
    }

    fn label(&self, text: &str) -> Result<u64> {
        // No number is used twice, so one that an earlier run has left on a thread means nothing.
        static NEXT: AtomicU64 = AtomicU64::new(1);
        let known = self.known.read()?;
        let is_over = known.labels.len() >= MOST_VALUES && !known.labels.contains_key(text);
        let text = if is_over { OTHER } else { text };
        if let Some(&label) = known.labels.get(text) {
            return Ok(label);
        }
        drop(known);
        self.has_overflowed.fetch_or(is_over, Relaxed);
        let Known { labels, texts } = &mut *self.known.write()?;
        if texts.len() >= MOST_KEPT {
            texts.pop_first();
        }
        Ok(*labels.entry(text.into()).or_insert_with_key(|text| {
            let label = NEXT.fetch_add(1, Relaxed);
            texts.insert(label, Arc::clone(text));
            label
        }))
    }

    /// Makes room for a new period's values, if there is none.
    pub(crate) fn renew(&self) -> Result {
        if self.has_overflowed.swap(false, Relaxed) {
            self.known.write()?.labels.clear();
        }
        Ok(())
    }

    /// What a report should say of them.
    pub(crate) fn gap(&self) -> Option<String> {
        if self.known.read().ok()?.texts.is_empty() {
            return Some("no call has matched `label`".to_owned());
        }
        let gap =
            format!("`label` met more than {MOST_VALUES} values, and the later ones read {OTHER}");
        self.has_overflowed.load(Relaxed).then_some(gap)
    }
}

/// Labels each thread while it is in one of these methods, until the run ends.
pub(crate) fn start(
    vm: &Live,
    patterns: &[Methods],
    values: &Arc<Values>,
    is_late: bool,
) -> Result {
    if patterns.is_empty() {
        return Ok(());
    }
    let (labels, values) = (Arc::new(vm.labels()?), Arc::clone(values));
    let restoring = Arc::clone(&labels);
    let probe = vm
        .probe_all(patterns.to_vec())
        .with_arguments()
        .on_enter(move |_, call| Ok(labels.set(values.label(&value(call)?)?)));
    let probe = probe.on_exit(move |_, exit| Ok(_ = restoring.set(exit.token()))).install()?;
    for skipped in probe.skipped() {
        vm.warn(format_args!("label: {skipped}"));
    }
    // At launch the application's classes are still to come.
    for pattern in probe.unmatched().into_iter().filter(|_| is_late) {
        vm.warn(one_line(&format!("label={pattern} has matched nothing yet")));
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
