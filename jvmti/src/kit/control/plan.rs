//! What a run's options mean: where, when and in what form it reports.

use std::sync::Arc;
use std::time::Duration;

use super::request::Permissions;
use crate::error::fail;
use crate::options::plumbing::{Derived, Field, Given};
use crate::options::units::Seconds;
use crate::options::{OptionValue, syntax};
use crate::output::Output;
use crate::output::caller::FOLDER_PREFIX;
use crate::{Env, Result};

/// Endings that promise a format.
const WELL_KNOWN: &str = "csv gz hprof htm html jfr json pb pdf png pprof svg xml zip";

/// The options of one load.
pub(super) struct Asked {
    pub(super) text: String,
    pub(super) given: Given,
    /// How many of the keys are the agent's own. They come first.
    pub(super) own: usize,
}

impl Asked {
    pub(super) fn settings<S: Derived>(&self) -> Result<S> {
        S::__read(&mut |_, _| Ok(self.given.clone()))
    }

    /// Each of the agent's own keys, with what was given for it.
    pub(super) fn own(&self) -> impl Iterator<Item = (&'static str, &[String])> {
        self.given.texts().take(self.own)
    }

    /// The keys that were given.
    pub(super) fn keys(&self) -> impl Iterator<Item = &'static str> {
        self.given.texts().filter(|(_, texts)| !texts.is_empty()).map(|(key, _)| key)
    }

    /// One of the library's options.
    pub(super) fn field<F: Field>(&self, key: &str) -> Result<F> {
        self.given.field(self.given.texts().position(|it| it.0 == key).expect("it is one of ours"))
    }

    /// Whether the reports go to the command `jvmti`.
    pub(super) fn is_for_caller(&self) -> bool {
        syntax::peek(&self.text, "file").is_some_and(|it| it.contains(&format!("/{FOLDER_PREFIX}")))
    }

    /// The options that say what to record, and for how long.
    pub(super) fn summary(&self) -> String {
        let timing = self.given.texts().filter(|(key, _)| ["every", "duration"].contains(key));
        let mut items = Vec::new();
        for (key, texts) in self.own().chain(timing) {
            items.extend(texts.iter().map(|text| syntax::item(key, text)));
        }
        items.join(",")
    }
}

#[derive(Clone)]
pub(super) struct Plan {
    pub(super) asked: Arc<Asked>,
    /// `None` unless `file=` was given.
    pub(super) file: Option<Output>,
    pub(super) format: String,
    permissions: Option<Permissions>,
    pub(super) every: Option<Duration>,
    pub(super) duration: Option<Duration>,
}

impl Plan {
    pub(super) fn new<F: OptionValue>(env: &Env, asked: Asked) -> Result<Self> {
        let length = |key| asked.field::<Option<Seconds>>(key).map(|it| it.map(|it| it.0));
        let (every, duration) = (length("every")?, length("duration")?);
        let (asked, format) = (Arc::new(asked), String::new());
        let plan = Self { asked, file: None, format, permissions: None, every, duration };
        plan.redirected::<F>(env, &plan.asked)
    }

    /// This plan with the file, the format and the permissions that `asked` has.
    pub(super) fn redirected<F: OptionValue>(&self, env: &Env, asked: &Asked) -> Result<Self> {
        let file = match (asked.field::<Option<Output>>("file")?, &self.file) {
            // A second `Output` for the run's file would move its lines aside.
            (Some(new), Some(old)) if new.path() == old.path() => Some(old.clone()),
            (new, old) => new.or(old.clone()),
        };
        if self::path(&file).is_some_and(|path| env.runtime().voice.logs_to(path)) {
            fail!(
                InvalidInput,
                "`file` and `log` are the same, and a report would replace the log"
            );
        }
        asked.field::<Option<F>>("format")?;
        let [given, standing] = [asked, &self.asked].map(|it| syntax::peek(&it.text, "format"));
        let format = choose_format::<F>(&file.clone().unwrap_or_default(), given, standing)?;
        let permissions = asked.field::<Option<Permissions>>("permissions")?.or(self.permissions);
        Ok(Self { format, permissions, ..self.clone() }.with_file(file))
    }

    fn with_file(self, file: Option<Output>) -> Self {
        if let (Some(file), Some(Permissions(mode))) = (&file, self.permissions) {
            file.set_permissions(mode);
        }
        Self { file, ..self }
    }

    /// The plan of the next period, if each has a report of its own. On the command's standard output
    /// none replaces another, so whole runs would add up to too much.
    pub(super) fn next(&self) -> Result<Option<Self>> {
        if self.asked.is_for_caller() && self.file.as_ref().is_some_and(Output::is_stream) {
            return Ok(Some(self.clone()));
        }
        let next = self.file.as_ref().map_or(Ok(None), Output::next)?;
        Ok(next.map(|file| self.clone().with_file(Some(file))))
    }

    pub(super) fn is_timed(&self) -> bool {
        self.every.or(self.duration).is_some()
    }

    /// Whether this plan names a file to which `other` does not write.
    pub(super) fn has_other_file_than(&self, other: &Self) -> bool {
        self.file.is_some() && path(&self.file) != path(&other.file)
    }
}

fn path(file: &Option<Output>) -> Option<&std::path::Path> {
    file.as_ref()?.path()
}

/// `given` comes with the file. `standing` is the run's, which gives way to the file's ending.
fn choose_format<F: OptionValue>(
    file: &Output,
    given: Option<String>,
    standing: Option<String>,
) -> Result<String> {
    let named = F::FORM.split('|').map(|name| (name, name));
    let pairs = named.chain(F::__ENDINGS.iter().copied());
    let fitting = Vec::from_iter(pairs.filter(|(ending, _)| file.has_extension(ending)));
    let fits = |format: &String| fitting.iter().any(|(_, name)| is_same_format::<F>(name, format));
    match (fitting.first(), given) {
        (Some((ending, name)), Some(given)) if !fits(&given) => fail!(
            InvalidInput,
            "the file's name ends in .{ending}, which asks for {name}, but format={given} was \
             given; change one of them"
        ),
        (_, Some(given)) => Ok(given),
        (Some(&(_, name)), None) => Ok(standing.filter(fits).unwrap_or_else(|| name.to_owned())),
        (None, None) => match WELL_KNOWN.split(' ').find(|ending| file.has_extension(ending)) {
            Some(ending) => fail!(
                InvalidInput,
                "the file's name ends in .{ending}, but this agent does not write that format; it \
                 writes {}",
                F::FORM.replace('|', ", ")
            ),
            None => Ok(standing.unwrap_or_else(|| F::DEFAULT.unwrap_or_default().to_owned())),
        },
    }
}

fn is_same_format<F: OptionValue>(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(|name| F::parse(name).ok().map(|it| std::mem::discriminant(&it)));
    a == b
}
