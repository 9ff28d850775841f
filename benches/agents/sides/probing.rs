//! Probes with empty callbacks, on the classes of `ProbeTurns.java`.
#![forbid(unsafe_code)]

use std::sync::OnceLock;
use std::time::Duration;

use jvmti::prelude::*;

struct Probing(OnceLock<[Probe; 7]>);

#[jvmti_agent]
impl Agent for Probing {
    fn new(_: &mut Load<'_>) -> Result<Self> {
        Ok(Self(OnceLock::new()))
    }

    fn start(&'static self, vm: &Live) -> Result {
        let probe =
            |class| vm.probe(Methods::named("work").in_classes(class)).on_exit(|_, _| Ok(()));
        let mut source = include_str!("../../java/ProbeTurns.java").lines();
        let number = source.position(|it| it.contains("long work(")).unwrap_or(0) + 1;
        let line = |class| -> Result<_> {
            Ok(vm.probe_line(format!("{class}:{number}").parse()?).on_hit(|_, _| Ok(())))
        };
        let probes = [
            probe("empty").on_enter(|_, _| Ok(())).install()?,
            probe("arguments").on_enter(|_, _| Ok(())).with_arguments().install()?,
            probe("threshold").slower_than(Duration::from_secs(1)).install()?,
            probe("acting").on_enter(|_, _| Ok(())).acting().install()?,
            vm.probe("state::work".parse()?)
                .around(|_, _| Ok([0_u64; 4]), |_, _, _| Ok(()))
                .install()?,
            line("hit")?.install()?,
            line("limited")?.at_most_per_second(10).install()?,
        ];
        self.0.set(probes).map_err(|_| Error::other("started twice"))
    }

    fn vm_death(&self, vm: &Live) -> Result {
        let sites: usize = self.0.get().into_iter().flatten().map(|it| it.sites().len()).sum();
        vm.warn(format_args!("{sites} sites"));
        Ok(())
    }
}
