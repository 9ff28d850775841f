//! What each command does.

mod delivery;
mod jvms;
mod library;
mod session;
mod workspace;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use jvmti::__private::options::{Seconds, item, peek};
use jvmti::options::OptionValue;
use jvmti::output::one_line;
use jvmti::{Error, Result};

use crate::{Command, Fetch, Subject};
use delivery::Place;
use library::{Kind, Library};
use session::Session;

pub(crate) fn run(command: Command) -> Result {
    match command {
        Command::List => jvms::print(),
        Command::Attach { subject, options, duration, report } => {
            attach(&subject, options.join(","), duration, report.output)
        }
        Command::Dump(fetch) => fetch_report("dump", fetch),
        Command::Stop(fetch) => fetch_report("stop", fetch),
        Command::Status { jvm, agent, dir } => status(jvm, agent, dir),
        Command::Reset(subject) => steer(&subject, "reset", None),
        Command::Start(subject) => steer(&subject, "start", None),
    }
}

/// Text from the JVM must not steer the terminal.
pub(crate) fn printable(text: &str) -> String {
    Vec::from_iter(text.lines().map(|line| one_line(line).to_string())).join("\n")
}

fn refuse<T>(message: impl std::fmt::Display) -> Result<T> {
    Err(Error::invalid_input(message))
}

fn attach(
    subject: &Subject,
    mut options: String,
    duration: Option<String>,
    output: Option<String>,
) -> Result {
    subject.check_order()?;
    let library = Library::read(&subject.agent)?;
    let is_help = peek(&options, "help").is_some();
    let (mut length, mut place) = (None, None);
    if library.kind == Kind::Controlled && !is_help {
        let commands = ["dump", "stop", "status", "reset", "start"];
        if let Some(command) = commands.iter().find(|it| peek(&options, it).is_some()) {
            return refuse(format_args!(
                "`{command}` is a command: jvmti {command} {} {}",
                subject.jvm, subject.agent
            ));
        }
        length = run_length(&mut options, duration)?;
        place = report_place(&options, output)?;
    } else if !is_help && (duration.is_some() || output.is_some()) {
        return refuse(format_args!(
            "{} does not implement `Controlled`, so it has no runs or reports for -d and -o",
            library.name
        ));
    }
    let target = Arc::new(jvms::find(&subject.jvm)?);
    library.check_fit(&target)?;
    let mut session = Session::open(target.clone(), &subject.dir, library.label(), is_help)?;
    let turn = session.take_turn()?;
    let path = match library.find_in(&target)? {
        Some(path) => path,
        None => session.workspace.put_library(&library)?,
    };
    if library.kind == Kind::Foreign {
        session.say(&format!("jvmti: the messages of {} go to the JVM's own output", library.name));
    }
    let waits = place.is_some() || length.is_some();
    let own_file = peek(&options, "file").filter(|_| library.kind == Kind::Controlled && !is_help);
    if let Some(place) = place {
        options = format!("{options},{}", session.expect_report(place)?);
    }
    let loaded = session.load(&path, library.kind, &options);
    drop(turn);
    if let (Ok(()), Some(file)) = (&loaded, own_file) {
        let file = if file == "-" { "standard output" } else { &file };
        session.say(&format!("jvmti: reports go to the JVM's own {file}"));
    }
    if loaded.is_ok() && session.is_running() && !waits {
        session.say(&goes_on(subject));
        return Ok(());
    }
    let ended = loaded.and_then(|()| session.wait(&path, length));
    session.close(ended)
}

fn goes_on(Subject { jvm, agent, .. }: &Subject) -> String {
    format!("jvmti: the run goes on; `jvmti stop {jvm} {agent}` ends it")
}

/// The agent keeps the time, so that the run ends even if this program is killed.
fn run_length(options: &mut String, duration: Option<String>) -> Result<Option<Duration>> {
    let (key, text) = match (duration, peek(options, "duration")) {
        (Some(_), Some(_)) => return refuse("give -d or duration=, and not both"),
        (Some(text), None) => {
            *options = format!("{options},{}", item("duration", &text));
            ("-d", text)
        }
        (None, Some(text)) => ("duration", text),
        (None, None) => return Ok(None),
    };
    Ok(Some(Seconds::parse(&text).map_err(|error| error.context(format_args!("{key} {text}")))?.0))
}

/// `None` if the JVM is to write the report in a file of its own.
fn report_place(options: &str, output: Option<String>) -> Result<Option<Place>> {
    if let Some(log) = peek(options, "log").filter(|it| it != "-" && Path::new(it).is_relative()) {
        return refuse(format_args!(
            "the JVM writes log={log} in its own file system, so give an absolute path"
        ));
    }
    match (peek(options, "file"), output) {
        (None, output) => Place::new(output, options).map(Some),
        (Some(_), Some(_)) => refuse("give -o or file=, and not both"),
        (Some(file), None) if file == "-" || Path::new(&file).is_absolute() => Ok(None),
        (Some(file), None) => refuse(format_args!(
            "file={file} could be here or in the JVM's folder; give `-o {file}` for here, or an \
             absolute path for the JVM to write"
        )),
    }
}

impl Subject {
    fn check_order(&self) -> Result {
        let Self { jvm, agent, .. } = self;
        if agent.parse::<u32>().is_ok() && jvm.parse::<u32>().is_err() {
            return refuse(format_args!("the JVM comes before the agent: {agent} {jvm}"));
        }
        Ok(())
    }
}

fn status(jvm: String, agent: Option<String>, dir: PathBuf) -> Result {
    let agents = match agent {
        Some(agent) => vec![agent],
        None => library::controlled(&jvms::find(&jvm)?)?,
    };
    if agents.is_empty() {
        return jvms::write_out(&format!("{jvm} has no agent that has runs\n"));
    }
    let ask = |agent| steer(&Subject { jvm: jvm.clone(), agent, dir: dir.clone() }, "status", None);
    agents.into_iter().try_for_each(ask)
}

fn fetch_report(command: &str, Fetch { subject, options, report }: Fetch) -> Result {
    let options = options.join(",");
    steer(&subject, &format!("{command},{options}"), report_place(&options, report.output)?)
}

/// Gives a command to an agent that is loaded. A rebuilt one can be there twice: each copy then tells
/// its status, and the first that can obeys any other command.
fn steer(subject: &Subject, options: &str, place: Option<Place>) -> Result {
    subject.check_order()?;
    let (target, is_status) = (Arc::new(jvms::find(&subject.jvm)?), options == "status");
    let name = library::file_name(&subject.agent);
    let copies = library::loaded(&target, &name)?;
    if copies.is_empty() {
        let absent = format!("{name} is not loaded in process {}", target.process.pid);
        return if is_status { jvms::write_out(&format!("{absent}\n")) } else { refuse(absent) };
    }
    let mut session = Session::open(target, &subject.dir, "command".into(), is_status)?;
    let options = match place {
        Some(place) => format!("{options},{}", session.expect_report(place)?),
        None => options.to_owned(),
    };
    let mut obeyed = Ok(());
    for copy in &copies {
        if is_status && copies.len() > 1 {
            jvms::write_out(&format!("{}\n", one_line(&copy.heading(&subject.agent))))?;
        }
        obeyed = copy
            .check_controlled()
            .and_then(|()| session.load(&copy.path, Kind::Controlled, &options));
        if obeyed.is_ok() && !is_status {
            break;
        }
    }
    if session.is_running() {
        session.say(&goes_on(subject));
    }
    session.close(obeyed)
}
