//! The options that every controlled agent takes.

use std::time::Duration;

use super::{Controlled, Destination};
use crate::error::fail;
use crate::options::plumbing::{Derived, Given, Key, choose};
use crate::options::{OptionValue, syntax};
use crate::output::Output;
use crate::{Load, Result};

/// Extensions that promise a format. `Controlled::EXTENSIONS` lists them in its doc.
const WELL_KNOWN: &str = "csv hprof html jfr json pb pb.gz pdf png pprof svg xml zip gz";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Command {
    Dump,
    Stop,
    Start,
    Reset,
}

const COMMANDS: [(Command, &str, &str); 4] = [
    (Command::Dump, "dump", "For a later attach: report now."),
    (Command::Stop, "stop", "For a later attach: report and stop."),
    (Command::Start, "start", "For a later attach: run again after a stop."),
    (Command::Reset, "reset", "For a later attach: forget what was recorded."),
];

/// Where and when a run reports.
#[derive(Clone, Default)]
pub(super) struct Plan {
    pub(super) file: Output,
    /// The last `format=` that was given.
    asked: Option<String>,
    /// The format of `file`, unless that is the default.
    format: Option<String>,
    pub(super) every: Option<Duration>,
    pub(super) duration: Option<Duration>,
}

impl Plan {
    pub(super) fn destination<A: Controlled>(&self) -> Result<Destination<A::Format>> {
        let name = self.format.as_deref().or(A::Format::DEFAULT).unwrap_or_default();
        let format = A::Format::parse(name).map_err(|error| error.context("option `format`"))?;
        Ok(Destination { file: self.file.clone(), format })
    }
}

