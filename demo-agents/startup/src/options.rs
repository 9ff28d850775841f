//! The options, and the groups of measurements that they choose.

use jvmti::java::ClassPattern;
use jvmti::options::OptionValue;
use jvmti::prelude::*;

/// Shows where start-up time goes, at exit and on a data dump request. format=trace is a timeline
/// for Perfetto.
#[derive(Options)]
pub(crate) struct Settings {
    /// Turn every group on, or off. A group's own switch overrides this.
    all: Option<bool>,
    /// Group: when each class is loaded and prepared. On by default.
    classes: Option<bool>,
    /// Group: HotSpot's class counters. On by default.
    counters: Option<bool>,
    /// Group: also time the JVM's first classes. At launch, from JDK 9.
    early: Option<bool>,
    /// Group: the size of each class file. The JVM then reads even the files of shared classes.
    sizes: Option<bool>,
    /// The most classes to record. The rest are only counted.
    #[option(default = "100000")]
    pub(crate) limit: usize,
    /// The rows in each summary.
    #[option(default = "10")]
    pub(crate) top: usize,
    /// End the timeline, and report, once this class, or the first that matches, has been prepared.
    pub(crate) until: Option<ClassPattern>,
}

#[derive(Clone, Copy, Default, OptionValue)]
pub(crate) enum Format {
    #[default]
    #[option(alias = "txt")]
    Text,
    Json,
    #[option(ending = "json")]
    Trace,
}

/// What is measured.
#[derive(Clone, Copy)]
pub(crate) struct Groups {
    pub(crate) classes: bool,
    pub(crate) counters: bool,
    pub(crate) early: bool,
    pub(crate) sizes: bool,
}

impl Settings {
    /// `all` leaves out a group that cannot work, but asking for one by name is an error.
    pub(crate) fn groups(&self, env: &Env, is_attach: bool) -> Result<Groups> {
        let on = |switch: Option<bool>, default| switch.or(self.all).unwrap_or(default);
        let refuse = |why| Err(Error::invalid_input(why));
        let classes = on(self.classes, true);
        let has_early = env.jdk_version() > 8 && !is_attach;
        if !has_early && self.early == Some(true) {
            return refuse("`early` works only at launch, on JDK 9 or newer");
        }
        if !classes && (self.early == Some(true) || self.sizes == Some(true)) {
            return refuse("`early` and `sizes` add to the group `classes`, which is off");
        }
        if !classes && self.until.is_some() {
            return refuse("`until` needs the group `classes`, which is off");
        }
        if self.until.as_ref().is_some_and(|it| it.to_string().contains('[')) {
            return refuse("`until` cannot name an array, since the JVM prepares none");
        }
        if !classes && (self.limit, self.top) != (100_000, 10) {
            env.warn("`limit` and `top` have no effect, because the group `classes` is off");
        }
        Ok(Groups {
            classes,
            counters: on(self.counters, true),
            early: classes && has_early && on(self.early, false),
            sizes: classes && on(self.sizes, false),
        })
    }
}

impl Groups {
    /// The names of those that are on.
    pub(crate) fn names(self) -> Vec<&'static str> {
        let Self { classes, counters, early, sizes } = self;
        let all =
            [("classes", classes), ("counters", counters), ("early", early), ("sizes", sizes)];
        all.into_iter().filter_map(|(name, on)| on.then_some(name)).collect()
    }
}
