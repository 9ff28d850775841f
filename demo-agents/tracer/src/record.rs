//! What a report says of one slow call, whether it has ended or not.

use std::collections::BTreeMap;
use std::time::SystemTime;

use jvmti::prelude::*;
use jvmti::probe::{Exit, Outcome, Site};
use jvmti::profile::{Names, Stack};
use serde::Serialize;

use crate::Settings;
use crate::values::{Show, Shown};

pub(crate) const MOST_FRAMES: usize = 32;

#[derive(Clone, Serialize)]
pub(crate) struct Record {
    /// The innermost, if it has wrappers.
    #[serde(flatten)]
    pub(crate) call: Invocation,
    /// Since 1970.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) ended_ms: Option<u64>,
    pub(crate) thread: String,
    pub(crate) thread_id: u64,
    /// From the inside out.
    pub(crate) wrappers: Vec<Invocation>,
    pub(crate) stack: Vec<String>,
    pub(crate) stack_truncated: bool,
}

#[derive(Clone, Serialize)]
pub(crate) struct Invocation {
    pub(crate) class: String,
    pub(crate) name: String,
    pub(crate) descriptor: String,
    pub(crate) elapsed_ns: u64,
    /// `None` for a running call whose values were not kept.
    pub(crate) arguments: Option<Vec<Shown>>,
    pub(crate) shown: BTreeMap<String, Shown>,
    #[serde(flatten)]
    pub(crate) ending: Option<Ending>,
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Ending {
    Returned(Shown),
    /// The value is the exception's message.
    Threw(Shown),
}

/// A call's receiver and arguments.
pub(crate) type Values<'a> = (Option<Object<'a>>, Vec<Value<'a>>);

pub(crate) struct Recorder {
    names: Names,
    pub(crate) show: Show,
    pub(crate) chars: usize,
}

impl Recorder {
    pub(crate) fn new(settings: &Settings) -> Self {
        Self { names: Names::new(), show: Show::new(&settings.show), chars: settings.chars }
    }

    pub(crate) fn record(
        &self,
        call: Invocation,
        thread: &Thread<'_>,
        stack: &Stack<'_>,
    ) -> Result<Record> {
        let frames = stack.frames().map(|at| Ok(self.names.location(&at)?.to_string()));
        Ok(Record {
            ended_ms: call.ending.is_some().then(now_ms),
            call,
            thread: thread.name()?,
            thread_id: thread.id()?,
            wrappers: Vec::new(),
            stack: frames.collect::<Result<_>>()?,
            stack_truncated: stack.is_truncated(),
        })
    }

    pub(crate) fn ended(&self, call: &Exit<'_>, elapsed_ns: u64) -> Result<Invocation> {
        let ending = match call.outcome() {
            Outcome::Returned(value) => Ending::Returned(Shown::of(&value, self.chars)?),
            Outcome::Threw(exception) => Ending::Threw(Shown::thrown(&exception, self.chars)?),
            _ => return Err(Error::other("the call neither returned nor threw")),
        };
        let values = Some((call.this(), call.arguments()?));
        Ok(Invocation { ending: Some(ending), ..self.begun(call.site(), elapsed_ns, values)? })
    }

    pub(crate) fn begun(
        &self,
        site: &Site,
        elapsed_ns: u64,
        values: Option<Values<'_>>,
    ) -> Result<Invocation> {
        let (mut arguments, mut shown) = (None, BTreeMap::new());
        if let Some((this, values)) = values {
            let each = values.iter().map(|it| Shown::of(it, self.chars));
            arguments = Some(each.collect::<Result<_>>()?);
            let this = this.map(|it| ("this".to_owned(), Value::Object(it)));
            let named = values.into_iter().enumerate().map(|(at, it)| (format!("arg{at}"), it));
            shown = self.show.follow(&Vec::from_iter(this.into_iter().chain(named)), self.chars)?;
        }
        let [class, name, descriptor] =
            [site.class(), site.name(), site.descriptor()].map(str::to_owned);
        Ok(Invocation { class, name, descriptor, elapsed_ns, arguments, shown, ending: None })
    }
}

pub(crate) fn now_ms() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64
}

impl Record {
    /// Leaves only the types of its values.
    pub(crate) fn hide_values(&mut self) {
        for call in self.wrappers.iter_mut().chain([&mut self.call]) {
            let ending = call.ending.as_mut().map(|(Ending::Returned(it) | Ending::Threw(it))| it);
            let arguments = call.arguments.iter_mut().flatten();
            for shown in arguments.chain(call.shown.values_mut()).chain(ending) {
                shown.hide();
            }
        }
    }
}