/// Each of the agent's own keys, with what was given for it.
pub(super) type Texts = Vec<(&'static str, Vec<String>)>;

/// What one load asks for.
pub(super) struct Request<A: Controlled> {
    pub(super) command: Option<Command>,
    pub(super) settings: A::Settings,
    pub(super) texts: Texts,
    pub(super) plan: Plan,
}

/// Whether the options are more than a question that the agent's own `load_again` could answer.
pub(super) fn is_for_control(load: &Load<'_>) -> bool {
    let mut names = COMMANDS.iter().map(|&(_, name, _)| name).chain(["every", "duration"]);
    names.any(|name| syntax::peek(load.raw_options(), name).is_some())
}

/// Sends the messages of this load to its `log=`, before anything else can go wrong.
pub(super) fn open_log(load: &Load<'_>) -> Result {
    let path = syntax::peek(load.raw_options(), "log").filter(|path| !path.is_empty());
    let log = path.map(|path| Output::log(&path)).transpose();
    load.runtime().voice.set_passing_log(log.map_err(|error| error.context("option `log`"))?);
    Ok(())
}

/// The agent's own keys, and then the library's.
fn keys<A: Controlled>(own: &[Key]) -> Vec<Key> {
    let about_format = match A::Format::parse("json") {
        Ok(_) => "The form of the report. A file named *.json gets json.",
        Err(_) => "The form of the report.",
    };
    let mut keys = own.to_vec();
    keys.extend([
        Key::of::<Option<Output>>("file", "Where to write; standard output by default.", None),
        Key::of::<A::Format>("format", about_format, None),
        Key::of::<Option<Duration>>(
            "every",
            "Report this often. With %t in `file`, to a new file each time.",
            None,
        ),
        Key::of::<Option<Duration>>("duration", "Report and stop after this long.", None),
        Key::of::<Option<std::path::PathBuf>>(
            "log",
            "Add messages to this file, not to standard error.",
            None,
        ),
    ]);
    keys.extend(COMMANDS.map(|(_, name, doc)| Key::of::<Option<bool>>(name, doc, None)));
    keys
}

impl<A: Controlled> Request<A> {
    /// With a command, what the options leave out stays as in `earlier`, except for the duration.
    pub(super) fn parse(load: &Load<'_>, earlier: &Plan) -> Result<Self> {
        const { assert!(A::Format::DEFAULT.is_some(), "`Controlled::Format` needs a #[default]") };
        for (_, format) in A::EXTENSIONS {
            A::Format::parse(format).map_err(|it| it.context("`Controlled::EXTENSIONS`"))?;
        }
        let (mut given, mut own) = (Given::default(), 0);
        let settings = A::Settings::__read(&mut |about, keys_of_agent| {
            own = keys_of_agent.len();
            given = Given::read(load.raw_options(), about, &keys::<A>(keys_of_agent))?;
            Ok(given.clone())
        })?;
        let mut texts = given.texts();
        let index = |name| texts.iter().position(|it| it.0 == name).expect("`keys` has it");
        if let Some((name, _)) = texts[own..].iter().find(|it| index(it.0) < own) {
            fail!(InvalidInput, "the agent's settings declare `{name}`, which is the library's");
        }
        let command = command(&given, index)?;
        let period = |name| match given.field(index(name))? {
            Some(Duration::ZERO) => fail!(InvalidInput, "option `{name}` must be more than 0"),
            other => Ok(other),
        };
        let (every, duration) = (period("every")?, period("duration")?);
        if every.zip(duration).is_some_and(|(every, duration)| every >= duration) {
            load.warn("`every` has no effect, because `duration` ends the run first");
        }
        given.field::<Option<A::Format>>(index("format"))?;
        let (file, format) = (given.field(index("file"))?, texts[index("format")].1.first());
        let earlier = if command.is_some() { earlier.clone() } else { Plan::default() };
        let plan = earlier.redirected::<A>(load, file, format);
        if plan.file.path().is_some_and(|path| load.runtime().voice.logs_to(path)) {
            fail!(
                InvalidInput,
                "`file` and `log` are the same, and a report would replace the log"
            );
        }
        let plan = Plan { every: every.or(earlier.every), duration, ..plan };
        texts.truncate(own);
        Ok(Self { command, settings, texts, plan })
    }
}

/// The command, if there is one. Fails if it comes with options that it would ignore.
fn command(given: &Given, index: impl Fn(&'static str) -> usize) -> Result<Option<Command>> {
    let mut commands = Vec::new();
    for (command, name, _) in COMMANDS {
        let is_given = given.field::<Option<bool>>(index(name))? == Some(true);
        commands.extend(is_given.then_some((command, name)));
    }
    let (command, name) = match commands[..] {
        [] => return Ok(None),
        [one] => one,
        _ => fail!(InvalidInput, "give only one of `dump`, `stop`, `start` and `reset`"),
    };
    let takes = |key: &str| match key {
        "file" | "format" => command != Command::Reset,
        _ => command == Command::Start || key == "log" || COMMANDS.iter().any(|it| it.1 == key),
    };
    match given.texts().into_iter().find(|(key, texts)| !texts.is_empty() && !takes(key)) {
        Some((key, _)) => fail!(InvalidInput, "`{key}` goes with `start`, not with `{name}`"),
        None => Ok(Some(command)),
    }
}

impl Plan {
    /// This plan with another file or format, where one was given.
    fn redirected<A: Controlled>(
        &self,
        load: &Load<'_>,
        file: Option<Output>,
        format: Option<&String>,
    ) -> Self {
        // A new `Output` for the same path would begin the file again.
        let file = file.filter(|file| file.path() != self.file.path());
        if file.is_none() && format.is_none() {
            return self.clone();
        }
        let file = file.unwrap_or_else(|| self.file.clone());
        let (extension, fitting) = promise::<A>(&file);
        let asked = format.or(self.asked.as_ref()).cloned();
        let fits = asked.as_ref().is_some_and(|asked| choose(asked, &fitting).is_ok());
        let mut chosen = asked.clone();
        match (extension.filter(|_| !fits), format, fitting.first()) {
            (None, ..) => {}
            (Some(extension), Some(format), _) => load.warn(format_args!(
                "the file's name ends in .{extension}, but format={format} was given"
            )),
            (Some(_), None, Some(&first)) => chosen = Some(first.to_owned()),
            (Some(extension), None, None) => load.warn(format_args!(
                "the file's name ends in .{extension}, but this agent does not write that format; it writes {}",
                A::Format::FORM.replace('|', ", ")
            )),
        }
        Self { file, asked, format: chosen, ..*self }
    }
}

/// The extension by which `file` promises a format, and the agent's formats that keep the promise.
fn promise<A: Controlled>(file: &Output) -> (Option<&'static str>, Vec<&'static str>) {
    let known = WELL_KNOWN.split(' ').map(|it| (it, if it == "pb.gz" { "pprof" } else { it }));
    let pairs = A::EXTENSIONS.iter().copied().chain(known).filter(|it| file.has_extension(it.0));
    let formats = pairs.clone().map(|it| it.1).filter(|it| A::Format::parse(it).is_ok());
    (pairs.map(|it| it.0).next(), formats.collect())
}
