//! The probe for one `line=`. Each has its own, so that a hot line leaves the others their rate.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use jvmti::prelude::*;
use jvmti::probe::{Hit, Lines, Probe};
use jvmti::sync::PauseMutex;
use serde::{Serialize, Serializer};

use crate::record::{Recorder, now_ms};
use crate::values::Shown;

const MOST_KEPT: usize = 1000;

/// What a report says of one `line=`.
#[derive(Clone, Default, Serialize)]
pub(crate) struct Log {
    pub(crate) line: String,
    pub(crate) has_code: bool,
    pub(crate) passes: u64,
    pub(crate) dropped: u64,
    pub(crate) only_arguments: Option<&'static str>,
    /// The latest, oldest first.
    pub(crate) hits: VecDeque<Pass>,
}

#[derive(Clone, Serialize)]
pub(crate) struct Pass {
    pub(crate) class: String,
    pub(crate) name: String,
    pub(crate) line: u32,
    /// Since 1970.
    pub(crate) time_ms: u64,
    pub(crate) thread: String,
    pub(crate) thread_id: u64,
    #[serde(serialize_with = "as_object")]
    pub(crate) locals: Vec<(String, Shown)>,
    pub(crate) shown: BTreeMap<String, Shown>,
}

fn as_object<S: Serializer>(pairs: &[(String, Shown)], out: S) -> Result<S::Ok, S::Error> {
    out.collect_map(pairs.iter().map(|(name, value)| (name, value)))
}

pub(crate) struct LineProbe {
    pub(crate) probe: Probe,
    line: Lines,
    log: Arc<PauseMutex<Log>>,
}

impl LineProbe {
    pub(crate) fn install(
        vm: &Live,
        line: &Lines,
        per_second: u32,
        recorder: Arc<Recorder>,
    ) -> Result<Self> {
        let log = Arc::new(PauseMutex::new(Log::default()));
        let same = log.clone();
        let probe = vm.probe_line(line.clone()).at_most_per_second(per_second).counted();
        let probe = probe.on_hit(move |vm, hit| {
            let (pass, why) = (Pass::new(vm, hit, &recorder)?, hit.why_only_arguments());
            same.with(|log| {
                log.only_arguments = log.only_arguments.or(why);
                if log.hits.len() == MOST_KEPT {
                    log.hits.pop_front();
                }
                log.hits.push_back(pass);
            });
            Ok(())
        });
        Ok(Self { probe: probe.install()?, line: line.clone(), log })
    }

    /// If it `takes` the passes, it begins again with none.
    pub(crate) fn log(&self, takes: bool) -> Log {
        let log = self.log.with(|log| if takes { std::mem::take(log) } else { log.clone() });
        let counts = if takes { self.probe.take_counts() } else { self.probe.counts() };
        let passes = counts.iter().map(|(_, passes)| passes).sum::<u64>();
        Log {
            line: self.line.to_string(),
            has_code: self.probe.unmatched_lines().is_empty(),
            passes,
            dropped: passes.saturating_sub(log.hits.len() as u64),
            ..log
        }
    }
}

impl Pass {
    fn new(vm: &Live, hit: &Hit<'_>, recorder: &Recorder) -> Result<Self> {
        let (time_ms, thread) = (now_ms(), vm.current_thread()?);
        let this = hit.this().map(|it| ("this", Value::Object(it)));
        let variables = this.into_iter().chain(hit.locals()?);
        let variables = Vec::from_iter(variables.map(|(name, it)| (name.to_owned(), it)));
        let locals =
            variables.iter().map(|(name, it)| Ok((name.clone(), Shown::of(it, recorder.chars)?)));
        Ok(Self {
            class: hit.site().class().to_owned(),
            name: hit.site().name().to_owned(),
            line: hit.line(),
            time_ms,
            thread: thread.name()?,
            thread_id: thread.id()?,
            locals: locals.collect::<Result<_>>()?,
            shown: recorder.show.follow(&variables, recorder.chars)?,
        })
    }

    /// Leaves only the types of its values.
    pub(crate) fn hide_values(&mut self) {
        for shown in self.locals.iter_mut().map(|(_, it)| it).chain(self.shown.values_mut()) {
            shown.hide();
        }
    }
}
