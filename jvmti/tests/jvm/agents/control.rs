//! A controlled agent without a JSON format. Each report is its format and its reason.
#![forbid(unsafe_code)]

use jvmti::control::{self, Controlled, Destination, Reason};
use jvmti::options::OptionValue;
use jvmti::prelude::*;

#[derive(Options)]
struct Settings {
    /// Hold two things whose destructors panic.
    bombs: bool,
    /// Then fail to begin.
    fail: bool,
    /// Hold something between two readings of the options. Alone, also before the first.
    hold_early: bool,
}

#[derive(Debug, Default, OptionValue)]
enum Format {
    #[default]
    #[option(alias = "text")]
    Collapsed,
    #[option(ending = "prof", ending = ".pb.gz")]
    Pprof,
    #[option(ending = "svg")]
    FlameGraph,
}

struct Bomb;

impl Drop for Bomb {
    fn drop(&mut self) {
        panic!("boom");
    }
}

struct Steered;

#[jvmti_agent]
impl Agent for Steered {
    fn new(load: &mut Load<'_>) -> Result<Self> {
        if load.raw_options() == "hold_early" {
            control::hold(load, ())?;
        }
        let (settings, _) = control::options::<Self>(load)?;
        if settings.hold_early {
            control::hold(load, Bomb)?;
            control::options::<Self>(load)?;
            load.warn("still held");
        }
        Ok(Self)
    }
}

impl Controlled for Steered {
    type Settings = Settings;
    type Format = Format;

    fn begin(&self, vm: &Live, settings: Settings) -> Result {
        if settings.bombs {
            control::hold(vm, Bomb)?;
            control::hold(vm, Bomb)?;
        }
        if settings.fail { Err(Error::other("cannot begin")) } else { Ok(()) }
    }

    fn report(&self, _: &Live, to: &Destination<Format>, reason: Reason) -> Result {
        to.file.write_report(|out| writeln!(out, "{:?} {reason:?}", to.format))
    }
}
