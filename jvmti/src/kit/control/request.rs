//! The options that every controlled agent takes.

use std::path::PathBuf;

use super::Controlled;
use super::plan::Asked;
use crate::error::fail;
use crate::options::plumbing::{Derived, Given, Key};
use crate::options::spelling::invalid;
use crate::options::units::Seconds;
use crate::options::{OptionValue, syntax};
use crate::output::Output;
use crate::{Env, Result};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Command {
    Dump,
    Stop,
    Start,
    Reset,
    Status,
}

const COMMANDS: [(Command, &str, &str); 5] = [
    (Command::Dump, "dump", "For a later attach: report now."),
    (Command::Stop, "stop", "For a later attach: report and end the run."),
    (Command::Start, "start", "For a later attach, alone: repeat the last run."),
    (Command::Reset, "reset", "For a later attach: forget what was recorded."),
    (Command::Status, "status", "For a later attach: tell whether a run is on."),
];

/// Unix permissions, in octal.
#[derive(Clone, Copy)]
pub(super) struct Permissions(pub(super) u32);

impl OptionValue for Permissions {
    const FORM: &'static str = "OCTAL";

    fn parse(text: &str) -> Result<Self> {
        match u32::from_str_radix(text.trim().trim_start_matches("0o"), 8) {
            Ok(mode @ ..=0o777) if mode & 0o600 == 0o600 => Ok(Self(mode)),
            _ => Err(invalid(
                "expected three octal digits that let the owner read and write, such as 644",
            )),
        }
    }
}

/// What one load asks for.
pub(super) struct Request {
    pub(super) command: Option<Command>,
    pub(super) asked: Asked,
}

/// Sends the messages of this load to the `log=` in `options`, before anything else can go wrong.
fn open_log(env: &Env, options: &str) -> Result {
    let Some(path) = syntax::peek(options, "log").filter(|path| !path.is_empty()) else {
        return Ok(());
    };
    let log = Output::log(&path).map_err(|error| error.context("option `log`"))?;
    let permissions = syntax::peek(options, "permissions").map(|it| Permissions::parse(&it));
    if let Some(Ok(Permissions(mode))) = permissions {
        log.set_permissions(mode);
    }
    env.runtime().voice.set_log(log);
    Ok(())
}

/// The library's keys.
fn keys<F: OptionValue>() -> Vec<Key> {
    let every = "Report this often. With %t in `file`, each period has a file of its own.";
    let permissions = "Those of the files, such as 644. By default only their owner can read them.";
    let mut keys = vec![
        Key::of::<Option<Output>>("file", "Where to write; standard output by default.", None),
        Key::of::<F>("format", "The form of the report. The file's ending can choose it.", None),
        Key::of::<Option<Seconds>>("every", every, None),
        Key::of::<Option<Seconds>>("duration", "Report and end the run after this long.", None),
        Key::of::<Option<PathBuf>>(
            "log",
            "Add messages to this file, not to standard error.",
            None,
        ),
        Key::of::<Option<Permissions>>("permissions", permissions, None),
    ];
    keys.extend(COMMANDS.map(|(_, name, doc)| Key::of::<Option<bool>>(name, doc, None)));
    keys
}

impl Request {
    /// It parses no value of the agent's own, so that a command does without those that are required.
    pub(super) fn read<A: Controlled>(env: &Env, options: &str) -> Result<Self> {
        const { assert!(A::Format::DEFAULT.is_some(), "`Controlled::Format` needs a #[default]") };
        open_log(env, options)?;
        let (ours, mut read) = (keys::<A::Format>(), None);
        let _ = A::Settings::__read(&mut |about, own| {
            read = Some((own.len(), Given::read(options, about, &[own, &ours].concat())));
            fail!(Other, "only the keys were wanted")
        });
        let (own, given) = read.expect("the derive calls the reader");
        let asked = Asked { text: options.to_owned(), given: given?, own };
        if let Some((name, _)) = asked.own().find(|it| ours.iter().any(|key| key.name == it.0)) {
            fail!(InvalidInput, "the agent's settings declare `{name}`, which is the library's");
        }
        Ok(Self { command: command(&asked)?, asked })
    }

    /// Whether it has nothing but a command and a log.
    pub(super) fn is_bare(&self) -> bool {
        self.asked.keys().all(is_always_allowed)
    }
}

fn is_always_allowed(key: &str) -> bool {
    key == "log" || COMMANDS.iter().any(|it| it.1 == key)
}

/// The command, if there is one. Fails if it comes with options that it would ignore.
fn command(asked: &Asked) -> Result<Option<Command>> {
    let mut found = None;
    for (command, name, _) in COMMANDS {
        if asked.field::<Option<bool>>(name)? == Some(true) {
            if let Some((_, other)) = found.replace((command, name)) {
                fail!(InvalidInput, "give only one of `{other}` and `{name}`");
            }
        }
    }
    let Some((command, name)) = found else { return Ok(None) };
    let takes = |key: &str| match command {
        Command::Start => true,
        Command::Dump | Command::Stop => ["file", "format", "permissions"].contains(&key),
        Command::Reset | Command::Status => false,
    };
    match asked.keys().find(|key| !takes(key) && !is_always_allowed(key)) {
        Some(key) => fail!(InvalidInput, "`{key}` goes with a new run, not with `{name}`"),
        None => Ok(Some(command)),
    }
}
