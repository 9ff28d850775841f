//! One run: its probes, and what those have found.

use std::sync::Arc;

use jvmti::prelude::*;
use jvmti::probe::Probe;

use crate::Settings;
use crate::findings::Findings;
use crate::lines::LineProbe;
use crate::methods::MethodProbe;
use crate::record::Recorder;

pub(crate) struct Run {
    recorder: Arc<Recorder>,
    methods: Option<MethodProbe>,
    lines: Vec<LineProbe>,
    /// How many late classes earlier periods have reported.
    late_before: u64,
}

impl Run {
    pub(crate) fn begin(vm: &Live, settings: &Settings) -> Result<Self> {
        let recorder = Arc::new(Recorder::new(settings));
        let methods = MethodProbe::install(vm, settings, &recorder)?;
        let install = |line| LineProbe::install(vm, line, settings.rate, recorder.clone());
        let lines = settings.line.iter().map(install).collect::<Result<_>>()?;
        Ok(Self { recorder, methods, lines, late_before: 0 })
    }

    pub(crate) fn read(&self, vm: &Live) -> Findings {
        self.findings(vm, false)
    }

    /// Each call that has ended is in exactly one of the results.
    pub(crate) fn take(&mut self, vm: &Live) -> Findings {
        let findings = self.findings(vm, true);
        self.late_before += findings.late_classes;
        findings
    }

    pub(crate) fn end(&mut self, vm: &Live) -> Findings {
        for probe in self.probes() {
            probe.set_paused(true);
        }
        self.take(vm)
    }

    fn probes(&self) -> impl Iterator<Item = &Probe> {
        self.methods.iter().map(|it| &it.probe).chain(self.lines.iter().map(|it| &it.probe))
    }

    fn findings(&self, vm: &Live, takes: bool) -> Findings {
        let lines = self.lines.iter().map(|it| it.log(takes)).collect();
        let mut findings = Findings { lines, ..Findings::default() };
        if let Some(methods) = &self.methods {
            methods.add_to(vm, &mut findings, takes);
        }
        for probe in self.probes() {
            findings.add_gaps(probe);
        }
        findings.late_classes -= self.late_before;
        findings.unfit = self.recorder.show.unfit();
        findings
    }
}
