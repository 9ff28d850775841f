//! Describing a probe at lines, and what its callback is told.

use std::fmt;

use super::call::primitive;
use super::gate::Gate;
use super::lines::AtLines;
use super::shared::{Callbacks, Wishes};
use super::{Call, Lines, Probe, Site, natives};
use crate::classfile::weave::Plan;
use crate::classfile::weave::lines::Names;
use crate::error::fail;
use crate::java::{Array, FromJava, Object, Value};
use crate::{Live, Result};

const NO_TABLE: &str = "its class was compiled without the names of its variables; use javac -g";

/// A probe at lines that is not installed yet, from [`Live::probe_line`], which has an example.
#[must_use = "a probe does nothing until `install()`"]
pub struct LineBuilder<'a> {
    vm: &'a Live,
    lines: Vec<Lines>,
    per_second: Option<u32>,
    counts: bool,
    callbacks: Callbacks,
}

impl Live {
    /// Begins a probe at a line of the source, in the classes that are loaded and in those that will be.
    /// Unlike a breakpoint, it works after an attach, and the method is still compiled. But a call
    /// that is already running, such as an endless loop, goes on in the old code and is not heard.
    ///
    /// ```
    /// # use jvmti::prelude::*;
    /// # fn example(vm: &Live) -> Result {
    /// vm.probe_line("com.shop.Cart:42".parse()?)
    ///     .at_most_per_second(10)
    ///     .on_hit(|vm, hit| {
    ///         vm.warn(format_args!("the total is {}", hit.local::<i64>("total")?));
    ///         Ok(())
    ///     })
    ///     .install()?
    ///     .keep();
    /// # Ok(()) }
    /// ```
    pub fn probe_line(&self, lines: Lines) -> LineBuilder<'_> {
        self.probe_lines([lines])
    }

    /// The same for a list, such as the values of an option.
    pub fn probe_lines(&self, lines: impl IntoIterator<Item = Lines>) -> LineBuilder<'_> {
        let (lines, callbacks) = (Vec::from_iter(lines), Callbacks::default());
        LineBuilder { vm: self, lines, per_second: None, counts: false, callbacks }
    }
}

impl LineBuilder<'_> {
    /// Selects these lines too.
    pub fn also(mut self, lines: Lines) -> Self {
        self.lines.push(lines);
        self
    }

    /// After this many callbacks, at all the probe's lines together, there are none until a second after
    /// the first of them. Meanwhile a line makes no native call, and allocates nothing.
    pub fn at_most_per_second(mut self, hits: u32) -> Self {
        self.per_second = Some(hits);
        self
    }

    /// Counts each pass in Java, whatever the limit. [`Probe::counts`] gives a sum for each method.
    pub fn counted(mut self) -> Self {
        self.counts = true;
        self
    }

    /// Runs `callback` each time that the line begins, in the way of
    /// [`on_enter`](super::Builder::on_enter). Coming back to it is no beginning, so a statement of
    /// several lines is heard once, and so is the header of a `for` loop. Nor is a jump into its middle.
    pub fn on_hit(
        mut self,
        callback: impl Fn(&Live, &Hit<'_>) -> Result + Send + Sync + 'static,
    ) -> Self {
        self.callbacks.on_enter = Some(natives::on_enter::<_, true>(move |vm, call: &Call<'_>| {
            let Some(lines) = call.entry.probe.lines.as_ref().filter(|it| it.gate.admits()) else {
                return Ok(0);
            };
            let values = call.cell()?;
            let bits = values.get::<Array<'_>>(0)?.to_vec()?;
            let names = bits.first().and_then(|&number| lines.names(number));
            let Some(names) = names.filter(|it| it.variables.len() + 1 == bits.len()) else {
                fail!(Other, "it was not called from a line");
            };
            callback(vm, &Hit { site: call.site(), names: &names, values, bits }).map(|()| 0)
        }));
        self
    }

    /// Rewrites the methods, and fails, as [`Builder::install`](super::Builder::install) does. A line
    /// that has no code is no error, since a class that is loaded later may have it: see
    /// [`Probe::unmatched_lines`].
    pub fn install(self) -> Result<Probe> {
        let Self { vm, lines, per_second, counts, callbacks } = self;
        if !counts && callbacks.on_enter.is_none() {
            fail!(InvalidInput, "the probe would do nothing; add `on_hit` or `counted`");
        }
        if lines.is_empty() {
            fail!(InvalidInput, "the probe has no line");
        }
        if per_second == Some(0) {
            fail!(InvalidInput, "a limit of 0 a second would allow no callback");
        }
        let lines = AtLines::new(lines, Gate::new(per_second)?)?;
        let plan = Plan { counts, gate: Some(lines.gate.index), ..Plan::default() };
        let (selection, lines) = (lines.selection()?, Some(lines));
        Probe::install(vm, Wishes { selection, lines, plan, callbacks, fails_closed: false })
    }
}

