//! A controlled agent that leaves all it can to the library. It counts the threads whose names begin
//! with `only`.
#![forbid(unsafe_code)]

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use jvmti::control::{self, Controlled, Destination, Reason};
use jvmti::output::Format;
use jvmti::prelude::*;

#[derive(Options)]
struct Settings {
    only: Option<String>,
}

struct Starts(String, AtomicU64);

#[jvmti_agent]
impl Agent for Starts {
    fn new(load: &mut Load<'_>) -> Result<Self> {
        let (settings, _) = control::options::<Self>(load)?;
        Ok(Self(settings.only.unwrap_or_default(), 0.into()))
    }

    fn thread_start(&self, _: &Live, thread: &Thread<'_>) -> Result {
        self.1.fetch_add(thread.name()?.starts_with(&self.0).into(), Relaxed);
        Ok(())
    }
}

impl Controlled for Starts {
    type Settings = Settings;
    type Format = Format;

    fn report(&self, _: &Live, to: &Destination<Format>, _: Reason) -> Result {
        to.file.write_report(|out| write!(out, "{}", self.1.load(Relaxed)))
    }

    fn reset(&self, _: &Live) -> Result {
        self.1.store(0, Relaxed);
        Ok(())
    }
}
