//! An agent's library: finding it here, and finding it again in a JVM.
//!
//! A second copy of a library is a second agent. So the folder of each copy is named for its content, and
//! a later command passes the path that the JVM has mapped. glibc knows it by that, even once it is gone.

use std::collections::BTreeSet;
use std::env;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hasher};
use std::io::Read;
use std::path::{Path, PathBuf};

use jvmti::__private::attach::{Mapped, Target};
use jvmti::__private::caller::{ANSWERS_MARK, CONTROL_MARK, FOLDER_PREFIX};
use jvmti::{Error, Result};

use super::refuse;

/// How much a library understands.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Foreign,
    /// It sends its messages to the caller.
    Answering,
    /// It also has runs, and takes their options.
    Controlled,
}

const KINDS: [(Kind, &str); 3] =
    [(Kind::Foreign, "foreign"), (Kind::Answering, "plain"), (Kind::Controlled, "runs")];

pub(super) struct Library {
    pub(super) name: String,
    pub(super) bytes: Vec<u8>,
    pub(super) kind: Kind,
}

fn has(bytes: &[u8], text: &str) -> bool {
    memchr::memmem::find(bytes, text.as_bytes()).is_some()
}

/// `profiler` and `./libprofiler.so` are both `libprofiler.so`.
pub(super) fn file_name(agent: &str) -> String {
    match agent.rsplit_once('/') {
        Some((_, name)) => name.to_owned(),
        None if agent.ends_with(".so") => agent.to_owned(),
        None => format!("lib{}.so", agent.strip_prefix("lib").unwrap_or(agent)),
    }
}

fn locate(agent: &str) -> Result<PathBuf> {
    if agent.contains('/') || agent.ends_with(".so") && Path::new(agent).exists() {
        return Ok(agent.into());
    }
    let beside = env::current_exe()?.with_file_name(file_name(agent));
    if beside.exists() {
        return Ok(beside);
    }
    let folder = beside.parent().unwrap_or(&beside);
    let names = fs::read_dir(folder)?.flatten().filter_map(|entry| {
        Some(entry.file_name().to_str()?.strip_prefix("lib")?.strip_suffix(".so")?.to_owned())
    });
    let mut names = Vec::from_iter(names);
    names.sort();
    let others = if names.is_empty() { "no agent".to_owned() } else { names.join(", ") };
    refuse(format_args!(
        "there is no {} beside this program; {} has {others}. Put it there, or give its path",
        file_name(agent),
        folder.display()
    ))
}

impl Library {
    pub(super) fn read(agent: &str) -> Result<Self> {
        let path = locate(agent)?;
        let unreadable =
            |cause| Error::from(cause).context(format_args!("cannot read {}", path.display()));
        if !fs::metadata(&path).map_err(unreadable)?.is_file() {
            return refuse(format_args!("{} is not a file", path.display()));
        }
        let library = Self::new(file_name(agent), fs::read(&path).map_err(unreadable)?);
        if !library.bytes.starts_with(b"\x7fELF") {
            return refuse(format_args!("{} is not a shared library for Linux", path.display()));
        } else if !has(&library.bytes, "Agent_OnAttach") {
            return refuse(format_args!(
                "{} has no Agent_OnAttach, so it cannot be attached",
                path.display()
            ));
        }
        Ok(library)
    }

    fn new(name: String, bytes: Vec<u8>) -> Self {
        let kind = match (has(&bytes, ANSWERS_MARK), has(&bytes, CONTROL_MARK)) {
            (true, true) => Kind::Controlled,
            (true, false) => Kind::Answering,
            (false, _) => Kind::Foreign,
        };
        Self { name, bytes, kind }
    }

    /// Its kind and its content, as part of a folder's name.
    pub(super) fn label(&self) -> String {
        let mut hasher = DefaultHasher::new();
        hasher.write(&self.bytes);
        format!("{}.{:016x}", KINDS[self.kind as usize].1, hasher.finish())
    }