impl fmt::Debug for LineBuilder<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LineBuilder").field("lines", &self.lines).finish_non_exhaustive()
    }
}

/// A probed line that the current thread is about to run, with the variables that are set there.
///
/// ```
/// # use jvmti::prelude::*;
/// fn log_variables(vm: &Live, hit: &Hit<'_>) -> Result {
///     for (name, value) in hit.locals()? {
///         vm.warn(format_args!("line {}: {name} = {}", hit.line(), one_line(&value.to_string())));
///     }
///     Ok(())
/// }
/// # fn example(vm: &Live) -> Result {
/// vm.probe_line("com.shop.Cart:42".parse()?).on_hit(log_variables).install()?.keep();
/// # Ok(()) }
/// ```
pub struct Hit<'a> {
    site: &'a Site,
    names: &'a Names,
    /// Both have the variables from index 1 on.
    values: Array<'a>,
    bits: Vec<i64>,
}

impl<'a> Hit<'a> {
    /// The method that has the line.
    pub fn site(&self) -> &'a Site {
        self.site
    }

    /// The line's number.
    pub fn line(&self) -> u32 {
        self.names.line.into()
    }

    /// The receiver, or `None` in a static method and before a constructor's `super(…)`.
    pub fn this(&self) -> Option<Object<'a>> {
        self.local("this").ok()
    }

    /// The present value of a variable or a parameter. Of several with the name, it is the innermost.
    ///
    /// Fails with [`NotFound`](crate::ErrorKind::NotFound) unless it is in scope and known to be set, and
    /// with [`TypeMismatch`](crate::ErrorKind::TypeMismatch) if it is not a `T`.
    pub fn local<T: FromJava<'a>>(&self, name: &str) -> Result<T> {
        let Some(index) = self.names.variables.iter().rposition(|it| it.1 == name) else {
            let names = Vec::from_iter(self.names.variables.iter().map(|it| &*it.1)).join(", ");
            let why = self.why_only_arguments().map_or(String::new(), |why| format!(": {why}"));
            fail!(NotFound, "line {} has no variable {name}, only [{names}]{why}", self.line());
        };
        self.value(index)?.get().map_err(|error| error.context(format_args!("the variable {name}")))
    }

    /// Each of them but `this`, with its name, in the order in which they came into scope.
    pub fn locals(&self) -> Result<Vec<(&'a str, Value<'a>)>> {
        let others = self.names.variables.iter().enumerate().filter(|(_, it)| it.1 != "this");
        others.map(|(index, it)| Ok((&*it.1, self.value(index)?))).collect()
    }

    /// Words for the user, if the class has no table of variables. There are then only the parameters,
    /// as `arg0`, `arg1` and so on, or by name if it was compiled with `-parameters`.
    pub fn why_only_arguments(&self) -> Option<&'static str> {
        self.names.lacks_table.then_some(NO_TABLE)
    }

    fn value(&self, index: usize) -> Result<Value<'a>> {
        match self.names.variables[index].0 {
            b'L' => self.values.get(index + 1),
            letter => Ok(primitive(letter, self.bits[index + 1])),
        }
    }
}

impl fmt::Debug for Hit<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Hit");
        fields.field("site", self.site).field("line", &self.line()).finish_non_exhaustive()
    }
}
