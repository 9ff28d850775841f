//! The options, which say what a report is about.

use std::num::NonZero;

use jvmti::ErrorKind;
use jvmti::control::Destination;
use jvmti::hotspot;
use jvmti::java::ClassPattern;
use jvmti::options::Size;
use jvmti::output::Format;
use jvmti::prelude::*;

use crate::report::Report;
use crate::search::{Goal, Request, SMALLEST_BUDGET};
use crate::{find, histogram};

/// Reports what is in the heap. An attach is answered once. Loaded at launch, it reports on each data
/// dump request and at exit.
/// Without `find` or `address`, the report is a histogram of the reachable objects.
#[derive(Options)]
pub(crate) struct Query {
    /// List the instances of this class: where each lies, and a path from a GC root.
    /// A final + includes subtypes, as in java.util.Map+. * stands for any text, and ! leaves out.
    find: Option<ClassPattern>,
    /// Merge the paths of all that `find` finds by shape, the most bytes first.
    group: bool,
    /// The most instances that `find` lists, those nearest to a root first, or the most groups.
    /// The default is 100.
    limit: Option<usize>,
    /// The native memory that `find` may take before it gives a partial answer. The default is 64M.
    budget: Option<Size>,
    /// How long `find` may stop the JVM in all, as a number of histograms. The default is 3.
    effort: Option<NonZero<u32>>,
    /// Collect garbage first, as jcmd does. The histogram then has what JVMTI hides, too.
    collect: bool,
    /// Say what lies at this address, given as 0x7f12ab340000.
    address: Option<usize>,
    /// Give the bounds of each place, and the region as well as the TLAB.
    verbose: bool,
}

impl Query {
    /// Refuses the options that would be ignored.
    pub(crate) fn check(&self) -> Result {
        if self.budget.is_some_and(|budget| budget.bytes() < SMALLEST_BUDGET) {
            return Err(Error::invalid_input("`budget` must be at least 1M; is its unit missing?"));
        }
        let of_find = [
            ("group", self.group),
            ("limit", self.limit.is_some()),
            ("budget", self.budget.is_some()),
            ("effort", self.effort.is_some()),
        ];
        if let Some((name, _)) = of_find.iter().find(|it| it.1 && self.find.is_none()) {
            return Err(Error::invalid_input(format_args!("`{name}` needs `find=CLASS`")));
        }
        if self.verbose && self.address.is_none() && (self.find.is_none() || self.group) {
            return Err(Error::invalid_input(
                "`verbose` needs `address`, or `find` without `group`",
            ));
        }
        Ok(())
    }

    pub(crate) fn answer(&self, vm: &Live, to: &Destination<Format>) -> Result {
        let mut report = Report::default();
        // First, because a long walk gives the heap time to change.
        if let Some(address) = self.address {
            report.address = Some((address, hotspot::locate_address(vm, address)));
        }
        // A JVM that is exiting collects no more.
        let is_collected = self.collect
            && match vm.collect_garbage() {
                Ok(()) => true,
                Err(error) if error.kind() == ErrorKind::WrongPhase => {
                    to.note("the JVM is exiting, so `collect` had no effect");
                    false
                }
                Err(error) => return Err(error),
            };
        if let Some(class) = &self.find {
            let request = Request {
                goal: if self.group { Goal::Groups } else { Goal::Nearest },
                limit: self.limit.unwrap_or(100),
                budget: self.budget.map_or(64 << 20, Size::bytes),
                effort: self.effort.map_or(3, NonZero::get),
            };
            report.found = Some(find::run(vm, class, request, is_collected)?);
        } else if self.address.is_none() {
            report.histogram = Some(histogram::take(vm, is_collected)?);
        }
        to.file.write_report(|out| match to.format {
            Format::Json => report.write_json(out, self.verbose, to.coverage()),
            _ => {
                report.write_text(out, self.verbose)?;
                writeln!(out, "\n{}", to.coverage())
            }
        })
    }
}