    /// JDK 8 gives no reason for a library that does not load.
    pub(super) fn check_fit(&self, target: &Target) -> Result {
        // An ELF header has the word size at 4, the byte order at 5, and the processor at 18.
        let platform = |header: &[u8]| [4, 5, 18, 19].map(|at| header.get(at).copied());
        let mut header = [0; 20];
        File::open(target.process.entry("exe"))?.read_exact(&mut header)?;
        if platform(&header) != platform(&self.bytes) {
            return refuse(format_args!(
                "{} is built for another processor than that JVM",
                self.name
            ));
        } else if is_on_musl(target)? && has(&self.bytes, "\0GLIBC_2.") {
            return refuse(format_args!(
                "{} is built for glibc, and that JVM runs on musl",
                self.name
            ));
        }
        Ok(())
    }

    /// The path of this very library, if the JVM has loaded it.
    pub(super) fn find_in(&self, target: &Target) -> Result<Option<PathBuf>> {
        let (label, mut copies) = (Some(self.label()), loaded(target, &self.name)?.into_iter());
        Ok(copies.find(|copy| copy.label == label).map(|copy| copy.path))
    }
}

fn is_on_musl(target: &Target) -> Result<bool> {
    Ok(target.process.mapped()?.iter().any(|it| it.name().starts_with("ld-musl")))
}

/// A library in a JVM.
pub(super) struct Loaded {
    pub(super) path: PathBuf,
    /// `None` if it cannot be reached.
    label: Option<String>,
}

impl Loaded {
    /// Tells it from another build: its path, and whether `agent` names a file with its content.
    pub(super) fn heading(&self, agent: &str) -> String {
        let is_same = Library::read(agent).is_ok_and(|it| Some(it.label()) == self.label);
        match locate(agent) {
            Ok(file) if is_same => {
                format!("{}, the same as {}:", self.path.display(), file.display())
            }
            _ => format!("{}:", self.path.display()),
        }
    }

    pub(super) fn check_controlled(&self) -> Result {
        let path = self.path.display();
        match &self.label {
            Some(label) if label.starts_with(KINDS[Kind::Controlled as usize].1) => Ok(()),
            Some(_) => {
                refuse(format_args!("the JVM's {path} does not take commands from this program"))
            }
            None => {
                refuse(format_args!("{path} has been replaced or deleted since the JVM loaded it"))
            }
        }
    }
}

/// The libraries of this name that the JVM has.
pub(super) fn loaded(target: &Target, name: &str) -> Result<Vec<Loaded>> {
    // musl opens the path again, where by now anyone could have put a library.
    let knows_by_path = !is_on_musl(target)?;
    let label_of = |mapped: &Mapped| {
        let folder = mapped.path.parent()?.file_name()?.to_str()?;
        let own = folder.strip_prefix(FOLDER_PREFIX).and_then(|it| it.split_once('-'));
        match own {
            Some((label, _)) if knows_by_path || !mapped.is_deleted => Some(label.to_owned()),
            _ if mapped.is_deleted => None,
            _ => {
                let file = target.resolve(&mapped.path).ok()?;
                Some(Library::new(String::new(), target.as_its_user(|| file.read()).ok()?).label())
            }
        }
    };
    let copies = target.process.mapped()?.into_iter().filter(|it| it.name() == name);
    Ok(copies.map(|it| Loaded { label: label_of(&it), path: it.path }).collect())
}

/// The names of the JVM's libraries that take commands.
pub(super) fn controlled(target: &Target) -> Result<Vec<String>> {
    let names = target.process.mapped()?.into_iter().map(|it| it.name().to_owned());
    let mut found = Vec::new();
    for name in BTreeSet::from_iter(names.filter(|name| name.ends_with(".so"))) {
        if loaded(target, &name)?.iter().any(|copy| copy.check_controlled().is_ok()) {
            found.push(name);
        }
    }
    Ok(found)
}
